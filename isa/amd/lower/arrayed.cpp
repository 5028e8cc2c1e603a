#include "isa/amd/lower/arrayed.h"

#include <tuple>

#include "ir/diagnostic.h"
#include "isa/amd/lower/group.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

Address patch_in_ring(Walk& walk) {
  const Value group = walk.argument(LowOp::ScalarArgument, walk.abi.vertex.off_chip_offset_sgpr);
  const Value patch = patch_in_group(walk);
  return advanced(walk, {.base = group, .ring = ring(walk, kOffChipRingEntry)}, patch,
                  walk.pipeline.tessellation->ring.bytes());
}

/// Adds the access's vertex and its dynamic index.
Address within(Walk& walk, Address record, const RecordLayout& layout, Value access, Value vertex) {
  record = advanced(walk, record, vertex, layout.vertex_bytes());
  if (!has_dynamic_index(walk.old, access)) return record;
  record.aligned = walk.old[access].get<bool>(field::kWholeSlots);
  // The new index may have folded.
  if (walk.b.function().is_constant(walk.map_arg(access, 1))) record.aligned = false;
  return advanced(walk, record, walk.map_arg(access, 1), 4);
}

/// The next access to the outputs, or kNone if control flow or another effect comes first.
Value following_access(const Walk& walk, Value access) {
  for (Value value : Range{next(access), walk.old.all().last}) {
    const Op op = walk.old.op(value);
    if (op == Op::StoreArrayedOutput || (op == Op::LoadArrayedOutput && walk.live[value])) return value;
    if (has(op, trait::kControl | trait::kEffect)) break;
  }
  return kNone;
}

/// What turns a primitive that has this vertex at every corner into the one that the vertex completes. Every other
/// triangle of a strip swaps its last two corners.
Value primitive_ending_at(Walk& walk, Value strip_position) {
  Builder& b = walk.b;
  const uint32_t corners = walk.abi.primitives.output_corners;
  Value step = b.word(1 - corners);
  if (corners == 3) {
    const uint32_t stride = ngg::primitive_form(walk.pipeline.chip).exported_corner_stride;
    const Value is_even = b.alu(Op::IEq, b.alu(Op::And, strip_position, b.word(1)), b.word(0));
    step = b.alu(Op::Select, is_even, b.word(-(2 + (1U << stride))), b.word(-(2 + (1U << 2 * stride))));
  }
  return corners == 1
             ? step
             : b.alu(Op::Select, b.alu(Op::ULt, strip_position, b.word(corners - 1)), b.word(kNoPrimitive), step);
}

}  // namespace

Value ArrayedInterface::lower_arrayed_input(Walk& walk, Value load) {
  const StageAbi& abi = walk.abi;
  const uint32_t component = first_component(walk.old, load) + constant_index(walk.old, load);
  const auto from = [&](Address record, const RecordLayout& layout, Value vertex) {
    return reader_.load_word(within(walk, record, layout, load, vertex), layout, component, flag::kReadOnly);
  };
  const Value vertex = walk.map_arg(load, 0);
  if (walk.shader.stage == Stage::Geometry) return from({}, abi.primitives.inputs, corner_vertex(walk, vertex));
  if (walk.shader.stage == Stage::TessEval) return from(patch_in_ring(walk), walk.pipeline.tessellation->ring, vertex);
  return from(advanced(walk, {}, patch_in_group(walk), abi.patches.inputs.bytes()), abi.patches.inputs, vertex);
}

Value ArrayedInterface::lower_arrayed_output(Walk& walk, Value load) {
  const Function& old = walk.old;
  const RecordLayout& layout = walk.abi.patches.outputs;
  const Value word = reader_.load_word(within(walk, patch_outputs_in_lds(walk), layout, load, walk.map_arg(load, 0)),
                                       layout, first_component(old, load) + constant_index(old, load), 0);
  if (old.op(following_access(walk, load)) != Op::LoadArrayedOutput) reader_.forget();
  return word;
}

/// Stores wait for as long as the next one has the same vertex and index.
void ArrayedInterface::lower_arrayed_store(Walk& walk, Value store) {
  if (!has_trait(walk.shader.stage, stage_trait::kArrayedInputs)) bad_input("this stage has no arrayed outputs");
  const Function& old = walk.old;
  waiting_stores_.push_back(store);
  const auto site = [&](Value access) {
    return std::tuple(old.op(access), old.arg(access, 0), old.arg(access, 1), old[access].get(field::kWholeSlots));
  };
  if (const Value following = following_access(walk, store); following != kNone && site(following) == site(store))
    return;

  const auto store_into = [&](const RecordLayout& layout, const auto& record) {
    std::vector<Word> words;
    for (Value waiting : waiting_stores_) {
      if ((touched_components(old, waiting) & layout.read()).none()) continue;
      const Value data = walk.map_arg(waiting, 2);
      words.push_back(
          {layout.offset(first_component(old, waiting) + constant_index(old, waiting)),
           old[waiting].get(field::kSlot) == slot::kStripPosition ? primitive_ending_at(walk, data) : data});
    }
    if (!words.empty())
      store_words(walk, within(walk, record(), layout, store, walk.map_arg(store, 0)), std::move(words));
  };
  if (walk.shader.stage == Stage::Geometry) {
    const PrimitiveGroup& group = walk.abi.primitives;
    store_into(group.emitted, [&] {
      return advanced(walk, {.offset = group.emitted_start()}, lane_in_group(walk),
                      group.amplification * group.emitted.bytes());
    });
  } else {
    store_into(walk.abi.patches.outputs, [&] { return patch_outputs_in_lds(walk); });
    store_into(walk.pipeline.tessellation->ring, [&] { return patch_in_ring(walk); });
  }
  waiting_stores_.clear();
}

}  // namespace kiln::amd::lowering
