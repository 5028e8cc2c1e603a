// A shader's binary is a checksum, and then each part of its code after the count of its bytes.
#include "vulkan/driver/pipelines/shader.h"

namespace kiln::vk {
namespace {

/// Binaries of another version of the driver do not match.
Hash binary_checksum(std::span<const uint8_t> parts) {
  Hash version;
  std::memcpy(version.data(), pipeline_cache_header().pipelineCacheUUID, sizeof version);
  return checksum(version, parts);
}

VkResult create_shaders(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT* infos,
                        const VkAllocationCallbacks*, VkShaderEXT* out) {
  std::fill_n(out, count, nullptr);
  for (uint32_t i = 0; i < count; ++i) out[i] = new Shader(*device, infos[i]);
  return VK_SUCCESS;
}

VkResult get_binary(VkDevice, VkShaderEXT shader, size_t* size, void* data) {
  const std::vector<uint8_t> binary = shader->binary();
  const bool fits = !data || *size >= binary.size();
  *size = fits ? binary.size() : 0;
  if (data && fits) std::memcpy(data, binary.data(), binary.size());
  return fits ? VK_SUCCESS : VK_INCOMPLETE;
}

}  // namespace

Shader::Shader(Device& device, const VkShaderCreateInfoEXT& info)
    : device_(device),
      stage_(info.stage),
      layout_(device, {.setLayoutCount = info.setLayoutCount,
                       .pSetLayouts = info.pSetLayouts,
                       .pushConstantRangeCount = info.pushConstantRangeCount,
                       .pPushConstantRanges = info.pPushConstantRanges}) {
  if (info.codeType == VK_SHADER_CODE_TYPE_BINARY_EXT) {
    read_binary({static_cast<const uint8_t*>(info.pCode), info.codeSize});
  } else {
    const VkSpecializationInfo constants =
        info.pSpecializationInfo ? *info.pSpecializationInfo : VkSpecializationInfo{};
    code_ = {to_vector(static_cast<const uint32_t*>(info.pCode), info.codeSize / 4),
             to_vector(info.pName, std::strlen(info.pName) + 1),
             to_vector(constants.pMapEntries, constants.mapEntryCount),
             to_vector(static_cast<const uint8_t*>(constants.pData), constants.dataSize),
             {required_subgroup_size(info.pNext)}};
  }
  if (stage_ == VK_SHADER_STAGE_COMPUTE_BIT)
    compute_ = compile_pipeline(device, {{source()}, layout_, nullptr, device.robustness});
}

std::vector<uint8_t> Shader::binary() const {
  std::vector<uint8_t> bytes(sizeof(Hash));
  const auto append = [&](const void* data, size_t size) {
    std::copy_n(static_cast<const uint8_t*>(data), size, std::back_inserter(bytes));
  };
  Code::for_each_part(code_, [&](const auto& part) {
    const uint64_t size = std::span(part).size_bytes();
    append(&size, sizeof size);
    append(part.data(), size);
  });
  std::memcpy(bytes.data(), binary_checksum(std::span(bytes).subspan(sizeof(Hash))).data(), sizeof(Hash));
  return bytes;
}

void Shader::read_binary(std::span<const uint8_t> bytes) {
  const auto expect = [](bool condition) {
    if (!condition) throw Failure(VK_INCOMPATIBLE_SHADER_BINARY_EXT);
  };
  const auto take = [&](void* to, size_t size) {
    expect(size <= bytes.size());
    std::copy_n(bytes.data(), size, static_cast<uint8_t*>(to));
    bytes = bytes.subspan(size);
  };
  Hash stored;
  take(stored.data(), sizeof stored);
  expect(stored == binary_checksum(bytes));
  Code::for_each_part(code_, [&](auto& part) {
    uint64_t size = 0;
    take(&size, sizeof size);
    expect(size <= bytes.size() && size % sizeof part[0] == 0);
    part.resize(size / sizeof part[0]);
    take(part.data(), size);
  });
  expect(code_.subgroup_size.size() == 1 && !code_.entry_point.empty() && code_.entry_point.back() == '\0');
}

ShaderSource Shader::source() const {
  const VkSpecializationInfo constants = {static_cast<uint32_t>(code_.constants.size()), code_.constants.data(),
                                          code_.constant_data.size(), code_.constant_data.data()};
  return {stage_, code_.spirv, code_.entry_point.data(), constants, code_.subgroup_size[0]};
}

const Pipeline& Shader::link(const GraphicsShaders& shaders, const GraphicsState& state) {
  // Vulkan has all shaders of a draw created with the same layout.
  PipelineSource all = {{}, layout_, &state, device_.robustness};
  for (const Shader* shader : shaders)
    if (shader) all.shaders.push_back(shader->source());
  std::unique_ptr<VkPipeline_T>& pipeline = linked_[cache_key(all, device_.options)];
  if (!pipeline) pipeline = compile_pipeline(device_, all);
  return *pipeline;
}

CommandTable shader_commands() {
  return {
      KILN_COMMAND(vkCreateShadersEXT, create_shaders),
      KILN_COMMAND(vkDestroyShaderEXT, kDestroy),
      KILN_COMMAND(vkGetShaderBinaryDataEXT, get_binary),
  };
}

}  // namespace kiln::vk
