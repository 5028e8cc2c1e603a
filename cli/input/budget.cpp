#include "cli/input/budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "api/spelling.h"
#include "ir/diagnostic.h"

namespace kiln::cli {

Limit parse_limit(std::string_view text, std::span<const BudgetKey> keys) {
  const std::string_view name = text.substr(0, text.find('='));
  const auto key = std::ranges::find(keys, name, &BudgetKey::name);
  if (key == keys.end()) bad_input(api::unknown_name("budget", name, api::names_of(keys)));
  const std::string_view digits = text.substr(std::min(name.size() + 1, text.size()));
  uint64_t limit = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), limit);
  if (error != std::errc() || end != digits.data() + digits.size()) {
    bad_input(fmt::format("--budget takes a key and a number, as in max_vgprs=64, not '{}'", text));
  }
  return {*key, limit};
}

void parse_limit(std::string_view text, Budget& budget) {
  if (text.starts_with("max_executed_")) bad_input("only `kiln run` takes a budget for what is executed");
  const Limit limit = parse_limit(text, kBudgetKeys);
  const auto* key = std::ranges::find(kBudgetKeys, limit.key.name, &BudgetKey::name);
  budget[static_cast<size_t>(key - kBudgetKeys.begin())] = limit.value;
}

}  // namespace kiln::cli
