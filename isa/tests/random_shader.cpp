// Each function has variables v0... that start divergent, s0... that start uniform, and booleans b0... and c0...
// likewise. Loops count their trips before anything can skip that, and indices, shifts and divisors are kept in range.
#include "isa/tests/random_shader.h"

#include <random>
#include <string_view>
#include <vector>

namespace kiln::isa::test {
namespace {

using Patterns = std::vector<std::string_view>;

// In a pattern, `$` and a letter stand for something random; see Generator::expand().
const Patterns kUniformLeaves{"$s", "$s", "$s", "$k", "u"};
const Patterns kLeaves{
    "$v", "$v", "$v", "$v", "$s", "$k", "i", "d[i * 4 + $4]", "a[$v % 6]", "own[i * 4 + $4]", "inputs[i + $4]"};
const Patterns kNumbers{"($e + $e)",
                        "($e - $e)",
                        "($e * $e)",
                        "($e ^ $e)",
                        "($e ^ $e)",
                        "($e + $e)",
                        "($e & $e)",
                        "($e | $e)",
                        "~$e",
                        "($e << ($e & 31))",
                        "($e >> $4)",
                        "uint(int($e) >> ($e & 31))",
                        "min($e, $e)",
                        "uint(max(int($e), int($e)))",
                        "($t ? $e : $e)",
                        "uint($t)",
                        "($e / ($e | 1))",
                        "($e % 7u)",
                        "inputs[$e & 255]",
                        "uint(bitCount($e))",
                        "bitfieldExtract($e, $4, 9)",
                        "table[$e % 9]",
                        "uint(float($e & 255) * float($e & 63))",
                        "uint(findMSB($e))",
                        "uint($w >> ($e & 63))",
                        "uint(int64_t($w) >> ($e & 63))",
                        "uint($h)",
                        "uint(int16_t($h))",
                        "uint(uint8_t($e) * uint8_t($e))",
                        "uint(int8_t($e) >> $4)"};
const Patterns kWide{
    "pack64(uvec2($e, $e))", "uint64_t($e)", "uint64_t(int($e))", "($w + $w)", "($w - $w)", "($w * $w)",
    "($w << ($e & 63))",     "min($w, $w)",  "($t ? $w : $w)"};
const Patterns kNarrow{"uint16_t($e)", "uint16_t($e >> 16)", "($h + $h)",           "($h * $h)",
                       "($h >> $4)",   "max($h, $h)",        "($h - uint16_t($k))", "($t ? $h : $h)"};
const Patterns kTests{"($w < $w)",
                      "(int16_t($h) < int16_t($h))",
                      "($e < $e)",
                      "(int($e) >= int($e))",
                      "(($e & 4) == 0)",
                      "($e % 3 != 0)",
                      "$b",
                      "$b",
                      "!$b",
                      "($t && $t)",
                      "($t || $t)",
                      "($t != $t)",
                      "(float($e & 15) > 6.5)",
                      "($t ? $t : $t)"};
const Patterns kRareTests{"$T", "$D", "$U", "($D && $T)", "($T && $T)", "(i == $4)", "(i >= 64)", "(i < 32)"};
const Patterns kSimple{"$v += $E;",
                       "$v ^= $E;",
                       "$v = $v * 3 + $E;",
                       "$v = $E;",
                       "$s += $S;",
                       "$s = $s * 5 + $S;",
                       "b$4 = $T;",
                       "b$4 = $D;",
                       "c$4 = $U;",
                       "d[i * 4 + $4] += $E;",
                       "a[$E % 6] = $E;",
                       "swap(v0, v1);",
                       "swap(s0, s1);",
                       "swap(v2, v0);",
                       "own[i * 4 + $4] = $E;",
                       "own[i * 4 + ($v & 3)] += $E;",
                       "{ d[i * 4 + $4] = $E; d[i * 4 + $4] ^= $E; d[i * 4 + $4] = $v; }",
                       "{ own[i * 4 + $4] = $v; $v += own[i * 4 + $4]; own[i * 4 + $4] = $s; }",
                       "atomicAdd(d[288 + $4], $E);",
                       "{ bool t = b0; b0 = b1; b1 = t; }"};
const Patterns kIfs{"if ($T) {$B}",
                    "if ($D) {$B} else {$B}",
                    "if ($U) {$B} else {$B}",
                    "if ($R) {$B}",
                    "[[dont_flatten]] if ($T) {$B} else {$B}",
                    "[[dont_flatten]] if ($U) {$B}"};
const Patterns kLoops{
    "for (uint n = 0; n < $E % 4; ++n) { $v += n; $B}", "for (uint n = 0; n <= ($S & 3); ++n) { $s ^= n; $B}",
    "for (uint n = 0; n < 3; ++n, $v += $E) {$B}", "{ uint n = 0; do { ++n; $B} while (n < 4 && $T); $v += n; }",
    "{ uint n = 0; while (true) { if (++n > 3) break; $B} $s += n; }"};
const Patterns kSwitches{"switch ($E % 5) { case 1: $C case 3: $C default: $C case 0: $C}",
                         "switch ($S & 3) { case 2: $C case 0: case 1: $C}"};

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  std::string shader() {
    std::string text = R"(
      const uint table[9] = {3, 1, 4, 15, 92, 653, 5897, 93238, 462643};
      shared uint own[288];
      void swap(inout uint a, inout uint b) { uint t = a; a = b; b = t; }
    )";
    for (const uint32_t helpers = below(3); functions_ < helpers;) text += function(3, 3, 6);
    const uint32_t vectors = below(4) == 0 ? 20 + below(30) : 3 + below(6);
    const uint32_t scalars = below(4) == 0 ? 20 + below(30) : 3 + below(4);
    text += function(vectors, scalars, 10 + static_cast<int>(below(40)));
    return text + "void main() { for (uint n = 0; n < 4; ++n) own[i * 4 + n] = n;\nuint r = f" +
           std::to_string(functions_ - 1) +
           "(inputs[i + 8], u); if (r % 16 == 0) return; d[i * 4] ^= r + own[i * 4 + r % 4]; }\n";
  }

