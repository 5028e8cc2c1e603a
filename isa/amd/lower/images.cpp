#include "isa/amd/lower/images.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "ir/diagnostic.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/cube.h"
#include "isa/amd/lower/descriptor_features.h"
#include "isa/amd/lower/gather.h"
#include "isa/amd/lower/resources.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

using enc::Opcode;

/// The operands of an image instruction: image, sampler and data, then addresses.
class Operands {
 public:
  Operands(Value image, Value sampler, Value data) : values_{image, sampler, data} {}
  /// Adds the first `count` components, and returns whether there is a value at all.
  bool add(Builder& b, Value value, uint32_t count = 1) {
    for (uint32_t n = 0; n < count && value != kNone; ++n) values_.at(size_++) = b.extract(value, n);
    return value != kNone;
  }
  void add(const std::array<Value, 2>& pair) {
    for (Value value : pair) values_.at(size_++) = value;
  }
  [[nodiscard]] std::span<const Value> all() const { return {values_.data(), size_}; }
  [[nodiscard]] std::span<const Value> addresses() const { return all().subspan(3); }

 private:
  std::array<Value, 3 + enc::kMaxImageAddresses + 1> values_;
  size_t size_ = 3;
};

uint32_t axes_of(Dim dim) { return dim == Dim::D2 ? 2 : dim == Dim::D3 || dim == Dim::Cube ? 3 : 1; }

enc::ImageDim shape_of(Dim dim, bool arrayed, bool multisampled) {
  using enum enc::ImageDim;
  if (multisampled) return arrayed ? D2MsaaArray : D2Msaa;
  if (dim == Dim::D1) return arrayed ? D1Array : D1;
  if (dim == Dim::D2) return arrayed ? D2Array : D2;
  return dim == Dim::D3 ? D3 : Cube;
}

/// The sampling opcodes differ in which addresses they take, and the opcode table says so in flags.
Opcode sampling_opcode(uint64_t wanted) {
  constexpr uint64_t kVariants = enc::kTexelOffset | enc::kBias | enc::kCompare | enc::kDerivatives | enc::kLod |
                                 enc::kLodClamp | enc::kLodZero | enc::kDerivatives16 | enc::kSampler | enc::kGather;
  for (auto number = static_cast<size_t>(Opcode::image_sample); number < enc::kOpcodeCount; ++number) {
    if ((enc::kOpcodeInfo[number].flags & kVariants) == (wanted | enc::kSampler)) return static_cast<Opcode>(number);
  }
  unsupported("this combination of image operands");
}

/// Six bits an axis, a byte apart.
Value pack_offsets(Builder& b, Value offsets) {
  if (offsets == kNone) return kNone;
  Value packed = b.word(0);
  for (uint32_t n = 0; n < b.type(offsets).components; ++n) {
    packed = b.alu(Op::Or, packed, b.alu(Op::Shl, b.alu(Op::And, b.extract(offsets, n), b.word(63)), b.word(8 * n)));
  }
  return b.function().is_constant(packed, 0) ? kNone : packed;
}

void add_cube_addresses(Builder& b, Operands& operands, Value direction, Value layer,
                        std::array<Value, 2> derivatives) {
  CubeProjection cube(b, direction);
  for (Value derivative : derivatives) {
    if (derivative != kNone) operands.add(cube.project(derivative));
  }
  operands.add(cube.coordinates());
  Value slice = cube.face();
  if (layer != kNone) {
    // A negative layer would be clamped by the hardware only after it had spoiled the face.
    slice = b.alu(Op::FAdd, slice, b.alu(Op::FMul, b.alu(Op::FMax, layer, b.number(0)), b.number(8)));
  }
  operands.add(b, slice);
}

