// Occlusion queries, and timestamps, which read the host's clock.
#include <chrono>

#include "vulkan/driver/commands/rendering.h"

namespace kiln::vk {

struct QueryPool {
  struct Query {
    uint64_t value = 0;
    bool available = false;
  };
  QueryPool(Device&, const VkQueryPoolCreateInfo& info) : queries(info.queryCount) {}
  std::span<Query> part(uint32_t first, uint32_t count) { return std::span(queries).subspan(first, count); }
  std::vector<Query> queries;
};

}  // namespace kiln::vk

KILN_HANDLE(QueryPool);

namespace kiln::vk {
namespace {

using Query = QueryPool::Query;

void write_results(std::span<const Query> queries, uint8_t* to, VkDeviceSize stride, VkQueryResultFlags flags) {
  const size_t bytes = flags & VK_QUERY_RESULT_64_BIT ? 8 : 4;
  for (const Query& query : queries) {
    const uint64_t available = query.available;
    if (available || (flags & VK_QUERY_RESULT_PARTIAL_BIT)) std::memcpy(to, &query.value, bytes);
    if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) std::memcpy(to + bytes, &available, bytes);
    to += stride;
  }
}

VkResult get_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t, void* data,
                     VkDeviceSize stride, VkQueryResultFlags flags) {
  const VkResult result = device->scheduler.wait(flags & VK_QUERY_RESULT_WAIT_BIT ? UINT64_MAX : 0, [&] {
    write_results(pool->part(first, count), static_cast<uint8_t*>(data), stride, flags);
    return std::ranges::all_of(pool->part(first, count), &Query::available);
  });
  return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

void copy_results(Execution&, VkQueryPool pool, uint32_t first, uint32_t count, VkBuffer to, VkDeviceSize offset,
                  VkDeviceSize stride, VkQueryResultFlags flags) {
  write_results(pool->part(first, count), to->place.host + offset, stride, flags);
}

constexpr auto kResetQueries = [](auto&, VkQueryPool pool, uint32_t first, uint32_t count) {
  std::ranges::fill(pool->part(first, count), Query{});
};

/// With multiview, a query takes a place for each view. The first gets the whole result.
void finish_query(const Execution& execution, VkQueryPool pool, uint32_t index, uint64_t value) {
  std::ranges::fill(pool->part(index, views_of(execution.rendering.view_mask).size()), Query{0, true});
  pool->queries[index].value = value;
}

void begin_query(Execution& execution, VkQueryPool, uint32_t, VkQueryControlFlags) { execution.samples_passed = 0; }
void end_query(Execution& execution, VkQueryPool pool, uint32_t index) {
  finish_query(execution, pool, index, execution.samples_passed);
}

void write_timestamp(Execution& execution, VkPipelineStageFlags2, VkQueryPool pool, uint32_t index) {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  finish_query(execution, pool, index, now.count());
}

}  // namespace

CommandTable query_commands() {
  return {
      KILN_COMMAND(vkCreateQueryPool, kCreate),
      KILN_COMMAND(vkDestroyQueryPool, kDestroy),
      KILN_COMMAND(vkGetQueryPoolResults, get_results),
      KILN_COMMAND(vkResetQueryPool, kResetQueries),
      KILN_COMMAND(vkCmdResetQueryPool, kRecord<kResetQueries>),
      KILN_COMMAND(vkCmdBeginQuery, kRecord<begin_query>),
      KILN_COMMAND(vkCmdEndQuery, kRecord<end_query>),
      KILN_COMMAND(vkCmdWriteTimestamp, kRecord<write_timestamp>),
      KILN_COMMAND(vkCmdWriteTimestamp2, kRecord<write_timestamp>),
      KILN_COMMAND(vkCmdCopyQueryPoolResults, kRecord<copy_results>),
  };
}

}  // namespace kiln::vk
