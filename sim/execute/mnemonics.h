// Tables name their opcodes by mnemonic, so that one line can serve a family.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "isa/amd/encoding/opcode.h"

namespace kiln::sim {

// Visits the opcodes that exist among prefix + word, for each word of `words`. A word that ends in an underscore is
// tried with each of the suffixes.
template <class Visit>
void for_each_opcode(std::string_view prefix, std::string_view words, std::initializer_list<std::string_view> suffixes,
                     Visit visit) {
  while (!words.empty()) {
    const std::string_view word = words.substr(0, words.find(' '));
    words.remove_prefix(std::min(words.size(), word.size() + 1));
    auto try_with = [&](std::string_view suffix) {
      if (const auto opcode = enc::find_opcode(std::string(prefix).append(word).append(suffix))) visit(*opcode);
    };
    word.ends_with('_') ? void(std::ranges::for_each(suffixes, try_with)) : try_with("");
  }
}

inline bool mentions(std::string_view mnemonic, std::string_view part) {
  return mnemonic.find(part) != std::string_view::npos;
}

}  // namespace kiln::sim
