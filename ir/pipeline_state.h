// What a pipeline's code depends on besides its shaders. Whatever is left out is inferred from the shaders.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace kiln {

/// A VkFormat, by its number.
enum class Format : uint32_t { Undefined = 0 };

/// But for the last, numbered as VkDescriptorType.
enum class DescriptorType : uint8_t {
  Sampler,
  CombinedImageSampler,
  SampledImage,
  StorageImage,
  UniformTexelBuffer,
  StorageTexelBuffer,
  UniformBuffer,
  StorageBuffer,
  UniformBufferDynamic,
  StorageBufferDynamic,
  InputAttachment,
  InlineUniformBlock,  // Its data lies in the set, and its count is in bytes.
};

/// Where a driver keeps a binding, in bytes. The offset counts from the set's start or, for a dynamic buffer, from the
/// push constant pointer or the dynamic buffer table.
struct DescriptorPlacement {
  uint32_t offset = 0;
  uint32_t stride = 0;
  uint32_t sampler_offset = 0;  // Of a combined image sampler's sampler, from the element's start.
};

using SamplerDescriptor = std::array<uint32_t, 4>;

struct DescriptorBinding {
  uint32_t set = 0;
  uint32_t binding = 0;
  DescriptorType type = DescriptorType::UniformBuffer;
  uint32_t count = 1;
  std::optional<DescriptorPlacement> placement;        // For all bindings of a set or for none.
  std::optional<SamplerDescriptor> immutable_sampler;  // Of every element. It is compiled in, and not loaded.
};

struct PipelineLayout {
  std::vector<DescriptorBinding> bindings;
  uint32_t push_constant_bytes = 0;
};

struct VertexAttribute {
  uint32_t location = 0;
  uint32_t binding = 0;
  Format format = Format::Undefined;
  uint32_t offset = 0;
  bool per_instance = false;
};

struct ColorTarget {
  Format format = Format::Undefined;  // Undefined: no attachment at this location.
  uint8_t write_mask = 0xf;
  bool blend = false;
};

/// The kind of primitive that is assembled from the vertices.
enum class Topology : uint8_t { Points, Lines, Triangles };

/// How a compute shader that reads the group counts gets them.
enum class GroupCounts : uint8_t {
  Used,     // A launch argument for each axis that it reads.
  All,      // Three in a row.
  Pointer,  // Two that hold their address.
};

struct PipelineState {
  std::optional<PipelineLayout> layout;
  std::optional<std::vector<VertexAttribute>> vertex_attributes;
  std::optional<std::vector<ColorTarget>> color_targets;  // By location.
  Topology topology = Topology::Triangles;
  uint32_t patch_control_points = 0;  // 0: as many as the control shader outputs.
  bool lower_left_domain_origin = false;
  uint32_t samples = 1;
  bool sample_shading = false;
  bool alpha_to_coverage = false;
  bool dual_source_blend = false;
  bool multiview = false;
  bool robust_buffer_access = false;
  bool robust_buffer_access2 = false;  // It implies the first kind.
  bool robust_image_access = false;
  bool null_descriptors = false;
  uint32_t pointer_high = 0xffff8000;  // The upper half of every 32-bit pointer that the driver passes.

  // What the driver's descriptors may hold. Each takes work in the shader; see docs/abi.md.
  bool fmask_descriptors = true;
  bool truncating_samplers = true;
  bool compressed_storage_images = true;

  // What a driver that cannot choose launch arguments freely needs.
  GroupCounts group_counts = GroupCounts::Used;
  bool dynamic_buffer_table = false;  // Dynamic buffers lie behind a pointer of their own.

  bool sealed = false;  // The file gets a digest of its inputs and its contents. api/seal.cpp lists these members.
};

}  // namespace kiln
