// Follows each byte of a word back through shifts, masks and ors to where it came from.
#include <array>
#include <optional>

#include "opt/algebraic/rewrites.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

/// Three ors in a chain, a mask and a shift.
constexpr int kDepth = 5;

struct Byte {
  Value word = kNone;  // kNone for a zero.
  int position = 0;
  friend bool operator==(Byte, Byte) = default;
};

Byte trace(const Function& function, Byte byte, int depth);

std::optional<Byte> trace_or(const Function& function, std::span<const Value> args, int position, int depth) {
  const Byte left = trace(function, {args[0], position}, depth - 1);
  const Byte right = trace(function, {args[1], position}, depth - 1);
  if (left != Byte{} && right != Byte{}) return std::nullopt;
  return left == Byte{} ? right : left;
}

Byte trace(const Function& function, Byte byte, int depth) {
  const auto [word, position] = byte;
  if (position < 0 || position > 3) return {};
  const Op op = function.op(word);
  const std::span<const Value> args = function.args(word);
  if (depth == 0 || args.size() < 2) return byte;
  if (op == Op::Or) return trace_or(function, args, position, depth).value_or(byte);
  if (!function.is_constant(args[1])) return byte;
  const uint64_t constant = function[args[1]].imm;
  const auto from = [&](int source) { return trace(function, {args[0], source}, depth - 1); };
  if (op == Op::And) {
    const uint64_t mask = constant >> (8 * position) & 0xff;
    return mask == 0 ? Byte{} : mask == 0xff ? from(position) : byte;
  }
  if (constant % 8 != 0 || constant >= 32) return byte;
  const auto distance = static_cast<int>(constant / 8);
  if (op == Op::UBitField && function.is_constant(args[2], 8)) return position == 0 ? from(distance) : Byte{};
  return op == Op::Shl ? from(position - distance) : op == Op::UShr ? from(position + distance) : byte;
}

}  // namespace

Value find_byte_swap(Builder& builder, const Proposal& proposal) {
  if (proposal.type != k32) return kNone;
  Value source = kNone;
  for (int position = 0; position < 4; ++position) {
    const Byte byte = trace_or(builder.function(), proposal.args, position, kDepth).value_or(Byte{});
    if (position == 0) source = byte.word;
    if (source == kNone || byte != Byte{source, 3 - position}) return kNone;
  }
  return builder.alu(Op::ByteSwap, source);
}

}  // namespace kiln::opt::rules
