// Threads hide no fault that needs several workgroups. vulkan/driver/tests/simulation_test.cpp compares results.
#include <cstring>

#include "sim/compute.h"
#include "sim/tests/machine.h"

namespace kiln::sim::test {
namespace {

// Groups of two waves, with a descriptor of 4 KiB in s[0:3] and the group's number in s4. Gives the fault, or nothing.
std::string dispatch_on(unsigned threads, const Program& program, uint32_t groups) {
  Gpu gpu({.threads = threads});
  std::vector<uint32_t> code = assemble(program, 64);
  code.resize(code.size() + 64, enc::kCodeEndWord);
  const Allocation text = gpu.memory.allocate(4 * code.size());
  std::memcpy(text.bytes.data(), code.data(), text.bytes.size());
  const std::pair<uint32_t, uint32_t> registers[] = {
      {reg::kComputePgmLo, text.address >> 8},
      {reg::kComputePgmHi, text.address >> 40},
      {reg::kComputeNumThreadX, 128},
      {reg::kComputeNumThreadX + 4, 1},
      {reg::kComputeNumThreadX + 8, 1},
      {reg::kComputePgmRsrc1, reg::rsrc1_cs::kMemOrdered(1) | reg::rsrc1_cs::kWgpMode(1)},
      {reg::kComputePgmRsrc2, reg::rsrc2::kUserSgpr(4) | reg::rsrc2_cs::kTgidXEn(1)}};
  for (const auto& [address, value] : registers) gpu.registers.set(address, value);
  const auto descriptor = gpu.layout.buffer_descriptor(gpu.memory.allocate(4096).address, 0, 4096);
  for (uint32_t i = 0; i < 4; ++i) gpu.registers.set(reg::kComputeUserData0 + 4 * i, descriptor[i]);
  try {
    dispatch(gpu, {groups, 1, 1});
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

TEST(Threads, ALineThatOnlyAnotherGroupHasLoadedIsStillStale) {
  // Each group owns a line, and loads the unwritten end of the other's.
  const Program load_other = {{s_lshl_b32, {s(5)}, {s(4), c(7)}},
                              {s_xor_b32, {s(6)}, {s(5), c(128 + 64)}},
                              move(v(1), s(6)),
                              load(v(2)),
                              wait({.vm = 0})};
  // Then each wave stores a dword there, and reads the other wave's.
  const Program exchange = {{v_lshrrev_b32, {v(1)}, {c(6), v(0)}},
                            {v_lshl_add_u32, {v(1)}, {v(1), c(2), s(5)}},
                            store(v(0)),
                            {s_waitcnt_vscnt, {}, {kNull}, 0},
                            {s_barrier},
                            {v_xor_b32, {v(1)}, {c(4), v(1)}},
                            load(v(2))};
  const Program program = load_other + Program(500, {s_nop}) + exchange;
  EXPECT_THAT(dispatch_on(1, program, 2), HasSubstr("may be stale"));
  EXPECT_EQ(dispatch_on(2, program, 2), dispatch_on(1, program, 2));
  EXPECT_EQ(dispatch_on(1, program, 1), "");
}

}  // namespace
}  // namespace kiln::sim::test
