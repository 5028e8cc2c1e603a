#include "cli/bake/messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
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

/// Appends the sums of one kind of time, and then their total under the given name. Returns that total.
uint64_t sum_times(std::span<const JobResult> results, std::vector<PassTime> JobResult::*kind, const char* name,
                   std::vector<PassTime>& times) {
  uint64_t total = 0;
  for (const JobResult& result : results) {
    for (const PassTime& time : result.*kind) {
      add_time(times, time.pass, time.nanoseconds);
      total += time.nanoseconds;
    }
  }
  if (total != 0) times.push_back({name, total});
  return total;
}

std::string pass_times(std::span<const JobResult> results) {
  std::vector<PassTime> times;
  uint64_t total = sum_times(results, &JobResult::front_end_times, "front end", times);
  total += sum_times(results, &JobResult::pass_times, "all passes", times);
  if (total == 0) return {};
  times.push_back({"total", total});
  std::string text;
  for (const PassTime& time : times) {
    const auto nanoseconds = static_cast<double>(time.nanoseconds);
    text += fmt::format("{:28} {:10.3f} ms {:5.1f}%\n", time.pass, nanoseconds / 1e6,
                        100 * nanoseconds / static_cast<double>(total));
  }
  return text;
}

/// A constant that the command line or a matrix gives, and that none of its pipelines has, is most likely a slip.
std::string unused_constants(const Plan& plan, std::span<const JobResult> results, const Arguments& arguments) {
  if (arguments.shard.count > 1) return {};
  std::set<std::pair<const Recipe*, uint32_t>> declared;  // Null stands for any recipe.
  for (size_t i = 0; i < results.size(); ++i) {
    if (std::ranges::any_of(results[i].outcomes, &Outcome::failed)) return {};
    for (const uint32_t id : results[i].specialization_ids)
      declared.insert({{nullptr, id}, {plan.jobs[i].recipe.get(), id}});
  }
  std::string text;
  const auto check = [&](const Recipe* recipe, std::span<const api::Specialization> given, std::string_view where) {
    for (const api::Specialization& constant : given) {
      if (!declared.emplace(recipe, constant.id).second) continue;
      text += fmt::format("kiln: warning: no shader{} has a specialization constant {}\n", where, constant.id);
    }
  };
  check(nullptr, arguments.specializations, "");
  for (const Job& job : plan.jobs) {
    std::vector<api::Specialization> varied;
    job.recipe->matrix.add_constants(job.permutation, varied);
    if (!varied.empty()) check(job.recipe.get(), varied, " of " + job.name);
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
  return list.text(!plan.manifest.empty()) + unused_constants(plan, results, arguments) + pass_times(results);
}

}  // namespace kiln::cli
