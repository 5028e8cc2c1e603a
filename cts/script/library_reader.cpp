// Reads the groups and cases of a shader-library file.
#include <utility>

#include "cts/script/library_case.h"
#include "cts/script/readers.h"

namespace kiln::cts {
namespace {

constexpr int kDeepestGroup = 32;

Number read_component(Tokens& tokens) {
  tokens.skip_lines();
  if (tokens.accept("true")) return Number::of(1);
  if (tokens.accept("false")) return Number::of(0);
  return tokens.number();
}

std::vector<Number> read_choice(Tokens& tokens, const LibraryValue& value) {
  tokens.skip_lines();
  tokens.accept(value.type_name);
  std::vector<Number> components(size_t{value.type.rows} * value.type.columns);
  for (Number& component : components) component = read_component(tokens);
  tokens.skip_lines();
  return components;
}

LibraryValue read_value(Tokens& tokens) {
  LibraryValue value{std::string(tokens.word()), std::string(tokens.word())};
  const std::optional<DataType> type = glsl_type(value.type_name);
  if (!type || type->bits != 32) tokens.fail_unknown("type", value.type_name);
  value.type = *type;
  tokens.expect("=");
  tokens.skip_lines();
  const bool is_list = tokens.accept("[");
  do {
    value.choices.push_back(read_choice(tokens, value));
  } while (is_list && tokens.accept("|"));
  if (is_list) tokens.expect("]");
  tokens.expect(";");
  return value;
}

void read_values(Tokens& tokens, LibraryCase& source) {
  tokens.skip_lines();
  tokens.expect("{");
  while (tokens.in_block("}")) {
    const std::string_view kind = tokens.word();
    if (kind != "input" && kind != "uniform" && kind != "output") tokens.fail_unknown("kind of value", kind);
    (kind == "input"     ? source.inputs
     : kind == "uniform" ? source.uniforms
                         : source.outputs)
        .push_back(read_value(tokens));
  }
}

std::string read_rest_of_line(Tokens& tokens) {
  std::string text(tokens.word());
  while (!tokens.peek().empty()) text.append(" ").append(tokens.word());
  return text;
}

/// GLSL ES wants `#version` on the first line.
std::string read_source(Tokens& tokens) {
  const std::string_view text = tokens.quoted();
  return std::string(text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size())));
}

void add_test(std::vector<LibraryTest>& tests, std::string name, LibraryCase source) {
  tests.push_back({std::move(name), [source = std::move(source)] { return build_library_script(source); }});
}

void read_case(Tokens& tokens, const std::string& name, std::vector<LibraryTest>& tests) {
  LibraryCase source{tokens.line()};
  std::string both;
  while (tokens.in_block("end")) {
    const std::string_view key = tokens.word();
    if (key == "values") {
      read_values(tokens, source);
    } else if (key == "both" || key == "vertex" || key == "fragment") {
      (key == "both" ? both : key == "vertex" ? source.vertex_source : source.fragment_source) = read_source(tokens);
    } else if (key == "version" || key == "output_color") {
      (key == "version" ? source.version : source.output_color) = read_rest_of_line(tokens);
    } else if (key == "desc") {
      tokens.quoted();
    } else if (key == "expect" || key == "require") {
      const std::string condition = std::string(key) + " " + read_rest_of_line(tokens);
      if (condition != "expect pass") source.unsupported_part = condition;
    } else {
      tokens.fail_unknown("part of a case", key);
    }
  }
  if (both.empty() == (source.vertex_source.empty() || source.fragment_source.empty())) {
    tokens.fail("a case needs a source for both stages, or one for each");
  }
  if (both.empty()) return add_test(tests, name, source);
  source.vertex_source = both;
  add_test(tests, name + "_vertex", source);
  source.fragment_source = std::exchange(source.vertex_source, {});
  add_test(tests, name + "_fragment", source);
}

void read_node(Tokens& tokens, const std::string& prefix, int depth, std::vector<LibraryTest>& tests) {
  if (tokens.accept("case")) return read_case(tokens, prefix + std::string(tokens.word()), tests);
  tokens.expect("group");
  if (depth == kDeepestGroup) tokens.fail("groups nest too deeply");
  const std::string inner_prefix = prefix + std::string(tokens.word()) + ".";
  tokens.quoted();
  while (tokens.in_block("end")) read_node(tokens, inner_prefix, depth + 1, tests);
}

}  // namespace

std::vector<LibraryTest> read_shader_library(std::string_view text) {
  std::vector<LibraryTest> tests;
  for (Tokens tokens(text, 1, "{}[]|=;"); tokens.skip_lines();) read_node(tokens, "", 0, tests);
  return tests;
}

}  // namespace kiln::cts
