// DS instructions: LDS, and the permutes that borrow its crossbar.
#include <fmt/format.h>

#include "sim/execute/mnemonics.h"
#include "sim/execute/step.h"

namespace kiln::sim {
namespace {

using enum enc::Opcode;

// One instruction's way into its group's LDS.
class LdsPort {
 public:
  LdsPort(Wave& wave, const Step& step) : wave_(wave), group_(wave.group), step_(step), lanes_(wave.exec()) {
    wave.waits.issue(Event::Lds, step.loads, lanes_);
    writer_ = {wave.waits.issued(Counter::Lgkm), wave.number()};
    const enc::Operand address = step.instruction.src[0];
    if (address.is_vgpr()) base_ = &require_defined(wave.vgprs[address.vgpr_index()], lanes_, "an LDS address");
    const enc::MemoryFields& memory = step.instruction.memory;
    const uint32_t unit =
        !step.op->has(enc::kTwoOffsets) ? 1 : 4 * step.access.dwords * (mentions(step.op->name, "st64") ? 64 : 1);
    offsets_ = {memory.offset * unit, memory.second_offset * unit};
    if (step.op->has(enc::kReadsM0))
      offsets_[0] += require_defined(wave.scalars[enc::code::kM0], "an LDS address") & 0xffff;
  }

  LaneMask lanes() const { return lanes_; }
  unsigned elements() const { return step_.op->has(enc::kTwoOffsets) ? 2 : 1; }

  // Of each of these lanes' first dword.
  LaneValues addresses(unsigned element, LaneMask lanes) const {
    const uint32_t bytes = step_.access.bytes * step_.access.dwords, size = group_.lds.size();
    const uint32_t misaligned = std::bit_ceil(bytes) - 1, end = size < bytes ? 0 : size - bytes + 1;
    const uint32_t offset = offsets_[element];
    const LaneValues& base = base_ ? base_->values : kOwnDwords;
    LaneValues addresses;
    const LaneMask wrong = lanes_where(lanes, [&](size_t lane) {
      const uint32_t address = addresses[lane] = base[lane] + offset;
      return ((address & misaligned) != 0) | (address >= end);
    });
    if (wrong) fail_address(addresses[std::countr_zero(wrong)], bytes, size);
    return addresses;
  }

  Word read(uint32_t address) const {
    if (group_.has_unfinished_lds) check_writer(address);
    return group_.lds.read(address);
  }
  // After a read of the same address.
  void write_back(uint32_t address, Word word) const {
    if (group_.wave_count() > 1) group_.lds_writers[address / 4] = writer_;
    group_.lds.write(address, word);
  }

  void read(const LaneValues& addresses, Row& pieces) const {
    check_writers(addresses);
    group_.lds.gather(addresses, lanes_, step_.access.bytes, pieces);
  }
  void write(const LaneValues& addresses, const Row& pieces) const {
    check_writers(addresses);
    for_each_lane(group_.wave_count() > 1 ? lanes_ : 0, [&, writers = group_.lds_writers.data(), writer = writer_](
                                                            unsigned lane) { writers[addresses[lane] / 4] = writer; });
    group_.lds.scatter(addresses, lanes_, step_.access.bytes, pieces);
  }

 private:
  static constexpr LaneValues kOwnDwords = [] {
    LaneValues addresses{};
    for (unsigned lane = 0; lane < kMaxLanes; ++lane) addresses[lane] = 4 * lane;
    return addresses;
  }();

  [[noreturn, gnu::noinline]] static void fail_address(uint32_t address, uint32_t bytes, uint32_t size) {
    if (address & (std::bit_ceil(bytes) - 1))
      throw Fault(fmt::format("LDS address {:#x} is misaligned for {} bytes", address, bytes));
    throw Fault(fmt::format("LDS address {:#x} is beyond the {} bytes allocated", address, size));
  }

  void check_writers(const LaneValues& addresses) const {
    for_each_lane(group_.has_unfinished_lds ? lanes_ : 0, [&](unsigned lane) { check_writer(addresses[lane]); });
  }
  void check_writer(uint32_t address) const {
    const Writer writer = group_.lds_writers[address / 4];
    const uint32_t index = writer.wave - group_.first_wave;
    if (index < group_.wave_count() && index != wave_.index &&
        group_.wave(index).sharing.lds.contains(writer.sequence)) {
      throw Fault("touches an LDS write for which another wave did not wait before s_barrier: needs " +
                  wave_.waits.wait_for_all(Counter::Lgkm));
    }
  }

