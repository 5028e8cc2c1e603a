// The part of a module before its functions, and the choice of the entry point.
#include <algorithm>

#include "spirv_in/float_controls.h"
#include "spirv_in/handlers.h"
#include "spirv_in/names.h"

namespace kiln::spirv_in {
namespace {

constexpr uint64_t kMaxInvocations = 1024;

uint32_t features_of(const Type& type) {
  if (type.is_address()) return feature::kInt64 | feature::kGlobalMemory;
  if (type.scalar.bits == 64) return type.is_float() ? feature::kFloat64 : feature::kInt64;
  if (type.scalar.bits == 8 || type.scalar.bits == 16)
    return type.is_float() ? feature::kFloat16 : feature::kNarrowIntegers;
  return 0;
}

class DeclarationReader {
 public:
  explicit DeclarationReader(Context& context) : context_(context), module_(context.module) {}

  Instruction run() {
    context_.defines_constants = true;
    uint32_t offset = kHeaderWords;
    while (offset < module_.words.size()) {
      const Instruction inst = module_.visit(offset);
      if (inst.op() == spv::Op::OpFunction) break;
      read(inst);
      offset += inst.size();
    }
    context_.defines_constants = false;
    index_functions(module_, offset);

    const uint32_t entry_offset = chosen_entry_point();
    const Instruction entry = module_.visit(entry_offset);
    use_entry_point(entry);
    for (uint32_t mode : modes_) {
      if (module_.visit(mode)[1] == entry[2]) accept_execution_mode(context_, module_.visit(mode));
    }
    module_.visit(entry_offset);
    if (context_.input.stage == Stage::Compute) settle_workgroup_size();
    return entry;
  }

 private:
  void read(Instruction inst) {
    using enum spv::Op;
    switch (inst.op()) {
      case OpName: return module_.annotate(inst[1], kAbsent, module_.position);
      case OpDecorate: return decorate(inst);
      case OpMemberDecorate: return module_.annotate(inst[1], inst[2], module_.position);
      case OpGroupDecorate:
        for (uint32_t id : inst.from(2)) module_.apply_group(inst[1], id, kAbsent);
        if (inst[1] == workgroup_size_) workgroup_size_ = inst.optional(2);
        return;
      case OpGroupMemberDecorate:
        for (uint32_t n = 2; n < inst.size(); n += 2) module_.apply_group(inst[1], inst[n], inst[n + 1]);
        return;
      case OpCapability: return accept_capability(context_, inst.get<spv::Capability>(1));
      case OpExtension: return accept_extension(inst.text(1));
      case OpExtInstImport: return import(inst);

      case OpEntryPoint: return consider_entry_point(inst);
      case OpExecutionMode:
      case OpExecutionModeId: return note_mode(inst);
      case OpVariable:
        module_.define(inst[2], IdKind::Global, module_.position);
        return module_.globals.push_back(inst[2]);
      case OpMemoryModel:
      case OpMemberName:
      case OpSource:
      case OpSourceContinued:
      case OpSourceExtension:
      case OpString:
      case OpLine:
      case OpNoLine:
      case OpNop:
      case OpModuleProcessed:
      case OpDecorationGroup:
      case OpDecorateId:
      case OpDecorateString:
      case OpMemberDecorateString: return;
      default: return read_type_or_constant(inst);
    }
  }

  /// Entry points come before modes. Most modes wait for the constants that they may name.
  void note_mode(Instruction inst) {
    if (!sets_float_mode(inst.get<spv::ExecutionMode>(2))) return modes_.push_back(module_.position);
    if (inst[1] == Instruction(module_.words, chosen_entry_point())[2]) read_float_mode(context_, inst);
  }

  void read_type_or_constant(Instruction inst) {
    using enum spv::Op;
    const spv::Op op = inst.op();
    if (op >= OpTypeVoid && op <= OpTypeForwardPointer) {
      context_.types.declare(module_, inst, op == OpTypeArray ? array_length(inst[3]) : 0);
      context_.require_features(features_of(context_.type(inst[1])), [] { return "a type of this size"; });
    } else if (op == OpUndef || (op >= OpConstantTrue && op <= OpSpecConstantOp) ||
               op == newer::OpConstantCompositeReplicateEXT || op == newer::OpSpecConstantCompositeReplicateEXT) {
      translate_instruction(context_, inst);
    } else if (op == OpExtInst || op == newer::OpExtInstWithForwardRefsKHR) {
      module_.expect(inst[3], IdKind::IgnoredSet, "a non-semantic instruction set");
    } else {
      unsupported("outside a function, the instruction " + name_of(op));
    }
  }

