// The driver's side of Vulkan 1.3's features and of extensions: descriptors, shader objects, queues and private data.
#include "vulkan/driver/newer_vulkan.h"
#include "vulkan/driver/tests/fixture.h"

namespace kiln::vk {
namespace {

using testing::ElementsAre;

constexpr VkPipelineBindPoint kComputePoint = VK_PIPELINE_BIND_POINT_COMPUTE;

/// A struct of features that has one flag, which is on.
struct OneFeature {
  uint32_t type;
  void* next = nullptr;
  VkBool32 is_on = true;
};

class Extensions : public Driver {
 protected:
  Extensions() {
    extensions = {VK_EXT_ROBUSTNESS_2_EXTENSION_NAME, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME, "VK_EXT_shader_object",
                  "VK_KHR_maintenance5", "VK_KHR_maintenance6"};
    more_features = &robustness_;
  }

  VkShaderEXT shader(const VkShaderCreateInfoEXT& info) {
    VkShaderEXT handle = nullptr;
    EXPECT_EQ(VK_LOAD(vkCreateShadersEXT)(device, 1, &info, nullptr, &handle), VK_SUCCESS);
    defer([=, this] { VK_LOAD(vkDestroyShaderEXT)(device, handle, nullptr); });
    return handle;
  }

  static VkShaderCreateInfoEXT shader_info(VkShaderStageFlagBits stage, const Words& spirv) {
    return {.sType = VkShaderCreateInfoEXT::kType,
            .stage = stage,
            .nextStage = stage == VK_SHADER_STAGE_VERTEX_BIT ? VkShaderStageFlags{VK_SHADER_STAGE_FRAGMENT_BIT} : 0u,
            .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
            .codeSize = 4 * spirv.size(),
            .pCode = spirv.data(),
            .pName = "main"};
  }

  void set_state_for_points() {
    const VkViewport viewport = {0, 0, kArea.extent.width, kArea.extent.height, 0, 1};
    const uint32_t off = 0, all = 0xf;
    vkCmdSetViewportWithCount(commands, 1, &viewport);
    vkCmdSetScissorWithCount(commands, 1, &kArea);
    vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_POINT_LIST);
    vkCmdSetCullMode(commands, VK_CULL_MODE_NONE);
    VK_LOAD(vkCmdSetPolygonModeEXT)(commands, VK_POLYGON_MODE_FILL);
    VK_LOAD(vkCmdSetRasterizationSamplesEXT)(commands, VK_SAMPLE_COUNT_1_BIT);
    VK_LOAD(vkCmdSetSampleMaskEXT)(commands, VK_SAMPLE_COUNT_1_BIT, &all);
    VK_LOAD(vkCmdSetColorBlendEnableEXT)(commands, 0, 1, &off);
    VK_LOAD(vkCmdSetColorWriteMaskEXT)(commands, 0, 1, &all);
    for (const auto enable : {vkCmdSetPrimitiveRestartEnable, vkCmdSetRasterizerDiscardEnable, vkCmdSetDepthTestEnable,
                              vkCmdSetDepthBoundsTestEnable, vkCmdSetStencilTestEnable, vkCmdSetDepthBiasEnable,
                              VK_LOAD(vkCmdSetDepthClampEnableEXT), VK_LOAD(vkCmdSetAlphaToCoverageEnableEXT),
                              VK_LOAD(vkCmdSetAlphaToOneEnableEXT), VK_LOAD(vkCmdSetLogicOpEnableEXT)})
      enable(commands, false);
  }

