// AMD's extended instruction sets. Operands start at word 5. Those that look at other lanes are in subgroup.cpp.
#include <spirv/unified1/AMD_gcn_shader.h>
#include <spirv/unified1/AMD_shader_trinary_minmax.h>

#include <algorithm>

#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

template <Op kOp>
Number extreme_of_three(const Scalars& in) {
  return in.x(kOp, in.y)(kOp, in.z);
}

template <Op kMin, Op kMax>
Number median_of_three(const Scalars& in) {
  const Number lower = in.x(kMin, in.y);
  return lower(kMax, in.x(kMax, in.y)(kMin, in.z));
}

constexpr Componentwise kTrinaryRows[] = {
    {AMD_shader_trinary_minmaxFMin3AMD, "f:fff", extreme_of_three<Op::FMin>},
    {AMD_shader_trinary_minmaxUMin3AMD, "i:iii", extreme_of_three<Op::UMin>},
    {AMD_shader_trinary_minmaxSMin3AMD, "i:iii", extreme_of_three<Op::IMin>},
    {AMD_shader_trinary_minmaxFMax3AMD, "f:fff", extreme_of_three<Op::FMax>},
    {AMD_shader_trinary_minmaxUMax3AMD, "i:iii", extreme_of_three<Op::UMax>},
    {AMD_shader_trinary_minmaxSMax3AMD, "i:iii", extreme_of_three<Op::IMax>},
    {AMD_shader_trinary_minmaxFMid3AMD, "f:fff", median_of_three<Op::FMin, Op::FMax>},
    {AMD_shader_trinary_minmaxUMid3AMD, "i:iii", median_of_three<Op::UMin, Op::UMax>},
    {AMD_shader_trinary_minmaxSMid3AMD, "i:iii", median_of_three<Op::IMin, Op::IMax>},
};

bool translate_trinary(Context& context, Instruction inst) {
  const Componentwise* row = std::ranges::find(kTrinaryRows, inst[4], &Componentwise::opcode);
  if (row == std::end(kTrinaryRows)) return false;
  translate_componentwise(context, inst, 5, *row);
  return true;
}

/// Vulkan's table of cube map faces. Between equal magnitudes, z goes before y, and y before x.
void translate_cube_face(Context& context, Instruction inst) {
  context.result_type(inst);
  const Floats direction = floats(context, inst[5]);
  require(direction.rows == 3 && direction.columns == 1, "the operand must have three components");
  const Number x = direction[0];
  const Number y = direction[1];
  const Number z = direction[2];
  const Number beside_z = magnitude(x)(Op::FMax, magnitude(y));
  const Number on_z = magnitude(z)(Op::FGe, beside_z);
  const Number on_y = magnitude(y)(Op::FGe, magnitude(x));
  const auto by_axis = [&](Number for_x, Number for_y, Number for_z) {
    return choose(on_z, for_z, choose(on_y, for_y, for_x));
  };
  const Number major = by_axis(x, y, z);
  if (inst[4] == AMD_gcn_shaderCubeFaceIndexAMD) {
    const Number positive_face = by_axis(x.real(0), x.real(2), x.real(4));
    return context.define_scalar(inst, choose(major < 0.0, positive_face + 1.0, positive_face).value);
  }
  // Dividing by the signed major component mirrors a coordinate on the negative face.
  const Number mirrored = major(Op::FRcp) * 0.5;
  const Number upright = magnitude(mirrored);
  const std::array centered{by_axis(-z * mirrored, x * upright, x * mirrored),
                            by_axis(-y * upright, z * mirrored, -y * upright)};
  define_each(context, inst, 2, [&](uint32_t n) { return centered[n] + 0.5; });
}

bool translate_gcn(Context& context, Instruction inst) {
  switch (inst[4]) {
    case AMD_gcn_shaderCubeFaceIndexAMD:
    case AMD_gcn_shaderCubeFaceCoordAMD: translate_cube_face(context, inst); return true;
    case AMD_gcn_shaderTimeAMD: define_by_clock(context, inst, false); return true;
    default: return false;
  }
}

struct AmdSet {
  std::string_view name;
  bool (*translate)(Context&, Instruction);  // Returns false if the set has no such instruction.
};

constexpr AmdSet kAmdSets[] = {
    {"SPV_AMD_gcn_shader", translate_gcn},
    {"SPV_AMD_shader_ballot", translate_amd_ballot},
    {"SPV_AMD_shader_trinary_minmax", translate_trinary},
};

}  // namespace

std::optional<uint32_t> find_amd_set(std::string_view name) {
  const AmdSet* set = std::ranges::find(kAmdSets, name, &AmdSet::name);
  return set == std::end(kAmdSets) ? std::nullopt : std::optional(static_cast<uint32_t>(set - kAmdSets));
}

void translate_amd_instruction(Context& context, Instruction inst, uint32_t set) {
  if (!kAmdSets[set].translate(context, inst))
    unsupported("instruction " + std::to_string(inst[4]) + " of " + std::string(kAmdSets[set].name));
}

}  // namespace kiln::spirv_in
