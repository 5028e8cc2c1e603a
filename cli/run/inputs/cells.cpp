#include "cli/run/inputs/cells.h"

#include <fmt/core.h>

namespace kiln::cli::run {
namespace {

constexpr uint32_t kOpenArrayDescriptors = 16;
/// The unbound elements of a longer array share one memory even if they are written, or they could not all be had.
constexpr uint32_t kMostSeparateElements = 64;

/// Of several views of one memory, the best is one that the user names, or else one that the code uses.
const Variable* choose_view(const Interface& interface, size_t memory, std::span<const Request* const> requests) {
  const auto worth = [&](const Variable& view) {
    const bool is_named = std::ranges::count(requests, &view, &Request::variable) != 0;
    return std::tuple(view.memory == memory, view.kind != Variable::Kind::Sampler, is_named, view.access.is_used);
  };
  return &*std::ranges::max_element(interface.variables, {}, worth);
}

uint32_t count_descriptors(const Interface& interface, size_t memory, std::span<const Request* const> requests) {
  uint32_t count = 1;
  for (const Variable& view : interface.variables) {
    if (view.memory == memory) count = std::max(count, view.count != 0 ? view.count : kOpenArrayDescriptors);
  }
  for (const Request* request : requests) count = std::max(count, request->element.value_or(0) + 1);
  return count;
}

void add_cells(const Interface& interface, size_t memory, const std::vector<const Request*>& requests,
               std::vector<Cell>& cells) {
  const Variable* view = choose_view(interface, memory, requests);
  const uint32_t count = count_descriptors(interface, memory, requests);
  Cell rest{view, view->name(), access_to(interface, memory)};
  for (const Request* request : requests) {
    if (request->element) continue;
    if (count > 1 && (request->action == Action::Save || request->action == Action::Print))
      request->blame([&] { bad_input(fmt::format("this is an array; choose one, as in {}[0]", view->name())); });
    rest.requests.push_back(request);
  }
  for (uint32_t element = 0; element < count; ++element) {
    const bool is_named = std::ranges::count(requests, std::optional(element), &Request::element) != 0;
    if (!is_named && !(view->is_array && rest.access.writes && count <= kMostSeparateElements)) {
      rest.elements.push_back(element);
      continue;
    }
    Cell own{view, fmt::format("{}[{}]", view->name(), element), rest.access, {element}, rest.requests};
    for (const Request* request : requests) {
      if (request->element == element) own.requests.push_back(request);
    }
    cells.push_back(std::move(own));
  }
  if (rest.elements.size() < count) rest.name = "the rest of " + rest.name;
  if (!rest.elements.empty()) cells.push_back(std::move(rest));
}

}  // namespace

const Request* Cell::find(Action action) const {
  const auto found = std::ranges::find(requests.rbegin(), requests.rend(), action, &Request::action);
  return found == requests.rend() ? nullptr : *found;
}

std::vector<Cell> make_cells(const Interface& interface, std::span<const Request> requests) {
  std::vector<Cell> cells;
  for (size_t memory = 0; memory < interface.variables.size(); ++memory) {
    const Variable& first = interface.variables[memory];
    if (first.memory != memory || first.kind == Variable::Kind::Input || first.kind == Variable::Kind::Constant)
      continue;
    std::vector<const Request*> own;
    for (const Request& request : requests) {
      if (request.variable->memory == memory) own.push_back(&request);
    }
    add_cells(interface, memory, own, cells);
  }
  return cells;
}

}  // namespace kiln::cli::run
