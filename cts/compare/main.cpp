// kiln-compare: runs each pipeline of a folder with seeded inputs under several configurations, and compares the
// results.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <thread>

#include "cts/compare/ratios.h"
#include "cts/compare/summary.h"
#include "cts/harness/cases.h"
#include "cts/harness/workers.h"
#include "cts/run/driver_choice.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr int kBadUsage = 2;

struct Options {
  std::string folder;
  std::vector<std::string> matches;
  uint32_t every = 1;
  std::string reference = "-O0";
  std::vector<std::string> others = {"", "--force-spill"};
  bool with_aco = false;
  std::vector<std::string> apart;
  std::string undefined_sources;
  Effort effort;
  uint32_t jobs = std::max(std::thread::hardware_concurrency(), 1u);
  double timeout = 300;
  bool verbose = false;
};

void declare(CLI::App& app, Options& options) {
  app.add_option("DIR", options.folder, "A folder of NAME.STAGE.spv files")->required()->check(CLI::ExistingDirectory);
  app.add_option("--match", options.matches, "Only pipelines whose name contains this text (repeat for alternatives)")
      ->allow_extra_args(false);
  app.add_option("--every", options.every, "Only every Nth pipeline")->check(CLI::Range(1, 1000000));
  app.add_option("--reference", options.reference, "The compiler options whose results are expected (default: -O0)");
  app.add_option("--with", options.others,
                 "Compiler options to compare with those (repeat for several; default: '' and --force-spill)")
      ->allow_extra_args(false);
  CLI::Option* const aco =
      app.add_flag("--aco", options.with_aco, "Compare ACO's code too, and what it and the first --with execute");
  app.add_option("--apart", options.apart,
                 "Applications, which are folders of DIR, to report apart from the rest: A,B,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(aco);
  app.add_option("--undefined-sources", options.undefined_sources,
                 "A file of NAME REASON lines: pipelines whose source leaves its results undefined")
      ->check(CLI::ExistingFile);
  app.add_option("--first-seed", options.effort.first_seed, "Where the search for usable inputs starts (default: 0)");
  app.add_option("--seeds", options.effort.seeds, "Sets of inputs to compare for each pipeline (default: 2)")
      ->check(CLI::Range(1u, options.effort.tries));
  app.add_option("--budget", options.effort.budget,
                 "Instructions that one run of the reference may execute (default: 1000000)")
      ->check(CLI::Range(1, 1000000000));
  app.add_option("-j,--jobs", options.jobs, "Pipelines to run at once (default: one for each core)")
      ->check(CLI::Range(1, 256));
  app.add_option("--timeout", options.timeout, "Seconds after which a pipeline fails (default: 300)")
      ->check(CLI::PositiveNumber);
  app.add_flag("-v,--verbose", options.verbose, "Print the pipelines that agree too");
}

std::vector<std::pair<std::string, StageFiles>> select_pipelines(const Options& options) {
  std::vector<std::pair<std::string, StageFiles>> selected;
  size_t matching = 0;
  for (const auto& pipeline : find_pipelines(options.folder)) {
    const auto is_in_name = [&](const std::string& text) { return pipeline.first.find(text) != std::string::npos; };
    if (!options.matches.empty() && std::ranges::none_of(options.matches, is_in_name)) continue;
    if (matching++ % options.every == 0) selected.emplace_back(pipeline);
  }
  if (selected.empty()) bad_input("no pipeline is selected");
  return selected;
}

Applications find_applications(const Options& options) {
  Applications known;
  for (const auto& entry : std::filesystem::directory_iterator(options.folder)) {
    if (entry.is_directory()) known.insert(entry.path().filename().string());
  }
  for (const std::string& name : options.apart) {
    if (!known.contains(name)) bad_input(fmt::format("--apart: {} has no folder named '{}'", options.folder, name));
  }
  return {options.apart.begin(), options.apart.end()};
}

Judgement judge_files(const StageFiles& files, std::span<Runner> runners, const Effort& effort) {
  try {
    return judge(make_workload(reflect(files)), runners, effort);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    return {Finding::Unsupported, error.what()};
  }
}

/// Excuses differences and undefined values, and no other fault.
Judgement excuse(Judgement judgement, const std::string* reason) {
  if (!reason) return judgement;
  Finding worst = Finding::Same;
  for (auto& [finding, executed] : judgement.configurations) {
    if (finding == Finding::Differs) finding = Finding::UndefinedSource;
    worst = std::max(worst, finding);
  }
  if (worst == Finding::UndefinedSource) return {worst, *reason, judgement.is_compute, judgement.configurations};
  return judgement;
}

bool run(const Options& options) {
  const Applications apart = find_applications(options);
  if (options.with_aco) {
    const std::string target = option_value(options.others.front(), "--target");
    prepare_stand_in(target.empty() ? "gfx1030" : target, false);
  }
  const std::string& list = options.undefined_sources;
  const Annotations undefined_sources(list.empty() ? "" : frontend::read_text(list), list);
  const auto pipelines = select_pipelines(options);
  std::vector<std::string> configurations = options.others;
  configurations.insert(configurations.begin(), options.reference);
  if (options.with_aco) configurations.emplace_back(kAco);

  std::vector<Runner> runners;  // Each worker makes its own.
  const auto run_pipeline = [&](size_t index) {
    while (runners.size() < configurations.size()) runners.emplace_back(configurations[runners.size()]);
    return to_outcome(judge_files(pipelines[index].second, runners, options.effort));
  };
  Judgements judgements;
  bool has_failure = false;
  run_in_workers(
      {pipelines.size(), options.jobs, options.timeout, run_pipeline, [&](size_t index, const Outcome& outcome) {
         const std::string& name = pipelines[index].first;
         const Judgement& judgement = judgements[name] =
             excuse(to_judgement(outcome), undefined_sources.reason_for(name));
         has_failure |= judgement.finding >= Finding::Differs;
         if (options.verbose || judgement.finding > Finding::SameWhereStable)
           fmt::print("{}", describe(name, judgement));
         std::fflush(stdout);
       }});
  if (options.with_aco) {
    fmt::print("Executed on the simulator, Kiln's over ACO's, as geometric means:\n{}",
               describe_ratios(judgements, 1, configurations.size() - 1, apart));
  }
  fmt::print("{}", describe_totals(judgements, configurations));
  return !has_failure;
}

}  // namespace
}  // namespace kiln::cts

int main(int argc, char** argv) {
  kiln::cts::Options options;
  CLI::App app("Runs pipelines on the simulator with seeded inputs, and compares configurations of the compiler.",
               "kiln-compare");
  try {
    kiln::cts::declare(app, options);
    app.parse(argc, argv);
    return kiln::cts::run(options) ? 0 : 1;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kiln::cts::kBadUsage;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln-compare: %s\n", error.what());
    return 1;
  }
}
