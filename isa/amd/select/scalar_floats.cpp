#include "isa/amd/select/scalar_floats.h"

#include "isa/amd/select/alu_table.h"
#include "isa/amd/select/choose.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

/// The opcodes are for each size of the first operand. Without one, the vector unit computes the value, which is then
/// read from a lane. Those of `fsat` and `ffract` are the first of several steps.
struct ScalarFloatRow {
  Op op;
  Opcode word = alu::kNo;
  Opcode half = alu::kNo;
};

// clang-format off
constexpr auto kScalarFloatRows = std::to_array<ScalarFloatRow>({
    {Op::FAdd,       s_add_f32,     s_add_f16},
    {Op::FMul,       s_mul_f32,     s_mul_f16},
    {Op::FFma,       s_fmac_f32,    s_fmac_f16},
    {Op::FMin,       s_min_f32,     s_min_f16},
    {Op::FMax,       s_max_f32,     s_max_f16},
    {Op::FSat,       s_max_f32,     s_max_f16},
    {Op::FFloor,     s_floor_f32,   s_floor_f16},
    {Op::FFract,     s_floor_f32},
    {Op::FCeil,      s_ceil_f32,    s_ceil_f16},
    {Op::FTrunc,     s_trunc_f32,   s_trunc_f16},
    {Op::FRoundEven, s_rndne_f32,   s_rndne_f16},
    {Op::FEq,        s_cmp_eq_f32,  s_cmp_eq_f16},
    {Op::FNe,        s_cmp_neq_f32, s_cmp_neq_f16},
    {Op::FLt,        s_cmp_lt_f32,  s_cmp_lt_f16},
    {Op::FGe,        s_cmp_ge_f32,  s_cmp_ge_f16},
    {Op::FToF,       s_cvt_f16_f32, s_cvt_f32_f16},
    {Op::FToI,       s_cvt_i32_f32},
    {Op::FToU,       s_cvt_u32_f32},
    {Op::IToF,       s_cvt_f32_i32},
    {Op::UToF,       s_cvt_f32_u32},
    {Op::PackHalf,   s_cvt_f16_f32},
    {Op::UnpackHalf, s_cvt_f32_f16},
    {Op::FRcp,       v_s_rcp_f32,   v_s_rcp_f16},
    {Op::FSqrt,      v_s_sqrt_f32,  v_s_sqrt_f16},
    {Op::FRsq,       v_s_rsq_f32,   v_s_rsq_f16},
    {Op::FExp2,      v_s_exp_f32,   v_s_exp_f16},
    {Op::FLog2,      v_s_log_f32,   v_s_log_f16},
    {Op::FSinTurns},
    {Op::FCosTurns},
});
// clang-format on

constexpr auto kScalarFloatRowOfOp = [] {
  std::array<const ScalarFloatRow*, kOpCount> of_op{};
  for (const ScalarFloatRow& row : kScalarFloatRows) of_op[static_cast<size_t>(row.op)] = &row;
  return of_op;
}();

/// The scalar unit has no operation on doubles.
const ScalarFloatRow* scalar_float_row(const Plan& plan, Value value) {
  const Function& function = *plan.function;
  const ScalarFloatRow* row = kScalarFloatRowOfOp[static_cast<size_t>(function.op(value))];
  if (!plan.has_scalar_floats || row == nullptr) return nullptr;
  return function.type(value) == k64 || function.type(function.arg(value, 0)) == k64 ? nullptr : row;
}

void read_upper_half(const LowView& low, Choice& conversion) {
  Source& half = conversion.sources[0];
  const Value word = low.op(half.value) == Op::UToU ? low.arg(half.value, 0) : half.value;
  if (half.negated || half.absolute || low.op(word) != Op::UShr || !low.is_constant(low.arg(word, 1), 16)) return;
  if (low.bits(word) == 32) conversion = {s_cvt_hi_f32_f16, {{low.arg(word, 0)}}};
}

}  // namespace

bool may_give_scalar_float(const Plan& plan, Value value) { return scalar_float_row(plan, value) != nullptr; }

Opcode scalar_float_opcode(const Plan& plan, Value value) {
  const ScalarFloatRow* row = scalar_float_row(plan, value);
  if (row == nullptr) return alu::kNo;
  const Opcode opcode = plan.function->type(plan.function->arg(value, 0)) == k16 ? row->half : row->word;
  return plan.chip->has(opcode) ? opcode : alu::kNo;
}

Choice choose_scalar_float(const Plan& plan, Value value) {
  const LowView low{plan, *plan.function};
  const Op op = low.op(value);
  Choice choice = op == Op::FAdd ? multiply_add(low, value) : Choice{};
  if (choice) {
    choice.opcode = low.bits(value) == 16 ? s_fmac_f16 : s_fmac_f32;
  } else {
    choice = choice_on(low, scalar_float_opcode(plan, value), low.function.args(value));
  }
  if (op == Op::FSat) choice.sources[choice.count++] = number(0);
  if (choice.opcode == s_cvt_f32_f16) read_upper_half(low, choice);
  choice.is_scalar_float = true;
  return choice;
}

}  // namespace kiln::amd
