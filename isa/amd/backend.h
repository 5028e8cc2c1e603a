// From one program's Low IR to its executable: selection, the table of Machine passes, and encoding.
#pragma once

#include <string>
#include <vector>

#include "isa/amd/lower/lower.h"
#include "isa/amd/machine_passes.h"
#include "isa/amd/select/plan.h"
#include "isa/target.h"

namespace kiln::amd {

inline constexpr isa::Pass kSelectPass{"select"};
inline constexpr isa::Pass kEmitPass{"emit"};

/// Keeps the memory of those passes from one program to the next.
class Backend : public isa::BackendMemory {
 public:
  object::Executable compile(const enc::Chip& chip, ir::Shader& shader, const Lowered& lowered, const isa::Job& job);

  /// The first of the passes alone. It marks the function's divergence, and leaves its result in machine().
  void select(const enc::Chip& chip, ir::Function& function, const Lowered& lowered, const isa::CodeOptions& options,
              ir::Workspace& workspace);
  MachineState& machine() { return machine_; }

  /// Appends the passes that compile() may run.
  static void list_passes(std::vector<isa::Pass>& passes);

 private:
  /// The passes that follow selection.
  object::Executable finish(const ir::Shader& shader, const Lowered& lowered, const isa::PassRunner& passes);

  Plan plan_;
  MachineState machine_;
};

/// What `emit` dumps.
std::string disassemble(const enc::Chip& chip, const object::Executable& executable);

}  // namespace kiln::amd
