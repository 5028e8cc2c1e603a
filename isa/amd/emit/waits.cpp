// Each counter numbers its operations as they are issued, and a register remembers the one that it waits for. Since a
// counter's operations finish in order, the wait may leave all later ones outstanding. Scalar loads finish in any
// order, so they share nothing with LDS but the field of the wait instruction.
//
// Forward branches carry their state to the label. A back edge waits for the loads that its loop has begun, so the
// state at a loop's header is that of its entry, and one walk is enough.
#include <algorithm>
#include <array>
#include <utility>

#include "isa/amd/emit/emit.h"
#include "isa/amd/encoding/immediates.h"

namespace kiln::amd {
namespace {

enum Counter : uint8_t { kVectorLoad, kLds, kScalarLoad, kParameter, kExport, kCounterCount };
using PerCounter = std::array<uint32_t, kCounterCount>;

constexpr uint32_t kNoWait = enc::WaitCounts::kNoWait;
constexpr PerCounter kNoWaits{kNoWait, kNoWait, kNoWait, kNoWait, kNoWait};
/// A wait also covers what the next few instructions need, if that was issued right after: it is as good as there.
constexpr size_t kLookAhead = 16;
constexpr size_t kSameBurst = 4;

/// A register that is not yet free, as it travels along a branch.
struct Outstanding {
  Location location;
  Counter counter;
  uint32_t later;  // How many operations of its counter were issued after it.
};

struct Incoming {
  std::vector<Outstanding> registers;
  bool lds_stores = false;
  bool memory_stores = false;
  bool is_loop = false;
  PerCounter issued_before{};  // For a loop.
};

class Waiter {
 public:
  Waiter(Program& program, FlatCode& flat)
      : program_(program), code_(flat.code), out_(flat.spare), labels_(flat.label_count) {}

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

  void require(PerCounter& waits, Location location, bool writes) const {
    for (uint8_t counter = 0; counter < (writes ? kCounterCount : kExport); ++counter) {
      const uint32_t awaited = awaited_[location][counter];
      if (awaited > finished_[counter])
        waits[counter] = std::min({waits[counter], issued_[counter] - awaited, kNoWait - 1});
    }
  }

  [[nodiscard]] bool awaits_scalar_loads() const { return issued_[kScalarLoad] != finished_[kScalarLoad]; }

  [[nodiscard]] PerCounter needs_of(const Instr& instr) const {
    PerCounter waits = kNoWaits;
    for (uint32_t n = 0; n < instr.result_count + instr.source_count; ++n) {
      const Operand& operand = program_.operands[instr.first_operand + n];
      if (operand.location == kNowhere) continue;
      for (uint32_t word = 0; word < operand.size; ++word)
        require(waits, operand.location + word, n < instr.result_count);
    }
    if (instr.info().has(enc::kWritesExec)) require(waits, enc::code::kExecLo, true);
    // Scalar loads take another way to memory, so a store could overtake one that reads the same words.
    const bool stores = instr.info().unit == enc::Unit::Vmem && instr.info().has(enc::kStore | enc::kAtomic);
    if (stores && awaits_scalar_loads() && program_.chip->format(instr.opcode) != enc::Format::Scratch)
      waits[kScalarLoad] = 0;
    return waits;
  }

  /// The position of the operation that has so many after it. Across a label it is not known, and counts as 0.
  [[nodiscard]] size_t issued_at(Counter counter, uint32_t later) const {
    const std::vector<size_t>& positions = positions_[counter];
    return later < positions.size() ? positions[positions.size() - 1 - later] : 0;
  }

