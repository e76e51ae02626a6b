// Expressions and statements against results worked out by hand. The plain evaluation shares its
// operators with the default one, so only these tests can find a fault in them.

#include "tests/express/support.hpp"

namespace grp::express::test {
namespace {

const std::string things = R"(
TYPE colour = ENUMERATION OF (red, green, blue); END_TYPE;
TYPE size = REAL; END_TYPE;
TYPE span = size; END_TYPE;
TYPE choice = SELECT (part, span); END_TYPE;
TYPE wider = SELECT (choice, colour); END_TYPE;
ENTITY part; name : STRING; weight : OPTIONAL span; END_ENTITY;
ENTITY bolt SUBTYPE OF (part); turns : INTEGER; DERIVE double : INTEGER := turns * 2; END_ENTITY;
ENTITY probe;
  a, b, twin : part; parts : LIST OF part; row : ARRAY [0:2] OF OPTIONAL INTEGER; picked : choice;
  nothing : OPTIONAL SET OF part; bits : BINARY; text : STRING;
WHERE
)";

const std::string records = R"(
#1=PART('one',2.5); #2=BOLT('two',$,3); #3=PART('one',2.5);
#9=PROBE(#1,#2,#3,(#1,#2,#1),(7,$,9),SPAN(4.),$,"15",'caf\X\E9');)";

/// "TRUE", "FALSE", "UNKNOWN" or "fault".
std::string truth_of(const std::string& expression, const std::string& functions = "") {
  const lines found = check_records(
      things + "holds : " + expression + "; fails : NOT (" + expression + "); END_ENTITY;" + functions,
      records);
  if (found.empty()) return "UNKNOWN";
  if (found == lines{"where probe.holds #9"}) return "FALSE";
  return found == lines{"where probe.fails #9"} ? "TRUE" : "fault";
}

void expect_all(const std::string& truth, const lines& expressions, const std::string& functions = "") {
  for (const std::string& expression : expressions)
    EXPECT_EQ(truth_of(expression, functions), truth) << expression;
}

TEST(Evaluation, Arithmetic) {
  expect_all("TRUE", {"1 + 2 * 3 = 7",
                      "7 / 2 = 3.5",
                      "7 DIV 2 = 3",
                      "7 MOD 2 = 1",
                      "2 ** 10 = 1024",
                      "2 ** -1 = 0.5",
                      "-2 ** 2 = 4",
                      "1 = 1.0",
                      "1.5E2 = 150",
                      "ABS(-3) = 3",
                      "SQRT(16) = 4",
                      "LOG10(1000) > 2.999",
                      "LOG2(8) = 3",
                      "ABS(LOG(CONST_E) - 1) < 1.E-12",
                      "EXP(0) = 1",
                      "ABS(ATAN(1, 0) - PI / 2) < 1.E-12",
                      "COS(0) + SIN(0) + TAN(0) = 1",
                      "ASIN(0) = ACOS(1)",
                      "ODD(3) AND NOT ODD(4)",
                      "9223372036854775807 + 1 > 0",
                      "{1 <= 1 < 2}",
                      "NOT {1 < 1 < 2}"});
  expect_all("FALSE", {"0.1 + 0.2 = 0.3"});
  expect_all("fault", {"1 / 0 = 1", "SQRT(-1) = 1", "LOG(0) = 1", "1 MOD 0 = 1"});
}

TEST(Evaluation, ThreeValuedLogic) {
  expect_all("TRUE", {"UNKNOWN OR TRUE", "TRUE XOR FALSE", "FALSE < UNKNOWN", "UNKNOWN = UNKNOWN",
                      "NOT EXISTS(b.weight + 1)", "NVL(b.weight, 5) = 5", "NVL(a.weight, 1 / 0) = 2.5",
                      "SIZEOF(TYPEOF(?)) = 0", "SIZEOF(USEDIN(?, '')) = 0", "NOT EXISTS(parts[4])",
                      "(1 / 0 = 1) OR TRUE"});
  expect_all("FALSE", {"UNKNOWN AND FALSE", "(1 / 0 = 1) AND FALSE", "'S.PART' IN TYPEOF(nothing)"});
  expect_all("UNKNOWN", {"UNKNOWN AND TRUE", "NOT UNKNOWN", "UNKNOWN XOR TRUE", "b.weight > 0", "? = ?",
                         "SIZEOF(QUERY(p <* nothing | TRUE)) = 0", "a IN nothing", "{0 < b.weight < 1}",
                         "a\\bolt.turns = 3", "8 IN row"});
}

TEST(Evaluation, StringsAndBinaries) {
  expect_all("TRUE", {"'ab' + 'c' = 'abc'", "'a' < 'ab'", "'A' <> 'a'", "LENGTH('it''s') = 4",
                      "LENGTH(text) = 4", "text[4] = \"000000E9\"", "text[2:3] = 'af'", "NOT EXISTS(text[5])",
                      "bits = %101", "BLENGTH(bits + %11) = 5", "bits[2:3] = %01", "VALUE('1.5') = 1.5",
                      "VALUE('-20') = -20", "NOT EXISTS(VALUE('abc'))"});
}

TEST(Evaluation, Like) {
  expect_all("TRUE", {"'A1b' LIKE '^#@'", "'abc' LIKE 'a?c'", "'abcabd' LIKE '*abd'", "'abc' LIKE 'a&'",
                      "'red car' LIKE '$ car'", "'b' LIKE '!a'", "'a*' LIKE 'a\\*'", "'' LIKE '*'"});
  expect_all("FALSE", {"'a' LIKE '^'", "'ab' LIKE 'a'", "'ab' LIKE 'a\\*'", "'a' LIKE '!a'"});
}

TEST(Evaluation, Format) {
  expect_all("TRUE", {"FORMAT(10, '+7I') = '    +10'", "FORMAT(10, '+07I') = '+000010'",
                      "FORMAT(123.456789, '8.2F') = '  123.46'", "FORMAT(10, '10.3E') = ' 1.000E+01'",
                      "FORMAT(7123.456, '###,###.##') = '  7,123.46'", "FORMAT(32.777, '6I') = '    33'"});
}

TEST(Evaluation, Aggregates) {
  const std::string kinds = R"(
FUNCTION as_set(x : SET OF GENERIC) : SET OF GENERIC; RETURN (x); END_FUNCTION;
FUNCTION as_bag(x : BAG OF GENERIC) : BAG OF GENERIC; RETURN (x); END_FUNCTION;)";
  expect_all(
      "TRUE",
      {"SIZEOF([1:3, 2]) = 4", "SIZEOF(as_set([1, 2]) + [2, 3]) = 3", "SIZEOF(as_bag([1, 2]) + 2) = 3",
       "as_bag([1, 1, 2]) - 1 = as_bag([2, 1])", "as_bag([1, 1, 2]) * as_bag([1, 1, 1]) = as_bag([1, 1])",
       "SIZEOF(as_bag([1, 1]) * as_set([1])) = 1", "as_set([1]) <= as_set([2, 1])",
       "as_bag([1, 1]) >= as_bag([1])", "b + parts = [b, a, b, a]", "parts + b = [a, b, a, b]",
       "(LOINDEX(row) = 0) AND (HIINDEX(row) = 2) AND (SIZEOF(row) = 3)", "row[0] = 7",
       "(LOBOUND(parts) = 0) AND NOT EXISTS(HIBOUND(parts))", "SIZEOF(QUERY(p <* parts | p.weight > 0)) = 2",
       "VALUE_IN(parts, twin) AND NOT (twin IN parts)", "VALUE_UNIQUE([1, 2])"},
      kinds);
  expect_all("FALSE", {"VALUE_UNIQUE([a, twin])", "as_bag([1, 1]) <= as_bag([1])", "parts = [a, a, b]"},
             kinds);
}

