// The walk over a module's functions. Blocks keep their labels and edges, since all that needs a branch is a call.
// Shadows enter a function as further parameters, and that of its result leaves in a variable.
#include <algorithm>
#include <utility>

#include "cli/run/check/loops.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run::check {
namespace {

class FunctionRewriter {
 public:
  explicit FunctionRewriter(Context& context)
      : context_(context), writer_(context.writer), shadows_(context.shadows), types_(context.types) {}

  void rewrite(Id function, Id new_id) {
    const std::span<const Instruction> body = context_.module.function(function);
    const auto first_block = std::ranges::find(body, spv::Op::OpLabel, &Instruction::op);
    write_head(body[0], new_id, {body.begin() + 1, first_block});
    loops_.emplace(context_, body);
    for (const Instruction& inst : std::span(first_block, body.end())) {
      if (inst.op == spv::Op::OpLabel) block_ = inst.result;
      // A function's variables must precede all else in it.
      if (inst.op != spv::Op::OpLabel && inst.op != spv::Op::OpVariable) unpack_parameters();
      rewrite(inst);
    }
    complete_phis();
  }

 private:
  /// The type of the parameter that brings the shadow of another, or 0.
  Id shadow_parameter_type(Id parameter) {
    const Type& type = types_.of(parameter);
    if (!type.is_pointer() || type.storage == spv::StorageClass::PhysicalStorageBuffer)
      return type.is_followed() ? shadows_.mirror_type(type) : 0;
    const bool is_private = type.storage == spv::StorageClass::Function || type.storage == spv::StorageClass::Private;
    const Type& pointee = types_.pointee_of(parameter);
    return is_private && pointee.is_followed() ? writer_.pointer_type(type.storage, shadows_.mirror_type(pointee)) : 0;
  }

  [[nodiscard]] bool is_by_reference(Id parameter) const {
    const Type& type = types_.of(parameter);
    return type.is_pointer() && type.storage != spv::StorageClass::PhysicalStorageBuffer;
  }

  void write_head(Instruction head, Id new_id, std::span<const Instruction> parameters) {
    std::vector<Instruction> all(parameters.begin(), parameters.end());
    for (const Instruction& parameter : parameters) {
      const Id type = shadow_parameter_type(parameter.result);
      const Id mirror = type != 0 ? writer_.new_id() : 0;
      if (type != 0) all.push_back({.op = spv::Op::OpFunctionParameter, .type = type, .result = mirror});
      if (is_by_reference(parameter.result)) {
        context_.pointers[parameter.result] = {parameter.result, context_.source.name_of(parameter.result), mirror};
      } else if (type != 0) {
        packed_parameters_.emplace_back(parameter.result, mirror);
      }
    }
    Words signature{head.type};
    for (const Instruction& parameter : all) signature.push_back(parameter.type);
    head.result = new_id;
    head.operands = {word(spv::FunctionControlMask::MaskNone), writer_.declare(spv::Op::OpTypeFunction, 0, signature)};
    writer_.emit(head);
    for (const Instruction& parameter : all) writer_.emit(parameter);
  }

  void unpack_parameters() {
    for (const auto& [parameter, mirror] : std::exchange(packed_parameters_, {}))
      shadows_.set(parameter, shadows_.from_mirror(types_.of(parameter), mirror));
  }

  void rewrite(const Instruction& inst) {
    using enum spv::Op;
    if (is_access_chain(inst.op)) return rewrite_access_chain(context_, inst);
    if (is_atomic(inst.op)) return rewrite_atomic(context_, inst);
    if (context_.module.is_print(inst)) return rewrite_print(context_, inst);
    switch (inst.op) {
      case OpVariable: return rewrite_local_variable(context_, inst);
      case OpUndef: return rewrite_undefined(context_, inst);
      case OpLoad: return rewrite_load(context_, inst);
      case OpStore: return rewrite_store(context_, inst);
      case OpCopyMemory: return rewrite_copy_memory(context_, inst);
      case OpImageWrite: return rewrite_image_write(context_, inst);
      case OpImageTexelPointer: return rewrite_texel_pointer(context_, inst);
      case OpVectorExtractDynamic:
      case OpVectorInsertDynamic: return rewrite_vector_index(context_, inst);
      case OpControlBarrier: return rewrite_barrier(context_, inst);
      case OpPhi: return rewrite_phi(inst);
      case OpFunctionCall: return rewrite_call(inst);
      case OpReturnValue: return rewrite_return(inst);
      case OpSelectionMerge:
      case OpLoopMerge: merge_ = &inst; return;
      case OpBranch:
      case OpBranchConditional:
      case OpSwitch: return rewrite_branch(inst);
      case OpEmitVertex:
      case OpEmitStreamVertex: return rewrite_emit(context_, inst);
      default: return rewrite_other(inst);
    }
  }

