#include "sim/graphics/stage_program.h"

namespace kiln::sim {
namespace {

Word read_user_data(const RegisterFile& registers, uint32_t address) {
  return registers.is_set(address) ? Word{registers.get(address)} : kUndefinedWord;
}

}  // namespace

StageProgram::StageProgram(const RegisterFile& registers, const StageRegisters& stage, bool wave32)
    : rsrc2(registers.get(stage.rsrc1 + 4)) {
  config.address = (uint64_t{registers.get(stage.program + 4) & 0xff} << 32 | registers.get(stage.program)) << 8;
  config.wave_size = wave32 ? 32 : 64;
  config.rsrc1 = registers.get(stage.rsrc1);
  config.mem_ordered = stage.mem_ordered.get(config.rsrc1);
  config.shared_vgprs = 8 * reg::rsrc2_graphics::kSharedVgprCnt.get(rsrc2);
  if (reg::rsrc2::kScratchEn.get(rsrc2)) {
    using namespace reg::tmpring_size;
    config.scratch_bytes = kWavesize.get(registers.get(reg::kSpiTmpringSize)) * kWavesizeUnit;
  }

  const uint32_t count = reg::rsrc2::kUserSgpr.get(rsrc2) + 32 * reg::rsrc2_graphics::kUserSgprMsb.get(rsrc2);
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
  if (reg::rsrc2::kScratchEn.get(rsrc2)) wave.set_sgpr(sgpr, wave.scratch_offset());
}

}  // namespace kiln::sim
