#include "isa/amd/emit/waits.h"

#include <algorithm>
#include <array>
#include <utility>

#include "isa/amd/encoding/immediates.h"

namespace kiln::amd {
namespace {

/// A kind of operation. Only a write has to wait for an export, which is why that comes last.
enum Queue : uint8_t { kVectorLoad, kLds, kScalarLoad, kParameter, kExport, kQueueCount };
using PerQueue = std::array<uint32_t, kQueueCount>;

constexpr uint32_t kNoWait = enc::WaitCounts::kNoWait;
constexpr PerQueue kNoWaits{kNoWait, kNoWait, kNoWait, kNoWait, kNoWait};
/// A wait also covers what the next few instructions need, if that was issued right after: it is as good as there.
constexpr size_t kLookAhead = 16;
constexpr size_t kSameBurst = 4;

std::array<enc::WaitCounter, kQueueCount> counters_of(const enc::Chip& chip) {
  const enc::CounterUse& of = chip.counter_of;
  return {of.vector_load, of.lds, of.scalar_load, of.parameter_load, of.exports};
}

uint8_t& field_of(enc::WaitCounts& counts, enc::WaitCounter counter) {
  return counter == enc::WaitCounter::Vm ? counts.vm : counter == enc::WaitCounter::Exp ? counts.exp : counts.lgkm;
}

/// A register that is not yet free, as it travels along a branch.
struct Outstanding {
  Location location;
  Queue queue;
  uint32_t later;  // How many operations of its queue were issued after it.
};

/// What the branches to a label bring with them.
struct Incoming {
  std::vector<Outstanding> registers;
  bool lds_stores = false;
  bool memory_stores = false;
  bool is_loop = false;
  PerQueue issued_before{};  // For a loop: the numbers from which its own operations start.
};

class Waiter {
 public:
  Waiter(Program& program, FlatCode& flat)
      : program_(program),
        code_(flat.code),
        out_(flat.spare),
        labels_(flat.label_count),
        counters_(counters_of(*program.chip)) {}

  void run() {
    find_loops();
    out_.clear();
    for (position_ = 0; position_ < code_.size(); ++position_) {
      const Instr& instr = code_[position_];
      if (instr.is(Pseudo::Barrier)) {
        const size_t first = out_.size();
        expand_barrier(instr.immediate);
        for (Instr& part : std::span(out_).subspan(first)) part.line = instr.line;
        continue;
      }
      if (instr.is(Pseudo::Label)) {
        arrive(labels_[instr.immediate]);
      } else if (is_branch(instr)) {
        depart(labels_[instr.immediate]);
      } else if (program_.chip->format(instr.opcode) == enc::Format::Vinterp) {
        wait_in_interpolation(code_[position_]);
      } else if (issued_ != finished_) {
        wait_for_operands(instr);
      }
      out_.push_back(instr);
      issue(instr);
    }
    code_.swap(out_);
  }

 private:
  void find_loops() {
    std::vector<bool> seen(labels_.size());
    for (const Instr& instr : code_) {
      if (instr.is(Pseudo::Label)) seen[instr.immediate] = true;
      if (is_branch(instr) && seen[instr.immediate]) labels_[instr.immediate].is_loop = true;
    }
  }

  void require(PerQueue& waits, Location location, bool writes) const {
    for (uint8_t queue = 0; queue < (writes ? kQueueCount : kExport); ++queue) {
      const uint32_t awaited = awaited_[location][queue];
      if (awaited > finished_[queue]) waits[queue] = std::min({waits[queue], issued_[queue] - awaited, kNoWait - 1});
    }
  }

  [[nodiscard]] bool is_busy(Queue queue) const { return issued_[queue] != finished_[queue]; }
  /// Otherwise a store takes a place in the queue of the loads.
  [[nodiscard]] bool stores_count_apart() const {
    return program_.chip->counter_of.vector_store != program_.chip->counter_of.vector_load;
  }

  [[nodiscard]] PerQueue needs_of(const Instr& instr) const {
    PerQueue waits = kNoWaits;
    for (uint32_t n = 0; n < instr.result_count + instr.source_count; ++n) {
      const Operand& operand = program_.operands[instr.first_operand + n];
      if (operand.location == kNowhere) continue;
      for (uint32_t word = 0; word < operand.size; ++word)
        require(waits, operand.location + word, n < instr.result_count);
    }
    if (instr.info().has(enc::kWritesExec) || instr.has(mark::kEachDescriptor))
      require(waits, enc::code::kExecLo, true);
    // Scalar loads take another way to memory, so a store could overtake one that reads the same words.
    const bool stores = instr.info().unit == enc::Unit::Vmem && instr.info().has(enc::kStore | enc::kAtomic);
    if (stores && is_busy(kScalarLoad) && program_.chip->format(instr.opcode) != enc::Format::Scratch)
      waits[kScalarLoad] = 0;
    return waits;
  }

