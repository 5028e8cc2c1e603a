// Selection, workers and the report, with jobs that stand in for cases.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "cts/harness/junit.h"
#include "cts/harness/workers.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> names(const Selection& selection) {
  std::vector<std::string> result;
  for (const Case& found : find_cases(selection)) result.push_back(found.name);
  return result;
}

TEST(Selection, TakesFoldersNamesMatchesAndEveryNth) {
  const std::string library = "cases/commands/library.test:values.";
  EXPECT_THAT(names({{"cases/commands"}, {}, {"library", "state"}, 2}),
              ElementsAre(library + "mixed_vertex", library + "written_as_color"));
  EXPECT_THAT(names({{library + "mixed_fragment", "./" + library + "mixed_fragment"}}),
              ElementsAre(library + "mixed_fragment"));
  EXPECT_THROW(names({{library + "missing"}}), Error);
}

TEST(Selection, ReadsScriptsAndListsAsWindowsSavesThem) {
  const std::filesystem::path folder = testing::TempDir() + "kiln cts " + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  const auto save = [&](const char* name, std::string_view latin1) {
    std::string utf16 = "\xff\xfe";
    for (const char letter : latin1) utf16 += {letter, '\0'};
    std::ofstream(folder / name, std::ios::binary) << utf16;
  };
  save("A.AMBER", "#!amber\r\n# caf\xe9\r\nSHADER compute s GLSL\r\nvoid main() {}\r\nEND");
  save("list.txt", "# caf\xe9\r\nA.AMBER\r\n");
  for (const Selection& selection : {Selection{{folder}}, Selection{{}, {folder / "list.txt"}}}) {
    const std::vector<Case> cases = find_cases(selection);
    ASSERT_EQ(cases.size(), 1);
    EXPECT_EQ(cases[0].load().shaders.at(0).source, "void main() {}\n");
  }
  save("empty.test", "\r\n");
  EXPECT_THROW(find_cases({{folder / "empty.test"}}).at(0).load(), Error);
  std::filesystem::remove_all(folder);
}

TEST(Annotations, MatchWholeComponentsAtTheEndAndNeedAReason) {
  const Annotations list("# A comment.\nb/c.amber  some reason\n", "list");
  EXPECT_EQ(*list.reason_for("/a/b/c.amber"), "some reason");
  EXPECT_EQ(list.reason_for("/a/xb/c.amber"), nullptr);
  EXPECT_THROW(Annotations("c.amber\n", "list"), Error);
}

std::vector<Outcome> run_jobs(size_t count, double seconds, std::function<Outcome(size_t)> run) {
  std::vector<Outcome> outcomes(count, {Verdict::Skip});
  run_in_workers({count, 2, seconds, std::move(run), [&](size_t job, Outcome outcome) { outcomes[job] = outcome; }});
  return outcomes;
}

TEST(Workers, SurviveACrashAnExitAndAnException) {
  const std::vector<Outcome> outcomes = run_jobs(6, 600, [](size_t job) -> Outcome {
    std::fprintf(stderr, "job %zu", job);
    if (job == 0) std::raise(SIGTERM);
    if (job == 1) _exit(3);
    if (job == 2) throw std::runtime_error("thrown");
    return {Verdict::Pass, "", {job}};
  });
  EXPECT_EQ(outcomes[0].message, "crashed: Terminated\njob 0");
  EXPECT_EQ(outcomes[1].message, "crashed: exit status 3\njob 1");
  EXPECT_EQ(outcomes[2].message, "thrown\njob 2");
  for (size_t job = 0; job < outcomes.size(); ++job)
    EXPECT_EQ(outcomes[job].verdict, job < 3 ? Verdict::Fail : Verdict::Pass);
  EXPECT_EQ(outcomes[5].message, "job 5");
  EXPECT_EQ(outcomes[5].work.instructions, 5);
}

TEST(Workers, GiveTheRestOfABatchToTheNextProcessAfterACrash) {
  std::string batch;
  std::vector<std::string> messages(5);
  run_in_workers(
      {.count = 5,
       .seconds_allowed = 600,
       .run = [&](size_t job) -> Outcome {
         if (job == 1) _exit(3);
         return {Verdict::Pass, batch};
       },
       .finished = [&](size_t job, const Outcome& outcome) { messages[job] = outcome.message; },
       .largest_batch = 4,
       .batch_begins = [&](size_t first, size_t end) { batch = std::to_string(first) + "-" + std::to_string(end); }});
  EXPECT_THAT(messages, ElementsAre("0-4", "crashed: exit status 3\n", "2-4", "2-4", "4-5"));
}

TEST(Workers, StopJobsThatHang) {
  for (const Outcome& outcome : run_jobs(3, 0.01, [](size_t) -> Outcome {
         return {Verdict::Pass, std::to_string(pause())};
       })) {
    EXPECT_EQ(outcome.verdict, Verdict::Fail);
    EXPECT_THAT(outcome.message, HasSubstr("timed out"));
  }
}

TEST(Report, HoldsTheKnownFailuresExactBothWays) {
  const Case cases[] = {{"listed"}, {"other"}};
  const auto is_accepted = [&](Verdict listed, Verdict other) {
    Report report(cases, {[](const std::string& name) {
                    return name == "listed" ? std::optional(KnownFailure{"reason"}) : std::nullopt;
                  }});
    report.add(0, {listed});
    report.add(1, {other});
    return report.finish(0);
  };
  EXPECT_TRUE(is_accepted(Verdict::Fail, Verdict::Pass));
  EXPECT_FALSE(is_accepted(Verdict::Fail, Verdict::Fail));
  EXPECT_FALSE(is_accepted(Verdict::Pass, Verdict::Pass));
  EXPECT_FALSE(is_accepted(Verdict::Skip, Verdict::Pass));
}

TEST(Report, CountsCasesThatBothSpillAndFill) {
  const Case cases[] = {{"both"}, {"spills"}};
  Report report(cases, {});
  report.add(0, {Verdict::Pass, "", {9, 1, 1}});
  report.add(1, {Verdict::Pass, "", {9, 1, 0}});
  EXPECT_TRUE(report.finish(50));
  EXPECT_FALSE(report.finish(51));
}

TEST(Report, WritesJUnit) {
  const Case cases[] = {{"a/fails"}, {"a/skips"}};
  Report report(cases, {});
  report.add(0, {Verdict::Fail, "1 < 2\nmore"});
  report.add(1, {Verdict::Skip, "no feature"});
  EXPECT_THAT(junit(report, '/'), HasSubstr(R"(tests="2" failures="1" skipped="1")"));
  EXPECT_THAT(junit(report, '/'),
              HasSubstr(R"(classname="a" name="fails" time="0.000"><failure message="1 &#60; 2">)"));
  EXPECT_THAT(junit(report, '/'), HasSubstr(R"(<skipped message="no feature"/>)"));
}

}  // namespace
}  // namespace kiln::cts