 private:
  OneFeature maintenance6_ = {1000545000}, maintenance5_ = {1000470000, &maintenance6_},
             shader_object_ = {1000482000, &maintenance5_};
  VkPhysicalDeviceRobustness2FeaturesEXT robustness_ = {VK_TYPE(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT),
                                                        &shader_object_, true, true, true};
};

TEST_F(Extensions, AnInlineBlockIsWrittenInParts) {
  const TestBuffer result = buffer(Words(3));
  const Layout both = layout({{0, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 12, VK_SHADER_STAGE_ALL},
                              {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}});
  write(both, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {result.handle, 0, VK_WHOLE_SIZE});
  const uint32_t words[] = {5, 6};
  const VkWriteDescriptorSetInlineUniformBlock data = {VK_TYPE(WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK), nullptr, 8,
                                                       words};
  const VkWriteDescriptorSet update = {VK_TYPE(WRITE_DESCRIPTOR_SET),          &data, both.set, 0, 4, 8,
                                       VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK};
  const VkCopyDescriptorSet copy = {VK_TYPE(COPY_DESCRIPTOR_SET), nullptr, both.set, 0, 8, both.set, 0, 0, 4};
  vkUpdateDescriptorSets(device, 1, &update, 1, &copy);
  bind_compute(both, R"(layout(binding = 0) uniform U { uvec3 block; }; layout(binding = 1) buffer B { uvec3 result; };
    void main() { result = block; })");
  vkCmdBindDescriptorSets(commands, kComputePoint, both.handle, 0, 1, &both.set, 0, nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_THAT(result.contents(), ElementsAre(6, 5, 6));
}

TEST_F(Extensions, APushKeepsTheOtherDescriptorsAndMayBeNull) {
  const VkDescriptorSetLayoutBinding bindings[] = {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL},
                                                   {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}};
  Layout pushed = {
      VK_MAKE(DescriptorSetLayout, {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), nullptr,
                                    VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 2, bindings})};
  pushed.handle = VK_MAKE(PipelineLayout, {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), nullptr, 0, 1, &pushed.set_layout});
  const auto push = [&](uint32_t binding, VkBuffer handle) {
    const VkDescriptorBufferInfo info = {handle, 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet update = {VK_TYPE(WRITE_DESCRIPTOR_SET),     nullptr, {},   binding, 0, 1,
                                         VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, nullptr, &info};
    VK_LOAD(vkCmdPushDescriptorSetKHR)(commands, kComputePoint, pushed.handle, 0, 1, &update);
  };
  bind_compute(pushed, R"(layout(binding = 0) buffer A { uint digits; }; layout(binding = 1) buffer B { uint digit[]; };
    void main() { digits = 10 * digits + digit[0] + digit.length(); })");
  const TestBuffer digits = buffer({1});
  push(0, digits.handle);
  for (const VkBuffer digit : {buffer({2}).handle, VkBuffer{}, buffer({5, 0}).handle}) {
    push(1, digit);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier();
  }
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_EQ(digits.words[0], 1307u);
}

TEST_F(Extensions, BindsAndPushesForStages) {
  const TestBuffer result = buffer({0});
  const Layout one = layout({{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}});
  write(one, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {result.handle, 0, VK_WHOLE_SIZE});
  bind_compute(one, R"(layout(push_constant) uniform P { uvec2 pushed; }; layout(binding = 0) buffer B { uint result; };
    void main() { result = pushed.y; })");
  const uint32_t value = 8;
  const VkBindDescriptorSetsInfoKHR sets = {
      VkBindDescriptorSetsInfoKHR::kType, nullptr, VK_SHADER_STAGE_ALL, one.handle, 0, 1, &one.set};
  const VkPushConstantsInfoKHR constants = {
      VkPushConstantsInfoKHR::kType, nullptr, one.handle, VK_SHADER_STAGE_ALL, 4, 4, &value};
  VK_LOAD(vkCmdBindDescriptorSets2KHR)(commands, &sets);
  VK_LOAD(vkCmdPushConstants2KHR)(commands, &constants);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_EQ(result.words[0], 8u);
}

