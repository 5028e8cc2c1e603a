// Turns the operands and modifiers of a vector ALU instruction into a ValuPlan.
#include <algorithm>
#include <optional>
#include <string>

#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using enc::Opcode;
using enc::OperandType;
using Origin = SourcePlan::Origin;

bool is_pair_of_halves(OperandType type) { return type == OperandType::B16x2 || type == OperandType::F16x2; }
bool bit(unsigned mask, unsigned index) { return mask >> index & 1; }

BitField sdwa_field(enc::SdwaSelect select, bool is_signed) {
  constexpr BitField kFields[] = {{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, {0, 32}};
  BitField field = kFields[static_cast<size_t>(select)];
  field.is_signed = is_signed;
  return field;
}

Origin origin_of(enc::Operand operand, enc::OperandShape shape) {
  if (shape.kind == enc::OperandKind::LaneMask) return Origin::LaneMask;
  return operand.is_vgpr() ? Origin::Vgpr : Origin::Scalar;
}

// Which bits of source `index` the kernel sees, when it computes the low or the high half.
BitField source_field(const Step& step, unsigned index, bool high) {
  const enc::Instruction& instruction = step.instruction;
  const enc::Modifiers& modifiers = instruction.modifiers;
  const enc::OperandShape shape = step.op->sources[index];
  if (instruction.opcode == Opcode::v_pk_fmac_f16) return half_field(high);
  if (step.valu.packed) return half_field(bit(high ? modifiers.op_sel_hi : modifiers.op_sel, index));
  if (instruction.opcode == Opcode::v_interp_p1lv_f16 && index == 1) return half_field(instruction.interpolation.high);

  BitField field;
  if (instruction.form == enc::Form::Sdwa && index < 2)
    field = sdwa_field(instruction.sdwa.source[index], bit(instruction.sdwa.sign_extend, index));
  if (instruction.opcode == Opcode::s_cvt_hi_f32_f16) return half_field(true);
  if (step.op->name.starts_with("v_cvt_f32_ubyte")) {
    const int byte = step.op->name.back() - '0';
    if (8 * byte >= field.width) throw Fault("a byte outside the SDWA selection is not simulated");
    return {static_cast<uint8_t>(field.shift + 8 * byte), 8};
  }
  const bool is_half = shape.is_16_bit() || (step.op->has(enc::kMixed) && bit(modifiers.op_sel_hi, index));
  const unsigned selector = static_cast<int>(index) == step.op->tied_source ? 3 : index;
  return is_half && field.width == 32 ? half_field(bit(modifiers.op_sel, selector)) : field;
}

SourcePlan plan_source(const Step& step, unsigned index, bool high) {
  const enc::Instruction& instruction = step.instruction;
  const enc::Modifiers& modifiers = instruction.modifiers;
  SourcePlan plan{
      .field = source_field(step, index, high), .operand = instruction.src[index], .shape = step.op->sources[index]};
  plan.origin = origin_of(plan.operand, plan.shape);
  plan.widened = (step.op->has(enc::kMixed) || step.op->name.starts_with("v_interp")) && plan.field.width == 16;
  plan.flushes_half = step.op->name.starts_with("v_mad_mix");
  if (plan.widened) plan.shape.type = OperandType::F16x2;
  if (plan.origin == Origin::Scalar) plan.scalar = {plan.operand, plan.shape};

  const uint32_t sign = plan.shape.is_16_bit() || is_pair_of_halves(plan.shape.type) ? 0x8000 : 0x80000000;
  plan.cleared = bit(modifiers.abs, index) ? sign : 0;
  plan.flipped = bit(high ? modifiers.neg_hi : modifiers.neg, index) && !step.op->has(enc::kSignsInNeg) ? sign : 0;
  if (is_pair_of_halves(plan.shape.type) && plan.field.width == 32) {
    if (bit(modifiers.op_sel, index) || (!bit(modifiers.op_sel_hi, index) && step.op->tied_source < 0))
      throw Fault("op_sel on a dot product is not simulated");
    plan.flipped |= bit(modifiers.neg_hi, index) ? sign << 16 : 0;
  }
  plan.is_plain = plan.field.width == 32 && !plan.cleared && !plan.flipped;
  return plan;
}

// Interpolation is a fused multiply-add with parameters from LDS among its sources.
void plan_interpolation(Step& step) {
  using enum enc::InterpolationParameter;
  const Opcode opcode = step.instruction.opcode;
  const bool halves = step.op->name.ends_with("f16");
  auto parameter = [&](enc::InterpolationParameter which) {
    return SourcePlan{.origin = Origin::Parameter,
                      .is_plain = !halves,
                      .widened = halves,
                      .field = halves ? half_field(step.instruction.interpolation.high) : BitField{},
                      .shape = {.dwords = 1},
                      .parameter = which};
  };
  auto& sources = step.valu.sources[0];
  if (opcode == Opcode::v_interp_mov_f32) {
    sources[0] = parameter(step.instruction.interpolation.parameter);
    step.valu.source_count = 1;
    return;
  }
  sources[2] = step.valu.source_count == 2 ? sources[1] : parameter(P0);
  sources[1] = parameter(opcode == Opcode::v_interp_p2_f32 || opcode == Opcode::v_interp_p2_f16 ? P20 : P10);
  step.valu.source_count = 3;
}

// The same, with parameters that lds_param_load has spread over the lanes of each quad.
void plan_quad_interpolation(Step& step) {
  using enum enc::InterpolationParameter;
  auto take = [&](unsigned source, enc::InterpolationParameter which) {
    step.valu.sources[0][source].origin = Origin::QuadParameter;
    step.valu.sources[0][source].parameter = which;
  };
  const bool is_first = step.op->name.starts_with("v_interp_p10");
  take(0, is_first ? P10 : P20);
  if (is_first) take(2, P0);
}

void plan_result(Step& step, const Gpu& gpu) {
  const enc::Instruction& instruction = step.instruction;
  ValuPlan& plan = step.valu;
  const enc::OperandShape shape = step.op->destinations[0];
  const unsigned last = step.op->destination_count - 1;
  if (step.op->destinations[last].kind == enc::OperandKind::LaneMask) plan.mask_result = instruction.dst[last];
  if (shape.kind == enc::OperandKind::Vgpr) plan.destination = static_cast<uint8_t>(instruction.dst[0].vgpr_index());
  plan.result_dwords = shape.dwords;
  plan.result_type = plan.packed && shape.is_float() ? OperandType::F16 : shape.type;
  plan.modifies_result = shape.is_float() && plan.result_type != OperandType::F16x2 &&
                         (instruction.modifiers.clamp || instruction.modifiers.omod != enc::OutputModifier::None);
  if (instruction.form == enc::Form::Sdwa) {
    plan.result_field =
        sdwa_field(instruction.sdwa.destination, instruction.sdwa.unused == enc::SdwaUnused::SignExtend);
    plan.keeps_other_bits = instruction.sdwa.unused == enc::SdwaUnused::Preserve;
  } else if (shape.is_16_bit()) {
    plan.result_field = half_field(step.op->name.ends_with("mixhi_f16") || bit(instruction.modifiers.op_sel, 3));
    plan.keeps_other_bits = !gpu.hardware.has(Trait::HalfResultsFillDword) || step.op->has(enc::kKeepsOtherHalf) ||
                            gpu.chip.format(instruction.opcode) >= enc::Format::Vop3;
  }
}

void make_plan(Step& step, const Gpu& gpu, const LaneOperation& operation) {
  const enc::Instruction& instruction = step.instruction;
  const bool saturates = instruction.modifiers.clamp && step.op->has(enc::kSaturates);
  ValuPlan& plan = step.valu;
  plan.kernel = saturates && operation.saturating ? operation.saturating : operation.kernel;
  if (saturates && !operation.saturating && step.op->destination_count == 2)
    throw Fault("clamp on this opcode is not simulated");
  plan.spread = saturates ? Spread{} : operation.spread;
  plan.condition = step.op->has(enc::kSignsInNeg) ? instruction.modifiers.neg : operation.condition;
  plan.packed = step.op->name.starts_with("v_pk_");

  const bool is_permlane = step.op->name.starts_with("v_permlane");
  plan.source_count = is_permlane ? 1 : step.op->source_count;
  for (unsigned index = 0; index < plan.source_count; ++index) {
    for (unsigned high = 0; high <= plan.packed; ++high) plan.sources[high][index] = plan_source(step, index, high);
  }
  if (instruction.opcode == Opcode::v_pk_fmac_f16 && instruction.src[0].is_inline_constant() &&
      gpu.hardware.has(Trait::PackedFmacRepeatsConstants))
    plan.sources[1][0] = plan.sources[0][0];
  plan.sources[0][0].permuted = is_permlane || enc::is_dpp(instruction.form);
  if (step.op->has(enc::kInterpolates)) plan_interpolation(step);
  if (gpu.chip.format(instruction.opcode) == enc::Format::Vinterp) plan_quad_interpolation(step);
  if (step.op->destination_count > 0) plan_result(step, gpu);
}

// The vector opcode that computes in each lane what a scalar float opcode, or a v_s_* one, computes once.
std::optional<Opcode> vector_twin(Opcode opcode) {
  if (opcode == Opcode::s_cvt_hi_f32_f16) return Opcode::v_cvt_f32_f16;
  const enc::OpcodeInfo& op = enc::info(opcode);
  const bool is_scalar = op.unit == enc::Unit::Salu || op.name.starts_with("v_s_");
  if (!is_scalar || (!op.destinations[0].is_float() && !op.sources[0].is_float())) return std::nullopt;
  return enc::find_opcode(std::string("v").append(op.name.substr(op.name.find("s_") + 1)));
}

}  // namespace

void prepare_valu(Step& step, const Gpu& gpu) {
  const LaneOperation& operation = lane_operation(step.instruction.opcode);
  if (!operation.kernel) return;
  make_plan(step, gpu, operation);
  step.execute = execute_valu;
}

// The guides promise the vector unit's results, bit for bit.
void prepare_uniform_float(Step& step, const Gpu& gpu) {
  const std::optional<Opcode> twin = vector_twin(step.instruction.opcode);
  if (!twin) return;
  make_plan(step, gpu, lane_operation(*twin));
  step.execute = execute_uniform;
}

}  // namespace kiln::sim
