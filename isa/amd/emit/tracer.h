// Describes each emitted instruction for `-g`: its source line, the registers that are live, and its cycles.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/amd/emit/emit.h"
#include "isa/amd/machine/liveness.h"

namespace kiln::amd {

class Tracer {
 public:
  /// Notes the pressure at each instruction, before spilling lowers it.
  Tracer(const Program& program, const Liveness& liveness);

  /// `starts` is what encode() gives.
  [[nodiscard]] std::vector<object::Step> steps(const Program& program, const FlatCode& flat,
                                                std::span<const uint32_t> starts) const;

 private:
  [[nodiscard]] std::optional<Pressure> pressure_after(const Instr& instr) const;

  std::vector<std::optional<Pressure>> pressures_;  // By Instr::first_operand, which moving an instruction keeps.
};

}  // namespace kiln::amd
