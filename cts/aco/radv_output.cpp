// Code and user SGPRs come from RADV's pipeline cache, whose layout is that of Mesa 25.0.7 on x86-64. Register values
// come from the packets that RADV would send to the chip. No instruction is changed.
#include "cts/aco/radv_output.h"

#include <bit>
#include <map>

#include "isa/object/chip_layout.h"
#include "isa/object/elf.h"

namespace kiln::aco {
namespace {

using object::ApiStage;
using object::HardwareStage;
using object::UserData;
using Bytes = std::span<const uint8_t>;
using Registers = std::map<uint32_t, uint32_t>;

/// Byte offsets in a cached shader.
namespace at {
constexpr size_t kSgprs = 4, kVgprs = 8, kSpilledSgprs = 16, kSpilledVgprs = 20, kLdsBlocks = 24,
                 kWaveScratchBytes = 40;
constexpr size_t kInlinedPushConstants = 56, kWaveSize = 75, kSetSgprs = 80, kOtherSgprs = 144, kIsNgg = 200;
constexpr size_t kStage = 308, kType = 316, kVertexBindings = 428;
constexpr size_t kCodeBytes = 1176, kInstructionBytes = 1180, kStatisticsBytes = 1192, kStatistics = 1200;
}  // namespace at

/// RADV's numbers for the user SGPRs that are not sets. 18 is the vertex buffer table or the group counts.
enum Purpose : uint32_t {
  kPushPointer = 1,
  kInlinePush,
  kSetTable,
  kViewIndex,
  kStageTable = 18,
  kDrawBases,
  kPurposeCount = 26
};

constexpr uint32_t kPaScModeCntl1 = 0x28a4c;
constexpr reg::Field kPsIterSample{16, 1};

void require(bool condition, const char* otherwise) {
  if (!condition) throw vk::Failure(VK_ERROR_UNKNOWN, std::string("RADV's output: ") + otherwise);
}

Bytes slice(Bytes bytes, size_t offset, size_t size) {
  require(offset + size <= bytes.size(), "the pipeline cache is cut short");
  return bytes.subspan(offset, size);
}

template <class T = uint32_t>
T load(Bytes bytes, size_t offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

std::vector<Bytes> cached_shaders(Bytes cache) {
  constexpr uint32_t kShaderKeyBytes = 32;
  struct Entry {
    uint32_t type, key_bytes, data_bytes;
  };
  std::vector<Bytes> shaders;
  size_t offset = sizeof(VkPipelineCacheHeaderVersionOne) + 4;
  for (uint32_t left = load(cache, offset - 4); left != 0; --left) {
    offset = vk::align_up(offset, 4);
    const auto entry = load<Entry>(cache, offset);
    offset = vk::align_up(offset + sizeof entry + entry.key_bytes, 8);
    if (entry.key_bytes == kShaderKeyBytes) shaders.push_back(slice(cache, offset, entry.data_bytes));
    offset += entry.data_bytes;
  }
  require(!shaders.empty(), "the pipeline cache holds no shader");
  return shaders;
}

/// The byte address from which a packet's register numbers count; 0 if it sets none.
uint32_t register_base(uint32_t opcode) {
  switch (opcode) {
    case 0x76:
    case 0x9b: return 0xb000;
    case 0x69: return 0x28000;
    case 0x79:
    case 0x7a: return 0x30000;
    default: return 0;
  }
}

Registers registers_set_by(std::span<const uint32_t> packets) {
  constexpr uint32_t kDispatchDirect = 0x15;
  constexpr reg::Field kType{30, 2}, kCount{16, 14}, kOpcode{8, 8}, kRegister{0, 16};
  Registers registers;
  while (!packets.empty()) {
    const uint32_t header = packets[0], size = kCount.get(header) + 1;
    require(kType.get(header) == 3 && size < packets.size(), "a command packet is malformed");
    const std::span<const uint32_t> body = packets.subspan(1, size);
    if (const uint32_t base = register_base(kOpcode.get(header)))
      for (uint32_t i = 1; i < size; ++i) registers[base + 4 * (kRegister.get(body[0]) + i - 1)] = body[i];
    if (kOpcode.get(header) == kDispatchDirect)
      registers[reg::kComputeDispatchInitiator] =
          body.back() & (reg::dispatch_initiator::kComputeShaderEn.mask() | reg::dispatch_initiator::kCsW32En.mask());
    packets = packets.subspan(1 + size);
  }
  return registers;
}

bool is_compiler_register(uint32_t address) {
  constexpr uint32_t kShaderRegisters[] = {
      reg::kSpiShaderPgmRsrc1Ps,      reg::kSpiShaderPgmRsrc2Ps, reg::kSpiShaderPgmRsrc1Vs, reg::kSpiShaderPgmRsrc2Vs,
      reg::kSpiShaderPgmRsrc1Gs,      reg::kSpiShaderPgmRsrc2Gs, reg::kComputePgmRsrc1,     reg::kComputePgmRsrc2,
      reg::kComputePgmRsrc3,          reg::kComputeNumThreadX,   reg::kComputeNumThreadY,   reg::kComputeNumThreadZ,
      reg::kComputeDispatchInitiator, reg::kSpiShaderPgmRsrc1Hs, reg::kSpiShaderPgmRsrc2Hs};
  if (address < reg::kCbShaderMask) return std::ranges::count(kShaderRegisters, address) != 0;
  return !reg::register_name(address).starts_with("0x");
}

/// Of merged shaders, the later.
ApiStage api_stage(Bytes shader) { return static_cast<ApiStage>(load(shader, at::kStage)); }

bool is_copy_shader(Bytes shader) {
  constexpr uint32_t kGeometryCopy = 1;
  return load(shader, at::kType) == kGeometryCopy;
}

HardwareStage hardware_stage(Bytes shader) {
  const bool ngg = load<uint8_t>(shader, at::kIsNgg);
  switch (api_stage(shader)) {
    case ApiStage::Vertex:
    case ApiStage::Domain: return ngg ? HardwareStage::Gs : HardwareStage::Vs;
    case ApiStage::Hull: return HardwareStage::Hs;
    case ApiStage::Geometry: return HardwareStage::Gs;
    case ApiStage::Pixel: return HardwareStage::Ps;
    case ApiStage::Compute: return HardwareStage::Cs;
  }
  throw vk::Failure(VK_ERROR_UNKNOWN, "only compute shaders and the five graphics stages are converted");
}

std::vector<uint32_t> set_bits(uint64_t mask) {
  std::vector<uint32_t> bits;
  for (; mask != 0; mask &= mask - 1) bits.push_back(std::countr_zero(mask));
  return bits;
}

/// A run of user SGPRs, by the number of its first USER_DATA register.
struct SgprRun {
  int8_t first;
  uint8_t count;
};

class UserSgprs {
 public:
  UserSgprs(const reg::ChipLayout& chip, Bytes shader, const Registers& registers)
      : chip_(chip), shader_(shader), registers_(registers), stage_(hardware_stage(shader)) {}

  std::vector<object::UserSgpr> table() const {
    const UserData ring = stage_ == HardwareStage::Cs ? UserData::ScratchBase : UserData::RingTable;
    const uint32_t base = stage_ == HardwareStage::Hs || stage_ == HardwareStage::Gs ? reg::kMergedFirstUserSgpr : 0;
    std::vector<object::UserSgpr> sgprs = {{0, ring, 0}, {1, ring, 1}};
    for (uint32_t set = 0; set < vk::kMaxSets; ++set)
      if (const auto run = load<SgprRun>(shader_, at::kSetSgprs + 2 * set); run.first >= 0)
        sgprs.push_back({base + run.first, UserData::DescriptorSet, set});
    for (uint32_t purpose = kPushPointer; purpose < kPurposeCount; ++purpose) {
      const auto run = load<SgprRun>(shader_, at::kOtherSgprs + 2 * purpose);
      for (uint32_t i = 0; run.first >= 0 && i < run.count; ++i) {
        const auto [content, index] = meaning(purpose, i, run.count, recorded(run.first + i));
        sgprs.push_back({base + run.first + i, content, index});
      }
    }
    return sgprs;
  }

 private:
  uint32_t recorded(uint32_t number) const {
    const auto found = registers_.find(chip_.stage(stage_).user_data + 4 * number);
    return found == registers_.end() ? 0 : found->second;
  }

  std::pair<UserData, uint32_t> meaning(uint32_t purpose, uint32_t i, uint32_t count, uint32_t recorded_value) const {
    switch (purpose) {
      case kPushPointer: return {UserData::PushConstantPointer, 0};
      case kInlinePush:
        return {UserData::PushConstant, set_bits(load<uint64_t>(shader_, at::kInlinedPushConstants)).at(i)};
      case kSetTable: return {UserData::DescriptorSetTable, 0};
      case kViewIndex: return {UserData::ViewIndex, 0};
      case kStageTable:
        if (stage_ != HardwareStage::Cs) return {UserData::VertexBufferTable, i};
        return {count == 2 ? UserData::GroupCountPointer : UserData::GroupCount, i};
      case kDrawBases:
        return {i == 0                              ? UserData::BaseVertex
                : recorded_value == kMarkedInstance ? UserData::BaseInstance
                                                    : UserData::DrawId,
                0};
      default: return {UserData::Constant, recorded_value};  // RADV's own words about the pipeline's state.
    }
  }

  const reg::ChipLayout& chip_;
  Bytes shader_;
  const Registers& registers_;
  HardwareStage stage_;
};

std::vector<uint32_t> words(Bytes bytes) {
  std::vector<uint32_t> result;
  for (size_t offset = 0; offset < bytes.size(); offset += 4) result.push_back(load(bytes, offset));
  return result;
}

object::Executable read_executable(const reg::ChipLayout& chip, Bytes shader, const Registers& registers) {
  constexpr uint32_t kLdsBlockBytes = 512;
  const Bytes code = slice(shader, at::kStatistics + load(shader, at::kStatisticsBytes), load(shader, at::kCodeBytes));
  const uint32_t instruction_bytes = load(shader, at::kInstructionBytes),
                 wave_size = load<uint8_t>(shader, at::kWaveSize);
  const uint32_t constants = object::constant_data_offset(instruction_bytes);
  require(constants <= code.size() && wave_size != 0, "a shader's record is not as expected");
  return {.stage = hardware_stage(shader),
          .code = words(code.first(instruction_bytes)),
          .constant_data = words(code.subspan(constants)),
          .wave_size = wave_size,
          .sgprs = load(shader, at::kSgprs),
          .vgprs = load(shader, at::kVgprs),
          .lds_bytes = load(shader, at::kLdsBlocks) * kLdsBlockBytes,
          .scratch_bytes = load(shader, at::kWaveScratchBytes) / wave_size,
          .statistics = {.spilled_sgprs = load(shader, at::kSpilledSgprs),
                         .spilled_vgprs = load(shader, at::kSpilledVgprs)},
          .user_sgprs = UserSgprs(chip, shader, registers).table()};
}

}  // namespace

object::Pipeline convert(const RadvOutput& output, const vk::PipelineSource& source, const enc::Chip& chip) {
  Registers registers = registers_set_by(output.commands);
  object::Pipeline pipeline = {
      .target = std::string(chip.name), .elf_flags = chip.elf_flags, .descriptor_layout = output.descriptor_layout};
  for (const auto& [address, value] : registers)
    if (is_compiler_register(address)) pipeline.registers.push_back({address, value});

