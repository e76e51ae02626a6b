#pragma once

// Zip and gzip, through libarchive. All functions throw input_error.

#include <iosfwd>
#include <memory>
#include <string>

#include "express/support/growing_text.hpp"

struct archive;

namespace grp::express {

bool is_archive(std::string_view bytes);

/// What a gzip file holds, or the one model in a zip file.
std::unique_ptr<growing_text> unpack(std::string_view bytes);

class zip_writer {
 public:
  explicit zip_writer(std::ostream& out);

  void add(const std::string& path, std::string_view content);
  void finish();

 private:
  std::shared_ptr<archive> zip_;
};

}  // namespace grp::express
