// Bounds-checked views of a module's words.
#pragma once

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>

#include "spirv_in/newer_enumerants.h"

namespace kiln::spirv_in {

using Words = std::span<const uint32_t>;

inline constexpr uint32_t kHeaderWords = 5;

/// Throws a BadInput error. It takes no std::string, to keep the checks on the hot path small.
[[noreturn]] void malformed(const char* cause);

inline void require(bool condition, const char* cause) {
  if (!condition) [[unlikely]] {
    malformed(cause);
  }
}

template <typename Mask>
constexpr bool has_bit(uint32_t word, Mask mask) {
  return (word & static_cast<uint32_t>(mask)) != 0;
}

/// Words are numbered as in the specification: 0 holds the opcode.
class Instruction {
 public:
  /// The instruction that starts at a word inside the module.
  Instruction(Words module, uint32_t offset) : words_(module.data() + offset), size_(*words_ >> spv::WordCountShift) {
    require(size_ != 0, "the instruction has a length of 0");
    require(size_ <= module.size() - offset, "the module ends inside the instruction");
  }

  [[nodiscard]] spv::Op op() const { return static_cast<spv::Op>(*words_ & spv::OpCodeMask); }
  [[nodiscard]] uint32_t size() const { return size_; }
  uint32_t operator[](uint32_t n) const {
    require(n < size_, "the instruction has too few operands");
    return words_[n];
  }
  template <typename Enumeration>
  [[nodiscard]] Enumeration get(uint32_t n) const {
    return static_cast<Enumeration>((*this)[n]);
  }
  /// An optional operand, or 0.
  [[nodiscard]] uint32_t optional(uint32_t n) const { return n < size_ ? words_[n] : 0; }
  [[nodiscard]] Words from(uint32_t n) const { return n < size_ ? Words{words_ + n, size_ - n} : Words{}; }
  /// The string that starts at word n. It takes `size() / 4 + 1` words.
  [[nodiscard]] std::string text(uint32_t n) const;

 private:
  const uint32_t* words_;
  uint32_t size_;
};

}  // namespace kiln::spirv_in
