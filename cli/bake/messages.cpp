#include "cli/bake/messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace kiln::cli {
namespace {

class MessageList {
 public:
  void add(std::string_view text, const Job& job) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    if (text.empty()) return;
    const auto [place, is_new] = places_.try_emplace(text, messages_.size());
    if (is_new) messages_.push_back({text, &job});
    Message& message = messages_[place->second];
    if (std::exchange(message.last, &job) != &job) ++message.jobs;
  }

  [[nodiscard]] std::string text(bool name_pipelines) const {
    std::string text;
    for (const auto& [message, first, last, jobs] : messages_) {
      text.append(message).append("\n");
      if (jobs > 1) {
        text += fmt::format("  in the pipeline {} and {} more\n", first->name, jobs - 1);
      } else if (name_pipelines && !message.starts_with(first->name + ":")) {
        text += fmt::format("  in the pipeline {}\n", first->name);
      }
    }
    return text;
  }

 private:
  struct Message {
    std::string_view text;
    const Job* first = nullptr;
    const Job* last = nullptr;
    size_t jobs = 0;
  };

  std::vector<Message> messages_;
  std::unordered_map<std::string_view, size_t> places_;
};

std::string pass_times(std::span<const JobResult> results) {
  std::vector<PassTime> times;
  uint64_t total = 0;
  for (const JobResult& result : results) {
    for (const PassTime& time : result.pass_times) {
      add_time(times, time.pass, time.nanoseconds);
      total += time.nanoseconds;
    }
  }
  if (total == 0) return {};
  times.push_back({"all passes", total});
  std::string text;
  for (const PassTime& time : times) {
    const auto nanoseconds = static_cast<double>(time.nanoseconds);
    text += fmt::format("{:28} {:10.3f} ms {:5.1f}%\n", time.pass, nanoseconds / 1e6,
                        100 * nanoseconds / static_cast<double>(total));
  }
  return text;
}

std::string unused_constants(std::span<const JobResult> results, const Arguments& arguments) {
  std::string text;
  for (const api::Specialization& given : arguments.specializations) {
    const auto might_declare = [&](const JobResult& result) {
      return std::ranges::count(result.specialization_ids, given.id) != 0 ||
             std::ranges::any_of(result.outcomes, &Outcome::failed);
    };
    if (arguments.shard.count > 1 || std::ranges::any_of(results, might_declare)) continue;
    text += fmt::format("kiln: warning: no shader has a specialization constant {}\n", given.id);
  }
  return text;
}

}  // namespace

std::string messages(const Plan& plan, std::span<const JobResult> results, const Arguments& arguments) {
  MessageList list;
  for (size_t i = 0; i < results.size(); ++i) {
    list.add(results[i].warnings, plan.jobs[i]);
    for (const Outcome& outcome : results[i].outcomes) list.add(outcome.failure.message, plan.jobs[i]);
  }
  return list.text(!plan.manifest.empty()) + unused_constants(results, arguments) + pass_times(results);
}

}  // namespace kiln::cli
