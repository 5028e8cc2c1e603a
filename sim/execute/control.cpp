// Branches, modes, messages and exports.
#include <algorithm>
#include <utility>

#include "isa/amd/encoding/immediates.h"
#include "sim/execute/bits.h"
#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using enum enc::Opcode;

void nothing(Wave&, Step&) {}

void branch(Wave& wave, Step& step) {
  if (!step.target) step.target = &wave.group.shader.step_at(step.end + int64_t{4} * step.instruction.immediate);
  wave.next = step.target;
}

template <uint16_t ConditionCode, bool TakenIf>
void branch_if(Wave& wave, Step& step) {
  if (require_defined(read_flag(wave, ConditionCode), "a branch") == TakenIf) branch(wave, step);
}

void get_pc(Wave& wave, Step& step) { wave.write_scalar(step.instruction.dst[0], 2, {step.end}); }

void set_pc(Wave& wave, Step& step) {
  const WideWord address = read_scalar(wave, step.instruction.src[0], step.op->sources[0]);
  wave.next = &wave.group.shader.step_at(require_defined(address, "a branch"));
}

template <auto Jump>
void call(Wave& wave, Step& step) {
  Jump(wave, step);
  get_pc(wave, step);
}

void end_program(Wave& wave, Step& step) {
  if (wave.sharing.at_signal) throw Fault("the wave ends between s_barrier_signal and s_barrier_wait");
  if (wave.group.hooks) wave.group.hooks->on_end(wave);
  wave.gpu.counters.round_trips += wave.waits.round_trips().all;
  wave.gpu.counters.vector_round_trips += wave.waits.round_trips().vector;
  wave.waits.reset();
  wave.status = Wave::Status::Ended;
  wave.next = &step;
}

void begin_clause(Wave& wave, Step& step) {
  const unsigned length = (step.instruction.immediate & 63) + 1;
  if (length < 2 || length > wave.gpu.hardware.limits.clause_length)
    throw Fault("an s_clause covers 2 to " + std::to_string(wave.gpu.hardware.limits.clause_length) + " instructions");
  wave.history.clause_start = nullptr;
  wave.history.clause_remaining = length;
}

void count_wait_states(Wave& wave, Step& step) {
  uint64_t& allowed_at = wave.history.denorm_mode_allowed_at;
  allowed_at -= std::min<uint64_t>(allowed_at, step.instruction.immediate & 15);
}

void set_mode_bits(Wave& wave, BitField field, uint32_t value) {
  wave.mode.bits = field.insert({wave.mode.bits}, {value}).value;
}

void set_denormal_mode(Wave& wave, Step& step) {
  if (wave.executed < wave.history.denorm_mode_allowed_at)
    throw Fault("s_denorm_mode needs 3 wait states after a float atomic");
  set_mode_bits(wave, {4, 4}, step.instruction.immediate);
}

struct HardwareRegister {
  unsigned id;
  BitField field;

  explicit HardwareRegister(uint32_t immediate) : id(immediate & 63) {
    const uint8_t shift = immediate >> 6 & 31;
    field = {shift, static_cast<uint8_t>(std::min((immediate >> 11) + 1, 32u - shift))};
  }
};

void set_register(Wave& wave, Step& step) {
  const HardwareRegister which(step.instruction.immediate);
  const Word word = dword_of(read_scalar(wave, step.instruction.src[0]), 0);
  if (which.id == enc::hwreg::kMode) return set_mode_bits(wave, which.field, require_defined(word, "the float mode"));
  if ((which.id != enc::hwreg::kFlatScratchLo && which.id != enc::hwreg::kFlatScratchHi) ||
      !wave.gpu.hardware.has(Trait::ScratchBaseBySetreg))
    throw Fault("this register is not simulated");
  Word& half = wave.flat_scratch[which.id - enc::hwreg::kFlatScratchLo];
  half = which.field.insert(half, word);
}

uint32_t read_register(const Wave& wave, unsigned id) {
  const bool has_wide_clock = wave.gpu.hardware.has(Trait::WideClock);
  if (id == enc::hwreg::kMode) return wave.mode.bits;
  if (id == enc::hwreg::kShaderCycles) return wave.executed & low_bits(has_wide_clock ? 32 : 20);
  if (id == enc::hwreg::kShaderCyclesHigh && has_wide_clock) return wave.executed >> 32;
  throw Fault("this register is not simulated");
}

void get_register(Wave& wave, Step& step) {
  const HardwareRegister which(step.instruction.immediate);
  wave.write_scalar(step.instruction.dst[0], 1, {which.field.extract(read_register(wave, which.id))});
}

