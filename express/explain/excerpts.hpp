#pragma once

#include <grp/express/source.hpp>

#include <optional>
#include <span>
#include <vector>

#include "express/model/model.hpp"

namespace grp::express {

struct wanted_record {
  std::uint64_t line;  ///< 0 for none.
  std::optional<std::uint64_t> instance;
};

/// For each, on one line and in at most `limit` characters: the instance's record, if that starts on the
/// line; else the line, if it is short; else nothing. It takes at most one pass over the file.
std::vector<std::string> excerpts(const source& file, const model& population,
                                  std::span<const wanted_record> wanted, std::size_t limit);

}  // namespace grp::express
