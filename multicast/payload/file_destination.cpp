#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstdio>

#include "multicast/io/descriptor.hpp"
#include "multicast/payload/destination.hpp"
#include "multicast/wire/cipher.hpp"

namespace grp::multicast::detail {
namespace {

/// Writing back as the data arrives keeps the final flush short.
constexpr std::uint64_t write_back_step = 8 << 20;

bool is_plain_name(const std::string& name) {
  const auto is_bad = [](unsigned char c) { return c == '/' || c < ' ' || c == 0x7f; };
  return !name.empty() && name != "." && name != ".." && std::none_of(name.begin(), name.end(), is_bad);
}

/// Writes to a file without a name, which even a crash does not leave behind. Where the file system has
/// no such files, a hidden name stands in.
class file_destination final : public destination {
 public:
  file_destination(int folder, std::string name, std::uint64_t size, bool overwrite)
      : folder_(folder), name_(std::move(name)), overwrite_(overwrite) {
    if (!is_plain_name(name_)) throw failure(status_code::refused, "the name is not a plain file name");
    struct stat existing {};
    if (!overwrite_ && fstatat(folder_, name_.c_str(), &existing, AT_SYMLINK_NOFOLLOW) == 0)
      refuse_existing();
    struct statvfs disk {};
    if (fstatvfs(folder_, &disk) == 0 && disk.f_blocks > 0 &&
        size > std::uint64_t{disk.f_bfree} * disk.f_frsize)
      fail(ENOSPC);
    file_ = descriptor(openat(folder_, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    if (file_) return;
    file_ = descriptor(openat(folder_, hidden_name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
    if (!file_) fail(errno);
    has_hidden_name_ = true;
  }

  ~file_destination() override {
    if (has_hidden_name_) unlinkat(folder_, hidden_name_.c_str(), 0);
  }

  void write(byte_view bytes) override {
    while (!bytes.empty()) {
      const auto done = ::write(file_.get(), bytes.data(), bytes.size());
      if (done < 0 && errno == EINTR) continue;
      if (done < 0) fail(errno);
      bytes = bytes.subspan(done);
      written_ += done;
    }
    if (written_ - written_back_ < write_back_step) return;
    sync_file_range(file_.get(), written_back_, written_ - written_back_, SYNC_FILE_RANGE_WRITE);
    written_back_ = written_;
  }

  void commit() override {
    if (fdatasync(file_.get()) != 0) fail(errno);
    const auto *hidden = hidden_name_.c_str(), *name = name_.c_str();
    const auto open_file = "/proc/self/fd/" + std::to_string(file_.get());
    if (!has_hidden_name_ && linkat(AT_FDCWD, open_file.c_str(), folder_, hidden, AT_SYMLINK_FOLLOW) != 0)
      fail(errno);
    has_hidden_name_ = true;
    // Neither call follows a symbolic link of that name. NFS knows only the second way not to replace.
    if (renameat2(folder_, hidden, folder_, name, overwrite_ ? 0 : RENAME_NOREPLACE) != 0 &&
        (errno != EINVAL || linkat(folder_, hidden, folder_, name, 0) != 0)) {
      if (errno == EEXIST) refuse_existing();
      fail(errno);
    }
    fsync(folder_);
  }

 private:
  [[noreturn]] void fail(int code) const {
    throw failure(status_code::write_failed, with_reason("cannot write " + name_, code));
  }

  [[noreturn]] void refuse_existing() const {
    throw failure(status_code::refused, name_ + " already exists");
  }

  int folder_;
  std::string name_;
  bool overwrite_;
  std::string hidden_name_ = ".grpcast-" + std::to_string(random_value<std::uint64_t>());
  bool has_hidden_name_ = false;
  descriptor file_;
  std::uint64_t written_ = 0;
  std::uint64_t written_back_ = 0;
};

}  // namespace

std::unique_ptr<destination> to_file(int folder, const std::string& name, std::uint64_t size,
                                     bool overwrite) {
  return std::make_unique<file_destination>(folder, name, size, overwrite);
}

}  // namespace grp::multicast::detail
