#include "bench/pipeline_stats/reflect.h"

#include <algorithm>
#include <fstream>
#include <spirv_cross/spirv_cross.hpp>

namespace kiln::bench {
namespace {

using spirv_cross::SPIRType;

constexpr uint32_t kRuntimeArrayLength = 1024;

uint32_t element_count(const spirv_cross::Compiler& module, const SPIRType& type) {
  uint32_t count = 1;
  for (size_t i = 0; i < type.array.size(); i++) {
    uint32_t length = type.array_size_literal[i] ? type.array[i] : module.get_constant(type.array[i]).scalar();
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

void reflect_bindings(const spirv_cross::Compiler& module, const spirv_cross::ShaderResources& used, Pipeline& out) {
  auto add = [&](const auto& list, VkDescriptorType kind, VkDescriptorType texel_kind = VK_DESCRIPTOR_TYPE_MAX_ENUM) {
    for (auto& resource : list) {
      auto& type = module.get_type(resource.type_id);
      bool texel = texel_kind != VK_DESCRIPTOR_TYPE_MAX_ENUM && type.image.dim == spv::DimBuffer;
      uint32_t binding = module.get_decoration(resource.id, spv::DecorationBinding);
      auto& set = out.sets[module.get_decoration(resource.id, spv::DecorationDescriptorSet)];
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
    uint32_t bytes = module.get_declared_struct_size(module.get_type(block.base_type_id));
    out.push_bytes = std::max(out.push_bytes, (bytes + 3) & ~3u);
  }
}

// The type at each location of a list of stage inputs or outputs.
template <class List>
std::map<uint32_t, SPIRType> by_location(const spirv_cross::Compiler& module, const List& variables) {
  std::map<uint32_t, SPIRType> types;
  for (auto& variable : variables) {
    auto& type = module.get_type(variable.type_id);
    uint32_t first = module.get_decoration(variable.id, spv::DecorationLocation);
    for (uint32_t i = 0; i < type.columns * element_count(module, type); i++) types[first + i] = type;
  }
  return types;
}

}  // namespace

Pipeline reflect(const StageFiles& files) {
  Pipeline out;
  for (auto& [stage, path] : files) out.stage_mask |= stage;
  for (auto& [stage, path] : files) {
    std::vector<uint32_t> words(std::filesystem::file_size(path) / 4);
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), words.size() * 4);
    spirv_cross::Compiler module(words);
    out.stages.push_back({stage, words, module.get_entry_points_and_stages().front().name});
    auto used = module.get_shader_resources(module.get_active_interface_variables());
    reflect_bindings(module, used, out);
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

}  // namespace kiln::bench
