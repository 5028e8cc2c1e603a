#include "cts/generate/trial.h"

#include <fmt/core.h>

#include <cstdlib>

#include "api/passes.h"
#include "api/targets.h"
#include "cts/generate/amber.h"
#include "cts/harness/workers.h"
#include "cts/run/driver_choice.h"
#include "cts/run/execute.h"
#include "cts/script/readers.h"
#include "frontend/frontend.h"

namespace kiln::cts::generate {
namespace {

/// Far above what a program needs, so that wrong code which loops for ever is stopped soon.
constexpr uint64_t kInstructionBudget = 5'000'000;

std::vector<std::string> any_options(Random& random, bool always_spill) {
  std::vector<std::string> options;
  if (random.one_in(3)) options.push_back(fmt::format("--max-vgprs {}", random.between(16, 32)));
  if (random.one_in(3)) options.push_back(fmt::format("--max-sgprs {}", random.between(32, 48)));
  if (random.one_in(10) || always_spill) options.emplace_back("--force-spill");
  if (random.one_in(12)) options.emplace_back("-O0");
  const uint32_t rarity = random.one_of({0, 0, 10, 3});
  for (const api::PassName& pass : api::pass_names()) {
    if (pass.optional && rarity != 0 && random.one_in(rarity))
      options.push_back(fmt::format("--disable-pass {}", pass.name));
  }
  if (random.one_in(6)) options.emplace_back("--search");
  return options;
}

/// A driver's threads would not survive a fork, so it is asked in another process.
uint32_t ask_subgroup_size() {
  const Outcome answer = run_in_worker([] {
    Instance instance({});
    const uint32_t size = instance.device(instance.recipe({})).capabilities().v13.maxSubgroupSize;
    return Outcome{Verdict::Pass, std::to_string(size) + "\n"};
  });
  if (answer.verdict != Verdict::Pass) bad_input(answer.message);
  return std::stoul(answer.message);
}

}  // namespace

std::string options_text(const Settings& settings, const Trial& trial) {
  std::string text = fmt::format("--target {} --wave {}", settings.target, trial.plan.subgroup_size);
  if (settings.check) text += " --check";
  for (const std::string& option : trial.options) text += " " + option;
  return text;
}

Runner::Runner(Settings settings) : settings_(std::move(settings)) {
  if (settings_.on_system_driver) {
    system_subgroup_size_ = ask_subgroup_size();
  } else {
    api::check_options({.target = settings_.target});
    choose_driver(SimulatedDriver::Kiln);
  }
}

Runner::~Runner() = default;

Trial Runner::trial_of(uint64_t seed) const {
  Random random(mix(seed, 0));
  const uint32_t drawn_size = random.one_of({32, 64});
  const uint32_t wave_size = api::has_wave_size(settings_.target, drawn_size) ? drawn_size : 64;
  // Less than a wave, whole waves, and a last one that is not full.
  const uint32_t lanes =
      random.one_of({0U, 0U, 0U, 0U, 13U, wave_size, wave_size, 40U, 64U, wave_size + 8, wave_size + 5});
  if (settings_.on_system_driver) return {{seed, system_subgroup_size_, lanes}};
  return {{seed, wave_size, lanes}, any_options(random, settings_.always_spill)};
}

Outcome Runner::run(const Trial& trial) {
  const Program program = make_program(trial.plan);
  std::vector<Words> modules{program.spirv};
  if (trial.plan.lanes == 0) modules.push_back(program.triangle.spirv);
  for (const Words& module : modules) {
    if (trial.plan.seed % settings_.validate_every == 0) frontend::validate(module, "the generated program");
  }
  const std::string script = write_amber(trial.plan, program, expected_results(trial.plan, program), false);
  if (!instance_) instance_ = std::make_unique<Instance>(InstanceOptions{});
  if (!settings_.on_system_driver) {
    setenv("KILN_OPTIONS", options_text(settings_, trial).c_str(), 1);
    instance_->close_device();
  }
  return execute(*instance_, [&] { return read_amber_script(script, {}); },
                 {.modules = modules, .seed = trial.plan.seed, .instruction_budget = kInstructionBudget});
}

Outcome run_in_worker(const std::function<Outcome()>& work) {
  Outcome result;
  run_in_workers({1, 1, kSecondsForTrial, [&](size_t) { return work(); },
                  [&](size_t, Outcome outcome) { result = std::move(outcome); }});
  return result;
}

Outcome run_apart(Runner& runner, const Trial& trial) {
  return run_in_worker([&] { return runner.run(trial); });
}

}  // namespace kiln::cts::generate
