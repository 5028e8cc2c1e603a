// Creates pipelines: from a cache or through the compiler, and in both cases from the ELF file alone.
#include "vulkan/driver/pipelines/pipeline.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <fstream>

#include "isa/object/elf.h"
#include "vulkan/driver/pipelines/cache.h"

namespace kiln::vk {

struct ShaderModule {
  ShaderModule(Device&, const VkShaderModuleCreateInfo& info) : spirv(to_vector(info.pCode, info.codeSize / 4)) {}
  std::vector<uint32_t> spirv;
};

}  // namespace kiln::vk

KILN_HANDLE(ShaderModule);

namespace kiln::vk {
namespace {

void require(bool condition, std::string_view otherwise) {
  if (!condition) throw Failure(VK_ERROR_UNKNOWN, std::string(otherwise));
}

bool has_slot(const PipelineLayout& layout, const object::DescriptorSlot& assumed) {
  return std::ranges::any_of(layout.slots, [&](const object::DescriptorSlot& slot) {
    return slot.set == assumed.set && slot.binding == assumed.binding && slot.offset == assumed.offset &&
           slot.stride == assumed.stride;
  });
}

object::Pipeline load(std::span<const uint8_t> file, const enc::Chip& simulated, const PipelineLayout& layout) {
  object::ReadResult result = object::read_elf(file);
  require(result.pipeline.has_value(), result.error);
  const enc::Chip* chip = enc::find_chip(result.pipeline->target);
  require(chip && chip->instruction_set == simulated.instruction_set,
          fmt::format("the code is for {}, but the device is a {}", result.pipeline->target, simulated.name));
  require(result.pipeline->pointer_high == sim::kPointerHigh, "the code assumes another high half of its pointers");
  for (const object::DescriptorSlot& slot : result.pipeline->descriptor_layout)
    require(has_slot(layout, slot), "the code assumes another descriptor layout than the driver's");
  return std::move(*result.pipeline);
}

/// Saves the file in the folder that KILN_DUMP_ELF names, if any, for `kiln disasm` and `kiln inspect`.
void dump(std::span<const uint8_t> elf, const Device& device, const PipelineSource& source) {
  const char* folder = std::getenv("KILN_DUMP_ELF");
  if (!folder) return;
  const std::string path = fmt::format("{}/{:016x}.elf", folder, cache_key(source, device.options)[0]);
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(elf.data()), static_cast<std::streamsize>(elf.size()));
  require(file.flush().good(), "KILN_DUMP_ELF: cannot write " + path);
}

/// The code may stand in the chain, in place of a module.
std::span<const uint32_t> spirv_of(const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module) return stage.module->spirv;
  const auto* code = find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  return code ? std::span(code->pCode, code->codeSize / 4) : std::span<const uint32_t>();
}

PipelineSource source_of(const Device& device, const auto& info,
                         std::span<const VkPipelineShaderStageCreateInfo> stages, const GraphicsState* graphics) {
  PipelineSource source = {{}, *info.layout, graphics, device.robustness};
  source.robustness.add(info.pNext);
  for (const auto& stage : stages) {
    source.robustness.add(stage.pNext);
    source.shaders.push_back({stage.stage, spirv_of(stage), stage.pName,
                              stage.pSpecializationInfo ? *stage.pSpecializationInfo : VkSpecializationInfo{},
                              required_subgroup_size(stage.pNext)});
  }
  return source;
}

VkFlags64 flags_of(const auto& info) {
  using Wide = VkPipelineCreateFlags2CreateInfoKHR;
  const auto* wide = find_in_chain<Wide>(info.pNext, Wide::kType);
  return wide ? wide->flags : info.flags;
}

