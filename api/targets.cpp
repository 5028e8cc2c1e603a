#include "api/targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "api/spelling.h"
#include "ir/diagnostic.h"
#include "isa/amd/target.h"

namespace kiln::api {
namespace {

/// Each finds its own chips by name, and gives null for those of the others.
constexpr std::array kVendors{amd::find_target};

struct TargetNames {
  std::string_view name;  // The one that its vendor finds it by.
  std::string_view code_name;
  std::string_view product_name;  // Empty unless one product is what people build for.
  std::string_view products;
};

constexpr auto kTargets = std::to_array<TargetNames>({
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
    {"gfx1150", "strixpoint", "", "Radeon 880M and 890M, in Ryzen AI 9 and Z2 Extreme"},
    {"gfx1151", "strixhalo", "", "Radeon 8040S to 8060S, in Ryzen AI Max"},
    {"gfx1152", "krackan", "", "Radeon 840M and 860M, in Ryzen AI 5 and 7"},
    {"gfx1153", "krackan2", "", "Radeon 820M"},
    {"gfx1200", "navi44", "", "Radeon RX 9060"},
    {"gfx1201", "navi48", "", "Radeon RX 9070"},
});

std::vector<std::string_view> other_names(const TargetNames& target) {
  std::vector<std::string_view> names = {target.code_name, target.product_name};
  std::erase(names, "");
  return names;
}

}  // namespace

std::vector<std::string_view> target_names() {
  std::vector<std::string_view> names;
  for (const TargetNames& target : kTargets) {
    names.push_back(target.name);
    std::ranges::copy(other_names(target), std::back_inserter(names));
  }
  return names;
}

const isa::Target& find_target(std::string_view name) {
  const auto* target = std::ranges::find_if(kTargets, [&](const TargetNames& each) {
    return !name.empty() && (name == each.name || name == each.code_name || name == each.product_name);
  });
  if (target != kTargets.end()) return *find_chip(target->name);
  // No near name is suggested: the chip whose number is one digit away is another chip.
  bad_input(fmt::format("the target '{}' is not supported; choose from {}", name, join(target_names())));
}

std::string_view chip_name(std::string_view name) { return find_target(name).name(); }

bool has_wave_size(std::string_view name, uint32_t size) {
  return std::ranges::count(find_target(name).limits().wave_sizes, size) != 0;
}

const isa::Target* find_chip(std::string_view chip) {
  for (const auto find : kVendors) {
    if (const isa::Target* target = find(chip)) return target;
  }
  return nullptr;
}

std::vector<const isa::Target*> one_target_of_each_vendor() {
  std::vector<const isa::Target*> targets;
  for (const auto find : kVendors) {
    const auto is_its_own = [&](const TargetNames& each) { return find(each.name) != nullptr; };
    targets.push_back(find(std::ranges::find_if(kTargets, is_its_own)->name));
  }
  return targets;
}

std::vector<uint32_t> all_wave_sizes() {
  std::set<uint32_t> sizes;
  for (const TargetNames& target : kTargets) {
    for (const uint32_t size : find_chip(target.name)->limits().wave_sizes) sizes.insert(size);
  }
  return {sizes.begin(), sizes.end()};
}

std::string describe_targets() {
  const auto row = [](std::string_view name, std::string_view others, std::string_view products) {
    return fmt::format("{:9}{:20}{}\n", name, others, products);
  };
  std::string text = row("Target", "Other names", "Products");
  for (const TargetNames& target : kTargets) text += row(target.name, join(other_names(target)), target.products);
  return text;
}

}  // namespace kiln::api
