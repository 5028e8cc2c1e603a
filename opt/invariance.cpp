// Two shaders that compute an invariant output alike must give the same bits, whatever else they do. So all that the
// output depends on, through operands, variables or the conditions that pick a phi's operand, is made exact.
#include <utility>
#include <vector>

#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

bool is_invariant_output(const Inst& inst) {
  return (inst.op == Op::StoreOutput || inst.op == Op::StoreArrayedOutput) && inst.is(flag::kExact);
}

class Propagation {
 public:
  explicit Propagation(Shader& shader) : function_(shader.body), first_store_(shader.variables.size()) {
    nodes_.reset(function_.size());
    link();
  }

  void run() {
    while (!work_.empty()) {
      const Value value = work_.back();
      work_.pop_back();
      Inst& inst = function_[value];
      if (has(inst.op, trait::kAlu) && has(inst.op, trait::kFloat)) inst.flags |= flag::kExact;
      for (Value arg : function_.args(value)) reach(arg);
      if (inst.op == Op::LoadVar) reach(first_store_[inst.get(field::kVariable)]);
      reach(nodes_[value].owner);
      reach(nodes_[value].next);
    }
  }

 private:
  struct Node {
    Value owner = kNone;  // The construct around an instruction; for a phi, the one that it joins.
    Value next = kNone;   // Chains a construct to its breaks, and a store to the others of its variable.
    bool reached = false;
  };

  void link() {
    Value open = kNone;
    Value joined = kNone;
    for (Value value : function_.all()) {
      const Inst& inst = function_[value];
      if (has(inst.op, trait::kFloating)) continue;
      nodes_[value].owner = inst.op == Op::Phi ? joined : open;
      if (opens_construct(inst.op)) {
        open = joined = value;
      } else if (closes_construct(inst.op)) {
        joined = open;
        open = nodes_[open].owner;
      } else if (inst.op == Op::Break) {
        nodes_[value].next = std::exchange(nodes_[function_.target_of(value)].next, value);
      } else if (inst.op == Op::StoreVar) {
        nodes_[value].next = std::exchange(first_store_[inst.get(field::kVariable)], value);
      } else if (is_invariant_output(inst)) {
        reach(value);
      }
    }
  }

  void reach(Value value) {
    if (value != kNone && !std::exchange(nodes_[value].reached, true)) work_.push_back(value);
  }

  Function& function_;
  PerValue<Node> nodes_;
  std::vector<Value> first_store_;
  std::vector<Value> work_;
};

bool has_invariant_output(const Shader& shader) {
  // Outputs are mostly stored last, so a search from the end soon has seen them all.
  uint32_t unseen = shader.body.most(Op::StoreOutput) + shader.body.most(Op::StoreArrayedOutput);
  for (Value value{shader.body.size() - 1}; value != kNone && unseen != 0; value = previous(value)) {
    const Inst& inst = shader.body[value];
    if (is_invariant_output(inst)) return true;
    unseen -= inst.op == Op::StoreOutput || inst.op == Op::StoreArrayedOutput ? 1 : 0;
  }
  return false;
}

}  // namespace

bool propagate_invariance(Shader& shader, Context&) {
  if (!has_invariant_output(shader)) return false;
  Propagation(shader).run();
  return true;
}

}  // namespace kiln::opt
