#pragma once

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace grp::script {

/// A mistake in a script, or anything else that keeps a job from starting.
class script_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An XML element. The functions that check it throw `script_error`, with its place.
struct element {
  std::string name;
  /// `FILE:LINE`.
  std::string place;
  std::map<std::string, std::string> attributes = {};
  /// Without the white space around each line.
  std::string text = {};
  std::vector<element> children = {};

  [[noreturn]] void refuse(const std::string& reason) const { throw script_error{place + ": " + reason}; }

  bool has(const std::string& attribute) const { return attributes.contains(attribute); }

  const std::string& get(const std::string& attribute) const {
    if (!has(attribute)) refuse('<' + name + "> lacks the parameter " + attribute);
    return attributes.at(attribute);
  }

  std::string get(const std::string& attribute, const std::string& fallback) const {
    return has(attribute) ? get(attribute) : fallback;
  }

  enum class content { nothing, text, elements };

  /// Refuses any other attribute or content.
  void allow(const std::vector<std::string>& known, content inside = content::nothing) const {
    for (const auto& entry : attributes) {
      if (std::find(known.begin(), known.end(), entry.first) != known.end()) continue;
      std::string choices;
      for (const auto& x : known) choices += (choices.empty() ? "; it takes " : ", ") + x;
      refuse('<' + name + "> has no parameter " + entry.first + choices);
    }
    if (inside != content::text && !text.empty()) refuse('<' + name + "> cannot hold text");
    if (inside != content::elements && !children.empty())
      children.front().refuse('<' + name + "> cannot hold <" + children.front().name + '>');
  }
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, element& x) {
  return f(x.name, x.place, x.attributes, x.text, x.children);
}

}  // namespace grp::script
