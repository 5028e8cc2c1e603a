// Feature::ScalarReadHazard: once the VALU has read either SGPR of an aligned pair, a new value in that pair may be
// missed for the rest of the wave's life, unless s_wait_alu comes between the write and the read.
//
//   v0 = v_add_f32 s0, v0
//   s1 = s_mov_b32 1
//   s_waitcnt_depctr salu_results     <- inserted
//   s2 = s_not_b32 s1
//
// A result of the SALU is in doubt for both units, and one of the VALU only for the VALU. Some instructions wait by
// their nature. LLVM and Mesa differ on which, and only those that both name are relied on here.
#include <algorithm>

#include "isa/amd/emit/register_sets.h"
#include "isa/amd/emit/settle.h"
#include "isa/amd/encoding/immediates.h"

namespace kiln::amd {
namespace {

class DoubtfulScalars {
 public:
  explicit DoubtfulScalars(const Program& program) : program_(&program) {}

  bool merge(const DoubtfulScalars& other) {
    const std::array grew{add_all(exposed_, other.exposed_), add_all(from_salu_, other.from_salu_),
                          add_all(from_valu_, other.from_valu_)};
    return std::ranges::count(grew, true) != 0;
  }

  void run(std::span<const Instr> issue, Buffer<Instr>& out) {
    const Instr& first = issue[0];
    const enc::Unit unit = first.info().unit;
    if (first.is(Opcode::s_waitcnt_depctr)) return finish(static_cast<uint16_t>(~first.immediate));
    if (waits_for_all_scalars(first)) return finish(UINT16_MAX);
    if (!first.is_arithmetic() && !first.info().has(enc::kReadsVcc)) return;

    ScalarSet read = first.info().has(enc::kReadsVcc) ? vcc_pair() : ScalarSet();
    ScalarSet written;
    for (const Instr& instr : issue) {
      read |= scalars_of(program_->sources(instr));
      written |= scalars_of(program_->results(instr));
    }
    const bool is_valu = unit == enc::Unit::Valu;
    if ((read & from_salu_).any() || (is_valu && (read & from_valu_).any())) wait(first, out);
    if (is_valu) {
      expose(read);
      from_valu_ |= written & exposed_;
    } else if (unit == enc::Unit::Salu) {
      // The SALU waits for the VALU before it reads.
      finish(valu_waits_for(read & exposed_));
      from_salu_ |= written & exposed_;
    }
  }

 private:
  [[nodiscard]] bool waits_for_all_scalars(const Instr& instr) const {
    using enum enc::Format;
    const enc::Format format = program_->chip->format(instr.opcode);
    return format == Smem || format == Mubuf || format == Mtbuf || format == Mimg;
  }

  static uint16_t valu_waits_for(const ScalarSet& registers) {
    return ((registers & vcc_pair()).any() ? enc::depctr::kValuVcc : 0) |
           ((registers & ~vcc_pair()).any() ? enc::depctr::kValuSgprs : 0);
  }

  /// One wait settles all that is in doubt, which spares the later readers theirs.
  void wait(const Instr& reader, Buffer<Instr>& out) {
    const uint16_t waits = (from_salu_.any() ? enc::depctr::kSaluResults : 0) | valu_waits_for(from_valu_);
    out.push_back({.opcode = Opcode::s_waitcnt_depctr, .line = reader.line, .immediate = uint16_t(~waits)});
    finish(waits);
  }

  void finish(uint16_t waits) {
    if ((waits & enc::depctr::kSaluResults) != 0) from_salu_.reset();
    if ((waits & enc::depctr::kValuVcc) != 0) from_valu_ &= ~vcc_pair();
    if ((waits & enc::depctr::kValuSgprs) != 0) from_valu_ &= vcc_pair();
  }

  /// M0 and EXEC have interlocks of their own, so the pairs end with VCC.
  void expose(const ScalarSet& read) {
    static const ScalarSet first_of_pairs = [] {
      ScalarSet set;
      for (size_t at = 0; at <= enc::code::kVccLo; at += 2) set[at] = true;
      return set;
    }();
    const ScalarSet pairs = (read | read >> 1) & first_of_pairs;
    exposed_ |= pairs | pairs << 1;
  }

  const Program* program_;
  ScalarSet exposed_;    // The pairs that the VALU has read.
  ScalarSet from_salu_;  // Those of their registers that have a new value, for which nothing has waited.
  ScalarSet from_valu_;
};

}  // namespace

void wait_for_scalar_reads(const Program& program, FlatCode& flat) { settle_hazards(flat, DoubtfulScalars(program)); }

}  // namespace kiln::amd
