#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <caf/error.hpp>
#include <caf/fwd.hpp>

namespace grp {

/// Shared immutable bytes for large message arguments. Copying a `bytes`, or sending it to an actor
/// in the same process, copies no data.
class bytes {
 public:
  bytes() = default;

  /// Wraps memory, such as a mapped file, that stays valid and unchanged while `owner` lives.
  bytes(std::span<const std::byte> data, std::shared_ptr<const void> owner)
      : data_(data), owner_(std::move(owner)) {}
  bytes(std::string_view text, std::shared_ptr<const void> owner)
      : bytes(std::as_bytes(std::span{text}), std::move(owner)) {}

  explicit bytes(std::string text);
  explicit bytes(std::vector<std::byte> data);

  std::span<const std::byte> data() const noexcept { return data_; }
  std::string_view text() const noexcept { return {reinterpret_cast<const char*>(data_.data()), size()}; }
  std::size_t size() const noexcept { return data_.size(); }
  const std::shared_ptr<const void>& owner() const noexcept { return owner_; }

  /// Shares the given range, which must lie inside these bytes.
  bytes slice(std::size_t first, std::size_t count) const { return {data_.subspan(first, count), owner_}; }

 private:
  std::span<const std::byte> data_;
  std::shared_ptr<const void> owner_;
};

/// Names content in a cache. It is quick, and no defence against forgery.
using digest = std::array<std::uint64_t, 2>;
digest digest_of(std::string_view content);

caf::error inspect(caf::serializer& sink, bytes& x);
caf::error inspect(caf::deserializer& source, bytes& x);
std::string to_string(const bytes& x);

}  // namespace grp
