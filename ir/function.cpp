#include "ir/function.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::ir {

InstArray& InstArray::operator=(const InstArray& other) {
  if (this == &other) return *this;
  items_.assign(other.items_.begin(), other.items_.begin() + other.size_);
  size_ = other.size_;
  return *this;
}

void InstArray::grow() {
  constexpr uint32_t kFirstCapacity = 16;
  // With the nop at the start, a function of the greatest size has one more.
  if (size_ > kMaxInstructions)
    bad_input("the shader grows beyond the limit of " + std::to_string(kMaxInstructions) + " instructions");
  if (size_ == items_.capacity()) {
    std::vector<Inst> larger;
    larger.reserve(std::clamp(4 * size_, kFirstCapacity, kMaxInstructions + 1));
    larger.assign(items_.begin(), items_.end());
    if (!items_.empty()) outgrown_.push_back(std::move(items_));
    items_ = std::move(larger);
  }
  // Memory costs a page fault when it is first written, so what is reserved is taken into use in steps.
  items_.resize(std::min<size_t>(size_ + size_ / 8 + kFirstCapacity, items_.capacity()));
}

void Function::clear() {
  insts_.clear();
  traits_ = 0;
  all_heads_ = {};
  appended_ = {};
  long_args_.clear();
  current_line = {};
  append(Head{}, kNone, kNone, kNone, 0);
}

Value Function::append(Op op, Type type, std::span<const Value> args, uint64_t imm, uint8_t flags) {
  const Head head(op, flags, type, static_cast<uint32_t>(args.size()));
  if (args.size() <= std::tuple_size_v<ShortArgs>) {
    const auto [a, b, c] = padded(args);
    return append(head, a, b, c, imm);
  }
  const Value place{static_cast<uint32_t>(long_args_.size())};
  for (Value arg : args) long_args_.push_back(arg);
  return append(head, place, kNone, kNone, imm);
}

}  // namespace kiln::ir
