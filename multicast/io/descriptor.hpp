#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace grp::multicast::detail {

/// Owns a file descriptor; a negative one stands for none.
class descriptor {
 public:
  explicit descriptor(int value = -1) : value_(value) {}
  descriptor(descriptor&& other) noexcept : value_(std::exchange(other.value_, -1)) {}
  ~descriptor() {
    if (value_ >= 0) ::close(value_);
  }

  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }

  explicit operator bool() const { return value_ >= 0; }
  int get() const { return value_; }

 private:
  int value_;
};

/// Appends the meaning of an `errno` value.
inline std::string with_reason(const std::string& what, int code) {
  return what + ": " + std::generic_category().message(code);
}

}  // namespace grp::multicast::detail
