#pragma once

#include "express/part21/header.hpp"

namespace grp::express {

/// Reads all that follows the header, in parallel chunks of about `chunk_size` bytes, which has no
/// effect on the result. Faults are added to `found`. Throws input_error past a limit of size.
std::unique_ptr<model> read_sections(const source& file, const header& start, const dictionary& schema,
                                     findings& found, finding_limit limit,
                                     std::size_t chunk_size = std::size_t{256} << 10);

}  // namespace grp::express
