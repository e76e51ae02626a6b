#pragma once

#include <atomic>

#include "grp/multicast/receiver.hpp"
#include "multicast/payload/destination.hpp"

namespace grp::multicast::detail {

/// The part of an incoming transfer that may block: it unpacks, stores, and calls the user's handlers.
/// It runs on the unpacking thread. Each step returns the transfer's result once there is one.
class intake {
 public:
  /// `folder` is the open output directory, if the options name one.
  intake(const receiver_options& options, int folder, transfer_info info)
      : options_(options), folder_(folder), info_(std::move(info)) {}

  const std::optional<status>& open();
  const std::optional<status>& add(const block& next);
  const std::optional<status>& add_loose(std::vector<std::byte> bytes);

  /// Calls `on_finished`, with `reason` unless there is a result already.
  void finish(const status& reason);

  /// Thread-safe. Makes the steps that are still queued do nothing.
  void abandon() { abandoned_ = true; }

  /// The bytes of best-effort messages that wait for this thread.
  std::atomic<std::size_t> loose_backlog = 0;

 private:
  std::unique_ptr<destination> choose_destination();

  /// Runs a step unless the transfer is over, and turns its exception into the result.
  const std::optional<status>& attempt(const std::function<void()>& step);

  const receiver_options& options_;
  int folder_;
  transfer_info info_;
  block_unpacker unpacker_;
  std::unique_ptr<destination> destination_;
  std::uint64_t stored_ = 0;
  std::optional<status> result_;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace grp::multicast::detail
