#include "cli/load.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/spelling.h"
#include "cli/files.h"
#include "cli/module_outline.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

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

/// The entry points that fit the stage and the name, of which either may be absent. No two have the same stage.
std::vector<EntryPoint> choose_entry_points(const frontend::Words& words, std::optional<Stage> stage,
                                            const std::string& entry_name, const std::string& file) {
  const std::vector<EntryPoint> all = outline(words).entry_points;
  if (all.empty()) frontend::fail({file}, "the module has no entry point, or is damaged before its first");
  const auto refuse = [&](std::string_view cause) {
    std::string list;
    for (const EntryPoint& entry : all) {
      list += fmt::format("{}'{}' ({})", list.empty() ? "" : ", ", entry.name,
                          entry.stage ? stage_name(*entry.stage) : "a stage that is not supported");
    }
    frontend::fail({file}, fmt::format("{}; the module has {}", cause, list));
  };

  std::vector<EntryPoint> chosen;
  for (const EntryPoint& entry : all) {
    if ((stage && entry.stage != stage) || (!entry_name.empty() && entry.name != entry_name)) continue;
    if (!entry.stage) refuse("mesh, task, ray tracing and OpenCL stages are not supported");
    if (std::ranges::count(chosen, entry.stage, &EntryPoint::stage) != 0) refuse("choose an entry point with --entry");
    chosen.push_back(entry);
  }
  if (chosen.empty()) {
    refuse(fmt::format("there is no {}entry point{}", stage ? fmt::format("{} ", stage_name(*stage)) : "",
                       entry_name.empty() ? "" : fmt::format(" '{}'", entry_name)));
  }
  return chosen;
}

class Loader {
 public:
  explicit Loader(const Arguments& arguments) : arguments_(arguments) {}

  void add(const ShaderFile& file, std::optional<Stage> stage) {
    const std::string name = input_name(file.path);
    if (!file.unsupported.empty()) frontend::fail({name}, fmt::format("{} is not supported", file.unsupported));
    const frontend::Words& words = result_.modules.emplace_back(translate(file, name, stage));
    for (EntryPoint& entry : choose_entry_points(words, stage, arguments_.entry_point, name)) {
      result_.stages.push_back({.stage = *entry.stage,
                                .spirv = words,
                                .entry_point = std::move(entry.name),
                                .specializations = arguments_.specializations,
                                .name = name});
    }
  }

  LoadedPipeline finish() {
    api::arrange_stages(result_.stages);
    return std::move(result_);
  }

 private:
  frontend::Words translate(const ShaderFile& file, const std::string& name, std::optional<Stage> stage) {
    const std::string bytes = read_input(file.path);
    if (file.path != "-") result_.files_read.push_back(file.path);
    const Language language = frontend::is_spirv_binary(bytes) ? Language::Binary : file.language;
    if (language == Language::Assembly) {
      return frontend::assemble(bytes, name, {arguments_.assembly_version, arguments_.validate});
    }
    frontend::Words words =
        language == Language::Binary ? frontend::read_binary(bytes, name) : translate_glsl(bytes, name, stage);
    if (arguments_.validate) frontend::validate(words, name);
    return words;
  }

  frontend::Words translate_glsl(std::string_view bytes, const std::string& name, std::optional<Stage> stage) {
    if (name.ends_with(".hlsl")) frontend::fail({name}, "HLSL is not supported; compile it to SPIR-V first");
    if (!stage) stage = stage_of_pragma(frontend::decode_text(bytes, name));
    if (!stage) {
      frontend::fail({name}, fmt::format("the stage is unknown: give --stage, or end the file's name with one of {}",
                                         api::join(kStageNames)));
    }
    frontend::GlslResult glsl = frontend::compile_glsl(bytes, name, *stage, arguments_.glsl);
    if (!glsl.warnings.empty()) result_.warnings += glsl.warnings + "\n";
    for (std::string& path : glsl.includes) {
      if (std::ranges::count(result_.files_read, path) == 0) result_.files_read.push_back(std::move(path));
    }
    return std::move(glsl.words);
  }

  const Arguments& arguments_;
  LoadedPipeline result_;
};

}  // namespace

LoadedPipeline load_pipeline(std::span<const ShaderFile> files, const Arguments& arguments) {
  // --stage overrules a file's name only where no other file can be meant.
  const bool overruled = arguments.stage && arguments.command == Command::Compile && files.size() == 1;
  Loader loader(arguments);
  for (const ShaderFile& file : files) loader.add(file, file.stage && !overruled ? file.stage : arguments.stage);
  return loader.finish();
}

}  // namespace kiln::cli
