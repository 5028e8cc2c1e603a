#include "isa/amd/lower/vertex_exports.h"

#include <algorithm>

#include "isa/amd/abi/describe.h"
#include "isa/amd/abi/unlinked.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/group.h"
#include "isa/amd/lower/records.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

void export_positions(Walk& walk, const Outputs& outputs) {
  Builder& b = walk.b;
  const PositionExports positions(walk.shader, walk.abi.usage);
  const Value zero = b.word(0);
  uint32_t exported = 0;
  const auto export_position = [&](const Components& values) {
    const uint64_t target = low_field::kExportTarget(enc::target::kPosition0 + exported++);
    emit_export(walk, target | low_field::kDone(exported == positions.count()), values);
  };
  export_position({outputs.value_or(slot::kPosition, 0, zero), outputs.value_or(slot::kPosition, 1, zero),
                   outputs.value_or(slot::kPosition, 2, zero), outputs.value_or(slot::kPosition, 3, b.number(1))});
  if (positions.has_misc()) {
    const Value viewport = b.alu(Op::Shl, outputs.value_or(slot::kViewportIndex, 0, zero), b.word(16));
    export_position({positions.point_size ? outputs.value_or(slot::kPointSize, 0, b.number(1)) : kNone, kNone,
                     positions.layer || positions.viewport
                         ? b.alu(Op::Or, outputs.value_or(slot::kLayer, 0, zero), viewport)
                         : kNone});
  }
  std::array<Components, 4> distances{};
  for (uint32_t n = 0; n < walk.shader.clip_distances + walk.shader.cull_distances; ++n) {
    const bool clips = n < walk.shader.clip_distances;
    const uint32_t element = clips ? n : n - walk.shader.clip_distances;
    distances.at(n / 4)[n % 4] =
        outputs.value_or((clips ? slot::kClipDistance : slot::kCullDistance) + element / 4, element % 4, zero);
  }
  for (uint32_t n = 0; n < positions.distance_vectors; ++n) export_position(distances.at(n));
}

Components parameter(Walk& walk, const Outputs& outputs, uint32_t n) {
  Components values{};
  const uint32_t at = walk.abi.parameters[n];
  if (at == StageAbi::kNoSlot) return values;
  if (walk.pipeline.is_unlinked && at == slot::kPrimitiveId) {
    for (uint32_t id : unlinked::kIdSlots)
      values[unlinked::first_component(id)] = outputs.value_or(id, 0, walk.b.word(0));
    return values;
  }
  for (uint32_t component = 0; component < 4; ++component) values[component] = outputs.value_or(at, component, kNone);
  return values;
}

void store_parameters(Walk& walk, const Outputs& outputs) {
  Builder& b = walk.b;
  constexpr uint32_t kParameterBytes = 16;
  const auto count = static_cast<uint32_t>(walk.abi.parameters.size());
  const Value offset =
      b.alu(Op::Shl, walk.bit_field(walk.argument(LowOp::ScalarArgument, ngg::kAttributeOffsetSgpr), 0, 15), b.word(9));
  const Value records = interleaved_ring(walk, kAttributeRingEntry, offset, kParameterBytes * count);
  const Value vertex = lane_in_group(walk, walk.abi.passes_primitives_through());
  for (uint32_t n = 0; n < count; ++n) {
    Components values = parameter(walk, outputs, n);
    size_t length = values.size();
    while (length > 0 && values[length - 1] == kNone) --length;
    std::ranges::replace(values, kNone, b.undef(k32));
    if (length == 0) continue;
    b.emit(LowOp::StoreRecord, kVoid, {records, vertex, b.vec({values.data(), length})},
           field::kOffset(kParameterBytes * n) | field::kCoherent(1));
  }
  // Such a chip may start pixel waves as soon as the position is out, so the parameters must have arrived by then.
  if (walk.chip_has(enc::Feature::AttributeRingWaitErratum)) await_stores(walk);
}

}  // namespace

void export_vertex(Walk& walk, const Outputs& outputs) {
  const bool has_ring = walk.chip_has(enc::Feature::AttributeRing);
  if (has_ring && !walk.abi.parameters.empty()) store_parameters(walk, outputs);
  export_positions(walk, outputs);
  for (uint32_t n = 0; !has_ring && n < walk.abi.parameters.size(); ++n) {
    const Components values = parameter(walk, outputs, n);
    if (values != Components{}) emit_export(walk, low_field::kExportTarget(enc::target::kParameter0 + n), values);
  }
}

}  // namespace kiln::amd::lowering
