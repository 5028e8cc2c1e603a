// AmberScript's PIPELINE and DERIVE_PIPELINE blocks.
#include "cts/script/amber_reader.h"
#include "cts/script/enumerants.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

void read_specialization(Tokens& tokens, StageUse& use) {
  const uint32_t id = tokens.integer();
  tokens.expect("AS");
  const std::optional<DataType> type = amber_type(tokens.word());
  if (!type || type->bits != 32 || type->rows != 1) tokens.fail("a specialization constant must be a 32-bit scalar");
  Field{0, 32, type->numeric}.store(reinterpret_cast<uint8_t*>(&use.specialization[id]), tokens.number());
}

void read_attach(AmberReader& reader, Pipeline& pipeline) {
  Tokens& tokens = reader.tokens;
  StageUse use{reader.shaders.read(tokens)};
  const VkShaderStageFlagBits stage =
      tokens.accept("TYPE") ? read_stage(tokens) : reader.script.shaders[use.shader].stage;
  if (stage == VK_SHADER_STAGE_ALL) tokens.fail("a multi shader needs a TYPE");
  if (pipeline.is_compute != (stage == VK_SHADER_STAGE_COMPUTE_BIT)) tokens.fail("the pipeline has no such stage");
  if (tokens.accept("ENTRY_POINT")) use.entry_point = tokens.word();
  while (tokens.accept("SPECIALIZE")) read_specialization(tokens, use);
  pipeline.stages[stage] = std::move(use);
}

StageUse& read_attached_shader(AmberReader& reader, Pipeline& pipeline) {
  const ShaderId shader = reader.shaders.read(reader.tokens);
  for (auto& [stage, use] : pipeline.stages) {
    if (use.shader == shader) return use;
  }
  reader.tokens.fail("the shader is not attached");
}

void read_optimization(AmberReader& reader, Pipeline& pipeline) {
  StageUse& use = read_attached_shader(reader, pipeline);
  use.optimizer_flags.clear();
  while (reader.tokens.in_block()) use.optimizer_flags.emplace_back(reader.tokens.word());
}

void read_subgroup(AmberReader& reader, Pipeline& pipeline) {
  Tokens& tokens = reader.tokens;
  StageUse& use = read_attached_shader(reader, pipeline);
  const auto read_flag = [&](uint32_t flag) { use.flags = read_switch(tokens) ? use.flags | flag : use.flags & ~flag; };
  while (tokens.in_block()) {
    if (tokens.accept("FULLY_POPULATED")) {
      read_flag(VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT);
    } else if (tokens.accept("VARYING_SIZE")) {
      read_flag(VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT);
    } else {
      tokens.expect("REQUIRED_SIZE");
      use.subgroup_size = tokens.accept("MIN")   ? StageUse::kSmallestSubgroup
                          : tokens.accept("MAX") ? StageUse::kLargestSubgroup
                                                 : tokens.integer();
    }
  }
}

void read_labelled(Tokens& tokens, std::string_view label, float& value) {
  tokens.expect(label);
  value = tokens.real();
}

void read_depth(AmberReader& reader, Pipeline& pipeline) {
  Tokens& tokens = reader.tokens;
  VkPipelineDepthStencilStateCreateInfo& depth = pipeline.state.depth;
  VkPipelineRasterizationStateCreateInfo& raster = pipeline.state.raster;
  while (tokens.in_block()) {
    if (tokens.accept("BOUNDS")) {
      // As in Amber, giving bounds does not turn their test on.
      read_labelled(tokens, "min", depth.minDepthBounds);
      read_labelled(tokens, "max", depth.maxDepthBounds);
    } else if (tokens.accept("BIAS")) {
      raster.depthBiasEnable = VK_TRUE;
      read_labelled(tokens, "constant", raster.depthBiasConstantFactor);
      read_labelled(tokens, "clamp", raster.depthBiasClamp);
      read_labelled(tokens, "slope", raster.depthBiasSlopeFactor);
    } else if (!read_switch_option(tokens, "TEST", depth.depthTestEnable) &&
               !read_switch_option(tokens, "WRITE", depth.depthWriteEnable) &&
               !read_switch_option(tokens, "CLAMP", raster.depthClampEnable) &&
               !read_option(tokens, "COMPARE_OP", depth.depthCompareOp)) {
      tokens.fail_unknown("depth setting", tokens.word());
    }
  }
}

void read_stencil_face(Tokens& tokens, VkBool32& enable, VkStencilOpState& face) {
  while (tokens.in_block()) {
    if (!read_switch_option(tokens, "TEST", enable) && !read_option(tokens, "FAIL_OP", face.failOp) &&
        !read_option(tokens, "PASS_OP", face.passOp) && !read_option(tokens, "DEPTH_FAIL_OP", face.depthFailOp) &&
        !read_option(tokens, "COMPARE_OP", face.compareOp) && !read_option(tokens, "COMPARE_MASK", face.compareMask) &&
        !read_option(tokens, "WRITE_MASK", face.writeMask) && !read_option(tokens, "REFERENCE", face.reference)) {
      tokens.fail_unknown("stencil setting", tokens.word());
    }
  }
}

