#include <fmt/core.h>

#include <algorithm>

#include "apps/grpcast/commands.hpp"
#include "apps/grpcast/key_file.hpp"
#include "apps/grpcast/progress_line.hpp"
#include "apps/grpcast/shell.hpp"
#include "grp/multicast/sender.hpp"

namespace grpcast {
namespace {

using namespace grp::multicast;

std::vector<endpoint> parse_receivers(const send_arguments& arguments) {
  std::vector<endpoint> receivers;
  for (const auto& text : arguments.receivers) {
    const auto parsed = endpoint::parse(text, arguments.port);
    if (!parsed) throw error(fmt::format("--to takes IPv4 addresses with optional ports, not {:?}", text));
    receivers.push_back(*parsed);
  }
  return receivers;
}

sender_options host_options(const send_arguments& arguments) {
  sender_options options;
  options.interface = parse_address("--interface", arguments.interface);
  if (!arguments.group.empty()) options.group = parse_address("--group", arguments.group);
  if (arguments.group_port != 0) options.group_port = arguments.group_port;
  options.time_to_live = static_cast<std::uint8_t>(arguments.time_to_live);
  return options;
}

}  // namespace

exit_code send(const send_arguments& arguments) {
  const auto secret = read_key_file(arguments.key_file);
  const std::filesystem::path file = arguments.file;
  std::error_code reported_by_send_file;
  const auto size = std::filesystem::file_size(file, reported_by_send_file);
  progress_line progress(arguments.progress);

  send_options options;
  options.via = parse_transport(arguments.transport).value();
  options.fabric_provider = arguments.fabric_provider;
  options.timeout = std::chrono::milliseconds(static_cast<std::int64_t>(arguments.timeout_seconds * 1e3));
  options.max_bits_per_second = static_cast<std::uint64_t>(arguments.max_megabits * 1e6);
  options.on_progress = [&](std::uint64_t done) { progress.show(file.filename(), done, size); };
  options.on_outcome = [&](const outcome& one) {
    progress.clear();
    const auto who = to_string(one.receiver);
    if (one.result.ok())
      std::fputs(fmt::format("{}: delivered by {}\n", who, to_string(one.via)).c_str(), stdout);
    else
      std::fputs(fmt::format("grpcast: {}: {}\n", who, to_string(one.result)).c_str(), stderr);
  };
  options.on_finished = [](const transfer_report&) { stop_signal::raise(); };

  const stop_signal stop;
  const auto began = std::chrono::steady_clock::now();
  sender out(host_options(arguments));
  const auto running = out.send_file(file, secret, parse_receivers(arguments), std::move(options));
  stop.wait();
  running.cancel();
  const auto report = running.wait();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;

  progress.clear();
  const auto delivered = std::count_if(report.outcomes.begin(), report.outcomes.end(),
                                       [](const outcome& one) { return one.result.ok(); });
  fmt::print("{} of {} receivers have {} ({}; {} sent in {:.2f} s)\n", delivered, report.outcomes.size(),
             file.filename().string(), format_size(size), format_size(report.sent_bytes), took.count());
  return report.ok() ? success : transfer_failed;
}

}  // namespace grpcast
