#include "isa/amd/schedule/hoist.h"

#include <algorithm>

namespace kiln::amd::schedule {
namespace {

/// The most instructions that move with one load.
constexpr size_t kMostMoved = 48;
/// A load that has passed so many instructions is early enough. Some of them may be in arms that are skipped.
constexpr uint32_t kFetchLead = 800;
constexpr uint32_t kScalarLead = 100;
constexpr uint32_t kLdsLead = 60;
/// The most registers that a block keeps for its own loads.
constexpr int32_t kKeptSgprs = 24;
constexpr int32_t kKeptVgprs = 16;
const Pressure kKeptForLoads{{kKeptSgprs, kKeptVgprs}};
/// The most loads that leave one arm although it may be skipped. Only those near its top have nothing to hide behind.
constexpr uint32_t kTopOfArm = 30;
constexpr uint32_t kMostSpeculated = 2;

uint32_t lead_of(enc::Unit unit) {
  return unit == enc::Unit::Vmem ? kFetchLead : unit == enc::Unit::Smem ? kScalarLead : kLdsLead;
}

bool is_load(const Instr& instr) { return instr.info().has(enc::kLoad); }
bool is_scalar_buffer_load(const Instr& instr) { return instr.info().sources[0].dwords == 4; }

}  // namespace

void Hoister::survey(const Liveness& liveness, Pressure budget) {
  const Program& program = *program_;
  temps_.assign(program.temps.size(), {});
  instrs_.resize(program.code.size());
  if (blocks_.size() < program.blocks.size()) blocks_.resize(program.blocks.size());
  for (uint32_t block = 0; block < program.blocks.size(); ++block) {
    const Interval code = program.blocks[block].code;
    Pressure loaded;
    Pressure widest;
    for (uint32_t at = code.first; at < code.last; ++at) {
      const Instr& instr = program.code[at];
      instrs_[at] = {block};
      const std::span<const Operand> results = program.results(instr);
      const std::span<const Operand> sources = program.sources(instr);
      for (const Operand& operand : results) {
        if (operand.is_temp()) temps_[operand.id].position = at;
      }
      for (const Operand& operand : sources) {
        if (operand.is_temp()) ++temps_[operand.id].readers;
      }
      if (!is_load(instr) || results.empty()) continue;
      const auto words = static_cast<int32_t>(results.size() * results[0].size);
      loaded[results[0].bank] += words;
      widest[results[0].bank] = std::max(widest[results[0].bank], words);
      if (instr.info().unit != enc::Unit::Smem || !sources[0].is_temp() || sources[0].size != 4) continue;
      Temp& descriptor = temps_[sources[0].id];
      if (descriptor.position >= code.first) descriptor.proven_at = std::min(descriptor.proven_at, at);
    }
    BlockState& state = blocks_[block];
    state.guests.clear();
    state.has_loads = widest.items != Pressure{}.items;
    for (Bank bank : kBanks) {
      const int32_t kept = std::min(loaded[bank] - widest[bank], kKeptForLoads[bank]);
      state.free[bank] = budget[bank] - liveness.blocks[block].peak[bank] - kept;
    }
  }
}

/// Whether it does no harm if it runs although the wave then skips its block.
bool Hoister::is_safe(uint32_t position) const {
  const Instr& instr = program_->code[position];
  const Effects effects = (*effects_)[position];
  if ((effects.shared & resource::kExec) != 0) return false;
  if (!is_load(instr)) return true;
  if (!is_scalar_buffer_load(instr)) return crossing_.certainty == Certainty::OtherWave;
  const Operand& descriptor = program_->sources(instr)[0];
  return descriptor.is_temp() && temps_[descriptor.id].proven_at < crossing_.landing &&
         !program_->chip->has(enc::Feature::PartialScalarLoadErratum);
}

bool Hoister::is_worth_moving(uint32_t position) const {
  const uint32_t top = program_->blocks[crossing_.blocks.last].code.first;
  if (position - top > lead_of(program_->code[position].info().unit)) return false;
  if (crossing_.certainty != Certainty::Possible) return true;
  return !instrs_[position].has_left_arm && speculated_ < kMostSpeculated && position - top < kTopOfArm;
}

/// Adds the instruction to those that move, after all that it reads. Returns false if they are too many.
bool Hoister::gather(uint32_t position) {
  if (gathered_.size() == kMostMoved) return false;
  gathered_.push_back(position);
  instrs_[position].home = crossing_.blocks.first;
  for (const Operand& source : program_->sources(program_->code[position])) {
    if (!source.is_temp()) continue;
    const uint32_t definition = temps_[source.id].position;
    if (instrs_[definition].home == crossing_.blocks.last && !gather(definition)) return false;
  }
  return true;
}

/// The results that something is left to read. That sources may die earlier is not counted on.
Pressure Hoister::growth_by_gathered() {
  for (uint32_t position : gathered_) {
    for (const Operand& result : program_->results(program_->code[position])) temps_[result.id].moving_readers = 0;
  }
  for (uint32_t position : gathered_) {
    for (const Operand& source : program_->sources(program_->code[position])) {
      if (source.is_temp()) ++temps_[source.id].moving_readers;
    }
  }
  Pressure growth;
  for (uint32_t position : gathered_) {
    for (const Operand& result : program_->results(program_->code[position])) {
      const Temp& temp = temps_[result.id];
      if (temp.readers == 0 || temp.moving_readers < temp.readers) growth[result.bank] += result.size;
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
  host.has_loads = has_moved_ = true;
  if (crossing_.certainty != Certainty::Possible) return;
  ++speculated_;
  instrs_[load].has_left_arm = true;
}

/// Finds out whether the instruction could cross, and moves it if it is a load. `passed` is what lies above it.
inline void Hoister::consider(uint32_t position, Effects& passed) {
  const Instr& instr = program_->code[position];
  const Effects effects = (*effects_)[position];
  const uint32_t block = crossing_.blocks.last;
  bool may_leave = effects.exclusive == 0 && !effects.conflicts(passed) && instr.result_count != 0 &&
                   (crossing_.certainty == Certainty::Certain || is_safe(position));
  passed |= {effects.shared, static_cast<uint16_t>(effects.exclusive & ~resource::kScc)};
  if (!may_leave) return;
  for (const Operand& source : program_->sources(instr)) {
    if (!source.is_temp() || temps_[source.id].position < crossing_.landing) continue;
    // To wait for a fetch in the upper block would stall all that lies between.
    const uint32_t definition = temps_[source.id].position;
    may_leave &= instrs_[definition].may_leave == block && program_->code[definition].info().unit != enc::Unit::Vmem;
  }
  if (!may_leave) return;
  instrs_[position].may_leave = block;
  if (is_load(instr) && is_worth_moving(position)) try_to_move(position);
}

void Hoister::visit(uint32_t block) {
  BlockState& state = blocks_[block];
  std::ranges::sort(state.guests);
  const std::optional<Crossing> crossing = state.has_loads ? crossings_.from(block) : std::nullopt;
  if (!crossing) return;
  crossing_ = *crossing;
  const std::span crossed = slice(blocks_, crossing_.blocks);
  taken_ = {};
  speculated_ = 0;
  // The block itself has counted its loads already, but not that they may now be live together with all else.
  for (Bank bank : kBanks) free_[bank] = state.free[bank] + kKeptForLoads[bank];
  for (const BlockState& other : crossed) {
    for (Bank bank : kBanks) free_[bank] = std::min(free_[bank], other.free[bank]);
  }
  const Block& own = program_->blocks[block];
  Effects passed = crossing_.effects;
  for (uint32_t at = own.code.first + own.phi_count; at < (state.guests.empty() ? own.code.last : state.landing); ++at)
    consider(at, passed);
  for (uint32_t guest : state.guests) consider(guest, passed);
  for (BlockState& other : crossed) {
    for (Bank bank : kBanks) other.free[bank] -= taken_[bank];
  }
}

void Hoister::rebuild_code() {
  new_code_.clear();
  new_effects_.clear();
  for (uint32_t number = 0; number < program_->blocks.size(); ++number) {
    const auto keep = [&](uint32_t position) {
      if (instrs_[position].home != number) return;
      new_code_.push_back(program_->code[position]);
      new_effects_.push_back((*effects_)[position]);
    };
    const BlockState& state = blocks_[number];
    Interval& code = program_->blocks[number].code;
    const auto first = static_cast<uint32_t>(new_code_.size());
    const uint32_t landing = state.guests.empty() ? code.last : state.landing;
    for (uint32_t at = code.first; at < landing; ++at) keep(at);
    for (uint32_t guest : state.guests) keep(guest);
    for (uint32_t at = landing; at < code.last; ++at) keep(at);
    code = {first, static_cast<uint32_t>(new_code_.size())};
  }
  program_->code.swap(new_code_);
  effects_->swap(new_effects_);
}

bool Hoister::run(Program& program, const Liveness& liveness, std::vector<Effects>& effects, Pressure budget) {
  if (program.blocks.size() == 1) return false;
  program_ = &program;
  effects_ = &effects;
  has_moved_ = false;
  survey(liveness, budget);
  crossings_.begin(program, effects);
  for (auto block = static_cast<uint32_t>(program.blocks.size()); block-- > 0;) visit(block);
  if (has_moved_) rebuild_code();
  return has_moved_;
}

}  // namespace kiln::amd::schedule
