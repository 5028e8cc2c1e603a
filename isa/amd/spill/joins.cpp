#include "isa/amd/spill/joins.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace kiln::amd {
namespace {

/// What a loop needs beyond its pressure, for tuples and for what is being filled.
constexpr int32_t kLoopSlack = 2;
/// A value that is used within so many instructions is hardly evicted before that.
constexpr uint64_t kImminent = 16;

}  // namespace

Joins::Joins(Program& program, const Liveness& liveness, SpilledValues& values, NextUse& next_use, Residents& residents,
             SpillCode& code, int32_t room)
    : program_(program),
      liveness_(liveness),
      values_(values),
      next_use_(next_use),
      residents_(residents),
      code_(code),
      bank_(values.bank()),
      room_(room),
      blocks_(program.blocks.size()),
      loop_peaks_(program.loops.size()),
      at_exit_(values.count()),
      holders_(values.count()) {
  const auto raise = [&](uint32_t loop, int32_t words) { loop_peaks_[loop] = std::max(loop_peaks_[loop], words); };
  uint32_t crowded = UINT32_MAX;
  for (size_t n = blocks_.size(); n-- > 0;) {
    const int32_t peak = liveness.blocks[n].peak[bank_];
    if (peak > room) crowded = program.blocks[n].code.first;
    blocks_[n].next_crowded = crowded;
    raise(program.blocks[n].loop, peak);
  }
  for (size_t n = loop_peaks_.size(); n-- > 0;) raise(program.loops[n].parent, loop_peaks_[n]);
}

/// Without back edges.
std::span<const uint32_t> Joins::paths_into(uint32_t block) const {
  const std::span<const uint32_t> paths = program_.predecessors_of(program_.blocks[block], bank_);
  return program_.is_loop_header(block) ? paths.first(1) : paths;
}

/// Those that the block had to begin with.
void Joins::for_each_phi(uint32_t block, const auto& visit) {
  for (const Instr& phi : program_.phis(program_.blocks[block])) {
    if (program_.is_phi(phi, bank_)) visit(phi, program_.results(phi)[0].id);
  }
}

void Joins::look_at_exit(uint32_t block) {
  if (std::exchange(seen_exit_, block) == block) return;
  for (const Resident& resident : exit_of(block)) at_exit_[resident.value] = {block, resident.name};
}

/// What a phi must read to get the value from the block that was last looked at.
Operand Joins::at_exit(uint32_t value) {
  if (is_at_exit(value)) return values_.temp(values_.resolve(at_exit_[value].name));
  return values_.read(value, {seen_exit_, program_.blocks[seen_exit_].code.last});
}

/// To fill a value on the paths that lack it spares the others a fill, provided that it then stays until it is used.
bool Joins::is_worth_filling(uint32_t value, Point start) {
  const uint64_t distance = next_use_.distance(value, start.block, start.position);
  return distance < kImminent || start.position + distance < blocks_[start.block].next_crowded;
}

void Joins::admit_live_values(Point start) {
  const std::span<const uint32_t> paths = paths_into(start.block);
  for (uint32_t from : paths) {
    for (const Resident& resident : exit_of(from)) ++holders_[resident.value];
  }
  for (uint32_t from : paths) {
    liveness_.table.for_each_lost(liveness_.live_out(from, bank_), liveness_.live_in(start.block, bank_),
                                  [&](uint32_t dead) { holders_[dead] = 0; });
  }
  for (uint32_t from : paths) {
    for (const auto& [value, name] : exit_of(from)) {
      const uint32_t holders = std::exchange(holders_[value], 0);
      if (holders == 0) continue;
      const bool may_fill = values_[value].recipe != Recipe::Repeat;
      if (holders == paths.size() || (may_fill && is_worth_filling(value, start))) residents_.add(value, name);
    }
  }
}

/// A phi that has a source in a slot may as well lie there too, and then that source needs no move.
void Joins::admit_phis(Point start) {
  const std::span<const uint32_t> paths = paths_into(start.block);
  for_each_phi(start.block, [&](const Instr&, uint32_t value) { residents_.add(value, value); });
  for (size_t path = 0; path < paths.size(); ++path) {
    look_at_exit(paths[path]);
    for_each_phi(start.block, [&](const Instr& phi, uint32_t value) {
      const Operand& source = program_.sources(phi)[path];
      const bool reads_slot =
          source.is_temp() && !is_at_exit(source.id) && values_[source.id].recipe != Recipe::Constant;
      if (reads_slot && residents_.has(value) && !is_worth_filling(value, start)) residents_.remove(value);
    });
  }
}

/// Keeps spills and fills out of a loop: what it does not use makes room before it, and what it uses is filled there.
void Joins::prepare_loop(Point start) {
  int32_t excess = loop_peaks_[program_.blocks[start.block].loop] + kLoopSlack - room_;
  const auto is_used_in_loop = [&](uint32_t value) {
    return next_use_.distance(value, start.block, start.position) < NextUse::kLoopExit;
  };
  std::vector<std::pair<uint64_t, uint32_t>> by_gain;
  const auto consider = [&](uint32_t value) {
    if (residents_.has(value) || is_used_in_loop(value)) {
      by_gain.emplace_back(residents_.gain_of_evicting(value, start), value);
    } else {
      excess -= values_.size_of(value);
    }
  };
  liveness_.table.for_each(liveness_.live_in(start.block, bank_), consider);
  for_each_phi(start.block, [&](const Instr&, uint32_t value) { consider(value); });
  std::ranges::sort(by_gain, std::greater());
  for (const auto& [gain, value] : by_gain) {
    const bool stays_out = excess > 0;
    excess -= values_.size_of(value);
    if (stays_out && residents_.has(value)) residents_.remove(value);
    if (!stays_out && !residents_.has(value)) residents_.add(value, value);
  }
}

