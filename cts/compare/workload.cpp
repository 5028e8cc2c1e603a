// Makes up a script from a pipeline's reflection. Sizes are small, so that a run takes milliseconds.
#include "cts/compare/workload.h"

#include <fmt/core.h>

#include <bit>

#include "cts/run/pipelines.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr uint32_t kImageSize = 32;
constexpr uint32_t kImageDepth = 4;  // And layers.
constexpr uint32_t kBufferBytes = 256 << 10;
constexpr uint32_t kBufferTexels = 4096;
constexpr uint32_t kDistinctElements = 4;  // The descriptors of an array repeat after this many.
constexpr uint32_t kPrimitives = 6;
constexpr uint32_t kPatches = 2;

Layout wide_format(Numeric numeric, uint32_t channels) {
  const char* suffix = numeric == Numeric::Sfloat ? "_SFLOAT" : numeric == Numeric::Sint ? "_SINT" : "_UINT";
  return *format_layout(std::string("R32G32B32A32", 3 * channels) + suffix);
}

// The R32, R32G32, ... formats lie in rows of three.
Layout wide_format(VkFormat format) {
  constexpr Numeric kRow[] = {Numeric::Uint, Numeric::Sint, Numeric::Sfloat};
  const uint32_t index = format - VK_FORMAT_R32_UINT;
  return wide_format(kRow[index % 3], index / 3 + 1);
}

Layout image_format(const ImageKind& kind) {
  if (!kind.format.empty()) return *format_layout(kind.format);
  return kind.is_depth ? *format_layout("D32_SFLOAT") : wide_format(kind.numeric, 4);
}

Buffer image_of(const ImageKind& kind, bool has_mips) {
  Buffer image{.layout = image_format(kind), .samples = kind.is_multisampled ? 4u : 1u, .view_type = kind.view_type};
  VkExtent3D extent{kImageSize, kImageSize, 1};
  switch (kind.view_type) {
    case VK_IMAGE_VIEW_TYPE_1D_ARRAY: image.layers = kImageDepth; [[fallthrough]];
    case VK_IMAGE_VIEW_TYPE_1D: image.image_type = VK_IMAGE_TYPE_1D, extent.height = 1; break;
    case VK_IMAGE_VIEW_TYPE_3D: image.image_type = VK_IMAGE_TYPE_3D, extent.depth = kImageDepth; break;
    case VK_IMAGE_VIEW_TYPE_2D_ARRAY: image.layers = kImageDepth; break;
    case VK_IMAGE_VIEW_TYPE_CUBE: image.layers = 6; break;
    case VK_IMAGE_VIEW_TYPE_CUBE_ARRAY: image.layers = 12; break;
    default: break;
  }
  image.set_extent(extent);
  if (has_mips && !kind.is_multisampled && !kind.is_depth) image.mip_levels = std::bit_width(kImageSize);
  return image;
}

VkSamplerCreateInfo sampler_for(const ImageKind& kind) {
  const bool filters = kind.numeric == Numeric::Sfloat;
  return {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
          .magFilter = filters ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
          .minFilter = filters ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
          .mipmapMode = filters ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
          .compareEnable = kind.is_depth,
          .compareOp = VK_COMPARE_OP_LESS,
          .maxLod = VK_LOD_CLAMP_NONE};
}

class Builder {
 public:
  explicit Builder(const Interface& interface) : interface_(interface) {}

  Workload build() {
    pipeline_.is_compute = interface_.stage_mask == VK_SHADER_STAGE_COMPUTE_BIT;
    for (const Interface::Stage& stage : interface_.stages) {
      pipeline_.stages[stage.stage] = {static_cast<ShaderId>(result_.modules.size()), stage.entry};
      add_module_requirements(result_.modules.emplace_back(stage.words), result_.script.requirements);
    }
    for (const auto& [set, bindings] : interface_.sets) {
      for (const auto& [number, binding] : bindings) add_binding({set, number}, binding);
    }
    if (interface_.push_bytes != 0)
      pipeline_.push_constants = add_block("push constants", Use::Parameters, interface_.push_block);
    if (interface_.uses_addresses) {
      result_.heap = add_texels(
          "the heap", Use::Heap,
          {.layout = wide_format(Numeric::Uint, 1), .elements = kHeapRegions * kBufferBytes / 4, .has_address = true},
          true);
    }
    if (!pipeline_.is_compute) {
      add_vertices();
      add_targets();
    }
    result_.script.pipelines = {pipeline_};
    add_state_requirements(result_.script, result_.script.requirements);
    return std::move(result_);
  }

