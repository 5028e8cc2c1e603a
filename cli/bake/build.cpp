#include "cli/bake/build.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <numeric>

#include "cli/bake/worker.h"
#include "cli/input/state_file.h"
#include "cli/system/files.h"
#include "cli/system/process.h"

namespace kiln::cli {
namespace {

/// The largest start first, so that no thread is left with one at the end.
std::vector<JobResult> run_jobs(std::span<const Job> jobs, const Arguments& arguments, const PipelineState& state) {
  std::vector<size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return jobs[index].bytes; });

  std::vector<JobResult> results(jobs.size());
  SharedModules shared(jobs, arguments);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    const CrashStack crash_stack;
    Worker worker(arguments, state, shared);
    for (size_t i = next++; i < order.size(); i = next++) results[order[i]] = worker.run(jobs[order[i]]);
  };
  std::vector<std::future<void>> helpers;
  for (size_t i = 1; i < std::min<size_t>(arguments.threads, jobs.size()); ++i) {
    // Deferred only if the system has no thread to spare; by then the others have done the work.
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return results;
}

/// All results as one.
JobResult merge(std::vector<JobResult> results) {
  JobResult all;
  for (JobResult& result : results) {
    std::ranges::move(result.outcomes, std::back_inserter(all.outcomes));
    all.diagnostics += result.diagnostics;
    all.make_rules += result.make_rules;
    for (const PassTime& time : result.pass_times) add_time(all.pass_times, time.pass, time.nanoseconds);
    std::ranges::copy(result.specialization_ids, std::back_inserter(all.specialization_ids));
  }
  return all;
}

void print_pass_times(std::span<const PassTime> times) {
  double total = 0;
  for (const PassTime& time : times) total += static_cast<double>(time.nanoseconds);
  if (total == 0) return;
  const auto print_row = [&](std::string_view name, double nanoseconds) {
    print_diagnostic(fmt::format("{:28} {:10.3f} ms {:5.1f}%\n", name, nanoseconds / 1e6, 100 * nanoseconds / total));
  };
  for (const PassTime& time : times) print_row(time.pass, static_cast<double>(time.nanoseconds));
  print_row("all passes", total);
}

void warn_of_unused_specializations(const Arguments& arguments, std::span<const uint32_t> declared) {
  for (const api::Specialization& given : arguments.specializations) {
    if (std::ranges::count(declared, given.id) != 0) continue;
    print_diagnostic(fmt::format("kiln: warning: no shader has a specialization constant {}\n", given.id));
  }
}

}  // namespace

Status build(std::span<const Job> jobs, const Arguments& arguments) {
  const std::string& state_file = arguments.state_file;
  const PipelineState state =
      state_file.empty() ? PipelineState{} : parse_state(read_input(state_file), input_name(state_file));
  const JobResult all = merge(run_jobs(jobs, arguments, state));

  Status status = Status::Success;
  for (const Outcome& outcome : all.outcomes) status = std::max(status, outcome.failure.status);
  print_diagnostic(all.diagnostics);
  if (status == Status::Success) warn_of_unused_specializations(arguments, all.specialization_ids);
  print_pass_times(all.pass_times);

  if (!all.make_rules.empty()) write_output(arguments.dependency_file, all.make_rules);
  if (!arguments.statistics_file.empty()) write_output(arguments.statistics_file, json_lines(all.outcomes));
  const bool output_is_taken = arguments.statistics_file == "-" || arguments.dependency_file == "-";
  if (arguments.command == Command::Bake && !arguments.quiet && !output_is_taken) {
    write_output("-", statistics_table(all.outcomes));
  }
  return status;
}

}  // namespace kiln::cli
