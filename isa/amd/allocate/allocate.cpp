// The walk over blocks and instructions.
#include <algorithm>

#include "isa/amd/allocate/allocator.h"
#include "isa/amd/machine/timing.h"

namespace kiln::amd {
namespace {

/// What a loop needs beyond its pressure, for tuples and for what is being filled.
constexpr int32_t kLoopSlack = 2;
/// With fewer VGPRs than this to spare, gaps between values start to matter.
constexpr int32_t kTightMargin = 4;

std::vector<int32_t> find_loop_peaks(const Program& program, const Liveness& liveness, Bank bank) {
  std::vector<int32_t> peaks(program.loops.size());
  const auto raise = [&](uint32_t loop, int32_t words) { peaks[loop] = std::max(peaks[loop], words); };
  for (size_t n = 0; n < program.blocks.size(); ++n) raise(program.blocks[n].loop, liveness.blocks[n].peak[bank]);
  for (size_t n = peaks.size(); n-- > 0;) raise(program.loops[n].parent, peaks[n]);
  return peaks;
}

/// Whether the instruction may read its sources again when its results in the bank are partly written.
bool reads_after_writing(const Program& program, const Instr& instr, Bank bank) {
  const enc::OpcodeInfo& info = instr.info();
  // A wave64 compares in two halves, and writes the first half of the mask before it reads the second time.
  if (info.unit == enc::Unit::Valu) return bank == Bank::Scalar && program.wave_size == 64;
  const bool may_miss = info.unit == enc::Unit::Smem || info.unit == enc::Unit::Vmem;
  return may_miss && program.chip->has(enc::Feature::ReplaysClauses);
}

}  // namespace

Allocator::Allocator(Program& program, const Liveness& liveness, const Limits& limits, Bank bank)
    : program_(program),
      liveness_(liveness),
      bank_(bank),
      force_spill_(limits.force_spill),
      most_(limits.most[bank] - 1 - (bank == Bank::Vector ? static_cast<int32_t>(program.reserved_vgprs()) : 0)),
      affinity_(program, liveness, bank),
      temps_(program.temps.size()),
      boundaries_(program.blocks.size()),
      loop_peaks_(find_loop_peaks(program, liveness, bank)) {
  if (most_ < static_cast<int32_t>(program.launch_registers[bank])) give_up();
  forms_pairs_ = bank == Bank::Vector && program.wave_size == 32 && program.chip->has(enc::Feature::DualIssue);
  owners_.fill(kNobody);
  places_.reset(program.temps.size());
  moved_.reserve(program.temps.size());
  const int32_t needed = std::max<int32_t>(loop_peaks_[0], program.launch_registers[bank]);
  const int32_t budget = limits.budget[bank] - static_cast<int32_t>(program.lane_vgprs());
  open_ = bank == Bank::Scalar ? most_ : std::min(std::max(budget, needed), most_);
  tuples_from_top_ = bank == Bank::Vector && needed + kTightMargin > open_;
  free_.add(0, open_);
  if (bank == Bank::Scalar) free_.add(enc::code::kVccLo, program.mask_size());
  usable_ = free_;
}

void Allocator::run() {
  for (block_ = 0; block_ < program_.blocks.size(); ++block_) {
    const Block& block = program_.blocks[block_];
    if (!block.is_in(bank_)) continue;
    enter_block();
    for (position_ = block.code.first + block.phi_count; position_ < block.code.last; ++position_) {
      visit(program_.code[position_]);
    }
    boundaries_[block_].exit = record_places();
  }
  RegisterUse& use = program_.use[bank_];
  use.registers = std::max<uint32_t>(top_, program_.launch_registers[bank_]);
  use.spare = location(static_cast<Register>(use.registers));
  assign_slots();
  resolve_edges();
  insert_moves_and_stores();
}

/// A value is in a register if it is in one on every path so far. The last path says in which.
void Allocator::inherit_registers() {
  std::span<const uint32_t> paths = program_.predecessors_of(program_.blocks[block_], bank_);
  if (program_.is_loop_header(block_)) paths = paths.first(1);
  if (paths.empty()) return;
  Version entry = boundaries_[paths.back()].exit;
  liveness_.table.for_each_lost(liveness_.live_out(paths.back(), bank_), liveness_.live_in(block_, bank_),
                                [&](uint32_t temp) { places_.set(entry, temp, 0); });
  for (uint32_t from : paths.first(paths.size() - 1)) {
    places_.seal();
    const Version other = boundaries_[from].exit;
    places_.for_each_lost(entry, other, [&](uint32_t temp) {
      if (place_in(other, temp) == kNoRegister) places_.set(entry, temp, 0);
    });
  }
  places_.seal();
  restore_places(entry);
}

/// First those that can stay where the last path has their source.
void Allocator::place_phis() {
  const Block& block = program_.blocks[block_];
  const std::span<const uint32_t> predecessors = program_.predecessors_of(block, bank_);
  const size_t last_path = program_.is_loop_header(block_) ? 0 : predecessors.size() - 1;
  for (const bool in_place : {true, false}) {
    for (const Instr& phi : program_.phis(block)) {
      if (!program_.is_phi(phi, bank_)) continue;
      const Operand result = program_.results(phi)[0];
      const Operand source = program_.sources(phi)[last_path];
      if (temps_[result.id].at != kNoRegister || temps_[result.id].spilled) continue;
      Register at = source.is_temp() ? place_in(boundaries_[predecessors[last_path]].exit, source.id) : kNoRegister;
      if (!fits(free_, at, result.size)) {
        if (in_place) continue;
        at = follow_wishes({&result, 1}, free_, result.size);
        if (at == kNoRegister) at = make_room({result.size, {}});
      }
      occupy(result.id, at);
      affinity_.record(result.id, at, true);
    }
  }
}

/// Keeps spills and fills out of a loop: what it does not use makes room before it, and what it uses is filled there.
void Allocator::prepare_loop() {
  int32_t excess = loop_peaks_[program_.blocks[block_].loop] + kLoopSlack - most_;
  if (excess <= 0 && !next_use_) return;
  std::vector<std::pair<uint64_t, uint32_t>> by_distance;
  liveness_.table.for_each(liveness_.live_in(block_, bank_), [&](uint32_t temp) {
    const uint64_t how_far = distance(temp);
    if (temps_[temp].at == kNoRegister && how_far >= NextUse::kLoopExit) {
      excess -= size_of(temp);
    } else {
      by_distance.emplace_back(how_far, temp);
    }
  });
  std::sort(by_distance.begin(), by_distance.end());
  for (auto item = by_distance.rbegin(); item != by_distance.rend() && excess > 0; ++item) {
    excess -= size_of(item->second);
    if (temps_[item->second].at != kNoRegister) evict(item->second);
    item->first = NextUse::kLoopExit;
  }
  for (const auto& [how_far, temp] : by_distance) {
    if (how_far >= NextUse::kLoopExit || temps_[temp].at != kNoRegister) continue;
    if (const Register at = find_free(free_, size_of(temp)); at != kNoRegister) occupy(temp, at);
  }
}

void Allocator::enter_block() {
  const Block& block = program_.blocks[block_];
  position_ = block.code.first;
  at_block_entry_ = true;
  inherit_registers();
  if (block.phi_count != 0) place_phis();
  if (program_.is_loop_header(block_)) prepare_loop();
  if (force_spill_) evict_all();
  at_block_entry_ = false;

  boundaries_[block_].entry = record_places();
  for (const Instr& phi : program_.phis(block)) {
    if (!program_.is_phi(phi, bank_)) continue;
    Operand& result = program_.results(phi)[0];
    result.location = temps_[result.id].at == kNoRegister ? kNowhere : location(temps_[result.id].at);
  }
}

// Inserting a move may reallocate the operands, so the functions below name them by index.

void Allocator::load_sources(const Instr& instr) {
  const uint32_t first = instr.first_operand + instr.result_count;
  const uint32_t end = first + instr.source_count;
  for (uint32_t n = first, length = 0; n < end; n += length) {
    length = static_cast<uint32_t>(group_length({program_.operands.data(), end}, n));
    const Operand source = program_.operands[n];
    if (!source.is_temp(bank_)) continue;
    if (length > 1) {
      gather_group(n, length);
    } else if (temps_[source.id].at == kNoRegister) {
      const Register at = find_free(free_, source.size);
      relocate(source.id, at != kNoRegister ? at : make_room({source.size, {}}));
    }
  }
}

void Allocator::gather_group(uint32_t first_operand, uint32_t count) {
  std::array<Operand, 16> storage;
  std::copy_n(program_.operands.begin() + first_operand, count, storage.begin());
  const std::span members(storage.data(), count);
  const auto size = static_cast<int32_t>(count);
  Register start = temps_[members[0].id].at;
  bool in_place = start != kNoRegister && start % alignment_of(size) == 0;
  for (int32_t n = 1; n < size; ++n) in_place &= temps_[members[n].id].at == start + n;
  if (!in_place) start = make_room({size, {}, members});
  for (int32_t n = 0; n < size; ++n) {
    if (temps_[members[n].id].at != start + n) relocate(members[n].id, start + n);
    temps_[members[n].id].pinned_by = position_;
  }
}

/// Selection has seen to it that such a source dies here.
Register Allocator::tied_register(const Instr& instr) {
  const enc::OpcodeInfo& info = instr.info();
  const std::span<const Operand> sources = program_.sources(instr);
  if (instr.is(Opcode::v_fma_mixhi_f16)) return temps_[sources.back().id].at;
  if (info.tied_source >= 0) return temps_[sources[info.tied_source].id].at;
  const enc::Format format = program_.chip->format(instr.opcode);
  if (!info.has(enc::kAtomic) || (format != enc::Format::Mubuf && format != enc::Format::Mimg)) return kNoRegister;
  return temps_[sources[format == enc::Format::Mimg ? 2 : 3].id].at;
}

/// Where the result makes the instruction shorter, or makes it vanish.
Register Allocator::preferred_register(const Instr& instr) {
  const std::span<const Operand> sources = program_.sources(instr);
  if (program_.temps[program_.results(instr)[0].id].prefers_vcc) return enc::code::kVccLo;
  const bool accumulates = instr.is(Opcode::v_fma_f32) || instr.is(Opcode::v_mad_f32) || instr.is(Opcode::v_fma_f16) ||
                           instr.is(Opcode::v_dot4_i32_i8);
  if (!accumulates && !instr.is(Pseudo::Copy) && !instr.is(Pseudo::Combine)) return kNoRegister;
  const Operand& source = sources[accumulates ? 2 : 0];
  return source.is_temp(bank_) ? temps_[source.id].at : kNoRegister;
}

/// Two instructions that issue together need an even and an odd result. No register is opened for that.
Register Allocator::register_for_pair(const RegisterSet& available) const {
  RegisterSet candidates = available - awaited_;
  for (Register at = 0; (at = candidates.find_run(1, 1)) != kNoRegister && at < top_; candidates.remove(at)) {
    if ((at + last_of_pair_) % 2 != 0) return at;
  }
  return kNoRegister;
}

void Allocator::place_results(const Instr& instr, uint32_t first_operand, uint32_t count, const RegisterSet& reusable) {
  const std::span<const Operand> results(program_.operands.data() + first_operand, count);
  const auto size = static_cast<int32_t>(count * results[0].size);
  const RegisterSet available = free_ | reusable;
  Register start = instr.is(Pseudo::Launch) ? results[0].location - first_register(bank_) : tied_register(instr);
  const bool may_pair = forms_pairs_ && may_issue_in_pair(instr);
  Register preferred = preferred_register(instr);
  if (may_pair && preferred == kNoRegister) preferred = register_for_pair(available);
  if (start == kNoRegister) start = follow_wishes(results, available - unread_, size, preferred);
  if (start == kNoRegister && size == 1) start = find_free(available, size);
  if (may_pair) last_of_pair_ = start;
  if (start == kNoRegister) start = make_room({size, reusable});
  for (uint32_t n = 0; n < count; ++n)
    program_.operands[first_operand + n].location = location(start + static_cast<Register>(n));
}

void Allocator::note_arrival(const TempState& loaded) {
  last_arrived_[loaded.from_lds ? 1 : 0] = loaded.load;
  std::erase_if(unread_parts_, [&](const UnreadPart& part) {
    if (is_loading(temps_[part.temp])) return false;
    unread_.remove(part.at, size_of(part.temp));
    return true;
  });
}

void Allocator::visit(const Instr& instr) {
  RegisterSet dying;
  bool has_sources = false;
  for (const Operand& source : program_.sources(instr)) {
    if (!source.is_temp(bank_)) continue;
    TempState& temp = temps_[source.id];
    temp.operand_of = position_;
    if (is_loading(temp)) note_arrival(temp);
    has_sources = true;
  }
  // A carry is the one result that follows another of a different bank.
  const uint32_t first = instr.result_count == 2 && program_.results(instr)[0].bank != bank_ ? 1 : 0;
  const bool has_results = instr.result_count != 0 && program_.results(instr)[first].is_temp(bank_);
  if (!has_sources && !has_results) return;
  if (has_sources) load_sources(instr);

  const bool writes_early = reads_after_writing(program_, instr, bank_);
  for (const Operand& source : program_.sources(instr)) {
    if (!source.is_temp(bank_) || !source.dies || writes_early) continue;
    dying.add(temps_[source.id].at, source.size);
    temps_[source.id].pinned_by = position_;
  }
  if (has_results) {
    const uint32_t together =
        instr.is(Pseudo::Launch) ? 1 : static_cast<uint32_t>(group_length(program_.results(instr), first));
    for (uint32_t n = 0; n < (instr.is(Pseudo::Launch) ? instr.result_count : 1); ++n)
      place_results(instr, instr.first_operand + first + n, together, dying);
  }

  for (Operand& source : program_.sources(instr)) {
    if (source.is_temp(bank_)) source.location = location(temps_[source.id].at);
  }
  for (const Operand& source : program_.sources(instr)) {
    if (source.is_temp(bank_) && source.dies) release(source.id);
  }
  for (const Operand& result : program_.results(instr)) {
    if (!result.is_temp(bank_)) continue;
    occupy(result.id, result.location - first_register(bank_));
    affinity_.record(result.id, temps_[result.id].at, false);
    temps_[result.id].load = instr.info().has(enc::kLoad) ? position_ + 1 : 0;
    temps_[result.id].from_lds = instr.info().unit == enc::Unit::Lds;
    if (!result.dies) continue;
    if (is_loading(temps_[result.id]) && !unread_.has(temps_[result.id].at)) {
      unread_parts_.push_back({result.id, temps_[result.id].at});
      unread_.add(temps_[result.id].at, result.size);
    }
    release(result.id);
  }
  if (force_spill_) evict_all();
}

void allocate_registers(Program& program, const Liveness& liveness, const Limits& limits, Bank bank) {
  Allocator(program, liveness, limits, bank).run();
  program.allocated = bank == Bank::Vector;
}

}  // namespace kiln::amd
