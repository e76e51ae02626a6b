#include "apps/grpcast/key_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <system_error>

namespace grpcast {

using grp::multicast::key;

void write_key_file(const std::string& path, bool replace) {
  // An old key stays until the new one is whole, and its permissions are not inherited.
  const auto target = replace ? path + ".new-" + std::to_string(getpid()) : path;
  const auto line = key::generate().to_hex() + '\n';
  const int file = open(target.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0 && errno == EEXIST) throw std::runtime_error(target + " already exists; --force replaces it");
  if (file < 0) throw std::system_error(errno, std::generic_category(), "cannot create " + path);
  errno = ENOSPC;  // The reason for a short write, which sets none.
  const bool written = write(file, line.data(), line.size()) == std::ssize(line) && fsync(file) == 0 &&
                       (!replace || std::rename(target.c_str(), path.c_str()) == 0);
  const int reason = errno;
  close(file);
  if (written) return;
  unlink(target.c_str());
  throw std::system_error(reason, std::generic_category(), "cannot write " + path);
}

key read_key_file(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read the key " + path);
  std::string digits;
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  file.width(byte_order_mark.size() + 2 * key::size + 1);
  file >> digits;
  if (digits.starts_with(byte_order_mark)) digits.erase(0, byte_order_mark.size());
  const auto parsed = key::from_hex(digits);
  if (!parsed) throw std::runtime_error(path + " is not a key; `grpcast keygen FILE` makes one");
  return *parsed;
}

}  // namespace grpcast
