#include <fmt/core.h>

#include <algorithm>

#include "apps/grpcast/commands.hpp"
#include "apps/grpcast/key_file.hpp"
#include "apps/grpcast/progress_line.hpp"
#include "apps/grpcast/stop_signal.hpp"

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

}  // namespace

exit_code send(send_arguments arguments) {
  auto& options = arguments.transfer;
  if (!options.fabric_provider.empty() && options.via != transport::fabric)
    throw error("--fabric-provider needs --transport fabric");
  const auto secret = read_key_file(arguments.key_file);
  const std::filesystem::path file = arguments.file;
  std::error_code reported_by_send_file;
  const auto size = std::filesystem::file_size(file, reported_by_send_file);
  progress_line progress(arguments.progress);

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
  arguments.host.interface = arguments.interface;
  sender out(arguments.host);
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
