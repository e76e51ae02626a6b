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

/// For each: the text from where the instance's record starts, if that is on the line; else the line,
/// if it is short; else nothing. It takes at most one pass over the file, however many are wanted.
std::vector<std::string_view> find_records(const source& file, const model& population,
                                           std::span<const wanted_record> wanted);

/// What `find_records` gave, on one line, up to the record's end or `limit` characters.
std::string excerpt(std::string_view record, std::size_t limit = 200);

}  // namespace grp::express
