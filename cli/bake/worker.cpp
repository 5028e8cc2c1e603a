#include "cli/bake/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/bake/depfile.h"
#include "cli/bake/output.h"
#include "cli/report/limits.h"
#include "cli/system/files.h"
#include "cli/system/process.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

/// For one source with different includes, as on several branches.
constexpr size_t kCachedTranslations = 8;

std::vector<std::string> files_read(const Job& job, const Translation& translation, const Plan& plan) {
  std::vector<std::string> paths;
  const auto add = [&](const std::string& path) {
    if (!path.empty() && path != "-" && std::ranges::count(paths, path) == 0) paths.push_back(path);
  };
  for (const Input& input : translation.inputs) {
    if (!input.digest.is_absent()) add(local_path(input.path, plan.root));
  }
  add(job.recipe->settings.state_file);
  add(plan.manifest);
  return paths;
}

}  // namespace

/// Runs `work` if the outcome is still pending, and counts it if that settles it.
void Worker::attempt(const Job& job, Outcome& outcome, const std::function<void()>& work) {
  if (!outcome.is_pending()) return;
  try {
    work();
  } catch (...) {
    outcome.failure = current_failure(job.subject());
    outcome.executables.clear();
  }
  if (!outcome.is_pending()) shop_.progress.count(outcome, progress_lines_);
}

void Worker::flush() {
  if (shop_.journal != nullptr) shop_.journal->append(std::exchange(journal_entries_, {}));
  shop_.progress.print(std::exchange(progress_lines_, {}));
}

std::string Worker::path_of(const Outcome& outcome) const {
  return output_path(shop_.arguments, outcome.pipeline, outcome.target);
}

Digest Worker::key_of_product(const Task& task) const {
  return product_key(task.job, task.translation, task.outcome.target, shop_.kiln);
}

void Worker::reuse(const Job& job, JobResult& result) {
  for (const std::string& target : job.recipe->settings.targets) result.outcomes.push_back({job.name, target});
  const bool has_journal = shop_.journal != nullptr && !shop_.journal->entries().empty();
  if (!shop_.may_reuse() || (!has_journal && shop_.cache == nullptr)) return;
  const Digest key = job_key(job, shop_.plan.root, shop_.kiln);
  for (Outcome& outcome : result.outcomes) {
    if (has_journal) attempt(job, outcome, [&] { check_journal(job, key, result, outcome); });
  }
  if (shop_.cache != nullptr && std::ranges::any_of(result.outcomes, &Outcome::is_pending))
    check_cache(job, key, result);
  flush();
}

void Worker::check_journal(const Job& job, const Digest& key, JobResult& result, Outcome& outcome) {
  const auto entry = shop_.journal->entries().find(output_name(shop_.arguments, job.name, outcome.target));
  Record record;
  if (entry == shop_.journal->entries().end() || !Decoder(entry->second).take(record) || record.key != key ||
      !still_holds(record.translation, shop_.plan.root, digests_) ||
      digest_of_file(path_of(outcome)) != record.output) {
    return;
  }
  outcome.origin = Origin::UpToDate;
  accept({job, result, outcome, record.translation}, record.product);
  const std::string& rule_target = shop_.arguments.dependency_target;
  if (shop_.arguments.writes_rules() && (rule_target.empty() || rule_target == path_of(outcome))) {
    refresh_time(path_of(outcome), result.files_read);
  }
}

void Worker::check_cache(const Job& job, const Digest& key, JobResult& result) {
  const std::vector<Translation> translations = cached_translations(translations_key(job, key));
  const auto translation = std::ranges::find_if(
      translations, [&](const Translation& each) { return still_holds(each, shop_.plan.root, digests_); });
  if (translation == translations.end()) return;
  for (Outcome& outcome : result.outcomes) {
    attempt(job, outcome, [&] {
      const Task task{job, result, outcome, *translation};
      if (const std::optional<Built> built = cached_product(task)) deliver(task, *built);
    });
  }
}

Digest Worker::translations_key(const Job& job, const Digest& key) {
  Encoder encoder;
  encoder.add(key);
  for (const ShaderFile& file : job.files) encoder.add(digests_(file.path));
  return encoder.digest();
}