  void rewrite_other(const Instruction& inst) {
    writer_.emit(inst);
    const Type& type = types_[inst.type];
    if (type.is_pointer() && inst.op == spv::Op::OpCopyObject)
      context_.pointers[inst.result] = context_.pointers[inst[0]];
    if (!type.is_followed()) return;
    if (std::optional<Shadow> shadow = moved_shadow(context_, inst)) return shadows_.set(inst.result, *shadow);
    rewrite_computation(context_, inst);
  }

  /// Nothing may stand between a merge instruction and its branch.
  void rewrite_branch(const Instruction& inst) {
    if (inst.op != spv::Op::OpBranch) context_.decide_by(inst, inst[0], "a branch");
    loops_->before_branch(block_, inst);
    if (merge_ != nullptr) writer_.emit(*std::exchange(merge_, nullptr));
    writer_.emit(inst);
  }

  /// The shadows of a phi's operands may come further down, so its own get them when the function is complete.
  void rewrite_phi(const Instruction& inst) {
    writer_.emit(inst);
    Shadow shadow = Shadows::clean(types_[inst.type]);
    for (uint32_t n = 0; n < shadow.size(); ++n) {
      shadow[n] = writer_.integer(spv::Op::OpPhi, inst.operands);
      open_phis_.push_back({&inst, n, writer_.code_size() - inst.operands.size()});
    }
    shadows_.set(inst.result, shadow);
  }

  void complete_phis() {
    for (const auto& [phi, scalar, position] : std::exchange(open_phis_, {})) {
      for (size_t n = 0; n < phi->operands.size(); n += 2)
        writer_.patch(position + n, shadows_.operand(shadows_.of((*phi)[n])[scalar]));
    }
  }

  Id result_mirror(Id function) {
    Id& variable = result_mirrors_[function];
    if (variable == 0)
      variable = writer_.variable(spv::StorageClass::Private, shadows_.mirror_type(types_.of(function)));
    return variable;
  }

  void rewrite_call(const Instruction& inst) {
    Instruction call = inst;
    for (Id argument : inst.from(1)) {
      if (shadow_parameter_type(argument) == 0) continue;
      call.operands.push_back(is_by_reference(argument)
                                  ? mirror_of_argument(argument)
                                  : shadows_.to_mirror(types_.of(argument), shadows_.of(argument)));
    }
    writer_.emit(call);
    const Type& type = types_[inst.type];
    if (!type.is_followed()) return;
    const Id mirror = writer_.emit(spv::Op::OpLoad, shadows_.mirror_type(type), {result_mirror(inst[0])});
    shadows_.set(inst.result, shadows_.from_mirror(type, mirror));
  }

  Id mirror_of_argument(Id pointer) {
    const Id mirror = context_.pointers[pointer].mirror;
    if (mirror == 0) unsupported("checking a call that is passed part of a very large variable");
    return mirror;
  }

  /// Where a function ends without a `return`, front ends return an undefined value.
  void rewrite_return(const Instruction& inst) {
    const Type& type = types_.of(inst[0]);
    if (type.is_followed()) {
      const bool is_missing = context_.module[inst[0]].op == spv::Op::OpUndef;
      const Shadow shadow =
          is_missing
              ? shadows_.from_origin(unset_origin(context_, inst, type, Origin::Kind::MissingReturn), type.scalars)
              : shadows_.of(inst[0]);
      writer_.emit(spv::Op::OpStore, 0, {result_mirror(inst.function), shadows_.to_mirror(type, shadow)});
    }
    writer_.emit(inst);
  }

  struct OpenPhi {
    const Instruction* phi;
    uint32_t scalar;
    size_t position;  // Of the first operand of the shadow's phi, in the code.
  };

  Context& context_;
  Writer& writer_;
  Shadows& shadows_;
  const Types& types_;
  std::map<Id, Id> result_mirrors_;
  std::vector<std::pair<Id, Id>> packed_parameters_;  // With their mirrors.
  std::vector<OpenPhi> open_phis_;
  std::optional<LoopCounter> loops_;
  Id block_ = 0;
  const Instruction* merge_ = nullptr;
};

/// A trial that only prints leaves all else as it is.
void copy_function(Context& context, Id function, Id new_id) {
  for (const Instruction& inst : context.module.function(function)) {
    Instruction copy = inst;
    if (inst.op == spv::Op::OpFunction) copy.result = new_id;
    context.module.is_print(inst) ? rewrite_print(context, inst) : context.writer.emit(copy);
  }
}

}  // namespace

Id rewrite_functions(Context& context) {
  const Id main = context.writer.new_id();
  FunctionRewriter rewriter(context);
  for (Id function : context.source.functions) {
    const Id new_id = function == context.source.entry_function() ? main : function;
    context.settings.purpose == Purpose::Print ? copy_function(context, function, new_id)
                                               : rewriter.rewrite(function, new_id);
  }
  return main;
}

}  // namespace kiln::cli::run::check
