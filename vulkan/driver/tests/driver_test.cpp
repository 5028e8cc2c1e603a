// The parts of the driver that test scripts do not reach.
#include <thread>

#include "vulkan/driver/simulation_ext.h"
#include "vulkan/driver/tests/fixture.h"

namespace kiln::vk {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;

constexpr VkDescriptorSetLayoutBinding binding(uint32_t number, VkDescriptorType type, uint32_t count = 1) {
  return {number, type, count, VK_SHADER_STAGE_COMPUTE_BIT};
}

const std::string kOutput = "layout(binding = 0) buffer Out { uint result[]; };";
const std::string kStoreGroup =
    kOutput + "void main() { result[gl_WorkGroupID.x] = gl_NumWorkGroups.x * 10 + gl_WorkGroupID.x; }";

TEST_F(Driver, RepeatsCapabilitiesInPromotedStructs) {
  VkPhysicalDeviceTimelineSemaphoreFeatures timeline = {VK_TYPE(PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES)};
  VkPhysicalDeviceFeatures2 features = {VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), &timeline};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  EXPECT_TRUE(timeline.timelineSemaphore);
  VkPhysicalDeviceMaintenance3Properties part = {VK_TYPE(PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)};
  VkPhysicalDeviceVulkan11Properties all = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES), &part};
  VkPhysicalDeviceProperties2 properties = {VK_TYPE(PHYSICAL_DEVICE_PROPERTIES_2), &all};
  vkGetPhysicalDeviceProperties2(physical, &properties);
  EXPECT_GE(part.maxMemoryAllocationSize, 1u << 30);
  EXPECT_EQ(part.maxMemoryAllocationSize, all.maxMemoryAllocationSize);
  EXPECT_EQ(part.maxPerSetDescriptors, all.maxPerSetDescriptors);
}

TEST_F(Driver, FillsUpdatesAndCopiesBuffers) {
  const TestBuffer from = buffer(Words(4)), to = buffer(Words(4));
  const uint32_t nine = 9;
  const VkBufferCopy region = {0, 4, 12};
  vkCmdFillBuffer(commands, from.handle, 4, VK_WHOLE_SIZE, 7);
  vkCmdUpdateBuffer(commands, from.handle, 0, 4, &nine);
  barrier();
  vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &region);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_THAT(to.contents(), ElementsAre(0, 9, 7, 7));
}

TEST_F(Driver, CopiesPartOfAnImage) {
  const TestImage from = image(VK_FORMAT_R32_UINT, {2, 2}), to = image(VK_FORMAT_R8G8B8A8_UNORM, {2, 2});
  upload(from, {1, 2, 3, 4});
  upload(to, {5, 6, 7, 8});
  const VkImageCopy column = {kFirstLayer, {1, 0, 0}, kFirstLayer, {0, 0, 0}, {1, 2, 1}};
  vkCmdCopyImage(commands, from.handle, kGeneral, to.handle, kGeneral, 1, &column);
  EXPECT_THAT(download(to), ElementsAre(2, 6, 4, 8));
}

TEST_F(Driver, BlitsWithMirroringFilteringAndConversion) {
  const TestImage from = image(VK_FORMAT_R8G8B8A8_UNORM, {2, 1}), to = image(VK_FORMAT_B8G8R8A8_UNORM, {4, 1});
  upload(from, {0, 200});
  const VkImageBlit mirrored = {kFirstLayer, {{0, 0, 0}, {2, 1, 1}}, kFirstLayer, {{4, 0, 0}, {0, 1, 1}}};
  vkCmdBlitImage(commands, from.handle, kGeneral, to.handle, kGeneral, 1, &mirrored, VK_FILTER_LINEAR);
  EXPECT_THAT(download(to), ElementsAre(200 << 16, 150 << 16, 50 << 16, 0));
  vkCmdBlitImage(commands, from.handle, kGeneral, to.handle, kGeneral, 1, &mirrored, VK_FILTER_NEAREST);
  EXPECT_THAT(download(to), ElementsAre(200 << 16, 200 << 16, 0, 0));
}

