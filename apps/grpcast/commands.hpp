#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace grpcast {

inline constexpr std::uint16_t default_port = 7472;

enum exit_code { success = 0, transfer_failed = 1, could_not_start = 2 };

struct common_arguments {
  std::string key_file;
  std::string interface;
  std::uint16_t port = default_port;
  bool progress = false;
};

struct send_arguments : common_arguments {
  std::string file;
  std::vector<std::string> receivers;
  std::string transport = "auto";
  std::string fabric_provider;
  std::string group;
  std::uint16_t group_port = 0;
  int time_to_live = 1;
  double timeout_seconds = 10;
  double max_megabits = 0;
};

struct receive_arguments : common_arguments {
  std::string output;
  std::size_t socket_buffer = 0;
  bool once = false;
  bool force = false;
};

// Both throw if they cannot start.
exit_code send(const send_arguments& arguments);
exit_code receive(const receive_arguments& arguments);

}  // namespace grpcast
