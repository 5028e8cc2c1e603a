#include "cli/bake/load.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/spelling.h"
#include "cli/input/embedded_shader.h"
#include "cli/isolated/words.h"
#include "cli/system/files.h"
#include "frontend/foreign.h"
#include "frontend/sections.h"
#include "frontend/source.h"
#include "spirv_in/translator.h"

namespace kiln::cli {
namespace {

using spirv_in::EntryPoint;

/// The stage of a `#pragma shader_stage(fragment)` line.
std::optional<Stage> stage_of_pragma(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = frontend::trim(frontend::take_line(text));
    if (!line.starts_with("#pragma") || !frontend::trim(line.substr(7)).starts_with("shader_stage")) continue;
    const size_t start = line.find('(') + 1;
    return find_stage(frontend::trim(line.substr(start, line.find(')') - start)));
  }
  return std::nullopt;
}

std::string describe(std::span<const EntryPoint> entries) {
  std::string list;
  for (const EntryPoint& entry : entries) {
    list += fmt::format("{}'{}' ({})", list.empty() ? "" : ", ", entry.name, stage_name(entry.stage));
  }
  return list.empty() ? "none" : list;
}

/// The entry points that fit the stage and the name, of which either may be absent. No two have the same stage.
std::vector<EntryPoint> choose_entry_points(const frontend::Words& words, std::optional<Stage> stage,
                                            const std::string& name) {
  const std::vector<EntryPoint> all = spirv_in::list_entry_points(words);
  std::vector<EntryPoint> chosen;
  for (const EntryPoint& entry : all) {
    if ((stage && entry.stage != stage) || (!name.empty() && entry.name != name)) continue;
    if (std::ranges::count(chosen, entry.stage, &EntryPoint::stage) != 0) {
      bad_input("choose an entry point with --entry; the module has " + describe(all));
    }
    chosen.push_back(entry);
  }
  if (chosen.empty()) {
    bad_input(fmt::format("there is no {}entry point{}; the module has {}",
                          stage ? fmt::format("{} ", stage_name(*stage)) : "",
                          name.empty() ? "" : fmt::format(" '{}'", name), describe(all)));
  }
  return chosen;
}

class Loader {
 public:
  Loader(const Job& job, Subprocess& process, SharedModules* shared, std::vector<Input>& inputs)
      : job_(job), settings_(job.recipe->settings), process_(process), shared_(shared), inputs_(inputs) {}

  void add(const ShaderFile& file) {
    const std::optional<Stage> stage = file.stage ? file.stage : settings_.stage;
    const std::string name = input_name(file.path);
    if (!file.unsupported.empty() && !file.stage)
      frontend::fail({name}, fmt::format("{} is not supported", file.unsupported));
    const Source source = read(file, name);
    if (source.language != Language::Glsl) return add_module(source, stage, shared_);

    frontend::GlslOptions options{.include_folders = settings_.glsl.include_folders};
    options.on_include = [&](const std::string& path, const std::string* bytes) {
      note(Input{path, bytes != nullptr ? digest_of(*bytes) : Digest()});
    };
    const std::vector<Stage> stages = stages_of_glsl(source.bytes, name, stage, options);
    // What is shared is one module for each file.
    for (const Stage each : stages) add_module(source, each, stages.size() == 1 ? shared_ : nullptr);
  }

  LoadedPipeline finish() { return std::move(result_); }

 private:
  struct Source {
    const ShaderFile& file;
    const std::string& name;
    std::string bytes;
    Digest digest;
    Language language = file.language;
  };

  Source read(const ShaderFile& file, const std::string& name) {
    Source source{file, name};
    if (file.embedded) {
      source.bytes = api::in_stage({.name = name}, file.embedded->read);
      return source;
    }
    if (file.path != "-") inputs_.push_back({file.path});
    source.bytes = read_input(file.path);
    source.digest = digest_of(source.bytes);
    if (file.path != "-") inputs_.back().digest = source.digest;
    if (frontend::is_spirv_binary(source.bytes)) source.language = Language::Binary;
    return source;
  }

