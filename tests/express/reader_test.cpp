// Files as people and exporters really write them.

#include <fmt/core.h>

#include <random>

#include "tests/express/support.hpp"

namespace grp::express::test {
namespace {

const schema& notes() {
  static const schema compiled = compile(R"(
ENTITY note; text : STRING; size : REAL; next : OPTIONAL note; WHERE positive : size > 0; END_ENTITY;
ENTITY same; a, b : STRING; WHERE equal : a = b; END_ENTITY;
ENTITY counter; n : INTEGER; WHERE large : n > 4000000000; END_ENTITY;
ENTITY folder; notes : LIST [1:?] OF note; WHERE titled : EXISTS(notes[1].text); END_ENTITY;
ENTITY link; next : OPTIONAL link; WHERE ends : depth(SELF) > 0; END_ENTITY;
FUNCTION depth(l : link) : INTEGER;
  IF NOT EXISTS(l.next) THEN RETURN (1); END_IF;
  RETURN (depth(l.next) + 1);
END_FUNCTION;)");
  return compiled;
}

lines findings_in(const std::string& text) { return summarise(check_text(notes(), text)); }
lines messages_in(const std::string& text) { return spell_out(check_text(notes(), text)); }

const std::string clean = model_of("#1=NOTE('one',1.5,#2);\n#2=NOTE('two',-2.5,$);\n#3=FOLDER((#1,#2));");
const std::string its_finding = "where note.positive #2";

std::string with_each(char old, const std::string& replacement, const std::string& text = clean) {
  std::string result;
  for (const char c : text) result += c == old ? replacement : std::string(1, c);
  return result;
}

TEST(Reader, LayoutChangesNothing) {
  for (const char* line_end : {"\n", "\r\n", "\r", "", "\n\n\t "})
    EXPECT_THAT(findings_in(with_each('\n', line_end)), ElementsAre(its_finding));
  for (const char* line_end : {"\r\n", "\r"})
    EXPECT_EQ(messages_in(with_each('\n', line_end)), messages_in(clean));
  for (std::size_t at = 0; at < clean.size(); ++at)
    EXPECT_THAT(findings_in(std::string(clean).insert(at, "\r\n")), ElementsAre(its_finding)) << at;
}

TEST(Reader, CommentsAreWhiteSpace) {
  const std::string comment = " /* it's; #7=NOTE('x',0.,$); */ ";
  for (const char mark : {',', '(', ')', '='})
    EXPECT_THAT(findings_in(with_each(mark, comment + mark += comment)), ElementsAre(its_finding)) << mark;
}

TEST(Reader, StringsAreDecodedInOnePass) {
  for (const char* pair :
       {R"('a;#5=/*''','a;#5=/*\X\27')", R"('\S\'','\X\A7')", R"('\X2\00E4\X0\S\X2\00F6\X0\','\X\E4S\X\F6')",
        R"('\X4\0001F600\X0\','\X2\D83DDE00\X0\')", R"('\PE\\S\P','\X2\0430\X0\')",
        R"('\\X\\41','\X\5CX\X\5C41')"})
    EXPECT_THAT(findings_in(model_of(std::string("#1=SAME(") + pair + ");")), IsEmpty()) << pair;
  EXPECT_THAT(findings_in(model_of(R"(#1=SAME('\X\E4','\X\E5');)")), ElementsAre("where same.equal #1"));
}

TEST(Reader, ChunksThatStartInsideAStringOrCommentAreReadAgain) {
  std::string imitation;
  while (imitation.size() < 700'000) imitation += ";#8=COUNTER(1);";
  EXPECT_THAT(
      messages_in(model_of("#1=NOTE('" + imitation + "',1.,$);\n/*" + imitation + "*/\n#2=COUNTER(2);")),
      ElementsAre(HasSubstr("where counter.large #2 line 10")));
}

TEST(Reader, LargeNumbers) {
  EXPECT_THAT(
      findings_in(model_of("#9000000000000000000=NOTE('',1.,#5000000000);#5000000000=NOTE('',0.,$);")),
      ElementsAre("where note.positive #5000000000"));
  EXPECT_THAT(findings_in(model_of("#1=COUNTER(9223372036854775807);#2=COUNTER(18446744073709551617);")),
              ElementsAre("syntax #2"));
}

TEST(Reader, SectionsOfEditionThree) {
  std::string text = model_of("#1=NOTE('é',1.,#2);\nENDSEC;\nDATA('more',('S'));\n#2=NOTE('',0.,#3);", "4;1");
  text = replaced(text, "DATA;", "ANCHOR;<top>=#1;ENDSEC;REFERENCE;#3=<other.stp#x>;ENDSEC;DATA;");
  EXPECT_THAT(findings_in(text + "SIGNATURE\nQUJD\nENDSEC;"), ElementsAre(its_finding, "not-evaluated #3"));
}

TEST(Reader, AForbiddenSpellingIsOneFindingAndItsValueIsRecovered) {
  EXPECT_THAT(findings_in("\xEF\xBB\xBF" + clean), ElementsAre("syntax", its_finding));
  for (const char* number : {"-1e-05", "-1E5", "-.5", "-3"})
    EXPECT_THAT(findings_in(replaced(clean, "-2.5", number)), ElementsAre("syntax #2", its_finding))
        << number;
  for (const char* start : {"=note('two'", "=NOTE('tw\xC3\xB6'", "=NOTE('tw\xF6'", "=NOTE('C:\\two'"})
    EXPECT_THAT(findings_in(replaced(clean, "=NOTE('two'", start)), ElementsAre("syntax #2", its_finding))
        << start;
}

TEST(Reader, ABrokenRecordHasNoKnockOn) {
  for (const char* record : {"NOTE('one',-nan(ind),#2);", "NOTE('one',1.#INF,#2);", "NOTE('one',,1.5,#2);",
                             "NOTE('one',1.5,#2)", "NOTE('one,1.5,#2);", "NOTE('one',1.5,#2;"})
    EXPECT_THAT(findings_in(replaced(clean, "NOTE('one',1.5,#2);", record)),
                ElementsAre("syntax #1", its_finding))
        << record;
  EXPECT_THAT(messages_in(replaced(clean, "#1=NOTE", "#1=MEMO")),
              ElementsAre(HasSubstr("#1 line 8: unknown entity MEMO"), HasSubstr(its_finding)));
  EXPECT_THAT(messages_in(replaced(clean, "((#1,", "((#7,")),
              ElementsAre(HasSubstr("#3 line 10: notes[1] refers to #7"), HasSubstr(its_finding)));
  EXPECT_THAT(messages_in(replaced(clean, "#3=", "#1=")),
              ElementsAre(HasSubstr("line 10: duplicate instance name: #1 is already defined on line 8"),
                          HasSubstr(its_finding)));
}

TEST(Reader, ATruncatedFileIsNeverClean) {
  const std::string valid = replaced(clean, "-2.5", "2.5/* why */");
  ASSERT_THAT(findings_in(valid), IsEmpty());
  for (std::size_t size = 0; size < valid.size() - 1; ++size)
    EXPECT_THAT(findings_in(valid.substr(0, size)), testing::Contains(testing::StartsWith("syntax"))) << size;
}

TEST(Reader, RandomDamageIsSurvived) {
  std::mt19937 random(21);
  const std::string marks = "#=();,'\"$*./\\\n E0-\xC3";
  for (int round = 0; round < 1000; ++round) {
    std::string text = clean;
    for (int i = 0; i < 3; ++i) text[1 + random() % (text.size() - 1)] = marks[random() % marks.size()];
    check_text(notes(), text);  // Expects the same from both evaluations.
  }
}

TEST(Reader, AnEmptyListBreaksItsBoundAndIndexesAsUnset) {
  EXPECT_THAT(findings_in(model_of("#1=FOLDER(());")),
              ElementsAre("attribute folder.notes #1", "where folder.titled #1"));
}

TEST(Reader, HeaderRecordsAreCheckedLikeInstances) {
  EXPECT_THAT(findings_in(replaced(clean, "(''),(''),", "'me',(''),")),
              ElementsAre("header file_name.author", its_finding));
  EXPECT_THAT(findings_in(replaced(clean, "FILE_NAME('',", "FILE_NAME(")),
              ElementsAre("header", its_finding));
}

TEST(Reader, ADeepChainIsEvaluatedAndACycleIsNot) {
  std::string records = "#100000=LINK($);";
  for (int i = 1; i < 100'000; ++i)
    records += "#" + std::to_string(i) + "=LINK(#" + std::to_string(i + 1) + ");";
  EXPECT_THAT(summarise(check(notes(), source::from_text("chain", model_of(records)))), IsEmpty());
  EXPECT_THAT(findings_in(model_of("#1=LINK(#2);#2=LINK(#1);#3=LINK($);")),
              ElementsAre("not-evaluated link.ends #1", "not-evaluated link.ends #2"));
}

TEST(Reader, NestingPastTheLimitIsRefused) {
  EXPECT_THAT(messages_in(model_of("#1=FOLDER(" + std::string(100'000, '(') + ");")),
              ElementsAre(HasSubstr("limit of 64")));
}

TEST(Reader, OtherFormatsAreNamed) {
  using namespace std::string_literals;
  const std::pair<std::string, const char*> cases[] = {
      {"<?xml version=\"1.0\"?><ifcXML/>", "XML"},
      {"{\"header\": {}}", "JSON"},
      {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
      {"\xFF\xFEI\0S\0O\0"s, "UTF-16"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { findings_in(each.first); },
                testing::ThrowsMessage<input_error>(HasSubstr(each.second)));
}

// A schema's literals are read by other code, so the rule compares two readers.
TEST(Reader, NumbersOfEveryLengthAreReadExactly) {
  std::mt19937 random(754);
  const auto digits = [&](std::size_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('0' + random() % 10);
    return text;
  };
  std::string literals = "0.";
  std::string records;
  for (int i = 2; i < 3000; ++i) {
    std::string real = (i % 2 == 0 ? "-" : "") + digits(1 + random() % (i % 5 == 0 ? 18 : 5));
    real += "." + digits(random() % 22);
    if (i % 7 == 0) real += "E-" + digits(2);
    literals += "," + real;
    records += fmt::format("#{0}=NUMBERED({0},{1});\n", i, real);
  }
  EXPECT_THAT(
      check_records(
          "CONSTANT all : LIST OF REAL := [" + literals +
              "]; END_CONSTANT;"
              "ENTITY numbered; i : INTEGER; x : REAL; WHERE wr1 : NVL(x = all[i], FALSE); END_ENTITY;",
          records + "#1=NUMBERED(1,1.);"),
      ElementsAre("where numbered.wr1 #1"));
}

TEST(Reader, AnEscapeIsSeenAtEveryPlaceInALongString) {
  std::string records;
  for (std::size_t i = 1; i < 150; ++i)
    records += fmt::format("#{0}=SAME('{1}\\X\\41{2}','{1}A{2}');\n", i, std::string(i, 'x'),
                           std::string(150 - i, 'y'));
  EXPECT_THAT(findings_in(model_of(records + "#200=SAME('xx','xy');")), ElementsAre("where same.equal #200"));
}

TEST(Reader, UsesAreIndexedAcrossALargeFileWhateverItsNames) {
  const schema rules = compile(R"(
ENTITY knot; left, right : knot; lefts, rights : INTEGER;
WHERE counted : (SIZEOF(USEDIN(SELF, 'S.KNOT.LEFT')) = lefts) AND (SIZEOF(USEDIN(SELF, 'S.KNOT.RIGHT')) = rights);
  mutual : SIZEOF(QUERY(k <* USEDIN(SELF, 'S.KNOT.RIGHT') | k.right :<>: SELF)) = 0;
END_ENTITY;)");
  std::mt19937 random(21);
  struct knot {
    std::uint64_t left, right, lefts, rights;
  };
  std::vector<knot> knots(40'000);
  for (knot& each : knots) {
    ++knots[each.left = random() % knots.size()].lefts;
    ++knots[each.right = random() % 2 == 0 ? 0 : random() % knots.size()].rights;
  }
  ++knots.back().lefts;
  for (const std::uint64_t spacing : {1ULL, 1'000'000'007ULL}) {
    std::string records;
    for (std::size_t i = 0; i < knots.size(); ++i)
      records += fmt::format("#{}=KNOT(#{},#{},{},{});\n", 1 + i * spacing, 1 + knots[i].left * spacing,
                             1 + knots[i].right * spacing, knots[i].lefts, knots[i].rights);
    const std::string miscounted = fmt::format("where knot.counted #{}", 1 + (knots.size() - 1) * spacing);
    EXPECT_THAT(summarise(check_text(rules, model_of(records))), ElementsAre(miscounted));
    EXPECT_THAT(summarise(check_text(rules, model_of(records + "#1=KNOT(#1,#1,0,0);"))),
                ElementsAre("syntax #1", miscounted));
  }
}

TEST(Reader, AnUnresolvedMergeIsNamed) {
  EXPECT_THAT(messages_in(replaced(clean, "#3=", "<<<<<<< HEAD\n#3=")),
              testing::Contains(HasSubstr("merge conflict")));
}

}  // namespace
}  // namespace grp::express::test
