// Trait::Xnack: after a failed address translation the chip runs a whole clause again, so no load in it may have
// overwritten a register that the clause reads. Here a clause is any run of scalar, or of vector, memory instructions.
//
// The Vega guide (7.2.1) says so of scalar loads, a lone one included. LLVM applies it to vector clauses of two or more
// as well. ACO keeps only a scalar load from overwriting the sources of the earlier ones.
#include <bitset>

#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

class Replays final : public HazardWatch {
 public:
  void reset() override { *this = {}; }

  void observe(const Wave& wave, const Step& step) override {
    const enc::Unit unit = step.op->unit;
    const bool continues_clause = unit == previous_unit_;
    previous_unit_ = unit;
    if (unit != enc::Unit::Smem && unit != enc::Unit::Vmem) return;
    if (!continues_clause) sources_ = results_ = {};

    const bool is_scalar = unit == enc::Unit::Smem;
    const Registers result = registers_of(step.loads);
    if (is_scalar) check(result);
    sources_ |= sources_of(step);
    results_ |= result;
    if (wave.gpu.options.unconfirmed_errata && (is_scalar || continues_clause)) check(results_);
  }

 private:
  using Registers = std::bitset<enc::code::kNone>;

  static Registers registers_of(RegisterRange range) {
    Registers set;
    for (unsigned i = 0; i < range.count; ++i) set.set(range.first + i);
    return set;
  }

  static Registers sources_of(const Step& step) {
    Registers set;
    for (const RegisterRange range : step.reads) set |= registers_of(range);
    // An atomic returns into its data, and a load of half a register keeps the other half.
    if (step.op->has(enc::kAtomic) || step.op->tied_source >= 0) set &= ~registers_of(step.loads);
    const enc::ImageFields& image = step.instruction.image;
    for (unsigned i = 0; i < image.address_count; ++i) set.set(enc::vgpr(image.addresses[i]).code);
    return set;
  }

  void check(const Registers& written) const {
    if ((written & sources_).any())
      throw Fault("XNACK may replay this clause, and one of its loads overwrites a register that it reads");
  }

  enc::Unit previous_unit_ = enc::Unit::Control;
  Registers sources_, results_;
};

}  // namespace

std::unique_ptr<HazardWatch> watch_replays() { return std::make_unique<Replays>(); }

}  // namespace kiln::sim
