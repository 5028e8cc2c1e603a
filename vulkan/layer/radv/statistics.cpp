#include "vulkan/layer/radv/statistics.h"

#include <string_view>

namespace kiln::layer {
namespace {

/// RADV's name, and the log's.
constexpr std::pair<std::string_view, const char*> kStatisticNames[] = {{"Instructions", "instructions"},
                                                                        {"Code size", "code_bytes"},
                                                                        {"SGPRs", "sgprs"},
                                                                        {"VGPRs", "vgprs"},
                                                                        {"Spilled SGPRs", "spilled_sgprs"},
                                                                        {"Spilled VGPRs", "spilled_vgprs"},
                                                                        {"LDS size", "lds_bytes"},
                                                                        {"Scratch size", "scratch_bytes"},
                                                                        {"Subgroups per SIMD", "max_waves"}};

template <class Item>
std::vector<Item> list_of(VkStructureType type, VkDevice device, auto query, const auto& subject) {
  uint32_t count = 0;
  query(device, &subject, &count, nullptr);
  std::vector<Item> items(count, Item{type});
  query(device, &subject, &count, items.data());
  items.resize(count);
  return items;
}

}  // namespace

std::vector<StageFigures> radv_statistics(const NextDevice& next, VkPipeline pipeline) {
  const auto executables = list_of<VkPipelineExecutablePropertiesKHR>(
      KILN_TYPE(PIPELINE_EXECUTABLE_PROPERTIES_KHR), next.handle, next.GetPipelineExecutablePropertiesKHR,
      VkPipelineInfoKHR{KILN_TYPE(PIPELINE_INFO_KHR), nullptr, pipeline});
  std::vector<StageFigures> stages;
  for (uint32_t n = 0; n < executables.size(); ++n) {
    const auto statistics = list_of<VkPipelineExecutableStatisticKHR>(
        KILN_TYPE(PIPELINE_EXECUTABLE_STATISTIC_KHR), next.handle, next.GetPipelineExecutableStatisticsKHR,
        VkPipelineExecutableInfoKHR{KILN_TYPE(PIPELINE_EXECUTABLE_INFO_KHR), nullptr, pipeline, n});
    const uint32_t wave_size = executables[n].subgroupSize;
    StageFigures& stage = stages.emplace_back(StageFigures{executables[n].stages});
    for (const auto& [name, key] : kStatisticNames) {
      for (const VkPipelineExecutableStatisticKHR& each : statistics) {
        if (each.name != name) continue;
        // RADV gives the scratch of a wave, and the log that of a lane.
        stage.figures.emplace_back(key, each.value.u64 / (name == "Scratch size" ? wave_size : 1));
      }
    }
    stage.figures.emplace_back("wave_size", wave_size);
  }
  return stages;
}

}  // namespace kiln::layer
