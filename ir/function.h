// A function is one array of instructions in program order, and a value is the index of its instruction.
//
// Control flow is a tree, written out flat between markers:
//
//   if c ... else ... endif     Phis after `endif` have an operand for each arm.
//   scope ... endscope          Runs once. Phis after it have an operand for each break, then one for falling out.
//   loop ... endloop            Repeats when its end is reached. Phis after `loop` have the first and the next value;
//                               phis after `endloop` have an operand for each break.
//   break target                Leaves any enclosing scope or loop. It is the last instruction of its arm or body.
//
// Values are scoped lexically: one that is made inside an arm or a body leaves it only through a phi. Loops are
// therefore always closed, and dominance needs no analysis. The operand of an edge that is never taken is undef.
// Nothing edits the tree in place: a pass reads one function and builds another (see rebuilder.h).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/float_mode.h"
#include "ir/opcode.h"
#include "ir/source.h"
#include "ir/target_ops.h"
#include "ir/type.h"

namespace kiln::ir {

enum class Value : uint32_t {};
/// Instruction 0 is a nop, so that this can stand for an absent operand.
inline constexpr Value kNone{0};

constexpr uint32_t index(Value value) { return static_cast<uint32_t>(value); }
constexpr Value next(Value value) { return Value{index(value) + 1}; }
constexpr Value previous(Value value) { return Value{index(value) - 1}; }

/// The instructions from `first` up to, and without, `last`.
struct Range {
  struct Iterator {
    Value value;
    Value operator*() const { return value; }
    void operator++() { value = next(value); }
    bool operator==(const Iterator&) const = default;
  };
  Value first;
  Value last;
  [[nodiscard]] Iterator begin() const { return {first}; }
  [[nodiscard]] Iterator end() const { return {last}; }
  [[nodiscard]] uint32_t size() const { return index(last) - index(first); }
};

/// A fact about each value of a function.
template <typename T>
class PerValue {
 public:
  void reset(uint32_t size, const T& initial = T{}) { items_.assign(size, initial); }
  void push_back(const T& item) { items_.push_back(item); }
  T& operator[](Value value) { return items_[index(value)]; }
  const T& operator[](Value value) const { return items_[index(value)]; }

 private:
  std::vector<T> items_;
};

namespace flag {
enum : uint8_t {
  kExact = 1 << 0,       // `precise`: no rewrite may change the result's bits.
  kReadOnly = 1 << 1,    // No store to this load's memory can come before it.
  kNonUniform = 1 << 2,  // This descriptor's index may differ between lanes.
  kDivergent = 1 << 3,   // Set by mark_divergence.
};
}  // namespace flag

struct Inst {
  Op op = Op::Nop;
  uint8_t flags = 0;
  Type type;
  uint32_t arg_count = 0;
  uint32_t first_arg = 0;
  SourceLine line;
  uint64_t imm = 0;  // A constant's bits, zero-extended, or the fields that the opcode table lists.

  template <typename T = uint32_t>
  [[nodiscard]] T get(const Field& field) const {
    return static_cast<T>((imm & field.mask()) >> field.shift);
  }
  template <typename T>
  void set(const Field& field, T value) {
    imm = (imm & ~field.mask()) | field(value);
  }
  [[nodiscard]] bool is(uint8_t flag) const { return (flags & flag) != 0; }
  /// Whether two such instructions with equal operands have equal results.
  [[nodiscard]] bool is_pure() const { return has(op, trait::kPure) || is(flag::kReadOnly); }
};

enum class Level : uint8_t { High, Low };

class Function {
 public:
  Level level = Level::High;
  TargetOps target_ops;     // The operations that a Low function has besides the shared ones.
  bool simplified = false;  // It was built with a simplifier, which a copy need not ask again where nothing changes.
  FloatMode float_mode;     // It holds for all operations, and so for the folding of constants too.
  SourceLine current_line;  // Of the instructions that are added from now on.

