// The steps of a shader, which outlive its draw or dispatch, since programs tend to run the same one again and again.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/allocation.h"
#include "sim/execute/step.h"

namespace kiln::sim {

class DecodedProgram {
 public:
  // The one that an earlier Shader left with the Gpu, if that is what decoding would give now; else an empty one.
  static std::unique_ptr<DecodedProgram> take(Gpu& gpu, const ShaderConfig& config);
  static void leave(Gpu& gpu, std::unique_ptr<DecodedProgram> program);

  DecodedProgram(const Gpu& gpu, const ShaderConfig& config);

  Step& step_at(Shader& shader, uint64_t address);

  SgprAllocation sgprs;
  Workspace workspace;

 private:
  struct Code {
    uint64_t address;
    InstructionWords words;
  };

  bool is_for(const Gpu& gpu, const ShaderConfig& config) const;
  bool is_in_memory(const Gpu& gpu) const;

  const ShaderConfig config_;
  const Options options_;
  std::unordered_map<uint64_t, std::unique_ptr<Step>> steps_;
  std::vector<Code> code_;  // What each step was decoded from.
  bool has_broken_step_ = false;
};

}  // namespace kiln::sim
