#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace grp::express {

struct catalogue_match {
  std::string file;
  bool exact;
};

/// The published schema files for an entry of FILE_SCHEMA, best first, by configs/catalogue.toml.
std::vector<catalogue_match> catalogue_matches(std::string_view identifier);

}  // namespace grp::express
