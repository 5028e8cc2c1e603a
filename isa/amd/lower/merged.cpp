// What surrounds the body of each stage before the rasteriser: which lanes run it, and what they owe the next stage or
// the hardware. Two stages that share a wave are lowered one by one, and then run one after the other. See docs/abi.md.
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/lowering.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// A primitive's export has ten bits for each corner's vertex.
constexpr uint32_t kCornerBits = 10;
constexpr uint32_t kNoPrimitive = 1U << 31;
constexpr uint32_t kNoVertex = kNoPrimitive + 1;
constexpr uint32_t kStripComponent = 4 * slot::kStripPosition;

/// The vertices that a geometry shader emits whatever way it takes.
uint32_t count_certain_vertices(const Function& function) {
  uint32_t count = 0;
  for (Value value = function.all().first; value != function.all().last; value = next(value)) {
    const Inst& inst = function[value];
    if (inst.op == Op::StoreArrayedOutput && inst.get(field::kSlot) == slot::kStripPosition) ++count;
    if (opens_construct(inst.op)) value = function.end_of(value);
  }
  return count;
}

}  // namespace

void Lowering::only_if(Value condition, const std::function<void()>& body) {
  b.begin_if(condition);
  body();
  b.begin_else();
  b.end_if();
}

/// Half 0 is the vertices, and half 1 the control points or the primitives.
void Lowering::in_lanes_of_half(uint32_t half, const std::function<void()>& body) {
  const Value wave = argument(LowOp::ScalarArgument, ngg::kWaveInfoSgpr);
  if (abi_.starts_all_lanes) {
    const Value lanes = bit_field(wave, 8 * half, 8);
    only_if(b.alu(Op::ULt, b.emit(LowOp::LaneIndex, k32), lanes), body);
  } else {
    only_if(b.emit(LowOp::FirstLanes, kBool, {b.alu(Op::Shl, wave, b.word(16 - 8 * half))}), body);
  }
}

/// Waves that do not work together may still be several in a group.
Value Lowering::lane_in_group(bool spans_waves) {
  const Value lane = b.emit(LowOp::LaneIndex, k32);
  if (abi_.workgroup_lanes <= abi_.wave_size && !spans_waves) return lane;
  const Value wave = bit_field(argument(LowOp::ScalarArgument, ngg::kWaveInfoSgpr), 24, 4);
  return b.alu(Op::IAdd, b.alu(Op::IMul, wave, b.word(abi_.wave_size)), lane);
}

void Lowering::await_stores() { b.emit(Op::Barrier, kVoid, {}, field::kAwaitsStores(1)); }

void Lowering::wait_for_group(bool awaits_stores) {
  b.emit(Op::Barrier, kVoid, {},
         field::kWaitForWorkgroup(1) | field::kOrdersShared(1) | field::kAwaitsStores(awaits_stores));
}

void Lowering::allocate_exports(Value vertices, Value primitives) {
  const Value wave_index = b.alu(Op::And, argument(LowOp::ScalarArgument, ngg::kWaveInfoSgpr), b.word(0x0f000000));
  only_if(b.alu(Op::IEq, wave_index, b.word(0)), [&] {
    b.emit(LowOp::Message, kVoid, {b.alu(Op::Or, b.alu(Op::Shl, primitives, b.word(12)), vertices)},
           low_field::kMessage(enc::message::kGsAllocRequest));
  });
}

void Lowering::export_primitive(Value primitive) {
  emit_export(low_field::kExportTarget(enc::target::kPrimitive) | low_field::kDone(1), {primitive});
}

/// A vertex or evaluation shader that leaves its outputs in LDS.
void Lowering::lower_first_half() {
  const bool has_patches = abi_.stage == Stage::TessControl;
  const RecordLayout& layout = has_patches ? abi_.patches.inputs : abi_.primitives.inputs;
  in_lanes_of_half(0, [&] {
    visit_range(old.all());
    std::vector<Word> words;
    for (uint32_t n = 0; n < kVertexComponents; ++n) {
      if (layout.read()[n]) words.push_back({layout.offset(n), output(n / 4, n % 4, b.word(0))});
    }
    const bool is_given = has_patches && !chip_has(enc::Feature::HullWaveIndex);
    const Value vertex = is_given ? argument(LowOp::VectorArgument, hull::kVertexInGroupVgpr) : lane_in_group();
    store_words(advanced({}, vertex, layout.vertex_bytes()), std::move(words));
  });
}

void Lowering::lower_control_shader() {
  wait_for_group();
  in_lanes_of_half(1, [&] {
    visit_range(old.all());
    wait_for_group();
    only_if(b.alu(Op::IEq, lower_builtin(Builtin::InvocationId, 0), b.word(0)), [&] {
      std::vector<Word> factors;
      for (uint32_t level : pipeline_.tessellation->levels()) {
        const bool written = abi_.patches.written[level];
        factors.push_back({4 * static_cast<uint32_t>(factors.size()),
                           written ? load_word(patch_outputs_in_lds(), abi_.patches.outputs, level, 0) : b.word(0)});
      }
      const Address group{.base = argument(LowOp::ScalarArgument, hull::kFactorOffsetSgpr),
                          .ring = ring(kFactorRingEntry)};
      store_words(advanced(group, patch_in_group(), 4 * static_cast<uint32_t>(factors.size())), factors);
    });
  });
}

