#include "cli/system/deadline.h"

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdlib>

#include "cli/system/files.h"
#include "cli/system/status.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

constexpr const char* kSecondsVariable = "KILN_FRONT_END_SECONDS";
constexpr uint32_t kLeastSeconds = 10;
constexpr size_t kBytesForEachSecond = 10'000;

uint32_t seconds_allowed(size_t bytes) {
  const char* const variable = std::getenv(kSecondsVariable);
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return kLeastSeconds + bytes / kBytesForEachSecond;
  uint32_t seconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
  if (error != std::errc() || end != text.end())
    frontend::fail({kSecondsVariable}, fmt::format("'{}' is not a whole number of seconds", text));
  return seconds;
}

void end_process(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_TIMER) return;
  write_all(STDERR_FILENO, *static_cast<const std::string*>(info->si_value.sival_ptr));
  _exit(static_cast<int>(Status::BadInput));
}

bool install_handler() {
  struct sigaction action {};
  action.sa_sigaction = end_process;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  return sigaction(SIGVTALRM, &action, nullptr) == 0;
}

}  // namespace

Deadline::Deadline(const std::string& file, size_t bytes) {
  static const bool has_handler = install_handler();
  const uint32_t seconds = seconds_allowed(bytes);
  const std::string cause = fmt::format(
      "reading it takes glslang or SPIRV-Tools more than the limit of {} s, so Kiln stops; look for macros or "
      "structures that multiply, or raise {}",
      seconds, kSecondsVariable);
  message_ = frontend::describe({file}, "error", cause) + "\n";

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;  // On another thread, the handler could outlive the message.
  event._sigev_un._tid = gettid();
  event.sigev_signo = SIGVTALRM;
  event.sigev_value.sival_ptr = &message_;
  timer_t timer{};
  // A system that has no timer to give must still compile.
  if (!has_handler || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) return;
  timer_ = timer;
  const itimerspec limit{.it_value = {.tv_sec = seconds}};
  timer_settime(timer, 0, &limit, nullptr);
}

Deadline::~Deadline() {
  if (timer_) timer_delete(*timer_);
}

}  // namespace kiln::cli
