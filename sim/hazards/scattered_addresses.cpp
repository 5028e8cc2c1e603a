// Trait::ScatteredAddressesAfterExecHazard: an image instruction of four or more words can hang directly after the SALU
// has taken EXEC from no lanes to some. Mesa 26 avoids this, and Mesa 25 does not.
#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

class ScatteredAddresses final : public HazardWatch {
 public:
  void observe(const Wave& wave, const Step& step) override {
    // Only the scattered addresses of an image instruction make it this long.
    const bool is_long = step.end - step.address >= 16;
    if (is_long && follows_idle_salu_ && wave.exec() != 0 && wave.gpu.options.unconfirmed_errata)
      throw Fault("an NSA instruction of four words can hang directly after the SALU made EXEC non-zero: needs s_nop");
    follows_idle_salu_ = step.op->unit == enc::Unit::Salu && wave.exec() == 0;
  }

 private:
  bool follows_idle_salu_ = false;
};

}  // namespace

std::unique_ptr<HazardWatch> watch_scattered_addresses() { return std::make_unique<ScatteredAddresses>(); }

}  // namespace kiln::sim
