// The 16-bit immediates of s_waitcnt, s_sendmsg and s_setreg.
#pragma once

#include <cstdint>

#include "isa/amd/encoding/chip.h"

namespace kiln::enc {

// How many operations of each kind may still be outstanding. vscnt has an instruction of its own:
// s_waitcnt_vscnt, with src[0] = kNull and the count as its immediate.
struct WaitCounts {
  static constexpr uint8_t kNoWait = 0xff;
  uint8_t vm = kNoWait;
  uint8_t exp = kNoWait;
  uint8_t lgkm = kNoWait;

  friend constexpr bool operator==(const WaitCounts&, const WaitCounts&) = default;
};

// A count at or above the counter's limit is no wait.
uint16_t pack_waitcnt(const Chip& chip, WaitCounts counts);
WaitCounts unpack_waitcnt(const Chip& chip, uint16_t immediate);

// RDNA4 has an instruction for each counter, whose immediate is the count. This is the immediate of the two that wait
// for LDS as well: s_wait_loadcnt_dscnt and s_wait_storecnt_dscnt.
constexpr uint16_t pack_wait_pair(uint8_t memory, uint8_t lds) { return static_cast<uint16_t>(memory << 8 | lds); }

// The number by which s_barrier_signal and s_barrier_wait name the workgroup's barrier.
inline constexpr uint32_t kWorkgroupBarrier = ~0u;

namespace message {
inline constexpr uint16_t kGs = 2, kGsDone = 3, kGsAllocRequest = 9;
inline constexpr uint16_t kGsCut = 0x10, kGsEmit = 0x20;  // Added to kGs.
// These take over the first two numbers with Feature::TessFactorMessage and Feature::VgprDeallocation.
inline constexpr uint16_t kTessFactors = 2, kDeallocateVgprs = 3;
inline constexpr uint16_t kGetRealTime = 0x83;  // For s_sendmsg_rtn_b64.
}  // namespace message

// The fields of s_waitcnt_depctr (s_wait_alu). Each waits for all of its kind when 0, so ~kValuResults waits for those
// alone.
namespace depctr {
inline constexpr uint16_t kValuResults = 0xf000, kValuSgprs = 0x0e00, kMemorySources = 0x001c;
inline constexpr uint16_t kValuVcc = 0x0002, kSaluResults = 0x0001;
}  // namespace depctr

namespace hwreg {
inline constexpr unsigned kMode = 1, kFlatScratchLo = 20, kFlatScratchHi = 21, kShaderCycles = 29;
inline constexpr unsigned kShaderCyclesHigh = 30;  // On RDNA4, where the clock has 64 bits.
constexpr uint16_t field(unsigned id, unsigned offset = 0, unsigned bits = 32) {
  return static_cast<uint16_t>(id | offset << 6 | (bits - 1) << 11);
}
}  // namespace hwreg

inline constexpr uint32_t kCodeEndWord = 0xbf9f0000;

}  // namespace kiln::enc
