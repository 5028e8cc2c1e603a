#include "sim/texture/texture_unit.h"

#include <bit>
#include <string>

#include "sim/fault.h"
#include "sim/lanes.h"
#include "sim/texture/addresses.h"

namespace kiln::sim {
namespace {

/// Visits each value that these lanes hold, with the lanes that hold it.
void for_each_value(const LaneValues& values, LaneMask lanes, auto visit) {
  while (lanes != 0) {
    const uint32_t value = values[std::countr_zero(lanes)];
    const LaneMask holders = lanes_where(lanes, [&](size_t lane) { return values[lane] == value; });
    visit(value, holders);
    lanes &= ~holders;
  }
}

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
    const ImageShape shape = image_shape(instruction_, operation_);
    if (shape.access == ImageAccess::Store) {
      result.undefined = store(memory);
      return;
    }
    const bool is_all_packed = view_.format && undefined_ == 0 && !instruction_.d16 && !instruction_.tfe;
    for (unsigned i = 0; !is_all_packed && i < shape.data_registers; ++i) fill_lanes(result.registers[i], 0);
    result.undefined = view_.format ? undefined_ : 0;
    if (!view_.format) return;
    if (shape.uses_sampler) {
      if (view_.layout.samples > 1) throw Fault("a multisampled image cannot be sampled");
      sampler_ = decode_sampler(*operands_.layout, operands_.sampler);
      sampler_.unnormalized |= instruction_.unorm;
      if (operation_.kind == ImageKind::Gather && sampler_.truncate)
        throw Fault("with TRUNC_COORD a gather can pick other texels than a linear filter: the shader must clear it");
    }
    const LaneMask lanes = operands_.exec & ~undefined_;
    if (lanes == 0) return;
    if (!addresses_.agree(shape.reads_quad ? whole_quads(lanes) : lanes))
      return pack(read(lanes, memory), lanes, result);
    // One lane reads for all.
    const unsigned first = std::countr_zero(lanes);
    TexelRows texels = read(lane_bit(first), memory);
    if (lanes != lane_bit(first)) {
      for (LaneValues& channel : texels) fill_lanes(channel, channel[first]);
    }
    pack(texels, lanes, result);
  }

  /// Where a store or an atomic acts. Returns the lanes that are within bounds.
  LaneMask locate_targets(LaneAddresses& targets) const {
    if (undefined_ != 0)
      throw Fault("an image address is undefined in lane " + std::to_string(std::countr_zero(undefined_)));
    if (view_.layout.block_shift != 0) throw Fault("a block-compressed image cannot be written");
    const TexelAddresses at = addresses_.texel_addresses();
    LaneMask inside = 0;
    for_each_value(at.level, operands_.exec, [&](uint32_t level, LaneMask lanes) {
      LaneAddresses in_level;
      const LaneMask found = locate_texels(view_, level, at.positions(), lanes, inside ? in_level : targets);
      for_each_lane(inside ? found : 0, [&](unsigned lane) { targets[lane] = in_level[lane]; });
      inside |= found;
    });
    return inside;
  }

  const FormatInfo* format() const { return view_.format; }

 private:
  TexelRows load(const TexelAddresses& at, LaneMask lanes, TexelMemory& memory) const {
    if (lanes_agree(at.level.data(), lanes)) {
      TexelRows texels;
      read_texels(view_, at.level[std::countr_zero(lanes)], at.positions(), lanes, memory, texels);
      return apply_swizzles(*view_.format, view_.swizzle, texels);
    }
    TexelRows stored = {};
    for_each_value(at.level, lanes, [&](uint32_t level, LaneMask users) {
      TexelRows texels;
      read_texels(view_, level, at.positions(), users, memory, texels);
      for (size_t i = 0; i < texels.size(); ++i) copy_lanes(stored[i].data(), texels[i].data(), users);
    });
    return apply_swizzles(*view_.format, view_.swizzle, stored);
  }

  /// One channel of the aligned group of four samples that holds the given one.
  TexelRows load_samples(TexelAddresses at, LaneMask lanes, TexelMemory& memory) const {
    TexelRows samples;
    for (unsigned i = 0; i < 4; ++i) {
      for (uint32_t& sample : at.sample) sample = (sample & ~3u) | i;
      samples[i] = load(at, lanes, memory)[std::countr_zero(instruction_.dmask)];
    }
    return samples;
  }

