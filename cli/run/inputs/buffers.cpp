#include "cli/run/inputs/buffers.h"

#include <fmt/format.h>

#include "cli/run/option_values.h"
#include "cli/run/shader/image_formats.h"

namespace kiln::cli::run {
namespace {

constexpr size_t kZerosBytes = 1 << 20;
constexpr size_t kMembersNamed = 8;
constexpr uint64_t kFixedBlockAlignment = 16;
/// An array that is neither given nor looked at has at least this many elements, so that small indices are in range.
constexpr uint64_t kLeastUnseenLength = 1024;

cts::Buffer buffer_of_bytes(std::string name, size_t size, bool has_address) {
  return {.name = std::move(name), .layout = find_format("r8ui"), .elements = size, .has_address = has_address};
}

std::string describe_members(std::span<const std::string> members) {
  const size_t named = members.size() <= kMembersNamed + 1 ? members.size() : kMembersNamed;
  const std::string rest = named < members.size() ? fmt::format(", and {} more", members.size() - named) : "";
  return fmt::format("{}{}", fmt::join(members.first(named), ", "), rest);
}

}  // namespace

Buffers::Buffers(const Interface& interface, std::span<const Cell> cells, DataFiles& files) : interface_(interface) {
  for (const Cell& cell : cells) {
    if (!cell.variable->has_members()) continue;
    Block& block = blocks_[&cell];
    // What is applied later prevails: the command line over a run file, and within each a value over a file.
    std::vector<const Request*> requests = cell.requests;
    std::ranges::stable_sort(requests, {}, [](const Request* request) {
      return std::pair(!request->is_from_run_file, request->action == Action::Set);
    });
    for (const Request* request : requests) {
      if (request->action == Action::Load || request->action == Action::Set) block.apply(*request, files);
    }
  }
}

std::optional<uint64_t> Buffers::given_length(const Cell& cell) const {
  const Place array = open_array_of({&cell.variable->type});
  const Block& block = blocks_.at(&cell);
  std::optional<uint64_t> length;
  if (array.type && block.is_sized())
    length = (std::max(block.size(), array.offset) - array.offset) / array.type->stride;
  if (const Request* request = cell.find(Action::Size)) {
    request->blame([&] {
      if (!array.type) bad_input("this has no array of open length");
      const uint64_t wanted = parse_count("it", request->value, UINT32_MAX);
      if (array.offset + wanted * array.type->stride < block.size()) bad_input("more elements than that are given");
      length = wanted;
    });
  }
  return length;
}

uint64_t Buffers::longest_array() const {
  uint64_t longest = 0;
  for (const auto& [cell, block] : blocks_) longest = std::max(longest, given_length(*cell).value_or(0));
  return longest;
}

cts::BufferId Buffers::add(const Cell& cell, BlockDefaults defaults, Workload& workload) {
  const Variable& variable = *cell.variable;
  const bool is_pointee = variable.kind == Variable::Kind::Pointee;
  const cts::BufferId id = added_[variable.memory] = workload.script.add(buffer_of_bytes(cell.name, 0, is_pointee));
  Request{{Action::Size, "the buffer", cell.name}}.blame([&] { complete(cell, defaults, id, workload); });
  if (is_pointee) workload.addresses.push_back({added_.at(variable.owner), variable.address_offset, id});
  return id;
}

void Buffers::complete(const Cell& cell, BlockDefaults defaults, cts::BufferId id, Workload& workload) {
  Block& block = blocks_.at(&cell);
  if (block.size() == 0) workload.made_up.insert(id);
  defaults.is_written = cell.access.writes;
  const Place array = open_array_of({&cell.variable->type});
  if (array.type) {
    const uint64_t stride = array.type->stride;
    const uint64_t begun = (std::max(block.size(), array.offset) - array.offset + stride - 1) / stride;
    const uint64_t usual = std::max({defaults.open_length, begun, cell.is_output() ? 1 : kLeastUnseenLength});
    defaults.open_length = given_length(cell).value_or(usual);
    block.reach(array.offset + defaults.open_length * stride);
  }

  // Each stage may declare its own part of the push constants. The views of a buffer all cover the same bytes.
  std::vector<std::string> members;
  for (const Variable& view : interface_.variables) {
    if (view.memory != cell.variable->memory) continue;
    const uint64_t end = std::max<uint64_t>(end_of({&view.type}, 0), 1);
    if (!array.type) block.reach((end + kFixedBlockAlignment - 1) / kFixedBlockAlignment * kFixedBlockAlignment);
    if (&view != cell.variable && view.kind != Variable::Kind::PushConstants) continue;
    for (const Variable& pointee : interface_.variables) {
      if (pointee.kind == Variable::Kind::Pointee && pointee.owner == view.memory)
        block.store({Type{.scalar = {0, 64}}, pointee.address_offset, 0, 0}, {});
    }
    const Defaulted defaulted = fill_defaults(block, view.type, defaults);
    members.insert(members.end(), defaulted.members.begin(), defaulted.members.end());
    if (!defaulted.addresses.empty() && !zeros_)
      zeros_ = workload.script.add(buffer_of_bytes("zeros", kZerosBytes, true));
    for (const uint64_t offset : defaulted.addresses) workload.addresses.push_back({id, offset, *zeros_});
  }
  const bool is_pure_output = cell.is_output() && !cell.access.reads;
  if (cell.access.is_used && !members.empty() && (!is_pure_output || (array.type && !given_length(cell))))
    workload.notes.push_back(fmt::format("{}: {}", cell.name, describe_members(members)));
  workload.script.buffers[id].elements = block.size();
  workload.script.buffers[id].data = block.take_bytes();
}

}  // namespace kiln::cli::run
