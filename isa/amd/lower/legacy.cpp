// The stages before the rasteriser on a chip without NGG. The hardware assembles primitives itself, from a vertex stage
// that only exports, and a geometry shader passes its vertices through a ring to a small copy shader. See docs/abi.md.
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/lower/lowering.h"

namespace kiln::amd {

using namespace ir;

void Lowering::lower_hardware_vertex_shader() {
  visit_range(old.all());
  if (abi_.vertex.adds_primitive_id) {
    outputs_[slot::kPrimitiveId][0] = shader_.stage == Stage::TessEval
                                          ? lower_builtin(Builtin::PrimitiveId, 0)
                                          : argument(LowOp::VectorArgument, legacy::kPrimitiveIdVgpr);
  }
  if (abi_.usage.writes_memory) await_stores();
  export_vertex();
}

void Lowering::send_geometry_message(uint32_t message) {
  const Value wave_id = bit_field(argument(LowOp::ScalarArgument, ngg::kWaveInfoSgpr), 16, 8);
  b.emit(LowOp::Message, kVoid, {wave_id}, low_field::kMessage(message));
}

/// Each lane has its own record in the ring. The driver leaves their number to the shader, as it does the stride.
Value Lowering::geometry_ring() {
  const Value offset = argument(LowOp::ScalarArgument, legacy::kRingOffsetSgpr);
  const Value part = interleaved_ring(kGeometryWriteEntry, offset, 4 * abi_.primitives.ring_words());
  return b.vec(std::array{b.extract(part, 0), b.extract(part, 1), b.word(abi_.wave_size), b.extract(part, 3)});
}

void Lowering::lower_legacy_geometry_shader() {
  wait_for_group();
  geometry_ring();
  // A wave without geometry lanes was given no place in the ring, and must not report one as done.
  in_lanes_of_half(1, [&] {
    visit_range(old.all());
    await_stores();
    send_geometry_message(enc::message::kGsDone);
  });
}

/// The place in the strip is the last thing that a vertex stores.
void Lowering::store_in_geometry_ring(Value store) {
  const PrimitiveGroup& group = abi_.primitives;
  const Value vertex = map_arg(store, 0);
  const Value data = map_arg(store, 2);
  const uint32_t component = first_component(old, store);
  if (old[store].get(field::kSlot) == slot::kStripPosition) {
    if (group.output_corners > 1 && !b.function().is_constant(vertex, 0)) {
      only_if(b.alu(Op::IEq, data, b.word(0)),
              [&] { send_geometry_message(enc::message::kGs | enc::message::kGsCut); });
    }
    return send_geometry_message(enc::message::kGs | enc::message::kGsEmit);
  }
  if (!group.emitted.read()[component]) return;
  // Only the instruction's own offset and its VGPR count within the lane's record; a scalar offset would not.
  Address place = advanced({.offset = 4 * group.ring_row(component)}, vertex, 4);
  if (place.base == kNone && !pipeline_.chip.buffer_offsets.contains(place.offset))
    place.base = native(enc::Opcode::v_mov_b32, b.word(0));
  place.ring = geometry_ring();
  store_words(place, {{0, data}});
}

void Lowering::lower_copy_shader() {
  const PrimitiveGroup& group = abi_.primitives;
  const Value records = ring(kGeometryReadEntry);
  const Value vertex = b.alu(Op::Shl, argument(LowOp::VectorArgument, 0), b.word(2));
  for (uint32_t n = 0; n < kVertexComponents; ++n) {
    if (!group.emitted.read()[n]) continue;
    const uint32_t offset = 4 * legacy::kRingLanes * group.ring_row(n);
    outputs_[n / 4][n % 4] = b.emit(Op::LoadBuffer, k32, {records, vertex},
                                    field::kOffset(offset) | field::kAlign(2) | field::kCoherent(1), flag::kReadOnly);
  }
  export_vertex();
}

Lowered lower_copy_shader(Shader& geometry, const PipelineAbi& pipeline, const StageAbi& geometry_abi,
                          Workspace& workspace, Simplifier simplifier) {
  geometry.body.clear();
  geometry.constant_data.clear();
  Lowered lowered{make_copy_abi(geometry_abi)};
  Lowering(geometry, pipeline, lowered.abi, workspace, simplifier).run();
  return lowered;
}

}  // namespace kiln::amd
