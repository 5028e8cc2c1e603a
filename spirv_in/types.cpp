#include "spirv_in/types.h"

#include <algorithm>

#include "ir/diagnostic.h"
#include "spirv_in/names.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kMaxTypeDepth = 255;

uint32_t saturate(uint64_t value) { return static_cast<uint32_t>(std::min<uint64_t>(value, kHuge)); }

Type scalar_type(ScalarKind kind, uint32_t bits) {
  const bool usual = bits == 16 || bits == 32 || bits == 64 || (bits == 8 && kind != ScalarKind::Float);
  if (kind != ScalarKind::Bool && !usual) unsupported("a " + std::to_string(bits) + "-bit type");
  Type type{.kind = TypeKind::Scalar, .scalar_kind = kind, .scalar = {static_cast<uint8_t>(bits), 1}};
  type.length = type.scalars = 1;
  type.natural_size = type.natural_alignment = type.stored().bytes();
  return type;
}

void require_data(const Type& type) { require(type.kind != TypeKind::Void, "a composite cannot hold this type"); }

Type repeated(TypeKind kind, const Type& element, uint64_t length) {
  require_data(element);
  Type type{.kind = kind, .length = saturate(length), .element = element.self};
  length = type.length;
  if (kind != TypeKind::Array) {
    require(length >= 2 && length <= 4, "a vector or a matrix must have 2 to 4 parts");
    type.scalar_kind = element.scalar_kind;
    type.scalar = element.scalar;
  }
  type.scalars = saturate(length * element.scalars);
  type.leaves = element.leaves;
  type.nodes = length == 0 ? kHuge : saturate(length * element.nodes + 1);
  type.depth = element.depth + 1;
  type.natural_size = saturate(length * element.natural_size);
  type.natural_alignment = kind == TypeKind::Vector && length != 3 ? type.natural_size : element.natural_alignment;
  return type;
}

Type opaque_type(TypeKind kind, uint32_t handles, ImageShape image = {}) {
  return {.kind = kind, .scalars = handles * kHandleScalars, .image = image};
}

Type pointer_type(spv::StorageClass storage, const Type& pointee, Module& module, uint32_t id) {
  using enum spv::StorageClass;
  Type type = storage == PhysicalStorageBuffer ? scalar_type(ScalarKind::Address, 64) : Type{.kind = TypeKind::Pointer};
  type.element = pointee.self;
  if (storage == StorageBuffer || storage == Workgroup) {
    type.scalar = ir::k32;
    type.scalars = kVariablePointerScalars;
    type.points_to_shared = storage == Workgroup;
  }
  if (type.scalars != 0) type.stride = module.decorations(id).stride;
  return type;
}

uint8_t channels_of(spv::ImageFormat format) {
  using enum spv::ImageFormat;
  constexpr std::array kOne{R32f, R16f, R16, R8, R16Snorm, R8Snorm, R32i, R16i, R8i, R32ui, R16ui, R8ui};
  constexpr std::array kTwo{Rg32f, Rg16f, Rg16, Rg8, Rg16Snorm, Rg8Snorm, Rg32i, Rg16i, Rg8i, Rg32ui, Rg16ui, Rg8ui};
  if (std::ranges::count(kOne, format) != 0) return 1;
  if (std::ranges::count(kTwo, format) != 0) return 2;
  return format == R11fG11fB10f ? 3 : 4;
}

ImageShape image_shape(Instruction inst) {
  const auto dim = inst.get<spv::Dim>(3);
  if (dim == spv::Dim::Rect || dim > spv::Dim::SubpassData) unsupported("the image dimension " + name_of(dim));
  const bool storage = inst[7] == 2;
  return {dim, inst[5] != 0, inst[6] != 0, storage, storage ? channels_of(inst.get<spv::ImageFormat>(8)) : uint8_t{4}};
}

}  // namespace

void Types::reset() {
  types_.clear();
  members_.clear();
  has_row_major_member_ = false;
}

Type Types::structure(Module& module, Instruction inst) {
  Type type{.kind = TypeKind::Struct, .first_member = static_cast<uint32_t>(members_.size()), .leaves = 0};
  for (uint32_t id : inst.from(2)) {
    const Type& part = by_id(module, id);
    require_data(part);
    const uint32_t offset = saturate(align_up(type.natural_size, part.natural_alignment));
    members_.push_back({part.self, type.scalars, type.leaves, offset});
    ++type.length;
    type.scalars = saturate(type.scalars + part.scalars);
    type.leaves = saturate(type.leaves + part.leaves);
    type.nodes = saturate(type.nodes + part.nodes);
    type.depth = std::max(type.depth, part.depth + 1);
    type.natural_size = saturate(offset + part.natural_size);
    type.natural_alignment = std::max(type.natural_alignment, part.natural_alignment);
  }
  type.natural_size = saturate(align_up(type.natural_size, type.natural_alignment));
  Decorations own;
  module.for_each_annotation(inst[1], [&](uint32_t member, uint32_t offset) {
    require(member == kAbsent || member < type.length, "a decoration names a member that the structure lacks");
    Decorations& decorations = member == kAbsent ? own : members_[type.first_member + member].decorations;
    decorations.apply(module.words, offset);
    has_row_major_member_ |= (decorations.qualities & quality::kRowMajor) != 0;
  });
  type.qualities = own.qualities;
  return type;
}

