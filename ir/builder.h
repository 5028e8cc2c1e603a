// Makes a function from top to bottom. As instructions come in, it folds constants, applies the simplifier and numbers
// values. It is also the only maker of control flow: callers give the values that travel along each edge, and get back
// the values after the join. So phis are always right, and exist only where edges disagree.
//
// It drops a branch on a constant, an if with empty arms and a scope that nothing breaks from, and it puts the else arm
// after the if when the then arm ends in a jump. After a jump, reachable() is false until the enclosing arm or body
// ends. Nothing is emitted meanwhile, but calls must still pair up.
//
// C++ compilers evaluate arguments in different orders, so at most one argument of a call may emit more than a
// constant.
#pragma once

#include <array>
#include <bit>
#include <initializer_list>
#include <span>
#include <vector>

#include "ir/function.h"
#include "ir/value_table.h"

namespace kiln::ir {

class Builder;

/// Returns a better value for an arithmetic instruction, made through the builder, or kNone.
/// In a commutative one, a constant is the second operand.
using Simplifier = Value (*)(Builder&, const Proposal&);

/// An open scope or loop.
enum class Construct : uint32_t {};

/// Deeper nesting is refused, which bounds the stack that a shader can take.
/// SPIR-V allows 1,023 levels in a function. A loop and a switch take two of these, and an inlined call takes one.
inline constexpr uint32_t kMaxNesting = 4096;
/// As many levels as the recursion of the passes can take on a small stack.
inline constexpr uint32_t kShallowNesting = 256;

/// Thrown at a level beyond kShallowNesting by a builder that has a small stack.
struct StackTooSmall {};

class Builder {
 public:
  using Values = std::span<const Value>;

  /// Empties the function and builds it from now on. A builder keeps its memory between functions.
  void start(Function& function, uint32_t expected_size = 0, Simplifier simplifier = nullptr);
  /// The rest of the function is built as it is given.
  void drop_simplifier() {
    simplifier_ = nullptr;
    function_->simplified = false;
  }
  [[nodiscard]] Function& function() const { return *function_; }
  [[nodiscard]] Type type(Value value) const { return function_->type(value); }

  /// Any instruction but a marker, a jump or a phi. `args` must not point into the function that is being built. A mark
  /// of divergence is dropped.
  Value emit(const Proposal& proposal);
  [[gnu::always_inline]] Value emit(Op op, Type type, std::initializer_list<Value> args = {}, uint64_t imm = 0,
                                    uint8_t flags = 0) {
    if (args.size() > std::tuple_size_v<ShortArgs>) return emit({op, type, {args.begin(), args.size()}, imm, flags});
    const auto [a, b, c] = padded({args.begin(), args.size()});
    return emit_short({op, flags, type, static_cast<uint32_t>(args.size())}, a, b, c, imm, false);
  }
  /// An instruction like the short `model`, but on these operands. `simplified` says that the simplifier is known to
  /// leave it as it is.
  Value emit_like(const Inst& model, Value a, Value b, Value c, bool simplified) {
    return emit_short(Head(model), a, b, c, model.imm, simplified);
  }
  /// Arithmetic whose signature tells its type: anything but a conversion. A float operation takes `float_flags`.
  Value alu(Op op, Value a, Value b = kNone, Value c = kNone);
  uint8_t float_flags = 0;

  Value constant(Type type, uint64_t bits) {
    return numbered_.intern({Op::Const, 0, type, 0}, kNone, kNone, kNone, bits & type.mask());
  }
  Value undef(Type type) { return numbered_.intern({Op::Undef, 0, type, 0}, kNone, kNone, kNone, 0); }
  Value word(uint32_t bits) {
    if (bits >= small_words_.size()) return constant(k32, bits);
    if (small_words_[bits] == kNone) small_words_[bits] = constant(k32, bits);
    return small_words_[bits];
  }
  Value number(float value) { return word(std::bit_cast<uint32_t>(value)); }
  Value boolean(bool value) { return constant(kBool, value ? 1 : 0); }
  /// One component is its own vector.
  Value vec(Values components) {
    return emit({Op::Vec, type(components[0]).vector(static_cast<uint32_t>(components.size())), components});
  }
  Value extract(Value vector, uint32_t component);

  bool has_small_stack = false;
  /// Throws unless one more level may be opened inside so many.
  void require_room_below(uint32_t levels) const;

  [[nodiscard]] bool reachable() const { return reachable_; }
  /// Whether the value may be an operand here.
  [[nodiscard]] bool visible(Value value) const { return numbered_.is_visible(value); }

  // All edges to one join bring equally many values; those passed while unreachable are ignored. A returned span lasts
  // until the next of these calls, and is empty if no edge reaches the join.
  void begin_if(Value condition, Hint hint = Hint::None);
  void begin_else(Values from_then = {});
  Values end_if(Values from_else = {});
  Construct begin_scope(ScopeKind kind = ScopeKind::Plain);
  Values end_scope(Values falling_out = {});
  /// Replaces each of the first values by its phi.
  Construct begin_loop(std::span<Value> carried = {}, Hint hint = Hint::None);
  /// Takes the carried values of the next trip, and returns the values of the breaks.
  Values end_loop(Values carried = {});
  void jump(Construct target, Values values = {});

 private:
  struct Frame {
    Value marker = kNone;  // kNone while the construct is not written out.
    bool else_reachable = false;
    uint32_t edge_count = 0;
    std::vector<Value> edge_values;  // Edge by edge.
  };

  [[gnu::always_inline]] Value emit_short(Head head, Value a, Value b, Value c, uint64_t imm, bool simplified) {
    head = head.without(flag::kDivergent);
    const bool is_arithmetic = has(head.op(), trait::kAlu) && reachable_;
    return is_arithmetic ? emit_arithmetic(head, a, b, c, simplified) : emit_other(head, a, b, c, imm);
  }
  Value emit_arithmetic(Head head, Value a, Value b, Value c, bool simplified);
  Value emit_foldable(Head head, Value a, Value b, Value c, bool simplified);
  Value emit_ordered(Head head, Value a, Value b, Value c, bool simplified);
  Value emit_simplest(Head head, Value a, Value b, Value c);
  Value emit_other(Head head, Value a, Value b, Value c, uint64_t imm);
  Value emit_extract(Type type, Value vector, uint32_t component);
  Value emit_vector(Head head, Value a, Value b, Value c);
  Value fold_arithmetic(Op op, Type type, const ShortArgs& args);
  Value fold_vector(Type type, Values components);

  Frame& push_frame(Value marker);
  Frame& top() { return frames_[depth_ - 1]; }
  void add_edge(Frame& frame, Values values);
  void close(Value marker, Op end);
  Values join(Op end, uint32_t dead_edges);
  Value agreed_value(const Frame& frame, size_t position);
  [[nodiscard]] bool all_edges_step_alike(const Frame& frame, size_t position) const;
  Value make_phi(Type type, Value first_phi);
  Values pass_through();
  void erase(Value value) { (*function_)[value] = Inst{}; }

  Function* function_ = nullptr;
  Simplifier simplifier_ = nullptr;
  uint32_t simplifier_depth_ = 0;
  std::array<Value, 16> small_words_{};  // Indices and offsets are asked for all the time.
  ValueTable numbered_;
  bool reachable_ = true;
  std::vector<Frame> frames_;
  uint32_t depth_ = 0;
  std::vector<Value> results_;
  std::vector<Value> phi_args_;
  std::array<Value, 256> recent_phis_{};  // By a hash of their operands.
};

}  // namespace kiln::ir