  Texel size(uint32_t level) const {
    if (level >= view_.level_count) return {0, 0, 0, view_.level_count};
    const LevelLayout& layout = view_.levels[level];
    return {layout.width, view_.type == ImageDim::D1Array ? view_.layer_count : layout.height,
            view_.type == ImageDim::D3 ? layout.depth : view_.layer_count, view_.level_count};
  }

  TexelRows sizes(const LaneValues& levels, LaneMask lanes) const {
    TexelRows rows = {};
    for_each_lane(lanes, [&](unsigned lane) { set_texel(rows, lane, size(levels[lane])); });
    return rows;
  }

  TexelRows read(LaneMask lanes, TexelMemory& memory) const {
    if (operation_.kind == ImageKind::Load) return load(addresses_.texel_addresses(), lanes, memory);
    if (operation_.kind == ImageKind::LoadSamples) return load_samples(addresses_.texel_addresses(), lanes, memory);
    if (operation_.kind == ImageKind::GetSize) return sizes(addresses_.texel_addresses().level, lanes);
    const SamplePoints points =
        addresses_.sample_points(lanes, operation_.kind == ImageKind::GetLod || depends_on_lod(view_, sampler_));
    const TextureFilter filter(view_, sampler_, memory, lanes, points);
    if (operation_.kind == ImageKind::Gather) return filter.gather(std::countr_zero(instruction_.dmask));
    return operation_.kind == ImageKind::GetLod ? filter.query_lod() : filter.sample();
  }

  void pack(const TexelRows& texels, LaneMask lanes, ImageResult& result) const {
    const bool whole = operation_.kind == ImageKind::Gather || operation_.kind == ImageKind::LoadSamples;
    unsigned next = 0;
    for (unsigned channel = 0; channel < 4; ++channel) {
      if (!whole && !(instruction_.dmask >> channel & 1)) continue;
      if (instruction_.d16) {
        for_each_lane(lanes, [&](unsigned lane) {
          result.registers[next / 2][lane] |= uint32_t{narrow_channel(*view_.format, texels[channel][lane])}
                                              << next % 2 * 16;
        });
      } else if (undefined_ == 0) {
        result.registers[next] = texels[channel];
      } else {
        copy_lanes(result.registers[next].data(), texels[channel].data(), lanes);
      }
      ++next;
    }
  }

  /// A store's data in the shader's order, and for each channel the lanes in which it is undefined.
  void unpack(LaneMask lanes, TexelRows& values, std::array<LaneMask, 4>& undefined) const {
    unsigned next = 0;
    for (unsigned channel = 0; channel < 4; ++channel) {
      if (!(instruction_.dmask >> channel & 1)) continue;
      const ImageOperand& data = operands_.data[instruction_.d16 ? next / 2 : next];
      if (instruction_.d16) {
        for_each_lane(lanes, [&](unsigned lane) {
          values[channel][lane] = widen_channel(*view_.format, uint16_t(data.lanes[lane] >> next % 2 * 16));
        });
        undefined[channel] = next % 2 ? data.undefined_high : data.undefined_low;
      } else {
        std::copy_n(data.lanes, kMaxLanes, values[channel].begin());
        undefined[channel] = data.undefined_low | data.undefined_high;
      }
      ++next;
    }
  }

  /// Returns the lanes that stored an undefined channel.
  LaneMask store(TexelMemory& memory) const {
    LaneAddresses targets;
    const LaneMask lanes = locate_targets(targets);
    if (lanes == 0) return 0;
    TexelRows values = {}, words;
    std::array<LaneMask, 4> undefined = {};
    unpack(lanes, values, undefined);
    encode_texels(*view_.format, undo_swizzles(view_.swizzle, values), lanes, words);
    memory.write(targets, lanes, view_.format->bytes, words);

    const Texel sources = undo_swizzle(view_.swizzle, {1, 2, 3, 4});
    LaneMask undefined_data = 0;
    for (unsigned channel = 0; channel < view_.format->channels; ++channel)
      undefined_data |= sources[channel] ? undefined[sources[channel] - 1] : 0;
    return undefined_data & lanes;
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

void locate_image_atomic(const ImageInstruction& instruction, const ImageOperands& operands, LaneAddresses& addresses) {
  const Execution execution(instruction, operands);
  if (execution.format() && execution.format()->bytes != 4 && execution.format()->bytes != 8)
    throw Fault("image atomics need texels of 32 or 64 bits");
  const LaneMask inside = execution.locate_targets(addresses);
  for_each_lane(operands.exec & ~inside, [&](unsigned lane) { addresses[lane] = kOutOfBounds; });
}

}  // namespace kiln::sim
