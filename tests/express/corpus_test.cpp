// Published schemas, real models and other checkers' results. docs/conformance.md gives the reason
// for each difference that these tests allow.

#include <grp/express/schema_library.hpp>

#include <fstream>
#include <set>

#include "tests/express/mutation.hpp"
#include "tests/express/support.hpp"

namespace grp::express::test {
namespace {

namespace fs = std::filesystem;
using names = std::set<std::string>;

lines split(const std::string& text, char separator) {
  lines parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// "rule@instance" in lower case, or only the rule where there is no instance.
std::string key_of(const std::string& rule, const std::string& instance) {
  return lower_case(rule) +
         (instance.empty() ? "" : "@" + instance.substr(instance.starts_with('#') ? 1 : 0));
}

/// Global rules give only their name, as peers name no instance for them.
names keys_of(const findings& found, const std::set<finding_kind>& kinds) {
  names keys;
  for (const finding_group& group : found) {
    const bool global = group.about.kind == finding_kind::global;
    for (const finding& each : group.listed)
      if (kinds.contains(group.about.kind))
        keys.insert(key_of(group.about.rule, each.instance && !global ? std::to_string(*each.instance) : ""));
  }
  return keys;
}

/// The rules of the keys that only one side has.
names differing_rules(const names& ours, const names& theirs) {
  lines keys;
  std::set_symmetric_difference(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                                std::back_inserter(keys));
  names rules;
  for (const std::string& key : keys) rules.insert(key.substr(0, key.find('@')));
  return rules;
}

const std::set rule_kinds{finding_kind::where, finding_kind::global};
const std::set syntax_kinds{finding_kind::syntax, finding_kind::header};
const std::set structure_kinds{finding_kind::header, finding_kind::entity, finding_kind::attribute,
                               finding_kind::inverse, finding_kind::unique};

class Corpus : public testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("GRPVALIDATE_CORPUS");
    if (folder == nullptr) GTEST_SKIP() << "GRPVALIDATE_CORPUS is not set";
    root = folder;
    library.emplace(schema_library::settings{{}, {}, {root / "schemas"}});
  }

  std::set<fs::path> files_in(const fs::path& folder) const {
    std::set<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder))
      if (entry.is_regular_file() && entry.path().extension() != ".tsv") files.insert(entry.path());
    EXPECT_THAT(files, testing::Not(IsEmpty()));
    return files;
  }

  /// The rows below the heading, each with all its columns.
  std::vector<lines> table(const fs::path& file) const {
    std::vector<lines> rows;
    for (const std::string& line : split(read_file(root / file), '\n'))
      rows.push_back(split(line + "\t", '\t'));
    rows.erase(rows.begin());
    return rows;
  }

  schema compile_file(const fs::path& file) const {
    return schema_library({{root / file}, {}, {}}).choose("").rules;
  }

  findings check_model(const source& model, pass_set passes = pass_set::all()) {
    const header_summary header = check_header(model, finding_limit::none);
    if (header.schema_names.empty()) return header.found;
    return check(library->choose(header.schema_names[0]).rules, model, {.passes = passes});
  }
  findings check_model(const fs::path& file) { return check_model(source::open(root / file)); }

  /// The files whose name starts with "fail" but have no finding of these kinds, and the reverse.
  names misjudged(const fs::path& suite, const std::set<finding_kind>& kinds) {
    names wrong;
    for (const fs::path& file : files_in(suite))
      if (const std::string name = file.filename();
          keys_of(check_model(file), kinds).empty() == name.starts_with("fail"))
        wrong.insert(name);
    return wrong;
  }

  fs::path root;
  std::optional<schema_library> library;
};

TEST_F(Corpus, SchemasCompile) {
  names faulty;
  for (const fs::path& file : files_in("schemas")) {
    const bool in_closure =
        file.parent_path().filename() == "short-form" && !file.filename().string().starts_with("ap203");
    if (!in_closure && !compile_file(file).faults().empty()) faulty.insert(file.filename());
  }
  EXPECT_THAT(faulty, ElementsAre("AP201.exp", "AP202.exp", "AP204.exp", "AP207.exp"));
}

TEST_F(Corpus, EveryRuleOfEveryModelIsEvaluated) {
  for (const fs::path& file : files_in("models")) {
    if (file.parent_path().filename() == "ifc2x")
      EXPECT_THROW(check_model(file), input_error);
    else
      EXPECT_THAT(keys_of(check_model(file), {finding_kind::not_evaluated}), IsEmpty()) << file;
  }
}

TEST_F(Corpus, RulesAgreeWithThePeers) {
  std::map<std::string, names> theirs;
  for (const lines& row : table("reference/findings.tsv"))
    if (row[2] == "where" || row[2] == "global" || row[3].ends_with(".wr1"))  // One has the wrong kind.
      theirs[row[0]].insert(key_of(row[3], row[2] == "global" ? "" : row[1]));
  names differing;
  for (const lines& row : table("reference/runs.tsv"))
    differing.merge(differing_rules(keys_of(check_model(row[0]), rule_kinds), theirs[row[0]]));
  EXPECT_THAT(differing,
              ElementsAre("application_protocol_definition_required.wr1", "ifccurvestyle.wr11",
                          "product_requires_category.wr1", "restrict_product_category_for_product.wr1"));
}

