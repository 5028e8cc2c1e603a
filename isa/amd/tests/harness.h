// Compiles compute shaders under --check, and runs their ELF files on the simulator.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "isa/object/pipeline.h"

namespace kiln::amd::test {

using Words = std::vector<uint32_t>;

/// In either wave size, that is more than one wave, and the last is not full.
inline constexpr uint32_t kLanes = 72;

/// Irregular words, the first of which are extremes. Binding 1 holds them, and the push constant `u` is kUniform.
const Words& inputs();
inline constexpr uint32_t kUniform = 0x9e3779b5;

/// A shader of kLanes lanes. The text has `main`, and sees the lane `i`, binding 0 as `d[]`, `inputs[]` and `u`.
Words shader(const std::string& text);
/// A shader whose lanes store `f(i, inputs[i], u)`, which the text defines.
Words mapping(const std::string& text);
/// What that shader should store.
Words each_lane(auto&& f) {
  Words results;
  for (uint32_t lane = 0; lane < kLanes; ++lane) results.push_back(f(lane, inputs()[lane], kUniform));
  return results;
}

/// One compiler serves all tests, so that each also checks that the compile before has left nothing behind.
object::Pipeline compile(const Words& spirv, const std::string& options = "");

struct Outcome {
  Words data;  // Binding 0, which starts as zeros.
  std::string error;
};
Outcome run(const object::Pipeline& pipeline, size_t data_words = kLanes);

void expect_results(const Words& spirv, const std::string& options, const Words& expected);
/// On each family of chips and in each wave size: by default, with few registers, with everything spilled, and without
/// optimisation.
void expect_everywhere(const Words& spirv, const Words& expected);

}  // namespace kiln::amd::test
