#include "vulkan/layer/radv/probes.h"

#include <algorithm>

#include "isa/amd/registers/registers.h"
#include "vulkan/layer/fallback.h"
#include "vulkan/layer/radv/binaries.h"
#include "vulkan/layer/radv/probe_shaders.h"

namespace kiln::layer {
namespace {

constexpr reg::Field kTrapPresent{6, 1};

void expect_probe(VkResult result) { fall_back_if(result != VK_SUCCESS, "RADV could not compile the layer's probe"); }

void expect(bool holds, const char* what) {
  if (!holds) reject_record(what);
}

class ProbeStage {
 public:
  ProbeStage(const NextDevice& next, VkShaderStageFlagBits stage, const std::vector<uint32_t>& spirv,
             uint32_t wave_size)
      : next_(next),
        wave_{KILN_TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO), nullptr, wave_size},
        info_{KILN_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), &wave_, 0, stage, VK_NULL_HANDLE, "main"} {
    const VkShaderModuleCreateInfo code = {KILN_TYPE(SHADER_MODULE_CREATE_INFO), nullptr, 0, 4 * spirv.size(),
                                           spirv.data()};
    expect_probe(next.CreateShaderModule(next.handle, &code, nullptr, &info_.module));
  }
  ProbeStage(const ProbeStage&) = delete;
  ProbeStage& operator=(const ProbeStage&) = delete;
  ~ProbeStage() { next_.DestroyShaderModule(next_.handle, info_.module, nullptr); }

  [[nodiscard]] const VkPipelineShaderStageCreateInfo& info() const { return info_; }

 private:
  const NextDevice& next_;
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo wave_;
  VkPipelineShaderStageCreateInfo info_;
};

