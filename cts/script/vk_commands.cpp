// The commands of VkScript's [test] section.
#include <algorithm>

#include "cts/script/enumerants.h"
#include "cts/script/vk_script_reader.h"

namespace kiln::cts {
namespace {

bool read_stencil_setting(Tokens& tokens, const std::string& prefix, VkStencilOpState& face) {
  return read_option(tokens, prefix + "failOp", face.failOp) || read_option(tokens, prefix + "passOp", face.passOp) ||
         read_option(tokens, prefix + "depthFailOp", face.depthFailOp) ||
         read_option(tokens, prefix + "compareOp", face.compareOp) ||
         read_option(tokens, prefix + "compareMask", face.compareMask) ||
         read_option(tokens, prefix + "writeMask", face.writeMask) ||
         read_option(tokens, prefix + "reference", face.reference);
}

bool read_depth_setting(Tokens& tokens, VkPipelineDepthStencilStateCreateInfo& depth) {
  return read_switch_option(tokens, "depthTestEnable", depth.depthTestEnable) ||
         read_switch_option(tokens, "depthWriteEnable", depth.depthWriteEnable) ||
         read_switch_option(tokens, "depthBoundsTestEnable", depth.depthBoundsTestEnable) ||
         read_switch_option(tokens, "stencilTestEnable", depth.stencilTestEnable) ||
         read_option(tokens, "depthCompareOp", depth.depthCompareOp) ||
         read_option(tokens, "minDepthBounds", depth.minDepthBounds) ||
         read_option(tokens, "maxDepthBounds", depth.maxDepthBounds) ||
         read_stencil_setting(tokens, "front.", depth.front) || read_stencil_setting(tokens, "back.", depth.back);
}

bool read_raster_setting(Tokens& tokens, VkPipelineRasterizationStateCreateInfo& raster) {
  if (tokens.accept("cullMode")) {
    raster.cullMode = read_cull_mode(tokens);
    return true;
  }
  return read_switch_option(tokens, "depthClampEnable", raster.depthClampEnable) ||
         read_switch_option(tokens, "rasterizerDiscardEnable", raster.rasterizerDiscardEnable) ||
         read_switch_option(tokens, "depthBiasEnable", raster.depthBiasEnable) ||
         read_option(tokens, "polygonMode", raster.polygonMode) || read_option(tokens, "frontFace", raster.frontFace) ||
         read_option(tokens, "depthBiasConstantFactor", raster.depthBiasConstantFactor) ||
         read_option(tokens, "depthBiasClamp", raster.depthBiasClamp) ||
         read_option(tokens, "depthBiasSlopeFactor", raster.depthBiasSlopeFactor) ||
         read_option(tokens, "lineWidth", raster.lineWidth);
}

bool read_blend_setting(Tokens& tokens, VkPipelineColorBlendAttachmentState& blend) {
  if (tokens.accept("colorWriteMask")) {
    blend.colorWriteMask = read_color_mask(tokens);
    return true;
  }
  return read_switch_option(tokens, "blendEnable", blend.blendEnable) ||
         read_option(tokens, "srcColorBlendFactor", blend.srcColorBlendFactor) ||
         read_option(tokens, "dstColorBlendFactor", blend.dstColorBlendFactor) ||
         read_option(tokens, "srcAlphaBlendFactor", blend.srcAlphaBlendFactor) ||
         read_option(tokens, "dstAlphaBlendFactor", blend.dstAlphaBlendFactor) ||
         read_option(tokens, "colorBlendOp", blend.colorBlendOp) ||
         read_option(tokens, "alphaBlendOp", blend.alphaBlendOp);
}

bool read_setting(Tokens& tokens, FixedFunction& state) {
  if (tokens.accept("patch")) {
    tokens.expect("parameter");
    return read_option(tokens, "vertices", state.patch_control_points);
  }
  VkPrimitiveTopology overridden_by_every_draw{};
  return read_depth_setting(tokens, state.depth) || read_raster_setting(tokens, state.raster) ||
         read_blend_setting(tokens, state.blend) || read_option(tokens, "topology", overridden_by_every_draw) ||
         read_switch_option(tokens, "primitiveRestartEnable", state.primitive_restart) ||
         read_switch_option(tokens, "logicOpEnable", state.logic_op_enable) ||
         read_option(tokens, "logicOp", state.logic_op);
}

class CommandReader {
 public:
  CommandReader(VkScriptReader& reader, Tokens& tokens)
      : script_(reader.script), pipeline_(reader.pipeline), tokens_(tokens) {}

