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

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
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

/// Beyond this a shader is refused, which bounds the time and the memory that it can take.
inline constexpr uint32_t kMaxInstructions = 1U << 21;
/// The bits that a value can have. Tables keep other facts above them.
inline constexpr uint32_t kValueMask = 2 * kMaxInstructions - 1;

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

/// As many operands as arithmetic takes, with kNone in the places that are left over. Walks treat all three alike,
/// since the processor would mispredict the length of a loop over them.
using ShortArgs = std::array<Value, 3>;

constexpr ShortArgs padded(std::span<const Value> args) {
  return {args.empty() ? kNone : args[0], args.size() > 1 ? args[1] : kNone, args.size() > 2 ? args[2] : kNone};
}

struct Inst {
  Op op = Op::Nop;
  uint8_t flags = 0;
  Type type;
  uint32_t arg_count = 0;
  ShortArgs short_args{};  // If there are more, the first place says where the function keeps them.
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
  [[nodiscard]] bool is_short() const { return arg_count <= short_args.size(); }
  [[nodiscard]] bool is(uint8_t flag) const { return (flags & flag) != 0; }
  /// Whether two such instructions with equal operands have equal results.
  [[nodiscard]] bool is_pure() const { return has(op, trait::kPure) || is(flag::kReadOnly); }
};

/// The first four members of an instruction as one number, which is passed, compared and stored in one step.
class Head {
 public:
  Head() = default;
  constexpr Head(Op op, uint8_t flags, Type type, uint32_t arg_count)
      : bits_(static_cast<uint8_t>(op) | uint64_t{flags} << 8 | uint64_t{std::bit_cast<uint16_t>(type)} << 16 |
              uint64_t{arg_count} << 32) {}
  explicit Head(const Inst& inst) { std::memcpy(&bits_, &inst, sizeof bits_); }
  void store_in(Inst& inst) const { std::memcpy(static_cast<void*>(&inst), &bits_, sizeof bits_); }

  [[nodiscard]] Op op() const { return static_cast<Op>(bits_); }
  [[nodiscard]] uint8_t flags() const { return static_cast<uint8_t>(bits_ >> 8); }
  [[nodiscard]] Type type() const { return std::bit_cast<Type>(static_cast<uint16_t>(bits_ >> 16)); }
  [[nodiscard]] uint32_t arg_count() const { return static_cast<uint32_t>(bits_ >> 32); }
  [[nodiscard]] Head without(uint8_t flags) const {
    Head rest = *this;
    rest.bits_ &= ~(uint64_t{flags} << 8);
    return rest;
  }
  void operator|=(Head other) { bits_ |= other.bits_; }
  bool operator==(const Head&) const = default;

 private:
  static_assert(std::endian::native == std::endian::little && offsetof(Inst, flags) == 1 && offsetof(Inst, type) == 2 &&
                offsetof(Inst, arg_count) == 4);

  uint64_t bits_ = 0;
};

/// A function's instructions. The memory that it outgrows is kept until it is cleared, so that the operands of a short
/// instruction can still be read after others have been added.
class InstArray {
 public:
  InstArray() = default;
  InstArray(const InstArray& other) { *this = other; }
  InstArray(InstArray&&) = default;
  InstArray& operator=(const InstArray& other);
  InstArray& operator=(InstArray&&) = default;
  ~InstArray() = default;

  void clear() {
    size_ = 0;
    outgrown_.clear();
  }
  [[nodiscard]] uint32_t capacity() const { return static_cast<uint32_t>(items_.size()); }
  /// Makes room for one more. Throws past kMaxInstructions.
  void make_room() {
    if (size_ >= items_.size()) [[unlikely]] {
      grow();
    }
  }
  /// Returns a place at the end for the caller to fill. There must be room.
  Inst& extend() { return items_[size_++]; }
  [[nodiscard]] uint32_t size() const { return size_; }
  Inst& operator[](uint32_t n) { return items_[n]; }
  const Inst& operator[](uint32_t n) const { return items_[n]; }

 private:
  void grow();