/// Gives the create info a layout with one storage buffer.
std::vector<Record> records_of(const NextDevice& next, const RecordLayout& records, auto info) {
  const VkDescriptorSetLayoutBinding buffer = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo set_info = {KILN_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), nullptr, 0, 1,
                                                    &buffer};
  VkDescriptorSetLayout set = VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;
  const Finally destroy([&] {
    next.DestroyPipeline(next.handle, pipeline, nullptr);
    next.DestroyPipelineLayout(next.handle, info.layout, nullptr);
    next.DestroyDescriptorSetLayout(next.handle, set, nullptr);
  });
  expect_probe(next.CreateDescriptorSetLayout(next.handle, &set_info, nullptr, &set));
  const VkPipelineLayoutCreateInfo layout_info = {KILN_TYPE(PIPELINE_LAYOUT_CREATE_INFO), nullptr, 0, 1, &set};
  expect_probe(next.CreatePipelineLayout(next.handle, &layout_info, nullptr, &info.layout));
  const CreateFlags2 flags = {.next = info.pNext, .flags = CreateFlags2::kCaptureData};
  info.pNext = &flags;
  expect_probe(next.create_pipelines(VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return Binaries(next, pipeline).records(records);
}

std::vector<Record> compile_graphics(const NextDevice& next, const RecordLayout& records, GraphicsWaveSizes sizes) {
  const ProbeStage vertex(next, VK_SHADER_STAGE_VERTEX_BIT, vertex_probe(), sizes.vertex);
  const ProbeStage fragment(next, VK_SHADER_STAGE_FRAGMENT_BIT, fragment_probe(), sizes.fragment);
  const std::array stages = {vertex.info(), fragment.info()};
  const VkPipelineVertexInputStateCreateInfo input = {KILN_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
  // RADV sizes the groups of an NGG vertex shader for triangles, whatever the topology.
  const VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = KILN_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport = {0, 0, 1, 1, 0, 1};
  const VkRect2D scissor = {{0, 0}, {1, 1}};
  const VkPipelineViewportStateCreateInfo viewports = {
      KILN_TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster = {.sType = KILN_TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                         .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {.sType = KILN_TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState target = {.colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend = {
      .sType = KILN_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1, .pAttachments = &target};
  const VkFormat format = VK_FORMAT_R32G32B32A32_SFLOAT;
  const VkPipelineRenderingCreateInfo rendering = {KILN_TYPE(PIPELINE_RENDERING_CREATE_INFO), nullptr, 0, 1, &format};
  return records_of(next, records,
                    VkGraphicsPipelineCreateInfo{.sType = KILN_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
                                                 .pNext = &rendering,
                                                 .stageCount = stages.size(),
                                                 .pStages = stages.data(),
                                                 .pVertexInputState = &input,
                                                 .pInputAssemblyState = &assembly,
                                                 .pViewportState = &viewports,
                                                 .pRasterizationState = &raster,
                                                 .pMultisampleState = &samples,
                                                 .pColorBlendState = &blend});
}

/// Any user data but the ring table and `known` means that RADV's shaders do work of its own, as for a query.
void check_stage(const Record& record, RecordStage stage, uint32_t wave_size, std::initializer_list<uint32_t> known) {
  const RecordLayout& at = record.layout();
  expect(record.get(at.stage) == static_cast<uint32_t>(stage), "its stage");
  expect(record.get(at.wave_size) == wave_size, "its wave size");
  const uint64_t vgpr_blocks = (record.get(at.vgprs) - 1) / (wave_size == 32 ? 8 : 4);
  expect(reg::rsrc1::kVgprs.get(record.get(at.rsrc1)) == vgpr_blocks, "its count of VGPRs");
  expect(record.get(at.scratch_bytes_of_wave) == 0 && record.get(at.inlined_push_words) == 0, "its resources");
  expect(record.get(at.places.element(place::kRingTable)) == place::make(0, 2), "the place of its ring table");
  fall_back_if(kTrapPresent.get(record.get(at.rsrc2)) != 0, "RADV has a trap handler");
  for (uint32_t n = 1; n < at.place_count; ++n) {
    if (record.get(at.places.element(n)) != place::kNone && std::ranges::count(known, n) == 0)
      throw Fallback("RADV adds work of its own to shaders on this device", "user data " + std::to_string(n));
  }
}

/// The kernel decides the upper half of 32-bit pointers. To load its descriptor, the probe puts it into an SGPR.
bool uses_default_pointer_high(const std::vector<uint32_t>& code) {
  constexpr uint32_t kPointerHigh = 0xffff8000;
  constexpr uint32_t kMoveShortImmediate = 0xb0008000;  // s_movk_i32, which extends the sign.
  constexpr reg::Field kDestination{16, 7};
  return std::ranges::any_of(code, [&](uint32_t word) {
    return word == kPointerHigh || (word & ~kDestination.mask()) == kMoveShortImmediate;
  });
}

void check_compute(const Record& record, const std::array<uint32_t, 3>& workgroup_size, uint32_t wave_size) {
  const RecordLayout& at = record.layout();
  check_stage(record, RecordStage::Compute, wave_size, {});
  for (uint32_t axis = 0; axis < 3; ++axis)
    expect(record.get(at.workgroup_size.element(axis)) == workgroup_size[axis], "its workgroup size");
  expect(record.get(at.sets_enabled) == 1 && record.get(at.set_places) == place::make(2, 1), "the place of its set");
  fall_back_if(!uses_default_pointer_high(record.code()), "the GPU's 32-bit addresses lie elsewhere than expected");
}

void check_vertex(const Record& record, const Chip& chip, uint32_t wave_size) {
  const RecordLayout& at = record.layout();
  const uint32_t bases = at.first_stage_place + 1;
  fall_back_if(chip.has_ngg && record.get(at.is_ngg) == 0, "RADV has NGG turned off");
  check_stage(record, RecordStage::Vertex, wave_size, {bases, place::kNggLdsLayout});
  expect(record.get(at.places.element(bases)) == place::make(chip.has_ngg ? 0 : 2, 1), "the place of its base vertex");
  expect((record.get(at.passes_primitives_through) != 0) == chip.has_ngg, "its kind of NGG");
  expect(record.get(at.parameters) == 0 && record.get(at.parameter_of_location) == 0xff, "its parameters");
  expect(!at.pos_format || record.get(at.pos_format) == reg::kPosFormat4Comp, "its position exports");
}

void check_fragment(const Record& record, uint32_t wave_size) {
  const RecordLayout& at = record.layout();
  const auto four_words = static_cast<uint32_t>(reg::ExportFormat::ABGR32);
  check_stage(record, RecordStage::Fragment, wave_size, {});
  expect(reg::ps_input::kPosWFloatEna.get(record.get(at.input_ena)) != 0 && record.get(at.inputs) == 0, "its inputs");
  expect(record.get(at.color_formats) == four_words && record.get(at.color_mask) == 0xf, "its colour exports");
  expect(record.get(at.allows_coarse_shading) == 0, "its shading rate");
  const uint32_t order = reg::db_shader_control::kZOrder.get(record.get(at.db_shader_control));
  expect(!at.db_shader_control || order == reg::db_shader_control::kEarlyZThenLateZ, "its depth control");
}

}  // namespace

Record Probes::compute(const std::array<uint32_t, 3>& workgroup_size, uint32_t wave_size) {
  const std::scoped_lock lock(mutex_);
  const std::pair key(workgroup_size, wave_size);
  if (const auto known = compute_.find(key); known != compute_.end()) return known->second;
  const ProbeStage stage(next_, VK_SHADER_STAGE_COMPUTE_BIT, compute_probe(workgroup_size), wave_size);
  const VkComputePipelineCreateInfo info = {.sType = KILN_TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = stage.info()};
  const std::vector<Record> records = records_of(next_, *driver_.records, info);
  expect(records.size() == 1, "the number of records");
  check_compute(records[0], workgroup_size, wave_size);
  return compute_.emplace(key, records[0]).first->second;
}

std::vector<Record> Probes::graphics(GraphicsWaveSizes sizes) {
  // Only this probe shows where pointers lead.
  compute({sizes.vertex, 1, 1}, sizes.vertex);
  const std::scoped_lock lock(mutex_);
  if (graphics_obstacle_) throw Fallback(*graphics_obstacle_);
  if (const auto known = graphics_.find(sizes); known != graphics_.end()) return known->second;
  std::vector<Record> records = compile_graphics(next_, *driver_.records, sizes);
  try {
    expect(records.size() == 2, "the number of records");
    check_vertex(records[0], driver_.chip, sizes.vertex);
    check_fragment(records[1], sizes.fragment);
  } catch (const Fallback& obstacle) {
    graphics_obstacle_ = obstacle;
    throw;
  }
  return graphics_[sizes] = std::move(records);
}

}  // namespace kiln::layer
