// Turns a shader-library case into a script. Each sub-case is a draw over the whole target, with the inputs as vertex
// attributes. The fragment shader compares the outputs with those in a uniform block, and writes white if they match.
#include <fmt/core.h>

#include <algorithm>

#include "cts/script/library_case.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr VkExtent2D kTargetSize = {64, 64};
constexpr uint32_t kReferenceBinding = 0;
constexpr uint32_t kUniformBinding = 1;

// The sources use these names.
constexpr std::string_view kPositionInput = "layout(location = 0) in highp vec4 dEQP_Position;\n";
constexpr std::string_view kWritePosition = "gl_Position = dEQP_Position;\n";
constexpr std::string_view kColor = "dEQP_FragColor";

using Values = std::span<const LibraryValue>;
using Substitutions = std::map<std::string, std::string>;

bool is_boolean(const LibraryValue& value) { return value.type_name.starts_with('b'); }

/// Booleans cannot cross a stage's boundary, so they travel as unsigned integers under another name.
std::string carrier_type(const LibraryValue& value) {
  if (!is_boolean(value)) return value.type_name;
  return value.type.rows == 1 ? "uint" : fmt::format("uvec{}", value.type.rows);
}

std::string carrier_name(const LibraryValue& value) { return is_boolean(value) ? "carried_" + value.name : value.name; }

std::string declare_interface(Values values, std::string_view qualifiers, uint32_t location,
                              std::string_view prefix = "") {
  std::string text;
  for (const LibraryValue& value : values) {
    text += fmt::format("layout(location = {}) {} {} {}{};\n", location, qualifiers, carrier_type(value), prefix,
                        carrier_name(value));
    location += value.type.columns;
  }
  return text;
}

std::string restore_booleans(Values values) {
  std::string text;
  for (const LibraryValue& value : values) {
    if (is_boolean(value))
      text += fmt::format("{0} {1} = {0}({2});\n", value.type_name, value.name, carrier_name(value));
  }
  return text;
}

std::string declare_variables(Values values) {
  std::string text;
  for (const LibraryValue& value : values) text += fmt::format("{} {};\n", value.type_name, value.name);
  return text;
}

std::string declare_block(Values values, uint32_t binding, std::string_view instance) {
  if (values.empty()) return "";
  return fmt::format("layout(binding = {0}, std140) uniform Block{0} {{\n{1}}} {2};\n", binding,
                     declare_variables(values), instance);
}

std::string declare_comparison(const LibraryValue& value) {
  std::string test = "a == b";
  if (value.type.numeric == Numeric::Sfloat) {
    test.clear();
    for (uint32_t column = 0; column < value.type.columns; ++column) {
      const std::string index = value.type.columns > 1 ? fmt::format("[{}]", column) : "";
      const std::string error = fmt::format("abs(a{0} - b{0})", index);
      const std::string limit = fmt::format("0.05 * abs(b{}) + 0.05", index);
      test += column == 0 ? "" : " && ";
      test += value.type.rows > 1 ? fmt::format("all(lessThanEqual({}, {}))", error, limit) : error + " <= " + limit;
    }
  }
  const std::string type = (is_boolean(value) ? "" : "highp ") + value.type_name;
  return fmt::format("bool matches_{0}({1} a, {1} b) {{ return {2}; }}\n", value.name, type, test);
}

std::string declare_verdict(Values outputs) {
  std::string text = fmt::format("layout(location = 0) out mediump vec4 {};\n", kColor);
  for (const LibraryValue& value : outputs) text += declare_comparison(value);
  return text + declare_block(outputs, kReferenceBinding, "ref");
}

std::string write_verdict(Values outputs) {
  std::string all = "true";
  for (const LibraryValue& value : outputs) all += fmt::format(" && matches_{0}({0}, ref.{0})", value.name);
  return fmt::format("{} = vec4(vec3({}), 1.0);\n", kColor, all);
}

