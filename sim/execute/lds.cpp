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
  LdsPort(Wave& wave, const Step& step)
      : wave_(wave),
        group_(wave.group),
        step_(step),
        lanes_(wave.exec()),
        bytes_(step.access.bytes * step.access.dwords),
        size_(wave.group.lds.size()),
        checks_writers_(wave.group.has_unfinished_lds && !wave.group.lds_writers.empty()) {
    wave.waits.issue(Event::Lds, step.loads, lanes_);
    writer_ = {wave.waits.issued(Counter::Lgkm), static_cast<uint8_t>(wave.index)};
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

  uint32_t address(unsigned lane, unsigned element) const {
    const uint32_t address = (base_ ? base_->values[lane] : 4 * lane) + offsets_[element];
    if (address & (std::bit_ceil(bytes_) - 1) || uint64_t{address} + bytes_ > size_)
      fail_address(address, bytes_, size_);
    return address;
  }

  Word read(uint32_t address, unsigned bytes = 4) const {
    if (checks_writers_) check_writer(wave_, address);
    return group_.lds.read(address, bytes);
  }

  void write(uint32_t address, Word word, unsigned bytes = 4) const {
    if (checks_writers_) check_writer(wave_, address);
    if (!group_.lds_writers.empty()) group_.lds_writers[address / 4] = writer_;
    group_.lds.write(address, word, bytes);
  }

 private:
  [[noreturn, gnu::noinline]] static void fail_address(uint32_t address, uint32_t bytes, uint32_t size) {
    if (address & (std::bit_ceil(bytes) - 1))
      throw Fault(fmt::format("LDS address {:#x} is misaligned for {} bytes", address, bytes));
    throw Fault(fmt::format("LDS address {:#x} is beyond the {} bytes allocated", address, size));
  }

  static void check_writer(const Wave& wave, uint32_t address) {
    const Writer writer = wave.group.lds_writers[address / 4];
    if (writer.wave != wave.index && wave.group.wave(writer.wave).sharing.lds.contains(writer.sequence)) {
      throw Fault("touches an LDS write for which another wave did not wait before s_barrier: needs lgkmcnt(0)");
    }
  }

  Wave& wave_;
  Workgroup& group_;
  const Step& step_;
  const LaneMask lanes_;
  const uint32_t bytes_, size_;
  const bool checks_writers_;
  Writer writer_;
  const Row* base_ = nullptr;
  std::array<uint32_t, 2> offsets_;
};

const Row* source_rows(const Wave& wave, const Step& step, unsigned index) {
  return &wave.vgprs[step.instruction.src[index].vgpr_index()];
}

[[gnu::flatten]] void read(Wave& wave, Step& step) {
  const LdsPort port(wave, step);
  const Access access = step.access;
  const Row& old = wave.vgprs[step.instruction.dst[0].vgpr_index()];
  for (unsigned element = 0; element < port.elements(); ++element) {
    for (unsigned dword = 0; dword < access.dwords; ++dword) {
      Row& result = wave.workspace.results[element * access.dwords + dword];
      result.set_undefined_lanes(0);
      for_each_lane(port.lanes(), [&](unsigned lane) {
        const Word piece = port.read(port.address(lane, element) + 4 * dword, access.bytes);
        result.set(lane, access.bytes == 4 ? piece : access.to_register(piece, old.get(lane)));
      });
    }
  }
  deliver_results(wave, step);
}

// Accesses are aligned, so those of two lanes coincide or are apart, and the order of their dwords does not matter.
[[gnu::flatten]] void write(Wave& wave, Step& step) {
  require_defined(wave.read_mask(enc::kExec), "which lanes write LDS");
  const LdsPort port(wave, step);
  const Access access = step.access;
  for (unsigned element = 0; element < port.elements(); ++element) {
    for (unsigned dword = 0; dword < access.dwords; ++dword) {
      const Row& data = source_rows(wave, step, 1 + element)[dword];
      for_each_lane(port.lanes(), [&](unsigned lane) {
        const Word piece = access.bytes == 4 ? data.get(lane) : access.from_register(data.get(lane));
        port.write(port.address(lane, element) + 4 * dword, piece, access.bytes);
      });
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
  for_each_lane(port.lanes(), [&](unsigned lane) {
    const uint32_t address = port.address(lane, 0);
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
      port.write(address + 4 * dword, dword_of(updated, dword));
      results[dword].set(lane, dword_of(old, dword));
    }
  });
  deliver_results(wave, step);
}

// ds_append and ds_consume: one atomic for the whole wave, whose operand is the number of active lanes.
void count_lanes(Wave& wave, Step& step) {
  const unsigned count = std::popcount(require_defined(wave.read_mask(enc::kExec), "which lanes write LDS"));
  const LdsPort port(wave, step);
  const uint32_t address = port.address(0, 0);
  const Word old = port.read(address);
  port.write(address, dword_of({apply_atomic(step.access.atomic, 1, old.value, count, 0, wave.mode),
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
  const unsigned reach = spans_wave ? kMaxLanes : kLanesPerHalf;
  Row& result = wave.workspace.results[0];
  result.values.fill(0);
  result.set_undefined_lanes(0);
  for_each_lane(lanes, [&](unsigned lane) {
    const unsigned chosen =
        opcode == ds_swizzle_b32 ? swizzle_source(offset, lane) : (addresses.values[lane] + offset) / 4;
    const unsigned partner = (lane & ~(reach - 1)) | chosen % reach;
    if (opcode == ds_permute_b32) return result.set(partner, data.get(lane));
    if (opcode == ds_bpermute_b32 && addresses.get(lane).undefined) return result.set(lane, kUndefinedWord);
    if (lanes >> partner & 1) result.set(lane, data.get(partner));
  });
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
