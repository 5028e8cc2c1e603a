// Trait::ScalarReadHazard: once the VALU has read either SGPR of an aligned pair, it stays unsafe for the rest of the
// wave's life to read a new value of either without s_wait_alu (RDNA4 guide, section 5.7).
//
// LLVM and Mesa both count on memory instructions to wait for such values. Mesa 26 also counts on some other
// instructions, and takes the SALU's results to be safe after ten or eleven more; that holds only for its code.
#include "sim/hazards/alu_waits.h"

namespace kiln::sim {
namespace {

class ScalarReads final : public HazardWatch {
 public:
  void reset() override { *this = {}; }

  void observe(const Wave& wave, const Step& step) override {
    const enc::Unit unit = step.op->unit;
    const bool is_valu = unit == enc::Unit::Valu, is_memory = unit == enc::Unit::Vmem || unit == enc::Unit::Smem;
    const bool follows_mesa = !wave.gpu.options.unconfirmed_errata;
    const bool is_alu = is_valu || unit == enc::Unit::Salu || (unit == enc::Unit::Control && !follows_mesa);
    const Sgprs read = sgprs_in(step.reads) & kOrdinary;
    if (is_alu) check_salu_results(read, follows_mesa ? kSafeAfterSalu + is_valu : ~uint64_t{0});
    if (is_valu) check_valu_results(read);

    const uint16_t waits = waits_of(step);
    if ((waits & enc::depctr::kSaluResults) || is_memory || (follows_mesa && waits_for_salu_results(step)))
      written_by_salu_.reset();
    if (waits & enc::depctr::kValuSgprs) written_by_valu_ &= kVccPair;
    if (waits & enc::depctr::kValuVcc) written_by_valu_ &= ~kVccPair;

    if (is_valu) record_valu(read, step);
    if (unit == enc::Unit::Salu) record_salu(step);
  }

 private:
  static constexpr uint64_t kSafeAfterSalu = 10;
  // M0 and EXEC have interlocks of their own.
  static inline const Sgprs kOrdinary = Sgprs().set() >> (enc::code::kZero - enc::code::kM0);
  static inline const Sgprs kEven = Sgprs(0x5555555555555555) << 64 | Sgprs(0x5555555555555555);

  void check_salu_results(const Sgprs& read, uint64_t safe_after) const {
    const Sgprs doubtful = read & written_by_salu_;
    if (doubtful.none()) return;
    for (size_t code = 0; code < doubtful.size(); ++code) {
      if (doubtful[code] && salu_count_ - written_at_[code] < safe_after)
        throw Fault("reads what the SALU wrote to a pair of SGPRs that the VALU has read: needs s_wait_alu 0xfffe");
    }
  }

  void check_valu_results(const Sgprs& read) const {
    const Sgprs doubtful = read & written_by_valu_;
    if (doubtful.none()) return;
    throw Fault(std::string("reads what the VALU wrote to a pair of SGPRs that it has read: needs s_wait_alu ") +
                ((doubtful & kVccPair).any() ? "0xfffd" : "0xf1ff"));
  }

  void record_valu(const Sgprs& read, const Step& step) {
    const Sgprs pairs = (read | read >> 1) & kEven;
    read_by_valu_ |= pairs | pairs << 1;
    written_by_valu_ |= sgprs_in(step.writes) & read_by_valu_;
  }

  void record_salu(const Step& step) {
    ++salu_count_;
    written_by_salu_ |= sgprs_in(step.writes) & read_by_valu_;
    for (const RegisterRange range : step.writes) std::fill_n(&written_at_[range.first], range.count, salu_count_);
  }

  Sgprs read_by_valu_, written_by_salu_, written_by_valu_;
  uint64_t salu_count_ = 0;
  std::array<uint64_t, enc::code::kZero> written_at_{};  // Values of salu_count_.
};

}  // namespace

std::unique_ptr<HazardWatch> watch_scalar_reads() { return std::make_unique<ScalarReads>(); }

}  // namespace kiln::sim
