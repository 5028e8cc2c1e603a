// Emits what only fragment shaders do: interpolation, and the export of two blend sources.
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/select/selector.h"

namespace kiln::amd {

using namespace ir;
using enum Opcode;

Instr& Selector::emit_for_attribute(Value attribute, Opcode opcode, Operand result, Operands sources) {
  Instr& instr = emit(opcode, {result}, sources);
  instr.immediate = function_[attribute].get<int32_t>(field::kSlot);
  instr.attribute_channel = function_[attribute].get<uint8_t>(field::kComponent);
  return instr;
}

void Selector::emit_attribute(Value value) {
  if (program_.chip->has(lds_param_load)) return emit_attribute_by_quads(value);
  const auto interpolate = [&](Opcode opcode, Operands sources) {
    const Operand result = program_.new_temp(Bank::Vector);
    emit_for_attribute(value, opcode, result, sources);
    return result;
  };
  if (function_.arg(value, 0) == kNone) return bind(value, interpolate(v_interp_mov_f32, {}));
  const Operand partial = interpolate(v_interp_p1_f32, {in_vgpr(function_.arg(value, 0))});
  bind(value, interpolate(v_interp_p2_f32, {in_vgpr(function_.arg(value, 1)), partial}));
}

/// The three parameters are loaded into the lanes of each quad, active or not. Unless whole quads are active, that
/// would spoil what other paths keep in an allocated VGPR, and a move would lose them; so they go to a whole-wave VGPR.
void Selector::emit_attribute_by_quads(Value value) {
  const bool is_allocated = quads_are_whole_ && innermost_divergent() == nullptr;
  const Operand parameters =
      is_allocated ? program_.new_temp(Bank::Vector) : Operand::fixed(kWholeWaveVgprs, 1, Bank::Vector);
  const uint16_t marks = is_allocated ? 0 : mark::kWholeWaveVgprs;
  program_.uses_whole_wave_vgprs |= !is_allocated;
  emit_for_attribute(value, lds_param_load, parameters, {}).marks = marks | mark::kReadOnly;
  const auto reading_them = [&](Operand result) {
    program_.code.back().marks |= marks;
    return result;
  };
  if (function_.arg(value, 0) == kNone)
    return bind(value, reading_them(compute_across(v_mov_b32, enc::dpp::quad_perm(0, 0, 0, 0), {parameters})));
  const Operand partial =
      reading_them(compute(v_interp_p10_f32, {parameters, word(function_.arg(value, 0)), parameters}));
  bind(value, reading_them(compute(v_interp_p2_f32_vgpr, {parameters, word(function_.arg(value, 1)), partial})));
}

/// One export serves the even pixels and one the odd, each with its two sources in a pair of lanes. A lane so carries
/// its neighbour's colour even if it has no pixel itself, and must stay on until the export.
void Selector::interleave_blend_sources(std::span<Operand> sources, Operand& pixels) {
  constexpr uint32_t kOddLanes = 0xaaaaaaaa;
  pixels = compute_mask(masks::kMove, {program_.exec()});
  write_exec(masks::kWholeQuads, {program_.exec()});
  const Operand odd = program_.new_temp(Bank::Scalar, program_.mask_size());
  const std::array halves{Operand::constant(kOddLanes), Operand::constant(kOddLanes)};
  emit(Pseudo::Combine, {&odd, 1}, std::span(halves).first(odd.size));
  const auto of_neighbour = [&](Operand x) { return compute_across(v_mov_b32, enc::dpp::quad_perm(1, 0, 3, 2), {x}); };
  for (size_t channel = 0; channel < 4; ++channel) {
    const Operand first = sources[channel];
    const Operand second = sources[4 + channel];
    if (first.is_none() || second.is_none()) continue;
    sources[channel] = compute(v_cndmask_b32, {first, of_neighbour(second), odd});
    sources[4 + channel] = compute(v_cndmask_b32, {of_neighbour(first), second, odd});
  }
}

}  // namespace kiln::amd
