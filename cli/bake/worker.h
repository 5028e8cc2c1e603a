// Builds pipelines one after another, on one thread: from the journal, the cache or the compiler to written output.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/bake/guard.h"
#include "cli/bake/plan.h"
#include "cli/bake/progress.h"
#include "cli/bake/record.h"
#include "cli/isolated/back_end.h"
#include "cli/store/cache.h"
#include "cli/store/journal.h"

namespace kiln::cli {

struct JobResult {
  std::vector<Outcome> outcomes;  // One for each target.
  std::string warnings;
  std::vector<std::string> files_read;  // Only if an option asks for them.
  std::vector<PassTime> front_end_times;
  std::vector<PassTime> pass_times;
  std::vector<uint32_t> specialization_ids;  // Those that its shaders declare.
};

/// The first output with some product key, from which identical ones are copied.
struct Original {
  std::atomic<bool> is_claimed = false;  // Some worker has set out to compile it.
  std::once_flag tried;
  std::optional<Product> product;  // Absent if it did not compile.
  Digest digest;
  std::string path;
};

/// What the workers of one build share.
struct Workshop {
  const Arguments& arguments;
  const Plan& plan;
  OutputGuard& guard;
  Progress& progress;
  DigestTable<Original>& originals;
  const Journal* journal = nullptr;
  Cache* cache = nullptr;
  SharedModules* modules = nullptr;
  Digest kiln;  // Absent unless something is stored.

  /// Dumps and times come only from the compiler itself.
  [[nodiscard]] bool is_observed() const {
    return arguments.options.time_passes || !arguments.options.dumped_passes.empty();
  }
  [[nodiscard]] bool may_reuse() const { return !arguments.force && !is_observed(); }
};

/// A failure is part of the result, which refers to the job.
class Worker {
 public:
  explicit Worker(const Workshop& shop) : shop_(shop) {}

  /// Starts the result, and settles the outcomes that are up to date or cached.
  void reuse(const Job& job, JobResult& result);
  /// build() needs it, and Subprocess says when it may be started. Throws Error.
  void start_process() { process_.emplace(); }
  void stop_process() { process_.reset(); }
  /// Settles the rest, for a few jobs at a time. `results` has one for each job of the plan.
  void build(std::span<const Job* const> jobs, std::span<JobResult> results);

  /// Gathered only for --watch.
  [[nodiscard]] const Sightings& sightings() const { return sightings_; }

 private:
  /// One output in the making.
  struct Task {
    const Job& job;
    JobResult& result;
    Outcome& outcome;
    const Translation& translation;
  };

  /// A job whose shaders have been read, or have failed.
  struct LoadedJob {
    const Job& job;
    JobResult& result;
    LoadedPipeline pipeline;
    Translation translation;
    std::exception_ptr failure;
  };

  struct Built {
    Product product;
    std::string bytes;
    Origin origin = Origin::Compiled;
  };

  void attempt(const Job& job, Outcome& outcome, const std::function<void()>& work);
  void check_journal(const Job& job, const Digest& key, JobResult& result, Outcome& outcome);
  void check_cache(const Job& job, const Digest& key, JobResult& result);
  [[nodiscard]] Digest translations_key(const Job& job, const Digest& key);
  [[nodiscard]] std::vector<Translation> cached_translations(const Digest& key) const;
  void cache_translation(const Job& job, const Translation& translation);
  [[nodiscard]] std::optional<Built> cached_product(const Task& task) const;

  LoadedJob load(const Job& job, JobResult& result);
  void compile_ahead(std::span<const LoadedJob> jobs);
  void build_once(const Task& task, const LoadedPipeline& loaded);
  Built compile(const Task& task, const LoadedPipeline& loaded);
  void accept(const Task& task, const Product& product);
  void flush();
  void write_rule(const Task& task);
  void deliver(const Task& task, const Built& built);
  [[nodiscard]] Digest key_of_product(const Task& task) const;
  [[nodiscard]] std::string path_of(const Outcome& outcome) const;

  const Workshop& shop_;
  FileDigests digests_;
  Sightings sightings_;
  std::optional<Subprocess> process_;
  std::map<const Outcome*, CompiledOutput> compiled_ahead_;
  std::string journal_entries_;  // These two are written once for each batch.
  std::string progress_lines_;
};

}  // namespace kiln::cli
