// Creates Vulkan pipelines from a script's.
#include "cts/run/pipelines.h"

#include <algorithm>
#include <deque>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

/// The stages of a pipeline, and everything that their descriptions point to.
class Stages {
 public:
  Stages(Device& device, const PipelineSource& source) {
    for (const auto& [stage, use] : source.pipeline.stages) add(device, stage, use, source.modules[use.shader]);
  }

  [[nodiscard]] std::span<const VkPipelineShaderStageCreateInfo> infos() const { return infos_; }

 private:
  struct Details {
    std::vector<VkSpecializationMapEntry> entries;
    std::vector<uint32_t> values;
    VkSpecializationInfo specialization;
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO};
  };

  static uint32_t subgroup_size(const VkPhysicalDeviceVulkan13Properties& limits, VkShaderStageFlags stage,
                                uint32_t asked) {
    const uint32_t size = asked == StageUse::kSmallestSubgroup  ? limits.minSubgroupSize
                          : asked == StageUse::kLargestSubgroup ? limits.maxSubgroupSize
                                                                : asked;
    if (size < limits.minSubgroupSize || size > limits.maxSubgroupSize ||
        !(limits.requiredSubgroupSizeStages & stage)) {
      unsupported("a required subgroup size of " + std::to_string(size) + " in this stage");
    }
    return size;
  }

  void add(Device& device, VkShaderStageFlagBits stage, const StageUse& use, const Words& compiled) {
    const Words words = use.optimizer_flags.empty() ? compiled : optimize(compiled, use.optimizer_flags);
    VkShaderModule module =
        device.create("creating a shader module", vkCreateShaderModule, vkDestroyShaderModule,
                      {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size() * 4, words.data()});
    Details& details = details_.emplace_back();
    for (const auto& [id, value] : use.specialization) {
      details.entries.push_back({id, static_cast<uint32_t>(details.values.size() * sizeof value), sizeof value});
      details.values.push_back(value);
    }
    details.specialization = {static_cast<uint32_t>(details.entries.size()), details.entries.data(),
                              details.values.size() * sizeof(uint32_t), details.values.data()};
    if (use.subgroup_size != 0) {
      details.subgroup.requiredSubgroupSize = subgroup_size(device.capabilities().v13, stage, use.subgroup_size);
    }
    infos_.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      use.subgroup_size ? &details.subgroup : nullptr, use.flags, stage, module,
                      use.entry_point.c_str(), details.entries.empty() ? nullptr : &details.specialization});
  }

  std::deque<Details> details_;
  std::vector<VkPipelineShaderStageCreateInfo> infos_;
};

struct VertexInputs {
  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;

  VertexInputs(const Device& device, const Pipeline& pipeline, const Draw& draw) {
    if (draw.positions) {
      bindings = {{0, 2 * sizeof(float)}};
      attributes = {{0, 0, VK_FORMAT_R32G32_SFLOAT}};
      return;
    }
    for (const auto& [location, input] : pipeline.vertex_inputs) {
      require_buffer_format(device, input.layout, VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT);
      const auto binding = static_cast<uint32_t>(bindings.size());
      bindings.push_back({binding, input.stride, input.rate});
      attributes.push_back({location, binding, input.layout.format, input.offset});
    }
  }

  [[nodiscard]] VkPipelineVertexInputStateCreateInfo info() const {
    const auto count = static_cast<uint32_t>(bindings.size());
    return {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
            nullptr,
            0,
            count,
            bindings.data(),
            count,
            attributes.data()};
  }
};

bool uses_second_source(const VkPipelineColorBlendAttachmentState& blend) {
  return std::max({blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.srcAlphaBlendFactor,
                   blend.dstAlphaBlendFactor}) >= VK_BLEND_FACTOR_SRC1_COLOR;
}