/// Each resident that is no phi gets one, unless all paths know it by the same name. A back edge may yet bring another.
void Joins::name_values(uint32_t block) {
  const std::span<const uint32_t> paths = paths_into(block);
  const size_t width = program_.blocks[block].links[bank_].predecessors.size();
  const auto is_live_in = [&](uint32_t value) { return values_[value].definition.block != block; };
  sources_.assign(residents_.all().size() * width, {});
  for (size_t path = 0; path < paths.size(); ++path) {
    look_at_exit(paths[path]);
    for (const auto& [value, name] : residents_.all()) {
      if (is_live_in(value)) sources_[residents_.index_of(value) * width + path] = at_exit(value);
    }
    for (const auto& [value, name] : exit_of(paths[path])) {
      if (!residents_.has(value) && liveness_.is_live_in(block, bank_, value))
        values_.note_eviction(value, {paths[path], Point::kEnd});
    }
    connect_phis(block, static_cast<uint32_t>(path));
  }
  blocks_[block].new_phis.first = static_cast<uint32_t>(code_.phis.size());
  for (const Resident& resident : residents_.all()) {
    if (!is_live_in(resident.value)) continue;
    const std::span sources = std::span(sources_).subspan(residents_.index_of(resident.value) * width, width);
    const auto agrees = [&](const Operand& source) { return source.is_temp() && source.id == sources[0].id; };
    const bool needs_phi = !std::ranges::all_of(sources, agrees);
    const uint32_t name = needs_phi ? values_.new_name(resident.value) : sources[0].id;
    residents_.name_of(resident.value) = name;
    if (needs_phi)
      code_.phis.push_back(
          {{block}, program_.make(Opcode::s_nop, Pseudo::Phi, std::array{values_.temp(name)}, sources)});
  }
  blocks_[block].new_phis.last = static_cast<uint32_t>(code_.phis.size());
}

/// The path must be the one that was last looked at.
void Joins::connect_phis(uint32_t block, uint32_t path) {
  for_each_phi(block, [&](const Instr& phi, uint32_t value) {
    Operand& source = program_.sources(phi)[path];
    if (source.is_temp()) source = at_exit(source.id);
    if (source.is_in_slot() && values_[value].is_phi_in_slot) code_.slot_copies.emplace_back(value, source.id);
  });
}

/// Most blocks go on from one other, and cost only what dies on the way.
bool Joins::go_straight_on(uint32_t block) {
  const std::span<const uint32_t> paths = program_.predecessors_of(program_.blocks[block], bank_);
  if (paths.size() != 1 || program_.blocks[block].phi_count != 0 || program_.is_loop_header(block)) return false;
  if (paths[0] != last_left_) {
    residents_.clear();
    for (const auto& [value, name] : exit_of(paths[0])) residents_.add(value, name);
  }
  liveness_.table.for_each_lost(liveness_.live_out(paths[0], bank_), liveness_.live_in(block, bank_),
                                [&](uint32_t value) {
                                  if (residents_.has(value)) residents_.remove(value);
                                });
  return residents_.words() <= room_;
}

void Joins::enter(uint32_t block) {
  if (go_straight_on(block)) return;
  const Point start{block, program_.blocks[block].code.first};
  residents_.clear();
  if (block == 0) return;
  admit_live_values(start);
  if (program_.blocks[block].phi_count != 0) admit_phis(start);
  if (program_.is_loop_header(block) && room_ != 0) prepare_loop(start);
  residents_.shrink_to(room_, start);
  for_each_phi(block, [&](const Instr& phi, uint32_t value) {
    if (residents_.has(value)) return;
    values_[value].is_phi_in_slot = values_[value].has_slot = true;
    program_.results(phi)[0] = values_.slot(value);
  });
  name_values(block);
}

/// Once all back edges are known, a new phi that each of them only hands back is replaced by its first source.
void Joins::close_loop(uint32_t from, const Edge& edge) {
  look_at_exit(from);
  connect_phis(edge.target, edge.position);
  const bool is_last = from == std::ranges::max(program_.predecessors_of(program_.blocks[edge.target], bank_));
  for (NewCode& phi : slice(code_.phis, blocks_[edge.target].new_phis)) {
    const uint32_t name = program_.results(phi.instr)[0].id;
    const std::span<Operand> sources = program_.sources(phi.instr);
    sources[edge.position] = at_exit(values_.value_of(name));
    const auto is_itself = [&](const Operand& source) {
      return source.is_temp() && values_.resolve(source.id) == name;
    };
    if (!is_last || !sources[0].is_temp() || !std::ranges::all_of(sources.subspan(1), is_itself)) continue;
    values_.replace(name, sources[0].id);
    phi.instr = {.pseudo = Pseudo::Nop};
  }
}

void Joins::leave(uint32_t block) {
  Interval& exit = blocks_[block].exit;
  exit = blocks_[std::exchange(last_left_, block)].exit;
  if (!std::ranges::equal(exit_of(block), residents_.all())) {
    exit.first = static_cast<uint32_t>(exits_.size());
    exits_.insert(exits_.end(), residents_.all().begin(), residents_.all().end());
    exit.last = static_cast<uint32_t>(exits_.size());
  }
  const Edge& edge = program_.blocks[block].links[bank_].successors[0];
  if (edge.target <= block) close_loop(block, edge);
}

}  // namespace kiln::amd
