// Sizes depend on each other, which sets the order: files are read first; images give the frame; the frame or the
// arrays give the workgroups; and those give the length of the arrays that nobody sized.
#include "cli/run/workload.h"

#include <fmt/format.h>

#include "cli/run/images/images.h"
#include "cli/run/images/layers.h"
#include "cli/run/images/samplers.h"
#include "cli/run/inputs/buffers.h"
#include "cli/run/inputs/geometry.h"
#include "cli/run/inputs/wanted_outputs.h"

namespace kiln::cli::run {
namespace {

using Kind = Variable::Kind;

constexpr VkExtent2D kDefaultFrame = {256, 256};
constexpr uint64_t kLengthForDraws = 1024;
constexpr uint64_t kMostGroups = 65535;

/// An image and a sampler on one binding are how HLSL spells a combined image sampler.
VkDescriptorType descriptor_of(const Interface& interface, const Variable& chosen) {
  VkDescriptorType type = chosen.descriptor;
  for (const Variable& other : interface.variables) {
    if (other.memory != chosen.memory || other.descriptor == chosen.descriptor || !other.access.is_used) continue;
    if (std::max(other.descriptor, chosen.descriptor) > VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE) {
      bad_input(fmt::format("'{}' and '{}' are different kinds of resource on one binding, {}", chosen.name(),
                            other.name(), chosen.names.back()));
    }
    type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  }
  return type;
}

class WorkloadBuilder {
 public:
  WorkloadBuilder(const Program& program, const RunSettings& settings, DataFiles& files)
      : program_(program),
        interface_(program.interface),
        settings_(settings),
        files_(files),
        cells_(make_cells(interface_, program.requests)),
        buffers_(interface_, cells_, files) {}

  Workload build() {
    check_settings();
    add_stages();
    if (!settings_.mesh.empty()) mesh_ = files_.read_mesh(settings_.mesh);
    for (const Cell& cell : cells_) {
      if (cell.variable->has_texels()) layers_[&cell] = load_layers(cell, files_);
    }
    choose_frame();
    // If the frame is too large, the file that it came from is the one to blame.
    for (const bool has_file : {true, false}) {
      for (const Cell& cell : cells_) {
        const bool is_pending = cell.variable->kind == Kind::Image && !ids_.contains(&cell);
        if (is_pending && layers_[&cell].has_value() == has_file) add_image(cell);
      }
    }
    if (program_.is_compute()) choose_groups();
    for (const Cell& cell : cells_) {
      if (cell.variable->kind == Kind::TexelBuffer) add_image(cell);
      if (cell.variable->has_members()) add_buffer(cell);
      if (cell.variable->is_target()) add_target(cell);
      if (cell.variable->has_descriptor()) add_descriptors(cell);
      if (ids_.contains(&cell)) add_outputs(interface_, cell, ids_[&cell], workload_);
    }
    workload_.draw = {.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, .count = 3};
    if (has_vertex_shader()) add_geometry(program_, settings_, mesh_, files_, workload_);
    return std::move(workload_);
  }

 private:
  cts::Pipeline& pipeline() { return workload_.script.pipelines[0]; }

  [[nodiscard]] bool has_vertex_shader() const {
    return !program_.is_compute() && !program_.shaders.front().is_generated;
  }

  void check_settings() const {
    if (settings_.groups && !program_.is_compute()) bad_input("--groups needs a compute shader");
    const bool shapes_draw = !settings_.mesh.empty() || !settings_.indices.empty() || settings_.vertices ||
                             settings_.instances != 1 || settings_.topology || settings_.patch_points;
    if (shapes_draw && !has_vertex_shader())
      bad_input("--mesh, --indices, --vertices, --instances, --topology and --patch need a vertex shader");
  }

  void add_stages() {
    workload_.notes = program_.notes;
    workload_.clear.color = settings_.background;
    workload_.script.pipelines = {{.is_compute = program_.is_compute()}};
    for (const Shader& shader : program_.shaders) {
      const auto bit = static_cast<VkShaderStageFlagBits>(stage_bit(shader.stage));
      pipeline().stages[bit] = {static_cast<cts::ShaderId>(workload_.modules.size()), shader.entry_point};
      workload_.modules.push_back(shader.words);
    }
  }

  /// The textures of a mesh say nothing about the frame.
  void choose_frame() {
    std::optional<VkExtent2D> frame;
    if (settings_.size) frame = {(*settings_.size)[0], (*settings_.size)[1]};
    for (const auto& [cell, layers] : layers_) {
      if (frame || mesh_ || !layers || cell->variable->image.view_type != VK_IMAGE_VIEW_TYPE_2D) continue;
      frame = {static_cast<uint32_t>(layers->shape[2]), static_cast<uint32_t>(layers->shape[1])};
    }
    workload_.size = pipeline().size = frame.value_or(kDefaultFrame);
  }

  void add_image(const Cell& cell) {
    MadeImage made = make_image(cell, std::exchange(layers_[&cell], {}), workload_.size, open_length_, files_);
    const cts::BufferId id = ids_[&cell] = workload_.script.add(std::move(made.buffer));
    if (made.default_contents.empty()) return;
    workload_.made_up.insert(id);
    if (cell.access.is_used && !(cell.is_output() && !cell.access.reads))
      workload_.notes.push_back(fmt::format("{}: {}, {}", cell.name, made.default_contents, spell_extent(id)));
  }