  /// The position of the operation that has so many after it. Across a label it is not known, and counts as 0.
  [[nodiscard]] size_t issued_at(Queue queue, uint32_t later) const {
    const std::vector<size_t>& positions = positions_[queue];
    return later < positions.size() ? positions[positions.size() - 1 - later] : 0;
  }

  void wait_for_operands(const Instr& instr) {
    PerQueue waits = needs_of(instr);
    if (is_first_blend_export(instr)) {
      const PerQueue of_second = needs_of(code_[position_ + 1]);
      std::ranges::transform(waits, of_second, waits.begin(), std::ranges::min);
    }
    if (waits == kNoWaits) return;
    const PerQueue own = waits;
    for (size_t at = position_ + 1; at < std::min(position_ + kLookAhead, code_.size()); ++at) {
      if (code_[at].info().unit == enc::Unit::Control || code_[at].info().has(enc::kLoad)) break;
      const PerQueue later = needs_of(code_[at]);
      for (Queue queue : {kVectorLoad, kLds}) {
        if (own[queue] != kNoWait && later[queue] < own[queue] &&
            issued_at(queue, later[queue]) <= issued_at(queue, own[queue]) + kSameBurst)
          waits[queue] = std::min(waits[queue], later[queue]);
      }
      // Nothing hides behind a wait for vector memory as well as another wait does.
      if (own[kVectorLoad] != kNoWait) waits[kScalarLoad] = std::min(waits[kScalarLoad], later[kScalarLoad]);
    }
    wait(waits);
  }

  /// It has a field of its own for the parameters.
  void wait_in_interpolation(Instr& instr) {
    PerQueue waits = needs_of(instr);
    const uint32_t most = program_.chip->counters.of(counters_[kParameter]);
    const uint32_t later = is_busy(kExport) ? 0 : std::min(waits[kParameter], most - 1);
    const bool waits_for_parameter = std::exchange(waits[kParameter], kNoWait) != kNoWait;
    instr.wait_count = static_cast<uint8_t>(waits_for_parameter ? later : most);
    if (waits_for_parameter) finished_[kParameter] = std::max(finished_[kParameter], issued_[kParameter] - later);
    if (waits != kNoWaits) wait(waits);
  }

  /// Turns what each queue needs into the counts of one wait instruction.
  void wait(PerQueue waits) {
    // Scalar loads and exports finish in any order. So do parameters, among exports that share their counter.
    const bool mixes = counters_[kParameter] == counters_[kExport] && is_busy(kExport);
    for (Queue queue : {kScalarLoad, kExport, kParameter}) {
      if (waits[queue] != kNoWait && (queue != kParameter || mixes)) waits[queue] = 0;
    }
    enc::WaitCounts counts;
    for (uint8_t queue = 0; queue < kQueueCount; ++queue) {
      if (waits[queue] == kNoWait) continue;
      // The largest value of a field means no wait.
      waits[queue] = std::min<uint32_t>(waits[queue], program_.chip->counters.of(counters_[queue]) - 1);
      uint8_t& count = field_of(counts, counters_[queue]);
      count = std::min(count, static_cast<uint8_t>(waits[queue]));
    }
    for (uint8_t queue = 0; queue < kQueueCount; ++queue) {
      if (field_of(counts, counters_[queue]) == 0) waits[queue] = 0;
      if (waits[queue] <= issued_[queue] - finished_[queue] && waits[queue] != kNoWait)
        finished_[queue] = issued_[queue] - waits[queue];
    }
    if (waits[kLds] == 0) lds_stores_ = false;
    out_.push_back({.opcode = Opcode::s_waitcnt, .immediate = enc::pack_waitcnt(*program_.chip, counts)});
  }

  void mark(Location location, Queue queue, uint32_t number) {
    if (awaited_[location] == PerQueue{}) touched_.push_back(location);
    awaited_[location][queue] = std::max(awaited_[location][queue], number);
  }

