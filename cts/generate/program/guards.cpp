// Code that is right only because some lanes do not run it.
//
// A ticket is a small number that is the same in all the lanes that pass a guard, and wild in the others. The guard is
// a branch, a loop's bound, a jump or a termination. Behind it, the ticket chooses descriptors and addresses, bounds
// loops and is put to the vote, so a compiler that lets another lane take part gets a wrong value or a fault.
//
// Other guards let no lane pass, which the compiler cannot know, and stand before a stale descriptor or a null address.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::Capability;
using Use = Resource::Use;

/// Word n of the block of secrets is n.
constexpr uint32_t kSecrets = 4;

Value secret(Generator& g, uint32_t number) {
  if (!g.secrets) {
    const Use use = g.habit(kSecretsAreUniform, 2) == 0 ? Use::Uniform : Use::Input;
    g.program.resources.push_back({use, {0, 1, 2, 3}});
    const Id block = block_type(g, g.module.type(kWord), kSecrets, stride_of(kWord), 0);
    g.secrets = bound_view(g, g.program.resources.size() - 1, block);
  }
  return load_word(g, *g.secrets, number);
}

Value negation(Generator& g, Value condition) { return g.emit(OpLogicalNot, kBool, {condition.id}); }

struct Ticket {
  Value value;
  Value agreed;  // What it is in the lanes that pass.
  Value is_wild;
};

Ticket issue_ticket(Generator& g, Value is_wild) {
  const Value agreed = agreed_index(g, kArrayLength);
  // A wild value is either far out of range, or a valid one that names the wrong thing.
  const bool is_far = g.choices.one_in(2);
  const Value wild = is_far ? g.constant(kWord, g.choices.one_of({~0U, 0x00ffffffU, 0x10000U}))
                            : g.with_constant(OpUMod, g.with_constant(OpIAdd, agreed, 1), kArrayLength);
  const Value value = select(g, is_wild, wild, agreed);
  if (g.choices.one_in(3)) return {value, agreed, is_wild};
  return {value, agreed,
          is_far ? g.emit(OpUGreaterThanEqual, kBool, {value.id, g.number(kArrayLength)})
                 : g.emit(OpINotEqual, kBool, {value.id, agreed.id})};
}

/// None of these depends on which lanes share a subgroup, nor on whether its helpers take part.
Value poll(Generator& g, const Ticket& ticket) {
  using enum spv::GroupOperation;
  const Id value = ticket.value.id;
  switch (g.choices.below(5)) {
    case 0:
      return g.emit(OpGroupNonUniformBroadcastFirst, kWord,
                    {subgroup_scope(g, Capability::GroupNonUniformBallot), value});
    case 1:
      return g.emit(OpGroupNonUniformAllEqual, kBool, {subgroup_scope(g, Capability::GroupNonUniformVote), value});
    case 2:
      return g.emit(OpGroupNonUniformAny, kBool,
                    {subgroup_scope(g, Capability::GroupNonUniformVote), ticket.is_wild.id});
    case 3:
      return g.emit(OpGroupNonUniformBallot, kWord.times(4),
                    {subgroup_scope(g, Capability::GroupNonUniformBallot), ticket.is_wild.id});
    default: {
      const spv::Op op = g.choices.one_of({OpGroupNonUniformUMax, OpGroupNonUniformSMin, OpGroupNonUniformBitwiseOr});
      const spv::GroupOperation form = g.choices.one_of({Reduce, InclusiveScan});
      return g.emit(op, kWord, {subgroup_scope(g, Capability::GroupNonUniformArithmetic), word(form), value});
    }
  }
}

bool use_in_texture(Generator& g, const Ticket*) {
  observe(g, *read_texture(g, {kWord, any_spread(g), 1}));
  return true;
}

bool use_in_buffer(Generator& g, const Ticket*) { return load_from_any_block(g); }

bool use_in_vote(Generator& g, const Ticket* ticket) {
  if (g.stage == Stage::Vertex) return false;
  observe(g, unless_helper(g, poll(g, *ticket)));
  return true;
}

bool use_as_bound(Generator& g, const Ticket* ticket) {
  return repeat(g, ticket->value, kArrayLength - 1, true, [&] { statement(g, 1); });
}

constexpr Way<bool, const Ticket*> kTicketUses[] = {
    {3, use_in_texture}, {6, use_in_buffer}, {2, use_in_vote}, {2, use_as_bound}};

/// The ticket stays known for the rest of the scope, so `size` statements and those after them may use it too.
void pass_guard(Generator& g, const Ticket& ticket, uint32_t size) {
  if (!g.function->is_open()) return;
  g.known.push_back({g.choices.bits(), ticket.value, Spread::Uniform, kArrayLength, true});
  for (uint32_t uses = g.choices.between(1, 2); uses > 0 && g.function->is_open(); --uses) {
    if (const Choices::Within part(g.choices, kDeclaration); !part.is_removed()) make_somehow(g, kTicketUses, &ticket);
  }
  statement(g, size);
}

Value is_bit_set(Generator& g, Id bits, Value position) {
  const Value bit = g.with_constant(OpBitwiseAnd, g.emit(OpShiftRightLogical, kWord, {bits, position.id}), 1);
  return g.emit(OpINotEqual, kBool, {bit.id, g.number(0)});
}

