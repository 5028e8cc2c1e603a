// All that a pipeline's shaders take and give, under the names that their authors gave.
#pragma once

#include "cli/run/shader/access.h"
#include "cli/run/shader/types.h"
#include "cts/script/script.h"
#include "ir/stage.h"

namespace kiln::cli::run {

struct Shader {
  Stage stage = Stage::Compute;
  std::vector<uint32_t> words;
  std::string entry_point;
  std::string name;           // Its file's.
  bool is_generated = false;  // The vertex shader that a lone fragment shader gets.
};

struct ImageKind {
  VkImageViewType view_type = VK_IMAGE_VIEW_TYPE_2D;
  Numeric numeric = Numeric::Sfloat;
  bool is_multisampled = false;
  uint32_t format = 0;  // A spv::ImageFormat.
};

/// The scalar or vector that an input or output has at one location.
struct Channel {
  uint32_t location = 0;
  uint32_t component = 0;
  Type type;
};

struct Variable {
  enum class Kind : uint8_t {
    Block,
    PushConstants,
    Pointee,  // What a block's member of a buffer reference type points to.
    Image,
    TexelBuffer,
    Sampler,
    Input,   // Of the first stage.
    Output,  // Of the fragment stage, at one location.
    Depth,
    Constant,
  };
  Kind kind = Kind::Block;
  std::vector<std::string> names;  // Each stands for it, and the first is the one to show.
  Type type;
  Access access;
  size_t memory = 0;  // The index of the first variable that has the same memory or descriptor.

  cts::Slot slot;
  VkDescriptorType descriptor = VK_DESCRIPTOR_TYPE_MAX_ENUM;
  bool is_array = false;
  uint32_t count = 1;  // Of descriptors; 0 if the array is open.
  ImageKind image;

  std::vector<Channel> channels;
  uint32_t constant_id = 0;
  size_t owner = 0;  // The variable that holds a pointee's address, and where.
  uint64_t address_offset = 0;

  [[nodiscard]] const std::string& name() const { return names.front(); }
  [[nodiscard]] bool has_descriptor() const { return descriptor != VK_DESCRIPTOR_TYPE_MAX_ENUM; }
  [[nodiscard]] bool has_members() const {
    return kind == Kind::Block || kind == Kind::PushConstants || kind == Kind::Pointee;
  }
  [[nodiscard]] bool is_target() const { return kind == Kind::Output || kind == Kind::Depth; }
  [[nodiscard]] bool has_texels() const { return kind == Kind::Image || kind == Kind::TexelBuffer || is_target(); }
};

struct Interface {
  std::vector<Variable> variables;
  bool uses_addresses = false;
  std::array<uint32_t, 3> local_size = {1, 1, 1};
  uint32_t patch_points = 0;  // 0 without tessellation.
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
};

/// The shaders are in pipeline order. Throws Error.
Interface reflect(std::span<const Shader> shaders);

/// Only the specialization constants, which can be read before the lengths that depend on them make sense.
Interface reflect_constants(std::span<const Shader> shaders);

}  // namespace kiln::cli::run