void give_feedback(const void* chain, std::chrono::nanoseconds duration, bool cached) {
  const auto* info = find_in_chain<VkPipelineCreationFeedbackCreateInfo>(
      chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
  if (!info) return;
  VkPipelineCreationFeedbackFlags flags = VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT;
  if (cached) flags |= VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
  *info->pPipelineCreationFeedback = {flags, static_cast<uint64_t>(duration.count())};
  std::fill_n(info->pPipelineStageCreationFeedbacks, info->pipelineStageCreationFeedbackCount,
              VkPipelineCreationFeedback{});
}

VkPipeline build(Device& device, PipelineCache* cache, const PipelineSource& source, VkFlags64 flags,
                 const void* chain) try {
  const auto start = std::chrono::steady_clock::now();
  const Hash key = cache ? cache_key(source, device.options) : Hash{};
  const std::optional<std::vector<uint8_t>> cached = cache ? cache->find(key) : std::nullopt;
  if (!cached && (flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT))
    throw Failure(VK_PIPELINE_COMPILE_REQUIRED);

  std::vector<uint8_t> elf = cached ? *cached : device.compiler->compile(source);
  dump(elf, device, source);
  auto pipeline = std::make_unique<VkPipeline_T>(device, elf, source);
  if (cache && !cached) cache->insert(key, std::move(elf));
  for (const object::Executable& executable : pipeline->object.executables)
    device.gpu.count_compiled(executable.statistics);
  give_feedback(chain, std::chrono::steady_clock::now() - start, cached.has_value());
  return pipeline.release();
} catch (const Failure& failure) {
  throw device.gpu.report(failure);
}

VkPipeline create(Device& device, PipelineCache* cache, const VkComputePipelineCreateInfo& info) {
  return build(device, cache, source_of(device, info, {&info.stage, 1}, nullptr), flags_of(info), info.pNext);
}

VkPipeline create(Device& device, PipelineCache* cache, const VkGraphicsPipelineCreateInfo& info) {
  const GraphicsState state = read_graphics_state(info);
  const PipelineSource source = source_of(device, info, {info.pStages, info.stageCount}, &state);
  return build(device, cache, source, flags_of(info), info.pNext);
}

constexpr auto kCreatePipelines = [](VkDevice device, VkPipelineCache cache, uint32_t count, const auto* infos,
                                     const VkAllocationCallbacks*, VkPipeline* out) {
  std::fill_n(out, count, VK_NULL_HANDLE);
  VkResult worst = VK_SUCCESS;
  for (uint32_t i = 0; i < count; ++i) {
    const VkResult result = result_of([&] { out[i] = create(*device, cache, infos[i]); });
    if (result == VK_SUCCESS) continue;
    if (worst >= VK_SUCCESS) worst = result;
    if (flags_of(infos[i]) & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) break;
  }
  return worst;
};

}  // namespace

Pipeline::Pipeline(Device& device, std::span<const uint8_t> elf, const PipelineSource& source)
    : object(load(elf, device.gpu.chip(), source.layout)),
      text(device.gpu, object::text_section(object)),
      layout(source.layout),
      graphics(source.graphics ? *source.graphics : GraphicsState{}),
      robustness(source.robustness),
      unrestricted_depth(device.unrestricted_depth) {}

uint32_t required_subgroup_size(const void* chain) {
  const auto* size = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  return size ? size->requiredSubgroupSize : 0;
}

std::unique_ptr<VkPipeline_T> compile_pipeline(Device& device, const PipelineSource& source) {
  return std::unique_ptr<VkPipeline_T>(build(device, nullptr, source, 0, nullptr));
}

uint64_t Pipeline::entry_address(const object::Executable& executable) const {
  return text.place().address + object::entry_offset(object, &executable - object.executables.data());
}

CommandTable pipeline_commands() {
  return {
      KILN_COMMAND(vkCreateShaderModule, kCreate),
      KILN_COMMAND(vkDestroyShaderModule, kDestroy),
      KILN_COMMAND(vkCreateComputePipelines, kCreatePipelines),
      KILN_COMMAND(vkCreateGraphicsPipelines, kCreatePipelines),
      KILN_COMMAND(vkDestroyPipeline, kDestroy),
  };
}

}  // namespace kiln::vk
