#include "cli/report/limits.h"

#include <fmt/core.h>

#include "frontend/frontend.h"

namespace kiln::cli {
namespace {

constexpr BudgetKey kExecutedBudgetKeys[] = {
    {"max_executed_instructions", "executed_instructions", "executed instructions"},
    {"max_executed_cycles", "executed_cycles", "executed cycles"},
    {"max_executed_spills", "executed_spills", "executed spills"},
    {"max_executed_fills", "executed_fills", "executed fills"},
    {"max_executed_memory_bytes", "executed_memory_bytes", "bytes of memory traffic"},
    {"max_executed_lds_bytes", "executed_lds_bytes", "bytes of LDS traffic"},
};

/// The symbols of the stages before the rasteriser do not tell which shader runs there.
std::string name_of(const ExecutableFigures& executable) {
  const std::string_view symbol = object::symbol_name(executable.stage);
  const bool is_plain = executable.stage == object::HardwareStage::Ps || executable.stage == object::HardwareStage::Cs;
  return is_plain ? std::string(symbol) : fmt::format("the {} shader ({})", executable.shaders, symbol);
}

}  // namespace

Limit parse_run_limit(std::string_view text) {
  std::vector<BudgetKey> keys(kBudgetKeys.begin(), kBudgetKeys.end());
  keys.insert(keys.end(), std::begin(kExecutedBudgetKeys), std::end(kExecutedBudgetKeys));
  return parse_limit(text, keys);
}

void check_limits(std::span<const Limit> limits, std::span<const ExecutableFigures> executables,
                  const Outcome& outcome) {
  std::string messages;
  for (const ExecutableFigures& executable : executables) {
    for (const auto& [key, limit] : limits) {
      const uint64_t value = figure(executable, key.figure);
      if (key.is_minimum ? value >= limit : value <= limit) continue;
      messages +=
          fmt::format("{}{}: error: over budget on {}: {} has {} {}, and {} is {}", messages.empty() ? "" : "\n",
                      outcome.pipeline, outcome.target, name_of(executable), value, key.noun, key.name, limit);
    }
  }
  if (!messages.empty()) throw frontend::SourceError(messages);
}

void check_budget(const Budget& budget, std::span<const ExecutableFigures> executables, const Outcome& outcome) {
  std::vector<Limit> limits;
  for (size_t i = 0; i < kBudgetKeys.size(); ++i) {
    if (budget[i]) limits.push_back({kBudgetKeys[i], *budget[i]});
  }
  check_limits(limits, executables, outcome);
}

}  // namespace kiln::cli
