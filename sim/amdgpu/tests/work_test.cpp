// Dispatches and draws, from packets to memory.
#include "sim/amdgpu/tests/queue_fixture.h"

namespace kiln::sim::amdgpu {
namespace {

/// Each thread counts itself in the word of its group. Groups have 4 threads, or 3 if partial.
class Dispatches : public QueueTest {
 protected:
  void SetUp() override {
    const Program count = {{s_lshl_b32, {s(2)}, {s(2), c(2)}},
                           move(v(1), s(2)),
                           move(v(2), c(1)),
                           {global_atomic_add, {}, {v(1), s(0), v(2)}}};
    run(set(reg::kComputePgmLo, upload_program(count)) +
        set(reg::kComputePgmRsrc1,
            {reg::rsrc1_cs::kMemOrdered(1), reg::rsrc2::kUserSgpr(2) | reg::rsrc2_cs::kTgidXEn(1)}) +
        set(reg::kComputeStartX, {1, 0, 0, 4 | 3 << 16, 1 | 1 << 16, 1 | 1 << 16}) +
        set(reg::kComputeUserData0, halves(counts_)));
  }

  static constexpr uint32_t kEnabled = 1, kPartial = 2, kFromZero = 4, kInThreads = 32;
  const uint64_t counts_ = upload(Words(4));
};

TEST_F(Dispatches, SizesAreEnds) {
  run(packet(0x15, {3, 1, 1, kEnabled}));
  EXPECT_THAT(download(counts_, 4), ElementsAre(0, 4, 4, 0));
}

TEST_F(Dispatches, TheLastGroupMayBePartial) {
  run(packet(0x15, {3, 2, 1, kEnabled | kPartial | kFromZero}));
  EXPECT_THAT(download(counts_, 4), ElementsAre(8, 8, 6, 0));
}

TEST_F(Dispatches, IndirectOnBothEngines) {
  const uint64_t arguments = upload({1, 1, 1, 9, 1, 1});
  run(packet(0x16, halves(arguments) + Words{kEnabled | kFromZero}) + packet(0x11, Words{1} + halves(arguments)) +
      packet(0x16, {12, kEnabled | kFromZero | kInThreads}));
  EXPECT_THAT(download(counts_, 4), ElementsAre(8, 4, 1, 0));
}

/// Draws rectangles into a tiled target of 4x1 pixels. Vertices 3n to 3n + 2 cover pixel n, whose value goes up by 1.
class Draws : public QueueTest {
 protected:
  void SetUp() override {
    using namespace reg;
    Words vertices;
    for (const float x : {-1.0f, -0.5f, 0.0f, 0.5f})
      vertices = vertices + Words{f(x), f(-1), 0, f(1), f(x), f(1), 0, f(1), f(x + 0.5f), f(-1), 0, f(1)};
    const Program vertex = {{v_add_nc_u32, {v(0)}, {s(2), v(0)}},
                            {v_lshlrev_b32, {v(0)}, {c(4), v(0)}},
                            {global_load_dwordx4, {v(0)}, {v(0), s(0)}},
                            {s_waitcnt},
                            {.opcode = enc::Opcode::exp,
                             .src = {v(0), v(1), v(2), v(3)},
                             .exp = {.target = enc::target::kPosition0, .done = true}}};
    const Program pixel = {move(v(0), c(f(1))),
                           {.opcode = enc::Opcode::exp, .src = {v(0)}, .exp = {.done = true, .valid_mask = true}}};
    run(set(kSpiShaderPgmLoVs, upload_program(vertex) + Words{rsrc1_vs::kMemOrdered(1), rsrc2::kUserSgpr(3)} +
                                   halves(upload(vertices)) + Words{0}) +
        set(kSpiShaderPgmLoPs, upload_program(pixel) + Words{rsrc1_ps::kMemOrdered(1), 0}) +
        set(kSpiVsOutConfig, {vs_out_config::kNoPcExport(1)}) + set(kSpiPsInputEna, {0x80, 0x80}) +
        set(kSpiShaderPosFormat, {kPosFormat4Comp, 0, uint32_t(ExportFormat::R32)}));
    run(set(0x28238, {1, 1}) + set(0x28808, {0xcc0010}) +
        set(0x28780, {1 << 30 | 0x101}) +  // Masks; add to the target.
        set(0x28c60, {uint32_t(target_ >> 8)}) + set(0x28e40, {uint32_t(target_ >> 40)}) +
        set(0x28c70, {4 << 2 | 7 << 8}) + set(0x28ec0, {3 << 14}) + set(0x28ee0, {27 << 14}) +  // Tiled 32-bit floats.
        set(0x2843c, {f(2), f(2), f(0.5f), f(0.5f), f(1), 0}) + set(0x282d0, {0, f(1)}) +       // The viewport.
        set(0x28810, {1 << 19, 0, 0x43f}) + set(0x28be4, {0x2d}) + set(0x28a00, {0x80008, 0xffff0000}) +
        set(0x28a18, {f(64)}) + set(0x30908, {17, 1}));  // Rectangles, and indices of 32 bits.
  }

