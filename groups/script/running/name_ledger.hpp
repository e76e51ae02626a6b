#pragma once

#include <set>

#include "groups/script/reading/element.hpp"
#include "groups/script/running/expression.hpp"

namespace grp::script {

/// Notes which values the steps of a task read and write, to find a misspelt name before anything runs.
class name_ledger {
 public:
  // These three refuse what is no name, and return `name`.

  const std::string& reads(const element& step, const std::string& name) {
    check_spelling(step, name);
    if (!workspace::is_built_in(name)) first_reader_.emplace(name, &step);
    return name;
  }

  const std::string& writes(const element& step, const std::string& name) {
    written_.insert(replaces(step, name));
    return name;
  }

  /// For a step that can write the name only after another has.
  static const std::string& replaces(const element& step, const std::string& name) {
    check_spelling(step, name);
    if (workspace::is_built_in(name) || expression::is_constant(name))
      step.refuse(name + " is built in, and cannot be written");
    return name;
  }

  /// Parses an `expression` or a `text_pattern`, and notes what it reads.
  template <class Formula = expression>
  Formula parse(const element& step, const std::string& text, const std::set<std::string>& bound = {}) {
    Formula result{text};
    for (const auto& name : result.names()) {
      if (!bound.contains(name)) reads(step, name);
    }
    return result;
  }

  /// Refuses a name that is read and never written.
  void check() const {
    for (const auto& [name, step] : first_reader_) {
      if (!written_.contains(name)) step->refuse("no step of this task gives " + name + " a value");
    }
  }

 private:
  static void check_spelling(const element& step, const std::string& name) {
    auto is_letter = [](unsigned char c) { return c == '_' || std::isalpha(c) != 0; };
    auto is_part = [&](unsigned char c) { return is_letter(c) || std::isdigit(c) != 0; };
    if (!is_letter(name[0]) || !std::all_of(name.begin(), name.end(), is_part))
      step.refuse('"' + name + "\" is not a name: a letter, then letters, digits or underscores");
  }

  std::map<std::string, const element*> first_reader_;
  std::set<std::string> written_;
};

}  // namespace grp::script
