#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

namespace grp::test {

struct command_result {
  int status = 0;
  std::string out;
  std::string err;
};

/// Gives each test a folder of its own, with the bundled example's house.stp and small_building.exp.
class Command : public testing::Test {
 protected:
  Command();
  ~Command() override;

  /// Runs a shell command in the folder, which is also its home. The programs are on its path.
  command_result run(const std::string& command) const;

  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;

  std::filesystem::path folder;
};

}  // namespace grp::test
