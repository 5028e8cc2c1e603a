// Plans which loads, and which stores, of whole words become one wide access. It does not change the function.
//
//   %x = load_buffer %b, %i
//   %z = load_buffer %b, %i offset=8     =>   one load of three words, of which the second goes unused
//
// The back end does a batch of loads where it reaches the first member, and a batch of stores at the last. That moves
// the other members, so only those of one stretch are joined: a part of the code in which their order does not matter.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "opt/lower/placement.h"

namespace kiln::opt {

/// An offset in memory: a value, or kNone, plus a constant.
struct Address {
  ir::Value base = ir::kNone;
  uint32_t offset = 0;
  bool operator==(const Address&) const = default;
};

inline constexpr size_t kMostBatchedWords = 16;

/// Loads or stores that one instruction serves.
struct Batch {
  Address address;
  uint32_t words = 0;
  uint32_t stride = 0;         // If not 0, the two halves of the words lie so many words apart, and each has an offset.
  ir::Value last = ir::kNone;  // The member that comes last in the function.
  std::array<ir::Value, kMostBatchedWords> members{};  // Each at its first word; kNone at the others.
};

/// How far a load may go beyond its last member, where its width is rounded up.
enum class Overread : uint8_t { Harmless, UpToLastRead, Never };

/// What one kind of the target's memory instructions can do.
struct BatchRules {
  uint32_t most_words = 1;
  uint32_t words_for_each = 1;  // A batch may span so many words for each member. With 1 it has no gaps.
  uint32_t reach = 0;  // Members further apart than this, in IR instructions, would hold registers for too long.
  bool powers_of_two = false;    // There are no other widths.
  bool needs_alignment = false;  // To the width, rounded up to a power of two.
  Overread overread = Overread::Harmless;
  /// Whether one instruction can reach two aligned runs of so many words at these offsets, if there is any such.
  bool (*can_pair)(uint32_t first, uint32_t second, uint32_t words) = nullptr;
  bool has_three = false;  // Beside the powers of two.

  /// How many words an instruction moves to serve so many.
  [[nodiscard]] constexpr uint32_t width_for(uint32_t words) const {
    return !powers_of_two || (has_three && words == 3) ? words : std::bit_ceil(words);
  }
};

/// Accesses may be joined if they differ only in their value, their size, their constant offset and their rules.
struct WordAccess {
  ir::Value value = ir::kNone;
  ir::Op op = ir::Op::Nop;
  uint8_t rules = 0;  // A row of the target's table. A batch follows that of its first word.
  uint8_t words = 1;
  ir::Value source = ir::kNone;  // The descriptor or pointer.
  Address address;
  uint32_t stretch = 0;
  ir::Value apart = ir::kNone;  // For a target that has its own reason to keep some accesses from others.
  uint32_t exits_before = 0;    // Counted only where a load must not read ahead of the shader.
  uint32_t guards = 0;          // The same, where that holds only of a run's first word.
};

/// Numbers the stretches, as a walk meets the instructions that order one memory. Loads may pass each other, and so may
/// a run of stores to one base, but neither may pass anything else that touches that memory, nor a control instruction.
class Stretches {
 public:
  /// Read-only words may meet anywhere in their arm, so the numbers below the function's size are left for the arms.
  explicit Stretches(const ir::Function& function) : current_(function.size()) {}

  void note_control() { ++current_; }
  void note_other_effect() { enter({}); }
  uint32_t note_load() { return enter({ir::Op::LoadBuffer, ir::kNone, ir::kNone}); }
  uint32_t note_store(ir::Op op, ir::Value source, ir::Value base) { return enter({op, source, base}); }

 private:
  using Run = std::tuple<ir::Op, ir::Value, ir::Value>;
  uint32_t enter(const Run& run) { return std::exchange(run_, run) == run ? current_ : ++current_; }

  uint32_t current_;
  Run run_{};
};

/// How many of a word's low bits are surely 0.
int trailing_zeros(const ir::Function& function, ir::Value value, int depth = 5);

/// Puts each access into exactly one batch, which may have no other member. The accesses must have been placed, and
/// are used up.
void join_accesses(const Placement& placement, std::span<WordAccess> accesses, std::span<const BatchRules> table,
                   std::vector<Batch>& batches);

}  // namespace kiln::opt
