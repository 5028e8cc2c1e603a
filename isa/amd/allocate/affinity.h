// What the allocator knows of the future: how long each temporary lives, and which would like to share a register so
// that no move is needed. Lifetimes are intervals of positions in Program::code, and so take no account of branches.
// They only steer choices.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "isa/amd/allocate/register_set.h"
#include "isa/amd/machine/liveness.h"

namespace kiln::amd {

inline constexpr uint32_t kNever = UINT32_MAX;
inline constexpr uint32_t kNoWeb = 0;
inline constexpr uint32_t kNoCluster = 0;

/// From a definition to a last use, at which another value can take the register.
struct Lifetime {
  uint32_t first = kNever;
  uint32_t last = 0;

  [[nodiscard]] bool overlaps(Lifetime other) const { return first < other.last && other.first < last; }
  void cover(Lifetime other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
};

/// What phis, copies and tied operands connect. A member of a tuple has a web too, if only for itself.
struct Web {
  Lifetime life;
  uint32_t parent = kNoWeb;  // The web that it has become part of.
  uint32_t cluster = kNoCluster;
  uint32_t next_in_cluster = kNoWeb;
  int16_t offset = 0;        // In its cluster.
  int16_t at = kNoRegister;  // Where its first member went, or its latest phi.
  uint8_t size = 1;
};

struct Allocated {
  Lifetime life;
  uint32_t loop_of_last_use = 0;
  uint32_t web = kNoWeb;
  uint32_t next_in_web = kNever;  // The position at which the next member is defined.
  int16_t at = kNoRegister;       // Where it is, or was last.
  uint8_t queue = 0;              // For PendingLoads.
  bool feeds : 1 = false;         // It has joined a later value's web, which it can do only once.
  bool is_tied : 1 = false;       // It must take the register of a source.
};

/// Operands of one instruction that should lie side by side.
struct Group {
  Interval operands;  // In Program::operands.
  uint32_t position = 0;
  bool must_be_gathered = false;  // They are sources, and it takes moves if they lie apart.
};

class Affinity {
 public:
  /// Where registers are tight, the tuples of results are listed as groups even if no member has another wish.
  void survey(const Program& program, const Liveness& liveness, PerBank<bool> is_tight);

  Buffer<Allocated> values;  // For each temporary.
  Buffer<Web> webs;
  std::vector<Group> groups;       // From the end of the program to its start.
  Buffer<uint32_t> group_readers;  // The positions of the instructions that read one, in that order too.
  std::vector<std::array<uint32_t, 2>> neighbours;  // VGPRs that one access could spill or fill if they were adjacent.
  std::vector<uint32_t> launches;                   // Their positions.

  /// The temporary must have one.
  uint32_t web_of(uint32_t temp) {
    uint32_t& web = values[temp].web;
    while (webs[web].parent != kNoWeb) {
      Web& part = webs[web];
      web = part.parent;
      if (webs[web].parent != kNoWeb) part.parent = webs[web].parent;
    }
    return web;
  }
  /// Up to where the temporary and the rest of its web would like to keep a register.
  uint32_t needed_until(uint32_t temp) {
    return values[temp].web == kNoWeb ? values[temp].life.last : webs[web_of(temp)].life.last;
  }

 private:
  uint32_t ensure_web(const Operand& temp);
  void join(const Operand& source, const Operand& result);
  void note_use(uint32_t temp, uint32_t position, uint32_t loop);
  void note_definition(uint32_t temp, uint32_t position, uint32_t loop);
  void note_phis(const Liveness& liveness, uint32_t block);
  void note_group(Interval operands, uint32_t position, bool must_be_gathered);
  void note_source_groups(const Instr& instr, uint32_t position);
  void note_result_tuple(const Instr& instr, uint32_t position);
  void note_slot_access(const Instr& access, const Instr& before);
  void note_wishes(const Instr& instr, uint32_t position);
  void note_image_addresses(const Instr& instr, uint32_t position);
  void note_instruction(const Instr& instr, uint32_t position, uint32_t loop);

  const Program* program_ = nullptr;
  PerBank<bool> is_tight_;
};

}  // namespace kiln::amd
