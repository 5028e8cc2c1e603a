//   t:32x4 = image_read ...; export (pack t.x, t.y), (pack t.z, t.w)
//     =>    t = image_read ... halves; export t.x, t.y
//
// Vulkan lets the conversion to an attachment round either way, so the texture unit may do it. Not every chip's manual
// says whether a very large texel then becomes infinite, so the attachment must be one that clamps. And the unit goes
// by the image's format, so it would narrow an integer where the shader has taken its bits for a float.
#include "isa/amd/lower/pixel_texels.h"

#include <algorithm>

namespace kiln::amd::lowering {

using namespace ir;

namespace {

bool fetches_float_texel(const Inst& inst) {
  if (inst.op != LowOp::ImageRead || inst.get<bool>(field::kIntegerTexels)) return false;
  const auto opcode = inst.get<enc::Opcode>(low_field::kOpcode);
  if (opcode == enc::Opcode::image_load || opcode == enc::Opcode::image_load_mip) return true;
  return enc::info(opcode).has(enc::kSampler) && !enc::info(opcode).has(enc::kGather) &&
         opcode != enc::Opcode::image_get_lod;
}

bool is_part_of(const Function& function, Value value, Value texel) {
  if (function.op(value) != Op::Extract && function.op(value) != Op::Vec) return value == texel;
  return std::ranges::any_of(function.args(value), [&](Value arg) { return is_part_of(function, arg, texel); });
}

bool has_other_readers(const Function& function, Value texel, const Outputs& outputs, uint32_t location) {
  const auto is_part = [&](Value value) { return is_part_of(function, value, texel); };
  for (Value value : Range{next(texel), function.all().last}) {
    const bool only_renames = function.op(value) == Op::Extract || function.op(value) == Op::Vec;
    if (!only_renames && std::ranges::any_of(function.args(value), is_part)) return true;
  }
  for (uint32_t other = 0; other < outputs.values.size(); ++other) {
    if (other != location && std::ranges::any_of(outputs.values[other], is_part)) return true;
  }
  return false;
}

/// Whether the colour is the texel's channels in order, with a constant for an alpha that it lacks.
bool is_whole_texel(const Function& function, const Components& color, Value texel) {
  const uint32_t channels = function.type(texel).components;
  for (uint32_t n = 0; n < channels; ++n) {
    const Inst& part = function[color[n]];
    if (part.op != Op::Extract || function.arg(color[n], 0) != texel || part.get(field::kComponent) != n) return false;
  }
  return channels == 4 || (channels == 3 && function.is_constant(color[3]));
}

}  // namespace

std::optional<Components> texel_as_halves(Walk& walk, const Outputs& outputs, uint32_t location,
                                          const Components& color) {
  Builder& b = walk.b;
  Function& function = b.function();
  if (function.op(color[0]) != Op::Extract) return std::nullopt;
  const Value texel = function.arg(color[0], 0);
  if (!fetches_float_texel(function[texel]) || !is_whole_texel(function, color, texel) ||
      has_other_readers(function, texel, outputs, location))
    return std::nullopt;
  function[texel].set(low_field::kHalves, 1);
  if (function.type(texel).components == 4) return Components{color[0], color[1]};
  const Value alpha = b.alu(Op::Shl, b.alu(Op::PackHalf, color[3]), b.word(16));
  return Components{color[0], b.alu(Op::Or, b.alu(Op::And, color[1], b.word(0xffff)), alpha)};
}

}  // namespace kiln::amd::lowering
