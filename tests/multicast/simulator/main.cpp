// The long runs of the simulator, which bench/multicast/run starts.

#include <fmt/core.h>

#include "tests/multicast/simulator/scenario.hpp"

namespace {

using namespace grp::multicast;
using namespace grp::multicast::simulator;

int run_seeds(std::uint64_t first, std::uint64_t last) {
  std::uint64_t failed = 0, live = 0;
  for (auto seed = first; seed <= last; ++seed) {
    const auto plan = random_scenario(seed);
    const auto faults = faults_in(plan, run(plan));
    for (const auto& one : plan.receivers) live += one.dies == forever;
    if (faults.empty()) continue;
    ++failed;
    fmt::print("seed {}, {} receivers, {}:\n{}", seed, plan.receivers.size(), to_string(plan.via), faults);
  }
  fmt::print("seeds {} to {}: {} live receivers, {} seeds failed\n", first, last, live, failed);
  return failed == 0 ? 0 : 1;
}

int print_row(std::size_t receivers, double loss, std::size_t blocks, bool parity) {
  auto plan = lan(receivers, 50e6, loss, blocks);
  plan.parity = parity;
  const auto outcome = run(plan);
  const auto faults = faults_in(plan, outcome);
  fmt::print("| {} | {:.0f}% | {} | {:.1f}% | {:.3f} | {} |\n{}", receivers, 100 * loss,
             parity ? "on" : "off", 100 * link_share(plan, outcome),
             outcome.sender_wire_bytes / plan.payload_bytes(), outcome.feedback_packets, faults);
  return faults.empty() ? 0 : 1;
}

int run_scaling(std::size_t blocks) {
  fmt::print(
      "| Receivers | Loss | Parity | Share of the link | Sender's bytes / payload | Packets to the sender |\n"
      "|---|---|---|---|---|---|\n");
  int failed = print_row(16, 0.05, blocks, false);
  for (const double loss : {0.0, 0.05})
    for (const std::size_t receivers : {16, 1000}) failed |= print_row(receivers, loss, blocks, true);
  return failed;
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == "seeds")
    return run_seeds(std::stoull(words[1]), std::stoull(words[2]));
  if (words.size() == 2 && words[0] == "scaling") return run_scaling(std::stoull(words[1]));
  fmt::print(stderr, "usage: multicast_simulator seeds FIRST LAST | scaling BLOCKS\n");
  return 2;
}
