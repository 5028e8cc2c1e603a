// What a geometry shader emits. Two hidden variables count its vertices, so that they fold where the control flow does.
#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

/// A vertex beyond the declared number is dropped.
void translate_emit_vertex(Context& context, Instruction) {
  require(context.input.stage == Stage::Geometry, "only a geometry shader can emit a vertex");
  struct Word {
    uint32_t port;
    Value value;
    uint64_t place;
    uint8_t flags;
  };
  std::vector<Word> words;
  for_each_output_word(context, [&](uint32_t port, Value value, uint64_t place, uint8_t flags) {
    words.push_back({port, value, place, flags});
  });
  context.module.spend(words.size());

  ir::Builder& builder = *context.builder;
  const Components counters = context.locals.load(context.vertex_counters, {});
  const auto store = [&](Value value, uint64_t place, uint8_t flags) {
    return builder.emit(Op::StoreArrayedOutput, ir::kVoid, {counters[0], kNone, value}, place, flags);
  };
  builder.begin_if(builder.alu(Op::ULt, counters[0], builder.word(context.shader->output_vertices)));
  for (const Word& word : words) {
    const Value stored = store(word.value, word.place, word.flags);
    if (stored != kNone) context.emitted_ports.push_back({stored, word.port});
  }
  store(counters[1], ir::field::kSlot(ir::slot::kStripPosition), 0);
  builder.begin_else();
  builder.end_if();
  const Value one = builder.word(1);
  context.locals.store(context.vertex_counters, {},
                       {builder.alu(Op::IAdd, counters[0], one), builder.alu(Op::IAdd, counters[1], one)});
}

void translate_end_primitive(Context& context, Instruction) {
  require(context.input.stage == Stage::Geometry, "only a geometry shader can end a primitive");
  const Components counters = context.locals.load(context.vertex_counters, {});
  context.locals.store(context.vertex_counters, {}, {counters[0], context.builder->word(0)});
}

constexpr Handling kGeometryHandlers[] = {
    {spv::Op::OpEmitVertex, translate_emit_vertex},
    {spv::Op::OpEndPrimitive, translate_end_primitive},
};

}  // namespace

void declare_vertex_counters(Context& context) {
  const Value zero = context.builder->word(0);
  context.vertex_counters = context.locals.declare(ir::k32.vector(2));
  context.locals.store(context.vertex_counters, {}, {zero, zero});
}

std::span<const Handling> geometry_handlers() { return kGeometryHandlers; }

}  // namespace kiln::spirv_in
