#include "sim/decoded_program.h"

#include <algorithm>
#include <cstring>

namespace kiln::sim {
namespace {

// Enough for the stages of a few pipelines that take turns. A step takes about a kilobyte.
constexpr size_t kMostKeptPrograms = 32, kMostKeptSteps = 1 << 16;

}  // namespace

DecodedProgram::DecodedProgram(const Gpu& gpu, const ShaderConfig& config)
    : sgprs(gpu.hardware, config), config_(config), options_(gpu.options) {}

std::unique_ptr<DecodedProgram> DecodedProgram::take(Gpu& gpu, const ShaderConfig& config) {
  auto& kept = gpu.decoded_programs;
  const auto found = std::ranges::find_if(kept, [&](const auto& program) { return program->is_for(gpu, config); });
  if (found != kept.end()) {
    std::unique_ptr<DecodedProgram> program = std::move(*found);
    kept.erase(found);
    if (program->is_in_memory(gpu)) return program;
  }
  return std::make_unique<DecodedProgram>(gpu, config);
}

// A step may be broken by what is not mapped, which can change, so such a program is not kept.
void DecodedProgram::leave(Gpu& gpu, std::unique_ptr<DecodedProgram> program) {
  if (program->has_broken_step_) return;
  auto& kept = gpu.decoded_programs;
  kept.push_back(std::move(program));
  size_t steps = 0;
  for (const auto& each : kept) steps += each->steps_.size();
  while (kept.size() > kMostKeptPrograms || (steps > kMostKeptSteps && kept.size() > 1)) {
    steps -= kept.front()->steps_.size();
    kept.erase(kept.begin());
  }
}

bool DecodedProgram::is_for(const Gpu& gpu, const ShaderConfig& config) const {
  return config == config_ && gpu.options == options_;
}

bool DecodedProgram::is_in_memory(const Gpu& gpu) const {
  return std::ranges::all_of(code_, [&](const Code& code) {
    const uint8_t* bytes = find_instruction(gpu, code.address);
    return bytes && std::memcmp(bytes, code.words.data(), sizeof code.words) == 0;
  });
}

Step& DecodedProgram::step_at(Shader& shader, uint64_t address) {
  std::unique_ptr<Step>& step = steps_[address];
  if (step) return *step;
  step = prepare_step(shader, address);
  if (step->error.empty()) {
    Code& code = code_.emplace_back(Code{address});
    std::memcpy(code.words.data(), find_instruction(shader.gpu, address), sizeof code.words);
  } else {
    has_broken_step_ = true;
  }
  return *step;
}

}  // namespace kiln::sim