  void wait_for_operands(const Instr& instr) {
    PerCounter waits = needs_of(instr);
    if (is_first_blend_export(instr)) {
      const PerCounter of_second = needs_of(code_[position_ + 1]);
      std::ranges::transform(waits, of_second, waits.begin(), std::ranges::min);
    }
    if (waits == kNoWaits) return;
    const PerCounter own = waits;
    for (size_t at = position_ + 1; at < std::min(position_ + kLookAhead, code_.size()); ++at) {
      if (code_[at].info().unit == enc::Unit::Control || code_[at].info().has(enc::kLoad)) break;
      const PerCounter later = needs_of(code_[at]);
      for (Counter counter : {kVectorLoad, kLds}) {
        if (own[counter] != kNoWait && later[counter] < own[counter] &&
            issued_at(counter, later[counter]) <= issued_at(counter, own[counter]) + kSameBurst)
          waits[counter] = std::min(waits[counter], later[counter]);
      }
      // Nothing hides behind a wait for vector memory as well as another wait does.
      if (own[kVectorLoad] != kNoWait) waits[kScalarLoad] = std::min(waits[kScalarLoad], later[kScalarLoad]);
    }
    wait(waits);
  }

  /// It has a field of its own for the parameters.
  void wait_in_interpolation(Instr& instr) {
    PerCounter waits = needs_of(instr);
    const uint32_t most = program_.chip->counters.exp;
    const uint32_t later = issued_[kExport] != finished_[kExport] ? 0 : std::min(waits[kParameter], most - 1);
    const bool waits_for_parameter = std::exchange(waits[kParameter], kNoWait) != kNoWait;
    instr.shape = static_cast<uint8_t>(waits_for_parameter ? later : most);
    if (waits_for_parameter) finished_[kParameter] = std::max(finished_[kParameter], issued_[kParameter] - later);
    if (waits != kNoWaits) wait(waits);
  }

  void wait(PerCounter waits) {
    if (waits[kScalarLoad] != kNoWait || waits[kLds] == 0) waits[kScalarLoad] = waits[kLds] = 0;
    // Exports keep their order only within a kind.
    const bool mixes = waits[kParameter] != kNoWait && issued_[kExport] != finished_[kExport];
    if (waits[kExport] != kNoWait || mixes) waits[kExport] = waits[kParameter] = 0;
    const enc::CounterLimits limits = program_.chip->counters;
    if (waits[kVectorLoad] != kNoWait) waits[kVectorLoad] = std::min<uint32_t>(waits[kVectorLoad], limits.vm - 1);
    if (waits[kParameter] != kNoWait) waits[kParameter] = std::min<uint32_t>(waits[kParameter], limits.exp - 1);
    if (waits[kLds] != kNoWait) waits[kLds] = std::min<uint32_t>(waits[kLds], limits.lgkm - 1);
    for (uint8_t counter = 0; counter < kCounterCount; ++counter) {
      if (waits[counter] <= issued_[counter] - finished_[counter] && waits[counter] != kNoWait)
        finished_[counter] = issued_[counter] - waits[counter];
    }
    if (waits[kLds] == 0) lds_stores_ = false;
    const auto field = [&](Counter counter) { return static_cast<uint8_t>(waits[counter]); };
    out_.push_back(
        {.opcode = Opcode::s_waitcnt,
         .immediate = enc::pack_waitcnt(*program_.chip, {field(kVectorLoad), field(kParameter), field(kLds)})});
  }

  void mark(Location location, Counter counter, uint32_t number) {
    if (awaited_[location] == PerCounter{}) touched_.push_back(location);
    awaited_[location][counter] = std::max(awaited_[location][counter], number);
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
      if (program_.chip->has(enc::Feature::StoreCounter)) return;
    }
    const Counter counter = instr.is(Opcode::lds_param_load) ? kParameter
                            : unit == enc::Unit::Smem        ? kScalarLoad
                            : unit == enc::Unit::Lds         ? kLds
                            : unit == enc::Unit::Vmem        ? kVectorLoad
                                                             : kExport;
    lds_stores_ |= counter == kLds && instr.result_count == 0;
    const uint32_t number = ++issued_[counter];
    positions_[counter].push_back(position_);
    for (const Operand& operand : counter == kExport ? program_.sources(instr) : program_.results(instr)) {
      for (uint32_t word = 0; word < operand.size && operand.location != kNowhere; ++word)
        mark(operand.location + word, counter, number);
    }
    if (counter == kExport) mark(enc::code::kExecLo, kExport, number);
  }

