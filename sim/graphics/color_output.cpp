#include "sim/graphics/color_output.h"

#include <cstring>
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

/// The common sizes of a texel are constants, and 0 stands for any other.
template <unsigned kBytes>
void scatter(const Attachment attachment, const TexelRows& words, const Fragments& fragments) {
  for_each_lane(fragments.lanes, [&](unsigned lane) {
    const Texel texel = texel_of(words, lane);
    for_each_lane(fragments.samples[lane], [&](unsigned sample) {
      const size_t bytes = kBytes != 0 ? kBytes : attachment.format().bytes;
      std::memcpy(attachment.texel(fragments.address(lane, sample)), texel.data(), bytes);
    });
  });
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

LaneMask ColorOutput::undefined_lanes(const Target& target) const {
  LaneMask lanes = 0;
  for_each_lane(target.sources, [&](unsigned bit) {
    lanes |= exports_.values(bit < 4 ? target.export_index : kSecondSource).undefined[bit % 4];
  });
  return lanes;
}

LaneMask ColorOutput::undefined_lanes() const {
  LaneMask lanes = 0;
  for (const Target& target : targets_) lanes |= undefined_lanes(target);
  return lanes;
}

void ColorOutput::check_defined(const Target& target, const Fragments& fragments) const {
  const ExportedValues &first = exports_.values(target.export_index), &second = exports_.values(kSecondSource);
  for_each_lane(undefined_lanes(target) & fragments.lanes, [&](unsigned lane) {
    const unsigned undefined = (first.undefined_channels(lane) | second.undefined_channels(lane) << 4) & target.sources;
    gpu_.report_undefined_output(std::string("channel ") + "RGBA"[std::countr_zero(undefined) % 4] +
                                 " of colour attachment " + std::to_string(target.location) + " at pixel (" +
                                 std::to_string(fragments.x[lane]) + ", " + std::to_string(fragments.y[lane]) + ")");
  });
}

Texel ColorOutput::merge(const Target& target, unsigned lane, const Texel& source, const uint8_t* texel) const {
  const FormatInfo& format = target.attachment.format();
  const Texel destination = apply_swizzle(format, target.swizzle, decode_texel(format, texel));
  Texel result = source;
  if (target.blend) {
    const BlendInputs inputs = {std::bit_cast<Color>(source),
                                std::bit_cast<Color>(texel_of(exports_.values(kSecondSource).channels, lane)),
                                std::bit_cast<Color>(destination), state_.blend_constants};
    result = std::bit_cast<Texel>(blend_colors(*target.blend, format.kind, inputs));
  }
  for (unsigned i = 0; i < 4; ++i)
    if (!(target.written >> i & 1)) result[i] = destination[i];
  return result;
}

// One sample after another, since two lanes may have the same pixel.
void ColorOutput::combine(const Target& target, const TexelRows& sources, const Fragments& fragments) const {
  for_each_lane(fragments.lanes, [&](unsigned lane) {
    const Texel source = texel_of(sources, lane);
    for_each_lane(fragments.samples[lane], [&](unsigned sample) {
      uint8_t* texel = target.attachment.texel(fragments.address(lane, sample));
      if (target.logic) return target.logic->write(undo_swizzle(target.swizzle, source), texel);
      encode_texel(target.attachment.format(), undo_swizzle(target.swizzle, merge(target, lane, source, texel)), texel);
    });
  });
}

void ColorOutput::write(const Fragments& fragments) const {
  for (const Target& target : targets_) {
    check_defined(target, fragments);
    const FormatInfo& format = target.attachment.format();
    TexelRows sources = exports_.values(target.export_index).channels;
    if (state_.multisample.alpha_to_one && !format.is_integer()) sources[3].fill(format.one());
    if (target.logic || target.keeps_destination) {
      combine(target, sources, fragments);
      continue;
    }
    TexelRows words = {};
    encode_texels(format, undo_swizzles(target.swizzle, sources), fragments.lanes, words);
    (format.bytes == 4    ? scatter<4>
     : format.bytes == 16 ? scatter<16>
                          : scatter<0>)(target.attachment, words, fragments);
  }
}

}  // namespace kiln::sim