void read_stencil(AmberReader& reader, Pipeline& pipeline) {
  VkPipelineDepthStencilStateCreateInfo& depth = pipeline.state.depth;
  const std::string_view face = reader.tokens.word();
  if (face != "front" && face != "back" && face != "front_and_back") reader.tokens.fail_unknown("face", face);
  Tokens again = reader.tokens;
  read_stencil_face(reader.tokens, depth.stencilTestEnable, face == "back" ? depth.back : depth.front);
  if (face == "front_and_back") read_stencil_face(again, depth.stencilTestEnable, depth.back);
}

void read_blend(AmberReader& reader, Pipeline& pipeline) {
  Tokens& tokens = reader.tokens;
  VkPipelineColorBlendAttachmentState& blend = pipeline.state.blend;
  blend.blendEnable = VK_TRUE;
  while (tokens.in_block()) {
    if (!read_option(tokens, "SRC_COLOR_FACTOR", blend.srcColorBlendFactor) &&
        !read_option(tokens, "DST_COLOR_FACTOR", blend.dstColorBlendFactor) &&
        !read_option(tokens, "SRC_ALPHA_FACTOR", blend.srcAlphaBlendFactor) &&
        !read_option(tokens, "DST_ALPHA_FACTOR", blend.dstAlphaBlendFactor) &&
        !read_option(tokens, "COLOR_OP", blend.colorBlendOp) && !read_option(tokens, "ALPHA_OP", blend.alphaBlendOp)) {
      tokens.fail_unknown("blend setting", tokens.word());
    }
  }
}

void read_viewport(AmberReader& reader, Pipeline& pipeline) {
  Tokens& tokens = reader.tokens;
  VkViewport viewport{.x = tokens.real(), .y = tokens.real(), .maxDepth = 1};
  read_labelled(tokens, "SIZE", viewport.width);
  viewport.height = tokens.real();
  while (read_option(tokens, "MIN_DEPTH", viewport.minDepth) || read_option(tokens, "MAX_DEPTH", viewport.maxDepth)) {
  }
  pipeline.viewport = viewport;
}

void read_vertex_data(AmberReader& reader, Pipeline& pipeline) {
  Tokens& tokens = reader.tokens;
  const BufferId buffer = reader.buffers.read(tokens);
  VertexInput input{buffer, reader.script.buffers[buffer].layout};
  tokens.expect("LOCATION");
  const uint32_t location = tokens.integer();
  do {
    if (tokens.accept("FORMAT")) input.layout = read_format(tokens);
  } while (read_option(tokens, "RATE", input.rate) || read_option(tokens, "OFFSET", input.offset) ||
           read_option(tokens, "STRIDE", input.stride));
  if (input.layout.format == VK_FORMAT_UNDEFINED) tokens.fail("the vertex data has no format");
  if (input.stride == 0) input.stride = input.layout.size;
  pipeline.vertex_inputs[location] = std::move(input);
}

/// Reads the slot of a binding, and the settings after it, which list a value for each element.
void read_descriptor_place(Tokens& tokens, Pipeline& pipeline, Binding binding) {
  Slot slot;
  tokens.expect("DESCRIPTOR_SET");
  slot.set = tokens.integer();
  tokens.expect("BINDING");
  slot.binding = tokens.integer();
  while (!tokens.peek().empty()) {
    const std::string_view key = tokens.word();
    const uint32_t mip_level = key == "BASE_MIP_LEVEL" ? tokens.integer() : 0;
    for (Descriptor& element : binding.elements) {
      if (key == "BASE_MIP_LEVEL") {
        element.base_mip_level = mip_level;
      } else if (key == "OFFSET") {
        element.dynamic_offset = tokens.integer();
      } else if (key == "DESCRIPTOR_OFFSET") {
        element.offset = tokens.integer();
      } else if (key == "DESCRIPTOR_RANGE") {
        element.range = tokens.accept("-1") ? VK_WHOLE_SIZE : tokens.integer();
      } else if (key == "STALE") {
        element.is_stale = tokens.integer() != 0;
      } else {
        tokens.fail_unknown("binding setting", key);
      }
    }
  }
  pipeline.bindings.insert_or_assign(slot, std::move(binding));
}

