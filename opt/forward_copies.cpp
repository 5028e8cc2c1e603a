// Reads a copy of an array where the array itself is. Passing a struct of a uniform buffer to a function makes such a
// copy, which would otherwise fill scratch memory for the sake of a few elements.
//
//   store_var 0, (load_buffer d, o offset=16)
//   store_var 1, (load_buffer d, o offset=48)       =>    x = load_buffer d, o + min(i, 1) * 32 offset=16
//   x = load_var i
//
// A variable is a copy if one arm stores each of its elements once, from read-only loads that differ only in their
// constant offsets, and those are evenly spaced. In an array of matrices they are so only among the same columns.
//
// A later load then gives the same value, provided that it is in that arm too, where the descriptor and the offset are
// known, and that no write to memory can come between the first of the copying loads and itself.
#include <algorithm>
#include <bit>
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

constexpr uint32_t kMostColumns = 4;

/// What has been seen of a variable.
struct Copy {
  bool is_possible = true;
  Value arm = kNone;  // The marker that opens the arm of the stores.
  Value first_source = kNone;
  Value last_store = kNone;
  std::vector<Value> sources;  // For each element, its load.

  // The source of element n lies at `n / columns * stride + n % columns * column_stride` after that of element 0.
  uint32_t columns = 1;
  uint32_t stride = 0;
  uint32_t column_stride = 0;
};

/// The read-only load that a store takes its data from, or kNone. In a buffer, a boolean is a word.
Value source_of(const Function& function, Value store) {
  Value data = function.arg(store, 1);
  if (function.op(data) == Op::INe && function.is_constant(function.arg(data, 1), 0)) data = function.arg(data, 0);
  const Op op = function.op(data);
  const bool is_load = op == Op::LoadBuffer || op == Op::LoadPush || op == Op::LoadConstant;
  return is_load && function[data].is_pure() ? data : kNone;
}

bool find_spacing(const Function& function, Copy& copy) {
  const Value start = copy.sources[0];
  const auto is_alike = [&](Value load) {
    return load != kNone && function.op(load) == function.op(start) && function.type(load) == function.type(start) &&
           std::ranges::equal(function.args(load), function.args(start));
  };
  if (!std::ranges::all_of(copy.sources, is_alike)) return false;
  const auto count = static_cast<uint32_t>(copy.sources.size());
  const auto place = [&](uint32_t n) {
    return function[copy.sources[n]].get(field::kOffset) - function[start].get(field::kOffset);
  };
  for (copy.columns = 1; copy.columns <= std::min(kMostColumns, count - 1); ++copy.columns) {
    copy.column_stride = place(1);
    copy.stride = place(copy.columns);
    uint32_t n = 0;
    while (n < count && place(n) == n / copy.columns * copy.stride + n % copy.columns * copy.column_stride) ++n;
    // The offsets must rise, since their sum may not wrap.
    if (n == count) return (copy.stride | copy.column_stride) <= INT32_MAX;
  }
  return false;
}

class CopyFinder {
 public:
  /// Short arrays are left to `small-arrays`.
  CopyFinder(const Shader& shader, const Costs& costs) : shader_(shader), function_(shader.body) {
    for (const Variable& variable : shader.variables)
      copies_.push_back({.is_possible = cost_of_selecting(variable) > costs.table_load});
  }

  std::vector<Copy> run() {
    for (Value value : function_.all()) {
      const Op op = function_.op(value);
      if (op == Op::Else || closes_construct(op)) arms_.pop_back();
      if (op == Op::Else || opens_construct(op)) arms_.push_back(value);
      if (op == Op::StoreVar) note_store(value);
      if (op == Op::LoadVar) note_load(value);
      if (has(op, trait::kWritesMemory) || op == Op::Barrier) writes_.push_back(value);
    }
    for (const Read& read : reads_) {
      Copy& copy = copies_[read.variable];
      const auto write = std::ranges::upper_bound(writes_, copy.first_source);
      const bool can_change = function_.op(copy.first_source) == Op::LoadBuffer;
      copy.is_possible &= read.at > copy.last_store && (!can_change || write == writes_.end() || *write > read.until);
    }
    for (Copy& copy : copies_)
      copy.is_possible = copy.is_possible && !copy.sources.empty() && find_spacing(function_, copy);
    return std::move(copies_);
  }

 private:
  struct Read {
    uint32_t variable;
    Value at;
    Value until;  // What comes before this may run before it, on an earlier trip of a loop.
  };

