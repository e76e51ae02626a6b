#include <random>

#include "tests/grpvalidate/command.hpp"

namespace grp::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

TEST_F(Command, AFindingShowsTheValuesThatDecidedIt) {
  const std::vector<std::pair<std::string, json>> cases{
      {"(n > 0) AND (r > 1.0) AND (s = 'x')", {"r is 0.25"}},
      {"(n < 0) OR NOT EXISTS(SELF\\a.s) OR EXISTS(o)", {"n is 3", "s is 'it's'", "o is unset"}},
      {"{0.5 < r * 2 <= n}", {"r is 0.25", "n is 3"}},
      {"SIZEOF(QUERY(x <* l | x > n)) = 0", {"the QUERY finds 1 of the 3 in l", "x is 7", "n is 3"}},
      {"SIZEOF(QUERY(x <* l | x <> 2)) = SIZEOF(l)",
       {"the QUERY finds 2 of the 3 in l", "x is 2", "l is [1, 2, 7]"}},
      {"twice(l[1]) = 3", {"twice(l[1]) is 2", "l[1] is 1"}},
      {"('S.B' IN TYPEOF(SELF)) OR ('S.B' IN TYPEOF(v))", {"its type is a", "v is size(2)"}},
      {"SIZEOF(USEDIN(SELF, '')) = 0", {"USEDIN(SELF, '') is [#2 (b)]"}}};
  std::string rules;
  for (const auto& each : cases) rules.append(each.first).append(";\n");
  write(
      "s.exp",
      "SCHEMA s; TYPE size = INTEGER; END_TYPE; TYPE any = SELECT (size, b); END_TYPE; ENTITY b; it : a; "
      "END_ENTITY;"
      "FUNCTION twice (n : INTEGER) : INTEGER; RETURN (2 * n); END_FUNCTION;"
      "ENTITY a; n : INTEGER; r : REAL; s : STRING; o : OPTIONAL REAL; l : LIST OF INTEGER; v : any; WHERE " +
          rules + "END_ENTITY; END_SCHEMA;");
  write("m.stp", model_of("S", "#1=A(3,0.25,'it''s',$,(1,2,7),SIZE(2));#2=B(#1);"));
  const json found = report_on("m.stp")["findings"];
  ASSERT_EQ(found.size(), cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i)
    EXPECT_EQ(found[i]["values"], cases[i].second) << cases[i].first;
}

TEST_F(Command, AFindingShowsItsRecordHoweverTheFileIsLaidOut) {
  std::mt19937 random(7);
  constexpr std::array gaps{"\n", "\r\n", "\r", " ", "", "\n\n  ", "\n/* ; */ "};
  std::string records;
  for (int i = 1; i <= 60'000; ++i)  // Over a megabyte, which is one block of the search for lines.
    records.append("#")
        .append(std::to_string(i))
        .append(i % 100 == 0 ? "=POINT((0.));" : "=POINT((0.,0.));")
        .append(gaps.at(random() % gaps.size()));
  write("m.stp", model_of("SMALL_BUILDING", records));
  const json found = report_on("m.stp")["findings"];
  ASSERT_EQ(found.size(), 600U);
  for (const json& each : found) EXPECT_EQ(each["record"], "#" + each["instance"].dump() + "=POINT((0.));");
}

TEST_F(Command, ANamelessInstanceIsTracedToItsOwner) {
  write("m.stp", model_of("SMALL_BUILDING",
                          "#1=POINT((0.));#2=POINT((1.,0.));#3=POINT((2.));"
                          "#4=WALL('W-01',3.,#1,#2,0.3);#5=STOREY('',0.,3.,(#4));"));
  const json found = report_on("m.stp")["findings"];
  EXPECT_EQ(found[0]["owner"], json({{"instance", 4}, {"entity", "wall"}, {"id", "W-01"}}));
  EXPECT_FALSE(found[1].contains("owner"));
  EXPECT_THAT(run("grpvalidate check m.stp --schema-dir .").out, HasSubstr("used by #4 wall (tag W-01)"));
}

TEST_F(CommandWithCorpus, GeometryIsTracedToItsWallOrPart) {
  const auto explain = [&](const std::string& model, int instance) {
    return run("cd \"$CORPUS\" && grpvalidate explain --schema-dir schemas models/" + model + " " +
               std::to_string(instance))
        .out;
  };
  EXPECT_THAT(
      explain("ifc4/AC20-FZK-Haus.ifc", 15006),
      HasSubstr("used by #15042 IfcWallStandardCase 'Wand-Int-ERDG-4' (GlobalId 2XPyKWY018sA1ygZKgQPtU)"));
  EXPECT_THAT(explain("ap214/io1-cm-214.stp", 10), HasSubstr("used by #8710 product 'io1'"));
}

TEST_F(Command, ExplainShowsNeighboursAndEveryOutcome) {
  EXPECT_THAT(run("grpvalidate explain house.stp '#15' --schema-dir .").out,
              AllOf(HasSubstr("#15 door, on line 19"), HasSubstr("host: #11=WALL('W-01',3.,#1,#2,0.3);"),
                    HasSubstr("elements: #10=STOREY("), HasSubstr("TRUE     element.fits_storey"),
                    HasSubstr("FALSE    door.exit_is_wide"),
                    HasSubstr("TRUE     positive_metres.above_zero (on width)")));
  EXPECT_THAT(run("grpvalidate explain house.stp 25 --schema-dir .").out,
              AllOf(HasSubstr("UNKNOWN  element.fits_storey"), HasSubstr("level.height is unset"),
                    HasSubstr("error [inverse] element.level")));
  EXPECT_THAT(run("grpvalidate explain house.stp 22 --schema-dir .").out,
              AllOf(HasSubstr("FALSE    element.one_per_tag"), HasSubstr("6 (derived)")));
  EXPECT_THAT(run("grpvalidate explain house.stp 20 --schema-dir .").out,
              HasSubstr("FALSE    storeys_are_stacked.no_overlap"));
  for (const char* instance : {"99", "x", "#15"})
    EXPECT_EQ(run(std::string("grpvalidate explain house.stp --schema-dir . ").append(instance).append("\n"))
                  .status,
              2)
        << instance;
}

}  // namespace
}  // namespace grp::test
