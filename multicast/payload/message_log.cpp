#include "multicast/payload/message_log.hpp"

#include <utility>

namespace grp::multicast::detail {
namespace {

constexpr std::size_t max_backlog = std::size_t{64} << 20;

/// Charged for each best-effort message, so that empty ones are bounded too.
constexpr std::size_t loose_overhead = 64;

}  // namespace

bool message_log::append(byte_view message, delivery mode) {
  const std::lock_guard lock(mutex_);
  if (closed_ || backlog_ >= max_backlog) return false;
  if (mode == delivery::best_effort) {
    loose_.emplace_back(message.begin(), message.end());
    backlog_ += message.size() + loose_overhead;
  } else {
    write(to_prefix(message.size()));
    write(message);
    pieces_.back().messages = ++messages_;
  }
  notify();
  return true;
}

void message_log::write(byte_view bytes) {
  while (!bytes.empty()) {
    if (pieces_.empty() || pieces_.back().packed || pieces_.back().plain.size() == block_capacity)
      pieces_.push_back({{}, {}, 0, messages_});
    auto& last = pieces_.back();
    const auto part = bytes.first(std::min(bytes.size(), block_capacity - last.plain.size()));
    last.plain.insert(last.plain.end(), part.begin(), part.end());
    last.cost += part.size();
    backlog_ += part.size();
    bytes = bytes.subspan(part.size());
  }
}

void message_log::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  notify();
}

void message_log::notify() {
  if (std::exchange(awaited_, false) && wake_) wake_();
}

block_ptr message_log::fetch(block_index index) {
  const std::lock_guard lock(mutex_);
  if (index < first_) return nullptr;
  if (index == first_ + pieces_.size() && closed_ && loose_.empty() && !end_packed_) {
    pieces_.push_back({{}, pack_block({}, hash_.result()), 0, messages_});
    end_packed_ = true;
  }
  if (index >= first_ + pieces_.size()) {
    awaited_ = true;
    return nullptr;
  }
  auto& wanted = pieces_[index - first_];
  if (!wanted.packed) {
    const auto plain = std::move(wanted.plain);
    hash_.add(plain);
    wanted.packed = pack_block(plain, {});
    packed_bytes_ += wanted.packed->size();
  }
  return wanted.packed;
}

block_index message_log::first_available() const {
  const std::lock_guard lock(mutex_);
  return first_;
}

void message_log::release_before(block_index index) {
  const std::lock_guard lock(mutex_);
  for (; first_ < index && !pieces_.empty() && pieces_.front().packed; ++first_) {
    backlog_ -= pieces_.front().cost;
    released_messages_ = pieces_.front().messages;
    pieces_.pop_front();
  }
}

std::optional<std::vector<std::byte>> message_log::take_loose() {
  const std::lock_guard lock(mutex_);
  if (loose_.empty()) {
    awaited_ = true;
    return {};
  }
  auto message = std::move(loose_.front());
  loose_.pop_front();
  backlog_ -= message.size() + loose_overhead;
  // The end of the stream has waited for this one.
  if (closed_ && loose_.empty()) notify();
  return message;
}

void message_log::start(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

void message_log::stop() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  wake_ = {};
  pieces_.clear();
  loose_.clear();
}

std::uint64_t message_log::progress_at(block_index blocks) const {
  const std::lock_guard lock(mutex_);
  if (blocks <= first_) return released_messages_;
  return blocks - first_ > pieces_.size() ? messages_ : pieces_[blocks - first_ - 1].messages;
}

std::uint64_t message_log::packed_bytes() const {
  const std::lock_guard lock(mutex_);
  return packed_bytes_;
}

}  // namespace grp::multicast::detail
