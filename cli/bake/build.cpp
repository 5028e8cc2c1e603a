#include "cli/bake/build.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <future>

#include "cli/analyze/pages.h"
#include "cli/analyze/summary.h"
#include "cli/bake/depfile.h"
#include "cli/bake/messages.h"
#include "cli/bake/output.h"
#include "cli/bake/tidy.h"
#include "cli/bake/worker.h"
#include "cli/isolated/warm_up.h"
#include "cli/system/files.h"
#include "cli/system/process.h"

namespace kiln::cli {
namespace {

constexpr size_t kMaxBatch = 16;
constexpr size_t kBatchesPerThread = 16;
/// A batch is held in memory, and its outputs are written only at its end.
constexpr size_t kMaxBatchBytes = size_t{512} << 10;

using Jobs = std::vector<const Job*>;
using Batch = std::span<const Job* const>;
using Batches = std::vector<Batch>;

/// Neighbouring permutations share the most, so they go to one thread: two would wait for each other. Small pipelines
/// go together too, since they compile faster back to back.
Batches make_batches(const Jobs& jobs, size_t threads) {
  Batches batches;
  for (std::span rest = jobs; !rest.empty(); rest = rest.subspan(batches.back().size())) {
    const size_t share = threads == 1 ? rest.size() : rest.size() / (threads * kBatchesPerThread);
    size_t size = 1;
    for (size_t bytes = rest[0]->bytes; size < std::min(share, kMaxBatch); ++size) {
      bytes += rest[size]->bytes;
      if (bytes > kMaxBatchBytes && !rest[size]->is_sibling_of(*rest[0])) break;
    }
    batches.push_back(rest.first(size));
  }
  return batches;
}

/// The workers of one build, each on a thread of its own while there are jobs.
class Crew {
 public:
  explicit Crew(const Workshop& shop) : shop_(shop), results_(shop.plan.jobs.size()) {}

  void reuse(const Jobs& jobs) {
    const Batches batches = make_batches(jobs, shop_.arguments.threads);
    run(batches, hire(batches.size()), [&](Worker& worker, Batch batch) {
      for (const Job* job : batch) worker.reuse(*job, result_of(job));
    });
  }

  void build(const Jobs& jobs) {
    if (jobs.empty()) return;
    const Batches batches = make_batches(jobs, shop_.arguments.threads);
    const size_t wanted = hire(batches.size());
    if (wanted > 1 || shop_.arguments.watch) warm_up_glslang(jobs);
    size_t started = 0;
    try {
      for (; started < wanted; ++started) workers_[started].start_process();
    } catch (const Error&) {
      if (started == 0) throw;  // Otherwise those that the system could spare do the work.
    }
    run(batches, started, [&](Worker& worker, Batch batch) { worker.build(batch, results_); });
  }

  JobResult& result_of(const Job* job) { return results_[static_cast<size_t>(job - shop_.plan.jobs.data())]; }

  std::vector<JobResult> finish(Sightings& sightings) {
    for (const Worker& worker : workers_) {
      for (const auto& [path, digest] : worker.sightings().all()) sightings.add(path, digest);
    }
    return std::move(results_);
  }

 private:
  /// Returns the number of workers that this many batches keep busy.
  size_t hire(size_t batches) {
    const size_t threads = std::clamp<size_t>(batches, 1, shop_.arguments.threads);
    while (workers_.size() < threads) workers_.emplace_back(shop_);
    return threads;
  }

  void run(const Batches& batches, size_t threads, const std::function<void(Worker&, Batch)>& step) {
    std::atomic<size_t> next = 0;
    const auto work = [&](size_t worker) {
      const CrashStack crash_stack;
      for (size_t i = next++; i < batches.size(); i = next++) step(workers_[worker], batches[i]);
      workers_[worker].stop_process();
    };
    std::vector<std::future<void>> others;
    for (size_t i = 1; i < threads; ++i) {
      // Deferred only if the system has no thread to spare; by then the others have done the work.
      others.push_back(std::async(std::launch::async | std::launch::deferred, work, i));
    }
    work(0);
    for (std::future<void>& other : others) other.get();
  }

