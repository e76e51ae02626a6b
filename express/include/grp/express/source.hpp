#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace grp::express {

/// An input that cannot be checked at all: it is missing, of another format, or past a limit.
/// Faults inside a model or a schema are findings, never exceptions.
class input_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whether a file's name is that of a model, packed or not.
bool has_model_name(const std::filesystem::path& file);

/// The immutable bytes of a model or a schema. Copies share them.
class source {
 public:
  /// Maps a regular file, and reads anything else (a pipe, or "-" for standard input) to its end.
  /// A gzip file, or a zip file with one model, is unpacked. Throws input_error.
  static source open(const std::filesystem::path& path);
  static source from_text(std::string name, std::string text);

  const std::string& name() const;

  /// At least `padding` zero bytes follow the text, so scanners need no bounds checks.
  std::string_view text() const;
  static constexpr std::size_t padding = 64;

  /// Whether the text is the file itself, and not a copy of it.
  bool mapped() const;

  /// Whether the file has been written to since it was opened. Its text is then unreliable.
  bool changed() const;

  /// Says that a part of the text will not be needed soon, so that it can leave memory.
  void evict(std::string_view part) const;

 private:
  struct state;
  explicit source(std::shared_ptr<const state> shared) : state_(std::move(shared)) {}
  std::shared_ptr<const state> state_;
};

}  // namespace grp::express
