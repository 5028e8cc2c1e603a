// Scalar arithmetic, logic and comparisons.
#include <algorithm>
#include <string_view>
#include <utility>

#include "sim/execute/bits.h"
#include "sim/execute/mnemonics.h"
#include "sim/execute/step.h"

namespace kiln::sim {

struct ScalarInputs {
  uint64_t a;  // Sources are zero-extended.
  uint64_t b;  // For SOPK the immediate; for the saveexec and wrexec opcodes EXEC.
  uint64_t scc;
  unsigned width;  // Of source 0.

  int64_t signed_a() const { return sign_extend(a, width); }
  int64_t signed_b() const { return sign_extend(b, width); }
  unsigned shift() const { return b & (width - 1); }
};

struct ScalarResult {
  uint64_t value;
  int scc = kIfNonzero;

  static constexpr int kIfNonzero = -1;
};

struct ScalarOperation {
  std::string_view mnemonics;  // Without "s_". A trailing underscore stands for both b32 and b64.
  ScalarResult (*function)(ScalarInputs);
  Spread spread = {};
  uint32_t control_bits = 63;  // What is read of the sources that Spread::controls names.
};

namespace {

using In = ScalarInputs;
using Out = ScalarResult;

constexpr Out with_carry(uint64_t sum) { return {sum, sum >> 32 != 0}; }
constexpr Out with_overflow(int64_t sum) { return {static_cast<uint64_t>(sum), sum != static_cast<int32_t>(sum)}; }
constexpr Out choose(bool first, In in) { return {first ? in.a : in.b, first}; }
constexpr Out condition(bool holds) { return {0, holds}; }
constexpr Out from_signed(int64_t value) { return {static_cast<uint64_t>(value)}; }

// Bit i of the result is set if any of the `from` bits at i * from is; each is written `to` times.
constexpr Out regroup_bits(uint64_t value, unsigned from, unsigned to) {
  uint64_t result = 0;
  for (unsigned i = 0; i * std::max(from, to) < 64; ++i)
    result |= (value >> i * from & low_bits(from) ? low_bits(to) : 0) << i * to;
  return {result};
}

constexpr Spread kShift = bitwise_but(0b10), kSettles{Spread::Rule::ProbeWhole};
constexpr uint32_t kFieldBits = 127 << 16 | 63;

// clang-format off
constexpr ScalarOperation kOperations[] = {
    {"mov_", [](In in) { return Out{in.a}; }, kBitwise},
    {"movk_i32", [](In in) { return Out{in.b}; }},
    {"cselect_ cmov_", [](In in) { return Out{in.scc ? in.a : in.b}; }, kBitwise},
    {"cmovk_i32", [](In in) { return Out{in.scc ? in.b : in.a}; }, kBitwise},

    {"add_u32", [](In in) { return with_carry(in.a + in.b); }, kUpward},
    {"sub_u32", [](In in) { return with_carry(in.a - in.b); }, kUpward},
    {"addc_u32", [](In in) { return with_carry(in.a + in.b + in.scc); }, kUpward},
    {"subb_u32", [](In in) { return with_carry(in.a - in.b - in.scc); }, kUpward},
    {"add_i32 addk_i32", [](In in) { return with_overflow(in.signed_a() + in.signed_b()); }, kUpward},
    {"sub_i32", [](In in) { return with_overflow(in.signed_a() - in.signed_b()); }, kUpward},
    {"lshl1_add_u32", [](In in) { return with_carry((in.a << 1) + in.b); }, kUpward},
    {"lshl2_add_u32", [](In in) { return with_carry((in.a << 2) + in.b); }, kUpward},
    {"lshl3_add_u32", [](In in) { return with_carry((in.a << 3) + in.b); }, kUpward},
    {"lshl4_add_u32", [](In in) { return with_carry((in.a << 4) + in.b); }, kUpward},
    {"add_nc_u64", [](In in) { return Out{in.a + in.b}; }, kUpward},
    {"sub_nc_u64", [](In in) { return Out{in.a - in.b}; }, kUpward},
    {"mul_i32 mulk_i32 mul_u64", [](In in) { return Out{in.a * in.b}; }, kUpward},
    {"mul_hi_u32", [](In in) { return Out{in.a * in.b >> 32}; }},
    {"mul_hi_i32", [](In in) { return from_signed(in.signed_a() * in.signed_b() >> 32); }},
    {"min_i32", [](In in) { return choose(in.signed_a() < in.signed_b(), in); }},
    {"max_i32", [](In in) { return choose(in.signed_a() > in.signed_b(), in); }},
    {"min_u32", [](In in) { return choose(in.a < in.b, in); }},
    {"max_u32", [](In in) { return choose(in.a > in.b, in); }},
    {"abs_i32", [](In in) { return from_signed(std::abs(in.signed_a())); }},
    {"absdiff_i32", [](In in) { return from_signed(std::abs(sign_extend(in.a - in.b, 32))); }},

    {"not_", [](In in) { return Out{~in.a}; }, kBitwise},
    {"and_ and_saveexec_", [](In in) { return Out{in.a & in.b}; }, kBitwise},
    {"or_ or_saveexec_", [](In in) { return Out{in.a | in.b}; }, kBitwise},
    {"xor_ xor_saveexec_", [](In in) { return Out{in.a ^ in.b}; }, kBitwise},
    {"nand_ nand_saveexec_", [](In in) { return Out{~(in.a & in.b)}; }, kBitwise},
    {"nor_ nor_saveexec_", [](In in) { return Out{~(in.a | in.b)}; }, kBitwise},
    {"xnor_ xnor_saveexec_", [](In in) { return Out{~(in.a ^ in.b)}; }, kBitwise},
    {"andn2_ andn2_saveexec_ andn2_wrexec_", [](In in) { return Out{in.a & ~in.b}; }, kBitwise},
    {"orn2_ orn2_saveexec_", [](In in) { return Out{in.a | ~in.b}; }, kBitwise},
    {"andn1_saveexec_ andn1_wrexec_", [](In in) { return Out{~in.a & in.b}; }, kBitwise},
    {"orn1_saveexec_", [](In in) { return Out{~in.a | in.b}; }, kBitwise},

    {"lshl_", [](In in) { return Out{in.a << in.shift()}; }, kShift},
    {"lshr_", [](In in) { return Out{in.a >> in.shift()}; }, kShift},
    {"ashr_i32 ashr_i64", [](In in) { return from_signed(in.signed_a() >> in.shift()); }, kShift},
    {"bfe_u32 bfe_u64", [](In in) { return Out{in.a >> in.shift() & low_bits(in.b >> 16 & 127)}; }, kShift, kFieldBits},
    {"bfe_i32 bfe_i64", [](In in) { return from_signed(extract_signed(in.signed_a(), in.shift(), in.b >> 16 & 127)); }, kShift, kFieldBits},
    {"bfm_b32", [](In in) { return Out{low_bits(in.a & 31) << (in.b & 31)}; }, bitwise_but(0b11), 31},
    {"bfm_b64", [](In in) { return Out{low_bits(in.a & 63) << (in.b & 63)}; }, bitwise_but(0b11)},
    {"bitset0_b32", [](In in) { return Out{in.b & ~lane_bit(in.a & 31)}; }, bitwise_but(0b01)},
    {"bitset0_b64", [](In in) { return Out{in.b & ~lane_bit(in.a & 63)}; }, bitwise_but(0b01)},
    {"bitset1_b32", [](In in) { return Out{in.b | lane_bit(in.a & 31)}; }, bitwise_but(0b01)},
    {"bitset1_b64", [](In in) { return Out{in.b | lane_bit(in.a & 63)}; }, bitwise_but(0b01)},
    {"sext_i32_i8", [](In in) { return from_signed(sign_extend(in.a, 8)); }, kBitwise},
    {"sext_i32_i16", [](In in) { return from_signed(sign_extend(in.a, 16)); }, kBitwise},
    {"pack_ll_b32_b16", [](In in) { return Out{(in.a & 0xffff) | in.b << 16}; }, kBitwise},
    {"pack_lh_b32_b16", [](In in) { return Out{(in.a & 0xffff) | (in.b & 0xffff0000)}; }, kBitwise},
    {"pack_hl_b32_b16", [](In in) { return Out{in.a >> 16 | in.b << 16}; }, kBitwise},
    {"pack_hh_b32_b16", [](In in) { return Out{in.a >> 16 | (in.b & 0xffff0000)}; }, kBitwise},
    {"brev_b32", [](In in) { return Out{reverse_bits(in.a)}; }, kBitwise},
    {"brev_b64", [](In in) { return Out{uint64_t{reverse_bits(in.a)} << 32 | reverse_bits(in.a >> 32)}; }, kBitwise},
    {"wqm_", [](In in) { return Out{whole_quads(in.a)}; }, kBitwise},
    {"quadmask_", [](In in) { return regroup_bits(in.a, 4, 1); }, kBitwise},
    {"bitreplicate_b64_b32", [](In in) { return regroup_bits(in.a, 1, 2); }, kBitwise},

    {"bcnt0_i32_", [](In in) { return Out{in.width - std::popcount(in.a)}; }},
    {"bcnt1_i32_", [](In in) { return from_signed(std::popcount(in.a)); }},
    {"ff0_i32_", [](In in) { return Out{find_lowest_one(~in.a & low_bits(in.width))}; }, kSettles},
    {"ff1_i32_", [](In in) { return Out{find_lowest_one(in.a)}; }, kSettles},
    {"flbit_i32_", [](In in) { return Out{find_highest_one(in.a, in.width)}; }, kSettles},
    {"flbit_i32 flbit_i32_i64", [](In in) { return Out{find_highest_unlike_sign(in.signed_a(), in.width)}; }},

    {"cmp_gt_i32 cmpk_gt_i32", [](In in) { return condition(in.signed_a() > in.signed_b()); }},
    {"cmp_ge_i32 cmpk_ge_i32", [](In in) { return condition(in.signed_a() >= in.signed_b()); }},
    {"cmp_lt_i32 cmpk_lt_i32", [](In in) { return condition(in.signed_a() < in.signed_b()); }},
    {"cmp_le_i32 cmpk_le_i32", [](In in) { return condition(in.signed_a() <= in.signed_b()); }},
    {"cmp_gt_u32 cmpk_gt_u32", [](In in) { return condition(in.a > in.b); }},
    {"cmp_ge_u32 cmpk_ge_u32", [](In in) { return condition(in.a >= in.b); }},
    {"cmp_lt_u32 cmpk_lt_u32", [](In in) { return condition(in.a < in.b); }},
    {"cmp_le_u32 cmpk_le_u32", [](In in) { return condition(in.a <= in.b); }},
    // These two give the bits that differ, so that one defined difference settles SCC.
    {"cmp_lg_i32 cmp_lg_u32 cmp_lg_u64 cmpk_lg_i32 cmpk_lg_u32", [](In in) { return Out{in.a ^ in.b}; }, kBitwise},
    {"cmp_eq_i32 cmp_eq_u32 cmp_eq_u64 cmpk_eq_i32 cmpk_eq_u32", [](In in) { return Out{in.a ^ in.b, in.a == in.b}; }, kBitwise},
    {"bitcmp0_", [](In in) { return Out{~in.a >> in.shift() & 1}; }, kShift},
    {"bitcmp1_", [](In in) { return Out{in.a >> in.shift() & 1}; }, kShift},
};
// clang-format on

using Sources = std::array<WideWord, 3>;  // The last is SCC.

[[gnu::noinline]] uint64_t undefined_result(const ScalarOperation& operation, const Sources& sources, unsigned width,
                                            uint64_t value) {
  using enum Spread::Rule;
  const Spread spread = operation.spread;
  if (spread.rule == Upward)
    return lowest_bit_and_above(sources[0].undefined | sources[1].undefined | sources[2].undefined);
  const uint64_t undefined_controls =
      (spread.controls & 1 ? sources[0].undefined : 0) | (spread.controls & 2 ? sources[1].undefined : 0);
  if (spread.rule == Whole || undefined_controls & operation.control_bits) return ~uint64_t{0};
  uint64_t varying = 0;
  const unsigned doubtful =
      (sources[0].undefined != 0) | (sources[1].undefined != 0) << 1 | (sources[2].undefined != 0) << 2;
  for (unsigned set = 0; set <= doubtful; ++set) {
    if (set & ~doubtful) continue;
    auto probe = [&](unsigned i) {
      return set >> i & 1 ? sources[i].value | sources[i].undefined : sources[i].value & ~sources[i].undefined;
    };
    varying |= value ^ operation.function({probe(0), probe(1), probe(2), width}).value;
  }
  return spread.rule == ProbeWhole && varying ? ~uint64_t{0} : varying;
}

// Each operation has a handler of its own, with its function inlined.
template <size_t kIndex>
[[gnu::flatten]] void execute_scalar(Wave& wave, Step& step) {
  constexpr const ScalarOperation& kOperation = kOperations[kIndex];
  constexpr auto kFunction = kOperation.function;
  const ScalarPlan& plan = step.scalar;
  const WideWord a = plan.sources[0].read(wave), b = plan.sources[1].read(wave);
  const WideWord scc = plan.reads_scc ? join(wave.scc) : WideWord{};

  const ScalarResult outcome = kFunction({a.value, b.value, scc.value, plan.width});
  WideWord result = {outcome.value & plan.result_bits};
  if (a.undefined | b.undefined | scc.undefined) [[unlikely]]
    result.undefined = undefined_result(kOperation, {a, b, scc}, plan.width, outcome.value) & plan.result_bits;

  if (plan.writes_scc) {
    wave.scc = any_bit(result);
    if (outcome.scc != ScalarResult::kIfNonzero) wave.scc.value = outcome.scc;
    if (kOperation.spread.rule == Spread::Rule::Upward) wave.scc.undefined = result.undefined != 0;
  }
  wave.write_scalar(plan.destination, plan.result_dwords, plan.saves_exec ? b : result);
  if (plan.writes_exec) wave.write_scalar(enc::kExec, plan.result_dwords, result);
}

template <size_t... kIndices>
std::array<Handler, enc::kOpcodeCount> list_scalar_handlers(std::index_sequence<kIndices...>) {
  constexpr Handler kHandlers[] = {execute_scalar<kIndices>...};
  std::array<Handler, enc::kOpcodeCount> by_opcode{};
  for (size_t i = 0; i < std::size(kOperations); ++i) {
    for_each_opcode("s_", kOperations[i].mnemonics, {"b32", "b64"},
                    [&](enc::Opcode opcode) { by_opcode[static_cast<size_t>(opcode)] = kHandlers[i]; });
  }
  return by_opcode;
}

ScalarPlan plan_scalar(const enc::Instruction& instruction, const enc::OpcodeInfo& op) {
  const ScalarSource second = op.has(enc::kImmediate)    ? ScalarSource(static_cast<uint32_t>(instruction.immediate))
                              : op.has(enc::kWritesExec) ? ScalarSource(enc::kExec, op.sources[0])
                                                         : ScalarSource(instruction.src[1], op.sources[1]);
  const uint8_t width = op.sources[0].dwords == 2 ? 64 : 32, dwords = op.destinations[0].dwords;
  return {.sources = {ScalarSource(instruction.src[0], op.sources[0]), second},
          .result_bits = low_bits(dwords > 0 ? 32 * dwords : width),
          .destination = instruction.dst[0],
          .width = width,
          .result_dwords = dwords,
          .reads_scc = op.has(enc::kReadsScc),
          .writes_scc = op.has(enc::kWritesScc),
          .writes_exec = op.has(enc::kWritesExec),
          .saves_exec = mentions(op.name, "saveexec")};
}

// s_movrels and s_movreld, whose source or destination lies M0 registers further on.
void move_scalar_relative(Wave& wave, Step& step) {
  const uint32_t distance = require_defined(wave.scalars[enc::code::kM0], "a register number");
  const auto dwords = step.op->destinations[0].dwords;
  enc::Operand to = step.instruction.dst[0], from = step.instruction.src[0];
  enc::Operand& moved = step.op->name.starts_with("s_movrels") ? from : to;
  if (uint64_t{distance} + moved.code + dwords > wave.gpu.hardware.limits.sgprs)
    throw Fault("M0 leads beyond the SGPRs");
  moved.code += distance;
  wave.waits.check_read({moved.code, dwords}, ~LaneMask{0});
  wave.write_scalar(to, dwords, read_scalar(wave, from, step.op->sources[0]));
}

}  // namespace

void prepare_scalar(Step& step) {
  static const auto kHandlers = list_scalar_handlers(std::make_index_sequence<std::size(kOperations)>());
  step.execute = kHandlers[static_cast<size_t>(step.instruction.opcode)];
  if (step.execute) step.scalar = plan_scalar(step.instruction, *step.op);
  if (step.op->name.starts_with("s_movrel")) step.execute = move_scalar_relative;
}

}  // namespace kiln::sim
