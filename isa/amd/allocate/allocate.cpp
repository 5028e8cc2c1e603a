// The walk over blocks and instructions, which decides where each result goes. allocate.h argues why it is right.
#include "isa/amd/allocate/allocate.h"

#include <algorithm>
#include <vector>

#include "isa/amd/allocate/edges.h"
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
  if (instr.has(mark::kEachDescriptor)) return true;
  const bool may_miss = info.unit == enc::Unit::Smem || info.unit == enc::Unit::Vmem;
  return may_miss && program.chip->has(enc::Feature::ReplaysClauses);
}

RegisterFile::Size choose_size(const Program& program, const Limits& limits, Bank bank, int32_t peak) {
  const int32_t most = limits.most[bank] - 1;  // One is the spare.
  if (bank == Bank::Scalar) return {.open = most, .most = most, .is_tight = false};
  const int32_t most_vgprs = most - static_cast<int32_t>(program.reserved_vgprs());
  const int32_t needed = std::max<int32_t>(peak, program.launch_registers[bank]);
  const int32_t budget = limits.budget[bank] - static_cast<int32_t>(program.lane_vgprs());
  const int32_t open = std::min(std::max(budget, needed), most_vgprs);
  return {.open = open, .most = most_vgprs, .is_tight = needed + kTightMargin > open};
}

class Allocator {
 public:
  Allocator(Program& program, const Liveness& liveness, const Limits& limits, Bank bank)
      : program_(program),
        liveness_(liveness),
        bank_(bank),
        force_spill_(limits.force_spill),
        forms_pairs_(bank == Bank::Vector && program.wave_size == 32 && program.chip->has(enc::Feature::DualIssue)),
        loop_peaks_(find_loop_peaks(program, liveness, bank)),
        affinity_(program, liveness, bank),
        file_(program, bank, affinity_, choose_size(program, limits, bank, loop_peaks_[0])),
        loads_(program),
        room_(program, file_, loads_),
        boundaries_(program.blocks.size()) {}

  void run();

 private:
  void inherit_registers();
  void place_phis();
  void prepare_loop();
  void enter_block();
  void load_sources(const Instr& instr);
  void gather_group(uint32_t first_operand, uint32_t count);
  [[nodiscard]] Register tied_register(const Instr& instr) const;
  Register preferred_register(const Instr& instr);
  [[nodiscard]] Register register_for_pair(const RegisterSet& available) const;
  void place_results(const Instr& instr, uint32_t first_operand, uint32_t count, const RegisterSet& reusable);
  void visit(const Instr& instr);

  Program& program_;
  const Liveness& liveness_;
  const Bank bank_;
  const bool force_spill_;
  const bool forms_pairs_;
  const std::vector<int32_t> loop_peaks_;
  Affinity affinity_;
  RegisterFile file_;
  PendingLoads loads_;
  RoomMaker room_;
  std::vector<Boundaries> boundaries_;
  uint32_t block_ = 0;
  Register last_of_pair_ = 0;  // The latest result of an instruction that could be one of a pair.
};

void Allocator::run() {
  for (block_ = 0; block_ < program_.blocks.size(); ++block_) {
    const Block& block = program_.blocks[block_];
    if (!block.is_in(bank_)) continue;
    enter_block();
    for (uint32_t at = block.code.first + block.phi_count; at < block.code.last; ++at) {
      room_.go_to(at);
      visit(program_.code[at]);
    }
    boundaries_[block_].exit = file_.record_places();
  }
  RegisterUse& use = program_.use[bank_];
  use.registers = std::max<uint32_t>(file_.top(), program_.launch_registers[bank_]);
  use.spare = file_.location(static_cast<Register>(use.registers));
  const SpillSlots slots(program_, liveness_, file_);
  resolve_edges(program_, liveness_, file_, slots, boundaries_);
  insert_moves_and_stores(program_, file_, slots, room_.insertions());
}

/// A value is in a register if it is in one on every path so far. The last path says in which.
void Allocator::inherit_registers() {
  std::span<const uint32_t> paths = program_.predecessors_of(program_.blocks[block_], bank_);
  if (program_.is_loop_header(block_)) paths = paths.first(1);
  if (paths.empty()) return;
  Version entry = boundaries_[paths.back()].exit;
  liveness_.table.for_each_lost(liveness_.live_out(paths.back(), bank_), liveness_.live_in(block_, bank_),
                                [&](uint32_t temp) { file_.snapshots.set(entry, temp, 0); });
  for (uint32_t from : paths.first(paths.size() - 1)) {
    file_.snapshots.seal();
    const Version other = boundaries_[from].exit;
    file_.snapshots.for_each_lost(entry, other, [&](uint32_t temp) {
      if (file_.place_in(other, temp) == kNoRegister) file_.snapshots.set(entry, temp, 0);
    });
  }
  file_.snapshots.seal();
  file_.restore_places(entry);
}

