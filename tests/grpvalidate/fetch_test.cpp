// Every download here is from a folder, or from a server on loopback.

#include "tests/grpvalidate/command.hpp"

namespace grp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string cache = ".cache/grpvalidate/schemas/";
const std::string ifc4_model = model_of("IFC4", "#1=IFCCARTESIANPOINT((0.,0.));");

std::string serving(const std::string& folder, const std::string& command) {
  return "'" GRP_SOURCE_DIR "/tests/grpvalidate/serve.py' " + folder + " 'export GRPVALIDATE_MIRROR=$URL; " +
         command + "'";
}

TEST_F(Command, AFileWithAnotherHashIsNotSaved) {
  write("site/IFC4_ADD2_TC1.exp", "SCHEMA IFC4; END_SCHEMA;");
  for (const std::string& command : {serving("site", "grpvalidate schemas fetch ifc4"),
                                     std::string("grpvalidate schemas fetch IFC4_ADD2_TC1 --mirror site")}) {
    const command_result result = run(command);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("its SHA-256 is"));
    EXPECT_FALSE(std::filesystem::exists(folder / cache / "IFC4_ADD2_TC1.exp"));
  }
}

TEST_F(Command, FetchingGoesThroughTheProxyAndTriesThePinnedPath) {
  EXPECT_THAT(run(serving(".", "http_proxy=$URL grpvalidate schemas fetch CONFIG_CONTROL_DESIGN")).err,
              HasSubstr("it is not there"));
  EXPECT_THAT(
      read("requests"),
      testing::ContainsRegex("http://127.0.0.1:[0-9]+/stepcode/stepcode/[0-9a-f]{40}/data/ap203/ap203.exp"));
}

TEST_F(Command, CheckDownloadsOnlyWhenItMay) {
  write("a.ifc", ifc4_model);
  write("b.ifc", ifc4_model);
  EXPECT_THAT(run(serving(".", "grpvalidate check a.ifc")).err,
              HasSubstr("grpvalidate schemas fetch IFC4_ADD2_TC1"));
  EXPECT_THAT(run(serving(".", "echo n | script -qec \"grpvalidate check a.ifc\" /dev/null")).out,
              HasSubstr("[Y/n]"));
  EXPECT_EQ(run(serving(".", "grpvalidate check house.stp --schema-dir . --fetch")).status, 1);
  EXPECT_EQ(read("requests"), "");
  EXPECT_EQ(run(serving(".", "grpvalidate check a.ifc b.ifc --fetch")).status, 2);
  EXPECT_EQ(run("grep -c '^/IFC4_ADD2_TC1.exp' requests").out, "1\n");
}

TEST_F(Command, SchemasListTellsWhatIsPresent) {
  write("mine/ap203.EXP", "SCHEMA config_control_design; END_SCHEMA;");
  EXPECT_THAT(run("grpvalidate schemas list --schema-dir mine").out,
              AllOf(HasSubstr("mine/ap203.EXP (differs"), testing::ContainsRegex("IFC2x3 TC1 +missing")));
  EXPECT_THAT(run("grpvalidate schemas fetch IFC9 --mirror mine").err,
              HasSubstr("no published schema is called IFC9"));
}

TEST_F(CommandWithCorpus, EveryPublishedSchemaIsFetchedAndItsErrataFit) {
  EXPECT_EQ(run("grpvalidate schemas fetch --mirror \"$CORPUS\"").status, 0);
  EXPECT_THAT(run("grpvalidate schemas list").out,
              AllOf(Not(HasSubstr("missing")), Not(HasSubstr("differs"))));
  // Each hash in the errata stands for one corrected rule, and one rule has two entries.
  const int corrected = std::stoi(run("for each in " + cache +
                                      "* \"$CORPUS\"/schemas/AP214e[12].exp; do "
                                      "grpvalidate schemas check \"$each\"; done | grep -c 'known defect'")
                                      .out);
  EXPECT_EQ(corrected + 1,
            std::stoi(run("grep -cE '\"[0-9a-f]{64}\"' '" GRP_SOURCE_DIR "/configs/errata.toml'").out));
}

TEST_F(CommandWithCorpus, AMissingSchemaIsFetchedOnceAndMendedIfDamaged) {
  write("a.ifc", ifc4_model);
  EXPECT_THAT(
      run(serving("\"$CORPUS/schemas\"", "echo | script -qec \"grpvalidate check a.ifc\" /dev/null")).out,
      HasSubstr("a.ifc: valid (1 instance, schema IFC4 from IFC4_ADD2_TC1.exp, IFC4 ADD2 TC1)"));
  EXPECT_EQ(
      run(serving("\"$CORPUS/schemas\"", "grpvalidate check a.ifc --fetch && grpvalidate schemas fetch IFC4"))
          .status,
      0);
  EXPECT_EQ(read("requests"), "/IFC4_ADD2_TC1.exp\n");
  write(cache + "IFC4_ADD2_TC1.exp", "SCHEMA IF");
  EXPECT_EQ(
      run("grpvalidate schemas fetch IFC4 --mirror \"$CORPUS/schemas\" && grpvalidate check a.ifc").status,
      0);
}

}  // namespace
}  // namespace grp::test