TEST_F(Driver, ClearsAndResolvesSamples) {
  const TestImage from = image(VK_FORMAT_R8G8B8A8_UNORM, {2, 1}, {.samples = VK_SAMPLE_COUNT_4_BIT}),
                  to = image(VK_FORMAT_R8G8B8A8_UNORM, {2, 1});
  const VkClearColorValue color = {{1, 0.2f, 0, 1}};
  const VkImageSubresourceRange all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                                       VK_REMAINING_ARRAY_LAYERS};
  const VkImageResolve region = {kFirstLayer, {}, kFirstLayer, {}, from.extent};
  vkCmdClearColorImage(commands, from.handle, kGeneral, &color, 1, &all);
  barrier();
  vkCmdResolveImage(commands, from.handle, kGeneral, to.handle, kGeneral, 1, &region);
  EXPECT_THAT(download(to), ElementsAre(0xff0033ff, 0xff0033ff));
}

TEST_F(Driver, SubmissionWaitsForALaterSignal) {
  const VkSemaphoreTypeCreateInfo type = {VK_TYPE(SEMAPHORE_TYPE_CREATE_INFO), nullptr, VK_SEMAPHORE_TYPE_TIMELINE, 1};
  const VkSemaphore semaphore = VK_MAKE(Semaphore, {VK_TYPE(SEMAPHORE_CREATE_INFO), &type});
  const VkFence fence = VK_MAKE(Fence, {VK_TYPE(FENCE_CREATE_INFO)});
  const TestBuffer out = buffer({0});
  vkCmdFillBuffer(commands, out.handle, 0, 4, 7);
  vkEndCommandBuffer(commands);
  const VkSemaphoreSubmitInfo wait = {VK_TYPE(SEMAPHORE_SUBMIT_INFO), nullptr, semaphore, 2,
                                      VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  const VkSemaphoreSubmitInfo signal = {VK_TYPE(SEMAPHORE_SUBMIT_INFO), nullptr, semaphore, 5,
                                        VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  const VkCommandBufferSubmitInfo work = {VK_TYPE(COMMAND_BUFFER_SUBMIT_INFO), nullptr, commands};
  const VkSubmitInfo2 submit = {VK_TYPE(SUBMIT_INFO_2), nullptr, 0, 1, &wait, 1, &work, 1, &signal};
  ASSERT_EQ(vkQueueSubmit2(queue, 1, &submit, fence), VK_SUCCESS);
  EXPECT_EQ(vkGetFenceStatus(device, fence), VK_NOT_READY);
  EXPECT_THAT(out.contents(), ElementsAre(0));

  const VkSemaphoreSignalInfo go = {VK_TYPE(SEMAPHORE_SIGNAL_INFO), nullptr, semaphore, 2};
  const std::jthread other([&] { vkSignalSemaphore(device, &go); });
  ASSERT_EQ(vkWaitForFences(device, 1, &fence, true, UINT64_MAX), VK_SUCCESS);
  uint64_t value = 0;
  vkGetSemaphoreCounterValue(device, semaphore, &value);
  EXPECT_EQ(value, 5u);
  EXPECT_THAT(out.contents(), ElementsAre(7));
}

TEST_F(Driver, DispatchesIndirectlyAndFromABase) {
  const Layout set = layout({binding(0, kStorage)});
  const TestBuffer out = buffer(Words(4));
  write(set, 0, kStorage, {out.handle, 0, VK_WHOLE_SIZE});
  VkPipeline pipeline = VK_NULL_HANDLE;
  ASSERT_EQ(try_compute(set, kStoreGroup, pipeline, VK_NULL_HANDLE, VK_PIPELINE_CREATE_DISPATCH_BASE_BIT), VK_SUCCESS);
  vkCmdBindPipeline(commands, kCompute, pipeline);
  vkCmdBindDescriptorSets(commands, kCompute, set.handle, 0, 1, &set.set, 0, nullptr);
  vkCmdDispatchIndirect(commands, buffer({9, 2, 1, 1}).handle, 4);
  vkCmdDispatchBase(commands, 3, 0, 0, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_THAT(out.contents(), ElementsAre(20, 21, 0, 13));
}

TEST_F(Driver, TemplatesCopiesDynamicOffsetsAndPushConstantsReachTheShader) {
  constexpr VkDescriptorType kDynamic = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
  const std::vector bindings = {binding(0, kStorage), binding(2, kDynamic), binding(3, kDynamic)};
  const Layout first = layout(bindings), second = layout(bindings);
  const TestBuffer out = buffer(Words(3)), in = buffer({1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0});
  write(second, 0, kStorage, {out.handle, 0, VK_WHOLE_SIZE});
  // Both the template's entry and the copy run on from binding 2 into binding 3.
  const VkDescriptorBufferInfo infos[] = {{in.handle, 0, 16}, {in.handle, 16, 16}};
  const VkDescriptorUpdateTemplateEntry entry = {2, 0, 2, kDynamic, 0, sizeof infos[0]};
  const auto update =
      VK_MAKE(DescriptorUpdateTemplate,
              {VK_TYPE(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO), nullptr, 0, 1, &entry, {}, first.set_layout});
  vkUpdateDescriptorSetWithTemplate(device, first.set, update, infos);
  const VkCopyDescriptorSet copy = {VK_TYPE(COPY_DESCRIPTOR_SET), nullptr, first.set, 2, 0, second.set, 2, 0, 2};
  vkUpdateDescriptorSets(device, 0, nullptr, 1, &copy);

  bind_compute(second,
               kOutput + R"(layout(binding = 2) uniform A { uint a; }; layout(binding = 3) uniform B { uint b; };
      layout(push_constant) uniform C { uint unused, c; }; void main() { result[0] = a; result[1] = b; result[2] = c; })");
  const uint32_t offsets[] = {32, 0}, pushed = 77;
  vkCmdBindDescriptorSets(commands, kCompute, second.handle, 0, 1, &second.set, 2, offsets);
  vkCmdPushConstants(commands, second.handle, VK_SHADER_STAGE_ALL, 4, 4, &pushed);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_THAT(out.contents(), ElementsAre(3, 2, 77));
}

TEST_F(Driver, DrawsIndexedIndirectInstancesWithDynamicState) {
  const TestImage target = image(VK_FORMAT_R32_UINT, kArea.extent);
  const VkQueryPool queries =
      VK_MAKE(QueryPool, {VK_TYPE(QUERY_POOL_CREATE_INFO), nullptr, 0, VK_QUERY_TYPE_OCCLUSION, 1});
  vkResetQueryPool(device, queries, 0, 1);
  bind_graphics(layout({}), point_shader("layout(location = 0) in uint per_instance;", "per_instance + gl_DrawID"),
                kFlatFragment,
                {.bindings = {{3, 4, VK_VERTEX_INPUT_RATE_INSTANCE}},
                 .attributes = {{0, 3, VK_FORMAT_R32_UINT, 0}},
                 .dynamic = {VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE}});
  const VkBuffer instances = buffer({100, 0, 200, 0, 300, 0}).handle;
  const VkDeviceSize offset = 0, stride = 8;
  const VkRect2D scissor = {{0, 0}, {3, 1}};
  vkCmdBindVertexBuffers2(commands, 3, 1, &instances, &offset, nullptr, &stride);
  vkCmdBindIndexBuffer(commands, buffer({0, 1, 2}).handle, 0, VK_INDEX_TYPE_UINT32);
  vkCmdSetScissor(commands, 0, 1, &scissor);
  begin_rendering(target);
  vkCmdBeginQuery(commands, queries, 0, VK_QUERY_CONTROL_PRECISE_BIT);
  // Vertex 0 as instances 0 and 1; vertices 2 and 3 as instance 2; and a draw beyond the count.
  const TestBuffer draws = buffer({1, 2, 0, 0, 0, 2, 1, 1, 1, 2, 3, 1, 0, 0, 0});
  vkCmdDrawIndexedIndirectCount(commands, draws.handle, 0, buffer({2}).handle, 0, 3, 20);
  vkCmdEndQuery(commands, queries, 0);
  vkCmdEndRendering(commands);
  EXPECT_THAT(download(target), ElementsAre(200, 0, 301, 0));
  uint32_t samples = 0;
  EXPECT_EQ(vkGetQueryPoolResults(device, queries, 0, 1, 4, &samples, 4, VK_QUERY_RESULT_WAIT_BIT), VK_SUCCESS);
  EXPECT_EQ(samples, 3u);
}

TEST_F(Driver, SubpassReadsTheOneBefore) {
  const TestImage first = image(VK_FORMAT_R32_UINT, kArea.extent), second = image(VK_FORMAT_R32_UINT, kArea.extent);
  const VkRenderPass pass = two_subpasses();
  const VkImageView views[] = {first.view, second.view};
  const VkFramebuffer framebuffer =
      VK_MAKE(Framebuffer, {VK_TYPE(FRAMEBUFFER_CREATE_INFO), nullptr, 0, pass, 2, views, 4, 1, 1});
  const Layout set = layout({{0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 1, VK_SHADER_STAGE_FRAGMENT_BIT}});
  write_image(set, 0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, {VK_NULL_HANDLE, first.view, kGeneral});

  const VkClearValue clears[] = {{.color = {.uint32 = {5}}}, {.color = {.uint32 = {6}}}};
  const VkRenderPassBeginInfo begin = {VK_TYPE(RENDER_PASS_BEGIN_INFO), nullptr, pass, framebuffer, kArea, 2, clears};
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  bind_graphics(set, point_shader("", "40"), kFlatFragment, {.pass = pass});
  vkCmdDraw(commands, 1, 1, 1, 0);
  const VkClearAttachment clear = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color = {.uint32 = {8}}}};
  const VkClearRect third_pixel = {{{2, 0}, {1, 1}}, 0, 1};
  vkCmdClearAttachments(commands, 1, &clear, 1, &third_pixel);
  vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
  bind_graphics(set, point_shader("", "0"),
                R"(layout(input_attachment_index = 0, binding = 0) uniform usubpassInput before;
      layout(location = 0) out uint color; void main() { color = 2 * subpassLoad(before).x; })",
                {.pass = pass, .subpass = 1});
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, set.handle, 0, 1, &set.set, 0, nullptr);
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdEndRenderPass(commands);
  EXPECT_THAT(download(second), ElementsAre(10, 80, 16, 6));
}

