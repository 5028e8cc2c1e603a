// Where in the shader's source an instruction comes from. No pass may decide anything by it.
#pragma once

#include <cstdint>

namespace kiln::ir {

/// A line of one of the pipeline's source files. It fits into what would otherwise be an instruction's padding.
class SourceLine {
 public:
  static constexpr uint32_t kLineLimit = 1U << 20;
  static constexpr uint32_t kFileLimit = 1U << 12;

  /// No line, which is also what numbers beyond the limits give.
  constexpr SourceLine() = default;
  constexpr SourceLine(uint32_t file, uint32_t number)
      : bits_(file < kFileLimit && number != 0 && number < kLineLimit ? file * kLineLimit + number : 0) {}

  [[nodiscard]] constexpr uint32_t file() const { return bits_ / kLineLimit; }
  /// From 1 on; 0 for no line.
  [[nodiscard]] constexpr uint32_t number() const { return bits_ % kLineLimit; }

 private:
  uint32_t bits_ = 0;
};

}  // namespace kiln::ir
