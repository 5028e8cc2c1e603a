#pragma once

#include <span>
#include <spirv/unified1/spirv.hpp11>

namespace kiln::vk {

/// Calls `visit(op, words)` for each instruction before the first function. The compiler reports a malformed module.
template <class Word>
void visit_declarations(std::span<Word> words, auto&& visit) {
  constexpr size_t kHeaderWords = 5;
  for (size_t at = kHeaderWords, length = 0; at < words.size(); at += length) {
    const auto op = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
    length = words[at] >> spv::WordCountShift;
    if (op == spv::Op::OpFunction || length == 0 || length > words.size() - at) break;
    visit(op, words.subspan(at, length));
  }
}

}  // namespace kiln::vk
