// deqp-vk prints `Test case 'NAME'..` before a case and `  STATUS (description)` after it. The driver's messages come
// through the same pipe, so each belongs to the case in which it stands.
#include "cts/deqp/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "cts/deqp/log.h"
#include "cts/harness/workers.h"
#include "frontend/source.h"

namespace kiln::cts {
namespace {

/// Before the first case of a group, deqp-vk builds the whole group, which is not that case's time.
constexpr double kSecondsBetweenCases = 300;
constexpr size_t kPrintedKept = 8192;

struct Status {
  std::string_view name;
  Verdict verdict;
  Failure failure = Failure::Fail;
};
constexpr Status kStatuses[] = {
    {"Pass", Verdict::Pass},
    {"QualityWarning", Verdict::Pass},
    {"CompatibilityWarning", Verdict::Pass},
    {"NotSupported", Verdict::Skip},
    {"Waiver", Verdict::Skip},
    {"Fail", Verdict::Fail},
    {"Pending", Verdict::Fail},
    {"ResourceError", Verdict::Fail},
    {"InternalError", Verdict::Fail},
    {"DeviceLost", Verdict::Fail},
    {"Crash", Verdict::Fail, Failure::Crash},
    {"Timeout", Verdict::Fail, Failure::Timeout},
};

const Status* status_in(std::string_view line) {
  if (!line.starts_with("  ")) return nullptr;
  const Status* status = std::ranges::find(kStatuses, line.substr(2, line.find(" (") - 2), &Status::name);
  return status == std::end(kStatuses) ? nullptr : status;
}

}  // namespace

Outcome DeqpBatch::run_next() {
  // The count moves first, so that an exception cannot give this case's outcome to the next.
  const size_t current = next_++;
  const std::string& name = names_.at(current);
  // A process that ends between two cases is no fault of the second.
  bool is_reached = process_ && reach(name);
  if (!is_reached) {
    start(current);
    is_reached = reach(name);
  }
  Outcome outcome = is_reached ? await_result() : interruption(kSecondsBetweenCases);
  if (!is_reached) {
    outcome.failure = Failure::Missing;
    outcome.message = "deqp-vk did not get as far as this case; it " + outcome.message;
  }
  // A case may ignore what a submission returns, and pass because the work that it expects no effect of never ran.
  if (outcome.verdict != Verdict::Fail && is_device_lost_) {
    outcome = {Verdict::Fail, "the simulator stopped work, and the case did not notice\n" + outcome.message};
  }
  if (outcome.verdict == Verdict::Fail) {
    process_.reset();
    if (is_reached) outcome.message += logged_messages(frontend::read_file(log_path()), name);
  }
  outcome.message += printed_;
  return outcome;
}

void DeqpBatch::start(size_t first) {
  process_.reset();
  std::ofstream list(list_.path());
  for (size_t i = first; i < names_.size(); ++i) list << names_[i] << '\n';
  list.close();
  std::vector<std::string> defaults;
  if (kept_log_.empty())
    defaults = {"--deqp-log-images=disable", "--deqp-log-shader-sources=disable",
                "--deqp-log-decompiled-spirv=disable"};
  process_.emplace(program_, std::vector{"--deqp-caselist-file=" + list_.path(), "--deqp-log-filename=" + log_path()},
                   defaults);
}

bool DeqpBatch::reach(const std::string& name) {
  const std::string heading = fmt::format("Test case '{}'..", name);
  const DeqpProcess::Deadline deadline = DeqpProcess::after(kSecondsBetweenCases);
  printed_.clear();
  while (const std::optional<std::string> line = process_->read_line(deadline)) {
    if (*line == heading) {
      printed_.clear();
      is_device_lost_ = false;
      return true;
    }
    note(*line);
  }
  return false;
}

Outcome DeqpBatch::await_result() {
  const DeqpProcess::Deadline deadline = DeqpProcess::after(seconds_allowed_);
  while (const std::optional<std::string> line = process_->read_line(deadline)) {
    if (const Status* status = status_in(*line)) {
      const std::string message = status->name == "Pass" ? "" : std::string(frontend::trim(*line)) + "\n";
      return {.verdict = status->verdict, .message = message, .failure = status->failure};
    }
    note(*line);
  }
  return interruption(seconds_allowed_);
}

Outcome DeqpBatch::interruption(double seconds_waited) {
  if (process_->has_ended())
    return {.verdict = Verdict::Fail, .message = describe_crash(process_->stop()), .failure = Failure::Crash};
  return {.verdict = Verdict::Fail,
          .message = fmt::format("timed out after {:g} s\n", seconds_waited),
          .failure = Failure::Timeout};
}

void DeqpBatch::note(const std::string& line) {
  is_device_lost_ |= line.starts_with("kiln: device lost: ");
  if (!line.empty() && printed_.size() < kPrintedKept) printed_ += line.substr(0, kPrintedKept) + "\n";
}

}  // namespace kiln::cts
