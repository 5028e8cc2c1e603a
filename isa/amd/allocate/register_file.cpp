#include "isa/amd/allocate/register_file.h"

#include <utility>

#include "isa/amd/allocate/footprint.h"

namespace kiln::amd {

void RegisterFile::begin(const Program& program, Bank bank, std::span<Allocated> values, Size size) {
  if (size.most < static_cast<int32_t>(program.launch_registers[bank])) refuse_limit(bank);
  program_ = &program;
  bank_ = bank;
  size_ = size;
  top_ = 0;
  has_moved_ = false;
  touched_ = History::kAllPages;
  values_ = values;
  free_ = RegisterSet::below(size.open);
  if (bank == Bank::Scalar) free_.add(enc::code::kVccLo, program.mask_size());
  owners_.fill(kNobody);
  history_.clear();
  reservations.clear();
}

bool RegisterFile::widen() {
  if (size_.open == size_.most) return false;
  free_.add(size_.open++);
  touched_ = History::kAllPages;
  return true;
}

RegisterFile::Snapshot RegisterFile::record() {
  return {history_.record(std::span(owners_).first(extent()), std::exchange(touched_, 0)), free_};
}

void RegisterFile::restore(const Snapshot& snapshot) {
  if (touched_ == 0 && snapshot.owners == history_.latest()) return;
  history_.copy(snapshot.owners, owners_);
  history_.go_back_to(snapshot.owners);
  touched_ = static_cast<Register>(snapshot.owners.size) == extent() ? 0 : History::kAllPages;
  free_ = snapshot.free;
  for (auto opened_since = static_cast<Register>(snapshot.owners.size); opened_since < extent(); ++opened_since) {
    owners_[opened_since] = kNobody;
    free_.add(opened_since);
  }
  // This goes downwards, so that the lowest register of a tuple has the last word.
  for (Register at = has_moved_ ? extent() : 0; at-- > 0;) {
    if (owners_[at] != kNobody) values_[owners_[at]].at = static_cast<int16_t>(at);
  }
}

Register RegisterFile::place_in(const Snapshot& snapshot, uint32_t temp) const {
  if (!has_moved_) return at(temp);
  const auto size = static_cast<Register>(snapshot.owners.size);
  const auto holds = [&](Register at) { return at >= 0 && at < size && history_.at(snapshot.owners, at) == temp; };
  if (const Register guess = at(temp); holds(guess) && !holds(guess - 1)) return guess;
  Register first = 0;
  while (first < size && !holds(first)) ++first;
  return first;
}

}  // namespace kiln::amd
