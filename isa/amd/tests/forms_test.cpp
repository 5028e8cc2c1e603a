// Instructions that do the work of several: each must be chosen where it can be, and give the right values.
#include <bit>
#include <cmath>

#include "api/compiled.h"
#include "ir/evaluate.h"
#include "isa/amd/tests/harness.h"

namespace kiln::amd::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string listing(const Words& spirv, const std::string& options = "") {
  return api::assembly_listing(compile(spirv, "--wave 64 " + options));
}

/// Small whole numbers, with which arithmetic on halves is exact.
const std::string kHalves = "f16vec2 a = f16vec2(x & 7u, x >> 29), b = f16vec2(i & 3u, i >> 4);";
struct Halves {
  Halves(uint32_t i, uint32_t x) : a{1.0 * (x & 7), 1.0 * (x >> 29)}, b{1.0 * (i & 3), 1.0 * (i >> 4)} {}
  std::array<double, 2> a;
  std::array<double, 2> b;
};

uint32_t packed(double low, double high) {
  return static_cast<uint32_t>(ir::float_to_bits(ir::k16, low) | ir::float_to_bits(ir::k16, high) << 16);
}

Words on_halves(const std::string& code) { return mapping("uint f(uint i, uint x, uint u) {" + kHalves + code + "}"); }

TEST(PackHalves, ComputesBothComponentsAtOnce) {
  const Words spirv = on_halves(R"(
    f16vec2 c = a * b.yx + f16vec2(1, 3);
    c = max(c * f16vec2(-2, 0.5) - a.xx, f16vec2(b.x - 40.0hf, 0));
    return packFloat2x16(c * c.yx + 64.0hf - b);)");
  EXPECT_THAT(listing(spirv), HasSubstr("v_pk_fma_f16"));
  EXPECT_THAT(listing(spirv, "--disable-pass pack-halves"), Not(HasSubstr("v_pk_")));
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t x, uint32_t) {
                      const auto [a, b] = Halves(i, x);
                      const double low = std::max((a[0] * b[1] + 1) * -2 - a[0], b[0] - 40);
                      const double high = std::max((a[1] * b[0] + 3) * 0.5 - a[0], 0.0);
                      return packed(low * high + 64 - b[0], low * high + 64 - b[1]);
                    }));
}

TEST(PackHalves, CarriesAPairRoundALoop) {
  const Words spirv = on_halves(R"(
    for (uint n = 0; n < x % 5u; ++n) a = min(a * 2.0hf + b, 100.0hf) + b.yx;
    return packFloat2x16(a);)");
  EXPECT_THAT(listing(spirv), HasSubstr("v_pk_min_f16"));
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t x, uint32_t) {
                      auto [a, b] = Halves(i, x);
                      for (uint32_t n = 0; n < x % 5; ++n)
                        a = {std::min(a[0] * 2 + b[0], 100.0) + b[1], std::min(a[1] * 2 + b[1], 100.0) + b[0]};
                      return packed(a[0], a[1]);
                    }));
}

TEST(PackHalves, LeavesWhatDependsOnItsNeighbourOrCostsMoreToPack) {
  for (const char* code :
       {"return packFloat2x16(f16vec2(a.x * b.x * b.y, 0));", "return packFloat2x16(sqrt(sqrt(a) * sqrt(b)));"})
    EXPECT_THAT(listing(on_halves(code)), Not(HasSubstr("v_pk_"))) << code;
}

TEST(Parts, AreReadByTheInstructionThatUsesThem) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    uint bytes = min((x >> 8) & 255u, i) ^ uint(max(bitfieldExtract(int(x), 16, 8), int(x) >> 24));
    return bytes - uint(int(float(bitfieldExtract(int(x), 0, 16))) * 3); })");
  EXPECT_THAT(listing(spirv), HasSubstr("BYTE_1"));
  EXPECT_THAT(listing(spirv), HasSubstr("sext("));
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t x, uint32_t) {
                      const int larger = std::max(static_cast<int8_t>(x >> 16), static_cast<int8_t>(x >> 24));
                      return (std::min(x >> 8 & 255, i) ^ larger) - static_cast<int16_t>(x) * 3;
                    }));
  EXPECT_THAT(listing(mapping("uint f(uint i, uint x, uint u) { return min((x >> 4) & 255u, i); }")),
              Not(HasSubstr("sdwa")));
}

