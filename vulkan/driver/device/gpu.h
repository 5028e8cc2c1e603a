// The simulator as the driver's threads share it: its memory, and the report of what ran on it.
#pragma once

#include <functional>
#include <mutex>

#include "isa/object/pipeline.h"
#include "sim/gpu.h"
#include "vulkan/driver/dispatch.h"
#include "vulkan/driver/simulation_ext.h"

namespace kiln::vk {

/// One byte, as the host and as shaders address it.
struct Place {
  uint8_t* host = nullptr;
  uint64_t address = 0;
  Place operator+(uint64_t offset) const { return {host + offset, address + offset}; }
};

class Gpu {
 public:
  explicit Gpu(const enc::Chip& chip) : simulator_({}, chip) {}

  const enc::Chip& chip() const { return simulator_.chip; }
  const sim::Hardware& hardware() const { return simulator_.hardware; }
  const reg::ChipLayout& layout() const { return simulator_.layout; }

  /// Gives `work` the simulator to itself. False if the simulator stopped, with the reason in the report.
  bool run(const std::function<void(sim::Gpu&)>& work);

  /// Records the failure's message, and hands the failure back to be thrown.
  Failure report(const Failure& failure);
  void count_compiled(const object::Statistics& statistics);
  void set_options(const VkSimulationOptionsKILN& options);
  VkSimulationReportKILN take_report();
  /// Shows the simulator, and the last fault that stopped it, while nothing runs.
  void inspect(const std::function<void(const sim::Gpu&, const sim::Fault&)>& look);

 private:
  friend class GpuBuffer;

  struct Messages {
    std::string error, warning;
  };

  void note(std::string& first, const char* kind, const char* message) const;

  std::recursive_mutex mutex_;
  sim::Gpu simulator_;
  sim::Fault last_fault_{""};
  bool quiet_ = false;
  VkSimulationReportKILN counts_ = {};
  Messages messages_, reported_messages_;
};

/// An allocation, zero-filled.
class GpuBuffer {
 public:
  GpuBuffer(Gpu& gpu, uint64_t bytes, sim::Window window);
  /// Holds `words`, and can be reached by a 32-bit pointer.
  GpuBuffer(Gpu& gpu, std::span<const uint32_t> words);
  GpuBuffer(const GpuBuffer&) = delete;
  GpuBuffer& operator=(const GpuBuffer&) = delete;
  ~GpuBuffer();

  Place place() const { return {allocation_.bytes.data(), allocation_.address}; }
  uint64_t size() const { return allocation_.bytes.size(); }

 private:
  Gpu& gpu_;
  sim::Allocation allocation_;
};

}  // namespace kiln::vk
