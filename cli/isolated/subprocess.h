// A process in which work may crash, or be cut short, at no cost to any other work.
//
// Forking is safe only while the program has one thread, but a process can die at any time. So what is forked at the
// start is a keeper, which does nothing but fork the process that works, and report its death.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace kiln::cli {

enum class Ending : uint8_t { Crashed, OutOfStack, OutOfMemory, OverTimeLimit, OverMemoryLimit, Killed, NotStarted };

/// Thrown by Subprocess::call() if the process dies before it answers.
struct SubprocessDied {
  Ending ending = Ending::Crashed;
  int number = 0;  // The signal of Killed, or the errno of NotStarted.
};

/// Ends the subprocess that calls it. A signal handler may.
[[noreturn]] void end_subprocess(Ending ending);

/// It serves one thread at a time. It has a copy of the program's memory as that was when it was constructed, so a
/// request may hold the address of anything that existed then and has not changed since.
class Subprocess {
 public:
  using Notify = std::function<void(std::string_view notice)>;
  /// Returns the answer. What it gives to `notify` reaches the caller even if it does not live to return.
  using Routine = std::string (*)(std::string_view request, const Notify& notify);

  /// Only for the main thread, while there is no other. The processes die with it. Throws Error.
  Subprocess();
  ~Subprocess();
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  /// Runs the routine there, in a new process if the last has died. What the routine throws is thrown here, with the
  /// message and status that current_failure(subject) gives it. The request reaches it with its pieces joined.
  std::string call(Routine routine, std::span<const std::string_view> request, std::string_view subject,
                   const Notify& on_notice = {});

 private:
  int socket_ = -1;
  pid_t keeper_ = 0;
  bool is_running_ = false;
};

/// For a request, to send an object by its address.
template <class Object>
uintptr_t address_of(const Object& object) {
  return reinterpret_cast<uintptr_t>(&object);
}

template <class Object>
const Object& object_at(uintptr_t address) {
  return *reinterpret_cast<const Object*>(address);
}

/// The cause of an ending that has nothing to do with a limit, as in "ran out of memory".
std::string describe_death(const SubprocessDied& death);

}  // namespace kiln::cli
