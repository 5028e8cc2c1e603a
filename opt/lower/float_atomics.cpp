// A compare-exchange is tried until memory holds what it expects. The first guess is the operand itself.
//
//   loop { guess = phi x, found; found = compare_exchange (fmin guess, x), guess; if found == guess { break } }
#include "opt/lower/lower.h"

#include <algorithm>
#include <array>
#include <vector>

namespace kiln::opt {
namespace {

using namespace ir;

/// Null if the operation is no atomic.
const FloatAtomics* atomics_for(Op op, const Capabilities& target) {
  switch (op) {
    case Op::AtomicShared: return &target.shared_atomics;
    case Op::AtomicBuffer:
    case Op::AtomicGlobal: return &target.memory_atomics;
    case Op::ImageAtomic: return &target.image_atomics;
    default: return nullptr;
  }
}

bool lacks_instruction(const Inst& inst, const Capabilities& target) {
  const FloatAtomics* native = atomics_for(inst.op, target);
  if (native == nullptr) return false;
  const bool is_wide = inst.type == k64;
  switch (inst.get<Atomic>(field::kAtomic)) {
    case Atomic::FAdd: return !(is_wide ? native->add_64 : native->add_32);
    case Atomic::FMin:
    case Atomic::FMax: return !(is_wide ? native->min_max_64 : native->min_max_32);
    default: return false;
  }
}

class Emulation : public Rebuilder {
 public:
  Emulation(Shader& shader, const Capabilities& target, Workspace& workspace)
      : Rebuilder(shader.body, workspace), target_(target), has_helpers_(shader.stage == Stage::Fragment) {}

 private:
  Value visit(Value value) override {
    Inst inst = old[value];
    if (!lacks_instruction(inst, target_)) return copy(value);
    const auto atomic = inst.get<Atomic>(field::kAtomic);
    const Op combine = atomic == Atomic::FAdd ? Op::FAdd : atomic == Atomic::FMin ? Op::FMin : Op::FMax;
    inst.set(field::kAtomic, Atomic::CompareExchange);
    // The data and the comparand are the last operands of each kind of atomic.
    std::vector<Value> args;
    for (Value arg : old.args(value)) args.push_back(map(arg));
    const Value operand = args[args.size() - 2];

    std::array guess{operand};
    const Construct loop = b.begin_loop(guess);
    args[args.size() - 2] = b.emit(combine, inst.type, {guess[0], operand}, 0, flag::kExact);
    args.back() = guess[0];
    const std::array found{b.emit({inst.op, inst.type, args, inst.imm})};
    const Value succeeded = b.alu(Op::IEq, found[0], guess[0]);
    // A helper lane makes no access, and so would never succeed.
    b.begin_if(has_helpers_ ? b.alu(Op::Or, b.emit(Op::IsHelper, kBool), succeeded) : succeeded);
    b.jump(loop, found);
    b.begin_else();
    b.end_if();
    return b.end_loop(found)[0];
  }

  const Capabilities& target_;
  bool has_helpers_;
};

}  // namespace

void emulate_float_atomics(Shader& shader, const Capabilities& target, Workspace& workspace) {
  constexpr std::array kAtomics{Op::AtomicBuffer, Op::AtomicShared, Op::AtomicGlobal, Op::ImageAtomic};
  if (std::ranges::none_of(kAtomics, [&](Op op) { return shader.body.may_have(op); })) return;
  for (Value value : shader.body.all()) {
    if (lacks_instruction(shader.body[value], target)) return Emulation(shader, target, workspace).run();
  }
}

}  // namespace kiln::opt
