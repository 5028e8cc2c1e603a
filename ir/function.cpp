#include "ir/function.h"

#include <algorithm>
#include <utility>

namespace kiln::ir {

InstArray& InstArray::operator=(const InstArray& other) {
  if (this == &other) return *this;
  items_.assign(other.items_.begin(), other.items_.begin() + other.size_);
  size_ = other.size_;
  return *this;
}

void InstArray::grow() {
  constexpr size_t kFirstCapacity = 16;
  std::vector<Inst> larger(std::max(2 * items_.size(), kFirstCapacity));
  std::ranges::copy(items_, larger.begin());
  if (!items_.empty()) outgrown_.push_back(std::move(items_));
  items_ = std::move(larger);
}

void Function::clear() {
  insts_.clear();
  traits_ = 0;
  sizes_ = 0;
  appended_ = {};
  long_args_.clear();
  current_line = {};
  append(Inst{});
}

Value Function::append(Op op, Type type, std::span<const Value> args, uint64_t imm, uint8_t flags) {
  Inst inst{.op = op, .flags = flags, .type = type, .arg_count = static_cast<uint32_t>(args.size()), .imm = imm};
  if (inst.is_short()) {
    inst.short_args = padded(args);
  } else {
    inst.short_args[0] = Value{static_cast<uint32_t>(long_args_.size())};
    long_args_.insert(long_args_.end(), args.begin(), args.end());
  }
  return append(inst);
}

}  // namespace kiln::ir
