// Changes whole words and instructions. Nearly all of libFuzzer's own changes, to bytes, are refused at once.
#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "spirv_in/instruction.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kEdgeValues[] = {0,  1,  2,   3,   4,      5,       8,        16,       31,       32,
                                    33, 64, 255, 256, 0xffff, 0x10000, 1U << 22, 1U << 30, 1U << 31, ~0U};

class Mutator {
 public:
  Mutator(Words words, unsigned seed) : random_(seed) {
    while (!words.empty()) {
      const size_t size = words[0] == spv::MagicNumber ? kHeaderWords : words[0] >> spv::WordCountShift;
      const Words piece = words.first(std::clamp<size_t>(size, 1, words.size()));
      pieces_.emplace_back(piece.begin(), piece.end());
      words = words.subspan(piece.size());
    }
  }

  std::vector<uint32_t> mutated() {
    const size_t at = below(pieces_.size());
    if (pieces_[at][0] == spv::MagicNumber) {
      pieces_[at].back() = below(256);
    } else if (below(4) == 0) {
      rearrange(at);
    } else {
      change(pieces_[at], pieces_[near(at)]);
    }
    std::vector<uint32_t> words;
    for (const Piece& piece : pieces_) words.insert(words.end(), piece.begin(), piece.end());
    return words;
  }

 private:
  using Piece = std::vector<uint32_t>;  // A header or an instruction.

  uint32_t below(size_t bound) { return random_() % bound; }
  size_t near(size_t at) { return below(2) == 0 ? below(pieces_.size()) : at - std::min<size_t>(at, below(12)); }

  void rearrange(size_t at) {
    const size_t other = near(at);
    switch (below(3)) {
      case 0: pieces_[at].clear(); break;
      case 1: std::swap(pieces_[at], pieces_[other]); break;
      default: pieces_.insert(pieces_.begin() + static_cast<ptrdiff_t>(at), Piece(pieces_[other])); break;
    }
  }

  void change(Piece& piece, const Piece donor) {
    const size_t at = below(piece.size());
    const uint32_t borrowed = donor[below(donor.size())];
    switch (below(8)) {
      case 0: piece[0] += below(17) - 8; break;
      case 1: piece[0] = below(2) == 0 ? donor[0] : below(static_cast<size_t>(spv::Op::OpPtrDiff)); break;
      case 2: piece.resize(below(2) == 0 ? at + 1 : piece.size() + 1, borrowed); break;
      case 3: piece[at] = kEdgeValues[below(std::size(kEdgeValues))]; break;
      case 4: piece[at] += below(9) - 4; break;
      case 5: piece[at] = donor[std::min(at, donor.size() - 1)]; break;
      default: piece[at] = borrowed; break;
    }
    piece[0] = (piece[0] & spv::OpCodeMask) | piece.size() << spv::WordCountShift;
  }

  std::minstd_rand random_;
  std::vector<Piece> pieces_;
};

}  // namespace
}  // namespace kiln::spirv_in

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  if (size < 4 || seed % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::vector<uint32_t> words(size / 4);
  std::memcpy(words.data(), data, words.size() * 4);
  words = kiln::spirv_in::Mutator(words, seed).mutated();
  const size_t new_size = std::min(words.size() * 4, max_size);
  std::copy_n(reinterpret_cast<const uint8_t*>(words.data()), new_size, data);
  return new_size;
}
