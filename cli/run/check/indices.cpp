// Access chains and dynamic components. Each index is checked, and the pointer to the shadow is led the same way.
#include <fmt/core.h>

#include "cli/run/check/context.h"

namespace kiln::cli::run::check {
namespace {

/// An index as a word, and whether it is in range.
struct CheckedIndex {
  Id value = 0;
  Id in_range = 0;
};

CheckedIndex check_index(Context& context, const Instruction& inst, Id index, const Type& whole, Id length,
                         const std::string& path) {
  context.decide_by(inst, index, "an index");
  const Type& type = context.types.of(index);
  const auto [low, high] = context.words_of(index, type);
  // A wide index is out of range, if its high word is not 0, whatever the low one is.
  const Id is_narrow = type.bits == 64 ? context.writer.test(spv::Op::OpIEqual, {high, context.number(0)}) : 0;
  const Id value = is_narrow != 0 ? context.writer.select(is_narrow, low, context.number(UINT32_MAX)) : low;
  if (length == 0) return {value};
  const uint32_t slot = context.catalog.allocate(2);
  context.catalog.index_checks.push_back({context.place(inst), path, type.is_signed, whole.is_vector(), slot});
  return {value, context.runtime.call("checkIndex", {value, length, context.number(slot)})};
}

/// Walks one access chain.
class ChainRewriter {
 public:
  ChainRewriter(Context& context, const Instruction& inst)
      : context_(context),
        writer_(context.writer),
        inst_(inst),
        storage_(context.source.storage_of(inst[0])),
        pointer_(context.pointers[inst[0]]),
        type_(&context.types.pointee_of(inst[0])),
        chain_{inst[0]} {}

  void run() {
    if (storage_ == spv::StorageClass::PhysicalStorageBuffer) context_.decide_by(inst_, inst_[0], "an address");
    for (Id index : inst_.from(1)) type_->is_struct() ? step_to_member(index) : step_to_element(index);
    writer_.emit({.op = inst_.op, .type = inst_.type, .result = inst_.result, .operands = chain_});
    if (pointer_.mirror != 0) {
      chain_[0] = pointer_.mirror;
      const Id type =
          writer_.pointer_type(pointer_.mirror_storage.value_or(storage_), context_.shadows.mirror_type(*type_));
      pointer_.mirror = writer_.emit(spv::Op::OpAccessChain, type, chain_);
    }
    context_.pointers[inst_.result] = std::move(pointer_);
  }

 private:
  [[nodiscard]] bool is_in_buffer() const {
    return storage_ == spv::StorageClass::StorageBuffer || storage_ == spv::StorageClass::Uniform;
  }

  void advance(Id scalars) {
    if (pointer_.scalar != 0) pointer_.scalar = writer_.integer(spv::Op::OpIAdd, {pointer_.scalar, scalars});
  }

  void step_to_member(Id index) {
    const auto member = static_cast<uint32_t>(context_.types.constant(index).value());
    const Type& part = type_->part(member);
    if (part.op == spv::Op::OpTypeRuntimeArray && is_in_buffer()) {
      const Id block = writer_.emit(spv::Op::OpAccessChain, writer_.pointer_type(storage_, type_->id), chain_);
      pointer_.length = writer_.integer(spv::Op::OpArrayLength, {block, member});
    }
    advance(context_.number(type_->offset_of(member)));
    pointer_.path = member_path(context_.module, pointer_.path, *type_, member);
    pointer_.is_in_block = true;
    chain_.push_back(index);
    type_ = &part;
  }

  void step_to_element(Id index) {
    const std::optional<int64_t> constant = context_.types.constant(index);
    const bool is_safe = constant && *constant >= 0 && *constant < type_->length;
    chain_.push_back(is_safe ? index : checked(index));
    if (pointer_.scalar != 0) {
      const Id position = is_safe ? context_.number(static_cast<uint32_t>(*constant)) : chain_.back();
      advance(writer_.integer(spv::Op::OpIMul, {position, context_.number(type_->part(0).scalars)}));
    }
    if (!type_->is_vector()) pointer_.path += is_safe ? fmt::format("[{}]", *constant) : "[]";
    pointer_.length = 0;
    type_ = &type_->part(0);
  }

  /// The hardware keeps accesses inside a buffer. Any other index that is out of range becomes 0, so that the trial
  /// goes on without harm.
  Id checked(Id index) {
    const auto [value, in_range] = check_index(context_, inst_, index, *type_, length(), pointer_.path);
    if (in_range == 0 || (is_in_buffer() && pointer_.is_in_block)) return index;
    pointer_.in_range =
        pointer_.in_range == 0 ? in_range : writer_.test(spv::Op::OpLogicalAnd, {pointer_.in_range, in_range});
    return writer_.select(in_range, value, context_.number(0));
  }

  /// Of the array that is being indexed; 0 if it is unknown.
  Id length() {
    if (type_->length != 0) return context_.number(type_->length);
    if (pointer_.is_in_block || pointer_.variable == 0) return pointer_.length;
    const auto set = context_.module.decoration(pointer_.variable, spv::Decoration::DescriptorSet);
    const auto binding = context_.module.decoration(pointer_.variable, spv::Decoration::Binding);
    if (!set || !binding) return 0;
    const auto count = context_.job.descriptor_counts.find({*set, *binding});
    return count != context_.job.descriptor_counts.end() ? context_.number(count->second) : 0;
  }

  Context& context_;
  Writer& writer_;
  const Instruction& inst_;
  spv::StorageClass storage_;
  Pointer pointer_;
  const Type* type_;
  Words chain_;  // The base, and the indices so far.
};

}  // namespace

void rewrite_access_chain(Context& context, const Instruction& inst) { ChainRewriter(context, inst).run(); }

void rewrite_vector_index(Context& context, const Instruction& inst) {
  const Type& vector = context.types.of(inst[0]);
  const Instruction& definition = context.module[inst[0]];
  const std::string path = definition.op == spv::Op::OpLoad ? context.pointers[definition[0]].path : "";
  const Id index = check_index(context, inst, inst.operands.back(), vector, context.number(vector.length), path).value;
  context.writer.emit(inst);

  const bool extracts = inst.op == spv::Op::OpVectorExtractDynamic;
  const Shadow components = context.shadows.of(inst[0]);
  Shadow result = extracts ? Shadow{kClean} : components;
  for (uint32_t n = 0; n < vector.length; ++n) {
    const Id is_chosen = context.writer.test(spv::Op::OpIEqual, {index, context.number(n)});
    Id& changed = result[extracts ? 0 : n];
    changed = context.shadows.select(is_chosen, extracts ? components[n] : context.shadows.of(inst[1])[0], changed);
  }
  context.shadows.set(inst.result, result);
}

}  // namespace kiln::cli::run::check
