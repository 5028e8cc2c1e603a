// Feature::DependencyHazards: in a few cases the chip forwards a stale value, unless s_waitcnt_depctr makes it wait.
//
//   - The VALU reads what a transcendental has just written, with Feature::TranscendentalUseHazard.
//   - In wave64, it reads two fresh results between which the SALU has written EXEC.
//   - In wave64, an SGPR that the VALU has read as a lane mask is overwritten, and then read.
//
// On every chip that has lds_param_load, it must also wait to overwrite a VGPR that the VALU or a memory instruction
// may still be using.
#include <algorithm>

#include "isa/amd/emit/overlap.h"
#include "isa/amd/emit/register_sets.h"
#include "isa/amd/emit/settle.h"
#include "isa/amd/encoding/immediates.h"

namespace kiln::amd {
namespace {

using namespace enc::depctr;
using enc::Unit;

// In VALU instructions since a write.
constexpr uint8_t kTranscendentalReach = 5;
constexpr uint8_t kLaterWriteReach = 4;
constexpr uint8_t kWritesApart = 3;
/// The largest count of lds_param_load, which is no wait.
constexpr uint8_t kLongestValuWait = 15;

class Unfinished {
 public:
  explicit Unfinished(const Program& program)
      : program_(&program),
        has_slow_transcendentals_(program.chip->has(enc::Feature::TranscendentalUseHazard)),
        has_wave64_hazards_(program.wave_size == 64 && program.chip->has(enc::Feature::DependencyHazards)) {}

  bool merge(const Unfinished& other) {
    const std::array grew{add_missing(writes_, other.writes_),
                          add_all(masks_, other.masks_),
                          add_all(salu_masks_, other.salu_masks_),
                          add_all(valu_masks_, other.valu_masks_),
                          add_all(memory_sources_, other.memory_sources_),
                          add_all(exec_writes_, other.exec_writes_)};
    return std::ranges::count(grew, true) != 0;
  }

  void run(std::span<const Instr> issue, Buffer<Instr>& out) {
    uint16_t waits = 0;
    for (const Instr& instr : issue) waits |= needs_of(instr);
    if (waits != 0)
      out.push_back({.opcode = Opcode::s_waitcnt_depctr, .line = issue[0].line, .immediate = uint16_t(~waits)});
    finish(waits | implied_by(issue[0]));
    if (issue[0].info().unit == Unit::Valu) tick(issue[0]);
    for (const Instr& instr : issue) note(instr);
  }

 private:
  /// Of a VGPR, by the VALU. The counts say what has run since.
  struct Write {
    Location location;
    bool is_transcendental;
    uint8_t valu = 0;
    uint8_t transcendentals = 0;  // Counted only as far as it matters, which keeps merged states small.
    bool operator==(const Write&) const = default;
  };

  [[nodiscard]] bool reads_stale_result(std::span<const Operand> sources) const {
    const auto is_read = [&](const Write& write) {
      return std::ranges::count(sources, write.location, &Operand::location) != 0;
    };
    for (const Write& write : writes_) {
      const bool is_slow = write.is_transcendental && write.valu <= kTranscendentalReach && write.transcendentals <= 1;
      const uint32_t exec_writes_since = exec_writes_ & ((2U << write.valu) - 1);
      if ((!is_slow && exec_writes_since == 0) || !is_read(write)) continue;
      const auto follows_exec = [&](const Write& later) {
        return exec_writes_since >> later.valu > 1 && later.valu <= kLaterWriteReach &&
               write.valu <= later.valu + kWritesApart && is_read(later);
      };
      if (is_slow || std::ranges::any_of(writes_, follows_exec)) return true;
    }
    return false;
  }

  [[nodiscard]] uint16_t needs_of(const Instr& instr) const {
    const Unit unit = instr.info().unit;
    const std::span<const Operand> sources = program_->sources(instr);
    if (instr.is(Opcode::lds_param_load))
      return (memory_sources_ & vectors_of(program_->results(instr))).any() ? kMemorySources : 0;
    uint16_t waits = unit == Unit::Valu && reads_stale_result(sources) ? kValuResults : 0;
    if ((unit != Unit::Valu && unit != Unit::Salu) || (salu_masks_.none() && valu_masks_.none())) return waits;
    const ScalarSet read = scalars_of(sources);
    if ((read & salu_masks_).any()) waits |= kSaluResults;
    if ((read & valu_masks_ & vcc_pair()).any()) waits |= kValuVcc;
    if ((read & valu_masks_ & ~vcc_pair()).any()) waits |= kValuSgprs;
    return waits;
  }

  /// What an instruction waits for by its nature.
  static uint16_t implied_by(const Instr& instr) {
    switch (instr.info().unit) {
      case Unit::Valu: return kMemorySources;
      case Unit::Vmem: return kValuResults;
      case Unit::Lds: return instr.is(Opcode::lds_param_load) ? 0 : kValuResults;
      case Unit::Export: return kValuResults | kMemorySources;
      default: return 0;
    }
  }

