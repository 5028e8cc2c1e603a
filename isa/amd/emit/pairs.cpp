// Dual issue: in wave32, two independent vector instructions can share one slot if their registers lie in different
// banks. Each instruction that could be one of a pair looks a little way ahead for a partner, and pulls it up.
#include <algorithm>
#include <optional>

#include "isa/amd/emit/convert.h"
#include "isa/amd/emit/emit.h"
#include "isa/amd/emit/overlap.h"
#include "isa/amd/encoding/check.h"
#include "isa/amd/encoding/dual.h"
#include "isa/amd/machine/timing.h"

namespace kiln::amd {
namespace {

constexpr size_t kPairingWindow = 16;

std::optional<enc::Instruction> as_half(const Program& program, const Instr& instr) {
  if (!may_issue_in_pair(instr)) return std::nullopt;
  const enc::Instruction half = convert(program, instr);
  if (half.form != enc::Form::Native || !enc::can_follow_in_pair(half.opcode)) return std::nullopt;
  return half;
}

/// With the sources exchanged, they come through the other ports.
std::optional<enc::Instruction> exchanged(enc::Instruction half) {
  const std::optional<Opcode> twin = enc::with_swapped_sources(half.opcode);
  if (!twin || !half.src[0].is_vgpr() || !half.src[1].is_vgpr()) return std::nullopt;
  half.opcode = *twin;
  std::swap(half.src[0], half.src[1]);
  return half;
}

bool must_follow(const Program& program, const Instr& later, const Instr& earlier) {
  return overlaps(program.sources(later), program.results(earlier)) ||
         overlaps(program.results(later), program.results(earlier));
}

class Pairing {
 public:
  Pairing(const Program& program, Buffer<Instr>& code) : program_(program), code_(code) {
    for (const Instr& instr : code) halves_.push_back(as_half(program, instr));
  }

  void run() {
    for (size_t at = 0; at < code_.size(); ++at) {
      const size_t partner = halves_[at] ? find_partner(at) : 0;
      if (partner == 0) continue;
      const auto pull_up = [&](auto& items) { std::rotate(&items[at + 1], &items[partner], &items[partner] + 1); };
      pull_up(code_);
      pull_up(halves_);
      code_[at++].marks |= mark::kLeadsPair;
    }
  }

 private:
  /// The partner may overwrite a source of the first, since both read before either writes.
  [[nodiscard]] size_t find_partner(size_t first) const {
    for (size_t at = first + 1; at < std::min(code_.size(), first + kPairingWindow); ++at) {
      const Instr& instr = code_[at];
      if (orders_everything(program_, instr)) break;
      if (!halves_[at] || !could_pair(*halves_[first], *halves_[at]) || must_follow(program_, instr, code_[first]))
        continue;
      const auto holds_back = [&](const Instr& passed) {
        return must_follow(program_, instr, passed) || overlaps(program_.results(instr), program_.sources(passed));
      };
      if (std::none_of(&code_[first + 1], &code_[at], holds_back) &&
          arrange_pair(*program_.chip, *halves_[first], *halves_[at]))
        return at;
    }
    return 0;
  }

  static bool could_pair(const enc::Instruction& one, const enc::Instruction& other) {
    return (one.dst[0].code - other.dst[0].code) % 2 != 0;
  }

  const Program& program_;
  Buffer<Instr>& code_;
  std::vector<std::optional<enc::Instruction>> halves_;
};

}  // namespace

std::optional<Pair> arrange_pair(const enc::Chip& chip, const enc::Instruction& one, const enc::Instruction& other) {
  const bool leads = enc::can_lead_pair(one.opcode);
  const enc::Instruction& first = leads ? one : other;
  const enc::Instruction& second = leads ? other : one;
  // A pair that LLVM cannot assemble would have to be listed as bare words.
  const auto fits = [&](const std::optional<enc::Instruction>& x, const std::optional<enc::Instruction>& y) {
    return x && y && enc::check_dual(chip, 32, *x, *y) == nullptr && !enc::assembler_lacks_pair(chip, *x, *y);
  };
  if (fits(first, second)) return Pair{first, second};
  if (const auto turned = exchanged(second); fits(first, turned)) return Pair{first, *turned};
  if (const auto turned = exchanged(first); fits(turned, second)) return Pair{*turned, second};
  return std::nullopt;
}

void form_pairs(const Program& program, FlatCode& flat) { Pairing(program, flat.code).run(); }

}  // namespace kiln::amd
