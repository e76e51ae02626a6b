#pragma once

#include "tests/grpvalidate/command.hpp"

namespace grp::test {

class JobCommand : public Command {
 protected:
  /// Writes job.xml. Its steps begin on line 2.
  void write_task(const std::string& steps) const {
    write("job.xml", "<job><task>\n" + steps + "\n</task></job>");
  }

  /// The command that runs job.xml with the tests' plug-in.
  static std::string grpjob(const std::string& options = "--workers 3") {
    return "grpjob run job.xml --plugin-dir '" GRP_PROBES "' " + options;
  }

  bool exists(const std::string& name) const { return std::filesystem::exists(folder / name); }
};

}  // namespace grp::test
