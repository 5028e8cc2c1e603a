// The walk over instructions, which evicts values and brings them back. spill.h argues why it is right.
#include "isa/amd/spill/spill.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/diagnostic.h"
#include "isa/amd/allocate/footprint.h"
#include "isa/amd/spill/joins.h"
#include "isa/amd/spill/slots.h"

namespace kiln::amd {
namespace {

/// With fewer registers, none are spent on loading descriptors again, on filling ahead, or on evicting several at once.
constexpr int32_t kRoomyLimit = 32;
/// Once it has to spill at all, the pass leaves one VGPR in so many free, which spares the allocator moves.
constexpr int32_t kRegistersPerSpare = 48;
/// A pointer and an offset.
constexpr int32_t kAddressWords = 3;
/// One access to scratch can take so many VGPRs.
constexpr int32_t kEvictionBatch = 4;
/// A fill of a VGPR brings along those that the next instructions need, so that the wave waits once for all.
constexpr uint32_t kFillWindow = 24;
constexpr size_t kMostFills = 8;

bool block_fits(const Program& program, const Liveness& liveness, uint32_t block, Bank bank, int32_t limit) {
  if (liveness.blocks[block].peak[bank] + Footprint::kMostResults <= limit) return true;
  int32_t words = liveness.blocks[block].in[bank].words;
  for (const Instr& instr : slice(program.code, program.blocks[block].code)) {
    const bool is_phi = instr.is(Pseudo::Phi);
    if (!is_phi && words + footprint_of(program, instr, bank).extra() > limit) return false;
    for (const Operand& source : program.sources(instr))
      words -= !is_phi && source.is_temp(bank) && source.dies ? source.size : 0;
    for (const Operand& result : program.results(instr))
      words += result.is_temp(bank) && !result.dies ? result.size : 0;
  }
  return liveness.blocks[block].peak[bank] <= limit;
}

bool fits(const Program& program, const Liveness& liveness, Bank bank, int32_t limit) {
  for (uint32_t block = 0; block < program.blocks.size(); ++block) {
    if (!block_fits(program, liveness, block, bank, limit)) return false;
  }
  return true;
}

class Spiller {
 public:
  Spiller(Program& program, const Liveness& liveness, Bank bank, int32_t limit, bool spills_all)
      : program_(program),
        liveness_(liveness),
        bank_(bank),
        limit_(limit),
        room_(bank == Bank::Vector ? limit - limit / kRegistersPerSpare : limit),
        spills_all_(spills_all),
        batches_(bank == Bank::Vector && limit >= kRoomyLimit && !spills_all),
        values_(program, bank, limit >= kRoomyLimit),
        next_use_(program, bank),
        residents_(values_, next_use_),
        joins_(program, liveness, values_, next_use_, residents_, code_, spills_all ? 0 : room_) {}

  void run() {
    for (point_.block = 0; point_.block < program_.blocks.size(); ++point_.block) {
      const Block& block = program_.blocks[point_.block];
      if (!block.is_in(bank_)) continue;
      joins_.enter(point_.block);
      for (point_.position = block.code.first + block.phi_count; point_.position < block.code.last; ++point_.position)
        visit(program_.code[point_.position]);
      joins_.leave(point_.block);
    }
    values_.place_stores();
    rewrite_spilled(program_, values_, code_, assign_slots(program_, liveness_, next_use_, values_, code_));
  }

 private:
  void visit(const Instr& instr) {
    const auto is_ours = [&](const Operand& operand) { return operand.is_temp(bank_); };
    if (std::ranges::none_of(program_.operands_of(instr), is_ours)) return;
    find_missing(instr, point_.position);
    if (batches_ && !missing_.empty()) find_missing_ahead();
    make_room(footprint_of(program_, instr, bank_).extra());
    for (uint32_t value : missing_) residents_.add(value, reload(value));
    missing_.clear();

    for (Operand& source : program_.sources(instr)) {
      if (!source.is_temp(bank_)) continue;
      const uint32_t value = std::exchange(source.id, residents_.name_of(source.id));
      if (values_.value_of(source.id) != value) internal_error("the spiller has given a value the name of another");
    }
    for (const Operand& source : program_.sources(instr)) {
      if (source.is_temp(bank_) && source.dies) residents_.remove(values_.value_of(source.id));
    }
    for (const Operand& result : program_.results(instr)) {
      if (result.is_temp(bank_) && !result.dies) residents_.add(result.id, result.id);
    }
    if (!spills_all_) return;
    for (const Resident& resident : residents_.all())
      values_.note_eviction(resident.value, {point_.block, point_.position + 1});
    residents_.clear();
  }

