// Sampling, fetching, storing and querying images.
#include <bit>

#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

using ir::ImageArg;

/// One image operation, put together from an instruction's operands.
class ImageAccess {
 public:
  ImageAccess(Context& context, Operand handle)
      : context_(context), builder_(*context.builder), shape_(handle.type->image) {
    require(handle.type->kind == TypeKind::Image || handle.type->kind == TypeKind::SampledImage,
            "an operand must be an image");
    require(!shape_.arrayed || (shape_.dim != spv::Dim::Dim3D && shape_.dim != spv::Dim::Buffer),
            "such an image cannot be arrayed");
    require(!shape_.multisampled || shape_.dim == spv::Dim::Dim2D || shape_.dim == spv::Dim::SubpassData,
            "a multisampled image must have two dimensions");
    handle_ = handle;
    if (shape_.dim == spv::Dim::SubpassData) {
      require(context.input.stage == Stage::Fragment, "only a fragment shader has input attachments");
      shape_.arrayed = context.capabilities.multiview;
    }
  }

  Value& operator[](ImageArg which) { return args_[static_cast<size_t>(which)]; }
  [[nodiscard]] const ImageShape& shape() const { return shape_; }
  [[nodiscard]] Value gather_offsets(uint32_t n) const {
    const auto along = [&](uint32_t axis) { return context_.resize(gather_offsets_[2 * n + axis], ir::k32, true); };
    return builder_.vec(std::array{along(0), along(1)});
  }
  [[nodiscard]] bool has_gather_offsets() const { return gather_offsets_.type != nullptr; }

  /// The coordinates within a layer.
  [[nodiscard]] uint32_t dimensions() const {
    if (shape_.dim == spv::Dim::Dim1D || shape_.dim == spv::Dim::Buffer) return 1;
    return shape_.dim == spv::Dim::Dim3D || shape_.dim == spv::Dim::Cube ? 3 : 2;
  }
  [[nodiscard]] uint32_t sampling_coordinates() const { return dimensions() + (shape_.arrayed ? 1 : 0); }
  [[nodiscard]] uint32_t texel_coordinates() const { return shape_.dim == spv::Dim::Cube ? 3 : sampling_coordinates(); }

  void use_sampler() {
    require(handle_.type->kind == TypeKind::SampledImage && shape_.dim <= spv::Dim::Cube && !shape_.multisampled,
            "the operand cannot be sampled");
    uses_sampler_ = true;
  }

  Value first_components(uint32_t id, uint32_t count) { return context_.vector(context_.words(id, count), count); }

  /// Reads the mask of image operands at a word, if it is there, and the operands after it.
  void read_operands(Instruction inst, uint32_t word) {
    for (uint32_t mask = inst.optional(word++); mask != 0; mask &= mask - 1) {
      word += read_operand(inst, static_cast<spv::ImageOperandsShift>(std::countr_zero(mask)), word);
    }
  }

  Value emit(Op op, ir::Type type, uint64_t fields = 0) {
    using namespace ir::field;
    const ir::Dim dim = shape_.dim == spv::Dim::Buffer        ? ir::Dim::Buffer
                        : shape_.dim == spv::Dim::SubpassData ? ir::Dim::D2
                                                              : static_cast<ir::Dim>(shape_.dim);
    const bool moves_texels = op == Op::ImageLoad || op == Op::ImageStore;
    if (moves_texels || op == Op::ImageAtomic) {
      require(shape_.multisampled == ((*this)[ImageArg::Sample] != kNone), "just multisampled images take a sample");
    }
    if (moves_texels || op == Op::ImageAtomic || op == Op::ImageSize) fields |= kMultisampled(shape_.multisampled);
    fields |= kDim(dim) | kArrayed(shape_.arrayed);
    const auto fits = [&](const Binding& binding) {
      return holds_image(binding.kind) && binding.image == handle_.type->image;
    };
    return with_binding(context_, handle_[0], type, fits, [&](uint32_t binding) {
      const uint16_t qualities = qualities_ | (shape_.storage ? context_.bindings[binding].qualities : 0);
      const bool coherent = moves_texels && (qualities & quality::kCoherent) != 0;
      return emit_on(binding, {op, type, args_, fields | kCoherent(coherent),
                               op == Op::ImageLoad ? read_only_flag(qualities) : uint8_t{0}});
    });
  }

