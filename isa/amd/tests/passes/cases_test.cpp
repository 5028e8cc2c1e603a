// Runs each case of the `.test` files beside this one as a test of its own. docs/internals/machine.md has their format.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>

#include "ir/diagnostic.h"
#include "isa/amd/tests/passes/select_text.h"

namespace kiln::amd::test {
namespace {

using Lines = std::vector<std::string>;

struct Expectation {
  std::string kind;  // check:, next:, not:, error: or unchanged.
  std::string pattern;
};

struct Case {
  std::string file;
  int line = 0;
  std::string name;
  Lines passes;
  std::string heading;  // The `machine` or `low` line.
  std::string body;
  std::vector<Expectation> expectations;

  [[nodiscard]] bool expects(std::string_view kind) const {
    return std::ranges::count(expectations, kind, &Expectation::kind) != 0;
  }
};

Lines split(const std::string& text, char separator) {
  Lines parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

/// What stands before the first case is the start of every case.
void read_cases(const std::filesystem::path& path, std::vector<Case>& cases) {
  Case defaults{.file = path.string()};
  Case* current = &defaults;
  std::ifstream file(path);
  int number = 0;
  for (std::string line; ++number, std::getline(file, line);) {
    const size_t start = std::min(line.find_first_not_of(' '), line.size());
    const size_t end = std::min(line.find(' ', start), line.size());
    const std::string word = line.substr(start, end - start);
    const std::string rest = line.substr(std::min(line.find_first_not_of(' ', end), line.size()));
    if (word == "===") {
      current = &cases.emplace_back(defaults);
      current->line = number;
      current->name = rest;
    } else if (word == "run:") {
      current->passes = split(rest, ' ');
    } else if (start == 0 && (word == "machine" || word == "low")) {
      current->heading = line;
    } else if (word == "check:" || word == "not:" || word == "error:" || word == "unchanged" ||
               (word == "next:" && start == 0)) {  // An indented `next:` is a move on an edge.
      current->expectations.push_back({word, rest});
    } else if (!word.starts_with('#') && !word.empty()) {
      current->body += line + "\n";
    }
  }
}

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = [] {
    std::set<std::filesystem::path> paths;
    for (const auto& entry : std::filesystem::directory_iterator(KILN_PASS_CASES)) {
      if (entry.path().extension() == ".test") paths.insert(entry.path());
    }
    std::vector<Case> found;
    for (const std::filesystem::path& path : paths) read_cases(path, found);
    return found;
  }();
  return cases;
}

/// `*` stands for any text, and `$` at the end for the end of the line.
bool matches(const std::string& line, const std::string& pattern) {
  const std::string text = line + "$";
  size_t at = 0;
  for (const std::string& piece : split(pattern, '*')) {
    at = text.find(piece, at);
    if (at == std::string::npos) return false;
    at += piece.size();
  }
  return true;
}

/// The first expectation that the lines do not meet, or nothing.
std::string find_unmet(const Lines& lines, const std::vector<Expectation>& expectations) {
  auto next = lines.begin();
  Lines forbidden;  // Up to the next line that is matched.
  const auto find_forbidden = [&](Lines::const_iterator end) -> std::string {
    for (const std::string& pattern : std::exchange(forbidden, {})) {
      if (std::any_of(next, end, [&](const std::string& line) { return matches(line, pattern); }))
        return "not: " + pattern;
    }
    return "";
  };
  for (const Expectation& expected : expectations) {
    if (expected.kind == "not:") forbidden.push_back(expected.pattern);
    if (expected.kind != "check:" && expected.kind != "next:") continue;
    const auto found =
        std::find_if(next, lines.end(), [&](const std::string& line) { return matches(line, expected.pattern); });
    if (found == lines.end() || (expected.kind == "next:" && found != next))
      return expected.kind + " " + expected.pattern;
    if (const std::string unmet = find_forbidden(found); !unmet.empty()) return unmet;
    next = found + 1;
  }
  return find_forbidden(lines.end());
}

/// Returns the passes that are still to run.
Lines load(const Case& test, MachineState& state) {
  if (!test.heading.starts_with("low")) {
    parse_machine(test.heading + "\n" + test.body, state);
    return test.passes;
  }
  const Lines words = split(test.heading, ' ');
  const enc::Chip* chip = enc::find_chip(words.at(1));
  if (chip == nullptr || test.passes.at(0) != "select")
    bad_input("Low IR needs a chip, and `select` as its first pass");
  select_text(test.body, *chip, words.back() == "wave32" ? 32 : 64, state);
  Lines passes = test.passes;
  passes[0] = "liveness";
  return passes;
}

/// Without the first line, since a pass may change the settings.
std::string code_of(const MachineState& state) {
  const std::string text = print(state);
  return text.substr(text.find('\n'));
}

class CaseTest : public testing::Test {
 public:
  explicit CaseTest(const Case& test) : test_(test) {}

