#include "tests/multicast/simulator/scenario.hpp"

#include <algorithm>
#include <cmath>

#include "tests/multicast/simulator/network.hpp"

namespace grp::multicast::simulator {

scenario lan(std::size_t receivers, double bits_per_second, double loss, std::size_t blocks) {
  scenario plan;
  plan.blocks = blocks;
  plan.sender.bits_per_second = bits_per_second;
  plan.receivers.assign(receivers, plan.sender);
  for (auto& one : plan.receivers) one.loss = loss;
  return plan;
}

scenario random_scenario(std::uint64_t seed) {
  world dice(~seed);
  const auto up_to = [&](duration limit) {
    return std::chrono::duration_cast<duration>(limit * dice.uniform());
  };
  const auto sometimes = [&](double limit) { return dice.chance(0.5) ? limit * dice.uniform() : 0; };

  scenario plan;
  plan.seed = seed;
  const auto count = seed % 20 == 0 ? 1000 : static_cast<std::size_t>(std::pow(1000, dice.uniform()));
  plan.via = dice.chance(0.15) ? transport::tcp : dice.chance(0.3) ? transport::udp : transport::automatic;
  // Larger groups get smaller blocks, so that each run costs about the same. Most outrun the span.
  plan.blocks = 1 + dice.random() % 150;
  plan.smallest_block = 1;
  plan.largest_block = std::clamp<std::size_t>(1'000'000 / count, 3000, 256 * 1024);
  plan.shared_loss = sometimes(0.05);
  // The transfer takes at least this long, so that the faults fall within it.
  const duration length = 200ms + up_to(1s);
  host_plan usual;
  usual.bits_per_second = std::max(10e6, plan.payload_bytes() * 8 / detail::seconds(length));
  plan.max_bits_per_second = plan.payload_bytes() * 8 / detail::seconds(length) + 1e6;
  usual.delay = 20us + up_to(dice.chance(0.3) ? 10ms : 200us);
  usual.jitter = up_to(dice.chance(0.5) ? 3ms : 0ms);
  usual.buffer_bytes = 32 * 1024 + dice.random() % (512 * 1024);
  usual.loss = sometimes(0.2);
  usual.burst = sometimes(0.003);
  usual.duplicate = sometimes(0.05);
  plan.sender = usual;
  plan.receivers.assign(count, usual);

  const auto outage = [&](duration longest) {
    const auto begin = up_to(length);
    return interval{begin, begin + up_to(longest)};
  };
  const auto partition = outage(4s);
  const auto deafness =
      plan.via == transport::udp ? outage(3s) : interval{outage({}).begin - length / 4, forever};
  const double partitioned = sometimes(1), deaf = dice.chance(0.1) ? 1 : sometimes(0.3),
               late = sometimes(0.3);
  for (auto& one : plan.receivers) {
    if (dice.chance(partitioned)) one.partitioned = partition;
    if (dice.chance(deaf)) one.without_multicast = deafness;
    if (dice.chance(late)) one.starts = up_to(2 * length);
  }
  // Receivers early in the list answer first, and so become repair heads.
  const auto victim = [&]() -> host_plan& { return plan.receivers[std::pow(count + 1, dice.uniform()) - 1]; };
  for (auto deaths = dice.random() % 4; deaths > 0; --deaths) victim().dies = up_to(length);
  if (dice.chance(0.3)) victim().restarts = up_to(length);
  if (dice.chance(0.2)) victim().bits_per_second /= 10;
  if (dice.chance(0.2)) victim().time_to_store_block = up_to(40ms);
  return plan;
}

std::string faults_in(const scenario& plan, const result& outcome) {
  std::string faults;
  if (!outcome.sender_finished) faults += "the sender hangs\n";
  if (outcome.progress_was_early) faults += "progress was announced too early\n";
  for (std::size_t i = 0; i < plan.receivers.size() && faults.size() < 400; ++i) {
    const auto& got = outcome.receivers[i];
    const auto name = "receiver " + std::to_string(i + 1);
    const bool delivered = got.outcome && got.outcome->ok();
    if (delivered && !got.has_exact_bytes) faults += name + " counts as served, but lacks the bytes\n";
    if (plan.receivers[i].dies != forever) continue;
    if (!delivered) faults += name + ": " + (got.outcome ? to_string(*got.outcome) : "no outcome") + '\n';
    if (!got.session_ended) faults += name + " hangs\n";
  }
  return faults;
}

double link_share(const scenario& plan, const result& outcome) {
  return plan.payload_bytes() * 8 / detail::seconds(outcome.elapsed) / plan.receivers.front().bits_per_second;
}

}  // namespace grp::multicast::simulator
