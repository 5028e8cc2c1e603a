// The file has a line of JSON for the circumstances, and then one for each case.
#include "cts/deqp/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

using Json = nlohmann::json;

constexpr const char* kHeading = "kiln-cts run";

/// A driver may print any bytes.
std::string as_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

template <typename Enumeration>
Enumeration by_name(std::span<const char* const> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::out_of_range(name);
  return static_cast<Enumeration>(found - names.begin());
}

}  // namespace

Journal::Journal(std::string path, const Circumstances& circumstances) : path_(std::move(path)) {
  const std::string text = std::filesystem::exists(path_) ? frontend::read_file(path_) : "";
  if (!text.empty()) read(text, circumstances);
  file_.open(path_, std::ios::app);
  if (text.empty()) append(as_line({{kHeading, circumstances}}));
  if (!text.empty() && !text.ends_with('\n')) append("\n");
}

void Journal::read(std::string_view text, const Circumstances& circumstances) {
  const Json heading = Json::parse(frontend::take_line(text), nullptr, false);
  if (!heading.contains(kHeading)) bad_input(path_ + " is not a file that --resume wrote; name a new one");
  const Json now = Json::parse(as_line(circumstances));
  if (const Json changes = Json::diff(heading[kHeading], now); !changes.empty()) {
    const Json::json_pointer changed(changes[0]["path"].get<std::string>());
    bad_input(fmt::format("{}: {} has changed since this run began; remove the file to start again", path_,
                          changed.empty() ? "the file" : changed.back()));
  }
  while (!text.empty()) {
    try {
      const Json line = Json::parse(frontend::take_line(text));
      const Outcome outcome = {.verdict = by_name<Verdict>(kVerdictNames, line.at("verdict")),
                               .message = line.at("message"),
                               .seconds = line.at("seconds"),
                               .failure = by_name<Failure>(kFailureNames, line.value("failure", "Fail"))};
      earlier_.insert_or_assign(line.at("case"), outcome);
    } catch (const std::exception&) {
      continue;  // The interruption cut this line short, so its case runs again.
    }
  }
}

const Outcome* Journal::find(const std::string& name) const {
  const auto found = earlier_.find(name);
  return found == earlier_.end() ? nullptr : &found->second;
}

void Journal::add(const std::string& name, const Outcome& outcome) {
  Json line = {{"case", name},
               {"verdict", kVerdictNames[static_cast<size_t>(outcome.verdict)]},
               {"message", outcome.message},
               {"seconds", outcome.seconds}};
  if (outcome.verdict == Verdict::Fail) line["failure"] = kFailureNames[static_cast<size_t>(outcome.failure)];
  append(as_line(line));
}

void Journal::append(const std::string& text) {
  if (!(file_ << text << std::flush)) bad_input("cannot write " + path_);
}

}  // namespace kiln::cts
