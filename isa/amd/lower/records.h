// Loads and stores of the records that pass between the stages before the rasteriser, in LDS or in a ring. The IR moves
// them a word at a time, and here neighbours are joined again.
#pragma once

#include <vector>

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// A place in LDS or, if it has a descriptor, in a ring.
struct Address {
  ir::Value base = ir::kNone;
  uint32_t offset = 0;
  ir::Value ring = ir::kNone;
  bool aligned = true;  // To 16 bytes.
};

struct Word {
  uint32_t offset;
  ir::Value value;
};

/// Adds `index` times `stride`; an index of kNone adds nothing.
/// Indices and strides fit 24 bits, and that multiplication is four times as fast.
Address advanced(Walk& walk, Address address, ir::Value index, uint32_t stride);

/// A descriptor from the ring table.
ir::Value ring(Walk& walk, uint32_t entry);
/// The part of a ring from `offset` on, in which neighbouring lanes' records of that stride are interleaved.
ir::Value interleaved_ring(Walk& walk, uint32_t entry, ir::Value offset, uint32_t stride);

/// The record of this lane's patch, with the outputs that the control shader itself reads.
Address patch_outputs_in_lds(Walk& walk);

/// Neighbouring words share a store.
void store_words(Walk& walk, Address address, std::vector<Word> words);

/// Reads LDS 16 bytes at a time, and answers from those until forget() is called.
class RecordReader {
 public:
  explicit RecordReader(ir::Builder& builder) : b_(builder) {}

  ir::Value load_word(Address address, const RecordLayout& layout, uint32_t component, uint8_t flags);
  /// Must be called before a store or control flow comes between two loads that are not read-only.
  void forget() { loaded_quads_.clear(); }

 private:
  ir::Builder& b_;
  std::vector<ir::Value> loaded_quads_;
};

}  // namespace kiln::amd::lowering
