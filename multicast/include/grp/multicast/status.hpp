#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace grp::multicast {

/// Thrown when a call cannot even start: a bad argument, an unreadable file, an address that cannot be
/// bound. Whatever goes wrong later is reported as a `status`.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How a transfer ended for one receiver.
enum class status_code : std::uint8_t {
  /// The receiver has all the bytes, and their hash is right.
  delivered,
  /// The other side never answered, or fell silent for longer than the timeout. A receiver that lacks
  /// the key does not answer.
  unreachable,
  /// The receiver answers, but the chosen transport does not carry data to it.
  transport_failed,
  /// The receiver declined: too large, too many at once, a bad name, or a file that already exists.
  refused,
  /// The receiver could not store the data, for example on a full disk.
  write_failed,
  /// The sender could not read its file, or the file changed meanwhile.
  read_failed,
  /// The data did not unpack, or did not match its hash.
  corrupt,
  /// The sender cancelled, or either side was shut down.
  cancelled,
};

struct status {
  status_code code = status_code::delivered;
  /// The reason in words; empty on success.
  std::string detail;

  bool ok() const { return code == status_code::delivered; }
};

std::string_view to_string(status_code code);

/// The code, followed by the detail if there is one.
std::string to_string(const status& value);

}  // namespace grp::multicast
