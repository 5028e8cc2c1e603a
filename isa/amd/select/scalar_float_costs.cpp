// Which uniform floats are better off in VGPRs. One walk upwards tells each value what its users want:
//
//   %x = fmul %a, %b      stays scalar, since the vector unit reads an SGPR for nothing
//   %y = fmul %x, %lane
//   %z = fadd %a, %b      goes to the vector unit, or it would be computed and then copied there
//   export %y, %z
//
// A value may always move from the scalar bank to the vector one, provided that the banks of its users are assigned
// again.
#include <algorithm>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/select/choose.h"
#include "isa/amd/select/scalar_floats.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// So many scalar instructions must depend on a result of the vector unit to be worth reading it from a lane. On real
/// shaders, a lower limit saves under 0.1% of ALU cycles, and adds more than that in instructions.
constexpr int kWorthReadingLane = 3;
/// The count stops here, and a phi, a branch or a scalar load is worth as much.
constexpr int kMostWork = 100;

class FloatCosts {
 public:
  explicit FloatCosts(Plan& plan) : plan_(plan), low_{plan, *plan.function} { wants_.reset(low_.function.size()); }

  /// Returns the first value that has left scalar users behind, or kNone.
  Value run() {
    const Function& function = low_.function;
    Value first_moved = kNone;
    for (Value value = previous(function.all().last); value != kNone; value = previous(value)) {
      if (!plan_.placement[value].live || has(low_.op(value), trait::kFloating)) continue;
      if (low_.is_scalar(value) && may_give_scalar_float(plan_, value) && !pays(value)) {
        plan_.placement[value].per_lane = true;
        if (wants_[value].has_scalar_user) first_moved = value;
      }
      if (low_.op(value) == Op::EndLoop) {
        for (Value phi : function.phis(function.begin_of(value))) note_user(phi);
      }
      note_user(value);
    }
    return first_moved;
  }

 private:
  struct Wants {
    uint8_t scalar_work = 0;  // Roughly, the instructions that are scalar only if this value is.
    bool has_scalar_user = false;
    bool vgpr = false;  // Some user would have it copied to one.
  };

  [[nodiscard]] bool pays(Value value) const {
    const Wants wants = wants_[value];
    const Op op = low_.op(value);
    const Opcode opcode = scalar_float_opcode(plan_, value);
    if (opcode == Opcode::s_nop) return wants.scalar_work >= kWorthReadingLane;
    // A transcendental for each lane takes longer than one for the wave and a copy.
    if (enc::info(opcode).has(enc::kTranscendental)) return true;
    if (wants.scalar_work != 0 || has(op, trait::kCompare)) return true;
    const bool takes_several_steps = op == Op::FSat || op == Op::FFract;
    if (takes_several_steps) return false;
    // The vector unit would itself need a copy to read three scalar values.
    const auto is_on_bus = [&](const Source& source) { return takes_constant_bus(source.value); };
    return !wants.vgpr || std::ranges::all_of(choose_scalar_float(plan_, value).sources, is_on_bus);
  }

  [[nodiscard]] bool takes_constant_bus(Value value) const {
    if (value == kNone || !low_.is_scalar(value)) return false;
    const auto type = low_.bits(value) == 16 ? enc::OperandType::F16 : enc::OperandType::F32;
    return !low_.is_constant(value) || !enc::inline_constant(low_.constant(value), type);
  }

  /// These take no instruction where the vector unit reads them.
  [[nodiscard]] bool passes_wants_on(Value value) const {
    const Op op = low_.op(value);
    return op == Op::Vec || op == Op::Extract || op == Op::FNeg || op == Op::FAbs || is_renaming(low_.function, value);
  }

  [[nodiscard]] Wants wanted_by(Value user) const {
    const Inst& inst = low_.function[user];
    const Wants own = wants_[user];
    const bool is_scalar = low_.is_scalar(user) && (inst.type != kVoid || inst.op == Op::If);
    if (passes_wants_on(user)) return {own.scalar_work, is_scalar, own.vgpr};
    if (is_scalar) {
      const int work = has(inst.op, trait::kAlu) ? own.scalar_work + 1 : kMostWork;
      return {static_cast<uint8_t>(std::min(work, kMostWork)), true, false};
    }
    // The instruction before a clamp would do that too, and a select has room for only one scalar value beside its
    // mask.
    const bool selects_scalars =
        inst.op == Op::Select && takes_constant_bus(low_.arg(user, 1)) && takes_constant_bus(low_.arg(user, 2));
    return {.vgpr = !is_chosen_for(inst.op) || inst.op == Op::FSat || selects_scalars};
  }

  void note_user(Value user) {
    const auto is_in_sgpr = [&](Value arg) { return low_.is_scalar(arg) && !has(low_.op(arg), trait::kFloating); };
    const std::span<const Value> args = low_.function.args(user);
    if (std::ranges::none_of(args, is_in_sgpr)) return;
    const Wants wanted = wanted_by(user);
    for (Value arg : args) {
      Wants& wants = wants_[arg];
      wants.scalar_work = static_cast<uint8_t>(std::min(wants.scalar_work + wanted.scalar_work, kMostWork));
      wants.has_scalar_user |= wanted.has_scalar_user;
      wants.vgpr |= wanted.vgpr;
    }
  }

  Plan& plan_;
  const LowView low_;
  PerValue<Wants> wants_;
};

}  // namespace

void keep_floats_that_pay(Plan& plan) {
  const Value first_moved = FloatCosts(plan).run();
  if (first_moved == kNone) return;
  for (Value value : Range{first_moved, plan.function->all().last}) {
    if (plan.placement[value].live) assign_bank(plan, value);
  }
}

}  // namespace kiln::amd
