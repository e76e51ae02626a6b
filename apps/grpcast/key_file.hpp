#pragma once

#include <string>

#include "grp/multicast/key.hpp"

namespace grpcast {

/// Writes a new key as one line of hexadecimal digits, readable by its owner only.
void write_key_file(const std::string& path, bool replace);

/// Throws unless the file holds a key and no other visible text.
grp::multicast::key read_key_file(const std::string& path);

}  // namespace grpcast
