// What rules may ask about a value. The analyses look only a few instructions deep, so they keep no state.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ir/evaluate.h"
#include "ir/function.h"
#include "opt/algebraic/known_bits.h"

namespace kiln::opt::rules {

/// A matched value or a computed constant.
struct Subject {
  const ir::Function& function;
  ir::Value value;  // kNone for a computed constant.
  ir::Scalar constant;
};

struct Query {
  std::string_view name;
  char result;  // As in a signature; T is the subject's type.
  uint64_t (*answer)(const Subject&);
};

namespace query {
uint64_t size(const Subject& subject);
uint64_t ones(const Subject& subject);
uint64_t is_natural(const Subject& subject);
uint64_t lowest(const Subject& subject);
uint64_t highest(const Subject& subject);
uint64_t is_number(const Subject& subject);
uint64_t is_bounded(const Subject& subject);
uint64_t is_whole(const Subject& subject);
uint64_t is_product(const Subject& subject);
uint64_t suits_arithmetic(const Subject& subject);
uint64_t log2(const Subject& subject);
uint64_t is_power_of_two(const Subject& subject);
uint64_t is_low_mask(const Subject& subject);
uint64_t is_normal(const Subject& subject);
uint64_t only_scales(const Subject& subject);
}  // namespace query

inline constexpr auto kQueries = std::to_array<Query>({
    // Of any matched value.
    {"size", 'w', query::size},              // In bits.
    {"ones", 'T', query::ones},              // possible_ones.
    {"is_natural", 'b', query::is_natural},  // The sign bit is clear.
    {"lowest", 'T', query::lowest},          // Bounds of a float that is not NaN. Either zero may stand for the other.
    {"highest", 'T', query::highest},
    {"is_number", 'b', query::is_number},                // A float that cannot be NaN.
    {"is_bounded", 'b', query::is_bounded},              // A float that cannot be infinite.
    {"is_whole", 'b', query::is_whole},                  // A float without a fraction.
    {"is_product", 'b', query::is_product},              // An fmul, or the negation of one.
    {"suits_arithmetic", 'b', query::suits_arithmetic},  // Arithmetic flushes no denormal of it that must be kept.
    // Of a constant.
    {"log2", 'w', query::log2},  // The highest bit that is set.
    {"is_power_of_two", 'b', query::is_power_of_two},
    {"is_low_mask", 'b', query::is_low_mask},  // The lowest bits: some, but not all.
    {"is_normal", 'b', query::is_normal},      // A float that is not zero, denormal, infinite or NaN.
    {"only_scales", 'b', query::only_scales},  // A float by which multiplying does not round.
});

}  // namespace kiln::opt::rules