  /// Calls `visit` for each register that is not yet free, and forgets the others.
  void for_each_outstanding(const auto& visit) {
    std::erase_if(touched_, [&](Location location) {
      PerCounter& awaited = awaited_[location];
      for (uint8_t counter = 0; counter < kCounterCount; ++counter) {
        if (awaited[counter] <= finished_[counter]) awaited[counter] = 0;
        if (awaited[counter] != 0) visit(location, static_cast<Counter>(counter), awaited[counter]);
      }
      return awaited == PerCounter{};
    });
  }

  void depart(Incoming& target) {
    PerCounter waits = kNoWaits;
    for_each_outstanding([&](Location location, Counter counter, uint32_t number) {
      const uint32_t later = issued_[counter] - number;
      if (!target.is_loop) target.registers.push_back({location, counter, later});
      if (target.is_loop && number > target.issued_before[counter])
        waits[counter] = std::min(waits[counter], std::min(later, kNoWait - 1));
    });
    if (waits != kNoWaits) wait(waits);
    target.lds_stores |= lds_stores_;
    target.memory_stores |= memory_stores_;
  }

  /// Numbers start afresh, far enough on that every arrival has room before them. The nearer of two operations counts.
  void arrive(Incoming& incoming) {
    constexpr uint32_t kRoom = 64;
    for_each_outstanding([&](Location location, Counter counter, uint32_t number) {
      incoming.registers.push_back({location, counter, issued_[counter] - number});
    });
    for (uint32_t& issued : issued_) issued += kRoom + 1;
    finished_ = issued_;
    for (Location location : touched_) awaited_[location] = {};
    touched_.clear();
    for (std::vector<size_t>& positions : positions_) positions.clear();
    for (const Outstanding& item : incoming.registers) {
      const uint32_t number = issued_[item.counter] - std::min(item.later, kRoom);
      mark(item.location, item.counter, number);
      finished_[item.counter] = std::min(finished_[item.counter], number - 1);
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
    PerCounter waits = kNoWaits;
    if ((duties & barrier::kShared) != 0 && (lds_stores_ || issued_[kLds] != finished_[kLds])) waits[kLds] = 0;
    if (memory && awaits_scalar_loads()) waits[kScalarLoad] = 0;
    // An atomic that returns a value counts as a load.
    if ((memory || (duties & barrier::kStores) != 0) && issued_[kVectorLoad] != finished_[kVectorLoad])
      waits[kVectorLoad] = 0;
    const bool stores = (duties & (barrier::kMemory | barrier::kStores)) != 0 && std::exchange(memory_stores_, false);
    const bool has_store_counter = program_.chip->has(enc::Feature::StoreCounter);
    if (stores && !has_store_counter) waits[kVectorLoad] = 0;
    // A wave cannot step back from a barrier to replay an access that has missed its page.
    if ((duties & barrier::kWorkgroup) != 0 && program_.chip->has(enc::Feature::ReplaysClauses)) {
      if (std::exchange(memory_stores_, false) || issued_[kVectorLoad] != finished_[kVectorLoad])
        waits[kVectorLoad] = 0;
      if (issued_[kScalarLoad] != finished_[kScalarLoad]) waits[kScalarLoad] = 0;
    }
    if (waits != kNoWaits) wait(waits);
    if (stores && has_store_counter) emit(Opcode::s_waitcnt_vscnt, {Operand::fixed(enc::code::kNull)});
    if ((duties & barrier::kWorkgroup) != 0) emit(Opcode::s_barrier);
    for (Opcode invalidation : {Opcode::buffer_gl1_inv, Opcode::buffer_gl0_inv, Opcode::buffer_wbinvl1}) {
      if (memory && program_.chip->has(invalidation)) emit(invalidation);
    }
  }

  Program& program_;
  std::vector<Instr>& code_;
  std::vector<Instr>& out_;
  std::vector<Incoming> labels_;
  size_t position_ = 0;
  PerCounter issued_{};
  PerCounter finished_{};
  std::array<PerCounter, enc::code::kNone> awaited_{};
  std::vector<Location> touched_;
  std::array<std::vector<size_t>, kCounterCount> positions_;
  bool lds_stores_ = false;
  bool memory_stores_ = false;
};

}  // namespace

void insert_waits(Program& program, FlatCode& flat) { Waiter(program, flat).run(); }

}  // namespace kiln::amd
