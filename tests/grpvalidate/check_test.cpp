#include <nlohmann/json.hpp>

#include "tests/grpvalidate/command.hpp"

namespace grp::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

const std::string valid_model = model_of("SMALL_BUILDING", "#1=POINT((0.,0.));");

TEST_F(Command, TheTextReportShowsPlaceInstanceAndRule) {
  const command_result result = run("grpvalidate check house.stp --schema-dir .");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("NOT is_exit OR (width >= 0.9)"));
  EXPECT_THAT(result.out, HasSubstr("house.stp:19: #15 door"));
  EXPECT_THAT(result.out, HasSubstr("house.stp: invalid: 6 errors"));
  EXPECT_EQ(result.err, "");
}

TEST_F(Command, TheJsonReportKeepsItsContract) {
  const json report =
      json::parse(run("grpvalidate check house.stp --schema small_building.exp --format json").out);
  EXPECT_EQ(report["version"], 1);
  const json& file = report["files"][0];
  EXPECT_EQ(file["path"], "house.stp");
  EXPECT_EQ(file["schema"], "SMALL_BUILDING");
  EXPECT_EQ(file["instances"], 17);
  EXPECT_EQ(file["verdict"], "invalid");
  EXPECT_EQ(file["counts"], json({{"error", 6}, {"warning", 0}, {"not_evaluated", 0}}));
  const json expected{{"severity", "error"}, {"kind", "where"},  {"rule", "door.exit_is_wide"},
                      {"instance", 15},      {"entity", "door"}, {"line", 19}};
  for (const auto& member : expected.items()) EXPECT_EQ(file["findings"][1][member.key()], member.value());
}

TEST_F(Command, ExitStatusTellsValidFromInvalidFromUndecided) {
  write("vålid model.stp", valid_model);
  write("empty/notes.txt", "");
  EXPECT_EQ(run("GRPVALIDATE_SCHEMA_PATH=/none:. grpvalidate check 'vålid model.stp'").status, 0);
  EXPECT_EQ(run("cat house.stp | grpvalidate check - --schema-dir .").status, 1);
  for (const char* arguments :
       {"", "missing.stp", "empty", "house.stp --threads 0", "house.stp --schema house.stp"})
    EXPECT_EQ(run(std::string("grpvalidate check --schema-dir . ") + arguments).status, 2) << arguments;
}

TEST_F(Command, AMissingSchemaSaysHowToSupplyIt) {
  const command_result result = run("grpvalidate check house.stp");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("SMALL_BUILDING"), HasSubstr("--schema-dir")));
}

TEST_F(Command, OneBadFileDoesNotStopTheRest) {
  write("models/a.ifc", "<ifcXML/>");
  write("models/b/c.STEP", valid_model);
  const command_result result =
      run("grpvalidate check models missing.stp house.stp --schema-dir . --format json");
  EXPECT_EQ(result.status, 1);
  const json report = json::parse(result.out);
  std::vector<std::string> verdicts;
  for (const json& file : report["files"]) verdicts.push_back(file["verdict"]);
  EXPECT_THAT(verdicts, testing::ElementsAre("incomplete", "valid", "incomplete", "invalid"));
}

TEST_F(Command, AReportNeverReplacesAnInput) {
  const std::string before = read("house.stp");
  EXPECT_EQ(run("grpvalidate check house.stp --schema-dir . -o ./house.stp").status, 2);
  EXPECT_EQ(read("house.stp"), before);
}

TEST_F(Command, SchemasCheckLocatesFaults) {
  write("bad.exp", "SCHEMA bad;\nENTITY a; b : missing; END_ENTITY;\nEND_SCHEMA;");
  const command_result result = run("grpvalidate schemas check bad.exp");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("bad.exp:2:15"));
  EXPECT_EQ(run("grpvalidate schemas check small_building.exp").status, 0);
}

TEST_F(Command, TheReportIsTheSameOnAnyGroupAndEveryNodeWorks) {
  // Comparing every pair of storeys keeps the job going while the nodes load.
  std::string records = "#1=POINT((0.,0.));#2=POINT((5.,0.));\n";
  for (int i = 1; i <= 7000; ++i) {
    const std::string storey = std::to_string(10 * i);
    const std::string wall = std::to_string(10 * i + 1);
    records.append("#")
        .append(storey)
        .append("=STOREY('',")
        .append(storey)
        .append(i % 9 == 0 ? ".,11.,(#" : ".,3.,(#");
    records.append(wall)
        .append("));#")
        .append(wall)
        .append("=WALL('")
        .append(std::to_string(i % 6990))
        .append("',3.,#1,#2,0.2);\n");
  }
  write("tower.stp", model_of("SMALL_BUILDING", records));
  const std::string check = "grpvalidate check tower.stp house.stp --schema-dir . --format json ";
  const std::string report = run(check).out;
  EXPECT_EQ(json::parse(report)["files"][0]["counts"]["error"], 777 + 20);
  EXPECT_EQ(run(check + "--threads 1").out, report);
  EXPECT_EQ(run(check + "--plain").out, report);

  const command_result shared = run(check + "--local-nodes 3 --threads 1 --stats");
  EXPECT_EQ(shared.out, report);
  const json stats = json::parse(shared.err.substr(shared.err.rfind("\n{")));
  ASSERT_EQ(stats["nodes"].size(), 3U);
  for (const json& node : stats["nodes"]) EXPECT_GT(node["tasks_done"], 0) << node;
}

}  // namespace
}  // namespace grp::test
