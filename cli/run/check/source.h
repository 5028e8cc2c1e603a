// One stage as the user gave it, and what a look over its code tells before it is rewritten.
#pragma once

#include <set>

#include "cli/run/check/checks.h"
#include "cli/run/check/types.h"

namespace kiln::cli::run::check {

/// What the entry point does with a variable.
struct Use {
  std::map<uint32_t, const Instruction*> last_stores;  // By part, or Module::kWhole.
  bool is_used_whole = false;                          // Or at an index that is not constant.
  std::set<uint32_t> used_parts;
  bool gets_constant = false;  // As a whole, from its initialiser or from a store.
  bool gets_other_values = false;
  Id parameter = 0;  // That it is passed to.

  [[nodiscard]] bool uses_part(uint32_t n) const { return is_used_whole || used_parts.contains(n); }
  /// The last instruction of the module that may store to the part, or null.
  [[nodiscard]] const Instruction* last_store_to(uint32_t n) const;
};

class Source {
 public:
  Source(const StageCode& code, std::vector<spirv_in::SourceText>& files);

  [[nodiscard]] Id entry_function() const { return (*entry_point)[1]; }
  /// The variables that the entry point lists.
  [[nodiscard]] std::vector<Id> interface() const;
  /// The entry point's declaration of a mode, or null.
  [[nodiscard]] const Instruction* find_mode(spv::ExecutionMode mode) const;
  [[nodiscard]] spv::StorageClass storage_of(Id pointer) const { return types.of(pointer).storage; }
  /// What messages call a variable or a parameter. It is empty for a block that has no name of its own.
  [[nodiscard]] std::string name_of(Id variable) const;

  Stage stage;
  std::string file;
  Module module;
  Types types;
  const Instruction* entry_point = nullptr;
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  std::vector<Id> functions;  // Those that can run.
  std::map<Id, Use> uses;     // Of each variable that they name.
  bool prints = false;
  bool has_subgroup_barriers = false;
  bool hides_shared_accesses = false;  // Some access to shared memory cannot be traced to one variable.

 private:
  void find_workgroup_size();
  void survey(const Instruction& inst);
  void note_use(const Instruction& inst, Id pointer);

  std::unordered_map<Id, std::pair<Id, uint32_t>> roots_;  // The variable that each pointer leads into, and the part.
};

bool is_access_chain(spv::Op op);
bool is_atomic(spv::Op op);
/// The path to a member: `light.colour`, or `colour` if the structure's own path is empty.
std::string member_path(const Module& module, const std::string& path, const Type& structure, uint32_t member);

}  // namespace kiln::cli::run::check
