// Makes kernels from what one lane computes. A signature such as float(float, int32_t) says how the bits of the rows
// are read and written, which is where denormals are flushed.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>

#include "sim/execute/bits.h"
#include "sim/execute/half.h"
#include "sim/execute/valu.h"

namespace kiln::sim {

// Types for signatures, besides the arithmetic ones. A bool result is a lane mask.
struct Half {};        // A float within the function. Rounding a sum, a product or a quotient twice then does no harm.
struct WideHalf {};    // A double, for the functions that need one.
struct LaneNumber {};  // These three are no operands.
struct Condition {};
struct Mode {};
template <class Integer>
struct Saturated {};  // The function gives an int64_t.
template <class Value>
struct WithCarry {
  Value value;
  bool carry;
};

namespace kernel {

struct Uniforms {
  FloatMode mode;
  uint32_t condition;
};
using SourceRows = std::array<const uint32_t*, 2>;

template <class Type>
[[gnu::always_inline]] inline auto load(const Uniforms& uniforms, const SourceRows& rows, size_t lane) {
  const uint32_t *const low = rows[0], *const high = rows[1];
  const FloatMode mode = uniforms.mode;
  if constexpr (std::is_same_v<Type, LaneNumber>) {
    return static_cast<uint32_t>(lane);
  } else if constexpr (std::is_same_v<Type, Condition>) {
    return uniforms.condition;
  } else if constexpr (std::is_same_v<Type, Mode>) {
    return mode;
  } else if constexpr (std::is_same_v<Type, Half>) {
    return half_to_float(low[lane], mode.keeps_input_denormals(false));
  } else if constexpr (std::is_same_v<Type, WideHalf>) {
    return from_half(low[lane], mode.keeps_input_denormals(false));
  } else if constexpr (std::is_same_v<Type, float>) {
    return std::bit_cast<float>(flush_denormal(low[lane], mode.keeps_input_denormals(true)));
  } else if constexpr (std::is_same_v<Type, double>) {
    return std::bit_cast<double>(
        flush_denormal(low[lane] | uint64_t{high[lane]} << 32, mode.keeps_input_denormals(false)));
  } else if constexpr (sizeof(Type) == 8) {
    return static_cast<Type>(low[lane] | uint64_t{high[lane]} << 32);
  } else {
    return static_cast<Type>(low[lane]);
  }
}

struct Bits {
  uint64_t value = 0;
  uint32_t mask = 0;
};

template <class Type>
struct Result {
  static constexpr bool kHasLow = true, kHasHigh = sizeof(Type) == 8;

  template <class Value>
  static Bits pack(Value value, FloatMode mode) {
    if constexpr (std::is_same_v<Type, Half> || std::is_same_v<Type, WideHalf>) {
      using Float = std::conditional_t<std::is_same_v<Value, double>, double, float>;
      return {to_half(static_cast<Float>(value), mode.rounding(false), mode.keeps_output_denormals(false))};
    } else if constexpr (std::is_same_v<Type, float>) {
      return {flush_denormal(std::bit_cast<uint32_t>(static_cast<float>(value)), mode.keeps_output_denormals(true))};
    } else if constexpr (std::is_same_v<Type, double>) {
      return {flush_denormal(std::bit_cast<uint64_t>(static_cast<double>(value)), mode.keeps_output_denormals(false))};
    } else {
      return {static_cast<std::make_unsigned_t<Type>>(value)};
    }
  }
};

template <>
struct Result<bool> {
  static constexpr bool kHasLow = false, kHasHigh = false;
  static Bits pack(bool value, FloatMode) { return {0, value}; }
};

template <class Integer>
struct Result<Saturated<Integer>> : Result<Integer> {
  static Bits pack(int64_t value, FloatMode mode) {
    using Limits = std::numeric_limits<Integer>;
    return Result<Integer>::pack(std::clamp<int64_t>(value, Limits::min(), Limits::max()), mode);
  }
};

template <class Type>
struct Result<WithCarry<Type>> : Result<Type> {
  template <class Value>
  static Bits pack(WithCarry<Value> result, FloatMode mode) {
    return {Result<Type>::pack(result.value, mode).value, result.carry};
  }
};

template <class Function, class Signature>
struct Loop;

template <class Function, class Output, class... Inputs>
struct Loop<Function, Output(Inputs...)> {
  template <size_t... Index>
  static LaneMask run_lanes(const KernelArguments& arguments, std::index_sequence<Index...>) {
    // Copies, which the stores of the loop cannot change.
    const Uniforms uniforms = {arguments.mode, arguments.condition};
    const SourceRows sources[] = {arguments.sources[std::min<size_t>(Index, 2)]...};
    uint32_t *const low = arguments.results[kLowRow], *const high = arguments.results[kHighRow];
    return lanes_where(arguments.lanes, [&](size_t lane) {
      const Bits bits =
          Result<Output>::pack(Function{}(load<Inputs>(uniforms, sources[Index], lane)...), uniforms.mode);
      if constexpr (Result<Output>::kHasLow) low[lane] = static_cast<uint32_t>(bits.value);
      if constexpr (Result<Output>::kHasHigh) high[lane] = static_cast<uint32_t>(bits.value >> 32);
      return bits.mask;
    });
  }

  [[gnu::flatten]] static LaneMask run(const KernelArguments& arguments) {
    return run_lanes(arguments, std::index_sequence_for<Inputs...>());
  }
};

template <class Type, unsigned Arity>
using Uniform = std::conditional_t<Arity == 1, Type(Type),
                                   std::conditional_t<Arity == 2, Type(Type, Type), Type(Type, Type, Type)>>;

}  // namespace kernel

// Mnemonics are given without "v_", several to a string.
class KernelTable {
 public:
  template <class Signature, class Function>
  void add(std::string_view mnemonics, Function, Spread spread = {}) {
    set(mnemonics, "", {.kernel = kernel::Loop<Function, Signature>::run, .spread = spread});
  }
  // What clamp turns the same opcodes into.
  template <class Signature, class Function>
  void add_saturating(std::string_view mnemonics, Function) {
    set(mnemonics, "", {.saturating = kernel::Loop<Function, Signature>::run});
  }
  // For each stem, such as "add_", the opcode whose suffix, sources and result are of each of these types.
  template <unsigned Arity, class... Types, class Function>
  void add_family(std::string_view stems, Function) {
    (set(stems, suffix<Types>(), {.kernel = kernel::Loop<Function, kernel::Uniform<Types, Arity>>::run}), ...);
  }

  template <class Type>
  static constexpr std::string_view suffix() {
    constexpr std::string_view kSuffixes[][3] = {{"u16", "u32", "u64"}, {"i16", "i32", "i64"}, {"f16", "f32", "f64"}};
    return kSuffixes[std::is_integral_v<Type> ? std::is_signed_v<Type> : 2][sizeof(Type) / 4];
  }

  void set(std::string_view mnemonics, std::string_view suffix, LaneOperation operation);
  const LaneOperation& operator[](enc::Opcode opcode) const { return operations_[static_cast<size_t>(opcode)]; }

 private:
  std::array<LaneOperation, enc::kOpcodeCount> operations_;
};

void add_integer_kernels(KernelTable& table);
void add_float_kernels(KernelTable& table);

}  // namespace kiln::sim
