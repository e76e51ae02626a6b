// Users' rules, selection, baselines and errata.

#include "tests/grpvalidate/command.hpp"

namespace grp::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string check = "grpvalidate check --schema-dir . ";

std::string rule_schema(const std::string& declarations) {
  return "SCHEMA mine;\nREFERENCE FROM small_building;\n" + declarations + "\nEND_SCHEMA;\n";
}

/// One member of each finding, after its instance.
std::vector<std::string> listed(const json& file, const char* member) {
  std::vector<std::string> result;
  for (const json& each : file["findings"])
    result.push_back(std::to_string(each.value("instance", 0)).append(" ").append(each.value(member, "")));
  return result;
}

TEST_F(Command, ARemarkBeforeARuleIsItsMessage) {
  write("mine.exp", rule_schema(R"(
(* Openings are (* quite *)
   generous. *)
RULE generous FOR (door, window);
WHERE
  a : SIZEOF(QUERY(d <* door | d.width < 1)) = 0;  -- Not a message: it ends a line.
  b : SIZEOF(QUERY(d <* door | d.height < 3)) = 0;
  -- An old note.

  -- Windows are
  -- <wide>.
  c : SIZEOF(QUERY(w <* window | (w.width < 2) AND (w.tag = 'F-01'))) = 0;
END_RULE;
RULE silent FOR (door); WHERE SIZEOF(door) = 2; END_RULE;)"));
  const json file = report_on("house.stp --rules mine.exp --only mine");
  EXPECT_THAT(listed(file, "message"),
              ElementsAre("15 Openings are (* quite *) generous.", "15 Openings are (* quite *) generous.",
                          "16 Windows are <wide>.", "0 violates silent.1"));
  EXPECT_EQ(file["findings"][0]["values"], json({"width is 0.76"}));
  EXPECT_EQ(file["rule_files"], json({"mine.exp"}));
}

TEST_F(Command, ARuleFileThatCannotApplyIsNeverPassed) {
  write("other.exp", "SCHEMA other; ENTITY door; END_ENTITY; END_SCHEMA;");
  write("ok.stp", model_of("SMALL_BUILDING", "#1=POINT((0.,0.));"));
  const auto testing_for = [](const std::string& name) {
    return rule_schema("RULE r FOR (door); WHERE SIZEOF(QUERY(d <* door | '" + name +
                       "' IN TYPEOF(d))) = 0; END_RULE;");
  };
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"SCHEMA mine; REFERENCE FROM other; RULE r FOR (door); WHERE SIZEOF(door) = 0; END_RULE; "
            "END_SCHEMA;",
            "rule r is for door of schema other, but the model's schema is small_building"},
           {rule_schema("ENTITY e SUBTYPE OF (door); WHERE width > 1; END_ENTITY;"), "has no RULE"},
           {rule_schema("RULE r FOR (door); WHERE SIZEOF(QUERY(d <* door | d.wdth < 1)) = 0; END_RULE;"),
            "wdth"},
           {testing_for("SMALL_BUILDING.Wall"), "mine.exp:3: 'SMALL_BUILDING.Wall' matches no type"},
           {testing_for("SMALL_BUILDING.WAL"), "'SMALL_BUILDING.WAL' names nothing"}}) {
    write("mine.exp", text);
    const command_result result = run(check + "ok.stp --rules mine.exp");
    EXPECT_EQ(result.status, 2) << text;
    EXPECT_THAT(result.out, HasSubstr(message));
  }
}

TEST_F(Command, ARuleFileSavedOnWindowsWorksOrSaysWhyNot) {
  write("mine.exp", rule_schema("-- Two doors.\nRULE r FOR (door); WHERE SIZEOF(door) = 2; END_RULE;"));
  run("sed '1s/^/\xEF\xBB\xBF/; s/$/\\r/' mine.exp > crlf.exp && iconv -t utf-16 mine.exp > wide.exp");
  EXPECT_THAT(listed(report_on("house.stp --rules crlf.exp --only r"), "message"),
              ElementsAre("0 Two doors."));
  EXPECT_THAT(run(check + "house.stp --rules wide.exp").err, HasSubstr("wide.exp is UTF-16"));
}

TEST_F(Command, RulesAreSelectedByNameOrKind) {
  EXPECT_THAT(listed(report_on("house.stp --only where"), "rule"),
              ElementsAre("15 door.exit_is_wide", "24 positive_metres.above_zero"));
  EXPECT_THAT(listed(report_on("house.stp --only 'Element, storeys*' --skip element.ONE_PER_TAG"), "kind"),
              ElementsAre("25 inverse", "20 global"));
  const command_result rest = run(check + "house.stp --skip where,global --skip element");
  EXPECT_EQ(rest.status, 0);
  EXPECT_THAT(rest.out, HasSubstr("left out: where, global, element"));
  EXPECT_EQ(report_on("house.stp --skip door")["skipped"], json({"door"}));
}

