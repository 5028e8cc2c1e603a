#include "isa/amd/lower/records.h"

#include <algorithm>
#include <bit>

#include "isa/amd/lower/group.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

constexpr uint32_t kQuadBytes = 16;

uint64_t place(uint32_t offset, bool aligned) {
  return field::kOffset(offset) | field::kAlign(aligned ? std::countr_zero(offset | kQuadBytes) : 2);
}

}  // namespace

Address advanced(Walk& walk, Address address, Value index, uint32_t stride) {
  Builder& b = walk.b;
  if (index == kNone || stride == 0) return address;
  if (b.function().is_constant(index)) {
    address.offset += static_cast<uint32_t>(b.function()[index].imm % 256) * stride;
  } else if (address.base == kNone) {
    address.base = walk.native(enc::Opcode::v_mul_u32_u24, b.word(stride), index);
  } else {
    address.base = walk.native(enc::Opcode::v_mad_u32_u24, index, b.word(stride), address.base);
  }
  return address;
}

Value ring(Walk& walk, uint32_t entry) {
  Builder& b = walk.b;
  const Value table =
      b.vec(std::array{walk.argument(LowOp::ScalarArgument, 0), walk.argument(LowOp::ScalarArgument, 1)});
  return b.emit(LowOp::LoadDescriptor, k32.vector(4), {table, b.word(0)},
                field::kOffset(16 * entry) | low_field::kFeedsTessellator(entry == kFactorRingEntry));
}

Value interleaved_ring(Walk& walk, uint32_t entry, Value offset, uint32_t stride) {
  Builder& b = walk.b;
  const Value whole = ring(walk, entry);
  const Value low = b.alu(Op::IAdd, b.extract(whole, 0), offset);
  const Value carry = b.alu(Op::Select, b.alu(Op::ULt, low, offset), b.word(1), b.word(0));
  const Value high =
      b.alu(Op::IAdd, b.alu(Op::Or, b.extract(whole, 1), b.word(reg::buffer::kStride.bits(stride))), carry);
  return b.vec(std::array{low, high, b.extract(whole, 2), b.extract(whole, 3)});
}

Address patch_outputs_in_lds(Walk& walk) {
  return advanced(walk, {.offset = walk.abi.patches.outputs_start()}, patch_in_group(walk),
                  walk.abi.patches.outputs.bytes());
}

void store_words(Walk& walk, Address address, std::vector<Word> words) {
  Builder& b = walk.b;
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

Value RecordReader::load_word(Address address, const RecordLayout& layout, uint32_t component, uint8_t flags) {
  const Value base = address.base == kNone ? b_.word(0) : address.base;
  const uint32_t offset = address.offset + layout.offset(component);
  if (address.ring != kNone) {
    // Other patches have used this part of the ring, and the caches may still hold theirs.
    return b_.emit(Op::LoadBuffer, k32, {address.ring, base}, place(offset, false) | field::kCoherent(1), flags);
  }
  if (!address.aligned) return b_.emit(Op::LoadShared, k32, {base}, place(offset, false), flags);
  const uint32_t start = offset / kQuadBytes * kQuadBytes;
  const auto loaded = std::ranges::find_if(loaded_quads_, [&](Value quad) {
    return b_.function().arg(quad, 0) == base && b_.function()[quad].get(field::kOffset) == start;
  });
  if (loaded != loaded_quads_.end()) return b_.extract(*loaded, (offset - start) / 4);
  const Value quad =
      b_.emit(Op::LoadShared, k32.vector(layout.words_around(component)), {base}, place(start, true), flags);
  // The builder shares read-only loads by itself, and after an endless loop it makes none.
  if (flags == 0 && b_.reachable()) loaded_quads_.push_back(quad);
  return b_.extract(quad, (offset - start) / 4);
}

}  // namespace kiln::amd::lowering
