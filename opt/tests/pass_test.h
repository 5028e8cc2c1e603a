// What the tests of passes share: run a pass on IR text, and check that the result is valid and does the same.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "ir/interpreter.h"
#include "opt/passes.h"

namespace kiln::opt::test {

using Pass = bool (*)(ir::Shader&, Context&);

/// What fills the inputs, the push constants and the buffers.
enum class Fill : uint8_t {
  SmallIntegers,  // From 0 to 7.
  Floats,         // Multiples of a quarter, from -4 to 4, with which most arithmetic is exact.
  AnyBits,
};

/// Those of the made-up target that the tests are written for.
Costs test_costs();

struct Setup {
  Options options{.costs = test_costs()};
  std::vector<Fill> fills{Fill::SmallIntegers, Fill::Floats, Fill::AnyBits};
};

/// The lanes of the workgroup, or 8 if it has no size; in a fragment shader, lanes 2 and 7 are helpers. Push constants
/// and elements 0 to 3 of each buffer binding have 1024 bytes.
ir::Environment seeded_environment(const ir::Shader& shader, Fill fill, uint32_t seed);

/// Fails the test unless both shaders leave the same buffers, outputs and image writes, with several seeds for each
/// fill. Inputs on which `before` does not end are passed over, but it must end on some.
void expect_same_behaviour(const ir::Shader& before, const ir::Shader& after, const Setup& setup = {});

/// Parses the text, runs the passes, and returns the result's text. Fails the test if the IR is invalid at any point,
/// if it behaves differently afterwards, or if a pass changes it and says that it did not.
std::string run_passes(std::initializer_list<Pass> passes, std::string_view text, const Setup& setup = {});
inline std::string run_pass(Pass pass, std::string_view text, const Setup& setup = {}) {
  return run_passes({pass}, text, setup);
}

/// The text as the printer spells it, to compare with a pass's result.
std::string normalized(std::string_view text);
/// How many instructions of the text have that operation.
int count(std::string_view text, ir::Op op);

}  // namespace kiln::opt::test