/// Where no coordinate changes across the quad, the level of detail is minus infinity, which the hardware's fixed
/// point cannot hold. It gives the level to access, and then that number.
Value with_level_of_a_point(Builder& b, Value levels, Value coordinates, uint32_t axes) {
  Value width = kNone;
  for (uint32_t n = 0; n < axes; ++n) {
    for (Op derivative : {Op::Ddx, Op::Ddy}) {
      const Value change = b.alu(Op::FAbs, b.emit(derivative, k32, {b.extract(coordinates, n)}));
      width = width == kNone ? change : b.alu(Op::FAdd, width, change);
    }
  }
  const Value is_point = b.alu(Op::FEq, width, b.number(0));
  const Value lowest = b.number(std::numeric_limits<float>::lowest());
  return b.vec(std::array{b.extract(levels, 0), b.alu(Op::Select, is_point, lowest, b.extract(levels, 1))});
}

uint32_t used_channels(const Inst& inst) {
  const uint32_t channels = ((1U << inst.type.components) - 1) & ~inst.get(field::kUnusedChannels);
  return channels == 0 ? 1 : channels;
}

constexpr std::array kImageAtomics{Opcode::image_atomic_add,  Opcode::image_atomic_sub,     Opcode::image_atomic_smin,
                                   Opcode::image_atomic_umin, Opcode::image_atomic_smax,    Opcode::image_atomic_umax,
                                   Opcode::image_atomic_and,  Opcode::image_atomic_or,      Opcode::image_atomic_xor,
                                   Opcode::image_atomic_swap, Opcode::image_atomic_cmpswap, Opcode::image_atomic_fmin,
                                   Opcode::image_atomic_fmax, Opcode::image_atomic_add_flt};

Value image_arg(Walk& walk, Value value, ImageArg which) { return walk.map(walk.old.arg(value, which)); }

/// The hardware returns the enabled channels without gaps.
Value spread_channels(Walk& walk, Value packed, uint32_t channels, Type type) {
  Builder& b = walk.b;
  Components components{};
  uint32_t taken = 0;
  for (uint32_t n = 0; n < type.components; ++n) {
    components.at(n) = (channels >> n & 1) != 0 ? b.extract(packed, taken++) : b.undef(k32);
  }
  return b.vec({components.data(), type.components});
}

/// The result has a word for each channel. Halves are widened for that, which the conversions of their readers undo.
Value read_image(Walk& walk, Value fetch, const Operands& operands, uint64_t fields, uint32_t channels,
                 bool as_halves) {
  Builder& b = walk.b;
  const uint32_t count = std::popcount(channels);
  const Value texel = b.emit({LowOp::ImageRead, k32.vector(count), operands.all(),
                              fields | low_field::kHalves(as_halves), read_only_flag(walk, fetch)});
  if (!as_halves) return texel;
  return gather(b, count, [&](uint32_t n) {
    const Value bits = b.alu(Op::UShr, b.extract(texel, n / 2), b.word(n % 2 * 16));
    return b.emit(Op::FToF, k32, {b.emit(Op::UToU, k16, {bits})});
  });
}

/// The data of a store or an atomic. Channels at the end that are undefined, as those that the format lacks are, take
/// no registers.
Value data_of(Walk& walk, Value access) {
  Builder& b = walk.b;
  const Value data = image_arg(walk, access, ImageArg::Data);
  if (walk.old.op(access) != Op::ImageStore) return data;
  uint32_t count = b.type(data).components;
  while (count > 1 && b.function().op(b.extract(data, count - 1)) == Op::Undef) --count;
  return gather(b, count, [&](uint32_t n) { return b.extract(data, n); });
}