TEST_F(Command, ASelectionPassesNothingThatItHasNotSeen) {
  EXPECT_THAT(run(check + "house.stp --only door.exit_is_wid").out, HasSubstr("incomplete"));
  EXPECT_EQ(run("head -n 11 house.stp | " + check + "- --only door").status, 2);
  EXPECT_EQ(run(check + "house.stp --skip not-evaluated").status, 2);
  write("mine.exp", rule_schema("RULE r FOR (door); WHERE a : 1 / 0 = 1; END_RULE;"));
  EXPECT_EQ(report_on("house.stp --rules mine.exp --only global")["counts"]["not_evaluated"], 1);
  EXPECT_EQ(report_on("house.stp --rules mine.exp --skip r")["counts"]["not_evaluated"], 0);
}

TEST_F(Command, ABaselineSurvivesRenumberingAndFailsOnWhatIsNew) {
  run("sed -i 's/POINT((8.,6.))/POINT((8.,6.,1.))/' house.stp && " + check + "house.stp -o old.json");
  run("sed -E 's/#([0-9]+)/#7\\10/g; s/^DATA;/DATA;\\n\\n/' house.stp > export.stp");
  const command_result same = run(check + "export.stp --baseline old.json");
  EXPECT_EQ(same.status, 0);
  EXPECT_THAT(same.out, HasSubstr("invalid: 7 errors"));
  EXPECT_THAT(same.out, Not(HasSubstr("violates")));

  // One wall is mended and another broken, and likewise a point: the counts are as before.
  run("sed -i 's/#710,0.)/#710,0.3)/; s/#710,#720,0.3/#710,#720,0./;"
      "s/(8.,6.,1.)/(8.,6.)/; s/(0.,6.)/(0.,6.,2.)/; /W-11/s/,0.)/,0.3)/' export.stp");
  EXPECT_EQ(run(check + "export.stp --baseline old.json").status, 1);
  json file = report_on("export.stp --baseline old.json");
  EXPECT_EQ(file["counts"]["error"], 7);
  EXPECT_EQ(file["new_counts"]["error"], 2);
  std::erase_if(file["findings"].get_ref<json::array_t&>(),
                [](const json& each) { return each.contains("known"); });
  EXPECT_THAT(listed(file, "entity"), ElementsAre("740 point", "7110 wall"));
}

