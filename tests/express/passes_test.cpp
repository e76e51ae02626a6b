#include <fmt/format.h>

#include "tests/express/mutation.hpp"
#include "tests/express/support.hpp"

namespace grp::express::test {
namespace {

const schema& drawings() {
  static const schema compiled({.schemas = {source::open(GRP_SOURCE_DIR "/tests/express/drawing.exp")}});
  return compiled;
}

/// Sheets in spaces of their own, which share a few marks and show each other.
std::string random_drawing(std::mt19937& random, unsigned sheets) {
  std::string records;
  for (unsigned sheet = 0; sheet < sheets; ++sheet) {
    const unsigned n = 10 * sheet + 10;
    const unsigned near = random() % 4 == 0 && sheet > 0 ? n - 10 : n;
    const unsigned dimension = random() % 8 == 0 ? 2 : 3;
    records += fmt::format("#{}=SPACE({});\n", n, dimension);
    records += fmt::format("#{}=DOT(({}.,1.,2.));\n#{}=DOT((0.,1.,2.));\n", n + 1, random() % 10, n + 2);
    records += fmt::format("#{}=FIGURE((#{},#{}));\n", n + 3, n + 1, near + 2);
    records += fmt::format("#{}=FIGURE((#{},#{}));\n", n + 4, near + 3, n + 1 + random() % 3);
    records += sheet % 8 == 0 ? fmt::format("#{}=DOT((1.));\n", n + 5)
                              : fmt::format("#{}=INSET(#{});\n", n + 5, n - 4);
    records +=
        fmt::format("#{}=SHEET('t{}',(#{},#{}),#{});\n", n + 6, random() % (2 * sheets), n + 4, n + 5, n);
    records += fmt::format("#{}=CAPTION('t{}',#{});\n", n + 7, random() % (2 * sheets), near + 6);
    records += fmt::format("#{}=STROKE(#{},#{});\n", n + 8, near + 2, n + 1 + random() % 2);
  }
  return model_of(records);
}

TEST(Passes, EachRewritesItsForm) {
  const std::tuple<pass, const char*, const char*> cases[] = {
      {pass::fold, "figure", "S.DOT"},
      {pass::type_tests, "figure", "by_type"},
      {pass::roles, "lies_in", "users"},
      {pass::loops, "shows_none_of", "for_each"},
      {pass::loops, "spaces_differ", "escape"},
      {pass::closures, "once_each", "distinct"},
      {pass::closures, "marks_above", "reach"},
      {pass::closures, "sheets_of", "fused"},
      {pass::joins, "dots_fit", "solve"},
      {pass::joins, "sheets_have_captions", "probe"},
      {pass::joins, "captions_differ", "probe"},
      {pass::joins, "matches_in_other_forms", "either"},
      {pass::joins, "matches_in_other_forms", "keys_of"},
      {pass::joins, "titles_are_free", "probe"},
      {pass::counts, "figure", "count"},
      {pass::hoist, "sheets_have_captions", "hoisted"},
      {pass::hoist, "titles_are_free", "hoist_around"},
      {pass::memo, "dot", "memo_call"},
      {pass::memo, "dot", "derived"},
      {pass::memo, "stroke", "by_content"},
      {pass::in_place, "scaled", "update"},
  };
  for (const auto& [which, declared, sign] : cases) {
    EXPECT_THAT(drawings().listing(declared, pass_set::all()), HasSubstr(sign));
    EXPECT_THAT(drawings().listing(declared, pass_set::all().without(which)), testing::Not(HasSubstr(sign)));
  }
}

TEST(Passes, NoneChangesAFindingOnMutatedModels) {
  std::mt19937 random(10303);
  std::set<std::string> rules_seen;
  for (int round = 0; round < 60; ++round) {
    const source model = source::from_text(
        "model", mutated(random_drawing(random, round % 6 == 0 ? 80 : 30), random, round % 12));
    const findings plain = check(drawings(), model, {.passes = pass_set()});
    const pass_set some(random() & pass_set::all().bits());
    for (const pass_set passes : {pass_set::all(), some})
      ASSERT_EQ(spell_out(check(drawings(), model, {.passes = passes})), spell_out(plain))
          << "round " << round << ", passes " << passes.bits();
    for (const finding_group& group : plain)
      if (group.about.kind == finding_kind::where || group.about.kind == finding_kind::global)
        rules_seen.insert(group.about.rule);
  }
  EXPECT_GE(rules_seen.size(), 10U) << "the mutations must make most rules fail somewhere";
}

// As written, these rules would take more steps than a rule may.
TEST(Passes, QuadraticAndExponentialRulesFinish) {
  std::mt19937 random(42);
  for (const finding_group& group :
       check(drawings(), source::from_text("wide", random_drawing(random, 30'000)),
             {.limit = finding_limit{1}}))
    EXPECT_TRUE(group.about.kind != finding_kind::not_evaluated ||
                group.listed[0].message.ends_with("it divides by zero"))
        << group.about.rule;

  std::string ladder = "#1=SPACE(1);#2=SHEET('',(#10,#11),#1);#3=CAPTION('a',#2);#4=CAPTION('b',#2);";
  for (int n = 10; n < 200; ++n)
    ladder += fmt::format("#{}=FIGURE((#{},#{}));", n, n / 2 * 2 + 2, n / 2 * 2 + 3);
  const source deep = source::from_text("deep", model_of(ladder + "#200=DOT((1.));#201=DOT((1.));"));
  const rule_selection without_joins{{}, {"matches_in_other_forms", "titles_are_free"}};
  for (const finding_group& group : check(drawings(), deep, {.selection = without_joins}))
    EXPECT_THAT(group.about.rule, testing::AnyOf("figure.shallow", "figure.has_dot", "dot.solid"))
        << name_of(group.about.kind);
}

TEST(Passes, TasksGiveTheSameFindingsHoweverTheyAreCut) {
  std::mt19937 random(7);
  const source model = source::from_text("model", mutated(random_drawing(random, 1000), random, 40));
  const auto limit = finding_limit{5};
  const checker loaded(drawings(), model, {.limit = limit});
  std::vector<task> tasks = loaded.plan(50);
  ASSERT_GT(tasks.size(), 10U);
  std::shuffle(tasks.begin(), tasks.end(), random);
  findings found = loaded.reading_findings();
  for (const task work : tasks) merge(found, loaded.run(work).found, limit);
  trim(found, limit);
  EXPECT_EQ(spell_out(found), spell_out(check(drawings(), model, {.limit = limit})));
}

TEST(Passes, ARuleWithLocalVariablesIsDivided) {
  const schema rules = compile(R"(
ENTITY part; size : INTEGER; END_ENTITY;
FUNCTION is_odd(p : part) : BOOLEAN; RETURN (ODD(p.size)); END_FUNCTION;
RULE r FOR (part); LOCAL large : SET OF part := QUERY(p <* part | p.size > 100); END_LOCAL;
WHERE wr1 : SIZEOF(QUERY(p <* large | is_odd(p))) = 0; END_RULE;
RULE broken FOR (part); LOCAL none : REAL := 1 / (SIZEOF(part) - 1000); END_LOCAL;
WHERE wr1 : SIZEOF(QUERY(p <* part | p.size > none)) = 0; END_RULE;)");
  std::string records;
  for (int n = 1; n <= 1000; ++n) records += fmt::format("#{0}=PART({0});", n);
  const checker loaded(rules, source::from_text("model", model_of(records)));
  std::vector<task> tasks = loaded.plan(1000);
  std::shuffle(tasks.begin(), tasks.end(), std::mt19937(1));
  std::map<std::string, std::uint64_t> counts;
  for (const task work : tasks) {
    for (const finding_group& group : loaded.run(work).found) {
      EXPECT_LT(group.count, 50U);
      counts[group.about.rule] += group.count;
    }
  }
  EXPECT_THAT(counts, ElementsAre(testing::Pair("broken.wr1", 1), testing::Pair("r.wr1", 450)));
}

TEST(Passes, EqualPointsShareAResultOnlyWhereNothingElseCounts) {
  EXPECT_THAT(check_records(R"(
ENTITY point; x : REAL; END_ENTITY;
ENTITY line; a, b : point; WHERE apart : NOT is_one(a, b); lonely : users(a, b) = 2; END_ENTITY;
FUNCTION is_one(a, b : point) : BOOLEAN; RETURN (a :=: b); END_FUNCTION;
FUNCTION users(a, b : point) : INTEGER; RETURN (SIZEOF(USEDIN(a, '')) + SIZEOF(USEDIN(b, ''))); END_FUNCTION;)",
                            "#1=POINT(1.);#2=POINT(1.);#3=POINT(1.);#4=POINT(1.);#5=POINT(1.);"
                            "#6=LINE(#1,#2);#7=LINE(#3,#3);#8=LINE(#4,#5);#9=LINE(#5,#4);"),
              ElementsAre("where line.apart #7", "where line.lonely #7", "where line.lonely #8",
                          "where line.lonely #9"));
}

TEST(Passes, ManyLookAlikesWithAnUnsetAttributeAreNotComparedInPairs) {
  const schema rules = compile(R"(
ENTITY part; note : OPTIONAL STRING; END_ENTITY;
RULE r FOR (part); WHERE wr1 : SIZEOF(QUERY(a <* part | SIZEOF(QUERY(b <* part | a = b)) > 1)) = 0; END_RULE;)");
  std::string records = "#1=PART('x');#2=PART('x');";
  for (int n = 3; n < 100'000; ++n) records += fmt::format("#{}=PART($);", n);
  EXPECT_THAT(summarise(check(rules, source::from_text("model", model_of(records)))),
              ElementsAre("global r.wr1 #1", "global r.wr1 #2"));
}

TEST(Passes, ALargeInverseIsNotRebuiltForEachOfItsUsers) {
  const schema rules = compile(R"(
ENTITY hub; INVERSE spokes : SET OF spoke FOR centre; END_ENTITY;
ENTITY spoke; centre : hub; WHERE wr1 : (SELF IN centre.spokes) AND (SIZEOF(centre.spokes) > 1); END_ENTITY;)");
  std::string records = "#1=HUB();#2=HUB();#3=SPOKE(#2);";
  for (int n = 4; n < 300'000; ++n) records += fmt::format("#{}=SPOKE(#1);", n);
  EXPECT_THAT(summarise(check(rules, source::from_text("model", model_of(records)))),
              ElementsAre("where spoke.wr1 #3"));
}

// As written, each of these findings would cost a walk through every space.
TEST(Passes, DamageNeitherHidesNorSlowsOtherFindings) {
  std::mt19937 random(3);
  const std::string whole = random_drawing(random, 20'000);
  const auto misfits = [](const std::string& text) {
    const findings found = check(drawings(), source::from_text("model", text), {.limit = finding_limit{1}});
    const auto group = std::find_if(found.begin(), found.end(), [](const finding_group& each) {
      return each.about.rule == "dots_fit.wr1";
    });
    return group != found.end() ? group->count : 0;
  };
  EXPECT_GT(misfits(whole), 2000U);
  EXPECT_EQ(misfits(replaced(whole, "#10=", "#1=SPACE(1,2);#10=")), misfits(whole));
}

}  // namespace
}  // namespace grp::express::test
