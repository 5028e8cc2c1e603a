#include <fmt/core.h>

#include "api/stage_input.h"
#include "cli/run/shader/varyings.h"

namespace kiln::cli::run {
namespace {

using Kind = Variable::Kind;

constexpr uint64_t kMaxDescriptors = 1 << 20;

constexpr auto kGeometryInputs = std::to_array<std::pair<uint32_t, VkPrimitiveTopology>>({
    {spv::ExecutionModeInputPoints, VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
    {spv::ExecutionModeInputLines, VK_PRIMITIVE_TOPOLOGY_LINE_LIST},
    {spv::ExecutionModeInputLinesAdjacency, VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY},
    {spv::ExecutionModeInputTrianglesAdjacency, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY},
});

VkImageViewType view_type_of(uint32_t dimension, bool is_arrayed) {
  if (dimension == spv::Dim3D) return VK_IMAGE_VIEW_TYPE_3D;
  if (dimension == spv::Dim1D) return is_arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
  if (dimension == spv::DimCube) return is_arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
  return is_arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
}

/// Adds what one shader declares to the pipeline's interface.
class StageReader {
 public:
  StageReader(const Shader& shader, Interface& interface) : shader_(shader), module_(shader.words), out_(interface) {}

  void read_constants() {
    for (const Instruction& each : module_.instructions()) {
      if (each.op < spv::OpSpecConstantTrue || each.op > spv::OpSpecConstant) continue;
      const std::optional<uint32_t> id = module_.decoration(each[1], spv::DecorationSpecId);
      if (!id) continue;
      add({.kind = Kind::Constant,
           .names = {module_.name(each[1]), fmt::format("constant_id:{}", *id)},
           .type = module_.type(each[0]),
           .constant_id = *id});
    }
  }

  void read(bool is_first) {
    accesses_ = find_accesses(module_.instructions());
    for (const Instruction& each : module_.instructions()) {
      if (each.op == spv::OpFunction) break;
      if (each.op == spv::OpCapability) out_.uses_addresses |= each[0] == spv::CapabilityPhysicalStorageBufferAddresses;
      const bool is_entry = each.op == spv::OpEntryPoint && each[0] == static_cast<uint32_t>(shader_.stage);
      if (is_entry && each.text(2) == shader_.entry_point) entry_ = each;
      const bool is_mode = each.op == spv::OpExecutionMode || each.op == spv::OpExecutionModeId;
      if (is_mode && each[0] == entry_[1]) read_mode(each);
      if (each.op == spv::OpConstantComposite || each.op == spv::OpSpecConstantComposite) read_composite(each);
      if (each.op == spv::OpVariable) read_variable(each, is_first);
    }
    read_constants();
  }

 private:
  static bool is_same_memory(const Variable& a, const Variable& b) {
    if (a.has_descriptor()) return b.has_descriptor() && a.slot == b.slot;
    if (a.kind != b.kind) return false;
    if (a.kind == Kind::Pointee) return a.owner == b.owner && a.address_offset == b.address_offset;
    return a.kind == Kind::PushConstants || (a.kind == Kind::Constant && a.constant_id == b.constant_id);
  }

  size_t add(Variable variable) {
    std::erase(variable.names, "");
    const auto same = [&](const Variable& other) { return is_same_memory(variable, other); };
    variable.memory = static_cast<size_t>(std::ranges::find_if(out_.variables, same) - out_.variables.begin());
    return out_.variables.emplace_back(std::move(variable)).memory;
  }

  void add_all(const std::vector<Variable>& variables) {
    for (const Variable& variable : variables) add(variable);
  }

  void read_mode(const Instruction& mode) {
    for (size_t axis = 0; axis < 3; ++axis) {
      if (mode[1] == spv::ExecutionModeLocalSize) out_.local_size[axis] = mode[2 + axis];
      if (mode[1] == spv::ExecutionModeLocalSizeId) out_.local_size[axis] = module_.constant(mode[2 + axis]);
    }
    const bool tessellates = shader_.stage == Stage::TessControl || shader_.stage == Stage::TessEval;
    if (tessellates && mode[1] == spv::ExecutionModeOutputVertices) out_.patch_points = mode[2];
    for (const auto& [input, topology] : kGeometryInputs) {
      if (mode[1] == input) out_.topology = topology;
    }
  }

  /// A constant that is the built-in WorkgroupSize overrules the execution mode.
  void read_composite(const Instruction& constant) {
    if (module_.decoration(constant[1], spv::DecorationBuiltIn) != spv::BuiltInWorkgroupSize) return;
    for (size_t axis = 0; axis < 3; ++axis) out_.local_size[axis] = module_.constant(constant[2 + axis]);
  }

  void read_variable(const Instruction& declaration, bool is_first) {
    const uint32_t id = declaration[1];
    const uint32_t type = module_.definition(declaration[0])[2];
    const uint32_t storage = declaration[2];
    const Variable variable{.names = {module_.name(id)}, .access = accesses_[id]};
    const std::span<const uint32_t> listed = entry_.from(2 + shader_.entry_point.size() / 4 + 1);
    const bool is_listed = std::ranges::count(listed, id) != 0;
    if (storage == spv::StorageClassInput && is_first && is_listed) add_all(read_inputs(module_, variable, id, type));
    if (storage == spv::StorageClassOutput && shader_.stage == Stage::Fragment && is_listed)
      add_all(read_outputs(module_, variable, id, type));
    if (storage == spv::StorageClassPushConstant) read_block(variable, type, Kind::PushConstants);
    if (module_.decoration(id, spv::DecorationBinding)) read_resource(variable, id, type, storage);
  }

  void read_block(Variable block, uint32_t type, Kind kind) {
    block.kind = kind;
    block.type = module_.type(type);
    block.names.insert(block.names.begin() + 1, block.type.name);
    if (kind == Kind::PushConstants) block.names.emplace_back("push_constant");
    std::erase(block.names, "");
    const size_t owner = add(block);
    for (const Member& member : block.type.members) {
      if (member.type.kind != Type::Kind::Address || block.is_array) continue;
      // The code's use of an address cannot be followed, so the safe reading is that it does both.
      add({.kind = Kind::Pointee,
           .names = {member.name, block.name() + "." + member.name},
           .type = member.type.element(),
           .access = {block.access.is_used, true, true},
           .owner = owner,
           .address_offset = member.offset});
    }
  }

  void read_image(Variable image, Instruction type) {
    const bool is_combined = type.op == spv::OpTypeSampledImage;
    if (is_combined) type = module_.definition(type[1]);
    const uint32_t dimension = type[2];
    const bool is_storage = type[6] == 2;
    image.image = {view_type_of(dimension, type[4] != 0), module_.type(type[1]).scalar.numeric, type[5] != 0, type[7]};
    image.kind = dimension == spv::DimBuffer ? Kind::TexelBuffer : Kind::Image;
    if (dimension == spv::DimBuffer) {
      image.image.view_type = VK_IMAGE_VIEW_TYPE_1D;
      image.descriptor = is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    } else if (dimension == spv::DimSubpassData) {
      image.descriptor = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    } else if (is_combined) {
      image.descriptor = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    } else {
      image.descriptor = is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    }
    add(std::move(image));
  }

  void read_resource(Variable resource, uint32_t id, uint32_t type_id, uint32_t storage) {
    resource.slot = {module_.decoration(id, spv::DecorationDescriptorSet).value_or(0),
                     module_.decoration(id, spv::DecorationBinding).value_or(0)};
    resource.names.push_back(fmt::format("{}:{}", resource.slot.set, resource.slot.binding));
    const Type whole = module_.type(type_id);
    for (const Type* array = &whole; array->kind == Type::Kind::Array; array = &array->element()) {
      if (uint64_t{resource.count} * array->length > kMaxDescriptors) unsupported("an array of so many descriptors");
      resource.is_array = true;
      resource.count *= array->length;
      type_id = module_.definition(type_id)[1];
    }
    const Instruction type = module_.definition(type_id);
    if (type.op == spv::OpTypeStruct) {
      const bool is_storage =
          storage == spv::StorageClassStorageBuffer || module_.decoration(type_id, spv::DecorationBufferBlock);
      resource.descriptor = is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
      read_block(std::move(resource), type_id, Kind::Block);
    } else if (type.op == spv::OpTypeSampler) {
      resource.kind = Kind::Sampler;
      resource.descriptor = VK_DESCRIPTOR_TYPE_SAMPLER;
      add(std::move(resource));
    } else if (type.op == spv::OpTypeImage || type.op == spv::OpTypeSampledImage) {
      read_image(std::move(resource), type);
    }
  }

  const Shader& shader_;
  const SpirvModule module_;
  Interface& out_;
  Instruction entry_;
  std::map<uint32_t, Access> accesses_;
};

}  // namespace

Interface reflect(std::span<const Shader> shaders) {
  Interface interface;
  for (const Shader& shader : shaders) {
    api::in_stage({.name = shader.name}, [&] { StageReader(shader, interface).read(&shader == shaders.data()); });
  }
  if (shaders.front().stage != Stage::Compute)
    interface.variables.push_back({.kind = Kind::Depth,
                                   .names = {"depth", "gl_FragDepth"},
                                   .type = {.scalar = {0, 32, Numeric::Sfloat}},
                                   .memory = interface.variables.size()});
  return interface;
}

Interface reflect_constants(std::span<const Shader> shaders) {
  Interface interface;
  for (const Shader& shader : shaders) StageReader(shader, interface).read_constants();
  return interface;
}

}  // namespace kiln::cli::run
