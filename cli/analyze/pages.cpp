#include "cli/analyze/pages.h"

#include <algorithm>
#include <array>

#include "cli/analyze/json_parts.h"
#include "cli/analyze/templates.h"

namespace kiln::cli::analyze {
namespace {

// In the order of their enumerations.
constexpr std::array kStageNames{"Vertex", "Tessellation control", "Tessellation evaluation", "Geometry", "Fragment",
                                 "Compute"};
constexpr std::array kRoleNames{"", "spill", "fill"};

const char* name_in(const auto& names, auto enumerator) { return names.at(static_cast<size_t>(enumerator)); }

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

/// Another array, in step with the rows.
Json run_json(const ProgramRun& run, const isa::Listing& listing) {
  const auto counts_json = [&](const isa::Row& row) {
    const InstructionRun& counts = run.by_word.at(row.step.word);
    return Json::array({counts.executions, counts.lanes, counts.cycles, counts.bytes_read, counts.bytes_written});
  };
  return {{"waves", run.waves}, {"rows", array_of(listing.rows, counts_json)}};
}

/// Neighbours often cost the same, so each value is followed by the number of cells that have it.
Json heat_json(std::span<const uint64_t> heat) {
  Json runs = Json::array();
  for (auto first = heat.begin(); first != heat.end();) {
    const auto end = std::find_if(first, heat.end(), [&](uint64_t cycles) { return cycles != *first; });
    runs.push_back(*first);
    runs.push_back(end - first);
    first = end;
  }
  return runs;
}

std::string base64_of(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  uint32_t bits = 0, count = 0;
  for (const unsigned char byte : bytes) {
    bits = bits << 8 | byte;
    for (count += 8; count >= 6; count -= 6) text += kDigits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += kDigits[bits << (6 - count) & 63];
  return text;
}

Json profile_json(const RunProfile& profile) {
  return {{"work", profile.describe_work()},
          {"cell", profile.is_dispatch ? "workgroup" : "pixel"},
          {"extent", profile.extent},
          {"heat", heat_json(profile.heat)},
          {"picture", base64_of(profile.picture)}};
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

Json program_json(const object::Pipeline& pipeline, const object::Executable& executable, const ProgramRun* run) {
  Json stages = Json::array();
  for (const object::EntryPoint& entry : pipeline.reflection.entry_points) {
    if (entry.runs_as == executable.stage) stages.push_back(name_in(kStageNames, entry.stage));
  }
  const auto [listing, occupancy] = api::analyze(pipeline, executable);
  Json program = figures_json(executable);
  program["stages"] = std::move(stages);
  program["occupancy"] = occupancy_json(occupancy, executable);
  program["rows"] = array_of(listing.rows, row_json);
  program["blocks"] = array_of(listing.blocks, block_json);
  if (run != nullptr) program["run"] = run_json(*run, listing);
  return program;
}

/// The data lies in a script element, which only a `<` could end.
std::string fill(std::string_view page_template, const Json& data) {
  const size_t place = page_template.find(kPlaceholder);
  std::string page(page_template.substr(0, place));
  for (const char letter : data.dump()) letter == '<' ? page += "\\u003c" : page += letter;
  return page.append(page_template.substr(place + kPlaceholder.size()));
}

}  // namespace

std::string pipeline_page(std::string_view name, const object::Pipeline& pipeline, const RunProfile* profile) {
  Json data = {
      {"name", text_json(name)}, {"target", pipeline.target}, {"sources", array_of(pipeline.sources, source_json)}};
  for (size_t i = 0; i < pipeline.executables.size(); ++i) {
    const ProgramRun* const run = profile != nullptr ? &profile->programs.at(i) : nullptr;
    data["programs"].push_back(program_json(pipeline, pipeline.executables[i], run));
  }
  if (profile != nullptr) data["profile"] = profile_json(*profile);
  return fill(kPipelineTemplate, data);
}

std::string overview_page(std::string_view name, std::string_view statistics, std::string_view pages_folder) {
  return fill(
      kOverviewTemplate,
      {{"name", text_json(name)}, {"statistics", text_json(statistics)}, {"pages_folder", text_json(pages_folder)}});
}

}  // namespace kiln::cli::analyze