/// The phis that can stay where the last path has their source are placed first, so that no other takes that register.
void Allocator::place_phis() {
  const Block& block = program_.blocks[block_];
  const std::span<const uint32_t> predecessors = program_.predecessors_of(block, bank_);
  const size_t last_path = program_.is_loop_header(block_) ? 0 : predecessors.size() - 1;
  for (const bool in_place : {true, false}) {
    for (const Instr& phi : program_.phis(block)) {
      if (!program_.is_phi(phi, bank_)) continue;
      const Operand result = program_.results(phi)[0];
      const Operand source = program_.sources(phi)[last_path];
      if (file_.at(result.id) != kNoRegister || file_.is_spilled(result.id)) continue;
      Register at =
          source.is_temp() ? file_.place_in(boundaries_[predecessors[last_path]].exit, source.id) : kNoRegister;
      if (!file_.fits(file_.free(), at, result.size)) {
        if (in_place) continue;
        at = file_.follow_wishes({&result, 1}, file_.free(), result.size);
        if (at == kNoRegister) at = room_.make_room({result.size, {}});
      }
      file_.occupy(result.id, at);
      affinity_.record(result.id, at, true);
    }
  }
}

/// Keeps spills and fills out of a loop: what it does not use makes room before it, and what it uses is filled there.
void Allocator::prepare_loop() {
  int32_t excess = loop_peaks_[program_.blocks[block_].loop] + kLoopSlack - file_.most();
  if (excess <= 0 && !room_.has_weighed_evictions()) return;
  std::vector<std::pair<uint64_t, uint32_t>> by_distance;
  liveness_.table.for_each(liveness_.live_in(block_, bank_), [&](uint32_t temp) {
    const uint64_t how_far = room_.distance(temp);
    if (file_.at(temp) == kNoRegister && how_far >= NextUse::kLoopExit) {
      excess -= file_.size_of(temp);
    } else {
      by_distance.emplace_back(how_far, temp);
    }
  });
  std::sort(by_distance.begin(), by_distance.end());
  for (auto item = by_distance.rbegin(); item != by_distance.rend() && excess > 0; ++item) {
    excess -= file_.size_of(item->second);
    if (file_.at(item->second) != kNoRegister) file_.evict(item->second);
    item->first = NextUse::kLoopExit;
  }
  for (const auto& [how_far, temp] : by_distance) {
    if (how_far >= NextUse::kLoopExit || file_.at(temp) != kNoRegister) continue;
    if (const Register at = file_.find_free(file_.free(), file_.size_of(temp)); at != kNoRegister)
      file_.occupy(temp, at);
  }
}

void Allocator::enter_block() {
  const Block& block = program_.blocks[block_];
  room_.enter(block_);
  inherit_registers();
  if (block.phi_count != 0) place_phis();
  if (program_.is_loop_header(block_)) prepare_loop();
  if (force_spill_) file_.evict_all();

  boundaries_[block_].entry = file_.record_places();
  for (const Instr& phi : program_.phis(block)) {
    if (!program_.is_phi(phi, bank_)) continue;
    Operand& result = program_.results(phi)[0];
    result.location = file_.at(result.id) == kNoRegister ? kNowhere : file_.location(file_.at(result.id));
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
    } else if (file_.at(source.id) == kNoRegister) {
      const Register at = file_.find_free(file_.free(), source.size);
      room_.relocate(source.id, at != kNoRegister ? at : room_.make_room({source.size, {}}));
    }
  }
}

void Allocator::gather_group(uint32_t first_operand, uint32_t count) {
  std::array<Operand, 16> storage;
  std::copy_n(program_.operands.begin() + first_operand, count, storage.begin());
  const std::span members(storage.data(), count);
  const auto size = static_cast<int32_t>(count);
  Register start = file_.at(members[0].id);
  bool in_place = start != kNoRegister && start % file_.alignment_of(size) == 0;
  for (int32_t n = 1; n < size; ++n) in_place &= file_.at(members[n].id) == start + n;
  if (!in_place) start = room_.make_room({size, {}, members});
  for (int32_t n = 0; n < size; ++n) {
    if (file_.at(members[n].id) != start + n) room_.relocate(members[n].id, start + n);
    room_.pin(members[n].id);
  }
}