  void issue(const Instr& instr) {
    // The answer to a message arrives as a scalar load does.
    const enc::Unit unit = instr.is(Opcode::s_sendmsg_rtn_b64) ? enc::Unit::Smem : instr.info().unit;
    if (instr.is(Opcode::s_branch) || instr.is(Opcode::s_endpgm)) {
      finished_ = issued_;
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
                        : unit == enc::Unit::Vmem        ? kVectorLoad
                                                         : kExport;
    lds_stores_ |= queue == kLds && instr.result_count == 0;
    const uint32_t number = ++issued_[queue];
    positions_[queue].push_back(position_);
    for (const Operand& operand : queue == kExport ? program_.sources(instr) : program_.results(instr)) {
      for (uint32_t word = 0; word < operand.size && operand.location != kNowhere; ++word)
        mark(operand.location + word, queue, number);
    }
    if (queue == kExport) mark(enc::code::kExecLo, kExport, number);
  }

  /// Calls `visit` for each register that is not yet free, and forgets the others.
  void for_each_outstanding(const auto& visit) {
    std::erase_if(touched_, [&](Location location) {
      PerQueue& awaited = awaited_[location];
      for (uint8_t queue = 0; queue < kQueueCount; ++queue) {
        if (awaited[queue] <= finished_[queue]) awaited[queue] = 0;
        if (awaited[queue] != 0) visit(location, static_cast<Queue>(queue), awaited[queue]);
      }
      return awaited == PerQueue{};
    });
  }

  void depart(Incoming& target) {
    PerQueue waits = kNoWaits;
    for_each_outstanding([&](Location location, Queue queue, uint32_t number) {
      const uint32_t later = issued_[queue] - number;
      if (!target.is_loop) target.registers.push_back({location, queue, later});
      if (target.is_loop && number > target.issued_before[queue])
        waits[queue] = std::min(waits[queue], std::min(later, kNoWait - 1));
    });
    if (waits != kNoWaits) wait(waits);
    target.lds_stores |= lds_stores_;
    target.memory_stores |= memory_stores_;
  }

  /// Numbers start afresh, far enough on that every arrival has room before them. The nearer of two operations counts.
  void arrive(Incoming& incoming) {
    constexpr uint32_t kRoom = 64;
    for_each_outstanding([&](Location location, Queue queue, uint32_t number) {
      incoming.registers.push_back({location, queue, issued_[queue] - number});
    });
    for (uint32_t& issued : issued_) issued += kRoom + 1;
    finished_ = issued_;
    for (Location location : touched_) awaited_[location] = {};
    touched_.clear();
    for (std::vector<size_t>& positions : positions_) positions.clear();
    for (const Outstanding& item : incoming.registers) {
      const uint32_t number = issued_[item.queue] - std::min(item.later, kRoom);
      mark(item.location, item.queue, number);
      finished_[item.queue] = std::min(finished_[item.queue], number - 1);
    }
    incoming.issued_before = issued_;
    lds_stores_ |= incoming.lds_stores || incoming.is_loop;
    memory_stores_ |= incoming.memory_stores || incoming.is_loop;
  }

  void expand_barrier(int32_t duties) {
    const auto emit = [&](Opcode opcode, std::initializer_list<Operand> sources = {}) {
      out_.push_back(program_.make(opcode, Pseudo::None, {}, sources));
    };
    const bool memory = (duties & barrier::kMemory) != 0;
    PerQueue waits = kNoWaits;
    if ((duties & barrier::kShared) != 0 && (lds_stores_ || is_busy(kLds))) waits[kLds] = 0;
    if (memory && is_busy(kScalarLoad)) waits[kScalarLoad] = 0;
    // An atomic that returns a value counts as a load.
    if ((memory || (duties & barrier::kStores) != 0) && is_busy(kVectorLoad)) waits[kVectorLoad] = 0;
    const bool stores = (duties & (barrier::kMemory | barrier::kStores)) != 0 && std::exchange(memory_stores_, false);
    if (stores && !stores_count_apart()) waits[kVectorLoad] = 0;
    // A wave cannot step back from a barrier to replay an access that has missed its page.
    if ((duties & barrier::kWorkgroup) != 0 && program_.chip->has(enc::Feature::ReplaysClauses)) {
      if (std::exchange(memory_stores_, false) || is_busy(kVectorLoad)) waits[kVectorLoad] = 0;
      if (is_busy(kScalarLoad)) waits[kScalarLoad] = 0;
    }
    if (waits != kNoWaits) wait(waits);
    if (stores && stores_count_apart()) emit(Opcode::s_waitcnt_vscnt, {Operand::fixed(enc::code::kNull)});
    if ((duties & barrier::kWorkgroup) != 0) emit(Opcode::s_barrier);
    for (Opcode invalidation : {Opcode::buffer_gl1_inv, Opcode::buffer_gl0_inv, Opcode::buffer_wbinvl1}) {
      if (memory && program_.chip->has(invalidation)) emit(invalidation);
    }
  }

  Program& program_;
  std::vector<Instr>& code_;
  std::vector<Instr>& out_;
  std::vector<Incoming> labels_;
  std::array<enc::WaitCounter, kQueueCount> counters_;
  size_t position_ = 0;
  PerQueue issued_{};
  PerQueue finished_{};
  std::array<PerQueue, enc::code::kNone> awaited_{};  // For each register, the last operation that holds it.
  std::vector<Location> touched_;                     // Those with an entry in `awaited_`.
  std::array<std::vector<size_t>, kQueueCount> positions_;
  bool lds_stores_ = false;  // Whether a store may be unfinished, which matters only to a barrier.
  bool memory_stores_ = false;
};

}  // namespace

void insert_waits(Program& program, FlatCode& flat) { Waiter(program, flat).run(); }

}  // namespace kiln::amd
