#include "cli/bake/ninja.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "cli/bake/build.h"
#include "cli/bake/output.h"
#include "cli/input/specialization.h"
#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kFirstLine = "# Written by kiln bake --emit-ninja.";

std::string absolute(const std::string& path) { return fs::current_path() / path; }

std::string escape(std::string_view text, bool is_path) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '\n' || letter == '\r')
      bad_input(fmt::format("Ninja cannot take the line break in {}", json_string(text)));
    if (letter == '$' || (is_path && (letter == ' ' || letter == ':'))) escaped += '$';
    escaped += is_path && letter == '|' ? std::string("${pipe}") : std::string(1, letter);
  }
  return escaped;
}

std::string ninja_path(const std::string& path) { return escape(absolute(path), true); }

std::string quote_for_shell(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-+=/.,:").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::string command_text(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + quote_for_shell(word);
  return escape(text, false);
}

void add_option(Words& words, const char* name, const std::string& value) { words.insert(words.end(), {name, value}); }

/// All of a compile's arguments but for its target and its output.
Words compile_words(const Job& job, const Arguments& arguments) {
  const Settings settings = job.settings();
  Words words;
  for (const ShaderFile& file : job.files) {
    if (file.entry_point.empty() && !settings.stage && file.stage == classify(file.path).stage) {
      words.push_back(absolute(file.path));
    } else {
      add_option(
          words, "--shader",
          fmt::format("{}:{}={}", file.stage ? stage_name(*file.stage) : "", file.entry_point, absolute(file.path)));
    }
  }
  words.push_back("--name=" + job.name);
  for (const std::string& define : settings.glsl.defines) add_option(words, "-D", define);
  for (const std::string& folder : settings.glsl.include_folders) add_option(words, "-I", absolute(folder));
  for (const api::Specialization& each : settings.specializations)
    add_option(words, "--spec", spell_specialization(each));
  if (settings.state_file == "-") bad_input("a Ninja file cannot read its state from standard input");
  if (!settings.state_file.empty()) add_option(words, "--state", absolute(settings.state_file));
  if (!settings.state_text.empty()) add_option(words, "--state", settings.state_text);
  for (size_t i = 0; i < kBudgetKeys.size(); ++i) {
    if (const auto& limit = settings.budget[i])
      add_option(words, "--budget", fmt::format("{}={}", kBudgetKeys[i].name, *limit));
  }
  words.insert(words.end(), settings.spelled.begin(), settings.spelled.end());
  if (!arguments.cache_folder.empty()) {
    add_option(words, "--cache", absolute(arguments.cache_folder));
    add_option(words, "--cache-size", std::to_string(arguments.cache_bytes));
  }
  return words;
}

/// Before 1.12, Ninja splits a depfile's paths at quotes, so inputs are listed in the manner of Microsoft's compiler.
/// But from such a list Ninja drops the paths that look like that compiler's own.
std::string dependency_lines(std::string edges) {
  for (char& letter : edges) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (edges.find("program files") == std::string::npos && edges.find("microsoft visual studio") == std::string::npos) {
    return fmt::format(" --show-inputs\n  deps = msvc\n  msvc_deps_prefix = {}\n", kInputPrefix);
  }
  return " -MD\n  deps = gcc\n  depfile = $out.d\n";
}

/// Ninja remakes its own file if an edge names that as its command line does, which `ninja -C` does by its bare name.
std::string regeneration(const Plan& plan, const Arguments& arguments, const std::string& kiln) {
  const std::string file = arguments.ninja_file.value_or("-");
  if (plan.manifest.empty() || file == "-") return {};
  return fmt::format(
      "rule kiln_emit\n  command = cd {} && $kiln {}\n  description = Reading the manifest\n  generator = 1\n\n"
      "build {}: kiln_emit {} | {}\n\n",
      command_text({fs::current_path()}), command_text(arguments.command_line),
      escape(file.substr(folder_of(file).size()), true), ninja_path(plan.manifest), ninja_path(kiln));
}

}  // namespace

std::string ninja_text(const Plan& plan, const Arguments& arguments) {
  const std::string file = arguments.ninja_file.value_or("-");
  if (const std::string old = read_if_present(file).value_or(""); !old.empty() && !old.starts_with(kFirstLine)) {
    frontend::fail({file}, "Kiln did not write this file, and will not replace it; give --emit-ninja another name");
  }
  const std::string kiln = fs::read_symlink("/proc/self/exe");
  std::string edges, outputs;
  for (const Job& job : plan.jobs) {
    const std::string words = command_text(compile_words(job, arguments));
    std::string inputs;
    for (const ShaderFile& file : job.files) inputs += " " + ninja_path(file.path);
    for (const std::string& target : job.recipe->settings.targets) {
      const std::string output = output_path(arguments, job.name, target);
      edges +=
          fmt::format("build {}: kiln_compile{} | {}\n  arguments = {} --target {}\n  name = {}/{}\n",
                      ninja_path(output), inputs, ninja_path(kiln), words, target, target, escape(job.name, false));
      outputs += " $\n    " + ninja_path(output);
    }
  }
  return fmt::format(
      "{}\nninja_required_version = 1.10\npipe = |\nkiln = {}\n\n"
      "rule kiln_compile\n  command = $kiln compile $arguments -o $out{}  description = Compiling $name\n\n"
      "{}{}\nbuild kiln_shaders: phony{}\n\ndefault kiln_shaders\n",
      kFirstLine, command_text({kiln}), dependency_lines(edges), regeneration(plan, arguments, kiln), edges, outputs);
}

}  // namespace kiln::cli