std::vector<Translation> Worker::cached_translations(const Digest& key) const {
  std::vector<Translation> translations;
  if (!Decoder(shop_.cache->load(key).value_or("")).take(translations)) return {};
  return translations;
}

void Worker::cache_translation(const Job& job, const Translation& translation) {
  // No later build can tell whether standard input is the same.
  if (std::ranges::count(job.files, std::string_view("-"), &ShaderFile::path) != 0) return;
  const Digest key = translations_key(job, job_key(job, shop_.plan.root, shop_.kiln));
  std::vector<Translation> translations = cached_translations(key);
  if (std::ranges::count(translations, translation) != 0) return;
  translations.insert(translations.begin(), translation);
  translations.resize(std::min(translations.size(), kCachedTranslations));
  shop_.cache->store(key, Encoder().add(translations).bytes());
}

std::optional<Worker::Built> Worker::cached_product(const Task& task) const {
  if (shop_.cache == nullptr || !shop_.may_reuse()) return std::nullopt;
  Built built{.origin = Origin::Cached};
  if (!Decoder(shop_.cache->load(key_of_product(task)).value_or("")).take(built.product, built.bytes))
    return std::nullopt;
  return built;
}

void Worker::build(std::span<const Job* const> jobs, std::span<JobResult> results) {
  std::vector<LoadedJob> loaded;
  loaded.reserve(jobs.size());
  for (const Job* job : jobs) loaded.push_back(load(*job, results[static_cast<size_t>(job - shop_.plan.jobs.data())]));
  compile_ahead(loaded);
  for (const LoadedJob& each : loaded) {
    const CrashSubject crash_subject(each.job.name);
    for (Outcome& outcome : each.result.outcomes) {
      attempt(each.job, outcome, [&] {
        if (each.failure) std::rethrow_exception(each.failure);
        build_once({each.job, each.result, outcome, each.translation}, each.pipeline);
      });
    }
  }
  compiled_ahead_.clear();
  flush();
}

Worker::LoadedJob Worker::load(const Job& job, JobResult& result) {
  const CrashSubject crash_subject(job.name);
  std::vector<Input> inputs;
  LoadedJob loaded{job, result};
  try {
    loaded.pipeline = load_pipeline(job, *process_, inputs, shop_.modules);
    loaded.translation = describe_translation(loaded.pipeline, inputs, job.recipe->settings, shop_.plan.root);
    result.warnings = loaded.pipeline.warnings;
    result.front_end_times = loaded.pipeline.front_end_times;
    if (shop_.cache != nullptr) cache_translation(job, loaded.translation);
  } catch (...) {
    loaded.failure = std::current_exception();
  }
  shop_.guard.add_inputs(inputs);
  if (shop_.arguments.watch) {
    for (const Input& input : inputs) sightings_.add(input.path, input.digest);
  }
  return loaded;
}

/// Compiles in one go the outputs that are neither cached nor identical to another. A crash would repeat its dumps.
void Worker::compile_ahead(std::span<const LoadedJob> jobs) {
  if (jobs.size() < 2 || shop_.is_observed()) return;
  std::vector<CompileRequest> requests;
  std::vector<const Outcome*> outcomes;
  for (const LoadedJob& each : jobs) {
    for (Outcome& outcome : each.result.outcomes) {
      if (each.failure || !outcome.is_pending()) continue;
      const Task task{each.job, each.result, outcome, each.translation};
      if (shop_.originals[key_of_product(task)].is_claimed.exchange(true) || cached_product(task)) continue;
      requests.push_back({&each.job, each.pipeline.stages, outcome.target});
      outcomes.push_back(&outcome);
    }
  }
  std::vector<CompiledOutput> outputs = compile_in(*process_, requests);
  for (size_t i = 0; i < outputs.size(); ++i) compiled_ahead_.emplace(outcomes[i], std::move(outputs[i]));
}

