#pragma once

#include "express/model/model.hpp"

namespace grp::express {

/// The EXPRESS text against which header records are checked.
std::string_view header_schema_text();

/// The start of a file, up to the end of its header section.
struct header {
  std::unique_ptr<model> records;
  findings found;
  std::vector<std::string> schema_names;  ///< As FILE_SCHEMA gives them.
  bool edition_3 = false;
  bool cut_short = false;  ///< Nothing follows, and that is reported.
  std::size_t length = 0;  ///< In bytes.
  std::uint64_t last_line = 1;
};

/// Throws input_error if the file is of a known format other than Part 21.
header read_header(const source& file, const dictionary& header_schema, finding_limit limit);

}  // namespace grp::express
