// The table of kernels, and those that compare: one for each type, told by the opcode which relations count.
#include "sim/execute/kernel.h"

#include <string>

#include "sim/execute/bits.h"
#include "sim/execute/mnemonics.h"

namespace kiln::sim {
namespace {

enum Relation : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// Indexed by a set of relations. Integers have other names for two of them.
constexpr std::string_view kConditionNames[] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                                "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};

template <class Type>
void add_comparisons(KernelTable& table) {
  constexpr auto compare = [](auto a, auto b, uint32_t relations) {
    const auto if_wanted = [&](Relation relation) { return 0 - uint32_t{(relations & relation) != 0}; };
    const uint32_t less = 0 - uint32_t{a < b}, equal = 0 - uint32_t{a == b};
    const uint32_t more = std::is_integral_v<Type> ? ~(less | equal) : 0 - uint32_t{b < a};
    const uint32_t ordered = (less & if_wanted(kLess)) | (equal & if_wanted(kEqual)) | (more & if_wanted(kGreater));
    return (ordered | (~(less | equal | more) & if_wanted(kUnordered))) != 0;
  };
  auto add = [&](std::string_view name, uint8_t relations) {
    const std::string stems = std::string("cmp_").append(name).append("_ cmpx_").append(name).append("_");
    table.set(stems, KernelTable::suffix<Type>(),
              {.kernel = kernel::Loop<decltype(compare), bool(Type, Type, Condition)>::run, .condition = relations});
  };
  for (uint8_t relations = 0; relations < std::size(kConditionNames); ++relations)
    add(kConditionNames[relations], relations);
  add("ne", kLess | kGreater);
  add("t", kLess | kEqual | kGreater);
}

// The classes are: signalling NaN, quiet NaN, then from minus infinity through normal, denormal and zero to infinity.
template <unsigned Width, unsigned FractionBits>
constexpr auto is_in_class = [](uint64_t bits, uint32_t classes) {
  const uint64_t fraction = bits & low_bits(FractionBits), all_ones = low_bits(Width - 1 - FractionBits);
  const uint64_t exponent = bits >> FractionBits & all_ones;
  if (exponent == all_ones && fraction != 0) return (classes >> (fraction >> (FractionBits - 1)) & 1) != 0;
  const unsigned size = exponent == all_ones ? 3 : exponent != 0 ? 2 : fraction != 0;
  return (classes >> (bits >> (Width - 1) ? 5 - size : 6 + size) & 1) != 0;
};

void add_comparison_kernels(KernelTable& table) {
  add_comparisons<Half>(table);
  add_comparisons<float>(table);
  add_comparisons<double>(table);
  add_comparisons<uint16_t>(table);
  add_comparisons<int16_t>(table);
  add_comparisons<uint32_t>(table);
  add_comparisons<int32_t>(table);
  add_comparisons<uint64_t>(table);
  add_comparisons<int64_t>(table);
  table.add<bool(uint16_t, uint32_t)>("cmp_class_f16 cmpx_class_f16", is_in_class<16, 10>);
  table.add<bool(uint32_t, uint32_t)>("cmp_class_f32 cmpx_class_f32", is_in_class<32, 23>);
  table.add<bool(uint64_t, uint32_t)>("cmp_class_f64 cmpx_class_f64", is_in_class<64, 52>);
}

}  // namespace

void KernelTable::set(std::string_view mnemonics, std::string_view suffix, LaneOperation operation) {
  for_each_opcode("v_", mnemonics, {suffix}, [&](enc::Opcode opcode) {
    LaneOperation& entry = operations_[static_cast<size_t>(opcode)];
    operation.saturating ? void(entry.saturating = operation.saturating) : void(entry = operation);
  });
}

const LaneOperation& lane_operation(enc::Opcode opcode) {
  static const KernelTable table = [] {
    KernelTable all;
    add_integer_kernels(all);
    add_float_kernels(all);
    add_comparison_kernels(all);
    return all;
  }();
  return table[opcode];
}

}  // namespace kiln::sim