TEST(Evaluation, Entities) {
  expect_all("TRUE",
             {"a = twin", "a :<>: twin", "a :=: parts[3]", "b.double = 6", "b\\part.name = 'two'",
              "part('one', 2.5) = a", "part('x', 1) :<>: part('x', 1)", "a <> b",
              "TYPEOF(part('x', ?) || bolt(4)) = TYPEOF(b)", "red < colour.blue",
              "SIZEOF(USEDIN(a, 'S.PROBE.PARTS')) = 2", "SIZEOF(USEDIN(a, '')) = 3",
              "SIZEOF(USEDIN(a, 'S.PROBE.NO_SUCH')) = 0", "ROLESOF(b) = ['S.PROBE.B', 'S.PROBE.PARTS']"});
}

TEST(Evaluation, TypeOfHoldsSupertypesAndSelects) {
  expect_all("TRUE", {"TYPEOF(b) = ['S.BOLT', 'S.PART', 'S.CHOICE', 'S.WIDER']",
                      "TYPEOF(picked) = ['S.SPAN', 'S.SIZE', 'S.CHOICE', 'S.WIDER', 'REAL', 'NUMBER']",
                      "'S.SPAN' IN TYPEOF(a.weight)", "TYPEOF(1) = ['INTEGER', 'REAL', 'NUMBER']",
                      "'LIST' IN TYPEOF(parts)", "SIZEOF(QUERY(n <* TYPEOF(b) | n LIKE '*.B*')) = 1"});
  expect_all("FALSE", {"'S.BOLT' IN TYPEOF(a)", "'S.Bolt' IN TYPEOF(b)", "'S.SPAN' IN TYPEOF(picked * 2)"});
}

