// What a shader has declared outside its functions: arrays in memory, and varyings.
#pragma once

#include <optional>

#include "cts/generate/program/module.h"
#include "cts/generate/program/program.h"

namespace kiln::cts::generate {

/// How a shader comes by the address of a block: from a table, which a bound block either holds or points to.
struct Route {
  enum class Form : uint8_t { Pointer, Integer, Pair };
  Id root;
  spv::StorageClass root_storage;
  Id table_pointer;  // A type; 0 if the root is the table.
  Form form;
  Id entry;          // The type of an address in the table.
  Id block_pointer;  // A type.
  uint32_t spacing;  // Unless it is 0, only the first entry is read, and the other blocks lie this far apart.
};

/// A block in a buffer, or an array of such blocks, or else a variable in another kind of memory.
struct View {
  spv::StorageClass storage;
  Id variable = 0;
  uint32_t blocks = 1;
  std::optional<Route> route;  // In place of the variable.
  uint32_t alignment = 0;      // What each access through the route claims.
};

struct Array {
  /// Where the elements of a lane are, if all lanes keep theirs in one array.
  enum class Order : uint8_t { Unshared, ByLane, ByElement };
  uint64_t key;
  View view;
  Type element;
  uint32_t count;            // For each lane.
  bool is_writable = false;  // Through this view or another.
  Order order = Order::Unshared;
  bool is_coherent = false;      // After a barrier, lanes may read each other's elements.
  bool takes_constants = false;  // Only constants are stored in it, at constant indices: it is nearly a table.
  bool is_read_only_view = false;
  uint64_t alias = 0;  // The key of an array that has the same elements in the same memory.
};

struct MatrixType {
  Type column;
  uint32_t columns;
};

/// A block with an array of matrices. A lane may write only the one that has its number.
struct MatrixArray {
  uint64_t key;
  View view;
  MatrixType type;
  uint32_t count;
  bool is_output;
};

struct Varying {
  uint64_t key;
  Type type;
  uint32_t location;
  uint32_t component;
  Interpolation interpolation;
  uint32_t weighted = 0;  // A bit for each component that the vertex shader multiplies by its w.
  Id input = 0;
};

}  // namespace kiln::cts::generate
