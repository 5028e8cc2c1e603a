// What a High shader really uses of its surroundings. That decides which arguments it is launched with.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "ir/liveness.h"
#include "ir/shader.h"
#include "isa/amd/abi/layout.h"
#include "isa/amd/encoding/chip.h"

namespace kiln::amd {

/// A mask of components for each slot.
using SlotMasks = std::array<uint8_t, ir::slot::kCount>;

/// The fewest that a wave can ask for.
inline constexpr uint32_t kSharedVgprs = 8;

/// Whether a shuffle between the halves of a wave64 goes through them.
inline bool shuffles_by_shared_vgprs(const enc::Chip& chip) { return !chip.has(enc::Opcode::v_permlane64_b32); }

struct Usage {
  std::array<uint8_t, ir::kBuiltinNames.size()> builtins{};  // A mask of components for each.
  SlotMasks inputs{};
  SlotMasks outputs{};
  uint64_t flat_inputs = 0;   // A bit for each slot.
  uint32_t barycentrics = 0;  // As in SPI_PS_INPUT_ENA.
  uint32_t sets = 0;
  uint64_t push_words = 0;  // Those that are read at constant offsets.
  bool needs_push_pointer = false;
  bool needs_dynamic_buffer_table = false;
  bool writes_memory = false;  // Buffers or images.
  bool discards = false;
  bool shuffles_across_halves = false;
  ir::Value last_quad_operation = ir::kNone;
  ir::Value last_input = ir::kNone;

  [[nodiscard]] uint8_t operator[](ir::Builtin builtin) const { return builtins[static_cast<size_t>(builtin)]; }
  [[nodiscard]] uint32_t local_id_axes() const { return std::bit_width((*this)[ir::Builtin::LocalInvocationId] | 1U); }
  /// Takes in what a shader that runs in the same program needs from the driver.
  void add_resources(const Usage& other);
};

Usage find_usage(const ir::Shader& shader, const ir::Liveness& live, const Layout& layout);

/// The bit of SPI_PS_INPUT_ENA that supplies these weights.
uint32_t barycentric_input(ir::Sampling sampling, bool linear);

}  // namespace kiln::amd