 private:
  BufferId add_texels(std::string name, Use use, Buffer buffer, bool is_output) {
    Block block{.stride = buffer.layout.size};
    for (const Field& field : buffer.layout.fields) block.element.push_back({field});
    result_.memory.push_back({use, block, is_output && buffer.samples == 1});
    buffer.name = std::move(name);
    return result_.script.add(std::move(buffer));
  }

  BufferId add_block(std::string name, Use use, const Block& block) {
    const size_t bytes =
        block.head_bytes + (block.stride ? std::max(kBufferBytes / block.stride, 1u) * block.stride : 0);
    result_.memory.push_back({use, block, use == Use::Data});
    return result_.script.add(
        {.name = std::move(name), .layout = wide_format(Numeric::Uint, 1), .elements = (bytes + 15) / 16 * 4});
  }

  std::optional<BufferId> add_resource(const std::string& name, Slot slot, VkDescriptorType type) {
    switch (type) {
      case VK_DESCRIPTOR_TYPE_SAMPLER: return std::nullopt;
      case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER: return add_block(name, Use::Parameters, interface_.blocks.at(slot));
      case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: return add_block(name, Use::Data, interface_.blocks.at(slot));
      case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
      case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
        return add_texels(name, Use::Texture, image_of(interface_.images.at(slot), true), false);
      case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
        return add_texels(name, Use::Texture, image_of(interface_.images.at(slot), false), true);
      case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
      case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        return add_texels(name, Use::Texture,
                          {.layout = image_format(interface_.images.at(slot)), .elements = kBufferTexels},
                          type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER);
      default: unsupported(fmt::format("a descriptor of type {} at {}", static_cast<int>(type), name));
    }
  }

  void add_binding(Slot slot, const VkDescriptorSetLayoutBinding& declared) {
    const VkDescriptorType type = declared.descriptorType;
    std::optional<SamplerId> sampler;
    if (type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
      sampler = result_.script.samplers.size();
      result_.script.samplers.push_back(
          sampler_for(type == VK_DESCRIPTOR_TYPE_SAMPLER ? ImageKind{} : interface_.images.at(slot)));
    }
    std::vector<Descriptor> elements;
    for (uint32_t i = 0; i < declared.descriptorCount; ++i) {
      const std::string name = fmt::format("set {}, binding {}[{}]", slot.set, slot.binding, i);
      elements.push_back(i < kDistinctElements ? Descriptor{add_resource(name, slot, type), sampler}
                                               : elements[i - kDistinctElements]);
    }
    pipeline_.bindings[slot] = {type, std::move(elements)};
  }

  void add_vertices() {
    const bool has_patches = interface_.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    result_.draw = {.topology = interface_.topology,
                    .count = has_patches ? kPatches * interface_.patch_points : 3 * kPrimitives};
    pipeline_.state.patch_control_points = interface_.patch_points;
    for (const VkVertexInputAttributeDescription& attribute : interface_.attributes) {
      const Layout layout = wide_format(attribute.format);
      const BufferId buffer =
          add_texels("vertices", Use::Vertices, {.layout = layout, .elements = result_.draw.count}, false);
      pipeline_.vertex_inputs[attribute.location] = {buffer, layout, 0, layout.size};
    }
  }

  BufferId add_target(std::string name, Layout layout) {
    Buffer target{.layout = std::move(layout)};
    target.set_extent({kImageSize, kImageSize, 1});
    return add_texels(std::move(name), Use::Target, std::move(target), true);
  }

  void add_targets() {
    pipeline_.size = {kImageSize, kImageSize};
    for (uint32_t location = 0; location < interface_.colors.size(); ++location) {
      const VkFormat format = interface_.colors[location];
      if (format == VK_FORMAT_UNDEFINED) continue;
      // Halves are exported by the same instructions as 8-bit colours, and are not clamped.
      pipeline_.colors[location] = {
          add_target(fmt::format("colour {}", location),
                     format == VK_FORMAT_R8G8B8A8_UNORM ? *format_layout("R16G16B16A16_SFLOAT") : wide_format(format))};
    }
    pipeline_.depth_stencil = add_target("depth", *format_layout("D32_SFLOAT"));
    pipeline_.state.depth.depthTestEnable = pipeline_.state.depth.depthWriteEnable = VK_TRUE;
    pipeline_.state.raster.depthClampEnable = VK_TRUE;  // Or made-up transforms would lose most triangles.
  }

  const Interface& interface_;
  Pipeline pipeline_;
  Workload result_;
};

}  // namespace

Workload make_workload(const Interface& interface) { return Builder(interface).build(); }

}  // namespace kiln::cts
