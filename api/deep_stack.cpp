#include "api/deep_stack.h"

#include <pthread.h>

#include <future>
#include <new>
#include <string>
#include <vector>

namespace kiln::api {
namespace {

/// A level takes about 500 bytes, and sixteen times that under AddressSanitizer. Only what is used takes memory.
constexpr size_t kDeepStackBytes = size_t{64} << 20;

using Task = std::packaged_task<void()>;

void run_in_thread(Task& task) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kDeepStackBytes);
  const auto start = [](void* given) -> void* {
    (*static_cast<Task*>(given))();
    return nullptr;
  };
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
}

}  // namespace

void run_on_deep_stack(const Options& options, const std::function<void(const Options&)>& work) {
  std::vector<std::function<void()>> callbacks;
  Options deferring = options;
  if (options.on_dump) {
    deferring.on_dump = [&](std::string_view pass, Stage stage, const std::string& text) {
      callbacks.emplace_back([&options, pass, stage, text] { options.on_dump(pass, stage, text); });
    };
  }
  if (options.on_timing) {
    deferring.on_timing = [&](std::string_view pass, uint64_t nanoseconds) {
      callbacks.emplace_back([&options, pass, nanoseconds] { options.on_timing(pass, nanoseconds); });
    };
  }
  Task task([&] { work(deferring); });
  run_in_thread(task);
  for (const std::function<void()>& callback : callbacks) callback();
  task.get_future().get();
}

}  // namespace kiln::api
