#include "api/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "api/passes.h"
#include "api/spelling.h"
#include "api/targets.h"
#include "ir/diagnostic.h"
#include "isa/target.h"

namespace kiln::api {
namespace {

uint32_t positive_number(std::string_view option, std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number == 0) {
    bad_input(fmt::format("{} takes a positive number, not '{}'", option, text));
  }
  return number;
}

void set_level(Options& options, std::string_view level) {
  if (level.size() > 1 || level.find_first_not_of("0123s") != std::string_view::npos) {
    bad_input(fmt::format("-O{} is no optimisation level; -O0 turns optimisation off", level));
  }
  options.optimize = level != "0";
}

using Text = std::string_view;

constexpr std::array<OptionSpelling, 12> kSpellings = {{
    {"--target", "CHIP", "The chip to compile for (default gfx1030); `kiln targets` lists them",
     [](Options& options, Text value) { options.target = value; }},
    {"--wave", "32|64", "The wave size (default: Kiln chooses)",
     [](Options& options, Text value) { options.wave_size = positive_number("--wave", value); }},
    {"--max-vgprs", "N", "Use at most N vector registers, and spill the rest",
     [](Options& options, Text value) { options.max_vgprs = positive_number("--max-vgprs", value); }},
    {"--max-sgprs", "N", "Use at most N scalar registers, and spill the rest",
     [](Options& options, Text value) { options.max_sgprs = positive_number("--max-sgprs", value); }},
    {"--force-spill", "", "Spill all that can be, whatever the pressure",
     [](Options& options, Text) { options.force_spill = true; }},
    {"-O", "LEVEL", "-O0 runs only the lowerings; other levels optimise, as the default does", set_level},
    {"--search", "", "Try several unrolling, scheduling and register budgets, and keep the best code",
     [](Options& options, Text) { options.search = true; }},
    {"-g", "", "Keep source lines, as DWARF or as comments in assembly; the code is the same",
     [](Options& options, Text) { options.debug_info = true; }},
    {"--disable-pass", "PASS", "Leave out an optimisation",
     [](Options& options, Text value) { options.disabled_passes.emplace_back(value); }},
    {"--dump-ir", "PASS|all", "Print the IR after a pass",
     [](Options& options, Text value) { options.dumped_passes.emplace_back(value); }},
    {"--time-passes", "", "Print the time that each pass took",
     [](Options& options, Text) { options.time_passes = true; }},
    {"--check", "", "Validate the IR after each pass, and check the register allocation",
     [](Options& options, Text) { options.check = true; }},
}};

std::string_view take_word(std::string_view& text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kSpace));
  text.remove_prefix(word.size());
  return word;
}

/// Applies `word`, taking its value from `rest` if it has none attached.
void apply_word(Options& options, std::string_view word, std::string_view& rest) {
  const bool is_long = word.starts_with("--");
  const std::string_view name = word.substr(0, is_long ? word.find('=') : 2);
  const auto* spelling = std::ranges::find(kSpellings, name, &OptionSpelling::name);
  if (spelling == kSpellings.end()) bad_input(unknown_name("option", word, names_of(kSpellings)));

  std::string_view value = word.substr(std::min(word.size(), name.size() + (is_long ? 1 : 0)));
  if (spelling->value_name.empty()) {
    if (word != name) bad_input(fmt::format("{} takes no value", name));
  } else if (is_long) {
    if (word == name) value = take_word(rest);
    if (value.empty()) bad_input(fmt::format("{} needs a value: {}", name, spelling->value_name));
  }
  spelling->apply(options, value);
}

void check_limit(std::string_view option, uint32_t value, uint32_t limit, std::string_view chip) {
  if (value > limit) bad_input(fmt::format("{} is {}, but a wave on {} has only {}", option, value, chip, limit));
}

std::string one_of(std::span<const uint32_t> numbers) {
  std::string text;
  for (const uint32_t number : numbers) text += fmt::format("{}{}", text.empty() ? "" : " or ", number);
  return text;
}

void check_wave_size(uint32_t size, const isa::Target& target) {
  const std::span<const uint32_t> own = target.limits().wave_sizes;
  if (size == 0 || std::ranges::count(own, size) != 0) return;
  const std::vector<uint32_t> all = all_wave_sizes();
  if (std::ranges::count(all, size) == 0) bad_input(fmt::format("--wave takes {}, not {}", one_of(all), size));
  bad_input(fmt::format("{} has only --wave {}", target.name(), one_of(own)));
}

}  // namespace

isa::CodeOptions code_options(const Options& options) {
  return {options.wave_size, options.max_vgprs, options.max_sgprs, options.force_spill, options.debug_info};
}

std::span<const OptionSpelling> option_spellings() { return kSpellings; }

Options parse_options(std::string_view text) {
  Options options;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) apply_word(options, word, text);
  check_options(options);
  return options;
}

void check_options(const Options& options) {
  const isa::Target& target = find_target(options.target);
  check_wave_size(options.wave_size, target);
  check_limit("--max-vgprs", options.max_vgprs, target.limits().vector_registers, target.name());
  check_limit("--max-sgprs", options.max_sgprs, target.limits().scalar_registers, target.name());
  for (const std::string& name : options.dumped_passes) {
    if (name != "all") find_pass(name);
  }
  for (const std::string& name : options.disabled_passes) {
    if (!find_pass(name).optional) bad_input(fmt::format("the pass '{}' is a lowering, and cannot be disabled", name));
  }
}

}  // namespace kiln::api
