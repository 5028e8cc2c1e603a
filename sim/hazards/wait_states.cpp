// Trait::WaitStates: pairs of instructions that need a number of others between them (Vega ISA guide, section 4.5).
#include <fmt/core.h>

#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using enum enc::Opcode;
using enc::Unit;

bool sets_register(enc::Opcode opcode) { return opcode == s_setreg_b32 || opcode == s_setreg_imm32_b32; }

class WaitStates final : public HazardWatch {
 public:
  void reset() override { *this = {}; }

  void observe(const Wave& wave, const Step& step) override {
    check(step);
    if (wave.gpu.options.unconfirmed_errata && enc::is_dpp(step.instruction.form)) check_other_dpp_sources(step);
    now_ += 1 + (step.instruction.opcode == s_nop ? step.instruction.immediate & 15 : 0);
    record(wave, step);
  }

 private:
  // Wait states since the launch, which is later than any rule looks back.
  using Time = uint64_t;
  static constexpr Time kLaunch = 8;

  void need(unsigned states, Time since, const char* cause) const {
    if (now_ - since < states)
      throw Fault(fmt::format("needs {} wait states after {}, but has {}", states, cause, now_ - since));
  }

  void need_after_valu(unsigned states, RegisterRange range, const char* cause) const {
    for (unsigned code = range.first; range.contains(code); ++code) need(states, valu_wrote_[code], cause);
  }

  void check(const Step& step) const {
    const enc::Opcode opcode = step.instruction.opcode;
    if (step.op->has(enc::kReadsM0)) need(1, salu_wrote_m0_, "the SALU wrote M0");
    if (sets_register(opcode) || opcode == s_getreg_b32) need(2, register_set_, "s_setreg");
    if (step.op->unit == Unit::Valu) check_valu(step);
    if (step.op->unit != Unit::Vmem) return;
    for (const RegisterRange range : step.reads) {
      if (!range.is_vgpr()) need_after_valu(5, range, "the VALU wrote its SGPR");
    }
  }

  void check_valu(const Step& step) const {
    constexpr RegisterRange kVcc = {enc::code::kVccLo, 2}, kExec = {enc::code::kExecLo, 2};
    const enc::Instruction& instruction = step.instruction;
    if (enc::is_dpp(instruction.form)) {
      need_after_valu(5, kExec, "the VALU wrote EXEC");
      need_after_valu(2, {instruction.src[0].code, 1}, "the VALU wrote the source of DPP");
    }
    if (step.op->has(enc::kIgnoresExec) && instruction.src[1].is_scalar_register())
      need_after_valu(4, {instruction.src[1].code, 1}, "the VALU wrote the lane's number");
    if (instruction.opcode == v_div_fmas_f32 || instruction.opcode == v_div_fmas_f64)
      need_after_valu(4, kVcc, "the VALU wrote VCC");
    for (const enc::Operand source : instruction.src) {
      if (source.code == enc::code::kVccz) need_after_valu(5, kVcc, "the VALU wrote VCC");
      if (source.code == enc::code::kExecz) need_after_valu(5, kExec, "the VALU wrote EXEC");
    }
    for (const RegisterRange range : step.writes) {
      if (range.overlaps(wide_data_)) need(1, wide_store_, "a store of more than 64 bits from this VGPR");
    }
  }

  // The guide and LLVM ask for these after the write of any VGPR that DPP reads. ACO looks at the moved one only.
  void check_other_dpp_sources(const Step& step) const {
    for (const RegisterRange range : step.reads) {
      if (range.is_vgpr()) need_after_valu(2, range, "the VALU wrote a source of DPP");
    }
  }

  void record(const Wave& wave, const Step& step) {
    const Unit unit = step.op->unit;
    if (sets_register(step.instruction.opcode)) register_set_ = now_;
    for (const RegisterRange range : step.writes) {
      std::fill_n(&valu_wrote_[range.first], range.count, unit == Unit::Valu ? now_ : 0);
      if (unit == Unit::Salu && range.contains(enc::code::kM0)) salu_wrote_m0_ = now_;
    }
    if (step.loads.count > 0) std::fill_n(&valu_wrote_[step.loads.first], step.loads.count, 0);
    if (unit == Unit::Vmem && step.op->has(enc::kStore | enc::kAtomic)) record_store(wave, step);
  }

  // A descriptor of 256 bits or a scalar offset gives the store the time that it needs.
  void record_store(const Wave& wave, const Step& step) {
    const enc::Instruction& instruction = step.instruction;
    const unsigned data = step.op->source_count - 1, dwords = step.op->sources[data].dwords;
    if (dwords <= 2 || wave.gpu.chip.format(instruction.opcode) == enc::Format::Mimg ||
        instruction.src[2].is_scalar_register())
      return;
    wide_data_ = {instruction.src[data].code, static_cast<uint16_t>(dwords)};
    wide_store_ = now_;
  }

  Time now_ = kLaunch;
  std::array<Time, enc::code::kNone> valu_wrote_{};
  Time salu_wrote_m0_ = 0, register_set_ = 0, wide_store_ = 0;
  RegisterRange wide_data_;
};

}  // namespace

std::unique_ptr<HazardWatch> watch_wait_states() { return std::make_unique<WaitStates>(); }

}  // namespace kiln::sim
