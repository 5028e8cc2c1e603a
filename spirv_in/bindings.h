// From a variable's number to its descriptor, also where the number is only known at run time.
#pragma once

#include "spirv_in/context.h"

namespace kiln::spirv_in {

Value emit_descriptor(Context& context, uint32_t binding, Value element, ir::DescriptorKind kind);

/// Returns what `use(binding)` makes for the binding of this number. Unless that is a constant, the use is repeated for
/// each binding that `fits`, under a comparison. Most of those fold away once variables have become values.
/// If none fits, the handle or pointer is null or undefined, and so is the result of that type.
Value with_binding(Context& context, Value number, ir::Type type, auto fits, auto use) {
  ir::Builder& builder = *context.builder;
  const ir::Inst known = builder.function()[number];
  if (known.op == Op::Const && known.imm < context.bindings.size()) return use(static_cast<uint32_t>(known.imm));

  const auto as_edge = [&](const Value& result) {
    return std::span(&result, builder.type(result) == ir::kVoid ? 0 : 1);
  };
  const ir::Construct scope = builder.begin_scope();
  uint32_t pending = kAbsent;
  for (uint32_t binding = 0; binding < context.bindings.size(); ++binding) {
    context.module.spend(1);
    if (!fits(context.bindings[binding])) continue;
    if (pending != kAbsent) {
      builder.begin_if(builder.alu(Op::IEq, number, builder.word(pending)));
      builder.jump(scope, as_edge(use(pending)));
      builder.begin_else();
      builder.end_if();
    }
    pending = binding;
  }
  if (pending == kAbsent) {
    builder.end_scope();
    return type == ir::kVoid ? kNone : builder.undef(type);
  }
  const ir::Builder::Values joined = builder.end_scope(as_edge(use(pending)));
  return joined.empty() ? kNone : joined[0];
}

/// Returns what `use(descriptor)` makes for the buffer that the pointer leads into.
Value with_buffer(Context& context, const Pointer& pointer, ir::Type type, auto use) {
  const auto use_binding = [&](uint32_t binding) {
    return use(emit_descriptor(context, binding, pointer.selector, ir::DescriptorKind::Buffer));
  };
  if (pointer.variable == kNone) return use_binding(pointer.base);
  const auto is_storage = [](const Binding& binding) { return binding.kind == DescriptorType::StorageBuffer; };
  return with_binding(context, pointer.variable, type, is_storage, use_binding);
}

}  // namespace kiln::spirv_in
