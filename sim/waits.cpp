// Which operations a wait finishes, and which registers the others still hold.
#include "sim/waits.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sim/fault.h"

namespace kiln::sim {
namespace {

// Those whose operations may hold registers.
constexpr Counter kHoldingCounters[] = {Counter::Vm, Counter::Exp, Counter::Lgkm, Counter::Sample, Counter::Km};

Counter find_counter(const Hardware& hardware, Event event) {
  const bool is_split = hardware.has(Trait::SplitCounters);
  switch (event) {
    case Event::VectorLoad: return Counter::Vm;
    case Event::Sample:
    case Event::PointSample: return is_split ? Counter::Sample : Counter::Vm;
    case Event::ScratchStore:
    case Event::VectorStore: return hardware.has(Trait::StoreCounter) ? Counter::Vs : Counter::Vm;
    case Event::ScalarLoad:
    case Event::Message: return is_split ? Counter::Km : Counter::Lgkm;
    case Event::Lds:
    case Event::Flat: return Counter::Lgkm;
    default: return Counter::Exp;
  }
}

// Operations for which this gives the same number finish in order among themselves.
size_t order_of(Event event) { return event <= Event::VectorStore ? 0 : static_cast<size_t>(event); }
bool is_ordered(Event event) { return event != Event::ScalarLoad && event != Event::Flat; }
bool is_export(Event event) { return event >= Event::ColorExport && event <= Event::ParameterExport; }
size_t index(Counter counter) { return static_cast<size_t>(counter); }

// LDS is part of the compute unit, and an access with no active lane asks memory for nothing.
RoundTrips due_after(RoundTrips now, Event event, LaneMask lanes) {
  const bool is_vector = (event <= Event::VectorStore || event == Event::Flat) && lanes != 0;
  return {now.all + (is_vector || event == Event::ScalarLoad), now.vector + is_vector};
}

void mark_range(std::span<LaneMask> lanes_by_register, RegisterRange range, LaneMask vgpr_lanes, bool held) {
  const LaneMask lanes = range.is_vgpr() ? vgpr_lanes : ~LaneMask{0};
  const auto change = [=](LaneMask& marked) { marked = held ? marked | lanes : marked & ~lanes; };
  LaneMask* const marks = lanes_by_register.data() + range.first;
  // Descriptors and texels come in fours, which the host changes at once.
  size_t done = 0;
  for (; done + 4 <= range.count; done += 4) {
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) change(marks[done + i]);
  }
  for (; done < range.count; ++done) change(marks[done]);
}

std::string register_name(unsigned code) {
  if (code >= enc::code::kFirstVgpr) return fmt::format("v{}", code - enc::code::kFirstVgpr);
  if (code == enc::code::kVccLo || code == enc::code::kVccHi) return "VCC";
  return code >= enc::code::kExecLo ? "EXEC" : fmt::format("s{}", code);
}

}  // namespace

Waits::Waits(const Hardware& hardware)
    : hardware_(hardware),
      limits_{63, 7, static_cast<uint8_t>(hardware.limits.lgkm_count), 63, 63, 31},
      store_counter_(find_counter(hardware, Event::VectorStore)),
      always_held_(hardware.has(Trait::LoadsHoldInactiveLanes) ? ~LaneMask{0} : 0) {
  for (size_t i = 0; i < kEventCount; ++i) counter_of_[i] = find_counter(hardware, static_cast<Event>(i));
}

void Waits::reset() {
  wait(CounterWaits{.counts = {}});
  issued_ = {};
  now_ = {};
}

[[gnu::flatten]] void Waits::issue(Event event, RegisterRange result, LaneMask lanes, Halves halves) {
  const RegisterBrief brief = brief_of(result);
  if (may_hold(brief)) check_overwrite_by_load(event, result, lanes, halves);
  const auto start = [&](Counter counter) {
    Operation& operation = push(counter, event, lanes | always_held_);
    operation.active = lanes;
    operation.halves = halves;
    operation.due = due_after(now_, event, lanes);
    operation.registers[0] = result;
    operation.brief = brief;
    held_ |= brief;
    mark_range(loading_, result, lanes | always_held_, true);
    wait(counter, limits_[index(counter)]);
  };
  if (event == Event::Flat) start(result.count > 0 ? Counter::Vm : store_counter_);
  start(counter_of(event));
}

void Waits::issue_export(Event event, const std::array<enc::Operand, 4>& sources, LaneMask lanes) {
  Operation& operation = push(Counter::Exp, event, lanes);
  operation.registers[0] = {enc::code::kExecLo, 2};
  for (size_t i = 0; i < sources.size(); ++i) operation.registers[i + 1] = {sources[i].code, sources[i].is_vgpr()};
  for (const RegisterRange range : operation.registers) operation.brief |= brief_of(range);
  hold(Counter::Exp, operation);
}

