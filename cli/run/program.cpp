#include "cli/run/program.h"

#include <fmt/core.h>

#include <bit>

#include "cli/run/formats/numbers.h"
#include "cli/run/inputs/full_screen.h"
#include "vulkan/shared/specialize.h"

namespace kiln::cli::run {
namespace {

void specialize_shaders(std::span<Shader> shaders, const Variable& constant, const Number& value) {
  std::array<uint8_t, sizeof(uint64_t)> bytes{};
  store_number(constant.type.scalar, bytes.data(), value);
  const VkSpecializationMapEntry entry{constant.constant_id, 0, bytes.size()};
  for (Shader& shader : shaders) {
    if (const char* obstacle = vk::specialize(shader.words, {1, &entry, bytes.size(), bytes.data()}))
      bad_input(obstacle);
  }
}

Number number_of(const api::Specialization& given) {
  if (given.kind == api::Specialization::Kind::Real) return Number::of(std::bit_cast<double>(given.value));
  return {static_cast<double>(static_cast<int64_t>(given.value)), given.value};
}

/// Constants come before all else, since they may decide the length of an array or the size of a workgroup.
void set_constants(std::span<Shader> shaders, std::span<const api::Specialization> by_id, const RunSettings& settings,
                   std::vector<std::string>& notes) {
  const Interface constants = reflect_constants(shaders);
  for (const api::Specialization& given : by_id) {
    const auto constant = std::ranges::find(constants.variables, given.id, &Variable::constant_id);
    if (constant == constants.variables.end()) {
      notes.push_back(fmt::format("--spec {}: no shader has this constant_id", given.id));
      continue;
    }
    Request{{Action::Set, "--spec", std::to_string(given.id)}}.blame(
        [&] { specialize_shaders(shaders, *constant, number_of(given)); });
  }
  for (const Assignment& assignment : settings.assignments) {
    if (assignment.action != Action::Set) continue;
    for (const Named& named : find_named(constants, assignment.name, [](const Variable&) { return true; }))
      Request{assignment}.blame([&] { specialize_shaders(shaders, *named.variable, parse_number(assignment.value)); });
  }
}

}  // namespace

Program::Program(const LoadedPipeline& loaded, const RunSettings& settings, const std::string& output) {
  for (const api::StageInput& stage : loaded.stages)
    shaders.push_back({stage.stage, {stage.spirv.begin(), stage.spirv.end()}, stage.entry_point, stage.name});
  set_constants(shaders, loaded.stages.front().specializations, settings, notes);
  interface = reflect(shaders);
  requests = resolve_requests(interface, settings, output);
  if (shaders.front().stage != Stage::Fragment) return;

  const std::vector<Feed> feeds = choose_feeds(interface, requests, false);
  if (const std::string guesses = describe_guesses(feeds); !guesses.empty()) notes.push_back(guesses);
  shaders.insert(shaders.begin(), full_screen_shader(feeds));
}

std::vector<api::StageInput> Program::stage_inputs() const {
  std::vector<api::StageInput> inputs;
  for (const Shader& shader : shaders)
    inputs.push_back({shader.stage, shader.words, shader.entry_point, {}, 0, shader.name});
  return inputs;
}

}  // namespace kiln::cli::run
