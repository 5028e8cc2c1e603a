// Finds a folder's pipelines, and reads their resources and state off the modules.
#include "cts/compare/reflect.h"

#include <algorithm>
#include <fstream>
#include <spirv_cross/spirv_cross.hpp>

#include "cts/compare/declarations.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

using spirv_cross::SPIRType;

constexpr uint32_t kRuntimeArrayLength = 1024;
constexpr uint64_t kMaxBlockBytes = 64 << 20;  // Each scalar of a block is listed.

const std::map<std::string, VkShaderStageFlagBits> kStages = {{".vert", VK_SHADER_STAGE_VERTEX_BIT},
                                                              {".tesc", VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT},
                                                              {".tese", VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT},
                                                              {".geom", VK_SHADER_STAGE_GEOMETRY_BIT},
                                                              {".frag", VK_SHADER_STAGE_FRAGMENT_BIT},
                                                              {".comp", VK_SHADER_STAGE_COMPUTE_BIT},
                                                              {".task", VK_SHADER_STAGE_TASK_BIT_EXT},
                                                              {".mesh", VK_SHADER_STAGE_MESH_BIT_EXT}};

// clang-format off
/// By spv::ImageFormat.
constexpr std::array kImageFormats = {
    "", "R32G32B32A32_SFLOAT", "R16G16B16A16_SFLOAT", "R32_SFLOAT", "R8G8B8A8_UNORM", "R8G8B8A8_SNORM",
    "R32G32_SFLOAT", "R16G16_SFLOAT", "B10G11R11_UFLOAT_PACK32", "R16_SFLOAT", "R16G16B16A16_UNORM",
    "A2B10G10R10_UNORM_PACK32", "R16G16_UNORM", "R8G8_UNORM", "R16_UNORM", "R8_UNORM", "R16G16B16A16_SNORM",
    "R16G16_SNORM", "R8G8_SNORM", "R16_SNORM", "R8_SNORM", "R32G32B32A32_SINT", "R16G16B16A16_SINT", "R8G8B8A8_SINT",
    "R32_SINT", "R32G32_SINT", "R16G16_SINT", "R8G8_SINT", "R16_SINT", "R8_SINT", "R32G32B32A32_UINT",
    "R16G16B16A16_UINT", "R8G8B8A8_UINT", "R32_UINT", "A2B10G10R10_UINT_PACK32", "R32G32_UINT", "R16G16_UINT",
    "R8G8_UINT", "R16_UINT", "R8_UINT", "R64_UINT", "R64_SINT"};
// clang-format on

struct ReflectedModule : spirv_cross::Compiler {
  explicit ReflectedModule(Declarations declarations)
      : Compiler(std::move(declarations.frozen_words)), pointers(std::move(declarations.pointers)) {}

  std::set<uint32_t> pointers;
};

/// Zero for a run-time array.
uint32_t array_length(const ReflectedModule& module, const SPIRType& type, size_t dimension) {
  const uint32_t size = type.array[dimension];
  if (type.array_size_literal[dimension]) return size;
  const uint32_t length = module.get_constant(size).scalar();
  if (length == 0 || length > INT32_MAX) unsupported("an array whose length is not positive unless it is specialized");
  return length;
}

uint32_t element_count(const ReflectedModule& module, const SPIRType& type) {
  uint32_t count = 1;
  for (size_t i = 0; i < type.array.size(); i++) {
    const uint32_t length = array_length(module, type, i);
    count *= length ? length : kRuntimeArrayLength;
  }
  return count;
}

// The R32, R32G32, ... formats lie in rows of three: UINT, SINT, SFLOAT.
VkFormat format32(const SPIRType& type, uint32_t components) {
  bool is_unsigned = type.basetype == SPIRType::UInt || type.basetype == SPIRType::UShort;
  bool is_signed = type.basetype == SPIRType::Int || type.basetype == SPIRType::Short;
  return VkFormat(VK_FORMAT_R32_UINT + 3 * (components - 1) + (is_unsigned ? 0 : is_signed ? 1 : 2));
}

Numeric numeric_of(const SPIRType& type) {
  switch (type.basetype) {
    case SPIRType::Half:
    case SPIRType::Float:
    case SPIRType::Double: return Numeric::Sfloat;
    case SPIRType::SByte:
    case SPIRType::Short:
    case SPIRType::Int:
    case SPIRType::Int64: return Numeric::Sint;
    default: return Numeric::Uint;
  }
}

/// Lists the scalars of a block's type.
class BlockReader {
 public:
  BlockReader(const ReflectedModule& module, const SPIRType& type) : module_(module) {
    add_members(type, 0, block_.head);
  }

  Block take() { return std::move(block_); }

 private:
  struct MatrixLayout {
    uint32_t stride;
    bool is_row_major;
  };