  /// Shaders in use compute a length of 0 for an array that their specialization leaves unused.
  uint64_t array_length(uint32_t id) { return std::max<uint64_t>(context_.constant(id), module_[id].derived ? 1 : 0); }

  void decorate(Instruction inst) {
    const auto decoration = inst.get<spv::Decoration>(2);
    if (decoration == spv::Decoration::RelaxedPrecision) return;
    if (decoration == spv::Decoration::FPRoundingMode && inst.get<spv::FPRoundingMode>(3) > spv::FPRoundingMode::RTZ) {
      unsupported("an FPRoundingMode other than RTE and RTZ");
    }
    if (decoration == spv::Decoration::NoContraction) module_[inst[1]].exact = true;
    if (decoration == spv::Decoration::FPFastMathMode) module_[inst[1]].exact |= !allows_all_rewrites(inst[3]);
    if (decoration == spv::Decoration::BuiltIn && inst.get<spv::BuiltIn>(3) == spv::BuiltIn::WorkgroupSize) {
      workgroup_size_ = inst[1];
    }
    module_.annotate(inst[1], kAbsent, module_.position);
  }

  void import(Instruction inst) {
    const std::string name = inst.text(2);
    if (const std::optional<uint32_t> set = find_amd_set(name)) {
      module_.define(inst[1], IdKind::AmdSet, *set);
      return;
    }
    const bool ignored = name.starts_with("NonSemantic.") || name == "OpenCL.DebugInfo.100" || name == "DebugInfo";
    const IdKind kind = ignored ? IdKind::IgnoredSet : name == "GLSL.std.450" ? IdKind::GlslSet : IdKind::RefusedSet;
    module_.define(inst[1], kind, module_.position);
  }

  void consider_entry_point(Instruction inst) {
    const auto model = inst.get<spv::ExecutionModel>(1);
    if (stage_of(model) != context_.input.stage) return;
    ++candidates_;
    last_candidate_ = module_.position;
    const std::string_view wanted = context_.input.entry_point;
    if (inst.text(3) == (wanted.empty() ? "main" : wanted)) named_ = module_.position;
  }

  uint32_t chosen_entry_point() {
    const std::string_view wanted = context_.input.entry_point;
    if (named_ != 0) return named_;
    if (wanted.empty() && candidates_ == 1) return last_candidate_;
    module_.position = 0;
    const std::string stage(stage_name(context_.input.stage));
    if (wanted.empty() && candidates_ > 1) bad_input("the module has several " + stage + " entry points: name one");
    bad_input("the module has no " + stage + " entry point" + (wanted.empty() ? "" : " called " + std::string(wanted)));
  }

  void use_entry_point(Instruction entry) {
    context_.shader->entry_point = entry.text(3);
    mark_used(module_, entry[2]);
    // Inputs and outputs are part of the interface even if no instruction names them.
    for (uint32_t id : entry.from(4 + static_cast<uint32_t>(context_.shader->entry_point.size() / 4))) {
      Id& variable = module_.expect(id, IdKind::Global, "a variable");
      const Instruction declaration(module_.words, variable.index);
      const auto storage = declaration.get<spv::StorageClass>(3);
      // A shared block's initialiser also clears the blocks that overlap it.
      variable.used |= storage == spv::StorageClass::Workgroup && declaration.size() > 4;
      variable.used |= storage == spv::StorageClass::Input || storage == spv::StorageClass::Output;
    }
  }

  void settle_workgroup_size() {
    std::array<uint32_t, 3>& size = context_.shader->workgroup_size;
    if (workgroup_size_ != 0 && module_[workgroup_size_].kind == IdKind::Constant) {
      const Operand value = context_.words(workgroup_size_, 3);
      for (uint32_t n = 0; n < 3; ++n) size[n] = static_cast<uint32_t>(context_.builder->function()[value[n]].imm);
    }
    uint64_t invocations = 1;
    for (uint32_t extent : size) {
      invocations *= extent;
      require(invocations >= 1 && invocations <= kMaxInvocations, "a workgroup must have 1 to 1024 invocations");
    }
    require(context_.quads != Quads::InARow || invocations % 4 == 0,
            "linear derivative groups need a multiple of 4 invocations");
    require(context_.quads != Quads::InASquare || (size[0] | size[1]) % 2 == 0,
            "derivative groups in quads need a workgroup of even width and height");
  }

  Context& context_;
  Module& module_;
  std::vector<uint32_t> modes_;
  uint32_t workgroup_size_ = 0;
  uint32_t candidates_ = 0;
  uint32_t last_candidate_ = 0;
  uint32_t named_ = 0;
};

}  // namespace

Instruction read_declarations(Context& context) { return DeclarationReader(context).run(); }

}  // namespace kiln::spirv_in
