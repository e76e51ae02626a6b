#include <fmt/core.h>

#include "apps/grpcast/commands.hpp"
#include "apps/grpcast/key_file.hpp"
#include "apps/grpcast/progress_line.hpp"
#include "apps/grpcast/shell.hpp"
#include "grp/multicast/receiver.hpp"

namespace grpcast {

using namespace grp::multicast;

exit_code receive(const receive_arguments& arguments) {
  const auto secret = read_key_file(arguments.key_file);
  progress_line progress(arguments.progress);
  std::optional<status> first_result;

  receiver_options options;
  options.interface = parse_address("--interface", arguments.interface);
  options.port = arguments.port;
  options.output_directory = arguments.output;
  options.overwrite = arguments.force;
  if (arguments.socket_buffer != 0) options.socket_buffer_size = arguments.socket_buffer;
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
  std::filesystem::create_directories(arguments.output);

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
