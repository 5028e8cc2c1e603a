// Trait::DependencyHazards, TranscendentalUseHazard and ParameterLoadHazards: results that the chip fails to forward,
// unless s_waitcnt_depctr, a wait field or enough other work comes between. Time is counted in VALU instructions.
#include <algorithm>
#include <bitset>

#include "isa/amd/encoding/immediates.h"
#include "sim/hazards/alu_waits.h"

namespace kiln::sim {
namespace {

using enum enc::Opcode;
using namespace enc::depctr;
using enc::Unit;

using Vgprs = std::bitset<256>;

template <class Visit>
void for_each_vgpr(std::span<const RegisterRange> ranges, Visit visit) {
  for (const RegisterRange range : ranges) {
    for (unsigned i = 0; range.is_vgpr() && i < range.count; ++i) visit(range.first - enc::code::kFirstVgpr + i);
  }
}

// The VALU's last use of each VGPR.
class VectorResults {
 public:
  void check_valu(const Wave& wave, const Step& step) const {
    for_each_vgpr(step.reads, [&](unsigned number) {
      const Write& write = writes_[number];
      if (write.at.valu <= finished_) return;
      if (write.is_transcendental && wave.gpu.hardware.has(Trait::TranscendentalUseHazard) &&
          now_.valu - write.at.valu <= 5 && now_.transcendental - write.at.transcendental <= 1)
        throw Fault("reads a transcendental's result too soon: needs s_waitcnt_depctr 0x0fff");
      if (wave.size == 64 && write.exec_changes != exec_changes_) check_forwarding(write, step);
    });
  }

  void check_parameter_load(const enc::Instruction& load) const {
    const Time used = uses_[load.dst[0].vgpr_index()];
    const uint64_t since = now_.valu - used.valu;
    if (used.valu <= finished_ || since >= kLongestWait) return;
    // Transcendentals finish out of order, so after one no count but 0 is safe.
    if (load.interpolation.wait > (used.transcendental == now_.transcendental ? since : 0))
      throw Fault("overwrites a VGPR that the VALU may still be using: needs a smaller wait_vdst");
  }

  void record_valu(const Step& step) {
    const bool is_transcendental = step.op->has(enc::kTranscendental);
    const Time start = {++now_.valu, now_.transcendental};
    now_.transcendental += is_transcendental;
    for_each_vgpr(step.reads, [&](unsigned number) { uses_[number] = start; });
    for_each_vgpr(step.writes, [&](unsigned number) {
      uses_[number] = start;
      writes_[number] = {now_, exec_changes_, is_transcendental};
    });
  }

  void record_exec_change() { ++exec_changes_; }
  void finish_all() { finished_ = now_.valu; }

 private:
  static constexpr unsigned kLongestWait = 15;

  struct Time {
    uint64_t valu = 0, transcendental = 0;
  };
  struct Write {
    Time at;
    uint64_t exec_changes = 0;
    bool is_transcendental = false;
  };

  void check_forwarding(const Write& earlier, const Step& step) const {
    for_each_vgpr(step.reads, [&](unsigned number) {
      const Write& later = writes_[number];
      if (later.exec_changes > earlier.exec_changes && later.at.valu - earlier.at.valu <= 3 &&
          now_.valu - later.at.valu < 5)
        throw Fault("reads results from both sides of a change of EXEC too soon: needs s_waitcnt_depctr 0x0fff");
    });
  }

  Time now_;
  uint64_t finished_ = 0, exec_changes_ = 0;
  std::array<Write, 256> writes_{};
  std::array<Time, 256> uses_{};
};

// In wave64, the second half of a VALU instruction may still be reading its lane mask when that is overwritten.
class LaneMasks {
 public:
  void check(const Step& step) const {
    const Sgprs read = sgprs_in(step.reads);
    if ((read & written_by_salu_).any())
      throw Fault("reads a lane mask that the SALU has overwritten: needs s_waitcnt_depctr 0xfffe");
    if ((read & written_by_valu_).any())
      throw Fault("reads a lane mask that the VALU has overwritten: needs s_waitcnt_depctr 0xf1ff, or 0xfffd for VCC");
  }

  void wait(uint16_t fields) {
    if (fields & kSaluResults) written_by_salu_.reset();
    if (fields & (kValuResults | kValuSgprs)) written_by_valu_ &= kVccPair;
    if (fields & (kValuResults | kValuVcc)) written_by_valu_ &= ~kVccPair;
  }

