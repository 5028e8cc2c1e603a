// What follows the walk: slots for the values that were evicted, their stores, and the moves on edges.
#include <algorithm>
#include <queue>
#include <utility>

#include "ir/diagnostic.h"
#include "isa/amd/allocate/allocator.h"

namespace kiln::amd {
namespace {

/// Keeps scratch within what a lane can address, and slots within a Location.
constexpr uint32_t kMaxScratchBytes = 127 * 1024;

struct Lifetime {
  uint32_t first = UINT32_MAX;
  uint32_t last = 0;
  uint32_t temp = 0;

  void cover(uint32_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

/// From the first position at which a temporary is live to the last. A phi is written at the end of each predecessor.
std::vector<Lifetime> find_lifetimes(const Program& program, const Liveness& liveness, Bank bank) {
  std::vector<Lifetime> lifetimes(program.temps.size());
  Version covered{};
  for (auto number = static_cast<uint32_t>(program.blocks.size()); number-- > 0;) {
    const Block& block = program.blocks[number];
    // Only a back edge takes a temporary beyond its last mention.
    if (block.links[bank].successors[0].target <= number) {
      const Version live = liveness.live_out(number, bank);
      liveness.table.for_each_lost(live, std::exchange(covered, live),
                                   [&](uint32_t temp) { lifetimes[temp].cover(block.code.last); });
    }
    for (uint32_t at = block.code.first; at < block.code.last; ++at) {
      const Instr& instr = program.code[at];
      for (const Operand& operand : std::span(program.results(instr).data(), instr.result_count + instr.source_count)) {
        if (operand.is_temp(bank)) lifetimes[operand.id].cover(at);
      }
      if (!program.is_phi(instr, bank)) continue;
      for (uint32_t from : program.predecessors_of(block, bank))
        lifetimes[program.results(instr)[0].id].cover(program.blocks[from].code.last);
    }
  }
  return lifetimes;
}

}  // namespace

/// A linear scan. Slots are reused only by values of their own size.
void Allocator::assign_slots() {
  if (std::none_of(temps_.begin(), temps_.end(), [](const TempState& temp) { return temp.spilled; })) return;
  std::vector<Lifetime> lifetimes = find_lifetimes(program_, liveness_, bank_);
  for (uint32_t temp = 0; temp < lifetimes.size(); ++temp) lifetimes[temp].temp = temp;
  std::erase_if(lifetimes, [&](const Lifetime& lifetime) { return !temps_[lifetime.temp].spilled; });
  std::stable_sort(lifetimes.begin(), lifetimes.end(),
                   [](const Lifetime& a, const Lifetime& b) { return a.first < b.first; });

  using Tenancy = std::pair<uint32_t, uint32_t>;  // Until when, and which slot.
  std::array<std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>>, 17> by_size;
  RegisterUse& use = program_.use[bank_];
  for (const Lifetime& lifetime : lifetimes) {
    const int32_t size = size_of(lifetime.temp);
    auto& tenancies = by_size.at(size);
    const bool reuses = !tenancies.empty() && tenancies.top().first < lifetime.first;
    temps_[lifetime.temp].slot = reuses ? tenancies.top().second : std::exchange(use.slots, use.slots + size);
    if (reuses) tenancies.pop();
    tenancies.emplace(lifetime.last, temps_[lifetime.temp].slot);
    use.spilled += size;
  }
  if (program_.private_bytes + 4 * use.slots > kMaxScratchBytes)
    bad_input("the shader spills more than the scratch of a lane can hold");
}

void Allocator::resolve_edge(uint32_t from, Edge& edge, bool is_taken_branch) {
  const Version exit = boundaries_[from].exit;
  const Version entry = boundaries_[edge.target].entry;
  const auto add = [&](Location to, const Operand& source) {
    const Register at = source.is_temp() ? place_in(exit, source.id) : kNoRegister;
    for (int32_t n = 0; n < source.size; ++n) {
      const auto target = static_cast<Location>(to + n);
      if (source.is_constant()) {
        moves_.push_back(
            {target, kNowhere, n == 0 ? source.id : static_cast<uint32_t>(static_cast<int32_t>(source.id) >> 31)});
      } else if (const auto origin = static_cast<Location>((at == kNoRegister ? slot_of(source.id) : location(at)) + n);
                 origin != target) {
        moves_.push_back({target, origin});
      }
    }
  };
  places_.for_each_lost(entry, exit, [&](uint32_t temp) {
    if (liveness_.is_live_in(edge.target, bank_, temp))
      add(location(place_in(entry, temp)), {temp, kNowhere, program_.temps[temp].size, Operand::Kind::Temp});
  });
  for (const Instr& phi : program_.phis(program_.blocks[edge.target])) {
    if (!program_.is_phi(phi, bank_)) continue;
    Operand& result = program_.results(phi)[0];
    if (result.location == kNowhere) result.location = slot_of(result.id);
    if (const Operand& source = program_.sources(phi)[edge.position]; !source.is_none()) add(result.location, source);
  }
  if (moves_.empty()) return;

  if (is_taken_branch) {
    RegisterSet in_use;
    places_.for_each(exit, [&](uint32_t temp) { in_use.add(place_in(exit, temp), size_of(temp)); });
    const auto is_harmless = [&](const WordMove& move) { return move.to < enc::code::kVccLo && !in_use.has(move.to); };
    program_.blocks[from].moves_before_branch = std::all_of(moves_.begin(), moves_.end(), is_harmless);
  }
  edge.moves.first = static_cast<uint32_t>(program_.edge_code.size());
  emit_parallel_copy(program_, bank_, moves_, program_.edge_code);
  edge.moves.last = static_cast<uint32_t>(program_.edge_code.size());
}

void Allocator::resolve_edges() {
  for (uint32_t from = 0; from < program_.blocks.size(); ++from) {
    for (uint32_t n = 0; n < 2; ++n) {
      Edge& edge = program_.blocks[from].links[bank_].successors[n];
      if (edge.target != kNoBlock) resolve_edge(from, edge, bank_ == Bank::Scalar && n == 1);
    }
  }
}

void Allocator::insert_moves_and_stores() {
  if (insertions_.empty() && program_.use[bank_].spilled == 0) return;
  std::vector<Instr> code;
  code.reserve(program_.code.size() + insertions_.size() + program_.use[bank_].spilled);
  const auto store_results = [&](const Instr& instr) {
    for (uint32_t n = 0; n < instr.result_count; ++n) {
      const Operand result = program_.results(instr)[n];
      if (!result.is_temp(bank_) || !temps_[result.id].spilled || is_slot(result.location)) continue;
      for (int32_t word = 0; word < result.size; ++word) {
        moves_.push_back(
            {static_cast<Location>(slot_of(result.id) + word), static_cast<Location>(result.location + word)});
      }
    }
    if (!moves_.empty()) emit_parallel_copy(program_, bank_, moves_, code);
  };
  auto insertion = insertions_.begin();
  for (Block& block : program_.blocks) {
    const Interval old = std::exchange(block.code, {static_cast<uint32_t>(code.size())});
    const std::span phis = slice(program_.code, {old.first, old.first + block.phi_count});
    code.insert(code.end(), phis.begin(), phis.end());
    for (const Instr& phi : phis) store_results(phi);
    for (uint32_t at = old.first + block.phi_count; at < old.last; ++at) {
      for (; insertion != insertions_.end() && insertion->before == at; ++insertion) {
        if (insertion->filled != kNobody) program_.sources(insertion->instr)[0].location += slot_of(insertion->filled);
        code.push_back(insertion->instr);
      }
      code.push_back(program_.code[at]);
      store_results(program_.code[at]);
    }
    block.code.last = static_cast<uint32_t>(code.size());
  }
  program_.code.swap(code);
}

}  // namespace kiln::amd
