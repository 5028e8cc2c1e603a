#include "cli/system/process.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string_view>

#include "cli/system/status.h"

namespace kiln::cli {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kReportCrashes = false;  // The sanitizer's own report says more.
#else
constexpr bool kReportCrashes = true;
#endif

constexpr size_t kCrashStackBytes = size_t{64} << 10;
/// Memory that one pipeline frees is wanted for the next; handing it back to the system costs a fault for each page.
constexpr int kKeptHeapBytes = 32 << 20;

thread_local const char* crash_subject = nullptr;

void report_crash(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  for (const std::string_view part :
       {crash_subject != nullptr ? crash_subject : "kiln", ": internal error: Kiln crashed\n"}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  _exit(static_cast<int>(Status::InternalError));
}

void enlarge_stacks() {
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < kStackBytes) {
    limit.rlim_cur = std::min<rlim_t>(kStackBytes, limit.rlim_max);
    setrlimit(RLIMIT_STACK, &limit);
  }
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

/// Each thread of a bake has a socket.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void prepare_process() {
  enlarge_stacks();
  allow_many_files();
  mallopt(M_MMAP_THRESHOLD, kKeptHeapBytes);
  mallopt(M_TRIM_THRESHOLD, kKeptHeapBytes);
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead, and its temporary file is removed.
  std::signal(SIGCHLD, SIG_DFL);  // Were it inherited as ignored, the cause of a subprocess's death would be lost.
  on_crash(report_crash);
}

void on_crash(void (*handler)(int signal, siginfo_t* info, void* context)) {
  if (!kReportCrashes) return;
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_ONSTACK | SA_SIGINFO;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
}

CrashSubject::CrashSubject(const std::string& subject) { crash_subject = subject.c_str(); }
CrashSubject::~CrashSubject() { crash_subject = nullptr; }

CrashStack::CrashStack() : memory_(std::make_unique_for_overwrite<char[]>(kCrashStackBytes)) {
  const stack_t stack{.ss_sp = memory_.get(), .ss_size = kCrashStackBytes};
  if (kReportCrashes) sigaltstack(&stack, nullptr);
}

CrashStack::~CrashStack() {
  const stack_t none{.ss_flags = SS_DISABLE};
  if (kReportCrashes) sigaltstack(&none, nullptr);
}

}  // namespace kiln::cli