TEST_F(Corpus, EveryMutantIsFound) {
  std::set<finding_kind> kinds = structure_kinds;
  kinds.insert(rule_kinds.begin(), rule_kinds.end());
  for (const lines& row : table("reference/mutants.tsv")) {
    const names before = keys_of(check_model(row[1]), kinds);
    const names after = keys_of(
        check_model(source::from_text(row[0], replaced(read_file(root / row[1]), row[2], row[3]))), kinds);
    for (const std::string& expected : split(row[4], ' '))
      EXPECT_TRUE(after.contains(expected) && !before.contains(expected)) << row[0] << ": " << expected;
  }
}

TEST_F(Corpus, IfcSuitesGiveTheirVerdicts) {
  EXPECT_THAT(misjudged("suites/ifcopenshell-rules", rule_kinds),
              ElementsAre("pass-3-box-alignment-CENTER-uppercase-ifc2x3.ifc"));
  EXPECT_THAT(misjudged("suites/ifcopenshell-validate", structure_kinds), IsEmpty());
  EXPECT_THAT(misjudged("suites/step-file-parser", syntax_kinds), IsEmpty());
  for (const lines& row : table("suites/bsi-validate/expected.tsv")) {
    bool passes = false;
    try {
      const findings found = check_model("suites/bsi-validate/" + row[0]);
      passes = row[1] == "syntax" ? keys_of(found, syntax_kinds).empty() : found.empty();
    } catch (const input_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("was not found"));
    }
    EXPECT_EQ(passes, row[2] == "pass") << row[0];
  }
}

TEST_F(Corpus, StepcodeSuiteGivesItsVerdicts) {
  for (const fs::path& file : files_in("suites/stepcode/unitary_schemas"))
    EXPECT_NE(compile_file(file).faults().empty(), file.filename().string().starts_with("fail")) << file;
  names misread;
  for (const lines& row : table("suites/stepcode/instance_tests.tsv")) {
    const schema rules = compile_file("suites/stepcode/unitary_schemas/" + row[0] + ".exp");
    if (check_text(rules, model_of("#1=" + row[2])).empty() != (row[1] == "PASS")) misread.insert(row[2]);
  }
  EXPECT_THAT(misread, ElementsAre("(A()B(.BEE.)AA(4)BB(4.5)AABB());"));
}

TEST_F(Corpus, StepSuitesAgreeWithTheirCheckers) {
  names ours;
  names theirs;
  const auto add = [&](const fs::path& suite, const schema& rules) {
    for (const fs::path& file : files_in(suite))
      if (file.extension() != ".exp")
        for (const std::string& key : keys_of(check(rules, source::open(file)), {finding_kind::where}))
          ours.insert(key + "@" + file.filename().string());
  };
  add("suites/edm-ap210", compile_file("schemas/AP210e3.exp"));
  for (const lines& row : table("suites/edm-ap210/expected.tsv"))
    theirs.insert(key_of(row[2], row[1]) + "@" + row[0]);
  EXPECT_THAT(differing_rules(std::exchange(ours, {}), std::exchange(theirs, {})),
              ElementsAre("representation_item.wr1"));

  add("suites/swiftsdai-ap242", compile_file("suites/swiftsdai-ap242/ap242ed4_mim_lf_TY.2026-03-02.exp"));
  for (const lines& row : table("suites/swiftsdai-ap242/expected.tsv"))
    if (row[1] == "where" && !row[3].ends_with(')'))  // A type's rule follows the attribute and "\t".
      theirs.insert(
          key_of(row[3].substr(row[3].find('\\') == std::string::npos ? 0 : row[3].find('\\') + 2), row[2]) +
          "@" + row[0]);
  EXPECT_THAT(
      differing_rules(ours, theirs),
      ElementsAre("annotation_occurrence.wr2", "annotation_placeholder_occurrence.wr1",
                  "annotation_placeholder_occurrence.wr2",
                  "geometrically_bounded_wireframe_shape_representation.wr3",
                  "geometrically_bounded_wireframe_shape_representation.wr4", "tessellated_item.wr1"));
}

TEST_F(Corpus, PassesChangeNoFindingOnMutatedModels) {
  std::mt19937 random(214);
  for (const char* file :
       {"ap214/splinecage.stp", "ap203/hole_model.stp", "ap242/issue_909_basic_part_design_017_body.step",
        "ap209/ATS1-out.stp", "ifc2x3/WallStandardCase-01A.ifc", "ifc4/hello-wall.ifc"}) {
    for (int round = 0; round < 6; ++round) {
      const source model =
          source::from_text(file, mutated(read_file(root / "models" / file), random, 3 * round));
      ASSERT_EQ(spell_out(check_model(model)), spell_out(check_model(model, pass_set())))
          << file << " " << round;
    }
  }
}

}  // namespace
}  // namespace grp::express::test
