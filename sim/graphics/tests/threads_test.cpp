// A draw gives the same on any number of threads.
#include "sim/graphics/tests/draw_fixture.h"
#include "sim/profile.h"

namespace kiln::sim {
namespace {

/// Many triangles over all pixels, each of another colour, blended so that their order shows.
class ThreadedDraw : public DrawTest {
 protected:
  static constexpr unsigned kTriangles = 100;

  ThreadedDraw() {
    const std::vector<Vertex> triangle = std::exchange(vertices_, {});
    for (unsigned i = 0; i < kTriangles; ++i) {
      for (const Vertex& vertex : triangle) vertices_.push_back({vertex.position, {float(i), 0, 0, 0.5f}});
    }
    const BlendEquation over = {BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha};
    state_.framebuffer.colors[0].blend = {over, over};
  }

  struct Result {
    std::string fault;
    std::vector<Vec4> colors;
    std::vector<uint64_t> heat;
    uint64_t instructions = 0, undefined_outputs = 0;

    bool operator==(const Result&) const = default;
  };

  Result draw_on(unsigned threads) {
    gpu_.options.threads = threads;
    gpu_.counters = {};
    gpu_.profile = std::make_unique<Profile>();
    for (unsigned pixel = 0; pixel < 16; ++pixel) color(pixel % 4, pixel / 4) = {};
    Result result = {run(), {}, gpu_.profile->heat.cells, gpu_.counters.instructions, gpu_.counters.undefined_outputs};
    result.fault.erase(0, result.fault.find('('));  // Each run has its code at another address.
    for (unsigned pixel = 0; pixel < 16; ++pixel) result.colors.push_back(color(pixel % 4, pixel / 4));
    return result;
  }

  Result expect_same_on_threads(bool side_by_side) {
    const Result alone = draw_on(1);
    EXPECT_TRUE(draw_on(4) == alone);
    EXPECT_EQ(gpu_.counters.helped_instructions > 0, side_by_side);
    return alone;
  }

  /// Points s[8:9] and v20 at this address.
  static Code point_at(uint64_t address) {
    return {{s_mov_b32, {sgpr(8)}, {number(uint32_t(address))}},
            {s_mov_b32, {sgpr(9)}, {number(uint32_t(address >> 32))}},
            {v_mov_b32, {vgpr(20)}, {number(0)}}};
  }
  /// Adds the float at that address to the red of the export.
  void add_to_red(uint64_t address) {
    pixel_exports_ = point_at(address) +
                     Code{{global_load_dword, {vgpr(21)}, {vgpr(20), sgpr(8)}},
                          kWaitForAll,
                          {v_add_f32, {vgpr(kColor)}, {vgpr(kColor), vgpr(21)}}} +
                     pixel_exports_;
  }
};

TEST_F(ThreadedDraw, BlendsInOrder) {
  add_to_red(upload(std::vector{2.0f}));
  const Result result = expect_same_on_threads(true);
  EXPECT_EQ(result.fault, "");
  // Each colour counts half as much as the next, so the sum is one less than the last.
  EXPECT_FLOAT_EQ(result.colors[5][0], kTriangles);
  EXPECT_EQ(result.heat, std::vector(16, result.heat.at(0)));
  EXPECT_GT(result.heat[0], 8 * kTriangles);  // Each wave interpolates with eight instructions.
}

TEST_F(ThreadedDraw, ReadingAnAttachmentTakesOneThread) {
  add_to_red(state_.framebuffer.colors[0].surface.address);
  EXPECT_GT(expect_same_on_threads(false).colors[0][0], 2 * kTriangles);
}

TEST_F(ThreadedDraw, StoresTakeOneThread) {
  const uint64_t address = upload(std::vector{0.0f});
  pixel_exports_ =
      point_at(address) + Code{{global_store_dword, {}, {vgpr(20), sgpr(8), vgpr(kColor)}}} + pixel_exports_;
  EXPECT_EQ(expect_same_on_threads(false).fault, "");
}

TEST_F(ThreadedDraw, TheClockTakesOneThread) {
  pixel_exports_ = Code{{s_memtime, {sgpr(8)}}, kWaitForAll} + pixel_exports_;
  EXPECT_EQ(expect_same_on_threads(false).fault, "");
}

TEST_F(ThreadedDraw, AScalarLoadOfWhatAVertexStoredStillFaults) {
  const uint64_t address = upload(std::vector<float>(16));
  vertex_exports_ = vertex_exports_ + point_at(address) + Code{{global_store_dword, {}, {vgpr(20), sgpr(8), vgpr(20)}}};
  pixel_exports_ =
      point_at(address) + Code{{s_load_dword, {sgpr(10)}, {sgpr(8), enc::kNull}}, kWaitForAll} + pixel_exports_;
  EXPECT_THAT(expect_same_on_threads(false).fault, testing::HasSubstr("the scalar cache never sees"));
}

TEST_F(ThreadedDraw, AnUndefinedColourFaultsAtItsExport) {
  // The register is set only afterwards, so that it would hold what the thread's last wave left.
  const Instruction late = {v_mov_b32, {vgpr(22)}, {vgpr(kColor)}};
  pixel_exports_ = Code{{v_mov_b32, {vgpr(kColor + 1)}, {vgpr(22)}}, late} + pixel_exports_;
  EXPECT_THAT(expect_same_on_threads(false).fault, testing::ContainsRegex("`exp.*channel G of colour attachment 0"));
  gpu_.options.undefined_output_is_warning = true;
  EXPECT_EQ(expect_same_on_threads(true).undefined_outputs, 16 * kTriangles);
}

}  // namespace
}  // namespace kiln::sim
