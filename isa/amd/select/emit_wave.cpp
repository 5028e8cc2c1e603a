// Emits what reads or sets the state of the wave as a whole: its place in the code, clocks, float mode and messages.
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/emit.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// The instruction that has just computed the value may write M0 itself.
void set_m0(const Emission& e, Value value) {
  const Operand m0 = Operand::fixed(enc::code::kM0);
  const Operand source = e.code.in_bank(e.values.word(value), Bank::Scalar);
  const Instr& last = e.code.program().code.back();
  if (e.plan.placement[value].uses == 1 && last.is(Opcode::s_or_b32) &&
      e.code.program().results(last)[0].same_value(source)) {
    e.code.program().results(last)[0] = m0;
  } else {
    e.code.emit(Opcode::s_mov_b32, {m0}, {source});
  }
}

/// If the upper word changes while the lower is read, the moment of that change serves as the time.
std::array<Operand, 2> read_wide_clock(const Emission& e) {
  const auto read = [&](unsigned id) {
    const Operand word = e.code.new_temp(Bank::Scalar);
    e.code.emit(Opcode::s_getreg_b32, {word}, {}).immediate = enc::hwreg::field(id);
    return word;
  };
  const Operand high_before = read(enc::hwreg::kShaderCyclesHigh);
  const Operand low = read(enc::hwreg::kShaderCycles);
  const Operand high = read(enc::hwreg::kShaderCyclesHigh);
  e.code.emit(Opcode::s_cmp_eq_u32, {}, {high_before, high}).marks |= mark::kSccUsed;
  return {e.code.compute(Opcode::s_cselect_b32, {low, Operand::constant(0)}), high};
}

}  // namespace

void emit_constant_address(const Emission& e, Value value) {
  const Operand address = e.code.new_temp(Bank::Scalar, 2);
  e.code.emit(Pseudo::ConstantAddress, {address}, {});
  e.values.bind_tuple(value, address);
}

/// RDNA3 has no scalar memory instructions for the clocks, and counts only 20 bits of cycles.
void emit_clock(const Emission& e, Value value) {
  const bool is_real_time = e.function[value].get<bool>(field::kRealTime);
  if (!is_real_time && e.code.chip().has(enc::Feature::WideClock)) return e.values.bind(value, read_wide_clock(e));
  const bool from_memory = e.code.chip().has(Opcode::s_memtime);
  const Operand time = e.code.new_temp(Bank::Scalar, from_memory || is_real_time ? 2 : 1);
  if (from_memory) {
    e.code.emit(is_real_time ? Opcode::s_memrealtime : Opcode::s_memtime, {time}, {});
  } else if (is_real_time) {
    e.code.emit(Opcode::s_sendmsg_rtn_b64, {time}, {}).immediate = enc::message::kGetRealTime;
  } else {
    e.code.emit(Opcode::s_getreg_b32, {time}, {}).immediate = enc::hwreg::field(enc::hwreg::kShaderCycles, 0, 20);
    return e.values.bind(value, std::array{time, Operand::constant(0)});
  }
  e.values.bind_tuple(value, time);
}

void emit_float_mode(const Emission& e, Value value) {
  const uint32_t bits = e.function[value].get(low_field::kModeBits);
  const enc::Chip& chip = e.code.chip();
  if (!chip.has(Opcode::s_round_mode)) {
    const Operand mode = e.code.in_bank(Operand::constant(bits), Bank::Scalar);
    e.code.emit(Opcode::s_setreg_b32, {}, {mode}).immediate = enc::hwreg::field(enc::hwreg::kMode, 0, 8);
    return;
  }
  e.code.emit(Opcode::s_round_mode, {}, {}).immediate = static_cast<int32_t>(bits & 15);
  if (chip.has(enc::Feature::DenormModeAfterFloatAtomicHazard)) e.code.emit(Opcode::s_nop, {}, {}).immediate = 2;
  e.code.emit(Opcode::s_denorm_mode, {}, {}).immediate = static_cast<int32_t>(bits >> 4);
}

void emit_message(const Emission& e, Value value) {
  set_m0(e, e.function.arg(value, 0));
  e.code.emit(Opcode::s_sendmsg, {}, {}).immediate = e.function[value].get<int32_t>(low_field::kMessage);
}

}  // namespace kiln::amd