  void record(const Step& step) {
    const bool is_valu = step.op->unit == Unit::Valu;
    // Reading any SGPR waits for the earlier reads.
    if (is_valu && (sgprs_in(step.reads) & ~kExecPair).any()) in_use_.reset();
    (is_valu ? written_by_valu_ : written_by_salu_) |= sgprs_in(step.writes) & in_use_;
    for (unsigned i = 0; i < step.op->source_count; ++i) {
      const enc::Operand mask = step.instruction.src[i];
      if (step.op->sources[i].kind == enc::OperandKind::LaneMask && mask.code <= enc::code::kVccLo)
        in_use_ |= Sgprs(3) << mask.code;
    }
  }

 private:
  Sgprs in_use_, written_by_salu_, written_by_valu_;
};

// The VGPRs that memory instructions may have yet to read.
class MemorySources {
 public:
  void check_parameter_load(const enc::Instruction& load) const {
    const auto holds_it = [&](const Vgprs& used) { return used[load.dst[0].vgpr_index()]; };
    if (!load.interpolation.waits_for_memory_sources && std::ranges::any_of(by_counter_, holds_it))
      throw Fault("overwrites a VGPR that a memory instruction may still be using: needs s_waitcnt_depctr 0xffe3");
  }

  void finish_all() { by_counter_ = {}; }

  void record(const Wave& wave, const Step& step) {
    for (size_t i = 0; step.op->unit != Unit::Valu && i < kCounterCount; ++i) {
      if (step.counts.counts[i] == 0) by_counter_[i].reset();
    }
    if (step.op->unit != Unit::Vmem && step.op->unit != Unit::Lds) return;
    const Event load = step.op->has(enc::kSampler) ? Event::Sample : Event::VectorLoad;
    const Event event = step.op->unit == Unit::Lds ? Event::Lds : step.loads.count > 0 ? load : Event::VectorStore;
    Vgprs& used = by_counter_[static_cast<size_t>(wave.waits.counter_of(event))];
    for_each_vgpr(step.reads, [&](unsigned number) { used.set(number); });
  }

 private:
  std::array<Vgprs, kCounterCount> by_counter_;
};

void check_wide_multiply(const Wave& wave, const enc::Instruction& instruction) {
  if (instruction.opcode != v_mad_u64_u32 && instruction.opcode != v_mad_i64_i32) return;
  if (!wave.gpu.hardware.has(Trait::WideMultiplyOverlapErratum) || !wave.gpu.options.unconfirmed_errata) return;
  const RegisterRange result = {instruction.dst[0].code, 2};
  if (result.contains(instruction.src[0].code) || result.contains(instruction.src[1].code))
    throw Fault("the result may not overlap a multiplicand");
}

class Dependencies final : public HazardWatch {
 public:
  void reset() override { *this = {}; }

  void observe(const Wave& wave, const Step& step) override {
    const Unit unit = step.op->unit;
    const bool uses_masks = wave.size == 64 && wave.gpu.hardware.has(Trait::DependencyHazards) &&
                            (unit == Unit::Valu || unit == Unit::Salu);
    const uint16_t waits = waits_of(step);
    // Mesa 26 counts on more of the waits that instructions make by themselves than LLVM and Mesa 25 do.
    const bool trusts_own_waits = !wave.gpu.options.unconfirmed_errata;
    if (trusts_own_waits) masks_.wait(waits);
    if (uses_masks) masks_.check(step);
    check(wave, step);

    if (waits & kValuResults) results_.finish_all();
    if (waits & kMemorySources) sources_.finish_all();
    masks_.wait(waits);
    if (trusts_own_waits && waits_for_salu_results(step)) masks_.wait(kSaluResults);

    if (uses_masks) masks_.record(step);
    if (unit == Unit::Valu) results_.record_valu(step);
    if (unit == Unit::Salu && (sgprs_in(step.writes) & kExecPair).any()) results_.record_exec_change();
    sources_.record(wave, step);
    follows_nop_ = step.instruction.opcode == s_nop;
  }

 private:
  void check(const Wave& wave, const Step& step) const {
    const enc::Instruction& instruction = step.instruction;
    if (step.op->unit == Unit::Valu) {
      if (wave.gpu.hardware.has(Trait::DependencyHazards)) results_.check_valu(wave, step);
      check_wide_multiply(wave, instruction);
    } else if (instruction.opcode == lds_param_load) {
      results_.check_parameter_load(instruction);
      sources_.check_parameter_load(instruction);
    } else if (instruction.opcode == s_sendmsg && instruction.immediate == enc::message::kDeallocateVgprs &&
               !follows_nop_) {
      throw Fault("giving up the VGPRs needs an s_nop directly before");
    }
  }

  VectorResults results_;
  LaneMasks masks_;
  MemorySources sources_;
  bool follows_nop_ = false;
};

}  // namespace

std::unique_ptr<HazardWatch> watch_dependencies() { return std::make_unique<Dependencies>(); }

}  // namespace kiln::sim
