// The exports of the last vertex stage, one group of waves at a time: enforces their rules and collects the vertices
// and, under NGG, the primitives.
#pragma once

#include <optional>
#include <vector>

#include "sim/graphics/assembly.h"
#include "sim/graphics/primitive.h"
#include "sim/workgroup.h"

namespace kiln::sim {

struct GroupSize {
  uint32_t vertices = 0, primitives = 0;

  bool operator==(const GroupSize&) const = default;
};

/// How one word holds three indices of a group's vertices.
class IndexPacking {
 public:
  explicit IndexPacking(const Hardware& hardware) : distance_(hardware.has(Trait::PackedPrimitiveInputs) ? 9 : 10) {}

  reg::Field index(unsigned vertex) const { return {uint8_t(distance_ * vertex), uint8_t(distance_ - 1)}; }
  uint32_t pack(const PrimitiveVertices& indices, unsigned first) const {
    return indices[first] | indices[first + 1] << distance_ | indices[first + 2] << 2 * distance_;
  }
  PrimitiveVertices unpack(uint32_t word) const { return {index(0).get(word), index(1).get(word), index(2).get(word)}; }

 private:
  unsigned distance_;  // The bit after each index is an edge flag.
};

class VertexExports final : public StageHooks {
 public:
  VertexExports(Gpu& gpu, unsigned primitive_vertices, bool draws_points);

  void begin_group(GroupSize inputs, unsigned waves, unsigned wave_size);
  /// Checks that the group has exported all that it must, and takes its parameters from the attribute ring, if any.
  void end_group();

  const std::vector<ShadedVertex>& vertices() const { return vertices_; }
  /// The primitives that an NGG group exported and did not discard, as indices into vertices().
  std::vector<PrimitiveVertices> primitives() const;

  void on_export(Wave& wave, const Export& data) override;
  void on_message(Wave& wave, uint16_t message, Word m0) override;
  void on_end(Wave& wave) override;

 private:
  enum class PositionRole : uint8_t { Position, Misc, LowDistances, HighDistances };

  /// The lanes with which a wave exported each target.
  struct WaveExports {
    std::array<LaneMask, 4> positions = {};
    LaneMask primitives = 0;
    LaneMask drawn = 0;       // Those of them that are not null.
    LaneValues indices = {};  // As they were exported.
    bool positions_done = false;
    uint32_t last_ring_store = 0;  // As it was then.
  };

  void export_position(Wave& wave, const Export& data);
  void store_position(PositionRole role, const Export& data, ShadedVertex* vertices) const;
  void export_parameter(const Wave& wave, const Export& data);
  void export_primitive(const Wave& wave, const Export& data);
  /// By lane, up to the last of these.
  ShadedVertex* vertices_of(const Wave& wave, LaneMask lanes);
  std::span<Row> parameter_rows(size_t wave);
  void open_attribute_ring(uint32_t threads);
  void read_attribute_ring();

  Gpu& gpu_;
  unsigned primitive_vertices_;
  bool draws_points_;
  uint32_t stages_, out_cntl_;
  IndexPacking packing_;
  unsigned parameter_count_;
  std::vector<PositionRole> position_roles_;

  GroupSize inputs_;
  std::optional<GroupSize> outputs_;  // Under NGG, unknown until GS_ALLOC_REQ.
  unsigned wave_size_ = 64;
  std::vector<WaveExports> waves_;
  std::vector<ShadedVertex> vertices_;
  std::vector<Row> parameter_rows_;  // By wave, parameter and channel.
};

}  // namespace kiln::sim
