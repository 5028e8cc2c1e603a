// From one program's Low IR to its executable. This object keeps the memory of those passes between compiles.
#pragma once

#include "ir/rebuilder.h"
#include "isa/amd/emit/emit.h"
#include "isa/amd/emit/tracer.h"
#include "isa/amd/lower/lower.h"
#include "isa/amd/machine/limits.h"
#include "isa/amd/machine/liveness.h"
#include "isa/amd/schedule/schedule.h"
#include "isa/amd/select/plan.h"
#include "isa/target.h"

namespace kiln::amd {

class Backend : public isa::BackendMemory {
 public:
  object::Executable compile(const enc::Chip& chip, ir::Shader& shader, const Lowered& lowered,
                             const isa::CodeOptions& options, const isa::PassRunner& passes, ir::Workspace& workspace);
  /// Appends the passes that compile() may run.
  static void list_passes(std::vector<isa::Pass>& passes);

 private:
  /// Takes Low IR, and marks its divergence.
  void select(ir::Function& function, const Lowered& lowered, const enc::Chip& chip, LimitOptions options,
              ir::Liveness& scratch);
  void schedule();
  /// Between scheduling and allocation: asks that emit() fill in the executable's trace.
  void trace() { tracer_.emplace(program_, liveness_); }
  void allocate();
  void emit(object::Executable& executable);

  /// Runs the validator or, after allocation, its checker.
  void check() const;
  [[nodiscard]] std::string print() const;

  Plan plan_;
  Program program_;
  Liveness liveness_;
  Schedule schedule_;
  FlatCode flat_;
  std::optional<Tracer> tracer_;
  Limits limits_;
  enc::ResourceUse resources_;
};

}  // namespace kiln::amd