TEST(Evaluation, Statements) {
  expect_all("TRUE",
             {"sum(1, 10, 3) = 22", "sum(3, 1, -1) = 6", "sum(1, ?, 1) = 0", "controls = 8",
              "pick(2) = 'few'", "pick(?) = 'many'", "on_unknown = 'else'", "edited = [9, 1, 3]",
              "renamed(a) = 'new one'", "factorial(10) = 3628800", "copies"},
             R"(
FUNCTION sum(first, last, step : INTEGER) : INTEGER;
  LOCAL total : INTEGER := 0; END_LOCAL;
  REPEAT i := first TO last BY step; total := total + i; END_REPEAT;
  RETURN (total);
END_FUNCTION;
FUNCTION controls : INTEGER;
  LOCAL n : INTEGER := 0; END_LOCAL;
  REPEAT WHILE n < 3; n := n + 1; END_REPEAT;
  REPEAT UNTIL TRUE; n := n + 1; END_REPEAT;
  REPEAT i := 1 TO 9;
    IF i = 2 THEN SKIP; END_IF;
    IF i = 4 THEN ESCAPE; END_IF;
    n := n + i;
  END_REPEAT;
  RETURN (n);
END_FUNCTION;
FUNCTION pick(n : INTEGER) : STRING;
  CASE n OF 1 : RETURN ('one'); 2, 3 : BEGIN ; RETURN ('few'); END; OTHERWISE : RETURN ('many'); END_CASE;
END_FUNCTION;
FUNCTION on_unknown : STRING;
  IF UNKNOWN THEN RETURN ('then'); ELSE RETURN ('else'); END_IF;
END_FUNCTION;
FUNCTION edited : LIST OF INTEGER;
  PROCEDURE push(VAR items : LIST OF INTEGER; item : INTEGER); INSERT(items, item, 0); item := 0; END_PROCEDURE;
  CONSTANT nine : INTEGER := 9; END_CONSTANT;
  LOCAL items : LIST OF INTEGER := [1, 2, 3]; END_LOCAL;
  REMOVE(items, 2);
  push(items, nine);
  RETURN (items);
END_FUNCTION;
FUNCTION renamed(p : part) : STRING;
  LOCAL q : part := p; END_LOCAL;
  ALIAS n FOR q.name; n := 'new'; END_ALIAS;
  RETURN (q.name + ' ' + p.name);
END_FUNCTION;
FUNCTION factorial(n : INTEGER) : INTEGER;
  IF n = 0 THEN RETURN (1); END_IF;
  RETURN (n * factorial(n - 1));
END_FUNCTION;
FUNCTION copies : LOGICAL;
  LOCAL x, y : ARRAY [2:3] OF INTEGER := [0:2]; END_LOCAL;
  x[2] := 1; y := x; x[2] := 2; x[3] := 3;
  RETURN ((y[2] = 1) AND (y[3] = 0) AND (x[2] = 2));
END_FUNCTION;)");
}

TEST(Evaluation, WhatNeverEndsIsNotEvaluated) {
  expect_all("fault", {"forever(a)", "spin"}, R"(
FUNCTION forever(p : part) : BOOLEAN; RETURN (forever(p)); END_FUNCTION;
FUNCTION spin : BOOLEAN; REPEAT WHILE TRUE; ; END_REPEAT; RETURN (TRUE); END_FUNCTION;)");
}

}  // namespace
}  // namespace grp::express::test
