#include "isa/amd/select/accesses.h"

#include <algorithm>

#include "isa/amd/lower/low_ops.h"
#include "isa/amd/select/addresses.h"

namespace kiln::amd {
namespace {

using namespace ir;
using opt::Overread;

bool can_pair_in_lds(uint32_t first, uint32_t second) {
  const bool in_reach = first / kPairedBytes == second / kPairedBytes || pairs_by_rows(first, (second - first) / 4);
  return in_reach && (first | second) % 4 == 0;
}

enum AccessKind : uint8_t {
  kScalarBuffer,
  kScalarPointer,      // Behind a pointer nothing catches a read past the end.
  kScalarThatMayHang,  // Some chips hang on a load that begins inside its buffer and ends outside.
  kScalarAlone,        // With robust access on those chips, any word may be the first beyond the end.
  kVectorMemory,
  kVectorReadOnly,
  kLds,
  kLdsReadOnly,
};

// clang-format off
constexpr auto kBatchRules = std::to_array<opt::BatchRules>({
    // By AccessKind. The columns are most_words, words_for_each, reach, powers_of_two and needs_alignment.
    {16, 4, 400, true,  false},
    {16, 4, 400, true,  false, Overread::Never},
    {16, 4, 400, true,  false, Overread::UpToLastRead},
    {1,  1, 0,   true,  false},
    {4,  1, 200, false, false},
    {4,  2, 200, false, false},
    {4,  1, 200, false, true,  Overread::Harmless, can_pair_in_lds},
    {4,  2, 200, false, true,  Overread::Harmless, can_pair_in_lds},
});
// clang-format on
static_assert(kBatchRules.size() == kLdsReadOnly + 1);

AccessKind kind_of_access(const Plan& plan, Value access) {
  const Inst& inst = (*plan.function)[access];
  if (has(inst.op, trait::kSharedAccess)) return inst.is_pure() ? kLdsReadOnly : kLds;
  if (has(inst.op, trait::kEffect) || !plan.is_scalar(access)) return inst.is_pure() ? kVectorReadOnly : kVectorMemory;
  if (inst.op == LowOp::LoadScalar) return kScalarPointer;
  if (!plan.chip->has(enc::Feature::PartialScalarLoadErratum)) return kScalarBuffer;
  return plan.robust_buffers ? kScalarAlone : kScalarThatMayHang;
}

bool is_word_access(const Function& function, Value value) {
  const Inst& inst = function[value];
  const bool loads = inst.op == Op::LoadBuffer || inst.op == Op::LoadShared || inst.op == Op::LoadGlobal ||
                     inst.op == LowOp::LoadScalar || inst.op == LowOp::LoadRecord;
  const bool stores = inst.op == Op::StoreBuffer || inst.op == Op::StoreShared || inst.op == Op::StoreGlobal;
  // A batch is as coherent as one of its members. Only rings are both read-only and coherent, and in every word.
  if ((!loads && !stores) || (inst.get<bool>(field::kCoherent) && !inst.is_pure())) return false;
  return function.type(stores ? function.args(value).back() : value) == k32;
}

}  // namespace

AccessCollector::AccessCollector(Plan& plan) : plan_(plan), stretches_(*plan.function) {
  plan.word_accesses.clear();
  plan.batches.clear();
  if (!plan.chip->has(enc::Feature::PartialScalarLoadErratum)) return;
  for (Value value : plan.function->all()) {
    if (plan.function->op(value) == Op::Break || plan.function->op(value) == Op::Terminate) exits_.push_back(value);
  }
}

opt::WordAccess AccessCollector::describe(Value value) const {
  const Function& function = *plan_.function;
  const Op op = function.op(value);
  opt::WordAccess access{.value = value, .op = op, .rules = kind_of_access(plan_, value)};
  access.source = has(op, trait::kSharedAccess) ? kNone : function.arg(value, 0);
  access.address = op == LowOp::LoadRecord ? record_address(function, value) : address_of(plan_, value);
  // The offset of one word may be just below 2^32 and that of the next 0. A wide access would count both as outside.
  const bool may_wrap = plan_.exact_bounds && has(op, trait::kBufferAccess) && access.address.base != kNone;
  if (may_wrap) access.apart = function.arg(value, 1);
  if (access.rules == kScalarThatMayHang)
    access.exits_before = static_cast<uint32_t>(std::ranges::lower_bound(exits_, value) - exits_.begin());
  return access;
}

void AccessCollector::note(Value value) {
  const Inst& inst = (*plan_.function)[value];
  if (!is_word_access(*plan_.function, value)) {
    if (inst.is_pure()) return;
    if (has(inst.op, trait::kLoad)) {
      stretches_.note_load();
    } else {
      stretches_.note_other_effect();
    }
    return;
  }
  opt::WordAccess& access = plan_.word_accesses.emplace_back(describe(value));
  if (inst.is_pure()) {
    access.stretch = plan_.placement[value].arm;
  } else if (has(inst.op, trait::kLoad)) {
    access.stretch = stretches_.note_load();
  } else {
    access.stretch = stretches_.note_store(inst.op, access.source, access.address.base);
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