void read_buffer_descriptors(AmberReader& reader, Pipeline& pipeline, std::span<const BufferId> buffers) {
  static const std::map<std::string_view, VkDescriptorType> kTypes = {
      {"uniform", VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER},
      {"storage", VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
      {"uniform_dynamic", VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC},
      {"storage_dynamic", VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC},
      {"uniform_texel_buffer", VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER},
      {"storage_texel_buffer", VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER},
      {"storage_image", VK_DESCRIPTOR_TYPE_STORAGE_IMAGE},
      {"sampled_image", VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE},
      {"combined_image_sampler", VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER}};
  Tokens& tokens = reader.tokens;
  const std::string_view name = tokens.word();
  if (!kTypes.contains(name)) tokens.fail_unknown("buffer type", name);
  Binding binding{kTypes.at(name)};
  std::optional<SamplerId> sampler;
  if (binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
    tokens.expect("SAMPLER");
    sampler = reader.samplers.read(tokens);
  }
  for (BufferId buffer : buffers) binding.elements.push_back({buffer, sampler});
  read_descriptor_place(tokens, pipeline, std::move(binding));
}

void read_buffer_binding(AmberReader& reader, Pipeline& pipeline) {
  Tokens& tokens = reader.tokens;
  std::vector<BufferId> buffers = {reader.buffers.read(tokens)};
  while (!tokens.accept("AS")) buffers.push_back(reader.buffers.read(tokens));
  if (tokens.accept("color")) {
    tokens.expect("LOCATION");
    Attachment& color = pipeline.colors[tokens.integer()] = {buffers[0]};
    read_option(tokens, "BASE_MIP_LEVEL", color.mip_level);
  } else if (tokens.accept("depth_stencil")) {
    pipeline.depth_stencil = buffers[0];
  } else if (tokens.accept("resolve")) {
    pipeline.resolves.push_back(buffers[0]);
  } else if (tokens.accept("push_constant")) {
    pipeline.push_constants = buffers[0];
  } else {
    read_buffer_descriptors(reader, pipeline, buffers);
  }
}

void read_bind(AmberReader& reader, Pipeline& pipeline) {
  Tokens& tokens = reader.tokens;
  const std::string_view kind = tokens.word();
  if (kind == "BUFFER" || kind == "BUFFER_ARRAY") return read_buffer_binding(reader, pipeline);
  if (kind != "SAMPLER" && kind != "SAMPLER_ARRAY") tokens.fail_unknown("kind of binding", kind);
  Binding binding{VK_DESCRIPTOR_TYPE_SAMPLER};
  do {
    binding.elements.push_back({.sampler = reader.samplers.read(tokens)});
  } while (tokens.peek() != "DESCRIPTOR_SET");
  read_descriptor_place(tokens, pipeline, std::move(binding));
}

const std::map<std::string_view, void (*)(AmberReader&, Pipeline&)> kSettings = {
    {"ATTACH", read_attach},
    {"BIND", read_bind},
    {"BLEND", read_blend},
    {"DEPTH", read_depth},
    {"FRAMEBUFFER_SIZE",
     [](AmberReader& reader, Pipeline& pipeline) {
       pipeline.size = {reader.tokens.integer(), reader.tokens.integer()};
     }},
    {"INDEX_DATA",
     [](AmberReader& reader, Pipeline& pipeline) { pipeline.indices = reader.buffers.read(reader.tokens); }},
    {"PATCH_CONTROL_POINTS",
     [](AmberReader& reader, Pipeline& pipeline) { read_into(reader.tokens, pipeline.state.patch_control_points); }},
    {"POLYGON_MODE",
     [](AmberReader& reader, Pipeline& pipeline) { read_into(reader.tokens, pipeline.state.raster.polygonMode); }},
    {"SHADER_OPTIMIZATION", read_optimization},
    {"STENCIL", read_stencil},
    {"SUBGROUP", read_subgroup},
    {"VERTEX_DATA", read_vertex_data},
    {"VIEWPORT", read_viewport},
};

/// A pipeline without a colour attachment draws to a buffer called `framebuffer`.
BufferId default_target(AmberReader& reader) {
  if (const BufferId* declared = reader.buffers.find("framebuffer")) return *declared;
  const BufferId buffer = reader.script.add({"framebuffer", *format_layout("B8G8R8A8_UNORM")});
  reader.buffers.declare(reader.tokens, "framebuffer", buffer);
  return buffer;
}

void read_block(AmberReader& reader, std::string_view name, Pipeline pipeline) {
  Tokens& tokens = reader.tokens;
  while (tokens.in_block()) {
    const std::string_view key = tokens.word();
    if (!kSettings.contains(key)) tokens.fail_unknown("pipeline setting", key);
    kSettings.at(key)(reader, pipeline);
    tokens.expect_line_end();
  }
  if (!pipeline.is_compute && pipeline.colors.empty()) pipeline.colors[0] = {default_target(reader)};
  reader.script.size_attachments(pipeline);
  reader.pipelines.declare(tokens, name, static_cast<PipelineId>(reader.script.pipelines.size()));
  reader.script.pipelines.push_back(std::move(pipeline));
}

}  // namespace

void read_pipeline(AmberReader& reader) {
  const std::string_view type = reader.tokens.word();
  if (type == "ray_tracing") unsupported("ray tracing");
  if (type != "compute" && type != "graphics") reader.tokens.fail_unknown("pipeline type", type);
  read_block(reader, reader.tokens.word(), {.is_compute = type == "compute"});
}

void read_derived_pipeline(AmberReader& reader) {
  const std::string_view name = reader.tokens.word();
  reader.tokens.expect("FROM");
  read_block(reader, name, reader.script.pipelines[reader.pipelines.read(reader.tokens)]);
}

}  // namespace kiln::cts
