#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace grp::express {

enum class severity : std::uint8_t { error, warning, not_evaluated };

enum class finding_kind : std::uint8_t {
  syntax,
  header,
  entity,
  attribute,
  inverse,
  where,
  unique,
  global,
  not_evaluated,
};

std::string_view name_of(severity level);
std::string_view name_of(finding_kind kind);

/// What a group of findings is about.
struct topic {
  finding_kind kind = finding_kind::syntax;
  std::string rule;  ///< `declaration.label`, or empty.
  std::string text;  ///< The rule as the schema writes it, or empty.
  /// If not empty: what is wrong with the rule as published. Its corrected form holds.
  std::string defect = {};
  bool strict = false;  ///< Whether a defect's findings are errors all the same.
  bool known = false;   ///< Whether the baseline has these findings too.

  severity level() const {
    if (kind == finding_kind::not_evaluated) return severity::not_evaluated;
    return defect.empty() || strict ? severity::error : severity::warning;
  }
};

/// Where a finding is. Findings are listed in this order.
struct place {
  std::uint64_t line = 0;      ///< 0 for the model as a whole.
  std::uint64_t sequence = 0;  ///< Orders the findings of one line.

  auto operator<=>(const place&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// An instance that a person would know, such as a wall or a part.
struct known_object {
  std::uint64_t instance = 0;
  std::string entity;
  std::string name;
  std::string id_attribute;
  std::string id;
};

/// What helps a person to mend a finding. Any part may be empty.
struct explanation {
  std::string record;               ///< The start of the instance's text in the file.
  std::vector<std::string> values;  ///< Why the rule is false: "OverallWidth is 0.76".
  std::string id;                   ///< The instance's stable identifier.
  /// The nearest to the instance, which may be the instance itself.
  std::shared_ptr<const known_object> owner;
};

/// All text is valid UTF-8.
struct finding {
  place at;
  std::optional<std::uint64_t> instance;
  std::string entity;
  std::string message;
  std::shared_ptr<const explanation> why = {};  ///< Set by checker::review.
};

struct finding_group {
  topic about;
  std::uint64_t count = 0;  ///< Exact, even when fewer are listed.
  std::vector<finding> listed;
};

/// How many findings are listed for each topic.
enum class finding_limit : std::uint64_t { none = 0 };

/// Findings, ordered by kind and rule.
using findings = std::vector<finding_group>;

/// Adds `more` to `total`. Once trimmed, the result does not depend on how the work was divided.
void merge(findings& total, findings more, finding_limit limit);

/// Puts each group in order, and keeps its first `limit` findings.
void trim(findings& all, finding_limit limit);

}  // namespace grp::express
