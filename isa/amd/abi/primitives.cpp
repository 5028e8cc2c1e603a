#include "isa/amd/abi/primitives.h"

#include <algorithm>
#include <bit>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/registers/descriptors.h"

namespace kiln::amd {
namespace {

using namespace ir;
using namespace ir::mode;
namespace tf_param = reg::tf_param;

constexpr uint32_t kMaxPatchVertices = 32;
constexpr uint32_t kMaxInvocations = 32;
constexpr uint32_t kMaxGroupLanes = 256;
/// The limit of GE_CNTL.VERT_GRP_SIZE depends on the draw's primitives. This is the lowest, that of strips with
/// adjacency.
constexpr uint32_t kMaxGroupVertices = 251;
/// Keeps a group that writes to the geometry ring within the limits of VGT_GS_ONCHIP_CNTL and of the vertices it may
/// emit.
constexpr uint32_t kLegacyGroupLanes = 127;
/// What a group of patches owns of the off-chip ring.
constexpr uint32_t kRingBytes = 32768;
/// Groups are made small enough for this, so that several share the LDS of a compute unit.
constexpr uint32_t kPreferredLdsBytes = 16384;
/// A geometry shader may take this much to fill its wave, of which every instruction costs the same however few lanes
/// run.
constexpr uint32_t kLdsBytesForFullWave = 32768;
constexpr uint32_t kWaveLanes = 64;

/// Which of the choices is declared.
uint32_t chosen(uint32_t modes, std::initializer_list<uint32_t> choices, const std::string& complaint) {
  const auto declared = [&](uint32_t choice) { return (modes & choice) != 0; };
  if (std::ranges::count_if(choices, declared) != 1) bad_input(complaint);
  return static_cast<uint32_t>(std::ranges::find_if(choices, declared) - choices.begin());
}

tf_param::Topology topology_of(uint32_t modes, const PipelineState& state) {
  using enum tf_param::Topology;
  if ((modes & kPointMode) != 0) return Point;
  if ((modes & kIsolines) != 0) return Line;
  if ((modes & kClockwise) != 0 && (modes & kCounterClockwise) != 0) {
    bad_input("the tessellation shaders declare both vertex orders");
  }
  return ((modes & kCounterClockwise) != 0) != state.lower_left_domain_origin ? TriangleCcw : TriangleCw;
}

tf_param::Partitioning spacing_of(uint32_t modes) {
  using enum tf_param::Partitioning;
  if (std::popcount(modes & (kEqualSpacing | kFractionalEven | kFractionalOdd)) > 1) {
    bad_input("the tessellation shaders declare more than one spacing");
  }
  return (modes & kFractionalEven) != 0 ? FractionalEven : (modes & kFractionalOdd) != 0 ? FractionalOdd : Integer;
}

void read_geometry_modes(const Shader& geometry, PrimitiveGroup& group) {
  constexpr std::array kCorners{1U, 2U, 4U, 3U, 6U};
  group.input_corners = kCorners[chosen(
      geometry.modes, {kInputPoints, kInputLines, kInputLinesAdjacency, kTriangles, kInputTrianglesAdjacency},
      "a geometry shader must declare one kind of input primitive")];
  group.output_corners = 1 + chosen(geometry.modes, {kOutputPoints, kOutputLines, kOutputTriangles},
                                    "a geometry shader must declare one kind of output primitive");
  group.invocations = std::max(geometry.invocations, 1U);
  group.amplification = std::max(geometry.output_vertices, 1U);
  if (group.invocations > kMaxInvocations) bad_input("a geometry shader can have at most 32 invocations");
  if (group.amplification > kMaxGroupLanes) bad_input("a geometry shader can emit at most 256 vertices");
}

}  // namespace

std::vector<uint32_t> Tessellation::levels() const {
  constexpr uint32_t kOuter = kVertexComponents + 4 * slot::kTessLevelOuter;
  constexpr uint32_t kInner = kVertexComponents + 4 * slot::kTessLevelInner;
  if (domain == tf_param::Type::Isoline) return {kOuter + 1, kOuter};
  if (domain == tf_param::Type::Triangle) return {kOuter, kOuter + 1, kOuter + 2, kInner};
  return {kOuter, kOuter + 1, kOuter + 2, kOuter + 3, kInner, kInner + 1};
}

std::optional<Tessellation> settle_tessellation(std::span<const Shader> shaders, const PipelineState& state) {
  const auto control = std::ranges::find(shaders, Stage::TessControl, &Shader::stage);
  if (control == shaders.end()) return std::nullopt;
  const Shader& evaluation = control[1];
  const uint32_t modes = control->modes | evaluation.modes;
  // Where the two differ, only the control shader's count can be what its code was written for.
  const uint32_t vertices = control->output_vertices != 0 ? control->output_vertices : evaluation.output_vertices;
  if (vertices == 0 || vertices > kMaxPatchVertices) {
    bad_input("the tessellation shaders must declare from 1 to 32 output vertices");
  }
  return Tessellation{
      .domain = static_cast<tf_param::Type>(
          chosen(modes, {kIsolines, kTriangles, kQuads},
                 "the tessellation shaders must declare one of triangles, quads and isolines")),
      .spacing = spacing_of(modes),
      .topology = topology_of(modes, state),
      .input_vertices = state.patch_control_points != 0 ? state.patch_control_points : vertices,
      .output_vertices = vertices,
      .ring = {
          accessed_components(evaluation.body, Op::LoadArrayedInput), {&control->body, &evaluation.body}, vertices}};
}

PatchGroup plan_patch_group(const Tessellation& tessellation, const Shader& control, uint32_t wave_size) {
  const Function& body = control.body;
  PatchGroup group{.inputs = {accessed_components(body, Op::LoadArrayedInput), {&body}, tessellation.input_vertices},
                   .written = accessed_components(body, Op::StoreArrayedOutput)};
  ComponentSet read = accessed_components(body, Op::LoadArrayedOutput);
  for (uint32_t level : tessellation.levels()) read.set(level);
  group.outputs = {read, {&body}, tessellation.output_vertices};
  group.patches = std::min({wave_size / std::max(tessellation.input_vertices, tessellation.output_vertices),
                            std::max(kPreferredLdsBytes / (group.inputs.bytes() + group.outputs.bytes()), 1U),
                            kRingBytes / std::max(tessellation.ring.bytes(), 1U)});
  return group;
}

PrimitiveGroup plan_geometry_group(const enc::Chip& chip, bool is_ngg, const std::optional<Tessellation>& tessellation,
                                   const Shader& geometry, ComponentSet exported) {
  PrimitiveGroup group;
  read_geometry_modes(geometry, group);
  if (tessellation && tessellation->corners() != group.input_corners) {
    bad_input("the geometry shader does not take the kind of primitive that tessellation makes");
  }
  group.emits_to_ring = !is_ngg;
  group.splits_invocations = !group.emits_to_ring && group.invocations * group.amplification > kMaxGroupLanes;
  group.inputs = {accessed_components(geometry.body, Op::LoadArrayedInput), {&geometry.body}, 1};
  group.emitted = {exported.set(size_t{4} * slot::kStripPosition, !group.emits_to_ring), {}, 1};
  if (group.emits_to_ring &&
      4 * group.ring_words() > reg::buffer::kStride.bits.mask() >> reg::buffer::kStride.bits.shift) {
    bad_input("an invocation of the geometry shader emits more than the limit of 4095 components");
  }

  const auto set_primitives = [&](uint32_t count) {
    group.primitives = count;
    group.vertices = count * group.input_corners;
  };
  set_primitives(1);
  if (group.lds_bytes() > chip.lds_bytes && !group.emits_to_ring) group.splits_invocations = true;
  if (group.lds_bytes() > chip.lds_bytes) {
    bad_input("the geometry shader's vertices need " + std::to_string(group.lds_bytes()) + " bytes of LDS, and " +
              std::string(chip.name) + " has " + std::to_string(chip.lds_bytes));
  }
  const uint32_t lanes = group.emits_to_ring ? kLegacyGroupLanes : kMaxGroupLanes;
  const uint32_t bytes = std::max(group.lds_bytes(), 1U);
  const uint32_t for_full_wave = std::min(kWaveLanes / group.invocations, kLdsBytesForFullWave / bytes);
  const uint32_t fitting = std::min({lanes / group.lanes(), kMaxGroupVertices / group.input_corners,
                                     std::max(kPreferredLdsBytes / bytes, for_full_wave)});
  if (!group.splits_invocations) set_primitives(std::clamp(fitting, 1U, PrimitiveGroup{}.primitives));
  return group;
}

bool runs_as_ngg(const enc::Chip& chip, const std::optional<Tessellation>& tessellation,
                 std::span<const Shader> shaders) {
  const auto geometry = std::ranges::find(shaders, Stage::Geometry, &Shader::stage);
  if (!tessellation || geometry == shaders.end() || !chip.has(enc::Feature::SplitInvocationsErratum))
    return chip.has(enc::Feature::Ngg);
  // No more is exported than is stored, so a group that is whole here stays whole.
  const ComponentSet stored = accessed_components(geometry->body, Op::StoreArrayedOutput);
  return !plan_geometry_group(chip, true, tessellation, *geometry, stored).splits_invocations;
}

}  // namespace kiln::amd
