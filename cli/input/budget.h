// Limits on a pipeline's figures, beyond which its build fails.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace kiln::cli {

struct BudgetKey {
  std::string_view name;
  std::string_view figure;  // Its key in the statistics.
  std::string_view noun;
  bool is_minimum = false;
};

inline constexpr std::array<BudgetKey, 8> kBudgetKeys = {{{"max_vgprs", "vgprs", "VGPRs"},
                                                          {"max_sgprs", "sgprs", "SGPRs"},
                                                          {"min_waves", "max_waves", "waves on a SIMD", true},
                                                          {"max_spills", "spills", "spills"},
                                                          {"max_scratch_bytes", "scratch_bytes", "bytes of scratch"},
                                                          {"max_lds_bytes", "lds_bytes", "bytes of LDS"},
                                                          {"max_instructions", "instructions", "instructions"},
                                                          {"max_cycles", "cycles", "cycles"}}};

/// In the order of kBudgetKeys.
using Budget = std::array<std::optional<uint64_t>, kBudgetKeys.size()>;

struct Limit {
  BudgetKey key;
  uint64_t value = 0;
};

/// From `KEY=NUMBER`, with one of these keys. Throws Error.
Limit parse_limit(std::string_view text, std::span<const BudgetKey> keys);

/// Sets the limit that `KEY=NUMBER` gives. Throws Error.
void parse_limit(std::string_view text, Budget& budget);

}  // namespace kiln::cli