  const Workshop& shop_;
  std::deque<Worker> workers_;
  std::vector<JobResult> results_;
};

/// Where progress and the summary go. Standard output yields to data.
int chatter_descriptor(const Arguments& arguments) {
  if (!arguments.writes_folder() || arguments.quiet) return -1;
  return arguments.statistics_file == "-" || arguments.dependency_file == "-" ? STDERR_FILENO : STDOUT_FILENO;
}

std::vector<JobResult> run_jobs(const Plan& plan, const Arguments& arguments, OutputGuard& guard,
                                const Journal* journal, Sightings& sightings) {
  Jobs jobs;
  size_t outputs = 0;
  for (const Job& job : plan.jobs) {
    jobs.push_back(&job);
    outputs += job.recipe->settings.targets.size();
  }
  std::optional<Cache> cache;
  if (!arguments.cache_folder.empty()) cache.emplace(arguments.cache_folder, arguments.cache_bytes);
  Progress progress(outputs, chatter_descriptor(arguments));
  DigestTable<Original> originals(outputs);
  Workshop shop{arguments, plan, guard, progress, originals, journal, cache ? &*cache : nullptr};
  if (journal != nullptr || cache) shop.kiln = digest_of_kiln();

  Crew crew(shop);
  crew.reuse(jobs);
  std::erase_if(
      jobs, [&](const Job* job) { return std::ranges::none_of(crew.result_of(job).outcomes, &Outcome::is_pending); });
  // The largest start first, so that no thread is left with one at the end.
  std::ranges::sort(jobs, [](const Job* left, const Job* right) {
    return std::tuple(right->bytes, left->recipe.get(), left->permutation, left) <
           std::tuple(left->bytes, right->recipe.get(), right->permutation, right);
  });
  SharedModules modules(jobs);
  if (jobs.size() > 1) shop.modules = &modules;
  crew.build(jobs);
  return crew.finish(sightings);
}

void write_dependencies(std::span<const JobResult> results, const Arguments& arguments, OutputGuard& guard) {
  Depfile rules(arguments);
  bool has_rule = results.empty();
  for (const JobResult& result : results) {
    for (const Outcome& outcome : result.outcomes) {
      if (outcome.failed()) continue;
      rules.add(output_path(arguments, outcome.pipeline, outcome.target), result.files_read);
      has_rule = true;
    }
  }
  if (has_rule) guard.write(arguments.dependency_file, rules.text());
}

void show_inputs(std::span<const JobResult> results) {
  for (const JobResult& result : results) {
    for (const std::string& path : result.files_read) write_output("-", fmt::format("{} {}\n", kInputPrefix, path));
  }
}

void write_overview(std::vector<Outcome> outcomes, const Arguments& arguments) {
  // The same input gives the same page.
  for (Outcome& outcome : outcomes) outcome.compile_nanoseconds = 0;
  const std::string pages = arguments.output.substr(folder_of(arguments.output).size());
  write_output(arguments.overview_file, analyze::overview_page(arguments.inputs.front(), json_lines(outcomes), pages));
}

void write_summary(std::span<const Outcome> outcomes, const Arguments& arguments, OutputGuard& guard) {
  // As with any other output, a lone pipeline that fails leaves the file as it was.
  if (arguments.command == Command::Compile && outcomes.front().failed()) return;
  const analyze::Format format = arguments.page_format;
  std::vector<std::string> parts;
  for (const Outcome& each : outcomes) {
    parts.push_back(each.failed() ? analyze::summarize_failure(format, each.pipeline, each.target, each.failure.message)
                                  : each.summary);
  }
  guard.write(arguments.output, analyze::join_summaries(format, parts));
}

}  // namespace

Status build(const Plan& plan, const Arguments& arguments, Sightings& sightings) {
  const auto start = std::chrono::steady_clock::now();
  OutputGuard guard(plan, arguments);
  std::optional<Journal> journal;
  const bool had_file = arguments.writes_folder() && file_replaced_by(Journal::path_in(arguments.output));
  if (arguments.writes_folder()) journal.emplace(arguments.output);
  // A file that is new or has entries is a journal, so most bakes need not look for their inputs.
  if (had_file && journal->entries().empty()) guard.check(Journal::path_in(arguments.output));
  for (const auto& [name, finding] : plan.findings) {
    if (journal) journal->append(Journal::entry(name, finding));
  }
  std::vector<JobResult> results = run_jobs(plan, arguments, guard, journal ? &*journal : nullptr, sightings);
  print_diagnostic(messages(plan, results, arguments));
  if (!arguments.dependency_file.empty()) write_dependencies(results, arguments, guard);
  if (arguments.show_inputs) show_inputs(results);

  std::vector<Outcome> outcomes;
  for (JobResult& result : results) std::ranges::move(result.outcomes, std::back_inserter(outcomes));
  if (!arguments.statistics_file.empty()) guard.write(arguments.statistics_file, json_lines(outcomes));
  if (!arguments.overview_file.empty()) write_overview(outcomes, arguments);
  if (arguments.writes_summary()) write_summary(outcomes, arguments, guard);
  std::string closing = arguments.table ? statistics_table(outcomes) : "";
  if (journal) {
    sweep(outcomes, arguments);
    if (arguments.prune) closing += prune(*journal, plan, arguments, guard);
  }
  if (const int descriptor = chatter_descriptor(arguments); descriptor >= 0) {
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    write_all(descriptor, closing + summary(outcomes, time.count()));
  }

  Status status = Status::Success;
  for (const Outcome& outcome : outcomes) status = std::max(status, outcome.failure.status);
  return status;
}

}  // namespace kiln::cli
