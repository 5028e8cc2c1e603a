#include "isa/amd/select/accesses.h"

#include <algorithm>

#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/addresses.h"

namespace kiln::amd {
namespace {

using namespace ir;
using opt::Overread;

/// Beyond the reach of the offsets, the base has to be moved.
bool can_pair_words(uint32_t first, uint32_t second, uint32_t words) {
  const bool in_reach = first / paired_bytes(1) == second / paired_bytes(1) || pairs_by_rows(first, second, 1);
  return words == 1 && in_reach && (first | second) % 4 == 0;
}

/// Only stores are paired by 64 bits. Mesa has found that such loads take longer as a pair than one by one.
bool can_pair_stores(uint32_t first, uint32_t second, uint32_t words) {
  if (words == 1) return can_pair_words(first, second, words);
  return (second < paired_bytes(2) || pairs_by_rows(first, second, 2)) && (first | second) % 8 == 0;
}

enum AccessKind : uint8_t {
  kScalarBuffer,
  kScalarPointer,      // Behind a pointer nothing catches a read past the end.
  kScalarThatMayHang,  // Some chips hang on a load that begins inside its buffer and ends outside.
  kScalarAlone,        // With robust access on those chips, any word may be the first beyond the end.
  kScalarBufferWithThree,
  kScalarPointerWithThree,
  kVectorMemory,
  kVectorReadOnly,
  kLdsStore,
  kLdsLoad,
  kLdsReadOnly,
};

// clang-format off
constexpr auto kBatchRules = std::to_array<opt::BatchRules>({
    // By AccessKind. The columns are most_words, words_for_each, reach, powers_of_two and needs_alignment.
    {16, 4, 400, true,  false},
    {16, 4, 400, true,  false, Overread::Never},
    {16, 4, 400, true,  false, Overread::UpToLastRead},
    {1,  1, 0,   true,  false},
    {16, 4, 400, true,  false, Overread::Harmless, nullptr, true},
    {16, 4, 400, true,  false, Overread::Never,    nullptr, true},
    {4,  1, 200, false, false},
    {4,  2, 200, false, false},
    {4,  1, 200, false, true,  Overread::Harmless, can_pair_stores},
    {4,  1, 200, false, true,  Overread::Harmless, can_pair_words},
    {4,  2, 200, false, true,  Overread::Harmless, can_pair_words},
});
// clang-format on
static_assert(kBatchRules.size() == kLdsReadOnly + 1);

AccessKind kind_of_access(const Plan& plan, Value access) {
  const Inst& inst = (*plan.function)[access];
  if (inst.op == Op::StoreShared) return kLdsStore;
  if (inst.op == Op::LoadShared) return inst.is_pure() ? kLdsReadOnly : kLdsLoad;
  if (has(inst.op, trait::kEffect) || !plan.is_scalar(access)) return inst.is_pure() ? kVectorReadOnly : kVectorMemory;
  const bool has_three = plan.chip->has(Opcode::s_load_dwordx3);
  if (inst.op == LowOp::LoadScalar || inst.op == Op::LoadGlobal)
    return has_three ? kScalarPointerWithThree : kScalarPointer;
  if (!plan.chip->has(enc::Feature::PartialScalarLoadErratum))
    return has_three ? kScalarBufferWithThree : kScalarBuffer;
  return plan.robust_buffers ? kScalarAlone : kScalarThatMayHang;
}

/// How many words the instruction moves if it can be a member of a batch, and otherwise 0.
uint8_t batched_words(const Function& function, Value value) {
  const Inst& inst = function[value];
  const bool loads = inst.op == Op::LoadBuffer || inst.op == Op::LoadShared || inst.op == Op::LoadGlobal ||
                     inst.op == LowOp::LoadScalar || inst.op == LowOp::LoadRecord;
  const bool stores = inst.op == Op::StoreBuffer || inst.op == Op::StoreShared || inst.op == Op::StoreGlobal;
  // A batch is as coherent as one of its members. Only rings are both read-only and coherent, and in every word.
  if ((!loads && !stores) || (inst.get<bool>(field::kCoherent) && !inst.is_pure())) return 0;
  const Type type = function.type(stores ? function.args(value).back() : value);
  const bool is_aligned = type.components == 1 || 1U << inst.get(field::kAlign) >= type.bytes();
  const bool is_one_access = type.components <= 4 && (is_aligned || !has(inst.op, trait::kSharedAccess));
  return type.bits == 32 && is_one_access ? type.components : 0;
}

}  // namespace

AccessCollector::AccessCollector(Plan& plan) : plan_(plan), in_lds_(*plan.function), in_memory_(*plan.function) {
  plan.word_accesses.clear();
  plan.batches.clear();
}

uint32_t AccessCollector::exits_before(Value access) {
  const Function& function = *plan_.function;
  if (exits_.empty()) {
    for (Value value : function.all()) {
      const Op op = function.op(value);
      if (op == Op::Break || op == Op::Terminate || op == Op::Demote) exits_.push_back(value);
    }
    exits_.push_back(function.all().last);
  }
  return static_cast<uint32_t>(std::ranges::lower_bound(exits_, access) - exits_.begin());
}

opt::WordAccess AccessCollector::describe(Value value) {
  const Function& function = *plan_.function;
  const Op op = function.op(value);
  opt::WordAccess access{.value = value, .op = op, .rules = kind_of_access(plan_, value)};
  access.source = has(op, trait::kSharedAccess) ? kNone : function.arg(value, 0);
  access.address = op == LowOp::LoadRecord ? record_address(function, value) : address_of(plan_, value);
  // The offset of one word may be just below 2^32 and that of the next 0. A wide access would count both as outside.
  // The shader may count on the second if it never gets to the first, and with exact bounds in any case.
  const bool may_wrap = has(op, trait::kBufferAccess) && access.address.base != kNone;
  if (may_wrap && plan_.exact_bounds) access.apart = function.arg(value, 1);
  if (may_wrap && access.rules == kVectorReadOnly) access.guards = exits_before(value);
  if (access.rules == kScalarThatMayHang || op == Op::LoadGlobal) access.exits_before = exits_before(value);
  return access;
}

/// An access that joins no batch still ends the stretch of its memory, and whatever orders memory ends both.
void AccessCollector::note_single(Value value) {
  const Inst& inst = (*plan_.function)[value];
  if (inst.is_pure() || inst.op == LowOp::LoadScratch || inst.op == LowOp::StoreScratch) return;
  const bool loads = has(inst.op, trait::kLoad);
  const bool stores = inst.op == Op::StoreShared || inst.op == Op::StoreBuffer || inst.op == Op::StoreGlobal;
  if ((!loads && !stores) || inst.get<bool>(field::kCoherent)) return note_control();
  opt::Stretches& stretches = has(inst.op, trait::kSharedAccess) ? in_lds_ : in_memory_;
  if (loads) {
    stretches.note_load();
  } else {
    stretches.note_other_effect();
  }
}

void AccessCollector::note(Value value) {
  const uint8_t words = batched_words(*plan_.function, value);
  if (words == 0) return note_single(value);
  const Inst& inst = (*plan_.function)[value];
  opt::Stretches& stretches = has(inst.op, trait::kSharedAccess) ? in_lds_ : in_memory_;
  opt::WordAccess& access = plan_.word_accesses.emplace_back(describe(value));
  access.words = words;
  if (inst.is_pure()) {
    access.stretch = plan_.placement[value].arm;
  } else if (has(inst.op, trait::kLoad)) {
    access.stretch = stretches.note_load();
  } else {
    access.stretch = stretches.note_store(inst.op, access.source, access.address.base);
  }
}

void AccessCollector::join() {
  opt::join_accesses(plan_.placement, plan_.word_accesses, kBatchRules, plan_.batches);
  uint32_t number = 0;
  for (const Batch& batch : plan_.batches) {
    ++number;
    for (Value member : std::span(batch.members).first(batch.words)) {
      if (member != kNone) plan_.facts[member].batch = number;
    }
  }
}

}  // namespace kiln::amd
