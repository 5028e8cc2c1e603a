// The pieces of memory of a run: one for each buffer, image and target, with the requests that concern it.
#pragma once

#include "cli/run/inputs/requests.h"

namespace kiln::cli::run {

struct Cell {
  const Variable* variable = nullptr;  // Of those that share the memory, the one by which to lay it out.
  std::string name;
  Access access;
  std::vector<uint32_t> elements;  // Of an array of descriptors, those that have this memory.
  std::vector<const Request*> requests;

  /// The last, which is the one that counts; or null.
  [[nodiscard]] const Request* find(Action action) const;
  [[nodiscard]] bool is_output() const { return find(Action::Save) || find(Action::Print); }
};

/// Samplers are among them, and inputs and constants are not.
std::vector<Cell> make_cells(const Interface& interface, std::span<const Request> requests);

}  // namespace kiln::cli::run
