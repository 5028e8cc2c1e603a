// Emits what only fragment shaders do: interpolation, derivatives, and what concerns helpers and discards.
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/emit.h"
#include "isa/amd/select/pixel_masks.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

Instr& emit_for_attribute(const Emission& e, Value attribute, Opcode opcode, Operand result, Operands sources) {
  Instr& instr = e.code.emit(opcode, {result}, sources);
  instr.immediate = e.function[attribute].get<int32_t>(field::kSlot);
  instr.attribute_channel = e.function[attribute].get<uint8_t>(field::kComponent);
  return instr;
}

/// The three parameters are loaded into the lanes of each quad, active or not. Unless whole quads are active, that
/// would spoil what other paths keep in an allocated VGPR, and a move would lose them; so they go to a whole-wave VGPR.
void emit_attribute_by_quads(const Emission& e, Value value) {
  const bool is_allocated = e.pixels.quads_are_whole();
  const Operand parameters =
      is_allocated ? e.code.new_temp(Bank::Vector) : Operand::fixed(kWholeWaveVgprs, 1, Bank::Vector);
  const uint16_t marks = is_allocated ? 0 : mark::kWholeWaveVgprs;
  e.code.program().uses_whole_wave_vgprs |= !is_allocated;
  emit_for_attribute(e, value, lds_param_load, parameters, {}).marks = marks | mark::kReadOnly;
  const auto reading_them = [&](Operand result) {
    e.code.program().code.back().marks |= marks;
    return result;
  };
  if (e.function.arg(value, 0) == kNone) {
    const uint32_t from_first_lane = enc::dpp::quad_perm(0, 0, 0, 0);
    return e.values.bind(value, reading_them(e.code.compute_across(v_mov_b32, from_first_lane, {parameters})));
  }
  const Operand i = e.values.arg(value, 0);
  const Operand partial = reading_them(e.code.compute(v_interp_p10_f32, {parameters, i, parameters}));
  const Operand j = e.values.arg(value, 1);
  e.values.bind(value, reading_them(e.code.compute(v_interp_p2_f32_vgpr, {parameters, j, partial})));
}

bool only_exports_follow(const Emission& e, Value value) {
  for (Value later : Range{next(value), e.function.all().last}) {
    const Op op = e.function.op(later);
    if (op != LowOp::Export && !e.function[later].is_pure() && op != Op::Nop) return false;
  }
  return true;
}

}  // namespace

void emit_attribute(const Emission& e, Value value) {
  if (e.code.chip().has(lds_param_load)) return emit_attribute_by_quads(e, value);
  const auto interpolate = [&](Opcode opcode, Operands sources) {
    const Operand result = e.code.new_temp(Bank::Vector);
    emit_for_attribute(e, value, opcode, result, sources);
    return result;
  };
  if (e.function.arg(value, 0) == kNone) return e.values.bind(value, interpolate(v_interp_mov_f32, {}));
  const Operand partial = interpolate(v_interp_p1_f32, {e.values.in_vgpr(e.function.arg(value, 0))});
  e.values.bind(value, interpolate(v_interp_p2_f32, {e.values.in_vgpr(e.function.arg(value, 1)), partial}));
}

void emit_derivative(const Emission& e, Value value) {
  using enc::dpp::quad_perm;
  const bool along_x = e.function.op(value) == Op::Ddx;
  const uint32_t from = !e.function[value].get<bool>(field::kFine) ? 0
                        : along_x                                  ? quad_perm(0, 0, 2, 2)
                                                                   : quad_perm(0, 1, 0, 1);
  const uint32_t to = from + (along_x ? quad_perm(1, 1, 1, 1) : quad_perm(2, 2, 2, 2));
  const Operand x = e.values.in_vgpr(e.function.arg(value, 0));
  const Opcode subtract = e.function.type(value) == k16 ? v_sub_f16 : v_sub_f32;
  e.values.bind(value, e.code.compute_across(subtract, to, {x, e.code.shared_from_lane(from, x)}));
}

void emit_launch_lanes(const Emission& e, Value value) { e.values.bind(value, e.pixels.launch_lanes()); }

void emit_is_helper(const Emission& e, Value value) { e.values.bind(value, e.pixels.helpers()); }

/// Without a discard, the hardware knows which lanes are helpers, and ignores what they export.
void emit_end_helpers(const Emission& e, Value value) {
  e.pixels.end_helpers(!e.plan.discards && only_exports_follow(e, value));
}

void emit_discard(const Emission& e, Value value) {
  e.pixels.discard(e.values.arg(value, 0), e.function.op(value) == Op::Terminate);
}

}  // namespace kiln::amd
