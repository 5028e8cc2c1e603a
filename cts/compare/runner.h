// Runs workloads on the simulator under one configuration of the compiler.
#pragma once

#include <memory>

#include "cts/compare/executed.h"
#include "cts/compare/inputs.h"
#include "cts/run/bindings.h"
#include "cts/run/targets.h"

namespace kiln::cts {

/// The name of the configuration that compiles with ACO. Any other is a value for KILN_OPTIONS.
inline constexpr std::string_view kAco = "aco";

inline std::string title_of(const std::string& configuration) {
  return configuration.empty() ? "default" : configuration;
}

struct Run {
  Snapshot outputs;
  Executed executed;
  std::string fault;  // Why the simulator stopped, if it did.
  bool has_undefined_output = false;
};

class Runner {
 public:
  explicit Runner(std::string configuration);

  /// The workload must last until the next call. It is compiled when it first runs.
  void load(const Workload& workload);
  /// Throws Unsupported if the device lacks a feature, and BadInput if the pipeline does not compile.
  Run run(const Inputs& inputs, VkSimulationOptionsKILN options);

  [[nodiscard]] bool is_aco() const { return configuration_ == kAco; }
  [[nodiscard]] std::string name() const { return title_of(configuration_); }

 private:
  struct Objects {
    Objects(Device& device, const Workload& workload);
    Resources resources;
    Bindings bindings;
    std::optional<Targets> targets;
    VkPipeline pipeline = VK_NULL_HANDLE;
  };

  Run try_run(const Inputs& inputs, VkSimulationOptionsKILN options);
  void create_objects();
  void upload(const Inputs& inputs);
  void record(VkCommandBuffer commands) const;

  std::string configuration_;
  std::unique_ptr<Instance> instance_;
  const Workload* workload_ = nullptr;
  Device* device_ = nullptr;
  std::unique_ptr<Objects> objects_;
};

}  // namespace kiln::cts