  void read_all() {
    while (tokens_.skip_lines()) {
      line_ = tokens_.line();
      read_command();
      tokens_.expect_line_end();
    }
    for (const auto& [id, count] : declared_counts_)
      grow(id, size_t{count} * element_sizes_.emplace(id, 1).first->second);
    // Every pipeline sees every buffer, even one that a later command is the first to name.
    for (Pipeline& pipeline : script_.pipelines) {
      pipeline.bindings = pipeline_.bindings;
      pipeline.push_constants = pipeline_.push_constants;
    }
  }

 private:
  void read_command() {
    if (tokens_.accept("clear")) return read_clear();
    if (tokens_.accept("draw")) return tokens_.accept("rect") ? read_draw_rectangle() : read_draw_arrays();
    if (tokens_.accept("ssbo")) return read_storage_buffer();
    if (tokens_.accept("uniform")) return read_uniform();
    if (tokens_.peek() == "probe" || tokens_.peek() == "relative") return read_probe();
    if (const auto stage = accept_vk_stage(tokens_)) return read_stage_command(*stage);
    if (tokens_.accept("tolerance")) {
      tolerances_ = read_tolerances(tokens_);
    } else if (read_setting(tokens_, pipeline_.state)) {
      snapshots_.clear();
    } else {
      tokens_.fail_unknown("command", tokens_.word());
    }
  }

  template <typename Action>
  void add(Action action) {
    script_.commands.push_back({line_, std::move(action)});
  }

  PipelineId snapshot(bool is_compute) {
    const auto [entry, is_new] = snapshots_.emplace(is_compute, script_.pipelines.size());
    if (is_new) {
      Pipeline& copy = script_.pipelines.emplace_back(is_compute ? Pipeline{true, pipeline_.stages} : pipeline_);
      std::erase_if(copy.stages,
                    [&](const auto& stage) { return (stage.first == VK_SHADER_STAGE_COMPUTE_BIT) != is_compute; });
    }
    return entry->second;
  }

  void read_stage_command(VkShaderStageFlagBits stage) {
    if (!pipeline_.stages.contains(stage)) tokens_.fail("the script has no shader for this stage");
    if (stage == VK_SHADER_STAGE_COMPUTE_BIT && tokens_.at_number()) {
      return add(Dispatch{snapshot(true), {tokens_.integer(), tokens_.integer(), tokens_.integer()}});
    }
    tokens_.expect("entrypoint");
    pipeline_.stages[stage].entry_point = tokens_.word();
    snapshots_.clear();
  }

  void read_clear() {
    if (tokens_.accept("color")) {
      for (float& channel : clear_.color) channel = tokens_.real();
    } else if (!read_option(tokens_, "depth", clear_.depth_stencil.depth) &&
               !read_option(tokens_, "stencil", clear_.depth_stencil.stencil)) {
      clear_.pipeline = snapshot(false);
      add(clear_);
    }
  }

  void read_draw_rectangle() {
    bool in_pixels = tokens_.accept("ortho");
    const bool is_patch = tokens_.accept("patch");
    in_pixels |= tokens_.accept("ortho");
    const Rectangle area{tokens_.real(), tokens_.real(), tokens_.real(), tokens_.real()};
    Draw draw = draw_rectangle(script_, snapshot(false), in_pixels ? area.from_pixels(pipeline_.size) : area);
    if (is_patch) draw.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    add(draw);
  }

  void read_draw_arrays() {
    tokens_.expect("arrays");
    Draw draw{snapshot(false)};
    draw.indexed = tokens_.accept("indexed");
    const bool is_instanced = tokens_.accept("instanced");
    draw.indexed |= tokens_.accept("indexed");
    if (draw.indexed && !pipeline_.indices) tokens_.fail("the script has no indices");
    read_into(tokens_, draw.topology);
    draw.first_vertex = tokens_.integer();
    draw.count = tokens_.integer();
    if (is_instanced && tokens_.at_number()) draw.instances = tokens_.integer();
    add(draw);
  }

  BufferId add_byte_buffer(std::string name) { return script_.add({std::move(name), *format_layout("R8_UINT")}); }

  void grow(BufferId id, size_t size) {
    check_size(static_cast<double>(size));
    script_.buffers[id].elements = std::max(script_.buffers[id].elements, size);
  }

  /// Reads `binding` or `set:binding`.
  Slot read_slot() {
    const uint32_t first = tokens_.integer();
    return tokens_.accept(":") ? Slot{first, tokens_.integer()} : Slot{0, first};
  }

