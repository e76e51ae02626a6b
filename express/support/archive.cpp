#include "express/support/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <ostream>

#include "express/support/shared_library.hpp"
#include "express/support/text.hpp"

#define ARCHIVE(function) GRP_IMPORT(libarchive(), archive_##function)

namespace grp::express {
namespace {

/// Real models pack by a factor of 4 to 30. Past this factor and size, an archive is made to fill memory.
constexpr std::size_t max_factor = 200;
constexpr std::size_t any_factor_size = std::size_t{64} << 20;
constexpr std::size_t max_entries = 100'000;

const shared_library& libarchive() {
  static const shared_library loaded("libarchive.so.13");
  return loaded;
}

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string problem_of(archive* it) {
  const char* problem = ARCHIVE(error_string)(it);
  return problem != nullptr && *problem != 0 ? printable(problem, 200) : "it is cut short";
}

/// libarchive does not compare a gzip file's last eight bytes: the CRC and size of its last part.
bool matches_gzip_trailer(std::string_view packed, std::string_view unpacked) {
  const auto word = [&](std::size_t from_end) {
    std::uint32_t result = 0;
    for (std::size_t i = 0; i < 4; ++i)
      result |= std::uint32_t{static_cast<std::uint8_t>(packed[packed.size() - from_end + i])} << 8 * i;
    return result;
  };
  if (packed.size() < 8 || word(4) > unpacked.size()) return false;
  const std::size_t size = word(4) == static_cast<std::uint32_t>(unpacked.size()) ? unpacked.size() : word(4);
  const auto* last_part = reinterpret_cast<const Bytef*>(unpacked.data() + unpacked.size() - size);
  return GRP_IMPORT(libarchive(), crc32_z)(0, last_part, size) == word(8);
}

class archive_reader {
 public:
  explicit archive_reader(std::string_view bytes)
      : bytes_(bytes), reader_(ARCHIVE(read_new)(), ARCHIVE(read_free)) {
    if (is_gzip(bytes)) {
      ARCHIVE(read_support_filter_gzip)(reader_.get());
      ARCHIVE(read_support_format_raw)(reader_.get());
      ARCHIVE(read_support_format_empty)(reader_.get());
    } else {
      ARCHIVE(read_support_format_zip_seekable)(reader_.get());
    }
    if (ARCHIVE(read_open_memory)(reader_.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) fail();
  }

  std::unique_ptr<growing_text> read_gzip() {
    if (ARCHIVE(filter_count)(reader_.get()) > 2)
      throw input_error("this is an archive inside an archive; unpack the outer one");
    auto content = std::make_unique<growing_text>();
    for (bool more = next_entry() != nullptr; more;) more = read_more(*content);
    content->room();
    if (!matches_gzip_trailer(bytes_, content->text()))
      throw input_error("the archive is damaged: its checksum is wrong");
    constexpr std::size_t tar_mark = 257;
    if (content->text().size() > tar_mark && content->text().substr(tar_mark).starts_with("ustar"))
      throw input_error("this is a tar archive; unpack it and check the folder");
    return content;
  }

  /// A zip file may also hold textures, or the notes that macOS adds.
  std::unique_ptr<growing_text> read_zip() {
    std::unique_ptr<growing_text> model;
    std::string model_name;
    std::size_t entries = 0;
    while (archive_entry* entry = next_entry()) {
      if (++entries > max_entries)
        throw input_error(fmt::format("the archive is past the limit of {} files", max_entries));
      if (ARCHIVE(entry_filetype)(entry) != AE_IFREG) continue;
      const char* path = ARCHIVE(entry_pathname)(entry);
      const std::string name = path != nullptr ? path : "";
      if (ARCHIVE(entry_is_data_encrypted)(entry) != 0)
        throw input_error("the archive is encrypted; unpack it and check the model inside");
      std::array<char, 256> buffer{};
      const std::string_view start(buffer.data(), read_into(buffer));
      if (!has_model_name(name) && start.find("ISO-10303-21;") == std::string_view::npos) continue;
      if (model != nullptr)
        throw input_error(
            fmt::format("the archive holds more than one model ({}, {}); unpack it and check the folder",
                        printable(model_name, 200), printable(name, 200)));
      growing_text::check_size(static_cast<std::size_t>(ARCHIVE(entry_size)(entry)));
      model = std::make_unique<growing_text>();
      model->add(start.copy(model->room().data(), start.size()));
      while (read_more(*model)) continue;
      model_name = name;
    }
    if (model == nullptr) throw input_error("the archive holds no model");
    return model;
  }

 private:
  [[noreturn]] void fail() const {
    throw input_error("the archive is damaged: " + problem_of(reader_.get()));
  }

  /// A warning here is only of a name that the locale cannot spell.
  archive_entry* next_entry() {
    archive_entry* entry = nullptr;
    const int status = ARCHIVE(read_next_header)(reader_.get(), &entry);
    if (status < ARCHIVE_WARN) fail();
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  std::size_t read_into(std::span<char> room) {
    const la_ssize_t count = ARCHIVE(read_data)(reader_.get(), room.data(), room.size());
    if (count < 0) fail();
    return static_cast<std::size_t>(count);
  }

  bool read_more(growing_text& content) {
    const std::size_t count = read_into(content.room());
    content.add(count);
    const auto packed = static_cast<std::size_t>(ARCHIVE(filter_bytes)(reader_.get(), -1));
    if (content.text().size() > std::max(any_factor_size, max_factor * packed))
      throw input_error(fmt::format("the archive is past the limit of {} times its packed size", max_factor));
    return count > 0;
  }

  std::string_view bytes_;
  std::shared_ptr<archive> reader_;
};

void check_written(archive* zip, bool written) {
  if (!written) throw input_error("cannot write the archive: " + problem_of(zip));
}

}  // namespace

bool is_archive(std::string_view bytes) {
  return is_gzip(bytes) || bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06");
}

std::unique_ptr<growing_text> unpack(std::string_view bytes) {
  archive_reader reader(bytes);
  return is_gzip(bytes) ? reader.read_gzip() : reader.read_zip();
}

zip_writer::zip_writer(std::ostream& out) : zip_(ARCHIVE(write_new)(), ARCHIVE(write_free)) {
  const auto write = [](archive*, void* stream, const void* bytes, std::size_t size) {
    static_cast<std::ostream*>(stream)->write(static_cast<const char*>(bytes),
                                              static_cast<std::streamsize>(size));
    return static_cast<la_ssize_t>(size);
  };
  ARCHIVE(write_set_format_zip)(zip_.get());
  ARCHIVE(write_set_bytes_in_last_block)(zip_.get(), 1);
  check_written(zip_.get(), ARCHIVE(write_open)(zip_.get(), &out, nullptr, write, nullptr) == ARCHIVE_OK);
}

void zip_writer::add(const std::string& path, std::string_view content) {
  const std::shared_ptr<archive_entry> entry(ARCHIVE(entry_new)(), ARCHIVE(entry_free));
  ARCHIVE(entry_set_pathname)(entry.get(), path.c_str());
  ARCHIVE(entry_set_mode)(entry.get(), AE_IFREG | 0644);
  ARCHIVE(entry_set_size)(entry.get(), static_cast<la_int64_t>(content.size()));
  check_written(zip_.get(), ARCHIVE(write_header)(zip_.get(), entry.get()) == ARCHIVE_OK &&
                                ARCHIVE(write_data)(zip_.get(), content.data(), content.size()) >= 0);
}

void zip_writer::finish() { check_written(zip_.get(), ARCHIVE(write_close)(zip_.get()) == ARCHIVE_OK); }

}  // namespace grp::express
