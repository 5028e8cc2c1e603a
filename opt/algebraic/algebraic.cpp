// The `algebraic` pass: a rebuild with the simplifier that also knows how often values are used. So it can make the
// rewrites that pay only if a step dies: the rules with a `!`.
//
//   a = ieq x, 0; b = ieq y, 0; c = and a, b    =>    t = or x, y; c = ieq t, 0
//
// The counts are estimates, since a value may gain uses further down. They only decide between correct forms.
#include <algorithm>
#include <vector>

#include "opt/algebraic/rewrites.h"
#include "opt/algebraic/rule.h"
#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

constexpr uint8_t kManyUses = 2;
/// Below this, every target has room for an offset in the instruction.
constexpr uint64_t kShortOffsets = 2048;

void add_uses(uint8_t& count, uint8_t more) { count = std::min<int>(count + more, kManyUses); }

/// A use in a loop of a value from outside counts as many, so that no rewrite moves work into a loop.
PerValue<uint8_t> count_uses(const Function& function, const Liveness& live) {
  PerValue<uint8_t> uses;
  uses.reset(function.size());
  std::vector<Value> loops{kNone};
  for (Value value : function.all()) {
    if (function.op(value) == Op::Loop) loops.push_back(value);
    if (function.op(value) == Op::EndLoop) loops.pop_back();
    if (!live[value]) continue;
    for (Value arg : function.args(value)) add_uses(uses[arg], arg < loops.back() ? kManyUses : 1);
  }
  return uses;
}

PerValue<uint8_t> find_addresses(const Function& function) {
  PerValue<uint8_t> is_address;
  is_address.reset(function.size());
  for (Value value : function.all()) {
    const Op op = function.op(value);
    if (has(op, trait::kBufferAccess)) is_address[function.arg(value, 1)] = 1;
    if (has(op, trait::kSharedAccess | trait::kGlobalAccess)) is_address[function.arg(value, 0)] = 1;
  }
  return is_address;
}

uint32_t count_instructions(const Function& function) {
  uint32_t count = 0;
  for (Value value : function.all()) count += has(function.op(value), trait::kFloating) ? 0 : 1;
  return count;
}

class Algebraic : public Rebuilder {
 public:
  Algebraic(Function& function, Workspace& workspace)
      : Rebuilder(function, workspace, simplify), old_uses_(count_uses(old, live)), new_uses_(old.size()) {}

  bool rewrote = false;

 private:
  Value visit(Value value) override {
    if (has(old.op(value), trait::kGlobalAccess)) return with_offset_folded(value);
    Value made = copy(value);
    if (has(old.op(value), trait::kAlu)) made = with_dying_steps_rewritten(made);
    if (is_address_[value] != 0) made = rules::with_constant_last(b, made);
    rewrote = rewrote || !is_plain_copy(value, made);
    note_uses(made, old_uses_[value]);
    return made;
  }

  /// The back end sees an address of 64 bits only in halves, between which it could not follow the carry.
  Value with_offset_folded(Value access) {
    const Function& function = b.function();
    const Value address = map_arg(access, 0);
    if (function.op(address) != Op::IAdd || !function.is_constant(function.arg(address, 1))) return copy(access);
    const uint64_t added = function[function.arg(address, 1)].imm;
    Inst inst = old[access];
    if (added >= kShortOffsets || added + inst.get(field::kOffset) >= kShortOffsets) return copy(access);
    inst.set(field::kOffset, added + inst.get(field::kOffset));
    std::vector<Value> args{function.arg(address, 0)};
    for (Value arg : old.args(access).subspan(1)) args.push_back(map(arg));
    rewrote = true;
    return b.emit({inst.op, inst.type, args, inst.imm, static_cast<uint8_t>(inst.flags & ~flag::kDivergent)});
  }

  Value with_dying_steps_rewritten(Value made) {
    const Inst inst = b.function()[made];
    if (!has(inst.op, trait::kAlu)) return made;
    std::array<Value, 3> args{};
    std::copy_n(b.function().args(made).begin(), inst.arg_count, args.begin());
    const Proposal proposal{inst.op, inst.type, {args.data(), inst.arg_count}, 0, inst.flags};
    const Value better = rules::apply_first(b, proposal, new_uses_);
    return better == kNone ? made : better;
  }

  void note_uses(Value made, uint8_t count) {
    if (new_uses_.size() <= index(made)) new_uses_.resize(2 * size_t{index(made)});
    add_uses(new_uses_[index(made)], count);
  }

  bool is_plain_copy(Value value, Value made) {
    if (b.function().op(made) != old.op(value) || b.function()[made].arg_count != old[value].arg_count) return false;
    for (uint32_t n = 0; n < old[value].arg_count; ++n) {
      if (map_arg(value, n) != b.function().arg(made, n)) return false;
    }
    return true;
  }

  PerValue<uint8_t> old_uses_;
  PerValue<uint8_t> is_address_ = find_addresses(old);
  std::vector<uint8_t> new_uses_;
};

}  // namespace

bool algebraic(Shader& shader, Context& context) {
  const uint32_t size_before = count_instructions(shader.body);

  Algebraic pass(shader.body, context.workspace);
  pass.run();
  return pass.rewrote || count_instructions(shader.body) != size_before;
}

}  // namespace kiln::opt
