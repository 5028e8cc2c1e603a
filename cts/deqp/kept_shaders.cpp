#include "cts/deqp/kept_shaders.h"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "cts/deqp/shell.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr const char* kManifests[] = {"kiln-capture.json", "kiln-refused.json"};
constexpr const char* kLog = "log.qpa";

/// Those of KILN_OPTIONS that a capture does not record, each after a space.
std::string other_options() {
  const char* given = std::getenv("KILN_OPTIONS");
  std::istringstream words(std::regex_replace(given ? given : "", std::regex(R"(--(target|wave)[\s=]+\S+)"), ""));
  std::string options;
  for (std::string word; words >> word;) options += " " + shell_word(word);
  return options;
}

std::string compile_command(const std::filesystem::path& folder, const nlohmann::json& pipeline) {
  const std::string state_path = folder / (pipeline.at("name").get<std::string>() + ".state.json");
  nlohmann::json state = pipeline.at("state");
  state["version"] = 1;
  if (!(std::ofstream(state_path) << state.dump(2) << std::endl)) bad_input("cannot write " + state_path);

  std::string command = "kiln compile -S" + other_options();
  if (pipeline.contains("targets")) command += " --target " + shell_word(pipeline["targets"].at(0).get<std::string>());
  if (pipeline.contains("options")) command += " --wave " + pipeline["options"].at("wave").dump();
  command += " --state " + shell_word(state_path);
  for (const nlohmann::json& stage : pipeline.at("stages")) {
    const std::string file = folder / stage.at("file").get<std::string>();
    const std::string entry = stage.at("entry");
    command += entry == "main" ? " " + shell_word(file) : " --shader " + shell_word(":" + entry + "=" + file);
  }
  return command;
}

}  // namespace

std::string keep_shaders_in(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  // These would list the pipelines of an earlier run, too.
  for (const char* manifest : kManifests) std::filesystem::remove(folder / manifest);
  for (const char* variable : {"KILN_CAPTURE", "KILN_LAYER_CAPTURE"}) setenv(variable, folder.c_str(), 1);
  return folder / kLog;
}

std::string describe_kept_shaders(const std::filesystem::path& folder) {
  std::string commands;
  for (const char* name : kManifests) {
    if (!std::filesystem::exists(folder / name)) continue;
    const nlohmann::json manifest = nlohmann::json::parse(frontend::read_file(folder / name));
    for (const nlohmann::json& pipeline : manifest.at("pipelines"))
      commands += compile_command(folder, pipeline) + "\n";
  }
  return fmt::format("the whole log is {}\n{}", (folder / kLog).string(),
                     commands.empty() ? "no pipeline reached Kiln\n" : commands);
}

}  // namespace kiln::cts
