#include "isa/amd/abi/float_mode.h"

#include "ir/diagnostic.h"

namespace kiln::amd {

uint8_t mode_bits(ir::FloatMode mode) {
  constexpr uint32_t kOthers = 16 | 64;
  constexpr uint8_t kTruncates32 = 0x03;
  constexpr uint8_t kTruncatesOthers = 0x0c;
  constexpr uint8_t kKeeps32 = 0x30;
  constexpr uint8_t kKeepsOthers = 0xc0;
  if (mode.flushes(kOthers) && (mode.keeps_denormals & kOthers) != 0)
    unsupported("DenormFlushToZero together with DenormPreserve for 16 and 64 bits, which share one mode");
  if (mode.truncates(kOthers) && (mode.rounds_to_even & kOthers) != 0)
    unsupported("RoundingModeRTZ together with RoundingModeRTE for 16 and 64 bits, which share one mode");
  return (mode.truncates(32) ? kTruncates32 : 0) | (mode.truncates(kOthers) ? kTruncatesOthers : 0) |
         ((mode.keeps_denormals & 32) != 0 ? kKeeps32 : 0) | (mode.flushes(kOthers) ? 0 : kKeepsOthers);
}

}  // namespace kiln::amd