std::string substitute(std::string text, const Substitutions& substitutions) {
  for (size_t start = text.find("${"); start != std::string::npos; start = text.find("${", start)) {
    const size_t end = text.find('}', start);
    const auto found = substitutions.find(text.substr(start + 2, end - start - 2));
    if (found == substitutions.end()) bad_input("unknown placeholder " + text.substr(start, end - start + 1));
    text.replace(start, end - start + 1, found->second);
  }
  return text;
}

std::string generated_shader(const LibraryCase& source, const std::string& declarations, const std::string& body) {
  return fmt::format("#version {}\nprecision highp float;\nprecision highp int;\n{}void main() {{\n{}}}\n",
                     source.version, declarations, body);
}

std::string vertex_shader(const LibraryCase& source) {
  std::string declarations(kPositionInput);
  std::string output(kWritePosition);
  if (source.vertex_source.empty()) {
    declarations +=
        declare_interface(source.inputs, "in", 1, "attribute_") + declare_interface(source.inputs, "flat out", 0);
    for (const LibraryValue& value : source.inputs)
      output += fmt::format("{0} = attribute_{0};\n", carrier_name(value));
    return generated_shader(source, declarations, output);
  }
  declarations += declare_interface(source.inputs, "in", 1) + declare_block(source.uniforms, kUniformBinding, "");
  const bool is_alone = source.fragment_source.empty();
  if (is_alone) {
    declarations += declare_interface(source.outputs, "flat out", 0);
    for (const LibraryValue& value : source.outputs) {
      if (!is_boolean(value)) continue;
      declarations += declare_variables({&value, 1});
      output += fmt::format("{} = {}({});\n", carrier_name(value), carrier_type(value), value.name);
    }
  }
  const std::string prefix = is_alone ? "" : "VERTEX_";
  return substitute(source.vertex_source, {{prefix + "DECLARATIONS", declarations},
                                           {prefix + "SETUP", restore_booleans(source.inputs)},
                                           {prefix + "OUTPUT", output},
                                           {"POSITION_FRAG_COLOR", "gl_Position"}});
}

std::string fragment_shader(const LibraryCase& source) {
  std::string declarations = declare_verdict(source.outputs);
  if (source.fragment_source.empty()) {
    return generated_shader(source, declarations + declare_interface(source.outputs, "flat in", 0),
                            restore_booleans(source.outputs) + write_verdict(source.outputs));
  }
  declarations += declare_variables(source.outputs) + declare_block(source.uniforms, kUniformBinding, "");
  const bool is_alone = source.vertex_source.empty();
  if (is_alone) declarations += declare_interface(source.inputs, "flat in", 0);
  const std::string prefix = is_alone ? "" : "FRAGMENT_";
  return substitute(source.fragment_source, {{prefix + "DECLARATIONS", declarations},
                                             {"SETUP", restore_booleans(source.inputs)},
                                             {prefix + "OUTPUT", write_verdict(source.outputs)},
                                             {"FRAG_COLOR", std::string(kColor)},
                                             {"POSITION_FRAG_COLOR", std::string(kColor)}});
}

const std::vector<Number>& choice(const LibraryValue& value, size_t sub_case) {
  if (value.choices.size() == 1) return value.choices[0];
  if (sub_case >= value.choices.size()) bad_input("'" + value.name + "' lists too few values");
  return value.choices[sub_case];
}

/// Values laid out as one structure, of which a buffer holds `copies`.
struct Block {
  Values values;
  BufferId buffer;
  size_t copies;
};

Block add_block(Script& script, Values values, size_t copies) {
  DataType structure;
  for (const LibraryValue& value : values) structure.members.push_back({value.type});
  return {values, script.add({"values", type_layout(structure, Packing::Std140), {}, copies}), copies};
}

Write fill_block(const Script& script, const Block& block, size_t sub_case) {
  std::vector<Number> numbers;
  for (size_t copy = 0; copy < block.copies; ++copy) {
    for (const LibraryValue& value : block.values)
      std::ranges::copy(choice(value, sub_case), std::back_inserter(numbers));
  }
  return {block.buffer, 0, script.buffers[block.buffer].layout.pack(numbers)};
}

