#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "multicast/io/event_loop.hpp"
#include "multicast/payload/source.hpp"

namespace grp::multicast::detail {

/// Bytes that can be read in any order, and more than once.
struct readable {
  std::uint64_t size = 0;
  /// Returns `length` bytes, which it may put in `scratch`. Throws `failure` if it cannot.
  std::function<byte_view(std::uint64_t offset, std::size_t length, std::vector<std::byte>& scratch)> read;
};

/// @throws error unless `path` is a regular file that can be read.
readable open_file(const std::string& path);

/// Packs a file or a buffer on a worker thread, a few blocks ahead of each lane. Nothing else is kept:
/// for a lane that starts late, the payload is read and packed again.
class payload_source final : public source, public std::enable_shared_from_this<payload_source> {
 public:
  payload_source(readable payload, event_loop& worker);

  block_ptr fetch(block_index index) override;
  void start(std::function<void()> wake) override;
  void stop() override;
  std::optional<status> fault() const override;
  std::uint64_t progress_at(block_index blocks) const override;
  std::uint64_t packed_bytes() const override { return packed_bytes_; }

 private:
  void read_ahead(block_index from);
  void pack(block_index index);

  event_loop& worker_;
  const std::uint64_t size_;
  const block_index block_count_;
  std::atomic<std::uint64_t> packed_bytes_ = 0;

  /// Held while a block is packed.
  std::mutex packing_;
  readable payload_;
  std::function<void()> wake_;
  std::vector<std::byte> scratch_;
  payload_hash hash_;
  block_index hashed_ = 0;

  mutable std::mutex mutex_;
  /// Null for a block that is still to be packed.
  std::map<block_index, block_ptr> ahead_;
  std::optional<status> fault_;
  bool awaited_ = false;
};

}  // namespace grp::multicast::detail