/// The first of identical outputs is compiled. The others are copies, unless that failed or its file has changed.
void Worker::build_once(const Task& task, const LoadedPipeline& loaded) {
  Original& original = shop_.originals[key_of_product(task)];
  std::exception_ptr failure;
  std::call_once(original.tried, [&] {
    try {
      const Built built = compile(task, loaded);
      original.product = built.product;
      original.digest = digest_of(built.bytes);
      original.path = path_of(task.outcome);
      deliver(task, built);
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  if (!task.outcome.is_pending()) return;
  if (original.product && !shop_.is_observed() && !shop_.arguments.writes_summary()) {
    check_budget(task.job.recipe->settings.budget, original.product->executables, task.outcome);
    std::string bytes = read_if_present(original.path).value_or("");
    if (digest_of(bytes) == original.digest) {
      deliver(task, {*original.product, std::move(bytes), Origin::Identical});
      return;
    }
  }
  deliver(task, compile(task, loaded));
}

Worker::Built Worker::compile(const Task& task, const LoadedPipeline& loaded) {
  CompiledOutput output;
  if (const auto ahead = compiled_ahead_.extract(&task.outcome)) {
    output = std::move(ahead.mapped());
  } else if (std::optional<Built> cached = cached_product(task)) {
    return std::move(*cached);
  } else {
    const CompileRequest request{&task.job, loaded.stages, task.outcome.target};
    output = std::move(compile_in(*process_, {&request, 1})[0]);
  }
  if (output.failure.status != Status::Success) throw_failure(output.failure);
  for (const PassTime& time : output.pass_times) add_time(task.result.pass_times, time.pass, time.nanoseconds);
  Built built{std::move(output.product), std::move(output.bytes)};
  if (shop_.cache != nullptr)
    shop_.cache->store(key_of_product(task), Encoder().add(built.product, built.bytes).bytes());
  return built;
}

/// All that is due for an output, wherever it came from, short of writing it.
void Worker::accept(const Task& task, const Product& product) {
  const Arguments& arguments = shop_.arguments;
  task.result.warnings = task.translation.warnings;
  if (arguments.watch) {
    for (const Input& input : task.translation.inputs)
      sightings_.add(local_path(input.path, shop_.plan.root), input.digest);
  }
  check_budget(task.job.recipe->settings.budget, product.executables, task.outcome);
  task.result.specialization_ids = product.specialization_ids;
  task.outcome.executables = product.executables;
  task.outcome.compile_nanoseconds = product.compile_nanoseconds;

  if (arguments.writes_rules() || arguments.show_inputs) {
    task.result.files_read = files_read(task.job, task.translation, shop_.plan);
  }
  if (arguments.writes_rules_beside_outputs()) write_rule(task);
}

/// The journal lists it as it does an output, which is how --prune knows it for Kiln's own.
void Worker::write_rule(const Task& task) {
  const std::string output = path_of(task.outcome);
  Depfile rule(shop_.arguments);
  rule.add(output, task.result.files_read);
  const std::string text = rule.text();
  if (read_if_present(output + kRuleExtension) != text) shop_.guard.write(output + kRuleExtension, text);
  if (shop_.journal == nullptr) return;

  const std::string name = output_name(shop_.arguments, task.job.name, task.outcome.target) + kRuleExtension;
  const std::string record = Encoder().add(Record{.output = digest_of(text)}).bytes();
  const auto entry = shop_.journal->entries().find(name);
  if (entry == shop_.journal->entries().end() || entry->second != record)
    journal_entries_ += Journal::entry(name, record);
}

/// The rule comes first, so that a build system never finds a new output beside an old rule.
void Worker::deliver(const Task& task, const Built& built) {
  task.outcome.origin = built.origin;
  shop_.guard.check(path_of(task.outcome));
  accept(task, built.product);
  if (shop_.arguments.writes_summary())
    task.outcome.summary = built.bytes;
  else
    write_output(path_of(task.outcome), built.bytes);
  if (shop_.journal != nullptr) {
    const Record record{job_key(task.job, shop_.plan.root, shop_.kiln), digest_of(built.bytes), task.translation,
                        built.product};
    journal_entries_ +=
        Journal::entry(output_name(shop_.arguments, task.job.name, task.outcome.target), Encoder().add(record).bytes());
  }
}

}  // namespace kiln::cli
