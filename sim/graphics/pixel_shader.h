// Launches pixel waves, one at a time, and takes their exports.
#pragma once

#include <functional>

#include "sim/graphics/pixel_exports.h"
#include "sim/graphics/pixel_inputs.h"
#include "sim/graphics/stage_program.h"

namespace kiln::sim {

class PixelShader final : StageHooks {
 public:
  PixelShader(Gpu& gpu, const MultisampleState& multisample);

  bool per_sample() const { return inputs_.per_sample(); }
  unsigned wave_size() const { return registers_.config.wave_size; }
  Shader& shader() { return shader_; }
  /// Of the last wave.
  const GroupCost& cost() const { return group_.cost; }

  /// `on_done` is called within the last export, so that a fault that it throws names that instruction.
  void run(const PixelBatch& batch, PixelExports& exports, const std::function<void()>& on_done);

 private:
  void on_export(Wave& wave, const Export& data) override;
  void on_message(Wave& wave, uint16_t message, Word m0) override;
  void on_end(Wave& wave) override;

  const PixelInputs inputs_;
  const StageProgram registers_;
  Shader shader_;
  Workgroup group_;
  PixelExports* exports_ = nullptr;  // Both are the running wave's.
  const std::function<void()>* on_done_ = nullptr;
};

}  // namespace kiln::sim
