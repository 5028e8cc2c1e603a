#include "cli/bake/load.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/spelling.h"
#include "cli/system/files.h"
#include "frontend/source.h"
#include "spirv_in/translator.h"

namespace kiln::cli {
namespace {

using spirv_in::EntryPoint;
using Module = SharedModules::Module;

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
  Loader(const Arguments& arguments, SharedModules& shared) : arguments_(arguments), shared_(shared) {}

  void add(const ShaderFile& file, std::optional<Stage> stage) {
    const std::string name = input_name(file.path);
    if (!file.unsupported.empty()) frontend::fail({name}, fmt::format("{} is not supported", file.unsupported));
    const frontend::Words& words = result_.modules.emplace_back(load(file, name, stage));
    api::StageInput input{.spirv = words, .specializations = arguments_.specializations, .name = name};
    for (const EntryPoint& entry :
         api::in_stage(input, [&] { return choose_entry_points(words, stage, arguments_.entry_point); })) {
      input.stage = entry.stage;
      input.entry_point = entry.name;
      result_.stages.push_back(input);
    }
  }

  LoadedPipeline finish() {
    api::arrange_stages(result_.stages);
    return std::move(result_);
  }

 private:
  frontend::Words load(const ShaderFile& file, const std::string& name, std::optional<Stage> stage) {
    const std::string bytes = read_input(file.path);
    if (file.path != "-") result_.files_read.push_back(file.path);
    Module module = shared_.get(file, bytes, [&] { return translate(bytes, file.language, name, stage); });
    if (!module.warnings.empty()) result_.warnings += module.warnings + "\n";
    for (std::string& path : module.includes) {
      if (std::ranges::count(result_.files_read, path) == 0) result_.files_read.push_back(std::move(path));
    }
    return std::move(module.words);
  }

  [[nodiscard]] Module translate(std::string_view bytes, Language language, const std::string& name,
                                 std::optional<Stage> stage) const {
    if (frontend::is_spirv_binary(bytes)) language = Language::Binary;
    if (language == Language::Assembly) {
      return {frontend::assemble(bytes, name, {arguments_.assembly_version, arguments_.validate})};
    }
    Module module =
        language == Language::Binary ? Module{frontend::read_binary(bytes, name)} : translate_glsl(bytes, name, stage);
    if (arguments_.validate) frontend::validate(module.words, name);
    return module;
  }

  [[nodiscard]] Module translate_glsl(std::string_view bytes, const std::string& name,
                                      std::optional<Stage> stage) const {
    if (name.ends_with(".hlsl")) frontend::fail({name}, "HLSL is not supported; compile it to SPIR-V first");
    if (!stage) stage = stage_of_pragma(frontend::decode_text(bytes, name));
    if (!stage) {
      frontend::fail({name}, fmt::format("the stage is unknown: give --stage, or end the file's name with one of {}",
                                         api::join(kStageNames)));
    }
    return frontend::compile_glsl(bytes, name, *stage, arguments_.glsl);
  }

  const Arguments& arguments_;
  SharedModules& shared_;
  LoadedPipeline result_;
};

}  // namespace

LoadedPipeline load_pipeline(std::span<const ShaderFile> files, const Arguments& arguments, SharedModules& shared) {
  // --stage overrules a file's name only where no other file can be meant.
  const bool overruled = arguments.stage && arguments.command == Command::Compile && files.size() == 1;
  Loader loader(arguments, shared);
  for (const ShaderFile& file : files) loader.add(file, file.stage && !overruled ? file.stage : arguments.stage);
  return loader.finish();
}

}  // namespace kiln::cli
