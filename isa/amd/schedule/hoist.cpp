#include "isa/amd/schedule/hoist.h"

#include <algorithm>

namespace kiln::amd::schedule {
namespace {

/// The most instructions that move with one load.
constexpr size_t kMostMoved = 48;
/// A load that has passed so many instructions is early enough. Some of them may be in arms that are skipped.
constexpr uint32_t kFetchLead = 800;
constexpr uint32_t kScalarLead = 300;
constexpr uint32_t kLdsLead = 60;
/// The most registers that a block keeps for its own loads.
constexpr int32_t kKeptSgprs = 8;
constexpr int32_t kKeptVgprs = 16;
const Pressure kKeptForLoads{{kKeptSgprs, kKeptVgprs}};
/// The most loads that leave one arm although it may be skipped. Only those near its top have nothing to hide behind.
constexpr uint32_t kTopOfArm = 30;
constexpr uint32_t kMostSpeculated = 3;
/// A program often starts by testing whether the wave has any work. Fewer instructions than this hide next to nothing.
constexpr uint32_t kShortestStart = 12;

uint32_t lead_of(enc::Unit unit) {
  return unit == enc::Unit::Vmem ? kFetchLead : unit == enc::Unit::Smem ? kScalarLead : kLdsLead;
}

bool is_load(const Instr& instr) { return instr.info().has(enc::kLoad); }
bool is_permlane(const Instr& instr) {
  return instr.is(Opcode::v_permlane16_b32) || instr.is(Opcode::v_permlanex16_b32) ||
         instr.is(Opcode::v_permlane64_b32);
}
bool is_scalar_buffer_load(const Instr& instr) {
  return instr.info().unit == enc::Unit::Smem && instr.info().sources[0].dwords == 4;
}

/// What follows the last load neither moves nor is passed.
uint32_t end_of_last_load(const Program& program) {
  auto end = static_cast<uint32_t>(program.code.size());
  while (end != 0 && !is_load(program.code[end - 1])) --end;
  return end;
}

}  // namespace

void Hoister::survey(uint32_t block, Pressure budget, uint32_t loads_end) {
  const Interval code = program_->blocks[block].code;
  Pressure loaded;
  Pressure widest;
  BlockState& state = blocks_[block];
  state.loads_end = 0;
  for (uint32_t at = code.first; at < code.last; ++at) {
    const Instr& instr = program_->code[at];
    instrs_[at] = {block};
    if (at < loads_end) effects_[at] = effects_of(*program_, instr);
    if (is_permlane(instr) && program_->sources(instr)[0].is_temp())
      instrs_[definition_of(program_->sources(instr)[0])].stays = true;
    if (!is_load(instr) || instr.result_count == 0) continue;
    state.loads_end = at + 1;
    const Operand& result = program_->results(instr)[0];
    loaded[result.bank] += instr.result_count * result.size;
    widest[result.bank] = std::max(widest[result.bank], instr.result_count * result.size);
    if (!is_scalar_buffer_load(instr)) continue;
    const Operand& descriptor = program_->sources(instr)[0];
    if (!descriptor.is_temp() || descriptor.size == 1 || definition_of(descriptor) < code.first) continue;
    uint32_t& proven_at = instrs_[definition_of(descriptor)].proven_at;
    proven_at = std::min(proven_at, at);
  }
  state.guests.clear();
  for (Bank bank : kBanks) {
    state.kept[bank] = std::min(loaded[bank] - widest[bank], kKeptForLoads[bank]);
    state.free[bank] = budget[bank] - estimate_.peaks[block][bank] - state.kept[bank];
  }
}

/// Whether it does no harm if it runs although the wave then skips its block.
bool Hoister::is_safe(uint32_t position) const {
  const Instr& instr = program_->code[position];
  const Effects effects = effects_[position];
  if ((effects.shared & resource::kExec) != 0) return false;
  if (!is_load(instr)) return true;
  if (!is_scalar_buffer_load(instr)) return crossing_.certainty == Certainty::OtherWave || instr.has(mark::kWithinSet);
  const Operand& descriptor = program_->sources(instr)[0];
  return descriptor.is_temp() && descriptor.size != 1 &&
         instrs_[definition_of(descriptor)].proven_at < crossing_.landing &&
         !program_->chip->has(enc::Feature::PartialScalarLoadErratum);
}

bool Hoister::is_worth_moving(uint32_t position) const {
  const uint32_t top = program_->blocks[crossing_.blocks.last].code.first;
  if (position - top > lead_of(program_->code[position].info().unit)) return false;
  if (crossing_.certainty != Certainty::Possible) return true;
  if (crossing_.blocks.first == 0 && blocks_[0].loads_end == 0 && crossing_.landing < kShortestStart) return false;
  return !instrs_[position].has_left_arm && speculated_ < kMostSpeculated && position - top < kTopOfArm;
}

/// Adds the instruction to those that move, after all that it reads. Returns false if they are too many.
bool Hoister::gather(uint32_t position) {
  if (gathered_.size() == kMostMoved) return false;
  gathered_.push_back(position);
  instrs_[position].home = crossing_.blocks.first;
  for (const Operand& source : program_->sources(program_->code[position])) {
    if (!source.is_temp()) continue;
    const uint32_t definition = definition_of(source);
    if (instrs_[definition].home == crossing_.blocks.last && !gather(definition)) return false;
  }
  return true;
}

/// The results that something is left to read. That sources may die earlier is not counted on.
Pressure Hoister::growth_by_gathered() {
  for (uint32_t position : gathered_) {
    for (const Operand& result : program_->results(program_->code[position])) {
      if (result.is_temp()) moving_readers_[result.id] = 0;
    }
  }
  for (uint32_t position : gathered_) {
    for (const Operand& source : program_->sources(program_->code[position])) {
      if (source.is_temp()) ++moving_readers_[source.id];
    }
  }
  Pressure growth;
  for (uint32_t position : gathered_) {
    for (const Operand& result : program_->results(program_->code[position])) {
      if (!result.is_temp()) continue;
      const uint32_t readers = estimate_.temps[result.id].readers;
      if (readers == 0 || moving_readers_[result.id] < readers) growth[result.bank] += result.size;
    }
  }
  return growth;
}

void Hoister::try_to_move(uint32_t load) {
  gathered_.clear();
  bool fits = gather(load);
  const Pressure growth = fits ? growth_by_gathered() : Pressure{};
  for (Bank bank : kBanks) fits &= growth[bank] == 0 || taken_[bank] + growth[bank] <= free_[bank];
  if (!fits) {
    for (uint32_t position : gathered_) instrs_[position].home = crossing_.blocks.last;
    return;
  }
  for (Bank bank : kBanks) taken_[bank] += growth[bank];
  BlockState& host = blocks_[crossing_.blocks.first];
  host.guests.insert(host.guests.end(), gathered_.begin(), gathered_.end());
  host.landing = crossing_.landing;
  has_moved_ = true;
  if (crossing_.certainty != Certainty::Possible) return;
  ++speculated_;
  instrs_[load].has_left_arm = true;
}

/// Finds out whether the instruction could cross, and moves it if it is a load. `passed` is what lies above it.
inline void Hoister::consider(uint32_t position, Effects& passed) {
  const Instr& instr = program_->code[position];
  const Effects effects = effects_[position];
  const uint32_t block = crossing_.blocks.last;
  bool may_leave = effects.exclusive == 0 && !effects.conflicts(passed) && instr.result_count != 0 &&
                   !instrs_[position].stays && (crossing_.certainty == Certainty::Certain || is_safe(position));
  passed |= {effects.shared, static_cast<uint16_t>(effects.exclusive & ~resource::kScc)};
  if (!may_leave) return;
  for (const Operand& source : program_->sources(instr)) {
    if (!source.is_temp() || definition_of(source) < crossing_.landing) continue;
    // To wait for a fetch in the upper block would stall all that lies between.
    const uint32_t definition = definition_of(source);
    may_leave &= instrs_[definition].may_leave == block && program_->code[definition].info().unit != enc::Unit::Vmem;
  }
  if (!may_leave) return;
  instrs_[position].may_leave = block;
  if (is_load(instr) && is_worth_moving(position)) try_to_move(position);
}

void Hoister::visit(uint32_t block) {
  BlockState& state = blocks_[block];
  if (state.loads_end == 0 && state.guests.empty()) return;
  std::ranges::sort(state.guests);
  const std::optional<Crossing> crossing = crossings_.from(block);
  if (!crossing) return;
  crossing_ = *crossing;
  const std::span crossed = slice(blocks_, crossing_.blocks);
  taken_ = {};
  speculated_ = 0;
  for (Bank bank : kBanks) free_[bank] = state.free[bank] + state.kept[bank];
  for (const BlockState& other : crossed) {
    for (Bank bank : kBanks) free_[bank] = std::min(free_[bank], other.free[bank]);
  }
  const Block& own = program_->blocks[block];
  Effects passed = crossing_.effects;
  const uint32_t end = state.guests.empty() ? state.loads_end : state.landing;
  for (uint32_t at = own.code.first + own.phi_count; at < end; ++at) consider(at, passed);
  for (uint32_t guest : state.guests) consider(guest, passed);
  for (BlockState& other : crossed) {
    for (Bank bank : kBanks) other.free[bank] -= taken_[bank];
  }
  for (Bank bank : kBanks) crossed.front().kept[bank] += taken_[bank];
}

void Hoister::keep_staying(Interval positions, uint32_t block) {
  for (uint32_t at = positions.first; at < positions.last; ++at) {
    if (instrs_[at].home == block) new_code_.push_back(program_->code[at]);
  }
}

void Hoister::rebuild_code() {
  new_code_.clear();
  for (uint32_t number = 0; number < program_->blocks.size(); ++number) {
    const BlockState& state = blocks_[number];
    Interval& code = program_->blocks[number].code;
    const auto first = static_cast<uint32_t>(new_code_.size());
    const uint32_t landing = state.guests.empty() ? code.last : state.landing;
    keep_staying({code.first, landing}, number);
    for (uint32_t guest : state.guests) keep_staying({guest, guest + 1}, number);
    keep_staying({landing, code.last}, number);
    code = {first, static_cast<uint32_t>(new_code_.size())};
  }
  program_->code.swap(new_code_);
}

bool Hoister::run(Program& program, const VgprSteps& steps, int32_t sgpr_budget) {
  const auto block_count = static_cast<uint32_t>(program.blocks.size());
  const uint32_t loads_end = end_of_last_load(program);
  if (loads_end <= program.blocks[0].code.last) return false;
  program_ = &program;
  has_moved_ = false;
  estimate_.compute(program);
  int32_t needed = 0;
  for (const Pressure& peak : estimate_.peaks) needed = std::max(needed, peak[Bank::Vector]);
  // One VGPR is left for the gaps between wide loads.
  const Pressure budget{{sgpr_budget, steps.holding(needed).vgprs - 1}};

  instrs_.resize(program.code.size());
  effects_.resize(program.code.size());
  moving_readers_.resize(program.temps.size());
  if (blocks_.size() < block_count) blocks_.resize(block_count);
  for (uint32_t block = 0; block < block_count; ++block) survey(block, budget, loads_end);
  crossings_.begin(program, effects_);
  for (uint32_t block = block_count; block-- > 0;) visit(block);
  if (has_moved_) rebuild_code();
  return has_moved_;
}

}  // namespace kiln::amd::schedule