Value lower_texel_buffer_access(Walk& walk, Value value) {
  Builder& b = walk.b;
  const Inst& inst = walk.old[value];
  const Value buffer = image_arg(walk, value, ImageArg::Image);
  const Value record = b.extract(image_arg(walk, value, ImageArg::Coord), 0);
  const Value data = data_of(walk, value);
  if (inst.op == Op::ImageAtomic) {
    return b.emit(LowOp::AtomicRecord, inst.type, {buffer, record, data, image_arg(walk, value, ImageArg::Comparand)},
                  inst.imm & field::kAtomic.mask());
  }
  const uint64_t fields = inst.imm & field::kCoherent.mask();
  if (inst.op == Op::ImageStore) return b.emit(LowOp::StoreFormatted, kVoid, {buffer, record, data}, fields);
  const uint32_t count = std::bit_width(used_channels(inst));
  const Value texel =
      b.emit(LowOp::LoadFormatted, k32.vector(count), {buffer, record}, fields, read_only_flag(walk, value));
  return spread_channels(walk, texel, (1U << count) - 1, inst.type);
}

}  // namespace

Value lower_sample(Walk& walk, Value value, bool as_halves) {
  Builder& b = walk.b;
  const Inst& inst = walk.old[value];
  ImageArgs args;
  for (uint32_t n = 0; n < args.size(); ++n) args[n] = walk.map_arg(value, n);
  const auto arg = [&](ImageArg which) { return args[static_cast<size_t>(which)]; };
  const auto dim = inst.get<Dim>(field::kDim);
  const bool gathers = inst.op == Op::ImageGather;
  if (gathers && !walk.pipeline.chip.has(Opcode::image_gather4_l_o))
    fold_offset_of_gather(b, walk.pipeline.registers, args);
  const bool arrayed = inst.get<bool>(field::kArrayed) && inst.op != Op::ImageLod;
  const uint32_t axes = axes_of(dim);
  const bool adds_row = dim == Dim::D1 && !walk.chip_has(enc::Feature::ImageDimensions);
  const Value coordinates = arg(ImageArg::Coord);
  const Value layer = arrayed ? b.alu(Op::FRoundEven, b.extract(coordinates, axes)) : kNone;

  // A gather takes the texels of a linear filter, also from a sampler that is set up to find the nearest one.
  Value sampler = arg(ImageArg::Sampler);
  if (gathers && walk.pipeline.state.truncating_samplers)
    sampler = edited(b, walk.pipeline.registers, sampler, edit::kRoundCoordinates);
  Operands operands(arg(ImageArg::Image), sampler, kNone);
  uint64_t variant = gathers ? enc::kGather : uint64_t{0};
  if (operands.add(b, pack_offsets(b, arg(ImageArg::Offset)))) variant |= enc::kTexelOffset;
  // A gather takes its level from the quad only if it has a bias.
  const bool is_unbiased = !gathers && b.function().is_constant(arg(ImageArg::Bias), 0);
  if (!is_unbiased && operands.add(b, arg(ImageArg::Bias))) variant |= enc::kBias;
  if (operands.add(b, arg(ImageArg::Compare))) variant |= enc::kCompare;
  if (arg(ImageArg::Ddx) != kNone) variant |= enc::kDerivatives;
  if (dim == Dim::Cube) {
    add_cube_addresses(b, operands, coordinates, layer, {arg(ImageArg::Ddx), arg(ImageArg::Ddy)});
  } else {
    for (ImageArg which : {ImageArg::Ddx, ImageArg::Ddy, ImageArg::Coord}) {
      if (operands.add(b, arg(which), axes) && adds_row) operands.add(b, b.number(which == ImageArg::Coord ? 0.5F : 0));
    }
    operands.add(b, layer);
  }
  const Value lod = arg(ImageArg::Lod);
  const bool has_quads = has_trait(walk.shader.stage, stage_trait::kQuads);
  const bool chooses_level = (variant & (enc::kBias | enc::kDerivatives)) != 0 || (!gathers && has_quads);
  if (lod == kNone ? !chooses_level : b.function().is_constant(lod, 0)) {
    variant |= enc::kLodZero;
  } else if (operands.add(b, lod)) {
    variant |= enc::kLod;
  } else if (operands.add(b, arg(ImageArg::MinLod))) {
    variant |= enc::kLodClamp;
  }

  const uint32_t results = inst.op == Op::ImageSample ? used_channels(inst) : (1U << inst.type.components) - 1;
  const uint32_t gathered = (variant & enc::kCompare) != 0 ? 0 : inst.get(field::kGathered);
  const uint64_t fields =
      low_field::kOpcode(inst.op == Op::ImageLod ? Opcode::image_get_lod : sampling_opcode(variant)) |
      low_field::kShape(shape_of(adds_row ? Dim::D2 : dim, arrayed, false)) |
      low_field::kChannels(gathers ? 1U << gathered : results) | (inst.imm & field::kIntegerTexels.mask());
  const Value packed = read_image(walk, value, operands, fields, results, as_halves);
  if (inst.op == Op::ImageLod) return with_level_of_a_point(b, packed, coordinates, axes);
  return spread_channels(walk, packed, results, inst.type);
}

