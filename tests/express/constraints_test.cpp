#include "tests/express/support.hpp"

namespace grp::express::test {
namespace {

TEST(Constraints, EntityCombinations) {
  const std::string people = R"(
ENTITY person ABSTRACT SUPERTYPE OF (ONEOF (male, female) AND ONEOF (citizen, alien)); END_ENTITY;
ENTITY male SUBTYPE OF (person); END_ENTITY;
ENTITY female SUBTYPE OF (person); END_ENTITY;
ENTITY citizen SUBTYPE OF (person); END_ENTITY;
ENTITY alien SUBTYPE OF (person); END_ENTITY;
ENTITY pilot SUBTYPE OF (person); END_ENTITY;
ENTITY stone; END_ENTITY;)";
  EXPECT_THAT(
      check_records(people, R"(
#1=(CITIZEN()MALE()PERSON()); #2=(ALIEN()FEMALE()PERSON()PILOT()); #3=PILOT();
#4=PERSON(); #5=MALE(); #6=(CITIZEN()FEMALE()MALE()PERSON()); #7=(CITIZEN()MALE()); #8=GHOST();
#9=(PERSON()PILOT()STONE());)"),
      UnorderedElementsAre("entity #4", "entity #5", "entity #6", "entity #7", "entity #8", "entity #9"));
}

TEST(Constraints, SubtypeConstraint) {
  EXPECT_THAT(check_records(R"(
ENTITY shape; END_ENTITY;
ENTITY round SUBTYPE OF (shape); END_ENTITY;
ENTITY square SUBTYPE OF (shape); END_ENTITY;
ENTITY red SUBTYPE OF (shape); END_ENTITY;
SUBTYPE_CONSTRAINT kinds FOR shape; TOTAL_OVER (round, square); ONEOF (round, square); END_SUBTYPE_CONSTRAINT;)",
                            "#1=ROUND(); #2=RED(); #3=(RED()ROUND()SHAPE()); #4=(ROUND()SHAPE()SQUARE());"),
              ElementsAre("entity #2", "entity #4"));
}

/// Checks each value as the only attribute of an instance.
void expect_values(const std::string& type, const lines& good, const lines& bad) {
  const std::string declarations = R"(
TYPE side = EXTENSIBLE ENUMERATION OF (port); END_TYPE;
TYPE more_sides = ENUMERATION BASED_ON side WITH (starboard); END_TYPE;
TYPE mass = REAL; END_TYPE;
TYPE word = STRING; END_TYPE;
TYPE load = EXTENSIBLE SELECT (mass); END_TYPE;
TYPE cargo = SELECT BASED_ON load WITH (box); END_TYPE;
ENTITY box; END_ENTITY;
ENTITY crate SUBTYPE OF (box); END_ENTITY;
ENTITY rope; END_ENTITY;
ENTITY holder; held : )" + type + "; END_ENTITY;";
  const auto check_value = [&](const std::string& value) {
    return check_records(declarations, "#1=BOX(); #2=CRATE(); #3=ROPE(); #9=HOLDER(" + value + ");");
  };
  for (const std::string& value : good) EXPECT_THAT(check_value(value), IsEmpty()) << type << " " << value;
  for (const std::string& value : bad)
    EXPECT_THAT(check_value(value), ElementsAre("attribute holder.held #9")) << type << " " << value;
}

TEST(Constraints, SimpleValues) {
  expect_values("INTEGER", {"-3", "+5000000000"}, {"1.", "'1'", "$", "*", "(1)", "#1"});
  expect_values("OPTIONAL NUMBER", {"1", "1.5", "$"}, {".T.", "MASS(1.)"});
  expect_values("BOOLEAN", {".T.", ".F."}, {".U.", ".YES."});
  expect_values("LOGICAL", {".U."}, {"1"});
  expect_values("STRING(2)", {"''", "'\\X2\\00E400F6\\X0\\'"}, {"'abc'"});
  expect_values("STRING(2) FIXED", {"'a'''"}, {"'a'"});
  expect_values("BINARY(4) FIXED", {"\"0F\""}, {"\"17\"", "\"0FF\""});
  expect_values("side", {".PORT.", ".STARBOARD."}, {".BOW.", "'PORT'"});
}

TEST(Constraints, ReferencesAndSelects) {
  expect_values("box", {"#1", "#2"}, {"#3", "#77"});
  expect_values("load", {"MASS(1.)", "#2"}, {"1.", "WORD('a')", "MASS('a')", "#3", "NO_SUCH(1.)"});
}