 private:
  struct Place {
    uint32_t depth = 0;
    uint32_t loops = 0;
    bool can_break = false;
    bool uniform = false;  // Of expressions: they read only what started uniform.
  };

  uint32_t below(size_t limit) { return random_() % limit; }
  std::string number(size_t limit) { return std::to_string(below(limit)); }
  std::string pick(const Patterns& patterns, Place place) { return fill(patterns[below(patterns.size())], place); }

  std::string fill(std::string_view pattern, Place place) {
    std::string text;
    for (size_t at = 0; at < pattern.size(); ++at)
      text += pattern[at] == '$' ? expand(pattern[++at], place) : std::string(1, pattern[at]);
    return text;
  }

  /// Capitals start an expression or a block, and small letters go on with one.
  std::string expand(char letter, Place place) {
    const Place deeper{place.depth + 1, place.loops, place.can_break, place.uniform};
    switch (letter) {
      case '4': return number(4);
      case 'k': return number(below(2) == 0 ? 70 : UINT32_MAX) + 'u';
      case 'v': return 'v' + number(vectors_);
      case 's': return 's' + number(scalars_);
      case 'b': return (place.uniform || below(4) == 0 ? 'c' : 'b') + number(4);
      case 'e': return pick(below(3) >= place.depth + 1 ? kNumbers : place.uniform ? kUniformLeaves : kLeaves, deeper);
      case 't': return place.depth > 2 ? expand('b', place) : pick(kTests, deeper);
      case 'w': return place.depth > 2 ? fill("pack64(uvec2($e, $e))", deeper) : pick(kWide, deeper);
      case 'h': return place.depth > 2 ? fill("uint16_t($e)", deeper) : pick(kNarrow, deeper);
      case 'E': return expand('e', {});
      case 'S': return expand('e', {.uniform = true});
      case 'D': return expand('t', {});
      case 'U': return expand('t', {.uniform = true});
      case 'T': return expand('t', {.uniform = below(3) == 0});
      case 'R': return pick(kRareTests, {});
      case 'C': return block(deeper) + (below(3) == 0 ? "" : "break;\n");
      default: return block(deeper);
    }
  }

  std::string jump(Place place) {
    if (place.loops > 0 && below(5) < 2) return "continue;";
    if (place.can_break && below(4) != 0) return "break;";
    return fill(below(2) == 0 ? "return digest + $E;" : "return $S;", place);
  }

  std::string statement(Place place) {
    const uint32_t kind = --budget_ < 0 || place.depth > 4 ? 99 : below(20);
    if (kind < 4) return pick(kIfs, place);
    if (kind < 7 && place.loops < 3) return pick(kLoops, {place.depth, place.loops + 1, true});
    if (kind == 7) return pick(kSwitches, {place.depth, place.loops, true});
    if (kind == 8 && functions_ > 0) return fill("$v += f" + number(functions_) + "($E, $S);", place);
    if (kind < 13 && place.can_break) {
      const std::string start = fill(below(2) == 0 ? "if ($R) { " : "if ($R) { $v += $E; b$4 = $T; ", place);
      return start + jump(place) + " }";
    }
    return pick(kSimple, place);
  }

  std::string block(Place place) {
    std::string text = "\n";
    for (uint32_t count = 1 + below(4); count > 0; --count) text += statement(place) + '\n';
    return below(place.can_break ? 8 : 24) == 0 ? text + jump(place) + '\n' : text;
  }

  std::string function(uint32_t vectors, uint32_t scalars, int statements) {
    vectors_ = vectors;
    scalars_ = scalars;
    std::string text = "uint f" + std::to_string(functions_) + "(uint x, uint y) {\n#define digest (a[x % 6]";
    std::string variables = "uint a[6] = {x, y, i, 1, 2, 3};\n";
    const auto declare = [&](const char* type, char letter, uint32_t count, std::string_view start) {
      for (uint32_t n = 0; n < count; ++n) {
        const std::string name = letter + std::to_string(n);
        variables += type + name + fill(start, {});
        if (below(8) != 0) text += " + uint(" + name + ") * " + std::to_string(random_() | 1) + 'u';
      }
    };
    declare("uint ", 'v', vectors, " = inputs[(x + $k) & 511];\n");
    declare("uint ", 's', scalars, " = inputs[(y + $k) & 511];\n");
    declare("bool ", 'b', 4, " = ($v & 8) == 0;\n");
    declare("bool ", 'c', 4, " = ($s & 8) == 0;\n");
    text += ")\n" + variables;
    for (budget_ = statements; budget_ > 0;) text += statement({}) + '\n';
    ++functions_;
    return text + "return digest;\n#undef digest\n}\n";
  }

  std::mt19937 random_;
  uint32_t functions_ = 0;  // Those that are finished, and can be called.
  uint32_t vectors_ = 0;
  uint32_t scalars_ = 0;
  int budget_ = 0;  // Statements, after which only simple ones follow.
};

}  // namespace

std::string random_shader(uint32_t seed) { return Generator(seed).shader(); }

}  // namespace kiln::isa::test
