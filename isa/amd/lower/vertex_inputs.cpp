#include "isa/amd/lower/vertex_inputs.h"

#include "isa/amd/lower/builtins.h"

namespace kiln::amd::lowering {

using namespace ir;

using object::UserData;

/// Only a channel is sure to be aligned, since the stride is not known here; so narrow channels are fetched one by one.
Value lower_vertex_input(Walk& walk, uint32_t location, uint32_t component) {
  Builder& b = walk.b;
  const VertexFetch& fetch = walk.abi.vertex.fetches.at(location);
  const FormatInfo& format = fetch.format;
  if (component >= format.channels) return component < 3 ? b.word(0) : format.is_integer() ? b.word(1) : b.number(1);
  const uint32_t channel = format.blue_first && component < 3 ? 2 - component : component;

  const Value table = walk.pointer(walk.user_data(UserData::VertexBufferTable));
  const Value buffer =
      b.emit(LowOp::LoadDescriptor, k32.vector(4), {table, b.word(0)}, field::kOffset(16 * fetch.buffer));
  const Value record = lower_builtin(walk, fetch.per_instance ? Builtin::InstanceIndex : Builtin::VertexIndex, 0);
  const uint64_t offset = field::kOffset(fetch.offset + (format.packed ? 0 : channel * format.bits / 8));
  if (format.bits == 32) return b.emit(LowOp::LoadRecord, k32, {buffer, record}, offset);
  std::array<uint32_t, 1> number{};
  walk.pipeline.registers.set_format(walk.pipeline.registers.typed_format, number, format.fetch);
  const Value fetched = b.emit(LowOp::LoadFormatted, k32.vector(format.packed ? format.channels : 1), {buffer, record},
                               offset | low_field::kFormat(number[0]), flag::kReadOnly);
  return b.extract(fetched, format.packed ? channel : 0);
}

}  // namespace kiln::amd::lowering
