// Reads an Access from a mnemonic, and computes atomics.
#include "sim/execute/access.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>
#include <utility>

#include "sim/execute/bits.h"
#include "sim/execute/mnemonics.h"

namespace kiln::sim {
namespace {

using enum Atomic;

// The first that is part of the mnemonic, once any "_rtn" is taken out.
constexpr std::pair<std::string_view, Atomic> kAtomicNames[] = {{"fcmpswap", FloatCompareSwap},
                                                                {"cmpst_f", FloatCompareSwap},
                                                                {"cmpswap", CompareSwap},
                                                                {"cmpst", CompareSwap},
                                                                {"swap", Swap},
                                                                {"wrxchg", Swap},
                                                                {"add_f", FloatAdd},
                                                                {"add", Add},
                                                                {"append", Add},
                                                                {"consume", Subtract},
                                                                {"rsub", ReverseSubtract},
                                                                {"csub", ClampedSubtract},
                                                                {"sub", Subtract},
                                                                {"fmin", FloatMin},
                                                                {"min_f", FloatMin},
                                                                {"smin", MinSigned},
                                                                {"min_i", MinSigned},
                                                                {"min", MinUnsigned},
                                                                {"fmax", FloatMax},
                                                                {"max_f", FloatMax},
                                                                {"smax", MaxSigned},
                                                                {"max_i", MaxSigned},
                                                                {"max", MaxUnsigned},
                                                                {"mskor", MaskOr},
                                                                {"xor", Xor},
                                                                {"and", And},
                                                                {"_or", Or},
                                                                {"inc", Increment},
                                                                {"dec", Decrement}};

Atomic find_atomic(std::string name) {
  if (mentions(name, "_rtn")) name.erase(name.find("_rtn"), 4);
  return std::ranges::find_if(kAtomicNames, [&](const auto& entry) { return mentions(name, entry.first); })->second;
}

// As the RDNA3 guide's chapter on float atomics has it. A sum is always rounded to even.
template <class Float, class Bits>
Bits apply_to_floats(Atomic atomic, Bits old, Bits data, Bits other, FloatMode mode) {
  constexpr bool kSingle = sizeof(Float) == 4;
  const auto input = [&](Bits bits) { return flush_denormal(bits, mode.keeps_input_denormals(kSingle)); };
  const auto a = std::bit_cast<Float>(input(old)), b = std::bit_cast<Float>(input(data));
  if (atomic == FloatAdd) return flush_denormal(std::bit_cast<Bits>(a + b), mode.keeps_output_denormals(kSingle));
  if (atomic == FloatCompareSwap) return input(a == std::bit_cast<Float>(input(other)) ? data : old);
  // The one that wins is stored as it was, even if it was flushed for the comparison.
  const bool is_less = a == b ? std::signbit(b) > std::signbit(a) : b < a;
  const bool is_greater = a == b ? std::signbit(b) < std::signbit(a) : b > a;
  return std::isnan(a) || (atomic == FloatMin ? is_less : is_greater) ? data : old;
}

}  // namespace

Access describe_access(const enc::OpcodeInfo& op) {
  const std::string_view name = op.name;
  auto mentions_any = [&](auto... parts) { return (mentions(name, parts) || ...); };
  Access access{.sign_extends = mentions_any("sbyte", "sshort", "read_i"),
                .d16 = mentions_any("d16"),
                .high_half = mentions_any("d16_hi")};
  if (mentions_any("byte", "_u8", "_i8", "_b8")) access.bytes = 1;
  if (mentions_any("short", "_u16", "_i16", "_b16")) access.bytes = 2;
  if (mentions_any("format")) access.channels = name.size() - name.rfind('_') - 1;
  if (op.has(enc::kAtomic)) {
    access.atomic = find_atomic(std::string(name));
    access.dwords = name.ends_with("_x2") || name.ends_with("64") ? 2 : 1;
  } else if (op.has(enc::kLoad)) {
    access.dwords = op.destinations[0].dwords / (op.has(enc::kTwoOffsets) ? 2 : 1);
  } else if (op.has(enc::kStore)) {
    access.dwords = op.sources[op.source_count - 1].dwords;
  }
  return access;
}

uint64_t apply_atomic(Atomic atomic, unsigned dwords, uint64_t old, uint64_t data, uint64_t other, FloatMode mode) {
  const bool old_is_less = sign_extend(old, 32 * dwords) < sign_extend(data, 32 * dwords);
  switch (atomic) {
    case None:
    case Swap: return data;
    case CompareSwap: return old == other ? data : old;
    case Add: return old + data;
    case Subtract: return old - data;
    case ReverseSubtract: return data - old;
    case ClampedSubtract: return old - std::min(old, data);
    case MinSigned: return old_is_less ? old : data;
    case MaxSigned: return old_is_less ? data : old;
    case MinUnsigned: return std::min(old, data);
    case MaxUnsigned: return std::max(old, data);
    case And: return old & data;
    case Or: return old | data;
    case Xor: return old ^ data;
    case MaskOr: return (old & ~other) | data;
    case Increment: return old >= data ? 0 : old + 1;
    case Decrement: return old == 0 || old > data ? data : old - 1;
    case FloatCompareSwap:
    case FloatMin:
    case FloatMax:
    case FloatAdd: break;
  }
  return dwords == 2 ? apply_to_floats<double>(atomic, old, data, other, mode)
                     : apply_to_floats<float, uint32_t>(atomic, old, data, other, mode);
}

}  // namespace kiln::sim
