// Programs the GPU's registers for a draw or a dispatch, from what the pipeline's ELF file says and what is bound.
#pragma once

#include <list>

#include "vulkan/driver/commands/command_buffer.h"

namespace kiln::vk {

/// What user SGPRs may hold that differs from one draw or dispatch to the next.
struct LaunchValues {
  std::array<uint32_t, 3> group_counts = {};
  uint32_t base_vertex = 0;
  uint32_t base_instance = 0;
  uint32_t draw_id = 0;
  uint32_t view = 0;
  std::span<const uint32_t> vertex_strides;
};

/// Owns the tables that user SGPRs point to, so it must last until the work has run.
class Launch {
 public:
  Launch(Execution& execution, VkPipelineBindPoint point, const LaunchValues& values);

 private:
  void program_stage(const object::Executable& executable);
  uint32_t user_sgpr(const object::UserSgpr& sgpr);
  uint64_t upload(const std::vector<uint32_t>& words);

  uint32_t set_pointer(uint32_t set) const;
  std::vector<uint32_t> set_table() const;
  std::vector<uint32_t> push_constant_block() const;
  std::vector<uint32_t> vertex_buffer_table() const;

  Execution& execution_;
  const BindPoint& bound_;
  const Pipeline& pipeline_;
  const LaunchValues values_;
  std::list<GpuBuffer> tables_;
  uint64_t ring_table_ = 0, group_counts_ = 0;  // Their addresses, once they have one.
};

}  // namespace kiln::vk
