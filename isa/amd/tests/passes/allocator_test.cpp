// The spiller and the allocator against their checker, on random programs with branches, loops, phis, tuples, tied
// operands and few registers. A program is made as text, so a failure prints one that `kiln opt` takes as it is.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <utility>

#include "ir/diagnostic.h"
#include "isa/amd/machine_passes.h"

namespace kiln::amd::test {
namespace {

class RandomProgram {
 public:
  explicit RandomProgram(uint32_t seed) : random_(seed) {
    constexpr std::array kChips{"gfx900", "gfx902", "gfx1030", "gfx1030 wave32", "gfx1100", "gfx1100 wave32"};
    const std::string_view chip = kChips[below(kChips.size())];
    mask_ = chip.ends_with("32") ? Word : Pair;
    // The lowest limits leave room for the largest instruction here, the spare, and the lanes of spilled SGPRs.
    const uint32_t vgprs = 14 + below(below(4) == 0 ? 30 : 10);
    const uint32_t sgprs = 20 + below(20);
    heading_ = fmt::format("machine {} max_vgprs={} max_sgprs={}{}\n", chip, vgprs, sgprs,
                           below(8) == 0 ? " force_spill" : "");
    open_block();
    add("%s0:s0, %s1:s3 = launch");
    add("%v2:v0, %v3:v2 = launch");
    values_ = {{{"%v2", "%v3"}, {"%s0", "%s1"}}};
    temps_ = 4;
    define(Pair, "combine %s0, %s1");
    define(Quad, "combine %s1, 7, %s0, %s0");
    region(0);
    use_some();
    add("s_endpgm");
  }

  [[nodiscard]] std::string text() const {
    std::string text = heading_;
    for (size_t n = 0; n < blocks_.size(); ++n)
      text += fmt::format("b{}:{}\n{}", n, blocks_[n].heading, blocks_[n].code);
    return text;
  }

 private:
  enum Class : uint8_t { Vector, Word, Pair, Quad };
  /// For each class, the temporaries that dominate this place.
  using Values = std::array<std::vector<std::string>, 4>;
  struct BlockText {
    std::string heading;
    std::string code;
  };

  uint32_t below(size_t end) { return random_() % end; }
  size_t open_block(const char* heading = "") {
    blocks_.push_back({heading});
    return blocks_.size() - 1;
  }
  void add(const std::string& line) { blocks_.back().code += "  " + line + "\n"; }
  std::string fresh(Class of) {
    return fmt::format("%{}{}{}", of == Vector ? 'v' : 's', temps_++, of == Pair ? "x2" : of == Quad ? "x4" : "");
  }
  void define(Class of, const std::string& operation) { add(values_[of].emplace_back(fresh(of)) + " = " + operation); }
  std::string pick(const Values& from, Class of) { return from[of][below(from[of].size())]; }

  /// Replaces each `V`, `S`, `P`, `Q` and `M` by a VGPR, a word, a pair, a quad or a lane mask. Those of the first two
  /// classes differ from each other, as the members of groups must.
  std::string fill(std::string_view pattern) {
    std::string text;
    std::vector<std::string> used;
    for (const char letter : pattern) {
      const size_t index = letter == 'M' ? size_t{mask_} : std::string_view("VSPQ").find(letter);
      if (index == std::string_view::npos) {
        text += letter;
        continue;
      }
      const auto of = static_cast<Class>(index);
      std::string value = pick(values_, of);
      if (of <= Word && std::ranges::count(used, value) != 0) {
        define(of, "copy " + value);
        value = values_[of].back();
      }
      text += used.emplace_back(value);
    }
    return text;
  }

  /// A copy that only one instruction reads, as a tied source must be.
  std::string own_copy() {
    const std::string copy = fresh(Vector);
    add(copy + " = copy " + pick(values_, Vector));
    return copy;
  }

  void define_group(uint32_t count, const std::string& operation) {
    std::string results;
    for (uint32_t n = 0; n < count; ++n) results += (n == 0 ? "" : "+") + values_[Vector].emplace_back(fresh(Vector));
    add(results + " = " + operation);
  }