  Function() { clear(); }
  /// Keeps the memory.
  void clear() {
    insts_.assign(1, Inst{});
    args_.clear();
    current_line = {};
  }
  /// Adds an instruction as it is. `args` must not point into this function. Everyone but the parser uses a Builder.
  Value append(Op op, Type type, std::span<const Value> args, uint64_t imm = 0, uint8_t flags = 0) {
    insts_.push_back(
        {op, flags, type, static_cast<uint32_t>(args.size()), static_cast<uint32_t>(args_.size()), current_line, imm});
    for (Value arg : args) args_.push_back(arg);
    return Value{size() - 1};
  }

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(insts_.size()); }
  [[nodiscard]] Range all() const { return {Value{1}, Value{size()}}; }
  // Adding an instruction invalidates the references and spans that these return.
  Inst& operator[](Value value) { return insts_[index(value)]; }
  const Inst& operator[](Value value) const { return insts_[index(value)]; }
  std::span<Value> args(Value value) { return {args_.data() + (*this)[value].first_arg, (*this)[value].arg_count}; }
  [[nodiscard]] std::span<const Value> args(Value value) const {
    return {args_.data() + (*this)[value].first_arg, (*this)[value].arg_count};
  }

  [[nodiscard]] const OpInfo& info(Op op) const { return ir::info(op, target_ops); }
  [[nodiscard]] Op op(Value value) const { return (*this)[value].op; }
  [[nodiscard]] Type type(Value value) const { return (*this)[value].type; }
  [[nodiscard]] Value arg(Value value, uint32_t n) const { return args_[(*this)[value].first_arg + n]; }
  [[nodiscard]] Value arg(Value value, ImageArg which) const { return arg(value, static_cast<uint32_t>(which)); }
  [[nodiscard]] bool is_constant(Value value) const { return op(value) == Op::Const; }
  [[nodiscard]] bool is_constant(Value value, uint64_t bits) const {
    return is_constant(value) && (*this)[value].imm == bits;
  }

  /// The marker that closes an if, a loop or a scope.
  [[nodiscard]] Value end_of(Value begin) const { return (*this)[begin].get<Value>(field::kEnd); }
  /// The marker that opened the construct of an `else` or an end marker.
  [[nodiscard]] Value begin_of(Value marker) const { return (*this)[marker].get<Value>(field::kBegin); }
  [[nodiscard]] Value else_of(Value branch) const { return (*this)[branch].get<Value>(field::kElse); }
  [[nodiscard]] Value target_of(Value jump) const { return (*this)[jump].get<Value>(field::kTarget); }
  /// The phis that directly follow `loop` or an end marker.
  [[nodiscard]] Range phis(Value marker) const {
    Value last = next(marker);
    while (index(last) < size() && op(last) == Op::Phi) last = next(last);
    return {next(marker), last};
  }
  /// Arm 0 is taken when the condition is true.
  [[nodiscard]] Range arm(Value branch, uint32_t which) const {
    return which == 0 ? Range{next(branch), else_of(branch)} : Range{next(else_of(branch)), end_of(branch)};
  }
  /// What a scope holds, or a loop after its phis.
  [[nodiscard]] Range body(Value begin) const { return {phis(begin).last, end_of(begin)}; }
  /// The last instruction of the range that is not floating, or kNone.
  [[nodiscard]] Value last_in(Range range) const {
    for (Value value = range.last; value != range.first;) {
      value = previous(value);
      if (!has(op(value), trait::kFloating)) return value;
    }
    return kNone;
  }
  [[nodiscard]] bool ends_in_break(Range range) const { return op(last_in(range)) == Op::Break; }

 private:
  std::vector<Inst> insts_;
  std::vector<Value> args_;
};

constexpr bool opens_construct(Op op) { return op == Op::If || op == Op::Loop || op == Op::Scope; }
constexpr bool closes_construct(Op op) { return op == Op::EndIf || op == Op::EndLoop || op == Op::EndScope; }

}  // namespace kiln::ir
