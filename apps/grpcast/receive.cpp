#include <fmt/core.h>

#include "apps/grpcast/commands.hpp"
#include "apps/grpcast/key_file.hpp"
#include "apps/grpcast/progress_line.hpp"
#include "apps/grpcast/stop_signal.hpp"

namespace grpcast {

using namespace grp::multicast;

exit_code receive(receive_arguments arguments) {
  const auto secret = read_key_file(arguments.key_file);
  progress_line progress(arguments.progress);
  std::optional<status> first_result;

  auto& options = arguments.host;
  options.interface = arguments.interface;
  options.port = arguments.port;
  options.output_directory = arguments.output;
  options.on_progress = [&](const transfer_info& info, std::uint64_t done) {
    progress.show(info.name, done, *info.size);
  };
  options.on_finished = [&](const transfer_info& info, const status& result) {
    progress.clear();
    // The name comes from the network, so it is escaped.
    const auto what = fmt::format("{:?} from {}", info.name, to_string(info.sender.host));
    if (result.ok())
      std::fputs(fmt::format("received {} ({})\n", what, format_size(*info.size)).c_str(), stdout);
    else
      std::fputs(fmt::format("grpcast: {}: {}\n", what, to_string(result)).c_str(), stderr);
    if (!first_result) first_result = result;
    if (arguments.once) stop_signal::raise();
  };
  std::error_code failed;
  std::filesystem::create_directories(arguments.output, failed);
  if (failed) throw std::system_error(failed, "cannot create the folder " + arguments.output);

  const stop_signal stop;
  {
    receiver in(std::move(options));
    in.add_key(secret);
    fmt::print("listening on {}\n", to_string(in.local_endpoint()));
    stop.wait();
  }
  return !arguments.once || (first_result && first_result->ok()) ? success : transfer_failed;
}

}  // namespace grpcast
