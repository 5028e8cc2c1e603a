// What the compiler knows about the code that it made, beyond what runs it. It is kept only under `-g`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::object {

struct TextLine {
  uint32_t number = 0;
  std::string text;  // In whatever encoding the file has, without the line's end.
  bool operator==(const TextLine&) const = default;
};

struct SourceFile {
  std::string name;
  std::vector<TextLine> lines;  // By rising number, which `#line` can make skip. Empty if the module lacks the text.
  bool operator==(const SourceFile&) const = default;
};

enum class StepRole : uint8_t { Plain, Spill, Fill };

/// The words from `word` up to the next step's: one instruction, and rarely a few that belong to it.
struct Step {
  uint32_t word = 0;
  uint32_t file = 0;        // In Pipeline::sources.
  uint32_t line = 0;        // 0 for code that no line asks for, such as the stage's set-up.
  uint32_t live_sgprs = 0;  // What the values that are live after it would take if none were spilled.
  uint32_t live_vgprs = 0;
  uint16_t issue_cycles = 0;
  uint16_t stall_cycles = 0;  // Before it starts. With `issue_cycles`, these add up to one pass through the code.
  StepRole role = StepRole::Plain;
  bool operator==(const Step&) const = default;
};

struct Trace {
  std::vector<Step> steps;
  // What decides occupancy beside registers and LDS.
  uint32_t workgroup_lanes = 0;
  uint32_t pixel_inputs = 0;
  bool spans_compute_units = false;
  bool operator==(const Trace&) const = default;
};

}  // namespace kiln::object
