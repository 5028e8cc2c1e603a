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
                                          "shaderSharedInt64Atomics",
                                          "shaderStorageBufferArrayNonUniformIndexing",
                                          "shaderUniformBufferArrayNonUniformIndexing",
                                          "shaderSubgroupExtendedTypes",
                                          "shaderTerminateInvocation",
                                          "subgroupSizeControl",
                                          "uniformBufferStandardLayout"};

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

std::string declare_texture(const std::string& name) {
  Words texels;
  for (uint32_t n = 0; n < kTextureSide * kTextureSide * 4; ++n)
    texels.push_back(texel(n / 4 % kTextureSide, n / 4 / kTextureSide, n % 4));
  return fmt::format("SAMPLER nearest\nIMAGE {} FORMAT R32G32B32A32_UINT DIM_2D WIDTH {} HEIGHT {} DATA\n{}END\n", name,
                     kTextureSide, kTextureSide, lines_of(texels, " "));
}

std::string element_name(const std::string& name, uint32_t element) {
  return element == 0 ? name : fmt::format("{}_{}", name, element);
}

std::string declare(const std::string& name, const Resource& resource) {
  if (resource.use == Use::Texture) return declare_texture(name);
  if (resource.use == Use::Output)
    return fmt::format("BUFFER {} DATA_TYPE uint32 SIZE {} FILL 0\n", name, resource.contents.size());
  std::string text;
  const size_t size = resource.contents.size() / resource.descriptors;
  for (uint32_t element = 0; element < resource.descriptors; ++element) {
    text += fmt::format("BUFFER {} DATA_TYPE uint32 DATA\n{}END\n", element_name(name, element),
                        lines_of(std::span(resource.contents).subspan(element * size, size), " "));
  }
  return text;
}

std::string bind(const std::string& name, const Resource& resource, size_t binding) {
  const Use use = resource.use;
  if (use == Use::PushConstants) return fmt::format("  BIND BUFFER {} AS push_constant\n", name);
  const char* type = use == Use::Texture   ? "combined_image_sampler SAMPLER nearest"
                     : use == Use::Uniform ? "uniform"
                                           : "storage";
  std::string names = resource.descriptors == 1 ? "BUFFER" : "BUFFER_ARRAY";
  for (uint32_t element = 0; element < resource.descriptors; ++element) names += " " + element_name(name, element);
  return fmt::format("  BIND {} AS {} DESCRIPTOR_SET 0 BINDING {}\n", names, type, binding);
}

std::string run_compute(const Plan& plan, const Program& program, const std::string& bindings) {
  const std::string subgroup =
      program.sees_subgroups ? fmt::format("  SUBGROUP shader\n    REQUIRED_SIZE {}\n  END\n", plan.subgroup_size) : "";
  return fmt::format("\nPIPELINE compute pipeline\n  ATTACH shader\n{}{}END\n\nRUN pipeline 1 1 1\n", bindings,
                     subgroup);
}

/// The viewport is twice the target, so that the triangle needs no clipping. No edge meets a pixel's centre.
std::string run_fragment(const std::string& bindings) {
  const auto position = [](double pixels) { return pixels / kTargetSide - 1; };
  return fmt::format(R"(BUFFER triangle DATA_TYPE vec2<float> DATA {0} {0}  {1} {0}  {0} {1} END
BUFFER target FORMAT R32G32B32A32_UINT
SHADER vertex vertex PASSTHROUGH

PIPELINE graphics pipeline
  ATTACH vertex
  ATTACH shader
  VERTEX_DATA triangle LOCATION 0
  FRAMEBUFFER_SIZE {2} {2}
  VIEWPORT 0.0 0.0 SIZE {3}.0 {3}.0
  BIND BUFFER target AS color LOCATION 0
{4}END

CLEAR pipeline
RUN pipeline DRAW_ARRAY AS TRIANGLE_LIST
)",
                     position(1), position(kLastDiagonal + 0.5), kTargetSide, 2 * kTargetSide, bindings);
}

}  // namespace

std::string write_amber(const Plan& plan, const Program& program, const Results& expected, bool with_source) {
  const bool is_fragment = plan.lanes == 0;
  std::string text;
  for (const std::string_view feature : kFeatures) text += fmt::format("DEVICE_FEATURE {}\n", feature);
  if (program.is_robust) text += "DEVICE_FEATURE robustBufferAccess\n";
  text += fmt::format("\nSHADER {} shader SPIRV-ASM TARGET_ENV spv1.6\n{}END\n\n", is_fragment ? "fragment" : "compute",
                      with_source ? disassemble(program.spirv) : "\n");
  std::string bindings;
  std::string expectations = lines_of(expected.pixels, "EXPECT target IDX {} EQ");
  for (size_t binding = 0; binding < program.resources.size(); ++binding) {
    const std::string name = fmt::format("binding_{}", binding);
    text += declare(name, program.resources[binding]);
    bindings += bind(name, program.resources[binding], binding);
    expectations += lines_of(expected.resources[binding], "EXPECT " + name + " IDX {} EQ");
  }
  return text + (is_fragment ? run_fragment(bindings) : run_compute(plan, program, bindings)) + expectations;
}

}  // namespace kiln::cts::generate
