// The rates follow Mesa's aco_statistics.cpp, and the passes section 2.1 of the RDNA guides. Mesa lets other
// arithmetic run beside a transcendental on RDNA; here it takes all its cycles.
#include "sim/execute/valu_cycles.h"

#include <algorithm>
#include <string_view>

namespace kiln::sim {
namespace {

struct Rate {
  uint8_t vega;  // Cycles for the whole wave.
  uint8_t rdna;  // Cycles for a pass.
};

constexpr Rate kFullRate = {4, 1}, kHalfRate = {8, 2}, kQuarterRate = {16, 4};

struct SlowOpcodes {
  std::string_view begins, contains;
  Rate rate;
};

// The first row that fits a mnemonic counts.
constexpr SlowOpcodes kSlowOpcodes[] = {
    {"v_cvt_", "f64", {16, 16}},
    {"v_add_", "f64", {32, 16}},
    {"v_mul_", "f64", {32, 16}},
    {"v_min_", "f64", {32, 16}},
    {"v_max_", "f64", {32, 16}},
    {"v_", "f64", {64, 16}},
    {"v_mul_lo_u32", "", kQuarterRate},
    {"v_mqsad_u32_u8", "", kQuarterRate},
    // Mesa gives these half rate, but the whole product cannot be quicker than its low word.
    {"v_mad_", "64", kQuarterRate},
    {"v_cmp", "64", kHalfRate},
    {"v_", "rev_b64", kHalfRate},
    {"v_", "rev_i64", kHalfRate},
};

// RDNA3 has a second ALU for these, on which a wave64 runs its second pass at the same time as its first.
constexpr std::string_view kDoubledOpcodes[] = {
    "v_fma_f32",        "v_fmac_f32",       "v_fmaak_f32",       "v_fmamk_f32",   "v_mul_f32",      "v_add_f32",
    "v_sub_f32",        "v_subrev_f32",     "v_min_f32",         "v_max_f32",     "v_fma_f16",      "v_fmac_f16",
    "v_mul_f16",        "v_subrev_f16",     "v_fmaak_f16",       "v_fmamk_f16",   "v_add_f16",      "v_sub_f16",
    "v_min_f16",        "v_max_f16",        "v_mov_b32",         "v_cndmask_b32", "v_dot2_f32_f16", "v_dot2c_f32_f16",
    "v_mul_legacy_f32", "v_fma_legacy_f32", "v_fmac_legacy_f32", "v_mov_b16",     "v_cndmask_b16",  "v_movreld_b32",
    "v_movrels_b32",    "v_movrelsd_b32"};

Rate rate_of(const enc::OpcodeInfo& op) {
  for (const auto& [begins, contains, rate] : kSlowOpcodes) {
    if (op.name.starts_with(begins) && op.name.find(contains) != op.name.npos) return rate;
  }
  const bool is_high_product = op.name == "v_mul_hi_u32" || op.name == "v_mul_hi_i32";
  return is_high_product || op.has(enc::kTranscendental) ? kQuarterRate : kFullRate;
}

bool is_doubled(const Hardware& hardware, const enc::Instruction& instruction) {
  return hardware.has(Trait::DualIssue) && !enc::is_dpp(instruction.form) &&
         std::ranges::count(kDoubledOpcodes, enc::name(instruction.opcode)) != 0;
}

// Both halves of a mask must be written, so no pass of such an instruction is skipped.
bool writes_lane_mask(const enc::OpcodeInfo& op) {
  return !op.has(enc::kWritesExec) &&
         std::ranges::count(op.destinations, enc::OperandKind::LaneMask, &enc::OperandShape::kind) != 0;
}

}  // namespace

ValuCycles valu_cycles(const Hardware& hardware, unsigned wave_size, const enc::Instruction& instruction) {
  const enc::OpcodeInfo& op = enc::info(instruction.opcode);
  if (op.unit != enc::Unit::Valu) return {};
  const Rate rate = rate_of(op);
  if (!hardware.has(Trait::Wave32)) return {rate.vega, rate.vega};
  if (wave_size == 32 || op.has(enc::kIgnoresExec) || is_doubled(hardware, instruction)) return {rate.rdna, rate.rdna};
  const auto two_passes = static_cast<uint8_t>(2 * rate.rdna);
  return {writes_lane_mask(op) ? two_passes : rate.rdna, two_passes};
}

}  // namespace kiln::sim