Waits::Operation& Waits::push(Counter counter, Event event, LaneMask lanes) {
  std::vector<Operation>& pending = pending_[index(counter)];
  bool& in_order = in_order_[index(counter)];
  in_order = is_ordered(event) && (pending.empty() || (in_order && order_of(pending.back().event) == order_of(event)));
  Operation& operation = pending.emplace_back();
  operation.event = event;
  operation.sequence = ++issued_[index(counter)];
  operation.lanes = lanes;
  return operation;
}

void Waits::hold(Counter counter, const Operation& operation) {
  held_ |= operation.brief;
  if (operation.brief) mark(operation, true);
  // A full counter stalls the wave.
  wait(counter, limits_[index(counter)]);
}

void Waits::mark(const Operation& operation, bool held) {
  if (!is_export(operation.event)) return mark_range(loading_, operation.registers[0], operation.lanes, held);
  for (const RegisterRange range : operation.registers) mark_range(exporting_, range, operation.lanes, held);
}

[[gnu::flatten, gnu::noinline]] void Waits::finish(Counter counter, unsigned outstanding) {
  std::vector<Operation>& pending = pending_[index(counter)];
  RegisterBrief released = 0;
  const auto release = [&](const Operation& operation) {
    if (operation.brief) mark(operation, false);
    released |= operation.brief;
    now_ = {std::max(now_.all, operation.due.all), std::max(now_.vector, operation.due.vector)};
  };
  if (outstanding == 0) {
    std::ranges::for_each(pending, release);
    pending.clear();
  } else if (in_order_[index(counter)]) {
    std::for_each(pending.begin(), pending.end() - outstanding, release);
    pending.erase(pending.begin(), pending.end() - outstanding);
  } else {
    std::array<unsigned, kEventCount> remaining{};
    for (const Operation& operation : pending) ++remaining[order_of(operation.event)];
    std::erase_if(pending, [&](const Operation& operation) {
      const unsigned later = --remaining[order_of(operation.event)];
      if (!is_ordered(operation.event) || later < outstanding) return false;
      release(operation);
      return true;
    });
  }
  if (!released) return;

  // Those that are left may hold some of the same registers.
  RegisterBrief held = 0;
  const auto hold_again = [&](Counter other) {
    for (const Operation& operation : pending_[index(other)]) {
      if (operation.brief & released) mark(operation, true);
      held |= operation.brief;
    }
  };
  for (const Counter other : kHoldingCounters) hold_again(other);
  held_ = held;
}

UnfinishedStores Waits::unfinished(Counter counter, Event event) const {
  const std::vector<Operation>& pending = pending_[index(counter)];
  const auto oldest = std::ranges::find(pending, event, &Operation::event);
  return {oldest == pending.end() ? issued(counter) : oldest->sequence - 1, issued(counter)};
}

// A load may overwrite the result of an earlier one of the same kind if they write in order. If not, the two must fill
// different lanes or different halves of the register.
bool Waits::may_overwrite(const Operation& earlier, Event event, LaneMask lanes, Halves halves) const {
  if (earlier.event != event || !is_ordered(event)) return false;
  const bool is_unordered =
      event == Event::PointSample || (event <= Event::Sample && hardware_.has(Trait::UnorderedLoadResults));
  const bool share_a_half = (static_cast<unsigned>(earlier.halves) & static_cast<unsigned>(halves)) != 0;
  return !is_unordered || !share_a_half || (earlier.active & lanes) == 0;
}

[[gnu::noinline]] void Waits::check_overwrite_by_load(Event event, RegisterRange result, LaneMask lanes,
                                                      Halves halves) const {
  for (unsigned code = result.first; result.contains(code); ++code) {
    if (exporting_[code] & lanes) fail("overwrites", code, lanes);
    if (!(loading_[code] & lanes)) continue;
    for (Counter counter : kHoldingCounters) {
      for (const Operation& earlier : pending_[index(counter)]) {
        const bool collides = earlier.registers[0].contains(code) && (earlier.lanes & lanes);
        if (collides && !may_overwrite(earlier, event, lanes, halves)) fail("overwrites", code, lanes);
      }
    }
  }
}

std::string Waits::name_of(Counter counter) const {
  constexpr const char* kNames[] = {"vmcnt", "expcnt", "lgkmcnt", "vscnt"};
  constexpr const char* kSplitNames[] = {"loadcnt", "expcnt", "dscnt", "storecnt", "samplecnt", "kmcnt"};
  return hardware_.has(Trait::SplitCounters) ? kSplitNames[index(counter)] : kNames[index(counter)];
}

void Waits::fail(const char* verb, unsigned code, LaneMask lanes) const {
  if (!(loading_[code] & lanes)) {
    throw Fault(
        fmt::format("{} {} while an export may still read it: needs a wait for expcnt", verb, register_name(code)));
  }
  const auto held_on = [&](Counter counter) {
    return std::ranges::any_of(pending_[index(counter)], [&](const Operation& operation) {
      return operation.registers[0].contains(code) && (operation.lanes & lanes);
    });
  };
  throw Fault(fmt::format("{} {} while a load to it is pending: needs a wait for {}", verb, register_name(code),
                          name_of(*std::ranges::find_if(kHoldingCounters, held_on))));
}

}  // namespace kiln::sim
