// The primitives on their way to the rasteriser: what the shaders declare about them, and how they are grouped into
// waves.
#pragma once

#include <optional>
#include <span>

#include "ir/pipeline_state.h"
#include "ir/shader.h"
#include "isa/amd/abi/record_layout.h"
#include "isa/amd/encoding/chip.h"
#include "isa/amd/registers/registers.h"

namespace kiln::amd {

/// What the two tessellation stages and the state say together.
struct Tessellation {
  reg::tf_param::Type domain = {};
  reg::tf_param::Partitioning spacing = {};
  reg::tf_param::Topology topology = {};
  uint32_t input_vertices = 0;
  uint32_t output_vertices = 0;
  RecordLayout ring;  // Of a patch in the off-chip ring.

  /// Those of a primitive that the tessellator makes.
  [[nodiscard]] uint32_t corners() const { return std::min(static_cast<uint32_t>(topology) + 1, 3U); }
  /// The components that hold the tessellation levels, in the order of the factor ring.
  [[nodiscard]] std::vector<uint32_t> levels() const;
};

/// Nothing if there are no such stages. Throws if their execution modes are missing or contradict each other.
std::optional<Tessellation> settle_tessellation(std::span<const ir::Shader> shaders, const PipelineState& state);

/// A group of the vertex and control shaders is one wave, so it needs no barrier. LDS has the inputs of all its
/// patches, and then those outputs that the control shader itself reads.
struct PatchGroup {
  uint32_t patches = 0;
  RecordLayout inputs;
  RecordLayout outputs;
  ir::ComponentSet written;

  [[nodiscard]] uint32_t outputs_start() const { return patches * inputs.bytes(); }
  [[nodiscard]] uint32_t lds_bytes() const { return outputs_start() + patches * outputs.bytes(); }
};

PatchGroup plan_patch_group(const Tessellation& tessellation, const ir::Shader& control, uint32_t wave_size);

/// A group of waves before the rasteriser. With a geometry shader, LDS has its input vertices and, under NGG, then room
/// for all that it may emit.
struct PrimitiveGroup {
  uint32_t vertices = 128;
  uint32_t primitives = 128;
  uint32_t input_corners = 3;
  uint32_t output_corners = 3;

  uint32_t invocations = 1;
  uint32_t amplification = 1;       // The most vertices that an invocation emits.
  bool splits_invocations = false;  // Each has a group of its own.
  bool emits_to_ring = false;
  RecordLayout inputs;
  RecordLayout emitted;

  [[nodiscard]] uint32_t output_vertices() const {
    return primitives * (splits_invocations ? 1 : invocations) * amplification;
  }
  [[nodiscard]] uint32_t emitted_start() const { return vertices * inputs.bytes(); }
  [[nodiscard]] uint32_t lds_bytes() const {
    return emitted_start() + (emits_to_ring ? 0 : output_vertices() * emitted.bytes());
  }
  [[nodiscard]] uint32_t lanes() const {
    return std::max(vertices, emits_to_ring ? primitives * invocations : output_vertices());
  }

  /// In the ring, an invocation has a row for each component, with a word for each vertex. Both count words.
  [[nodiscard]] uint32_t ring_row(uint32_t component) const {
    return amplification * static_cast<uint32_t>((emitted.read() << (emitted.read().size() - component)).count());
  }
  [[nodiscard]] uint32_t ring_words() const { return std::max(ring_row(ir::kVertexComponents), amplification); }
};

/// `exported` are the outputs that the rasteriser gets.
PrimitiveGroup plan_geometry_group(const enc::Chip& chip, bool is_ngg, const std::optional<Tessellation>& tessellation,
                                   const ir::Shader& geometry, ir::ComponentSet exported);

/// Whether the pipeline runs under NGG. On a chip that has it, only a very large geometry shader can prevent that.
bool runs_as_ngg(const enc::Chip& chip, const std::optional<Tessellation>& tessellation,
                 std::span<const ir::Shader> shaders);

}  // namespace kiln::amd
