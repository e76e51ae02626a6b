// What is refused before anything runs.

#include "tests/jobs/fixture.hpp"

namespace grp::test {
namespace {

using testing::HasSubstr;

class JobCheck : public JobCommand {
 protected:
  void expect_refusal(const std::string& message, const std::string& options = "") const {
    auto result = run(grpjob(options));
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr(message));
  }
};

TEST_F(JobCheck, GivesTheLineOfAMistakeInALaterTask) {
  const std::pair<std::string, std::string> cases[]{
      {"<brodcast value='x'/>", "unknown step <brodcast>"},
      {"<strategy name='nope'/>", "unknown strategy nope"},
      {"<strategy name='sum' value='x'/>", "the strategy sum lacks the parameter into"},
      {"<strategy name='throw' far='1'/>", "<strategy> has no parameter far"},
      {"<strategy name='clash' on='0'/>", "the strategy clash declares the parameter on, which is taken"},
      {"<reduce value='x'/>", "<reduce> lacks the parameter op"},
      {"<reduce value='x' op='mean'/>", "op must be"},
      {"<gather value='x' background='yes'/>", "background must be true or false"},
      {"<gather value='x' value='x'/>", "the parameter value is given twice"},
      {"<if test='0'><scatter value='y'/></if>", "no step of this task gives y a value"},
      {"<if test='rank = 0'/>", "in the expression \"rank = 0\": write == to compare"},
      {"<while test='x >'/>", "in the expression"},
      {"<set name='x' to='1,5'/>", "in the expression"},
      {"<set name='rank' to='1'/>", "rank is built in"},
      {"<set name='true' to='0'/>", "true is built in"},
      {"<broadcast value='rank'/>", "rank is built in"},
      {"<reduce value='clock' op='max'/>", "clock is built in"},
      {"<print>{x+1}</print>", "\"x+1\" is not a name"},
      {"<print>caf\xE9</print>", "this is not UTF-8"},
      {"<write file='job.xml/out'/>", "cannot write job.xml/out: Not a directory"},
      {"<write file='" + std::string(256, 'x') + "'/>", "cannot write xxx"},
      {"<write file='/dev/null'/>", "/dev/null is not a regular file"},
      {"<set name='a b' to='1'/>", "\"a b\" is not a name"},
      {"<else/>", "<else> must come directly after"},
      {"<barrier>now</barrier>", "<barrier> cannot hold text"},
      {"<print><barrier/></print>", "<print> cannot hold <barrier>"},
      {"<print>{x</print>", "a brace must be doubled"},
      {"<print>{x:q}</print>", "{x:q} needs a format"},
      {"<print>${size}</print>", "this file declares no <param> named size"},
      {"<print></write>", "not well-formed XML"},
      {"<include file='absent.xml'/>", "cannot read absent.xml"},
      {"<write file='absent/out'/>", "cannot write absent/out"},
      {"<write file='./job.xml'/>", "writing ./job.xml would replace a script"},
      {"</task><task workers='0'>", "workers must be from 1 to 1024"},
      {"</task><barrier/><task>", "<job> cannot hold <barrier>"},
  };
  for (const auto& [step, message] : cases) {
    write("job.xml", "\xEF\xBB\xBF<job><task><print>ran</print></task>\r\n<task><set name='x' to='1'/>\r\n" +
                         step + "\r\n</task></job>\r\n");
    expect_refusal("job.xml:3: " + message);
  }
}

TEST_F(JobCheck, FollowsIncludes) {
  write_task("<include file='parts/a.xml' n='1'/>");
  write("parts/a.xml", "<steps><param name='n'/>\n\n<include file='b.xml'/></steps>");
  write("parts/b.xml", "<steps>\n<include file='../parts/a.xml' n='2'/></steps>");
  expect_refusal("parts/b.xml:2: circular include: parts/a.xml -> parts/b.xml -> ");
  write("parts/b.xml", "<steps>\n<oops/></steps>");
  expect_refusal("parts/b.xml:2: unknown step <oops>");
  write("parts/b.xml", "<steps><param name='m'/></steps>");
  expect_refusal("parts/a.xml:3: <include> lacks the parameter m");
  write_task("<include file='parts/b.xml' m='1' k='2'/>");
  expect_refusal("job.xml:2: parts/b.xml has no parameter k");
}

TEST_F(JobCheck, WantsTheParametersOfTheScriptAndNoOthers) {
  write("job.xml", "<job>\n<param name='n'/><task/></job>");
  expect_refusal("job.xml:2: the parameter n needs a value: --set n=VALUE");
  expect_refusal("job.xml has no parameter m", "--set n=1 --set m=2");
  EXPECT_EQ(run("grpjob check job.xml --set n=1").status, 0);
}

TEST_F(JobCheck, RefusesScriptsPastTheLimits) {
  std::string nested;
  for (int i = 0; i < 100'000; ++i) nested += "<a>";
  for (int i = 0; i < 100'000; ++i) nested += "</a>";
  write_task(nested);
  expect_refusal("nest more than 64 deep");

  for (int i = 0; i < 20; ++i) {
    auto next = "<include file='" + std::to_string(i + 1) + "'/>";
    write(std::to_string(i), std::string{"<steps>"}.append(next).append(next).append("</steps>"));
  }
  write("20", "<steps/>");
  write_task("<include file='0'/>");
  expect_refusal("exceeds 10000 elements");

  write_task("<include file='/dev/zero'/>");
  expect_refusal("exceeds 1 MiB");
}

TEST_F(JobCheck, CountsLinesInEveryEncodingThatItReads) {
  write("plain", "<job>\r<task>\r\n<caf\xC3\xA9/>\n</task></job>");
  for (const std::string encoding : {"UTF-8", "UTF-16LE", "UTF-16BE"}) {
    run("printf '\\357\\273\\277' | cat - plain | iconv -f UTF-8 -t " + encoding + " >job.xml");
    expect_refusal("job.xml:3: unknown step <caf\xC3\xA9>");
  }
  run("iconv -f UTF-8 -t UTF-16LE plain >job.xml");
  expect_refusal("save it as UTF-8");
}

TEST_F(JobCheck, LoadsPluginsOnlyFromItsFolder) {
  write_task("<strategy name='sign' into='x'/>");
  write("own/broken.so", "no library");
  EXPECT_EQ(run("cp '" GRP_PROBES "'/*.so . && grpjob run job.xml").status, 2);
  EXPECT_THAT(run("grpjob run job.xml --plugin-dir own").err, HasSubstr("broken.so did not load"));
  EXPECT_EQ(run("cp job_probes.so own && grpjob run job.xml --plugin-dir own --local-nodes 1").status, 0);
  EXPECT_THAT(run("cp job_probes.so own/twin.so && grpjob check job.xml --plugin-dir own").err,
              HasSubstr("have a strategy named sign"));
}

}  // namespace
}  // namespace grp::test
