// AmberScript's top level: requirements, shaders and samplers.
#include "cts/script/amber_reader.h"
#include "cts/script/enumerants.h"
#include "cts/script/readers.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

uint32_t read_target_version(Tokens& tokens) {
  static const std::map<std::string_view, uint32_t> kVersions = {
      {"spv1.0", 0},    {"spv1.1", 1},    {"spv1.2", 2},    {"spv1.3", 3},    {"spv1.4", 4},
      {"spv1.5", 5},    {"spv1.6", 6},    {"vulkan1.0", 0}, {"vulkan1.1", 3}, {"vulkan1.1spv1.4", 4},
      {"vulkan1.2", 5}, {"vulkan1.3", 6}, {"vulkan1.4", 6}};
  const std::string_view name = tokens.word();
  if (!kVersions.contains(name)) tokens.fail_unknown("target environment", name);
  return kVersions.at(name);
}

void read_shader_source(AmberReader& reader, Shader& shader) {
  Tokens& tokens = reader.tokens;
  const std::string_view format = tokens.word();
  if (format == "HLSL" || format == "OPENCL-C") unsupported(std::string(format));
  if (format == "SPIRV-ASM") {
    shader.language = Language::Assembly;
  } else if (format == "SPIRV-HEX" || format == "SPIRV-BIN") {
    shader.language = Language::Binary;
  } else if (format != "GLSL") {
    tokens.fail_unknown("shader format", format);
  }
  if (tokens.accept("TARGET_ENV")) shader.lowest_version = read_target_version(tokens);
  const uint32_t first_line = tokens.line() + 1;
  if (tokens.accept("VIRTUAL_FILE")) {
    shader.source = reader.virtual_files.read(tokens);
  } else if (tokens.accept("FILE")) {
    shader.source = frontend::read_file(reader.read_path());
  } else {
    shader.source = tokens.text_before_end();
  }
  if (format == "SPIRV-HEX") shader.source = decode_hex_shader(shader.source, first_line);
}

void read_shader(AmberReader& reader) {
  Tokens& tokens = reader.tokens;
  const VkShaderStageFlagBits stage = tokens.accept("multi") ? VK_SHADER_STAGE_ALL : read_stage(tokens);
  const std::string_view name = tokens.word();
  reader.shaders.declare(tokens, name, static_cast<ShaderId>(reader.script.shaders.size()));
  Shader shader{std::string(name), stage};
  if (tokens.accept("PASSTHROUGH")) {
    if (stage != VK_SHADER_STAGE_VERTEX_BIT) tokens.fail("only a vertex shader can be PASSTHROUGH");
    shader = passthrough_shader(shader.name);
  } else {
    read_shader_source(reader, shader);
  }
  if (stage == VK_SHADER_STAGE_ALL && shader.language == Language::Glsl) tokens.fail("a multi shader must be SPIR-V");
  reader.script.shaders.push_back(std::move(shader));
}

void read_sampler(AmberReader& reader) {
  Tokens& tokens = reader.tokens;
  reader.samplers.declare(tokens, tokens.word(), static_cast<SamplerId>(reader.script.samplers.size()));
  VkSamplerCreateInfo sampler{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = 1};
  while (read_option(tokens, "MAG_FILTER", sampler.magFilter) || read_option(tokens, "MIN_FILTER", sampler.minFilter) ||
         read_option(tokens, "ADDRESS_MODE_U", sampler.addressModeU) ||
         read_option(tokens, "ADDRESS_MODE_V", sampler.addressModeV) ||
         read_option(tokens, "ADDRESS_MODE_W", sampler.addressModeW) ||
         read_option(tokens, "BORDER_COLOR", sampler.borderColor) || read_option(tokens, "MIN_LOD", sampler.minLod) ||
         read_option(tokens, "MAX_LOD", sampler.maxLod) ||
         read_switch_option(tokens, "COMPARE", sampler.compareEnable) ||
         read_option(tokens, "COMPARE_OP", sampler.compareOp) || tokens.accept("NORMALIZED_COORDS") ||
         (tokens.accept("UNNORMALIZED_COORDS") && (sampler.unnormalizedCoordinates = VK_TRUE))) {
  }
  if (sampler.unnormalizedCoordinates) sampler.minLod = sampler.maxLod = 0;
  reader.script.samplers.push_back(sampler);
}

void read_virtual_file(AmberReader& reader) {
  const std::string_view name = reader.tokens.word();
  reader.virtual_files.declare(reader.tokens, name, reader.tokens.text_before_end());
}

void read_feature(AmberReader& reader) { reader.script.requirements.features.emplace(reader.tokens.word()); }

/// The only engine setting is a time limit, which the harness sets for all cases alike.
void read_setting(AmberReader& reader) {
  reader.tokens.expect("ENGINE_DATA");
  reader.tokens.expect("fence_timeout_ms");
  reader.tokens.integer();
}

const std::map<std::string_view, void (*)(AmberReader&)> kDeclarations = {
    {"ACCELERATION_STRUCTURE", [](AmberReader&) { unsupported("ray tracing"); }},
    {"BUFFER", read_buffer},
    {"DERIVE_PIPELINE", read_derived_pipeline},
    {"DEVICE_EXTENSION",
     [](AmberReader& reader) { reader.script.requirements.extensions.emplace(reader.tokens.word()); }},
    {"DEVICE_FEATURE", read_feature},
    {"DEVICE_PROPERTY", read_feature},
    {"IMAGE", read_buffer},
    {"INSTANCE_EXTENSION",
     [](AmberReader& reader) { reader.script.requirements.instance_extensions.emplace(reader.tokens.word()); }},
    {"PIPELINE", read_pipeline},
    {"SAMPLER", read_sampler},
    {"SET", read_setting},
    {"SHADER", read_shader},
    {"STRUCT", read_struct},
    {"VIRTUAL_FILE", read_virtual_file},
};

}  // namespace

std::filesystem::path AmberReader::read_path() {
  return folder / (tokens.peek().starts_with('"') ? tokens.quoted() : tokens.word());
}

VkShaderStageFlagBits read_stage(Tokens& tokens) {
  static const std::map<std::string_view, VkShaderStageFlagBits> kStages = {
      {"vertex", VK_SHADER_STAGE_VERTEX_BIT},
      {"tessellation_control", VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT},
      {"tessellation_evaluation", VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT},
      {"geometry", VK_SHADER_STAGE_GEOMETRY_BIT},
      {"fragment", VK_SHADER_STAGE_FRAGMENT_BIT},
      {"compute", VK_SHADER_STAGE_COMPUTE_BIT}};
  const std::string_view name = tokens.word();
  for (std::string_view ray : {"ray_generation", "any_hit", "closest_hit", "miss", "intersection", "callable"}) {
    if (name == ray) unsupported("ray tracing");
  }
  if (!kStages.contains(name)) tokens.fail_unknown("shader type", name);
  return kStages.at(name);
}

Script read_amber_script(std::string_view text, const std::filesystem::path& folder) {
  AmberReader reader{Tokens(text), folder};
  while (reader.tokens.skip_lines()) {
    if (const auto declaration = kDeclarations.find(reader.tokens.peek()); declaration != kDeclarations.end()) {
      reader.tokens.word();
      declaration->second(reader);
      reader.tokens.expect_line_end();
    } else {
      read_command(reader, reader.script.commands);
    }
  }
  return std::move(reader.script);
}

}  // namespace kiln::cts