TEST(Constraints, Aggregates) {
  expect_values("LIST [1:2] OF INTEGER", {"(1)", "(1,1)"}, {"()", "(1,2,3)", "(1,$)", "1", "((1))"});
  expect_values("SET OF box", {"()", "(#1,#2)"}, {"(#1,#2,#1)"});
  expect_values("BAG OF box", {"(#1,#1)"}, {"(#3)"});
  expect_values("LIST OF UNIQUE LIST OF REAL", {"((1.,2.),(2.,1.))"}, {"((1.,2.),(1.,2.))"});
  expect_values("ARRAY [-1:0] OF OPTIONAL UNIQUE INTEGER", {"($,$)", "(1,$)"}, {"(1)", "(1,1)"});
}

TEST(Constraints, CountsRedeclarationsAndComputedBounds) {
  EXPECT_THAT(check_records(R"(
ENTITY base; size : OPTIONAL NUMBER; END_ENTITY;
ENTITY narrowed SUBTYPE OF (base); SELF\base.size RENAMED count : INTEGER; WHERE few : count < 9; END_ENTITY;
ENTITY fixed_size SUBTYPE OF (base); DERIVE SELF\base.size : INTEGER := 2; WHERE two : size = 2; END_ENTITY;
ENTITY table; n : INTEGER; cells : ARRAY [n:2 * n] OF INTEGER; WHERE first : cells[n] = 5; END_ENTITY;)",
                            R"(
#1=NARROWED(1); #2=NARROWED(1.5); #3=NARROWED($); #4=FIXED_SIZE(*); #5=FIXED_SIZE(2); #6=BASE(1,2);
#7=TABLE(2,(5,6,7)); #8=TABLE(2,(5,6)); #9=NARROWED(9);)"),
              UnorderedElementsAre("attribute narrowed.count #2", "attribute narrowed.count #3",
                                   "attribute base.size #5", "attribute #6", "attribute table.cells #8",
                                   "where narrowed.few #9"));
}

TEST(Constraints, TypeRulesApplyInsideSelectsAndAggregates) {
  EXPECT_THAT(check_records(R"(
TYPE positive = INTEGER; WHERE wr1 : SELF > 0; END_TYPE;
TYPE digit = positive; WHERE wr1 : SELF < 10; END_TYPE;
TYPE amount = SELECT (digit, note); WHERE wr1 : NOT ('S.DRAFT' IN TYPEOF(SELF)); END_TYPE;
ENTITY note; END_ENTITY;
ENTITY draft SUBTYPE OF (note); END_ENTITY;
ENTITY sheet; rows : LIST OF LIST OF amount; END_ENTITY;)",
                            R"(
#1=DRAFT(); #2=SHEET(((DIGIT(1)))); #3=SHEET(((DIGIT(1),DIGIT(0)))); #4=SHEET(((),(DIGIT(10)))); #5=SHEET(((#1)));)"),
              UnorderedElementsAre("where positive.wr1 #3", "where digit.wr1 #4", "where amount.wr1 #5"));
}

TEST(Constraints, Inverses) {
  EXPECT_THAT(check_records(R"(
ENTITY room; doors : LIST OF door; END_ENTITY;
ENTITY hall SUBTYPE OF (room); END_ENTITY;
ENTITY door; INVERSE rooms : SET [1:2] OF room FOR doors; END_ENTITY;
ENTITY gate SUBTYPE OF (door); INVERSE entry : hall FOR doors; uses : BAG [0:1] OF room FOR doors; END_ENTITY;)",
                            R"(
#1=DOOR(); #2=DOOR(); #3=DOOR(); #4=GATE(); #5=GATE();
#10=ROOM((#1,#1,#1,#2,#4)); #11=ROOM((#2)); #12=HALL((#2,#5,#5));)"),
              UnorderedElementsAre("inverse door.rooms #2", "inverse door.rooms #3", "inverse gate.entry #4",
                                   "inverse gate.uses #5"));
}

TEST(Constraints, UniqueSpansSubtypesAndNamesTheOther) {
  const findings found = check_text(compile(R"(
ENTITY item; code : STRING; version : OPTIONAL INTEGER; UNIQUE ur1 : code, version; END_ENTITY;
ENTITY tool SUBTYPE OF (item); END_ENTITY;)"),
                                    model_of("#1=ITEM('a',1);\n#2=TOOL('a',1);\n#3=ITEM('a',2);\n"
                                             "#4=ITEM('b',$);\n#5=ITEM('b',$);"));
  EXPECT_THAT(spell_out(found),
              ElementsAre("unique item.ur1 #1 line 8: has the same code, version as #2 on line 9",
                          "unique item.ur1 #2 line 9: has the same code, version as #1 on line 8"));
}

