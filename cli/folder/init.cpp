#include "cli/folder/init.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "cli/bake/guard.h"
#include "cli/input/manifest.h"
#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& item : items) text.append(text.empty() ? "" : separator).append(item);
  return text;
}

/// A folder as a manifest at `manifest` must spell it: empty, or with a closing slash.
std::string seen_from(const std::string& manifest, const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::path home = names_stream(manifest) ? fs::current_path() : fs::absolute(manifest).parent_path();
  const std::string path = fs::proximate(fs::absolute(folder), home);
  if (path == ".") return {};
  return path.ends_with('/') ? path : path + "/";
}

/// A file's name may hold what a pipeline's may not.
std::string manifest_name(std::string name) {
  const auto is_special = [](unsigned char each) {
    return each == '{' || each == '}' || each == '\\' || std::iscntrl(each) != 0;
  };
  std::ranges::replace_if(name, is_special, '_');
  return name;
}

std::string settings_text(const Arguments& arguments) {
  std::vector<std::string> folders;
  for (const std::string& folder : arguments.glsl.include_folders) {
    const std::string path = seen_from(arguments.output, folder);
    folders.push_back(json_string(path.empty() ? "." : path.substr(0, path.size() - 1)));
  }
  std::map<std::string, std::string> values;
  for (const std::string& define : arguments.glsl.defines) {
    const size_t equals = define.find('=');
    values[define.substr(0, equals)] = equals == std::string::npos ? "1" : json_string(define.substr(equals + 1));
  }
  std::vector<std::string> defines;
  for (const auto& [macro, value] : values) defines.push_back(json_string(macro) + ": " + value);

  std::string text;
  if (!folders.empty()) text += fmt::format("  \"include_paths\": [{}],\n", joined(folders));
  if (!defines.empty()) text += fmt::format("  \"defines\": {{{}}},\n", joined(defines));
  return text;
}

std::string manifest_text(const Plan& plan, const Arguments& arguments) {
  const std::string root = seen_from(arguments.output, plan.root);
  std::vector<std::string> pipelines;
  for (const Job& job : plan.jobs) {
    std::vector<ShaderFile> files = job.files;
    std::ranges::stable_sort(files, {},
                             [](const ShaderFile& file) { return file.stage ? pipeline_position(*file.stage) : 0; });
    std::vector<std::string> stages;
    for (const ShaderFile& file : files) stages.push_back(json_string(root + file.path.substr(plan.root.size())));
    pipelines.push_back(
        fmt::format(R"(    {{"name": {}, "stages": [{}]}})", json_string(manifest_name(job.name)), joined(stages)));
  }
  return fmt::format("{{\n  \"version\": 1,\n{}  \"pipelines\": [\n{}\n  ]\n}}\n", settings_text(arguments),
                     joined(pipelines, ",\n"));
}

}  // namespace

void write_manifest(const Plan& plan, const Arguments& arguments) {
  const std::string& path = arguments.output;
  if (!arguments.force && !names_stream(path) && file_replaced_by(path))
    frontend::fail({path}, "the file exists; give --force to replace it, or another name with -o");
  const std::string text = manifest_text(plan, arguments);
  OutputGuard(plan, arguments).write(path, text);
  // What a manifest forbids and a folder does not, such as names that differ only by case, is shown where to mend it.
  parse_manifest(text, path);
  if (arguments.quiet || names_stream(path)) return;
  write_output("-", fmt::format("Wrote {0}, with {1} pipeline{2}. To bake it: kiln bake {0} -o baked\n", path,
                                plan.jobs.size(), plan.jobs.size() == 1 ? "" : "s"));
}

}  // namespace kiln::cli
