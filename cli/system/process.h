// What the program asks of the operating system and the C library, and what it says if it crashes.
#pragma once

#include <csignal>
#include <memory>
#include <string>

namespace kiln::cli {

/// glslang recurses over expressions, which generated shaders make deep. Linux leaves the main stack 128 MB to grow in.
inline constexpr size_t kStackBytes = size_t{120} << 20;

/// Call once, before any thread starts. From then on a crash prints a message, and exits as an internal error.
void prepare_process();

/// Replaces what a crash does. The handler must not return.
void on_crash(void (*handler)(int signal, siginfo_t* info, void* context));

/// While it lives, a crash on this thread names this subject.
class CrashSubject {
 public:
  explicit CrashSubject(const std::string& subject);
  ~CrashSubject();
};

/// While it lives, this thread can report even an overflow of its stack.
class CrashStack {
 public:
  CrashStack();
  ~CrashStack();

 private:
  std::unique_ptr<char[]> memory_;
};

}  // namespace kiln::cli
