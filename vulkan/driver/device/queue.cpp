// Submission, fences, semaphores and events.
#include "vulkan/driver/device/queue.h"

#include <atomic>

#include "vulkan/driver/commands/command_buffer.h"

namespace kiln::vk {

struct Fence : Signal {
  Fence(Device&, const VkFenceCreateInfo& info) : Signal{(info.flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0} {}
};

struct Semaphore : Signal {
  Semaphore(Device&, const VkSemaphoreCreateInfo& info) {
    if (const auto* type =
            find_in_chain<VkSemaphoreTypeCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO)) {
      value = type->initialValue;
      binary = type->semaphoreType == VK_SEMAPHORE_TYPE_BINARY;
    }
  }
};

struct Event {
  Event(Device&, const VkEventCreateInfo&) {}
  std::atomic<bool> is_set = false;
};

}  // namespace kiln::vk

KILN_HANDLE(Fence);
KILN_HANDLE(Semaphore);
KILN_HANDLE(Event);

namespace kiln::vk {
namespace {

std::vector<SignalValue> pair_up(std::span<const VkSemaphore> semaphores, const uint64_t* values) {
  std::vector<SignalValue> pairs;
  for (size_t i = 0; i < semaphores.size(); ++i)
    pairs.push_back({semaphores[i], semaphores[i]->binary ? 1 : values[i]});
  return pairs;
}

Submission to_submission(const VkSubmitInfo& info) {
  const auto* values =
      find_in_chain<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  return {
      pair_up({info.pWaitSemaphores, info.waitSemaphoreCount}, values ? values->pWaitSemaphoreValues : nullptr),
      to_vector(info.pCommandBuffers, info.commandBufferCount),
      pair_up({info.pSignalSemaphores, info.signalSemaphoreCount}, values ? values->pSignalSemaphoreValues : nullptr)};
}

Submission to_submission(const VkSubmitInfo2& info) {
  Submission result;
  for (const auto& wait : std::span(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount))
    result.waits.push_back({wait.semaphore, wait.value});
  for (const auto& item : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount))
    result.command_buffers.push_back(item.commandBuffer);
  for (const auto& signal : std::span(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount))
    result.signals.push_back({signal.semaphore, signal.value});
  return result;
}

constexpr auto kSubmit = [](VkQueue queue, uint32_t count, const auto* infos, VkFence fence) {
  std::vector<Submission> submissions;
  for (const auto& info : std::span(infos, count)) submissions.push_back(to_submission(info));
  if (fence) submissions.push_back({.signals = {{fence, 1}}});
  return queue->scheduler.submit(*queue, std::move(submissions));
};

VkResult wait_for_queue(VkQueue queue) { return queue->scheduler.wait_idle(queue); }
VkResult wait_for_device(VkDevice device) { return device->scheduler.wait_idle(nullptr); }

VkResult wait_for_values(Scheduler& scheduler, const std::vector<SignalValue>& values, bool all, uint64_t timeout) {
  return scheduler.wait(timeout, [&] {
    return all ? std::ranges::all_of(values, &SignalValue::is_reached)
               : std::ranges::any_of(values, &SignalValue::is_reached);
  });
}

VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all, uint64_t timeout) {
  std::vector<SignalValue> values;
  for (const VkFence fence : std::span(fences, count)) values.push_back({fence, 1});
  return wait_for_values(device->scheduler, values, all, timeout);
}

VkResult get_fence(VkDevice device, VkFence fence) {
  const VkResult result = wait_for_fences(device, 1, &fence, true, 0);
  return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

void reset_fences(VkDevice device, uint32_t count, const VkFence* fences) {
  for (const VkFence fence : std::span(fences, count)) device->scheduler.set(*fence, 0);
}

VkResult wait_for_semaphores(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  return wait_for_values(device->scheduler, pair_up({info->pSemaphores, info->semaphoreCount}, info->pValues),
                         !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT), timeout);
}

VkResult get_semaphore(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
  return device->scheduler.get(*semaphore, *value);
}
VkResult signal_semaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  return device->scheduler.set(*info->semaphore, info->value);
}

VkResult get_event(VkDevice device, VkEvent event) {
  const VkResult result = device->scheduler.wait(0, [&] { return event->is_set.load(); });
  return result == VK_SUCCESS ? VK_EVENT_SET : result == VK_TIMEOUT ? VK_EVENT_RESET : result;
}

template <bool value>
void change_event(VkDevice, VkEvent event) {
  event->is_set = value;
}

template <bool value>
constexpr auto kRecordEvent =
    [](VkCommandBuffer buffer, VkEvent event, auto) { buffer->record([=](Execution&) { event->is_set = value; }); };

}  // namespace