void add_attributes(const Script& script, const Block& inputs, Pipeline& pipeline) {
  const Layout& vertex = script.buffers[inputs.buffer].layout;
  uint32_t location = 1;
  size_t field = 0;
  for (const LibraryValue& value : inputs.values) {
    const Layout column = type_layout({value.type.numeric, value.type.bits, value.type.rows}, Packing::Std430);
    for (uint32_t i = 0; i < value.type.columns; ++i, field += value.type.rows) {
      pipeline.vertex_inputs[location++] = {inputs.buffer, column, vertex.fields[field].bit_offset / 8, vertex.size};
    }
  }
}

void add_targets(Script& script, const LibraryCase& source, Pipeline& pipeline) {
  static const std::map<std::string_view, std::string_view> kFormats = {
      {"", "R8G8B8A8_UNORM"},     {"vec2", "R8G8_UNORM"}, {"vec3", "R5G6B5_UNORM_PACK16"},
      {"vec4", "R8G8B8A8_UNORM"}, {"ivec2", "R8G8_SINT"}, {"ivec4", "R8G8B8A8_SINT"}};
  if (!kFormats.contains(source.output_color)) bad_input("unknown output_color '" + source.output_color + "'");
  const size_t count = source.output_color.empty() ? 1 : source.outputs.size();
  for (uint32_t location = 0; location < count; ++location) {
    pipeline.colors[location] = {script.add({"target", *format_layout(kFormats.at(source.output_color))})};
  }
  script.size_attachments(pipeline);
}

ExpectPixels expected_color(const LibraryCase& source, uint32_t location, BufferId target, size_t sub_case) {
  ExpectPixels expect{target, {{0, 0}, kTargetSize}, {255, 255, 255, 255}, {Tolerance{0}}, true};
  if (!source.output_color.empty()) {
    expect.color.clear();
    for (const Number& number : choice(source.outputs[location], sub_case)) expect.color.push_back(number.real);
  }
  return expect;
}

}  // namespace

Script build_library_script(const LibraryCase& source) {
  if (!source.unsupported_part.empty()) unsupported("'" + source.unsupported_part + "' in a shader-library case");
  Script script;
  script.shaders = {{"vertex", VK_SHADER_STAGE_VERTEX_BIT, Language::Glsl, vertex_shader(source)},
                    {"fragment", VK_SHADER_STAGE_FRAGMENT_BIT, Language::Glsl, fragment_shader(source)}};
  Pipeline pipeline{.stages = {{VK_SHADER_STAGE_VERTEX_BIT, {0}}, {VK_SHADER_STAGE_FRAGMENT_BIT, {1}}},
                    .size = kTargetSize};
  add_targets(script, source, pipeline);

  Draw draw = draw_rectangle(script, 0, {-1, -1, 2, 2});
  const Layout position = script.buffers[*draw.positions].layout;
  pipeline.vertex_inputs[0] = {*draw.positions, position, 0, position.size};
  draw.positions.reset();

  std::vector<Block> blocks;
  if (!source.inputs.empty())
    add_attributes(script, blocks.emplace_back(add_block(script, source.inputs, draw.count)), pipeline);
  for (const auto& [binding, values] :
       {std::pair<uint32_t, Values>{kReferenceBinding, source.outputs}, {kUniformBinding, source.uniforms}}) {
    if (values.empty()) continue;
    blocks.push_back(add_block(script, values, 1));
    pipeline.bindings[{0, binding}] = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, {{blocks.back().buffer}}};
  }

  size_t sub_cases = 1;
  for (const Block& block : blocks) {
    for (const LibraryValue& value : block.values) sub_cases = std::max(sub_cases, value.choices.size());
  }
  for (size_t sub_case = 0; sub_case < sub_cases; ++sub_case) {
    for (const Block& block : blocks) script.commands.push_back({source.line, fill_block(script, block, sub_case)});
    script.commands.push_back({source.line, Clear()});
    script.commands.push_back({source.line, draw});
    for (const auto& [location, color] : pipeline.colors) {
      script.commands.push_back({source.line, expected_color(source, location, color.buffer, sub_case)});
    }
  }
  script.pipelines = {std::move(pipeline)};
  return script;
}

}  // namespace kiln::cts
