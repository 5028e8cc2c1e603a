// What only the code for one family of chips has. expect_everywhere() runs every other test on all of them.
#include <algorithm>
#include <bit>

#include "api/compiled.h"
#include "api/pipeline.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/sampler.h"
#include "isa/amd/tests/harness.h"
#include "isa/object/elf.h"

namespace kiln::amd::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Puts a harmless instruction in the place of each one that has the opcode, and returns how many there were.
int weaken(object::Pipeline& pipeline, enc::Opcode opcode, const enc::Instruction& replacement) {
  const enc::Chip& chip = *enc::find_chip(pipeline.target);
  int count = 0;
  for (std::span<uint32_t> code = pipeline.executables[0].code; !code.empty();) {
    const enc::Decoded decoded = enc::decode(chip, code);
    if (decoded.instruction.opcode == opcode) {
      code[0] = enc::encode(chip, 64, replacement).words[0];
      ++count;
    }
    code = code.subspan(decoded.size);
  }
  return count;
}

TEST(Gfx900, KeepsDependentInstructionsApartAndCountsTheWaitStates) {
  const Words spirv = shader(
      "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
      "void main() { d[i] = subgroupInclusiveAdd(2); }");
  object::Pipeline pipeline = compile(spirv, "--target gfx900");
  EXPECT_EQ(run(pipeline).data, each_lane([](uint32_t i, uint32_t, uint32_t) { return 2 * (i % 64 + 1); }));
  EXPECT_GE(pipeline.executables[0].statistics.wait_states, 10);
  EXPECT_GT(weaken(pipeline, enc::Opcode::s_nop, {enc::Opcode::s_nop}), 0);
  EXPECT_THAT(run(pipeline).error, HasSubstr("wait states"));
}

TEST(Gfx900, HasNoWave32) { EXPECT_THROW(api::parse_options("--target gfx900 --wave 32"), Error); }

TEST(Gfx1100, WaitsForATranscendental) {
  const Words spirv = mapping("uint f(uint i, uint x, uint u) { return uint(sqrt(float(i * i)) + 0.5); }");
  object::Pipeline pipeline = compile(spirv, "--target gfx1100");
  EXPECT_EQ(run(pipeline).data, each_lane([](uint32_t i, uint32_t, uint32_t) { return i; }));
  EXPECT_THAT(api::assembly_listing(pipeline), HasSubstr("s_delay_alu"));
  EXPECT_GT(weaken(pipeline, enc::Opcode::s_waitcnt_depctr, {enc::Opcode::s_nop}), 0);
  EXPECT_THAT(run(pipeline).error, HasSubstr("transcendental"));
}

TEST(Gfx1100, IssuesPairsOnlyInWave32) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    vec4 v = vec4(i, x & 15u, x >> 28, i & 3u);
    v = max(v * v.yzwx + v.zwxy, v.wxyz);
    return uint(dot(v, v.wzyx)); })");
  EXPECT_THAT(api::assembly_listing(compile(spirv, "--target gfx1100 --wave 32")), HasSubstr(" :: "));
  EXPECT_THAT(api::assembly_listing(compile(spirv, "--target gfx1100 --wave 64")), Not(HasSubstr(" :: ")));
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t x, uint32_t) {
                      const std::array v{i, x & 15, x >> 28, i & 3};
                      const auto at = [&](size_t n) {
                        return std::max(v[n] * v[(n + 1) % 4] + v[(n + 2) % 4], v[(n + 3) % 4]);
                      };
                      return 2 * (at(0) * at(3) + at(1) * at(2));
                    }));
}

TEST(Gfx1100, TakesTheWaveSizeThatNeedsFewerSlots) {
  const auto wave_size = [](const std::string& step) {
    const Words spirv = shader("void main() { float a = i, b = u; uint x = i; for (int n = 0; n < 30; ++n) {" + step +
                               "} d[i] = uint(a) + x; }");
    return compile(spirv, "--target gfx1100").executables[0].wave_size;
  };
  EXPECT_EQ(wave_size("a = a * a + b;"), 64);
  EXPECT_EQ(wave_size("x = x * x ^ u;"), 32);
}

TEST(Gfx1201, ComputesUniformNumbersOf64BitsOnTheScalarUnit) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    uint64_t a = pack64(uvec2(inputs[8], inputs[9])), b = pack64(uvec2(inputs[6], inputs[7]));
    uint64_t c = pack64(uvec2(inputs[10], inputs[11]));
    return unpack32(i % 3 == 0 ? a + b : i % 3 == 1 ? a - c : b * c).y; })");
  const std::string listing = api::assembly_listing(compile(spirv, "--target gfx1201"));
  for (const char* opcode : {"s_add_nc_u64", "s_sub_nc_u64", "s_mul_u64"}) EXPECT_THAT(listing, HasSubstr(opcode));
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t, uint32_t) {
                      const auto wide = [](size_t at) { return inputs()[at] | uint64_t{inputs()[at + 1]} << 32; };
                      const std::array results{wide(8) + wide(6), wide(8) - wide(10), wide(6) * wide(10)};
                      return static_cast<uint32_t>(results.at(i % 3) >> 32);
                    }));
}

TEST(Gfx1201, LoadsUniformBytesAndHalvesOnTheScalarUnit) {
  const Words spirv = shader(R"(
    layout(binding = 1) readonly buffer Bytes { int8_t bytes[]; };
    layout(binding = 1) readonly buffer Halves { uint16_t halves[]; };
    void main() { d[i] = uint(int(bytes[19 + inputs[0]])) + uint(halves[20 + inputs[1]]) * i; })");
  const std::string listing = api::assembly_listing(compile(spirv, "--target gfx1201"));
  for (const char* opcode : {"s_buffer_load_u8", "s_buffer_load_u16"}) EXPECT_THAT(listing, HasSubstr(opcode));
  expect_everywhere(spirv, each_lane([](uint32_t i, uint32_t, uint32_t) { return (inputs()[10] >> 16) * i - 128; }));
}

TEST(Gfx1201, HasWiderLevelsInASamplerAndItsMipTuningElsewhere) {
  isa::SamplerState sampler{};
  sampler.max_anisotropy = 16;
  sampler.min_lod = 1;
  sampler.max_lod = 1000;
  const SamplerDescriptor words = sampler_descriptor(enc::kGfx1201, sampler);
  EXPECT_EQ(words[1], 17U * 256 << 13 | 256);
  EXPECT_EQ(words[2] >> 30 | (words[3] & 3) << 2, 10);
  EXPECT_EQ(sampler_descriptor(enc::kGfx1100, sampler)[1], 10U << 24 | 15 * 256 << 12 | 256);
}

TEST(Targets, GiveTheSameBytesFromSharedWork) {
  const Words spirv = mapping("uint f(uint i, uint x, uint u) { return x / (i + u); }");
  const api::StageInput stage{.spirv = spirv};
  api::Compiler compiler;
  api::SharedWork shared;
  int readings = 0;
  for (const std::string target : {"gfx1100", "gfx900", "gfx1030"}) {
    api::Options options = api::parse_options("--dump-ir spirv-in --target " + target);
    options.on_dump = [&](std::string_view, Stage, const std::string&) { ++readings; };
    EXPECT_EQ(object::write_elf(compiler.compile({&stage, 1}, {}, options, &shared)),
              object::write_elf(compile(spirv, "--target " + target)));
  }
  EXPECT_EQ(readings, 1);
}

}  // namespace
}  // namespace kiln::amd::test