Type Types::make(Module& module, Instruction inst, uint64_t array_length) {
  using enum spv::Op;
  const auto inner = [&](uint32_t word) -> const Type& { return by_id(module, inst[word]); };
  switch (inst.op()) {
    case OpTypeBool: return scalar_type(ScalarKind::Bool, 1);
    case OpTypeInt: return scalar_type(inst[3] != 0 ? ScalarKind::Signed : ScalarKind::Unsigned, inst[2]);
    case OpTypeFloat: return scalar_type(ScalarKind::Float, inst[2]);
    case OpTypeVector:
      require(inner(2).kind == TypeKind::Scalar && !inner(2).is_address(), "a vector's components must be scalars");
      return repeated(TypeKind::Vector, inner(2), inst[3]);
    case OpTypeMatrix:
      require(inner(2).kind == TypeKind::Vector && inner(2).is_float(), "a matrix's columns must be float vectors");
      return repeated(TypeKind::Matrix, inner(2), inst[3]);
    case OpTypeArray: require(array_length != 0, "an array's length must not be 0"); [[fallthrough]];
    case OpTypeRuntimeArray: {
      Type type = repeated(TypeKind::Array, inner(2), array_length);
      type.stride = module.decorations(inst[1]).stride;
      return type;
    }
    case OpTypeStruct: return structure(module, inst);
    case OpTypeImage: return opaque_type(TypeKind::Image, 1, image_shape(inst));
    case OpTypeSampler: return opaque_type(TypeKind::Sampler, 1);
    case OpTypeSampledImage:
      require(inner(2).kind == TypeKind::Image, "a sampled image must be made of an image");
      return opaque_type(TypeKind::SampledImage, 2, inner(2).image);
    case OpTypeForwardPointer: return scalar_type(ScalarKind::Address, 64);
    case OpTypePointer: return pointer_type(inst.get<spv::StorageClass>(2), inner(3), module, inst[1]);
    case OpTypeVoid:
    case OpTypeFunction: return {};
    default: unsupported(name_of(inst.op()));
  }
}

void Types::declare(Module& module, Instruction inst, uint64_t array_length) {
  Type type = make(module, inst, array_length);
  require(type.depth <= kMaxTypeDepth, "types are nested deeper than the limit of 255");
  type.self = static_cast<uint32_t>(types_.size());
  type.id = inst[1];
  if (const Id& forward = module[type.id];
      forward.kind == IdKind::Type && type.is_address() && types_[forward.index].is_address()) {
    type.self = forward.index;
    types_[type.self] = type;
    return;
  }
  module.define(type.id, IdKind::Type, type.self);
  types_.push_back(type);
}

bool Types::match_parts(const Type& a, const Type& b) const {
  if (a.kind != b.kind || a.length != b.length || a.scalar != b.scalar) return false;
  if (a.kind == TypeKind::Scalar || a.kind > TypeKind::Struct) return true;
  const uint32_t distinct_parts = a.kind == TypeKind::Struct ? a.length : 1;
  for (uint32_t n = 0; n < distinct_parts; ++n) {
    if (!match(part(a, n), part(b, n))) return false;
  }
  return true;
}

uint64_t Types::explicit_size(Module& module, const Type& type, const Decorations& matrix) const {
  module.spend(1);
  uint64_t size = 0;
  if (type.kind == TypeKind::Struct) {
    for (const Member& member : members(type)) {
      require(member.decorations.offset != kAbsent, "a member of a block has no Offset");
      size = std::max(size, member.decorations.offset + explicit_size(module, types_[member.type], member.decorations));
    }
  } else if (type.kind == TypeKind::Array) {
    if (type.length != 0)
      size = uint64_t{type.stride} * (type.length - 1) + explicit_size(module, element(type), matrix);
  } else if (type.kind == TypeKind::Matrix) {
    const uint64_t vectors = (matrix.qualities & quality::kRowMajor) != 0 ? element(type).length : type.length;
    size = (vectors - 1) * matrix.stride + type.scalars / vectors * type.scalar.bytes();
  } else {
    size = type.natural_size;
  }
  return saturate(size);
}

}  // namespace kiln::spirv_in
