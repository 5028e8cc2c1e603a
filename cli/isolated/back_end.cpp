#include "cli/isolated/back_end.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <deque>
#include <optional>

#include "api/compiled.h"
#include "api/pipeline.h"
#include "cli/bake/output.h"
#include "cli/isolated/words.h"
#include "cli/system/files.h"

namespace kiln::spirv_in {
auto fields(cli::Is<Specialization> auto& of) { return std::tie(of.id, of.kind, of.value); }
}  // namespace kiln::spirv_in

namespace kiln::api {
/// All but the words.
auto fields(cli::Is<StageInput> auto& of) {
  return std::tie(of.stage, of.entry_point, of.name, of.required_subgroup_size, of.specializations);
}
}  // namespace kiln::api

namespace kiln::cli {

auto fields(Is<PassTime> auto& of) { return std::tie(of.pass, of.nanoseconds); }
auto fields(Is<CompiledOutput> auto& of) {
  return std::tie(of.failure.status, of.failure.message, of.product, of.bytes, of.pass_times);
}

namespace {

uint64_t thread_cpu_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

/// What the subprocess keeps between requests: the compiler's memory, and the work that a job's targets share.
class BackEndServer {
 public:
  /// Takes one request from the decoder.
  CompiledOutput serve(Decoder& decoder) {
    uintptr_t address = 0;
    std::string target;
    std::vector<api::StageInput> stages;
    decoder.take(address, target, stages);
    std::vector<std::string_view> modules(stages.size());
    for (std::string_view& module : modules) decoder.take(module);
    const Job& job = object_at<Job>(address);
    try {
      if (&job != job_) take_stages(job, std::move(stages), modules);
      return compile(job, target);
    } catch (...) {
      return {current_failure(job.subject())};
    }
  }

 private:
  void take_stages(const Job& job, std::vector<api::StageInput> stages, std::span<const std::string_view> modules) {
    job_ = nullptr;
    shared_work_.clear();
    stages_ = std::move(stages);
    modules_.resize(modules.size());
    for (size_t i = 0; i < modules.size(); ++i) stages_[i].spirv = modules_[i] = words_of(modules[i]);
    job_ = &job;
  }

  CompiledOutput compile(const Job& job, const std::string& target) {
    CompiledOutput output;
    const Settings& settings = job.recipe->settings;
    api::Options options = settings.options;
    options.target = target;
    options.check_interfaces = settings.validate;
    // Printed at once, since a dump is most wanted when the compiler does not live to return.
    options.on_dump = [&](std::string_view pass, Stage stage, const std::string& text) {
      print_diagnostic(fmt::format("; {}.{} after {}\n{}\n", job.name, stage_name(stage), pass, text));
    };
    options.on_timing = [&](std::string_view pass, uint64_t time) { add_time(output.pass_times, pass, time); };

    const uint64_t start = thread_cpu_nanoseconds();
    api::SharedWork* shared = settings.targets.size() > 1 ? &shared_work_ : nullptr;
    const PipelineState state = api::with_samplers(job.recipe->state, job.recipe->samplers, target);
    const object::Pipeline pipeline = compiler_.compile(stages_, state, options, shared);
    api::store_pipeline(pipeline, elf_);
    output.product.compile_nanoseconds = thread_cpu_nanoseconds() - start;

    output.bytes = output_bytes(pipeline, {reinterpret_cast<const char*>(elf_.data()), elf_.size()}, job, target);
    for (const object::Executable& each : pipeline.executables)
      output.product.executables.push_back(figures_of(pipeline, each));
    for (const auto& each : pipeline.reflection.specialization_constants)
      output.product.specialization_ids.push_back(each.id);
    return output;
  }

  api::Compiler compiler_;
  std::vector<uint8_t> elf_;
  const Job* job_ = nullptr;  // The members below are its own.
  std::vector<std::vector<uint32_t>> modules_;
  std::vector<api::StageInput> stages_;
  api::SharedWork shared_work_;
};

std::string serve_compiler(std::string_view requests, const Subprocess::Notify& /*notify*/) {
  static BackEndServer server;
  Decoder decoder(requests);
  size_t count = 0;
  decoder.take(count);
  std::vector<CompiledOutput> outputs(count);
  for (CompiledOutput& output : outputs) output = server.serve(decoder);
  return Encoder().add(outputs).bytes();
}

std::vector<CompiledOutput> call_compiler(Subprocess& process, std::span<const CompileRequest> requests) {
  // The modules are nearly all of the message, so they are sent from where they lie.
  std::deque<std::string> encoded;
  std::vector<std::string_view> message;
  const auto add = [&](const auto&... values) {
    message.push_back(encoded.emplace_back(Encoder().add(values...).bytes()));
  };
  add(requests.size());
  for (const CompileRequest& request : requests) {
    add(address_of(*request.job), request.target, std::vector(request.stages.begin(), request.stages.end()));
    for (const api::StageInput& stage : request.stages) {
      add(stage.spirv.size_bytes());
      message.push_back(bytes_of(stage.spirv));
    }
  }
  try {
    std::vector<CompiledOutput> outputs;
    Decoder(process.call(serve_compiler, message, requests[0].job->subject())).take(outputs);
    return outputs;
  } catch (const SubprocessDied& death) {
    const bool is_own_fault = death.ending == Ending::Crashed || death.ending == Ending::OutOfStack;
    throw Error(is_own_fault ? ErrorKind::Internal : ErrorKind::BadInput, "Kiln " + describe_death(death));
  }
}

}  // namespace

std::vector<CompiledOutput> compile_in(Subprocess& process, std::span<const CompileRequest> requests) {
  if (requests.empty()) return {};
  try {
    return call_compiler(process, requests);
  } catch (...) {
    if (requests.size() == 1) return {{current_failure(requests[0].job->subject())}};
  }
  std::vector<CompiledOutput> outputs;
  for (const CompileRequest& request : requests) outputs.push_back(std::move(compile_in(process, {&request, 1})[0]));
  return outputs;
}

}  // namespace kiln::cli