VkResult Scheduler::submit(const Queue& queue, std::vector<Submission> submissions) {
  for (Submission& submission : submissions) submission.queue = &queue;
  const std::scoped_lock lock(mutex_);
  std::ranges::move(submissions, std::back_inserter(pending_));
  return drain();
}

VkResult Scheduler::set(Signal& signal, uint64_t value) {
  const std::scoped_lock lock(mutex_);
  signal.value = value;
  return drain();
}

VkResult Scheduler::get(const Signal& signal, uint64_t& value) {
  const std::scoped_lock lock(mutex_);
  value = signal.value;
  return status();
}

VkResult Scheduler::wait(uint64_t nanoseconds, const std::function<bool()>& condition) {
  constexpr uint64_t kLongest = uint64_t{1} << 60;  // Decades, yet no overflow when added to the clock.
  std::unique_lock lock(mutex_);
  const bool met = progress_.wait_for(lock, std::chrono::nanoseconds(std::min(nanoseconds, kLongest)),
                                      [&] { return lost_ || condition(); });
  return met ? status() : VK_TIMEOUT;
}

VkResult Scheduler::wait_idle(const Queue* queue) {
  return wait(UINT64_MAX,
              [&] { return queue ? std::ranges::count(pending_, queue, &Submission::queue) == 0 : pending_.empty(); });
}

std::deque<Submission>::iterator Scheduler::find_ready() {
  for (auto next = pending_.begin(); next != pending_.end(); ++next) {
    const bool is_first = std::ranges::find(pending_, next->queue, &Submission::queue) == next;
    if (is_first && std::ranges::all_of(next->waits, &SignalValue::is_reached)) return next;
  }
  return pending_.end();
}

VkResult Scheduler::drain() {
  for (auto ready = find_ready(); !lost_ && ready != pending_.end(); ready = find_ready()) {
    const Submission submission = std::move(*ready);
    pending_.erase(ready);
    for (const SignalValue& wait : submission.waits)
      if (wait.signal->binary) wait.signal->value = 0;
    lost_ = !gpu_.run([&](sim::Gpu& simulator) {
      for (const VkCommandBuffer buffer : submission.command_buffers) {
        Execution execution{gpu_, simulator};
        buffer->run(execution);
      }
    });
    for (const SignalValue& done : submission.signals) done.signal->value = done.target();
  }
  progress_.notify_all();
  return status();
}

CommandTable queue_commands() {
  return {
      KILN_COMMAND(vkQueueSubmit, kSubmit),
      KILN_COMMAND(vkQueueSubmit2, kSubmit),
      KILN_COMMAND(vkQueueWaitIdle, wait_for_queue),
      KILN_COMMAND(vkDeviceWaitIdle, wait_for_device),
      KILN_COMMAND(vkCreateFence, kCreate),
      KILN_COMMAND(vkDestroyFence, kDestroy),
      KILN_COMMAND(vkResetFences, reset_fences),
      KILN_COMMAND(vkGetFenceStatus, get_fence),
      KILN_COMMAND(vkWaitForFences, wait_for_fences),
      KILN_COMMAND(vkCreateSemaphore, kCreate),
      KILN_COMMAND(vkDestroySemaphore, kDestroy),
      KILN_COMMAND(vkGetSemaphoreCounterValue, get_semaphore),
      KILN_COMMAND(vkSignalSemaphore, signal_semaphore),
      KILN_COMMAND(vkWaitSemaphores, wait_for_semaphores),
      KILN_COMMAND(vkCreateEvent, kCreate),
      KILN_COMMAND(vkDestroyEvent, kDestroy),
      KILN_COMMAND(vkGetEventStatus, get_event),
      KILN_COMMAND(vkSetEvent, change_event<true>),
      KILN_COMMAND(vkResetEvent, change_event<false>),
      KILN_COMMAND(vkCmdSetEvent, kRecordEvent<true>),
      KILN_COMMAND(vkCmdSetEvent2, kRecordEvent<true>),
      KILN_COMMAND(vkCmdResetEvent, kRecordEvent<false>),
      KILN_COMMAND(vkCmdResetEvent2, kRecordEvent<false>),
      KILN_COMMAND(vkCmdWaitEvents, kAlreadySo),
      KILN_COMMAND(vkCmdWaitEvents2, kAlreadySo),
      KILN_COMMAND(vkCmdPipelineBarrier, kAlreadySo),
      KILN_COMMAND(vkCmdPipelineBarrier2, kAlreadySo),
  };
}

}  // namespace kiln::vk
