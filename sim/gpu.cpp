// The little that the GPU's shared state does by itself.
#include "sim/gpu.h"

#include <string>

#include "sim/decoded_program.h"

namespace kiln::sim {

Gpu::Gpu(const Options& options, const enc::Chip& chip)
    : chip(chip),
      hardware(find_hardware(chip.name)),
      layout(chip.registers),
      options(options),
      random_state_(options.seed) {}

Gpu::~Gpu() = default;

void Gpu::begin_work() {
  coherence.reset();
  rings = {};
  instructions_before_work_ = counters.instructions;
}

void Gpu::report_undefined_output(std::string_view destination) {
  if (!options.undefined_output_is_warning) throw Fault("an undefined value reaches " + std::string(destination));
  ++counters.undefined_outputs;
}

// A linear congruential generator of our own, since the standard distributions differ between libraries.
uint32_t Gpu::random_below(uint32_t limit) {
  random_state_ = random_state_ * 6364136223846793005 + 1442695040888963407;
  return static_cast<uint32_t>((random_state_ >> 32) * limit >> 32);
}

}  // namespace kiln::sim
