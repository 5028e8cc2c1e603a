#include "cli/run/execution.h"

#include <bit>
#include <cstdlib>

#include "cli/run/profile/progress_bar.h"
#include "cts/run/pipelines.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {

Execution::Execution(const Workload& workload, const DriverOptions& options) : workload_(workload), options_(options) {
  if (!options.manifest.empty()) {
    setenv("VK_DRIVER_FILES", options.manifest.c_str(), 1);
    setenv("VK_ICD_FILENAMES", options.manifest.c_str(), 1);
    setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", 0);
    setenv("KILN_OPTIONS", options.compiler_options.c_str(), 1);
  }
  cts::Requirements requirements = workload.script.requirements;
  for (const cts::Words& module : workload.modules) cts::add_module_requirements(module, requirements);
  instance_.emplace(cts::InstanceOptions{});
  device_ = &instance_->device(instance_->recipe(requirements));
  device_->set_simulation_options({.quiet = VK_TRUE});
  explain_failure("", [this] { create_objects(); });
}

void Execution::create_objects() {
  const cts::Pipeline& pipeline = workload_.pipeline();
  resources_.emplace(*device_, workload_.script);
  for (const cts::WriteAddress& each : workload_.addresses) {
    const VkDeviceAddress address = resources_->address(each.target);
    resources_->write(each.buffer, each.offset, std::bit_cast<std::array<uint8_t, sizeof address>>(address));
  }
  bindings_.emplace(*device_, *resources_, workload_.script, pipeline);
  bindings_->prepare();
  const cts::PipelineSource source{pipeline, workload_.modules, bindings_->layout()};
  if (pipeline.is_compute) {
    pipeline_ = cts::create_compute_pipeline(*device_, source);
    return;
  }
  targets_.emplace(*resources_, workload_.script, pipeline);
  targets_->prepare();
  pipeline_ = cts::create_graphics_pipeline(*device_, source, *targets_, workload_.draw);
}

VkSimulationReportKILN Execution::run(bool with_profile) {
  ProgressBar bar;
  // A large run is the user's choice, so only a workgroup or a wave has a limit.
  device_->set_simulation_options({.undefinedOutputIsWarning = VK_TRUE,
                                   .quiet = VK_TRUE,
                                   .instructionBudget = UINT64_MAX,
                                   .groupInstructionBudget = options_.instruction_limit,
                                   .threads = options_.threads,
                                   .profile = with_profile,
                                   .pfnProgress = options_.shows_progress ? ProgressBar::show : nullptr,
                                   .pUserData = &bar});
  explain_failure("the run stopped: ",
                  [this] { device_->submit([this](VkCommandBuffer commands) { record(commands); }); });
  return device_->simulation_report().value_or(VkSimulationReportKILN{.pError = "", .pWarning = ""});
}

void Execution::record(VkCommandBuffer commands) const {
  bindings_->bind(commands);
  if (!targets_) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vkCmdDispatch(commands, workload_.groups[0], workload_.groups[1], workload_.groups[2]);
    return;
  }
  targets_->begin(commands, &workload_.clear);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
  uint32_t binding = 0;
  for (const auto& [location, input] : workload_.pipeline().vertex_inputs) {
    VkBuffer buffer = resources_->buffer(input.buffer);
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(commands, binding++, 1, &buffer, &offset);
  }
  const cts::Draw& draw = workload_.draw;
  if (draw.indexed) {
    vkCmdBindIndexBuffer(commands, resources_->buffer(*workload_.pipeline().indices), 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(commands, draw.count, draw.instances, 0, 0, 0);
  } else {
    vkCmdDraw(commands, draw.count, draw.instances, 0, 0);
  }
  vkCmdEndRendering(commands);
}

void Execution::explain_failure(std::string_view context, const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error&) {
    const std::optional<VkSimulationReportKILN> report = device_->simulation_report();
    if (!report || *report->pError == '\0') throw;
    bad_input(std::string(context) + report->pError);
  }
}

}  // namespace kiln::cli::run
