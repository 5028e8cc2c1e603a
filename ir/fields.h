// The named bit fields of an instruction's immediate, and the enumerations that they hold.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace kiln::ir {

struct Field {
  std::string_view name;
  uint8_t shift = 0;
  uint8_t width = 0;
  std::span<const std::string_view> enumerants;  // How values are spelled in text; empty for a number.

  [[nodiscard]] constexpr uint64_t mask() const { return ((uint64_t{1} << width) - 1) << shift; }
  /// The immediate with just this field set: `field::kSlot(3) | field::kComponent(1)`.
  template <typename T>
  constexpr uint64_t operator()(T value) const {
    return (static_cast<uint64_t>(value) << shift) & mask();
  }
};

/// What the source asked for: flatten or unroll, or do not.
enum class Hint : uint8_t { None, Always, Never };
inline constexpr auto kHintNames = std::to_array<std::string_view>({"none", "always", "never"});

/// A loop body is the scope that `continue` leaves.
enum class ScopeKind : uint8_t { Plain, LoopBody };
inline constexpr auto kScopeKindNames = std::to_array<std::string_view>({"plain", "loop_body"});

/// Values that the system gives a shader. FrontFacing and HelperAtLaunch are booleans, the others have 32 bits.
enum class Builtin : uint8_t {
  WorkgroupId,
  NumWorkgroups,
  BaseVertex,
  BaseInstance,
  DrawIndex,
  ViewIndex,
  PatchVertices,
  SubgroupSize,
  SubgroupId,
  NumSubgroups,
  SubgroupInvocationId,
  LocalInvocationId,
  VertexIndex,
  InstanceIndex,
  PrimitiveId,
  InvocationId,
  TessCoord,
  FragCoord,
  FrontFacing,
  SampleId,
  SamplePosition,
  SampleMaskIn,
  HelperAtLaunch,
};

struct BuiltinInfo {
  Builtin builtin;
  std::string_view name;
  bool is_uniform;  // It is the same in all lanes of a wave.
};
inline constexpr auto kBuiltins = std::to_array<BuiltinInfo>({
    {Builtin::WorkgroupId, "workgroup_id", true},
    {Builtin::NumWorkgroups, "num_workgroups", true},
    {Builtin::BaseVertex, "base_vertex", true},
    {Builtin::BaseInstance, "base_instance", true},
    {Builtin::DrawIndex, "draw_index", true},
    {Builtin::ViewIndex, "view_index", true},
    {Builtin::PatchVertices, "patch_vertices", true},
    {Builtin::SubgroupSize, "subgroup_size", true},
    {Builtin::SubgroupId, "subgroup_id", true},
    {Builtin::NumSubgroups, "num_subgroups", true},
    {Builtin::SubgroupInvocationId, "subgroup_invocation_id", false},
    {Builtin::LocalInvocationId, "local_invocation_id", false},
    {Builtin::VertexIndex, "vertex_index", false},
    {Builtin::InstanceIndex, "instance_index", false},
    {Builtin::PrimitiveId, "primitive_id", false},
    {Builtin::InvocationId, "invocation_id", false},
    {Builtin::TessCoord, "tess_coord", false},
    {Builtin::FragCoord, "frag_coord", false},
    {Builtin::FrontFacing, "front_facing", false},
    {Builtin::SampleId, "sample_id", false},
    {Builtin::SamplePosition, "sample_position", false},
    {Builtin::SampleMaskIn, "sample_mask_in", false},
    {Builtin::HelperAtLaunch, "helper_at_launch", false},
});
inline constexpr auto kBuiltinNames = [] {
  std::array<std::string_view, kBuiltins.size()> names;
  for (const BuiltinInfo& row : kBuiltins) names.at(static_cast<size_t>(row.builtin)) = row.name;
  return names;
}();

constexpr bool is_uniform(Builtin builtin) { return kBuiltins[static_cast<size_t>(builtin)].is_uniform; }

/// Four 32-bit components of a stage's interface. A location is the slot of its own number.
namespace slot {
inline constexpr uint32_t kLocationCount = 32;
inline constexpr uint32_t kPosition = 32;
inline constexpr uint32_t kPointSize = 33;
inline constexpr uint32_t kClipDistance = 34;  // And the next.
inline constexpr uint32_t kCullDistance = 36;  // And the next.
inline constexpr uint32_t kLayer = 38;
inline constexpr uint32_t kViewportIndex = 39;
inline constexpr uint32_t kPrimitiveId = 40;
inline constexpr uint32_t kPointCoord = 41;
inline constexpr uint32_t kFragDepth = 42;
inline constexpr uint32_t kStencilReference = 43;
inline constexpr uint32_t kSampleMask = 44;
inline constexpr uint32_t kTessLevelOuter = 45;
inline constexpr uint32_t kTessLevelInner = 46;
inline constexpr uint32_t kStripPosition = 47;  // Of an emitted vertex: how many precede it in its strip.
inline constexpr uint32_t kCount = 48;
}  // namespace slot

