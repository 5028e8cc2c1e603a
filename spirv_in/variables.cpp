// OpVariable: where each variable lives, and what reflection says of it.
#include <algorithm>

#include "spirv_in/handlers.h"
#include "spirv_in/names.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kMaxSets = 32;
constexpr uint64_t kMaxSharedBytes = 65536;
constexpr uint32_t kWideAccessBytes = 16;

const Type& pointee_of(Context& context, Instruction variable) {
  const Type& pointer = context.type(variable[1]);
  require(pointer.kind == TypeKind::Pointer, "a variable's type must be a pointer");
  return context.types.element(pointer);
}

DescriptorType descriptor_type(const Type& type, spv::StorageClass storage) {
  using enum DescriptorType;
  if (storage != spv::StorageClass::UniformConstant) {
    require(type.kind == TypeKind::Struct, "a buffer must be a structure");
    const bool writable = storage == spv::StorageClass::StorageBuffer || (type.qualities & quality::kBufferBlock) != 0;
    return writable ? StorageBuffer : UniformBuffer;
  }
  require(type.is_opaque(), "a UniformConstant variable must be an image or a sampler");
  if (type.kind == TypeKind::Sampler) return Sampler;
  if (type.image.dim == spv::Dim::SubpassData) return InputAttachment;
  if (type.image.dim == spv::Dim::Buffer) return type.image.storage ? StorageTexelBuffer : UniformTexelBuffer;
  if (type.kind == TypeKind::SampledImage) return CombinedImageSampler;
  return type.image.storage ? StorageImage : SampledImage;
}

/// A uniform buffer is constant while a shader runs. A block has the promises that all of its members make.
uint16_t qualities_of_resource(Context& context, const Type& type, DescriptorType kind,
                               const Decorations& decorations) {
  using enum DescriptorType;
  constexpr uint16_t kConstant = quality::kNonWritable | quality::kRestrict;
  if (kind == UniformBuffer) return kConstant;
  if (kind == StorageImage || kind == StorageTexelBuffer) return decorations.qualities;
  if (kind != StorageBuffer) return decorations.qualities | quality::kNonWritable;
  uint16_t common = kConstant;
  context.module.spend(type.length / 32);
  for (const Member& member : context.types.members(type)) common &= member.decorations.qualities;
  return decorations.qualities | common;
}

Pointer declare_resource(Context& context, const Type& type, spv::StorageClass storage,
                         const Decorations& decorations) {
  require(decorations.set < kMaxSets, "the descriptor set is beyond the limit of 32");
  const Type* element = &type;
  uint64_t count = 1;
  for (; element->kind == TypeKind::Array; element = &context.types.element(*element)) {
    count *= element->length;
    require(count < kHuge, "the array of resources is too long");
  }
  const DescriptorType kind = descriptor_type(*element, storage);
  std::string name = context.module.name(decorations);
  if (name.empty()) name = context.module.name(context.module.decorations(element->id));
  context.module.spend(name.size());
  context.shader->resources.push_back(
      {decorations.set, decorations.binding, kind, static_cast<uint32_t>(count), std::move(name)});

  const uint16_t qualities = qualities_of_resource(context, *element, kind, decorations);
  context.bindings.push_back({decorations.set, decorations.binding, qualities, kind, element != &type, element->image});
  return {.space = type.kind == TypeKind::Struct ? Space::Buffer : Space::Descriptors,
          .explicit_layout = true,
          .qualities = qualities,
          .type = type.self,
          .base = static_cast<uint32_t>(context.bindings.size() - 1)};
}

Pointer declare_push_constants(Context& context, const Type& type) {
  const auto bytes = static_cast<uint32_t>(context.types.explicit_size(context.module, type));
  context.shader->push_constant_bytes = std::max(context.shader->push_constant_bytes, bytes);
  return {.space = Space::Push, .explicit_layout = true, .type = type.self};
}

/// Padding gives each variable words of its own, and a large one the alignment of the widest access.
uint64_t place_in_shared(uint64_t taken, const Type& type, bool pads) {
  if (!pads) return align_up(taken, type.natural_alignment);
  return align_up(taken,
                  type.natural_size >= kWideAccessBytes ? kWideAccessBytes : std::max(type.natural_alignment, 4U));
}

/// Vulkan counts no padding against the limit, so there is none where it would not fit.
bool has_room_for_padding(Context& context) {
  uint64_t taken = 0;
  for (uint32_t id : context.module.globals) {
    if (!context.module[id].used) continue;
    const Instruction variable = context.module.visit(context.module[id].index);
    if (variable.get<spv::StorageClass>(3) != spv::StorageClass::Workgroup) continue;
    const Type& type = pointee_of(context, variable);
    taken = place_in_shared(taken, type, true) + type.natural_size;
  }
  return taken <= kMaxSharedBytes;
}

