#pragma once

#include <cstdint>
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

  severity level() const {
    return kind == finding_kind::not_evaluated ? severity::not_evaluated : severity::error;
  }
};

/// Where a finding is. Findings are listed in this order.
struct place {
  std::uint64_t line = 0;      ///< 0 for the model as a whole.
  std::uint64_t sequence = 0;  ///< Orders the findings of one line.

  auto operator<=>(const place&) const = default;
};

/// All text is valid UTF-8.
struct finding {
  place at;
  std::optional<std::uint64_t> instance;
  std::string entity;
  std::string message;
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
