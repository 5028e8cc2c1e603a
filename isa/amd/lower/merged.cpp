#include "isa/amd/lower/merged.h"

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/arrayed.h"
#include "isa/amd/lower/builtins.h"
#include "isa/amd/lower/group.h"
#include "isa/amd/lower/records.h"
#include "isa/amd/lower/vertex_exports.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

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

void allocate_exports(Walk& walk, Value vertices, Value primitives) {
  Builder& b = walk.b;
  const Value wave_index = b.alu(Op::And, walk.argument(LowOp::ScalarArgument, ngg::kWaveInfoSgpr), b.word(0x0f000000));
  walk.only_if(b.alu(Op::IEq, wave_index, b.word(0)), [&] {
    b.emit(LowOp::Message, kVoid, {b.alu(Op::Or, b.alu(Op::Shl, primitives, b.word(12)), vertices)},
           low_field::kMessage(enc::message::kGsAllocRequest));
  });
}

void export_primitive(Walk& walk, Value primitive) {
  emit_export(walk, low_field::kExportTarget(enc::target::kPrimitive) | low_field::kDone(1), {primitive});
}

/// The primitive's id reaches the fragment shader as a flat output of its first vertex, by way of LDS.
void assemble_primitives_with_ids(Walk& walk) {
  Builder& b = walk.b;
  const ngg::PrimitiveForm& form = ngg::primitive_form(walk.pipeline.chip);
  in_lanes_of_half(walk, 1, [&] {
    const Value first = corner_vertex(walk, b.word(0));
    const Value id = walk.argument(LowOp::VectorArgument, form.id_vgpr);
    store_words(walk, {.base = b.alu(Op::Shl, first, b.word(2)), .aligned = false}, {{0, id}});
    if (walk.chip_has(enc::Feature::PackedPrimitives))
      return export_primitive(walk, walk.argument(LowOp::VectorArgument, ngg::kPrimitiveVgpr));
    Value primitive = first;
    for (uint32_t n = 1; n < walk.abi.primitives.input_corners; ++n) {
      primitive = b.alu(Op::Or, primitive,
                        b.alu(Op::Shl, corner_vertex(walk, b.word(n)), b.word(n * form.exported_corner_stride)));
    }
    export_primitive(walk, primitive);
  });
  wait_for_group(walk);
}

}  // namespace

void lower_first_half(Walk& walk, Outputs& outputs) {
  const StageAbi& abi = walk.abi;
  const bool has_patches = abi.stage == Stage::TessControl;
  const RecordLayout& layout = has_patches ? abi.patches.inputs : abi.primitives.inputs;
  in_lanes_of_half(walk, 0, [&] {
    walk.lower_body();
    std::vector<Word> words;
    for (uint32_t n = 0; n < kVertexComponents; ++n) {
      if (layout.read()[n]) words.push_back({layout.offset(n), outputs.value_or(n / 4, n % 4, walk.b.word(0))});
    }
    const bool is_given = has_patches && !walk.chip_has(enc::Feature::HullWaveIndex);
    const Value vertex =
        is_given ? walk.argument(LowOp::VectorArgument, hull::kVertexInGroupVgpr) : lane_in_group(walk);
    store_words(walk, advanced(walk, {}, vertex, layout.vertex_bytes()), std::move(words));
  });
}

void lower_control_shader(Walk& walk) {
  Builder& b = walk.b;
  wait_for_group(walk);
  in_lanes_of_half(walk, 1, [&] {
    walk.lower_body();
    wait_for_group(walk);
    walk.only_if(b.alu(Op::IEq, lower_builtin(walk, Builtin::InvocationId, 0), b.word(0)), [&] {
      RecordReader reader(b);
      std::vector<Word> factors;
      for (uint32_t level : walk.pipeline.tessellation->levels()) {
        const bool written = walk.abi.patches.written[level];
        factors.push_back(
            {4 * static_cast<uint32_t>(factors.size()),
             written ? reader.load_word(patch_outputs_in_lds(walk), walk.abi.patches.outputs, level, 0) : b.word(0)});
      }
      const Address group{.base = walk.argument(LowOp::ScalarArgument, hull::kFactorOffsetSgpr),
                          .ring = ring(walk, kFactorRingEntry)};
      store_words(walk, advanced(walk, group, patch_in_group(walk), 4 * static_cast<uint32_t>(factors.size())),
                  factors);
    });
  });
}