/// The lanes that terminate: those of a quarter of the quads, or some of each such quad where quads may be broken.
Value choose_victims(Generator& g) {
  static_assert(kTargetSide == 8);
  const Value pixel = g.emit(OpLoad, kWord, {g.lane});
  const Value row = g.with_constant(OpShiftRightLogical, pixel, 4);
  const Value quad = g.emit(OpIAdd, kWord, {g.with_constant(OpBitwiseAnd, pixel, 6).id, row.id});
  const Value shift = index_below(g, 16, Spread::Uniform);
  const Value position = g.emit(OpIAdd, kWord, {quad.id, shift.id});
  const uint64_t bits = g.choices.bits();
  const Value is_struck = is_bit_set(g, g.number(bits & bits >> 32), position);
  if (g.quad_is_whole == 0 || g.choices.one_in(4)) return is_struck;

  const Value was_whole = g.emit(OpLoad, kBool, {g.quad_is_whole});
  const Value is_whole = g.emit(OpLogicalAnd, kBool, {was_whole.id, negation(g, is_struck).id});
  g.function->emit_effect(OpStore, {g.quad_is_whole, is_whole.id});
  return g.emit(OpLogicalAnd, kBool, {is_struck.id, any_condition(g, Spread::Divergent).id});
}

View any_invalid_view(Generator& g, uint32_t count) {
  if (g.choices.one_in(3)) {
    const Id block = block_type(g, g.module.type(kWord), count, stride_of(kWord), 0);
    return addressed_view(g, block, {.granule = stride_of(kWord), .scalar_bytes = stride_of(kWord)});
  }
  const Use use = g.choices.one_of({Use::Uniform, Use::Uniform, Use::Input});
  const View view = declare_buffer(g, use, kWord, count);
  g.program.resources.back().is_stale = true;
  if (use == Use::Input) promise_about(g, view, true);
  return view;
}

}  // namespace

Value agreed_index(Generator& g, uint32_t limit) {
  if (g.choices.one_in(5)) return g.constant(kWord, g.choices.below(limit));
  if (!g.is_fragment() && g.choices.one_in(2)) return index_below(g, limit, Spread::Uniform);
  // There is one triangle, so a flat input has one value.
  const Made flat = g.choices.one_in(2) ? read_varying(g, {kWord, Spread::Uniform, 0}) : std::nullopt;
  return flat ? g.with_constant(OpUMod, *flat, limit) : secret(g, g.choices.below(std::min(limit, kSecrets)));
}

Value unless_quad_is_broken(Generator& g, Value value) {
  if (g.quad_is_whole == 0) return value;
  const Value is_whole = g.emit(OpLoad, kBool, {g.quad_is_whole});
  return select(g, is_whole, value, g.constant(value.type, 0));
}

bool guarded_ticket(Generator& g, uint32_t size) {
  // Demoted lanes run on, so they must be kept out like any others.
  const bool bars_helpers = g.is_fragment() && g.choices.one_in(4) && demote(g, 1);
  const Spread spread = bars_helpers ? Spread::Divergent : any_spread(g);
  const bool stays_together = spread == Spread::Uniform;
  const Ticket ticket = issue_ticket(g, bars_helpers ? is_helper(g) : any_condition(g, spread));
  const Code behind = [&] { pass_guard(g, ticket, size - 1); };
  const uint32_t form = g.choices.below(4);
  if (form == 0) {
    const Value most = g.constant(kWord, 2);
    if (repeat(g, select(g, ticket.is_wild, g.constant(kWord, 0), most), 2, stays_together, behind)) return true;
  }
  if (form == 1 && leave_if(g, ticket.is_wild, stays_together)) {
    behind();
  } else {
    if_else(g, negation(g, ticket.is_wild), stays_together, behind);
  }
  return true;
}

/// Lanes count as together afterwards: a quad either is gone, or is whole, or knows that it is broken.
bool terminate_lanes(Generator& g, uint32_t size) {
  if (!g.is_fragment() || g.place.is_in_continue || !(g.place.is_together || g.place.may_terminate)) return false;
  const Ticket ticket = issue_ticket(g, choose_victims(g));
  // OpKill may leave a lane running as a helper, with its wild ticket.
  const Code terminate = [&] {
    if_else(g, ticket.is_wild, false, [&] { g.function->end_block(OpTerminateInvocation, {}); });
  };
  if (g.choices.one_in(3)) {
    const Value others = any_condition(g, any_spread(g));
    if_else(g, g.emit(OpLogicalOr, kBool, {ticket.is_wild.id, others.id}), false, [&] {
      statement(g, 1);
      if (g.function->is_open()) terminate();
    });
  } else {
    terminate();
  }
  pass_guard(g, ticket, size - 1);
  // This keeps the helpers running through all of the above.
  if (const Choices::Within part(g.choices, kDeclaration); !part.is_removed() && g.function->is_open()) {
    const Request request{kWord, Spread::Divergent, 1};
    if (const Made value = g.choices.one_in(2) ? derivative(g, request) : shuffle(g, request)) observe(g, *value);
  }
  return true;
}

bool unreached_load(Generator& g, uint32_t) {
  constexpr uint32_t kWords = 4;
  const View view = any_invalid_view(g, kWords);
  const Code load = [&] { consume(g, load_word(g, view, g.choices.below(kWords))); };
  Value zero = secret(g, 0);
  if (g.choices.one_in(2)) zero = g.emit(OpBitwiseAnd, kWord, {zero.id, g.emit(OpLoad, kWord, {g.lane}).id});
  if (g.choices.one_in(3) && repeat(g, zero, 1, false, load)) return true;
  if_else(g, g.emit(OpINotEqual, kBool, {zero.id, g.number(0)}), false, load);
  return true;
}

}  // namespace kiln::cts::generate
