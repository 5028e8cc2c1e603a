#include "isa/amd/lower/pixel_exports.h"

#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/pixel_texels.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

using enc::Opcode;

Components pack_color(Walk& walk, const Outputs& outputs, const ColorExport& color) {
  Builder& b = walk.b;
  using enum reg::ExportFormat;
  Components values{};
  for (uint32_t n = 0; n < 4; ++n) {
    if ((color.channels >> n & 1) != 0) values[n] = outputs.value_or(color.location, n, b.word(0));
  }
  if (color.format == R32 || color.format == GR32 || color.format == ABGR32) return values;
  if (color.format == Fp16 && color.attachment.numeric != Numeric::Float) {
    if (const std::optional<Components> words = texel_as_halves(walk, outputs, color.location, values)) return *words;
  }

  // The packing instructions saturate to 16 bits, and a narrower attachment would keep only the low ones.
  for (uint32_t n = 0; n < 4 && color.attachment.is_integer() && color.attachment.bits < 16; ++n) {
    const uint32_t largest = (1U << (n == 3 && color.attachment.bits == 10 ? 2 : color.attachment.bits)) - 1;
    if (color.format == Sint16) values[n] = b.alu(Op::IMax, values[n], b.word(~(largest / 2)));
    values[n] = color.format == Sint16 ? b.alu(Op::IMin, values[n], b.word(largest / 2))
                                       : b.alu(Op::UMin, values[n], b.word(largest));
  }
  constexpr std::array kPackers{Opcode::v_cvt_pkrtz_f16_f32, Opcode::v_cvt_pknorm_u16_f32, Opcode::v_cvt_pknorm_i16_f32,
                                Opcode::v_cvt_pk_u16_u32, Opcode::v_cvt_pk_i16_i32};
  const Opcode packer = kPackers.at(static_cast<size_t>(color.format) - static_cast<size_t>(Fp16));
  return {walk.native(packer, values[0], values[1]), walk.native(packer, values[2], values[3])};
}

}  // namespace

void export_pixel(Walk& walk, const Outputs& outputs) {
  Builder& b = walk.b;
  const StageAbi& abi = walk.abi;
  using enum reg::ExportFormat;
  if (abi.pixel.depth_format != Zero) {
    const auto written = [&](uint32_t at) {
      return abi.usage.outputs[at] != 0 ? outputs.value_or(at, 0, b.word(0)) : kNone;
    };
    emit_export(walk, low_field::kExportTarget(enc::target::kDepth) | low_field::kDone(abi.pixel.colors.empty()),
                {written(slot::kFragDepth), written(slot::kStencilReference), written(slot::kSampleMask),
                 abi.pixel.depth_has_alpha ? outputs.value_or(0, 3, b.number(1)) : kNone});
  } else if (abi.pixel.colors.empty()) {
    emit_export(walk, low_field::kExportTarget(enc::target::kNull) | low_field::kDone(1), {});
  }
  const bool interleaves = walk.pipeline.state.dual_source_blend && walk.chip_has(enc::Feature::DualSourceTargets);
  for (uint32_t n = 0; n < abi.pixel.colors.size(); ++n) {
    const uint32_t first_target = interleaves && n < 2 ? enc::target::kDualSource0 : enc::target::kMrt0;
    const reg::ExportFormat format = abi.pixel.colors[n].format;
    emit_export(walk,
                low_field::kExportTarget(first_target + n) |
                    low_field::kCompressed(format >= Fp16 && format <= Sint16) |
                    low_field::kDone(n + 1 == abi.pixel.colors.size()),
                pack_color(walk, outputs, abi.pixel.colors[n]));
  }
}

}  // namespace kiln::amd::lowering
