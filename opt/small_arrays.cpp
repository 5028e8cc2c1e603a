// Keeps small arrays with dynamic indices out of scratch memory. Such an array becomes a variable of scalars with
// constant indices, which variables-to-ssa then promotes:
//
//   x = load_var i    =>    x = select i == 1, (load_var 1), (load_var 0)
//
// Only the elements that the index can name and that something stores are selected from, and only the components that
// are read count towards the cost. Arrays that hold little but constants go to variant_tables.h first.
#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <vector>

#include "opt/index_range.h"
#include "opt/passes.h"
#include "opt/scan.h"
#include "opt/variant_tables.h"

namespace kiln::opt {
namespace {

using namespace ir;

enum class Home : uint8_t { Scratch, Registers };

/// A longer array is not looked into, whatever few of its elements are used.
constexpr uint32_t kMostElements = 256;
using Elements = std::bitset<kMostElements>;

struct Array {
  Variable variable;
  Elements stored;
  Elements loaded;
  uint32_t read_components = 0;  // A bit for each.
  uint32_t constant_accesses = 0;
  std::vector<Elements> dynamic_accesses;  // What each can name.
  Home home = Home::Scratch;

  [[nodiscard]] uint32_t word_count() const { return variable.count * variable.element.components; }
  [[nodiscard]] Elements used() const { return stored & loaded; }
};

Elements named_by(const Function& function, Value access, const Variable& variable) {
  Elements elements;
  const IndexRange range = range_of_index(function, function.arg(access, 0), variable.count);
  for (uint64_t element = range.first; element < range.end; element += range.step) elements.set(element);
  return elements;
}

Home choose_home(const Array& array, const Costs& costs) {
  if (array.variable.count > kMostElements) return Home::Scratch;
  const uint64_t components = std::popcount(array.read_components);
  uint64_t select_cost = 0;
  for (const Elements& named : array.dynamic_accesses)
    select_cost += (std::max<size_t>((named & array.used()).count(), 1) - 1) * (1 + components);
  const uint64_t constant_words = uint64_t{array.constant_accesses} * array.variable.element.components;
  const uint64_t scratch_cost =
      array.dynamic_accesses.size() * costs.dynamic_scratch_access + constant_words * costs.constant_scratch_access;
  const bool pays = array.used().count() * components <= costs.max_selected_words && select_cost <= scratch_cost;
  return pays ? Home::Registers : Home::Scratch;
}

void note_access(const Function& function, Value access, Array& array) {
  if (array.variable.count > kMostElements) return;
  const Elements named = named_by(function, access, array.variable);
  (function.op(access) == Op::LoadVar ? array.loaded : array.stored) |= named;
  if (is_dynamic_access(function, access)) return array.dynamic_accesses.push_back(named);
  ++array.constant_accesses;
}

std::vector<Array> survey(const Shader& shader, const Liveness& live, const Costs& costs) {
  std::vector<Array> arrays;
  for (const Variable& variable : shader.variables) arrays.push_back({variable});
  const Function& function = shader.body;
  for (Value value : function.all()) {
    if (!live[value]) continue;
    if (accesses_variable(function.op(value)))
      note_access(function, value, arrays[function[value].get(field::kVariable)]);
    function.visit_args(value, [&](Value source) {
      if (function.op(source) != Op::LoadVar) return;
      const uint32_t all = (1U << function.type(source).components) - 1;
      const uint32_t read = function.op(value) == Op::Extract ? 1U << function[value].get(field::kComponent) : all;
      arrays[function[source].get(field::kVariable)].read_components |= read;
    });
  }
  for (Array& array : arrays) array.home = choose_home(array, costs);
  return arrays;
}

class Rewriter : public Rebuilder {
 public:
  Rewriter(Function& function, Context& context, const std::vector<Array>& arrays)
      : Rebuilder(function, context.workspace, simplifier_of(function), kVariableAccesses), arrays_(arrays) {}

 private:
  Value visit(Value value) override {
    const Array& array = arrays_[old[value].get(field::kVariable)];
    if (array.home == Home::Scratch) return copy(value);
    if (old.op(value) == Op::LoadVar) return load(value, array);
    store(value, array);
    return kNone;
  }

  /// The elements that the access can name, and that matter.
  [[nodiscard]] std::vector<uint32_t> candidates(Value access, const Array& array) const {
    std::vector<uint32_t> elements;
    const Elements used = array.used();
    const IndexRange range = range_of_index(old, old.arg(access, 0), array.variable.count);
    for (uint64_t element = range.first; element < range.end; element += range.step) {
      if (used[element]) elements.push_back(static_cast<uint32_t>(element));
    }
    return elements;
  }

  Value load(Value access, const Array& array) {
    const Type type = array.variable.element;
    const Value position = map_arg(access, 0);
    std::array<Value, kMaxComponents> parts;
    parts.fill(b.undef(type.scalar()));
    const std::vector<uint32_t> elements = candidates(access, array);
    for (uint32_t element : elements) {
      const Value hit = element == elements[0] ? b.boolean(true) : b.alu(Op::IEq, position, b.word(element));
      for (uint32_t n = 0; n < type.components; ++n) {
        parts[n] = b.alu(Op::Select, hit, load_word(access, array, element * type.components + n), parts[n]);
      }
    }
    return b.vec({parts.data(), type.components});
  }

  void store(Value access, const Array& array) {
    const uint32_t components = array.variable.element.components;
    const Value position = map_arg(access, 0);
    for (uint32_t element : candidates(access, array)) {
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
  const bool has_tables = variant_tables(shader, context);
  if (shader.variables.empty()) return has_tables;
  context.workspace.liveness.compute(shader.body);
  std::vector<Array> arrays = survey(shader, context.workspace.liveness, context.options.costs);
  if (std::ranges::all_of(arrays, [](const Array& array) { return array.home == Home::Scratch; })) return has_tables;
  Rewriter(shader.body, context, arrays).run();
  for (size_t n = 0; n < arrays.size(); ++n) {
    const Array& array = arrays[n];
    if (array.home == Home::Registers) shader.variables[n] = {array.variable.element.scalar(), array.word_count()};
  }
  variables_to_ssa(shader, context);
  return true;
}

}  // namespace kiln::opt
