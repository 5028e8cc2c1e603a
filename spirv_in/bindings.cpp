#include "spirv_in/bindings.h"

namespace kiln::spirv_in {

Value emit_descriptor(Context& context, uint32_t binding, Value element, ir::DescriptorKind kind) {
  ir::Builder& builder = *context.builder;
  const Binding& place = context.bindings[binding];
  if (!place.is_array || element == kNone) element = builder.word(0);
  // Producers lose the NonUniform decoration on the way from an index to its use, so the capability stands for it.
  const bool non_uniform = context.capabilities.non_uniform && !builder.function().is_constant(element);
  return builder.emit(
      Op::Descriptor, ir::k32.vector(kind == ir::DescriptorKind::Image ? 8 : 4), {element},
      ir::field::kSet(place.set) | ir::field::kBinding(place.binding) | ir::field::kDescriptorKind(kind),
      non_uniform ? ir::flag::kNonUniform : 0);
}

}  // namespace kiln::spirv_in
