#include "isa/amd/lower/legacy.h"

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/lower/builtins.h"
#include "isa/amd/lower/group.h"
#include "isa/amd/lower/records.h"
#include "isa/amd/lower/vertex_exports.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

void send_geometry_message(Walk& walk, uint32_t message) {
  const Value wave_id = walk.bit_field(walk.argument(LowOp::ScalarArgument, ngg::kWaveInfoSgpr), 16, 8);
  walk.b.emit(LowOp::Message, kVoid, {wave_id}, low_field::kMessage(message));
}

/// Each lane has its own record in the ring. The driver leaves their number to the shader, as it does the stride.
Value geometry_ring(Walk& walk) {
  Builder& b = walk.b;
  const Value offset = walk.argument(LowOp::ScalarArgument, legacy::kRingOffsetSgpr);
  const Value part = interleaved_ring(walk, kGeometryWriteEntry, offset, 4 * walk.abi.primitives.ring_words());
  return b.vec(std::array{b.extract(part, 0), b.extract(part, 1), b.word(walk.abi.wave_size), b.extract(part, 3)});
}

}  // namespace

void lower_hardware_vertex_shader(Walk& walk, Outputs& outputs) {
  walk.lower_body();
  if (walk.abi.vertex.adds_primitive_id) {
    outputs.values[slot::kPrimitiveId][0] = walk.shader.stage == Stage::TessEval
                                                ? lower_builtin(walk, Builtin::PrimitiveId, 0)
                                                : walk.argument(LowOp::VectorArgument, legacy::kPrimitiveIdVgpr);
  }
  if (walk.abi.usage.writes_memory) await_stores(walk);
  export_vertex(walk, outputs);
}

void lower_legacy_geometry_shader(Walk& walk) {
  wait_for_group(walk);
  geometry_ring(walk);
  // A wave without geometry lanes was given no place in the ring, and must not report one as done.
  in_lanes_of_half(walk, 1, [&] {
    walk.lower_body();
    await_stores(walk);
    send_geometry_message(walk, enc::message::kGsDone);
  });
}

void store_in_geometry_ring(Walk& walk, Value store) {
  Builder& b = walk.b;
  const PrimitiveGroup& group = walk.abi.primitives;
  const Value vertex = walk.map_arg(store, 0);
  const Value data = walk.map_arg(store, 2);
  const uint32_t component = first_component(walk.old, store);
  if (walk.old[store].get(field::kSlot) == slot::kStripPosition) {
    if (group.output_corners > 1 && !b.function().is_constant(vertex, 0)) {
      walk.only_if(b.alu(Op::IEq, data, b.word(0)),
                   [&] { send_geometry_message(walk, enc::message::kGs | enc::message::kGsCut); });
    }
    return send_geometry_message(walk, enc::message::kGs | enc::message::kGsEmit);
  }
  if (!group.emitted.read()[component]) return;
  // Only the instruction's own offset and its VGPR count within the lane's record; a scalar offset would not.
  Address place = advanced(walk, {.offset = 4 * group.ring_row(component)}, vertex, 4);
  if (place.base == kNone && !walk.pipeline.chip.buffer_offsets.contains(place.offset))
    place.base = walk.native(enc::Opcode::v_mov_b32, b.word(0));
  place.ring = geometry_ring(walk);
  store_words(walk, place, {{0, data}});
}

void lower_copy_shader(Walk& walk, Outputs& outputs) {
  Builder& b = walk.b;
  const PrimitiveGroup& group = walk.abi.primitives;
  const Value records = ring(walk, kGeometryReadEntry);
  const Value vertex = b.alu(Op::Shl, walk.argument(LowOp::VectorArgument, 0), b.word(2));
  for (uint32_t n = 0; n < kVertexComponents; ++n) {
    if (!group.emitted.read()[n]) continue;
    const uint32_t offset = 4 * legacy::kRingLanes * group.ring_row(n);
    outputs.values[n / 4][n % 4] =
        b.emit(Op::LoadBuffer, k32, {records, vertex}, field::kOffset(offset) | field::kAlign(2) | field::kCoherent(1),
               flag::kReadOnly);
  }
  export_vertex(walk, outputs);
}

}  // namespace kiln::amd::lowering
