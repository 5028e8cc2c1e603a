// Loads, stores and atomics through buffers and pointers, vector and scalar.
#include <algorithm>
#include <cstring>

#include "sim/execute/addressing.h"
#include "sim/execute/broadcast.h"
#include "sim/execute/port.h"
#include "sim/format/texel_rows.h"

namespace kiln::sim {
namespace {

using enc::Opcode;

const Row* data_rows(const Wave& wave, const Step& step) {
  return &wave.vgprs[step.instruction.src[step.op->source_count - 1].vgpr_index()];
}

// The register that TFE adds says that everything was resident.
void deliver_with_status(Wave& wave, const Step& step) {
  if (step.instruction.memory.tfe) {
    Row& status = wave.workspace.results[step.loads.count - 1];
    status.values.fill(0);
    status.set_undefined_lanes(0);
  }
  deliver_results(wave, step);
}

// Whether a load's active lanes can simply be written, with no undefined EXEC, shared VGPR or status to see to.
bool has_plain_results(const Wave& wave, const Step& step) {
  return wave.undefined_exec() == 0 && !step.instruction.memory.tfe && !step.access.d16 &&
         step.instruction.dst[0].vgpr_index() + step.loads.count <= wave.group.shader.private_vgprs;
}

// Loads or stores one register.
void transfer(Wave& wave, const Step& step, MemoryPort& port, const auto& addressing, unsigned dword) {
  const Access& access = step.access;
  const LaneMask lanes = wave.exec();
  const std::optional<uint64_t> common = addressing.common_address(lanes, 4 * dword, access.bytes);
  const auto addresses = [&]() -> const LaneAddresses& {
    addressing.locate(lanes, 4 * dword, access.bytes, wave.workspace.addresses);
    return wave.workspace.addresses;
  };
  if (step.op->has(enc::kStore)) {
    const Row& pieces = access.from_register(data_rows(wave, step)[dword], lanes, wave.workspace.results[0]);
    if (!common || !port.store_common(*common, access.bytes, pieces)) port.store(addresses(), access.bytes, pieces);
    return;
  }
  Row& result = wave.workspace.results[dword];
  if (!common || !port.load_common(*common, access.bytes, result)) port.load(addresses(), access.bytes, result);
  access.to_register(result, wave.vgprs[step.instruction.dst[0].vgpr_index()], lanes);
}

// With no active lane nothing is addressed, so the descriptor and addresses may be anything.
template <class Addressing, Event kLoad = Event::VectorLoad, Event kStore = Event::VectorStore>
void access_raw(Wave& wave, Step& step) {
  MemoryPort port(wave, step, kLoad, kStore);
  if (wave.exec() == 0) return deliver_results(wave, step);
  const Addressing addressing(wave, step.instruction);
  const Access& access = step.access;
  if (access.atomic == Atomic::None) {
    for (unsigned dword = 0; dword < access.dwords; ++dword) transfer(wave, step, port, addressing, dword);
  } else {
    addressing.locate(wave.exec(), 0, 4 * access.dwords, wave.workspace.addresses);
    port.atomic(wave.workspace.addresses, data_rows(wave, step), access.dwords);
  }
  deliver_with_status(wave, step);
}

void check_scratch_errata(const Wave& wave, const enc::Instruction& instruction) {
  const enc::Operand vector = instruction.src[0], scalar = instruction.src[1];
  if (scalar.is_none()) return;
  const Hardware& hardware = wave.gpu.hardware;
  if (hardware.has(Trait::NegativeScratchOffsetErratum) && instruction.memory.offset < 0)
    throw Fault("this chip cannot add a negative offset to a scratch address in an SGPR");
  if (!hardware.has(Trait::ScratchSwizzleErratum) || !wave.gpu.options.unconfirmed_errata || vector.is_none()) return;
  const uint64_t uniform = read_scalar(wave, scalar).value + instruction.memory.offset;
  const uint32_t* offsets = address_row(wave, vector);
  for_each_lane(wave.exec(), [&](unsigned lane) {
    if (uniform % 4 + offsets[lane] % 4 >= 4)
      throw Fault("scratch is swizzled wrongly if adding the VGPR to the SGPR and offset carries out of two bits");
  });
}

void access_scratch(Wave& wave, Step& step) {
  check_scratch_errata(wave, step.instruction);
  ++(step.op->has(enc::kLoad) ? wave.gpu.counters.scratch_loads : wave.gpu.counters.scratch_stores);
  access_raw<ScratchAddressing, Event::VectorLoad, Event::ScratchStore>(wave, step);
}

// A buffer access that converts its data, with the format of the descriptor or of a typed instruction.
class FormattedAccess {
 public:
  FormattedAccess(Wave& wave, const Step& step, MemoryPort& port, bool typed)
      : wave_(wave), step_(step), port_(port), addressing_(wave, step.instruction) {
    const reg::BufferDescriptor& descriptor = addressing_.descriptor();
    const reg::ChipLayout& layout = wave.gpu.layout;
    const DataFormat number =
        typed ? layout.format(layout.typed_format, std::array<uint32_t, 1>{step.instruction.memory.format})
              : layout.format(layout.buffer.format, descriptor);
    const bool is_null = number == DataFormat::Invalid && reg::buffer::kNumRecords.get(descriptor) == 0;
    format_ = find_format(is_null ? DataFormat::F32Uint : number);
    if (!format_) throw Fault("the buffer format is invalid or not simulated");
    const auto select = [&](uint32_t channel) { return static_cast<Select>(reg::dst_sel(channel).get(descriptor)); };
    swizzle_ = typed ? typed_buffer_swizzle(*format_) : Swizzle{select(0), select(1), select(2), select(3)};
  }

