#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>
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

using grp::multicast::address;

/// Adds an option that hands an IPv4 address to `store`.
CLI::Option* add_address(CLI::App& command, const std::string& name,
                         const std::function<void(address)>& store, const std::string& help) {
  const auto parse = [=](const std::string& text) {
    const auto parsed = address::parse(text);
    if (!parsed) throw std::runtime_error(name + " takes an IPv4 address, not \"" + text + '"');
    store(*parsed);
  };
  return command.add_option_function<std::string>(name, parse, help)->type_name("ADDRESS");
}

/// Adds an option that hands a number from `low` to a million to `store`.
CLI::Option* add_number(CLI::App& command, const std::string& name, double low,
                        const std::function<void(double)>& store, const std::string& help) {
  const auto check = [=](double number) {
    // Unlike CLI::Range, this refuses a NaN.
    if (!(number >= low && number <= 1e6))
      throw std::runtime_error(fmt::format("{} takes a number from {} to 1000000", name, low));
    store(number);
  };
  return command.add_option_function<double>(name, check, help);
}

void add_common(CLI::App& command, common_arguments& into, const std::string& port_help) {
  command.add_option("--key", into.key_file, "The file that keygen wrote")->required()->type_name("FILE");
  add_address(
      command, "--interface", [&](address own) { into.interface = own; },
      "This host's IPv4 address on the network to use")
      ->required();
  command.add_option("--port", into.port, port_help)->capture_default_str();
  command.add_flag("--progress", into.progress, "Show progress even when not on a terminal");
}

void add_send(CLI::App& command, send_arguments& into) {
  using std::chrono::milliseconds;
  auto& transfer = into.transfer;
  command.add_option("FILE", into.file, "The file to send")->required();
  add_common(command, into, "The port of receivers that are listed without one");
  command.get_option("--port")->check(CLI::Range(1, 65535).description(""));
  command.add_option("--to", into.receivers, "The receivers")
      ->required()
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform([](const std::string& text) { return CLI::detail::trim_copy(text); })
      ->type_name("ADDRESS[:PORT],...");
  command
      .add_option_function<std::string>(
          "--transport",
          [&](const std::string& name) { transfer.via = *grp::multicast::parse_transport(name); },
          "auto uses multicast where it arrives, and TCP elsewhere")
      ->check(CLI::IsMember({"auto", "udp", "tcp", "fabric"}))
      ->default_str("auto");
  add_number(
      command, "--timeout", 1,
      [&](double seconds) { transfer.timeout = milliseconds(std::llround(seconds * 1e3)); },
      "Give up a receiver after this much silence")
      ->type_name("SECONDS")
      ->default_str(std::to_string(transfer.timeout.count() / 1000));
  add_number(
      command, "--max-rate", 0.1,
      [&](double megabits) { transfer.max_bits_per_second = std::llround(megabits * 1e6); },
      "Send no faster than this")
      ->type_name("MBIT/S");
  add_address(
      command, "--group", [&](address group) { into.host.group = group; },
      "The multicast group, instead of a random one");
  command.add_option("--group-port", into.host.group_port, "The UDP port for multicast data")
      ->capture_default_str();
  command.add_option("--ttl", into.host.time_to_live, "One more than the routers that multicast may cross")
      ->check(CLI::Range(1, 255).description(""))
      ->default_str(std::to_string(into.host.time_to_live));
  command.add_option("--fabric-provider", transfer.fabric_provider,
                     "The libfabric provider, such as verbs, tcp or shm");
}

void add_receive(CLI::App& command, receive_arguments& into) {
  add_common(command, into, "The UDP and TCP port to listen on; 0 takes a free one");
  command.add_option("--output", into.output, "The folder for received files")->required()->type_name("DIR");
  command.add_option("--socket-buffer", into.host.socket_buffer_size, "The UDP receive buffer to ask for")
      ->type_name("BYTES")
      ->capture_default_str();
  command.add_flag("--once", into.once, "Exit after the first transfer");
  command.add_flag("--force", into.host.overwrite, "Replace files that exist");
}

int run(int argc, char** argv) {
  CLI::App app("Sends a file to many hosts at once: compressed, encrypted and verified.", "grpcast");
  app.require_subcommand(1)->footer(examples);
  app.set_version_flag("--version", "grpcast " GRP_VERSION);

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
  // libfabric's tcp provider would fill 70 MB of receive buffers for each endpoint.
  setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", 0);
  try {
    return grpcast::run(argc, argv);
  } catch (const std::exception& failed) {
    std::fprintf(stderr, "grpcast: %s\n", failed.what());
    return grpcast::could_not_start;
  }
}
