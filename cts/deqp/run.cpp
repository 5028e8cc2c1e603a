#include "cts/deqp/run.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <limits>

#include "cts/deqp/batch.h"
#include "cts/deqp/expectations.h"
#include "cts/deqp/journal.h"
#include "cts/deqp/kept_shaders.h"
#include "cts/deqp/layer_share.h"
#include "cts/deqp/shell.h"
#include "cts/harness/driver.h"
#include "cts/harness/workers.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

/// Starting deqp-vk takes as long as some hundreds of cases, and its log grows in memory.
constexpr size_t kLargestBatch = 2000;

/// The command that runs one case again as this run did, and keeps its shaders.
std::string rerun_command(const Options& options, const std::string& name) {
  std::string command = "again: ";
  if (const char* given = std::getenv("KILN_OPTIONS")) command += "KILN_OPTIONS=" + shell_word(given) + " ";
  if (const char* launcher = std::getenv("WITH_RADV_COMMAND")) command += launcher;
  command += shell_word(options.program) + " --deqp " + shell_word(options.deqp.path);
  for (const std::string& option : options.deqp.options) command += " " + shell_word("--deqp-option=" + option);
  if (options.driver != Options().driver) command += " --driver " + options.driver;
  if (options.compiler != Options().compiler) command += " --compiler " + options.compiler;
  if (options.timeout != Options().timeout) command += fmt::format(" --timeout {:g}", options.timeout);
  return command + " --keep-shaders kept " + shell_word(name);
}

ReportOptions deqp_report_options(const Options& options, std::span<const Case> cases,
                                  std::span<const std::string> skips) {
  std::map<std::string, KnownFailure> baseline = read_baseline(options.known_failures);
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!skips[i].empty()) baseline.erase(cases[i].name);
  }
  const auto known_failure = [baseline](const std::string& name) {
    const auto found = baseline.find(name);
    return found == baseline.end() ? std::nullopt : std::optional(found->second);
  };
  const auto advice = [&](const std::string& name) {
    return options.kept_shaders.empty() ? rerun_command(options, name) : "";
  };
  return {.known_failure = known_failure,
          .fails_skips = options.fail_skips,
          .prints_passes = options.verbose,
          .prints_skips = options.verbose,
          .advice = advice};
}

Circumstances circumstances(const Options& options) {
  Circumstances all = driver_libraries(options);
  all["deqp-vk"] = file_version(options.deqp.path);
  all["--deqp-option"] = fmt::format("{}", fmt::join(options.deqp.options, " "));
  all["--timeout"] = fmt::format("{:g}", options.timeout);
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view setting = *variable;
    const std::string name(setting.substr(0, setting.find('=')));
    for (const char* prefix : {"KILN_", "RADV_", "ACO_", "VK_"}) {
      if (name.starts_with(prefix)) all[name] = setting.substr(name.size());
    }
  }
  return all;
}

/// `finished` gets the position of a case among `names`.
void run_batches(const Options& options, const std::vector<std::string>& names,
                 const std::function<void(size_t, Outcome)>& finished) {
  const bool keeps_shaders = !options.kept_shaders.empty();
  const auto folder_of = [&](size_t job) { return std::filesystem::path(options.kept_shaders) / names[job]; };
  std::optional<DeqpBatch> batch;  // Each worker has its own.
  const auto begin = [&](size_t first, size_t end) {
    batch.emplace(options.deqp, std::vector<std::string>(&names[first], &names[first] + (end - first)),
                  options.timeout);
  };
  const auto run = [&](size_t job) {
    if (!keeps_shaders) return batch->run_next();
    batch->keep_log(keep_shaders_in(folder_of(job)));
    Outcome outcome = batch->run_next();
    outcome.message += describe_kept_shaders(folder_of(job));
    return outcome;
  };
  // A batch keeps its own time, since the start of a process does not count for a case.
  run_in_workers({.count = names.size(),
                  .workers = options.jobs,
                  .seconds_allowed = std::numeric_limits<double>::infinity(),
                  .run = run,
                  .finished = finished,
                  .largest_batch = keeps_shaders ? 1 : kLargestBatch,
                  .batch_begins = begin});
}

}  // namespace

Report run_deqp(const Options& options, std::span<const Case> cases) {
  const std::vector<std::string> skips = find_skips(options.skips, cases);
  Report report(cases, deqp_report_options(options, cases, skips));
  start_driver(options);
  std::optional<Journal> journal;
  if (!options.journal.empty()) journal.emplace(options.journal, circumstances(options));

  std::vector<size_t> indices;
  std::vector<std::string> names;
  bool has_run_any = false;
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!skips[i].empty()) {
      report.add(i, {Verdict::Skip, "skipped by " + skips[i] + "\n"});
    } else if (cases[i].is_missing) {
      report.add(i,
                 {.verdict = Verdict::Fail, .message = "this deqp-vk has no such case\n", .failure = Failure::Missing});
    } else if (const Outcome* earlier = journal ? journal->find(cases[i].name) : nullptr) {
      report.add(i, *earlier);
      has_run_any = true;
    } else {
      indices.push_back(i);
      names.push_back(cases[i].name);
    }
  }
  const LayerShare layer_share;
  run_batches(options, names, [&](size_t job, Outcome outcome) {
    // What keeps deqp-vk from starting is no result of a case, and most likely holds for all of them.
    const bool has_run = outcome.failure != Failure::Missing;
    has_run_any |= has_run;
    if (!has_run_any) bad_input(fmt::format("{}: {}", names[job], frontend::trim(outcome.message)));
    if (journal && has_run) journal->add(names[job], outcome);
    report.add(indices[job], std::move(outcome));
  });
  fmt::print("{}", layer_share.describe());
  return report;
}

}  // namespace kiln::cts
