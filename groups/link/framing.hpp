#pragma once

// A link's stream is a sequence of frames: a length of two bytes, high byte first, and that much data.
// An empty frame is a heartbeat. Any byte shows that the peer lives, so none is needed behind data.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <span>
#include <utility>
#include <vector>

namespace grp::detail {

inline constexpr std::size_t frame_header_size = 2;
inline constexpr std::size_t max_frame_size = 65'536;

/// Holds unsent data, and cuts it into frames.
class frame_writer {
 public:
  void push(std::vector<char> data) {
    backlog_ += data.size();
    queue_.push_back(std::move(data));
  }

  std::size_t backlog() const { return backlog_; }

  /// Replaces `frame` with the next one, which is a heartbeat if there is no data.
  void next(std::vector<char>& frame) {
    auto length = std::min(backlog_, max_frame_size - frame_header_size);
    backlog_ -= length;
    frame.assign({static_cast<char>(length >> 8), static_cast<char>(length)});
    while (length > 0) {
      auto count = std::min(length, queue_.front().size() - offset_);
      frame.insert(frame.end(), queue_.front().data() + offset_, queue_.front().data() + offset_ + count);
      length -= count;
      offset_ += count;
      if (offset_ < queue_.front().size()) continue;
      queue_.pop_front();
      offset_ = 0;
    }
  }

 private:
  std::deque<std::vector<char>> queue_;
  /// How much of the first buffer is sent.
  std::size_t offset_ = 0;
  std::size_t backlog_ = 0;
};

/// Strips the headers from a stream that arrives in pieces of any size.
class frame_reader {
 public:
  void feed(std::span<const char> input, std::vector<char>& data) {
    while (!input.empty()) {
      std::size_t count = 1;
      if (header_bytes_ < frame_header_size) {
        remaining_ = remaining_ << 8 | static_cast<unsigned char>(input.front());
        ++header_bytes_;
      } else {
        count = std::min(remaining_, input.size());
        data.insert(data.end(), input.begin(), input.begin() + count);
        remaining_ -= count;
      }
      if (header_bytes_ == frame_header_size && remaining_ == 0) header_bytes_ = 0;
      input = input.subspan(count);
    }
  }

 private:
  std::size_t header_bytes_ = 0;
  std::size_t remaining_ = 0;
};

/// Decides when a link needs a heartbeat and when its peer is dead. It counts ticks instead of reading
/// a clock, so that a process that was suspended does not blame its peers for the silence.
class liveness {
 public:
  enum class action { none, send_heartbeat, close };

  liveness(std::chrono::milliseconds tick, std::chrono::milliseconds silence) : limit_(silence / tick) {}

  void on_received() { silent_ticks_ = 0; }
  void on_sent() { sent_ = true; }

  action on_tick() {
    if (++silent_ticks_ > limit_) return action::close;
    return std::exchange(sent_, false) ? action::none : action::send_heartbeat;
  }

 private:
  std::int64_t limit_;
  std::int64_t silent_ticks_ = 0;
  bool sent_ = false;
};

}  // namespace grp::detail