TEST_F(Extensions, EachVertexAttributeHasItsOwnBounds) {
  const TestImage target = image(VK_FORMAT_R32_UINT, kArea.extent);
  bind_graphics(layout({}),
                point_shader("layout(location = 0) in uint a; layout(location = 1) in uint b;", "10 * a + b"),
                kFlatFragment,
                {.bindings = {{3, 8}}, .attributes = {{0, 3, VK_FORMAT_R32_UINT, 0}, {1, 3, VK_FORMAT_R32_UINT, 4}}});
  const TestBuffer vertices = buffer({1, 2, 3, 4, 5});
  const VkDeviceSize offset = 0;
  vkCmdBindVertexBuffers(commands, 3, 1, &vertices.handle, &offset);
  begin_rendering(target);
  vkCmdDraw(commands, 4, 1, 0, 0);
  vkCmdEndRendering(commands);
  EXPECT_THAT(download(target), ElementsAre(12, 34, 50, 0));
}

TEST_F(Extensions, ALogicOperationCombinesDrawsOfPartOfAnIndexBuffer) {
  const TestImage target = image(VK_FORMAT_R32_UINT, kArea.extent);
  const VkPipelineColorBlendAttachmentState written = {.colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend = {
      VK_TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), nullptr, 0, true, VK_LOGIC_OP_XOR, 1, &written};
  bind_graphics(layout({}), point_shader("", "gl_InstanceIndex"), kFlatFragment,
                {.edit = [&](VkGraphicsPipelineCreateInfo& info) { info.pColorBlendState = &blend; }});
  VK_LOAD(vkCmdBindIndexBuffer2KHR)(commands, buffer({1, 2, 3}).handle, 4, 4, VK_INDEX_TYPE_UINT32);
  begin_rendering(target);
  vkCmdDraw(commands, 4, 1, 0, 5);
  // The second index lies beyond the range, and reads as 0.
  vkCmdDrawIndexed(commands, 2, 1, 0, 0, 3);
  vkCmdEndRendering(commands);
  EXPECT_THAT(download(target), ElementsAre(6, 5, 6, 5));
}

TEST_F(Extensions, ShaderObjectsFollowTheStateOfEachDraw) {
  const VkShaderStageFlagBits stages[] = {VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT,
                                          VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                                          VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, VK_SHADER_STAGE_GEOMETRY_BIT};
  const VkShaderEXT shaders[5] = {
      shader(shader_info(stages[0], spirv_of(stages[0], point_shader("layout(location = 0) in uint a;", "a")))),
      shader(shader_info(stages[1], spirv_of(stages[1], kFlatFragment)))};
  const TestImage target = image(VK_FORMAT_R32_UINT, kArea.extent);
  const TestBuffer vertices = buffer(Words(4, 0x0307));
  const VkDeviceSize offset = 0;
  vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &offset);
  VK_LOAD(vkCmdBindShadersEXT)(commands, 5, stages, shaders);
  set_state_for_points();
  begin_rendering(target);
  uint32_t vertex = 0;
  for (const VkFormat format : {VK_FORMAT_R8_UINT, VK_FORMAT_R32_UINT, VK_FORMAT_R8_UINT}) {
    const VkVertexInputBindingDescription2EXT binding = {
        VK_TYPE(VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT), nullptr, 0, 4, VK_VERTEX_INPUT_RATE_VERTEX, 1};
    const VkVertexInputAttributeDescription2EXT attribute = {VK_TYPE(VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT), nullptr,
                                                             0, 0, format};
    VK_LOAD(vkCmdSetVertexInputEXT)(commands, 1, &binding, 1, &attribute);
    vkCmdDraw(commands, 1, 1, vertex++, 0);
  }
  vkCmdEndRendering(commands);
  EXPECT_THAT(download(target), ElementsAre(7, 0x0307, 7, 0));
}

