// Finds permutations of a word's bits by following each bit back through shifts, masks and ors to where it came from.
#include <bit>
#include <cstdlib>
#include <optional>

#include "opt/algebraic/rewrites.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

// How many instructions to look at for one bit: enough for four masked and shifted terms, and for five swapping steps.
constexpr int kByteSwapBudget = 16;
constexpr int kReversalBudget = 128;

struct Bit {
  Value word = kNone;  // kNone for a zero.
  int position = 0;
  friend bool operator==(Bit, Bit) = default;
};

class Tracer {
 public:
  Tracer(const Function& function, int budget) : function_(function), budget_(budget) {}

  /// Nothing if the bit is not simply a copy of an earlier one, or zero.
  std::optional<Bit> origin(Op op, std::span<const Value> args, int position) {
    const auto from = [&](size_t n, int at) { return trace({args[n], at}); };
    switch (op) {
      case Op::Or: {
        const Bit left = from(0, position);
        const Bit right = from(1, position);
        return left == Bit{} ? right : right == Bit{} ? std::optional(left) : std::nullopt;
      }
      case Op::ByteSwap: return from(0, position ^ 24);
      case Op::BitSelect:
        if (!function_.is_constant(args[0])) return std::nullopt;
        return from((function_[args[0]].imm >> position & 1) != 0 ? 1 : 2, position);
      default: break;
    }
    if (args.size() < 2 || !function_.is_constant(args[1])) return std::nullopt;
    const uint64_t constant = function_[args[1]].imm;
    const auto count = static_cast<int>(constant % 32);
    switch (op) {
      case Op::And: return (constant >> position & 1) != 0 ? from(0, position) : Bit{};
      case Op::Shl: return from(0, position - count);
      case Op::UShr: return from(0, position + count);
      case Op::RotateRight: return from(0, (position + count) % 32);
      case Op::UBitField:
        if (!function_.is_constant(args[2])) return std::nullopt;
        return position < static_cast<int>(function_[args[2]].imm % 32) ? from(0, position + count) : Bit{};
      default: return std::nullopt;
    }
  }

 private:
  Bit trace(Bit bit) {
    if (bit.position < 0 || bit.position > 31) return {};
    if (--budget_ < 0) return bit;
    return origin(function_.op(bit.word), function_.args(bit.word), bit.position).value_or(bit);
  }

  const Function& function_;
  int budget_;
};

}  // namespace

Value find_byte_swap(Builder& b, const Proposal& proposal) {
  if (proposal.type != k32) return kNone;
  Value source = kNone;
  for (int position = 0; position < 32; ++position) {
    const Bit bit = Tracer(b.function(), kByteSwapBudget).origin(proposal.op, proposal.args, position).value_or(Bit{});
    if (position == 0) source = bit.word;
    if (source == kNone || bit != Bit{source, position ^ 24}) return kNone;
  }
  return b.alu(Op::ByteSwap, source);
}

Value find_partial_reversal(Builder& b, const Proposal& proposal) {
  // Where the last three steps became a reversal on their own, its byte swap should undo the first two.
  const bool reverses = proposal.op == Op::BitSelect;
  if (reverses && !b.function().is_constant(proposal.args[0], 0x55555555)) return kNone;
  Value source = kNone;
  int distance = 0;
  uint32_t mask = 0;
  for (int position = 0; position < 32; ++position) {
    const Bit bit = *Tracer(b.function(), kReversalBudget).origin(proposal.op, proposal.args, position);
    if (bit == Bit{}) continue;
    const int moved_by = position - (reverses ? 31 - bit.position : bit.position);
    if (mask != 0 && (bit.word != source || moved_by != distance)) return kNone;
    source = bit.word;
    distance = moved_by;
    mask |= 1U << position;
  }
  if (std::popcount(mask) <= 2) return kNone;
  if (reverses) source = b.alu(Op::BitReverse, source);
  const Value moved = b.alu(distance > 0 ? Op::Shl : Op::UShr, source, b.word(std::abs(distance)));
  return b.alu(Op::And, moved, b.word(mask));
}

}  // namespace kiln::opt::rules