enum class Sampling : uint8_t { Center, Centroid, Sample };
inline constexpr auto kSamplingNames = std::to_array<std::string_view>({"center", "centroid", "sample"});

/// An image descriptor has eight words and the others four. A texel buffer's is a Buffer.
enum class DescriptorKind : uint8_t { Buffer, Image, Sampler };
inline constexpr auto kDescriptorKindNames = std::to_array<std::string_view>({"buffer", "image", "sampler"});

enum class Atomic : uint8_t {
  Add,
  Sub,
  IMin,
  UMin,
  IMax,
  UMax,
  And,
  Or,
  Xor,
  Exchange,
  CompareExchange,
  FMin,
  FMax,
  FAdd
};
inline constexpr auto kAtomicNames =
    std::to_array<std::string_view>({"add", "sub", "imin", "umin", "imax", "umax", "and", "or", "xor", "exchange",
                                     "compare_exchange", "fmin", "fmax", "fadd"});

enum class Dim : uint8_t { D1, D2, D3, Cube, Buffer };
inline constexpr auto kDimNames = std::to_array<std::string_view>({"1d", "2d", "3d", "cube", "buffer"});

/// The operands of every High image operation, in order. Those that do not apply are kNone.
enum class ImageArg : uint8_t {
  Image,
  Sampler,
  Coord,  // With the layer last. Projection is already divided out. A fetched cube's third is layer * 6 + face.
  Lod,
  Bias,
  Compare,
  Ddx,
  Ddy,
  Offset,
  MinLod,
  Sample,
  Data,
  Comparand,
  Count
};

inline constexpr auto kOpNames = std::to_array<std::string_view>({
#define KILN_OP(name, text, ...) text,
#include "ir/opcodes.def"
});

namespace field {
// The links between control-flow markers. They hold instruction indices, and text leaves them out.
inline constexpr Field kEnd{"end", 0, 28};
inline constexpr Field kElse{"else", 28, 28};
inline constexpr Field kBegin{"begin", 0, 28};
inline constexpr Field kTarget{"target", 0, 28};
inline constexpr Field kEdge{"edge", 28, 28};  // Which operand of the target's phis this jump supplies.

inline constexpr Field kHint{"hint", 56, 2, kHintNames};
inline constexpr Field kScopeKind{"kind", 58, 1, kScopeKindNames};

inline constexpr Field kComponent{"component", 0, 4};
inline constexpr Field kSlot{"slot", 8, 6};
inline constexpr Field kReach{"reach", 16, 8};
inline constexpr Field kWholeSlots{"whole_slots", 24, 1};
inline constexpr Field kBuiltin{"builtin", 8, 6, kBuiltinNames};
inline constexpr Field kWidth{"width", 16, 5};  // If not 0, how many of a built-in's low bits can be set.
inline constexpr Field kSampling{"sampling", 0, 2, kSamplingNames};
inline constexpr Field kLinear{"linear", 2, 1};
inline constexpr Field kFine{"fine", 0, 1};
inline constexpr Field kRealTime{"real_time", 0, 1};
inline constexpr Field kVariable{"variable", 0, 32};

inline constexpr Field kBinding{"binding", 0, 32};
inline constexpr Field kSet{"set", 32, 8};
inline constexpr Field kDescriptorKind{"kind", 40, 2, kDescriptorKindNames};

// An address is the offset operand plus kOffset. That sum does not wrap, and is a multiple of 1 << kAlign.
inline constexpr Field kOffset{"offset", 0, 32};
inline constexpr Field kAlign{"align", 32, 3};
inline constexpr Field kCoherent{"coherent", 36, 1};  // Also set for volatile and atomic loads and stores.
inline constexpr Field kAtomic{"atomic", 40, 4, kAtomicNames};

inline constexpr Field kDim{"dim", 0, 3, kDimNames};
inline constexpr Field kArrayed{"arrayed", 3, 1};
inline constexpr Field kMultisampled{"multisampled", 4, 1};
inline constexpr Field kUnusedChannels{"unused", 8, 4};  // A mask of result components that are left undefined.
inline constexpr Field kGathered{"gathered", 12, 2};
inline constexpr Field kIntegerTexels{"integer", 38, 1};  // The image's format is one of integers.

inline constexpr Field kPattern{"pattern", 0, 8};  // For each lane of a quad, two bits: the lane that it reads.
inline constexpr Field kOperation{"operation", 0, 8, kOpNames};
inline constexpr Field kClusterSize{"cluster", 8, 8};

inline constexpr Field kWaitForWorkgroup{"workgroup", 0, 1};
inline constexpr Field kOrdersShared{"shared", 1, 1};
inline constexpr Field kOrdersMemory{"memory", 2, 1};  // Buffers and images.
inline constexpr Field kAwaitsStores{"stores", 3, 1};  // Only that this wave's stores to them have arrived.

// For a target that shuffles by halves: the shuffle reads among the other 32 of 64 lanes, and not among its own 32.
inline constexpr Field kOtherHalf{"other_half", 0, 1};
}  // namespace field

}  // namespace kiln::ir
