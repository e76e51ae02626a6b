#pragma once

#include <gmock/gmock.h>

#include <csignal>
#include <deque>

#include "tests/multicast/process.hpp"

namespace grp::multicast::test {

/// Runs the real program. Receiver N, from 0, writes to `inbox(N)`.
class grpcast_fixture : public testing::Test {
 protected:
  grpcast_fixture() { EXPECT_EQ(process(grpcast + words{"keygen", key_file}).wait(), 0); }

  std::filesystem::path inbox(std::size_t receiver) const {
    return folder / ("inbox" + std::to_string(receiver));
  }

  /// `prefix` is a command that runs the receiver.
  process& add_receiver(const words& prefix, const std::string& interface, const words& options) {
    const words where{"--key", key_file, "--interface", interface, "--output", inbox(receivers.size())};
    auto& added = receivers.emplace_back(prefix + grpcast + words{"receive"} + where + options);
    const std::string listening = "listening on ";
    EXPECT_TRUE(added.prints(listening)) << added.output();
    const auto line = added.output().substr(listening.size());
    addresses.push_back(line.substr(0, line.find('\n')));
    return added;
  }

  /// Writes the file `model`, and returns the command that sends it to all receivers.
  words send_command(std::size_t size, const std::string& interface) {
    model = random_bytes(size);
    write_file(folder / "model", model);
    std::string list;
    for (const auto& address : addresses) list += (list.empty() ? "" : ",") + address;
    return grpcast + words{"send",    folder / "model", "--key", key_file,    "--interface",
                           interface, "--to",           list,    "--progress"};
  }

  bool has_model(std::size_t receiver) const {
    return std::filesystem::exists(inbox(receiver) / "model") &&
           same(read_file(inbox(receiver) / "model"), model);
  }

  /// Expects these receivers to exit well, with the model and nothing else.
  void expect_copies_from(std::size_t first) {
    for (auto i = first; i < receivers.size(); ++i) {
      EXPECT_EQ(receivers[i].wait(), 0) << receivers[i].output();
      EXPECT_TRUE(has_model(i)) << i;
      EXPECT_EQ(names_in(inbox(i)).size(), 1);
    }
  }

  const words grpcast{GRP_BIN_DIR "/grpcast"};
  scratch_folder folder;
  const std::string key_file = folder / "key";
  std::deque<process> receivers;
  words addresses;
  bytes model;
};

}  // namespace grp::multicast::test