  BufferId read_bound_buffer(VkDescriptorType type) {
    const Slot slot = read_slot();
    const auto [entry, is_new] = pipeline_.bindings.emplace(slot, Binding{type});
    if (is_new) {
      entry->second.elements = {{add_byte_buffer(std::to_string(slot.set) + ":" + std::to_string(slot.binding))}};
    }
    return *entry->second.elements[0].buffer;
  }

  Layout read_type(Packing packing) {
    const std::string_view name = tokens_.word();
    const std::optional<DataType> type = glsl_type(name);
    if (!type) tokens_.fail_unknown("data type", name);
    return type_layout(*type, packing);
  }

  void read_write(BufferId buffer, Packing packing) {
    const Layout layout = read_type(packing);
    Write write{buffer, tokens_.integer(), layout.pack(tokens_.numbers())};
    element_sizes_.emplace(buffer, layout.size);
    grow(buffer, write.offset + write.bytes.size());
    // Another value may live in the padding after the last element.
    write.bytes.resize(write.bytes.size() - layout.size +
                       (layout.fields.back().bit_offset + layout.fields.back().bits) / 8);
    add(std::move(write));
  }

  void read_storage_buffer() {
    const BufferId buffer = read_bound_buffer(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
    if (tokens_.accept("subdata")) return read_write(buffer, Packing::Std430);
    declared_counts_[buffer] = tokens_.integer();
  }

  void read_uniform() {
    if (tokens_.accept("ubo")) return read_write(read_bound_buffer(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER), Packing::Std140);
    if (!pipeline_.push_constants) pipeline_.push_constants = add_byte_buffer("push constants");
    read_write(*pipeline_.push_constants, Packing::Std430);
  }

  void read_buffer_probe() {
    constexpr std::string_view kComparisons[] = {"==", "!=", "<", "<=", ">", ">="};
    Layout layout = read_type(Packing::Std430);
    const auto binding = pipeline_.bindings.find(read_slot());
    if (binding == pipeline_.bindings.end()) tokens_.fail("no buffer has this binding");
    ExpectValues expect{*binding->second.elements[0].buffer, std::move(layout), tokens_.integer()};
    element_sizes_.emplace(expect.buffer, expect.layout.size);
    if (tokens_.accept("~=")) {
      expect.tolerances = tolerances_;
    } else {
      const auto* found = std::ranges::find(kComparisons, tokens_.peek());
      if (found == std::end(kComparisons)) tokens_.fail_unknown("comparison", tokens_.word());
      tokens_.word();
      expect.comparison = static_cast<Comparison>(found - kComparisons);
    }
    expect.values = tokens_.numbers();
    add(std::move(expect));
  }

  void read_probe() {
    const bool is_relative = tokens_.accept("relative");
    tokens_.expect("probe");
    if (tokens_.accept("ssbo")) return read_buffer_probe();
    const bool is_all = tokens_.accept("all");
    const bool is_rectangle = tokens_.accept("rect");
    const bool has_alpha = !tokens_.accept("rgb");
    if (has_alpha) tokens_.expect("rgba");
    const auto read_pixels = [&](uint32_t whole) {
      return static_cast<int32_t>(Number::of(tokens_.real() * static_cast<float>(is_relative ? whole : 1)).integer);
    };
    const auto [width, height] = pipeline_.size;
    ExpectPixels expect{
        pipeline_.colors[0].buffer, {{0, 0}, pipeline_.size}, std::vector<double>(has_alpha ? 4 : 3), tolerances_};
    if (!is_all) expect.area = {{read_pixels(width), read_pixels(height)}, {1, 1}};
    if (is_rectangle) {
      expect.area.extent = {static_cast<uint32_t>(read_pixels(width)), static_cast<uint32_t>(read_pixels(height))};
    }
    for (double& channel : expect.color) channel = tokens_.real();
    add(std::move(expect));
  }

  Script& script_;
  Pipeline& pipeline_;
  Tokens& tokens_;
  uint32_t line_ = 0;
  Clear clear_;
  std::vector<Tolerance> tolerances_;
  std::map<bool, PipelineId> snapshots_;  // Of the present state, by whether they are for compute.
  // `ssbo BINDING SIZE` counts elements of the first type with which the buffer is written or probed.
  std::map<BufferId, uint32_t> declared_counts_;
  std::map<BufferId, uint32_t> element_sizes_;
};

}  // namespace

void read_vk_commands(VkScriptReader& reader, Tokens& tokens) { CommandReader(reader, tokens).read_all(); }

}  // namespace kiln::cts
