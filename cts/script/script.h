// A test case, whatever format it was written in: resources, pipelines and a list of commands.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <variant>

#include "cts/script/layout.h"

namespace kiln::cts {

// Indices into the vectors of a Script.
using ShaderId = uint32_t;
using BufferId = uint32_t;
using SamplerId = uint32_t;
using PipelineId = uint32_t;

enum class Language : uint8_t { Glsl, Assembly, Binary };

struct Shader {
  std::string name;
  VkShaderStageFlagBits stage = VK_SHADER_STAGE_ALL;  // ALL: a module with several entry points.
  Language language = Language::Glsl;
  std::string source;
  uint32_t lowest_version = 0;  // The minor SPIR-V version from which the search starts.
};

/// Data that may serve as a buffer, as an image, or as both in turn.
struct Buffer {
  std::string name;
  Layout layout;
  Bytes data;  // The first contents. Zeros follow, up to the size.
  size_t elements = 0;
  VkImageType image_type = VK_IMAGE_TYPE_2D;
  VkExtent3D extent = {1, 1, 1};
  uint32_t mip_levels = 1;
  uint32_t samples = 1;
  uint32_t layers = 1;
  std::optional<VkImageViewType> view_type;  // For arrays and cubes.
  bool has_address = false;
  bool holds_every_level = false;  // The mip levels follow each other in the data, and `elements` counts them all.

  [[nodiscard]] size_t size() const { return elements * layout.size; }
  void set_extent(VkExtent3D texels);
};

struct StageUse {
  static constexpr uint32_t kSmallestSubgroup = UINT32_MAX - 1;
  static constexpr uint32_t kLargestSubgroup = UINT32_MAX;

  ShaderId shader = 0;
  std::string entry_point = "main";
  std::map<uint32_t, uint32_t> specialization;
  std::vector<std::string> optimizer_flags;
  VkPipelineShaderStageCreateFlags flags = 0;
  uint32_t subgroup_size = 0;  // Zero: the driver chooses.
};

struct Descriptor {
  std::optional<BufferId> buffer;
  std::optional<SamplerId> sampler;
  uint32_t base_mip_level = 0;
  uint32_t dynamic_offset = 0;
  VkDeviceSize offset = 0;
  VkDeviceSize range = VK_WHOLE_SIZE;
  bool is_stale = false;  // It names a buffer that has been freed, so no shader may use it.
};

struct Binding {
  VkDescriptorType type;
  std::vector<Descriptor> elements;
};

struct Slot {
  uint32_t set = 0;
  uint32_t binding = 0;
  auto operator<=>(const Slot&) const = default;
};

struct Attachment {
  BufferId buffer = 0;
  uint32_t mip_level = 0;
};

struct VertexInput {
  BufferId buffer = 0;
  Layout layout;
  uint32_t offset = 0;
  uint32_t stride = 0;
  VkVertexInputRate rate = VK_VERTEX_INPUT_RATE_VERTEX;
};

struct FixedFunction {
  VkBool32 primitive_restart = VK_FALSE;
  uint32_t patch_control_points = 3;
  VkPipelineRasterizationStateCreateInfo raster = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                   .lineWidth = 1};
  VkPipelineDepthStencilStateCreateInfo depth = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthCompareOp = VK_COMPARE_OP_ALWAYS,
      .front = {.compareOp = VK_COMPARE_OP_ALWAYS, .compareMask = UINT32_MAX, .writeMask = UINT32_MAX},
      .back = {.compareOp = VK_COMPARE_OP_ALWAYS, .compareMask = UINT32_MAX, .writeMask = UINT32_MAX}};
  VkPipelineColorBlendAttachmentState blend = {
      .srcColorBlendFactor = VK_BLEND_FACTOR_ONE, .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE, .colorWriteMask = 0xf};
  VkBool32 logic_op_enable = VK_FALSE;
  VkLogicOp logic_op = VK_LOGIC_OP_CLEAR;
};

struct Pipeline {
  bool is_compute = false;
  std::map<VkShaderStageFlagBits, StageUse> stages;
  std::map<Slot, Binding> bindings;
  std::optional<BufferId> push_constants;

