#include "cli/run/check/runtime.h"

namespace kiln::cli::run::check {
namespace {

constexpr uint32_t kRuntimeWords[] = {
#include "check_runtime.inc"
};

const Source& runtime_source() {
  static std::vector<spirv_in::SourceText> files;
  static const Source source({.stage = Stage::Compute, .words = kRuntimeWords}, files);
  return source;
}

}  // namespace

Runtime::Runtime(Writer& writer, uint32_t report_set, uint32_t report_binding) : writer_(writer) {
  const Source& source = runtime_source();
  for (const Instruction& inst : source.module.declarations()) copy_declaration(inst);
  for (const Instruction& inst : source.module.declarations()) {
    if (inst.op != spv::Op::OpDecorate && inst.op != spv::Op::OpMemberDecorate) continue;
    Words operands = renumbered(inst).operands;
    if (inst.op == spv::Op::OpDecorate) {
      if (inst[1] == word(spv::Decoration::DescriptorSet)) operands[2] = report_set;
      if (inst[1] == word(spv::Decoration::Binding)) operands[2] = report_binding;
    }
    writer.annotate(inst.op, operands);
  }
  for (Id function : std::span(source.functions).subspan(1)) {
    for (const Instruction& inst : source.module.function(function)) writer.emit(renumbered(inst));
    callees_[source.module.name(function)] = {ids_.at(function), ids_.at(source.module.type_of(function))};
  }
}

void Runtime::copy_declaration(const Instruction& inst) {
  using enum spv::Op;
  const Source& source = runtime_source();
  if (inst.op == OpCapability) writer_.require(static_cast<spv::Capability>(inst[0]));
  if (inst.result == 0) return;
  const Instruction copy = renumbered(inst);
  Id& id = ids_[inst.result];
  if (inst.op == OpExtInstImport) {
    id = writer_.glsl_set();
  } else if (inst.op == OpVariable) {
    id = writer_.variable(source.storage_of(inst.result), ids_.at(source.types.pointee_of(inst.result).id));
  } else if (inst.op == OpTypeStruct || inst.op == OpTypeRuntimeArray) {
    id = writer_.declare_distinct(inst.op, copy.operands);
  } else {
    id = writer_.declare(inst.op, copy.type, copy.operands);
  }
}

Id Runtime::renumbered(Id id) {
  if (id == 0) return 0;
  Id& known = ids_[id];
  if (known == 0) known = writer_.new_id();
  return known;
}

Instruction Runtime::renumbered(Instruction inst) {
  inst.type = renumbered(inst.type);
  inst.result = renumbered(inst.result);
  for (uint16_t place : inst.id_places) inst.operands[place] = renumbered(inst[place]);
  return inst;
}

Id Runtime::call(const std::string& name, Words arguments) {
  const Callee& callee = callees_.at(name);
  arguments.insert(arguments.begin(), callee.function);
  return writer_.emit(spv::Op::OpFunctionCall, callee.result_type, arguments);
}

}  // namespace kiln::cli::run::check
