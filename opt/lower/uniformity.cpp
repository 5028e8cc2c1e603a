#include "opt/lower/uniformity.h"

#include <algorithm>

namespace kiln::opt {
namespace {

using namespace ir;

/// Enough for the strides and quotients from which a workgroup finds its place in four dimensions.
constexpr int kUniformitySteps = 32;

bool finds_only_uniform(const Function& function, Value value, int& steps) {
  const Inst& inst = function[value];
  if (has(inst.op, trait::kFloating | trait::kUniform) || inst.op == Op::ImageSize) return true;
  if (is_source_of_divergence(inst) || --steps < 0) return false;
  // What comes round a loop mostly is as uniform as what went in.
  return std::ranges::all_of(function.args(value),
                             [&](Value arg) { return arg >= value || finds_only_uniform(function, arg, steps); });
}

}  // namespace

bool seems_uniform(const Function& function, Value value) {
  int steps = kUniformitySteps;
  return finds_only_uniform(function, value, steps);
}

}  // namespace kiln::opt