TEST_F(Extensions, AShaderBinaryKeepsItsConstantsAndIsChecked) {
  constexpr VkShaderStageFlagBits kStage = VK_SHADER_STAGE_COMPUTE_BIT;
  const Layout one = layout({{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}});
  const Words spirv = spirv_of(kStage, R"(layout(constant_id = 2) const uint kValue = 0;
    layout(binding = 0) buffer B { uint result; }; void main() { result = kValue; })");
  const uint32_t value = 42;
  const VkSpecializationMapEntry entry = {2, 0, 4};
  const VkSpecializationInfo constants = {1, &entry, 4, &value};
  const VkPushConstantRange range = {VK_SHADER_STAGE_ALL, 0, 16};
  VkShaderCreateInfoEXT info = shader_info(kStage, spirv);
  info.setLayoutCount = info.pushConstantRangeCount = 1;
  info.pSetLayouts = &one.set_layout;
  info.pPushConstantRanges = &range;
  info.pSpecializationInfo = &constants;
  const VkShaderEXT original = shader(info);
  ASSERT_EQ(VK_LOAD(vkGetShaderBinaryDataEXT)(device, original, &info.codeSize, nullptr), VK_SUCCESS);
  std::vector<uint8_t> binary(info.codeSize);
  ASSERT_EQ(VK_LOAD(vkGetShaderBinaryDataEXT)(device, original, &info.codeSize, binary.data()), VK_SUCCESS);
  info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
  info.pCode = binary.data();
  info.pSpecializationInfo = nullptr;
  VkShaderEXT copy = shader(info);

  const TestBuffer result = buffer({0});
  write(one, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {result.handle, 0, VK_WHOLE_SIZE});
  VK_LOAD(vkCmdBindShadersEXT)(commands, 1, &kStage, &copy);
  vkCmdBindDescriptorSets(commands, kComputePoint, one.handle, 0, 1, &one.set, 0, nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_EQ(result.words[0], 42u);

  binary[binary.size() / 2] ^= 1;
  EXPECT_EQ(VK_LOAD(vkCreateShadersEXT)(device, 1, &info, nullptr, &copy), VK_INCOMPATIBLE_SHADER_BINARY_EXT);
  EXPECT_EQ(copy, nullptr);
}

TEST_F(Extensions, PrivateDataDiesWithItsObject) {
  const VkPrivateDataSlot slot = VK_MAKE(PrivateDataSlot, {VK_TYPE(PRIVATE_DATA_SLOT_CREATE_INFO)});
  const VkEventCreateInfo info = {VK_TYPE(EVENT_CREATE_INFO)};
  // The second event is likely to get the first one's handle.
  for (int round = 0; round < 2; ++round) {
    VkEvent event = VK_NULL_HANDLE;
    ASSERT_EQ(vkCreateEvent(device, &info, nullptr, &event), VK_SUCCESS);
    const auto handle = reinterpret_cast<uint64_t>(event);
    uint64_t before = 1, after = 0;
    vkGetPrivateData(device, VK_OBJECT_TYPE_EVENT, handle, slot, &before);
    ASSERT_EQ(vkSetPrivateData(device, VK_OBJECT_TYPE_EVENT, handle, slot, 77), VK_SUCCESS);
    vkGetPrivateData(device, VK_OBJECT_TYPE_EVENT, handle, slot, &after);
    EXPECT_EQ(before, 0u);
    EXPECT_EQ(after, 77u);
    vkDestroyEvent(device, event, nullptr);
  }
}

TEST_F(Extensions, ATemplateWithoutAStrideRepeatsItsDescriptor) {
  const TestBuffer first = buffer({1}), second = buffer({1});
  const Layout pair = layout({{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2, VK_SHADER_STAGE_ALL}});
  const VkDescriptorUpdateTemplateEntry entry = {0, 0, 2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0, 0};
  const VkDescriptorUpdateTemplate update =
      VK_MAKE(DescriptorUpdateTemplate, {VK_TYPE(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO), nullptr, 0, 1, &entry,
                                         VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET, pair.set_layout});
  const VkDescriptorBufferInfo infos[] = {{first.handle, 0, VK_WHOLE_SIZE}, {second.handle, 0, VK_WHOLE_SIZE}};
  vkUpdateDescriptorSetWithTemplate(device, pair.set, update, infos);
  bind_compute(pair, "layout(binding = 0) buffer B { uint word; } both[2]; void main() { both[1].word = 2; }");
  vkCmdBindDescriptorSets(commands, kComputePoint, pair.handle, 0, 1, &pair.set, 0, nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_EQ(first.words[0], 2u);
  EXPECT_EQ(second.words[0], 1u);
}

TEST_F(Extensions, AnEventTellsOfALostDevice) {
  const VkEvent event = VK_MAKE(Event, {VK_TYPE(EVENT_CREATE_INFO)});
  EXPECT_EQ(vkGetEventStatus(device, event), VK_EVENT_RESET);
  vkSetEvent(device, event);
  EXPECT_EQ(vkGetEventStatus(device, event), VK_EVENT_SET);
  vkCmdDispatch(commands, 1, 1, 1);  // It has no pipeline.
  ASSERT_EQ(finish(), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkGetEventStatus(device, event), VK_ERROR_DEVICE_LOST);
}

TEST_F(Extensions, NoImageHasAnUnknownTiling) {
  VkImageFormatProperties properties;
  EXPECT_EQ(vkGetPhysicalDeviceImageFormatProperties(physical, VK_FORMAT_R8_UNORM, VK_IMAGE_TYPE_2D,
                                                     VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
                                                     VK_IMAGE_USAGE_SAMPLED_BIT, 0, &properties),
            VK_ERROR_FORMAT_NOT_SUPPORTED);
}

class OlderProgram : public Extensions {
 protected:
  OlderProgram() {
    version = VK_API_VERSION_1_2;
    extensions.push_back(VK_KHR_DYNAMIC_RENDERING_EXTENSION_NAME);
  }
};

TEST_F(OlderProgram, FindsEveryCommandOfItsVersionAndNoLaterOne) {
  for (const char* name : {"vkQueueBindSparse", "vkGetDeviceGroupPeerMemoryFeatures", "vkCreateSamplerYcbcrConversion",
                           "vkGetBufferOpaqueCaptureAddress", "vkWaitSemaphores", "vkCmdBeginRenderingKHR"})
    EXPECT_NE(vkGetDeviceProcAddr(device, name), nullptr) << name;
  for (const char* name : {"vkCmdBeginRendering", "vkQueueSubmit2"})
    EXPECT_EQ(vkGetDeviceProcAddr(device, name), nullptr) << name;
}

// This needs a driver that keeps the state of fences, which RADV on the stand-in does not.
TEST_F(Extensions, AWaitingQueueHoldsUpNoOther) {
  if (!compute_queue) GTEST_SKIP() << "the driver has one family of queues";
  const VkSemaphoreTypeCreateInfo timeline = {VK_TYPE(SEMAPHORE_TYPE_CREATE_INFO), nullptr, VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphore semaphore = VK_MAKE(Semaphore, {VK_TYPE(SEMAPHORE_CREATE_INFO), &timeline});
  const VkFence fence = VK_MAKE(Fence, {VK_TYPE(FENCE_CREATE_INFO)});
  const VkSemaphoreSubmitInfo one = {VK_TYPE(SEMAPHORE_SUBMIT_INFO), nullptr, semaphore, 1,
                                     VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  const VkSubmitInfo2 wait = {
      .sType = VK_TYPE(SUBMIT_INFO_2), .waitSemaphoreInfoCount = 1, .pWaitSemaphoreInfos = &one};
  const VkSubmitInfo2 signal = {
      .sType = VK_TYPE(SUBMIT_INFO_2), .signalSemaphoreInfoCount = 1, .pSignalSemaphoreInfos = &one};
  ASSERT_EQ(vkQueueSubmit2(queue, 1, &wait, fence), VK_SUCCESS);
  EXPECT_EQ(vkGetFenceStatus(device, fence), VK_NOT_READY);
  ASSERT_EQ(vkQueueSubmit2(compute_queue, 1, &signal, VK_NULL_HANDLE), VK_SUCCESS);
  EXPECT_EQ(vkWaitForFences(device, 1, &fence, true, 10'000'000'000), VK_SUCCESS);
}

}  // namespace
}  // namespace kiln::vk
