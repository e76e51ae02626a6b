#pragma once

#include <string>

#include "apps/grpbench/farm.hpp"

namespace grp::bench {

std::string table_report(const profile& tasks, const farm_setup& setup,
                         const std::vector<milliseconds>& runs);
std::string json_report(const profile& tasks, const farm_setup& setup, const std::vector<milliseconds>& runs);

}  // namespace grp::bench