StageHooks& hooks_of(Wave& wave) {
  if (!wave.group.hooks) throw Fault("a compute shader may neither export nor send messages");
  return *wave.group.hooks;
}

void deallocate_vgprs(Wave& wave) {
  if (wave.waits.has_unfinished_stores(Event::ScratchStore))
    throw Fault("scratch stores must finish before the VGPRs are given up: needs " + wave.waits.wait_for_stores());
  for (Row& row : wave.vgprs) row.set_undefined_lanes(~LaneMask{0});
}

void send_message(Wave& wave, Step& step) {
  if (step.instruction.immediate == enc::message::kDeallocateVgprs && wave.gpu.hardware.has(Trait::VgprDeallocation))
    return deallocate_vgprs(wave);
  hooks_of(wave).on_message(wave, step.instruction.immediate, wave.scalars[enc::code::kM0]);
  wave.waits.issue(Event::Message);
}

// Time is counted in instructions, as for s_memrealtime.
void ask_by_message(Wave& wave, Step& step) {
  constexpr uint16_t kGetRealtime = 0x83;
  if (step.instruction.immediate != kGetRealtime) throw Fault("this message is not simulated");
  const enc::Operand result = step.instruction.dst[0];
  const uint8_t dwords = step.op->destinations[0].dwords;
  wave.waits.issue(Event::ScalarLoad, {result.code, dwords});
  wave.write_scalar(result, dwords, {wave.gpu.read_clock()});
}

// Exports finish in order only with those of the same event. Only RDNA4's guide sets two of them apart.
Event export_event(const Hardware& hardware, uint8_t target) {
  using namespace enc::target;
  if (target >= kParameter0) return Event::ParameterExport;
  if (target >= kPrimitive && hardware.has(Trait::SplitCounters))
    return target == kPrimitive ? Event::PrimitiveExport : Event::DualSourceExport;
  return target >= kPosition0 && target <= kPrimitive ? Event::PositionExport : Event::ColorExport;
}

void export_rows(Wave& wave, Step& step) {
  const enc::Instruction& instruction = step.instruction;
  Export data{instruction.exp, require_defined(wave.read_mask(enc::kExec), "which lanes export")};
  for (size_t i = 0; i < data.rows.size(); ++i) {
    if (!instruction.src[i].is_vgpr()) continue;
    const unsigned number = instruction.src[i].vgpr_index();
    if (number >= wave.group.shader.private_vgprs) throw Fault("a shared VGPR cannot be exported");
    data.rows[i] = &wave.vgprs[number];
  }
  hooks_of(wave).on_export(wave, data);
  wave.waits.issue_export(export_event(wave.gpu.hardware, instruction.exp.target), instruction.src, data.exec);
}

constexpr std::pair<enc::Opcode, Handler> kControlHandlers[] = {
    {s_branch, branch},
    {s_cbranch_scc0, branch_if<enc::code::kScc, false>},
    {s_cbranch_scc1, branch_if<enc::code::kScc, true>},
    {s_cbranch_vccz, branch_if<enc::code::kVccz, true>},
    {s_cbranch_vccnz, branch_if<enc::code::kVccz, false>},
    {s_cbranch_execz, branch_if<enc::code::kExecz, true>},
    {s_cbranch_execnz, branch_if<enc::code::kExecz, false>},
    {s_getpc_b64, get_pc},
    {s_setpc_b64, set_pc},
    {s_swappc_b64, call<set_pc>},
    {s_call_b64, call<branch>},
    {s_endpgm, end_program},
    {s_code_end, [](Wave&, Step&) { throw Fault("the wave has run off the end of its program"); }},
    {s_trap, [](Wave&, Step&) { throw Fault("the program traps"); }},
    {s_clause, begin_clause},
    {s_nop, count_wait_states},
    {s_round_mode,
     [](Wave& wave, Step& step) {
       set_mode_bits(wave, {0, 4}, step.instruction.immediate);
     }},
    {s_denorm_mode, set_denormal_mode},
    {s_setreg_b32, set_register},
    {s_setreg_imm32_b32, set_register},
    {s_getreg_b32, get_register},
    {s_sendmsg, send_message},
    // These affect speed only.
    {s_sleep, nothing},
    {s_setprio, nothing},
    {s_inst_prefetch, nothing},
    {s_icache_inv, nothing},
    {s_delay_alu, nothing},
};

}  // namespace

void prepare_control(Step& step) {
  if (step.op->name.starts_with("s_sendmsg_rtn")) step.execute = ask_by_message;
  for (const auto& [opcode, handler] : kControlHandlers) {
    if (opcode == step.instruction.opcode) step.execute = handler;
  }
}

void prepare_export(Step& step) { step.execute = export_rows; }

}  // namespace kiln::sim
