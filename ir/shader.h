// One stage of a pipeline: its single function, and what is declared around it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/function.h"
#include "ir/pipeline_state.h"
#include "ir/stage.h"

namespace kiln::ir {

/// Private to a lane. A structure becomes a variable for each member, and a matrix is an array of columns.
struct Variable {
  Type element;
  uint32_t count = 1;
};

enum class NumberKind : uint8_t { Float, Signed, Unsigned };

/// One slot of a stage's inputs or outputs, as declared.
struct InterfaceSlot {
  uint8_t components = 0;  // A mask; 0 if the slot is not declared.
  NumberKind kind = NumberKind::Float;
};
using Interface = std::array<InterfaceSlot, slot::kCount>;

/// A binding that the entry point names, whether or not optimisation leaves a use of it.
struct Resource {
  uint32_t set = 0;
  uint32_t binding = 0;
  DescriptorType type = DescriptorType::UniformBuffer;
  uint32_t count = 1;  // 0 for a run-time array.
  std::string name;
};

struct SpecializationConstant {
  uint32_t id = 0;
  uint32_t bytes = 4;
  std::string name;
  bool is_boolean = false;
  NumberKind kind = NumberKind::Unsigned;
  uint64_t value = 0;  // The bits that are compiled in.
};

/// The execution modes of the tessellation and geometry stages. Either tessellation stage may declare any of its own.
namespace mode {
enum : uint32_t {
  kInputPoints = 1 << 0,
  kInputLines = 1 << 1,
  kInputLinesAdjacency = 1 << 2,
  kTriangles = 1 << 3,  // A geometry shader's input, or a domain.
  kInputTrianglesAdjacency = 1 << 4,
  kQuads = 1 << 5,
  kIsolines = 1 << 6,
  kOutputPoints = 1 << 7,
  kOutputLines = 1 << 8,
  kOutputTriangles = 1 << 9,
  kEqualSpacing = 1 << 10,
  kFractionalEven = 1 << 11,
  kFractionalOdd = 1 << 12,
  kClockwise = 1 << 13,
  kCounterClockwise = 1 << 14,
  kPointMode = 1 << 15,
};
}  // namespace mode

struct Shader {
  Stage stage = Stage::Compute;
  Function body;
  std::vector<Variable> variables;
  std::vector<uint32_t> constant_data;

  std::string entry_point;
  Interface inputs{};
  Interface outputs{};  // The second source of dual-source blending is location 1.
  uint32_t clip_distances = 0;
  uint32_t cull_distances = 0;
  std::vector<Resource> resources;
  std::vector<SpecializationConstant> specialization_constants;
  uint32_t push_constant_bytes = 0;

  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  uint32_t shared_bytes = 0;

  uint32_t modes = 0;
  uint32_t output_vertices = 0;  // Those of a patch, or the most that a geometry shader emits.
  uint32_t invocations = 0;      // Of a geometry shader, for each primitive.

  bool keeps_helpers = false;  // Helper lanes take part in every operation across lanes.
  bool early_fragment_tests = false;
  bool runs_per_sample = false;  // It names SampleId or SamplePosition, or has a Sample input.
};

}  // namespace kiln::ir