  void instruction() {
    switch (below(17)) {
      case 0: return define(Vector, fill("v_fma_f32 V, V, V"));
      case 1: return define(Vector, fill("v_add_f32 S, V"));
      case 2: return define(Word, fill("s_add_i32 S, S"));
      case 3: return define(Pair, fill("s_and_b64 P, P"));
      case 4: return define(Quad, fill("s_load_dwordx4 S+S, null read_only"));
      case 5: return define(Quad, fill("combine S, S, 1, S"));
      case 6: return define(Word, fill("word Q imm=2"));
      case 7: return define(mask_, fill("v_cmp_lt_u32 S, V prefers_vcc"));
      case 8: return define(Vector, fill("v_cndmask_b32 V, V, M"));
      case 9: return define_group(4, fill("buffer_load_dwordx4 V, Q, S offset_in_vgpr"));
      case 10: return define_group(2, fill("global_load_dwordx2 V+V, _"));
      case 11: {
        const std::string both = fill("V+V, V+V");
        return define_group(2, "v_fma_f64 " + both + ", " + both.substr(0, both.find(',')));
      }
      case 12: return add(fill("global_store_dwordx3 V+V, _, V+V+V"));
      case 13: {
        const std::string operation = fill("v_writelane_b32 S, 3, ");
        return define(Vector, operation + own_copy());
      }
      case 14: {
        const std::string operation = fill("buffer_atomic_add_x2 V, Q, 0, ");
        const std::string low = own_copy();
        return define_group(2, operation + low + "+" + own_copy() + " offset_in_vgpr");
      }
      case 15: return define(below(2) == 0 ? Vector : Word, "copy 9");
      default: {
        const std::string operation = fill("v_add_co_u32 V, V");
        const std::string sum = values_[Vector].emplace_back(fresh(Vector));
        add(sum + ", " + values_[mask_].emplace_back(fresh(mask_)) + " = " + operation);
      }
    }
  }

  /// Keeps values alive up to here.
  void use_some() {
    for (uint32_t n = below(8); n-- > 0;)
      add(fill(below(2) == 0 ? "buffer_store_dwordx4 _, Q, S, V+V+V+V" : "global_store_dword V, P, V"));
  }

  void region(uint32_t depth) {
    for (uint32_t n = 1 + below(depth == 0 ? 40 : 10); n-- > 0;) {
      const uint32_t kind = depth < 3 && blocks_.size() < 40 ? below(16) : 15;
      kind < 2 ? branch(depth + 1, kind == 0) : kind == 2 ? loop(depth + 1) : instruction();
    }
    if (below(3) == 0) use_some();
  }

  std::string phi_source(const Values& from, Class of) {
    const uint32_t kind = of == Quad ? 2 : below(10);
    return kind == 0 ? "_" : kind == 1 ? (of == Pair ? "-1L" : "5") : pick(from, of);
  }

  /// The wave runs through both arms of a divergent branch, and can skip either, so its graph has critical edges.
  void branch(uint32_t depth, bool is_divergent) {
    add(fill("s_cmp_lg_u32 S, 0 scc_used"));
    const Values before = values_;
    const size_t fork = blocks_.size() - 1;
    open_block();
    region(depth);
    const Values after_then = std::exchange(values_, before);
    const size_t then_end = blocks_.size() - 1;
    const size_t flip = is_divergent ? open_block(" linear") : 0;
    if (is_divergent) define(Word, "phi " + pick(before, Word) + ", " + pick(after_then, Word));
    const Values at_flip = values_;
    const size_t otherwise = open_block();
    region(depth);
    const Values after_else = std::exchange(values_, at_flip);
    const size_t join = open_block();
    if (is_divergent) {
      blocks_[fork].code +=
          fmt::format("  -> b{0}, s_cbranch_execz b{1}\n  logical -> b{0}, b{2}\n", fork + 1, flip, otherwise);
      blocks_[then_end].code += fmt::format("  logical -> b{}\n", join);
      blocks_[flip].code += fmt::format("  -> b{}, s_cbranch_execz b{}\n", otherwise, join);
    } else {
      blocks_[fork].code += fmt::format("  -> b{}, s_cbranch_scc0 b{}\n", fork + 1, otherwise);
      blocks_[then_end].code += fmt::format("  -> b{}\n", join);
    }
    for (uint32_t n = below(8); n-- > 0;) {
      const auto of = static_cast<Class>(below(6) % 4);
      const std::string first = phi_source(is_divergent && of != Vector ? at_flip : after_then, of);
      define(of, "phi " + first + ", " + phi_source(after_else, of));
    }
  }

