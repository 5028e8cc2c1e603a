// One generated program under one set of the compiler's options, compared with the interpreter.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cts/generate/program/program.h"
#include "cts/run/outcome.h"

namespace kiln::cts {
class Instance;
}

namespace kiln::cts::generate {

struct Settings {
  std::string target = "gfx1030";
  bool on_system_driver = false;
  bool check = true;
  bool always_spill = false;
  uint32_t validate_every = 50;
};

struct Trial {
  Plan plan;
  std::vector<std::string> options;  // Each with its value. The program is valid without any of them.
};

/// All the options for the compiler.
std::string options_text(const Settings& settings, const Trial& trial);

/// Opens the driver when it is first used, so each process that is forked before then has its own.
class Runner {
 public:
  explicit Runner(Settings settings);
  ~Runner();

  /// Another driver runs the program with the size of subgroup that it has.
  [[nodiscard]] Trial trial_of(uint64_t seed) const;
  Outcome run(const Trial& trial);

 private:
  Settings settings_;
  uint32_t system_subgroup_size_ = 0;
  std::unique_ptr<Instance> instance_;
};

/// These run in a process of its own, where a crash or a hang is a failure like any other.
Outcome run_in_worker(const std::function<Outcome()>& work);
Outcome run_apart(Runner& runner, const Trial& trial);

inline constexpr double kSecondsForTrial = 60;

}  // namespace kiln::cts::generate
