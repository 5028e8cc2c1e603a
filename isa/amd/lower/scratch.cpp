#include "isa/amd/lower/scratch.h"

#include <string>

#include "ir/diagnostic.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

/// What TMPRING_SIZE can give a lane of a wave64, less room for spills.
constexpr uint32_t kMaxPrivateBytes = 120 * 1024;
constexpr uint32_t kUnplaced = UINT32_MAX;

}  // namespace

/// A boolean is kept as a word. The index is clamped, since scratch has no bounds of its own.
Value ScratchVariables::lower_access(Walk& walk, Value access) {
  Builder& b = walk.b;
  const uint32_t number = walk.old[access].get(field::kVariable);
  const Variable& variable = walk.shader.variables.at(number);
  const bool is_boolean = variable.element.bits == 1;
  const Type stored = is_boolean ? k32.vector(variable.element.components) : variable.element;
  const uint32_t stride = (stored.bytes() + 3) / 4 * 4;
  offsets_.resize(walk.shader.variables.size(), kUnplaced);
  if (offsets_[number] == kUnplaced) {
    if (bytes_ + uint64_t{stride} * variable.count > kMaxPrivateBytes) {
      bad_input("private variables take more than the limit of " + std::to_string(kMaxPrivateBytes) + " bytes");
    }
    offsets_[number] = bytes_;
    bytes_ += stride * variable.count;
  }
  const Value offset =
      b.alu(Op::IMul, b.alu(Op::UMin, walk.map_arg(access, 0), b.word(variable.count - 1)), b.word(stride));
  const uint64_t fields = field::kOffset(offsets_[number]);
  if (walk.old.op(access) == Op::LoadVar) {
    const Value words = b.emit(LowOp::LoadScratch, stored, {offset}, fields);
    if (!is_boolean) return words;
    return gather(b, stored.components, [&](uint32_t n) { return b.alu(Op::INe, b.extract(words, n), b.word(0)); });
  }
  const Value data = walk.map_arg(access, 1);
  const auto as_word = [&](uint32_t n) { return b.alu(Op::Select, b.extract(data, n), b.word(1), b.word(0)); };
  return b.emit(LowOp::StoreScratch, kVoid, {offset, is_boolean ? gather(b, stored.components, as_word) : data},
                fields);
}

}  // namespace kiln::amd::lowering
