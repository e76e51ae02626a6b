#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grp/multicast/status.hpp"
#include "grp/multicast/transport.hpp"
#include "multicast/wire/types.hpp"

namespace grp::multicast::simulator {

using detail::duration;
using namespace std::chrono_literals;

inline constexpr duration forever = 1000h;

/// Times count from the start of the transfer.
struct interval {
  duration begin = forever;
  duration end = forever;

  bool contains(duration time) const { return time >= begin && time < end; }
};

/// A host, its link to the one switch, and what befalls them.
struct host_plan {
  double bits_per_second = 200e6;
  /// Of the switch's port.
  std::size_t buffer_bytes = 512 * 1024;
  duration delay = 50us;
  /// Each packet on the way in is delayed by up to this much more, which reorders them.
  duration jitter{};
  /// The chances, for each packet on the way in, of loss, of starting a burst of losses, and of a copy.
  double loss = 0, burst = 0, duplicate = 0;

  duration starts{};
  duration dies = forever;
  /// A new run of the receiver begins, with nothing stored.
  duration restarts = forever;
  /// While partitioned, it reaches only hosts that are partitioned too.
  interval partitioned;
  interval without_multicast;
  duration time_to_store_block{};
};

struct scenario {
  std::uint64_t seed = 1;
  transport via = transport::automatic;
  std::size_t blocks = 16;
  /// Blocks are between these two sizes.
  std::size_t smallest_block = 256 * 1024, largest_block = 256 * 1024;
  /// Of the sender's multicast packets, before the switch copies them.
  double shared_loss = 0;
  bool parity = true;
  std::uint64_t max_bits_per_second = 0;
  host_plan sender;
  std::vector<host_plan> receivers;

  double payload_bytes() const { return blocks * (smallest_block + largest_block) / 2.0; }
};

struct receiver_result {
  /// It was handed every block, in order, each equal to the sender's.
  bool has_exact_bytes = false;
  bool session_ended = true;
  std::optional<status> outcome;
  transport via = transport::automatic;
  duration outcome_at{};
  /// What overflowed its port.
  std::uint64_t dropped_packets = 0;
};

struct result {
  bool sender_finished = false;
  std::vector<receiver_result> receivers;
  /// When the last outcome was known.
  duration elapsed{};
  /// With Ethernet, IP and UDP headers.
  std::uint64_t sender_wire_bytes = 0;
  std::uint64_t feedback_packets = 0;
  /// Whether the sender ever announced progress that a receiver it then counted as served had not made.
  bool progress_was_early = false;
};

/// Runs the real sessions, encryption included, on a simulated network. The result depends on the
/// scenario alone.
result run(const scenario& plan);

/// Equal hosts on a quiet network, with incompressible blocks of full size.
scenario lan(std::size_t receivers, double bits_per_second, double loss, std::size_t blocks);

/// From 1 to 1,000 receivers, with a random mix of every fault. None lasts as long as the timeout.
scenario random_scenario(std::uint64_t seed);

/// What went wrong in a run, in words; empty if every live receiver got the exact bytes, the sender knew,
/// and all sessions ended.
std::string faults_in(const scenario& plan, const result& outcome);

/// The payload's share of the first receiver's link, until the last outcome.
double link_share(const scenario& plan, const result& outcome);

}  // namespace grp::multicast::simulator