  Wave& wave_;
  Workgroup& group_;
  const Step& step_;
  const LaneMask lanes_;
  Writer writer_;
  const Row* base_ = nullptr;
  std::array<uint32_t, 2> offsets_;
};

const Row* source_rows(const Wave& wave, const Step& step, unsigned index) {
  return &wave.vgprs[step.instruction.src[index].vgpr_index()];
}

void advance_by_dword(LaneValues& addresses, LaneMask lanes) {
  for_whole_halves(lanes, [&](size_t lane) { addresses[lane] += 4; });
}

void read(Wave& wave, Step& step) {
  const LdsPort port(wave, step);
  Row* results = wave.workspace.results.data();
  for (unsigned element = 0; element < port.elements(); ++element) {
    LaneValues addresses = port.addresses(element, port.lanes());
    for (unsigned dword = 0; dword < step.access.dwords; ++dword) {
      if (dword > 0) advance_by_dword(addresses, port.lanes());
      port.read(addresses, results[element * step.access.dwords + dword]);
    }
  }
  step.access.to_register(*results, wave.vgprs[step.instruction.dst[0].vgpr_index()], port.lanes());
  deliver_results(wave, step);
}

// Accesses are aligned, so those of two lanes coincide or are apart, and the order of their dwords does not matter.
void write(Wave& wave, Step& step) {
  require_defined(wave.read_mask(enc::kExec), "which lanes write LDS");
  const LdsPort port(wave, step);
  for (unsigned element = 0; element < port.elements(); ++element) {
    LaneValues addresses = port.addresses(element, port.lanes());
    for (unsigned dword = 0; dword < step.access.dwords; ++dword) {
      if (dword > 0) advance_by_dword(addresses, port.lanes());
      const Row& data = source_rows(wave, step, 1 + element)[dword];
      port.write(addresses, step.access.from_register(data, port.lanes(), wave.workspace.results[0]));
    }
  }
}

[[gnu::flatten]] void atomic(Wave& wave, Step& step) {
  require_defined(wave.read_mask(enc::kExec), "which lanes write LDS");
  const LdsPort port(wave, step);
  const Atomic kind = step.access.atomic;
  const unsigned dwords = step.access.dwords;
  const bool two = takes_two_operands(kind);
  Row* results = wave.workspace.results.data();
  const LaneValues addresses = port.addresses(0, port.lanes());
  for_each_lane(port.lanes(), [&](unsigned lane) {
    const uint32_t address = addresses[lane];
    const WideWord old = join(port.read(address), dwords == 2 ? port.read(address + 4) : Word{});
    // Unlike in memory, what a compare-and-swap expects comes first.
    const WideWord data = read_rows(source_rows(wave, step, two ? 2 : 1), dwords, lane);
    const WideWord other = two ? read_rows(source_rows(wave, step, 1), dwords, lane) : WideWord{};
    WideWord updated = {apply_atomic(kind, dwords, old.value, data.value, other.value, wave.mode)};
    if (kind == Atomic::And || kind == Atomic::Or) {
      auto settles = [&](WideWord word) { return (kind == Atomic::Or ? word.value : ~word.value) & ~word.undefined; };
      updated.undefined = (old.undefined | data.undefined) & ~(settles(old) | settles(data));
    } else {
      updated.undefined = kind == Atomic::Swap                               ? data.undefined
                          : old.undefined | data.undefined | other.undefined ? ~uint64_t{0}
                                                                             : 0;
    }
    for (unsigned dword = 0; dword < dwords; ++dword) {
      port.write_back(address + 4 * dword, dword_of(updated, dword));
      results[dword].set(lane, dword_of(old, dword));
    }
  });
  deliver_results(wave, step);
}

// ds_append and ds_consume: one atomic for the whole wave, whose operand is the number of active lanes.
void count_lanes(Wave& wave, Step& step) {
  const unsigned count = std::popcount(require_defined(wave.read_mask(enc::kExec), "which lanes write LDS"));
  const LdsPort port(wave, step);
  const uint32_t address = port.addresses(0, 1)[0];
  const Word old = port.read(address);
  port.write_back(address, dword_of({apply_atomic(step.access.atomic, 1, old.value, count, 0, wave.mode),
                                     lowest_bit_and_above(old.undefined)},
                                    0));
  for_each_lane(port.lanes(), [&](unsigned lane) { wave.workspace.results[0].set(lane, old); });
  deliver_results(wave, step);
}

// Within half a wave64.
unsigned swizzle_source(uint32_t pattern, unsigned lane) {
  if (pattern >= 0xe000) throw Fault("the FFT swizzle is not simulated");
  const unsigned low = pattern & 31, middle = pattern >> 5 & 31, high = pattern >> 10 & 31;
  if (pattern >= 0xc000) return (lane & low) | ((high & 1 ? lane - middle : lane + middle) & ~low);
  return pattern & 0x8000 ? (lane & ~3) | (pattern >> 2 * (lane & 3) & 3) : ((lane & low) | middle) ^ high;
}

void permute_lanes(Wave& wave, Step& step) {
  const LaneMask lanes = wave.exec();
  wave.waits.issue(Event::Lds, step.loads, lanes);
  const enc::Opcode opcode = step.instruction.opcode;
  const uint32_t offset = step.instruction.memory.offset;
  const Row& addresses = *source_rows(wave, step, 0);
  const Row& data = opcode == ds_swizzle_b32 ? addresses : *source_rows(wave, step, 1);
  if (opcode == ds_permute_b32) require_defined(addresses, lanes, "a lane");

  const bool spans_wave = opcode != ds_swizzle_b32 && wave.gpu.hardware.has(Trait::PermuteSpansWave);
  const unsigned reach = spans_wave ? wave.size : kLanesPerHalf;
  Row& result = wave.workspace.results[0];
  LaneValues partners = {};
  const auto choose = [&](size_t lane, uint32_t chosen) {
    partners[lane] = (static_cast<uint32_t>(lane) & ~(reach - 1)) | (chosen & (reach - 1));
  };
  if (opcode == ds_swizzle_b32)
    for_each_lane(lanes, [&](unsigned lane) { choose(lane, swizzle_source(offset, lane)); });
  else
    for_whole_halves(lanes, [&](size_t lane) { choose(lane, (addresses.values[lane] + offset) / 4); });

  if (opcode == ds_permute_b32) {
    result.fill({}, lanes);
    for_each_lane(lanes, [&](unsigned lane) { result.set(partners[lane], data.get(lane)); });
  } else {
    result.shuffle(data, partners, lanes_with_partner_in(lanes, partners, lanes));
    if (opcode == ds_bpermute_b32)
      for_each_lane(addresses.undefined & lanes, [&](unsigned lane) { result.set(lane, kUndefinedWord); });
  }
  deliver_results(wave, step);
}

// lds_param_load: fills all of each quad that has an active lane. The fourth lane gets nothing of use.
void load_parameters(Wave& wave, Step& step) {
  using enum enc::InterpolationParameter;
  const LaneMask lanes = whole_quads(wave.exec());
  wave.waits.issue(Event::ParameterLoad, step.loads, lanes);
  Row &result = wave.workspace.results[0], &parameter = wave.workspace.results[1];
  result.set_undefined_lanes(lanes);
  for (const enc::InterpolationParameter which : {P0, P10, P20}) {
    read_parameter(wave, step.instruction.interpolation, which, lanes, parameter);
    for_each_lane(lanes & 0x1111111111111111 << quad_lane_of(which),
                  [&](unsigned lane) { result.set(lane, parameter.get(lane)); });
  }
  wave.write_vgpr(step.instruction.dst[0].vgpr_index(), result, lanes);
}

}  // namespace

void prepare_lds(Step& step) {
  step.access = describe_access(*step.op);
  step.execute = step.op->has(enc::kLoad)     ? read
                 : step.op->has(enc::kStore)  ? write
                 : step.op->has(enc::kAtomic) ? atomic
                                              : permute_lanes;
  if (step.instruction.opcode == ds_append || step.instruction.opcode == ds_consume) step.execute = count_lanes;
  if (step.instruction.opcode == lds_param_load) step.execute = load_parameters;
}

}  // namespace kiln::sim
