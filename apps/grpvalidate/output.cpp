#include "apps/grpvalidate/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <iostream>

namespace grp::cli {

namespace fs = std::filesystem;

namespace {

fs::path path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw std::runtime_error(
      fmt::format("cannot write {}: {}", path.empty() ? "the report" : path.string(), std::strerror(errno)));
}

}  // namespace

output::output(const fs::path& path, std::span<const fs::path> inputs) {
  if (path.empty() || path == "-") return;
  std::error_code absent;
  const bool special = fs::exists(path, absent) && !fs::is_regular_file(path, absent);
  target_ = special ? path : fs::weakly_canonical(fs::absolute(path));
  protect(inputs);
  if (!special) {
    draft_ = target_.parent_path() / fmt::format(".grpvalidate-{}.tmp", getpid());
    // A file without a name leaves nothing behind, however the process ends.
    unnamed_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
  const fs::path written = special ? target_ : unnamed_ >= 0 ? path_of(unnamed_) : draft_;
  file_.open(written, std::ios::binary);
  if (!file_) fail_to_write(path);
  if (!special && fs::exists(target_, absent))
    fs::permissions(written, fs::status(target_).permissions(), absent);
}

output::~output() {
  if (unnamed_ >= 0) close(unnamed_);
  if (std::error_code absent; !draft_.empty()) fs::remove(draft_, absent);
}

void output::protect(std::span<const fs::path> inputs) const {
  for (const fs::path& input : inputs)
    if (std::error_code absent; fs::equivalent(target_, input == "-" ? path_of(STDIN_FILENO) : input, absent))
      throw std::runtime_error(fmt::format("the report would overwrite the input {}", input.string()));
}

std::ostream& output::stream() { return target_.empty() ? std::cout : file_; }

void output::commit() {
  if (!stream().flush()) fail_to_write(target_);
  if (unnamed_ >= 0 &&
      linkat(AT_FDCWD, path_of(unnamed_).c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    fail_to_write(target_);
  if (!draft_.empty()) fs::rename(draft_, target_);
}

}  // namespace grp::cli
