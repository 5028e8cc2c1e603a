// The one queue. A submission runs on the calling thread as soon as what it waits for has been signalled.
#pragma once

#include <condition_variable>
#include <deque>

#include "vulkan/driver/device/gpu.h"

namespace kiln::vk {

/// What fences and semaphores are: a binary one counts to 1.
struct Signal {
  uint64_t value = 0;
  bool binary = true;
};

struct SignalValue {
  Signal* signal;
  uint64_t value;

  uint64_t target() const { return signal->binary ? 1 : value; }
  bool is_reached() const { return signal->value >= target(); }
};

struct Submission {
  std::vector<SignalValue> waits;
  std::vector<VkCommandBuffer> command_buffers;
  std::vector<SignalValue> signals;
};

class Queue : public Dispatchable {
 public:
  explicit Queue(Gpu& gpu) : gpu_(gpu) {}

  VkResult submit(std::vector<Submission> submissions);
  VkResult set(Signal& signal, uint64_t value);
  VkResult get(const Signal& signal, uint64_t& value);
  /// `condition` is tested while no submission runs.
  VkResult wait(uint64_t nanoseconds, const std::function<bool()>& condition);
  VkResult wait_idle();

 private:
  VkResult drain();
  VkResult status() const { return lost_ ? VK_ERROR_DEVICE_LOST : VK_SUCCESS; }

  Gpu& gpu_;
  std::mutex mutex_;
  std::condition_variable progress_;
  std::deque<Submission> pending_;
  bool lost_ = false;
};

}  // namespace kiln::vk

KILN_HANDLE(Queue);
