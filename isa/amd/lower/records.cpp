// Lowers the inputs and outputs that pass through LDS or the off-chip ring. The IR moves them a word at a time, and
// here neighbours are joined again.
#include <algorithm>
#include <bit>

#include "isa/amd/lower/lowering.h"

namespace kiln::amd {
namespace {

using namespace ir;

constexpr uint32_t kQuadBytes = 16;

uint64_t place(uint32_t offset, bool aligned) {
  return field::kOffset(offset) | field::kAlign(aligned ? std::countr_zero(offset | kQuadBytes) : 2);
}

}  // namespace

/// Indices and strides fit 24 bits, and that multiplication is four times as fast.
Lowering::Address Lowering::advanced(Address address, Value index, uint32_t stride) {
  if (index == kNone || stride == 0) return address;
  if (b.function().is_constant(index)) {
    address.offset += static_cast<uint32_t>(b.function()[index].imm % 256) * stride;
  } else if (address.base == kNone) {
    address.base = native(enc::Opcode::v_mul_u32_u24, b.word(stride), index);
  } else {
    address.base = native(enc::Opcode::v_mad_u32_u24, index, b.word(stride), address.base);
  }
  return address;
}

Value Lowering::ring(uint32_t entry) {
  const Value table = b.vec(std::array{argument(LowOp::ScalarArgument, 0), argument(LowOp::ScalarArgument, 1)});
  return b.emit(LowOp::LoadDescriptor, k32.vector(4), {table, b.word(0)}, field::kOffset(16 * entry));
}

/// The part of a ring from `offset` on, in which neighbouring lanes' records of that stride are interleaved.
Value Lowering::interleaved_ring(uint32_t entry, Value offset, uint32_t stride) {
  const Value whole = ring(entry);
  const Value low = b.alu(Op::IAdd, b.extract(whole, 0), offset);
  const Value carry = b.alu(Op::Select, b.alu(Op::ULt, low, offset), b.word(1), b.word(0));
  const Value high =
      b.alu(Op::IAdd, b.alu(Op::Or, b.extract(whole, 1), b.word(reg::buffer::kStride.bits(stride))), carry);
  return b.vec(std::array{low, high, b.extract(whole, 2), b.extract(whole, 3)});
}

Value Lowering::patch_in_group() {
  if (shader_.stage == Stage::TessEval)
    return argument(LowOp::VectorArgument, abi_.vertex.first_vgpr + domain::kPatchInGroup);
  return b.alu(Op::And, argument(LowOp::VectorArgument, hull::kIdsVgpr), b.word(0xff));
}

Lowering::Address Lowering::patch_in_ring() {
  const Value group = argument(LowOp::ScalarArgument, abi_.vertex.off_chip_offset_sgpr);
  const Value patch = patch_in_group();
  return advanced({.base = group, .ring = ring(kOffChipRingEntry)}, patch, pipeline_.tessellation->ring.bytes());
}

Lowering::Address Lowering::patch_outputs_in_lds() {
  return advanced({.offset = abi_.patches.outputs_start()}, patch_in_group(), abi_.patches.outputs.bytes());
}

/// Which of the group's vertices is a corner of this lane's primitive.
Value Lowering::corner_vertex(Value corner) {
  Value pair = argument(LowOp::VectorArgument, ngg::kCornerVgprs[0]);
  for (uint32_t n = 1; 2 * n < abi_.primitives.input_corners; ++n) {
    const Value later_pair = argument(LowOp::VectorArgument, ngg::kCornerVgprs.at(n));
    pair = b.alu(Op::Select, b.alu(Op::ULt, corner, b.word(2 * n)), pair, later_pair);
  }
  return b.alu(Op::UBitField, pair, b.alu(Op::And, b.alu(Op::Shl, corner, b.word(4)), b.word(16)), b.word(16));
}

/// Adds the access's vertex and its dynamic index.
Lowering::Address Lowering::within(Address record, const RecordLayout& layout, Value access, Value vertex) {
  record = advanced(record, vertex, layout.vertex_bytes());
  if (!has_dynamic_index(old, access)) return record;
  record.aligned = old[access].get<bool>(field::kWholeSlots);
  // The new index may have folded.
  if (b.function().is_constant(map_arg(access, 1))) record.aligned = false;
  return advanced(record, map_arg(access, 1), 4);
}

Value Lowering::load_word(Address address, const RecordLayout& layout, uint32_t component, uint8_t flags) {
  const Value base = address.base == kNone ? b.word(0) : address.base;
  const uint32_t offset = address.offset + layout.offset(component);
  if (address.ring != kNone) {
    // Other patches have used this part of the ring, and the caches may still hold theirs.
    return b.emit(Op::LoadBuffer, k32, {address.ring, base}, place(offset, false) | field::kCoherent(1), flags);
  }
  if (!address.aligned) return b.emit(Op::LoadShared, k32, {base}, place(offset, false), flags);
  const uint32_t start = offset / kQuadBytes * kQuadBytes;
  const auto loaded = std::ranges::find_if(loaded_quads_, [&](Value quad) {
    return b.function().arg(quad, 0) == base && b.function()[quad].get(field::kOffset) == start;
  });
  if (loaded != loaded_quads_.end()) return b.extract(*loaded, (offset - start) / 4);
  const Value quad =
      b.emit(Op::LoadShared, k32.vector(layout.words_around(component)), {base}, place(start, true), flags);
  // The builder shares read-only loads by itself, and after an endless loop it makes none.
  if (flags == 0 && b.reachable()) loaded_quads_.push_back(quad);
  return b.extract(quad, (offset - start) / 4);
}

void Lowering::store_words(Address address, std::vector<Word> words) {
  std::ranges::stable_sort(words, {}, &Word::offset);
  const Value base = address.base == kNone ? b.word(0) : address.base;
  for (size_t n = 0; n < words.size();) {
    const uint32_t offset = address.offset + words[n].offset;
    const size_t most = address.ring == kNone && address.aligned ? 4 - offset % kQuadBytes / 4 : 4;
    std::vector<Value> run{words[n++].value};
    for (; n < words.size() && run.size() < most && words[n].offset == words[n - 1].offset + 4; ++n) {
      run.push_back(words[n].value);
    }
    if (address.ring == kNone) {
      b.emit(Op::StoreShared, kVoid, {base, b.vec(run)}, place(offset, address.aligned));
    } else {
      b.emit(Op::StoreBuffer, kVoid, {address.ring, base, b.vec(run)}, place(offset, false) | field::kCoherent(1));
    }
  }
}

/// The next access to the outputs, or kNone if control flow or another effect comes first.
Value Lowering::following_access(Value access) const {
  for (Value value : Range{next(access), old.all().last}) {
    const Op op = old.op(value);
    if (op == Op::StoreArrayedOutput || (op == Op::LoadArrayedOutput && live[value])) return value;
    if (has(op, trait::kControl | trait::kEffect)) break;
  }
  return kNone;
}

Value Lowering::lower_arrayed_input(Value load) {
  const uint32_t component = first_component(old, load) + constant_index(old, load);
  const auto from = [&](Address record, const RecordLayout& layout, Value vertex) {
    return load_word(within(record, layout, load, vertex), layout, component, flag::kReadOnly);
  };
  const Value vertex = map_arg(load, 0);
  if (shader_.stage == Stage::Geometry) return from({}, abi_.primitives.inputs, corner_vertex(vertex));
  if (shader_.stage == Stage::TessEval) return from(patch_in_ring(), pipeline_.tessellation->ring, vertex);
  return from(advanced({}, patch_in_group(), abi_.patches.inputs.bytes()), abi_.patches.inputs, vertex);
}

Value Lowering::lower_arrayed_output(Value load) {
  const RecordLayout& layout = abi_.patches.outputs;
  const Value word = load_word(within(patch_outputs_in_lds(), layout, load, map_arg(load, 0)), layout,
                               first_component(old, load) + constant_index(old, load), 0);
  if (old.op(following_access(load)) != Op::LoadArrayedOutput) loaded_quads_.clear();
  return word;
}

/// Stores wait for as long as the next one has the same vertex and index.
void Lowering::lower_arrayed_store(Value store) {
  waiting_stores_.push_back(store);
  const auto site = [&](Value access) {
    return std::tuple(old.op(access), old.arg(access, 0), old.arg(access, 1), old[access].get(field::kWholeSlots));
  };
  if (const Value following = following_access(store); following != kNone && site(following) == site(store)) return;

  const auto store_into = [&](const RecordLayout& layout, const auto& record) {
    std::vector<Word> words;
    for (Value waiting : waiting_stores_) {
      if ((touched_components(old, waiting) & layout.read()).none()) continue;
      const Value data = map_arg(waiting, 2);
      words.push_back({layout.offset(first_component(old, waiting) + constant_index(old, waiting)),
                       old[waiting].get(field::kSlot) == slot::kStripPosition ? primitive_ending_at(data) : data});
    }
    if (!words.empty()) store_words(within(record(), layout, store, map_arg(store, 0)), std::move(words));
  };
  if (shader_.stage == Stage::Geometry) {
    const PrimitiveGroup& group = abi_.primitives;
    store_into(group.emitted, [&] {
      return advanced({.offset = group.emitted_start()}, lane_in_group(), group.amplification * group.emitted.bytes());
    });
  } else {
    store_into(abi_.patches.outputs, [&] { return patch_outputs_in_lds(); });
    store_into(pipeline_.tessellation->ring, [&] { return patch_in_ring(); });
  }
  waiting_stores_.clear();
}

}  // namespace kiln::amd