  // Where all lanes read one element, it is decoded once and goes straight to the registers. Otherwise this does
  // nothing and returns false.
  bool load_common() {
    if (!has_plain_results(wave_, step_)) return false;
    const LaneMask lanes = wave_.exec();
    const std::optional<uint64_t> address = addressing_.common_element(lanes, format_->bytes);
    if (!address) return false;
    Texel stored = {};
    if (*address != kOutOfBounds) {
      check_alignment(*address);
      stored = decode_texel(*format_, port_.read_common(*address, format_->bytes));
    }
    const uint32_t one = format_->one();
    Row* const registers = &wave_.vgprs[step_.instruction.dst[0].vgpr_index()];
    for (unsigned channel = 0; channel < step_.access.channels; ++channel) {
      const Select select = swizzle_[channel];
      const uint32_t constant = select == Select::One ? one : 0;
      broadcast(registers[channel], select >= Select::X ? stored[static_cast<size_t>(select) % 4] : constant, lanes);
    }
    return true;
  }

  [[gnu::noinline]] void load() {
    locate();
    const LaneMask lanes = wave_.exec();
    TexelRows words = {}, stored = {};
    port_.read(addresses_, in_bounds_, format_->bytes, words);
    decode_texels(*format_, words, in_bounds_, stored);
    for_each_lane(lanes & ~in_bounds_, [&](unsigned lane) { set_texel(stored, lane, {}); });
    const TexelRows texels = apply_swizzles(*format_, swizzle_, stored);

    Row* results = wave_.workspace.results.data();
    if (step_.access.d16)
      std::copy_n(&wave_.vgprs[step_.instruction.dst[0].vgpr_index()], step_.access.dwords, results);
    for (unsigned channel = 0; channel < step_.access.channels; ++channel) {
      Row& row = results[register_of(channel)];
      if (step_.access.d16) {
        for_each_lane(lanes, [&](unsigned lane) {
          row.set(lane, field_of(channel).insert(row.get(lane), {narrow_channel(*format_, texels[channel][lane])}));
        });
      } else {
        row.values = texels[channel];
        row.set_undefined_lanes(0);
      }
    }
  }

  [[gnu::noinline]] void store() {
    locate();
    TexelRows texels = {}, words;
    for_each_lane(in_bounds_, [&](unsigned lane) {
      Texel undefined = {};
      for (unsigned channel = 0; channel < step_.access.channels; ++channel) {
        const Word word = field_of(channel).extract(data_rows(wave_, step_)[register_of(channel)].get(lane));
        texels[channel][lane] = step_.access.d16 ? widen_channel(*format_, word.value) : word.value;
        undefined[channel] = word.undefined;
      }
      undefined = undo_swizzle(swizzle_, undefined);
      if (std::count(undefined.begin(), undefined.begin() + format_->channels, 0u) != format_->channels)
        wave_.gpu.report_undefined_output("memory");
    });
    encode_texels(*format_, undo_swizzles(swizzle_, texels), in_bounds_, words);
    port_.write(addresses_, in_bounds_, format_->bytes, words);
  }

