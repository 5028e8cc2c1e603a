// s_delay_alu tells the chip that an instruction needs a recent result, so that another wave can issue meanwhile and
// the pipeline need not stall. It is only a hint: the code computes the same without it.
#include <algorithm>
#include <array>
#include <utility>

#include "isa/amd/emit/emit.h"
#include "isa/amd/machine/timing.h"

namespace kiln::amd {
namespace {

// An INSTID field names the Nth last VALU instruction, the Nth last transcendental, or up to three cycles after the
// SALU.
constexpr uint32_t kValuDepth = 4;
constexpr uint32_t kTranscendentalDepth = 3;
constexpr uint32_t kAfterSalu = 9;
/// A second INSTID applies up to so many instructions further on.
constexpr size_t kLongestSkip = 5;

class Delays {
 public:
  Delays(const Program& program, Buffer<Instr>& out) : program_(program), out_(out) {}

  void add(std::span<const Instr> issue) {
    const enc::Unit unit = issue[0].info().unit;
    if (unit == enc::Unit::Valu) {
      if (const uint32_t awaited = take_dependency(issue); awaited != 0) delay(awaited, issue[0]);
      note_results(issue);
    } else if (unit == enc::Unit::Salu) {
      if (const uint32_t awaited = take_scalar_float(issue); awaited != 0) delay(awaited, issue[0]);
      if (is_scalar_float(issue[0].info()) && issue[0].result_count != 0) {
        last_float_ready_ = cycle_ + kScalarFloatLatency;
        float_ready_[program_.results(issue[0])[0].location] = last_float_ready_;
      }
    } else {
      // These wait for the VALU by themselves, or take longer than it does; and a hint cannot reach across them.
      arrived_ = now_;
      skipped_ = kLongestSkip + 1;
    }
    last_scalar_ =
        unit == enc::Unit::Salu && issue[0].result_count != 0 ? program_.results(issue[0])[0].location : kNowhere;
    out_.append(issue);
    ++skipped_;
    ++cycle_;
  }

 private:
  /// Counts of ordinary and of transcendental instructions.
  using Time = std::array<uint32_t, 2>;

  /// Results of one kind arrive in order, so waiting for one settles those before it.
  uint32_t take_dependency(std::span<const Instr> issue) {
    Time latest{};
    bool follows_salu = false;
    for (const Instr& instr : issue) {
      for (const Operand& source : program_.sources(instr)) {
        if (source.location == kNowhere) continue;
        for (size_t kind = 0; kind < 2; ++kind) latest[kind] = std::max(latest[kind], written_[source.location][kind]);
        follows_salu |= source.location == last_scalar_;
      }
    }
    for (const size_t kind : {1, 0}) {
      const uint32_t distance = now_[kind] - latest[kind] + 1;
      if (latest[kind] <= arrived_[kind] || distance > (kind == 0 ? kValuDepth : kTranscendentalDepth)) continue;
      arrived_[kind] = latest[kind];
      return kind == 0 ? distance : kValuDepth + distance;
    }
    if (const uint32_t awaited = take_scalar_float(issue); awaited != 0) return awaited;
    return follows_salu ? kAfterSalu : 0;
  }

  /// Scalar float arithmetic takes long enough for either unit to stall on its result.
  uint32_t take_scalar_float(std::span<const Instr> issue) {
    if (last_float_ready_ <= cycle_) return 0;
    uint32_t ready = cycle_;
    for (const Instr& instr : issue) {
      for (const Operand& source : program_.sources(instr)) {
        if (source.location < float_ready_.size()) ready = std::max(ready, float_ready_[source.location]);
      }
    }
    const uint32_t cycles = ready - std::exchange(cycle_, ready);
    return cycles == 0 ? 0 : kAfterSalu + cycles - 1;
  }

  void delay(uint32_t awaited, const Instr& served) {
    if (skipped_ <= kLongestSkip) {
      out_[open_hint_].immediate |= static_cast<int32_t>(skipped_ << 4 | awaited << 7);
      skipped_ = kLongestSkip + 1;
      return;
    }
    open_hint_ = out_.size();
    skipped_ = 0;
    out_.push_back({.opcode = Opcode::s_delay_alu, .line = served.line, .immediate = static_cast<int32_t>(awaited)});
  }

  void note_results(std::span<const Instr> issue) {
    const size_t kind = issue[0].info().has(enc::kTranscendental) ? 1 : 0;
    Time time{};
    time[kind] = ++now_[kind];
    for (const Instr& instr : issue) {
      for (const Operand& result : program_.results(instr)) written_[result.location] = time;
    }
  }

  const Program& program_;
  Buffer<Instr>& out_;
  std::array<Time, enc::code::kNone> written_{};
  Time now_{};
  Time arrived_{};
  Location last_scalar_ = kNowhere;
  uint32_t cycle_ = 0;  // Counts each instruction as one, and the waits for scalar floats.
  std::array<uint32_t, enc::code::kVccHi + 1> float_ready_{};
  uint32_t last_float_ready_ = 0;
  size_t open_hint_ = 0;
  size_t skipped_ = kLongestSkip + 1;  // Instructions since that hint, while its second field is free.
};

}  // namespace

void insert_delays(const Program& program, FlatCode& flat) {
  flat.spare.clear();
  Delays delays(program, flat.spare);
  for (size_t at = 0, length = 1; at < flat.code.size(); at += length) {
    length = flat.code[at].has(mark::kLeadsPair) ? 2 : 1;
    delays.add(std::span(flat.code).subspan(at, length));
  }
  flat.code.swap(flat.spare);
}

}  // namespace kiln::amd
