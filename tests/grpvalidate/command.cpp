#include "tests/grpvalidate/command.hpp"

#include <sys/wait.h>

#include <fstream>

namespace grp::test {

namespace fs = std::filesystem;

std::string model_of(const std::string& schema, const std::string& records) {
  return "ISO-10303-21;HEADER;FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(("
         "'" +
         schema + "'));ENDSEC;DATA;\n" + records + "ENDSEC;END-ISO-10303-21;";
}

Command::Command() {
  std::string pattern = fs::temp_directory_path() / "grpvalidate-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  folder = pattern;
  fs::copy(GRP_SOURCE_DIR "/examples/building", folder);
}

Command::~Command() { fs::remove_all(folder); }

command_result Command::run(const std::string& command) const {
  const std::string setting = "cd '" + folder.string() +
                              "' && unset XDG_CACHE_HOME GRPVALIDATE_SCHEMA_PATH GRPVALIDATE_MIRROR && " +
                              "export HOME=\"$PWD\" PATH='" GRP_BIN_DIR "':\"$PATH\"";
  const int status = std::system((setting + " && (" + command + ") </dev/null >.out 2>.err").c_str());
  return {WEXITSTATUS(status), read(".out"), read(".err")};
}

nlohmann::json Command::report_on(const std::string& arguments) const {
  return nlohmann::json::parse(
      run("grpvalidate check --schema-dir . --format json " + arguments).out)["files"][0];
}

void Command::write(const std::string& name, const std::string& text) const {
  fs::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << text;
}

std::string Command::read(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(folder / name, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace grp::test
