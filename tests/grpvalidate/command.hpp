#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace grp::test {

struct command_result {
  int status = 0;
  std::string out;
  std::string err;
};

/// A whole file around records, which start on line 2.
std::string model_of(const std::string& schema, const std::string& records);

/// Gives each test a folder of its own, with the bundled example's house.stp and small_building.exp.
class Command : public testing::Test {
 protected:
  Command();
  ~Command() override;

  /// Runs a shell command in the folder, which is also its home. The programs are on its path.
  command_result run(const std::string& command) const;

  /// The first file of the JSON report of `check`, with the schemas of the folder.
  nlohmann::json report_on(const std::string& arguments) const;

  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;

  std::filesystem::path folder;
};

/// For tests that need published schemas. They are in `$CORPUS/schemas`.
class CommandWithCorpus : public Command {
 protected:
  void SetUp() override {
    const char* corpus = std::getenv("GRPVALIDATE_CORPUS");
    if (corpus == nullptr) GTEST_SKIP() << "GRPVALIDATE_CORPUS is not set";
    setenv("CORPUS", std::filesystem::absolute(corpus).c_str(), 1);
  }
};

}  // namespace grp::test