  /// The sources that were defined before a position, and are not resident.
  void find_missing(const Instr& instr, uint32_t position) {
    for (const Operand& source : program_.sources(instr)) {
      if (!source.is_temp(bank_) || values_[source.id].definition.position >= position) continue;
      if (residents_.claim(source.id, position) && !residents_.has(source.id)) missing_.push_back(source.id);
    }
  }

  /// In the order of the values, which tends to be that of their slots.
  void find_missing_ahead() {
    const uint32_t end = std::min(point_.position + kFillWindow, program_.blocks[point_.block].code.last);
    for (uint32_t at = point_.position + 1; at < end; ++at) {
      for (const Operand& source : program_.sources(program_.code[at])) {
        if (!source.is_temp(bank_) || residents_.has(source.id) || missing_.size() >= kMostFills) continue;
        const SpilledValue& value = values_[source.id];
        const bool is_in_slot = value.definition.position < point_.position && value.recipe == Recipe::Fill;
        if (is_in_slot && residents_.claim(source.id, point_.position)) missing_.push_back(source.id);
      }
    }
    std::ranges::sort(missing_);
  }

  /// For the missing values, and for so many registers more.
  void make_room(int32_t extra) {
    int32_t needed = 0;
    for (uint32_t value : missing_) {
      needed += values_.size_of(value);
      if (values_[value].recipe == Recipe::Repeat) extra = std::max(extra, kAddressWords);
    }
    needed += extra;
    if (needed == 0 || residents_.words() + needed <= room_) return;
    const int32_t left = room_ - needed - (batches_ ? kEvictionBatch - 1 : 0);
    for (uint32_t value : residents_.shrink_to(left, point_)) values_.note_eviction(value, point_);
    if (residents_.words() + needed > limit_) refuse_limit(bank_);
  }

  /// These return the new name.
  uint32_t reload(uint32_t value) { return values_[value].recipe == Recipe::Repeat ? repeat(value) : fill(value); }

  uint32_t fill(uint32_t value) {
    const std::array ends{values_.temp(values_.new_name(value)), values_.read(value, point_)};
    const Pseudo pseudo = ends[1].is_in_slot() ? Pseudo::Fill : values_.definition(value).pseudo;
    const std::span sources(&ends[1], ends[1].is_none() ? 0 : 1);
    code_.reloads.push_back({point_, program_.make(Opcode::s_nop, pseudo, {&ends[0], 1}, sources)});
    return ends[0].id;
  }

  /// A word of an address that is not resident is brought back for this load alone. It may be dead by now, so it is
  /// stored as soon as it is defined.
  uint32_t repeat(uint32_t value) {
    const Instr original = values_.definition(value);
    std::vector<Operand> address(program_.sources(original).begin(), program_.sources(original).end());
    for (Operand& part : address) {
      if (!part.is_temp()) continue;
      const uint32_t word = values_.value_of(part.id);
      if (!residents_.has(word)) {
        values_[word].outlives_uses = true;
        values_.note_eviction(word, values_[word].definition);
      }
      part.id = residents_.has(word) ? residents_.name_of(word) : reload(word);
    }
    const std::span<const Operand> loaded = program_.results(original);
    const auto index = static_cast<int32_t>(std::ranges::find(loaded, value, &Operand::id) - loaded.begin());
    const Operand result = values_.temp(values_.new_name(value));
    const Opcode sized_load = result.size == 4 ? Opcode::s_load_dwordx4 : Opcode::s_load_dwordx8;
    Instr again =
        program_.make(original.is(Pseudo::None) ? sized_load : original.opcode, original.pseudo, {&result, 1}, address);
    again.immediate = original.immediate + 4 * index * result.size;
    again.marks = original.marks;
    code_.reloads.push_back({point_, again});
    return result.id;
  }

  Program& program_;
  const Liveness& liveness_;
  const Bank bank_;
  const int32_t limit_;
  const int32_t room_;  // What is filled if there is a choice.
  const bool spills_all_;
  const bool batches_;
  SpilledValues values_;
  NextUse next_use_;
  Residents residents_;
  SpillCode code_;
  Joins joins_;
  Point point_;
  std::vector<uint32_t> missing_;
};

}  // namespace

/// Spilling one bank leaves the liveness of the other as it is.
void spill_registers(Program& program, Liveness& liveness, const Limits& limits) {
  bool has_changed = false;
  for (Bank bank : kBanks) {
    const int32_t limit = fillable_registers(program, limits, bank);
    if (limit < 0) refuse_limit(bank);
    if (!limits.force_spill && fits(program, liveness, bank, limit)) continue;
    Spiller(program, liveness, bank, limit, limits.force_spill).run();
    has_changed = true;
  }
  if (has_changed) liveness.compute(program);
}

}  // namespace kiln::amd
