// The exports of vertices and pixels.
#include <algorithm>

#include "isa/amd/abi/describe.h"
#include "isa/amd/abi/unlinked.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/lowering.h"

namespace kiln::amd {

using namespace ir;
using enc::Opcode;

Value Lowering::output(uint32_t slot, uint32_t component, Value otherwise) {
  const Value value = outputs_[slot][component];
  return value == kNone || b.function().op(value) == Op::Undef ? otherwise : value;
}

void Lowering::emit_export(uint64_t fields, const Components& values) {
  b.emit({LowOp::Export, kVoid, values, fields});
}

void Lowering::export_positions() {
  const PositionExports positions(shader_, abi_.usage);
  const Value zero = b.word(0);
  uint32_t exported = 0;
  const auto export_position = [&](const Components& values) {
    const uint64_t target = low_field::kExportTarget(enc::target::kPosition0 + exported++);
    emit_export(target | low_field::kDone(exported == positions.count()), values);
  };
  export_position({output(slot::kPosition, 0, zero), output(slot::kPosition, 1, zero), output(slot::kPosition, 2, zero),
                   output(slot::kPosition, 3, b.number(1))});
  if (positions.has_misc()) {
    const Value viewport = b.alu(Op::Shl, output(slot::kViewportIndex, 0, zero), b.word(16));
    export_position(
        {positions.point_size ? output(slot::kPointSize, 0, b.number(1)) : kNone, kNone,
         positions.layer || positions.viewport ? b.alu(Op::Or, output(slot::kLayer, 0, zero), viewport) : kNone});
  }
  std::array<Components, 4> distances{};
  for (uint32_t n = 0; n < shader_.clip_distances + shader_.cull_distances; ++n) {
    const bool clips = n < shader_.clip_distances;
    const uint32_t element = clips ? n : n - shader_.clip_distances;
    distances.at(n / 4)[n % 4] =
        output((clips ? slot::kClipDistance : slot::kCullDistance) + element / 4, element % 4, zero);
  }
  for (uint32_t n = 0; n < positions.distance_vectors; ++n) export_position(distances.at(n));
}

Lowering::Components Lowering::parameter(uint32_t n) {
  Components values{};
  const uint32_t at = abi_.parameters[n];
  if (at == StageAbi::kNoSlot) return values;
  if (pipeline_.is_unlinked && at == slot::kPrimitiveId) {
    for (uint32_t id : unlinked::kIdSlots) values[unlinked::first_component(id)] = output(id, 0, b.word(0));
    return values;
  }
  for (uint32_t component = 0; component < 4; ++component) values[component] = output(at, component, kNone);
  return values;
}

/// Pixel waves may start as soon as the position is out, so the parameters must have arrived by then.
void Lowering::store_parameters() {
  constexpr uint32_t kParameterBytes = 16;
  const auto count = static_cast<uint32_t>(abi_.parameters.size());
  const Value offset =
      b.alu(Op::Shl, bit_field(argument(LowOp::ScalarArgument, ngg::kAttributeOffsetSgpr), 0, 15), b.word(9));
  const Value records = interleaved_ring(kAttributeRingEntry, offset, kParameterBytes * count);
  const Value vertex = lane_in_group(abi_.passes_primitives_through());
  for (uint32_t n = 0; n < count; ++n) {
    Components values = parameter(n);
    size_t length = values.size();
    while (length > 0 && values[length - 1] == kNone) --length;
    std::ranges::replace(values, kNone, b.undef(k32));
    if (length == 0) continue;
    b.emit(LowOp::StoreRecord, kVoid, {records, vertex, b.vec({values.data(), length})},
           field::kOffset(kParameterBytes * n) | field::kCoherent(1));
  }
  await_stores();
}

void Lowering::export_vertex() {
  const bool has_ring = chip_has(enc::Feature::AttributeRing);
  if (has_ring && !abi_.parameters.empty()) store_parameters();
  export_positions();
  for (uint32_t n = 0; !has_ring && n < abi_.parameters.size(); ++n) {
    const Components values = parameter(n);
    if (values != Components{}) emit_export(low_field::kExportTarget(enc::target::kParameter0 + n), values);
  }
}

Lowering::Components Lowering::pack_color(const ColorExport& color) {
  using enum reg::ExportFormat;
  Components values{};
  for (uint32_t n = 0; n < 4; ++n) {
    if ((color.channels >> n & 1) != 0) values[n] = output(color.location, n, b.word(0));
  }
  if (color.format == R32 || color.format == GR32 || color.format == ABGR32) return values;

  // The packing instructions saturate to 16 bits, and a narrower attachment would keep only the low ones.
  for (uint32_t n = 0; n < 4 && color.attachment.is_integer() && color.attachment.bits < 16; ++n) {
    const uint32_t largest = (1U << (n == 3 && color.attachment.bits == 10 ? 2 : color.attachment.bits)) - 1;
    if (color.format == Sint16) values[n] = b.alu(Op::IMax, values[n], b.word(~(largest / 2)));
    values[n] = color.format == Sint16 ? b.alu(Op::IMin, values[n], b.word(largest / 2))
                                       : b.alu(Op::UMin, values[n], b.word(largest));
  }
  constexpr std::array kPackers{Opcode::v_cvt_pkrtz_f16_f32, Opcode::v_cvt_pknorm_u16_f32, Opcode::v_cvt_pknorm_i16_f32,
                                Opcode::v_cvt_pk_u16_u32, Opcode::v_cvt_pk_i16_i32};
  const Opcode packer = kPackers.at(static_cast<size_t>(color.format) - static_cast<size_t>(Fp16));
  return {native(packer, values[0], values[1]), native(packer, values[2], values[3])};
}

void Lowering::export_pixel() {
  using enum reg::ExportFormat;
  if (abi_.pixel.depth_format != Zero) {
    const auto written = [&](uint32_t at) { return abi_.usage.outputs[at] != 0 ? output(at, 0, b.word(0)) : kNone; };
    emit_export(low_field::kExportTarget(enc::target::kDepth) | low_field::kDone(abi_.pixel.colors.empty()),
                {written(slot::kFragDepth), written(slot::kStencilReference), written(slot::kSampleMask),
                 abi_.pixel.depth_has_alpha ? output(0, 3, b.number(1)) : kNone});
  } else if (abi_.pixel.colors.empty()) {
    emit_export(low_field::kExportTarget(enc::target::kNull) | low_field::kDone(1), {});
  }
  const bool interleaves = pipeline_.state.dual_source_blend && chip_has(enc::Feature::DualSourceTargets);
  for (uint32_t n = 0; n < abi_.pixel.colors.size(); ++n) {
    const uint32_t first_target = interleaves && n < 2 ? enc::target::kDualSource0 : enc::target::kMrt0;
    const reg::ExportFormat format = abi_.pixel.colors[n].format;
    emit_export(low_field::kExportTarget(first_target + n) |
                    low_field::kCompressed(format >= Fp16 && format <= Sint16) |
                    low_field::kDone(n + 1 == abi_.pixel.colors.size()),
                pack_color(abi_.pixel.colors[n]));
  }
}

}  // namespace kiln::amd
