#include "cts/harness/junit.h"

#include <fmt/core.h>

namespace kiln::cts {
namespace {

/// A driver may print any bytes, and XML takes only some.
std::string escape(std::string_view text) {
  std::string xml;
  for (const unsigned char character : text) {
    if (std::string_view("<>&\"").find(static_cast<char>(character)) != std::string_view::npos || character > '~') {
      xml += fmt::format("&#{};", static_cast<int>(character));
    } else {
      xml += character >= ' ' || character == '\n' ? static_cast<char>(character) : ' ';
    }
  }
  return xml;
}

std::string summarise(const Outcome& outcome, const std::optional<KnownFailure>& known, bool is_surprise) {
  if (known && !is_surprise) return "known failure: " + known->reason;
  if (known && outcome.verdict != Verdict::Fail) return "did not fail, but is a known failure: " + known->reason;
  return outcome.message.substr(0, outcome.message.find('\n'));
}

}  // namespace

std::string junit(const Report& report, char separator) {
  std::string body;
  size_t failures = 0;
  size_t skipped = 0;
  for (size_t i = 0; i < report.cases().size(); ++i) {
    const Outcome& outcome = report.outcomes()[i];
    const std::string_view name = report.cases()[i].name;
    const size_t cut = name.rfind(separator);
    const std::string_view group = cut == std::string_view::npos ? "" : name.substr(0, cut);
    const std::string summary = escape(summarise(outcome, report.known_failure(i), report.is_surprise(i)));
    body += fmt::format(R"(  <testcase classname="{}" name="{}" time="{:.3f}">)", escape(group),
                        escape(name.substr(cut + 1)), outcome.seconds);
    if (report.is_surprise(i)) {
      ++failures;
      body += fmt::format(R"(<failure message="{}">{}</failure>)", summary, escape(outcome.message));
    } else if (outcome.verdict != Verdict::Pass) {
      ++skipped;
      body += fmt::format(R"(<skipped message="{}"/>)", summary);
    }
    body += "</testcase>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"kiln-cts\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n{}</testsuite>\n",
      report.cases().size(), failures, skipped, body);
}

}  // namespace kiln::cts
