// The functions of runtime.glsl, as part of a module that is being written.
#pragma once

#include "cli/run/check/writer.h"

namespace kiln::cli::run::check {

class Runtime {
 public:
  /// Copies the functions and their variables into the module, so no function may be open in it.
  Runtime(Writer& writer, uint32_t report_set, uint32_t report_binding);

  /// Emits a call, and returns its result.
  Id call(const std::string& name, Words arguments);

 private:
  struct Callee {
    Id function = 0;
    Id result_type = 0;
  };

  void copy_declaration(const Instruction& inst);
  Instruction renumbered(Instruction inst);
  Id renumbered(Id id);

  Writer& writer_;
  std::map<Id, Id> ids_;
  std::map<std::string, Callee> callees_;
};

}  // namespace kiln::cli::run::check