TEST(Constraints, GlobalRulesNameTheirOffendersWhereTheyCan) {
  EXPECT_THAT(
      check_records(R"(
ENTITY item; size : INTEGER; END_ENTITY;
ENTITY owner; END_ENTITY;
RULE small FOR (item); WHERE wr1 : SIZEOF(QUERY(i <* item | i.size > 5)) = 0; END_RULE;
RULE owned FOR (owner); WHERE wr1 : SIZEOF(owner) >= 1; END_RULE;
RULE light FOR (item);
  LOCAL total : INTEGER := 0; END_LOCAL;
  REPEAT i := 1 TO SIZEOF(item); total := total + item[i].size; END_REPEAT;
WHERE wr1 : total < 10; wr2 : total = 14;
END_RULE;)",
                    "#1=ITEM(1); #2=ITEM(6); #3=ITEM(7);"),
      ElementsAre("global light.wr1", "global owned.wr1", "global small.wr1 #2", "global small.wr1 #3"));
}

TEST(Constraints, CountsAreExactWhenTheListIsCapped) {
  std::string records;
  for (int i = 1; i <= 50'000; ++i) records += "#" + std::to_string(i) + "=ITEM(0);\n";
  const findings found = check(compile("ENTITY item; n : INTEGER; WHERE wr1 : n > 0; END_ENTITY;"),
                               source::from_text("many", model_of(records)), {.limit = finding_limit{2}});
  EXPECT_EQ(found.at(0).count, 50'000U);
  EXPECT_THAT(summarise(found), ElementsAre("where item.wr1 #1", "where item.wr1 #2"));
}

TEST(Constraints, TypeRulesHoldExactlyToTheirEdges) {
  EXPECT_THAT(
      check_records(R"(
TYPE share = REAL; WHERE wr1 : {0.0 < SELF <= 1.0}; END_TYPE;
TYPE half = share; WHERE wr1 : 0.5 > SELF; END_TYPE;
TYPE floor = INTEGER; WHERE wr1 : (SELF >= -2) AND (SELF < 3); END_TYPE;
ENTITY a; x : share; END_ENTITY; ENTITY b; x : half; END_ENTITY; ENTITY c; x : LIST OF floor; END_ENTITY;)",
                    "#1=A(0.); #2=A(1.E-320); #3=A(1.); #4=A(1.0000000000000002); #5=B(0.5); #6=B(-0.);"
                    "#7=B(0.4); #8=C((-2,2)); #9=C((3)); #10=C((-3));"),
      UnorderedElementsAre("where share.wr1 #1", "where share.wr1 #4", "where half.wr1 #5",
                           "where share.wr1 #6", "where floor.wr1 #9", "where floor.wr1 #10"));
}

TEST(Constraints, ARedeclaredValueIsWrittenAsItsOriginalType) {
  EXPECT_THAT(check_records(R"(
TYPE size = REAL; END_TYPE; TYPE word = STRING; END_TYPE; TYPE either = SELECT (size, word); END_TYPE;
ENTITY any; n : NUMBER; v : either; END_ENTITY;
ENTITY narrow SUBTYPE OF (any); SELF\any.n : INTEGER; SELF\any.v : size; END_ENTITY;)",
                            "#1=NARROW(3.,SIZE(1.)); #2=NARROW(3.5,SIZE(1.)); #3=NARROW(3.,WORD('w'));"),
              ElementsAre("attribute narrow.n #2", "attribute narrow.v #3"));
}

TEST(Constraints, ARuleThatLooksAtTypesAndUsersStillFindsTheOneOffender) {
  std::string records = "#1000=TAG(#150,'bad'); #1001=TAG(#20,'good'); #1002=HEAVY();";
  for (int i = 1; i <= 300; ++i) records += "#" + std::to_string(i) + (i < 200 ? "=ITEM();" : "=LIGHT();");
  EXPECT_THAT(check_records(R"(
ENTITY item; END_ENTITY; ENTITY light SUBTYPE OF (item); END_ENTITY; ENTITY heavy SUBTYPE OF (item); END_ENTITY;
ENTITY tag; on : item; text : STRING; END_ENTITY;
RULE r FOR (item);
WHERE tags : SIZEOF(QUERY(i <* item | SIZEOF(QUERY(t <* USEDIN(i, 'S.TAG.ON') | t.text = 'bad')) > 0)) = 0;
  types : SIZEOF(QUERY(i <* item | 'S.HEAVY' IN TYPEOF(i))) = 0;
END_RULE;)",
                            records),
              ElementsAre("global r.tags #150", "global r.types #1002"));
}

}  // namespace
}  // namespace grp::express::test
