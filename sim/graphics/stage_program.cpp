#include "sim/graphics/stage_program.h"

namespace kiln::sim {
namespace {

Word read_user_data(const RegisterFile& registers, uint32_t address) {
  return registers.is_set(address) ? Word{registers.get(address)} : kUndefinedWord;
}

}  // namespace

StageProgram::StageProgram(const Gpu& gpu, const reg::StageAddresses& stage, reg::Field mem_ordered, bool wave32)
    : rsrc2(gpu.registers.get(stage.rsrc1 + 4)) {
  const RegisterFile& registers = gpu.registers;
  config.address = (uint64_t{registers.get(stage.program + 4) & 0xff} << 32 | registers.get(stage.program)) << 8;
  config.wave_size = wave32 ? 32 : 64;
  config.rsrc1 = registers.get(stage.rsrc1);
  config.mem_ordered = mem_ordered.get(config.rsrc1);
  config.shared_vgprs = 8 * gpu.layout.shared_vgprs.get(rsrc2);
  config.scratch_bytes = reg::rsrc2::kScratchEn.get(rsrc2) * gpu.scratch_bytes(stage.scratch_size);

  const uint32_t count = reg::rsrc2::kUserSgpr.get(rsrc2) + 32 * gpu.layout.user_sgpr_msb.get(rsrc2);
  if (count > 32) throw Fault("a graphics stage has at most 32 user SGPRs");
  if (stage.user_address) {
    first_sgprs = {read_user_data(registers, stage.user_address), read_user_data(registers, stage.user_address + 4)};
    first_sgprs.resize(reg::kMergedFirstUserSgpr, kUndefinedWord);
  }
  for (uint32_t i = 0; i < count; ++i) first_sgprs.push_back(read_user_data(registers, stage.user_data + 4 * i));
}

unsigned StageProgram::load_user_sgprs(Wave& wave) const {
  unsigned sgpr = 0;
  for (Word word : first_sgprs) wave.scalars[sgpr++] = word;
  return sgpr;
}

void StageProgram::load_scratch_offset(Wave& wave, unsigned sgpr) const {
  if (reg::rsrc2::kScratchEn.get(rsrc2) && !wave.gpu.hardware.has(Trait::ScratchBaseAtLaunch))
    wave.set_sgpr(sgpr, wave.scratch_offset());
}

}  // namespace kiln::sim