Value lower_storage_access(Walk& walk, Value value, bool as_halves) {
  Builder& b = walk.b;
  const Function& old = walk.old;
  const Inst& inst = old[value];
  const auto arg = [&](ImageArg which) { return image_arg(walk, value, which); };
  const auto dim = inst.get<Dim>(field::kDim);
  if (dim == Dim::Buffer) return lower_texel_buffer_access(walk, value);
  const bool arrayed = inst.get<bool>(field::kArrayed) || dim == Dim::Cube;
  const Dim flat = dim == Dim::Cube ? Dim::D2 : dim;
  const bool adds_row = dim == Dim::D1 && !walk.chip_has(enc::Feature::ImageDimensions);

  const Value comparand = arg(ImageArg::Comparand);
  const Value data = comparand == kNone ? data_of(walk, value) : b.vec(std::array{arg(ImageArg::Data), comparand});
  const Inst& binding = old[old.arg(value, ImageArg::Image)];
  const object::DescriptorSlot& slot =
      walk.pipeline.layout.find(binding.get(field::kSet), binding.get(field::kBinding));
  const bool may_be_compressed =
      slot.kind == object::DescriptorKind::StorageImage && walk.pipeline.state.compressed_storage_images;
  Value image = arg(ImageArg::Image);
  if (inst.op == Op::ImageLoad && may_be_compressed && walk.chip_has(enc::Feature::CompressedImageLoadErratum))
    image = edited(b, walk.pipeline.registers, image, edit::kNoWriteCompression);
  Operands operands(image, kNone, data);
  const Value offsets = arg(ImageArg::Offset);
  for (uint32_t n = 0; n < axes_of(flat) + (arrayed ? 1 : 0); ++n) {
    const Value coordinate = b.extract(arg(ImageArg::Coord), n);
    const bool moved = offsets != kNone && n < axes_of(flat);
    operands.add(b, moved ? b.alu(Op::IAdd, coordinate, b.extract(offsets, n)) : coordinate);
    if (n == 0 && adds_row) operands.add(b, b.word(0));
  }
  const bool multisampled = inst.get<bool>(field::kMultisampled);
  if (multisampled) {
    Value sample = arg(ImageArg::Sample);
    if (sample == kNone) bad_input("a multisampled image is used without a sample");
    if (walk.chip_has(enc::Feature::Fmask) && walk.pipeline.state.fmask_descriptors && has_room_for_fmask(slot)) {
      const Value fragment = fragment_of_sample(b, image, operands.addresses(), sample, read_only_flag(walk, value));
      // FMASK would turn a sample that is out of range into one that is not.
      const Value exists = walk.pipeline.state.robust_image_access
                               ? b.alu(Op::ULt, sample, samples_of(b, walk.pipeline.registers.image, image))
                               : b.boolean(true);
      sample = b.alu(Op::Select, exists, fragment, sample);
    }
    operands.add(b, sample);
  }
  const Value lod = multisampled ? kNone : arg(ImageArg::Lod);
  const bool has_level = !b.function().is_constant(lod, 0) && operands.add(b, lod);

  const uint32_t channels = data == kNone ? used_channels(inst) : (1U << b.type(data).bytes() / 4) - 1;
  uint64_t fields = low_field::kShape(shape_of(adds_row ? Dim::D2 : flat, arrayed, multisampled)) |
                    low_field::kChannels(channels) |
                    (inst.imm & (field::kCoherent.mask() | field::kIntegerTexels.mask()));
  if (inst.op == Op::ImageAtomic) {
    return b.emit({LowOp::ImageUpdate, inst.type, operands.all(),
                   fields | low_field::kOpcode(kImageAtomics.at(inst.get(field::kAtomic)))});
  }
  if (inst.op == Op::ImageStore) {
    return b.emit({LowOp::ImageWrite, kVoid, operands.all(),
                   fields | low_field::kOpcode(has_level ? Opcode::image_store_mip : Opcode::image_store)});
  }
  fields |= low_field::kOpcode(has_level ? Opcode::image_load_mip : Opcode::image_load);
  const Value packed = read_image(walk, value, operands, fields, channels, as_halves);
  return spread_channels(walk, packed, channels, inst.type);
}

