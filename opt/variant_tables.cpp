#include "opt/variant_tables.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/constant_table.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// A variant takes all the data from its first element to its last. It may be this much longer than what it stores.
constexpr uint32_t kMostDataPerStore = 4;

using Element = std::array<uint64_t, kMaxComponents>;

struct Variant {
  std::map<uint32_t, Element> elements;
  uint32_t start = 0;  // Where element 0 would lie in the table. It may wrap around.
  Value first_store = kNone;
};

struct VariedArray {
  bool is_table = true;
  bool has_one_variant_a_path = true;
  uint32_t dynamic_loads = 0;
  uint32_t constant_loads = 0;
  uint32_t stretch = 0;  // That of the last variant, as long as it may still grow.
  std::vector<Variant> variants;
  std::map<Value, uint32_t> variant_of;  // By store.
  std::set<uint32_t> held;               // The elements that stay in the variable.
  std::vector<uint32_t> segments;        // The first element of each.
  ConstantTable table;
  uint32_t starts_variable = 0;  // It has, for each segment, the start of the variant that was written last.
};

std::optional<Element> constant_element(const Function& function, Value data) {
  Element element{};
  for (uint32_t n = 0; n < function.type(data).components; ++n) {
    const Inst& part = function[function.op(data) == Op::Vec ? function.arg(data, n) : data];
    if (part.op != Op::Const && part.op != Op::Undef) return std::nullopt;
    element[n] = part.op == Op::Const ? part.imm : 0;
  }
  return element;
}

/// Where a walk over the function is.
class Place {
 public:
  void pass(Op op, Value value) {
    stretch_ += has(op, trait::kControl) ? 1 : 0;
    loops_ += (op == Op::Loop ? 1 : 0) - (op == Op::EndLoop ? 1 : 0);
    if (op == Op::If) first_arms_.push_back({value, value});
    if (op == Op::Else) first_arms_.back().last = value;
    if (op == Op::EndIf) first_arms_.pop_back();
  }

  /// The same for all code that has no control flow in between.
  [[nodiscard]] uint32_t stretch() const { return stretch_; }
  /// Whether no lane that comes here has run that earlier instruction.
  [[nodiscard]] bool excludes(Value earlier) const {
    const auto holds_it = [&](Range arm) { return arm.first < earlier && earlier < arm.last; };
    return loops_ == 0 && std::ranges::any_of(first_arms_, holds_it);
  }

 private:
  uint32_t stretch_ = 1;
  int loops_ = 0;
  std::vector<Range> first_arms_;  // Of the open ifs. Each is empty until the walk is in the second arm.
};

void note_store(const Function& function, Value store, uint32_t count, const Place& place, VariedArray& array) {
  array.is_table = !is_dynamic_access(function, store);
  const uint64_t position = function[function.arg(store, 0)].imm;
  if (!array.is_table || position >= count) return;
  const std::optional<Element> element = constant_element(function, function.arg(store, 1));
  if (!element) {
    array.held.insert(static_cast<uint32_t>(position));
    return;
  }
  if (std::exchange(array.stretch, place.stretch()) != place.stretch()) {
    array.has_one_variant_a_path &= array.variants.empty() || place.excludes(array.variants.back().first_store);
    array.variants.push_back({.first_store = store});
  }
  array.variants.back().elements[static_cast<uint32_t>(position)] = *element;
  array.variant_of[store] = static_cast<uint32_t>(array.variants.size() - 1);
}

std::vector<VariedArray> find_variants(const Shader& shader) {
  const Function& function = shader.body;
  std::vector<VariedArray> arrays(shader.variables.size());
  Place place;
  for (Value value : function.all()) {
    place.pass(function.op(value), value);
    if (!accesses_variable(function.op(value))) continue;
    const uint32_t number = function[value].get(field::kVariable);
    VariedArray& array = arrays[number];
    if (function.op(value) == Op::LoadVar) {
      ++(is_dynamic_access(function, value) ? array.dynamic_loads : array.constant_loads);
      array.stretch = 0;
    } else if (array.is_table) {
      note_store(function, value, shader.variables[number].count, place, array);
    }
  }
  return arrays;
}

/// A segment begins wherever a variant begins or ends, unless no variant has the element there.
void cut_into_segments(VariedArray& array) {
  std::set<uint32_t> cuts;
  std::set<uint32_t> stored;
  for (Variant& variant : array.variants) {
    std::erase_if(variant.elements, [&](const auto& entry) { return array.held.contains(entry.first); });
    for (const auto& [position, element] : variant.elements) {
      stored.insert(position);
      if (!variant.elements.contains(position - 1)) cuts.insert(position);
      if (!variant.elements.contains(position + 1)) cuts.insert(position + 1);
    }
  }
  std::ranges::set_intersection(cuts, stored, std::back_inserter(array.segments));
  if (array.has_one_variant_a_path && !array.segments.empty()) array.segments.resize(1);
}

