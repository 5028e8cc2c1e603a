#include "opt/lower/subgroups.h"

#include <array>

#include "ir/evaluate.h"
#include "opt/lower/arithmetic.h"

namespace kiln::opt {
namespace {

using namespace ir;

Value lane_index(Builder& b) {
  return b.emit(Op::LoadBuiltin, k32, {}, field::kBuiltin(Builtin::SubgroupInvocationId));
}

/// Whether the lane that is read is plainly within the reader's 32.
bool stays_in_half(Builder& b, Value lane) {
  const Value own = lane_index(b);
  const Function& function = b.function();
  if (lane == own) return true;
  const Op op = function.op(lane);
  if ((op != Op::Xor && op != Op::Or && op != Op::And) || !function.is_constant(function.arg(lane, 1))) return false;
  const bool keeps_bit = ((function[function.arg(lane, 1)].imm & 32) != 0) == (op == Op::And);
  return keeps_bit && stays_in_half(b, function.arg(lane, 0));
}

/// A narrower value moves with whatever else its word holds.
Value move_word(Builder& b, const Proposal& proposal, Value word, const Capabilities& target) {
  const Value lane = proposal.args.size() > 1 ? proposal.args[1] : kNone;
  const Type type = b.type(word);
  if (proposal.op == Op::Shuffle && b.function().is_constant(lane)) return b.emit(Op::ReadLane, type, {word, lane});
  const std::array args{word, lane};
  const Value near = b.emit({proposal.op, type, {args.data(), proposal.args.size()}, proposal.imm});
  if (proposal.op != Op::Shuffle || !target.shuffles_by_halves || stays_in_half(b, lane)) return near;
  const Value far = b.emit(Op::Shuffle, type, {word, lane}, field::kOtherHalf(1));
  const Value crosses = b.alu(Op::And, b.alu(Op::Xor, lane, lane_index(b)), b.word(32));
  return b.alu(Op::Select, b.alu(Op::INe, crosses, b.word(0)), far, near);
}

Value move(Builder& b, const Proposal& proposal, const Capabilities& target) {
  const Value x = proposal.args[0];
  if (proposal.type == k64) {
    const WordPair pair = split(b, x);
    return join(b, {move_word(b, proposal, pair.low, target), move_word(b, proposal, pair.high, target)});
  }
  if (proposal.type != kBool) return move_word(b, proposal, x, target);
  return b.alu(Op::INe, move_word(b, proposal, widen(b, x, Extension::Any), target), b.word(0));
}

/// Whether the given lane's value counts for this one.
Value contributes(Builder& b, const Inst& fields, Value lane) {
  const Value own = lane_index(b);
  switch (fields.op) {
    case Op::InclusiveScan: return b.alu(Op::UGe, own, lane);
    case Op::ExclusiveScan: return b.alu(Op::ULt, lane, own);
    case Op::ClusterReduce: return b.alu(Op::ULt, b.alu(Op::Xor, lane, own), b.word(fields.get(field::kClusterSize)));
    default: return b.boolean(true);
  }
}

/// For what no instruction can combine while it moves data: every lane visits each active one in turn.
Value combine_in_loop(Builder& b, const Inst& fields, Value x, const Capabilities& target) {
  const auto operation = fields.get<Op>(field::kOperation);
  const Type type = b.type(x);
  const Value active = b.emit(Op::Ballot, k32.vector(2), {b.boolean(true)});
  Value total = b.constant(type, identity_of(operation, type));
  for (uint32_t half = 0; half < target.subgroup_size / 32; ++half) {
    const WordPair words = type == k64 ? split(b, total) : WordPair{total, b.word(0)};
    const auto whole = [&](Value low, Value high) { return type == k64 ? join(b, {low, high}) : low; };
    std::array state{words.low, words.high, b.extract(active, half)};
    const Construct loop = b.begin_loop(state);
    b.begin_if(b.alu(Op::IEq, state[2], b.word(0)));
    b.jump(loop, std::span(state).first(2));
    b.begin_else();
    b.end_if();
    const Value lane = b.alu(Op::IAdd, b.alu(Op::FindLsb, state[2]), b.word(32 * half));
    const std::array operands{whole(state[0], state[1]), move(b, {Op::ReadLane, type, std::array{x, lane}}, target)};
    const std::array sides{contributes(b, fields, lane), build_arithmetic(b, {operation, type, operands}), operands[0]};
    const Value updated = build_arithmetic(b, {Op::Select, type, sides});
    const WordPair carried = type == k64 ? split(b, updated) : WordPair{updated, state[1]};
    const Value remaining = b.alu(Op::And, state[2], b.alu(Op::ISub, state[2], b.word(1)));
    const Builder::Values result = b.end_loop(std::array{carried.low, carried.high, remaining});
    total = whole(result[0], result[1]);
  }
  return total;
}

Value combine(Builder& b, const Proposal& proposal, const Capabilities& target) {
  Inst fields{.op = proposal.op, .imm = proposal.imm};
  const auto operation = fields.get<Op>(field::kOperation);
  if (fields.op == Op::ClusterReduce && fields.get(field::kClusterSize) >= target.subgroup_size)
    fields = {.op = Op::Reduce, .imm = field::kOperation(operation)};
  const Type type = proposal.type;
  const Value x = proposal.args[0];
  if (type == k64) return combine_in_loop(b, fields, x, target);
  const bool is_float = has(operation, trait::kFloat);
  const Value word = is_float ? b.emit(Op::FToF, k32, {x}) : widen(b, x, extension_for(operation));
  Value result =
      operation == Op::IMul ? combine_in_loop(b, fields, word, target) : b.emit(fields.op, k32, {word}, fields.imm);
  if (is_float) return b.emit(Op::FToF, type, {result});
  // An exclusive scan's first lane has the identity of a word, which must become that of the narrow type.
  const bool is_signed = operation == Op::IMin || operation == Op::IMax;
  if (is_signed && type != k32)
    result = b.alu(operation, result, widen(b, b.constant(type, identity_of(operation, type)), Extension::Sign));
  return narrow(b, result, type);
}

}  // namespace

Value build_across_lanes(Builder& b, const Proposal& proposal, const Capabilities& target) {
  return has(proposal.op, trait::kCombinesLanes) ? combine(b, proposal, target) : move(b, proposal, target);
}

}  // namespace kiln::opt
