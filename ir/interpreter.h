// Runs High IR, so that a pass can be checked by what a shader does before and after it.
//
// All lanes advance together, an instruction at a time, and meet again at the end of each construct. They are one
// workgroup; each four of them are a quad, and each `subgroup_size` of them a subgroup.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "ir/shader.h"

namespace kiln::ir {

using Words = std::array<uint32_t, 4>;
using Bytes = std::vector<uint8_t>;
/// A slot and a component of a stage's interface.
using Varying = std::pair<uint32_t, uint32_t>;

/// What undef, and whatever else may be any value, reads as. As a boolean it is false.
inline constexpr uint64_t kUndefinedBits = 0xbadc0de0badc0de0;

struct BufferName {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;
  friend auto operator<=>(const BufferName&, const BufferName&) = default;
};

/// A range of the global memory.
struct Allocation {
  uint64_t address = 0;
  uint64_t size = 0;
};

struct Lane {
  std::array<Words, kBuiltinNames.size()> builtins{};  // HelperAtLaunch makes it a helper.
  std::array<Words, slot::kCount> inputs{};            // Already interpolated.

  std::map<Varying, uint64_t> outputs;  // Left empty by a helper and by a discarded lane.
  bool discarded = false;
  std::vector<Words> image_writes;  // The image hook's answer to each store and atomic.

  Words& builtin(Builtin which) { return builtins[static_cast<size_t>(which)]; }
  friend bool operator==(const Lane&, const Lane&) = default;
};

/// Answers an image instruction. For each ImageArg, `operands` has the number of its components and then those.
using ImageHook = Words (*)(const Inst& inst, std::span<const uint64_t> operands);
/// Stands in for real images: floats in [0, 1), or small sizes, that depend on all operands and fields.
Words hashed_image(const Inst& inst, std::span<const uint64_t> operands);

/// Everything that a shader reads and writes.
struct Environment {
  std::vector<Lane> lanes{1};
  std::map<BufferName, Bytes>
      buffers;  // Beyond a buffer's end, or in one that is absent, loads give 0 and stores vanish.
  Bytes push_constants;
  Bytes global_memory;  // From address 0 on.
  /// Buffers that lie in the global memory, where several may share their bytes. If there are any, they are all the
  /// memory that exists, and an access through another descriptor or to another address is an error.
  std::map<BufferName, Allocation> allocations;
  ImageHook image_hook = hashed_image;
  uint32_t subgroup_size = 32;
  uint64_t step_budget = 1'000'000;  // Instructions, each counted once for all lanes.

  /// Makes that many lanes, with the built-ins that tell them apart.
  void launch(const Shader& shader, uint32_t lane_count);
};

/// The shader must be valid. Throws a BadInput error if it runs out of steps, if only some lanes reach a workgroup
/// barrier, if it uses memory that is not allocated, or if it has an operation that only the Low level has.
void interpret(const Shader& shader, Environment& environment);

}  // namespace kiln::ir
