#include "cli/run/check/prints.h"

#include <fmt/printf.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <regex>

namespace kiln::cli::run::check {
namespace {

/// `flags` are printf's, with the width and the precision. A float that is printed as an integer gives its bits.
std::string format_scalar(const std::string& flags, char conversion, const PrintedArgument& argument, uint64_t bits) {
  const std::string format = "%" + flags + conversion;
  const int64_t as_signed = argument.is_wide ? static_cast<int64_t>(bits) : static_cast<int32_t>(bits);
  if (conversion == 'p') return fmt::format("{:#x}", bits);
  if (conversion == 'd' || conversion == 'i') return fmt::sprintf("%" + flags + "lld", as_signed);
  if (std::string_view("ouxX").find(conversion) != std::string_view::npos) return fmt::sprintf(format, bits);
  if (!argument.is_float) return fmt::sprintf(format, static_cast<double>(as_signed));
  const double value =
      argument.is_wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
  // The sign of a NaN is the host's.
  return fmt::sprintf(format, std::isnan(value) ? std::fabs(value) : value);
}

/// The argument says how many components there are and how wide, so `v3` and `l` are only skipped. What is no
/// conversion, or has no argument, stays as it is written.
std::string format_print(const PrintStatement& statement, std::span<const uint64_t> scalars) {
  static const std::regex conversion(
      R"(%%|%(?:v[2-4])?([-+ #0]{0,5}\d{0,2}(?:\.\d{1,2})?)(?:v[2-4])?(?:(u)l|l{0,2}([diouxXaAeEfFgGp])))");
  std::string text;
  auto rest = statement.format.begin();
  auto argument = statement.arguments.begin();
  for (std::smatch match; std::regex_search(rest, statement.format.end(), match, conversion); rest = match[0].second) {
    text += match.prefix();
    if (match[0] == "%%" || argument == statement.arguments.end()) {
      text += match[0] == "%%" ? "%" : match.str();
      continue;
    }
    const char letter = *match[match[2].matched ? 2 : 3].first;
    for (uint32_t n = 0; n < argument->components; ++n)
      text += (n != 0 ? ", " : "") + format_scalar(match[1], letter, *argument, scalars[n]);
    scalars = scalars.subspan(argument++->components);
  }
  text.append(rest, statement.format.end());
  return text.ends_with('\n') ? text : text + '\n';
}

}  // namespace

Prints read_prints(const Catalog& catalog, std::span<const uint64_t> report) {
  if (catalog.prints.empty()) return {};
  const auto statement_of = [&](uint64_t head) -> const PrintStatement& {
    return catalog.prints.at(head % (1U << kPrintStatementBits));
  };
  std::vector<std::span<const uint64_t>> records;
  for (auto rest = report.subspan(catalog.first_print_slot, kPrintSlots); !rest.empty() && rest[0] != 0;) {
    size_t size = 1;
    for (const PrintedArgument& argument : statement_of(rest[0]).arguments) size += argument.components;
    records.push_back(rest.first(size));
    rest = rest.subspan(size);
  }
  // Fragments of one pixel have the same number, so their values decide.
  std::ranges::sort(records, std::ranges::lexicographical_compare);
  records.resize(std::min<size_t>(records.size(), kMostPrints));

  Prints prints{.shown = records.size(), .total = report[kPrintCountSlot]};
  for (std::span<const uint64_t> record : records)
    prints.text += format_print(statement_of(record[0]), record.subspan(1));
  if (report[kPrintedSlotsSlot] > kPrintSlots && !records.empty())
    prints.bound = records.back()[0] >> kPrintStatementBits;
  return prints;
}

}  // namespace kiln::cli::run::check