  std::map<uint32_t, VertexInput> vertex_inputs;  // By location.
  std::optional<BufferId> indices;
  std::map<uint32_t, Attachment> colors;  // By location.
  std::vector<BufferId> resolves;         // One for each multisampled colour attachment, in order.
  std::optional<BufferId> depth_stencil;
  VkExtent2D size = {250, 250};
  std::optional<VkViewport> viewport;
  FixedFunction state;
};

struct Dispatch {
  PipelineId pipeline;
  std::array<uint32_t, 3> groups;
};

struct Draw {
  PipelineId pipeline;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
  /// Positions for location 0, in place of the pipeline's vertex inputs.
  std::optional<BufferId> positions;
  bool indexed = false;
  uint32_t first_vertex = 0;  // In an indexed draw, it is added to each index.
  uint32_t count = 0;
  uint32_t first_instance = 0;
  uint32_t instances = 1;
};

struct Clear {
  PipelineId pipeline = 0;
  std::array<float, 4> color = {};
  VkClearDepthStencilValue depth_stencil = {1, 0};
};

struct Copy {
  BufferId from;
  BufferId to;
};

struct Write {
  BufferId buffer;
  size_t offset;
  Bytes bytes;
};

/// Writes the device address of a byte of `target` into `buffer`.
struct WriteAddress {
  BufferId buffer;
  size_t offset;
  BufferId target;
  size_t target_offset = 0;
};

struct Tolerance {
  double amount = 0;
  bool is_percent = false;
};

enum class Comparison : uint8_t { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

struct ExpectValues {
  BufferId buffer;
  Layout layout;
  size_t offset = 0;
  Comparison comparison = Comparison::Equal;
  std::vector<Tolerance> tolerances;  // None, one for all, or one for each component.
  std::vector<Number> values;
};

struct ExpectPixels {
  BufferId buffer;
  VkRect2D area;
  std::vector<double> color;
  std::vector<Tolerance> tolerances;
  bool as_stored = false;  // Compare the stored integers, not the values they stand for.
};

struct ExpectBuffers {
  enum class Metric : uint8_t { Identical, RootMeanSquare, HistogramDistance };
  BufferId actual;
  BufferId expected;
  Metric metric = Metric::Identical;
  double limit = 0;
};

struct Command;

struct Repeat {
  uint32_t count;
  std::vector<Command> body;
};

struct Command {
  uint32_t line;
  std::variant<Dispatch, Draw, Clear, Copy, Write, WriteAddress, ExpectValues, ExpectPixels, ExpectBuffers, Repeat>
      action;
};

struct Requirements {
  std::set<std::string> features;  // And properties.
  std::set<std::string> extensions;
  std::set<std::string> instance_extensions;
  std::set<std::string> wished_extensions;  // Enabled where the device has them.
};

struct Script {
  Requirements requirements;
  std::vector<Shader> shaders;
  std::vector<Buffer> buffers;
  std::vector<VkSamplerCreateInfo> samplers;
  std::vector<Pipeline> pipelines;
  std::vector<Command> commands;

  BufferId add(Buffer buffer);
  /// Gives the pipeline's attachments its size.
  void size_attachments(const Pipeline& pipeline);
};

/// In normalised device coordinates.
struct Rectangle {
  float x, y, width, height;

  /// The same rectangle, if this one is in the pixels of a target of `size`.
  [[nodiscard]] Rectangle from_pixels(VkExtent2D size) const;
};

// These add a buffer of positions to the script.
Draw draw_rectangle(Script& script, PipelineId pipeline, Rectangle area);
Draw draw_grid(Script& script, PipelineId pipeline, Rectangle area, uint32_t columns, uint32_t rows);

Shader passthrough_shader(std::string name);
/// A binary shader's source, from SPIR-V written as hexadecimal bytes.
std::string decode_hex_shader(std::string_view text, uint32_t first_line);
std::vector<Tolerance> read_tolerances(Tokens& tokens);
/// Refuses a buffer that is too large to be meant.
void check_size(double bytes);

}  // namespace kiln::cts
