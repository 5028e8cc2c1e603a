#include "vulkan/layer/output/log.h"

#include <fcntl.h>

#include <array>
#include <bit>
#include <nlohmann/json.hpp>
#include <span>

#include "vulkan/shared/files.h"

namespace kiln::layer {
namespace {

const char* name_of_first(VkShaderStageFlags stages) {
  constexpr std::array kNames = {"vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute", "other"};
  return kNames[std::min<size_t>(std::countr_zero(stages), kNames.size() - 1)];
}

nlohmann::ordered_json figures_json(const std::vector<StageFigures>& stages) {
  auto list = nlohmann::ordered_json::array();
  for (const StageFigures& stage : stages) {
    list.push_back({{"stage", name_of_first(stage.stage)}});
    for (const auto& [key, value] : stage.figures) list.back()[key] = value;
  }
  return list;
}

}  // namespace

std::vector<StageFigures> kiln_statistics(const KilnPipelineProperties& pipeline) {
  std::vector<StageFigures> stages;
  for (const KilnExecutable* each : std::span(pipeline.executables, pipeline.executable_count)) {
    const KilnStatistics& statistics = *each->statistics;
    stages.push_back({each->stage_mask,
                      {{"instructions", statistics.instructions},
                       {"code_bytes", each->code_bytes},
                       {"sgprs", each->sgprs},
                       {"vgprs", each->vgprs},
                       {"spilled_sgprs", statistics.spilled_sgprs},
                       {"spilled_vgprs", statistics.spilled_vgprs},
                       {"lds_bytes", each->lds_bytes},
                       {"scratch_bytes", each->scratch_bytes},
                       {"max_waves", statistics.max_waves},
                       {"wave_size", each->wave_size}}});
  }
  return stages;
}

void append_to_log(const std::string& path, const DeviceNames& names, const LogEntry& entry) {
  std::vector<const char*> stages;
  for (VkShaderStageFlags rest = entry.stages; rest != 0; rest &= rest - 1) stages.push_back(name_of_first(rest));
  const nlohmann::ordered_json line = {{"hash", vk::hex(entry.hash)},
                                       {"stages", stages},
                                       {"code", entry.has_kilns_code ? "kiln" : "radv"},
                                       {"reason", entry.reason},
                                       {"detail", entry.detail},
                                       {"device", names.device},
                                       {"driver", names.driver},
                                       {"microseconds", entry.time / std::chrono::microseconds(1)},
                                       {"kiln", figures_json(entry.kiln)},
                                       {"radv", figures_json(entry.radv)}};
  // A message may quote a name from the shader, which need not be UTF-8.
  vk::File(path, O_WRONLY | O_APPEND)
      .append(line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

}  // namespace kiln::layer
