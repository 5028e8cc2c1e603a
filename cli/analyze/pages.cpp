#include "cli/analyze/pages.h"

#include <array>
#include <nlohmann/json.hpp>

#include "cli/analyze/templates.h"

namespace kiln::cli::analyze {
namespace {

using Json = nlohmann::json;

// In the order of their enumerations.
constexpr std::array kStageNames{"Vertex", "Tessellation control", "Tessellation evaluation", "Geometry", "Fragment",
                                 "Compute"};
constexpr std::array kRoleNames{"", "spill", "fill"};

const char* name_in(const auto& names, auto enumerator) { return names.at(static_cast<size_t>(enumerator)); }

/// What is not UTF-8 is read as Latin-1, in which any bytes are text.
Json text_json(std::string_view bytes) {
  Json text(bytes);
  const auto dump = [&](Json::error_handler_t on_error) { return text.dump(-1, ' ', false, on_error); };
  if (dump(Json::error_handler_t::ignore) == dump(Json::error_handler_t::replace)) return text;
  std::string converted;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) converted += static_cast<char>(0xc0 | byte >> 6);
    converted += static_cast<char>(byte >= 0x80 ? 0x80 | (byte & 0x3f) : byte);
  }
  return converted;
}

Json array_of(const auto& items, const auto& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json source_json(const object::SourceFile& file) {
  const auto line_json = [](const object::TextLine& line) { return Json::array({line.number, text_json(line.text)}); };
  return {{"name", text_json(file.name)}, {"lines", array_of(file.lines, line_json)}};
}

/// An array, which halves the size of a page. web/model.js names its members.
Json row_json(const isa::Row& row) {
  const object::Step& step = row.step;
  return Json::array({4 * step.word, row.text, row.unit, step.file, step.line, step.live_sgprs, step.live_vgprs,
                      step.issue_cycles, step.stall_cycles, name_in(kRoleNames, step.role)});
}

Json block_json(const isa::BasicBlock& block) {
  return {{"first", block.first_row},
          {"falls_through", block.falls_through},
          {"target", block.target ? Json(*block.target) : Json()}};
}

Json occupancy_json(const isa::Occupancy& occupancy, const object::Executable& executable) {
  const auto limit_json = [](const isa::Shortage& limit) {
    return Json{{"resource", limit.resource}, {"used", limit.used}, {"needed", limit.needed}};
  };
  const auto step_json = [](const isa::RegisterStep& step) {
    return Json{{"vgprs", step.registers}, {"waves", step.waves}};
  };
  return {{"waves", occupancy.waves},
          {"most_waves", occupancy.most_waves},
          {"next_waves", occupancy.next_waves},
          {"workgroup_lanes", executable.trace.workgroup_lanes},
          {"limits", array_of(occupancy.shortages, limit_json)},
          {"vgpr_steps", array_of(occupancy.register_steps, step_json)}};
}

Json program_json(const object::Pipeline& pipeline, const object::Executable& executable) {
  Json stages = Json::array();
  for (const object::EntryPoint& entry : pipeline.reflection.entry_points) {
    if (entry.runs_as == executable.stage) stages.push_back(name_in(kStageNames, entry.stage));
  }
  const auto [listing, occupancy] = api::analyze(pipeline, executable);
  return {{"symbol", object::symbol_name(executable.stage)},
          {"stages", std::move(stages)},
          {"wave", executable.wave_size},
          {"instructions", executable.statistics.instructions},
          {"cycles", executable.statistics.cycles},
          {"code_bytes", 4 * executable.code.size()},
          {"sgprs", executable.sgprs},
          {"vgprs", executable.vgprs},
          {"lds_bytes", executable.lds_bytes},
          {"scratch_bytes", executable.scratch_bytes},
          {"spills", executable.statistics.spills},
          {"fills", executable.statistics.fills},
          {"occupancy", occupancy_json(occupancy, executable)},
          {"rows", array_of(listing.rows, row_json)},
          {"blocks", array_of(listing.blocks, block_json)}};
}

/// The data lies in a script element, which only a `<` could end.
std::string fill(std::string_view page_template, const Json& data) {
  const size_t place = page_template.find(kPlaceholder);
  std::string page(page_template.substr(0, place));
  for (const char letter : data.dump()) letter == '<' ? page += "\\u003c" : page += letter;
  return page.append(page_template.substr(place + kPlaceholder.size()));
}

}  // namespace

std::string pipeline_page(std::string_view name, const object::Pipeline& pipeline) {
  const auto convert = [&](const object::Executable& executable) { return program_json(pipeline, executable); };
  return fill(kPipelineTemplate, {{"name", text_json(name)},
                                  {"target", pipeline.target},
                                  {"sources", array_of(pipeline.sources, source_json)},
                                  {"programs", array_of(pipeline.executables, convert)}});
}

std::string overview_page(std::string_view name, std::string_view statistics, std::string_view pages_folder) {
  return fill(
      kOverviewTemplate,
      {{"name", text_json(name)}, {"statistics", text_json(statistics)}, {"pages_folder", text_json(pages_folder)}});
}

}  // namespace kiln::cli::analyze
