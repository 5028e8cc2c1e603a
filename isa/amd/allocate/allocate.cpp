// The walk over blocks and instructions, which decides where each result goes. allocate.h argues why it is right.
#include "isa/amd/allocate/allocate.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/diagnostic.h"
#include "isa/amd/allocate/edges.h"
#include "isa/amd/allocate/unread_sgprs.h"
#include "isa/amd/machine/timing.h"

namespace kiln::amd {

struct RegisterAllocator::Memory {
  Affinity affinity;
  Clusters clusters{affinity};
  PerBank<RegisterFile> files;
  PendingLoads loads;
  PerBank<std::vector<Boundaries>> boundaries;
  std::vector<Insertion> insertions;
  std::vector<WordMove> moves;
};

namespace {

/// Every chip hands out VGPRs in multiples of this.
constexpr int32_t kFinestGranule = 4;

/// A file counts as tight unless a quarter of it stays free at the highest pressure.
RegisterFile::Size choose_size(const Program& program, const Limits& limits, Bank bank, int32_t peak) {
  const int32_t most = usable_registers(program, limits, bank);
  int32_t open = most;
  if (bank == Bank::Vector) {
    const auto reserved = static_cast<int32_t>(program.reserved_vgprs());
    const int32_t needed = std::max<int32_t>(peak, program.launch_registers[bank]) + reserved;
    const int32_t paid_for = (needed + kFinestGranule - 1) / kFinestGranule * kFinestGranule - reserved;
    open = std::min(std::max(limits.budget[bank] - static_cast<int32_t>(program.lane_vgprs()), paid_for), most);
  }
  return {.open = open, .most = most, .is_tight = 4 * peak > 3 * open};
}

class Allocator {
 public:
  Allocator(Program& program, const Liveness& liveness, RegisterAllocator::Memory& memory)
      : program_(program),
        liveness_(liveness),
        memory_(memory),
        values_(memory.affinity.values),
        chooser_(memory.affinity, memory.clusters),
        context_{program, memory.affinity, chooser_, memory.loads, memory.insertions},
        forms_pairs_(program.wave_size == 32 && program.chip->has(enc::Feature::DualIssue)) {
    if (program.chip->has(enc::Feature::ScalarReadHazard)) unread_.emplace(program, memory.files[Bank::Scalar].open());
  }

  void run();

 private:
  void place_launch(const Instr& launch);
  void inherit_registers(RegisterFile& file, uint32_t block);
  Register register_for_phi(RegisterFile& file, uint32_t block, const Instr& phi);
  void place_phis(RegisterFile& file, uint32_t block);
  void leave_block(RegisterFile& file, uint32_t block);
  Register locate(Operand& source);
  bool locate_sources(const Instr& instr);
  void take_sources(const Instr& instr);
  Register preferred_register(RegisterFile& file, const Instr& instr, const Operand& result);
  Register register_for_pair(RegisterFile& file, const RegisterSet& available, uint32_t temp);
  Register unread_sgpr(RegisterFile& file, const RegisterSet& available, const Instr& instr, const Operand& result);
  Register choose(RegisterFile& file, const Instr& instr, Interval results);
  void make_room(RegisterFile& file, const Instr& instr, int32_t size);
  void place_results(const Instr& instr, Interval results);
  bool place_plain_result(const Instr& instr, Operand& result);
  void place_all_results(const Instr& instr);
  void visit(const Instr& instr);

