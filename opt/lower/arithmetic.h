// Builds arithmetic of any size from the sizes that the target has.
#pragma once

#include "ir/builder.h"

namespace kiln::opt {

struct WordPair {
  ir::Value low;
  ir::Value high;
};

WordPair split(ir::Builder& b, ir::Value wide);
inline ir::Value join(ir::Builder& b, WordPair pair) { return b.emit(ir::Op::Pack64, ir::k64, {pair.low, pair.high}); }

enum class Extension : uint8_t { Any, Zero, Sign };
/// A value of at most 32 bits as a word.
ir::Value widen(ir::Builder& b, ir::Value value, Extension extension);
/// What an integer operation needs in the upper bits of narrow operands.
Extension extension_for(ir::Op op);
inline ir::Value narrow(ir::Builder& b, ir::Value word, ir::Type type) { return b.emit(ir::Op::UToU, type, {word}); }

/// Any arithmetic instruction.
ir::Value build_arithmetic(ir::Builder& b, const ir::Proposal& proposal);

/// An integer operation on 64 bits, other than a conversion.
ir::Value build_wide_integer(ir::Builder& b, ir::Op op, std::span<const ir::Value> args);

/// An operation on doubles that the target has only roughly or not at all; else kNone.
ir::Value build_double(ir::Builder& b, ir::Op op, std::span<const ir::Value> args);

}  // namespace kiln::opt
