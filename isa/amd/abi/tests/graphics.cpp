#include "isa/amd/abi/tests/graphics.h"

#include <bit>
#include <cstring>
#include <set>

#include "api/pipeline.h"
#include "frontend/frontend.h"
#include "isa/object/elf.h"
#include "sim/graphics/draw.h"

namespace kiln::amd::test {
namespace {

constexpr uint32_t kRowBytes = 256;

uint64_t upload(sim::Gpu& gpu, std::span<const uint32_t> words) {
  const sim::Allocation allocation = gpu.memory.allocate(words.size_bytes(), sim::Window::ShortPointers);
  std::memcpy(allocation.bytes.data(), words.data(), words.size_bytes());
  return allocation.address;
}

reg::BufferDescriptor interleaved(const reg::ChipLayout& chip, uint64_t ring, uint32_t element_bytes, uint32_t lanes) {
  reg::BufferDescriptor words = chip.buffer_descriptor(ring, 0, sim::kRingBytes);
  chip.buffer.swizzle.set(words, std::countr_zero(element_bytes) - 1);
  reg::buffer::kIndexStride.set(words, std::countr_zero(lanes / 8));
  chip.buffer.oob_select.set(words, reg::buffer::OobSelect::Disabled);
  return words;
}

/// The entries are those of docs/abi.md.
uint64_t upload_ring_table(sim::Gpu& gpu) {
  const reg::ChipLayout& chip = gpu.layout;
  std::array<reg::BufferDescriptor, 16> table{};
  table[3] = chip.buffer_descriptor(sim::kGeometryRing, 0, sim::kRingBytes);
  table[4] = interleaved(chip, sim::kGeometryRing, 4, sim::kGeometryRingLanes);
  reg::buffer::kAddTidEnable.set(table[4], 1);
  chip.set_format(chip.buffer.format, table[4], reg::DataFormat::Invalid);
  table[10] = interleaved(chip, sim::kAttributeRing, 16, sim::kAttributeRingLanes);
  return upload(gpu, std::bit_cast<std::array<uint32_t, 64>>(table));
}

/// Parts share no register but RDNA4's count of parameters, in which each has fields of its own.
void load_registers(sim::Gpu& gpu, std::span<const object::Pipeline> parts) {
  reg::RegisterValues all;
  std::set<uint32_t> addresses;
  for (const object::Pipeline& part : parts) {
    for (const object::RegisterValue& entry : part.registers) {
      const bool is_first = addresses.insert(entry.address).second;
      EXPECT_TRUE(is_first || entry.address == reg::kSpiShaderGsOutConfigPs) << "two parts set " << entry.address;
      all.push_back(entry);
    }
  }
  for (const auto& [address, value] : reg::to_named_places(gpu.layout.moves, all)) gpu.registers.set(address, value);
}

void load_part(sim::Gpu& gpu, const object::Pipeline& part, uint64_t ring_table) {
  const uint64_t text = upload(gpu, object::text_section(part)) & sim::kAddressMask;
  for (size_t n = 0; n < part.executables.size(); ++n) {
    const reg::StageAddresses& stage = gpu.layout.stage(part.executables[n].stage);
    const uint64_t entry = text + object::entry_offset(part, n);
    gpu.registers.set(stage.program, static_cast<uint32_t>(entry >> 8));
    gpu.registers.set(stage.program + 4, static_cast<uint32_t>(entry >> 40));
    for (const object::UserSgpr& user : part.executables[n].user_sgprs) {
      const bool is_merged = stage.user_address != 0;
      uint32_t address = stage.user_data + 4 * (user.sgpr - (is_merged ? reg::kMergedFirstUserSgpr : 0));
      if (is_merged && user.sgpr < reg::kMergedFirstUserSgpr) address = stage.user_address + 4 * user.sgpr;
      const bool is_table = user.content == object::UserData::RingTable;
      gpu.registers.set(address, is_table ? static_cast<uint32_t>(ring_table >> 32 * user.index) : 0);
    }
  }
}

}  // namespace

object::Pipeline compile_graphics(const Sources& sources, const std::string& options, const PipelineState& state) {
  static api::Compiler compiler;
  const std::string head = R"(#version 460
    #extension GL_ARB_shader_viewport_layer_array : enable
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_shader_16bit_storage : require
    )";
  std::vector<std::vector<uint32_t>> modules;
  modules.reserve(sources.size());
  std::vector<api::StageInput> stages;
  for (const auto& [stage, text] : sources) {
    modules.push_back(frontend::compile_glsl(head + text, "test", stage).words);
    stages.push_back({.stage = stage, .spirv = modules.back()});
  }
  const object::Pipeline pipeline = compiler.compile(stages, state, api::parse_options("--check " + options));
  return object::read_elf(object::write_elf(pipeline)).pipeline.value_or(object::Pipeline{});
}

std::array<Texel, 2> draw_two_triangles(std::span<const object::Pipeline> parts) {
  sim::Gpu gpu({}, *enc::find_chip(parts.front().target));
  const uint64_t ring_table = upload_ring_table(gpu);
  load_registers(gpu, parts);
  for (const object::Pipeline& part : parts) load_part(gpu, part, ring_table);

  const sim::Allocation attachment = gpu.memory.allocate(size_t{2} * kRowBytes);
  const sim::Viewport viewport{.width = 1, .height = 1, .scissor = {0, 0, 1, 1}};
  sim::FixedFunctionState state{.viewports = {viewport, viewport},
                                .framebuffer = {.width = 1, .height = 1, .layers = 2}};
  state.framebuffer.colors[0].surface = {.address = attachment.address,
                                         .format = reg::DataFormat::F32_32_32_32Uint,
                                         .row_pitch = kRowBytes,
                                         .layer_pitch = kRowBytes};
  gpu.begin_work();
  sim::draw(gpu, {.count = 6}, state);
  std::array<Texel, 2> texels{};
  for (size_t layer = 0; layer < 2; ++layer)
    std::memcpy(&texels[layer], &attachment.bytes[layer * kRowBytes], sizeof(Texel));
  return texels;
}

}  // namespace kiln::amd::test
