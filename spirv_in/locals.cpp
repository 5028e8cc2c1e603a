#include "spirv_in/locals.h"

#include <algorithm>

namespace kiln::spirv_in {
namespace {

/// Enough for every output, whose cells also record what is written.
constexpr uint32_t kMaxCachedElements = 128;
constexpr uint32_t kMaxElements = 1U << 22;

}  // namespace

Value to_value(ir::Builder& builder, Index index) {
  if (index.dynamic == kNone) return builder.word(index.constant);
  return index.constant == 0 ? index.dynamic : builder.alu(ir::Op::IAdd, index.dynamic, builder.word(index.constant));
}

void Locals::reset(ir::Builder& builder, const std::vector<uint32_t>& constant_data) {
  constant_data_ = &constant_data;
  builder_ = &builder;
  leaves_.clear();
  cells_.clear();
  dirty_.clear();
  stores_.clear();
  loaded_.clear();
  is_open_.assign(1, 0);
  open_.clear();
  innermost_loop_ = 0;
  open_region();
}

uint32_t Locals::declare(Module& module, const Types& types, const Type& type) {
  const uint32_t first = leaf_count();
  add_leaves(module, types, type, 1);
  return first;
}

uint32_t Locals::declare(ir::Type type) {
  cells_.push_back({.leaf = leaf_count(), .region = open_.back()});
  leaves_.push_back({type, 1, static_cast<uint32_t>(cells_.size() - 1), 1});
  return leaf_count() - 1;
}

void Locals::add_leaves(Module& module, const Types& types, const Type& type, uint64_t count) {
  module.spend(sizeof(Leaf) / sizeof(uint32_t));
  require(count != 0, "a private variable cannot hold a run-time array");
  require(count <= kMaxElements, "a private array is longer than the limit of 4194304 elements");
  if (type.kind == TypeKind::Struct) {
    for (const Member& member : types.members(type)) add_leaves(module, types, types[member.type], count);
    return;
  }
  if (type.kind == TypeKind::Array || type.kind == TypeKind::Matrix) {
    return add_leaves(module, types, types.element(type), count * type.length);
  }
  require(type.is_basic() || type.is_opaque() || type.is_variable_pointer(), "a variable cannot hold this type");
  const auto elements = static_cast<uint32_t>(count);
  const uint32_t cells = elements <= kMaxCachedElements ? elements : 0;
  const auto first_cell = static_cast<uint32_t>(cells_.size());
  module.spend(cells * sizeof(Cell) / sizeof(uint32_t));
  for (uint32_t n = 0; n < cells; ++n) {
    cells_.push_back({.leaf = leaf_count(), .region = open_.back()});
    // Storing the undefined value keeps the variable of a call in a loop from seeming live around that loop.
    if (innermost_loop_ != 0) make_dirty(first_cell + n);
  }
  leaves_.push_back({(type.is_basic() ? type.scalar : ir::k32).vector(type.scalars), elements, first_cell, cells});
}

void Locals::discard_from(uint32_t leaf) {
  if (leaf == leaf_count()) return;
  for (Cell& cell : std::span(cells_).subspan(leaves_[leaf].first_cell)) cell.dirty = false;
}

Components Locals::defined(Components value, ir::Type type) {
  for (uint32_t n = 0; n < type.components; ++n) {
    if (value[n] == kNone) value[n] = builder_->undef(type.scalar());
  }
  return value;
}

bool Locals::bind_tables(uint32_t first_leaf, std::span<const ir::ConstantTable> tables) {
  const std::span<Leaf> leaves = std::span(leaves_).subspan(first_leaf, tables.size());
  if (std::ranges::any_of(leaves, [](const Leaf& leaf) { return leaf.variable != kAbsent; })) return false;
  for (size_t n = 0; n < tables.size(); ++n) leaves[n].table_offset = tables[n].offset;
  return true;
}

Components Locals::load(uint32_t leaf_index, Index index) {
  Leaf& leaf = leaves_[leaf_index];
  if (leaf.table_offset != kAbsent) {
    const ir::ConstantTable table{leaf.element, leaf.count, leaf.table_offset};
    return components_of(ir::load_element(*builder_, *constant_data_, table, to_value(*builder_, index)));
  }
  if (index.dynamic != kNone || index.constant >= leaf.cells) {
    if (index.dynamic == kNone && index.constant >= leaf.count) return defined({}, leaf.element);
    write_back_all(leaf);
    return emit_load(leaf, to_value(*builder_, index));
  }
  Cell& cell = cells_[leaf.first_cell + index.constant];
  if (is_open_[cell.region] == 0 || cell.region < innermost_loop_) {
    cell.value = emit_load(leaf, builder_->word(index.constant));
    cell.region = open_.back();
  }
  return cell.value[0] == kNone ? defined({}, leaf.element) : cell.value;
}

void Locals::store(uint32_t leaf_index, Index index, const Components& value, uint32_t written) {
  const Leaf& leaf = leaves_[leaf_index];
  require(leaf.table_offset == kAbsent, "a private variable is written through a pointer that is not derived from it");
  if (index.dynamic == kNone && index.constant < leaf.cells) {
    Cell& cell = cells_[leaf.first_cell + index.constant];
    cell.value = value;
    cell.region = open_.back();
    cell.written |= written;
    return make_dirty(leaf.first_cell + index.constant);
  }
  if (index.dynamic == kNone && index.constant >= leaf.count) return;
  write_back_all(leaf);
  for (Cell& cell : std::span(cells_).subspan(leaf.first_cell, leaf.cells)) {
    cell.region = 0;
    cell.written |= written;
  }
  emit_store(leaf_index, to_value(*builder_, index), value);
}

uint32_t Locals::written(uint32_t leaf, uint32_t element) const {
  return element < leaves_[leaf].cells ? cells_[leaves_[leaf].first_cell + element].written : ~0U;
}

void Locals::make_dirty(uint32_t cell) {
  if (!cells_[cell].dirty) dirty_.push_back(cell);
  cells_[cell].dirty = true;
}

void Locals::write_back(uint32_t index) {
  Cell& cell = cells_[index];
  if (!cell.dirty) return;
  cell.dirty = false;
  emit_store(cell.leaf, builder_->word(index - leaves_[cell.leaf].first_cell), cell.value);
}

void Locals::write_back_all(const Leaf& leaf) {
  for (uint32_t n = 0; n < leaf.cells; ++n) write_back(leaf.first_cell + n);
}

void Locals::flush() {
  for (uint32_t cell : dirty_) write_back(cell);
  dirty_.clear();
}

Components Locals::emit_load(Leaf& leaf, Value index) {
  if (leaf.variable == kAbsent) {
    leaf.variable = static_cast<uint32_t>(loaded_.size());
    loaded_.push_back({leaf.element, leaf.count});
  }
  return components_of(builder_->emit(ir::Op::LoadVar, leaf.element, {index}, ir::field::kVariable(leaf.variable)));
}

Components Locals::components_of(Value whole) {
  const ir::Type type = builder_->type(whole);
  if (!type.is_vector()) return {whole};
  Components value{};
  for (uint32_t n = 0; n < type.components; ++n) value[n] = builder_->extract(whole, n);
  return value;
}

void Locals::emit_store(uint32_t leaf, Value index, const Components& value) {
  const ir::Type type = leaves_[leaf].element;
  Value whole = value[0];
  if (whole == kNone) {
    whole = builder_->undef(type);
  } else if (type.is_vector()) {
    whole = builder_->vec({value.data(), type.components});
  }
  const Value store = builder_->emit(ir::Op::StoreVar, ir::kVoid, {index, whole}, ir::field::kVariable(leaf));
  if (store != kNone) stores_.push_back(store);
}

Locals::Region Locals::open_region(bool is_loop) {
  const Region region{static_cast<uint32_t>(open_.size()), innermost_loop_};
  open_.push_back(static_cast<uint32_t>(is_open_.size()));
  is_open_.push_back(1);
  if (is_loop) innermost_loop_ = open_.back();
  return region;
}

void Locals::close_region(Region region) {
  for (; open_.size() > region.height; open_.pop_back()) is_open_[open_.back()] = 0;
  innermost_loop_ = region.outer_loop;
}

void Locals::finish(std::vector<ir::Variable>& variables) {
  for (Value store : stores_) {
    ir::Inst& inst = builder_->function()[store];
    const uint32_t variable = leaves_[inst.get(ir::field::kVariable)].variable;
    if (variable == kAbsent) {
      inst = {};
    } else {
      inst.set(ir::field::kVariable, variable);
    }
  }
  variables = loaded_;
}

}  // namespace kiln::spirv_in
