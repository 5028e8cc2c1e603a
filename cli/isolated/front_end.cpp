#include "cli/isolated/front_end.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "cli/bake/includes.h"
#include "cli/isolated/allowance.h"
#include "cli/isolated/words.h"
#include "cli/store/encoding.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

/// A request as the subprocess sees it. The allowance runs while it lives.
class FileRequest {
 public:
  FileRequest(std::string_view request, const Subprocess::Notify& notify) : notify_(notify) {
    size_t bytes = 0;
    Decoder(request).take(job_, name, stage, bytes, input);
    allowance_.add(bytes);
  }

  [[nodiscard]] const Job& job() const { return object_at<Job>(job_); }

  frontend::GlslOptions glsl_options() {
    frontend::GlslOptions options = job().recipe->settings.glsl;
    options.defines = job().defines();
    options.on_include = [this](const std::string& path, const std::string* text) { report_include(path, text); };
    return options;
  }

  std::string name;
  Stage stage = {};
  std::string_view input;

 private:
  void report_include(const std::string& path, const std::string* text) {
    const Input include{path, text != nullptr ? digest_of(*text) : Digest()};
    if (std::ranges::count(includes_, include) != 0) return;
    // A file earns its time once, by however many paths it is reached.
    const bool is_new = text != nullptr && std::ranges::count(includes_, include.digest, &Input::digest) == 0;
    const size_t bytes = is_new ? text->size() : 0;
    includes_.push_back(include);
    allowance_.add(bytes);
    notify_(Encoder().add(path, include.digest, bytes, is_new && has_absolute_include(*text)).bytes());
  }

  const Subprocess::Notify& notify_;
  uintptr_t job_ = 0;
  Allowance allowance_{0};
  std::vector<Input> includes_;
};

std::string serve_glsl(std::string_view bytes, const Subprocess::Notify& notify) {
  FileRequest request(bytes, notify);
  const auto result = frontend::compile_glsl(request.input, request.name, request.stage, request.glsl_options());
  return Encoder().add(bytes_of(result.words), result.warnings).bytes();
}

std::string serve_preprocessor(std::string_view bytes, const Subprocess::Notify& notify) {
  FileRequest request(bytes, notify);
  const auto result = frontend::preprocess_glsl(request.input, request.name, request.stage, request.glsl_options());
  return Encoder().add(result.text, result.includes, result.warnings).bytes();
}

std::string serve_assembler(std::string_view bytes, const Subprocess::Notify& notify) {
  const FileRequest request(bytes, notify);
  const Settings& settings = request.job().recipe->settings;
  const auto words = frontend::assemble(request.input, request.name, {settings.assembly_version, settings.validate});
  return Encoder().add(bytes_of(words), "").bytes();
}

std::string serve_validator(std::string_view bytes, const Subprocess::Notify& notify) {
  const FileRequest request(bytes, notify);
  frontend::validate(words_of(request.input), request.name);
  return {};
}

/// What --time-passes calls it.
std::string_view step_of(Subprocess::Routine routine) {
  if (routine == serve_assembler) return "spirv-assembler";
  return routine == serve_validator ? "spirv-validator" : "glslang";
}

std::string cause_of(const SubprocessDied& death, std::string_view tool, size_t bytes) {
  const auto over_limit = [&](uint64_t limit, std::string_view unit, std::string_view variable) {
    return fmt::format(
        "reading it takes {} more than the limit of {} {}; look for macros, structures or arrays that multiply, or "
        "raise {}",
        tool, limit, unit, variable);
  };
  if (death.ending == Ending::OverTimeLimit) return over_limit(limits_for(bytes).seconds, "s", kSecondsVariable);
  if (death.ending == Ending::OverMemoryLimit)
    return over_limit(limits_for(bytes).mebibytes, "MiB", kMebibytesVariable);
  std::string cause = fmt::format("{} {}", tool, describe_death(death));
  if (death.ending == Ending::OutOfStack) cause += "; look for an expression or a nesting that is very deep";
  if (death.ending == Ending::Crashed) cause += " on this file; look for a mistake in what was last changed";
  return cause;
}

}  // namespace

FrontEndStopped::FrontEndStopped(const std::string& name, std::string cause)
    : SourceError(frontend::describe({name}, "error", cause)), cause_(std::move(cause)) {}

FrontEnd::FrontEnd(Subprocess& process, const Job& job, std::string name, std::string_view bytes)
    : process_(process), job_(job), name_(std::move(name)), bytes_(bytes), reading_{bytes.size()} {}

Module FrontEnd::compile_glsl(Stage stage) {
  reading_.has_absolute_include = has_absolute_include(bytes_);
  return module_of(call(serve_glsl, bytes_, stage));
}

frontend::PreprocessedGlsl FrontEnd::preprocess_glsl(Stage stage) {
  frontend::PreprocessedGlsl result;
  Decoder(call(serve_preprocessor, bytes_, stage)).take(result.text, result.includes, result.warnings);
  return result;
}

Module FrontEnd::assemble() { return module_of(call(serve_assembler, bytes_)); }

void FrontEnd::validate(std::span<const uint32_t> words) { call(serve_validator, bytes_of(words)); }

Module FrontEnd::module_of(std::string_view answer) const {
  Module module{.reading = reading_};
  std::string_view words;
  Decoder(answer).take(words, module.warnings);
  module.words = words_of(words);
  return module;
}

std::string FrontEnd::call(Subprocess::Routine routine, std::string_view input, Stage stage) {
  const auto add_include = [&](std::string_view notice) {
    Input& include = reading_.includes.emplace_back();
    size_t bytes = 0;
    bool is_absolute = false;
    Decoder(notice).take(include.path, include.digest, bytes, is_absolute);
    reading_.bytes += bytes;
    reading_.has_absolute_include |= is_absolute;
  };
  const std::string head = Encoder().add(address_of(job_), name_, stage, reading_.bytes, input.size()).bytes();
  try {
    const auto start = std::chrono::steady_clock::now();
    std::string answer = process_.call(routine, std::array<std::string_view, 2>{head, input}, name_, add_include);
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
    if (job_.recipe->settings.options.time_passes)
      add_time(times_, step_of(routine), static_cast<uint64_t>(time.count()));
    return answer;
  } catch (const SubprocessDied& death) {
    const bool is_glslang = routine == serve_glsl || routine == serve_preprocessor;
    throw FrontEndStopped(name_, cause_of(death, is_glslang ? "glslang" : "SPIRV-Tools", reading_.bytes));
  }
}

}  // namespace kiln::cli
