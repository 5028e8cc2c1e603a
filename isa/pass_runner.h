// Every pass, at every level and of every vendor, runs through a PassRunner. That is what gives each a name by which
// it can be timed, dumped, checked and, if it is an optimisation, left out.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "ir/shader.h"

namespace kiln::isa {

/// A row of the table of passes, which api/passes.cpp starts and each target continues.
struct Pass {
  std::string_view name;
  bool optional = false;  // An optimisation, which can be disabled; a lowering cannot.
};

inline constexpr bool kOptional = true;

using DumpHandler = std::function<void(std::string_view pass, Stage stage, const std::string& text)>;
using TimingHandler = std::function<void(std::string_view pass, uint64_t nanoseconds)>;

struct PassOptions {
  bool optimize = true;
  bool check = false;
  std::span<const std::string> disabled;
  std::span<const std::string> dumped;  // "all" stands for every pass.
  const DumpHandler* on_dump = nullptr;
  const TimingHandler* on_timing = nullptr;
};

class PassRunner {
 public:
  explicit PassRunner(const PassOptions& options) : options_(options) {}

  [[nodiscard]] bool is_enabled(const Pass& pass) const { return !pass.optional || is_wanted(pass); }

  [[nodiscard]] bool has_dumps() const { return !options_.dumped.empty(); }
  /// For work whose result may be thrown away. It is still timed and checked.
  [[nodiscard]] PassRunner without_dumps() const {
    PassRunner quiet = *this;
    quiet.options_.dumped = {};
    return quiet;
  }

  /// Does the work of a pass unless it is disabled. `print` gives its result as text, and `check` throws if that
  /// result is not valid. Each is called only if the options ask for it, and neither counts as the pass's time.
  void run(const Pass& pass, Stage stage, const auto& work, const auto& print, const auto& check) const {
    if (!is_enabled(pass)) return;
    const Clock::time_point start = options_.on_timing != nullptr ? Clock::now() : Clock::time_point{};
    work();
    if (options_.on_timing != nullptr) report_time(pass, start);
    if (!options_.dumped.empty() && is_dumped(pass)) (*options_.on_dump)(pass.name, stage, print());
    if (options_.check) check();
  }

  /// The same for a pass that leaves High or Low IR in `shader`.
  void run(const Pass& pass, const ir::Shader& shader, const auto& work) const {
    if (!is_enabled(pass)) return;
    const Clock::time_point start = options_.on_timing != nullptr ? Clock::now() : Clock::time_point{};
    work();
    if (options_.on_timing != nullptr) report_time(pass, start);
    if (!options_.dumped.empty() || options_.check) inspect(pass, shader);
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_wanted(const Pass& pass) const;
  [[nodiscard]] bool is_dumped(const Pass& pass) const;
  void report_time(const Pass& pass, Clock::time_point start) const;
  void inspect(const Pass& pass, const ir::Shader& shader) const;

  PassOptions options_;
};

}  // namespace kiln::isa
