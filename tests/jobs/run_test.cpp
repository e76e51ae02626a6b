// Jobs that run, with the real program.

#include <cmath>
#include <csignal>
#include <iomanip>

#include "tests/jobs/fixture.hpp"

namespace grp::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// A shell function that waits for a condition, for a minute at most.
const std::string define_await =
    "await() { for i in $(seq 3000); do eval \"$1\" && return; sleep 0.02; done; return 1; }; ";

std::string serial_product(int size) {
  std::string text;
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      int sum = 0;
      for (int k = 0; k < size; ++k) sum += ((3 * i + 5 * k) % 19 - 9) * ((7 * k + 2 * j) % 19 - 9);
      text += std::to_string(sum) + (j + 1 < size ? ' ' : '\n');
    }
  }
  return text;
}

std::string serial_heat(std::size_t size) {
  std::vector plate(size + 2, std::vector<double>(size + 2));
  plate[0].assign(size + 2, 100);
  int steps = 0;
  for (double change = 1; change > 0.01; ++steps) {
    change = 0;
    auto old = plate;
    for (std::size_t i = 1; i <= size; ++i) {
      for (std::size_t j = 1; j <= size; ++j) {
        plate[i][j] = (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]) / 4;
        change = std::max(change, std::abs(plate[i][j] - old[i][j]));
      }
    }
  }
  std::ostringstream text;
  text << "converged after " << steps << " steps\n" << std::fixed << std::setprecision(2);
  for (std::size_t i = 1; i <= size; ++i) {
    for (std::size_t j = 1; j <= size; ++j) text << std::setw(5) << plate[i][j] << (j < size ? ' ' : '\n');
  }
  return text.str();
}

const std::string product_example = "grpjob run '" GRP_SOURCE_DIR "/examples/jobs/matrix_product.xml' ";
const std::string heat_example = "grpjob run '" GRP_SOURCE_DIR "/examples/jobs/heat.xml' ";

using JobRun = JobCommand;

TEST_F(JobRun, ExamplesEqualTheSerialComputation) {
  for (const char* where : {"", "--workers 1", "--workers 3", "--workers 8", "--local-nodes 1",
                            "--local-nodes 3", "--local-nodes 8"}) {
    EXPECT_EQ(run(product_example + where).out, serial_product(12)) << where;
    EXPECT_EQ(run(heat_example + where).out, serial_heat(16)) << where;
  }
}

TEST_F(JobRun, ExamplesCopeWithMoreWorkersThanRows) {
  EXPECT_EQ(run(product_example + "--workers 8 --set size=3").out, serial_product(3));
  EXPECT_EQ(run(heat_example + "--workers 8 --set size=3").out, serial_heat(3));
}

TEST_F(JobRun, BroadcastsLargeValuesToSeveralWorkersOnEachNode) {
  EXPECT_TRUE(run(product_example + "--local-nodes 2 --workers 5 --set size=370").out == serial_product(370));
}

TEST_F(JobRun, NestsLoopsAndConditions) {
  write_task(R"(<repeat count="3" index="i"><set name="j" to="0"/>
                  <while test='j &lt; i and (i == 1 or i >= 2)'>
                    <if test="mod(i + j, 2) != 0"><print>odd {i},{j}</print></if>
                    <else><print>{{even}} {i:.1f}</print></else>
                    <set name="j" to="j + 1"/>
                  </while></repeat>)");
  EXPECT_EQ(run(grpjob("--workers 1")).out, "odd 1,0\n{even} 2.0\nodd 2,1\n");
}

TEST_F(JobRun, TakesTrueAndFalseInConditions) {
  write_task("<if test='true and not(false)'><print>a<!-- --> <![CDATA[<b>]]></print></if>");
  EXPECT_EQ(run(grpjob("--workers 1")).out, "a <b>\n");
}

TEST_F(JobRun, WritesAFileWithTheLongestName) {
  const std::string name(255, 'x');
  write_task("<write file='" + name + "'>{rank}</write>");
  EXPECT_EQ(run(grpjob()).status, 0);
  EXPECT_EQ(read(name), "0\n1\n2\n");
}