  void note_store(Value store) {
    const uint32_t variable = function_[store].get(field::kVariable);
    Copy& copy = copies_[variable];
    const Value source = source_of(function_, store);
    const uint64_t element = function_[function_.arg(store, 0)].imm;
    const uint32_t count = shader_.variables[variable].count;
    copy.is_possible &= source != kNone && !is_dynamic_access(function_, store) && element < count;
    if (!copy.is_possible) return;
    if (copy.sources.empty()) {
      copy.sources.resize(count);
      copy.arm = arms_.back();
      copy.first_source = source;
    }
    copy.is_possible = copy.arm == arms_.back() && copy.sources[element] == kNone;
    copy.sources[element] = source;
    copy.first_source = std::min(copy.first_source, source);
    copy.last_store = store;
  }

  void note_load(Value load) {
    const uint32_t variable = function_[load].get(field::kVariable);
    Copy& copy = copies_[variable];
    copy.is_possible &= !copy.sources.empty() && std::ranges::binary_search(arms_, copy.arm);
    if (!copy.is_possible) return;
    const auto is_loop = [&](Value arm) { return function_.op(arm) == Op::Loop; };
    const auto loop = std::find_if(std::ranges::upper_bound(arms_, copy.first_source), arms_.end(), is_loop);
    reads_.push_back({variable, load, loop == arms_.end() ? load : function_.end_of(*loop)});
  }

  const Shader& shader_;
  const Function& function_;
  std::vector<Copy> copies_;
  std::vector<Value> arms_{kNone};  // The markers that have opened the arms around this point.
  std::vector<Value> writes_;       // At a barrier, other waves go on to theirs.
  std::vector<Read> reads_;
};

class CopyReader : public Rebuilder {
 public:
  CopyReader(Shader& shader, Context& context, std::span<const Copy> copies)
      : Rebuilder(shader.body, context.workspace, simplifier_of(shader.body), kVariableAccesses), copies_(copies) {}

 private:
  Value visit(Value value) override {
    const Copy& found = copies_[old[value].get(field::kVariable)];
    if (!found.is_possible) return copy(value);
    return old.op(value) == Op::LoadVar ? load_from_source(found, value) : kNone;
  }

  /// The index is clamped, so that nothing is read that the copy would not have read.
  Value distance_of(const Copy& found, Value index) {
    index = b.alu(Op::UMin, index, b.word(static_cast<uint32_t>(found.sources.size() - 1)));
    if (found.columns == 1) return b.alu(Op::IMul, index, b.word(found.stride));
    const Value matrix = b.alu(Op::IMul, b.alu(Op::UDiv, index, b.word(found.columns)), b.word(found.stride));
    const Value column = b.alu(Op::IMul, b.alu(Op::URem, index, b.word(found.columns)), b.word(found.column_stride));
    return b.alu(Op::IAdd, matrix, column);
  }

  Value load_from_source(const Copy& found, Value load) {
    const Value source = found.sources[0];
    Inst inst = old[source];
    inst.set(field::kAlign, std::countr_zero(found.stride | found.column_stride | 1U << inst.get(field::kAlign)));
    const Value distance = distance_of(found, map_arg(load, 0));
    const Value offset = b.alu(Op::IAdd, map(old.args(source).back()), distance);
    const auto flags = static_cast<uint8_t>(inst.flags & flag::kReadOnly);
    const Value loaded = inst.op == Op::LoadBuffer
                             ? b.emit(inst.op, inst.type, {map_arg(source, 0), offset}, inst.imm, flags)
                             : b.emit(inst.op, inst.type, {offset}, inst.imm, flags);
    return old.type(load) == kBool ? b.alu(Op::INe, loaded, b.constant(inst.type, 0)) : loaded;
  }

  std::span<const Copy> copies_;
};

}  // namespace

bool forward_copies(Shader& shader, Context& context) {
  const auto is_long = [&](const Variable& variable) {
    return cost_of_selecting(variable) > context.options.costs.table_load;
  };
  if (std::ranges::none_of(shader.variables, is_long)) return false;
  const std::vector<Copy> copies = CopyFinder(shader, context.options.costs).run();
  if (std::ranges::none_of(copies, &Copy::is_possible)) return false;
  CopyReader(shader, context, copies).run();
  // This drops the variables that are no longer read.
  variables_to_ssa(shader, context);
  return true;
}

}  // namespace kiln::opt
