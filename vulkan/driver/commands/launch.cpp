// Assumes no position of any user SGPR: the ELF file's table says what each one holds.
#include "vulkan/driver/commands/launch.h"

#include <bit>

#include "sim/graphics/scan.h"

namespace kiln::vk {
namespace {

using object::UserData;

constexpr uint64_t kScratchBase = sim::kScratchRing | uint64_t{1} << 63;

uint32_t user_data_register(const reg::StageAddresses& stage, uint32_t sgpr) {
  if (stage.user_address == 0) return stage.user_data + 4 * sgpr;
  return sgpr < reg::kMergedFirstUserSgpr ? stage.user_address + 4 * sgpr
                                          : stage.user_data + 4 * (sgpr - reg::kMergedFirstUserSgpr);
}

uint32_t half(uint64_t value, uint32_t index) { return static_cast<uint32_t>(index == 0 ? value : value >> 32); }

/// For a ring in which `lanes` lanes have their elements side by side. The shader fills in the stride.
reg::BufferDescriptor interleaved_ring(const reg::ChipLayout& chip, uint64_t ring, uint32_t element_bytes,
                                       uint32_t lanes) {
  reg::BufferDescriptor words = chip.buffer_descriptor(ring, 0, sim::kRingBytes);
  chip.buffer.swizzle.set(words, std::countr_zero(element_bytes) - 1);
  reg::buffer::kIndexStride.set(words, std::countr_zero(lanes / 8));
  chip.buffer.oob_select.set(words, reg::buffer::OobSelect::Disabled);
  return words;
}

/// Entries of 16 bytes: the scratch base, the rings' descriptors, the positions of 1, 2, 4 and 8 samples.
std::vector<uint32_t> ring_table(const Gpu& gpu) {
  constexpr ptrdiff_t kGeometryReadEntry = 3, kGeometryWriteEntry = 4, kFactorEntry = 5, kOffchipEntry = 6,
                      kAttributeEntry = 10, kSamplePositionsEntry = 11;
  const reg::ChipLayout& chip = gpu.layout();
  std::vector<uint32_t> words = {half(kScratchBase, 0), half(kScratchBase, 1)};
  words.resize(kSamplePositionsEntry * 4);
  const auto put = [&](ptrdiff_t entry, const reg::BufferDescriptor& descriptor) {
    std::ranges::copy(descriptor, words.begin() + entry * 4);
  };
  put(kFactorEntry, chip.buffer_descriptor(sim::kFactorRing, 0, sim::kRingBytes));
  put(kOffchipEntry, chip.buffer_descriptor(sim::kOffchipRing, 0, sim::kRingBytes));
  if (gpu.hardware().has(sim::Trait::AttributeRing))
    put(kAttributeEntry, interleaved_ring(chip, sim::kAttributeRing, 16, sim::kAttributeRingLanes));
  if (gpu.hardware().has(sim::Trait::LegacyVertexStages)) {
    reg::BufferDescriptor by_lane = interleaved_ring(chip, sim::kGeometryRing, 4, sim::kGeometryRingLanes);
    reg::buffer::kAddTidEnable.set(by_lane, 1);
    reg::buffer::kNumRecords.set(by_lane, 0);  // RADV leaves this to the shader too.
    chip.set_format(chip.buffer.format, by_lane,
                    reg::DataFormat::Invalid);  // Beside ADD_TID_ENABLE, Vega takes it for more stride.
    put(kGeometryWriteEntry, by_lane);
    put(kGeometryReadEntry, chip.buffer_descriptor(sim::kGeometryRing, 0, sim::kRingBytes));
  }
  for (uint32_t samples = 1; samples & kSampleCounts; samples *= 2)
    for (const auto [x, y] : sim::sample_locations(samples))
      for (const float sixteenths : {x, y}) words.push_back(std::bit_cast<uint32_t>(sixteenths / 16));
  return words;
}

/// A vertex counts only if all that is fetched through the descriptor lies in the buffer, which makes fetches robust.
reg::BufferDescriptor vertex_descriptor(const reg::ChipLayout& chip, BufferRange range, uint32_t stride, uint32_t end) {
  if (range.bytes < end) return chip.buffer_descriptor(range.address, stride, 0);
  return chip.buffer_descriptor(range.address, stride, stride == 0 ? range.bytes : (range.bytes - end) / stride + 1);
}

void add_offset(reg::BufferDescriptor& descriptor, uint32_t offset) {
  const uint64_t address =
      (uint64_t{reg::buffer::kBaseAddressHi.get(descriptor)} << 32 | reg::buffer::kBaseAddress.get(descriptor)) +
      offset;
  reg::buffer::kBaseAddress.set(descriptor, address);
  reg::buffer::kBaseAddressHi.set(descriptor, address >> 32);
}

}  // namespace

Launch::Launch(Execution& execution, VkPipelineBindPoint point, const LaunchValues& values)
    : execution_(execution), bound_(execution.bind_points[point]), pipeline_(bound_.bound_pipeline()), values_(values) {
  execution_.simulator.registers.clear();
  for (const auto& [address, value] : reg::to_named_places(execution_.gpu.layout().moves, pipeline_.object.registers))
    execution_.simulator.registers.set(address, value);
  for (const object::Executable& executable : pipeline_.object.executables) program_stage(executable);
}

void Launch::program_stage(const object::Executable& executable) {
  sim::RegisterFile& registers = execution_.simulator.registers;
  const reg::ChipLayout& chip = execution_.gpu.layout();
  const reg::StageAddresses& stage = chip.stage(executable.stage);
  const uint64_t address = pipeline_.entry_address(executable) & sim::kAddressMask;
  registers.set(stage.program, half(address >> 8, 0));
  registers.set(stage.program + 4, half(address >> 8, 1));

  // The graphics stages share one ring, which must suit the hungriest.
  const uint32_t unit = execution_.gpu.hardware().limits.scratch_step;
  const uint32_t units = align_up(uint64_t{executable.scratch_bytes} * executable.wave_size, unit) / unit;
  const reg::Field size = chip.scratch_wave_size;
  registers.set(stage.scratch_size,
                reg::tmpring_size::kWaves.mask() | size(std::max(units, size.get(registers.get(stage.scratch_size)))));

  for (const object::UserSgpr& sgpr : executable.user_sgprs)
    registers.set(user_data_register(stage, sgpr.sgpr), user_sgpr(sgpr));
}

uint32_t Launch::user_sgpr(const object::UserSgpr& sgpr) {
  switch (sgpr.content) {
    case UserData::ScratchBase: return half(kScratchBase, sgpr.index);
    case UserData::RingTable:
      if (ring_table_ == 0) ring_table_ = upload(ring_table(execution_.gpu));
      return half(ring_table_, sgpr.index);
    case UserData::DescriptorSet: return set_pointer(sgpr.index);
    case UserData::DescriptorSetTable: return upload(set_table());
    case UserData::PushConstantPointer: return upload(push_constant_block());
    case UserData::PushConstant: return execution_.push_constants.at(sgpr.index);
    case UserData::VertexBufferTable: return upload(vertex_buffer_table());
    case UserData::BaseVertex: return values_.base_vertex;
    case UserData::BaseInstance: return values_.base_instance;
    case UserData::DrawId: return values_.draw_id;
    case UserData::GroupCount: return values_.group_counts.at(sgpr.index);
    case UserData::GroupCountPointer:
      if (group_counts_ == 0) group_counts_ = upload({values_.group_counts.begin(), values_.group_counts.end()});
      return half(group_counts_, sgpr.index);
    case UserData::ViewIndex: return values_.view;
    case UserData::DynamicBufferTable:  // This driver never asks for one.
    case UserData::Constant: break;
  }
  return sgpr.index;
}

uint64_t Launch::upload(const std::vector<uint32_t>& words) {
  return tables_.emplace_back(execution_.gpu, words).place().address;
}

uint32_t Launch::set_pointer(uint32_t set) const {
  const DescriptorSet* bound = bound_.sets.at(set).set;
  return bound ? half(bound->storage.place().address, 0) : 0;
}

std::vector<uint32_t> Launch::set_table() const {
  std::vector<uint32_t> words;
  for (uint32_t set = 0; set < pipeline_.layout.set_count(); ++set) words.push_back(set_pointer(set));
  return words;
}

std::vector<uint32_t> Launch::push_constant_block() const {
  const PipelineLayout& layout = pipeline_.layout;
  std::vector<uint32_t> words = to_vector(execution_.push_constants.data(), layout.push_constant_bytes / 4);
  for (uint32_t set = 0; set < layout.set_count(); ++set) {
    const BoundSet& bound = bound_.sets[set];
    for (size_t i = 0; i < bound.dynamic_offsets.size(); ++i) {
      reg::BufferDescriptor descriptor = bound.set->dynamic_buffers[i];
      add_offset(descriptor, bound.dynamic_offsets[i]);
      words.insert(words.end(), descriptor.begin(), descriptor.end());
    }
    // A set that the shaders do not use may be unbound, or left from another layout.
    words.resize(layout.dynamic_offsets[set + 1] / 4);
  }
  return words;
}

std::vector<uint32_t> Launch::vertex_buffer_table() const {
  std::vector<uint32_t> words;
  for (const uint32_t number : pipeline_.object.vertex_buffers) {
    uint32_t binding = number, end = 0;
    for (const auto& attribute : pipeline_.graphics.attributes) {
      if (vertex_descriptor_of(attribute, pipeline_.robustness) != number) continue;
      binding = attribute.binding;
      end = std::max(end, attribute.offset + attribute_bytes(attribute.format));
    }
    const reg::BufferDescriptor descriptor = vertex_descriptor(
        execution_.gpu.layout(), execution_.vertex_buffers.at(binding), values_.vertex_strides[binding], end);
    words.insert(words.end(), descriptor.begin(), descriptor.end());
  }
  return words;
}

}  // namespace kiln::vk
