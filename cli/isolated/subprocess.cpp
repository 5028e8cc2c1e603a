#include "cli/isolated/subprocess.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "cli/isolated/channel.h"
#include "cli/store/encoding.h"
#include "cli/system/process.h"
#include "cli/system/status.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

/// An Ending is added to this, to make an exit status that no library or sanitizer uses.
constexpr int kFirstEndingStatus = 100;

/// Near the top of the subprocess's stack.
uintptr_t stack_start = 0;

void end_on_crash(int signal, siginfo_t* info, void* /*context*/) {
  const bool is_fault = signal == SIGSEGV && info->si_code > 0;
  const uintptr_t depth = stack_start - reinterpret_cast<uintptr_t>(info->si_addr);
  end_subprocess(is_fault && depth <= kStackBytes ? Ending::OutOfStack : Ending::Crashed);
}

/// Forks a process that the system kills when its parent ends, however that happens.
pid_t fork_dependent() {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);  // It ended just before.
  return 0;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

SubprocessDied death_of(int status) {
  if (WIFSIGNALED(status)) return {Ending::Killed, WTERMSIG(status)};
  const int ending = WEXITSTATUS(status) - kFirstEndingStatus;
  const bool is_known = ending >= 0 && ending < static_cast<int>(Ending::Killed);
  return {is_known ? static_cast<Ending>(ending) : Ending::Crashed};
}

[[noreturn]] void serve_requests(int socket) noexcept {
  const CrashStack crash_stack;
  stack_start = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  on_crash(end_on_crash);
  const Subprocess::Notify notify = [&](std::string_view notice) { send_message(socket, MessageKind::Notice, notice); };
  while (const std::optional<Message> message = receive_message(socket)) {
    uintptr_t routine = 0;
    std::string_view subject;
    Decoder decoder(message->bytes);
    decoder.take(routine, subject);
    const std::string_view request = decoder.rest();
    try {
      send_message(socket, MessageKind::Answer, reinterpret_cast<Subprocess::Routine>(routine)(request, notify));
    } catch (...) {
      const Failure failure = current_failure(subject);
      send_message(socket, MessageKind::Failure, Encoder().add(failure.status, failure.message).bytes());
    }
  }
  _exit(0);
}

[[noreturn]] void keep_subprocess(int socket) noexcept {
  while (const std::optional<Message> message = receive_message(socket)) {
    if (message->kind != MessageKind::Start) continue;  // It was meant for the process that has died.
    const pid_t child = fork_dependent();
    if (child == 0) serve_requests(socket);
    const SubprocessDied death = child < 0 ? SubprocessDied{Ending::NotStarted, errno} : death_of(wait_for(child));
    send_message(socket, MessageKind::Death, Encoder().add(death.ending, death.number).bytes());
  }
  _exit(0);
}

[[noreturn]] void fail_to_start(int error) {
  bad_input("cannot start a process: " + std::generic_category().message(error));
}

}  // namespace

void end_subprocess(Ending ending) { _exit(kFirstEndingStatus + static_cast<int>(ending)); }

Subprocess::Subprocess() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
  socket_ = ends[0];
  keeper_ = fork_dependent();
  const int error = errno;
  if (keeper_ == 0) keep_subprocess(ends[1]);
  close(ends[1]);
  if (keeper_ > 0) return;
  close(socket_);
  fail_to_start(error);
}

Subprocess::~Subprocess() {
  // Closing would go unnoticed, since the keepers have copies of this end.
  shutdown(socket_, SHUT_RDWR);
  close(socket_);
  wait_for(keeper_);
}

std::string Subprocess::call(Routine routine, std::span<const std::string_view> request, std::string_view subject,
                             const Notify& on_notice) {
  if (!is_running_) send_message(socket_, MessageKind::Start, "");
  is_running_ = true;
  const std::string head = Encoder().add(reinterpret_cast<uintptr_t>(routine), subject).bytes();
  std::vector<std::string_view> pieces = {head};
  pieces.insert(pieces.end(), request.begin(), request.end());
  send_message(socket_, MessageKind::Request, pieces);

  std::optional<Message> reply;
  try {
    while ((reply = receive_message(socket_)) && reply->kind == MessageKind::Notice) on_notice(reply->bytes);
  } catch (...) {
    shutdown(socket_, SHUT_RDWR);  // Or the rest of this reply would be taken for the next one.
    throw;
  }
  if (!reply) throw SubprocessDied{Ending::Killed, SIGKILL};  // The keeper itself.
  if (reply->kind == MessageKind::Answer) return std::move(reply->bytes);
  if (reply->kind == MessageKind::Failure) {
    Failure failure;
    Decoder(reply->bytes).take(failure.status, failure.message);
    throw_failure(failure);
  }
  is_running_ = false;
  SubprocessDied death;
  Decoder(reply->bytes).take(death.ending, death.number);
  throw death;
}

std::string describe_death(const SubprocessDied& death) {
  switch (death.ending) {
    case Ending::OutOfStack: return "ran out of stack";
    case Ending::OutOfMemory: return "ran out of memory";
    case Ending::NotStarted: return "could not start a process: " + std::generic_category().message(death.number);
    case Ending::Killed:
      return fmt::format("was killed by signal {}{}", death.number,
                         death.number == SIGKILL ? ", as happens when the system runs out of memory" : "");
    default: return "crashed";
  }
}

}  // namespace kiln::cli
