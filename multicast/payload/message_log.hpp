#pragma once

#include <deque>
#include <mutex>

#include "grp/multicast/transport.hpp"
#include "multicast/payload/source.hpp"

namespace grp::multicast::detail {

/// The messages of a channel that some receiver still lacks. A block is cut when a lane asks for one, so
/// a lone message leaves at once and a burst shares blocks. Thread-safe.
class message_log final : public source {
 public:
  /// Returns false if the log is full or closed.
  bool append(byte_view message, delivery mode);
  void close();

  block_ptr fetch(block_index index) override;
  block_index first_available() const override;
  void release_before(block_index index) override;
  std::optional<std::vector<std::byte>> take_loose() override;
  void start(std::function<void()> wake) override;
  void stop() override;
  std::uint64_t progress_at(block_index blocks) const override;
  std::uint64_t packed_bytes() const override;

 private:
  struct piece {
    /// Given up for `packed` when the piece is first fetched.
    std::vector<std::byte> plain;
    block_ptr packed;
    /// What it adds to the backlog.
    std::size_t cost = 0;
    /// The messages that end in it or before it.
    std::uint64_t messages = 0;
  };

  void write(byte_view bytes);
  void notify();

  mutable std::mutex mutex_;
  std::function<void()> wake_;
  /// Set when the session has found nothing to take, and must be woken for the next message.
  bool awaited_ = false;
  std::deque<piece> pieces_;
  std::deque<std::vector<std::byte>> loose_;
  block_index first_ = 0;
  std::uint64_t released_messages_ = 0;
  std::uint64_t messages_ = 0;
  std::size_t backlog_ = 0;
  std::uint64_t packed_bytes_ = 0;
  payload_hash hash_;
  bool closed_ = false;
  bool end_packed_ = false;
};

}  // namespace grp::multicast::detail