TEST_F(Command, ABaselineMustBeAWholeReport) {
  run(check + "house.stp --max-findings 1 -o short.json");
  EXPECT_THAT(run(check + "house.stp --baseline short.json").err, HasSubstr("--max-findings 0"));
  for (const std::string& text : {std::string("{}"), std::string("[1]"), std::string(100'000, '['),
                                  std::string(R"({"version":1,"files":[{"findings":[{"message":1}]}]})")}) {
    write("bad.json", text);
    EXPECT_THAT(run(check + "house.stp --baseline bad.json").err, HasSubstr("the baseline bad.json is"));
  }
}

/// A schema whose rules demand 10 where they mean 1, and 300 gauges of which every third is really wrong.
class Errata : public Command {
 protected:
  Errata() {
    write("gauges.exp", R"(SCHEMA gauges;
ENTITY gauge; size : INTEGER; WHERE direct : size >= (* too *) 10; called : is_large(size); END_ENTITY;
FUNCTION is_large (n : INTEGER) : BOOLEAN; RETURN (n >= 10); END_FUNCTION;
RULE all FOR (gauge); WHERE each : SIZEOF(QUERY(g <* gauge | g.size < 10)) = 0; whole : SIZEOF(gauge) = 10; END_RULE;
END_SCHEMA;
)");
    std::string records;
    for (int i = 1; i <= 300; ++i)
      records.append("#").append(std::to_string(i)).append(i % 3 == 0 ? "=GAUGE(0);" : "=GAUGE(5);");
    write("gauges.stp", model_of("GAUGES", records));
    write("fine.stp", model_of("GAUGES", "#1=GAUGE(5);"));
    hash = run("sha256sum gauges.exp").out.substr(0, 64);
    write("errata.toml", entry("gauge.direct", ">= 10", ">= 1") + entry("GAUGE.called", "10", "1") +
                             "function = 'is_large'\n" + entry("all.each", "10", "1") +
                             entry("all.whole", "= 10", ">= 1"));
  }

  std::string entry(const std::string& rule, const std::string& wrong, const std::string& right) const {
    return "[[erratum]]\nschemas = ['" + hash + "']\nreason = 'A slip.'\nrule = '" + rule +
           "'\nreplace = [['" + wrong + "', '" + right + "']]\n";
  }

  std::string hash;
};

TEST_F(Errata, OnlyWhatTheCorrectedRuleAllowsIsAWarning) {
  const json file = report_on("gauges.stp --errata errata.toml");
  EXPECT_EQ(file["counts"], json({{"error", 300}, {"warning", 601}, {"not_evaluated", 0}}));
  for (const json& each : file["findings"]) {
    const bool wrong = each.value("instance", 1) % 3 == 0;
    EXPECT_EQ(each["severity"], wrong ? "error" : "warning") << each;
    EXPECT_EQ(each.value("defect", ""), wrong ? "" : "A slip.");
  }
  EXPECT_EQ(run(check + "fine.stp --errata errata.toml").status, 0);
  EXPECT_EQ(run(check + "fine.stp --errata errata.toml --strict").status, 1);
}

TEST_F(Errata, TheyAreForOneTextWithEitherLineEnd) {
  EXPECT_EQ(run("sed -i 's/$/\\r/' gauges.exp && " + check + "fine.stp --errata errata.toml").status, 0);
  EXPECT_EQ(run("echo '-- edited' >> gauges.exp && " + check + "fine.stp --errata errata.toml").status, 1);
}

TEST_F(Errata, OneThatDoesNotFitIsRefused) {
  for (const std::string& text :
       {entry("gauge.direct", "11", "1"), entry("gauge.direct", "10", "("),
        entry("gauge.direct", "10", "new_word"), entry("gauge.direct", "10", "1") + "functon = 'f'",
        std::string("[erratum")}) {
    write("errata.toml", text);
    EXPECT_EQ(run(check + "fine.stp --errata errata.toml").status, 2) << text;
  }
}

TEST_F(Errata, EveryFormatIsTheSameOnAnyGroup) {
  write("mine.exp",
        "SCHEMA mine; REFERENCE FROM gauges; -- Odd.\nRULE odd FOR (gauge); WHERE\n-- Even.\n"
        "SIZEOF(QUERY(g <* gauge | g.size * SIZEOF(gauge) > 0)) = 0; END_RULE; END_SCHEMA;");
  run("mkdir many && for i in $(seq 40); do cp gauges.stp many/$i.stp; done");
  for (const char* what :
       {"gauges.stp --format bcf", "many house.stp --format html --strict", "many --format junit"}) {
    const std::string command =
        check + what + " --errata errata.toml --rules mine.exp --skip gauge.direct --max-findings 5 ";
    const std::string report = run(command).out;
    EXPECT_GT(report.size(), 5000U);
    for (const char* way : {"--plain", "--threads 1", "--local-nodes 3"})
      EXPECT_TRUE(run(command + way).out == report) << what << way;
  }
}

TEST_F(CommandWithCorpus, TheExitDoorExampleHeedsUnitsAndTypes) {
  run("cp '" GRP_SOURCE_DIR
      "'/examples/exit_doors/* . && "
      "sed 's/$,.METRE./.MILLI.,.METRE./; s/,1.2,/,900.,/; s/0.76/899./' office.ifc > mm.ifc");
  const std::string rules = " --rules exit_doors.exp --schema-dir \"$CORPUS/schemas\"";
  for (const char* model : {"office.ifc", "mm.ifc"})
    EXPECT_THAT(
        listed(report_on(model + rules), "message"),
        ElementsAre("13 An exit door must state its width.", "11 An exit door must be at least 0.9 m wide."));
  EXPECT_THAT(run("grpvalidate explain office.ifc 11" + rules).out, HasSubstr("OverallWidth is 0.76"));
}

TEST_F(CommandWithCorpus, TheFaradIsAWarningAndAWrongUnitAnError) {
  write("units.ifc", model_of("IFC2X3",
                              "#1=IFCSIUNIT(*,.ELECTRICCAPACITANCEUNIT.,$,.FARAD.);#2=IFCSIUNIT(*,."
                              "ELECTRICCAPACITANCEUNIT.,$,.OHM.);"));
  EXPECT_THAT(listed(report_on("units.ifc --schema-dir \"$CORPUS/schemas\""), "severity"),
              ElementsAre("2 error", "1 warning"));
}

}  // namespace
}  // namespace grp::test
