// AmberScript's commands: RUN, CLEAR, COPY, EXPECT and REPEAT, and ADDRESS, which is ours.
#include <algorithm>

#include "cts/script/amber_reader.h"
#include "cts/script/enumerants.h"

namespace kiln::cts {
namespace {

using Action = decltype(Command::action);

Rectangle read_rectangle(Tokens& tokens, const Pipeline& pipeline) {
  tokens.expect("POS");
  Rectangle area{tokens.real(), tokens.real()};
  tokens.expect("SIZE");
  area.width = tokens.real();
  area.height = tokens.real();
  return area.from_pixels(pipeline.size);
}

Draw read_draw_array(AmberReader& reader, PipelineId id) {
  Tokens& tokens = reader.tokens;
  const Pipeline& pipeline = reader.script.pipelines[id];
  Draw draw{id};
  tokens.expect("AS");
  read_into(tokens, draw.topology);
  do {
    draw.indexed |= tokens.accept("INDEXED");
  } while (read_option(tokens, "START_IDX", draw.first_vertex) || read_option(tokens, "COUNT", draw.count) ||
           read_option(tokens, "START_INSTANCE", draw.first_instance) ||
           read_option(tokens, "INSTANCE_COUNT", draw.instances));
  if (draw.indexed && !pipeline.indices) tokens.fail("the pipeline has no INDEX_DATA");
  if (draw.count != 0) return draw;
  if (!draw.indexed && pipeline.vertex_inputs.empty()) tokens.fail("the pipeline has no VERTEX_DATA");
  const BufferId counted = draw.indexed ? *pipeline.indices : pipeline.vertex_inputs.begin()->second.buffer;
  const size_t available = reader.script.buffers[counted].elements;
  if (draw.first_vertex > available) tokens.fail("START_IDX is past the end of the data");
  draw.count = static_cast<uint32_t>(available - draw.first_vertex);
  return draw;
}

Action read_run(AmberReader& reader) {
  Tokens& tokens = reader.tokens;
  tokens.accept("TIMED_EXECUTION");
  const PipelineId id = reader.pipelines.read(tokens);
  const Pipeline& pipeline = reader.script.pipelines[id];
  if (pipeline.is_compute) return Dispatch{id, {tokens.integer(), tokens.integer(), tokens.integer()}};
  if (tokens.accept("DRAW_RECT")) return draw_rectangle(reader.script, id, read_rectangle(tokens, pipeline));
  if (tokens.accept("DRAW_GRID")) {
    const Rectangle area = read_rectangle(tokens, pipeline);
    tokens.expect("CELLS");
    const uint32_t columns = tokens.integer();
    return draw_grid(reader.script, id, area, columns, tokens.integer());
  }
  tokens.expect("DRAW_ARRAY");
  return read_draw_array(reader, id);
}

Clear& read_clear_values(AmberReader& reader) {
  const PipelineId id = reader.pipelines.read(reader.tokens);
  if (reader.script.pipelines[id].is_compute) reader.tokens.fail("a compute pipeline has nothing to clear");
  return reader.clear_values.try_emplace(id, Clear{id}).first->second;
}

double read_color_byte(Tokens& tokens) {
  const uint32_t value = tokens.integer();
  if (value > 255) tokens.fail("a colour must be between 0 and 255");
  return value / 255.0;
}

Action read_copy(AmberReader& reader) {
  const BufferId from = reader.buffers.read(reader.tokens);
  reader.tokens.expect("TO");
  const BufferId to = reader.buffers.read(reader.tokens);
  const Buffer& source = reader.script.buffers[from];
  Buffer& target = reader.script.buffers[to];
  if (target.elements == 0) {
    target.elements = source.elements;
    target.extent = source.extent;
  }
  return Copy{from, to};
}

Action read_address(AmberReader& reader) {
  Tokens& tokens = reader.tokens;
  const BufferId holder = reader.buffers.read(tokens);
  tokens.expect("IDX");
  const size_t offset = tokens.integer();
  if (offset + sizeof(VkDeviceAddress) > reader.script.buffers[holder].size())
    tokens.fail("the address does not fit in the buffer");
  tokens.expect("OF");
  const BufferId target = reader.buffers.read(tokens);
  reader.script.buffers[target].has_address = true;
  reader.script.requirements.features.emplace("bufferDeviceAddress");
  return WriteAddress{holder, offset, target, tokens.accept("OFFSET") ? tokens.integer() : 0};
}

ExpectPixels read_expected_pixels(Tokens& tokens, BufferId buffer, uint32_t x) {
  ExpectPixels expect{buffer, {{static_cast<int32_t>(x), static_cast<int32_t>(tokens.integer())}, {1, 1}}};
  if (tokens.accept("SIZE")) expect.area.extent = {tokens.integer(), tokens.integer()};
  const bool has_alpha = !tokens.accept("EQ_RGB");
  if (has_alpha) tokens.expect("EQ_RGBA");
  expect.color.resize(has_alpha ? 4 : 3);
  for (double& channel : expect.color) channel = read_color_byte(tokens);
  if (tokens.accept("TOLERANCE")) expect.tolerances = read_tolerances(tokens);
  return expect;
}

ExpectValues read_expected_values(AmberReader& reader, BufferId buffer, uint32_t offset) {
  constexpr std::string_view kComparisons[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
  Tokens& tokens = reader.tokens;
  ExpectValues expect{buffer, reader.script.buffers[buffer].layout, offset};
  if (tokens.accept("TOLERANCE")) expect.tolerances = read_tolerances(tokens);
  const std::string_view name = tokens.word();
  const auto* found = std::ranges::find(kComparisons, name);
  if (found == std::end(kComparisons)) tokens.fail_unknown("comparison", name);
  expect.comparison = static_cast<Comparison>(found - kComparisons);
  expect.values = tokens.numbers();
  return expect;
}

Action read_expect(AmberReader& reader) {
  Tokens& tokens = reader.tokens;
  const BufferId buffer = reader.buffers.read(tokens);
  if (tokens.accept("IDX")) {
    const uint32_t first = tokens.integer();
    if (tokens.at_number()) return read_expected_pixels(tokens, buffer, first);
    return read_expected_values(reader, buffer, first);
  }
  if (tokens.accept("EQ_BUFFER")) return ExpectBuffers{buffer, reader.buffers.read(tokens)};
  const bool is_root_mean_square = tokens.accept("RMSE_BUFFER");
  if (!is_root_mean_square && !tokens.accept("EQ_HISTOGRAM_EMD_BUFFER"))
    tokens.fail_unknown("comparison", tokens.word());
  const BufferId expected = reader.buffers.read(tokens);
  tokens.expect("TOLERANCE");
  using enum ExpectBuffers::Metric;
  return ExpectBuffers{buffer, expected, is_root_mean_square ? RootMeanSquare : HistogramDistance,
                       tokens.number().real};
}

Action read_repeat(AmberReader& reader) {
  Repeat repeat{reader.tokens.integer()};
  while (reader.tokens.in_block()) {
    if (reader.tokens.peek() == "REPEAT") reader.tokens.fail("REPEAT blocks do not nest");
    read_command(reader, repeat.body);
  }
  return repeat;
}

const std::map<std::string_view, Action (*)(AmberReader&)> kActions = {
    {"ADDRESS", read_address}, {"CLEAR", [](AmberReader& reader) -> Action { return read_clear_values(reader); }},
    {"COPY", read_copy},       {"EXPECT", read_expect},
    {"REPEAT", read_repeat},   {"RUN", read_run},
};

}  // namespace

void read_command(AmberReader& reader, std::vector<Command>& commands) {
  Tokens& tokens = reader.tokens;
  const uint32_t line = tokens.line();
  const std::string_view name = tokens.word();
  if (name == "CLEAR_COLOR") {
    for (float& channel : read_clear_values(reader).color) channel = static_cast<float>(read_color_byte(tokens));
  } else if (name == "CLEAR_DEPTH") {
    read_into(tokens, read_clear_values(reader).depth_stencil.depth);
  } else if (name == "CLEAR_STENCIL") {
    read_into(tokens, read_clear_values(reader).depth_stencil.stencil);
  } else if (kActions.contains(name)) {
    commands.push_back({line, kActions.at(name)(reader)});
  } else {
    tokens.fail_unknown("command", name);
  }
  tokens.expect_line_end();
}

}  // namespace kiln::cts