 private:
  static bool holds_sampler(DescriptorType kind) { return kind <= DescriptorType::CombinedImageSampler; }
  static bool holds_image(DescriptorType kind) {
    return kind != DescriptorType::Sampler && kind != DescriptorType::UniformBuffer &&
           kind != DescriptorType::StorageBuffer;
  }

  /// Fills in the descriptors among the proposal's operands, and emits it.
  Value emit_on(uint32_t image, const ir::Proposal& proposal) {
    using enum ir::DescriptorKind;
    (*this)[ImageArg::Image] =
        emit_descriptor(context_, image, handle_[1], shape_.dim == spv::Dim::Buffer ? Buffer : Image);
    if (!uses_sampler_) return builder_.emit(proposal);
    const auto with_sampler = [&](uint32_t sampler) {
      (*this)[ImageArg::Sampler] = emit_descriptor(context_, sampler, handle_[3], Sampler);
      return builder_.emit(proposal);
    };
    if (handle_[2] == handle_[0]) return with_sampler(image);
    return with_binding(
        context_, handle_[2], proposal.type, [](const Binding& binding) { return holds_sampler(binding.kind); },
        with_sampler);
  }

  /// Returns how many words the operand has.
  uint32_t read_operand(Instruction inst, spv::ImageOperandsShift operand, uint32_t word) {
    using enum spv::ImageOperandsShift;
    const auto take = [&](ImageArg which, uint32_t count) {
      (*this)[which] = first_components(inst[word++], count);
      return 1U;
    };
    switch (operand) {
      case Bias: return take(ImageArg::Bias, 1);
      case Lod: return take(ImageArg::Lod, 1);
      case Grad: take(ImageArg::Ddx, dimensions()); return 1 + take(ImageArg::Ddy, dimensions());
      case ConstOffset:
      case Offset: return take(ImageArg::Offset, dimensions());
      case Sample: return take(ImageArg::Sample, 1);
      case MinLod: return take(ImageArg::MinLod, 1);
      case ConstOffsets:
      case Offsets:
        gather_offsets_ = context_.operand(inst[word]);
        require(gather_offsets_.type->kind == TypeKind::Array && gather_offsets_.size() == 8 &&
                    context_.types.element(*gather_offsets_.type).is_integer() && dimensions() == 2,
                "there must be four offsets of two integers");
        return 1;
      case MakeTexelAvailable:
      case MakeTexelVisible: qualities_ |= quality::kCoherent; return 1;
      case NonPrivateTexel:
      case VolatileTexel: qualities_ |= quality::kCoherent; return 0;
      case SignExtend:
      case ZeroExtend:
      case Nontemporal: return 0;
      default: unsupported("bit " + std::to_string(static_cast<uint32_t>(operand)) + " of the image operands");
    }
  }

  Context& context_;
  ir::Builder& builder_;
  ImageShape shape_;
  Operand handle_;
  Operand gather_offsets_;
  uint16_t qualities_ = 0;  // From the image operands.
  bool uses_sampler_ = false;
  std::array<Value, static_cast<size_t>(ImageArg::Count)> args_{};
};

constexpr ir::Type kTexel = ir::k32.vector(4);

void require_quads(const Context& context) {
  require(context.quads != Quads::None,
          "only a fragment shader, or one with derivative groups, has an implicit level of detail");
}

uint64_t texel_kind(Context& context, Instruction inst) {
  return ir::field::kIntegerTexels(context.type(inst[1]).is_integer());
}

/// The eight sampling opcodes count through explicit level, comparison and projection.
void translate_sample(Context& context, Instruction inst) {
  const uint32_t variant = static_cast<uint32_t>(inst.op()) - static_cast<uint32_t>(spv::Op::OpImageSampleImplicitLod);
  const bool compares = (variant & 2) != 0;
  const bool projects = (variant & 4) != 0;
  context.result_type(inst);
  ImageAccess access(context, context.operand(inst[3]));
  access.use_sampler();
  const uint32_t count = access.sampling_coordinates();
  const Operand given = context.words(inst[4], projects ? count + 1 : count);
  const auto projected = [&](Value x) {
    return projects ? (Number{context.builder, x} / Number{context.builder, given[count]}).value : x;
  };
  Components coordinates{};
  for (uint32_t n = 0; n < count; ++n) coordinates[n] = projected(given[n]);
  access[ImageArg::Coord] = context.builder->vec({coordinates.data(), count});
  if (compares) access[ImageArg::Compare] = projected(context.words(inst[5])[0]);
  access.read_operands(inst, compares ? 6 : 5);
  if (access[ImageArg::Lod] == kNone && access[ImageArg::Ddx] == kNone) require_quads(context);
  context.define_from_words(inst, access.emit(Op::ImageSample, compares ? ir::k32 : kTexel, texel_kind(context, inst)));
}