  Program& program_;
  const Liveness& liveness_;
  RegisterAllocator::Memory& memory_;
  const std::span<Allocated> values_;
  Chooser chooser_;
  const RoomMaker::Context context_;
  const bool forms_pairs_;
  std::optional<UnreadSgprs> unread_;
  PerBank<uint32_t> last_block_;  // The one that the file is the exit of.
  Register last_of_pair_ = 0;     // The latest result of an instruction that could be one of a pair.
};

void Allocator::run() {
  for (uint32_t at : memory_.affinity.launches) place_launch(program_.code[at]);
  for (RegisterFile& file : memory_.files.items) {
    if (file.is_tight()) memory_.clusters.plan(file);
  }
  for (uint32_t number = 0; number < program_.blocks.size(); ++number) {
    const Block& block = program_.blocks[number];
    const std::span files = std::span(memory_.files.items).first(block.is_logical ? 2 : 1);
    memory_.loads.note_new_block(block.code.first);
    for (RegisterFile& file : files) {
      if (number != 0) inherit_registers(file, number);
      if (block.phi_count != 0) place_phis(file, number);
      if (is_join(block, file.bank())) memory_.boundaries[file.bank()][number].entry = file.record();
    }
    for (uint32_t at = block.code.first + block.phi_count; at < block.code.last; ++at) {
      chooser_.go_to(at);
      visit(program_.code[at]);
    }
    for (RegisterFile& file : files) leave_block(file, number);
  }
}

/// A launch defines the first temporaries of its bank, so their registers can be taken before the walk.
void Allocator::place_launch(const Instr& launch) {
  for (const Operand& result : program_.results(launch)) {
    RegisterFile& file = memory_.files[result.bank];
    file.occupy(result.id, result.location - first_register(result.bank), 1);
    if (result.dies) file.release(result.id, 1);
  }
  for (const Operand& result : program_.results(launch)) {
    if (values_[result.id].web != kNoWeb) chooser_.record_launch(memory_.files[result.bank], result.id);
  }
}

/// The last path into the block, or the way into a loop.
uint32_t main_path(const Program& program, uint32_t block, Bank graph) {
  return program.is_loop_header(block) ? 0 : program.blocks[block].links[graph].predecessors.size() - 1;
}

void Allocator::inherit_registers(RegisterFile& file, uint32_t block) {
  const Bank bank = file.bank();
  const uint32_t from = program_.predecessors_of(program_.blocks[block], bank)[main_path(program_, block, bank)];
  if (from != last_block_[bank]) file.restore(memory_.boundaries[bank][from].exit);
  liveness_.table.for_each_lost(liveness_.live_out(from, bank), liveness_.live_in(block, bank),
                                [&](uint32_t temp) { file.release(temp, file.size_of(temp)); });
}

/// A free register that needs no move on some path. That of its web goes first, and before a loop that of its cluster.
Register Allocator::register_for_phi(RegisterFile& file, uint32_t block, const Instr& phi) {
  const Operand& result = program_.results(phi)[0];
  const std::span<const uint32_t> paths = program_.predecessors_of(program_.blocks[block], file.bank());
  const Register wish = chooser_.wish(result.id);
  Register found = kNoRegister;
  if (program_.is_loop_header(block) && wish != kNoRegister && file.fits(file.free(), wish, result.size)) return wish;
  for (uint32_t n = 0; n <= main_path(program_, block, file.bank()); ++n) {
    const Operand& source = program_.sources(phi)[n];
    if (!source.is_temp()) continue;
    const Register at = file.place_in(memory_.boundaries[file.bank()][paths[n]].exit, source.id);
    if (!file.fits(file.free(), at, result.size)) continue;
    if (at == wish) return at;
    found = at;
  }
  return found;
}

/// The phis that can stay where a source is are placed first, so that no other takes that register.
void Allocator::place_phis(RegisterFile& file, uint32_t block) {
  const uint32_t first = program_.blocks[block].code.first;
  const std::span<const Instr> phis = program_.phis(program_.blocks[block]);
  const auto is_ours = [&](const Instr& phi) {
    return phi.is(Pseudo::Phi) && program_.results(phi)[0].is_temp(file.bank());
  };
  // Promises to these phis have fallen due, and must not keep one from the register of another.
  chooser_.go_to(first + static_cast<uint32_t>(phis.size()) - 1);
  for (const bool in_place : {true, false}) {
    for (const Instr& phi : phis) {
      if (!is_ours(phi)) continue;
      const Operand result = program_.results(phi)[0];
      if (values_[result.id].at != kNoRegister) continue;
      const Interval results{phi.first_operand, phi.first_operand + 1};
      Register at = in_place ? register_for_phi(file, block, phi) : choose(file, phi, results);
      if (at == kNoRegister && in_place) continue;
      if (at == kNoRegister) {
        RoomMaker(context_, file, phi).make_room_for_results(result.size);
        at = choose(file, phi, results);
      }
      file.occupy(result.id, at, result.size);
      if (values_[result.id].web != kNoWeb) chooser_.record(file, result.id, true);
    }
  }
  for (const Instr& phi : phis) {
    if (is_ours(phi))
      program_.results(phi)[0].location = location_of(file.bank(), file.at(program_.results(phi)[0].id));
  }
}

void Allocator::leave_block(RegisterFile& file, uint32_t block) {
  const Bank bank = file.bank();
  last_block_[bank] = block;
  const auto& [next, taken] = program_.blocks[block].links[bank].successors;
  const bool goes_straight_on = next.target == block + 1 && !is_join(program_.blocks[next.target], bank);
  if (taken.target != kNoBlock || (next.target != kNoBlock && !goes_straight_on))
    memory_.boundaries[bank][block].exit = file.record();
}

[[gnu::always_inline]] inline Register Allocator::locate(Operand& source) {
  const Allocated& value = values_[source.id];
  source.location = location_of(source.bank, value.at);
  memory_.loads.note_read(value, chooser_.position());
  return value.at;
}

/// Returns false if a group is not a tuple as it lies.
bool Allocator::locate_sources(const Instr& instr) {
  bool are_in_place = true;
  uint32_t words = 1;  // Of the group so far.
  for (Operand& source : program_.sources(instr)) {
    if (!source.is_temp()) continue;
    const Register at = locate(source);
    words = source.continues ? words + 1 : 1;
    if (words == 1) continue;
    const uint32_t start = at + 1 - words;
    are_in_place &= source.location == (&source)[-1].location + 1 &&
                    start % alignment_of(source.bank, static_cast<int32_t>(words)) == 0;
  }
  return are_in_place;
}

/// Where the result makes the instruction shorter, or makes it vanish.
[[gnu::always_inline]] inline Register Allocator::preferred_register(RegisterFile& file, const Instr& instr,
                                                                     const Operand& result) {
  if (result.bank == Bank::Scalar && program_.temps[result.id].prefers_vcc) return enc::code::kVccLo;
  const std::span<const Operand> sources = program_.sources(instr);
  if (instr.is(Pseudo::None)) {
    const bool accumulates = instr.opcode == Opcode::v_fma_f32 || instr.opcode == Opcode::v_mad_f32 ||
                             instr.opcode == Opcode::v_fma_f16 || instr.opcode == Opcode::v_dot4_i32_i8;
    if (!accumulates || !sources[2].is_temp(Bank::Vector)) return kNoRegister;
    const Register at = file.at(sources[2].id);
    return chooser_.can_stay(file, result.id, at) ? at : kNoRegister;
  }
  const bool copies = instr.is(Pseudo::Copy) || instr.is(Pseudo::Combine) || instr.is(Pseudo::Word);
  if (!copies || !sources[0].is_temp(result.bank)) return kNoRegister;
  return file.at(sources[0].id) + (instr.is(Pseudo::Word) ? instr.immediate : 0);
}

/// Two instructions that issue together need an even and an odd result. No register is opened for that.
Register Allocator::register_for_pair(RegisterFile& file, const RegisterSet& available, uint32_t temp) {
  return available.find_run(1, 1, file.top(), [&](Register at) {
    return (at + last_of_pair_) % 2 != 0 && chooser_.can_stay(file, temp, at);
  });
}

/// Loads need no such register, since the wait for their data covers the hazard.
Register Allocator::unread_sgpr(RegisterFile& file, const RegisterSet& available, const Instr& instr,
                                const Operand& result) {
  if (result.bank != Bank::Scalar || result.size > 2 || instr.info().has(enc::kLoad)) return kNoRegister;
  const auto lowest_of = [&](const RegisterSet& unread) {
    const auto breaks_no_promise = [&](Register at) { return chooser_.can_stay(file, result.id, at); };
    return (available & unread).find_run(result.size, result.size, file.open(), breaks_no_promise);
  };
  const Register at = lowest_of(unread_->best_for(result));
  return at != kNoRegister ? at : lowest_of(unread_->second_best_for(result));
}

/// The sources that die have been released. Returns kNoRegister if no run is free.
Register Allocator::choose(RegisterFile& file, const Instr& instr, Interval results) {
  const std::span<const Operand> temps = slice(program_.operands, results);
  const Allocated& value = values_[temps[0].id];
  if (value.is_tied) return file.at(program_.sources(instr)[tied_source(program_, instr)].id);
  RegisterSet available = file.free();
  if (writes_early(program_, instr, file.bank())) {
    for (const Operand& source : program_.sources(instr)) {
      if (source.is_temp(file.bank())) available.remove(file.at(source.id), source.size);
    }
  }
  // A transcendental cannot write VCC.
  if (file.bank() == Bank::Scalar && instr.info().has(enc::kTranscendental)) available.remove(enc::code::kVccLo, 2);
  const RegisterSet idle = available - memory_.loads.in_use(file.bank());
  Register at = value.web == kNoWeb ? kNoRegister : chooser_.follow_wishes(file, idle, temps);
  if (at == kNoRegister && temps.size() == 1) {
    at = preferred_register(file, instr, temps[0]);
    if (at != kNoRegister && !file.fits(idle, at, temps[0].size)) at = kNoRegister;
  }
  if (at == kNoRegister && unread_ && temps.size() == 1) at = unread_sgpr(file, idle, instr, temps[0]);
  const bool may_pair = forms_pairs_ && may_issue_in_pair(instr);
  if (at == kNoRegister && may_pair) at = register_for_pair(file, idle, temps[0].id);
  if (at == kNoRegister) at = chooser_.find_free(file, idle, temps);
  if (at == kNoRegister) at = chooser_.find_free(file, available, temps);
  if (may_pair) last_of_pair_ = at;
  return at;
}

/// The sources that die are back in the file meanwhile, since the moves come before the instruction.
void Allocator::make_room(RegisterFile& file, const Instr& instr, int32_t size) {
  const auto dies_here = [&](const Operand& source) { return source.is_temp(file.bank()) && source.dies; };
  for (const Operand& source : program_.sources(instr)) {
    if (dies_here(source)) file.occupy(source.id, file.at(source.id), source.size);
  }
  RoomMaker(context_, file, instr).make_room_for_results(size);
  locate_sources(instr);
  for (const Operand& source : program_.sources(instr)) {
    if (dies_here(source)) file.release(source.id, source.size);
  }
}

/// Making room may reallocate the operands, so the results are named by their indices.
inline void Allocator::place_results(const Instr& instr, Interval results) {
  const Operand lead = program_.operands[results.first];
  RegisterFile& file = memory_.files[lead.bank];
  Register at = kNoRegister;
  for (bool has_room = false; (at = choose(file, instr, results)) == kNoRegister; has_room = true) {
    if (has_room) internal_error("the allocator has made room that it cannot find");
    make_room(file, instr, static_cast<int32_t>(results.size() * lead.size));
  }
  const bool loads = instr.info().has(enc::kLoad) || (instr.is(Pseudo::Fill) && lead.bank == Bank::Vector);
  for (Operand& result : slice(program_.operands, results)) {
    result.location = location_of(lead.bank, at);
    file.occupy(result.id, std::exchange(at, at + lead.size), lead.size);
    if (values_[result.id].web != kNoWeb) chooser_.record(file, result.id, false);
    if (loads) memory_.loads.note_result(instr, result, values_[result.id]);
    if (result.dies) file.release(result.id, lead.size);
  }
}

/// A short way for vector arithmetic whose result has no wish. It chooses as choose() would, or else returns false.
inline bool Allocator::place_plain_result(const Instr& instr, Operand& result) {
  if (!result.is_temp(Bank::Vector) || result.size != 1 || result.dies || forms_pairs_) return false;
  if (values_[result.id].web != kNoWeb || values_[result.id].is_tied) return false;
  RegisterFile& file = memory_.files[Bank::Vector];
  const RegisterSet idle = file.free() - memory_.loads.in_use(Bank::Vector);
  Register at = preferred_register(file, instr, result);
  if (!idle.has(at)) at = chooser_.find_free_word(file, idle, result.id);
  if (at == kNoRegister) return false;
  result.location = location_of(Bank::Vector, at);
  file.occupy(result.id, at, 1);
  return true;
}

/// Their groups must be in place. The registers of those that die are free for the results.
inline void Allocator::take_sources(const Instr& instr) {
  for (Operand& source : program_.sources(instr)) {
    if (!source.is_temp()) continue;
    const Register at = locate(source);
    if (source.dies) memory_.files[source.bank].release_at(at, source.size);
  }
  if (instr.opcode != Opcode::exp) return;
  for (const Operand& source : program_.sources(instr)) {
    if (source.is_temp() && source.dies) memory_.loads.note_exported(values_[source.id].at, chooser_.position());
  }
}

inline void Allocator::visit(const Instr& instr) {
  Buffer<uint32_t>& group_readers = memory_.affinity.group_readers;
  if (!group_readers.empty() && group_readers.back() == chooser_.position()) {
    group_readers.pop_back();
    if (!locate_sources(instr)) {
      for (RegisterFile& file : memory_.files.items) RoomMaker(context_, file, instr).gather_groups();
    }
  }
  take_sources(instr);
  if (unread_) unread_->note_reads(instr);
  if (instr.result_count == 0 || instr.is(Pseudo::Launch)) return;
  const bool is_plain = instr.result_count == 1 && instr.info().unit == enc::Unit::Valu;
  if (!is_plain || !place_plain_result(instr, program_.results(instr)[0])) place_all_results(instr);
}

[[gnu::noinline]] void Allocator::place_all_results(const Instr& instr) {
  const uint32_t end = instr.first_operand + instr.result_count;
  for (Interval results{instr.first_operand}; results.first < end; results.first = results.last) {
    results.last = results.first + 1;
    while (results.last < end && program_.operands[results.last].continues) ++results.last;
    if (program_.operands[results.first].is_temp()) place_results(instr, results);
  }
}

}  // namespace

void RegisterAllocator::run(Program& program, const Liveness& liveness, const Limits& limits) {
  if (!memory_) memory_ = std::make_shared<Memory>();
  Memory& memory = *memory_;
  const Pressure peak = liveness.peak(program.loops[0].blocks);
  PerBank<RegisterFile::Size> sizes;
  for (Bank bank : kBanks) sizes[bank] = choose_size(program, limits, bank, peak[bank]);
  memory.affinity.survey(program, liveness, {{sizes[Bank::Scalar].is_tight, sizes[Bank::Vector].is_tight}});
  memory.clusters.build(program);
  memory.loads.clear();
  memory.insertions.clear();
  for (Bank bank : kBanks) {
    memory.files[bank].begin(program, bank, memory.affinity.values, sizes[bank]);
    memory.boundaries[bank].resize(program.blocks.size());
  }

  Allocator(program, liveness, memory).run();

  for (const RegisterFile& file : memory.files.items) {
    const Bank bank = file.bank();
    RegisterUse& use = program.use[bank];
    use.registers = std::max({use.registers, static_cast<uint32_t>(file.top()), program.launch_registers[bank]});
    if (use.spare == kNowhere) use.spare = location_of(bank, static_cast<Register>(use.registers));
    resolve_edges(program, file, memory.affinity.values, memory.boundaries[bank], memory.moves);
  }
  insert_moves(program, memory.insertions);
  program.allocated = true;
}

}  // namespace kiln::amd
