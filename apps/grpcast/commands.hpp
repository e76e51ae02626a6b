#pragma once

#include <string>
#include <vector>

#include "grp/multicast/receiver.hpp"
#include "grp/multicast/sender.hpp"

namespace grpcast {

enum exit_code { success = 0, transfer_failed = 1, could_not_start = 2 };

struct common_arguments {
  std::string key_file;
  grp::multicast::address interface;
  std::uint16_t port = 7472;
  bool progress = false;
};

struct send_arguments : common_arguments {
  std::string file;
  /// Each is `ADDRESS` or `ADDRESS:PORT`.
  std::vector<std::string> receivers;
  grp::multicast::sender_options host;
  grp::multicast::send_options transfer;
};

struct receive_arguments : common_arguments {
  std::string output;
  bool once = false;
  grp::multicast::receiver_options host;
};

// Both throw if they cannot start.
exit_code send(send_arguments arguments);
exit_code receive(receive_arguments arguments);

}  // namespace grpcast
