// Feature::WaitStates: the chip does not interlock some pairs of instructions, so s_nop must keep them apart.
#include <algorithm>

#include "isa/amd/emit/overlap.h"
#include "isa/amd/emit/settle.h"

namespace kiln::amd {
namespace {

using enum Opcode;
using enc::Unit;

constexpr uint8_t kLongestWait = 5;

class RecentWrites {
 public:
  explicit RecentWrites(const Program& program) : program_(&program) {}

  bool merge(const RecentWrites& other) { return add_missing(recent_, other.recent_); }

  void run(std::span<const Instr> issue, Buffer<Instr>& out) {
    const Instr& instr = issue[0];
    int missing = 0;
    for (const Access& access : recent_) missing = std::max(missing, states_between(access, instr) - access.age);
    if (missing > 0) out.push_back({.opcode = s_nop, .line = instr.line, .immediate = missing - 1});
    for (Access& access : recent_) access.age += missing + 1;
    std::erase_if(recent_, [](const Access& access) { return access.age >= reach_of(access); });
    note(instr);
  }

 private:
  enum class Kind : uint8_t { ValuWrite, SaluWriteOfM0, WideStore };
  struct Access {
    Kind kind;
    Location location;
    uint8_t size;
    uint8_t age = 0;  // Wait states since.

    bool operator==(const Access&) const = default;
    [[nodiscard]] Operand operand() const { return Operand::fixed(location, size); }
  };

  static uint8_t reach_of(const Access& access) {
    if (access.kind != Kind::ValuWrite) return 1;
    return access.location < enc::code::kFirstVgpr ? kLongestWait : 2;
  }

  [[nodiscard]] int states_between(const Access& access, const Instr& instr) const {
    const enc::OpcodeInfo& info = instr.info();
    const Operand place = access.operand();
    if (access.kind == Kind::SaluWriteOfM0) return info.has(enc::kReadsM0) ? 1 : 0;
    if (access.kind == Kind::WideStore)
      return info.unit == Unit::Valu && overlaps(program_->results(instr), {&place, 1}) ? 1 : 0;
    const std::span<const Operand> sources = program_->sources(instr);
    if (instr.has(mark::kDpp)) {
      if (place.location == enc::code::kExecLo) return kLongestWait;
      return place.location >= enc::code::kFirstVgpr && overlaps(sources, {&place, 1}) ? 2 : 0;
    }
    if (place.location >= enc::code::kFirstVgpr) return 0;
    if (info.unit == Unit::Vmem) return overlaps(sources, {&place, 1}) ? kLongestWait : 0;
    return (instr.is(v_readlane_b32) || instr.is(v_writelane_b32)) && overlaps(sources[1], place) ? 4 : 0;
  }

  void note(const Instr& instr) {
    const Unit unit = instr.info().unit;
    for (const Operand& result : program_->results(instr)) {
      if (unit == Unit::Valu) recent_.push_back({Kind::ValuWrite, result.location, result.size});
      if (unit == Unit::Salu && result.location == enc::code::kM0)
        recent_.push_back({Kind::SaluWriteOfM0, result.location, 1});
    }
    if (unit == Unit::Valu && instr.info().has(enc::kWritesExec))
      recent_.push_back({Kind::ValuWrite, enc::code::kExecLo, 2});
    if (unit == Unit::Vmem && instr.info().has(enc::kStore | enc::kAtomic)) note_store(instr);
  }

  /// An image's descriptor, or a buffer's offset in an SGPR, gives the store the time to read its data.
  void note_store(const Instr& store) {
    const enc::Format format = program_->chip->format(store.opcode);
    const std::span<const Operand> sources = program_->sources(store);
    if (format == enc::Format::Mimg || (format == enc::Format::Mubuf && !sources[2].is_constant())) return;
    const uint8_t words = store.info().sources[store.info().source_count - 1].dwords;
    if (words > 2) recent_.push_back({Kind::WideStore, sources[sources.size() - words].location, words});
  }

  const Program* program_;
  std::vector<Access> recent_;
};

}  // namespace

void insert_wait_states(const Program& program, FlatCode& flat) { settle_hazards(flat, RecentWrites(program)); }

}  // namespace kiln::amd
