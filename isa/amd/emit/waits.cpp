#include "isa/amd/emit/waits.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "isa/amd/emit/overlap.h"
#include "isa/amd/emit/scoreboard.h"
#include "isa/amd/emit/wait_instructions.h"
#include "isa/amd/encoding/immediates.h"

namespace kiln::amd {
namespace {

using namespace waits;

/// A wait also covers what the next few instructions need, if that was issued right after: it is as good as there.
constexpr size_t kLookAhead = 16;
constexpr size_t kSameBurst = 4;
/// After so many instructions a scalar load has most likely finished, and to wait for it costs nothing.
constexpr size_t kScalarLoadAge = 24;
/// A wait for a vector load that is younger than this outlasts any scalar load.
constexpr size_t kYoungVectorLoad = 200;
/// No wait counts further back than this.
constexpr size_t kRemembered = kNoWait + 1;

std::array<enc::WaitCounter, kQueueCount> counters_of(const enc::Chip& chip) {
  const enc::CounterUse& of = chip.counter_of;
  return {of.vector_load, of.sample, of.lds, of.scalar_load, of.parameter_load, of.exports};
}

/// What the branches to a label bring with them.
struct Incoming {
  OutstandingLists::List registers = 0;
  bool lds_stores = false;
  bool memory_stores = false;
  bool is_behind = false;  // While loops are being found.
  bool is_loop = false;
  bool has_arrived = false;
  OutstandingLists::List carried = 0;  // The loads on a back edge that the first walk did not allow for.
};

class Waiter {
 public:
  Waiter(Program& program, FlatCode& flat)
      : program_(program),
        code_(flat.code),
        out_(flat.spare),
        labels_(flat.label_count),
        counters_(counters_of(*program.chip)),
        has_waiting_interpolation_(program.chip->has(Opcode::v_interp_p10_f32)) {}

  void run() {
    find_loops();
    walk();
    if (has_loads_to_carry_) {
      is_last_walk_ = true;
      for (Incoming& label : labels_) label = {.registers = label.carried, .is_loop = label.is_loop};
      held_.finish_all();
      lds_stores_ = memory_stores_ = false;
      issued_since_label_ = {};
      walk();
    }
    code_.swap(out_);
  }

 private:
  void walk() {
    out_.clear();
    for (position_ = 0; position_ < code_.size(); ++position_) {
      const Instr& instr = code_[position_];
      if (needs_nothing(instr)) {
        out_.push_back(instr);
      } else {
        visit(code_[position_]);
      }
    }
  }

  /// Whether it is arithmetic on free registers, which most instructions are.
  [[nodiscard]] bool needs_nothing(const Instr& instr) const {
    if (!instr.is_arithmetic() || instr.info().has(enc::kWritesExec) || instr.is(Opcode::s_sendmsg_rtn_b64))
      return false;
    for (const Operand& operand : program_.operands_of(instr)) {
      if (held_.may_hold(operand)) return false;
    }
    return !has_waiting_interpolation_ || program_.chip->format(instr.opcode) != enc::Format::Vinterp;
  }

  [[gnu::noinline]] void visit(Instr& instr) {
    if (instr.is(Pseudo::Barrier)) {
      const size_t first = out_.size();
      expand_barrier(instr.immediate);
      for (Instr& part : std::span(out_).subspan(first)) part.line = instr.line;
      return;
    }
    if (instr.is(Pseudo::Label)) {
      arrive(labels_[instr.immediate]);
    } else if (is_branch(instr)) {
      depart(labels_[instr.immediate]);
    } else if (program_.chip->format(instr.opcode) == enc::Format::Vinterp) {
      wait_in_interpolation(instr);
    } else {
      wait_for_operands(instr);
    }
    out_.push_back(instr);
    issue(instr);
  }

  void find_loops() {
    for (const Instr& instr : code_) {
      if (instr.is(Pseudo::Label)) labels_[instr.immediate].is_behind = true;
      if (is_branch(instr)) labels_[instr.immediate].is_loop |= labels_[instr.immediate].is_behind;
    }
  }

  [[nodiscard]] bool is_busy(Queue queue) const { return held_.is_busy(queue); }
  /// Otherwise a store takes a place in the queue of the loads.
  [[nodiscard]] bool stores_count_apart() const {
    return program_.chip->counter_of.vector_store != program_.chip->counter_of.vector_load;
  }

