// The little that the GPU's shared state does by itself.
#include "sim/gpu.h"

#include <array>
#include <bit>
#include <string>

#include "sim/decoded_program.h"
#include "sim/profile.h"

namespace kiln::sim {

Counters& Counters::operator+=(const Counters& other) {
  using Values = std::array<uint64_t, sizeof(Counters) / sizeof(uint64_t)>;
  auto sums = std::bit_cast<Values>(*this);
  const auto added = std::bit_cast<Values>(other);
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += added[i];
  return *this = std::bit_cast<Counters>(sums);
}

Gpu::Gpu(const Options& options, const enc::Chip& chip)
    : chip(chip), hardware(find_hardware(chip.name)), layout(chip.registers), options(options), random(options.seed) {}

Gpu::Gpu(const Gpu& helped, AccessGuard& guard)
    : chip(helped.chip),
      hardware(helped.hardware),
      layout(helped.layout),
      options(helped.options),
      random(helped.random),
      registers(helped.registers),
      profile(helped.profile ? std::make_unique<Profile>() : nullptr),
      guard(&guard) {
  memory.borrow_mappings(helped.memory);
  // One thread will run an endless loop again, so helpers give up early.
  options.wave_instruction_budget /= 4;
  options.group_instruction_budget /= 4;
}

Gpu::~Gpu() = default;

void Gpu::begin_work() {
  coherence.reset();
  rings = {};
  random = random.branch(0);
  instructions_before_work_ = counters.instructions;
}

void Gpu::report_undefined_output(std::string_view destination) {
  if (!options.undefined_output_is_warning) throw Fault("an undefined value reaches " + std::string(destination));
  ++counters.undefined_outputs;
}

uint64_t Gpu::read_clock() const {
  if (guard) throw Fault("the time depends on what other threads have done");
  return counters.instructions;
}

}  // namespace kiln::sim
