#include "isa/amd/lower/scratch.h"

#include <algorithm>
#include <string>

#include "ir/diagnostic.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

/// What TMPRING_SIZE can give a lane of a wave64, less room for spills.
constexpr uint32_t kMaxPrivateBytes = 120 * 1024;
constexpr uint32_t kWidestAccess = 4;  // In words.
constexpr uint32_t kUnplaced = UINT32_MAX;

/// Whether the next thing that happens after a store of words at a constant index is a store to the element after it.
bool is_continued(const Function& function, Value store, const Variable& variable) {
  constexpr uint32_t kFurthest = 64;
  const Value position = function.arg(store, 0);
  if (!function.is_constant(position) || function[position].imm + 1 >= variable.count) return false;
  for (Value value : Range{next(store), Value{std::min(index(store) + kFurthest, function.size())}}) {
    const Inst& inst = function[value];
    if (inst.op == Op::StoreVar)
      return inst.imm == function[store].imm &&
             function.is_constant(function.arg(value, 0), function[position].imm + 1);
    if (inst.op == Op::LoadVar || has(inst.op, trait::kControl | trait::kEffect)) return false;
  }
  return false;
}

}  // namespace

/// Stores of words to neighbouring elements, as of an initialiser, wait for the last that one access can take.
Value ScratchVariables::store_words(Walk& walk, Value store, Value offset, uint64_t fields) {
  Builder& b = walk.b;
  const Variable& variable = walk.shader.variables[walk.old[store].get(field::kVariable)];
  if (waiting_.empty()) waiting_offset_ = offset;
  for (uint32_t n = 0; n < variable.element.components; ++n) waiting_.push_back(b.extract(walk.map_arg(store, 1), n));
  const bool has_room = waiting_.size() + variable.element.components <= kWidestAccess;
  if (has_room && is_continued(walk.old, store, variable)) return kNone;
  const Value words = b.vec(waiting_);
  waiting_.clear();
  return b.emit(LowOp::StoreScratch, kVoid, {waiting_offset_, words}, fields);
}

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
  if (variable.element.bits == 32) return store_words(walk, access, offset, fields);
  const Value data = walk.map_arg(access, 1);
  const auto as_word = [&](uint32_t n) { return b.alu(Op::Select, b.extract(data, n), b.word(1), b.word(0)); };
  return b.emit(LowOp::StoreScratch, kVoid, {offset, is_boolean ? gather(b, stored.components, as_word) : data},
                fields);
}

}  // namespace kiln::amd::lowering