 private:
  void locate() {
    addressing_.locate(wave_.exec(), 0, format_->bytes, addresses_);
    in_bounds_ = lanes_where(wave_.exec(), [&](size_t lane) { return addresses_[lane] != kOutOfBounds; });
    for_each_lane(in_bounds_, [&](unsigned lane) { check_alignment(addresses_[lane]); });
  }
  void check_alignment(uint64_t address) const {
    const unsigned alignment = format_->bits[0] % 8 == 0 ? format_->bits[0] / 8 : format_->bytes;
    if (std::has_single_bit(alignment) ? address & (alignment - 1) : address % alignment)
      throw Fault("the address is misaligned for its format");
  }
  unsigned register_of(unsigned channel) const { return step_.access.d16 ? channel / 2 : channel; }
  BitField field_of(unsigned channel) const {
    return step_.access.d16 ? half_field(step_.access.high_half || channel % 2) : BitField{};
  }

  Wave& wave_;
  const Step& step_;
  MemoryPort& port_;
  BufferAddressing addressing_;
  LaneAddresses& addresses_ = wave_.workspace.addresses;
  LaneMask in_bounds_ = 0;
  const FormatInfo* format_;
  Swizzle swizzle_;
};

template <bool kTyped>
[[gnu::flatten]] void access_formatted(Wave& wave, Step& step) {
  MemoryPort port(wave, step);
  if (wave.exec() == 0) return deliver_results(wave, step);
  FormattedAccess access(wave, step, port, kTyped);
  if (step.op->has(enc::kLoad) && access.load_common()) return;
  step.op->has(enc::kLoad) ? access.load() : access.store();
  deliver_with_status(wave, step);
}

void invalidate_cache(Wave& wave, Step& step) {
  const Opcode opcode = step.instruction.opcode;
  // No memory that a graphics driver maps is marked volatile.
  if (opcode == Opcode::buffer_wbinvl1_vol) {
    wave.sharing.volatile_lines_invalidated = wave.gpu.coherence.tick();
    return;
  }
  if (opcode != Opcode::buffer_gl1_inv) wave.sharing.l0_invalidated = wave.gpu.coherence.tick();
  if (opcode != Opcode::buffer_gl0_inv) wave.sharing.l1_invalidated = wave.gpu.coherence.tick();
}

// global_inv, global_wb and global_wbinv, for the caches within their scope. Those of a compute unit write through,
// so a write-back only takes its turn among the stores.
void maintain_caches(Wave& wave, Step& step) {
  const Opcode opcode = step.instruction.opcode;
  wave.waits.issue(opcode == Opcode::global_inv ? Event::VectorLoad : Event::VectorStore, {}, 0);
  if (opcode == Opcode::global_wb) return;
  const Bypass reached(wave.gpu.hardware, step.instruction.memory);
  if (reached.l0) wave.sharing.l0_invalidated = wave.gpu.coherence.tick();
  if (reached.l1) wave.sharing.l1_invalidated = wave.gpu.coherence.tick();
}

// The bytes beyond a buffer's end read as 0, but some chips fetch them all the same if the load starts inside it.
void check_partial_load(const Gpu& gpu, uint64_t address, unsigned bytes) {
  if (!gpu.hardware.has(Trait::PartialScalarLoadErratum) || !gpu.options.unconfirmed_errata) return;
  if (gpu.memory.find(address, 4) && !gpu.memory.find(address, bytes))
    throw Fault("a scalar load that is partly out of bounds can hang this chip, as the rest of it is not mapped");
}

// Where a scalar load starts, and how many bytes its buffer has.
struct ScalarPlace {
  uint64_t base, start, size;
};

// The parts of the address lose their low bits, down to a multiple of `unit`.
ScalarPlace locate_scalars(const Wave& wave, const Step& step, uint64_t unit) {
  const enc::Instruction& instruction = step.instruction;
  const bool is_exact = wave.gpu.hardware.has(Trait::WholeScalarElements);
  const auto in_register = static_cast<int64_t>(require_defined(read_scalar(wave, instruction.src[1]), "an address"));
  const int64_t offset =
      (is_exact ? in_register & -static_cast<int64_t>(unit) : in_register) + instruction.memory.offset;
  if (offset < 0) throw Fault("the total offset of a scalar load may not be negative");
  uint64_t base = 0, size = ~uint64_t{0};
  if (step.op->sources[0].dwords == 4) {
    const auto descriptor = read_descriptor<4>(wave, instruction.src[0]);
    base = buffer_base(descriptor);
    size = uint64_t{reg::buffer::kNumRecords.get(descriptor)} * std::max(reg::buffer::kStride.get(descriptor), 1u);
  } else {
    base = require_defined(wave.read_pair(instruction.src[0].code), "an address");
  }
  return {base & -unit, offset & -unit, is_exact ? size & -unit : size};
}

// A byte or a 16-bit value, extended to a dword.
void load_narrow_scalar(Wave& wave, Step& step) {
  const Access& access = step.access;
  const auto [base, start, size] = locate_scalars(wave, step, access.bytes);
  wave.waits.issue(Event::ScalarLoad, step.loads);
  uint32_t piece = 0;
  if (start < size) {
    if (wave.gpu.guard) wave.gpu.guard->read_one(base + start, access.bytes);
    std::memcpy(&piece, wave.gpu.memory.at(base + start, access.bytes), access.bytes);
    if (!Bypass(wave.gpu.hardware, step.instruction.memory).l1)
      wave.gpu.coherence.scalar_load((base + start) & ~uint64_t{3}, 1);
  }
  const BitField field = {0, static_cast<uint8_t>(8 * access.bytes), access.sign_extends};
  wave.write_scalar(step.instruction.dst[0], 1, {field.extract(piece)});
}

void load_scalars(Wave& wave, Step& step) {
  const enc::Instruction& instruction = step.instruction;
  const auto [base, start, size] = locate_scalars(wave, step, 4);
  const uint64_t bytes = uint64_t{4} * step.loads.count;
  if (start < size && start + bytes > size) check_partial_load(wave.gpu, base + start, bytes);

  const Bypass bypass(wave.gpu.hardware, instruction.memory);
  wave.waits.issue(Event::ScalarLoad, step.loads);
  const auto in_bounds = static_cast<unsigned>(start < size ? (std::min(bytes, size - start) + 3) / 4 : 0);
  if (wave.gpu.guard) wave.gpu.guard->read_one(base + start, 4 * in_bounds);
  const Memory& memory = wave.gpu.memory;
  const uint8_t* mapped = memory.find(base + start, uint64_t{4} * in_bounds);
  Word* const words = &wave.scalars[step.loads.first];
  size_t done = 0;
  for (; mapped && done + 4 <= in_bounds; done += 4) {
    std::array<uint32_t, 4> four;
    std::memcpy(four.data(), mapped + 4 * done, sizeof four);
#pragma GCC unroll 4
    for (size_t i = 0; i < four.size(); ++i) words[done + i] = {four[i]};
  }
  for (size_t i = done; i < step.loads.count; ++i) {
    Word& word = words[i] = {};
    if (i < in_bounds) std::memcpy(&word.value, mapped ? mapped + 4 * i : memory.at(base + start + 4 * i, 4), 4);
  }
  if (!bypass.l0 || !bypass.l1) wave.gpu.coherence.scalar_load(base + start, in_bounds);
}

// Time is counted in instructions.
void read_clock(Wave& wave, Step& step) {
  wave.waits.issue(Event::ScalarLoad, step.loads);
  wave.write_scalar(step.instruction.dst[0], 2, {wave.gpu.read_clock()});
}

}  // namespace

void prepare_vector_memory(Step& step, enc::Format format) {
  step.access = describe_access(*step.op);
  switch (format) {
    case enc::Format::Global:
      step.execute = step.op->source_count == 0 ? maintain_caches : access_raw<GlobalAddressing>;
      break;
    case enc::Format::Flat: step.execute = access_raw<GlobalAddressing, Event::Flat, Event::Flat>; break;
    case enc::Format::Scratch: step.execute = access_scratch; break;
    default:
      step.execute = step.op->source_count == 0       ? invalidate_cache
                     : step.access.channels == 0      ? access_raw<BufferAddressing>
                     : step.op->name.starts_with('t') ? access_formatted<true>
                                                      : access_formatted<false>;
  }
}

void prepare_scalar_memory(Step& step) {
  if (step.op->destination_count == 0) return;
  step.access = describe_access(*step.op);
  step.execute = !step.op->has(enc::kLoad) ? read_clock : step.access.bytes < 4 ? load_narrow_scalar : load_scalars;
}

}  // namespace kiln::sim
