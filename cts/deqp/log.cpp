// Each case's part of the log is XML, but that of a crash stops anywhere, so no parser would take it.
#include "cts/deqp/log.h"

#include <algorithm>
#include <deque>

#include "frontend/source.h"

namespace kiln::cts {
namespace {

constexpr size_t kLinesShown = 12;
constexpr size_t kLongestLine = 400;

std::string unescape(std::string_view xml) {
  using Entity = std::pair<std::string_view, char>;
  constexpr Entity kEntities[] = {{"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}, {"&apos;", '\''}, {"&quot;", '"'}};
  std::string text;
  while (!xml.empty()) {
    const Entity* entity = std::ranges::find_if(kEntities, [&](const Entity& it) { return xml.starts_with(it.first); });
    const bool is_entity = entity != std::end(kEntities);
    text += is_entity ? entity->second : xml.front();
    xml.remove_prefix(is_entity ? entity->first.size() : 1);
  }
  return text;
}

/// Removes all up to the end of the first `mark`, or everything if there is none.
bool skip_past(std::string_view& text, std::string_view mark) {
  const size_t at = text.find(mark);
  text = at == std::string_view::npos ? "" : text.substr(at + mark.size());
  return at != std::string_view::npos;
}

}  // namespace

std::string logged_messages(std::string_view log, const std::string& name) {
  skip_past(log, "#beginTestCaseResult " + name + "\n");
  log = log.substr(0, log.find("\n#endTestCaseResult"));
  std::deque<std::string_view> lines;
  while (skip_past(log, "<Text>")) {
    for (std::string_view text = log.substr(0, log.find('<')); !text.empty();) {
      const std::string_view line = frontend::trim(frontend::take_line(text));
      if (!line.empty()) lines.push_back(line.substr(0, kLongestLine));
      if (lines.size() > kLinesShown) lines.pop_front();
    }
  }
  std::string shown;
  for (const std::string_view line : lines) shown += "log: " + unescape(line) + "\n";
  return shown;
}

}  // namespace kiln::cts
