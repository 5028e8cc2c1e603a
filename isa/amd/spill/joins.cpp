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
/// A value that is filled on one path needs a phi at the end of each construct around it. It is not filled ahead
/// through more constructs than these, or a deep nest would have phis for all registers at each level.
constexpr size_t kMostEnclosingJoins = 4;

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
      states_(values.count()) {
  const auto raise = [&](uint32_t loop, int32_t words) { loop_peaks_[loop] = std::max(loop_peaks_[loop], words); };
  for (size_t n = 0; n < blocks_.size(); ++n) raise(program.blocks[n].loop, liveness.blocks[n].peak[bank_]);
  for (size_t n = loop_peaks_.size(); n-- > 0;) raise(program.loops[n].parent, loop_peaks_[n]);
  find_fill_horizons();
}

/// A horizon is at the first block whose pressure is above the room, or at one enclosing join too many.
void Joins::find_fill_horizons() {
  struct Join {
    uint32_t fork;
    uint32_t position;
  };
  std::vector<Join> enclosing;  // The nearest is last.
  uint32_t crowded = UINT32_MAX;
  for (auto block = static_cast<uint32_t>(blocks_.size()); block-- > 0;) {
    const uint32_t start = program_.blocks[block].code.first;
    if (liveness_.blocks[block].peak[bank_] > room_) crowded = start;
    while (!enclosing.empty() && enclosing.back().fork >= block) enclosing.pop_back();
    const bool is_deep = enclosing.size() > kMostEnclosingJoins;
    blocks_[block].fill_horizon =
        std::min(crowded, is_deep ? enclosing.rbegin()[kMostEnclosingJoins].position : crowded);
    if (paths_into(block).size() > 1) enclosing.push_back({values_.dominators().parent(block), start});
  }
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

/// The sources of phis count as unsettled too, so that their names can be found. So does all at the header of a loop,
/// whose back edges are still to come. The residents must be those of one of the paths.
void Joins::find_unsettled(uint32_t block, Residents::Snapshot present) {
  const Snapshots<Resident>& history = residents_.history();
  const std::span<const uint32_t> paths = paths_into(block);
  const auto note = [&](uint32_t place) {
    if (place >= noted_for_.size()) noted_for_.resize(place + 1, kNoBlock);
    if (std::exchange(noted_for_[place], block) != block) places_.push_back(place);
  };
  places_.clear();
  if (program_.is_loop_header(block)) history.for_each_difference(present, {}, note);
  for (uint32_t from : paths) {
    history.for_each_difference(blocks_[from].exit, present, note);
    for (uint32_t place = blocks_[from].exit.size; place < present.size; ++place) note(place);
  }
  for_each_phi(block, [&](const Instr& phi, uint32_t) {
    for (const Operand& source : program_.sources(phi).first(paths.size())) {
      if (source.is_temp() && residents_.has(source.id)) note(residents_.index_of(source.id));
    }
  });
  unsettled_.clear();
  path_starts_.assign(1, 0);
  for (uint32_t from : paths) {
    const Residents::Snapshot exit = blocks_[from].exit;
    for (uint32_t place : places_) {
      if (place < exit.size) unsettled_.push_back(history.at(exit, place));
    }
    path_starts_.push_back(static_cast<uint32_t>(unsettled_.size()));
  }
}

/// The residents must include all that are then asked about.
void Joins::look_at_exit(uint32_t block, std::span<const Resident> residents) {
  seen_exit_ = block;
  for (const auto& [value, name] : residents) {
    states_[value].exit = block;
    states_[value].name = name;
  }
}

/// What a phi must read to get the value from the block that was last looked at.
Operand Joins::at_exit(uint32_t value) {
  if (is_at_exit(value)) return values_.temp(values_.resolve(states_[value].name));
  return values_.read(value, {seen_exit_, program_.blocks[seen_exit_].code.last});
}

/// To fill a value on the paths that lack it spares the others a fill, provided that it then stays until it is used.
bool Joins::is_worth_filling(uint32_t value, Point start) {
  const uint64_t distance = next_use_.distance(value, start.block, start.position);
  return distance < kImminent || start.position + distance < blocks_[start.block].fill_horizon;
}

void Joins::drop_dead_values(uint32_t block) {
  const Version live = liveness_.live_in(block, bank_);
  for (uint32_t from : paths_into(block)) {
    liveness_.table.for_each_lost(liveness_.live_out(from, bank_), live, [&](uint32_t dead) {
      states_[dead].dies_into = block;
      if (residents_.has(dead)) residents_.remove(dead);
    });
  }
}

void Joins::admit(uint32_t value, uint32_t block) {
  if (!residents_.has(value)) residents_.add(value, value);
  if (values_[value].definition.block == block) return;
  states_[value].admitted_to = block;
  admitted_.push_back(value);
}

void Joins::admit_live_values(Point start) {
  const size_t paths = paths_into(start.block).size();
  admitted_.clear();
  for (const Resident& resident : unsettled_) ++states_[resident.value].holders;
  for (const auto& [value, name] : unsettled_) {
    const uint32_t holders = std::exchange(states_[value].holders, 0);
    if (holders == 0 || states_[value].dies_into == start.block) continue;
    if (holders == paths || (values_[value].recipe != Recipe::Repeat && is_worth_filling(value, start))) {
      admit(value, start.block);
    } else if (residents_.has(value)) {
      residents_.remove(value);
    }
  }
}

/// A phi that has a source in a slot may as well lie there too, and then that source needs no move.
void Joins::admit_phis(Point start) {
  const std::span<const uint32_t> paths = paths_into(start.block);
  for_each_phi(start.block, [&](const Instr&, uint32_t value) { residents_.add(value, value); });
  for (size_t path = 0; path < paths.size(); ++path) {
    look_at_exit(paths[path], unsettled_on(path));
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
  const uint32_t loop = program_.blocks[start.block].loop;
  // Only what is considered below counts towards the excess. All else stays in its slot throughout the loop.
  int32_t excess = loop_peaks_[loop] + kLoopSlack - room_ - liveness_.blocks[start.block].in[bank_].words;
  std::vector<std::pair<uint64_t, uint32_t>> by_gain;
  const auto consider = [&](uint32_t value) {
    by_gain.emplace_back(residents_.gain_of_evicting(value, start), value);
    excess += values_.size_of(value);
  };
  for (const Resident& resident : residents_.all()) consider(resident.value);
  for (uint32_t value : next_use_.inputs_of(loop)) {
    if (!residents_.has(value)) consider(value);
  }
  for_each_phi(start.block, [&](const Instr&, uint32_t value) {
    excess -= values_.size_of(value);
    if (!residents_.has(value) && next_use_.distance(value, start.block, start.position) < NextUse::kLoopExit)
      consider(value);
  });
  std::ranges::sort(by_gain, std::greater());
  for (const auto& [gain, value] : by_gain) {
    const bool stays_out = excess > 0;
    excess -= values_.size_of(value);
    if (stays_out && residents_.has(value)) residents_.remove(value);
    if (!stays_out && !residents_.has(value)) admit(value, start.block);
  }
}

/// A settled value that has to go leaves all paths. name_values() notes which paths the others leave.
void Joins::make_room(Point start) {
  for (uint32_t value : residents_.shrink_to(room_, start)) {
    if (states_[value].admitted_to == start.block || values_[value].definition.block == start.block) continue;
    for (uint32_t from : paths_into(start.block)) values_.note_eviction(value, {from, Point::kEnd});
  }
  std::erase_if(admitted_, [&](uint32_t value) { return !residents_.has(value); });
}

/// Each admitted value gets a phi, unless all paths know it by the same name. A back edge may yet bring another.
void Joins::name_values(uint32_t block) {
  const std::span<const uint32_t> paths = paths_into(block);
  const size_t width = program_.blocks[block].links[bank_].predecessors.size();
  sources_.assign(admitted_.size() * width, {});
  for (size_t path = 0; path < paths.size(); ++path) {
    look_at_exit(paths[path], unsettled_on(path));
    for (size_t n = 0; n < admitted_.size(); ++n) sources_[n * width + path] = at_exit(admitted_[n]);
    for (const auto& [value, name] : unsettled_on(path)) {
      if (!residents_.has(value) && states_[value].dies_into != block)
        values_.note_eviction(value, {paths[path], Point::kEnd});
    }
    connect_phis(block, static_cast<uint32_t>(path));
  }
  blocks_[block].new_phis.first = static_cast<uint32_t>(code_.phis.size());
  for (size_t n = 0; n < admitted_.size(); ++n) {
    const std::span sources = std::span(sources_).subspan(n * width, width);
    const auto agrees = [&](const Operand& source) { return source.is_temp() && source.id == sources[0].id; };
    const bool needs_phi = !std::ranges::all_of(sources, agrees);
    const uint32_t name = needs_phi ? values_.new_name(admitted_[n]) : sources[0].id;
    residents_.name_of(admitted_[n]) = name;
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

void Joins::enter(uint32_t block) {
  if (block == 0) return;
  const std::span<const uint32_t> paths = paths_into(block);
  const Residents::Snapshot present = blocks_[std::ranges::max(paths)].exit;
  residents_.restore(present);
  const bool has_phis = program_.blocks[block].phi_count != 0;
  const bool is_header = program_.is_loop_header(block);
  // Most blocks go on from one other, and cost only what dies on the way.
  if (paths.size() == 1 && !has_phis && !is_header && residents_.words() <= room_) return drop_dead_values(block);

  const Point start{block, program_.blocks[block].code.first};
  find_unsettled(block, present);
  drop_dead_values(block);
  admit_live_values(start);
  if (has_phis) admit_phis(start);
  if (is_header && room_ != 0) prepare_loop(start);
  make_room(start);
  for_each_phi(block, [&](const Instr& phi, uint32_t value) {
    if (residents_.has(value)) return;
    values_[value].is_phi_in_slot = values_[value].has_slot = true;
    program_.results(phi)[0] = values_.slot(value);
  });
  name_values(block);
}

/// Once all back edges are known, a new phi that each of them only hands back is replaced by its first source.
void Joins::close_loop(uint32_t from, const Edge& edge) {
  look_at_exit(from, residents_.all());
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
  blocks_[block].exit = residents_.record();
  const Edge& edge = program_.blocks[block].links[bank_].successors[0];
  if (edge.target <= block) close_loop(block, edge);
}

}  // namespace kiln::amd