TEST(Parts, BecomeHalvesInOneStep) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    return packFloat2x16(f16vec2(int8_t(x >> 8), uint16_t(x >> 16))); })");
  EXPECT_THAT(listing(spirv), HasSubstr("v_cvt_f16_i16"));
  expect_everywhere(
      spirv, each_lane([](uint32_t, uint32_t x, uint32_t) { return packed(static_cast<int8_t>(x >> 8), x >> 16); }));
}

TEST(Exec, IsWrittenByAComparisonThatOnlyNarrowsIt) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    while (x < 0x80000000u) x = x * 3u + 1u;
    return x; })");
  EXPECT_THAT(listing(spirv), HasSubstr("v_cmpx_"));
  expect_everywhere(spirv, each_lane([](uint32_t, uint32_t x, uint32_t) {
                      while (x < 0x80000000) x = x * 3 + 1;
                      return x;
                    }));
}

TEST(Offsets, BeyondTheFieldShareTheirAdditionAndMayFollowANegativeBase) {
  const Words spirv = shader(R"(void main() {
    int at = 2 * int(i) - 1000;
    d[at + 2100] = i;
    d[at + 2101] = u; })");
  EXPECT_THAT(listing(spirv), HasSubstr("buffer_store_dwordx2"));
  Words expected(1100);
  for (uint32_t lane = 0; lane < kLanes; ++lane) expected.insert(expected.end(), {lane, kUniform});
  expect_everywhere(spirv, expected);
}

TEST(Pointers, LeaveAUniformBaseInSgprs) {
  const auto loading_from = [](const std::string& base) {
    return listing(mapping(R"(#extension GL_EXT_buffer_reference : require
      layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
      uint f(uint i, uint x, uint u) { return Word(pack64()" +
                           base + ") + uint64_t(x)).value; }"));
  };
  EXPECT_THAT(loading_from("uvec2(u, inputs[0])"), Not(HasSubstr("v_add_co")));
  EXPECT_THAT(loading_from("uvec2(u, i)"), HasSubstr("v_add_co"));
  EXPECT_THAT(loading_from("uvec2(i, u)"), HasSubstr("v_add_co"));
}

TEST(Products, FuseWithBothASumAndADifference) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    float product = float(i) * float(x & 255u), base = float(x >> 16);
    return uint(int(base + product) ^ int(base - product)); })");
  EXPECT_THAT(listing(spirv), Not(HasSubstr("v_mul_f32")));
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t x, uint32_t) {
                      return ((x >> 16) + i * (x & 255)) ^ ((x >> 16) - i * (x & 255));
                    }));
}

TEST(Doubles, ShareAConstantBetweenUsesAndSigns) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    precise double a = double(x) * 0.1lf, b = double(i) * -0.1lf, c = fma(a, 0.1lf, -0.1lf);
    return unpackDouble2x32(a).x ^ unpackDouble2x32(b).y ^ unpackDouble2x32(c).x; })");
  const std::string code = listing(spirv);
  ASSERT_THAT(code, HasSubstr("0x9999999a"));
  EXPECT_EQ(code.find("0x9999999a"), code.rfind("0x9999999a")) << code;
  expect_everywhere(
      spirv, each_lane([](uint32_t i, uint32_t x, uint32_t) {
        const auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
        return static_cast<uint32_t>(bits(x * 0.1) ^ bits(i * -0.1) >> 32 ^ bits(std::fma(x * 0.1, 0.1, -0.1)));
      }));
}

}  // namespace
}  // namespace kiln::amd::test