TEST_F(JobRun, QueuesTasksThatComposeAndPassFiles) {
  write("parts/count.xml", R"(<job><param name="label"/><task workers="2">
                                <write file="ranks">{rank}, {workers}</write><print on="0">${label}</print>
                              </task></job>)");
  write("job.xml", R"(<job><param name="label" default="none"/>
                        <include file="parts/count.xml" label="${label}"/>
                        <task workers="3"><include file="parts/count.xml" label="as a step"/></task>
                        <task workers="1"><read file="ranks" into="m"/><strategy name="shape" value="m"/>
                          <strategy name="sum" value="m" into="s"/><print>{rows} {columns} {s}</print></task>
                      </job>)");
  write("ranks", "old");
  EXPECT_EQ(run(grpjob("--set 'label={rank} ${x} <a>'")).out, "{rank} ${x} <a>\nas a step\n5 2 17\n");
  EXPECT_EQ(read("ranks"), "0, 2\n1, 2\n0, 3\n1, 3\n2, 3\n");
}

TEST_F(JobRun, ReadsMatricesAsPeopleSaveThem) {
  write_task("<read file='in' into='m'/><print>{m}</print>");
  write("in", "\xEF\xBB\xBF# a comment\r\n1,\t+2.5e1\r\n\r\n -3 inf");
  EXPECT_EQ(run(grpjob("--local-nodes 1")).out, "1 25\n-3 inf\n");
  EXPECT_EQ(run("printf '1\\t2\\r\\n' | iconv -t UTF-16 >in; " + grpjob("--workers 1")).out, "1 2\n");
  for (const char* bad : {"1 2\n3\n", "1 2\n3,,4\n", "1 2\n3,5;4\n", "1 2\r3 +-4\r", "1 2\n3 1e999"}) {
    write("in", bad);
    EXPECT_THAT(run(grpjob()).err, HasSubstr("job.xml:2: in:2: "));
  }
}

