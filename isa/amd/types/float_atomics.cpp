// A compare-exchange is tried until memory holds what it expects. The first guess is the operand itself.
//
//   loop { guess = phi x, found; found = compare_exchange (fmin guess, x), guess; if found == guess { break } }
#include "isa/amd/types/float_atomics.h"

#include <array>
#include <vector>

namespace kiln::amd {
namespace {

using namespace ir;
using enum enc::Opcode;

bool lacks_instruction(const Inst& inst, const enc::Chip& chip) {
  const bool is_shared = inst.op == Op::AtomicShared;
  if (!is_shared && inst.op != Op::AtomicBuffer && inst.op != Op::AtomicGlobal && inst.op != Op::ImageAtomic)
    return false;
  const auto atomic = inst.get<Atomic>(field::kAtomic);
  if (atomic == Atomic::FAdd)
    return inst.type == k64 || inst.op == Op::ImageAtomic || (!is_shared && !chip.has(buffer_atomic_add_f32));
  if (is_shared || (atomic != Atomic::FMin && atomic != Atomic::FMax)) return false;
  return !chip.has(inst.op == Op::ImageAtomic ? image_atomic_fmin
                   : inst.type == k64         ? buffer_atomic_fmin_x2
                                              : buffer_atomic_fmin);
}

class Emulation : public Rebuilder {
 public:
  Emulation(Shader& shader, const enc::Chip& chip, Workspace& workspace)
      : Rebuilder(shader.body, workspace), chip_(chip), has_helpers_(shader.stage == Stage::Fragment) {}

 private:
  Value visit(Value value) override {
    Inst inst = old[value];
    if (!lacks_instruction(inst, chip_)) return copy(value);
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

  const enc::Chip& chip_;
  bool has_helpers_;
};

}  // namespace

void emulate_float_atomics(Shader& shader, const enc::Chip& chip, Workspace& workspace) {
  for (Value value : shader.body.all()) {
    if (lacks_instruction(shader.body[value], chip)) return Emulation(shader, chip, workspace).run();
  }
}

}  // namespace kiln::amd
