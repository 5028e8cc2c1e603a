// Joins loads, and stores, of neighbouring bytes and halves into those of words, which selection then joins further.
//
//   x:16 = load_buffer d, a           w = load_buffer d, a
//   y:16 = load_buffer d, a + 2   =>  x:16 = u2u w; y:16 = u2u (ushr w, 16)
//
// A word must be aligned. Where it is not known how the address lies in its word, a long run is loaded from the words
// around it, and shifted into place. That may read bytes that the source does not, but only in a read-only buffer,
// whose descriptor answers for what lies beyond its end, and whose size is a whole number of words.
//
// Stores are joined only if they fill a word, and if nothing between them can tell that they have waited for the last.
#pragma once

#include <vector>

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

class NarrowAccesses {
 public:
  /// Takes a load of a byte or a half from a buffer.
  ir::Value lower_load(Walk& walk, ir::Value load);
  /// Takes any store to a buffer or to shared memory.
  ir::Value lower_store(Walk& walk, ir::Value store);

  /// A High access of a byte or a half.
  struct Access {
    ir::Value value = ir::kNone;
    ir::Value descriptor = ir::kNone;
    ir::Value base = ir::kNone;  // The offset operand, without the constant that it adds.
    uint32_t stretch = 0;        // Accesses of one stretch may be done together.
    uint32_t exits_before = 0;   // Of a load: the jumps and discards that precede it.
    int64_t offset = 0;          // From the base.
    uint32_t bytes = 0;

    // If it is joined: its run, and the offset from which that counts its words.
    uint32_t first = 0;
    uint32_t count = 0;
    int64_t start = 0;
    bool is_shifted = false;
  };

 private:
  /// Null unless the access is joined with others. The first call plans for the whole function.
  const Access* find(Walk& walk, ir::Value access);

  std::vector<Access> accesses_;      // Those that could be joined are neighbours, in the order of their offsets.
  ir::PerValue<uint32_t> positions_;  // One more than an access's place there.
  bool is_planned_ = false;
};

/// Lowers `u2u` and `i2i`. A byte or a half that is now a part of a word is widened straight from that word.
ir::Value lower_integer_conversion(Walk& walk, ir::Value conversion);

}  // namespace kiln::amd::lowering
