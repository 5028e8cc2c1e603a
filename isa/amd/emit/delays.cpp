// s_delay_alu tells the chip that an instruction needs a recent result, so that another wave can issue meanwhile and
// the pipeline need not stall. It is only a hint: the code computes the same without it.
#include <algorithm>
#include <array>

#include "isa/amd/emit/emit.h"

namespace kiln::amd {
namespace {

// An INSTID field names the Nth last VALU instruction, the Nth last transcendental, or one cycle after the SALU.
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
    } else if (unit != enc::Unit::Salu) {
      // These wait for the VALU by themselves, or take longer than it does; and a hint cannot reach across them.
      arrived_ = now_;
      skipped_ = kLongestSkip + 1;
    }
    last_scalar_ =
        unit == enc::Unit::Salu && issue[0].result_count != 0 ? program_.results(issue[0])[0].location : kNowhere;
    out_.append(issue);
    ++skipped_;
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
    return follows_salu ? kAfterSalu : 0;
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
