// Which webs would like to lie side by side. Groups that have a web in common form one cluster, as far as no two webs
// then need one register at the same time. So two results of 64 bits are born in the halves of the four registers that
// a later store takes, and three loaded words leave room for a fourth.
//
// Where registers are tight, clusters are also given their registers before the walk, packed as closely as their
// lifetimes allow. Single values then fill the gaps, instead of breaking up the runs that tuples will need.
#pragma once

#include <vector>

#include "isa/amd/allocate/affinity.h"
#include "isa/amd/allocate/register_file.h"

namespace kiln::amd {

struct Cluster {
  uint32_t first_web = kNoWeb;  // None if it has become part of another.
  uint32_t born = kNever;
  Register base = kNoRegister;  // Where offset 0 is meant to go.
  int16_t width = 0;
  int16_t alignment = 1;  // The base leaves the remainder `phase` when divided by this.
  int16_t phase = 0;
  int16_t web_count = 1;
  Bank bank = Bank::Vector;
  bool is_placed = false;  // A member is in its place, so the base is final.

  [[nodiscard]] bool may_lie_at(Register at, Register end) const {
    return at >= 0 && at + width <= end && (at & (alignment - 1)) == phase;
  }
};

class Clusters {
 public:
  explicit Clusters(Affinity& affinity) : affinity_(affinity) {}

  void build(const Program& program);
  /// Chooses the bases in the file's bank, and reserves the registers. Only the launch may have taken any so far.
  void plan(RegisterFile& file);

  Cluster& operator[](uint32_t number) { return clusters_[number]; }
  void for_each_web(const Cluster& cluster, const auto& visit) {
    for (uint32_t web = cluster.first_web; web != kNoWeb; web = affinity_.webs[web].next_in_cluster)
      visit(affinity_.webs[web]);
  }

 private:
  uint32_t cluster_of(uint32_t web, Bank bank);
  bool collide(const Cluster& low, const Cluster& high, int32_t shift);
  bool link(uint32_t web, uint32_t other, int32_t distance, Bank bank);
  void leave_room(std::span<const Operand> members, uint32_t position);
  void add(const Program& program, const Group& group);
  Register first_fit(const Cluster& cluster, int32_t step, Register end);

  Affinity& affinity_;
  std::vector<Cluster> clusters_;

  // For the plan.
  std::array<uint32_t, kMaxRegisters> busy_until_{};
  std::vector<std::pair<uint32_t, uint32_t>> by_birth_;
  std::vector<std::pair<uint32_t, Register>> promises_;
};

}  // namespace kiln::amd
