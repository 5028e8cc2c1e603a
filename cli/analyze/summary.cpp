#include "cli/analyze/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/analyze/costs.h"
#include "cli/analyze/json_parts.h"
#include "frontend/source.h"

namespace kiln::cli::analyze {
namespace {

constexpr uint32_t kSummaryVersion = 1;
constexpr size_t kLinesInText = 5;
/// In bytes. A minified shader may be one line.
constexpr size_t kLongestQuote = 100;

/// As UTF-8 on one line, with nothing that a terminal would obey.
std::string printable(std::string_view bytes) {
  std::string text = text_json(bytes);
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  for (size_t at = 0; (at = text.find('\xc2', at)) != std::string::npos; ++at) {
    if (static_cast<unsigned char>(text[at + 1]) < 0xa0) text.replace(at, 2, " ");  // U+0080 to U+009F.
  }
  return text;
}

std::string quote_line(const object::SourceFile& file, uint32_t line) {
  std::string text = printable(frontend::trim(text_of_line(file, line)));
  if (text.size() <= kLongestQuote) return text;
  size_t size = kLongestQuote;
  while ((text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size) + "...";
}

double percent_of(uint64_t part, uint64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
}

std::string describe_spills(uint64_t spills, uint64_t fills) {
  return spills + fills == 0 ? "" : fmt::format(", {} spills, {} fills", spills, fills);
}

std::string describe_run(const Executed& executed) {
  std::string text;
  if (executed.lanes != 0) text += fmt::format(", {:.0f}% of lanes", percent_of(executed.active_lanes, executed.lanes));
  if (executed.memory_bytes != 0) text += fmt::format(", {} bytes of memory", executed.memory_bytes);
  if (executed.lds_bytes != 0) text += fmt::format(", {} bytes of LDS", executed.lds_bytes);
  return text + describe_spills(executed.spills, executed.fills);
}

std::string describe_line(const Cost& line, const Cost& whole, const ProgramRun* run) {
  if (run == nullptr) {
    return fmt::format("{:.0f}% of cycles, {} instruction{}{}", percent_of(line.cycles, whole.cycles),
                       line.instructions, line.instructions == 1 ? "" : "s", describe_spills(line.spills, line.fills));
  }
  const double runs = static_cast<double>(line.executed.runs) / static_cast<double>(run->waves);
  return fmt::format("{:.0f}% of cycles, {:.1f} runs a wave{}", percent_of(line.executed.cycles, whole.executed.cycles),
                     runs, describe_run(line.executed));
}

/// Lines start as a compiler's messages do, so that editors can jump to them.
std::string program_text(std::string_view name, const object::Pipeline& pipeline, const object::Executable& executable,
                         const ProgramRun* run) {
  const ProgramCost cost = cost_of(pipeline, executable, run);
  const object::Statistics& statistics = executable.statistics;
  std::string text =
      fmt::format("{} ({}) {}: {} instructions, {} cycles, {} VGPRs, {} SGPRs, {} of {} waves{}\n", printable(name),
                  pipeline.target, stages_of(pipeline, executable), statistics.instructions, statistics.cycles,
                  executable.vgprs, executable.sgprs, cost.occupancy.waves, cost.occupancy.most_waves,
                  describe_spills(statistics.spills, statistics.fills));
  if (run != nullptr) {
    text += fmt::format("executed: {} wave{}, {} instructions, {} cycles{}\n", run->waves, run->waves == 1 ? "" : "s",
                        cost.executed.instructions, cost.executed.cycles, describe_run(cost.executed));
  }
  for (const LineCost& line : std::span(cost.lines).first(std::min(kLinesInText, cost.lines.size()))) {
    if (run != nullptr && line.executed.runs == 0) break;
    const object::SourceFile& file = pipeline.sources.at(line.file);
    const std::string quote = quote_line(file, line.line);
    text += fmt::format("{}:{}: note: {}{}{}\n", printable(file.name), line.line, describe_line(line, cost, run),
                        quote.empty() ? "" : ": ", quote);
  }
  return text;
}

void add_executed(Json& object, const Executed& executed) {
  for (const auto& [name, member] : kExecutedKeys) object[std::string(name)] = executed.*member;
  object["executed_lanes"] = executed.lanes;
  object["executed_active_lanes"] = executed.active_lanes;
}

Json line_json(const object::SourceFile& file, const LineCost& line, bool has_run) {
  Json object = {{"file", text_json(file.name)},
                 {"line", line.line},
                 {"text", quote_line(file, line.line)},
                 {"instructions", line.instructions},
                 {"cycles", line.cycles},
                 {"live_vgprs", line.live_vgprs},
                 {"spills", line.spills},
                 {"fills", line.fills}};
  if (!has_run) return object;
  object["runs"] = line.executed.runs;
  add_executed(object, line.executed);
  return object;
}

Json program_summary(const object::Pipeline& pipeline, const object::Executable& executable, const ProgramRun* run) {
  const ProgramCost cost = cost_of(pipeline, executable, run);
  Json object = figures_json(executable);
  object["stage"] = stages_of(pipeline, executable);
  object["max_waves"] = cost.occupancy.waves;
  if (run != nullptr) {
    object["executed_waves"] = run->waves;
    add_executed(object, cost.executed);
  }
  object["lines"] = array_of(cost.lines, [&](const LineCost& line) {
    return line_json(pipeline.sources.at(line.file), line, run != nullptr);
  });
  return object;
}

}  // namespace

std::string summarize(Format format, std::string_view name, const object::Pipeline& pipeline,
                      const RunProfile* profile) {
  std::string text;
  Json executables = Json::array();
  for (size_t i = 0; i < pipeline.executables.size(); ++i) {
    const ProgramRun* const run = profile != nullptr ? &profile->programs.at(i) : nullptr;
    if (format == Format::Json)
      executables.push_back(program_summary(pipeline, pipeline.executables[i], run));
    else
      text += (i == 0 ? "" : "\n") + program_text(name, pipeline, pipeline.executables[i], run);
  }
  if (format != Format::Json) return text;
  Json object = {{"pipeline", text_json(name)}, {"target", pipeline.target}};
  if (profile != nullptr) object["work"] = profile->describe_work();
  object["executables"] = std::move(executables);
  return object.dump();
}

std::string summarize_failure(Format format, std::string_view name, std::string_view target, std::string_view message) {
  if (format != Format::Json) return "";
  return Json{{"pipeline", text_json(name)}, {"target", target}, {"error", text_json(message)}}.dump();
}

std::string join_summaries(Format format, std::span<const std::string> parts) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text.append(text.empty() ? "" : format == Format::Json ? ",\n" : "\n").append(part);
  }
  return format == Format::Json ? fmt::format("{{\"version\":{},\"pipelines\":[\n{}\n]}}\n", kSummaryVersion, text)
                                : text;
}

}  // namespace kiln::cli::analyze
