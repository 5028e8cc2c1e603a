#include "cli/run/check/loops.h"

#include <algorithm>

namespace kiln::cli::run::check {
namespace {

/// A loop reports its age each time that it has made this share of the instruction limit in trips. Ordinary loops end
/// long before, which matters because work that writes to the report runs on one thread.
constexpr uint32_t kReportsInLimit = 1024;

}  // namespace

LoopCounter::LoopCounter(Context& context, std::span<const Instruction> body) : context_(context) {
  if (!context.finds_faults()) return;
  Writer& writer = context.writer;
  const auto new_count = [&] { return writer.variable(spv::StorageClass::Private, writer.uint_type()); };
  Id block = 0;
  for (const Instruction& inst : body) {
    if (inst.op == spv::Op::OpLabel) block = inst.result;
    if (inst.op != spv::Op::OpLoopMerge) continue;
    const uint32_t slot = context.catalog.allocate(1);
    loops_[block] = {new_count(), new_count(), slot};
    context.catalog.loops.push_back({context.place(inst), slot});
  }
}

void LoopCounter::before_branch(Id block, const Instruction& branch) {
  if (loops_.contains(block)) count_trip(loops_.at(block));
  for (Id target : branch.ids()) {
    const auto loop = loops_.find(target);
    if (loop == loops_.end() || loop->second.is_passed) continue;
    const Id now = context_.runtime.call("tripsSoFar", {});
    for (Id count : {loop->second.entered_at, loop->second.reported_at})
      context_.writer.emit(spv::Op::OpStore, 0, {count, now});
  }
}

void LoopCounter::count_trip(Loop& loop) {
  loop.is_passed = true;
  Writer& writer = context_.writer;
  const Id entered_at = writer.integer(spv::Op::OpLoad, {loop.entered_at});
  const Id reported_at = writer.integer(spv::Op::OpLoad, {loop.reported_at});
  const Id interval = context_.number(std::max(context_.job.instruction_limit / kReportsInLimit, 1U));
  const Id latest = context_.runtime.call("countTrip", {entered_at, reported_at, interval, context_.number(loop.slot)});
  writer.emit(spv::Op::OpStore, 0, {loop.reported_at, latest});
}

}  // namespace kiln::cli::run::check
