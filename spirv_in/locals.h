// A lane's own variables, behind a write-back cache.
//
// Most of what a front end emits is loads and stores of variables in straight-line code. Here a store only fills a
// cell, and a load takes the cell's value if it was put there on every way to this place. Cells are written out as
// store_var where control flow splits or joins, and only those variables that some load_var reads reach the IR.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/builder.h"
#include "ir/constant_table.h"
#include "ir/shader.h"
#include "spirv_in/scalar_pool.h"
#include "spirv_in/types.h"

namespace kiln::spirv_in {

inline constexpr uint32_t kAllComponents = 0xf;

/// The sum of a constant and, unless it is kNone, a value.
struct Index {
  uint32_t constant = 0;
  Value dynamic = kNone;
};

Value to_value(ir::Builder& builder, Index index);

class Locals {
 public:
  void reset(ir::Builder& builder, const std::vector<uint32_t>& constant_data);
  /// Makes the leaves of a variable, an array for each scalar or vector in its type, and returns the first.
  uint32_t declare(Module& module, const Types& types, const Type& type);
  /// Makes a single leaf of the translator's own.
  uint32_t declare(ir::Type type);
  [[nodiscard]] uint32_t leaf_count() const { return static_cast<uint32_t>(leaves_.size()); }
  /// The variables from this leaf on will not be read again.
  void discard_from(uint32_t leaf);

  /// From now on, the leaves from this one on are read from the tables. Returns false if a load has come first.
  bool bind_tables(uint32_t first_leaf, std::span<const ir::ConstantTable> tables);

  Components load(uint32_t leaf, Index index);
  /// `written` is a mask of the components that the source assigns; the others must hold their present values.
  void store(uint32_t leaf, Index index, const Components& value, uint32_t written = kAllComponents);
  /// The mask of an element's components that some store has assigned.
  [[nodiscard]] uint32_t written(uint32_t leaf, uint32_t element) const;

  /// Must precede every split and join of control flow.
  void flush();
  /// A region is an arm or a body. What is cached inside it is forgotten when it closes.
  struct Region {
    uint32_t height = 0;
    uint32_t outer_loop = 0;
  };
  Region open_region(bool is_loop = false);
  /// A region that all ways lead straight through may be left open: it then closes with the one around it.
  void close_region(Region region);

  /// Declares the variables that are loaded, and removes the stores to the others.
  void finish(std::vector<ir::Variable>& variables);

 private:
  struct Leaf {
    ir::Type element;
    uint32_t count = 0;
    uint32_t first_cell = 0;
    uint32_t cells = 0;           // 0 if it is too long to be cached.
    uint32_t variable = kAbsent;  // In the shader, from its first load_var on.
    uint32_t table_offset = kAbsent;
  };
  struct Cell {
    Components value{};  // kNone stands for undefined.
    uint32_t leaf = 0;
    uint32_t region = 0;
    bool dirty = false;
    uint8_t written = 0;
  };

  void add_leaves(Module& module, const Types& types, const Type& type, uint64_t count);
  void make_dirty(uint32_t cell);
  void write_back(uint32_t cell);
  void write_back_all(const Leaf& leaf);
  Components defined(Components value, ir::Type type);
  Components emit_load(Leaf& leaf, Value index);
  Components components_of(Value whole);
  void emit_store(uint32_t leaf, Value index, const Components& value);

  ir::Builder* builder_ = nullptr;
  const std::vector<uint32_t>* constant_data_ = nullptr;
  std::vector<Leaf> leaves_;
  std::vector<Cell> cells_;
  std::vector<uint32_t> dirty_;
  std::vector<Value> stores_;  // Until `finish`, their variable field holds a leaf.
  std::vector<ir::Variable> loaded_;
  std::vector<uint8_t> is_open_;  // By region. Regions are numbered as they open, and 0 is never open.
  std::vector<uint32_t> open_;
  uint32_t innermost_loop_ = 0;  // Its region: cells older than that may be stale on a later trip.
};

}  // namespace kiln::spirv_in
