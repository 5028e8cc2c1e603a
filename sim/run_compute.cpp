// The least of a driver: uploads the code, builds descriptors and user SGPRs as the metadata asks, and dispatches.
#include "sim/run_compute.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/amd/registers/descriptors.h"
#include "isa/object/elf.h"
#include "sim/compute.h"

namespace kiln::sim {
namespace {

using object::DescriptorKind;
using object::UserData;

constexpr uint32_t kMaxSets = 32;
// Scalar loads come in a few sizes, so the last of a table may read past its end.
constexpr size_t kTablePaddingWords = 16;

using Table = std::vector<uint32_t>;

class ComputeRun {
 public:
  ComputeRun(Gpu& gpu, const object::Pipeline& pipeline, const ComputeJob& job)
      : gpu_(gpu), pipeline_(pipeline), job_(job), push_constants_(job.push_constants) {}

  void run() {
    const object::Executable* shader = pipeline_.find(object::HardwareStage::Cs);
    if (!shader) throw Fault("the file holds no compute shader");
    if (pipeline_.pointer_high != kPointerHigh) throw Fault("the code expects its tables in another part of memory");
    build_descriptors();
    set_program_registers(*shader);
    for (const object::UserSgpr& sgpr : shader->user_sgprs)
      gpu_.registers.set(reg::kComputeUserData0 + 4 * sgpr.sgpr, user_data(sgpr));
    dispatch(gpu_, job_.group_counts);
  }

 private:
  uint64_t upload(const Table& words, size_t padding = kTablePaddingWords) {
    const Allocation allocation = gpu_.memory.allocate((words.size() + padding) * 4, Window::ShortPointers);
    std::ranges::copy(std::span(reinterpret_cast<const uint8_t*>(words.data()), words.size() * 4),
                      allocation.bytes.begin());
    return allocation.address;
  }

  reg::BufferDescriptor describe(const object::DescriptorSlot& slot, uint32_t element) {
    const auto bound = std::ranges::find_if(job_.buffers, [&](const BufferBinding& buffer) {
      return buffer.set == slot.set && buffer.binding == slot.binding && buffer.array_element == element;
    });
    if (bound == job_.buffers.end()) return {};
    return gpu_.layout.buffer_descriptor(gpu_.memory.map(bound->bytes), 0, bound->bytes.size());
  }

  void build_descriptors() {
    push_constants_.resize(
        std::max<size_t>(push_constants_.size(), (pipeline_.reflection.push_constant_bytes + 3) / 4));
    for (const object::DescriptorSlot& slot : pipeline_.descriptor_layout) {
      if (slot.kind < DescriptorKind::UniformBuffer || slot.kind > DescriptorKind::StorageBufferDynamic ||
          slot.set >= kMaxSets) {
        throw Fault(fmt::format("set {}, binding {}: without a driver, only plain buffers can be bound", slot.set,
                                slot.binding));
      }
      Table& table = slot.kind >= DescriptorKind::UniformBufferDynamic ? push_constants_ : sets_[slot.set];
      for (uint32_t element = 0; element < slot.count; ++element) {
        const size_t word = (slot.offset + size_t{element} * slot.stride) / 4;
        table.resize(std::max(table.size(), word + 4));
        std::ranges::copy(describe(slot, element), table.begin() + word);
      }
    }
    for (const Table& set : sets_) set_pointers_.push_back(static_cast<uint32_t>(upload(set)));
  }

  void set_program_registers(const object::Executable& shader) {
    RegisterFile& registers = gpu_.registers;
    for (const object::RegisterValue& entry : pipeline_.registers) registers.set(entry.address, entry.value);
    const uint64_t entry = upload(object::text_section(pipeline_), 0) +
                           object::entry_offset(pipeline_, &shader - pipeline_.executables.data());
    registers.set(reg::kComputePgmLo, static_cast<uint32_t>(entry >> 8));
    registers.set(reg::kComputePgmHi, static_cast<uint32_t>(entry >> 40));
    const uint32_t unit = gpu_.hardware.limits.scratch_step;
    registers.set(reg::kComputeTmpringSize,
                  gpu_.layout.scratch_wave_size((shader.scratch_bytes * shader.wave_size + unit - 1) / unit));
  }

  uint32_t user_data(const object::UserSgpr& sgpr) {
    auto element = [&](std::span<const uint32_t> values) {
      if (sgpr.index >= values.size())
        throw Fault(fmt::format("user SGPR {} asks for something that does not exist", sgpr.sgpr));
      return values[sgpr.index];
    };
    switch (sgpr.content) {
      case UserData::ScratchBase:
        return element(
            std::array{static_cast<uint32_t>(kScratchRing), static_cast<uint32_t>(kScratchRing >> 32 | 1u << 31)});
      case UserData::DescriptorSet: return element(set_pointers_);
      case UserData::DescriptorSetTable: return static_cast<uint32_t>(upload(set_pointers_));
      case UserData::PushConstantPointer: return static_cast<uint32_t>(upload(push_constants_));
      case UserData::PushConstant: return element(push_constants_);
      case UserData::GroupCount: return element(job_.group_counts);
      case UserData::GroupCountPointer:
        if (group_counts_ == 0) group_counts_ = upload({job_.group_counts.begin(), job_.group_counts.end()});
        return dword_of({group_counts_}, sgpr.index & 1).value;
      case UserData::Constant: return sgpr.index;
      default: throw Fault(fmt::format("user SGPR {} holds something that only draws have", sgpr.sgpr));
    }
  }

  Gpu& gpu_;
  const object::Pipeline& pipeline_;
  const ComputeJob& job_;
  Table push_constants_;
  std::array<Table, kMaxSets> sets_;
  Table set_pointers_;
  uint64_t group_counts_ = 0;  // Their address, once they have one.
};

}  // namespace

ComputeResult run_compute(std::span<const uint8_t> elf, const ComputeJob& job) {
  const object::ReadResult file = object::read_elf(elf);
  if (!file.pipeline) return {file.error};
  const enc::Chip* chip = enc::find_chip(file.pipeline->target);
  if (!chip) return {fmt::format("{} is not simulated", file.pipeline->target)};
  Gpu gpu(job.options, *chip);
  try {
    ComputeRun(gpu, *file.pipeline, job).run();
  } catch (const Fault& fault) {
    return {fault.what(), gpu.counters};
  }
  return {"", gpu.counters};
}

}  // namespace kiln::sim