  /// The sources on the back edge are often the loop's own phis, which makes cycles of moves.
  void loop(uint32_t depth) {
    const Values before = values_;
    const size_t header = open_block();
    std::vector<std::pair<Class, std::string>> phis(below(8));
    for (auto& [of, result] : phis) {
      of = static_cast<Class>(below(6) % 4);
      result = values_[of].emplace_back(fresh(of));
    }
    region(depth);
    add(fill("s_cmp_lg_u32 S, 0 scc_used"));
    add(fmt::format("-> b{}, s_cbranch_scc0 b{}", blocks_.size(), blocks_.size() + 1));
    const Values at_exit = values_;
    blocks_[header].heading = fmt::format(" loop=b{}", open_block());
    instruction();
    add(fmt::format("-> b{}", header));
    for (const auto& [of, result] : phis) {
      const auto& [other_class, other] = phis[below(phis.size())];
      const std::string again = other_class == of ? other : phi_source(values_, of);
      blocks_[header].code.insert(0, fmt::format("  {} = phi {}, {}\n", result, phi_source(before, of), again));
    }
    values_ = at_exit;
    open_block();
  }

  std::mt19937 random_;
  Class mask_ = Pair;
  std::string heading_;
  std::vector<BlockText> blocks_;
  Values values_;
  uint32_t temps_ = 0;
};

/// KILN_RANDOM_PROGRAMS asks for a longer run.
TEST(Allocator, SatisfiesItsCheckerOnRandomPrograms) {
  const char* wish = std::getenv("KILN_RANDOM_PROGRAMS");
  const uint32_t count = wish != nullptr ? std::atoi(wish) : 300;
  uint32_t spilling = 0;
  uint32_t swapping = 0;
  uint32_t refused = 0;
  for (uint32_t seed = 0; seed < count; ++seed) {
    const std::string text = RandomProgram(seed).text();
    MachineState state;
    bool has_spilled = false;
    try {
      parse_machine(text, state);
      if (seed % 2 == 0) run_machine_pass("schedule", state);
      run_machine_pass("spill", state);
      has_spilled = true;
      run_machine_pass("allocate", state);
    } catch (const Error& error) {
      const bool is_short = std::string_view(error.what()).find("is too low") != std::string_view::npos;
      // Whatever the spiller lets through, the allocator must be able to place.
      ASSERT_TRUE(is_short && !has_spilled) << "seed " << seed << ": " << error.what() << "\n" << text;
      ++refused;
      continue;
    }
    const Program& program = state.program;
    ASSERT_LE(program.use[Bank::Vector].registers + program.reserved_vgprs(), state.options.max_vgprs) << text;
    ASSERT_LE(program.use[Bank::Scalar].registers, state.options.max_sgprs) << text;
    spilling += program.use[Bank::Vector].slots != 0 && program.use[Bank::Scalar].slots != 0 ? 1 : 0;
    swapping += std::ranges::count(program.edge_code, Opcode::v_swap_b32, &Instr::opcode) != 0 ? 1 : 0;
  }
  std::printf("Of %u programs, %u spill in both banks, %u swap on an edge, %u are refused\n", count, spilling, swapping,
              refused);
  EXPECT_GT(spilling, count / 4);
  EXPECT_GT(swapping, count / 20);
  EXPECT_LE(refused, count / 100);
}

}  // namespace
}  // namespace kiln::amd::test
