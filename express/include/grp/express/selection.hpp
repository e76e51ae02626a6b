#pragma once

#include <string>
#include <vector>

namespace grp::express {

/// Which rules apply. Each pattern is a kind of finding, or else names a rule (`IfcWall.WR1`), the
/// declaration that has it (`IfcWall`) or its schema, in any letter case and with `*` for any text.
struct rule_selection {
  std::vector<std::string> only;  ///< If not empty, all that none of these names is left out.
  std::vector<std::string> skip;

  bool is_everything() const { return only.empty() && skip.empty(); }
};

}  // namespace grp::express