/// The parameter says where the three workers are.
class JobAnywhere : public JobCommand, public testing::WithParamInterface<std::string> {
 protected:
  static std::string command() { return grpjob(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(Jobs, JobAnywhere, testing::Values("--workers 3", "--local-nodes 3"),
                         [](const auto& x) { return x.index == 0 ? "InProcess" : "OnLocalNodes"; });

TEST_P(JobAnywhere, MovesValuesBetweenWorkers) {
  write_task(R"(<set name="x" columns="2" to="rank + column + 1"/>
                <broadcast value="x" root="workers - 1" into="b"/>
                <reduce value="x" op="sum" into="s"/><reduce value="x" op="product" into="p"/>
                <set name="n" to="sqrt(1 - rank) * 0"/><reduce value="n" op="min"/>
                <exchange value="rank" previous="l" next="r" periodic="true"/>
                <strategy name="sign" into="t"/><gather value="t" root="1"/>
                <write file="out">{b}|{s}|{p}|{n:+}|{l}{r}|{t}</write>)");
  EXPECT_EQ(run(command()).err, "");
  EXPECT_THAT(read("out"), testing::MatchesRegex("3 4.6 9.6 24..nan.21.w0\n3 4.6 9.6 24..nan.02.w0w1w2\n"
                                                 "3 4.6 9.6 24..nan.10.w2\n"));
}

TEST_P(JobAnywhere, GoesOnWhileABackgroundStepWaits) {
  // The root sends only after worker 1 has got past the step.
  write_task(R"(<set name="x" to="7 + rank"/><strategy on="0" name="spin"/>
                <broadcast value="x" background="true"/>
                <strategy on="1" name="mark" file="release"/><print on="1">{x}</print>)");
  EXPECT_EQ(run(command()).out, "7\n");
}

TEST_P(JobAnywhere, KeepsManyBackgroundStepsApart) {
  write_task(R"(<repeat count="200" index="i"><gather value="i" into="all" background="true"/>
                  <broadcast value="i" into="last" root='mod(i, workers)' background="true"/></repeat>
                <print on="0">{all} {last}</print>)");
  EXPECT_EQ(run(command()).out, "199\n199\n199 199\n");
}

TEST_P(JobAnywhere, KeepsManyWrittenLinesInOrder) {
  write_task(R"(<repeat count="20000" index="i"><set name="n" to="20000 * rank + i"/>
                  <if test="mod(i, 15000) == 7"><write file="./out">{n}</write></if>
                  <else><write file="out">{n}</write></else></repeat>)");
  EXPECT_EQ(run(command() + " && seq 0 59999 | cmp - out").status, 0);
}

TEST_P(JobAnywhere, AFailedStepEndsTheJobAndWritesNothing) {
  const std::pair<std::string, std::string> cases[]{
      {"<strategy on='2' name='throw'/>", "the strategy throw failed: on purpose \\(worker 2"},
      {"<fail on='1'>bad {rank}</fail>", "bad 1 \\(worker 1"},
      {"<set on='0' name='x' to='1'/><gather value='x'/>", "x has no value on this worker"},
      {"<set name='x' rows='rank' to='1'/><reduce value='x' op='sum'/>", "but worker 1 has a 1 x 1 matrix"},
      {"<broadcast value='rank' into='x' root='3'/>", "whole number from 0 to 2"},
      {"<set name='x' to='0 / 0'/><while test='x > 1'/>", "meets a NaN"},
      {"<set name='x' rows='1e6' columns='1e6' to='0'/>", "at most 2147483648 cells"},
      {"<if test='rank == 1'><broadcast value='rank' into='x'/></if>", "different communicator steps"},
      {"<strategy on='0' name='stubborn'/><strategy on='1' name='throw'/>", "on purpose"},
  };
  write("out", "old");
  for (const auto& [steps, message] : cases) {
    write_task("<write file='out'>new</write><write file='other'/><barrier/>" + steps + "<barrier/>");
    auto result = run(command());
    EXPECT_EQ(result.status, 1) << steps;
    EXPECT_THAT(result.err, ContainsRegex("job.xml:2: .*" + message));
  }
  EXPECT_EQ(run("cat out*; ls other*").out, "old");
}

TEST_P(JobAnywhere, NamesAStrategyThatEndsItsProcess) {
  const std::pair<std::string, std::string> cases[]{
      {"name='signal' number='" + std::to_string(SIGABRT) + "'", "signal crashed"},
      {"name='exit'", "exit called exit"},
  };
  for (const auto& [strategy, message] : cases) {
    write_task("<write file='out'/><strategy on='1' " + strategy + "/>");
    auto result = run("ulimit -c 0; " + command());
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr("job.xml:2: the strategy " + message));
    EXPECT_FALSE(exists("out"));
  }
}

TEST_P(JobAnywhere, PausesResumesAndCancels) {
  write_task("<write file='out'/><strategy name='spin'/>");
  auto result = run(define_await + command() + R"sh( & job=$!
      ticks() { cat ticks.* | wc -c; }
      await 'test -e ticks.0 -a -e ticks.1 -a -e ticks.2' && kill -USR1 $job &&
      await 'seen=$(ticks); sleep 0.3; test $seen = $(ticks)' && echo paused && kill -USR2 $job &&
      await 'test $(ticks) -gt $((seen + 10))' && echo resumed && kill -USR1 $job
      kill -TERM $job; wait $job)sh");
  EXPECT_EQ(result.out, "paused\nresumed\n");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("the job was cancelled"));
  EXPECT_TRUE(exists("left.0") && exists("left.1") && exists("left.2"));
  EXPECT_FALSE(exists("out"));
}

TEST_F(JobRun, NamesAWorkerThatDiesOrFreezes) {
  for (int signal : {SIGKILL, SIGSTOP}) {
    write_task("<write file='out'/><barrier/><strategy on='1' name='signal' number='" +
               std::to_string(signal) + "'/><while test='1'><barrier/></while>");
    auto result = run(grpjob("--local-nodes 3"));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("worker 1 on n2 was lost"));
    EXPECT_FALSE(exists("out"));
  }
}

TEST_F(JobRun, FailsIfItsOutputCannotBeWritten) {
  write_task("<set name='x' rows='9999' to='1'/><write file='brief'/><write file='tall'>{x}</write><print/>");
  EXPECT_THAT(run(grpjob() + " >/dev/full").err, HasSubstr("cannot print"));
  auto result = run("ulimit -f 8; " + grpjob());
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("cannot write"));
  EXPECT_EQ(run("ls -d brief* tall* .grpjob*").out, "");
}

}  // namespace
}  // namespace grp::test
