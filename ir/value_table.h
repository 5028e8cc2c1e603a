// The hash table of value numbering. It also knows which values are out of sight, because their arm or body has ended.
// Those stay in the table until an equal value takes their place, so ending a construct costs nothing for each value.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/function.h"

namespace kiln::ir {

/// An instruction that is not yet in a function.
struct Proposal {
  Op op;
  Type type;
  std::span<const Value> args;
  uint64_t imm = 0;
  uint8_t flags = 0;
};

class ValueTable {
 public:
  /// Starts on an empty function. The expected size only saves rehashing.
  void reset(Function& function, uint32_t expected);

  /// The visible value that equals the proposal, which is appended to the function if there is none.
  Value intern(const Proposal& proposal);
  /// The same for a short instruction.
  Value intern(Head head, Value a, Value b, Value c, uint64_t imm);
  /// The same again, for arithmetic, where even a call would count.
  [[gnu::always_inline]] Value intern_inline(Head head, Value a, Value b, Value c, uint64_t imm) {
    const uint32_t hash = hash_of(head.op(), a, b, c, imm);
    Slot& slot = slots_[hash >> shift_];
    if (slot != kEmpty || function_->size() >= roomy_size_) [[unlikely]] {
      return search_for(head, a, b, c, imm);
    }
    const Value value = function_->append_within_capacity(head, a, b, c, imm);
    slot = tag_of(hash) | index(value);
    return value;
  }

  /// The arm or body has ended.
  void hide(Range range);
  [[nodiscard]] bool is_visible(Value value) const {
    return value >= hidden_end_ || has(function_->op(value), trait::kFloating) || is_between_hidden(value);
  }

 private:
  /// A value in the low bits, and above them some bits of its hash, which spare most looks at other instructions.
  using Slot = uint32_t;
  static constexpr Slot kEmpty = 0;

  /// The products do not wait for each other. The upper bits are the better ones, and choose the slot.
  [[gnu::always_inline]] static uint32_t hash_of(Op op, Value a, Value b, Value c, uint64_t imm) {
    const auto of_fields = static_cast<uint32_t>((imm ^ (imm >> 29)) * 0xd6e8feb86659fd93 >> 32);
    return index(a) * 0x9e3779b1 + index(b) * 0x85ebca77 + (index(c) << 8 | static_cast<uint8_t>(op)) * 0xc2b2ae3d +
           of_fields;
  }
  static uint32_t hash_of(Op op, std::span<const Value> args, uint64_t imm);
  static Slot tag_of(uint32_t hash) { return hash * (kValueMask + 1); }

  Value search_for(Head head, Value a, Value b, Value c, uint64_t imm);
  Value find_or_add(uint32_t hash, const auto& is_equal, const auto& append);
  [[nodiscard]] bool is_between_hidden(Value value) const;
  void clear_slots(uint32_t count);
  void make_room();
  void grow();

  Function* function_ = nullptr;
  std::vector<Slot> slots_;  // A power of two. A value is in the first free one from where its hash points.
  uint32_t shift_ = 0;
  uint32_t roomy_size_ = 0;    // While the function is smaller, both it and the table have room for another value.
  std::vector<Range> hidden_;  // The outermost arms and bodies that have ended, in order.
  Value hidden_end_ = kNone;   // Of the last of them.
};

}  // namespace kiln::ir
