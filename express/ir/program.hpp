#pragma once

#include "express/ir/node.hpp"
#include "express/schema/dictionary.hpp"

namespace grp::express {

/// The routines of one schema under one choice of passes. Each is compiled when it is first
/// needed. Any number of threads may share it.
class program {
 public:
  static constexpr std::size_t variants = static_cast<std::size_t>(variant::solve_second) + 1;

  /// A `watching` program raises faults::damage where a result would depend on a damaged record.
  program(const dictionary& schema, pass_set passes, bool watching = false);

  const dictionary& schema() const { return schema_; }
  pass_set passes() const { return passes_; }
  bool watches() const { return watching_; }

  /// The routine, which may not be compiled yet.
  routine& find(const code& origin, variant kind = variant::main) {
    routine* known = routines_[index_of(origin, kind)].load(std::memory_order_acquire);
    return known != nullptr ? *known : add(origin, kind);
  }

  routine& compiled(routine& wanted) {
    if (!wanted.ready.load(std::memory_order_acquire)) [[unlikely]]
      compile(wanted);
    return wanted;
  }

  routine& compiled(const code& origin, variant kind = variant::main) { return compiled(find(origin, kind)); }

  /// More than any routine's id.
  std::size_t capacity() const { return routines_.size(); }

  /// A lasting copy of a value, with all that it refers to.
  value keep(machine& holder, value transient);
  /// The lasting run-time form of a fault in the schema's text.
  const fault& fault_for(const text_fault& in_text);

 private:
  static std::size_t index_of(const code& origin, variant kind) {
    return origin.id * variants + static_cast<std::size_t>(kind);
  }

  routine& add(const code& origin, variant kind);
  void compile(routine& target);

  const dictionary& schema_;
  pass_set passes_;
  bool watching_;
  zeroed_array<std::atomic<routine*>> routines_;
  std::recursive_mutex mutex_;
  std::deque<routine> owned_;
  arena memory_;
};

}  // namespace grp::express
