#include "cts/generate/amber.h"

#include <fmt/format.h>

#include <span>
#include <spirv-tools/libspirv.hpp>

namespace kiln::cts::generate {
namespace {

using Use = Resource::Use;

constexpr size_t kWordsInLine = 8;

/// Those that the module's capabilities do not imply.
constexpr std::string_view kFeatures[] = {"fragmentStoresAndAtomics",
                                          "shaderIntegerDotProduct",
                                          "shaderSampledImageArrayDynamicIndexing",
                                          "shaderSampledImageArrayNonUniformIndexing",
                                          "shaderSharedInt64Atomics",
                                          "shaderStorageBufferArrayDynamicIndexing",
                                          "shaderUniformBufferArrayDynamicIndexing",
                                          "shaderStorageBufferArrayNonUniformIndexing",
                                          "shaderUniformBufferArrayNonUniformIndexing",
                                          "shaderSubgroupExtendedTypes",
                                          "shaderTerminateInvocation",
                                          "subgroupBroadcastDynamicId",
                                          "subgroupSizeControl",
                                          "uniformBufferStandardLayout",
                                          "vertexPipelineStoresAndAtomics"};

std::string disassemble(const Words& spirv) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_VULKAN_1_3)
      .Disassemble(spirv, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
  return text;
}

/// `start` begins each line, and may name its offset in bytes.
std::string lines_of(std::span<const uint32_t> words, std::string_view start) {
  std::string text;
  for (size_t n = 0; n < words.size(); n += kWordsInLine) {
    fmt::format_to(std::back_inserter(text), fmt::runtime(start), n * sizeof(uint32_t));
    fmt::format_to(std::back_inserter(text), " {}\n",
                   fmt::join(words.subspan(n, std::min(kWordsInLine, words.size() - n)), " "));
  }
  return text;
}

std::string buffer_name(uint32_t binding, uint32_t element = 0) {
  return element == 0 ? fmt::format("binding_{}", binding) : fmt::format("binding_{}_{}", binding, element);
}

std::span<const uint32_t> share_of(const Words& contents, const Resource& resource, uint32_t element) {
  const size_t size = contents.size() / resource.descriptors;
  return std::span(contents).subspan(element * size, size);
}

std::string declare_texture(const std::string& name, uint32_t element) {
  Words texels;
  for (uint32_t n = 0; n < kTextureSide * kTextureSide * 4; ++n)
    texels.push_back(texel(element, n / 4 % kTextureSide, n / 4 / kTextureSide, n % 4));
  return fmt::format("IMAGE {} FORMAT R32G32B32A32_UINT DIM_2D WIDTH {} HEIGHT {} DATA\n{}END\n", name, kTextureSide,
                     kTextureSide, lines_of(texels, " "));
}

std::string declare(const std::string& name, const Resource& resource, uint32_t element) {
  if (resource.same_as) return "";
  if (resource.use == Use::Texture) return declare_texture(name, element);
  const std::span<const uint32_t> contents = share_of(resource.contents, resource, element);
  if (resource.use == Use::Output)
    return fmt::format("BUFFER {} DATA_TYPE uint32 SIZE {} FILL 0\n", name, contents.size());
  return fmt::format("BUFFER {} DATA_TYPE uint32 DATA\n{}END\n", name, lines_of(contents, " "));
}

std::string bind(const Resource& resource, uint32_t binding) {
  const Use use = resource.use;
  if (use == Use::Unbound) return "";
  if (use == Use::PushConstants) return fmt::format("  BIND BUFFER {} AS push_constant\n", buffer_name(binding));
  const char* type = use == Use::Texture   ? "combined_image_sampler SAMPLER nearest"
                     : use == Use::Uniform ? "uniform"
                                           : "storage";
  std::string names = resource.descriptors == 1 ? "BUFFER" : "BUFFER_ARRAY";
  for (uint32_t element = 0; element < resource.descriptors; ++element)
    names += " " + buffer_name(resource.same_as.value_or(binding), element);
  return fmt::format("  BIND {} AS {} DESCRIPTOR_SET 0 BINDING {}{}\n", names, type, binding,
                     resource.is_stale ? " STALE 1" : "");
}

std::string run_compute(const Plan& plan, const Program& program, const std::string& bindings) {
  const std::string subgroup =
      program.sees_subgroups ? fmt::format("  SUBGROUP shader\n    REQUIRED_SIZE {}\n  END\n", plan.subgroup_size) : "";
  return fmt::format("\nPIPELINE compute pipeline\n  ATTACH shader\n{}{}END\n\nRUN pipeline 1 1 1\n", bindings,
                     subgroup);
}

std::string run_fragment(const Triangle& triangle, const std::string& bindings) {
  std::string positions;
  for (uint32_t corner = 0; corner < kCorners; ++corner)
    positions += fmt::format("  {}\n", fmt::join(triangle.position(corner), " "));
  return fmt::format(R"(BUFFER triangle DATA_TYPE vec4<float> DATA
{0}END
BUFFER target FORMAT R32G32B32A32_UINT

PIPELINE graphics pipeline
  ATTACH vertex
  ATTACH shader
  VERTEX_DATA triangle LOCATION 0
  FRAMEBUFFER_SIZE {1} {1}
  VIEWPORT 0.0 0.0 SIZE {2}.0 {2}.0
  BIND BUFFER target AS color LOCATION 0
{3}END

CLEAR pipeline
RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST
)",
                     positions, kTargetSide, 2 * kTargetSide, bindings);
}

}  // namespace

std::string write_amber(const Plan& plan, const Program& program, const Results& expected, bool with_source) {
  const bool is_fragment = plan.lanes == 0;
  std::string text;
  const auto add_shader = [&](std::string_view stage_and_name, const Words& spirv) {
    text += fmt::format("\nSHADER {} SPIRV-ASM TARGET_ENV spv1.6\n{}END\n", stage_and_name,
                        with_source ? disassemble(spirv) : "\n");
  };
  for (const std::string_view feature : kFeatures) text += fmt::format("DEVICE_FEATURE {}\n", feature);
  if (program.is_robust) text += "DEVICE_FEATURE robustBufferAccess\n";
  add_shader(is_fragment ? "fragment shader" : "compute shader", program.spirv);
  if (is_fragment) add_shader("vertex vertex", program.triangle.spirv);
  text += "\nSAMPLER nearest\n";

  std::string bindings;
  std::string addresses;
  std::string expectations = lines_of(expected.pixels, "EXPECT target IDX {} EQ");
  for (uint32_t binding = 0; binding < program.resources.size(); ++binding) {
    const Resource& resource = program.resources[binding];
    for (uint32_t element = 0; element < resource.descriptors; ++element) {
      const std::string name = buffer_name(binding, element);
      text += declare(name, resource, element);
      expectations +=
          lines_of(share_of(expected.resources[binding], resource, element), "EXPECT " + name + " IDX {} EQ");
    }
    bindings += bind(resource, binding);
    for (const auto& [at, target, offset] : resource.addresses)
      addresses +=
          fmt::format("ADDRESS {} IDX {} OF {} OFFSET {}\n", buffer_name(binding), at, buffer_name(target), offset);
  }
  const std::string run = is_fragment ? run_fragment(program.triangle, bindings) : run_compute(plan, program, bindings);
  return text + addresses + run + expectations;
}

}  // namespace kiln::cts::generate