  void add_module(const Source& source, std::optional<Stage> stage, SharedModules* shared) {
    const ShaderFile& file = source.file;
    const frontend::Words& words = result_.modules.emplace_back(load(source, stage, shared));
    // A binary in the host's byte order has been hashed already, as a file.
    const bool is_as_read = !source.digest.is_absent() && source.language == Language::Binary &&
                            source.bytes.starts_with(bytes_of(std::span(words).first(1)));
    result_.digests.push_back(is_as_read ? source.digest : digest_of(words));
    api::StageInput input{.spirv = words, .specializations = job_.constants(), .name = source.name};
    if (file.embedded) {
      input.specializations = file.embedded->constants;
      input.required_subgroup_size = file.embedded->subgroup_size;
    }
    const std::string& entry_point = file.entry_point.empty() ? settings_.entry_point : file.entry_point;
    for (const EntryPoint& entry :
         api::in_stage(input, [&] { return choose_entry_points(words, stage, entry_point); })) {
      input.stage = entry.stage;
      input.entry_point = entry.name;
      result_.stages.push_back(input);
    }
  }

  frontend::Words load(const Source& source, std::optional<Stage> stage, SharedModules* shared) {
    FrontEnd front_end(process_, job_, source.name, source.bytes);
    const auto make = [&] { return translate(front_end, source, stage); };
    Module module;
    try {
      module = shared != nullptr ? shared->get(source.file, source.digest, front_end, make) : make();
    } catch (...) {
      note(front_end.reading());
      throw;
    }
    note(module.reading);
    for (const PassTime& time : front_end.times()) add_time(result_.front_end_times, time.pass, time.nanoseconds);
    if (!module.warnings.empty()) result_.warnings += module.warnings + "\n";
    return std::move(module.words);
  }

  void note(const Input& input) {
    if (std::ranges::find(inputs_, input) == inputs_.end()) inputs_.push_back(input);
  }

  void note(const Reading& reading) {
    for (const Input& input : reading.includes) note(input);
    result_.has_absolute_include |= reading.has_absolute_include;
  }

  /// GLSL has a stage.
  Module translate(FrontEnd& front_end, const Source& source, std::optional<Stage> stage) {
    if (source.language == Language::Assembly) return front_end.assemble();
    Module module = source.language == Language::Binary ? Module{frontend::read_binary(source.bytes, source.name)}
                                                        : front_end.compile_glsl(*stage);
    if (!settings_.validate) return module;
    if (shared_ != nullptr) {
      shared_->validate(module.words, front_end);
    } else {
      front_end.validate(module.words);
    }
    return module;
  }

  const Job& job_;
  const Settings& settings_;
  Subprocess& process_;
  SharedModules* shared_;
  std::vector<Input>& inputs_;
  LoadedPipeline result_;
};

}  // namespace

std::vector<Stage> stages_of_glsl(std::string_view bytes, const std::string& name, std::optional<Stage> stage,
                                  const frontend::GlslOptions& options) {
  if (frontend::extension_of(name) == "hlsl") frontend::refuse_if_foreign("", name);
  if (stage) return {*stage};
  const std::string text = frontend::decode_text(bytes, name);
  if (const std::optional<Stage> named = stage_of_pragma(text)) return {*named};
  std::vector<Stage> stages = frontend::Sections(text, name, options).stages();
  if (!stages.empty()) return stages;
  frontend::refuse_if_foreign(bytes, name);
  frontend::fail({name}, fmt::format("the stage is unknown: give --stage, or end the file's name with one of {}",
                                     api::join(kStageNames)));
}

LoadedPipeline load_stages(const Job& job, Subprocess& process, std::vector<Input>& inputs, SharedModules* shared) {
  if (!job.refusal.empty()) throw frontend::SourceError(job.refusal);
  Loader loader(job, process, shared, inputs);
  // One stage's mistakes must not hide the next one's.
  Mistakes mistakes;
  for (const ShaderFile& file : job.files) mistakes.attempt([&] { loader.add(file); });
  mistakes.raise();
  return loader.finish();
}

LoadedPipeline load_pipeline(const Job& job, Subprocess& process, std::vector<Input>& inputs, SharedModules* shared) {
  LoadedPipeline loaded = load_stages(job, process, inputs, shared);
  api::arrange_stages(loaded.stages);
  return loaded;
}

}  // namespace kiln::cli