/// The primitive's id reaches the fragment shader as a flat output of its first vertex, by way of LDS.
void Lowering::assemble_primitives_with_ids() {
  in_lanes_of_half(1, [&] {
    const Value first = corner_vertex(b.word(0));
    const Value id = argument(LowOp::VectorArgument, ngg::kPrimitiveIdVgpr);
    store_words({.base = b.alu(Op::Shl, first, b.word(2)), .aligned = false}, {{0, id}});
    Value primitive = first;
    for (uint32_t n = 1; n < abi_.primitives.input_corners; ++n) {
      primitive = b.alu(Op::Or, primitive, b.alu(Op::Shl, corner_vertex(b.word(n)), b.word(n * kCornerBits)));
    }
    export_primitive(primitive);
  });
  wait_for_group();
}

/// A vertex or evaluation shader just before the rasteriser.
void Lowering::lower_last_vertex_shader() {
  const Value group = argument(LowOp::ScalarArgument, ngg::kGroupInfoSgpr);
  if (!abi_.passes_primitives_through() || !chip_has(enc::Feature::PassthroughWithoutMessage)) {
    const Value primitives = bit_field(group, 22, 9);
    allocate_exports(bit_field(group, 12, 9), primitives);
  }
  if (abi_.passes_primitives_through()) {
    in_lanes_of_half(1, [&] { export_primitive(argument(LowOp::VectorArgument, ngg::kPrimitiveVgpr)); });
  } else {
    assemble_primitives_with_ids();
  }
  in_lanes_of_half(0, [&] {
    visit_range(old.all());
    if (abi_.vertex.adds_primitive_id) {
      outputs_[slot::kPrimitiveId][0] =
          shader_.stage == Stage::TessEval
              ? lower_builtin(Builtin::PrimitiveId, 0)
              : b.emit(Op::LoadShared, k32, {b.alu(Op::Shl, lane_in_group(), b.word(2))}, field::kAlign(2));
    }
    // Pixel waves may start as soon as the position is out, and must find the stores done.
    if (abi_.usage.writes_memory) await_stores();
    export_vertex();
  });
}

/// What turns a primitive that has this vertex at every corner into the one that the vertex completes. Every other
/// triangle of a strip swaps its last two corners.
Value Lowering::primitive_ending_at(Value strip_position) {
  const uint32_t corners = abi_.primitives.output_corners;
  Value step = b.word(1 - corners);
  if (corners == 3) {
    const Value is_even = b.alu(Op::IEq, b.alu(Op::And, strip_position, b.word(1)), b.word(0));
    step = b.alu(Op::Select, is_even, b.word(-(2 + (1U << kCornerBits))), b.word(-(2 + (1U << 2 * kCornerBits))));
  }
  return corners == 1
             ? step
             : b.alu(Op::Select, b.alu(Op::ULt, strip_position, b.word(corners - 1)), b.word(kNoPrimitive), step);
}

/// The group has a lane for each vertex that may be emitted, which exports it and the primitive that it completes.
void Lowering::lower_geometry_shader() {
  const PrimitiveGroup& group = abi_.primitives;
  const bool emits_all = count_certain_vertices(old) == group.amplification;
  const Value count = bit_field(argument(LowOp::ScalarArgument, ngg::kGroupInfoSgpr), 12, 9);
  const Value has_vertex = b.alu(Op::ULt, lane_in_group(), count);
  const auto own_vertex = [&] {
    return advanced({.offset = group.emitted_start()}, lane_in_group(), group.emitted.bytes());
  };
  allocate_exports(count, count);
  if (!emits_all) {
    only_if(has_vertex, [&] {
      store_words(own_vertex(), {{group.emitted.offset(kStripComponent), b.word(kNoVertex)}});
    });
  }
  wait_for_group();
  in_lanes_of_half(1, [&] { visit_range(old.all()); });
  wait_for_group(abi_.usage.writes_memory);
  only_if(has_vertex, [&] {
    const Value step = load_word(own_vertex(), group.emitted, kStripComponent, 0);
    const Value is_emitted = emits_all ? b.boolean(true) : b.alu(Op::INe, step, b.word(kNoVertex));
    for (uint32_t n = 0; n < kStripComponent; ++n) {
      if (!group.emitted.read()[n]) continue;
      const Value word = load_word(own_vertex(), group.emitted, n, 0);
      outputs_[n / 4][n % 4] = n / 4 < slot::kPosition ? word : b.alu(Op::Select, is_emitted, word, b.word(0));
    }
    uint32_t every_corner = 0;
    for (uint32_t n = 0; n < group.output_corners; ++n) every_corner |= 1U << n * kCornerBits;
    export_primitive(advanced({.base = step}, lane_in_group(), every_corner).base);
    export_vertex();
  });
}

}  // namespace kiln::amd
