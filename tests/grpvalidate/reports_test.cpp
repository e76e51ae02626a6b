// The formats of reports, and the forms of input.

#include "tests/grpvalidate/command.hpp"

namespace grp::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

const std::string check = "grpvalidate check --schema-dir . ";
const std::string markup = "</script><img src=x>]]>&\"<!--";

/// A wall without thickness, whose tag is markup, in a storey whose name has characters that XML lacks.
const std::string odd_records = "#1=POINT((0.,0.));#2=POINT((1.,0.));#3=WALL('" + markup +
                                "',3.,#1,#2,0.);#4=STOREY('\x01\xEF\xBF\xBF\xFF',0.,3.,(#3));\n";

TEST_F(Command, ThePageSearchesAndFiltersManyFindingsInChromium) {
  if (run("command -v chromium").status != 0) GTEST_SKIP() << "chromium is not installed";
  std::string records = odd_records;
  for (int i = 10; i < 100'010; ++i) records.append("#").append(std::to_string(i)).append("=POINT((0.));\n");
  write("<i>.stp", model_of("SMALL_BUILDING", records));
  EXPECT_EQ(run(check + "'<i>.stp' --max-findings 0 --skip syntax -o report.html").status, 1);
  const command_result browser =
      run("cat report.html '" GRP_SOURCE_DIR
          "/tests/grpvalidate/page_driver.html' > driven.html && "
          "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
          "--disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' "
          "--user-data-dir=profile "
          "$([ $(id -u) != 0 ] || echo --no-sandbox) --dump-dom \"file://$PWD/driven.html\" | "
          "python3 -c 'import sys, urllib.parse; print(urllib.parse.unquote(sys.stdin.read().split()[-2]))'");
  const json seen = json::parse(browser.out, nullptr, false);
  ASSERT_TRUE(seen.is_object()) << browser.out.substr(0, 500) << browser.err;
  EXPECT_EQ(seen["title"], "<i>.stp is invalid");
  EXPECT_EQ(seen["status"], "100,001 findings of 2 rules");
  EXPECT_EQ(seen["bars"], json({"100,000", "1"}));
  EXPECT_LT(seen["elements"], 300);
  EXPECT_EQ(seen["drawn"], json({6, 106}));
  EXPECT_EQ(seen["by_name"], json({"#1234=POINT((0.));"}));
  EXPECT_EQ(seen["by_text"], json({"#3=WALL('" + markup + "',3.,#1,#2,0.);"}));
  EXPECT_EQ(seen["images"], 0);
  EXPECT_EQ(seen["by_kind"], "1 finding of 1 rule");
}

TEST_F(Command, JunitHasACaseForEachRuleAndKeepsTextAsText) {
  write("a&b.stp", model_of("SMALL_BUILDING", odd_records));
  write("ok.stp", model_of("SMALL_BUILDING", "#1=POINT((0.,0.));"));
  EXPECT_EQ(run(check + "'a&b.stp' ok.stp missing.stp house.stp -o report.xml").status, 1);
  const auto query = [&](const std::string& path) {
    return run("xmllint --xpath '" + path + "' report.xml").out;
  };
  EXPECT_THAT(query(R"(string(//testsuite[@name="a&b.stp"]))"), HasSubstr(markup));
  EXPECT_EQ(query("count(//testsuite[2]/testcase[not(failure or error)])"), "1\n");
  EXPECT_EQ(query("count(//testsuite[3]//error)"), "1\n");
  EXPECT_EQ(query("count(//testsuite[4]//failure)"), "5\n");
  EXPECT_EQ(query("count(//testsuite[@tests != count(testcase) or @failures != count(.//failure) or @errors "
                  "!= count(.//error)])"),
            "0\n");
}

TEST_F(Command, BcfHasATopicForEachFindingThatSelectsItsOwner) {
  write(
      "m.stp",
      model_of("SMALL_BUILDING",
               odd_records +
                   "#5=POINT((0.));#6=WALL('2XPyKWY018sA1ygZKgQ$tU',3.,#5,#2,1.);#7=STOREY('',3.,3.,(#6));"));
  EXPECT_EQ(run(check + "m.stp --skip syntax -o report.bcfzip").status, 1);
  ASSERT_EQ(run("unzip -q report.bcfzip -d bcf && xmllint --noout bcf/bcf.version bcf/*/*").status, 0);
  EXPECT_THAT(read("bcf/bcf.version"), HasSubstr("VersionId=\"2.1\""));
  EXPECT_EQ(run("cd bcf && xmllint --xpath 'string(//Topic/@Guid)' */markup.bcf | grep -cE "
                "'^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'")
                .out,
            "2\n");
  EXPECT_THAT(run("xmllint --xpath 'string(//Description)' bcf/*/markup.bcf").out, HasSubstr(markup));
  EXPECT_EQ(run("xmllint --xpath 'string(//Selection/Component/@IfcGuid)' bcf/*/viewpoint.bcfv").out,
            "2XPyKWY018sA1ygZKgQ$tU\n");
}

TEST_F(Command, AReportReplacesOnlyItselfAndOnlyWhenWhole) {
  run(check + "house.stp -o old.json");
  const std::string before = run("ls -A; cat house.stp *.exp old.json").out;
  for (const char* arguments :
       {"house.stp -o small_building.exp", "house.stp --baseline old.json -o old.json",
        "- -o house.stp < house.stp", "house.stp --rules missing.exp -o old.json"})
    EXPECT_EQ(run(check + arguments).status, 2) << arguments;
  EXPECT_NE(run("ulimit -f 1; " + check + "house.stp -o old.json").status, 1);
  EXPECT_EQ(run("ls -A; cat house.stp *.exp old.json").out, before);
  EXPECT_EQ(run(check + "house.stp -o /dev/full").status, 2);
}

TEST_F(Command, PackedAndPipedModelsGiveTheSameFindings) {
  write("__MACOSX/._house.stp", "notes");
  write("texture.png", "pixels");
  ASSERT_EQ(run("mkdir packed && gzip -c house.stp > packed/a.stpZ && cp packed/a.stpZ packed/b.ifc.gz && cp "
                "house.stp nameless && "
                "(head -c 99 house.stp | gzip; tail -c +100 house.stp | gzip) > packed/c.STP.GZ && "
                "zip -qr packed/d.ifczip __MACOSX texture.png house.stp && zip -q0 packed/e.stpz nameless && "
                "cp house.stp hüs.stp && zip -q - hüs.stp | cat > packed/f.ifcZIP")
                .status,
            0);
  const json expected = report_on("house.stp")["findings"];
  const json files =
      json::parse(run("cat packed/d.ifczip | " + check + "packed - --format json").out)["files"];
  EXPECT_EQ(files.size(), 7U);
  for (const json& file : files)
    EXPECT_EQ(file["findings"], expected) << file["path"] << file.value("failure", "");
}

TEST_F(Command, AnArchiveOrStreamThatCannotBeCheckedSaysWhy) {
  for (const auto& [making, message] : std::vector<std::pair<std::string, std::string>>{
           {"cp house.stp b.stp; zip -q - house.stp b.stp", "more than one model (house.stp, b.stp)"},
           {"zip -q - small_building.exp", "holds no model"},
           {"zip -qP secret - house.stp", "encrypted"},
           {"zip -q - house.stp | head -c 300", "damaged"},
           {"zip -q0 plain.zip house.stp; sed s/0.76/0.96/ plain.zip", "damaged"},
           {"gzip < house.stp | head -c 300", "damaged"},
           {"gzip < house.stp | head -c -8; gzip < small_building.exp | tail -c 8", "damaged"},
           {"gzip < house.stp | gzip", "inside an archive"},
           {"yes", "is not a model"},
           {"tar cz house.stp", "tar archive"},
           {"head -c 80M /dev/zero | gzip -1", "past the limit of 200 times"}}) {
    const command_result result =
        run(std::string("(").append(making).append(") | ").append(check).append("-"));
    EXPECT_EQ(result.status, 2) << making;
    EXPECT_THAT(result.err, HasSubstr(message)) << making;
  }
}

TEST_F(Command, APlainFileLoadsNoLibraryForArchivesOrDownloads) {
  EXPECT_THAT(
      run("LD_DEBUG=files " + check + "house.stp").err,
      AllOf(HasSubstr("libtbb"), testing::Not(HasSubstr("libarchive")), testing::Not(HasSubstr("libcurl"))));
}

}  // namespace
}  // namespace grp::test
