// VK_KHR_pipeline_executable_properties. The statistics have RADV's names, so that tools can compare the two.
#include "isa/object/elf.h"
#include "vulkan/driver/pipelines/pipeline.h"

namespace kiln::vk {
namespace {

struct Statistic {
  std::string_view name;
  std::string_view description;
  uint64_t value;
};

auto statistics_of(const object::Executable& executable) {
  const object::Statistics& figures = executable.statistics;
  return std::to_array<Statistic>({
      {"SGPRs", "Scalar registers of a wave", executable.sgprs},
      {"VGPRs", "Vector registers of a wave", executable.vgprs},
      {"Spilled SGPRs", "Scalar values kept in lanes of vector registers", figures.spilled_sgprs},
      {"Spilled VGPRs", "Vector values kept in scratch memory", figures.spilled_vgprs},
      {"Code size", "Bytes of instructions", executable.code.size() * 4},
      {"LDS size", "Bytes of shared memory of a workgroup", executable.lds_bytes},
      {"Scratch size", "Bytes of scratch memory of a wave", uint64_t{executable.scratch_bytes} * executable.wave_size},
      {"Subgroups per SIMD", "Waves that can be resident at once", figures.max_waves},
      {"Instructions", "Static count", figures.instructions},
      {"Latency", "Estimated cycles of one wave", figures.cycles},
      {"Spills", "Instructions that spill", figures.spills},
      {"Fills", "Instructions that fill", figures.fills},
  });
}

void describe(const object::Pipeline& pipeline, const object::Executable& executable,
              VkPipelineExecutablePropertiesKHR& out) {
  constexpr std::string_view kNames[] = {
      "Vertex", "Tessellation Control", "Tessellation Evaluation", "Geometry", "Fragment", "Compute"};
  std::string name;
  out.stages = 0;
  for (const object::EntryPoint& entry_point : pipeline.reflection.entry_points) {
    if (entry_point.runs_as != executable.stage) continue;
    const auto stage = static_cast<uint32_t>(entry_point.stage);
    out.stages |= 1u << stage;
    name.append(name.empty() ? "" : " + ").append(kNames[stage]);
  }
  set_string(out.name, name + " Shader");
  set_string(out.description, object::symbol_name(executable.stage));
  out.subgroupSize = executable.wave_size;
}

VkResult list_executables(VkDevice, const VkPipelineInfoKHR* info, uint32_t* count,
                          VkPipelineExecutablePropertiesKHR* out) {
  const object::Pipeline& pipeline = info->pipeline->object;
  return enumerate(pipeline.executables.size(), count, out,
                   [&](auto& item, uint32_t i) { describe(pipeline, pipeline.executables[i], item); });
}

VkResult list_statistics(VkDevice, const VkPipelineExecutableInfoKHR* info, uint32_t* count,
                         VkPipelineExecutableStatisticKHR* out) {
  const auto statistics = statistics_of(info->pipeline->object.executables[info->executableIndex]);
  return enumerate(statistics.size(), count, out, [&](auto& item, uint32_t i) {
    set_string(item.name, statistics[i].name);
    set_string(item.description, statistics[i].description);
    item.format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
    item.value.u64 = statistics[i].value;
  });
}

/// False if the text was cut short.
bool give_text(const std::string& text, VkPipelineExecutableInternalRepresentationKHR& out) {
  out.isText = true;
  out.dataSize = out.pData ? std::min(out.dataSize, text.size() + 1) : text.size() + 1;
  if (auto* to = static_cast<char*>(out.pData); to && out.dataSize != 0) to[text.copy(to, out.dataSize - 1)] = '\0';
  return out.dataSize > text.size();
}

VkResult list_representations(VkDevice device, const VkPipelineExecutableInfoKHR* info, uint32_t* count,
                              VkPipelineExecutableInternalRepresentationKHR* out) {
  object::Pipeline alone = info->pipeline->object;
  alone.executables = {info->pipeline->object.executables[info->executableIndex]};
  const std::string text = device->compiler->disassemble(object::write_elf(alone));
  bool whole = true;
  const VkResult result = enumerate(1, count, out, [&](auto& item, uint32_t) {
    set_string(item.name, "Assembly");
    set_string(item.description, "The machine code, in LLVM's syntax");
    whole = give_text(text, item);
  });
  return whole ? result : VK_INCOMPLETE;
}

}  // namespace

CommandTable executable_commands() {
  return {
      KILN_COMMAND(vkGetPipelineExecutablePropertiesKHR, list_executables),
      KILN_COMMAND(vkGetPipelineExecutableStatisticsKHR, list_statistics),
      KILN_COMMAND(vkGetPipelineExecutableInternalRepresentationsKHR, list_representations),
  };
}

}  // namespace kiln::vk
