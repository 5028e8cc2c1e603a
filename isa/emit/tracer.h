// Describes each emitted instruction for `-g`: its source line, the registers that are live, and its cycles.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/emit/emit.h"
#include "isa/machine/liveness.h"

namespace kiln::isa {

class Tracer {
 public:
  /// Notes the pressure at each instruction, before allocation lowers it by spilling.
  Tracer(const Program& program, const Liveness& liveness);

  /// `starts` is what encode() gives.
  [[nodiscard]] std::vector<object::Step> steps(const Program& program, const FlatCode& flat,
                                                std::span<const uint32_t> starts) const;

 private:
  [[nodiscard]] std::optional<Pressure> pressure_after(const Instr& instr) const;

  std::vector<std::optional<Pressure>> pressures_;  // By Instr::first_operand, which moving an instruction keeps.
};

}  // namespace kiln::isa
