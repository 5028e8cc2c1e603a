#include "cli/run/check/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/diagnostic.h"

namespace kiln::cli::run::check {
namespace {

/// By the stage's number.
constexpr std::array kExecutionModels = {spv::ExecutionModel::Vertex,
                                         spv::ExecutionModel::TessellationControl,
                                         spv::ExecutionModel::TessellationEvaluation,
                                         spv::ExecutionModel::Geometry,
                                         spv::ExecutionModel::Fragment,
                                         spv::ExecutionModel::GLCompute};

const Instruction& find_entry_point(const Module& module, const StageCode& code) {
  for (const Instruction& inst : module.declarations()) {
    if (inst.op != spv::Op::OpEntryPoint || inst[0] != word(kExecutionModels.at(word(code.stage)))) continue;
    if (code.entry_point.empty() || inst.text(2) == code.entry_point) return inst;
  }
  bad_input("the module has no such entry point");
}

}  // namespace

bool is_access_chain(spv::Op op) { return op == spv::Op::OpAccessChain || op == spv::Op::OpInBoundsAccessChain; }

bool is_atomic(spv::Op op) {
  using enum spv::Op;
  return (op >= OpAtomicLoad && op <= OpAtomicXor) || op == OpAtomicFAddEXT || op == OpAtomicFMinEXT ||
         op == OpAtomicFMaxEXT;
}

std::string member_path(const Module& module, const std::string& path, const Type& structure, uint32_t member) {
  std::string name = module.name(structure.id, member);
  if (name.empty()) name = fmt::format("m{}", member);
  return path.empty() ? name : path + "." + name;
}

const Instruction* Use::last_store_to(uint32_t n) const {
  const Instruction* last = nullptr;
  for (const auto& [part, store] : last_stores) {
    if ((part == n || part == Module::kWhole) && (last == nullptr || store->offset > last->offset)) last = store;
  }
  return last;
}

Source::Source(const StageCode& code, std::vector<spirv_in::SourceText>& files)
    : stage(code.stage),
      file(code.name),
      module(code.words, files),
      types(module),
      entry_point(&find_entry_point(module, code)),
      functions{entry_function()} {
  find_workgroup_size();
  // The survey adds each function that is called.
  for (size_t next = 0; next < functions.size(); ++next) {
    for (const Instruction& inst : module.function(functions[next])) survey(inst);
  }
  // Blocks of shared memory all lie at the same place.
  const auto is_shared_block = [&](const auto& entry) {
    return storage_of(entry.first) == spv::StorageClass::Workgroup &&
           module.decoration(types.pointee_of(entry.first).id, spv::Decoration::Block);
  };
  hides_shared_accesses |= std::ranges::count_if(uses, is_shared_block) > 1;
}

std::vector<Id> Source::interface() const {
  std::vector<Id> ids = entry_point->ids();
  ids.erase(ids.begin());
  return ids;
}

const Instruction* Source::find_mode(spv::ExecutionMode mode) const {
  for (const Instruction& inst : module.declarations()) {
    const bool is_mode = inst.op == spv::Op::OpExecutionMode || inst.op == spv::Op::OpExecutionModeId;
    if (is_mode && inst[0] == entry_function() && inst[1] == word(mode)) return &inst;
  }
  return nullptr;
}

std::string Source::name_of(Id variable) const {
  const std::string name = module.name(variable);
  if (!name.empty()) return name;
  const Type& type = types.pointee_of(variable);
  const bool members_name_it =
      type.is_struct() && !module.name(type.id, 0).empty() &&
      (module.decoration(type.id, spv::Decoration::Block) || module.decoration(type.id, spv::Decoration::BufferBlock));
  return members_name_it ? "" : fmt::format("%{}", variable);
}

void Source::find_workgroup_size() {
  const auto take_ids = [&](std::span<const Id> ids) {
    for (size_t n = 0; n < 3; ++n) workgroup_size[n] = static_cast<uint32_t>(types.constant(ids[n]).value_or(1));
  };
  if (const Instruction* mode = find_mode(spv::ExecutionMode::LocalSize))
    std::ranges::copy(mode->from(2), workgroup_size.begin());
  if (const Instruction* mode = find_mode(spv::ExecutionMode::LocalSizeId)) take_ids(mode->from(2));
  for (const Instruction& inst : module.declarations()) {
    const bool is_size = module.decoration(inst.result, spv::Decoration::BuiltIn) == word(spv::BuiltIn::WorkgroupSize);
    if (is_size && inst.operands.size() == 3) take_ids(inst.operands);
  }
}

void Source::survey(const Instruction& inst) {
  prints |= module.is_print(inst);
  if (inst.op == spv::Op::OpControlBarrier)
    has_subgroup_barriers |= types.constant(inst[0]) == word(spv::Scope::Subgroup);
  if (inst.op == spv::Op::OpFunctionCall && std::ranges::count(functions, inst[0]) == 0) functions.push_back(inst[0]);
  for (Id id : inst.ids()) {
    if (types.of(id).is_pointer()) note_use(inst, id);
  }
}

void Source::note_use(const Instruction& inst, Id pointer) {
  using enum spv::Op;
  const bool derives = is_access_chain(inst.op) || inst.op == OpCopyObject;
  const bool accesses = inst.op == OpLoad || inst.op == OpStore || inst.op == OpCopyMemory || is_atomic(inst.op);
  if (storage_of(pointer) == spv::StorageClass::Workgroup && !derives) {
    const bool is_stored_itself = inst.op == OpStore && inst[1] == pointer;
    hides_shared_accesses |= !accesses || is_stored_itself || !types.pointee_of(pointer).is_followed();
  }

  const bool is_variable = module[pointer].op == OpVariable;
  if (!is_variable && !roots_.contains(pointer)) return;
  auto [root, part] = is_variable ? std::pair(pointer, Module::kWhole) : roots_[pointer];
  const bool names_part =
      is_variable && is_access_chain(inst.op) && inst.operands.size() > 1 && types.constant(inst[1]);
  if (names_part) part = static_cast<uint32_t>(*types.constant(inst[1]));
  Use& use = uses[root];
  if (derives) roots_[inst.result] = {root, part};
  if (is_variable) {
    if (names_part) use.used_parts.insert(part);
    use.is_used_whole |= !names_part;
    use.gets_constant |= module[root].operands.size() > 1;
  }
  if (derives || inst.op == OpLoad) return;

  use.last_stores[part] = &inst;
  const bool stores_constant = inst.op == OpStore && is_variable && module[inst[1]].op == OpConstantComposite;
  (stores_constant ? use.gets_constant : use.gets_other_values) = true;
  if (inst.op == OpFunctionCall && is_variable) {
    const auto position = std::ranges::find(inst.operands, pointer) - inst.operands.begin();
    use.parameter = module.function(inst[0])[position].result;
  }
}

}  // namespace kiln::cli::run::check