  void TestBody() override {
    SCOPED_TRACE(test_.file + ":" + std::to_string(test_.line));
    ASSERT_FALSE(test_.expectations.empty()) << "the case expects nothing";
    MachineState state;
    std::string before;
    try {
      const Lines passes = load(test_, state);
      before = code_of(state);
      for (const std::string& pass : passes) run_machine_pass(pass, state);
    } catch (const Error& error) {
      ASSERT_TRUE(test_.expects("error:") && error.kind() != ErrorKind::Internal) << error.what();
      EXPECT_PRED2(matches, error.what(), test_.expectations.back().pattern);
      return;
    }
    const std::string output = print(state);
    ASSERT_FALSE(test_.expects("error:")) << "it was not refused:\n" << output;
    EXPECT_EQ(find_unmet(split(output, '\n'), test_.expectations), "") << output;
    EXPECT_TRUE(!test_.expects("unchanged") || code_of(state) == before) << "it has changed:\n" << output;
    if (test_.heading.starts_with("low")) return;
    parse_machine(output, state);
    EXPECT_EQ(print(state), output);
  }

 private:
  const Case& test_;
};

const bool kRegistered = [] {
  for (const Case& test : all_cases()) {
    std::string name = test.name;
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    testing::RegisterTest(std::filesystem::path(test.file).stem().c_str(), name.c_str(), nullptr, nullptr,
                          test.file.c_str(), test.line, [&test]() -> CaseTest* { return new CaseTest(test); });
  }
  return true;
}();

TEST(PassCases, EveryPassHasOneThatFiresAndANearMiss) {
  for (const MachinePass& pass : machine_passes()) {
    bool fires = false;
    bool misses = false;
    for (const Case& test : all_cases()) {
      if (test.passes != Lines{std::string(pass.name)}) continue;
      fires |= test.expects("check:");
      misses |= test.expects("unchanged") || test.expects("not:");
    }
    EXPECT_TRUE(fires && misses) << pass.name;
  }
}

TEST(PassCases, ExpectationsCanFail) {
  const Lines lines{"one a", "two b", "three c"};
  EXPECT_EQ(find_unmet(lines, {{"not:", "three"}, {"check:", "t*b$"}, {"next:", "three"}, {"not:", "one"}}), "");
  EXPECT_EQ(find_unmet(lines, {{"check:", "two"}, {"check:", "one"}}), "check: one");
  EXPECT_EQ(find_unmet(lines, {{"check:", "one"}, {"next:", "three"}}), "next: three");
  EXPECT_EQ(find_unmet(lines, {{"check:", "one"}, {"not:", "two"}, {"check:", "three"}}), "not: two");
  EXPECT_EQ(find_unmet(lines, {{"not:", "c$"}}), "not: c$");
  EXPECT_EQ(find_unmet(lines, {{"check:", "one$"}}), "check: one$");
}

TEST(MachineText, TakesAByteOrderMarkAndCarriageReturns) {
  const auto read = [](std::string_view text) { return run_machine_passes(text, {}, enc::kGfx1030, 64); };
  EXPECT_EQ(read("\xef\xbb\xbf; A comment\r\nmachine flat\r\n\r\n\tv0 = v_mov_b32 1\r\n"),
            read("machine flat\nv0 = v_mov_b32 1"));
}

}  // namespace
}  // namespace kiln::amd::test