  std::vector<float> pixels() {
    const auto values = queue_.load<std::array<float, 4>>(device_.images.locate(target_, {.width = 4}));
    return {values.begin(), values.end()};
  }

  static constexpr uint32_t kBaseVertexRegister = (reg::kSpiShaderUserDataVs0 + 8 - 0xb000) / 4;
  const uint64_t target_ = upload(Words(64));
};

TEST_F(Draws, Direct) {
  run(packet(0x2f, {2}) + packet(0x2d, {6, 2}) + packet(0x2f, {1}) +
      packet(0x27, Words{3} + halves(upload({9, 10, 11})) + Words{3, 0}));
  EXPECT_THAT(pixels(), ElementsAre(2, 2, 0, 1));
  EXPECT_EQ(queue_.load(target_), 0u);
}

TEST_F(Draws, ThroughAMirroringViewport) {
  run(set(0x2843c, {f(-2)}) + packet(0x2d, {3, 2}));
  EXPECT_THAT(pixels(), ElementsAre(0, 0, 0, 1));
}

TEST_F(Draws, Indirect) {
  run(packet(0x11, Words{1} + halves(upload({3, 2, 3, 0, /* Indexed: */ 3, 5, 1, 3, 0}))) +
      packet(0x26, halves(upload({0, 6, 7, 8}))) + packet(0x13, {4}) + packet(0x24, {0, kBaseVertexRegister, 0, 2}) +
      packet(0x25, {16, kBaseVertexRegister, 0, 0}));
  EXPECT_THAT(pixels(), ElementsAre(0, 2, 0, 5));
}

TEST_F(Draws, ManyWithACountInMemory) {
  run(packet(0x11, Words{1} + halves(upload({3, 1, 0, 0, 3, 2, 6, 0, 3, 3, 9, 0}))) +
      packet(0x2c, Words{0, kBaseVertexRegister, 0, 1 << 30, 3} + halves(upload({2})) + Words{16, 2}));
  EXPECT_THAT(pixels(), ElementsAre(1, 0, 2, 0));
}

TEST_F(Draws, CountSamplesOnlyWhenAsked) {
  const uint64_t report = upload(Words(64));
  run(packet(0x2d, {3, 2}) + set(0x28004, {1 << 8}) + packet(0x2d, {9, 2}) +
      packet(0x46, Words{0x115} + halves(report)));
  EXPECT_THAT(download(report, 6), ElementsAre(3, 1u << 31, 0, 0, 0, 1u << 31));
}

TEST_F(Draws, StopOnStateThatIsNotModelled) {
  EXPECT_THAT(submit(set(0x28814, {1 << 19}) + packet(0x2d, {3, 2})), HasSubstr("PROVOKING_VTX_LAST is not modelled"));
}

TEST_F(Draws, RingsAreTheSimulatorsOwn) {
  constexpr size_t kFactorWord = 20;
  Words table(76);
  table[kFactorWord] = 0x1200;
  table[kFactorWord + 2] = 64;
  table[kFactorWord + 3] = 0xabc;
  const Words pointer = halves(upload(table));
  run(set(reg::kSpiShaderUserDataAddrLoHs, pointer) + set(reg::kSpiShaderUserDataPs0, pointer));
  EXPECT_THAT(submit(packet(0x2d, {3, 2})), HasSubstr("VGT_TF_MEMORY_BASE"));

  run(set(0x30940, {0x12}) + packet(0x2d, {3, 2}));
  EXPECT_EQ(device_.gpu.registers.get(reg::kSpiShaderUserDataPs0), uint32_t(device_.ring_table.address));
  EXPECT_EQ(download(device_.ring_table.address + 4 * kFactorWord, 4),
            (halves(kFactorRing) + Words{kRingBytes, 0xabc}));
  EXPECT_EQ(queue_.registers.get(reg::kSpiShaderUserDataPs0), pointer[0]);
}

}  // namespace
}  // namespace kiln::sim::amdgpu