void lower_last_vertex_shader(Walk& walk, Outputs& outputs) {
  Builder& b = walk.b;
  const StageAbi& abi = walk.abi;
  const Value group = walk.argument(LowOp::ScalarArgument, ngg::kGroupInfoSgpr);
  if (!abi.passes_primitives_through() || !walk.chip_has(enc::Feature::PassthroughWithoutMessage)) {
    const Value primitives = walk.bit_field(group, 22, 9);
    allocate_exports(walk, walk.bit_field(group, 12, 9), primitives);
  }
  if (abi.passes_primitives_through()) {
    in_lanes_of_half(walk, 1,
                     [&] { export_primitive(walk, walk.argument(LowOp::VectorArgument, ngg::kPrimitiveVgpr)); });
  } else {
    assemble_primitives_with_ids(walk);
  }
  in_lanes_of_half(walk, 0, [&] {
    walk.lower_body();
    if (abi.vertex.adds_primitive_id) {
      outputs.values[slot::kPrimitiveId][0] =
          walk.shader.stage == Stage::TessEval
              ? lower_builtin(walk, Builtin::PrimitiveId, 0)
              : b.emit(Op::LoadShared, k32, {b.alu(Op::Shl, lane_in_group(walk), b.word(2))}, field::kAlign(2));
    }
    // Pixel waves may start as soon as the position is out, and must find the stores done.
    if (abi.usage.writes_memory) await_stores(walk);
    export_vertex(walk, outputs);
  });
}

void lower_geometry_shader(Walk& walk, Outputs& outputs) {
  Builder& b = walk.b;
  const PrimitiveGroup& group = walk.abi.primitives;
  const bool emits_all = count_certain_vertices(walk.old) == group.amplification;
  const Value count = walk.bit_field(walk.argument(LowOp::ScalarArgument, ngg::kGroupInfoSgpr), 12, 9);
  const Value has_vertex = b.alu(Op::ULt, lane_in_group(walk), count);
  const auto own_vertex = [&] {
    return advanced(walk, {.offset = group.emitted_start()}, lane_in_group(walk), group.emitted.bytes());
  };
  allocate_exports(walk, count, count);
  if (!emits_all) {
    walk.only_if(has_vertex, [&] {
      store_words(walk, own_vertex(), {{group.emitted.offset(kStripComponent), b.word(kNoVertex)}});
    });
  }
  wait_for_group(walk);
  in_lanes_of_half(walk, 1, [&] { walk.lower_body(); });
  wait_for_group(walk, walk.abi.usage.writes_memory);
  walk.only_if(has_vertex, [&] {
    RecordReader reader(b);
    const Value step = reader.load_word(own_vertex(), group.emitted, kStripComponent, 0);
    const Value is_emitted = emits_all ? b.boolean(true) : b.alu(Op::INe, step, b.word(kNoVertex));
    for (uint32_t n = 0; n < kStripComponent; ++n) {
      if (!group.emitted.read()[n]) continue;
      const Value word = reader.load_word(own_vertex(), group.emitted, n, 0);
      outputs.values[n / 4][n % 4] = n / 4 < slot::kPosition ? word : b.alu(Op::Select, is_emitted, word, b.word(0));
    }
    const uint32_t stride = ngg::primitive_form(walk.pipeline.chip).exported_corner_stride;
    uint32_t every_corner = 0;
    for (uint32_t n = 0; n < group.output_corners; ++n) every_corner |= 1U << n * stride;
    export_primitive(walk, advanced(walk, {.base = step}, lane_in_group(walk), every_corner).base);
    export_vertex(walk, outputs);
  });
}

}  // namespace kiln::amd::lowering
