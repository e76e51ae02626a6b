#pragma once

#include <set>

#include "groups/script/reading/element.hpp"
#include "groups/script/running/expression.hpp"

namespace grp::script {

/// Notes which values the steps of a task read and write, to find a misspelt name before anything runs.
class name_ledger {
 public:
  /// Both return `name`.
  const std::string& reads(const element& step, const std::string& name) {
    if (!workspace::is_built_in(name)) first_reader_.emplace(name, &step);
    return name;
  }

  const std::string& writes(const element& step, const std::string& name) {
    auto is_letter = [](unsigned char c) { return c == '_' || std::isalpha(c) != 0; };
    auto is_part = [&](unsigned char c) { return is_letter(c) || std::isdigit(c) != 0; };
    if (!is_letter(name[0]) || !std::all_of(name.begin(), name.end(), is_part))
      step.refuse('"' + name + "\" is not a name: a letter, then letters, digits or underscores");
    if (workspace::is_built_in(name) || name == "pi")
      step.refuse(name + " is built in, and cannot be written");
    written_.insert(name);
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

  void check() const {
    for (const auto& [name, step] : first_reader_) {
      if (!written_.contains(name)) step->refuse("no step of this task gives " + name + " a value");
    }
  }

 private:
  std::map<std::string, const element*> first_reader_;
  std::set<std::string> written_;
};

}  // namespace grp::script
