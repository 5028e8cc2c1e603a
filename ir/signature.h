// The operand letters of a signature in opcodes.def, for the printer, the parser and the validator.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/opcode.h"

namespace kiln::ir {

class Signature {
 public:
  struct Operand {
    char letter = '*';
    bool optional = false;
  };

  explicit Signature(const OpInfo& described) : text_(described.signature) {}
  /// Of a shared operation.
  explicit Signature(Op op) : Signature(info(op)) {}

  [[nodiscard]] char result() const { return text_[0]; }
  [[nodiscard]] bool takes_image_args() const { return text_.ends_with('I'); }
  [[nodiscard]] bool repeats() const { return text_.ends_with('+'); }

  /// Without an operand that repeats.
  [[nodiscard]] uint32_t operand_count() const {
    if (takes_image_args()) return static_cast<uint32_t>(ImageArg::Count);
    uint32_t count = 0;
    for (char letter : text_.substr(2)) count += letter == '+' ? -1 : letter == '?' ? 0 : 1;
    return count;
  }

  [[nodiscard]] Operand operand(uint32_t n) const {
    if (takes_image_args()) return {'*', n != 0};
    for (size_t at = 2; at < text_.size(); ++at) {
      const char suffix = at + 1 < text_.size() ? text_[at + 1] : ' ';
      if (suffix == '+' || n-- == 0) return {text_[at], suffix == '?'};
      if (suffix == '?') ++at;
    }
    return {};
  }

 private:
  std::string_view text_;
};

/// Whether the operation reads that operand as a float.
inline bool reads_float(Op op, uint32_t n) {
  return has(op, trait::kFloat) && (n == 0 || Signature(op).operand(n).letter != 'w');
}

}  // namespace kiln::ir
