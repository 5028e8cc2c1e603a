// Each runner has a Vulkan instance of its own, and keeps a workload's objects from one run to the next.
#include "cts/compare/runner.h"

#include <fmt/core.h>

#include <cstdlib>

#include "cts/run/driver_choice.h"
#include "cts/run/pipelines.h"
#include "ir/diagnostic.h"

namespace kiln::cts {

Runner::Objects::Objects(Device& device, const Workload& workload)
    : resources(device, workload.script), bindings(device, resources, workload.script, workload.pipeline()) {
  const PipelineSource source{workload.pipeline(), workload.modules, bindings.layout()};
  if (source.pipeline.is_compute) {
    pipeline = create_compute_pipeline(device, source);
  } else {
    targets.emplace(resources, workload.script, source.pipeline);
    pipeline = create_graphics_pipeline(device, source, *targets, workload.draw);
  }
}

Runner::Runner(std::string configuration) : configuration_(std::move(configuration)) {
  choose_driver(is_aco() ? SimulatedDriver::Radv : SimulatedDriver::Kiln);
  instance_ = std::make_unique<Instance>(InstanceOptions{});
}

void Runner::load(const Workload& workload) {
  workload_ = &workload;
  objects_.reset();
}

void Runner::create_objects() {
  device_ = nullptr;
  const DeviceRecipe recipe = instance_->recipe(workload_->script.requirements);
  setenv("KILN_OPTIONS", is_aco() ? "" : configuration_.c_str(), 1);
  device_ = &instance_->device(recipe);
  device_->release_objects();
  device_->set_simulation_options({.undefinedOutputIsWarning = VK_TRUE, .quiet = VK_TRUE});
  objects_ = std::make_unique<Objects>(*device_, *workload_);
}

void Runner::upload(const Inputs& inputs) {
  Resources& resources = objects_->resources;
  for (BufferId id = 0; id < inputs.contents.size(); ++id) resources.write(id, 0, inputs.contents[id]);
  for (const Inputs::Pointer& pointer : inputs.pointers) {
    const VkDeviceAddress address = resources.address(*workload_->heap) + pointer.heap_offset;
    resources.write(pointer.buffer, pointer.offset, {reinterpret_cast<const uint8_t*>(&address), sizeof address});
  }
  objects_->bindings.prepare();
  if (objects_->targets) objects_->targets->prepare();
}

void Runner::record(VkCommandBuffer commands) const {
  objects_->bindings.bind(commands);
  if (!objects_->targets) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, objects_->pipeline);
    vkCmdDispatch(commands, kWorkgroups, 1, 1);
    return;
  }
  objects_->targets->begin(commands);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, objects_->pipeline);
  uint32_t binding = 0;
  for (const auto& [location, input] : workload_->pipeline().vertex_inputs) {
    VkBuffer buffer = objects_->resources.buffer(input.buffer);
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(commands, binding++, 1, &buffer, &offset);
  }
  vkCmdDraw(commands, workload_->draw.count, 1, 0, 0);
  vkCmdEndRendering(commands);
}

Run Runner::run(const Inputs& inputs, VkSimulationOptionsKILN options) {
  try {
    return try_run(inputs, options);
  } catch (const Error& error) {
    if (!device_) throw;
    throw Error(error.kind(), fmt::format("{}: {}: {}", name(), error.what(), device_->simulation_report()->pError));
  }
}

Run Runner::try_run(const Inputs& inputs, VkSimulationOptionsKILN options) {
  if (!objects_) create_objects();
  upload(inputs);
  std::ignore = device_->simulation_report();  // RADV uploads images with shaders of its own, which must not count.
  options.undefinedOutputIsWarning = options.quiet = VK_TRUE;
  device_->set_simulation_options(options);
  try {
    device_->submit([this](VkCommandBuffer commands) { record(commands); });
  } catch (const Error& error) {
    objects_.reset();
    const std::string cause = device_->simulation_report()->pError;
    return {.fault = cause.empty() ? error.what() : cause};
  }
  const VkSimulationReportKILN report = *device_->simulation_report();
  const Executed executed = {report.executedInstructions, report.executedAluCycles, report.executedRoundTrips,
                             report.executedVectorRoundTrips};
  Run run{Snapshot(inputs.contents.size()), executed, "", *report.pWarning != '\0'};
  for (BufferId id = 0; id < run.outputs.size(); ++id) {
    if (!workload_->memory[id].is_output) continue;
    const std::span<const uint8_t> bytes = objects_->resources.read(id);
    run.outputs[id].assign(bytes.begin(), bytes.end());
  }
  return run;
}

}  // namespace kiln::cts