void add_pipeline_requirements(const Script& script, const Pipeline& pipeline, Requirements& requirements) {
  const auto need = [&](bool condition, const char* feature) {
    if (condition) requirements.features.insert(feature);
  };
  const FixedFunction& state = pipeline.state;
  need(state.raster.polygonMode != VK_POLYGON_MODE_FILL, "fillModeNonSolid");
  need(state.raster.depthClampEnable, "depthClamp");
  need(state.raster.depthBiasClamp != 0, "depthBiasClamp");
  need(state.raster.lineWidth != 1, "wideLines");
  need(state.depth.depthBoundsTestEnable, "depthBounds");
  need(state.logic_op_enable, "logicOp");
  need(uses_second_source(state.blend), "dualSrcBlend");
  need(pipeline.indices && script.buffers[*pipeline.indices].layout.fields[0].bits == 8, "indexTypeUint8");
  for (const auto& [stage, use] : pipeline.stages) {
    need(use.subgroup_size != 0 || (use.flags & VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT),
         "subgroupSizeControl");
    need(use.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT, "computeFullSubgroups");
  }
  if (state.blend.colorBlendOp > VK_BLEND_OP_MAX) {
    requirements.extensions.insert(VK_EXT_BLEND_OPERATION_ADVANCED_EXTENSION_NAME);
  }
}

}  // namespace

void add_state_requirements(const Script& script, Requirements& requirements) {
  for (const Pipeline& pipeline : script.pipelines) add_pipeline_requirements(script, pipeline, requirements);
  for (const VkSamplerCreateInfo& sampler : script.samplers) {
    if (std::max({sampler.addressModeU, sampler.addressModeV, sampler.addressModeW}) ==
        VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE) {
      requirements.features.insert("samplerMirrorClampToEdge");
    }
  }
}

VkPipeline create_compute_pipeline(Device& device, const PipelineSource& source) {
  if (source.pipeline.stages.empty()) bad_input("the pipeline has no compute shader");
  const Stages stages(device, source);
  const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0, stages.infos()[0],
                                         source.layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "compiling the pipeline");
  return device.own(pipeline, vkDestroyPipeline);
}

VkPipeline create_graphics_pipeline(Device& device, const PipelineSource& source, const Targets& targets,
                                    const Draw& draw) {
  const Pipeline& pipeline = source.pipeline;
  const FixedFunction& state = pipeline.state;
  if (!pipeline.stages.contains(VK_SHADER_STAGE_VERTEX_BIT)) bad_input("the pipeline has no vertex shader");
  const Stages stages(device, source);
  const VertexInputs inputs(device, pipeline, draw);
  const VkPipelineVertexInputStateCreateInfo vertex_input = inputs.info();
  const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                        nullptr, 0, draw.topology, state.primitive_restart};
  const VkPipelineTessellationStateCreateInfo tessellation{VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                                                           nullptr, 0, draw.positions ? 4 : state.patch_control_points};
  const VkViewport viewport = pipeline.viewport.value_or(
      VkViewport{0, 0, static_cast<float>(pipeline.size.width), static_cast<float>(pipeline.size.height), 0, 1});
  const VkRect2D scissor{{0, 0}, targets.size()};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineMultisampleStateCreateInfo multisample{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                         nullptr, 0, targets.samples()};
  const VkPipelineRenderingCreateInfo formats = targets.formats();
  const std::vector blends(formats.colorAttachmentCount, state.blend);
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .logicOpEnable = state.logic_op_enable,
                                                  .logicOp = state.logic_op,
                                                  .attachmentCount = formats.colorAttachmentCount,
                                                  .pAttachments = blends.data()};
  const VkGraphicsPipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .pNext = &formats,
      .stageCount = static_cast<uint32_t>(stages.infos().size()),
      .pStages = stages.infos().data(),
      .pVertexInputState = &vertex_input,
      .pInputAssemblyState = &assembly,
      .pTessellationState = draw.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST ? &tessellation : nullptr,
      .pViewportState = &view,
      .pRasterizationState = &state.raster,
      .pMultisampleState = &multisample,
      .pDepthStencilState = pipeline.depth_stencil ? &state.depth : nullptr,
      .pColorBlendState = &blend,
      .layout = source.layout};
  VkPipeline result = VK_NULL_HANDLE;
  check(vkCreateGraphicsPipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &result),
        "compiling the pipeline");
  return device.own(result, vkDestroyPipeline);
}

}  // namespace kiln::cts
