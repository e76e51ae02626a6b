#include "tests/express/support.hpp"

namespace grp::express::test {
namespace {

lines faults_of(const schema& rules) {
  lines result;
  for (const schema_fault& fault : rules.faults())
    result.push_back(fault.file + ":" + std::to_string(fault.line) + ":" + std::to_string(fault.column) +
                     ": " + fault.message);
  return result;
}

TEST(Schema, AFaultDisablesOnlyTheRulesThatDependOnIt) {
  const schema rules = compile(R"(ENTITY item; n : INTEGER;
WHERE
  misspelt : m > 0;
  uses_broken : broken(n);
  sound : n > 0;
END_ENTITY;
FUNCTION broken(n : INTEGER) : BOOLEAN; RETURN (n > ); END_FUNCTION;
ENTITY other; WHERE never : FALSE; END_ENTITY;)");
  EXPECT_THAT(faults_of(rules), ElementsAre(HasSubstr("s.exp:4:14: "), HasSubstr("s.exp:8:53: ")));
  EXPECT_THAT(summarise(check_text(rules, model_of("#1=ITEM(0);#2=OTHER();"))),
              ElementsAre("where item.sound #1", "where other.never #2", "not-evaluated item.misspelt #1",
                          "not-evaluated item.uses_broken #1"));
  EXPECT_THAT(summarise(check_text(rules, model_of(""))), IsEmpty());
}

TEST(Schema, CircularDeclarationsAreFaults) {
  for (const char* text : {"ENTITY a SUBTYPE OF (b); END_ENTITY; ENTITY b SUBTYPE OF (a); END_ENTITY;",
                           "TYPE a = b; END_TYPE; TYPE b = a; END_TYPE;"})
    EXPECT_THAT(faults_of(compile(text)), testing::Not(IsEmpty())) << text;
}

TEST(Schema, NestingPastTheLimitIsAFault) {
  EXPECT_THAT(faults_of(compile("ENTITY a; WHERE wr1 : " + std::string(100'000, '(') + "; END_ENTITY;")),
              ElementsAre(HasSubstr("nested more than 200 deep")));
}

TEST(Schema, RemarksNestAndCaseDoesNotMatter) {
  EXPECT_THAT(check_records("(* a (* nested *) remark *) entity Item; -- (* not one\n N : integer; "
                            "where Wr1 : n > 0; end_entity;",
                            "#1=ITEM(0);"),
              ElementsAre("where Item.Wr1 #1"));
}

TEST(Schema, UseAndReferenceReachOtherFiles) {
  const schema_finder find = [](std::string_view name, const source&) -> std::optional<source> {
    if (schema_name_in(name) != "BASE") return std::nullopt;
    return source::from_text("base.exp", R"(SCHEMA base;
CONSTANT most : INTEGER := 5; END_CONSTANT;
ENTITY thing; n : INTEGER; WHERE wr1 : small(n); wr2 : 'BASE.THING' IN TYPEOF(SELF); END_ENTITY;
FUNCTION small(n : INTEGER) : BOOLEAN; RETURN (n <= most); END_FUNCTION;
END_SCHEMA;)");
  };
  const schema rules({{source::from_text("s.exp", R"(SCHEMA s;
USE FROM base (thing AS item); REFERENCE FROM base (small);
ENTITY tool SUBTYPE OF (item); WHERE wr1 : small(n * 2); END_ENTITY;
END_SCHEMA;)")},
                      {},
                      {},
                      "S"},
                     find);
  EXPECT_THAT(faults_of(rules), IsEmpty());
  EXPECT_THAT(summarise(check_text(rules, model_of("#1=ITEM(6);#2=TOOL(3);#3=TOOL(2);"))),
              ElementsAre("where thing.wr1 #1", "where tool.wr1 #2"));
}

TEST(Schema, AMissingSchemaIsNamed) {
  EXPECT_THAT([] { check_text(compile("USE FROM elsewhere;"), model_of("")); },
              testing::ThrowsMessage<input_error>(HasSubstr("schema elsewhere was not found")));
}

}  // namespace
}  // namespace grp::express::test
