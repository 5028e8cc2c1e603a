// A program's frame: declarations, the body, and a checksum of what is left at the end.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::StorageClass;

constexpr uint32_t kRowLanes = 8;

Value lane_number(Generator& g) {
  if (g.stage == Stage::Vertex) return load_builtin(g, spv::BuiltIn::VertexIndex, kWord);
  if (g.is_compute()) return load_builtin(g, spv::BuiltIn::LocalInvocationIndex, kWord);
  const Value position = load_builtin(g, spv::BuiltIn::FragCoord, kFloat.times(4));
  const Value x = g.emit(OpConvertFToU, kWord, {component(g, position, 0).id});
  const Value y = g.emit(OpConvertFToU, kWord, {component(g, position, 1).id});
  return g.emit(OpIAdd, kWord, {g.with_constant(OpIMul, y, kTargetSide).id, x.id});
}

void begin(Generator& g) {
  const Id word_type = g.module.type(kWord);
  g.checksum = g.module.global(StorageClass::Private, word_type, g.number(0));
  g.lane = g.module.global(StorageClass::Private, word_type);
  g.function->emit_effect(OpStore, {g.lane, lane_number(g).id});
  if (g.is_fragment()) {
    g.output.variable = g.module.global(StorageClass::Output, g.module.type(kWord.times(4)));
    g.module.decorate(g.output.variable, spv::Decoration::Location, {0});
    if (g.habit(kBrokenQuads, 3) == 0)
      g.quad_is_whole = g.module.global(StorageClass::Private, g.module.type(kBool), g.constant(kBool, 1).id);
  } else if (g.is_compute()) {
    g.output = declare_buffer(g, Resource::Use::Output, kWord, g.plan.lanes);
  }
  declare_arrays(g);

  // Most of them live to the end, so their number sets the pressure on registers.
  const uint32_t most = g.stage == Stage::Vertex ? 4 : g.choices.one_in(100) ? 160 : g.choices.one_in(6) ? 32 : 10;
  for (uint32_t count = g.choices.between(most / 3, most); count > 0; --count) {
    if (const Choices::Within part(g.choices, kDeclaration); !part.is_removed()) declare_any_variable(g);
  }
}

/// The others die at their last use in the body, as temporaries do.
void observe_most(Generator& g) {
  const uint32_t dying_eighths = g.choices.one_of({0, 2, 6});
  for (const Variable& variable : g.variables) {
    if (variable.key % 8 >= dying_eighths) observe(g, read(g, variable));
  }
  for (const Array& array : g.arrays) observe_array(g, array);
  observe_varyings(g);
}

void write_body(Generator& g) {
  begin(g);
  const uint32_t size = g.choices.one_in(20) ? 80 : g.choices.between(10, 40);
  const uint32_t together = g.choices.below(size + 1);
  g.place.leave_function = {true, true};
  statement(g, together);
  g.place.is_together = g.place.leave_function.is_together = false;
  g.place.may_terminate = g.is_fragment();
  statement(g, size - together);
  if (!g.function->is_open()) return;
  observe_most(g);
  report(g);
  g.function->end_block(OpReturn, {});
}

/// It passes the position on. Half of them also compute varyings.
void write_vertex_body(Generator& g) {
  constexpr Type kPosition = kFloat.times(4);
  const Id input = g.module.global(StorageClass::Input, g.module.type(kPosition));
  g.module.decorate(input, spv::Decoration::Location, {0});
  const Id output = g.module.global(StorageClass::Output, g.module.type(kPosition));
  g.module.decorate(output, spv::Decoration::BuiltIn, {word(spv::BuiltIn::Position)});
  const Value position = g.emit(OpLoad, kPosition, {input});
  g.function->emit_effect(OpStore, {output, position.id});
  if (const Choices::Within part(g.choices, kDeclaration); !part.is_removed() && g.choices.one_in(2)) {
    for (float& w : g.program.triangle.w) w = g.choices.one_of({1.0F, 1.0F, 2.0F});
    begin(g);
    statement(g, g.choices.below(5));
    write_varyings(g, component(g, position, 3));
  }
  g.function->end_block(OpReturn, {});
}

Words write_shader(Generator& g, spv::ExecutionModel model, const Words& execution_mode, void (*write)(Generator&)) {
  Function main(g.module, g.module.declare(OpTypeVoid, 0, {}), {});
  g.function = &main;
  write(g);
  finish_function(g);
  g.function = nullptr;
  return g.module.finish(model, main.id(), execution_mode);
}

}  // namespace

Value load_builtin(Generator& g, spv::BuiltIn which, Type type) {
  Id& variable = g.builtins[which];
  if (variable == 0) {
    variable = g.module.global(StorageClass::Input, g.module.type(type));
    g.module.decorate(variable, spv::Decoration::BuiltIn, {word(which)});
  }
  return g.emit(OpLoad, type, {variable});
}

void report(Generator& g) {
  const Value checksum = g.emit(OpLoad, kWord, {g.checksum});
  if (g.is_fragment()) {
    const Value rest = expression(g, {kWord.times(3), Spread::Divergent, 0});
    return g.function->emit_effect(OpStore, {g.output.variable, compose(g, kWord.times(4), {{checksum, rest}}).id});
  }
  const Array results{.view = g.output, .element = kWord};
  g.function->emit_effect(OpStore, {element_pointer(g, results, g.emit(OpLoad, kWord, {g.lane})), checksum.id});
}

std::array<float, 4> Triangle::position(uint32_t corner) const {
  const auto coordinate = [&](bool is_far) {
    const float pixels = 1 + (is_far ? kTriangleSide / 2.0F : 0);
    return (pixels / kTargetSide - 1) * w[corner];
  };
  return {coordinate(corner == 1), coordinate(corner == 2), 0, w[corner]};
}

Program make_program(const Plan& plan) {
  Choices choices(plan.seed, plan.edits);
  Program program;
  program.is_robust = choices.one_in(4);
  Generator g{plan, choices, program, plan.lanes == 0 ? Stage::Fragment : Stage::Compute};
  if (g.is_fragment()) {
    Generator vertex{plan, choices, program, Stage::Vertex};
    program.triangle.spirv = write_shader(vertex, spv::ExecutionModel::Vertex, {}, write_vertex_body);
    g.varyings = vertex.varyings;
    program.spirv =
        write_shader(g, spv::ExecutionModel::Fragment, {word(spv::ExecutionMode::OriginUpperLeft)}, write_body);
  } else {
    const uint32_t width = choices.one_in(4) && plan.lanes % kRowLanes == 0 ? kRowLanes : plan.lanes;
    program.spirv = write_shader(g, spv::ExecutionModel::GLCompute,
                                 {word(spv::ExecutionMode::LocalSize), width, plan.lanes / width, 1}, write_body);
  }
  program.parts = choices.parts();
  return program;
}

}  // namespace kiln::cts::generate