  std::vector<Bytes> shaders = cached_shaders(output.cache);
  std::ranges::sort(shaders, {}, api_stage);
  for (const Bytes shader : shaders)
    pipeline.executables.push_back(read_executable(reg::layout_for(chip.name), shader, registers));
  std::erase_if(shaders, is_copy_shader);
  for (const vk::ShaderSource& given : source.shaders) {
    const auto stage = static_cast<ApiStage>(std::countr_zero<uint32_t>(given.stage));
    const auto merged = std::ranges::lower_bound(shaders, stage, {}, api_stage);
    if (merged == shaders.end()) continue;  // A pixel shader that nothing needs.
    pipeline.reflection.entry_points.push_back({stage, hardware_stage(*merged), given.entry_point});
    if (stage == ApiStage::Vertex) pipeline.vertex_buffers = set_bits(load(*merged, at::kVertexBindings));
  }
  std::ranges::sort(pipeline.executables, {}, &object::Executable::stage);

  const bool dual_source = source.graphics && source.graphics->has_dual_source_blend();
  for (uint32_t location = 0; location < vk::kMaxColorAttachments; ++location)
    if (reg::export_field(location).get(registers[reg::kCbShaderMask]) != 0)
      pipeline.color_exports.push_back(dual_source ? 0 : location);
  pipeline.per_sample = kPsIterSample.get(registers[kPaScModeCntl1]);
  pipeline.reflection.workgroup_size = {registers[reg::kComputeNumThreadX], registers[reg::kComputeNumThreadY],
                                        registers[reg::kComputeNumThreadZ]};
  return pipeline;
}

}  // namespace kiln::aco