/// What other drivers need not do.
class KilnDriver : public Driver {
 protected:
  KilnDriver() { extensions = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME}; }

  VkResult try_device(const VkPhysicalDeviceFeatures& features) {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queues = {
        .sType = VK_TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_TYPE(DEVICE_CREATE_INFO),
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queues,
                                     .pEnabledFeatures = &features};
    VkDevice other = VK_NULL_HANDLE;
    const VkResult result = vkCreateDevice(physical, &info, nullptr, &other);
    vkDestroyDevice(other, nullptr);
    return result;
  }
};

TEST_F(KilnDriver, RefusesAFeatureThatItLacks) {
  EXPECT_EQ(try_device({.depthClamp = true}), VK_SUCCESS);
  EXPECT_EQ(try_device({.sparseBinding = true}), VK_ERROR_FEATURE_NOT_PRESENT);
}

// A storage image has no FMASK descriptor, so loading through one shows what code without the FMASK fetch would read.
TEST_F(KilnDriver, OnlyTheFmaskLeadsToTheRightSample) {
  const TestImage target = image(VK_FORMAT_R32_UINT, kArea.extent, {.samples = VK_SAMPLE_COUNT_4_BIT});
  bind_graphics(layout({}), point_shader("", "0"),
                "layout(location = 0) out uint color; void main() { color = 10 + gl_SampleID; }",
                {.samples = VK_SAMPLE_COUNT_4_BIT});
  begin_rendering(target);
  vkCmdDraw(commands, 4, 1, 0, 0);
  vkCmdEndRendering(commands);
  barrier();

  const TestBuffer out = buffer(Words(8));
  constexpr VkDescriptorType kSampled = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, kRaw = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  const Layout set = layout({binding(0, kStorage), binding(1, kSampled), binding(2, kRaw)});
  write(set, 0, kStorage, {out.handle, 0, VK_WHOLE_SIZE});
  write_image(set, 1, kSampled, {VK_NULL_HANDLE, target.view, kGeneral});
  write_image(set, 2, kRaw, {VK_NULL_HANDLE, target.view, kGeneral});
  bind_compute(set, "#extension GL_EXT_samplerless_texture_functions : require\n" + kOutput + R"(
    layout(binding = 1) uniform utexture2DMS sampled;
    layout(binding = 2, r32ui) uniform uimage2DMS raw;
    void main() {
      int i = int(gl_WorkGroupID.x);
      result[i] = texelFetch(sampled, ivec2(2, 0), i).x;
      result[4 + i] = imageLoad(raw, ivec2(2, 0), i).x;
    })");
  vkCmdBindDescriptorSets(commands, kCompute, set.handle, 0, 1, &set.set, 0, nullptr);
  vkCmdDispatch(commands, 4, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_THAT(out.contents(), ElementsAre(10, 11, 12, 13, 13, 10, 11, 12));
}

TEST_F(KilnDriver, RefusesUnknownOptions) {
  setenv("KILN_OPTIONS", "--no-such-option", true);
  EXPECT_EQ(try_device({}), VK_ERROR_INITIALIZATION_FAILED);
  unsetenv("KILN_OPTIONS");
}

TEST_F(KilnDriver, DescribesExecutables) {
  VkPipelineExecutableInfoKHR which = {VK_TYPE(PIPELINE_EXECUTABLE_INFO_KHR)};
  ASSERT_EQ(try_compute(layout({binding(0, kStorage)}), kStoreGroup, which.pipeline), VK_SUCCESS);
  const VkPipelineInfoKHR info = {VK_TYPE(PIPELINE_INFO_KHR), nullptr, which.pipeline};
  uint32_t count = 1;
  VkPipelineExecutablePropertiesKHR executable = {VK_TYPE(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
  ASSERT_EQ(VK_LOAD(vkGetPipelineExecutablePropertiesKHR)(device, &info, &count, &executable), VK_SUCCESS);
  EXPECT_STREQ(executable.name, "Compute Shader");
  EXPECT_EQ(executable.stages, VK_SHADER_STAGE_COMPUTE_BIT);

  VkPipelineExecutableStatisticKHR statistic = {VK_TYPE(PIPELINE_EXECUTABLE_STATISTIC_KHR)};
  ASSERT_EQ(VK_LOAD(vkGetPipelineExecutableStatisticsKHR)(device, &which, &count, &statistic), VK_INCOMPLETE);
  EXPECT_STREQ(statistic.name, "SGPRs");
  EXPECT_GT(statistic.value.u64, 0u);

  std::string text(1 << 16, '\0');
  VkPipelineExecutableInternalRepresentationKHR assembly = {
      .sType = VK_TYPE(PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR), .dataSize = text.size(), .pData = text.data()};
  ASSERT_EQ(VK_LOAD(vkGetPipelineExecutableInternalRepresentationsKHR)(device, &which, &count, &assembly), VK_SUCCESS);
  EXPECT_THAT(text.c_str(), HasSubstr("s_endpgm"));
}

TEST_F(KilnDriver, CacheDataServesTheSamePipelineUnlessDamaged) {
  const Layout set = layout({binding(0, kStorage)});
  const VkPipelineCache cache = VK_MAKE(PipelineCache, {VK_TYPE(PIPELINE_CACHE_CREATE_INFO)});
  VkPipeline pipeline = VK_NULL_HANDLE;
  ASSERT_EQ(try_compute(set, kStoreGroup, pipeline, cache), VK_SUCCESS);
  size_t size = 0;
  vkGetPipelineCacheData(device, cache, &size, nullptr);
  std::string data(size, '\0');
  ASSERT_EQ(vkGetPipelineCacheData(device, cache, &size, data.data()), VK_SUCCESS);
  EXPECT_THAT(data, HasSubstr("_amdgpu_cs_main"));

  const auto from_data = [&](const std::string& glsl) {
    const VkPipelineCache loaded =
        VK_MAKE(PipelineCache, {VK_TYPE(PIPELINE_CACHE_CREATE_INFO), nullptr, 0, data.size(), data.data()});
    return try_compute(set, glsl, pipeline, loaded, VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT);
  };
  EXPECT_EQ(from_data(kStoreGroup), VK_SUCCESS);
  EXPECT_EQ(from_data("void main() {}"), VK_PIPELINE_COMPILE_REQUIRED);
  data[size / 2] ^= 1;
  EXPECT_EQ(from_data(kStoreGroup), VK_PIPELINE_COMPILE_REQUIRED);
  data.resize(size / 2);
  EXPECT_EQ(from_data(kStoreGroup), VK_PIPELINE_COMPILE_REQUIRED);
}

TEST_F(KilnDriver, ThreadsShareADeviceAndACache) {
  const Layout set = layout({binding(0, kStorage)});
  const VkPipelineCache cache = VK_MAKE(PipelineCache, {VK_TYPE(PIPELINE_CACHE_CREATE_INFO)});
  const auto create_all = [&](VkPipelineCreateFlags flags) {
    for (const char* value : {"1", "2", "3"}) {
      VkPipeline pipeline = VK_NULL_HANDLE;
      const std::string glsl = kOutput + "void main() { result[0] = " + value + "; }";
      EXPECT_EQ(try_compute(set, glsl, pipeline, cache, flags), VK_SUCCESS);
      size_t size = 0;
      EXPECT_EQ(vkGetPipelineCacheData(device, cache, &size, nullptr), VK_SUCCESS);
    }
  };
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread([&] { create_all(0); });
  threads.clear();
  create_all(VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT);
}

class UnwrittenDescriptor : public KilnDriver,
                            public testing::WithParamInterface<std::pair<VkDescriptorType, const char*>> {};

TEST_P(UnwrittenDescriptor, FaultsOnlyIfItIsUsed) {
  const VkSimulationOptionsKILN options = {.quiet = true};
  VK_LOAD(vkSetSimulationOptionsKILN)(device, &options);
  const auto [type, declaration] = GetParam();
  const TestBuffer out = buffer({0, 0});
  const Layout set = layout({binding(0, kStorage), binding(1, type)});
  write(set, 0, kStorage, {out.handle, 0, VK_WHOLE_SIZE});
  bind_compute(set, kOutput + declaration + "void main() { if (result[0] != 0) result[1] = read(); }");
  vkCmdBindDescriptorSets(commands, kCompute, set.handle, 0, 1, &set.set, 0, nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  vkCmdFillBuffer(commands, out.handle, 0, 4, 1);
  barrier();
  vkCmdDispatch(commands, 1, 1, 1);
  EXPECT_EQ(finish(), VK_ERROR_DEVICE_LOST);
  EXPECT_THAT(out.contents(), ElementsAre(1, 0));  // The first dispatch has run.
  VkSimulationReportKILN report;
  VK_LOAD(vkGetSimulationReportKILN)(device, &report);
  EXPECT_THAT(report.pError, HasSubstr("0xdead00000000 are not mapped"));
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, UnwrittenDescriptor,
    testing::Values(
        std::pair{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                  "layout(binding = 1) uniform U { uint u; }; uint read() { return u; }"},
        std::pair{kStorage, "layout(binding = 1) buffer B { uint b; }; uint read() { return b; }"},
        std::pair{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                  "layout(binding = 1, r32ui) uniform uimage2D i; uint read() { return imageLoad(i, ivec2(0)).x; }"}));

TEST_F(KilnDriver, FaultLosesTheDeviceAndNamesTheInstruction) {
  const VkSimulationOptionsKILN options = {.quiet = true};
  VK_LOAD(vkSetSimulationOptionsKILN)(device, &options);
  bind_compute(layout({binding(0, kStorage)}), kStoreGroup);
  vkCmdDispatch(commands, 1, 1, 1);  // With no set bound.
  EXPECT_EQ(finish(), VK_ERROR_DEVICE_LOST);
  VkSimulationReportKILN report;
  VK_LOAD(vkGetSimulationReportKILN)(device, &report);
  EXPECT_THAT(report.pError, HasSubstr("s_load_dwordx4"));
  EXPECT_GT(report.executedInstructions, 0u);
  EXPECT_EQ(vkDeviceWaitIdle(device), VK_ERROR_DEVICE_LOST);
}

}  // namespace
}  // namespace kiln::vk