void translate_gather(Context& context, Instruction inst) {
  ImageAccess access(context, context.operand(inst[3]));
  access.use_sampler();
  access[ImageArg::Coord] = access.first_components(inst[4], access.sampling_coordinates());
  uint64_t channel = 0;
  if (inst.op() == spv::Op::OpImageDrefGather) {
    access[ImageArg::Compare] = access.first_components(inst[5], 1);
  } else {
    channel = ir::field::kGathered(context.constant(inst[5]));
  }
  access.read_operands(inst, 6);
  if (access[ImageArg::Bias] != kNone) require_quads(context);
  // Under AMD's capability, a gather without either operand no longer reads the base level, but the implicit one.
  if (context.capabilities.gather_levels && context.quads != Quads::None && access[ImageArg::Lod] == kNone &&
      access[ImageArg::Bias] == kNone && inst.op() == spv::Op::OpImageGather) {
    access[ImageArg::Bias] = context.builder->number(0);
  }
  if (!access.has_gather_offsets())
    return context.define_from_words(inst, access.emit(Op::ImageGather, kTexel, channel));
  // The last texel of a footprint is the one at its offset.
  Components texels{};
  for (uint32_t n = 0; n < texels.size(); ++n) {
    access[ImageArg::Offset] = access.gather_offsets(n);
    texels[n] = context.builder->extract(access.emit(Op::ImageGather, kTexel, channel), 3);
  }
  context.define_from_words(inst, context.builder->vec(texels));
}

/// An input attachment's coordinates count from the fragment's, and its layer is the view.
Value attachment_coordinates(Context& context, Operand offset, bool arrayed) {
  ir::Builder& builder = *context.builder;
  Components coordinates{};
  for (uint32_t n = 0; n < 2; ++n) {
    const Value pixel = builder.emit(Op::FToI, ir::k32, {load_builtin(context, spv::BuiltIn::FragCoord, n)});
    coordinates[n] = builder.alu(Op::IAdd, pixel, offset[n]);
  }
  if (arrayed) coordinates[2] = load_builtin(context, spv::BuiltIn::ViewIndex);
  return builder.vec({coordinates.data(), arrayed ? 3U : 2U});
}

void translate_image_read(Context& context, Instruction inst) {
  ImageAccess access(context, context.operand(inst[3]));
  access[ImageArg::Coord] = access.shape().dim == spv::Dim::SubpassData
                                ? attachment_coordinates(context, context.words(inst[4], 2), access.shape().arrayed)
                                : access.first_components(inst[4], access.texel_coordinates());
  access.read_operands(inst, 5);
  context.define_from_words(inst, access.emit(Op::ImageLoad, kTexel, texel_kind(context, inst)));
}

void translate_image_write(Context& context, Instruction inst) {
  ImageAccess access(context, context.operand(inst[1]));
  access[ImageArg::Coord] = access.first_components(inst[2], access.texel_coordinates());
  const Operand given = context.words(inst[3]);
  Components texel{};
  const uint32_t stored = std::min<uint32_t>(given.size(), access.shape().channels);
  for (uint32_t n = 0; n < 4; ++n) texel[n] = n < stored ? given[n] : context.builder->undef(ir::k32);
  access[ImageArg::Data] = context.builder->vec(texel);
  access.read_operands(inst, 4);
  access.emit(Op::ImageStore, ir::kVoid);
}

void translate_query_size(Context& context, Instruction inst) {
  ImageAccess access(context, context.operand(inst[3]));
  if (inst.op() == spv::Op::OpImageQuerySizeLod) access[ImageArg::Lod] = context.word(inst[4]);
  const uint32_t count = access.sampling_coordinates() - (access.shape().dim == spv::Dim::Cube ? 1 : 0);
  context.define_from_words(inst, access.emit(Op::ImageSize, ir::k32.vector(count)));
}