  void finish(uint16_t waits) {
    if ((waits & kValuResults) != 0) writes_.clear();
    if ((waits & kMemorySources) != 0) memory_sources_.reset();
    if ((waits & kSaluResults) != 0) salu_masks_.reset();
    if ((waits & (kValuResults | kValuVcc)) != 0) valu_masks_ &= ~vcc_pair();
    if ((waits & (kValuResults | kValuSgprs)) != 0) valu_masks_ &= vcc_pair();
  }

  void tick(const Instr& instr) {
    for (Write& write : writes_) {
      ++write.valu;
      if (write.is_transcendental && write.transcendentals <= 1 && instr.info().has(enc::kTranscendental))
        ++write.transcendentals;
    }
    exec_writes_ = exec_writes_ << 1 & ((2U << (kLaterWriteReach + kWritesApart)) - 1);
    std::erase_if(writes_, [](const Write& write) { return write.valu > kLaterWriteReach + kWritesApart; });
  }

  void note(const Instr& instr) {
    const Unit unit = instr.info().unit;
    if (unit == Unit::Vmem || unit == Unit::Lds) memory_sources_ |= vectors_of(program_->sources(instr));
    if (unit == Unit::Valu) note_results(instr);
    if (!has_wave64_hazards_ || (unit != Unit::Valu && unit != Unit::Salu)) return;
    note_masks(instr);
    if (unit == Unit::Salu && writes_exec(*program_, instr)) exec_writes_ |= 1;
  }

  void note_results(const Instr& instr) {
    const bool is_transcendental = has_slow_transcendentals_ && instr.info().has(enc::kTranscendental);
    for (const Operand& result : program_->results(instr)) {
      std::erase_if(writes_, [&](const Write& write) { return write.location == result.location; });
      if (result.bank == Bank::Vector && (is_transcendental || has_wave64_hazards_))
        writes_.push_back({result.location, is_transcendental});
    }
  }

  void note_masks(const Instr& instr) {
    const enc::OpcodeInfo& info = instr.info();
    const std::span<const Operand> sources = program_->sources(instr);
    const auto is_sgpr = [](const Operand& source) { return source.location <= enc::code::kVccHi; };
    // To read any SGPR, the VALU waits for its earlier reads.
    if (info.unit == Unit::Valu && std::ranges::any_of(sources, is_sgpr)) masks_.reset();
    if (masks_.any())
      (info.unit == Unit::Valu ? valu_masks_ : salu_masks_) |= scalars_of(program_->results(instr)) & masks_;
    if (info.sources[2].kind == enc::OperandKind::LaneMask && is_sgpr(sources[2]))
      masks_ |= scalars_of(sources.subspan(2, 1));
  }

  const Program* program_;
  bool has_slow_transcendentals_;
  bool has_wave64_hazards_;
  std::vector<Write> writes_;
  uint32_t exec_writes_ = 0;  // Bit n: the SALU wrote EXEC, and n VALU instructions have run since.
  ScalarSet masks_;           // That the VALU may still be reading.
  ScalarSet salu_masks_;      // That have been overwritten meanwhile.
  ScalarSet valu_masks_;
  VectorSet memory_sources_;
};

/// How many VALU instructions before the load may still be running. At a label it is not known what ran last.
uint8_t harmless_valu_count(const Program& program, std::span<const Instr> before, const Instr& load) {
  constexpr size_t kReach = 64;
  uint8_t count = 0;
  bool in_order = true;  // A transcendental finishes out of order.
  for (size_t at = before.size(); at-- > 0 && count <= kLongestValuWait;) {
    const Instr& instr = before[at];
    if (instr.is(Pseudo::Label) || at + kReach < before.size()) return 0;
    if (instr.info().unit != Unit::Valu) continue;
    in_order &= !instr.info().has(enc::kTranscendental);
    if (overlaps(program.results(instr), program.results(load)) ||
        overlaps(program.sources(instr), program.results(load)))
      return in_order ? count - (instr.has(mark::kLeadsPair) ? 1 : 0) : 0;
    count += instr.has(mark::kLeadsPair) ? 0 : 1;
  }
  return kLongestValuWait;
}

}  // namespace

void wait_for_dependencies(const Program& program, FlatCode& flat) {
  settle_hazards(flat, Unfinished(program));
  for (size_t at = 0; program.stage == Stage::Fragment && at < flat.code.size(); ++at) {
    Instr& instr = flat.code[at];
    if (instr.is(Opcode::lds_param_load))
      instr.wait_count = harmless_valu_count(program, std::span(flat.code).first(at), instr);
  }
}

}  // namespace kiln::amd
