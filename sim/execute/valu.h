// A vector ALU instruction as a plan: where each source row comes from, a kernel that maps rows to rows, and where
// the result goes. A lane mask comes in as a row of 0 and 1, and a packed instruction is its 16-bit kernel run twice.
#pragma once

#include <array>
#include <cstdint>

#include "isa/amd/encoding/instruction.h"
#include "sim/execute/scalar_source.h"
#include "sim/execute/spread.h"
#include "sim/wave.h"

namespace kiln::sim {

// The rows that a kernel writes. They may be among its sources.
enum ResultRow : uint8_t { kLowRow, kHighRow, kResultRows };

struct KernelArguments {
  std::array<std::array<const uint32_t*, 2>, 3> sources{};  // By source and dword.
  std::array<uint32_t*, kResultRows> results{};
  LaneMask lanes = 0;  // It computes whole halves of the wave.
  FloatMode mode;
  uint32_t condition = 0;  // Of a comparison: the relations for which it holds.
};
// Returns those of the lanes in which a comparison holds or a carry comes out.
using Kernel = LaneMask (*)(const KernelArguments&);

struct LaneOperation {
  Kernel kernel = nullptr;
  Kernel saturating = nullptr;  // For integer operations with clamp.
  Spread spread;
  uint8_t condition = 0;
};

// Its kernel is null if the opcode has none.
const LaneOperation& lane_operation(enc::Opcode opcode);

struct SourcePlan {
  enum class Origin : uint8_t { Vgpr, Scalar, LaneMask, Parameter, QuadParameter };

  Origin origin = Origin::Vgpr;
  bool is_plain = true;       // Nothing below changes the value.
  bool permuted = false;      // By DPP or v_permlane*.
  bool widened = false;       // From f16 to f32.
  bool flushes_half = false;  // Before it is widened, whatever the mode.
  BitField field;
  uint32_t cleared = 0;  // By abs, in the last dword.
  uint32_t flipped = 0;  // By neg.
  enc::Operand operand;
  enc::OperandShape shape;
  enc::InterpolationParameter parameter = {};
  ScalarSource scalar;
};

struct ValuPlan {
  Kernel kernel = nullptr;
  Spread spread;
  uint8_t condition = 0;
  uint8_t source_count = 0;
  uint8_t destination = 0;  // A VGPR, if there are result dwords.
  uint8_t result_dwords = 0;
  bool packed = false;
  bool modifies_result = false;  // By omod or clamp on a float.
  enc::OperandType result_type = enc::OperandType::B32;
  BitField result_field;  // Signed if the bits above it are filled with its sign.
  bool keeps_other_bits = false;
  enc::Operand mask_result;
  std::array<std::array<SourcePlan, 3>, 2> sources;  // For the high halves too, if packed.
};

void execute_valu(Wave& wave, Step& step);
// Runs the plan for one lane, whatever EXEC is, and puts the result in an SGPR or in SCC.
void execute_uniform(Wave& wave, Step& step);

// Source 0 as DPP or v_permlane* moves it. Takes from `lanes` those that may not be written.
const Row& permute_source(Wave& wave, const Step& step, const Row& source, LaneMask& lanes);

// One of an attribute's three parameters, from LDS, for each lane's primitive.
void read_parameter(const Wave& wave, const enc::InterpolationFields& attribute, enc::InterpolationParameter which,
                    LaneMask lanes, Row& row);

// The lane of each quad in which lds_param_load leaves a parameter.
constexpr unsigned quad_lane_of(enc::InterpolationParameter which) { return (static_cast<unsigned>(which) + 1) % 3; }

// Applies omod and clamp.
void modify_result(enc::OperandType type, enc::Modifiers modifiers, const KernelArguments& arguments);

}  // namespace kiln::sim
