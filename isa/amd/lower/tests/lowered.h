// What the tests of the lowering share: High text goes in, and Low text comes out.
#pragma once

#include <gmock/gmock.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "ir/pipeline_state.h"

namespace kiln::amd::lowering_test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct Surroundings {
  std::string_view chip = "gfx1030";
  PipelineState state;
  size_t first = 0;  // Of the shaders, the program is made of `count` from this one on.
  size_t count = 1;
};

/// Runs the table of lowerings on one program of a pipeline, whose fragment shader reads location 0. Fails the test
/// unless the result is valid, and reads back as it was printed.
std::string lowered_program(std::initializer_list<std::string> pipeline, const Surroundings& around);

inline std::string lowered(const std::string& shader, const Surroundings& around = {}) {
  return lowered_program({shader}, around);
}

/// How often the text holds those words.
int occurrences(std::string_view text, std::string_view words);

}  // namespace kiln::amd::lowering_test
