// What the registers of every graphics stage have in common: where the program is, how its waves run, its user SGPRs.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "isa/amd/registers/registers.h"
#include "sim/workgroup.h"

namespace kiln::sim {

inline constexpr uint32_t kMaxGroupLanes = 256;  // In a merged stage.

struct StageProgram {
  StageProgram(const Gpu& gpu, const reg::StageAddresses& stage, reg::Field mem_ordered, bool wave32);

  /// Returns the number of the next SGPR.
  unsigned load_user_sgprs(Wave& wave) const;
  void load_scratch_offset(Wave& wave, unsigned sgpr) const;
  unsigned waves_for(uint32_t threads) const { return (threads - 1) / config.wave_size + 1; }

  ShaderConfig config;
  uint32_t rsrc2;
  std::vector<Word> first_sgprs;  // Undefined where the driver has set no register.
};

/// Those of a group's threads that fall to one wave.
struct Threads {
  Threads(Wave& wave, size_t in_group)
      : wave(wave),
        first(wave.index * wave.size),
        count(uint32_t(std::clamp<size_t>(in_group, first, first + wave.size)) - first) {}

  /// Fills a launch VGPR with a function of the thread's number in the group. One beyond the allocation is dropped.
  void load(unsigned vgpr, auto value) const {
    if (vgpr >= wave.group.shader.private_vgprs) return;
    Row& row = wave.vgpr(vgpr);
    std::generate_n(row.values.begin(), count, [&, thread = first]() mutable { return value(thread++); });
    row.define(first_lanes(count));
  }
  /// The same with a value for each thread of the group.
  void copy(unsigned vgpr, std::span<const uint32_t> values) const {
    if (vgpr >= wave.group.shader.private_vgprs) return;
    Row& row = wave.vgpr(vgpr);
    std::ranges::copy(values.subspan(first, count), row.values.begin());
    row.define(first_lanes(count));
  }

  Wave& wave;
  const uint32_t first, count;
};

}  // namespace kiln::sim