  std::vector<Inst> items_;  // Only the first size_ are in use.
  uint32_t size_ = 0;
  std::vector<std::vector<Inst>> outgrown_;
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
  void clear();
  /// Adds an instruction as it is. `args` must not point into this function. Everyone but the parser uses a Builder.
  Value append(Op op, Type type, std::span<const Value> args, uint64_t imm = 0, uint8_t flags = 0);
  /// The same for a short instruction. It gets the current line.
  [[gnu::always_inline]] Value append(Head head, Value a, Value b, Value c, uint64_t imm) {
    insts_.make_room();
    return append_within_capacity(head, a, b, c, imm);
  }
  [[gnu::always_inline]] Value append_within_capacity(Head head, Value a, Value b, Value c, uint64_t imm) {
    const Value value{size()};
    Inst& inst = insts_.extend();
    inst.short_args = {a, b, c};
    inst.line = current_line;
    inst.imm = imm;
    ++appended_[static_cast<size_t>(head.op())];
    traits_ |= traits_of(head.op());
    all_heads_ |= head;
    head.store_in(inst);
    return value;
  }
  [[nodiscard]] uint32_t capacity() const { return insts_.capacity(); }

  /// How many such instructions have been appended, which lets a pass leave without a walk. There are fewer if some
  /// were erased, and more only if a pass has turned one operation into another in place.
  [[nodiscard]] uint32_t most(Op op) const { return appended_[static_cast<size_t>(op)]; }
  [[nodiscard]] bool may_have(Op op) const { return most(op) != 0; }
  /// The same for operations with any of these traits.
  [[nodiscard]] bool may_have_traits(uint32_t traits) const { return (traits_ & traits) != 0; }
  /// The same for values of any of these sizes, given as their sum.
  [[nodiscard]] bool may_have_sizes(uint32_t bits) const { return (all_heads_.type().bits & bits) != 0; }

  [[nodiscard]] uint32_t size() const { return insts_.size(); }
  [[nodiscard]] Range all() const { return {Value{1}, Value{size()}}; }
  // Adding an instruction invalidates the references and spans that these return, but for reading a short one.
  Inst& operator[](Value value) { return insts_[index(value)]; }
  const Inst& operator[](Value value) const { return insts_[index(value)]; }
  std::span<Value> args(Value value) { return args_in<Value>(*this, value); }
  [[nodiscard]] std::span<const Value> args(Value value) const { return args_in<const Value>(*this, value); }
  /// Faster than a loop over args(), but `visit` may also be called with kNone.
  [[gnu::always_inline]] void visit_args(Value value, auto visit) const {
    const Inst& inst = (*this)[value];
    if (inst.is_short()) [[likely]] {
      const auto [first, second, third] = inst.short_args;
      visit(first);
      visit(second);
      visit(third);
    } else {
      for (Value arg : args(value)) visit(arg);
    }
  }

  [[nodiscard]] const OpInfo& info(Op op) const { return ir::info(op, target_ops); }
  [[nodiscard]] Op op(Value value) const { return (*this)[value].op; }
  [[nodiscard]] Type type(Value value) const { return (*this)[value].type; }
  [[nodiscard]] Value arg(Value value, uint32_t n) const { return args(value).data()[n]; }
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
  template <typename Item>
  static std::span<Item> args_in(auto& function, Value value) {
    auto& inst = function[value];
    if (inst.is_short()) [[likely]] {
      return {inst.short_args.data(), inst.arg_count};
    }
    return {function.long_args_.data() + index(inst.short_args[0]), inst.arg_count};
  }

  InstArray insts_;
  uint32_t traits_ = 0;
  Head all_heads_;
  std::array<uint32_t, kOpCount> appended_{};
  std::vector<Value> long_args_;
};

constexpr bool opens_construct(Op op) { return op == Op::If || op == Op::Loop || op == Op::Scope; }
constexpr bool closes_construct(Op op) { return op == Op::EndIf || op == Op::EndLoop || op == Op::EndScope; }

}  // namespace kiln::ir