  void add_members(const SPIRType& type, uint32_t offset, std::vector<Scalar>& scalars) {
    for (uint32_t i = 0; i < type.member_types.size(); ++i) {
      const bool is_matrix = module_.has_member_decoration(type.self, i, spv::DecorationMatrixStride);
      add(type.member_types[i], offset + module_.type_struct_member_offset(type, i),
          {is_matrix ? module_.type_struct_member_matrix_stride(type, i) : 0,
           module_.has_member_decoration(type.self, i, spv::DecorationRowMajor)},
          scalars);
    }
  }

  void add(spirv_cross::TypeID id, uint32_t offset, MatrixLayout matrix, std::vector<Scalar>& scalars) {
    const SPIRType& type = module_.get_type(id);
    if (module_.pointers.contains(id)) {
      scalars.push_back({{8 * offset, 64}, Scalar::Role::Address});
      reach(uint64_t{offset} + sizeof(uint64_t), scalars);
    } else if (!type.array.empty()) {
      const uint32_t length = array_length(module_, type, type.array.size() - 1);
      const uint32_t stride = module_.get_decoration(id, spv::DecorationArrayStride);
      reach(offset + uint64_t{length} * stride, scalars);
      for (uint32_t i = 0; i < length; ++i) add(type.parent_type, offset + i * stride, matrix, scalars);
      if (length != 0) return;
      block_.stride = stride;
      add(type.parent_type, 0, matrix, block_.element);
    } else if (type.basetype == SPIRType::Struct) {
      add_members(type, offset, scalars);
    } else {
      add_components(type, offset, matrix, scalars);
      const uint32_t vectors = matrix.is_row_major ? type.vecsize : type.columns;
      reach(offset + (type.columns > 1 ? vectors * matrix.stride : type.vecsize * type.width / 8), scalars);
    }
  }

  /// Notes that something ends at this offset, in the head or in the element, whichever has these scalars.
  void reach(uint64_t end, const std::vector<Scalar>& scalars) {
    if (end > kMaxBlockBytes) unsupported("a block of more than " + std::to_string(kMaxBlockBytes >> 20) + " MiB");
    if (&scalars == &block_.head) block_.head_bytes = std::max(block_.head_bytes, static_cast<uint32_t>(end));
  }

  static void add_components(const SPIRType& type, uint32_t offset, MatrixLayout matrix, std::vector<Scalar>& scalars) {
    using enum Scalar::Role;
    for (uint32_t column = 0; column < type.columns; ++column) {
      for (uint32_t row = 0; row < type.vecsize; ++row) {
        const auto [major, minor] =
            matrix.is_row_major && type.columns > 1 ? std::pair(row, column) : std::pair(column, row);
        scalars.push_back(
            {{8 * (offset + major * matrix.stride) + minor * type.width, type.width, numeric_of(type), row},
             type.columns == 1 ? Plain
             : row == column   ? Diagonal
                               : OffDiagonal});
      }
    }
  }

  const ReflectedModule& module_;
  Block block_;
};

/// Of several views of one buffer, the best says the most about its floats.
void keep_better_view(Block& kept, Block view) {
  const auto worth = [](const Block& block) {
    const auto has_float = [](const Scalar& scalar) { return scalar.field.is_float(); };
    return std::pair(std::ranges::any_of(block.element, has_float), block.head_bytes + block.stride);
  };
  if (worth(view) > worth(kept)) kept = std::move(view);
}

ImageKind image_kind(const ReflectedModule& module, const SPIRType::ImageType& image) {
  VkImageViewType view = image.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  if (image.dim == spv::Dim1D) view = image.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
  if (image.dim == spv::DimCube) view = image.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
  if (image.dim == spv::Dim3D) view = VK_IMAGE_VIEW_TYPE_3D;
  return {view, numeric_of(module.get_type(image.type)), image.depth, image.ms, kImageFormats.at(image.format)};
}

void reflect_contents(const ReflectedModule& module, const spirv_cross::Resource& resource, Slot slot, Interface& out) {
  const SPIRType& type = module.get_type(resource.base_type_id);
  if (type.basetype == SPIRType::Struct) {
    keep_better_view(out.blocks[slot], BlockReader(module, type).take());
  } else if (type.basetype != SPIRType::Sampler) {
    out.images.emplace(slot, image_kind(module, type.image));
  }
}

