#pragma once

#include <vector>

#include "ir/function.h"

namespace kiln::ir {

/// Which instructions an effect depends on, through operands or through control flow. A construct is live, by its
/// opening marker, if it holds a live instruction or has a live phi. A break is as live as its target.
class Liveness {
 public:
  void compute(const Function& function);
  bool operator[](Value value) const { return live_[value] != 0; }

 private:
  struct Links {
    Value owner = kNone;       // The construct around an instruction; for a phi, the one that it joins.
    Value next_break = kNone;  // Chains a scope or loop to the breaks that leave it.
  };

  Value pass_control(const Function& function, Value sweep, Value open);
  void mark_from(const Function& function, Value sweep);

  PerValue<uint8_t> live_;
  std::vector<Links> links_;  // Of what the sweep has passed, and of the constructs that it is in.
  std::vector<Value> work_;
};

}  // namespace kiln::ir