  [[nodiscard]] Queue queue_of_vector_load(const Instr& load) const {
    return counters_[kSample] != counters_[kVectorLoad] && load.info().has(enc::kSampler) ? kSample : kVectorLoad;
  }

  [[nodiscard]] PerQueue needs_of(const Instr& instr) {
    PerQueue waits = kNoWaits;
    const std::span<const Operand> operands = program_.operands_of(instr);
    for (size_t n = 0; n < operands.size(); ++n) {
      const Operand& operand = operands[n];
      if (!held_.may_hold(operand)) continue;
      for (uint32_t word = 0; word < operand.size; ++word)
        held_.require(waits, operand.location + word, n < instr.result_count);
    }
    if (instr.info().has(enc::kWritesExec) || instr.has(mark::kEachDescriptor))
      held_.require(waits, enc::code::kExecLo, true);
    // Scalar loads take another way to memory, so a store could overtake one that reads the same words.
    const bool stores = instr.info().unit == enc::Unit::Vmem && instr.info().has(enc::kStore | enc::kAtomic);
    if (stores && is_busy(kScalarLoad) && program_.chip->format(instr.opcode) != enc::Format::Scratch)
      waits[kScalarLoad] = 0;
    return waits;
  }

  /// The position of the operation that has so many after it. Across a label it is not known, and counts as 0.
  [[nodiscard]] size_t issued_at(Queue queue, uint32_t later) const {
    const uint32_t count = issued_since_label_[queue];
    return later < count ? positions_[queue][(count - 1 - later) % kRemembered] : 0;
  }

  [[nodiscard]] bool scalar_loads_are_old() const { return position_ - last_scalar_load_ >= kScalarLoadAge; }

  /// Whether finished scalar loads are read soon after this one, and before it is. Their wait should then come first.
  bool would_delay_older_loads() {
    if (!is_busy(kScalarLoad) || is_busy(kLds) || !scalar_loads_are_old()) return false;
    const std::span<const Operand> loaded = program_.results(code_[position_]);
    for (size_t at = position_ + 1; at < std::min(position_ + kLookAhead, code_.size()); ++at) {
      if (code_[at].info().unit == enc::Unit::Control || overlaps(program_.sources(code_[at]), loaded)) return false;
      if (needs_of(code_[at])[kScalarLoad] != kNoWait) return true;
    }
    return false;
  }

  void cover_burst(PerQueue& waits, Queue queue) {
    const uint32_t own = waits[queue];
    if (own == kNoWait || own == 0) return;
    const size_t end_of_burst = issued_at(queue, own) + kSameBurst;
    for (size_t at = position_ + 1; at < std::min(position_ + kLookAhead, code_.size()); ++at) {
      const bool has_covered_all = waits[queue] == 0 || issued_at(queue, waits[queue] - 1) > end_of_burst;
      if (has_covered_all || code_[at].info().unit == enc::Unit::Control || code_[at].info().has(enc::kLoad)) break;
      const uint32_t later = needs_of(code_[at])[queue];
      if (later < waits[queue] && issued_at(queue, later) <= end_of_burst) waits[queue] = later;
    }
  }

  /// Where it costs nothing, a wait that is needed anyway spares the scalar loads one of their own.
  void cover_scalar_loads(PerQueue& waits) {
    if (!is_busy(kScalarLoad) || !program_.chip->has(Opcode::s_waitcnt)) return;
    const uint32_t vector = waits[kVectorLoad];
    const bool is_long = vector != kNoWait && position_ - issued_at(kVectorLoad, vector) < kYoungVectorLoad;
    if (is_long || (scalar_loads_are_old() && !is_busy(kLds))) waits[kScalarLoad] = 0;
  }

  void wait_for_operands(const Instr& instr) {
    PerQueue waits = needs_of(instr);
    if (is_first_blend_export(instr)) {
      const PerQueue of_second = needs_of(code_[position_ + 1]);
      std::ranges::transform(waits, of_second, waits.begin(), std::ranges::min);
    }
    if (instr.info().unit == enc::Unit::Smem && would_delay_older_loads()) waits[kScalarLoad] = 0;
    if (waits == kNoWaits) return;
    cover_burst(waits, kVectorLoad);
    cover_burst(waits, kSample);
    cover_burst(waits, kLds);
    cover_scalar_loads(waits);
    wait(waits);
  }

  /// Inside the loop this wait would come on every trip, and take the loop's LDS accesses with it.
  void wait_before_loop() {
    PerQueue waits = kNoWaits;
    waits[kScalarLoad] = 0;
    wait(waits);
  }