void translate_query_lod(Context& context, Instruction inst) {
  require_quads(context);
  ImageAccess access(context, context.operand(inst[3]));
  access.use_sampler();
  access[ImageArg::Coord] = access.first_components(inst[4], access.dimensions());
  context.define_from_words(inst, access.emit(Op::ImageLod, ir::k32.vector(2)));
}

void translate_query_count(Context& context, Instruction inst) {
  const Op op = inst.op() == spv::Op::OpImageQueryLevels ? Op::ImageLevels : Op::ImageSamples;
  context.define_from_words(inst, ImageAccess(context, context.operand(inst[3])).emit(op, ir::k32));
}

void translate_sampled_image(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  const Operand image = context.operand(inst[3]);
  const Operand sampler = context.operand(inst[4]);
  require(type.kind == TypeKind::SampledImage && image.type->kind == TypeKind::Image &&
              sampler.type->kind == TypeKind::Sampler,
          "the operands must be an image and a sampler");
  const uint32_t first = context.top();
  context.push(image);
  context.push(sampler);
  context.define(inst[2], type, first);
}

void translate_image(Context& context, Instruction inst) {
  const Type& type = context.type(inst[1]);
  const Operand both = context.operand(inst[3]);
  require(type.kind == TypeKind::Image && both.type->kind == TypeKind::SampledImage,
          "the operand must be a sampled image");
  context.define(inst[2], type, both.first);
}

void translate_texel_pointer(Context& context, Instruction inst) {
  const Type& pointer_type = context.type(inst[1]);
  const Pointer image = context.pointer(inst[3]);
  require(pointer_type.kind == TypeKind::Pointer && context.types.element(pointer_type).kind == TypeKind::Scalar &&
              context.types.element(pointer_type).scalar == ir::k32 &&
              context.types[image.type].kind == TypeKind::Image,
          "a texel pointer must lead to a scalar in an image");
  const Operand coordinates = context.words(inst[4]);
  const Value sample = context.word(inst[5]);
  const uint32_t first = context.top();
  load(context, image);
  context.push(sample);
  context.push(coordinates);
  context.define(inst[2], pointer_type,
                 {.space = Space::Texel,
                  .type = pointer_type.element,
                  .base = image.type,
                  .offset = {first},
                  .vector_length = coordinates.size()});
}

constexpr Handling kImageHandlers[] = {
    {spv::Op::OpSampledImage, translate_sampled_image},
    {spv::Op::OpImage, translate_image},
    {spv::Op::OpImageSampleImplicitLod, translate_sample, spv::Op::OpImageSampleProjDrefExplicitLod},
    {spv::Op::OpImageGather, translate_gather, spv::Op::OpImageDrefGather},
    {spv::Op::OpImageFetch, translate_image_read},
    {spv::Op::OpImageRead, translate_image_read},
    {spv::Op::OpImageWrite, translate_image_write},
    {spv::Op::OpImageQuerySizeLod, translate_query_size, spv::Op::OpImageQuerySize},
    {spv::Op::OpImageQueryLod, translate_query_lod},
    {spv::Op::OpImageQueryLevels, translate_query_count, spv::Op::OpImageQuerySamples},
    {spv::Op::OpImageTexelPointer, translate_texel_pointer},
};

}  // namespace

Value emit_texel_atomic(Context& context, const Pointer& texel, ir::Atomic atomic, Value data, Value comparand) {
  const uint32_t first = context.top();
  const uint32_t sample = first + kHandleScalars;
  for (uint32_t n = 0; n < kHandleScalars + 1 + texel.vector_length; ++n) {
    context.push(context.in_view(context.scalars[texel.offset.constant + n]));
  }
  ImageAccess access(context, {&context.types[texel.base], &context.scalars, first});
  require(texel.vector_length >= access.texel_coordinates(), "the texel pointer has too few coordinates");
  access[ImageArg::Coord] = context.builder->vec(context.scalars.run(sample + 1, access.texel_coordinates()));
  if (access.shape().multisampled) access[ImageArg::Sample] = context.scalars[sample];
  access[ImageArg::Data] = data;
  access[ImageArg::Comparand] = comparand;
  return access.emit(Op::ImageAtomic, context.builder->type(data), ir::field::kAtomic(atomic));
}

std::span<const Handling> image_handlers() { return kImageHandlers; }

}  // namespace kiln::spirv_in