  [[nodiscard]] Extent extent_of(cts::BufferId id) const {
    const cts::Buffer& image = workload_.script.buffers[id];
    return {image.extent.width, image.extent.height, image.extent.depth * image.layers};
  }

  [[nodiscard]] std::string spell_extent(cts::BufferId id) const {
    const Extent extent = extent_of(id);
    return fmt::format("{}", fmt::join(std::span(extent).first(extent[2] == 1 ? 2 : 3), "x"));
  }

  /// What a dispatch is likely meant to cover: an image that it writes, its arrays, or an image that it was given.
  [[nodiscard]] const Cell* find_covered_image(bool has_arrays) const {
    const auto worth = [&](const Cell& cell) {
      if (cell.variable->kind != Kind::Image) return 0;
      if (cell.access.writes) return cell.is_output() ? 3 : 2;
      return has_arrays || workload_.made_up.contains(ids_.at(&cell)) ? 0 : 1;
    };
    const auto best = std::ranges::max_element(cells_, {}, worth);
    return best != cells_.end() && worth(*best) != 0 ? &*best : nullptr;
  }

  void choose_groups() {
    uint64_t longest = buffers_.longest_array();
    for (const auto& [cell, layers] : layers_) {
      if (layers) longest = std::max(longest, layers->shape[2]);  // Only texel buffers are left.
    }
    const Cell* image = find_covered_image(longest != 0);
    const Extent covered = image ? extent_of(ids_.at(image)) : Extent{std::max<uint32_t>(longest, 1), 1, 1};
    double invocations = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      const uint64_t local = std::max(interface_.local_size[axis], 1U);
      const uint64_t groups = settings_.groups ? (*settings_.groups)[axis] : (covered[axis] + local - 1) / local;
      if (groups > kMostGroups)
        bad_input(fmt::format("the data needs {} workgroups in a row, and the limit is {}; see --groups", groups,
                              kMostGroups));
      workload_.groups[axis] = static_cast<uint32_t>(groups);
      invocations *= static_cast<double>(groups * local);
    }
    open_length_ = longest != 0 && !image ? longest : static_cast<uint64_t>(std::min<double>(invocations, UINT32_MAX));
    if (settings_.groups) return;
    const std::string reason = image     ? ", which covers " + image->name
                               : longest ? ", which covers the longest array"
                                         : "";
    workload_.notes.push_back(fmt::format("--groups {}{}", fmt::join(workload_.groups, ","), reason));
  }

  void add_buffer(const Cell& cell) {
    const VkExtent2D frame = workload_.size;
    if (mesh_ && !projection_)
      projection_ = framing_projection(*mesh_, static_cast<float>(frame.width) / static_cast<float>(frame.height));
    ids_[&cell] = buffers_.add(cell, {false, interface_.uses_addresses, open_length_, frame, projection_}, workload_);
    if (cell.variable->kind == Kind::PushConstants) pipeline().push_constants = ids_[&cell];
  }

  void add_target(const Cell& cell) {
    if (cell.variable->kind == Kind::Output) {
      // Outputs that have the components of one location between them share its target.
      const auto [color, is_new] = pipeline().colors.try_emplace(cell.variable->channels[0].location);
      if (is_new) color->second.buffer = workload_.script.add(make_target(cell, workload_.size));
      ids_[&cell] = color->second.buffer;
    } else if (has_vertex_shader() || cell.is_output()) {
      pipeline().depth_stencil = ids_[&cell] = workload_.script.add(make_target(cell, workload_.size));
      VkPipelineDepthStencilStateCreateInfo& depth = pipeline().state.depth;
      depth.depthTestEnable = depth.depthWriteEnable = VK_TRUE;
      depth.depthCompareOp = VK_COMPARE_OP_LESS_OR_EQUAL;
    }
  }

  void add_descriptors(const Cell& cell) {
    cts::Binding& binding = pipeline().bindings[cell.variable->slot];
    binding.type = descriptor_of(interface_, *cell.variable);
    cts::Descriptor descriptor;
    if (ids_.contains(&cell)) descriptor.buffer = ids_[&cell];
    if (binding.type == VK_DESCRIPTOR_TYPE_SAMPLER || binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
      descriptor.sampler = workload_.script.samplers.size();
      const cts::Layout* format = descriptor.buffer ? &workload_.script.buffers[*descriptor.buffer].layout : nullptr;
      workload_.script.samplers.push_back(make_sampler(cell, format));
    }
    binding.elements.resize(std::max<size_t>(binding.elements.size(), cell.elements.back() + 1));
    for (const uint32_t element : cell.elements) binding.elements[element] = descriptor;
  }

  const Program& program_;
  const Interface& interface_;
  const RunSettings& settings_;
  DataFiles& files_;
  const std::vector<Cell> cells_;
  Buffers buffers_;
  std::optional<Mesh> mesh_;
  std::optional<std::array<float, 16>> projection_;
  std::map<const Cell*, std::optional<Array>> layers_;
  std::map<const Cell*, cts::BufferId> ids_;
  uint64_t open_length_ = kLengthForDraws;
  Workload workload_;
};

}  // namespace

Workload make_workload(const Program& program, const RunSettings& settings, DataFiles& files) {
  return WorkloadBuilder(program, settings, files).build();
}

}  // namespace kiln::cli::run
