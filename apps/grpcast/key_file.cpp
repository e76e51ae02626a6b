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
  std::string digits(1024, '\0');
  digits.resize(file.read(digits.data(), std::ssize(digits)).gcount());
  if (digits.empty() && !file.eof())
    throw std::system_error(errno, std::generic_category(), "cannot read the key " + path);
  // That leaves out line ends, byte order marks and the zeros of UTF-16, which editors and shells add.
  std::erase_if(digits, [](unsigned char c) { return c <= ' ' || c > '~'; });
  const auto parsed = key::from_hex(digits);
  if (!parsed) throw std::runtime_error(path + " is not a key; `grpcast keygen FILE` makes one");
  return *parsed;
}

}  // namespace grpcast
