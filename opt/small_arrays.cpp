// Keeps small arrays with dynamic indices out of scratch memory. Such an array becomes a variable of scalars with
// constant indices, which variables-to-ssa then promotes:
//
//   x = load_var i    =>    x = select i == 1, (load_var 1), (load_var 0)
#include <algorithm>
#include <array>
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

enum class Home : uint8_t { Scratch, Registers };

struct Array {
  Variable variable;
  uint32_t dynamic_accesses = 0;
  uint32_t constant_accesses = 0;
  bool is_indexed_in_loop = false;
  bool stores_only_constants = true;
  Home home = Home::Scratch;

  [[nodiscard]] uint32_t word_count() const { return variable.count * variable.element.components; }
};

Home choose_home(const Array& array, const Costs& costs) {
  const uint64_t select_cost = cost_of_selecting(array.variable);
  // A table that branches fill in many ways: only a few of its stores run, but a loop repeats all the selects.
  const bool has_variants = array.constant_accesses > 4 * array.variable.count && array.stores_only_constants;
  if (array.is_indexed_in_loop && has_variants && select_cost >= costs.dynamic_scratch_access) return Home::Scratch;
  const uint64_t scratch_cost = uint64_t{array.dynamic_accesses} * costs.dynamic_scratch_access +
                                uint64_t{array.constant_accesses} * costs.constant_scratch_access;
  const bool pays =
      array.word_count() <= costs.max_selected_words && array.dynamic_accesses * select_cost <= scratch_cost;
  return pays ? Home::Registers : Home::Scratch;
}

std::vector<Array> survey(const Shader& shader, const Costs& costs) {
  std::vector<Array> arrays;
  for (const Variable& variable : shader.variables) arrays.push_back({variable});
  const Function& function = shader.body;
  int loops = 0;
  for (Value value : function.all()) {
    loops += (function.op(value) == Op::Loop ? 1 : 0) - (function.op(value) == Op::EndLoop ? 1 : 0);
    if (!accesses_variable(function.op(value))) continue;
    Array& array = arrays[function[value].get(field::kVariable)];
    const bool is_dynamic = is_dynamic_access(function, value);
    ++(is_dynamic ? array.dynamic_accesses : array.constant_accesses);
    if (function.op(value) == Op::StoreVar) array.stores_only_constants &= function.is_constant(function.arg(value, 1));
    array.is_indexed_in_loop |= is_dynamic && loops != 0;
  }
  for (Array& array : arrays) array.home = choose_home(array, costs);
  return arrays;
}

class Rewriter : public Rebuilder {
 public:
  Rewriter(Function& function, Context& context, const std::vector<Array>& arrays)
      : Rebuilder(function, context.workspace), arrays_(arrays) {}

 private:
  Value visit(Value value) override {
    if (!accesses_variable(old.op(value))) return copy(value);
    const Array& array = arrays_[old[value].get(field::kVariable)];
    if (array.home == Home::Scratch) return copy(value);
    if (old.op(value) == Op::LoadVar) return load(value, array);
    store(value, array);
    return kNone;
  }

  /// The elements that an index may name.
  [[nodiscard]] std::pair<uint32_t, uint32_t> candidates(Value position, const Array& array) const {
    if (!b.function().is_constant(position)) return {0, array.variable.count};
    const auto element = static_cast<uint32_t>(b.function()[position].imm);
    return {element, element < array.variable.count ? element + 1 : element};
  }

  Value load(Value access, const Array& array) {
    const Type type = array.variable.element;
    const Value position = map_arg(access, 0);
    std::array<Value, kMaxComponents> parts;
    parts.fill(b.undef(type.scalar()));
    const auto [first, last] = candidates(position, array);
    for (uint32_t element = first; element < last; ++element) {
      const Value hit = element == first ? b.boolean(true) : b.alu(Op::IEq, position, b.word(element));
      for (uint32_t n = 0; n < type.components; ++n) {
        parts[n] = b.alu(Op::Select, hit, load_word(access, array, element * type.components + n), parts[n]);
      }
    }
    return b.vec({parts.data(), type.components});
  }

  void store(Value access, const Array& array) {
    const uint32_t components = array.variable.element.components;
    const Value position = map_arg(access, 0);
    const auto [first, last] = candidates(position, array);
    for (uint32_t element = first; element < last; ++element) {
      const Value hit = b.alu(Op::IEq, position, b.word(element));
      for (uint32_t n = 0; n < components; ++n) {
        const uint32_t word = element * components + n;
        const Value part = b.extract(map_arg(access, 1), n);
        const Value merged = b.alu(Op::Select, hit, part, load_word(access, array, word));
        b.emit(Op::StoreVar, kVoid, {b.word(word), merged}, old[access].imm);
      }
    }
  }

  Value load_word(Value access, const Array& array, uint32_t word) {
    return b.emit(Op::LoadVar, array.variable.element.scalar(), {b.word(word)}, old[access].imm);
  }

  const std::vector<Array>& arrays_;
};

}  // namespace

bool small_arrays(Shader& shader, Context& context) {
  if (shader.variables.empty()) return false;
  std::vector<Array> arrays = survey(shader, context.options.costs);
  if (std::ranges::all_of(arrays, [](const Array& array) { return array.home == Home::Scratch; })) return false;
  Rewriter(shader.body, context, arrays).run();
  for (size_t n = 0; n < arrays.size(); ++n) {
    const Array& array = arrays[n];
    if (array.home == Home::Registers) shader.variables[n] = {array.variable.element.scalar(), array.word_count()};
  }
  variables_to_ssa(shader, context);
  return true;
}

}  // namespace kiln::opt
