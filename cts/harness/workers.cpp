// Each worker has a socket, on which it gets a job's number and answers with the outcome, and a file in memory for what
// it prints, which outlives it.
#include "cts/harness/workers.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <list>
#include <system_error>
#include <vector>

namespace kiln::cts {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kOutputKept = 8192;

struct Answer {
  Verdict verdict;
  Work work;
  size_t message_size;
};

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

bool send_all(int socket, const void* data, size_t size) {
  return send(socket, data, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size);
}

bool receive_all(int socket, void* data, size_t size) {
  return size == 0 || recv(socket, data, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

Outcome run_job(const Jobs& jobs, size_t job) {
  try {
    return jobs.run(job);
  } catch (const std::exception& error) {
    return {Verdict::Fail, std::string(error.what()) + "\n"};
  }
}

/// Nothing may unwind out of it, into the caller's copy of the parent's code.
[[noreturn]] void serve(int socket, const Jobs& jobs) noexcept {
  for (size_t job = 0; receive_all(socket, &job, sizeof job);) {
    const Outcome outcome = run_job(jobs, job);
    std::fflush(stdout);
    const Answer answer{outcome.verdict, outcome.work, outcome.message.size()};
    send_all(socket, &answer, sizeof answer);
    send_all(socket, outcome.message.data(), outcome.message.size());
  }
  _exit(0);
}

class Worker {
 public:
  explicit Worker(const Jobs& jobs) : output_(checked(memfd_create("output", 0), "memfd_create")) {
    int ends[2];
    checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
    std::fflush(nullptr);
    process_ = checked(fork(), "fork");
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      close(ends[0]);
      dup2(output_, STDOUT_FILENO);
      dup2(output_, STDERR_FILENO);
      serve(ends[1], jobs);
    }
    close(ends[1]);
    socket_ = ends[0];
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (is_alive()) stop();
    close(socket_);
    close(output_);
  }

  void start(size_t job) {
    job_ = job;
    started_ = Clock::now();
    send_all(socket_, &job, sizeof job);
  }

  /// Call it when the socket is readable, or else when the time is up.
  Outcome finish(bool is_readable) {
    Outcome outcome = is_readable ? receive() : time_out();
    outcome.seconds = elapsed();
    outcome.message += take_output();
    return outcome;
  }

  [[nodiscard]] bool is_alive() const { return process_ != 0; }
  [[nodiscard]] size_t job() const { return job_; }
  [[nodiscard]] int socket() const { return socket_; }
  [[nodiscard]] double elapsed() const { return std::chrono::duration<double>(Clock::now() - started_).count(); }

 private:
  Outcome receive() {
    if (Answer answer{}; receive_all(socket_, &answer, sizeof answer)) {
      Outcome outcome{answer.verdict, std::string(answer.message_size, '\0'), answer.work};
      if (receive_all(socket_, outcome.message.data(), answer.message_size)) return outcome;
    }
    const int status = stop();
    return {Verdict::Fail, WIFSIGNALED(status) ? fmt::format("crashed: {}\n", strsignal(WTERMSIG(status)))
                                               : fmt::format("crashed: exit status {}\n", WEXITSTATUS(status))};
  }

  Outcome time_out() {
    stop();
    return {Verdict::Fail, fmt::format("timed out after {:.0f} s\n", elapsed())};
  }

  int stop() {
    int status = 0;
    kill(process_, SIGKILL);
    waitpid(process_, &status, 0);
    process_ = 0;
    return status;
  }

  [[nodiscard]] std::string take_output() const {
    std::string text(kOutputKept, '\0');
    text.resize(std::max<ssize_t>(pread(output_, text.data(), text.size(), 0), 0));
    checked(ftruncate(output_, 0), "ftruncate");
    lseek(output_, 0, SEEK_SET);
    return text;
  }

  int output_;
  int socket_ = -1;
  pid_t process_ = 0;
  size_t job_ = 0;
  Clock::time_point started_;
};

/// Waits until a worker answers or dies, or one's time is up.
std::vector<pollfd> wait_for_any(const std::list<Worker>& workers, double seconds_allowed) {
  std::vector<pollfd> sockets;
  double wait = 3600;
  for (const Worker& worker : workers) {
    sockets.push_back({worker.socket(), POLLIN, 0});
    wait = std::min(wait, std::max(seconds_allowed - worker.elapsed(), 0.0));
  }
  poll(sockets.data(), sockets.size(), static_cast<int>(wait * 1000) + 1);
  return sockets;
}

}  // namespace

void run_in_workers(const Jobs& jobs) {
  std::list<Worker> workers;
  for (size_t next = 0; next < jobs.count || !workers.empty();) {
    while (next < jobs.count && workers.size() < jobs.workers) workers.emplace_back(jobs).start(next++);
    auto worker = workers.begin();
    for (const pollfd& socket : wait_for_any(workers, jobs.seconds_allowed)) {
      const auto current = worker++;
      if (socket.revents == 0 && current->elapsed() < jobs.seconds_allowed) continue;
      jobs.finished(current->job(), current->finish(socket.revents != 0));
      if (current->is_alive() && next < jobs.count) {
        current->start(next++);
      } else {
        workers.erase(current);
      }
    }
  }
}

}  // namespace kiln::cts
