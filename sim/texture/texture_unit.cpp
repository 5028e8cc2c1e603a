#include "sim/texture/texture_unit.h"

#include <bit>
#include <string>

#include "sim/fault.h"
#include "sim/lanes.h"
#include "sim/texture/addresses.h"

namespace kiln::sim {
namespace {

/// One instruction in flight.
class Execution {
 public:
  Execution(const ImageInstruction& instruction, const ImageOperands& operands)
      : instruction_(instruction),
        operands_(operands),
        operation_(decode_image_operation(instruction)),
        view_(decode_image(*operands.layout, operands.resource)),
        addresses_(operation_, operands, view_),
        undefined_(addresses_.undefined_lanes() & operands.exec) {}

  void run(TexelMemory& memory, ImageResult& result) {
    const ImageShape shape = image_shape(instruction_);
    if (shape.access == ImageAccess::Store) {
      result.undefined = store(memory);
      return;
    }
    for (unsigned i = 0; i < shape.data_registers; ++i) result.registers[i].fill(0);
    result.undefined = view_.format ? undefined_ : 0;
    if (!view_.format) return;
    if (shape.uses_sampler) {
      if (view_.layout.samples > 1) throw Fault("a multisampled image cannot be sampled");
      sampler_ = decode_sampler(operands_.sampler);
      sampler_.unnormalized |= instruction_.unorm;
      if (operation_.kind == ImageKind::Gather && sampler_.truncate)
        throw Fault("with TRUNC_COORD a gather can pick other texels than a linear filter: the shader must clear it");
    }
    for_each_lane(operands_.exec & ~undefined_, [&](unsigned lane) { pack(read(lane, memory), lane, result); });
  }

  /// Where a store or an atomic acts.
  std::optional<uint64_t> target(unsigned lane) const {
    if (undefined_ >> lane & 1) throw Fault("an image address is undefined in lane " + std::to_string(lane));
    if (view_.layout.block_shift != 0) throw Fault("a block-compressed image cannot be written");
    const TexelPosition at = addresses_.position(lane);
    if (!view_.contains(at)) return std::nullopt;
    return view_.texel_address(at);
  }

  const FormatInfo* format() const { return view_.format; }

 private:
  Texel load(const TexelPosition& at, unsigned lane, TexelMemory& memory) const {
    return apply_swizzle(*view_.format, view_.swizzle, read_texel(view_, at, memory, lane));
  }

  /// One channel of the aligned group of four samples that holds the given one.
  Texel load_samples(TexelPosition at, unsigned lane, TexelMemory& memory) const {
    Texel samples;
    for (unsigned i = 0; i < 4; ++i) {
      at.sample = (at.sample & ~3u) | i;
      samples[i] = load(at, lane, memory)[std::countr_zero(instruction_.dmask)];
    }
    return samples;
  }

  Texel size(uint32_t level) const {
    if (level >= view_.level_count) return {0, 0, 0, view_.level_count};
    const LevelLayout& layout = view_.levels[level];
    return {layout.width, view_.type == ImageDim::D1Array ? view_.layer_count : layout.height,
            view_.type == ImageDim::D3 ? layout.depth : view_.layer_count, view_.level_count};
  }

  Texel read(unsigned lane, TexelMemory& memory) const {
    if (operation_.kind == ImageKind::Load) return load(addresses_.position(lane), lane, memory);
    if (operation_.kind == ImageKind::LoadSamples) return load_samples(addresses_.position(lane), lane, memory);
    if (operation_.kind == ImageKind::GetSize) return size(addresses_.position(lane).level);
    const SamplePoint point = addresses_.sample_point(lane);
    const TextureFilter filter(view_, sampler_, memory, lane, point);
    if (operation_.kind == ImageKind::Gather) return filter.gather(std::countr_zero(instruction_.dmask));
    return operation_.kind == ImageKind::GetLod ? filter.query_lod() : filter.sample();
  }

  void pack(const Texel& texel, unsigned lane, ImageResult& result) const {
    const bool whole = operation_.kind == ImageKind::Gather || operation_.kind == ImageKind::LoadSamples;
    unsigned next = 0;
    for (unsigned channel = 0; channel < 4; ++channel) {
      if (!whole && !(instruction_.dmask >> channel & 1)) continue;
      if (instruction_.d16)
        result.registers[next / 2][lane] |= uint32_t{narrow_channel(*view_.format, texel[channel])} << next % 2 * 16;
      else
        result.registers[next][lane] = texel[channel];
      ++next;
    }
  }

  /// A store's data in one lane, and for each channel whether it is undefined.
  std::pair<Texel, Texel> unpack(unsigned lane) const {
    Texel value = {}, undefined = {};
    unsigned next = 0;
    for (unsigned channel = 0; channel < 4; ++channel) {
      if (!(instruction_.dmask >> channel & 1)) continue;
      const ImageOperand& data = operands_.data[instruction_.d16 ? next / 2 : next];
      if (instruction_.d16) {
        value[channel] = widen_channel(*view_.format, uint16_t(data.lanes[lane] >> next % 2 * 16));
        undefined[channel] = (next % 2 ? data.undefined_high : data.undefined_low) >> lane & 1;
      } else {
        value[channel] = data.lanes[lane];
        undefined[channel] = (data.undefined_low | data.undefined_high) >> lane & 1;
      }
      ++next;
    }
    return {undo_swizzle(view_.swizzle, value), undo_swizzle(view_.swizzle, undefined)};
  }

  /// Returns the lanes that stored an undefined channel.
  LaneMask store(TexelMemory& memory) const {
    LaneMask undefined_data = 0;
    for_each_lane(operands_.exec, [&](unsigned lane) {
      const std::optional<uint64_t> address = target(lane);
      if (!address) return;
      const auto [value, undefined] = unpack(lane);
      for (unsigned channel = 0; channel < view_.format->channels; ++channel)
        if (undefined[channel]) undefined_data |= lane_bit(lane);
      std::array<uint8_t, kMaxTexelBytes> bytes;
      encode_texel(*view_.format, value, bytes.data());
      memory.write(lane, *address, {bytes.data(), view_.format->bytes});
    });
    return undefined_data;
  }

  const ImageInstruction& instruction_;
  const ImageOperands& operands_;
  const ImageOperation operation_;
  const ImageView view_;
  const ImageAddresses addresses_;
  const uint64_t undefined_;
  Sampler sampler_;
};

}  // namespace

void execute_image(const ImageInstruction& instruction, const ImageOperands& operands, TexelMemory& memory,
                   ImageResult& result) {
  Execution(instruction, operands).run(memory, result);
}

std::optional<uint64_t> image_atomic_address(const ImageInstruction& instruction, const ImageOperands& operands,
                                             unsigned lane) {
  const Execution execution(instruction, operands);
  if (execution.format() && execution.format()->bytes != 4 && execution.format()->bytes != 8)
    throw Fault("image atomics need texels of 32 or 64 bits");
  return execution.target(lane);
}

}  // namespace kiln::sim
