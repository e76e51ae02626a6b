#include <utility>

#include "grp/multicast/transport.hpp"
#include "multicast/payload/destination.hpp"

namespace grp::multicast::detail {
namespace {

class buffer_destination final : public destination {
 public:
  buffer_destination(std::uint64_t size, bytes_handler deliver) : deliver_(std::move(deliver)) {
    bytes_.reserve(size);
  }

  void write(byte_view bytes) override { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  void commit() override { deliver_(std::move(bytes_)); }

 private:
  bytes_handler deliver_;
  std::vector<std::byte> bytes_;
};

class message_destination final : public destination {
 public:
  explicit message_destination(bytes_handler deliver) : deliver_(std::move(deliver)) {}

  void write(byte_view bytes) override {
    for (;;) {
      const auto part = bytes.first(std::min(bytes.size(), wanted_ - partial_.size()));
      partial_.insert(partial_.end(), part.begin(), part.end());
      bytes = bytes.subspan(part.size());
      if (partial_.size() < wanted_) return;
      if (in_prefix_) {
        wanted_ = from_prefix(partial_);
        if (wanted_ > max_message_size) throw failure(status_code::corrupt, "a message is too long");
        partial_.clear();
        partial_.reserve(wanted_);
      } else {
        wanted_ = sizeof(length_prefix);
        deliver_(std::exchange(partial_, {}));
      }
      in_prefix_ = !in_prefix_;
    }
  }

  void commit() override {
    if (!in_prefix_ || !partial_.empty())
      throw failure(status_code::corrupt, "the last message is cut short");
  }

 private:
  bytes_handler deliver_;
  std::vector<std::byte> partial_;
  std::size_t wanted_ = sizeof(length_prefix);
  bool in_prefix_ = true;
};

}  // namespace

std::unique_ptr<destination> to_memory(std::uint64_t size, bytes_handler deliver) {
  return std::make_unique<buffer_destination>(size, std::move(deliver));
}

std::unique_ptr<destination> to_messages(bytes_handler deliver) {
  return std::make_unique<message_destination>(std::move(deliver));
}

}  // namespace grp::multicast::detail
