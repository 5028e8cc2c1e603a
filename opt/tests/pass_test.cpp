#include "opt/tests/pass_test.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

#include "ir/diagnostic.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/validator.h"

namespace kiln::opt::test {
namespace {

constexpr uint32_t kSeeds = 4;
constexpr uint64_t kStepBudget = 10'000;

bool is_valid(const ir::Shader& shader) {
  const std::optional<std::string> violation = ir::validate(shader);
  if (violation) ADD_FAILURE() << *violation << "\n" << ir::print(shader);
  return !violation;
}

bool runs_to_its_end(const ir::Shader& shader, ir::Environment& environment) {
  try {
    ir::interpret(shader, environment);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Costs test_costs() {
  using enum ir::Op;
  Costs costs{.divergent_branch = {7, 9, 24},
              .uniform_branch = {3, 5, 10},
              .slow_operation = 2,
              .mask_phi = 3,
              .max_selected_words = 64,
              .dynamic_scratch_access = 36,
              .constant_scratch_access = 2,
              .table_load = 8,
              .plain_loop = {32, 896},
              .indexing_loop = {64, 2560},
              .hinted_loop = {64, 1280},
              .hinted_indexing_loop = {1024, 32768},
              .partial_unrolling = {4, 8, 24, 8},
              .uncertain_trips = 4,
              .max_promoted_words = 256,
              .kept_branch = 3,
              .barrier = 32,
              .max_reduced_products = 2,
              .loop_size_per_reduced_product = 40,
              .max_dropped_breaks = 16,
              .max_copied_size = 2,
              .max_held_words = 4,
              .shortest_flattened_chain = 12};
  costs.fetch_latency = 320;
  costs.max_awaiting_words = 8;
  costs.sizes.fill(1);
  for (ir::Op op : {Nop, Const, Undef, Vec, Extract, Phi, FNeg, FAbs, FSat, Not, Descriptor, Barycentric, LoadBuiltin})
    costs.set_size(op, 0);
  for (ir::Op op : {UDiv, URem, IDiv, IRem}) costs.set_size(op, 8);
  return costs;
}

ir::Environment seeded_environment(const ir::Shader& shader, Fill fill, uint32_t seed) {
  std::mt19937 random(seed);
  const auto word = [&]() -> uint32_t {
    if (fill == Fill::Floats) return std::bit_cast<uint32_t>(static_cast<float>(random() % 33) / 4 - 4);
    return fill == Fill::SmallIntegers ? random() % 8 : random();
  };
  const auto bytes = [&] {
    std::array<uint32_t, 256> words{};
    std::generate(words.begin(), words.end(), word);
    ir::Bytes result(sizeof words);
    std::memcpy(result.data(), words.data(), sizeof words);
    return result;
  };

  ir::Environment environment;
  const auto [x, y, z] = shader.workgroup_size;
  environment.launch(shader, x * y * z > 1 ? x * y * z : 8);
  for (ir::Lane& lane : environment.lanes) {
    for (ir::Words& input : lane.inputs) input = {word(), word(), word(), word()};
  }
  if (shader.stage == Stage::Fragment) {
    for (size_t helper : {2, 7}) {
      environment.lanes.at(helper).builtin(ir::Builtin::HelperAtLaunch) = {1};
      environment.lanes.at(helper).builtin(ir::Builtin::SampleMaskIn) = {0};
    }
  }
  environment.push_constants = bytes();
  for (ir::Value value : shader.body.all()) {
    const ir::Inst& inst = shader.body[value];
    for (uint32_t element = 0; element < 4 && inst.op == ir::Op::Descriptor; ++element) {
      environment.buffers[{inst.get(ir::field::kSet), inst.get(ir::field::kBinding), element}] = bytes();
    }
  }
  return environment;
}

void expect_same_behaviour(const ir::Shader& before, const ir::Shader& after, const Setup& setup) {
  bool compared = false;
  for (Fill fill : setup.fills) {
    for (uint32_t seed = 1; seed <= kSeeds; ++seed) {
      ir::Environment expected = seeded_environment(before, fill, seed);
      ir::Environment actual = expected;
      expected.step_budget = kStepBudget;
      if (!runs_to_its_end(before, expected)) continue;
      compared = true;
      ASSERT_TRUE(runs_to_its_end(after, actual) && actual.buffers == expected.buffers &&
                  actual.lanes == expected.lanes)
          << "with fill " << static_cast<int>(fill) << " and seed " << seed << ", this:\n"
          << ir::print(before) << "behaves differently from this:\n"
          << ir::print(after);
    }
  }
  EXPECT_TRUE(compared) << "the shader ends on none of the inputs";
}

std::string run_passes(std::initializer_list<Pass> passes, std::string_view text, const Setup& setup) {
  const ir::Shader before = ir::parse(text);
  if (!is_valid(before)) return {};
  ir::Shader shader = before;
  ir::Workspace workspace;
  Context context{.workspace = workspace, .options = setup.options};
  for (Pass pass : passes) {
    const std::string old_text = ir::print(shader);
    if (!pass(shader, context)) {
      EXPECT_EQ(ir::print(shader), old_text) << "the pass says that it changed nothing";
    }
    if (!is_valid(shader)) return {};
  }
  expect_same_behaviour(before, shader, setup);
  return ir::print(shader);
}

std::string normalized(std::string_view text) { return ir::print(ir::parse(text)); }

int count(std::string_view text, ir::Op op) {
  const ir::Shader shader = ir::parse(text);
  int found = 0;
  for (ir::Value value : shader.body.all()) found += shader.body.op(value) == op ? 1 : 0;
  return found;
}

}  // namespace kiln::opt::test
