// Seeded random structured programs: every pass, in the pipeline's order, must keep them valid and their results equal.
// KILN_RANDOM_PROGRAMS sets how many there are.
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/validator.h"
#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using std::string;
using std::to_string;

/// Writes IR text much as the SPIR-V reader would: all state is in variables. Each is written before it is read.
class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  string program() {
    for (int n = 0; n < 3; ++n) add_scalar();
    const string pair = add_variable("32x2 2");
    const string array = add_variable("32 4");
    const string table = add_variable("32 8");
    text_ += repeated(2, "%pair# = vec %a, #\nstore_var #, %pair#" + pair + "\n") +
             repeated(4, "store_var #, %b" + array + "\n") + repeated(8, "store_var #, 3#" + table + "\n");
    statements(0, 4);
    string sum = "%a";
    for (const string& scalar : scalars_) sum = make("iadd " + make("imul " + sum + ", 31") + ", " + load(scalar));
    return fragment(declarations_ + text_ + "%out = xor " + sum + ", " + stored_value());
  }

 private:
  static constexpr const char* kPair = " variable=3";
  static constexpr const char* kArray = " variable=4";
  static constexpr const char* kTable = " variable=5";

  uint32_t below(size_t limit) { return random_() % limit; }
  string pick(const std::vector<string>& choices) { return choices[below(choices.size())]; }
  void line(const string& text) { text_ += text + "\n"; }

  string make(const string& instruction, const string& type = "") {
    const string name = "%v" + to_string(names_++);
    line(name + type + " = " + instruction);
    return name;
  }
  string make(const string& op, const string& first, const string& second) {
    return make(op + " " + first + ", " + second);
  }
  string add_variable(const string& type) {
    declarations_ += "variable " + to_string(variables_) + " " + type + "\n";
    return " variable=" + to_string(variables_++);
  }
  void add_scalar() {
    const string first = value();
    scalars_.push_back(add_variable("32"));
    store(scalars_.back(), first);
  }
  string load(const string& scalar) { return make("load_var 0" + scalar); }
  void store(const string& scalar, const string& data) { line("store_var 0, " + data + scalar); }

  string position(int size) {
    if (below(2) == 0) return to_string(below(size));
    return make("and", counters_.empty() || below(4) == 0 ? value() : load(pick(counters_)), to_string(size - 1));
  }

  string stored_value() {
    if (below(3) == 0) return make("load_var " + position(4) + kArray);
    if (below(3) == 0) return make("load_var " + position(8) + kTable);
    const string pair = make("load_var " + to_string(below(2)) + kPair, ":32x2");
    return make("extract " + pair + " component=" + to_string(below(2)));
  }

  string value() {
    const uint32_t kind = below(12);
    if (kind < 2 || scalars_.empty()) return pick({"%a", "%b", "%u", "0", "1", "5"});
    if (kind < 3 && variables_ > 5) return stored_value();
    if (kind < 5 && !counters_.empty()) return load(pick(counters_));
    if (kind < 9) return load(pick(scalars_));
    const string op = pick({"iadd", "xor", "isub", "umin"});
    const string first = value();
    return make(op, first, value());
  }

  string condition() {
    if (below(4) == 0) return pick({"%p", "%q", "%k", "%k", "true"});
    const string bits = make("and", value(), "3");
    return make("ult", bits, to_string(1 + below(3)));
  }

  /// The variables that a block declares are temporaries, which nothing after it reads.
  void block(int depth, bool may_jump) {
    const size_t outer_scalars = scalars_.size();
    statements(depth + 1, below(depth < 2 ? 4 : 3));
    if (may_jump && !labels_.empty() && below(3) == 0)
      line("break " + (below(2) == 0 ? labels_.back() : pick(labels_)));
    scalars_.resize(outer_scalars);
  }

  void statements(int depth, uint32_t count) {
    for (uint32_t n = 0; n < count; ++n) {
      const uint32_t kind = below(depth < 5 ? 16 : 7);
      if (kind < 7) {
        simple_statement(kind);
      } else if (kind < 12) {
        branch(depth);
      } else if (kind < 14 || counters_.size() > 1) {
        scope(depth, "plain");
      } else {
        loop(depth);
      }
    }
  }

  void simple_statement(uint32_t kind) {
    const string data = value();
    if (kind == 0) {
      add_scalar();
    } else if (kind == 1) {
      line("store_var " + position(4) + ", " + data + kArray);
    } else if (kind == 2) {
      const string pair = make("vec", data, value());
      line("store_var " + to_string(below(2)) + ", " + pair + kPair);
    } else if (kind == 3 && below(2) == 0) {
      line(below(4) == 0 ? "terminate " + make("ieq", data, "7") : "atomic_buffer %ssbo, 0, " + data);
    } else {
      store(pick(scalars_), data);
    }
  }

  string hint() { return pick({" hint=always", " hint=never", "", "", "", "", "", ""}); }

  void branch(int depth) {
    const string test = condition();
    line("if " + test + hint() + " {");
    block(depth, true);
    if (below(2) == 0) {
      line("} else {");
      block(depth, true);
    }
    line("}");
  }

  void open(const string& keyword, const string& fields) {
    labels_.push_back("@l" + to_string(names_++));
    line(keyword + " " + labels_.back() + fields + " {");
  }

  void close(const string& escaping) {
    labels_.pop_back();
    line("}");
    if (below(3) != 0) return;
    const string escaped = make("escape " + escaping);
    store(pick(scalars_), escaped);
  }

  void scope(int depth, const string& kind) {
    open("scope", " kind=" + kind);
    const string escaping = make("iadd", value(), "1");
    for (uint32_t n = below(3); n > 0; --n) branch(depth + 1);
    block(depth, below(4) == 0);
    close(escaping);
  }

  void loop(int depth) {
    const string counter = add_variable("32");
    const string limit = below(2) == 0 ? to_string(below(4)) : make("and", value(), "3");
    const bool tests_first = below(3) != 0;
    const auto test = [&] { line("if " + make("uge", load(counter), limit) + " {\nbreak\n}"); };
    store(counter, "0");
    open("loop", hint());
    counters_.push_back(counter);
    const string escaping = make("iadd", value(), "1");
    if (tests_first) test();
    scope(depth, "loop_body");
    store(counter, make("iadd", load(counter), "1"));
    if (!tests_first) test();
    counters_.pop_back();
    close(escaping);
  }

  std::mt19937 random_;
  string declarations_;
  string text_;
  uint32_t names_ = 0;
  uint32_t variables_ = 0;
  std::vector<string> scalars_;
  std::vector<string> counters_;
  std::vector<string> labels_;
};

