// A timer looks at the process's time and resident memory as it runs. RLIMIT_AS would count addresses that are only
// reserved, of which a sanitizer has terabytes.
#include "cli/isolated/allowance.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <new>

#include "cli/isolated/subprocess.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

constexpr uint64_t kLeastSeconds = 10;
constexpr size_t kBytesForEachSecond = 10'000;
constexpr uint64_t kLeastMebibytes = 1024;
constexpr size_t kBytesForEachMebibyte = 2'000;
constexpr suseconds_t kTickMicroseconds = 10'000;

/// What the timer's handler works with. Use counts from the first tick, so that a quick shader pays for no reading.
struct Meter {
  std::atomic<uint64_t> seconds, mebibytes;
  std::atomic<bool> has_ticked;
  std::atomic<uint64_t> first_milliseconds, first_mebibytes;
} meter;

uint64_t limit_from(const char* name, std::string_view unit, uint64_t otherwise) {
  const char* const variable = std::getenv(name);
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return otherwise;
  uint32_t limit = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), limit);
  if (error != std::errc() || end != text.end())
    frontend::fail({name}, fmt::format("'{}' is not a whole number of {}", text, unit));
  return limit;
}

uint64_t cpu_milliseconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<uint64_t>(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

/// The second number in this file is the count of resident pages.
uint64_t resident_mebibytes() {
  std::array<char, 128> text{};
  const int descriptor = open("/proc/self/statm", O_RDONLY);
  const ssize_t size = read(descriptor, text.data(), text.size());
  close(descriptor);
  if (size <= 0) return 0;
  uint64_t pages = 0;
  std::from_chars(std::ranges::find(text, ' ') + 1, text.data() + size, pages);
  return pages * static_cast<uint64_t>(getpagesize()) >> 20;
}

void check_meter(int /*signal*/) {
  const int interrupted_error = errno;
  const uint64_t milliseconds = cpu_milliseconds();
  const uint64_t mebibytes = resident_mebibytes();
  if (!meter.has_ticked.exchange(true)) {
    meter.first_milliseconds = milliseconds;
    meter.first_mebibytes = mebibytes;
  }
  if (meter.seconds != 0 && milliseconds > meter.first_milliseconds + 1000 * meter.seconds)
    end_subprocess(Ending::OverTimeLimit);
  if (meter.mebibytes != 0 && mebibytes > meter.first_mebibytes + meter.mebibytes)
    end_subprocess(Ending::OverMemoryLimit);
  errno = interrupted_error;
}

bool listen_to_ticks() {
  struct sigaction action {};
  action.sa_handler = check_meter;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigaction(SIGPROF, &action, nullptr);
  // Whoever started the program may have blocked it.
  sigset_t tick;
  sigemptyset(&tick);
  sigaddset(&tick, SIGPROF);
  return sigprocmask(SIG_UNBLOCK, &tick, nullptr) == 0;
}

void tick_every(suseconds_t microseconds) {
  const itimerval timer{.it_interval = {.tv_usec = microseconds}, .it_value = {.tv_usec = microseconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace

FrontEndLimits limits_for(size_t bytes) {
  return {limit_from(kSecondsVariable, "seconds", kLeastSeconds + bytes / kBytesForEachSecond),
          limit_from(kMebibytesVariable, "MiB", kLeastMebibytes + bytes / kBytesForEachMebibyte)};
}

Allowance::Allowance(size_t bytes) {
  [[maybe_unused]] static const bool listens = listen_to_ticks();
  add(bytes);
  meter.has_ticked = false;
  // glslang cannot be used again after an allocation has failed in it.
  std::set_new_handler([] { end_subprocess(Ending::OutOfMemory); });
  tick_every(kTickMicroseconds);
}

Allowance::~Allowance() {
  tick_every(0);
  std::set_new_handler(nullptr);
}

void Allowance::add(size_t bytes) {
  bytes_ += bytes;
  const FrontEndLimits limits = limits_for(bytes_);
  meter.seconds = limits.seconds;
  meter.mebibytes = limits.mebibytes;
}

}  // namespace kiln::cli