  /// It has a field of its own for the parameters.
  void wait_in_interpolation(Instr& instr) {
    PerQueue waits = needs_of(instr);
    const uint32_t most = program_.chip->counters.of(counters_[kParameter]);
    const uint32_t later = is_busy(kExport) ? 0 : std::min(waits[kParameter], most - 1);
    const bool waits_for_parameter = std::exchange(waits[kParameter], kNoWait) != kNoWait;
    instr.wait_count = static_cast<uint8_t>(waits_for_parameter ? later : most);
    if (waits_for_parameter) held_.finish(kParameter, later);
    if (waits != kNoWaits) wait(waits);
  }

  /// Turns what each queue needs into counts, adds them to those given, and waits for all.
  void wait(PerQueue waits, CounterWaits counts = {}) {
    // Scalar loads and exports finish in any order. So do parameters, among exports that share their counter.
    const bool mixes = counters_[kParameter] == counters_[kExport] && is_busy(kExport);
    for (Queue queue : {kScalarLoad, kExport, kParameter}) {
      if (waits[queue] != kNoWait && (queue != kParameter || mixes)) waits[queue] = 0;
    }
    for (uint8_t queue = 0; queue < kQueueCount; ++queue) {
      if (waits[queue] == kNoWait) continue;
      // The largest value of a field means no wait.
      waits[queue] = std::min<uint32_t>(waits[queue], program_.chip->counters.of(counters_[queue]) - 1);
      counts.limit(counters_[queue], waits[queue]);
    }
    for (uint8_t queue = 0; queue < kQueueCount; ++queue) {
      if (counts.of(counters_[queue]) == 0) waits[queue] = 0;
      if (waits[queue] != kNoWait) held_.finish(static_cast<Queue>(queue), waits[queue]);
    }
    if (waits[kLds] == 0) lds_stores_ = false;
    counts.append_to(out_, program_);
  }

  void issue(const Instr& instr) {
    // The answer to a message arrives as a scalar load does.
    const enc::Unit unit = instr.is(Opcode::s_sendmsg_rtn_b64) ? enc::Unit::Smem : instr.info().unit;
    if (instr.is(Opcode::s_branch) || instr.is(Opcode::s_endpgm)) {
      held_.finish_all();
      lds_stores_ = memory_stores_ = false;
    }
    if (unit != enc::Unit::Smem && unit < enc::Unit::Lds) return;
    if (unit == enc::Unit::Vmem && instr.result_count == 0) {
      memory_stores_ = true;
      if (stores_count_apart()) return;
    }
    const Queue queue = instr.is(Opcode::lds_param_load) ? kParameter
                        : unit == enc::Unit::Smem        ? kScalarLoad
                        : unit == enc::Unit::Lds         ? kLds
                        : unit == enc::Unit::Vmem        ? queue_of_vector_load(instr)
                                                         : kExport;
    lds_stores_ |= queue == kLds && instr.result_count == 0;
    held_.issue(queue);
    positions_[queue][issued_since_label_[queue]++ % kRemembered] = static_cast<uint32_t>(position_);
    if (queue == kScalarLoad) last_scalar_load_ = position_;
    for (const Operand& operand : queue == kExport ? program_.sources(instr) : program_.results(instr)) {
      for (uint32_t word = 0; word < operand.size && operand.location != kNowhere; ++word)
        held_.hold(operand.location + word, queue);
    }
    if (queue == kExport) held_.hold(enc::code::kExecLo, kExport);
  }

  /// Whether a register may stay held over a back edge. The first walk notes the loads that the second must allow for.
  bool may_carry(Incoming& header, const Outstanding& held) {
    bool is_allowed_for = false;
    lists_.for_each(header.registers, [&](const Outstanding& known) {
      is_allowed_for |= known.location == held.location && known.queue == held.queue && known.later <= held.later;
    });
    if (is_allowed_for) return true;
    if (is_last_walk_ || (held.queue != kVectorLoad && held.queue != kSample && held.queue != kLds)) return false;
    lists_.add(header.carried, held);
    has_loads_to_carry_ = true;
    return true;
  }

