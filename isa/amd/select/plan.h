// The decisions of instruction selection, made on Low IR before any code is emitted: each value's register bank, the
// instruction that computes it and what that absorbs, where it is placed, and which loads go together.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ir/function.h"
#include "ir/liveness.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd {

struct StageAbi;

struct Source {
  ir::Value value = ir::kNone;
  bool negated = false;
  bool absolute = false;
  bool half = false;      // Converted from 16 bits by a mixed-precision instruction.
  bool high = false;      // A half, read from the upper 16 bits.
  uint32_t constant = 0;  // Stands in where there is no value.
  Part part{};
};

/// One hardware instruction for a value.
struct Choice {
  Opcode opcode = Opcode::s_nop;
  uint8_t count = 0;
  bool clamp = false;
  uint8_t output_modifier = 0;
  bool has_second = false;  // The next choice fills the upper half of the result.
  std::array<Source, 3> sources{};

  Choice() = default;
  Choice(Opcode which, std::initializer_list<Source> list) : opcode(which) {
    for (const Source& source : list) sources[count++] = source;
  }
  explicit operator bool() const { return opcode != Opcode::s_nop; }
};

/// An offset in memory: a value, or kNone, plus a constant.
struct Address {
  ir::Value base = ir::kNone;
  uint32_t offset = 0;
  bool operator==(const Address&) const = default;
};

/// Loads or stores of single words that one instruction serves.
struct Batch {
  Address address;
  uint32_t words = 0;
  uint32_t stride = 0;                  // If not 0: two words of LDS, so many apart, that are addressed each by itself.
  ir::Value last = ir::kNone;           // Stores are done when this one is reached.
  std::array<ir::Value, 16> members{};  // By word; kNone in a gap.
};

/// How far the two short offsets of a paired LDS access reach. If both are whole rows of 64 words, they count rows.
inline constexpr uint32_t kPairedBytes = 1024;
constexpr bool pairs_by_rows(uint32_t offset, uint32_t stride) {
  return offset % 256 == 0 && stride % 64 == 0 && offset + 4 * stride < 65536;
}

/// A load or store that may join a batch with those of its stretch, within which their order does not matter.
struct WordAccess {
  ir::Value value;
  uint32_t stretch;
};

/// A boolean as a consumer takes it, where `not` is free.
struct Condition {
  ir::Value value;
  bool negated = false;
};

struct Plan {
  struct Fact {
    uint32_t uses = 0;
    uint32_t uses_as_addend = 0;
    uint32_t arm = 0;                   // The arm or body in which it is placed.
    uint32_t wanted_arm = 0;            // The innermost one that holds all its uses.
    ir::Value anchor = ir::kNone;       // It goes before this instruction, which is itself if it stays.
    ir::Value first_moved = ir::kNone;  // What goes before this one, chained by next_moved.
    ir::Value next_moved = ir::kNone;
    ir::Value last_use = ir::kNone;
    uint32_t detail = 0;  // One more than its place in `choices` or `batches`.
    /// A boolean is in SGPRs either way: Scalar is 0 or all ones, and Vector is a lane mask.
    Bank bank = Bank::Scalar;
    bool live = false;
    bool needed = false;  // Live, and not absorbed by all its users.
    bool hoisted = false;
  };

  /// An arm of an if, or the body of a scope or loop. Arm 0 is the function's.
  struct Arm {
    ir::Value opener = ir::kNone;
    uint32_t parent = 0;
    uint32_t depth = 0;
    uint32_t loops = 0;
    bool divergent = false;  // It, or an arm around it, belongs to a divergent if.
  };

  const ir::Function* function = nullptr;
  const enc::Chip* chip = nullptr;
  uint32_t wave_size = 64;
  bool has_halves = false;
  bool keeps_denormals = false;  // Of 32 bits.
  bool writes_memory = false;    // The source does, so a store may alias a load.
  bool robust_buffers = false;   // The shader may read past the end of a buffer.
  bool exact_bounds = false;     // And then every word within the buffer must still be read.
  ir::PerValue<Fact> facts;
  std::vector<Arm> arms;
  std::vector<Choice> choices;
  std::vector<Batch> batches;
  std::vector<WordAccess> word_accesses;

  /// The function must have its divergence marked.
  void make(const ir::Function& low, const ir::Liveness& live, const enc::Chip& target, const StageAbi& abi);

  [[nodiscard]] bool is_scalar(ir::Value value) const { return facts[value].bank == Bank::Scalar; }
  /// A comparison that sets SCC. It is repeated wherever SCC is wanted.
  [[nodiscard]] bool is_scalar_compare(ir::Value value) const;
  [[nodiscard]] Condition condition(ir::Value value) const;
  /// Where a load, store or atomic goes, with what can be folded into its offset.
  [[nodiscard]] Address address(ir::Value access) const;
  /// An if without an else arm gives that edge's values their registers before it branches.
  [[nodiscard]] bool lacks_else(ir::Value branch) const {
    return function->last_in(function->arm(branch, 1)) == ir::kNone;
  }
};

// The steps of Plan::make.
void assign_banks(Plan& plan);
/// Empty where the value takes no instruction, or more than one.
Choice choose_instruction(const Plan& plan, ir::Value value);
/// For a choice that has a second.
Choice choose_upper_half(const Plan& plan, ir::Value value);
bool runs_on_scalar_unit(const ir::Function& function, ir::Value value);
void batch_accesses(Plan& plan);
/// Gives values that a loop cannot change the arm around it.
void hoist_invariants(Plan& plan);

bool selects_by_scc(const Plan& plan, ir::Value select);

/// Whether the value is `condition ? 1 : 0`.
bool is_boolean_as_number(const ir::Function& function, ir::Value value);

/// A scalar `base + (condition ? 1 : 0)`, which adds SCC.
struct Increment {
  ir::Value base;
  ir::Value condition;
};
std::optional<Increment> scalar_increment(const Plan& plan, ir::Value value);

struct SplitPointer {
  ir::Value base_low;
  ir::Value base_high;
  ir::Value offset;
};
/// For an access through a pointer that has a uniform base, if its constant offset fits the instruction.
std::optional<SplitPointer> split_pointer(const Plan& plan, ir::Value access);

constexpr bool is_global(ir::Op op) {
  return op == ir::Op::LoadGlobal || op == ir::Op::StoreGlobal || op == ir::Op::AtomicGlobal;
}
constexpr bool is_compare(ir::Op op) { return has(op, ir::trait::kCompare); }
/// Whether the operation only renames words of its operands.
bool is_renaming(const ir::Function& function, ir::Value value);

}  // namespace kiln::amd
