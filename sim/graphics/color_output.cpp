#include "sim/graphics/color_output.h"

#include <string>

#include "sim/graphics/blend.h"

namespace kiln::sim {
namespace {

using reg::ExportFormat;

constexpr uint8_t kAlpha = 8;
/// The second source of a blend is the export that follows the first.
constexpr unsigned kSecondSource = 1;

uint8_t stored_channels(const FormatInfo& format, const Swizzle& swizzle) {
  unsigned channels = 0;
  for (unsigned i = 0; i < 4; ++i)
    if (swizzle[i] >= Select::X && (unsigned(swizzle[i]) & 3) < format.channels) channels |= 1u << i;
  return uint8_t(channels);
}

bool suits(ExportFormat exported, const FormatInfo& stored) {
  if (exported == ExportFormat::Uint16) return stored.kind == NumericKind::Uint;
  if (exported == ExportFormat::Sint16) return stored.kind == NumericKind::Sint;
  return exported < ExportFormat::Fp16 || exported == ExportFormat::ABGR32 || !stored.is_integer();
}

}  // namespace

ColorOutput::ColorOutput(Gpu& gpu, const FixedFunctionState& state, const PixelExports& exports)
    : gpu_(gpu), state_(state), exports_(exports) {
  const uint32_t shader_masks = gpu.registers.get(reg::kCbShaderMask);
  unsigned export_index = 0;
  for (unsigned location = 0; location < kMaxColorTargets; ++location)
    if (const uint32_t mask = reg::export_field(location).get(shader_masks))
      add_target(location, export_index++, uint8_t(mask));
}

void ColorOutput::add_target(unsigned location, unsigned export_index, uint8_t shader_mask) {
  const ColorTarget& color = state_.framebuffer.colors[location];
  const Attachment attachment(color.surface, state_, gpu_.memory);
  if (!attachment) return;
  const uint8_t stored = stored_channels(attachment.format(), color.surface.swizzle);
  const uint8_t written = stored & shader_mask & color.write_mask;
  if (!written) return;
  if (!suits(exports_.format(export_index), attachment.format()))
    throw Fault("the format of colour export " + std::to_string(export_index) + " does not suit its attachment");

  const Blend* blend = color.blend && !attachment.format().is_integer() ? &*color.blend : nullptr;
  uint8_t sources = blend ? blend_sources(*blend, written) : written;
  if (state_.multisample.alpha_to_one && !attachment.format().is_integer()) sources &= ~kAlpha;
  std::optional<LogicUnit> logic;
  if (LogicUnit::is_needed(color.logic_op, attachment.format())) {
    if (blend) throw Fault("an attachment has both blending and a logic operation");
    logic.emplace(color.logic_op, attachment.format(), color.surface.swizzle, written);
    if (!logic->reads_source()) sources = 0;
  }
  targets_.push_back({attachment, color.surface.swizzle, blend, location, export_index, written, sources,
                      blend || written != stored, logic});
}

void ColorOutput::check_defined(const Target& target, unsigned lane, const SampleAddress& pixel) const {
  unsigned undefined = exports_.values(target.export_index).undefined_channels(lane);
  if (target.sources >> 4) undefined |= exports_.values(kSecondSource).undefined_channels(lane) << 4;
  undefined &= target.sources;
  if (!undefined) return;
  gpu_.report_undefined_output(std::string("channel ") + "RGBA"[std::countr_zero(undefined) % 4] +
                               " of colour attachment " + std::to_string(target.location) + " at pixel (" +
                               std::to_string(pixel.x) + ", " + std::to_string(pixel.y) + ")");
}

Texel ColorOutput::merge(const Target& target, unsigned lane, const Texel& source, const uint8_t* texel) const {
  const FormatInfo& format = target.attachment.format();
  const Texel destination = apply_swizzle(format, target.swizzle, decode_texel(format, texel));
  Texel result = source;
  if (target.blend) {
    const BlendInputs inputs = {std::bit_cast<Color>(source),
                                std::bit_cast<Color>(exports_.values(kSecondSource).lanes[lane]),
                                std::bit_cast<Color>(destination), state_.blend_constants};
    result = std::bit_cast<Texel>(blend_colors(*target.blend, format.kind, inputs));
  }
  for (unsigned i = 0; i < 4; ++i)
    if (!(target.written >> i & 1)) result[i] = destination[i];
  return result;
}

void ColorOutput::write(unsigned lane, SampleAddress pixel, uint8_t samples) const {
  for (const Target& target : targets_) {
    check_defined(target, lane, pixel);
    const FormatInfo& format = target.attachment.format();
    Texel source = exports_.values(target.export_index).lanes[lane];
    if (state_.multisample.alpha_to_one && !format.is_integer()) source[3] = format.one();
    for_each_lane(samples, [&](unsigned sample) {
      pixel.sample = sample;
      uint8_t* texel = target.attachment.texel(pixel);
      if (target.logic) return target.logic->write(undo_swizzle(target.swizzle, source), texel);
      const Texel value = target.keeps_destination ? merge(target, lane, source, texel) : source;
      encode_texel(format, undo_swizzle(target.swizzle, value), texel);
    });
  }
}

}  // namespace kiln::sim
