#include "sim/graphics/vertex_exports.h"

#include <algorithm>
#include <functional>
#include <string>

#include "isa/amd/registers/registers.h"
#include "sim/graphics/active_stages.h"

namespace kiln::sim {
namespace {

using namespace reg::vs_out_cntl;
using reg::shader_stages_en::kPrimgenEn;

constexpr uint16_t kGsAllocReq = 9;
constexpr uint32_t kRingElementBytes = 16;
constexpr reg::Field kAllocatedVertices{0, 11}, kAllocatedPrimitives{12, 11};
constexpr reg::Field kNullPrimitive{31, 1};
constexpr reg::Field kLayer{0, 11}, kViewport{16, 4};

/// The lanes of a wave that hold the first `count` threads of its group.
LaneMask lanes_below(uint32_t count, unsigned wave, unsigned wave_size) {
  return first_lanes(std::min(count - std::min(count, wave * wave_size), wave_size));
}

}  // namespace

VertexExports::VertexExports(Gpu& gpu, unsigned primitive_vertices, bool draws_points)
    : gpu_(gpu),
      primitive_vertices_(primitive_vertices),
      draws_points_(draws_points),
      stages_(read_enabled_stages(gpu)),
      out_cntl_(gpu.registers.get(reg::kPaClVsOutCntl)),
      packing_(gpu.hardware),
      position_roles_{PositionRole::Position} {
  const uint32_t config = gpu.registers.get(reg::kSpiVsOutConfig);
  if (reg::vs_out_config::kPrimExportCount.get(config)) throw Fault("per-primitive parameters are not simulated");
  parameter_count_ =
      reg::vs_out_config::kNoPcExport.get(config) ? 0 : reg::vs_out_config::kVsExportCount.get(config) + 1;

  if (kVsOutMiscVecEna.get(out_cntl_)) position_roles_.push_back(PositionRole::Misc);
  if (kVsOutCcdist0VecEna.get(out_cntl_)) position_roles_.push_back(PositionRole::LowDistances);
  if (kVsOutCcdist1VecEna.get(out_cntl_)) position_roles_.push_back(PositionRole::HighDistances);
  uint32_t formats = 0;
  for (uint32_t i = 0; i < position_roles_.size(); ++i) formats |= reg::export_field(i)(reg::kPosFormat4Comp);
  if (gpu.registers.get(reg::kSpiShaderPosFormat) != formats)
    throw Fault("SPI_SHADER_POS_FORMAT must list, without gaps, the position exports that PA_CL_VS_OUT_CNTL enables");
  if (kPrimgenEn.get(stages_) && gpu.registers.get(reg::kSpiShaderIdxFormat) != reg::kIdxFormat1Comp)
    throw Fault("NGG needs SPI_SHADER_IDX_FORMAT 1COMP for its primitive export");
}

void VertexExports::begin_group(GroupSize inputs, unsigned waves, unsigned wave_size) {
  wave_size_ = wave_size;
  inputs_ = inputs;
  outputs_.reset();
  if (!kPrimgenEn.get(stages_)) outputs_ = GroupSize{inputs.vertices, 0};
  waves_.assign(waves, {});
  vertices_.clear();
  parameter_rows_.resize(std::max(parameter_rows_.size(), size_t{4} * parameter_count_ * waves));
  for (Row& row : parameter_rows_) row.set_undefined_lanes(~LaneMask{0});
  if (reg::shader_stages_en::kPrimgenPassthruNoMsg.get(stages_)) outputs_ = inputs;
  if (gpu_.hardware.has(Trait::AttributeRing)) open_attribute_ring(waves * wave_size);
}

// Each group's part starts elsewhere, and never at 0, so that code which ignores its offset faults.
void VertexExports::open_attribute_ring(uint32_t threads) {
  constexpr uint32_t kLargestPart = 256 * 32 * kRingElementBytes;
  Ring& ring = gpu_.rings.attributes;
  ring.offset = ring.offset % (kRingBytes / 2) + kLargestPart;
  ring.bytes.reset(threads * parameter_count_ * kRingElementBytes);
  ring.writer_is_running = true;
}

void VertexExports::read_attribute_ring() {
  Ring& ring = gpu_.rings.attributes;
  ring.writer_is_running = false;
  for (uint32_t vertex = 0; vertex < vertices_.size(); ++vertex) {
    for (uint32_t index = 0; index < parameter_count_; ++index) {
      const uint32_t place = (vertex / kAttributeRingLanes * parameter_count_ + index) * kAttributeRingLanes +
                             vertex % kAttributeRingLanes;
      Row* rows = &parameter_rows(vertex / wave_size_)[size_t{4} * index];
      for (uint32_t i = 0; i < 4; ++i)
        rows[i].set(vertex % wave_size_, ring.bytes.read(place * kRingElementBytes + 4 * i));
    }
  }
}

void VertexExports::on_end(Wave& wave) {
  if (!gpu_.hardware.has(Trait::AttributeRingWaitErratum)) return;
  const WaveExports& exported = waves_[wave.index];
  if (exported.positions_done && exported.last_ring_store != wave.history.last_ring_store)
    throw Fault("a wave stores to the attribute ring after the position export that has done");
}

void VertexExports::on_message(Wave& wave, uint16_t message, Word m0) {
  if (message != kGsAllocReq || !kPrimgenEn.get(stages_))
    throw Fault("the only message of a vertex stage is GS_ALLOC_REQ, under NGG");
  if (reg::shader_stages_en::kPrimgenPassthruNoMsg.get(stages_))
    throw Fault("PRIMGEN_PASSTHRU_NO_MSG allows no GS_ALLOC_REQ");
  if (wave.index != 0 || outputs_) throw Fault("only wave 0 of a group sends GS_ALLOC_REQ, and only once");
  if (m0.undefined & (kAllocatedVertices.mask() | kAllocatedPrimitives.mask()))
    throw Fault("GS_ALLOC_REQ reads an undefined M0");
  outputs_ = GroupSize{kAllocatedVertices.get(m0.value), kAllocatedPrimitives.get(m0.value)};
  if (outputs_->vertices > gpu_.registers.get(reg::kGeMaxOutputPerSubgroup))
    throw Fault("GS_ALLOC_REQ asks for more vertices than GE_MAX_OUTPUT_PER_SUBGROUP");
  if (std::max(outputs_->vertices, outputs_->primitives) > waves_.size() * wave.size)
    throw Fault("GS_ALLOC_REQ asks for more than the group's lanes can export");
  if (reg::shader_stages_en::kPrimgenPassthruEn.get(stages_) && outputs_ != inputs_)
    throw Fault("in passthrough mode, GS_ALLOC_REQ must ask for the group's own vertices and primitives");
}

void VertexExports::on_export(Wave& wave, const Export& data) {
  // The other waves' exports wait for the allocation on the chip.
  if (wave.index == 0 && !outputs_) throw Fault("wave 0 exports before it has sent GS_ALLOC_REQ");
  if (data.exec == 0) throw Fault("a vertex stage's export with EXEC = 0 can hang: branch around it");
  if (data.fields.compressed) throw Fault("a vertex stage's exports cannot be compressed");
  const uint32_t target = data.fields.target;
  if (target >= enc::target::kParameter0)
    export_parameter(wave, data);
  else if (target == enc::target::kPrimitive && kPrimgenEn.get(stages_))
    export_primitive(wave, data);
  else if (target - enc::target::kPosition0 < position_roles_.size())
    export_position(wave, data);
  else
    throw Fault("this export target is not enabled for the vertex stage");
}

std::span<Row> VertexExports::parameter_rows(size_t wave) {
  const size_t count = size_t{4} * parameter_count_;
  return std::span(parameter_rows_).subspan(wave * count, count);
}

ShadedVertex* VertexExports::vertices_of(const Wave& wave, LaneMask lanes) {
  const size_t first = size_t{wave.index} * wave.size, known = vertices_.size();
  vertices_.resize(std::max<size_t>(known, first + std::bit_width(lanes)));
  const unsigned shift = std::countr_zero(wave.size);
  for (size_t thread = known; thread < vertices_.size(); ++thread) {
    vertices_[thread].parameter_rows = parameter_rows(thread >> shift);
    vertices_[thread].lane = thread & (wave.size - 1);
  }
  return &vertices_[first];
}

void VertexExports::export_position(Wave& wave, const Export& data) {
  WaveExports& exported = waves_[wave.index];
  const unsigned index = data.fields.target - enc::target::kPosition0;
  if (exported.positions_done) throw Fault("a position is exported after the one that has done");
  if (exported.positions[index]) throw Fault("a wave exports the same position target twice");
  exported.positions[index] = data.exec;
  const bool complete = size_t(std::ranges::count(exported.positions, 0)) + position_roles_.size() == 4;
  if (data.fields.done != complete) throw Fault("the last position export, and no other, must have done");
  exported.positions_done = complete;
  exported.last_ring_store = wave.history.last_ring_store;
  if (complete && gpu_.hardware.has(Trait::AttributeRingWaitErratum) &&
      wave.waits.unfinished_stores().contains(exported.last_ring_store))
    throw Fault("stores to the attribute ring must finish before the position export that has done");
  if (complete && parameter_count_ == 0 && wave.waits.has_unfinished_stores())
    throw Fault("without parameter exports, memory stores must finish before the position export that has done");
  store_position(position_roles_[index], data, vertices_of(wave, data.exec));
}

[[gnu::flatten]] void VertexExports::store_position(PositionRole role, const Export& data,
                                                    ShadedVertex* vertices) const {
  const auto read = [&](unsigned channel, const char* meaning, reg::Field field, auto store) {
    static constexpr Row kNotExported;
    const Row& row = data.rows[channel] ? *data.rows[channel] : kNotExported;
    for_each_lane(row.undefined_in(field.mask()) & data.exec, [&](unsigned) { gpu_.report_undefined_output(meaning); });
    for_each_lane(data.exec, [&](unsigned lane) { store(vertices[lane], field.get(row.values[lane])); });
  };
  const auto read_float = [&](unsigned channel, const char* meaning, auto place) {
    read(channel, meaning, {0, 32},
         [&](ShadedVertex& vertex, uint32_t bits) { place(vertex) = std::bit_cast<float>(bits); });
  };
  if (role == PositionRole::Position) {
    for (unsigned i = 0; i < (data.rows[3] ? 4 : 3); ++i)
      read_float(i, "a position", [i](ShadedVertex& vertex) -> float& { return vertex.position[i]; });
  } else if (role == PositionRole::Misc) {
    if (draws_points_ && kUseVtxPointSize.get(out_cntl_))
      read_float(0, "a point size", std::mem_fn(&ShadedVertex::point_size));
    if (kUseVtxRenderTargetIndx.get(out_cntl_))
      read(2, "a layer index", kLayer, [](ShadedVertex& vertex, uint32_t layer) { vertex.layer = layer; });
    if (kUseVtxViewportIndx.get(out_cntl_))
      read(2, "a viewport index", kViewport, [](ShadedVertex& vertex, uint32_t index) { vertex.viewport = index; });
  } else {
    const unsigned first = role == PositionRole::HighDistances ? 4 : 0;
    const uint32_t enabled = kClipDistEna.get(out_cntl_) | kCullDistEna.get(out_cntl_);
    for (unsigned i = first; i < first + 4; ++i) {
      if (enabled >> i & 1)
        read_float(i - first, "a clip or cull distance",
                   [i](ShadedVertex& vertex) -> float& { return vertex.distances[i]; });
    }
  }
}

void VertexExports::export_parameter(const Wave& wave, const Export& data) {
  const unsigned index = data.fields.target - enc::target::kParameter0;
  if (index >= parameter_count_) throw Fault("this parameter is beyond those that SPI_VS_OUT_CONFIG allocates");
  if (data.fields.done) throw Fault("a parameter export cannot have done");
  vertices_of(wave, data.exec);
  for (unsigned i = 0; i < 4; ++i)
    if (data.rows[i]) parameter_rows(wave.index)[4 * index + i].take_lanes(*data.rows[i], data.exec);
}

void VertexExports::export_primitive(const Wave& wave, const Export& data) {
  if (!data.fields.done || !data.rows[0])
    throw Fault("a primitive export needs done, and its data in the first channel");
  if (waves_[wave.index].primitives) throw Fault("a wave exports its primitives twice");
  waves_[wave.index].primitives = data.exec;
  const Row& row = *data.rows[0];
  const LaneMask drawn = lanes_where(data.exec, [&](size_t lane) { return kNullPrimitive.get(row.values[lane]) ^ 1; });
  uint32_t index_bits = 0;
  for (unsigned i = 0; i < primitive_vertices_; ++i) index_bits |= packing_.index(i).mask();
  if ((row.undefined_in(kNullPrimitive.mask()) & data.exec) | (row.undefined_in(index_bits) & drawn))
    throw Fault("an undefined value reaches a primitive export");
  WaveExports& exported = waves_[wave.index];
  exported.drawn = drawn;
  for_whole_halves(drawn, [&](size_t lane) { exported.indices[lane] = row.values[lane] & index_bits; });
}

void VertexExports::end_group() {
  if (!outputs_) throw Fault("an NGG group ends without GS_ALLOC_REQ");
  for (unsigned wave = 0; wave < waves_.size(); ++wave) {
    const auto expect = [&](LaneMask exported, uint32_t count, const std::string& what) {
      if (exported == lanes_below(count, wave, wave_size_)) return;
      throw Fault("exactly the first " + std::to_string(count) + " lanes of the group must export " + what +
                  ", but wave " + std::to_string(wave) + " does so in " + std::to_string(std::popcount(exported)));
    };
    for (unsigned i = 0; i < position_roles_.size(); ++i)
      expect(waves_[wave].positions[i], outputs_->vertices, "pos" + std::to_string(i));
    expect(waves_[wave].primitives, outputs_->primitives, "a primitive");
  }
  if (vertices_.size() > outputs_->vertices) throw Fault("a lane that has no vertex exports a parameter");
  for (const WaveExports& exported : waves_) {
    const auto is_beyond = [&, count = outputs_->vertices](size_t lane) {
      const PrimitiveVertices indices = packing_.unpack(exported.indices[lane]);
      return greater(greater(indices[0], indices[1]), indices[2]) >= count;
    };
    if (lanes_where(exported.drawn, is_beyond))
      throw Fault("an exported primitive names a vertex beyond those of GS_ALLOC_REQ");
  }
  if (gpu_.hardware.has(Trait::AttributeRing)) read_attribute_ring();
}

std::vector<PrimitiveVertices> VertexExports::primitives() const {
  std::vector<PrimitiveVertices> kept;
  kept.reserve(waves_.size() * wave_size_);
  for (const WaveExports& exported : waves_)
    for_each_lane(exported.drawn,
                  [&](unsigned lane) { kept.emplace_back() = packing_.unpack(exported.indices[lane]); });
  return kept;
}

}  // namespace kiln::sim
