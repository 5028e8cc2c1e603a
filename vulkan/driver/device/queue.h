// Queues. A submission runs on the calling thread as soon as what it waits for has been signalled, and those before it
// in its queue have run.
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

struct Queue;

struct Submission {
  std::vector<SignalValue> waits;
  std::vector<VkCommandBuffer> command_buffers;
  std::vector<SignalValue> signals;
  const Queue* queue = nullptr;
};

/// Runs the submissions of all queues of a device, one at a time.
class Scheduler {
 public:
  explicit Scheduler(Gpu& gpu) : gpu_(gpu) {}

  VkResult submit(const Queue& queue, std::vector<Submission> submissions);
  VkResult set(Signal& signal, uint64_t value);
  VkResult get(const Signal& signal, uint64_t& value);
  /// `condition` is tested while no submission runs.
  VkResult wait(uint64_t nanoseconds, const std::function<bool()>& condition);
  /// For all queues if `queue` is null.
  VkResult wait_idle(const Queue* queue);

 private:
  std::deque<Submission>::iterator find_ready();
  VkResult drain();
  VkResult status() const { return lost_ ? VK_ERROR_DEVICE_LOST : VK_SUCCESS; }

  Gpu& gpu_;
  std::mutex mutex_;
  std::condition_variable progress_;
  std::deque<Submission> pending_;
  bool lost_ = false;
};

struct Queue : Dispatchable {
  Queue(Scheduler& shared) : scheduler(shared) {}
  Scheduler& scheduler;
};

}  // namespace kiln::vk

KILN_HANDLE(Queue);
