// VkScript's sections, apart from the commands.
#include <algorithm>

#include "cts/script/readers.h"
#include "cts/script/vk_script_reader.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

struct Section {
  std::string_view header;
  std::string_view body;
  uint32_t line;
};

std::vector<Section> split_sections(std::string_view text) {
  std::vector<Section> sections = {{"", text.substr(0, 0), 0}};
  for (uint32_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const size_t close = line.find(']');
    if (line.starts_with('[') && !line.starts_with("[[") && close != std::string_view::npos) {
      sections.push_back({line.substr(1, close - 1), text.substr(0, 0), number});
    } else {
      sections.back().body = {sections.back().body.data(), text.data()};
    }
  }
  return sections;
}

void read_requirements(VkScriptReader& reader, Tokens& tokens) {
  Script& script = reader.script;
  while (tokens.skip_lines()) {
    const std::string_view name = tokens.word();
    if (name == "framebuffer") {
      script.buffers[reader.pipeline.colors[0].buffer].layout = read_format(tokens);
    } else if (name == "depthstencil") {
      reader.pipeline.depth_stencil = script.add({"depthstencil", read_format(tokens)});
    } else if (name == "fbsize") {
      reader.pipeline.size = {tokens.integer(), tokens.integer()};
    } else if (name == "fence_timeout") {
      tokens.integer();
    } else {
      (name.starts_with("VK_") ? script.requirements.extensions : script.requirements.features).emplace(name);
    }
    tokens.expect_line_end();
  }
}

/// `R8G8_UNORM`, or a GL type and a GLSL type, as in `ubyte/vec2`.
Layout read_attribute_layout(Tokens& tokens) {
  static const std::map<std::string_view, std::string_view> kGlTypes = {
      {"byte", "int8"},   {"ubyte", "uint8"},  {"short", "int16"}, {"ushort", "uint16"}, {"int", "int32"},
      {"uint", "uint32"}, {"half", "float16"}, {"float", "float"}, {"double", "double"}};
  if (!kGlTypes.contains(tokens.peek())) return read_format(tokens);
  DataType stored = *amber_type(kGlTypes.at(tokens.word()));
  tokens.expect("/");
  const std::string_view name = tokens.word();
  const std::optional<DataType> seen = glsl_type(name);
  if (!seen || seen->columns != 1) tokens.fail_unknown("attribute type", name);
  stored.rows = seen->rows;
  return *format_layout(type_layout(stored, Packing::Std430).format_name);
}

void read_vertex_data(VkScriptReader& reader, Tokens& tokens) {
  struct Column {
    uint32_t location;
    Layout layout;
    std::vector<Number> values;
  };
  std::vector<Column> columns;
  for (tokens.skip_lines(); !tokens.peek().empty();) {
    const uint32_t location = tokens.integer();
    tokens.expect("/");
    columns.push_back({location, read_attribute_layout(tokens)});
  }
  size_t rows = 0;
  for (; tokens.skip_lines(); ++rows) {
    for (Column& column : columns) {
      for (size_t i = 0; i < column.layout.fields.size(); ++i) column.values.push_back(tokens.number());
    }
  }
  for (const Column& column : columns) {
    const BufferId buffer = reader.script.add({"vertex data", column.layout, column.layout.pack(column.values), rows});
    reader.pipeline.vertex_inputs[column.location] = {buffer, column.layout, 0, column.layout.size};
  }
}

void read_indices(VkScriptReader& reader, Tokens& tokens) {
  std::vector<Number> values;
  while (tokens.skip_lines()) values.push_back(Number::of(tokens.integer()));
  const Layout layout = *format_layout("R32_UINT");
  reader.pipeline.indices = reader.script.add({"indices", layout, layout.pack(values), values.size()});
}

void read_shader(VkScriptReader& reader, const Section& section) {
  Tokens header(section.header, section.line);
  const std::optional<VkShaderStageFlagBits> stage = accept_vk_stage(header);
  if (!stage) header.fail_unknown("section", section.header);
  header.expect("shader");
  Shader shader{std::string(section.header), *stage, Language::Glsl, std::string(section.body)};
  if (*stage == VK_SHADER_STAGE_VERTEX_BIT && header.accept("passthrough")) shader = passthrough_shader(shader.name);
  if (header.accept("spirv")) shader.language = Language::Assembly;
  if (header.accept("hex") || header.accept("binary")) {
    shader.language = Language::Binary;
    shader.source = decode_hex_shader(section.body, section.line + 1);
  }
  header.expect_line_end();
  if (reader.pipeline.stages.contains(*stage)) header.fail("the stage already has a shader");
  reader.pipeline.stages[*stage] = {static_cast<ShaderId>(reader.script.shaders.size())};
  reader.script.shaders.push_back(std::move(shader));
}

}  // namespace

std::optional<VkShaderStageFlagBits> accept_vk_stage(Tokens& tokens) {
  if (tokens.accept("vertex")) return VK_SHADER_STAGE_VERTEX_BIT;
  if (tokens.accept("geometry")) return VK_SHADER_STAGE_GEOMETRY_BIT;
  if (tokens.accept("fragment")) return VK_SHADER_STAGE_FRAGMENT_BIT;
  if (tokens.accept("compute")) return VK_SHADER_STAGE_COMPUTE_BIT;
  if (!tokens.accept("tessellation")) return std::nullopt;
  if (tokens.accept("control")) return VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
  tokens.expect("evaluation");
  return VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT;
}

Script read_vk_script(std::string_view text) {
  VkScriptReader reader;
  reader.pipeline.colors[0] = {reader.script.add({"framebuffer", *format_layout("B8G8R8A8_UNORM")})};
  const std::vector<Section> sections = split_sections(text);
  if (sections.size() == 1)
    bad_input("neither AmberScript, which starts with #!amber, nor VkScript, which has sections");
  std::string commands;
  for (const Section& section : sections) {
    Tokens tokens(section.body, section.line + 1, "/");
    if (section.header == "require") {
      read_requirements(reader, tokens);
    } else if (section.header == "vertex data") {
      read_vertex_data(reader, tokens);
    } else if (section.header == "indices") {
      read_indices(reader, tokens);
    } else if (section.header == "test") {
      // Blank lines keep the numbers of the others.
      commands.append(section.line - std::ranges::count(commands, '\n'), '\n').append(section.body);
    } else if (section.line != 0 && section.header != "comment") {
      read_shader(reader, section);
    }
  }
  reader.script.size_attachments(reader.pipeline);
  Tokens tokens(commands, 1, ":");
  read_vk_commands(reader, tokens);
  return std::move(reader.script);
}

}  // namespace kiln::cts
