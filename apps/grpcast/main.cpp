#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>

#include "apps/grpcast/commands.hpp"
#include "apps/grpcast/key_file.hpp"

namespace grpcast {
namespace {

constexpr const char* examples = R"(Examples:
  grpcast keygen team.key                 once; copy the file to every host
  grpcast receive --key team.key --interface 10.0.0.2 --output inbox --once
  grpcast send model.ifc --key team.key --interface 10.0.0.1 --to 10.0.0.2,10.0.0.3

Exit status: 0 if every copy was delivered, 1 if not, 2 if the command could not start.)";

void add_common(CLI::App& command, common_arguments& into, const std::string& port_help) {
  command.add_option("--key", into.key_file, "The file that keygen wrote")->required()->type_name("FILE");
  command.add_option("--interface", into.interface, "This host's IPv4 address on the network to use")
      ->required()
      ->type_name("ADDRESS");
  command.add_option("--port", into.port, port_help)->capture_default_str();
  command.add_flag("--progress", into.progress, "Show progress even when not on a terminal");
}

void add_send(CLI::App& command, send_arguments& into) {
  command.add_option("FILE", into.file, "The file to send")->required();
  add_common(command, into, "The port of receivers that are listed without one");
  command.add_option("--to", into.receivers, "The receivers")
      ->required()
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("ADDRESS[:PORT],...");
  command
      .add_option("--transport", into.transport, "auto uses multicast where it arrives, and TCP elsewhere")
      ->check(CLI::IsMember({"auto", "udp", "tcp", "fabric"}))
      ->capture_default_str();
  command.add_option("--timeout", into.timeout_seconds, "Give up a receiver after this much silence")
      ->check(CLI::Range(1.0, 1e6).description(""))
      ->type_name("SECONDS")
      ->capture_default_str();
  command.add_option("--max-rate", into.max_megabits, "Send no faster than this")
      ->check(CLI::Range(0.1, 1e6).description(""))
      ->type_name("MBIT/S");
  command.add_option("--group", into.group, "The multicast group, instead of a random one")
      ->type_name("ADDRESS");
  command.add_option("--group-port", into.group_port, "The UDP port for multicast data, instead of 7471");
  command.add_option("--ttl", into.time_to_live, "One more than the routers that multicast may cross")
      ->check(CLI::Range(1, 255).description(""))
      ->capture_default_str();
  command.add_option("--fabric-provider", into.fabric_provider,
                     "The libfabric provider, such as verbs, tcp or shm");
}

void add_receive(CLI::App& command, receive_arguments& into) {
  add_common(command, into, "The UDP and TCP port to listen on; 0 takes a free one");
  command.add_option("--output", into.output, "The folder for received files")->required()->type_name("DIR");
  command
      .add_option("--socket-buffer", into.socket_buffer,
                  "The UDP receive buffer to ask for, instead of 4 MiB")
      ->type_name("BYTES");
  command.add_flag("--once", into.once, "Exit after the first transfer");
  command.add_flag("--force", into.force, "Replace files that exist");
}

int run(int argc, char** argv) {
  CLI::App app("Sends a file to many hosts at once: compressed, encrypted and verified.", "grpcast");
  app.require_subcommand(1)->footer(examples);

  std::string key_path;
  bool replace_key = false;
  auto* keygen = app.add_subcommand("keygen", "Make the key that a sender and its receivers share");
  keygen->add_option("FILE", key_path, "Where to write it")->required();
  keygen->add_flag("--force", replace_key, "Replace the file if it exists");

  send_arguments to_send;
  auto* sending = app.add_subcommand("send", "Send a file to running receivers");
  add_send(*sending, to_send);
  receive_arguments to_receive;
  auto* receiving = app.add_subcommand("receive", "Receive files into a folder");
  add_receive(*receiving, to_receive);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& failed) {
    return app.exit(failed) == 0 ? success : could_not_start;
  }
  if (*sending) return send(to_send);
  if (*receiving) return receive(to_receive);
  write_key_file(key_path, replace_key);
  return success;
}

}  // namespace
}  // namespace grpcast

int main(int argc, char** argv) {
  // A file size limit or a closed pipe should fail one write, not end the program.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return grpcast::run(argc, argv);
  } catch (const std::exception& failed) {
    std::fprintf(stderr, "grpcast: %s\n", failed.what());
    return grpcast::could_not_start;
  }
}
