#include "cli/bake/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "api/listing.h"
#include "cli/system/files.h"
#include "cli/system/process.h"
#include "isa/object/elf.h"

namespace kiln::cli {
namespace {

uint64_t thread_cpu_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

}  // namespace

void add_time(std::vector<PassTime>& times, std::string_view pass, uint64_t nanoseconds) {
  const auto entry = std::ranges::find(times, pass, &PassTime::pass);
  (entry != times.end() ? *entry : times.emplace_back(PassTime{std::string(pass)})).nanoseconds += nanoseconds;
}

JobResult Worker::run(const Job& job) {
  const CrashSubject crash_subject(job.name);
  const std::string subject = job.files.size() == 1 ? input_name(job.files.front().path) : job.name;
  JobResult result;
  for (const std::string& target : arguments_.targets) result.outcomes.push_back({job.name, target});

  LoadedPipeline loaded;
  try {
    loaded = load_pipeline(job.files, arguments_, shared_);
  } catch (...) {
    const Failure failure = current_failure(subject);
    for (Outcome& outcome : result.outcomes) outcome.failure = failure;
    result.diagnostics = failure.message + "\n";
    return result;
  }
  result.diagnostics = loaded.warnings;

  for (Outcome& outcome : result.outcomes) {
    try {
      build(loaded, outcome, result);
    } catch (...) {
      outcome.failure = current_failure(subject);
      result.diagnostics += outcome.failure.message + "\n";
    }
  }
  return result;
}

void Worker::build(const LoadedPipeline& loaded, Outcome& outcome, JobResult& result) {
  const api::Options options = options_for(outcome, result);
  const uint64_t start = thread_cpu_nanoseconds();
  const object::Pipeline pipeline = compiler_.compile(loaded.stages, state_, options);
  object::write_elf(pipeline, elf_);
  outcome.compile_nanoseconds = thread_cpu_nanoseconds() - start;
  for (const auto& constant : pipeline.reflection.specialization_constants)
    result.specialization_ids.push_back(constant.id);

  const std::string output = arguments_.command == Command::Bake
                                 ? fmt::format("{}/{}/{}.elf", arguments_.output, outcome.target, outcome.pipeline)
                                 : arguments_.output;
  // The rule comes first, so that a build system never finds a new output beside an old rule.
  write_dependencies(output, loaded, result);
  if (arguments_.assembly) {
    write_output(output, api::assembly_listing(pipeline));
  } else {
    write_output(output, {reinterpret_cast<const char*>(elf_.data()), elf_.size()});
  }
  for (const object::Executable& executable : pipeline.executables)
    outcome.executables.push_back(figures_of(executable));
}

api::Options Worker::options_for(const Outcome& outcome, JobResult& result) const {
  api::Options options = arguments_.options;
  options.target = outcome.target;
  // Printed at once, since a dump is most wanted when the compiler does not live to return.
  options.on_dump = [&outcome](std::string_view pass, Stage stage, const std::string& text) {
    print_diagnostic(fmt::format("; {}.{} after {}\n{}\n", outcome.pipeline, stage_name(stage), pass, text));
  };
  options.on_timing = [&result](std::string_view pass, uint64_t time) { add_time(result.pass_times, pass, time); };
  return options;
}

void Worker::write_dependencies(const std::string& output, const LoadedPipeline& loaded, JobResult& result) const {
  if (!arguments_.write_dependencies && arguments_.dependency_file.empty()) return;
  std::vector<std::string> inputs = loaded.files_read;
  if (!arguments_.state_file.empty() && arguments_.state_file != "-") inputs.push_back(arguments_.state_file);
  if (arguments_.dependency_file.empty()) {
    write_output(output + ".d", make_rule(output, inputs));
  } else {
    result.make_rules += make_rule(output, inputs);
  }
}

}  // namespace kiln::cli
