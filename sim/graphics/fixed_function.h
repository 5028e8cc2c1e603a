// The state of a draw that no compiler determines. Enumerators are numbered as Vulkan's of the same name.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/format/compare.h"
#include "sim/format/format.h"
#include "sim/texture/fmask.h"

namespace kiln::sim {

enum class Topology : uint8_t {
  PointList,
  LineList,
  LineStrip,
  TriangleList,
  TriangleStrip,
  TriangleFan,
  LineListWithAdjacency,
  LineStripWithAdjacency,
  TriangleListWithAdjacency,
  TriangleStripWithAdjacency,
  PatchList,
};

/// The vertices of a draw. Shaders add the first vertex, vertex offset and first instance themselves, from user SGPRs.
struct VertexStream {
  Topology topology = Topology::TriangleList;
  uint32_t count = 0;  // Of vertices, or of indices.
  uint32_t instances = 1;
  uint32_t index_bytes = 0;    // 1, 2 or 4; 0 for a draw without indices.
  uint64_t index_address = 0;  // Of the draw's first index.
  uint32_t index_limit = ~0u;  // How many indices the buffer holds from there on; later ones read as 0.
  bool primitive_restart = false;
};

struct Rectangle {
  int32_t x = 0, y = 0;
  uint32_t width = 0, height = 0;
};

struct Viewport {
  float x = 0, y = 0, width = 0, height = 0;
  float min_depth = 0, max_depth = 1;
  Rectangle scissor;  // Already cut to the render area.
};

enum class PolygonMode : uint8_t { Fill, Line, Point };

struct DepthBias {
  float constant = 0, clamp = 0, slope = 0;
};

struct RasterState {
  bool discard = false;
  bool depth_clamp = false;  // Clamp depth to the viewport's range instead of clipping at the near and far planes.
  bool unrestricted_depth = false;  // Without depth_clamp, do not clamp depth to 0..1 either.
  PolygonMode polygon_mode = PolygonMode::Fill;
  bool cull_front = false, cull_back = false;
  bool front_is_clockwise = false;
  std::optional<DepthBias> depth_bias;
  float line_width = 1;
  bool rectangles = false;  // Each triangle is three corners of an upright rectangle, as in a driver's clears.
};

struct MultisampleState {
  uint32_t samples = 1;  // 1, 2, 4 or 8, at Vulkan's standard locations.
  uint32_t sample_mask = ~0u;
  bool sample_shading = false;  // Run the pixel shader for each sample. Sample barycentrics in its inputs imply it.
  bool alpha_to_coverage = false;
  bool alpha_to_one = false;
};

enum class StencilOp : uint8_t {
  Keep,
  Zero,
  Replace,
  IncrementAndClamp,
  DecrementAndClamp,
  Invert,
  IncrementAndWrap,
  DecrementAndWrap,
};

struct StencilFace {
  StencilOp fail = StencilOp::Keep, pass = StencilOp::Keep, depth_fail = StencilOp::Keep;
  CompareOp compare = CompareOp::Always;
  uint8_t compare_mask = 0xff, write_mask = 0xff, reference = 0;
};

struct DepthStencilState {
  bool depth_test = false, depth_write = false;
  CompareOp depth_compare = CompareOp::Always;
  bool depth_bounds_test = false;
  float min_depth_bound = 0, max_depth_bound = 1;
  bool stencil_test = false;
  StencilFace front, back;
};

/// The factors from SrcColor on come in pairs: a value, then one minus it. SrcAlphaSaturate stands alone.
// clang-format off
enum class BlendFactor : uint8_t {
  Zero, One,
  SrcColor, OneMinusSrcColor, DstColor, OneMinusDstColor,
  SrcAlpha, OneMinusSrcAlpha, DstAlpha, OneMinusDstAlpha,
  ConstantColor, OneMinusConstantColor, ConstantAlpha, OneMinusConstantAlpha,
  SrcAlphaSaturate,
  Src1Color, OneMinusSrc1Color, Src1Alpha, OneMinusSrc1Alpha,
};
// clang-format on

enum class BlendOp : uint8_t { Add, Subtract, ReverseSubtract, Min, Max };

struct BlendEquation {
  BlendFactor source = BlendFactor::One, destination = BlendFactor::Zero;
  BlendOp op = BlendOp::Add;
};

struct Blend {
  BlendEquation color, alpha;
};

/// A truth table. Bits 0 to 3 give the result for a source and a destination bit of 11, 10, 01 and 00.
enum class LogicOp : uint8_t { Copy = 3, Xor = 6 };

/// One mip level of an attachment, laid out as sim/texture/image_layout.h says, with the draw's number of samples.
struct Surface {
  uint64_t address = 0;                     // Of its first layer.
  DataFormat format = DataFormat::Invalid;  // Invalid: no attachment.
  Swizzle swizzle = kIdentitySwizzle;       // As a descriptor would read it: Z, Y, X, W for BGRA.
  uint32_t row_pitch = 0;
  uint64_t layer_pitch = 0;
  SampleMap sample_map = {};  // What its FMASK holds, in every pixel.
};

struct ColorTarget {
  Surface surface;
  uint8_t write_mask = 0xf;
  std::optional<Blend> blend;
  LogicOp logic_op = LogicOp::Copy;  // Float and sRGB formats ignore it.
};

inline constexpr unsigned kMaxColorTargets = 8;

struct Framebuffer {
  uint32_t width = 0, height = 0, layers = 1;
  /// By location. The n-th colour export goes to the n-th location that CB_SHADER_MASK enables.
  std::array<ColorTarget, kMaxColorTargets> colors;
  Surface depth;    // F16Unorm, F8_24Unorm or F32Float.
  Surface stencil;  // F8Uint: a plane of its own, as on the chip.
};

struct FixedFunctionState {
  std::vector<Viewport> viewports;
  RasterState raster;
  MultisampleState multisample;
  DepthStencilState depth_stencil;
  std::array<float, 4> blend_constants = {};
  Framebuffer framebuffer;
};

}  // namespace kiln::sim
