#include <cmath>

#include "spirv_in/tests/harness.h"

namespace kiln::spirv_in::test {
namespace {

struct Curve {
  const char* expression;
  double (*exact)(double);
  double from;
  double to;
  double relative;
  double absolute = 0;
};

// clang-format off
const Curve kCurves[] = {
  {"asin(x)", [](double x) { return std::asin(x); }, -1, 1, 1e-5},
  {"asin(x)", [](double x) { return std::asin(x); }, -1e-4, 1e-4, 1e-5},
  {"acos(x)", [](double x) { return std::acos(x); }, -1, 1, 1e-5},
  {"atan(x)", [](double x) { return std::atan(x); }, -4, 4, 1e-5},
  {"atan(x)", [](double x) { return std::atan(x); }, -1e30, 1e30, 1e-5},
  {"atan(x, -0.7)", [](double x) { return std::atan2(x, -0.7); }, -3, 3, 1e-5},
  {"atan(-0.7, x)", [](double x) { return std::atan2(-0.7, x); }, -3, 3, 1e-5},
  {"sin(x)", [](double x) { return std::sin(x); }, -4, 4, 0, 1e-6},
  {"cos(x)", [](double x) { return std::cos(x); }, -4, 4, 0, 1e-6},
  {"tan(x)", [](double x) { return std::tan(x); }, -1.5, 1.5, 1e-5},
  {"sinh(x)", [](double x) { return std::sinh(x); }, -8, 8, 1e-5},
  {"cosh(x)", [](double x) { return std::cosh(x); }, -8, 8, 1e-5},
  {"tanh(x)", [](double x) { return std::tanh(x); }, -4, 4, 0, 1e-6},
  {"tanh(x)", [](double x) { return std::tanh(x); }, -1000, 1000, 0, 1e-6},
  {"asinh(x)", [](double x) { return std::asinh(x); }, -100, 100, 1e-5},
  {"acosh(x)", [](double x) { return std::acosh(x); }, 1, 100, 1e-5},
  {"atanh(x)", [](double x) { return std::atanh(x); }, -0.99, 0.99, 1e-5},
  {"exp(x)", [](double x) { return std::exp(x); }, -10, 10, 2e-6},
  {"log(x)", [](double x) { return std::log(x); }, 0.01, 100, 1e-6},
  {"pow(x, 2.2)", [](double x) { return std::pow(x, 2.2); }, 0, 10, 2e-6},
  {"mod(x, -1.5)", [](double x) { return x + 1.5 * std::floor(x / -1.5); }, -4, 4, 0, 1e-6},
  {"smoothstep(1.0, 3.0, x)", [](double x) { return x < 1 ? 0 : x > 3 ? 1 : (x - 1) * (x - 1) * (4 - x) / 4; }, 0, 4, 1e-6},
  {"degrees(x)", [](double x) { return x * 45 / std::atan(1.0); }, -4, 4, 1e-6},
};
// clang-format on

TEST(Arithmetic, FunctionsAreAccurate) {
  constexpr uint32_t kSteps = 256;
  for (const Curve& curve : kCurves) {
    Words points;
    for (uint32_t n = 0; n <= kSteps; ++n) points.push_back(bits(curve.from + (curve.to - curve.from) * n / kSteps));
    const Words results = run(compute(std::string("for (; i < d.length(); i += 8) { float x = uintBitsToFloat(d[i]);"
                                                  "d[i] = floatBitsToUint(") +
                                      curve.expression + "); }"),
                              points);
    for (uint32_t n = 0; n <= kSteps; ++n) {
      const double x = std::bit_cast<float>(points[n]);
      ASSERT_NEAR(std::bit_cast<float>(results[n]), curve.exact(x),
                  std::abs(curve.exact(x)) * curve.relative + curve.absolute)
          << curve.expression << " at " << x;
    }
  }
}

/// Each is true. `zero`, `one` and `nan` are not known to the front end, so it folds nothing that has them.
const char* const kFacts[] = {
    "bitfieldExtract(0xabcd1234u + uzero, 0, 32 + izero) == 0xabcd1234u",
    "bitfieldExtract(0xf00 + izero, 8, 4) == -1",
    "bitfieldExtract(-1 + izero, 32, izero) == 0",
    "bitfieldInsert(0xffffu + uzero, 0x12u, 4, 8) == 0xf12fu",
    "bitfieldInsert(1u, 0x80000002u, 0, 32 + izero) == 0x80000002u",
    "bitfieldInsert(5u, 2u, 7, izero) == 5u",
    "ivec3(findLSB(izero), findMSB(izero - 3), findMSB(uzero + 9u)) == ivec3(-1, 1, 3)",
    "ivec4(-7, 7, -7, 6) % (ivec4(3, -3, -3, -3) + izero) == ivec4(2, -2, -1, 0)",
    "(ivec4(-7, 7, -7, -6) + izero) % ivec4(4, 4, 3, 3) == ivec4(1, 3, 2, 0)",
    "sign(ivec3(-5, 0, 9) + izero) == ivec3(-1, 0, 1)",
    "uaddCarry(uzero - 1u, 3u, u) == 2u && u == 1u && uaddCarry(uzero, 3u, u) == 3u && u == 0u",
    "usubBorrow(uzero + 1u, 2u, u) == ~0u && u == 1u",
    "(imulExtended(izero - 2, 0x40000001, s, t), s == -1 && t == 0x7ffffffe)",
    "(umulExtended(uzero - 2u, 4u, u, v), u == 3u && v == 0xfffffff8u)",
    "modf(zero - 2.25, f) == -0.25 && f == -2.0 && modf(one / zero, f) == 0.0",
    "frexp(12.0 * one, s) == 0.75 && s == 4 && ldexp(one, -2) == 0.25",
    "isnan(nan) && !isnan(one) && isinf(-one / zero) && !isinf(nan) && nan != nan && !(nan <= one)",
    "packUnorm4x8(vec4(zero, 2.0, 0.5, -1.0)) == 0x0080ff00u",
    "packSnorm2x16(vec2(-2.0 * one, 0.5)) == 0x40008001u",
    "packHalf2x16(vec2(one, -2.0)) == 0xc0003c00u && unpackHalf2x16(0xc0003c00u + uzero) == vec2(1, -2)",
    "unpackSnorm4x8(0x00817f80u + uzero) == vec4(-1, 1, -1, 0) && unpackUnorm2x16(0xffff0000u + uzero) == vec2(0, 1)",
    "mix(vec2(1e20, 2) * one, vec2(3, 4), vec2(one, 0.5)) == vec2(3, 3) && mix(1e20, 3.0, one) == 3.0",
    "step(one, vec3(0, 1, 2)) == vec3(0, 1, 1) && clamp(vec3(-1, 2, 9), one, 3.0) == vec3(1, 2, 3)",
    "length(vec2(3, 4) * one) == 5.0 && distance(one, 4.0) == 3.0 && normalize(vec2(0, -4) * one) == vec2(0, -1)",
    "cross(vec3(1, 2, 3) * one, vec3(4, 5, 6)) == vec3(-3, 6, -3)",
    "reflect(vec2(1, -2) * one, vec2(0, 1)) == vec2(1, 2) && faceforward(vec2(1, 2), vec2(one), vec2(1)) == vec2(-1, "
    "-2)",
    "refract(vec2(1, 0) * one, vec2(0, 1), 2.0) == vec2(0)",
    "distance(refract(vec2(0.6, -0.8) * one, vec2(0, 1), 4.0 / 3.0), vec2(0.8, -0.6)) < 1e-5",
    "m * vec2(1, 10) == vec3(41, 52, 63) && vec3(1, 10, 100) * m == vec2(321, 654)",
    "transpose(m) == mat3x2(1, 4, 2, 5, 3, 6) && transpose(m) * m == mat2(14, 32, 32, 77)",
    "outerProduct(vec3(1, 2, 3) * one, vec2(1, 10)) == mat2x3(1, 2, 3, 10, 20, 30)",
    "determinant(mat3(2, 0, 1, 1, 3, 2, 1, 1, 4) * one) == 18.0 && inverse(mat2(1, 2, 3, 4) * one) == mat2(-2, 1, 1.5, "
    "-0.5)",
    "inverse(big) * big == mat4(1)",
    "vec4(1, 2, 3, 4)[izero + 2] == 3.0 && (w = vec3(1), w[izero + 1] = 5.0, w == vec3(1, 5, 1))",
    "any(bvec2(false, one > zero)) && !all(bvec2(false, one > zero))",
    // Other sizes.
    "(uint64_t(uzero - 1u) + 1ul) << 4 == 0x1000000000ul && int64_t(izero - 1) == -1l",
    "unpack32(pack64(uvec2(1, 2) + uzero) + 1ul) == uvec2(2, 2) && pack32(u8vec4(1, 2, 3, uzero)) == 0x030201u",
    "int(int8_t(200 + izero)) == -56 && uint(uint16_t(0x12345u + uzero)) == 0x2345u",
    "double(one) / 3.0lf == 0.33333333333333333lf && unpackDouble2x32(double(one)) == uvec2(0, 0x3ff00000u)",
    "float(float16_t(one) + float16_t(2048.0)) == 2048.0 && float(tanh(float16_t(50.0 * one))) == 1.0",
    // Eight lanes of a subgroup of 32.
    "subgroupElect() == (i == 0u) && subgroupAny(i == 3u) && !subgroupAll(i > 0u)",
    "subgroupAllEqual(one) && !subgroupAllEqual(uvec2(0, i)) && subgroupBroadcast(i == 5u, 5u)",
    "subgroupBallot(i > 5u) == uvec4(0xc0, 0, 0, 0) && subgroupBallotBitCount(uvec4(7, 1, 1, 1)) == 3u",
    "subgroupBallotExclusiveBitCount(uvec4(~0u)) == i && subgroupBallotInclusiveBitCount(uvec4(~0u)) == i + 1u",
    "subgroupBallotFindLSB(uvec4(12, 1, 0, 0)) == 2u && subgroupBallotFindMSB(uvec4(12, 1, 0, 0)) == 3u",
    "subgroupInverseBallot(uvec4(4, 0, 0, 0)) == (i == 2u) && subgroupBallotBitExtract(uvec4(0, 2, 0, 0), 33u)",
    "gl_SubgroupGtMask == uvec4(~1u << i, 0, 0, 0) && gl_SubgroupEqMask.x == 1u << i && gl_SubgroupLtMask.x == ~(~0u "
    "<< i)",
    "uvec3(subgroupAdd(i), subgroupInclusiveAdd(2u), subgroupExclusiveMul(2u)) == uvec3(28, 2 * i + 2, 1 << i)",
    "subgroupClusteredMax(i, 4u) == (i | 3u) && subgroupOr(i == 7u) && subgroupMin(float(i) + 2.0) == 2.0",
    "uvec2(subgroupShuffle(i, 7u - i), subgroupShuffleXor(i, 5u)) == uvec2(7u - i, i ^ 5u)",
    "(u = subgroupShuffleUp(i, 2u), v = subgroupShuffleDown(i, 1u), (i < 2u || u == i - 2u) && (i == 7u || v == i + "
    "1u))",
    "uvec2(subgroupQuadSwapVertical(i), subgroupQuadBroadcast(i, 3u)) == uvec2(i ^ 2u, i | 3u)",
};

TEST(Arithmetic, Facts) {
  for (const char* fact : kFacts) {
    const std::string body = R"(
      uint uzero = d[i], u, v; int izero = int(uzero), s, t; float zero = float(uzero), one = zero + 1.0, f; vec3 w;
      float nan = zero / zero; mat2x3 m = mat2x3(1, 2, 3, 4, 5, 6) * one;
      mat4 big = mat4(1, 2, 0, 1, 1, 3, 1, 1, 2, 4, 1, 5, 0, 1, 1, 2) * one;
      d[i] = ()" + std::string(fact) +
                             ") ? 1 : 2;";
    EXPECT_EQ(run(compute(body)), Words(kLanes, 1)) << fact;
  }
}

TEST(Arithmetic, ComparisonsWithNan) {
  const std::pair<const char*, Words> comparisons[] = {{"OpFUnordLessThan", {1, 0, 0, 1}},
                                                       {"OpFUnordLessThanEqual", {1, 1, 0, 1}},
                                                       {"OpFUnordEqual", {0, 1, 0, 1}},
                                                       {"OpFUnordGreaterThan", {0, 0, 1, 1}},
                                                       {"OpFUnordGreaterThanEqual", {0, 1, 1, 1}},
                                                       {"OpFOrdNotEqual", {1, 0, 1, 0}}};
  for (const auto& [op, expected] : comparisons) {
    const Words module =
        assemble({"%p = OpAccessChain %to_word %data %c0 %x  %w = OpLoad %uint %p  %a = OpBitcast %float %w"
                  " %b = " +
                      std::string(op) + " %bool %a %two  %r = OpSelect %uint %b %c1 %c0  OpReturnValue %r",
                  "%two = OpConstant %float 2"});
    EXPECT_EQ(run(module, {bits(1), bits(2), bits(3), 0x7fc00000}), expected) << op;
  }
}

TEST(Arithmetic, QuantizesToHalf) {
  const Words module =
      assemble({R"(%p = OpAccessChain %to_word %data %c0 %x  %w = OpLoad %uint %p  %a = OpBitcast %float %w
    %q = OpQuantizeToF16 %float %a  %r = OpBitcast %uint %q  OpReturnValue %r)"});
  EXPECT_EQ(run(module, {bits(1.0001F), bits(-1e-6F), bits(1e6F), bits(0x1p-14F)}),
            Words({bits(1), bits(-0.0F), bits(INFINITY), bits(0x1p-14F)}));
}

TEST(Arithmetic, IntegerDotProducts) {
  const std::pair<const char*, uint32_t> products[] = {{"OpSDot %uint %a %b", 1 + 6},
                                                       {"OpUDot %uint %a %b", 255 * 255 + 6},
                                                       {"OpSUDot %uint %a %b", -255 + 6},
                                                       {"OpSDotAccSat %uint %a %b %c2", 9},
                                                       {"OpSDotAccSat %uint %a %b %top", 0x7fffffff},
                                                       {"OpUDotAccSat %uint %a %b %all", ~0U}};
  for (const auto& [product, expected] : products) {
    const Words module =
        assemble({.body = std::string("%r = ") + product + " PackedVectorFormat4x8Bit OpReturnValue %r",
                  .declarations = "%a = OpConstant %uint 0x020000ff  %b = OpConstant %uint 0x030000ff "
                                  "%top = OpConstant %uint 0x7ffffffe  %all = OpConstant %uint 0xfffffff0",
                  .capabilities = "OpCapability DotProduct OpCapability DotProductInput4x8BitPacked "
                                  "OpExtension \"SPV_KHR_integer_dot_product\""});
    EXPECT_EQ(run(module)[0], expected) << product;
  }
}

TEST(Arithmetic, PreciseMakesEveryOperationExact) {
  for (const bool precise : {false, true}) {
    const ir::Shader shader = translate(compute(std::string(precise ? "precise " : "") + R"(
      float r; r = uintBitsToFloat(d[0]) / uintBitsToFloat(d[1]) - 1.0; d[i] = floatBitsToUint(r);)"));
    for (ir::Op op : {ir::Op::FRcp, ir::Op::FMul, ir::Op::FAdd}) {
      EXPECT_EQ(shader.body[find(shader, op).at(0)].is(ir::flag::kExact), precise);
    }
  }
}

TEST(Arithmetic, Specialization) {
  const Words module = glsl(R"(
    layout(local_size_x_id = 0) in; layout(binding = 0) buffer Data { uint d[]; };
    layout(constant_id = 1) const int kCount = 1; layout(constant_id = 2) const float kScale = 1;
    layout(constant_id = 3) const bool kFlag = false;
    void main() { uint a[kCount * 2 + 1]; d[gl_LocalInvocationID.x] = a.length() + uint(kScale * 10) + (kFlag ? 100 : 0); })");
  using enum Specialization::Kind;
  EXPECT_EQ(run(module, {0, 0, 0}), Words({13, 0, 0}));
  std::vector<Specialization> values{{0, Bits, 2}, {1, Integer, 3}, {2, Integer, 4}, {3, Bits, 7}, {9, Bits, 1}};
  const ir::Shader shader = translate(module, {.specializations = values});
  EXPECT_EQ(run(shader, {0, 0, 0}), Words({147, 147, 0}));
  EXPECT_THAT(shader.specialization_constants,
              testing::Contains(testing::FieldsAre(2, 4, "kScale", false, ir::NumberKind::Float, bits(4))));
  values = {{2, Real, std::bit_cast<uint64_t>(2.5)}};
  EXPECT_EQ(run(translate(module, {.specializations = values}))[0], 28);
  values = {{1, Real, std::bit_cast<uint64_t>(2.5)}};
  EXPECT_THAT(refusal(module, {.specializations = values}), testing::HasSubstr("constant 1 is not a float"));
  values = {{1, Integer, uint64_t{1} << 32}};
  EXPECT_THAT(refusal(module, {.specializations = values}), testing::HasSubstr("constant 1 cannot hold 4294967296"));
}

TEST(Arithmetic, SpecializationMayLeaveAnUnusedArrayEmpty) {
  EXPECT_EQ(run(compute("if (kCount > 1) s[i] = 1; d[i] = 5;",
                        "layout(constant_id = 0) const int kCount = 1; shared uint s[kCount > 1 ? 8 : 0];"))[0],
            5);
}

}  // namespace
}  // namespace kiln::spirv_in::test
