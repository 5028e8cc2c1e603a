// Moves tables to the shader's constant data. A table is a variable whose stores all write agreeing constants at
// constant indices. The order of its loads and stores does not matter, since an element is undefined before its store.
//
//   store_var 0, 7; store_var 1, 9; ...; x = load_var i    =>    x = load_constant i * 4
//
// This is a lowering: glslang makes a copy of a table for each use, and those would soon fill private memory.
#include <algorithm>
#include <optional>
#include <vector>

#include "ir/constant_table.h"
#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

/// What the stores so far have written to a variable.
struct Contents {
  bool is_table = true;
  std::vector<uint64_t> components;
  std::vector<bool> written;
};

/// Enters a store in the contents, or returns false.
bool record_store(const Function& function, Value store, const Variable& variable, Contents& contents) {
  if (is_dynamic_access(function, store)) return false;
  const uint64_t element = function[function.arg(store, 0)].imm;
  const Value data = function.arg(store, 1);
  if (element >= variable.count || function.op(data) == Op::Undef) return true;
  const size_t width = variable.element.components;
  for (uint32_t n = 0; n < width; ++n) {
    const Inst& part = function[function.op(data) == Op::Vec ? function.arg(data, n) : data];
    if (part.op == Op::Undef) continue;
    if (part.op != Op::Const) return false;
    contents.components.resize(variable.count * width);
    contents.written.resize(variable.count * width);
    const size_t at = element * width + n;
    if (contents.written[at] && contents.components[at] != part.imm) return false;
    contents.components[at] = part.imm;
    contents.written[at] = true;
  }
  return true;
}

/// For each variable, its place in the constant data if it is a table. Short ones are left to `small-arrays`.
std::vector<std::optional<ConstantTable>> write_tables(Shader& shader, const Costs& costs) {
  const Function& function = shader.body;
  std::vector<Contents> found(shader.variables.size());
  for (Value value : function.all()) {
    if (function.op(value) != Op::StoreVar) continue;
    const uint32_t number = function[value].get(field::kVariable);
    Contents& contents = found[number];
    contents.is_table = contents.is_table && record_store(function, value, shader.variables[number], contents);
  }
  TableWriter writer;
  std::vector<std::optional<ConstantTable>> tables(found.size());
  for (size_t n = 0; n < found.size(); ++n) {
    const Variable& variable = shader.variables[n];
    if (found[n].is_table && !found[n].components.empty() && cost_of_selecting(variable) > costs.table_load)
      tables[n] = writer.add(shader.constant_data, variable.element, found[n].components);
  }
  return tables;
}

class TableReader : public Rebuilder {
 public:
  TableReader(Shader& shader, Context& context, std::span<const std::optional<ConstantTable>> tables)
      : Rebuilder(shader.body, context.workspace, simplifier_of(shader.body), kVariableAccesses),
        data_(shader.constant_data),
        tables_(tables) {}

 private:
  Value visit(Value value) override {
    const std::optional<ConstantTable>& table = tables_[old[value].get(field::kVariable)];
    if (!table) return copy(value);
    return old.op(value) == Op::LoadVar ? load_element(b, data_, *table, map_arg(value, 0)) : kNone;
  }

  std::span<const uint32_t> data_;
  std::span<const std::optional<ConstantTable>> tables_;
};

}  // namespace

bool constant_tables(Shader& shader, Context& context) {
  if (shader.variables.empty()) return false;
  const std::vector<std::optional<ConstantTable>> tables = write_tables(shader, context.options.costs);
  if (std::ranges::none_of(tables, &std::optional<ConstantTable>::has_value)) return false;
  TableReader(shader, context, tables).run();
  // This drops the variables that are no longer read, and promotes those whose indices came from a table.
  variables_to_ssa(shader, context);
  return true;
}

}  // namespace kiln::opt
