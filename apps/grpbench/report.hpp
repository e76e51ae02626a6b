#pragma once

#include <string>

#include "apps/grpbench/farm.hpp"

namespace grp::bench {

std::string table_report(const profile& tasks, const farm_result& result);
std::string json_report(const profile& tasks, const farm_result& result);

}  // namespace grp::bench
