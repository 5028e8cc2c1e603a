// A workload on a Vulkan device of its own.
#pragma once

#include "cli/run/workload.h"
#include "cts/run/bindings.h"
#include "cts/run/targets.h"

namespace kiln::cli::run {

struct DriverOptions {
  std::string manifest;          // Of Kiln's driver. If it is empty, the loader takes the machine's own.
  std::string compiler_options;  // As KILN_OPTIONS spells them.
  uint32_t threads = 1;
  uint32_t instruction_limit = 0;  // For a workgroup or a pixel wave.
  bool shows_progress = false;
};

class Execution {
 public:
  /// Compiles the pipeline, and gives the device the data. The workload must outlive this. Throws Error.
  Execution(const Workload& workload, const DriverOptions& options);

  /// Dispatches or draws, and waits. The report is empty on any driver but Kiln's, and its strings last as long as
  /// this. Throws Error, with the simulator's message, if the device is lost.
  VkSimulationReportKILN run(bool with_profile = false);

  std::span<const uint8_t> read(cts::BufferId id) { return resources_->read(id); }
  [[nodiscard]] cts::Device& device() const { return *device_; }
  [[nodiscard]] VkPipeline pipeline() const { return pipeline_; }

 private:
  void create_objects();
  void record(VkCommandBuffer commands) const;
  /// Runs `work`, and replaces the VkResult of a failure with the cause that the driver gives.
  void explain_failure(std::string_view context, const std::function<void()>& work) const;

  const Workload& workload_;
  const DriverOptions options_;
  std::optional<cts::Instance> instance_;
  cts::Device* device_ = nullptr;
  std::optional<cts::Resources> resources_;
  std::optional<cts::Bindings> bindings_;
  std::optional<cts::Targets> targets_;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
};

}  // namespace kiln::cli::run
