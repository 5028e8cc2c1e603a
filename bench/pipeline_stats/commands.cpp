// Submits one draw or dispatch with every pipeline of a folder of SPIR-V, for RADV on a stub kernel driver. With
// RADV_DEBUG=dumpibs that prints each register that it writes. A JSON line with the pipeline's statistics follows.
// No resources are bound, so this must never run on a GPU.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "bench/pipeline_stats/rows.h"

namespace {

using namespace kiln::bench;

/// `given` has keys of a state file. Its colour targets are all alike, and their format is a number.
DrawState apply_state(const Json& given, kiln::cts::Interface& pipeline) {
  if (given.contains("topology") && !(pipeline.stage_mask & VK_SHADER_STAGE_GEOMETRY_BIT) &&
      pipeline.topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST) {
    if (given["topology"] == "points") pipeline.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    if (given["topology"] == "lines") pipeline.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
  }
  pipeline.patch_points = given.value("patch_control_points", pipeline.patch_points);
  DrawState state{.samples = given.value("samples", VK_SAMPLE_COUNT_1_BIT),
                  .sample_shading = given.value("sample_shading", false),
                  .alpha_to_coverage = given.value("alpha_to_coverage", false),
                  .lower_left_domain_origin = given.value("lower_left_domain_origin", false)};
  if (given.contains("color_targets")) {
    const Json& targets = given["color_targets"];
    pipeline.colors.assign(targets.size(), targets.at(0).at("format").get<VkFormat>());
    state.blend.blendEnable = targets[0].value("blend", false);
    state.blend.srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA;
    state.blend.dstColorBlendFactor =
        given.value("dual_source_blend", false) ? VK_BLEND_FACTOR_SRC1_ALPHA : VK_BLEND_FACTOR_ONE;
  }
  return state;
}

void submit_use(VkDevice device, VkPipeline pipeline, const kiln::cts::Interface& source) {
  const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandBufferCount = 1};
  check(vkCreateCommandPool(device, &pool_info, nullptr, &allocation.commandPool), "vkCreateCommandPool");
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &allocation, &commands), "vkAllocateCommandBuffers");
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
  if (source.stage_mask == VK_SHADER_STAGE_COMPUTE_BIT) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(commands, 1, 1, 1);
  } else {
    const std::vector colors(source.colors.size(),
                             VkRenderingAttachmentInfo{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO});
    const VkRenderingInfo rendering{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                    .renderArea = {{}, {1, 1}},
                                    .layerCount = 1,
                                    .colorAttachmentCount = static_cast<uint32_t>(colors.size()),
                                    .pColorAttachments = colors.data()};
    vkCmdBeginRendering(commands, &rendering);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdDraw(commands, 96, 1, 0, 0);
    vkCmdEndRendering(commands);
  }
  check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
  VkQueue queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE), "vkQueueSubmit");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: FOLDER STATE_JSON");
  if (std::getenv("AMDGPU_GPU_ID") == nullptr) throw std::runtime_error("run this under bench/with-mesa");
  const Json given = Json::parse(argv[2]);
  VkDevice device = open_device();
  // RADV prints to standard error, in very many small pieces.
  dup2(STDOUT_FILENO, STDERR_FILENO);
  static char buffer[1 << 16];
  std::setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
  print_rows(argv[1], [&](const std::string& name, const kiln::cts::StageFiles& files) {
    kiln::cts::Interface source = kiln::cts::reflect(files);
    const DrawState state = apply_state(given, source);
    VkPipeline pipeline = create_pipeline(device, source, create_layout(device, source),
                                          VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR, state);
    submit_use(device, pipeline, source);
    std::fflush(stderr);
    return Json{{"pipeline", name}, {"executables", describe_executables(device, pipeline, nullptr)}};
  });
} catch (const std::exception& error) {
  std::cerr << "kiln-pipeline-commands: " << error.what() << "\n";
  return 1;
}
