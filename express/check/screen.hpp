#pragma once

#include <limits>

#include "express/ir/program.hpp"

namespace grp::express {

class type_screens;

/// A quick test that a stored value is right for its type, WHERE rules included. It passes nearly
/// all good values and no bad one; what it does not pass gets the full check.
class screen {
 public:
  screen(const type& declared, type_screens& others);

  bool passes(cell stored) const {
    if (stored.is(cell_kind::reference))
      return form_ == form::named && stored.target()->type->holders[tag_] != 0;
    if (stored.is_real()) return form_ == form::real && within(stored.real());
    if (stored.is(cell_kind::integer)) return form_ == form::integer && within(stored.integer());
    if (stored.is(cell_kind::string)) return form_ == form::string && within(stored.text().size());
    return passes_other(stored);
  }

 private:
  enum class form : std::uint8_t { none, named, real, integer, string, logical, enumeration, aggregate };

  template <class Number>
  bool within(Number x) const {
    return static_cast<double>(x) >= low_ && static_cast<double>(x) <= high_;
  }
  bool passes_other(cell stored) const;
  bool passes_elements(std::span<const cell> elements) const;
  form form_of(const type& base);
  bool narrow(const node& rule);

  form form_ = form::none;
  type_tag tag_;
  /// The bounds of a number, or of a size.
  double low_ = -std::numeric_limits<double>::infinity();
  double high_ = std::numeric_limits<double>::infinity();
  const type& declared_;
  type_screens& others_;
};

/// The screens of a schema's types, each made when it is first needed. Threads may share it.
class type_screens {
 public:
  explicit type_screens(program& routines) : code(routines), by_tag_(routines.schema().tags().size()) {}

  const screen& of(type_tag tag) {
    const screen* known = by_tag_[tag].load(std::memory_order_acquire);
    return known != nullptr ? *known : add(tag);
  }

  program& code;

 private:
  const screen& add(type_tag tag);

  zeroed_array<std::atomic<const screen*>> by_tag_;
  std::mutex mutex_;
  std::deque<screen> owned_;
};

}  // namespace grp::express
