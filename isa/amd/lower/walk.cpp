#include "isa/amd/lower/walk.h"

#include <algorithm>
#include <utility>

#include "ir/diagnostic.h"
#include "ir/divergence.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

/// So many words are fetched ahead of their branches at most, since each holds a register until it is used.
constexpr size_t kMostEarlyInputs = 16;

/// Whether the instruction reads an input from memory, at a place that does not depend on what the shader computes.
bool is_fixed_input(const Function& function, Value value) {
  const auto is_fixed = [&](Value arg) { return has(function.op(arg), trait::kFloating); };
  const Op op = function.op(value);
  return op == Op::LoadInput || (op == Op::LoadArrayedInput && std::ranges::all_of(function.args(value), is_fixed));
}

}  // namespace

/// An input that is first read inside a construct would cost a round trip to memory of its own, and another in each
/// further arm. Once it has been fetched up here, the builder gives the same value for those reads.
void Walk::fetch_inputs_early() {
  const uint32_t first_made = b.function().size();
  uint32_t newest = 0;
  size_t fetched = 0;
  Value end = kNone;  // Of the outermost construct.
  for (Value value : old.all()) {
    if (value > end && opens_construct(old.op(value))) end = old.end_of(value);
    if (value > end || !live[value] || !is_fixed_input(old, value)) continue;
    b.function().current_line = old[value].line;
    const uint32_t made = index(visit(value));
    if (made > std::max(newest, first_made) && ++fetched == kMostEarlyInputs) return;
    newest = std::max(newest, made);
  }
}

void Walk::lower_body() {
  const bool fetches_inputs = shader.stage == Stage::Vertex || shader.stage == Stage::TessEval;
  if (fetches_inputs && old.may_have_traits(trait::kControl)) fetch_inputs_early();
  visit_range(old.all());
}

Value Walk::user_data(object::UserData content, uint32_t index) {
  const std::optional<uint32_t> sgpr = abi.user_sgpr(content, index);
  if (!sgpr) internal_error("the lowering needs a user SGPR that was not planned");
  return argument(LowOp::ScalarArgument, *sgpr);
}

bool Walk::is_divergent(Value value) {
  if (!std::exchange(knows_divergence_, true)) mark_divergence(high_);
  return old[value].is(flag::kDivergent);
}

void Walk::only_if(Value condition, const std::function<void()>& body) {
  b.begin_if(condition);
  body();
  b.begin_else();
  b.end_if();
}

void Walk::collect_edge(Value join, uint32_t edge, std::vector<Value>& values) {
  for (Value phi : old.phis(join)) {
    for (uint32_t n = 0; is_needed(join, phi) && n < old.type(phi).components; ++n)
      values.push_back(b.extract(map_arg(phi, edge), n));
  }
}

void Walk::bind_join(Value join, Values values) {
  for (Value phi : old.phis(join)) {
    const size_t count = is_needed(join, phi) ? old.type(phi).components : 0;
    if (live[phi]) set(phi, count == 0 ? map_arg(phi, 0) : b.vec(values.first(count)));
    values = values.subspan(count);
  }
}

}  // namespace kiln::amd::lowering
