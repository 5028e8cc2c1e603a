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

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>
#include <utility>
#include <vector>

#include "cts/harness/system_call.h"

namespace kiln::cts {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kOutputKept = 8192;
constexpr size_t kSmallestBatch = 32;  // Where jobs come in batches at all.

struct Batch {
  size_t first;
  size_t end;
};

struct Answer {
  Verdict verdict;
  Failure failure;
  Work work;
  size_t message_size;
};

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
  size_t announced_end = 0;
  for (Batch batch{}; receive_all(socket, &batch, sizeof batch);) {
    if (std::exchange(announced_end, batch.end) != batch.end && jobs.batch_begins)
      jobs.batch_begins(batch.first, batch.end);
    const Outcome outcome = run_job(jobs, batch.first);
    std::fflush(stdout);
    const Answer answer{outcome.verdict, outcome.failure, outcome.work, outcome.message.size()};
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

  /// Starts the batch's first job.
  void start(Batch batch) {
    batch_ = batch;
    started_ = Clock::now();
    send_all(socket_, &batch, sizeof batch);
  }

  /// Call it when the socket is readable, or else when the time is up.
  Outcome finish(bool is_readable) {
    Outcome outcome = is_readable ? receive() : time_out();
    outcome.seconds = elapsed();
    outcome.message += take_output();
    return outcome;
  }

  [[nodiscard]] bool is_alive() const { return process_ != 0; }
  [[nodiscard]] Batch batch() const { return batch_; }
  [[nodiscard]] int socket() const { return socket_; }
  [[nodiscard]] double elapsed() const { return std::chrono::duration<double>(Clock::now() - started_).count(); }

 private:
  Outcome receive() {
    if (Answer answer{}; receive_all(socket_, &answer, sizeof answer)) {
      Outcome outcome{answer.verdict, std::string(answer.message_size, '\0'), answer.work, 0, answer.failure};
      if (receive_all(socket_, outcome.message.data(), answer.message_size)) return outcome;
    }
    return {.verdict = Verdict::Fail, .message = describe_crash(stop()), .failure = Failure::Crash};
  }

  Outcome time_out() {
    stop();
    return {.verdict = Verdict::Fail,
            .message = fmt::format("timed out after {:.0f} s\n", elapsed()),
            .failure = Failure::Timeout};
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
  Batch batch_{};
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

std::string describe_crash(int status) {
  return WIFSIGNALED(status) ? fmt::format("crashed: {}\n", strsignal(WTERMSIG(status)))
                             : fmt::format("crashed: exit status {}\n", WEXITSTATUS(status));
}

void run_in_workers(const Jobs& jobs) {
  size_t next = 0;
  // A batch is at most half of a worker's share of what is left, so that all end at about the same time.
  const auto next_batch = [&] {
    const size_t first = next;
    const size_t share = std::max((jobs.count - next) / (size_t{2} * jobs.workers), kSmallestBatch);
    next += std::min({share, jobs.largest_batch, jobs.count - next});
    return Batch{first, next};
  };
  std::list<Worker> workers;
  while (next < jobs.count || !workers.empty()) {
    while (next < jobs.count && workers.size() < jobs.workers) workers.emplace_back(jobs).start(next_batch());
    auto worker = workers.begin();
    for (const pollfd& socket : wait_for_any(workers, jobs.seconds_allowed)) {
      auto current = worker++;
      if (socket.revents == 0 && current->elapsed() < jobs.seconds_allowed) continue;
      Batch batch = current->batch();
      jobs.finished(batch.first++, current->finish(socket.revents != 0));
      if (batch.first == batch.end && next < jobs.count) batch = next_batch();
      if (batch.first == batch.end) {
        workers.erase(current);
        continue;
      }
      if (!current->is_alive()) current = workers.emplace(workers.erase(current), jobs);
      current->start(batch);
    }
  }
}

}  // namespace kiln::cts
