#include "isa/amd/allocate/register_file.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::amd {

RegisterFile::RegisterFile(const Program& program, Bank bank, Affinity& affinity, Size size)
    : program_(program),
      bank_(bank),
      affinity_(affinity),
      open_(size.open),
      most_(size.most),
      tuples_from_top_(size.is_tight),
      values_(program.temps.size()) {
  if (most_ < static_cast<int32_t>(program.launch_registers[bank])) give_up();
  owners_.fill(kNobody);
  snapshots.reset(program.temps.size());
  moved_.reserve(program.temps.size());
  free_.add(0, open_);
  if (bank == Bank::Scalar) free_.add(enc::code::kVccLo, program.mask_size());
}

Version RegisterFile::record_places() {
  for (uint32_t temp : moved_) {
    Value& state = values_[temp];
    if (std::exchange(state.recorded, state.at) != state.at) snapshots.set(recorded_, temp, state.at - kNoRegister);
  }
  moved_.clear();
  snapshots.seal();
  return recorded_;
}

void RegisterFile::restore_places(Version places) {
  snapshots.for_each_lost(recorded_, places, [&](uint32_t temp) { release(temp); });
  snapshots.for_each_lost(places, recorded_, [&](uint32_t temp) { occupy(temp, place_in(places, temp)); });
  for (uint32_t temp : moved_) values_[temp].recorded = values_[temp].at;
  moved_.clear();
  recorded_ = places;
}

inline void RegisterFile::set_place(uint32_t temp, Register at) {
  if (std::exchange(values_[temp].at, at) == values_[temp].recorded) moved_.push_back(temp);
}

void RegisterFile::occupy(uint32_t temp, Register at) {
  const int32_t size = size_of(temp);
  set_place(temp, at);
  for (Register word = at; word < at + size; ++word) {
    owners_[word] = temp;
    free_.remove(word);
    awaited_.remove(word);
  }
  if (at < most_) top_ = std::max(top_, at + size);
}

void RegisterFile::release(uint32_t temp) {
  const Register at = values_[temp].at;
  const int32_t size = size_of(temp);
  set_place(temp, kNoRegister);
  for (Register word = at; word < at + size; ++word) {
    owners_[word] = kNobody;
    free_.add(word);
  }
  if (affinity_.is_awaited(temp)) awaited_.add(at, size);
}

void RegisterFile::evict(uint32_t temp) {
  release(temp);
  values_[temp].spilled = has_spills_ = true;
}

void RegisterFile::evict_all() {
  for (uint32_t owner : owners_) {
    if (owner != kNobody) evict(owner);
  }
}

Register RegisterFile::find_free(const RegisterSet& available, int32_t size) const {
  // Where registers are tight, tuples come from the top and single words from the bottom, which keeps the gaps whole.
  if (tuples_from_top_ && size > 1) {
    const Register at = (available - awaited_).find_last_run(size, open_);
    return at != kNoRegister ? at : available.find_last_run(size, open_);
  }
  const auto below_limit = [&](Register at) { return at != kNoRegister && at + size <= open_; };
  Register at = (available - awaited_).find_run(size, alignment_of(size));
  if (!below_limit(at)) at = available.find_run(size, alignment_of(size));
  return below_limit(at) ? at : kNoRegister;
}

Register RegisterFile::follow_wishes(std::span<const Operand> temps, const RegisterSet& available, int32_t size,
                                     Register preferred) {
  Affinity::Wish first;
  for (size_t n = temps.size(); n-- > 0;) {
    first = affinity_.wish(temps[n].id);
    const Register start = first.at - static_cast<Register>(n);
    if (first.at != kNoRegister && fits(available, start, size)) return start;
  }
  if (first.group_size > size) {
    // A group is a tuple in the making, so it comes from where tuples do.
    const RegisterSet unclaimed = available - awaited_;
    const Register group = tuples_from_top_ ? unclaimed.find_last_run(first.group_size, open_)
                                            : unclaimed.find_run(first.group_size, alignment_of(first.group_size));
    if (group != kNoRegister && group + first.group_size <= open_ && fits(available, group + first.offset, size)) {
      awaited_.add(group, first.group_size);
      return group + first.offset;
    }
  }
  return fits(available, preferred, size) ? preferred : find_free(available, size);
}

bool RegisterFile::widen() {
  if (open_ == most_) return false;
  free_.add(open_++);
  return true;
}

void RegisterFile::give_up() const {
  bad_input(std::string("the limit on ") + (bank_ == Bank::Vector ? "VGPRs" : "SGPRs") +
            " is too low for this shader, even with spilling");
}

}  // namespace kiln::amd