TEST(RandomPrograms, KeepTheirMeaningThroughEveryPass) {
  const char* wanted = std::getenv("KILN_RANDOM_PROGRAMS");
  const int programs = wanted != nullptr ? std::atoi(wanted) : 200;
  const std::array passes{variables_to_ssa, scalarize_phis, loop_last_continue, unroll,   variables_to_ssa,
                          small_arrays,     if_to_select,   algebraic,          dead_code};
  std::array<int, passes.size()> fired{};
  ir::Workspace workspace;
  for (int seed = 0; seed < programs; ++seed) {
    ir::Shader shader = ir::parse(Generator(seed).program());
    ASSERT_EQ(ir::validate(shader), std::nullopt) << ir::print(shader);
    Context context{.workspace = workspace, .options = {.costs = test_costs()}, .scalar_phis = seed % 2 == 0};
    for (size_t n = 0; n < passes.size(); ++n) {
      const ir::Shader before = shader;
      if (!passes[n](shader, context)) continue;
      ++fired[n];
      ASSERT_EQ(ir::validate(shader), std::nullopt) << "seed " << seed << ", pass " << n << "\n" << ir::print(before);
      expect_same_behaviour(before, shader, {.fills = {Fill::SmallIntegers}});
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", pass " << n;
    }
  }
  for (size_t n = 0; n < passes.size(); ++n) EXPECT_GT(fired[n], 0) << "pass " << n << " never had work";
}

}  // namespace
}  // namespace kiln::opt::test
