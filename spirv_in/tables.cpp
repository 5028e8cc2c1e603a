#include "spirv_in/tables.h"

#include <algorithm>

#include "spirv_in/context.h"

namespace kiln::spirv_in {
namespace {

/// Shorter arrays stay variables until after unrolling, which can turn their elements into literals.
constexpr uint32_t kMaxCopiedScalars = 256;

/// Finds the private variables that one store or initialiser assigns as a whole, and that nothing else can write.
class AssignmentSearch {
 public:
  explicit AssignmentSearch(Module& module) : module_(module), facts_(module.words[3]) {}

  std::vector<bool> run() {
    for (uint32_t offset = kHeaderWords; offset < module_.words.size();) {
      const Instruction inst(module_.words, offset);
      offset += inst.size();
      note(inst);
    }
    for (const Instruction& call : calls_) {
      const std::vector<uint32_t>& parameters = parameters_[call[3]];
      for (uint32_t n = 0; n < parameters.size(); ++n) origins_.emplace(parameters[n], call[4 + n]);
    }
    while (!written_.empty()) {
      const auto [first, last] = origins_.equal_range(written_.back());
      written_.pop_back();
      for (auto origin = first; origin != last; ++origin) note_write(origin->second, kMany);
    }
    std::vector<bool> once(facts_.size());
    for (size_t id = 0; id < facts_.size(); ++id) once[id] = facts_[id].is_variable && facts_[id].writes == 1;
    return once;
  }

 private:
  static constexpr uint8_t kMany = 2;

  struct Fact {
    bool is_variable = false;
    bool is_global = false;
    uint8_t writes = 0;
  };

  void note(Instruction inst) {
    using enum spv::Op;
    switch (inst.op()) {
      case OpVariable: return note_variable(inst);
      case OpStore: {
        // A function may be inlined many times, and then give a global variable a different value each time.
        const bool may_vary = fact(inst[1]).is_global && module_[inst[2]].kind != IdKind::Constant;
        return note_write(inst[1], may_vary ? kMany : 1);
      }
      case OpCopyMemory: return note_write(inst[1], kMany);
      case OpExtInst:
        // The second operand of modf and frexp is written.
        if (inst.size() == 7 && module_[inst[3]].kind == IdKind::GlslSet) note_write(inst[6], kMany);
        return;
      case OpAccessChain:
      case OpInBoundsAccessChain:
      case OpPtrAccessChain:
      case OpCopyObject: origins_.emplace(inst[2], inst[3]); return;
      case OpFunction: function_ = inst[2]; return;
      case OpFunctionParameter: return parameters_[function_].push_back(inst[2]);
      case OpFunctionCall: return calls_.push_back(inst);
      default: return;
    }
  }

  void note_variable(Instruction inst) {
    const auto storage = inst.get<spv::StorageClass>(3);
    Fact& variable = fact(inst[2]);
    variable.is_global = storage == spv::StorageClass::Private;
    variable.is_variable = variable.is_global || storage == spv::StorageClass::Function;
    if (inst.size() > 4) note_write(inst[2], 1);
  }

  void note_write(uint32_t pointer, uint8_t count) {
    uint8_t& writes = fact(pointer).writes;
    if (writes == 0) written_.push_back(pointer);
    writes = std::min<uint8_t>(writes + count, kMany);
  }

  Fact& fact(uint32_t id) {
    require(id < facts_.size(), "an id is beyond the module's bound");
    return facts_[id];
  }

  Module& module_;
  std::vector<Fact> facts_;
  std::multimap<uint32_t, uint32_t> origins_;  // From a pointer to each one that it may be derived from.
  std::vector<uint32_t> written_;              // The pointers whose origins have yet to learn of a write.
  std::map<uint32_t, std::vector<uint32_t>> parameters_;
  std::vector<Instruction> calls_;
  uint32_t function_ = 0;
};

struct LeafContents {
  ir::Type element;
  std::vector<uint64_t> components;
};

/// Deals the constants from scalar `first` on to the leaves of a variable of the type.
void deal_to_leaves(Context& context, const Type& type, uint32_t first, std::span<LeafContents> leaves) {
  if (type.kind == TypeKind::Struct) {
    for (const Member& member : context.types.members(type))
      deal_to_leaves(context, context.types[member.type], first + member.first_scalar,
                     leaves.subspan(member.first_leaf));
  } else if (type.kind == TypeKind::Array || type.kind == TypeKind::Matrix) {
    const Type& element = context.types.element(type);
    for (uint32_t n = 0; n < type.length; ++n) deal_to_leaves(context, element, first + n * element.scalars, leaves);
  } else {
    leaves[0].element = context.builder->type(context.scalars[first]).vector(type.scalars);
    for (Value scalar : context.scalars.run(first, type.scalars))
      leaves[0].components.push_back(context.builder->function()[scalar].imm);
  }
}

}  // namespace

bool Tables::assign(Context& context, uint32_t pointer, const Operand& value) {
  if (value.size() <= kMaxCopiedScalars) return false;
  if (assigned_once_.empty()) assigned_once_ = AssignmentSearch(context.module).run();
  const Pointer variable = context.pointer(pointer);
  if (!assigned_once_[pointer] || variable.type != value.type->self) return false;
  const auto [entry, is_new] = known_.try_emplace({value.first, value.type->self});
  if (is_new) entry->second = write(context, value);
  return !entry->second.empty() && context.locals.bind_tables(variable.base, entry->second);
}

std::vector<ir::ConstantTable> Tables::write(Context& context, const Operand& value) {
  context.afford(*value.type);
  const ir::Function& function = context.builder->function();
  const auto is_known = [&](Value scalar) { return has(function.op(scalar), ir::trait::kFloating); };
  if (!std::ranges::all_of(context.scalars.run(value.first, value.size()), is_known)) return {};
  std::vector<LeafContents> leaves(value.type->leaves);
  deal_to_leaves(context, *value.type, value.first, leaves);
  std::vector<ir::ConstantTable> tables;
  tables.reserve(leaves.size());
  for (const LeafContents& leaf : leaves)
    tables.push_back(writer_.add(context.shader->constant_data, leaf.element, leaf.components));
  return tables;
}

}  // namespace kiln::spirv_in
