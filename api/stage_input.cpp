#include "api/stage_input.h"

#include <fmt/core.h>

#include <algorithm>

namespace kiln::api {

void arrange_stages(std::span<StageInput> stages) {
  if (stages.empty()) bad_input("a pipeline needs at least one shader");
  std::ranges::stable_sort(stages, {}, [](const StageInput& input) { return pipeline_position(input.stage); });
  if (const auto twin = std::ranges::adjacent_find(stages, {}, &StageInput::stage); twin != stages.end()) {
    bad_input(fmt::format("{} and {} are both {} shaders, and a pipeline takes one of each stage", twin[0].name,
                          twin[1].name, stage_name(twin->stage)));
  }
  if (stages.size() > 1 && stages.back().stage == Stage::Compute) {
    bad_input(fmt::format("the compute shader {} cannot share a pipeline with {}", stages.back().name, stages[0].name));
  }
  const auto has = [&](Stage stage) { return std::ranges::find(stages, stage, &StageInput::stage) != stages.end(); };
  for (const StageInput& input : stages) {
    if (!has_trait(input.stage, stage_trait::kArrayedInputs)) continue;
    const Stage partner = input.stage == Stage::TessControl ? Stage::TessEval : Stage::TessControl;
    const Stage needed = input.stage == Stage::Geometry || !has(Stage::Vertex) ? Stage::Vertex : partner;
    if (!has(needed)) {
      bad_input(fmt::format("the {} shader {} cannot be compiled without the pipeline's {} shader",
                            stage_name(input.stage), input.name, stage_name(needed)));
    }
  }
}

std::string describe(const Error& error, std::string_view pipeline_name) {
  const auto* in_shader = dynamic_cast<const StageError*>(&error);
  const std::string_view name = in_shader != nullptr ? in_shader->name() : pipeline_name;
  return fmt::format("{}{}{}error: {}", name, name.empty() ? "" : ": ",
                     error.kind() == ErrorKind::Internal ? "internal " : "", error.what());
}

}  // namespace kiln::api