Value lower_image_query(Walk& walk, Value value) {
  Builder& b = walk.b;
  using namespace reg::image;
  const Inst& inst = walk.old[value];
  const Value image = image_arg(walk, value, ImageArg::Image);
  const auto dim = inst.get<Dim>(field::kDim);
  if (dim == Dim::Buffer) return descriptor_word(b, image, reg::buffer::kNumRecords.word);
  const reg::ImageFields& fields = walk.pipeline.registers.image;
  const auto read = [&](reg::DescriptorField at) { return read_field(b, image, at); };
  const auto answer = [&](Value x) { return walk.pipeline.state.null_descriptors ? zero_if_null(b, image, x) : x; };
  const auto plus_one = [&](Value x) { return b.alu(Op::IAdd, x, b.word(1)); };
  const auto span_of = [&](reg::DescriptorField first, reg::DescriptorField last) {
    const Value start = read(first);
    return plus_one(b.alu(Op::ISub, read(last), start));
  };
  if (inst.op == Op::ImageLevels) return answer(span_of(fields.base_level, fields.last_level));
  if (inst.op == Op::ImageSamples) return answer(samples_of(b, fields, image));

  Components size{};
  std::ranges::copy(last_texel_of(b, fields, image), size.begin());
  const uint32_t axes = dim == Dim::Cube ? 2 : axes_of(dim);
  const Value lod = image_arg(walk, value, ImageArg::Lod);
  const Value level = lod == kNone ? read(fields.base_level) : b.alu(Op::IAdd, read(fields.base_level), lod);
  for (uint32_t n = 0; n < axes; ++n) {
    size[n] = plus_one(size[n]);
    if (!inst.get<bool>(field::kMultisampled)) size[n] = b.alu(Op::UMax, b.alu(Op::UShr, size[n], level), b.word(1));
  }
  size[axes] = span_of(fields.base_array, fields.depth);
  if (dim == Dim::D2 && !inst.get<bool>(field::kMultisampled) && walk.chip_has(enc::Feature::ImageDimensions)) {
    // An array of one layer may be described as a plain image, whose DEPTH holds the pitch of its rows.
    const Value is_plain = b.alu(Op::IEq, read(kType), b.word(static_cast<uint32_t>(reg::image::Type::D2)));
    size[axes] = b.alu(Op::Select, is_plain, b.word(1), size[axes]);
  }
  constexpr uint32_t kSixth = 0x2aaaaaab;
  if (dim == Dim::Cube) size[axes] = b.alu(Op::UMulHigh, size[axes], b.word(kSixth));
  return answer(b.vec({size.data(), std::min<size_t>(inst.type.components, size.size())}));
}

}  // namespace kiln::amd::lowering
