#include "cli/run/check/wording.h"

#include <fmt/core.h>
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "frontend/source.h"

namespace kiln::cli::run::check {
namespace {

/// The functions that most often make a NaN or hide one.
constexpr std::pair<GLSLstd450, std::string_view> kFunctionNames[] = {
    {GLSLstd450Sqrt, "sqrt"},   {GLSLstd450InverseSqrt, "inversesqrt"},
    {GLSLstd450Pow, "pow"},     {GLSLstd450Normalize, "normalize"},
    {GLSLstd450Log, "log"},     {GLSLstd450Log2, "log2"},
    {GLSLstd450Asin, "asin"},   {GLSLstd450Acos, "acos"},
    {GLSLstd450Atan2, "atan"},  {GLSLstd450Acosh, "acosh"},
    {GLSLstd450Atanh, "atanh"}, {GLSLstd450Sin, "sin"},
    {GLSLstd450Cos, "cos"},     {GLSLstd450Tan, "tan"},
    {GLSLstd450Fract, "fract"}, {GLSLstd450FMix, "mix"},
    {GLSLstd450Fma, "fma"},     {GLSLstd450MatrixInverse, "inverse"},
};

constexpr std::pair<spv::Op, std::string_view> kOperatorNames[] = {
    {spv::Op::OpFAdd, "a sum"},      {spv::Op::OpFSub, "a difference"},
    {spv::Op::OpFMul, "a product"},  {spv::Op::OpVectorTimesScalar, "a product"},
    {spv::Op::OpFDiv, "a division"}, {spv::Op::OpMatrixTimesVector, "a product"},
    {spv::Op::OpFMod, "`mod`"},      {spv::Op::OpDot, "`dot`"},
};

/// By the stage's number.
constexpr std::string_view kStageWords[] = {"vertex shader",   "control shader",  "evaluation shader",
                                            "geometry shader", "fragment shader", "compute shader"};

}  // namespace

std::string diagnose(const Pipeline& pipeline, Place place, std::string_view severity, std::string_view text) {
  const Instruction& inst = *place.inst;
  if (inst.line.number() != 0) {
    const spirv_in::SourceText& file = pipeline.files.at(inst.line.file());
    return frontend::describe({file.name, inst.line.number(), file.text}, severity, text) + '\n';
  }
  const std::string result = inst.result != 0 ? fmt::format("%{} = ", inst.result) : "";
  const std::string function = place.source->module.name(inst.function);
  return fmt::format("{}: {}: {}\n      | word {} ({}Op{}){}\n", place.source->file, severity, text, inst.offset,
                     result, spvOpcodeString(word(inst.op)), function.empty() ? "" : fmt::format(" in `{}`", function));
}

bool is_same_place(Place a, Place b) {
  const ir::SourceLine line = a.inst->line;
  if (line.number() == 0) return a.inst == b.inst;
  return line.number() == b.inst->line.number() && line.file() == b.inst->line.file();
}

std::string describe_point(uint32_t number, const std::array<uint32_t, 3>& extent) {
  const uint32_t x = number % extent[0];
  const uint32_t row = number / extent[0];
  if (extent[2] > 1) return fmt::format("({}, {}, {})", x, row % extent[1], row / extent[1]);
  return extent[1] > 1 ? fmt::format("({}, {})", x, row) : std::to_string(x);
}

std::string describe_invocation(const Pipeline& pipeline, const Source& source, uint32_t number) {
  switch (source.stage) {
    case Stage::Vertex: return fmt::format("at vertex {}", number);
    case Stage::Geometry: return fmt::format("in primitive {}", number);
    case Stage::Fragment: return "at pixel " + describe_point(number, {kPixelsInRow, kPixelsInRow, 1});
    case Stage::Compute: {
      std::array<uint32_t, 3> extent = pipeline.job.groups;
      for (size_t n = 0; n < extent.size(); ++n) extent[n] *= source.workgroup_size[n];
      return "in invocation " + describe_point(number, extent);
    }
    default: return fmt::format("in patch {}", number);
  }
}

std::string describe_operation(Place place) {
  for (const auto& [number, name] : kFunctionNames) {
    if (place.source->module.glsl_number(*place.inst) == word(number)) return fmt::format("`{}`", name);
  }
  for (const auto& [op, name] : kOperatorNames) {
    if (place.inst->op == op) return std::string(name);
  }
  return "an operation";
}

std::string_view describe_stage(Stage stage) { return kStageWords[word(stage)]; }

Leaf find_leaf(const Module& module, std::string path, const Type& type, uint32_t scalar) {
  if (type.is_scalar() || type.is_vector()) return {std::move(path), 0, type.scalars};
  const uint32_t n = type.part_at(scalar);
  path = type.is_struct() ? member_path(module, path, type, n) : fmt::format("{}[{}]", path, n);
  Leaf leaf = find_leaf(module, std::move(path), type.part(n), scalar - type.offset_of(n));
  leaf.first_scalar += type.offset_of(n);
  return leaf;
}

bool is_spelled_as_colour(const Pipeline& pipeline, Place place, const Leaf& leaf) {
  if (place.inst->line.number() == 0) return false;
  std::string_view rest = pipeline.files.at(place.inst->line.file()).text;
  for (uint32_t n = 1; n < place.inst->line.number(); ++n) frontend::take_line(rest);
  const std::string_view line = frontend::take_line(rest);
  const std::string name = leaf.path.ends_with(']') ? "]" : leaf.path.substr(leaf.path.rfind('.') + 1);
  return std::ranges::any_of(std::string_view("rgba"),
                             [&](char letter) { return line.find(name + '.' + letter) != std::string_view::npos; });
}

}  // namespace kiln::cli::run::check
