// Translates small shaders, validates the IR, and runs it on the interpreter.
#pragma once

#include <gmock/gmock.h>

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/interpreter.h"
#include "spirv_in/translator.h"

namespace kiln::spirv_in::test {

using Words = std::vector<uint32_t>;

inline constexpr uint32_t kLanes = 8;

inline uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

/// The text follows a version line that enables the usual extensions.
Words glsl(const std::string& text, Stage stage = Stage::Compute);
/// A compute shader of kLanes lanes, where `i` is the lane and `d[]` are the words of binding 0.
Words compute(const std::string& body, const std::string& declarations = "");

/// Pieces of assembly around a function `%f` from the lane `%x` to the word that the lane stores.
struct Assembly {
  std::string body;  // From after the label `%entry` on. %c0 to %c9 are those numbers.
  std::string declarations;
  std::string annotations;
  std::string capabilities;
  bool valid = true;  // SPIRV-Tools then confirms it.
};
Words assemble(const Assembly& pieces);

/// All features are on. Fails the test if the IR is invalid.
ir::Shader translate(const Words& words, Input input = {});
/// The message with which the module is refused, or nothing.
std::string refusal(const Words& words, Input input = {});

ir::Bytes to_bytes(const Words& words);
Words to_words(const ir::Bytes& bytes);
/// Runs a workgroup and returns binding 0. Binding 1, the push constants and global memory hold `other`.
Words run(const ir::Shader& shader, const Words& data = Words(kLanes), const Words& other = {});
inline Words run(const Words& module, const Words& data = Words(kLanes), const Words& other = {}) {
  return run(translate(module), data, other);
}

std::vector<ir::Value> find(const ir::Shader& shader, ir::Op op);

}  // namespace kiln::spirv_in::test
