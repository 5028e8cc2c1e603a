#include "cli/run/check/context.h"

#include <algorithm>

namespace kiln::cli::run::check {

Context::Context(const Job& job, const Source& source, const Settings& settings, Catalog& catalog)
    : job(job),
      source(source),
      module(source.module),
      types(source.types),
      settings(settings),
      catalog(catalog),
      writer(source),
      runtime(writer, job.report_set, job.report_binding),
      shadows(source, writer) {}

void Context::reach(std::span<const Id> shadow, uint32_t sink) {
  for (Id scalar : std::set<Id>(shadow.begin(), shadow.end())) {
    if (scalar != kClean) runtime.call("reach", {scalar, number(sink)});
  }
}

void Context::write_out(const Instruction& inst, Id value, const Shadow& shadow, const std::string& what) {
  reach(shadow, catalog.add(Sink{place(inst), what}));
  if (value != 0) suspect_nan(value, types.of(value));
}

void Context::decide_by(const Instruction& inst, Id value, const char* what) {
  const Id shadow = finds_faults() ? shadows.merge(shadows.of(value)) : kClean;
  if (shadow != kClean) reach({&shadow, 1}, catalog.add(Sink{place(inst), what}));
}

void Context::suspect_nan(Id value, const Type& type) {
  if (!finds_faults() || !type.is_followed()) return;
  writer.for_each_scalar(value, type, [&](Id scalar, const Type& scalar_type) {
    if (scalar_type.has_floats()) runtime.call("suspectNan", {writer.test(spv::Op::OpIsNan, {scalar})});
  });
}

std::array<Id, 2> Context::words_of(Id scalar, const Type& type) {
  using enum spv::Op;
  if (type.op == OpTypeBool) return {writer.select(scalar, number(1), number(0)), number(0)};
  if (type.is_pointer()) scalar = writer.emit(OpConvertPtrToU, writer.declare(OpTypeInt, 0, {64, 0}), {scalar});
  if (type.is_pointer() || type.bits == 64) {
    const Id pair = writer.emit(OpBitcast, writer.vector_type(writer.uint_type(), 2), {scalar});
    return {writer.integer(OpCompositeExtract, {pair, 0}), writer.integer(OpCompositeExtract, {pair, 1})};
  }
  if (type.bits < 32 && !type.has_floats())
    return {writer.integer(type.is_signed ? OpSConvert : OpUConvert, {scalar}), number(0)};
  if (type.bits < 32) scalar = writer.emit(OpFConvert, writer.declare(OpTypeFloat, 0, {32}), {scalar});
  return {type.id == writer.uint_type() ? scalar : writer.integer(OpBitcast, {scalar}), number(0)};
}

std::vector<Id> Context::load_builtin(spv::BuiltIn builtin, uint32_t components, bool is_float) {
  using enum spv::Op;
  const std::vector<Id> listed = source.interface();
  const auto declared = std::ranges::find_if(listed, [&](Id variable) {
    return source.storage_of(variable) == spv::StorageClass::Input &&
           module.decoration(variable, spv::Decoration::BuiltIn) == word(builtin);
  });
  Id component = is_float ? writer.declare(OpTypeFloat, 0, {32}) : writer.uint_type();
  if (declared != listed.end()) component = types.pointee_of(*declared).component->id;
  const Id type = components == 1 ? component : writer.vector_type(component, components);
  const Id variable = declared != listed.end() ? *declared : writer.variable(spv::StorageClass::Input, type);
  if (declared == listed.end()) writer.annotate(OpDecorate, {variable, word(spv::Decoration::BuiltIn), word(builtin)});

  const Id whole = writer.emit(OpLoad, type, {variable});
  std::vector<Id> values;
  for (uint32_t n = 0; n < components; ++n) {
    const Id value = components == 1 ? whole : writer.emit(OpCompositeExtract, component, {whole, n});
    values.push_back(component == writer.uint_type() ? value
                                                     : writer.integer(is_float ? OpConvertFToU : OpBitcast, {value}));
  }
  return values;
}

Id Context::flatten(std::span<const Id> point, uint32_t width, uint32_t height) {
  const auto nest = [&](Id outer, uint32_t length, Id inner) {
    return writer.integer(spv::Op::OpIAdd, {writer.integer(spv::Op::OpIMul, {outer, number(length)}), inner});
  };
  return nest(nest(point[2], height, point[1]), width, point[0]);
}

}  // namespace kiln::cli::run::check
