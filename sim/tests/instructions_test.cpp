// What instructions compute, against values worked out from the ISA guide.
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "isa/object/elf.h"
#include "sim/execute/half.h"
#include "sim/execute/step.h"
#include "sim/run_compute.h"
#include "sim/tests/machine.h"

namespace kiln::sim::test {
namespace {

constexpr uint32_t kNan = 0x7fc00000, kInfinity = 0x7f800000;

// Runs the program and gives v2 of each lane.
std::vector<uint32_t> lanes_after(const Program& program, Machine machine = {}) {
  const Instruction all_lanes = {machine.config.wave_size == 64 ? s_mov_b64 : s_mov_b32, {kExec}, {c(-1)}};
  EXPECT_EQ(machine.run(program + Program{wait({0, 0, 0}), all_lanes, store(v(2))}), "");
  machine.buffer.resize(machine.config.wave_size * machine.waves);
  return machine.buffer;
}

void expect_lanes(const Program& program, const std::function<uint32_t(uint32_t)>& value_of_lane,
                  const Machine& machine = {}) {
  const std::vector<uint32_t> values = lanes_after(program, machine);
  for (uint32_t lane = 0; lane < values.size(); ++lane) {
    ASSERT_EQ(values[lane], value_of_lane(lane))
        << "lane " << lane << " after " << enc::print(enc::kGfx1030, 64, program.back());
  }
}

struct Case {
  enc::Opcode opcode;
  std::vector<uint64_t> sources;
  uint64_t result;
  enc::Modifiers modifiers = {};
  int scc = -1;
};

// The destination starts as 0xabcd1234, and for scalar opcodes SCC as 1.
void check(const Case& test) {
  const enc::OpcodeInfo& op = enc::info(test.opcode);
  const bool scalar = op.unit == enc::Unit::Salu;
  auto reg = [&](unsigned number) { return scalar ? s(20 + number) : v(number); };
  const enc::Opcode mov = scalar ? s_mov_b32 : v_mov_b32;
  Program program = {{s_cmp_eq_u32, {}, {c(0), c(0)}}, {mov, {reg(2)}, {c(0xabcd1234)}}, {mov, {reg(3)}, {c(0)}}};
  Instruction instruction = {.opcode = test.opcode, .modifiers = test.modifiers};
  for (unsigned i = 0; i < test.sources.size(); ++i) {
    instruction.src[i] = reg(4 + 2 * i);
    for (unsigned dword = 0; dword < 2; ++dword)
      program.push_back({mov, {reg(4 + 2 * i + dword)}, {c(test.sources[i] >> 32 * dword)}});
  }
  const bool compares = op.destinations[0].kind == enc::OperandKind::LaneMask;
  if (op.destination_count > 0) instruction.dst = {compares ? kVcc : reg(2), op.destination_count == 2 ? kVcc : kOff};
  if (op.tied_source >= 0) instruction.src[op.tied_source] = reg(2);
  program.push_back(instruction);
  if (compares) program.push_back({v_cndmask_b32, {v(2)}, {c(0), c(1), kVcc}});
  const Operand outputs[] = {reg(2), reg(3), enc::kScc};
  for (int i = 0; i < 3; ++i)
    program = program + Program{{v_mov_b32, {v(12)}, {outputs[i]}}, store(v(12), {.offset = 4 * i})};

  Machine machine;
  ASSERT_EQ(machine.run(program), "") << op.name;
  if (op.destination_count > 0) {
    EXPECT_EQ(machine.buffer[0] | uint64_t{machine.buffer[1]} << 32, test.result) << op.name;
  }
  if (test.scc >= 0) {
    EXPECT_EQ(machine.buffer[2], static_cast<uint32_t>(test.scc)) << op.name;
  }
}

constexpr uint64_t d(double value) { return std::bit_cast<uint64_t>(value); }

TEST(Arithmetic, Scalar) {
  const Case cases[] = {
      {s_add_u32, {0xffffffff, 2}, 1, {}, 1},
      {s_add_i32, {0xffffffff, 2}, 1, {}, 0},
      {s_sub_i32, {0x80000000, 1}, 0x7fffffff, {}, 1},
      {s_addc_u32, {1, 2}, 4, {}, 0},
      {s_subb_u32, {2, 2}, 0xffffffff, {}, 1},
      {s_min_i32, {0xffffffff, 2}, 0xffffffff, {}, 1},
      {s_lshl_b32, {0x80000000, 33}, 0, {}, 0},
      {s_lshl_b64, {1, 33}, 1ull << 33, {}, 1},
      {s_ashr_i32, {0x80000000, 4}, 0xf8000000},
      {s_bfe_u32, {0xabcd, 0x80004}, 0xbc},
      {s_bfe_i32, {0xabcd, 0x80004}, 0xffffffbc},
      {s_bfe_u64, {~0ull, 0x400000}, ~0ull},
      {s_bfm_b64, {4, 32}, 0xfull << 32},
      {s_mul_hi_i32, {0xfffffffe, 3}, 0xffffffff},
      {s_cselect_b32, {5, 6}, 5},
      {s_andn2_b64, {0xff00000000, 0xf00000000}, 0xf000000000},
      {s_wqm_b32, {0x102}, 0xf0f},
      {s_quadmask_b32, {0x102}, 5},
      {s_brev_b32, {0x12345678}, 0x1e6a2c48},
      {s_ff1_i32_b64, {1ull << 40}, 40},
      {s_ff1_i32_b32, {0}, 0xffffffff},
      {s_flbit_i32_b32, {0x100}, 23},
      {s_flbit_i32, {0xffff0000}, 16},
      {s_bcnt1_i32_b64, {~0ull}, 64},
      {s_bitset1_b32, {0}, 0xabcd1235},
      {s_bitreplicate_b64_b32, {0x80000001}, 0xc000000000000003},
      {s_lshl2_add_u32, {0x40000001, 1}, 5, {}, 1},
      {s_absdiff_i32, {2, 5}, 3},
      {s_cmp_lt_i32, {0xffffffff, 0}, 0, {}, 1},
      {s_cmp_lt_u32, {0xffffffff, 0}, 0, {}, 0},
      {s_cmp_lg_u64, {1ull << 32, 0}, 0, {}, 1},
      {s_cmp_eq_u32, {1, 2}, 0, {}, 0},
      {s_bitcmp0_b32, {2, 1}, 0, {}, 0},
  };
  for (const Case& test : cases) check(test);
}

TEST(Arithmetic, VectorIntegers) {
  const Case cases[] = {
      {v_add_nc_u32, {0xffffffff, 2}, 1},
      {v_add_nc_u32, {0xffffffff, 2}, 0xffffffff, {.clamp = true}},
      {v_sub_co_u32, {1, 2}, 0, {.clamp = true}},
      {v_sub_nc_i32, {0x80000000, 1}, 0x80000000, {.clamp = true}},
      {v_mul_i32_i24, {0x1ffffff, 3}, 0xfffffffd},
      {v_mul_hi_u32, {0xffffffff, 4}, 3},
      {v_mad_u64_u32, {0xffffffff, 2, 3}, 0x200000001},
      {v_ashrrev_i64, {36, 1ull << 63}, 0xfffffffff8000000},
      {v_bfe_i32, {0xf0, 4, 4}, 0xffffffff},
      {v_bfe_u32, {0xf0, 4, 32}, 0},
      {v_bfi_b32, {0xff, 0x1234, 0x5678}, 0x5634},
      {v_alignbyte_b32, {0x11223344, 0x55667788, 5}, 0x44556677},
      {v_perm_b32, {0x11223344, 0x55668788, 0x0d0c0807}, 0xff00ff11},
      {v_med3_i32, {5, 0xffffffff, 3}, 3},
      {v_bcnt_u32_b32, {7, 10}, 13},
      {v_ffbh_i32, {0xffffffff}, 0xffffffff},
      {v_sad_u32, {0xffffffff, 1, 0}, 0xfffffffe},
      {v_dot4_i32_i8, {0xff02, 0x0304, 10}, 15, {.op_sel_hi = 7}},
      {v_add_nc_u16, {0x50001, 0x70002}, 0xabcd0003},
      {v_add_nc_u16, {0x50001, 0x70002}, 0x00071234, {.op_sel = 0b1001}},
      {v_pk_sub_i16, {0x50001, 0x20002}, 0x3ffff, {.op_sel_hi = 3}},
      {v_pk_lshlrev_b16, {1, 0x30005}, 0x6000a, {.op_sel_hi = 2}},
      {v_cvt_pk_i16_i32, {0x12345, 0xfffffffe}, 0xfffe7fff},
      {v_cmp_lt_i64, {~0ull, 0}, 1},
      {v_cmp_ne_u16, {0x10005, 0x20005}, 0},
  };
  for (const Case& test : cases) check(test);
}

TEST(Arithmetic, VectorFloats) {
  constexpr auto kTimes2 = enc::OutputModifier::Times2;
  const Case cases[] = {
      {v_add_f32, {f(1.5), f(-4)}, f(-2.5), {.neg = 2, .abs = 2}},
      {v_add_f32, {1, 1}, 0},
      {v_fma_f32, {f(1 + 0x1p-13), f(1 - 0x1p-13), f(-1)}, f(-0x1p-26)},
      {v_mul_f32, {f(3), f(2)}, f(12), {.omod = kTimes2}},
      {v_mul_f32, {f(-0.0), f(2)}, 0, {.omod = kTimes2}},
      {v_mul_f32, {kNan, f(2)}, 0, {.clamp = true}},
      {v_mul_legacy_f32, {0, kInfinity}, 0},
      {v_min_f32, {f(2), kNan}, f(2)},
      {v_max_f32, {kNan, f(2)}, f(2)},
      {v_min_f32, {0, f(-0.0)}, f(-0.0)},
      {v_max_f32, {f(-0.0), 0}, 0},
      {v_med3_f32, {kNan, f(1), f(2)}, f(1)},
      {v_fract_f32, {f(-0x1p-30)}, 0x3f7fffff},
      {v_rndne_f32, {f(2.5)}, f(2)},
      {v_cvt_u32_f32, {f(-3)}, 0},
      {v_cvt_u32_f32, {f(1e20)}, 0xffffffff},
      {v_cvt_i32_f32, {kNan}, 0},
      {v_cvt_f32_ubyte2, {0x50000}, f(5)},
      {v_sin_f32, {f(0.25)}, f(1)},
      {v_cos_f32, {f(1.5)}, f(-1)},
      {v_exp_f32, {f(3)}, f(8)},
      {v_log_f32, {f(8)}, f(3)},
      {v_rsq_f32, {f(4)}, f(0.5)},
      {v_frexp_mant_f32, {f(12)}, f(0.75)},
      {v_frexp_exp_i32_f32, {f(12)}, 4},
      {v_ldexp_f32, {f(3), 2}, f(12)},
      {v_cubeid_f32, {f(1), f(-2), f(0)}, f(3)},
      {v_cvt_pkrtz_f16_f32, {f(1.9999), f(1e9)}, 0x7bff3fff},
      {v_cvt_f16_f32, {f(1.9999)}, 0xabcd4000},
      {v_cvt_pknorm_i16_f32, {f(-2), f(0.5)}, 0x40008001},
      {v_add_f16, {1, 1}, 0xabcd0002},
      {v_add_f16, {0x3c00, 0x3c00}, 0xabcd4000, {.omod = kTimes2}},
      {v_pk_mul_f16, {0x40003c00, 0x42004400}, 0xc6004400, {.op_sel_hi = 3, .neg_hi = 1}},
      {v_fma_mix_f32, {0x40000000, f(3), f(1)}, f(7), {.op_sel = 1, .op_sel_hi = 1}},
      {v_fma_mixhi_f16, {f(2), f(3), f(1)}, 0x47001234},
      {v_fma_f64, {d(2), d(3), d(1)}, d(5), {.neg = 4}},
      {v_cvt_f32_f64, {d(0.1)}, f(0.1f)},
      {v_cmp_neq_f32, {kNan, kNan}, 1},
      {v_cmp_lg_f32, {kNan, 0}, 0},
      {v_cmp_eq_f32, {1, 0}, 1},
      {v_cmp_class_f32, {0x80000001, 1 << 4}, 1},
      {v_cmp_class_f32, {kNan, 0x3fd}, 0},
  };
  for (const Case& test : cases) check(test);
}

TEST(Arithmetic, RoundsHalvesAndScaledResultsAsTheModeSays) {
  const auto toward_zero = [](Instruction instruction) {
    return lanes_after({move(v(2), c(0)), move(v(3), c(0x7800)), {s_round_mode, {}, {}, 0xf}, instruction})[0];
  };
  // 32768 - 2^-48 needs more bits than a double has.
  EXPECT_EQ(toward_zero({v_fma_f16, {v(2)}, {c(1), c(1), v(3)}, 0, Form::Vop3, {.neg = 1}}), 0x77ffu);
  EXPECT_EQ(
      toward_zero({v_add_f32, {v(2)}, {c(0x7f000000), c(0)}, 0, Form::Vop3, {.omod = enc::OutputModifier::Times4}}),
      kInfinity - 1);
}

// At each half, and a little before, at and a little after the midpoint to the next.
TEST(Arithmetic, HalvesRoundInEachMode) {
  using enum Rounding;
  for (uint32_t below = 0; below < 0x7bff; ++below) {
    const double low = from_half(below), middle = (low + from_half(below + 1)) / 2;
    const uint32_t above = below + 1;
    ASSERT_EQ(to_half(low, Up), below);
    ASSERT_EQ(to_half(std::nextafter(low, 1e9), Up), above);
    ASSERT_EQ(to_half(-middle, Up), 0x8000 | below);
    ASSERT_EQ(to_half(-middle, Down), 0x8000 | above);
    ASSERT_EQ(to_half(std::nextafter(middle, 0), NearestEven), below);
    ASSERT_EQ(to_half(middle, NearestEven), above & ~1u);
    ASSERT_EQ(to_half(std::nextafter(middle, 1e9), NearestEven), above);
    ASSERT_EQ(to_half(std::nextafter(from_half(above), 0), TowardZero), below);
  }
  EXPECT_EQ(to_half(1e300, TowardZero), 0x7bffu);
  EXPECT_EQ(to_half(double{INFINITY}, TowardZero), 0x7c00u);
  EXPECT_EQ(to_half(double{NAN}, TowardZero), 0x7e00u);
  EXPECT_EQ(to_half(0x1p-15, Up, false), 0u);
}

TEST(Arithmetic, MixedSourcesFollowTheModeButOnVega) {
  const auto widened = [](enc::Opcode opcode, uint32_t float_mode, const enc::Chip& chip) {
    Machine machine;
    machine.chip = &chip;
    machine.config.rsrc1 = reg::rsrc1::kVgprs(3) | reg::rsrc1::kSgprs(3) | reg::rsrc1::kFloatMode(float_mode);
    const Instruction mix = {opcode, {v(2)}, {v(3), c(f(1)), c(0)}, 0, Form::Vop3, {.op_sel_hi = 1}};
    EXPECT_EQ(machine.run({move(v(3), c(1)), mix, store(v(2))}), "");
    return machine.buffer[0];
  };
  EXPECT_EQ(widened(v_fma_mix_f32, 0xc0, enc::kGfx1030), f(0x1p-24));
  EXPECT_EQ(widened(v_fma_mix_f32, 0x30, enc::kGfx1030), 0u);
  EXPECT_EQ(widened(v_mad_mix_f32, 0xc0, enc::kGfx900), 0u);
}

TEST(Arithmetic, FloatAtomicsFollowTheDenormalMode) {
  constexpr FloatMode kKeep = {0xf0}, kFlush = {0};
  EXPECT_EQ(apply_atomic(Atomic::FloatAdd, 1, 1, 2, 0, kKeep), 3u);
  EXPECT_EQ(apply_atomic(Atomic::FloatAdd, 1, 1, 2, 0, kFlush), 0u);
  EXPECT_EQ(apply_atomic(Atomic::FloatMin, 1, f(1), 2, 0, kFlush), 2u);
  EXPECT_EQ(apply_atomic(Atomic::FloatMin, 1, 0, f(-0.0), 0, kKeep), f(-0.0));
  EXPECT_EQ(apply_atomic(Atomic::FloatCompareSwap, 1, 1, f(1), 0, kFlush), f(1));
  EXPECT_EQ(apply_atomic(Atomic::FloatCompareSwap, 1, 1, f(1), 0, kKeep), 1u);
}

TEST(Arithmetic, FollowsTheFloatMode) {
  auto result = [](enc::Opcode set_mode, int32_t mode, Instruction instruction) {
    return lanes_after({{set_mode, {}, {}, mode}, instruction})[0];
  };
  EXPECT_EQ(result(s_denorm_mode, 3, {v_add_f32, {v(2)}, {c(1), c(1)}}), 2u);
  EXPECT_EQ(result(s_denorm_mode, 3, {v_sqrt_f32, {v(2)}, {c(1)}}), 0u);
  EXPECT_EQ(result(s_round_mode, 1, {v_add_f32, {v(2)}, {c(f(1)), c(f(0x1p-30))}}), f(1) + 1);
  EXPECT_EQ(to_half(0x1p-25, Rounding::NearestEven), 0u);
  EXPECT_EQ(to_half(-0x1p-60, Rounding::Down), 0x8001u);
  EXPECT_EQ(to_half(65520.0, Rounding::NearestEven), 0x7c00u);
  for (uint32_t bits = 0; bits <= 0x7c00; ++bits) ASSERT_EQ(to_half(from_half(bits), Rounding::TowardZero), bits);
}

TEST(Arithmetic, NoiseStaysWithinOneUlp) {
  const Program program = {{v_cvt_f32_u32, {v(2)}, {v(0)}}, {v_sqrt_f32, {v(2)}, {v(2)}}};
  Machine noisy;
  noisy.options.transcendental_noise = true;
  const std::vector<uint32_t> values = lanes_after(program, noisy);
  std::set<int> errors;
  for (unsigned lane = 0; lane < values.size(); ++lane)
    errors.insert(values[lane] - f(std::sqrt(static_cast<float>(lane))));
  EXPECT_EQ(errors, (std::set<int>{-1, 0, 1}));
}

TEST(Arithmetic, RandomRoundingMovesOnlyInexactResultsAndNans) {
  const auto results = [](const Program& program, unsigned lane) {
    std::set<uint32_t> found;
    for (uint64_t seed = 0; seed < 32; ++seed) {
      Machine noisy;
      noisy.options.seed = seed;
      noisy.options.random_rounding = true;
      found.insert(lanes_after(program, noisy)[lane]);
    }
    return found;
  };
  const Program sum = {{v_cvt_f32_u32, {v(2)}, {v(0)}}, {v_add_f32, {v(2)}, {c(f(0x1p24f)), v(2)}}};
  EXPECT_EQ(results(sum, 4), std::set{f(0x1p24f + 4)});
  EXPECT_EQ(results(sum, 5), (std::set{f(0x1p24f + 2), f(0x1p24f + 4), f(0x1p24f + 6), f(0x1p24f + 8)}));
  EXPECT_EQ(results({{v_sqrt_f32, {v(2)}, {c(f(-1.0f))}}}, 0).size(), 32u);
}

TEST(Lanes, MasksAndCarries) {
  expect_lanes({{v_mbcnt_lo_u32_b32, {v(2)}, {c(-1), c(0)}}, {v_mbcnt_hi_u32_b32, {v(2)}, {c(-1), v(2)}}},
               std::identity());
  expect_lanes({{v_add_co_u32, {v(2), s(20)}, {c(-10), v(0)}}, {v_add_co_ci_u32, {v(2), kNull}, {c(0), c(5), s(20)}}},
               [](uint32_t lane) { return lane >= 10 ? 6 : 5; });
  expect_lanes({{v_mov_b32, {v(2)}, {c(0)}},
                {v_cmp_gt_u32, {kVcc}, {c(40), v(0)}},
                {s_and_saveexec_b64, {s(20)}, {kVcc}},
                {v_mov_b32, {v(2)}, {s(21)}}},
               [](uint32_t lane) { return lane < 40 ? ~0u : 0; });
  expect_lanes({{s_mov_b64, {kExec}, {c(6)}},
                {v_cmp_eq_u32, {kVcc}, {v(0), v(0)}},
                {s_mov_b64, {kExec}, {c(-1)}},
                {v_mov_b32, {v(2)}, {kVcc}}},
               [](uint32_t) { return 6; });
  expect_lanes({{v_not_b32, {v(3)}, {v(0)}},
                {s_mov_b64, {kExec}, {c(0)}},
                {v_readfirstlane_b32, {s(20)}, {v(3)}},
                {s_mov_b64, {kExec}, {c(-1)}},
                {v_mov_b32, {v(2)}, {s(20)}}},
               [](uint32_t) { return ~0u; });
  Machine wave32;
  wave32.config.wave_size = 32;
  expect_lanes(
      {{s_mov_b32, {s(21)}, {c(7)}}, {v_cmp_eq_u32, {s(20)}, {v(0), v(0)}}, {v_mov_b32, {v(2)}, {s(21)}}},
      [](uint32_t) { return 7; }, wave32);
}

TEST(Lanes, Permutes) {
  const Instruction preset = {v_mov_b32, {v(2)}, {c(99)}},
                    even_lanes[] = {{s_mov_b32, {kExec}, {c(0x55555555)}}, {s_mov_b32, {enc::kExecHi}, {kExec}}};
  auto dpp = [](enc::DppFields fields, Form form = Form::Dpp16) {
    return Instruction{.opcode = v_mov_b32, .dst = {v(2)}, .src = {v(0)}, .form = form, .dpp = fields};
  };
  expect_lanes({preset, dpp({enc::dpp::kRowShiftRight + 1})}, [](uint32_t lane) { return lane % 16 ? lane - 1 : 99; });
  expect_lanes({preset, dpp({enc::dpp::kRowShiftLeft + 2, 0b0111, 0xf, true})}, [](uint32_t lane) {
    return lane >= 48 ? 99 : lane % 16 < 14 ? lane + 2 : 0;
  });
  expect_lanes({preset, even_lanes[0], even_lanes[1], dpp({enc::dpp::quad_perm(1, 1, 0, 0)})},
               [](uint32_t lane) { return lane % 4 == 2 ? lane - 2 : 99; });
  expect_lanes({dpp({01234567}, Form::Dpp8)}, [](uint32_t lane) { return lane ^ 7; });
  expect_lanes({{v_permlanex16_b32, {v(2)}, {v(0), c(-1), c(-1)}}}, [](uint32_t lane) { return (lane | 15) ^ 16; });
  expect_lanes({with({ds_bpermute_b32, {v(2)}, {v(1), v(0)}}, {.offset = 4})},
               [](uint32_t lane) { return (lane & 32) | (lane + 1) % 32; });
  expect_lanes({with({ds_swizzle_b32, {v(2)}, {v(0)}}, {.offset = 0x1f | 5 << 10})},
               [](uint32_t lane) { return lane ^ 5; });
  const enc::SdwaFields bytes = {{enc::SdwaSelect::Byte0}, 0, enc::SdwaSelect::Byte2, enc::SdwaUnused::Preserve};
  expect_lanes({preset, {v_mov_b32, {v(2)}, {v(0)}, 0, Form::Sdwa, {}, bytes}},
               [](uint32_t lane) { return lane << 16 | 99; });
  Machine shared;
  shared.config.shared_vgprs = 8;
  expect_lanes(
      {{s_mov_b32, {kExec}, {c(0)}},
       {v_mov_b32, {v(16)}, {v(0)}},
       {s_mov_b64, {kExec}, {c(-1)}},
       {v_mov_b32, {v(2)}, {v(16)}}},
      [](uint32_t lane) { return lane | 32; }, shared);
}

TEST(Memory, TheLaterWordsOfAWideAccessDoNotWrapToTheStart) {
  const auto second_word = [](uint32_t offset, int32_t field) {
    Machine machine;
    machine.buffer[0] = 7;
    machine.buffer[1] = 8;
    const Instruction wide = with({buffer_load_dwordx2, {v(2)}, {v(2), s(0), c(0)}}, {.offset = field, .offen = true});
    EXPECT_EQ(machine.run({move(v(2), c(offset)), wide, wait({.vm = 0}), store(v(3))}), "");
    return machine.buffer[5];
  };
  EXPECT_EQ(second_word(-4, 0), 0u);
  EXPECT_EQ(second_word(-4, 4), 8u);
}

TEST(Memory, BufferBoundsAndFormats) {
  Machine machine;
  std::iota(machine.buffer.begin(), machine.buffer.end(), 0x8000);
  const Instruction restore[] = {
      {s_mov_b32, {s(1)}, {s(5)}}, {s_movk_i32, {s(2)}, {}, 1024}, {s_mov_b32, {s(3)}, {c(reg::buffer::kRawWord3)}}};
  expect_lanes(
      {load(v(2), {.offset = 1000, .offen = true})}, [](uint32_t lane) { return lane < 6 ? 0x8000 + 250 + lane : 0; },
      machine);
  expect_lanes(
      {with({buffer_load_dwordx2, {v(2)}, {kOff, s(0), kNull}}, {.offset = 1020})}, [](uint32_t) { return 0x80ff; },
      machine);
  expect_lanes(
      {with({global_load_sshort, {v(2)}, {v(1), s(4)}}, {})}, [](uint32_t lane) { return 0xffff8000 + lane; }, machine);
  expect_lanes(
      {{v_mov_b32, {v(2)}, {c(7)}}, {global_load_ubyte_d16_hi, {v(2)}, {v(1), s(4)}}},
      [](uint32_t lane) { return lane << 16 | 7; }, machine);
  expect_lanes(
      {with({s_buffer_load_dwordx2, {s(20)}, {s(0), kNull}}, {.offset = 1020}),
       wait({.lgkm = 0}),
       {v_add_nc_u32, {v(2)}, {s(20), s(21)}}},
      [](uint32_t) { return 0x80ff; }, machine);
  const auto kBytesAsFloats = static_cast<uint8_t>(reg::DataFormat::F8_8Uscaled);
  expect_lanes(
      {{s_or_b32, {s(1)}, {s(1), c(8 << 16)}},
       {s_mov_b32, {s(2)}, {c(10)}},
       {s_bitset0_b32, {s(3)}, {c(29)}},
       with({tbuffer_load_format_x, {v(2)}, {v(0), s(0), kNull}}, {.idxen = true, .format = kBytesAsFloats}),
       restore[0],
       restore[1],
       restore[2]},
      [](uint32_t lane) { return lane < 10 ? f(2 * lane) : 0; }, machine);
  const auto load_element = [](int32_t offset, reg::DataFormat format) {
    return with({tbuffer_load_format_x, {v(2)}, {kOff, s(0), kNull}},
                {.offset = offset, .format = static_cast<uint8_t>(format)});
  };
  expect_lanes(
      {load_element(12, reg::DataFormat::F8_8Uscaled)}, [](uint32_t) { return f(3); }, machine);
  expect_lanes(
      {load_element(1024, reg::DataFormat::F32Uint)}, [](uint32_t) { return 0u; }, machine);
  expect_fault({load_element(2, reg::DataFormat::F32Uint)}, "misaligned for its format");
}

TEST(Memory, AtomicsScratchAndLds) {
  const Instruction one = {v_mov_b32, {v(2)}, {c(1)}};
  expect_lanes({one, with({buffer_atomic_add, {v(2)}, {kOff, s(0), kNull, v(2)}}, {.offset = 512, .glc = true})},
               std::identity());
  expect_lanes({{v_add_nc_u32, {v(2)}, {c(1), v(0)}},
                {v_mov_b32, {v(3)}, {v(0)}},
                with({buffer_atomic_cmpswap, {v(2)}, {kOff, s(0), kNull, v(2)}}, {.offset = 512, .glc = true})},
               std::identity());
  expect_lanes(
      {one, {ds_write_b32, {}, {v(1), v(0)}}, {ds_cmpst_b32, {}, {v(1), v(2), v(1)}}, {ds_read_b32, {v(2)}, {v(1)}}},
      [](uint32_t lane) { return lane == 1 ? 4 : lane; });
  expect_lanes({with({ds_write2st64_b32, {}, {v(1), v(1), v(0)}}, {.second_offset = 2}),
                with({ds_read_b32, {v(2)}, {v(1)}}, {.offset = 512})},
               std::identity());

  expect_lanes({{ds_write_b32, {}, {v(1), v(0)}},
                with({ds_append, {v(2)}}, {.offset = 20}),
                {s_mov_b64, {kExec}, {c(7)}},
                with({ds_consume, {v(2)}}, {.offset = 20})},
               [](uint32_t lane) { return lane < 3 ? 69 : 5; });

  Machine machine;
  machine.config.scratch_bytes = 1024;
  const Program spill = kSetUpScratch + Program{{scratch_store_dwordx2, {}, {kOff, kOff, v(0)}},
                                                with({scratch_load_dword, {v(2)}}, {.offset = 4}),
                                                {v_writelane_b32, {v(3)}, {s(6), c(0)}}};
  expect_lanes(
      spill, [](uint32_t lane) { return 4 * lane; }, machine);
  ASSERT_EQ(machine.run(spill), "");
  EXPECT_EQ(machine.counters.spills(), 2u);
  EXPECT_EQ(machine.counters.fills(), 1u);
  EXPECT_EQ(machine.counters.instructions, spill.size() + 1);
}

TEST(Waves, MeetAtBarriersAndInterleaveBySeed) {
  Machine machine;
  machine.waves = 4;
  expect_lanes(
      {{ds_write_b32, {}, {v(1), v(0)}},
       wait({.lgkm = 0}),
       {s_barrier},
       {v_xor_b32, {v(2)}, {c(1020), v(1)}},
       {ds_read_b32, {v(2)}, {v(2)}}},
      [](uint32_t lane) { return 255 - lane; }, machine);
  auto tickets = [&](uint64_t seed) {
    machine.options.seed = seed;
    machine.buffer.assign(257, 0);
    return lanes_after({{v_mov_b32, {v(2)}, {c(1)}},
                        with({buffer_atomic_add, {v(2)}, {kOff, s(0), kNull, v(2)}}, {.offset = 1024, .glc = true})},
                       machine);
  };
  EXPECT_EQ(tickets(1), tickets(1));
  EXPECT_GT((std::set{tickets(1), tickets(2), tickets(3)}).size(), 1u);
}

TEST(Opcodes, AllButAFewAreSimulated) {
  std::string missing;
  for (size_t number = 0; number < enc::kOpcodeCount; ++number) {
    Step step;
    step.instruction = {.opcode = static_cast<enc::Opcode>(number), .modifiers = {.op_sel_hi = 7}};
    step.op = &enc::info(step.instruction.opcode);
    const auto chips = enc::all_chips();
    const auto has_opcode = [&](const enc::Chip* chip) { return chip->has(step.instruction.opcode); };
    choose_handler(step, Gpu({}, **std::ranges::find_if(chips, has_opcode)));
    if (!step.execute) missing.append(step.op->name).append(" ");
  }
  EXPECT_EQ(missing,
            "s_gl1_inv s_dcache_inv v_div_fixup_f32 v_div_fixup_f64 v_div_scale_f32 v_div_scale_f64 v_div_fmas_f32 "
            "v_div_fmas_f64 v_trig_preop_f64 v_mqsad_u32_u8 v_div_fixup_f16 ");
}

TEST(RunCompute, NeedsOnlyTheElfFile) {
  using object::UserData;
  // output[group * 6 + y * 3 + x] = push constant + group count
  const Program program = {{s_mov_b32, {s(8)}, {s(0)}},
                           {s_mov_b32, {s(9)}, {c(kPointerHigh)}},
                           with({s_load_dwordx4, {s(12)}, {s(8), kNull}}, {.offset = 16}),
                           {v_mad_u32_u24, {v(0)}, {v(1), c(3), v(0)}},
                           {v_mad_u32_u24, {v(0)}, {s(3), c(6), v(0)}},
                           {v_add3_u32, {v(2)}, {s(1), s(2), v(0)}},
                           {v_lshlrev_b32, {v(1)}, {c(2), v(0)}},
                           wait({.lgkm = 0}),
                           with({buffer_store_dword, {}, {v(1), s(12), kNull, v(2)}}, {.offen = true})};
  object::Pipeline pipeline;
  pipeline.executables = {
      {.code = assemble(program, 64),
       .user_sgprs = {{0, UserData::DescriptorSet, 1}, {1, UserData::PushConstant, 1}, {2, UserData::GroupCount, 0}}}};
  pipeline.descriptor_layout = {
      {.set = 1, .binding = 5, .kind = object::DescriptorKind::StorageBuffer, .offset = 16, .stride = 16}};
  pipeline.registers = {
      {reg::kComputeNumThreadX, 3},
      {reg::kComputeNumThreadY, 2},
      {reg::kComputeNumThreadZ, 1},
      {reg::kComputePgmRsrc1, reg::rsrc1_cs::kMemOrdered(1)},
      {reg::kComputePgmRsrc2, reg::rsrc2::kUserSgpr(3) | reg::rsrc2_cs::kTgidXEn(1) | reg::rsrc2_cs::kTidigCompCnt(1)}};

  std::vector<uint32_t> output(42), expected(42);
  std::iota(expected.begin(), expected.end(), 107);
  const ComputeJob job = {{bind_buffer(1, 5, output)}, {0, 100}, {7, 1, 1}};
  const ComputeResult result = run_compute(object::write_elf(pipeline), job);
  EXPECT_EQ(result.error, "");
  EXPECT_EQ(result.counters.waves, 7u);
  EXPECT_EQ(output, expected);

  pipeline.registers.back().value &= ~reg::rsrc2_cs::kTidigCompCnt.mask();
  EXPECT_THAT(run_compute(object::write_elf(pipeline), job).error,
              testing::HasSubstr("undefined value decides an address"));
  EXPECT_NE(run_compute({}, job).error, "");
}

}  // namespace
}  // namespace kiln::sim::test
