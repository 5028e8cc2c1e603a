#include "sim/graphics/pixel_shader.h"

namespace kiln::sim {
namespace {

StageProgram read_program(const Gpu& gpu, const PixelInputs& inputs) {
  StageProgram program(gpu, gpu.layout.pixel, reg::rsrc1_ps::kMemOrdered,
                       reg::ps_in_control::kPsW32En.get(gpu.registers.get(reg::kSpiPsInControl)));
  if (reg::rsrc2_ps::kLoadCollisionWaveid.get(program.rsrc2)) throw Fault("pixel interlock is not simulated");
  program.config.lds_bytes = inputs.lds_bytes(program.config.wave_size);
  return program;
}

}  // namespace

PixelShader::PixelShader(Gpu& gpu, const MultisampleState& multisample)
    : inputs_(gpu.registers, gpu.layout.pixel_lds_unit, multisample),
      registers_(read_program(gpu, inputs_)),
      shader_(gpu, registers_.config),
      group_(shader_, this, /*slot=*/1) {}

void PixelShader::run(const PixelBatch& batch, PixelExports& exports, const std::function<void()>& on_done) {
  group_.reset(1);
  Wave& wave = group_.wave(0);
  const LaneMask covered = batch.covered_lanes();
  wave.set_exec(covered);
  wave.helper_lanes = ~covered;
  unsigned sgpr = registers_.load_user_sgprs(wave);
  wave.set_sgpr(sgpr++, inputs_.load(wave, batch));
  if (reg::rsrc1_ps::kLoadProvokingVtx.get(registers_.config.rsrc1)) wave.set_sgpr(sgpr++, 0);
  registers_.load_scratch_offset(wave, sgpr);

  exports_ = &exports;
  on_done_ = &on_done;
  exports.begin_wave(covered);
  group_.run();
}

void PixelShader::on_export(Wave& wave, const Export& data) {
  exports_->accept(data, wave.executed);
  if (exports_->is_done()) (*on_done_)();
}

void PixelShader::on_message(Wave&, uint16_t, Word) { throw Fault("a pixel shader sends no messages"); }

void PixelShader::on_end(Wave&) {
  exports_->end_wave();
  if (!exports_->is_done()) (*on_done_)();
}

}  // namespace kiln::sim