void reflect_bindings(const ReflectedModule& module, const spirv_cross::ShaderResources& used, Interface& out) {
  auto add = [&](const auto& list, VkDescriptorType kind, VkDescriptorType texel_kind = VK_DESCRIPTOR_TYPE_MAX_ENUM) {
    for (auto& resource : list) {
      auto& type = module.get_type(resource.type_id);
      bool texel = texel_kind != VK_DESCRIPTOR_TYPE_MAX_ENUM && type.image.dim == spv::DimBuffer;
      uint32_t binding = module.get_decoration(resource.id, spv::DecorationBinding);
      const Slot slot{module.get_decoration(resource.id, spv::DecorationDescriptorSet), binding};
      reflect_contents(module, resource, slot, out);
      auto& set = out.sets[slot.set];
      VkDescriptorType wanted = texel ? texel_kind : kind;
      if (auto old = set.find(binding); old != set.end() && old->second.descriptorType != wanted) {
        // An image and a sampler on one binding are how HLSL spells a combined image sampler.
        if (std::max(old->second.descriptorType, wanted) > VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE)
          throw std::runtime_error("two descriptor types on binding " + std::to_string(binding));
        wanted = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
      }
      uint32_t count = std::max(set[binding].descriptorCount, element_count(module, type));
      VkShaderStageFlags stages = kind == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT
                                      ? VkShaderStageFlags{VK_SHADER_STAGE_FRAGMENT_BIT}
                                      : out.stage_mask;
      set[binding] = {binding, wanted, count, stages};
    }
  };
  add(used.uniform_buffers, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
  add(used.storage_buffers, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
  add(used.sampled_images, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER);
  add(used.separate_images, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER);
  add(used.storage_images, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER);
  add(used.separate_samplers, VK_DESCRIPTOR_TYPE_SAMPLER);
  add(used.subpass_inputs, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT);
  add(used.acceleration_structures, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR);
  for (auto& block : used.push_constant_buffers) {
    keep_better_view(out.push_block, BlockReader(module, module.get_type(block.base_type_id)).take());
    out.push_bytes = (out.push_block.head_bytes + 3) & ~3u;
  }
}

// The type at each location of a list of stage inputs or outputs.
template <class List>
std::map<uint32_t, SPIRType> by_location(const ReflectedModule& module, const List& variables) {
  std::map<uint32_t, SPIRType> types;
  for (auto& variable : variables) {
    auto& type = module.get_type(variable.type_id);
    uint32_t first = module.get_decoration(variable.id, spv::DecorationLocation);
    for (uint32_t i = 0; i < type.columns * element_count(module, type); i++) types[first + i] = type;
  }
  return types;
}

}  // namespace

std::map<std::string, StageFiles> find_pipelines(const std::filesystem::path& root) {
  std::map<std::string, StageFiles> pipelines;
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    const auto stage = kStages.find(file.path().stem().extension());
    if (file.path().extension() != ".spv" || stage == kStages.end()) continue;
    pipelines[file.path().lexically_relative(root).replace_extension().replace_extension()][stage->second] =
        file.path();
  }
  return pipelines;
}

Interface reflect(const StageFiles& files) {
  Interface out;
  for (auto& [stage, path] : files) out.stage_mask |= stage;
  for (auto& [stage, path] : files) {
    std::vector<uint32_t> words(std::filesystem::file_size(path) / 4);
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), words.size() * 4);
    const ReflectedModule module(read_declarations(words));
    if (module.get_entry_points_and_stages().empty()) bad_input(path.string() + " has no entry point");
    out.stages.push_back({stage, words, module.get_entry_points_and_stages().front().name});
    auto used = module.get_shader_resources(module.get_active_interface_variables());
    reflect_bindings(module, used, out);
    out.uses_addresses |=
        std::ranges::count(module.get_declared_capabilities(), spv::CapabilityPhysicalStorageBufferAddresses) != 0;
    auto& modes = module.get_execution_mode_bitset();
    if (stage == VK_SHADER_STAGE_VERTEX_BIT) {
      for (auto& [location, type] : by_location(module, used.stage_inputs)) {
        out.attributes.push_back({location, 0, format32(type, type.vecsize), out.vertex_stride});
        out.vertex_stride += 4 * type.vecsize;
      }
    } else if (stage == VK_SHADER_STAGE_FRAGMENT_BIT) {
      for (auto& [location, type] : by_location(module, used.stage_outputs)) {
        out.colors.resize(location + 1, VK_FORMAT_UNDEFINED);
        VkFormat wide = format32(type, 4);
        out.colors[location] = wide == VK_FORMAT_R32G32B32A32_SFLOAT ? VK_FORMAT_R8G8B8A8_UNORM : wide;
      }
    } else if (stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) {
      out.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
      if (modes.get(spv::ExecutionModeOutputVertices))
        out.patch_points = module.get_execution_mode_argument(spv::ExecutionModeOutputVertices);
    } else if (stage == VK_SHADER_STAGE_GEOMETRY_BIT && out.topology != VK_PRIMITIVE_TOPOLOGY_PATCH_LIST) {
      for (auto [mode, topology] : std::initializer_list<std::pair<spv::ExecutionMode, VkPrimitiveTopology>>{
               {spv::ExecutionModeInputPoints, VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
               {spv::ExecutionModeInputLines, VK_PRIMITIVE_TOPOLOGY_LINE_LIST},
               {spv::ExecutionModeInputLinesAdjacency, VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY},
               {spv::ExecutionModeInputTrianglesAdjacency, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY}})
        if (modes.get(mode)) out.topology = topology;
    }
  }
  return out;
}

}  // namespace kiln::cts