/// Selection has seen to it that a tied source dies here.
Register Allocator::tied_register(const Instr& instr) const {
  const int tied = tied_source(program_, instr);
  return tied < 0 ? kNoRegister : file_.at(program_.sources(instr)[tied].id);
}

/// Where the result makes the instruction shorter, or makes it vanish.
Register Allocator::preferred_register(const Instr& instr) {
  const std::span<const Operand> sources = program_.sources(instr);
  if (program_.temps[program_.results(instr)[0].id].prefers_vcc) return enc::code::kVccLo;
  const bool accumulates = instr.is(Opcode::v_fma_f32) || instr.is(Opcode::v_mad_f32) || instr.is(Opcode::v_fma_f16) ||
                           instr.is(Opcode::v_dot4_i32_i8);
  if (!accumulates && !instr.is(Pseudo::Copy) && !instr.is(Pseudo::Combine)) return kNoRegister;
  const Operand& source = sources[accumulates ? 2 : 0];
  return source.is_temp(bank_) ? file_.at(source.id) : kNoRegister;
}

/// Two instructions that issue together need an even and an odd result. No register is opened for that.
Register Allocator::register_for_pair(const RegisterSet& available) const {
  RegisterSet candidates = available - file_.awaited();
  for (Register at = 0; (at = candidates.find_run(1, 1)) != kNoRegister && at < file_.top(); candidates.remove(at)) {
    if ((at + last_of_pair_) % 2 != 0) return at;
  }
  return kNoRegister;
}

void Allocator::place_results(const Instr& instr, uint32_t first_operand, uint32_t count, const RegisterSet& reusable) {
  const std::span<const Operand> results(program_.operands.data() + first_operand, count);
  const auto size = static_cast<int32_t>(count * results[0].size);
  const RegisterSet available = file_.free() | reusable;
  Register start = instr.is(Pseudo::Launch) ? results[0].location - first_register(bank_) : tied_register(instr);
  const bool may_pair = forms_pairs_ && may_issue_in_pair(instr);
  Register preferred = preferred_register(instr);
  if (may_pair && preferred == kNoRegister) preferred = register_for_pair(available);
  if (start == kNoRegister) start = file_.follow_wishes(results, available - loads_.unread(), size, preferred);
  if (start == kNoRegister && size == 1) start = file_.find_free(available, size);
  if (may_pair) last_of_pair_ = start;
  if (start == kNoRegister) start = room_.make_room({size, reusable});
  for (uint32_t n = 0; n < count; ++n)
    program_.operands[first_operand + n].location = file_.location(start + static_cast<Register>(n));
}

void Allocator::visit(const Instr& instr) {
  RegisterSet dying;
  bool has_sources = false;
  for (const Operand& source : program_.sources(instr)) {
    if (!source.is_temp(bank_)) continue;
    room_.claim(source.id);
    loads_.note_read(source.id);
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
    dying.add(file_.at(source.id), source.size);
    room_.pin(source.id);
  }
  if (has_results) {
    const uint32_t together =
        instr.is(Pseudo::Launch) ? 1 : static_cast<uint32_t>(group_length(program_.results(instr), first));
    for (uint32_t n = 0; n < (instr.is(Pseudo::Launch) ? instr.result_count : 1); ++n)
      place_results(instr, instr.first_operand + first + n, together, dying);
  }

  for (Operand& source : program_.sources(instr)) {
    if (source.is_temp(bank_)) source.location = file_.location(file_.at(source.id));
  }
  for (const Operand& source : program_.sources(instr)) {
    if (source.is_temp(bank_) && source.dies) file_.release(source.id);
  }
  for (const Operand& result : program_.results(instr)) {
    if (!result.is_temp(bank_)) continue;
    const Register at = result.location - first_register(bank_);
    file_.occupy(result.id, at);
    affinity_.record(result.id, at, false);
    if (instr.info().has(enc::kLoad)) loads_.note_result(instr, room_.position(), result, at);
    if (result.dies) file_.release(result.id);
  }
  if (force_spill_) file_.evict_all();
}

}  // namespace

void allocate_registers(Program& program, const Liveness& liveness, const Limits& limits, Bank bank) {
  Allocator(program, liveness, limits, bank).run();
  program.allocated = bank == Bank::Vector;
}

}  // namespace kiln::amd