bool is_worth_a_table(const VariedArray& array, const Variable& variable, const Costs& costs) {
  const auto is_sparse = [](const Variant& variant) {
    const auto& elements = variant.elements;
    return !elements.empty() &&
           elements.rbegin()->first - elements.begin()->first > kMostDataPerStore * elements.size();
  };
  if (array.segments.empty() || std::ranges::any_of(array.variants, is_sparse)) return false;
  const uint64_t selects = 2 * (array.segments.size() - 1) + array.held.size() * (1 + variable.element.components);
  const uint64_t loads = uint64_t{array.dynamic_loads + array.constant_loads} * costs.table_load;
  return selects <= costs.dynamic_scratch_access &&
         loads + array.dynamic_loads * selects < array.dynamic_loads * cost_of_selecting(variable);
}

std::vector<uint64_t> lay_out_variants(VariedArray& array, uint32_t width) {
  std::vector<uint64_t> components;
  for (Variant& variant : array.variants) {
    if (variant.elements.empty()) continue;
    variant.start = static_cast<uint32_t>(components.size() / width) - variant.elements.begin()->first;
    for (const auto& [position, element] : variant.elements) {
      components.resize(size_t{variant.start + position} * width);
      components.insert(components.end(), element.begin(), element.begin() + width);
    }
  }
  return components;
}

class VariantReader : public Rebuilder {
 public:
  VariantReader(Shader& shader, Context& context, std::span<const VariedArray> arrays)
      : Rebuilder(shader.body, context.workspace, simplifier_of(shader.body), kVariableAccesses),
        data_(shader.constant_data),
        arrays_(arrays) {}

 private:
  Value visit(Value value) override {
    const VariedArray& array = arrays_[old[value].get(field::kVariable)];
    if (!array.is_table) return copy(value);
    return old.op(value) == Op::LoadVar ? load(value, array) : store(value, array);
  }

  /// The store of a variant's first element in a segment stands for all of the segment.
  Value store(Value access, const VariedArray& array) {
    const auto position = static_cast<uint32_t>(old[old.arg(access, 0)].imm);
    if (array.held.contains(position)) return copy(access);
    const auto stored = array.variant_of.find(access);
    if (stored == array.variant_of.end()) return kNone;  // It lies beyond the array.
    const Variant& variant = array.variants[stored->second];
    const auto segment = std::ranges::upper_bound(array.segments, position) - 1;
    if (variant.elements.lower_bound(*segment)->first != position) return kNone;
    const Value start = b.word(variant.start);
    const Value number = b.word(static_cast<uint32_t>(segment - array.segments.begin()));
    return b.emit(Op::StoreVar, kVoid, {number, start}, field::kVariable(array.starts_variable));
  }

  Value load(Value access, const VariedArray& array) {
    const Value position = map_arg(access, 0);
    Value start = kNone;
    for (uint32_t n = 0; n < array.segments.size(); ++n) {
      const Value own = b.emit(Op::LoadVar, k32, {b.word(n)}, field::kVariable(array.starts_variable));
      start = n == 0 ? own : b.alu(Op::Select, b.alu(Op::UGe, position, b.word(array.segments[n])), own, start);
    }
    const Type type = array.table.element;
    const Value loaded = load_element(b, data_, array.table, b.alu(Op::IAdd, position, start));
    std::array<Value, kMaxComponents> parts{};
    for (uint32_t n = 0; n < type.components; ++n) parts[n] = b.extract(loaded, n);
    for (uint32_t element : array.held) {
      const Value hit = b.alu(Op::IEq, position, b.word(element));
      const Value held = b.emit(Op::LoadVar, type, {b.word(element)}, old[access].imm);
      for (uint32_t n = 0; n < type.components; ++n) parts[n] = b.alu(Op::Select, hit, b.extract(held, n), parts[n]);
    }
    return b.vec({parts.data(), type.components});
  }

  std::span<const uint32_t> data_;
  std::span<const VariedArray> arrays_;
};

}  // namespace

bool variant_tables(Shader& shader, Context& context) {
  std::vector<VariedArray> arrays = find_variants(shader);
  TableWriter writer;
  for (size_t n = 0; n < arrays.size(); ++n) {
    VariedArray& array = arrays[n];
    const Variable variable = shader.variables[n];
    if (array.is_table) cut_into_segments(array);
    array.is_table = is_worth_a_table(array, variable, context.options.costs);
    if (!array.is_table) continue;
    array.table =
        writer.add(shader.constant_data, variable.element, lay_out_variants(array, variable.element.components));
    array.starts_variable = static_cast<uint32_t>(shader.variables.size());
    shader.variables.push_back({k32, static_cast<uint32_t>(array.segments.size())});
  }
  if (shader.variables.size() == arrays.size()) return false;
  VariantReader(shader, context, arrays).run();
  variables_to_ssa(shader, context);
  return true;
}

}  // namespace kiln::opt
