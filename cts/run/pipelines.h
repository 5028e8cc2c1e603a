// Creates Vulkan pipelines from a script's.
#pragma once

#include "cts/run/shaders.h"
#include "cts/run/targets.h"

namespace kiln::cts {

/// Adds the features that the script's stages, fixed-function state and samplers need.
void add_state_requirements(const Script& script, Requirements& requirements);

struct PipelineSource {
  const Pipeline& pipeline;
  std::span<const Words> modules;  // By ShaderId.
  VkPipelineLayout layout;
};

VkPipeline create_compute_pipeline(Device& device, const PipelineSource& source);
/// Vertex input N comes from the vertex buffer at binding N, counting in the order of locations.
VkPipeline create_graphics_pipeline(Device& device, const PipelineSource& source, const Targets& targets,
                                    const Draw& draw);

}  // namespace kiln::cts
