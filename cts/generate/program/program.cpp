// A program's frame: declarations, the body, and a checksum of what is left at the end.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::StorageClass;

constexpr uint32_t kRowLanes = 8;

Value lane_number(Generator& g) {
  if (!g.is_fragment()) return load_builtin(g, spv::BuiltIn::LocalInvocationIndex, kWord);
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
    g.output = g.module.global(StorageClass::Output, g.module.type(kWord.times(4)));
    g.module.decorate(g.output, spv::Decoration::Location, {0});
  } else {
    g.output = declare_buffer(g, Resource::Use::Output, kWord, g.plan.lanes);
  }
  declare_arrays(g);

  // Most of them live to the end, so their number sets the pressure on registers.
  const uint32_t most = g.choices.one_in(100) ? 160 : g.choices.one_in(6) ? 32 : 10;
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
}

void write_body(Generator& g) {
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
    return g.function->emit_effect(OpStore, {g.output, compose(g, kWord.times(4), {{checksum, rest}}).id});
  }
  const Array results{.storage = StorageClass::StorageBuffer, .element = kWord, .variable = g.output};
  g.function->emit_effect(OpStore, {element_pointer(g, results, g.emit(OpLoad, kWord, {g.lane})), checksum.id});
}

Program make_program(const Plan& plan) {
  Generator g(plan);
  Function main(g.module, g.module.declare(OpTypeVoid, 0, {}), {});
  g.function = &main;
  g.program.is_robust = g.choices.one_in(4);
  const uint32_t width = g.choices.one_in(4) && plan.lanes % kRowLanes == 0 ? kRowLanes : plan.lanes;
  begin(g);
  write_body(g);
  finish_function(g);
  g.program.spirv =
      g.is_fragment()
          ? g.module.finish(spv::ExecutionModel::Fragment, main.id(), {word(spv::ExecutionMode::OriginUpperLeft)})
          : g.module.finish(spv::ExecutionModel::GLCompute, main.id(),
                            {word(spv::ExecutionMode::LocalSize), width, plan.lanes / width, 1});
  g.program.parts = g.choices.parts();
  return std::move(g.program);
}

}  // namespace kiln::cts::generate
