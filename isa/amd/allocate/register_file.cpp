#include "isa/amd/allocate/register_file.h"

#include <algorithm>

#include "isa/amd/allocate/footprint.h"

namespace kiln::amd {

void RegisterFile::begin(const Program& program, Bank bank, std::span<Allocated> values, Size size) {
  if (size.most < static_cast<int32_t>(program.launch_registers[bank])) refuse_limit(bank);
  program_ = &program;
  bank_ = bank;
  size_ = size;
  top_ = 0;
  has_moved_ = false;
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
  return true;
}

RegisterFile::Snapshot RegisterFile::record() {
  const auto first = static_cast<uint32_t>(history_.size());
  // Many blocks only switch EXEC or pass values on, so a snapshot is often the same as the last one.
  const auto count = static_cast<uint32_t>(extent());
  if (first >= count && std::equal(history_.end() - count, history_.end(), owners_.begin()))
    return {{first - count, first}, free_};
  history_.insert(history_.end(), owners_.begin(), owners_.begin() + extent());
  return {{first, static_cast<uint32_t>(history_.size())}, free_};
}

void RegisterFile::restore(const Snapshot& snapshot) {
  const std::span<const uint32_t> owners = owners_in(snapshot);
  std::ranges::copy(owners, owners_.begin());
  free_ = snapshot.free;
  for (auto opened_since = static_cast<Register>(owners.size()); opened_since < extent(); ++opened_since) {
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
  const std::span<const uint32_t> owners = owners_in(snapshot);
  const Register guess = at(temp);
  if (guess < std::ssize(owners) && owners[guess] == temp && (guess == 0 || owners[guess - 1] != temp)) return guess;
  return static_cast<Register>(std::ranges::find(owners, temp) - owners.begin());
}

}  // namespace kiln::amd