  void depart(Incoming& target) {
    PerQueue waits = kNoWaits;
    held_.for_each_outstanding([&](const Outstanding& held) {
      if (!target.has_arrived) {
        lists_.add(target.registers, held);
      } else if (!may_carry(target, held)) {
        waits[held.queue] = std::min({waits[held.queue], held.later, kNoWait - 1});
      }
    });
    if (waits != kNoWaits) wait(waits);
    target.lds_stores |= lds_stores_;
    target.memory_stores |= memory_stores_;
  }

  void arrive(Incoming& incoming) {
    if (incoming.is_loop && is_busy(kScalarLoad)) wait_before_loop();
    held_.for_each_outstanding([&](const Outstanding& held) { lists_.add(incoming.registers, held); });
    held_.restart(lists_, incoming.registers);
    issued_since_label_ = {};
    incoming.has_arrived = true;
    lds_stores_ |= incoming.lds_stores || incoming.is_loop;
    memory_stores_ |= incoming.memory_stores || incoming.is_loop;
  }

  void meet_other_waves() {
    if (program_.chip->has(Opcode::s_barrier)) {
      out_.push_back({.opcode = Opcode::s_barrier});
      return;
    }
    const Operand number = Operand::constant(enc::kWorkgroupBarrier);
    out_.push_back(program_.make(Opcode::s_barrier_signal, Pseudo::None, {}, {&number, 1}));
    out_.push_back({.opcode = Opcode::s_barrier_wait, .immediate = static_cast<uint16_t>(enc::kWorkgroupBarrier)});
  }

  void invalidate_caches() {
    for (Opcode invalidation : {Opcode::buffer_gl1_inv, Opcode::buffer_gl0_inv, Opcode::buffer_wbinvl1}) {
      if (program_.chip->has(invalidation)) out_.push_back({.opcode = invalidation});
    }
    // It counts as a load. That can only lengthen a later wait, so no queue needs to know.
    if (program_.chip->has(Opcode::global_inv)) out_.push_back({.opcode = Opcode::global_inv, .scope = Scope::Device});
  }

  void expand_barrier(int32_t duties) {
    const bool memory = (duties & barrier::kMemory) != 0;
    PerQueue waits = kNoWaits;
    if ((duties & barrier::kShared) != 0 && (lds_stores_ || is_busy(kLds))) waits[kLds] = 0;
    if (memory && is_busy(kScalarLoad)) waits[kScalarLoad] = 0;
    if (memory && is_busy(kSample)) waits[kSample] = 0;
    // An atomic that returns a value counts as a load.
    if ((memory || (duties & barrier::kStores) != 0) && is_busy(kVectorLoad)) waits[kVectorLoad] = 0;
    const bool stores = (duties & (barrier::kMemory | barrier::kStores)) != 0 && std::exchange(memory_stores_, false);
    // A wave cannot step back from a barrier to replay an access that has missed its page.
    if ((duties & barrier::kWorkgroup) != 0 && program_.chip->has(enc::Feature::ReplaysClauses)) {
      if (std::exchange(memory_stores_, false) || is_busy(kVectorLoad)) waits[kVectorLoad] = 0;
      if (is_busy(kScalarLoad)) waits[kScalarLoad] = 0;
    }
    CounterWaits for_stores;
    if (stores) for_stores.limit(program_.chip->counter_of.vector_store, 0);
    wait(waits, for_stores);
    if ((duties & barrier::kSharedSent) != 0 && (lds_stores_ || is_busy(kLds)))
      out_.push_back({.opcode = Opcode::s_waitcnt_depctr, .immediate = uint16_t(~enc::depctr::kMemorySources)});
    if ((duties & barrier::kWorkgroup) != 0) meet_other_waves();
    if (memory) invalidate_caches();
  }

  Program& program_;
  Buffer<Instr>& code_;
  Buffer<Instr>& out_;
  std::vector<Incoming> labels_;
  std::array<enc::WaitCounter, kQueueCount> counters_;
  const bool has_waiting_interpolation_;
  size_t position_ = 0;
  Scoreboard held_;
  OutstandingLists lists_;
  PerQueue issued_since_label_{};
  std::array<std::array<uint32_t, kRemembered>, kQueueCount> positions_;  // Of the latest of those, in a ring.
  size_t last_scalar_load_ = 0;
  bool has_loads_to_carry_ = false;
  bool is_last_walk_ = false;
  bool lds_stores_ = false;  // Whether a store may be unfinished, which matters only to a barrier.
  bool memory_stores_ = false;
};

}  // namespace

void insert_waits(Program& program, FlatCode& flat) { Waiter(program, flat).run(); }

}  // namespace kiln::amd
