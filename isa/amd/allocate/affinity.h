// Which temporaries would like to share a register, or to lie side by side, so that no move is needed.
#pragma once

#include <vector>

#include "isa/amd/allocate/register_set.h"
#include "isa/amd/machine/liveness.h"

namespace kiln::amd {

/// A web is what phis, copies and tied operands connect. It lies at a fixed offset in a group if one of its members is
/// part of a tuple operand.
class Affinity {
 public:
  Affinity(const Program& program, const Liveness& liveness, Bank bank);

  struct Wish {
    Register at = kNoRegister;  // Where the web went, if it has been anywhere yet.
    int32_t offset = 0;         // Else: its place in a group,
    int32_t group_size = 0;     // which has so many registers.
  };
  Wish wish(uint32_t temp);
  /// The first member to get a register decides for the web, and a phi decides again.
  void record(uint32_t temp, Register at, bool is_phi);
  /// Whether more members of its web have yet to get a register.
  bool is_awaited(uint32_t temp) { return members_[root(temp)].waiting > 0; }

 private:
  struct Member {
    uint32_t parent = 0;
    int32_t waiting = 1;
    Register at = kNoRegister;
    uint32_t group = 0;
    int32_t offset = 0;
    bool feeds = false;  // It has joined a later value's web, which it can do only once.
  };
  struct Group {
    int32_t size = 0;
    Register at = kNoRegister;
  };

  uint32_t root(uint32_t temp);
  void join(const Operand& source, const Operand& result);
  void note_phis(const Program& program, const Liveness& liveness, uint32_t block);
  void note_groups(std::span<const Operand> sources);
  void note_loaded_group(std::span<const Operand> results);
  void note_group(std::span<const Operand> members);

  Bank bank_;
  std::vector<Member> members_;
  std::vector<Group> groups_{1};
};

}  // namespace kiln::amd
