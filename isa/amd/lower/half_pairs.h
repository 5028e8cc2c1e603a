// Finds the operations on 16-bit floats that should run two at a time.
//
// The components of a vector operation still lie near each other, so each operation looks a little way ahead for a
// partner, and takes the one whose operands share registers with its own. Pairs that feed each other form a group,
// which is kept only if it saves more instructions than it takes to pack what goes in and to unpack what comes out.
#pragma once

#include <array>
#include <compare>
#include <vector>

#include "ir/function.h"
#include "ir/liveness.h"
#include "isa/amd/encoding/opcode.h"

namespace kiln::amd {

/// The word that a half is read from, which is the half itself if it has a register of its own.
struct HalfPlace {
  ir::Value word;
  bool high = false;
};
HalfPlace place_of_half(const ir::Function& function, ir::Value half);

/// The two halves that an `or` puts into a word, low one first, or kNone.
std::array<ir::Value, 2> halves_of_word(const ir::Function& function, ir::Value word);

class HalfPairs {
 public:
  struct Term {
    ir::Value value = ir::kNone;
    bool negated = false;
  };
  /// An operation with all that its instruction absorbs. A phi or a conversion has no terms.
  struct Node {
    ir::Value value = ir::kNone;
    enc::Opcode opcode = enc::Opcode::s_nop;
    bool clamp = false;
    uint8_t count = 0;
    std::array<Term, 3> terms{};
    ir::Value partner = ir::kNone;  // The earlier of the two gets the low half.
    uint32_t group = 0;
    uint32_t stretch = 0;   // No marker or discard lies between two nodes that have the same one.
    bool is_early = false;  // The pair is computed where its earlier node is, and not where the later one is.

    [[nodiscard]] bool is_phi() const { return opcode == enc::Opcode::s_nop; }
    [[nodiscard]] bool moves_lanes() const { return opcode == enc::Opcode::v_mov_b32; }
    [[nodiscard]] bool commutes() const { return enc::info(opcode).has(enc::kCommutative); }
    [[nodiscard]] bool is_float() const { return count > 1 && enc::info(opcode).sources[0].is_float(); }
  };

  HalfPairs(const ir::Function& function, const ir::Liveness& live);

  [[nodiscard]] bool any() const { return any_; }
  [[nodiscard]] const Node& node(ir::Value value) const { return nodes_[facts_[value].node]; }
  [[nodiscard]] ir::Value partner(ir::Value value) const { return node(value).partner; }

 private:
  struct Fact {
    uint32_t node = 0;  // Node 0 is none.
    uint32_t uses = 0;
    uint32_t uses_as_addend = 0;
    uint32_t home = 0;  // Halves that have the same one are in one register at no cost.
    ir::Value first_use{UINT32_MAX};
    bool needed = false;
  };

  /// A possible partner. The best one is the least.
  struct Candidate {
    int cost = INT32_MAX;
    uint32_t node = 0;
    bool swapped = false;  // Its first two terms change places.
    bool is_early = false;
    auto operator<=>(const Candidate&) const = default;
  };

  void count_uses(const ir::Liveness& live);
  void find_nodes(const ir::Liveness& live);
  [[nodiscard]] uint32_t home_of(ir::Value half) const;
  [[nodiscard]] Term term(ir::Value value) const;
  [[nodiscard]] Node describe(ir::Value value) const;
  [[nodiscard]] Node describe_sum(ir::Value sum) const;

  void find_partner(uint32_t first);
  [[nodiscard]] bool is_ready_early(const Node& low, const Node& high) const;
  [[nodiscard]] Candidate judge(const Node& low, uint32_t n, bool swapped) const;
  [[nodiscard]] bool share_a_word(ir::Value low, ir::Value high) const { return facts_[low].home == facts_[high].home; }
  /// The instructions that it takes to have the operands of both in shared registers.
  [[nodiscard]] int packing_cost(const Node& low, const Node& high) const;

  uint32_t group_of(ir::Value value);
  template <typename Visit>
  void for_each_operand(const Node& low, const Node& high, Visit visit) const;
  void form_groups();
  std::vector<int> savings_of_groups();

  const ir::Function& function_;
  ir::PerValue<Fact> facts_;
  std::vector<Node> nodes_;
  bool any_ = false;
};

}  // namespace kiln::amd
