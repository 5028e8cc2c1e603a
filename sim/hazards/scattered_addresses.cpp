// Trait::ScatteredAddressesAfterExecHazard: an image instruction of four or more words can hang directly after the SALU
// has taken EXEC from no lanes to some. Mesa 26 avoids this, and Mesa 25 does not.
#include <algorithm>
#include <optional>

#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

// Only the scattered addresses of an image instruction make it this long.
bool is_long(const Step& step) { return step.end - step.address >= 16; }

class ScatteredAddresses final : public HazardWatch {
 public:
  void reset() override { *this = {}; }

  void observe(const Wave& wave, const Step& step) override {
    if (wave.executed == after_idle_salu_ && is_long(step) && wave.exec() != 0 && wave.gpu.options.unconfirmed_errata)
      throw Fault("an NSA instruction of four words can hang directly after the SALU made EXEC non-zero: needs s_nop");
    if (wave.exec() == 0 && step.op->unit == enc::Unit::Salu) after_idle_salu_ = wave.executed + 1;
  }

 private:
  std::optional<uint64_t> after_idle_salu_;  // A value of Wave::executed.
};

}  // namespace

bool concerns_scattered_addresses(const Step& step) {
  const auto is_exec = [](RegisterRange range) { return range.overlaps({enc::code::kExecLo, 2}); };
  return is_long(step) || (step.op->unit == enc::Unit::Salu && std::ranges::any_of(step.writes, is_exec));
}

std::unique_ptr<HazardWatch> watch_scattered_addresses() { return std::make_unique<ScatteredAddresses>(); }

}  // namespace kiln::sim
