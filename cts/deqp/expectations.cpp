#include "cts/deqp/expectations.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

/// deqp-runner's results.csv is a baseline too, and has these.
constexpr std::string_view kStatusesOfNoFailure[] = {"Pass",
                                                     "Skip",
                                                     "Warn",
                                                     "Flake",
                                                     "KnownFlake",
                                                     "UnexpectedPass",
                                                     "UnexpectedImprovement(Pass)",
                                                     "UnexpectedImprovement(Skip)"};

/// Nothing if the status is not that of a failure.
std::optional<KnownFailure> parse_status(std::string_view status, const std::string& place) {
  if (const auto* name = std::ranges::find(kFailureNames, status); name != std::end(kFailureNames))
    return KnownFailure{*name, static_cast<Failure>(name - kFailureNames)};
  if (status == "ExpectedFail") return KnownFailure{std::string(status)};
  if (std::ranges::count(kStatusesOfNoFailure, status) != 0) return std::nullopt;
  bad_input(fmt::format("{}: expected NAME,STATUS with a status such as Fail, Crash or Timeout", place));
}

std::string_view take_field(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find(','));
  line.remove_prefix(std::min(field.size() + 1, line.size()));
  return frontend::trim(field);
}

}  // namespace

std::map<std::string, KnownFailure> read_baseline(const std::vector<std::string>& files) {
  std::map<std::string, KnownFailure> baseline;
  for (const std::string& file : files) {
    const std::string contents = frontend::read_text(file);
    std::string_view text = contents;
    std::string_view comment;  // Its first line.
    bool is_in_comment = false;
    for (size_t number = 1; !text.empty(); ++number) {
      std::string_view line = frontend::trim(frontend::take_line(text));
      const bool was_in_comment = std::exchange(is_in_comment, line.starts_with('#'));
      if (line.empty() || (is_in_comment && !was_in_comment)) comment = frontend::trim(line.substr(is_in_comment));
      if (line.empty() || is_in_comment) continue;
      const std::string name(take_field(line));
      std::optional<KnownFailure> known = parse_status(take_field(line), fmt::format("{}:{}", file, number));
      if (known && !comment.empty()) known->reason += fmt::format(": {}", comment);
      if (known) baseline.insert_or_assign(name, *known);
    }
  }
  return baseline;
}

std::vector<std::string> find_skips(const std::vector<std::string>& files, std::span<const Case> cases) {
  std::vector<std::string> places(cases.size());
  for (const std::string& file : files) {
    const std::string text = frontend::read_text(file);
    for (const auto& [entry, line] : list_entries(text)) {
      const RE2 expression(std::string(entry), RE2::Quiet);
      const std::string place = fmt::format("{}:{}", file, line);
      if (!expression.ok()) bad_input(fmt::format("{}: this is no regular expression: {}", place, expression.error()));
      for (size_t i = 0; i < cases.size(); ++i) {
        if (places[i].empty() && RE2::PartialMatch(cases[i].name, expression)) places[i] = place;
      }
    }
  }
  return places;
}

}  // namespace kiln::cts
