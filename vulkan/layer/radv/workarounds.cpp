// An entry's ranges of versions and its checksum are taken to match, and no entry turns an option off again. Both err
// towards RADV's code.
#include "vulkan/layer/radv/workarounds.h"

#include <regex.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "vulkan/layer/settings.h"
#include "vulkan/shared/files.h"

namespace kiln::layer {
namespace {

namespace fs = std::filesystem;

constexpr const char* kShaderOptions[] = {"radv_clear_lds",
                                          "radv_disable_shrink_image_store",
                                          "radv_disable_sinking_load_input_fs",
                                          "radv_enable_mrt_output_nan_fixup",
                                          "radv_force_nan_preserve_min_max",
                                          "radv_invariant_geom",
                                          "radv_lower_terminate_to_discard",
                                          "radv_split_fma",
                                          "radv_ssbo_non_uniform",
                                          "radv_tex_non_uniform",
                                          "vk_lower_terminate_to_discard"};

/// Mesa 25 also has two of them in RADV_DEBUG.
constexpr const char* kDebugFlags[] = {"invariantgeom", "splitfma"};

std::vector<fs::path> drirc_files() {
  const std::string folder = environment("DRIRC_CONFIGDIR");
  std::vector<fs::path> files = {environment("HOME") + "/.drirc"};
  if (folder.empty()) files.emplace_back("/etc/drirc");
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "/usr/share/drirc.d" : folder, ignored)) {
    if (entry.path().extension() == ".conf") files.push_back(entry.path());
  }
  return files;
}

std::optional<std::string> attribute(std::string_view tag, std::string_view name) {
  constexpr std::string_view kSpace = " \t\r\n";
  for (size_t equals = tag.find('='); equals != std::string_view::npos; equals = tag.find('=')) {
    const size_t open = tag.find_first_of("\"'", equals);
    const size_t close = open == std::string_view::npos ? open : tag.find(tag[open], open + 1);
    if (close == std::string_view::npos) break;
    std::string_view key = tag.substr(0, equals);
    key = key.substr(0, key.find_last_not_of(kSpace) + 1);
    if (key.substr(key.find_last_of(kSpace) + 1) == name) return std::string(tag.substr(open + 1, close - open - 1));
    tag.remove_prefix(close + 1);
  }
  return std::nullopt;
}

/// Under Wine, the program's path has backslashes.
std::string executable_name() {
  const std::string path = program_invocation_name;
  return path.substr(path.find_last_of("/\\") + 1);
}

bool allows_name(std::string_view tag, std::string_view key, const std::string& name) {
  const std::optional<std::string> pattern = attribute(tag, key);
  regex_t expression;
  if (!pattern || regcomp(&expression, pattern->c_str(), REG_EXTENDED | REG_NOSUB) != 0) return true;
  const bool matches = regexec(&expression, name.c_str(), 0, nullptr, 0) == 0;
  regfree(&expression);
  return matches;
}

/// `entry` is an application or engine tag.
bool applies(std::string_view entry, const ProgramNames& program) {
  const std::string executable = executable_name();
  return attribute(entry, "executable").value_or(executable) == executable &&
         allows_name(entry, "executable_regexp", executable) &&
         allows_name(entry, "application_name_match", program.application) &&
         allows_name(entry, "engine_name_match", program.engine);
}

std::string workaround_in(std::string_view xml, const ProgramNames& program) {
  std::string_view entry;
  for (size_t start = xml.find('<'); start != std::string_view::npos; start = xml.find('<')) {
    xml.remove_prefix(start + 1);
    const std::string_view tag = xml.substr(0, xml.find(xml.starts_with("!--") ? "-->" : ">"));
    xml.remove_prefix(tag.size());
    if (tag.starts_with("application") || tag.starts_with("engine")) entry = tag;
    if (!tag.starts_with("option") || attribute(tag, "value") != "true") continue;
    std::string name = attribute(tag, "name").value_or("");
    if (std::ranges::count(kShaderOptions, name) != 0 && applies(entry, program)) return name;
  }
  return "";
}

}  // namespace

std::string find_shader_workaround(const ProgramNames& program) {
  for (const char* option : kShaderOptions) {
    if (environment(option) == "true") return option;
  }
  for (const char* flag : kDebugFlags) {
    if (environment("RADV_DEBUG").find(flag) != std::string::npos) return flag;
  }
  for (const fs::path& file : drirc_files()) {
    if (std::string name = workaround_in(vk::read_file(file).value_or(""), program); !name.empty()) return name;
  }
  return "";
}

}  // namespace kiln::layer
