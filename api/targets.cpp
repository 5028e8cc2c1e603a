#include "api/targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "api/spelling.h"
#include "ir/diagnostic.h"
#include "isa/amd/encoding/chip.h"

namespace kiln::api {
namespace {

constexpr auto kTargets = std::to_array<Target>({
    {"gfx900", "vega10", "", "Radeon RX Vega 56 and 64"},
    {"gfx902", "raven", "", "The graphics of Ryzen 2000 and 3000"},
    {"gfx909", "raven2", "", "The graphics of Athlon 3000"},
    {"gfx90c", "renoir", "", "The graphics of Ryzen 4000 and 5000"},
    {"gfx1030", "navi21", "", "Radeon RX 6800, 6900 and 6950"},
    {"gfx1031", "navi22", "", "Radeon RX 6700 and 6750"},
    {"gfx1032", "navi23", "", "Radeon RX 6600 and 6650"},
    {"gfx1033", "vangogh", "steamdeck", "Steam Deck"},
    {"gfx1034", "navi24", "", "Radeon RX 6400 and 6500"},
    {"gfx1035", "rembrandt", "", "Radeon 660M and 680M, in Ryzen 6000"},
    {"gfx1036", "raphael", "", "The graphics of desktop Ryzen 7000"},
    {"gfx1100", "navi31", "", "Radeon RX 7900"},
    {"gfx1101", "navi32", "", "Radeon RX 7700 and 7800"},
    {"gfx1102", "navi33", "", "Radeon RX 7600"},
    {"gfx1103", "phoenix", "", "Radeon 740M, 760M and 780M"},
});

std::vector<std::string_view> other_names(const Target& target) {
  std::vector<std::string_view> names = {target.code_name, target.product_name};
  std::erase(names, "");
  return names;
}

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

std::vector<std::string_view> target_names() {
  std::vector<std::string_view> names;
  for (const Target& target : kTargets) {
    names.push_back(target.name);
    std::ranges::copy(other_names(target), std::back_inserter(names));
  }
  return names;
}

const enc::Chip& target_chip(std::string_view name) {
  const auto* target = std::ranges::find_if(kTargets, [&](const Target& each) {
    return !name.empty() && (name == each.name || name == each.code_name || name == each.product_name);
  });
  if (target != kTargets.end()) return *enc::find_chip(target->name);
  // No near name is suggested: the chip whose number is one digit away is another chip.
  bad_input(fmt::format("the target '{}' is not supported; choose from {}", name, join(target_names())));
}

std::string describe_targets() {
  const auto row = [](std::string_view name, std::string_view others, std::string_view products) {
    return fmt::format("{:9}{:20}{}\n", name, others, products);
  };
  std::string text = row("Target", "Other names", "Products");
  for (const Target& target : kTargets) text += row(target.name, join(other_names(target)), target.products);
  return text;
}

}  // namespace kiln::api