/// Blocks all start at 0 and overlap, and other variables follow each other.
Pointer declare_shared(Context& context, const Type& type, const Decorations& decorations, bool pads) {
  const bool is_block = (type.qualities & quality::kBlock) != 0;
  context.has_shared_blocks |= is_block;
  const uint64_t size = is_block ? context.types.explicit_size(context.module, type) : type.natural_size;
  const uint64_t offset = is_block ? 0 : place_in_shared(context.shader->shared_bytes, type, pads);
  require(offset + size <= kMaxSharedBytes, "shared memory is larger than the limit of 65536 bytes");
  context.shader->shared_bytes = std::max(context.shader->shared_bytes, static_cast<uint32_t>(offset + size));
  return {.space = Space::Shared,
          .explicit_layout = is_block,
          .qualities = decorations.qualities,
          .type = type.self,
          .offset = {static_cast<uint32_t>(offset)}};
}

/// The invocations clear the words in turn, and then wait for each other.
void clear_shared_memory(Context& context) {
  ir::Builder& builder = *context.builder;
  const std::array<uint32_t, 3>& size = context.shader->workgroup_size;
  std::array offset{builder.alu(Op::Shl, load_builtin(context, spv::BuiltIn::LocalInvocationIndex), builder.word(2))};
  const ir::Construct loop = builder.begin_loop(offset);
  builder.begin_if(builder.alu(Op::UGe, offset[0], builder.word(context.shader->shared_bytes)));
  builder.jump(loop);
  builder.begin_else();
  builder.end_if();
  builder.emit(Op::StoreShared, ir::kVoid, {offset[0], builder.word(0)}, ir::field::kAlign(2));
  offset[0] = builder.alu(Op::IAdd, offset[0], builder.word(4 * size[0] * size[1] * size[2]));
  builder.end_loop(offset);
  builder.emit(Op::Barrier, ir::kVoid, {}, ir::field::kWaitForWorkgroup(1) | ir::field::kOrdersShared(1));
}

Pointer declare_global(Context& context, Instruction variable, bool pads_shared) {
  using enum spv::StorageClass;
  const Type& type = pointee_of(context, variable);
  const Decorations decorations = context.module.decorations(variable[2]);
  switch (const auto storage = variable.get<spv::StorageClass>(3)) {
    case Private: return make_local(context, type);
    case Input: return declare_input(context, type, decorations);
    case Output: return declare_output(context, type, decorations);
    case UniformConstant:
    case Uniform:
    case StorageBuffer: return declare_resource(context, type, storage, decorations);
    case PushConstant: return declare_push_constants(context, type);
    case Workgroup:
      require(context.input.stage == Stage::Compute, "only a compute shader has shared memory");
      return declare_shared(context, type, decorations, pads_shared);
    default: unsupported("outside a function, the storage class " + name_of(storage));
  }
}

void initialise(Context& context, Instruction variable) {
  const Operand value = context.operand(variable[4]);
  if (!context.tables.assign(context, variable[2], value)) store(context, context.pointer(variable[2]), value);
}

/// A variable that holds a pointer may be initialised with another variable, which precedes it.
void use_initialisers(Module& module) {
  for (auto id = module.globals.rbegin(); id != module.globals.rend(); ++id) {
    if (!module[*id].used) continue;
    const Instruction variable = module.visit(module[*id].index);
    if (variable.size() > 4) module[variable[4]].used = true;
  }
}

}  // namespace

void declare_globals(Context& context) {
  use_initialisers(context.module);
  const bool pads_shared = context.input.stage != Stage::Compute || has_room_for_padding(context);
  bool clears_shared_memory = false;
  for (uint32_t id : context.module.globals) {
    Id& entry = context.module[id];
    if (!entry.used) continue;
    const Instruction variable = context.module.visit(entry.index);
    const Pointer pointer = declare_global(context, variable, pads_shared);
    entry.kind = IdKind::Undefined;
    context.define(id, context.type(variable[1]), pointer);
    if (variable.size() <= 4) continue;
    // Vulkan allows shared memory no initialiser but zero.
    if (pointer.space == Space::Shared) {
      clears_shared_memory = true;
    } else {
      require(variable.get<spv::StorageClass>(3) == spv::StorageClass::Output || pointer.space == Space::Local,
              "a variable of this storage class cannot have an initialiser");
      initialise(context, variable);
    }
  }
  context.shader->shared_bytes = static_cast<uint32_t>(align_up(context.shader->shared_bytes, 4));
  if (clears_shared_memory) clear_shared_memory(context);
}

void translate_local_variable(Context& context, Instruction inst) {
  const Type& type = pointee_of(context, inst);
  const Pointer pointer = make_local(context, type);
  context.define(inst[2], context.type(inst[1]), pointer);
  if (inst.size() > 4) initialise(context, inst);
}

}  // namespace kiln::spirv_in
