// Each case holds the values that it must give. It differs if it gives them with RADV's code, and not with the layer.
#include "cli/gpu/selftest.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>

#include "api/kiln.h"
#include "cli/gpu/case_runner.h"
#include "cli/gpu/layer_setup.h"
#include "cli/gpu/synced_report.h"
#include "cli/system/files.h"
#include "cli/system/paths.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

using Verdict = CaseRun::Verdict;

struct TestCase {
  uintmax_t bytes;  // Of its file.
  std::string title;
  std::string path;
  auto operator<=>(const TestCase&) const = default;
};

/// The first word of each line of a list in cts/lists.
std::vector<std::string> listed_cases(const std::string& list) {
  std::vector<std::string> names;
  const std::string text = frontend::read_text(list);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = frontend::trim(frontend::take_line(rest));
    if (!line.empty() && !line.starts_with('#')) names.emplace_back(line.substr(0, line.find(' ')));
  }
  return names;
}

/// The smallest first.
std::vector<TestCase> select_cases(const SelfTestSettings& settings, const CaseRunner& runner) {
  const std::string own = std::filesystem::canonical(installed_path("share/kiln/cts/cases")).string() + "/";
  const std::vector<std::string> unsafe = listed_cases(installed_path("share/kiln/cts/lists/not-for-gpus.txt"));
  const std::optional<FileIdentity> replaced = file_replaced_by(settings.report);
  std::vector<TestCase> cases;
  for (const std::string& path : runner.list_cases(settings.paths.empty() ? std::vector{own} : settings.paths)) {
    if (replaced && file_read_from(path) == replaced) bad_input(fmt::format("the report {} is also a case", path));
    const std::string title = path.substr(path.starts_with(own) ? own.size() : 0);
    const auto is_in_title = [&](const std::string& text) { return title.find(text) != std::string::npos; };
    const auto ends_path = [&](const std::string& name) { return ("/" + path).ends_with("/" + name); };
    if (!settings.matches.empty() && std::ranges::none_of(settings.matches, is_in_title)) continue;
    if (std::ranges::any_of(settings.skips, is_in_title) || std::ranges::any_of(unsafe, ends_path)) continue;
    std::error_code ignored;  // A shader-library test is no file, and comes last.
    cases.push_back({std::filesystem::file_size(path, ignored), title, path});
  }
  if (cases.empty()) bad_input("no case is selected");
  std::ranges::sort(cases);
  return cases;
}

std::string describe_system() {
  utsname system{};
  uname(&system);
  std::string text = fmt::format("Kernel: {} {}, {}\n", system.sysname, system.release, system.machine);
  for (const char* variable : {"RADV_DEBUG", "RADV_PERFTEST", "ACO_DEBUG", "KILN_OPTIONS"}) {
    if (const char* value = std::getenv(variable)) text += fmt::format("{}: {}\n", variable, value);
  }
  if (is_on_stand_in()) text += "This is Kiln's simulator, not a GPU. Times mean nothing.\n";
  return text;
}

std::string indented(std::string_view text) {
  std::string lines;
  while (!text.empty()) lines += fmt::format("    {}\n", frontend::take_line(text));
  return lines;
}

class SelfTest {
 public:
  SelfTest(const CaseRunner& runner, const SyncedReport& report) : runner_(runner), report_(report) {}

  bool run(std::span<const TestCase> cases) {
    report_.add(fmt::format("Cases: {}. Times are the GPU's, for one run. Each run is named here before it starts.\n\n",
                            cases.size()));
    for (const TestCase& test : cases) {
      if (!compare(test)) return false;
    }
    return conclude();
  }

 private:
  /// Whether to go on.
  bool compare(const TestCase& test) {
    report_.add(test.title + ": RADV alone...");
    const CaseRun alone = runner_.run_alone(test.path);
    if (alone.verdict == Verdict::Stopped) return stop(alone, test.title + " stopped with RADV alone, without Kiln");
    if (alone.verdict != Verdict::Passed) {
      ++not_compared_;
      report_.add((alone.verdict == Verdict::Skipped ? " skipped\n" : " fails\n") + indented(alone.message));
      return true;
    }
    report_.add(fmt::format(" {:.1f} us; with the layer...", alone.gpu_microseconds));
    const CaseRun layered = runner_.run_with_layer(test.path);
    if (layered.verdict != Verdict::Passed)
      return stop(layered, test.title + " passes with RADV alone, but not with the layer");
    const LayerCounts& counts = layered.pipelines;
    report_.add(fmt::format(" {:.1f} us; Kiln's code in {} of {} pipelines\n", layered.gpu_microseconds, counts.kiln,
                            counts.kiln + counts.radv));
    pipelines_.add(counts);
    ++(counts.kiln == 0 ? without_kiln_ : agreeing_);
    if (counts.kiln != 0) {
      alone_microseconds_ += alone.gpu_microseconds;
      layered_microseconds_ += layered.gpu_microseconds;
    }
    return true;
  }

  [[nodiscard]] bool stop(const CaseRun& run, std::string_view cause) const {
    report_.add(fmt::format(" FAILED\n{}\nFAILED: {}.\n", indented(run.message), cause));
    return false;
  }

  [[nodiscard]] bool conclude() const {
    std::string text = fmt::format("\n{} agree, {} ran none of Kiln's code, {} did not pass with RADV alone\n",
                                   agreeing_, without_kiln_, not_compared_);
    if (pipelines_.radv != 0) text += "Pipelines that kept RADV's code:\n" + pipelines_.describe_reasons();
    if (agreeing_ == 0) {
      report_.add(text + "FAILED: none of Kiln's code ran, so nothing was tested.\n");
      return false;
    }
    report_.add(text + fmt::format("GPU time of those that agree: {:.1f} us with RADV alone, {:.1f} us with the layer\n"
                                   "PASSED: Kiln's code ran in {} pipelines, and no case differs.\n",
                                   alone_microseconds_, layered_microseconds_, pipelines_.kiln));
    return true;
  }

  const CaseRunner& runner_;
  const SyncedReport& report_;
  size_t agreeing_ = 0;
  size_t without_kiln_ = 0;
  size_t not_compared_ = 0;
  double alone_microseconds_ = 0;
  double layered_microseconds_ = 0;
  LayerCounts pipelines_;
};

}  // namespace

Status self_test(const SelfTestSettings& settings) {
  const CaseRunner runner;
  const std::vector<TestCase> cases = select_cases(settings, runner);
  const std::string device = runner.describe_device();
  const SyncedReport report(settings.report);
  report.add(fmt::format("Self-test of Kiln {}\n{}{}", kiln_version(), device, describe_system()));
  const bool has_passed = SelfTest(runner, report).run(cases);
  print_diagnostic(fmt::format("kiln: the report is {}\n", settings.report));
  return has_passed ? Status::Success : Status::BadInput;
}

}  // namespace kiln::cli
