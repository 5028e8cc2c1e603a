#include "isa/amd/select/emit.h"

#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/lower/low_ops.h"

namespace kiln::amd {
namespace {

using namespace ir;

using Emitter = void (*)(const Emission& e, Value value);

/// The launch has bound the arguments.
void emit_nothing(const Emission&, Value) {}

void refuse_operation(const Emission& e, Value value) {
  unsupported(std::string(e.function.info(e.function.op(value)).name));
}

/// For the values that have neither a choice nor a batch.
constexpr auto kEmitters = [] {
  std::array<Emitter, kOpCount> table{};
  table.fill(refuse_operation);
  const auto row = [&](Emitter emitter, std::initializer_list<Op> ops) {
    for (Op op : ops) table[static_cast<size_t>(op)] = emitter;
  };
  row(emit_nothing, {LowOp::ScalarArgument, LowOp::VectorArgument});
  row(emit_renaming, {Op::Vec, Op::Extract});

  row(emit_vote_any, {Op::VoteAny});
  row(emit_vote_all, {Op::VoteAll});
  row(emit_quad_any, {Op::QuadAny});
  row(emit_ballot, {Op::Ballot});
  row(emit_lane_index, {LowOp::LaneIndex, LowOp::LaneIndexFrom});
  row(emit_read_first, {Op::ReadFirst});
  row(emit_read_lane, {Op::ReadLane});
  row(emit_quad_swizzle, {Op::QuadSwizzle});
  row(emit_shuffle, {Op::Shuffle});
  row(emit_reduction, {Op::Reduce, Op::ClusterReduce, Op::InclusiveScan, Op::ExclusiveScan});

  row(emit_attribute, {LowOp::Attribute});
  row(emit_derivative, {Op::Ddx, Op::Ddy});
  row(emit_launch_lanes, {LowOp::LaunchLanes});
  row(emit_is_helper, {Op::IsHelper});
  row(emit_end_helpers, {LowOp::EndHelpers});
  row(emit_discard, {Op::Demote, Op::Terminate});

  row(emit_descriptor, {LowOp::LoadDescriptor});
  row(emit_lane_descriptor, {LowOp::LaneDescriptor});
  row(emit_buffer_access, {Op::LoadBuffer, Op::StoreBuffer, LowOp::StoreRecord});
  row(emit_formatted_access, {LowOp::LoadFormatted, LowOp::StoreFormatted});
  row(emit_buffer_atomic, {Op::AtomicBuffer, LowOp::AtomicRecord});
  row(emit_scratch_access, {LowOp::LoadScratch, LowOp::StoreScratch});
  row(emit_global_access, {Op::LoadGlobal, Op::StoreGlobal, Op::AtomicGlobal});
  row(emit_image, {LowOp::ImageRead, LowOp::ImageWrite, LowOp::ImageUpdate});
  row(emit_shared_access, {Op::LoadShared, Op::StoreShared});
  row(emit_shared_atomic, {Op::AtomicShared});
  row(emit_barrier, {Op::Barrier});

  row(emit_constant_address, {LowOp::ConstantAddress});
  row(emit_clock, {Op::Clock});
  row(emit_float_mode, {LowOp::SetFloatMode});
  row(emit_message, {LowOp::Message});
  return table;
}();

}  // namespace

void emit_instruction(const Emission& e, Value value) {
  const Plan::Fact& fact = e.plan.facts[value];
  const Op op = e.function.op(value);
  if (fact.choice != 0) {
    const Choice& choice = e.plan.choices[fact.choice - 1];
    if (choice.is_scalar_float) return emit_scalar_float(e, value, choice);
    emit_choice(e, value, choice);
    if (choice.has_second) emit_choice(e, value, e.plan.choices[fact.choice]);
  } else if (fact.batch != 0) {
    emit_batch(e, value);
  } else if (has(op, trait::kAlu)) {
    emit_arithmetic(e, value);
  } else {
    kEmitters[static_cast<size_t>(op)](e, value);
  }
}

Operand RebasedAddresses::in_vgpr(Address address) {
  const Operand base = address.base == kNone ? Operand::constant(0) : values_.word(address.base);
  if (address.offset == 0) return code_.in_bank(base, Bank::Vector);
  if (blocks_ != code_.program().blocks.size() || epoch_ != exec_.epoch() || last_ != address) {
    sum_ = code_.compute(Opcode::v_add_nc_u32, {Operand::constant(address.offset), base});
    last_ = address;
    blocks_ = code_.program().blocks.size();
    epoch_ = exec_.epoch();
  }
  return sum_;
}

}  // namespace kiln::amd
