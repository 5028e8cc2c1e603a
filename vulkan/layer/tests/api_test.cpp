// What programs do with Vulkan and test scripts cannot. layer_test.py runs these on RADV, with the layer.
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "vulkan/driver/tests/fixture.h"

namespace kiln::vk {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
constexpr VkShaderStageFlags kAll = VK_SHADER_STAGE_ALL;
/// A flag that the layer does not know, and that changes nothing.
constexpr VkPipelineCreateFlags kForRadv = VK_PIPELINE_CREATE_NO_PROTECTED_ACCESS_BIT_EXT;
const std::string kOutput = "layout(binding = 0) buffer Out { uint result[]; };";
const std::string kAttributes = "layout(location = 0) in uint a; layout(location = 1) in uint b;";

/// The reason in the log for a pipeline that has Kiln's code.
const std::string kKilns = std::getenv("KILN_LAYER_BAKED") != nullptr ? "baked" : "compiled";

class Layer : public Driver {
 protected:
  void SetUp() override {
    ASSERT_NE(std::getenv("KILN_LAYER_LOG"), nullptr);
    log_ = std::getenv("KILN_LAYER_LOG");
    std::ofstream{log_}.close();
    extensions.push_back(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
    extensions.push_back(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
    Driver::SetUp();
    output = buffer(Words(4));
    plain = layout({{0, kStorage, 1, kAll}});
    write(plain, 0, kStorage, {output.handle, 0, VK_WHOLE_SIZE});
  }

  std::vector<nlohmann::json> entries() const {
    std::vector<nlohmann::json> found;
    std::ifstream file(log_);
    for (std::string line; std::getline(file, line);) found.push_back(nlohmann::json::parse(line));
    return found;
  }

  std::vector<std::string> reasons() const {
    std::vector<std::string> found;
    for (const nlohmann::json& entry : entries()) found.push_back(entry.at("reason"));
    return found;
  }

  VkPipelineLayout join(const std::vector<VkDescriptorSetLayout>& sets, uint32_t push_bytes) {
    const VkPushConstantRange range = {kAll, 0, push_bytes};
    return VK_MAKE(PipelineLayout, {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO), nullptr, 0,
                                    static_cast<uint32_t>(sets.size()), sets.data(), 1, &range});
  }

  Words dispatch(const Layout& with) {
    vkCmdBindDescriptorSets(commands, kCompute, with.handle, 0, 1, &with.set, 0, nullptr);
    vkCmdDispatch(commands, 1, 1, 1);
    return results();
  }

  Words results() {
    EXPECT_EQ(finish(), VK_SUCCESS);
    return output.contents();
  }

  /// Four points, with the pipeline that is bound.
  Words draw(uint32_t first_instance = 0) {
    const TestImage target = image(VK_FORMAT_R32_UINT, kArea.extent);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, plain.handle, 0, 1, &plain.set, 0, nullptr);
    begin_rendering(target);
    vkCmdDraw(commands, 4, 1, 0, first_instance);
    vkCmdEndRendering(commands);
    return download(target);
  }

  void bind_vertices(uint32_t binding, const Words& words, VkDeviceSize stride) {
    const TestBuffer source = buffer(words);
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers2(commands, binding, 1, &source.handle, &offset, nullptr, &stride);
  }

  void draws_from_bindings_in_any_order() {
    bind_graphics(plain, point_shader(kAttributes, "a + b"), kFlatFragment,
                  {.bindings = {{5, 0, VK_VERTEX_INPUT_RATE_VERTEX}, {2, 0, VK_VERTEX_INPUT_RATE_INSTANCE}},
                   .attributes = {{0, 5, VK_FORMAT_R32_UINT, 4}, {1, 2, VK_FORMAT_R32_UINT, 0}},
                   .dynamic = {VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE}});
    bind_vertices(5, {0, 1, 0, 2, 0, 3, 0, 4}, 8);
    bind_vertices(2, {100, 200}, 4);
    EXPECT_THAT(draw(1), ElementsAre(201, 202, 203, 204));
    EXPECT_THAT(reasons(), ElementsAre(kKilns));
  }

  VkComputePipelineCreateInfo storing(uint32_t value, VkPipelineCreateFlags flags = 0) {
    const std::string glsl = kOutput + "void main() { result[0] = " + std::to_string(value) + "; }";
    return {VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO), nullptr, flags, stage(VK_SHADER_STAGE_COMPUTE_BIT, glsl),
            plain.handle};
  }

  uint32_t run_and_destroy(VkPipeline pipeline) {
    vkCmdBindPipeline(commands, kCompute, pipeline);
    const uint32_t value = dispatch(plain)[0];
    vkDestroyPipeline(device, pipeline, nullptr);
    return value;
  }

  TestBuffer output{};
  Layout plain{};

 private:
  std::string log_;
};

TEST_F(Layer, ReadsAnInlineUniformBlockFromItsSet) {
  constexpr VkDescriptorType kInline = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  const Layout with = layout({{0, kStorage, 1, kAll}, {1, kInline, 32, kAll}});
  write(with, 0, kStorage, {output.handle, 0, VK_WHOLE_SIZE});
  const Words words = {1, 20, 30, 40, 50, 60, 70, 80};
  const VkWriteDescriptorSetInlineUniformBlock data = {VK_TYPE(WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK), nullptr, 32,
                                                       words.data()};
  const VkWriteDescriptorSet update = {VK_TYPE(WRITE_DESCRIPTOR_SET), &data, with.set, 1, 0, 32, kInline};
  vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
  bind_compute(with, kOutput + R"(
      layout(binding = 1) uniform Block { uvec4 rows[2]; };
      void main() { for (uint n = 0; n < 4; ++n) result[n] = rows[0][n] + rows[rows[0].x + gl_LocalInvocationID.x][n]; })");
  EXPECT_THAT(dispatch(with), ElementsAre(51, 80, 100, 120));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, FindsDynamicBuffersOfSeveralSetsBesidePushConstants) {
  constexpr VkDescriptorType kDynamic = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
  const Layout second = layout({{7, kDynamic, 1, kAll}, {3, kDynamic, 1, kAll}});
  const Layout third = layout({{0, kDynamic, 1, kAll}});
  const TestBuffer source = buffer({1, 0, 0, 0, 20, 0, 0, 0, 300, 0, 0, 0});
  for (const auto& [set, binding] : {std::pair(second, 3), {second, 7}, {third, 0}})
    write(set, binding, kDynamic, {source.handle, 0, 16});
  const Layout all = {.handle = join({plain.set_layout, second.set_layout, third.set_layout}, 20), .set = plain.set};
  bind_compute(all, kOutput + R"(
      layout(set = 1, binding = 3) buffer A { uint a; };
      layout(set = 1, binding = 7) buffer B { uint b; };
      layout(set = 2, binding = 0) buffer C { uint c; };
      layout(push_constant) uniform P { uint p[5]; };
      void main() { result[0] = a; result[1] = b; result[2] = c; result[3] = p[a + 2] + p[4]; })");
  const Words push = {0, 0, 0, 40, 5};
  vkCmdPushConstants(commands, all.handle, kAll, 0, 20, push.data());
  const VkDescriptorSet sets[] = {second.set, third.set};
  const Words offsets = {0, 32, 16};
  vkCmdBindDescriptorSets(commands, kCompute, all.handle, 1, 2, sets, 3, offsets.data());
  EXPECT_THAT(dispatch(all), ElementsAre(1, 300, 20, 45));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, ReachesMoreSetsAndPushWordsThanThereAreUserSgprs) {
  constexpr uint32_t kSets = 20;
  const Layout all = {.handle = join(std::vector(kSets, plain.set_layout), 256), .set = plain.set};
  std::string glsl = kOutput + "layout(push_constant) uniform P { uint p[64]; };";
  std::string body;
  Words push(64);
  for (uint32_t n = 1; n < kSets; ++n) {
    const std::string number = std::to_string(n);
    const Layout set = layout({{0, kStorage, 1, kAll}});
    write(set, 0, kStorage, {buffer({1U << n}).handle, 0, VK_WHOLE_SIZE});
    vkCmdBindDescriptorSets(commands, kCompute, all.handle, n, 1, &set.set, 0, nullptr);
    glsl += "layout(set = " + number + ", binding = 0) buffer B" + number + " { uint b" + number + "; };";
    body += "result[0] |= b" + number + "; result[1] |= p[3 * " + number + "];";
    push[size_t{3} * n] = 1U << n;
  }
  bind_compute(all, glsl + "void main() {" + body + "}");
  vkCmdPushConstants(commands, all.handle, kAll, 0, 256, push.data());
  EXPECT_THAT(dispatch(all), ElementsAre(0xffffe, 0xffffe, 0, 0));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, ReadsPushedDescriptors) {
  const VkDescriptorSetLayoutBinding binding = {4, kStorage, 1, kAll};
  const VkDescriptorSetLayout pushed =
      VK_MAKE(DescriptorSetLayout, {VK_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), nullptr,
                                    VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 1, &binding});
  const Layout all = {.handle = join({plain.set_layout, pushed}, 16), .set = plain.set};
  bind_compute(all, kOutput + "layout(set = 1, binding = 4) buffer A { uint a; }; void main() { result[0] = a; }");
  const VkDescriptorBufferInfo source = {buffer({77}).handle, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet update = {
      VK_TYPE(WRITE_DESCRIPTOR_SET), nullptr, nullptr, 4, 0, 1, kStorage, nullptr, &source};
  VK_LOAD(vkCmdPushDescriptorSetKHR)(commands, kCompute, all.handle, 1, 1, &update);
  EXPECT_EQ(dispatch(all)[0], 77U);
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, GetsOneGroupCountOfDirectAndIndirectDispatches) {
  bind_compute(plain, kOutput + "void main() { atomicAdd(result[0], gl_NumWorkGroups.y); }");
  vkCmdBindDescriptorSets(commands, kCompute, plain.handle, 0, 1, &plain.set, 0, nullptr);
  vkCmdDispatch(commands, 1, 2, 3);
  barrier();
  vkCmdDispatchIndirect(commands, buffer({2, 5, 1}).handle, 0);
  EXPECT_EQ(results()[0], 6U * 2 + 10 * 5);
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, CompilesImmutableSamplersInUnlessAnArraysDiffer) {
  constexpr VkDescriptorType kCombined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  const VkSampler clamps =
      VK_MAKE(Sampler, {.sType = VK_TYPE(SAMPLER_CREATE_INFO), .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE});
  const VkSampler repeats = VK_MAKE(Sampler, {VK_TYPE(SAMPLER_CREATE_INFO)});
  const VkSampler samplers[] = {clamps, clamps, repeats};
  constexpr VkDescriptorType kSampler = VK_DESCRIPTOR_TYPE_SAMPLER;
  const Layout all = layout({{0, kStorage, 1, kAll},
                             {1, kCombined, 1, kAll, samplers},
                             {2, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, kAll},
                             {3, kSampler, 2, kAll, samplers},
                             {4, kSampler, 3, kAll, samplers}});
  const TestImage texture = image(VK_FORMAT_R32_UINT, {2, 1});
  upload(texture, {8, 9});
  write(all, 0, kStorage, {output.handle, 0, VK_WHOLE_SIZE});
  write_image(all, 1, kCombined, {VK_NULL_HANDLE, texture.view, kGeneral});
  write_image(all, 2, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, {VK_NULL_HANDLE, texture.view, kGeneral});
  const std::string declarations = "#extension GL_EXT_nonuniform_qualifier : require\n" + kOutput + R"(
      layout(binding = 1) uniform usampler2D both;
      layout(binding = 2) uniform utexture2D t;
      layout(binding = 3) uniform sampler alike[2];
      layout(binding = 4) uniform sampler different[3];
      const vec2 kOutside = vec2(1.25, 0.5);
  )";
  bind_compute(all, declarations + R"(layout(local_size_x = 2) in; void main() {
      uint n = gl_LocalInvocationIndex;
      result[n] = texture(nonuniformEXT(usampler2D(t, alike[nonuniformEXT(n)])), kOutside).x;
      if (n == 0) result[2] = texture(both, kOutside).x + 10 * textureGather(both, kOutside).x; })");
  dispatch(all);
  bind_compute(all, declarations + "void main() { result[3] = texture(usampler2D(t, different[2]), kOutside).x; }");
  EXPECT_THAT(dispatch(all), ElementsAre(9, 9, 99, 8));
  EXPECT_THAT(reasons(), ElementsAre(kKilns, HasSubstr(kKilns == "baked" ? "no baked file" : "immutable samplers")));
}

TEST_F(Layer, AnswersForStatisticsWithKilns) {
  const VkComputePipelineCreateInfo info = storing(6, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
  VkPipelineExecutableInfoKHR executable = {VK_TYPE(PIPELINE_EXECUTABLE_INFO_KHR)};
  ASSERT_EQ(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &executable.pipeline), VK_SUCCESS);
  uint32_t count = 64;
  std::vector<VkPipelineExecutableStatisticKHR> statistics(count, {VK_TYPE(PIPELINE_EXECUTABLE_STATISTIC_KHR)});
  ASSERT_EQ(VK_LOAD(vkGetPipelineExecutableStatisticsKHR)(device, &executable, &count, statistics.data()), VK_SUCCESS);
  const auto size =
      std::ranges::find(statistics, std::string_view("Code size"), &VkPipelineExecutableStatisticKHR::name);
  ASSERT_NE(size, statistics.end());
  EXPECT_EQ(size->value.u64, entries().at(0).at("kiln").at(0).at("code_bytes"));
  EXPECT_EQ(run_and_destroy(executable.pipeline), 6U);
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, GivesEachStageItsOwnSpecializationConstants) {
  const std::string constants = R"(
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      layout(constant_id = 0) const int16_t kSmall = int16_t(0);
      layout(constant_id = 1) const bool kFlag = true;
      layout(constant_id = 2) const uint64_t kLarge = 0;
      uint sum() { uint64_t large = kLarge; return int(kSmall) + (kFlag ? 1000 : 0) + uint(large >> 32); }
  )";
  const VkSpecializationMapEntry entries[] = {{0, 0, 2}, {1, 4, 4}, {2, 8, 8}};
  const uint32_t data[2][4] = {{0xfffe, 0, 0, 50}, {3, 1, 0, 0}};
  const VkSpecializationInfo values[] = {{3, entries, 16, data[0]}, {3, entries, 16, data[1]}};
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  const auto specialize = [&](VkGraphicsPipelineCreateInfo& info) {
    stages.assign(info.pStages, info.pStages + 2);
    for (size_t n = 0; n < 2; ++n) stages[n].pSpecializationInfo = &values[n];
    info.pStages = stages.data();
  };
  bind_graphics(plain, point_shader(constants, "sum()"),
                constants +
                    "layout(location = 0) flat in uint value; layout(location = 0) out uint color;"
                    "void main() { color = value << 16 | sum(); }",
                {.edit = specialize});
  EXPECT_THAT(draw(), Each(48 << 16 | 1003));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, FetchesRobustlyFromBindingsInAnyOrder) { draws_from_bindings_in_any_order(); }

TEST_F(Layer, RunsAVertexShaderWithNoFragmentShader) {
  bind_graphics(plain, point_shader(kOutput, "result[gl_VertexIndex] = 5 + gl_VertexIndex"), kFlatFragment,
                {.edit = [](VkGraphicsPipelineCreateInfo& info) { info.stageCount = 1; }});
  draw();
  EXPECT_THAT(output.contents(), ElementsAre(5, 6, 7, 8));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, GivesPointCoordinatesAndPrimitiveIdsBesideOtherInputs) {
  bind_graphics(plain, point_shader("", "gl_VertexIndex"),
                "layout(location = 0) flat in uint value; layout(location = 0) out uint color;"
                "void main() { color = value + uint(20 * gl_PointCoord.x + 0.5) + 100 * gl_PrimitiveID; }");
  EXPECT_THAT(draw(), ElementsAre(10, 111, 212, 313));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, FollowsADynamicTopology) {
  const VkPipelineInputAssemblyStateCreateInfo triangles = {.sType = VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                            .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  bind_graphics(plain, point_shader("", "gl_VertexIndex + 1"), kFlatFragment,
                {.dynamic = {VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY},
                 .edit = [&](VkGraphicsPipelineCreateInfo& info) { info.pInputAssemblyState = &triangles; }});
  vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_POINT_LIST);
  EXPECT_THAT(draw(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, KeepsTheOrderOfAMixedBatchAndGivesFeedback) {
  VkPipelineCreationFeedback feedback = {};
  const VkPipelineCreationFeedbackCreateInfo asked = {VK_TYPE(PIPELINE_CREATION_FEEDBACK_CREATE_INFO), nullptr,
                                                      &feedback};
  std::array infos = {storing(1), storing(2, kForRadv), storing(3)};
  infos[2].pNext = &asked;
  std::array<VkPipeline, 3> made{};
  ASSERT_EQ(vkCreateComputePipelines(device, VK_NULL_HANDLE, 3, infos.data(), nullptr, made.data()), VK_SUCCESS);
  for (uint32_t n = 0; n < 3; ++n) EXPECT_EQ(run_and_destroy(made[n]), n + 1);
  EXPECT_THAT(reasons(), ElementsAre(kKilns, HasSubstr("create flags"), kKilns));
  EXPECT_EQ(feedback.flags, VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT);
}

TEST_F(Layer, CreatesNothingAfterAnEarlyReturn) {
  constexpr VkPipelineCreateFlags kFails = kForRadv | VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
                                           VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
  const std::array infos = {storing(1), storing(2, kFails), storing(3)};
  std::array<VkPipeline, 3> made{};
  EXPECT_EQ(vkCreateComputePipelines(device, VK_NULL_HANDLE, 3, infos.data(), nullptr, made.data()),
            VK_PIPELINE_COMPILE_REQUIRED);
  ASSERT_THAT(made, ElementsAre(testing::NotNull(), nullptr, nullptr));
  EXPECT_EQ(run_and_destroy(made[0]), 1U);
}

TEST_F(Layer, PutsOnlyRadvsCodeIntoTheProgramsCache) {
  const VkPipelineCache cache = VK_MAKE(PipelineCache, {VK_TYPE(PIPELINE_CACHE_CREATE_INFO)});
  const auto size_after = [&](const VkComputePipelineCreateInfo& info) {
    VkPipeline pipeline = VK_NULL_HANDLE;
    EXPECT_EQ(vkCreateComputePipelines(device, cache, 1, &info, nullptr, &pipeline), VK_SUCCESS);
    vkDestroyPipeline(device, pipeline, nullptr);
    size_t size = 0;
    vkGetPipelineCacheData(device, cache, &size, nullptr);
    return size;
  };
  const size_t with_kilns = size_after(storing(1));
  EXPECT_LE(with_kilns, sizeof(VkPipelineCacheHeaderVersionOne) + sizeof(uint32_t));
  EXPECT_GT(size_after(storing(1, kForRadv)), with_kilns);
}

TEST_F(Layer, ServesManyThreads) {
  std::vector<VkComputePipelineCreateInfo> infos;
  for (uint32_t n = 0; n < 32; ++n) infos.push_back(storing(n / 2));
  std::vector<VkPipeline> made(infos.size());
  std::vector<std::jthread> threads;
  for (size_t n = 0; n < infos.size(); ++n)
    threads.emplace_back([&, n] { vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &infos[n], nullptr, &made[n]); });
  threads.clear();
  for (uint32_t n = 0; n < made.size(); ++n) EXPECT_EQ(run_and_destroy(made[n]), n / 2);
  EXPECT_EQ(reasons(), std::vector(infos.size(), kKilns));
}

TEST_F(Layer, ServesAProgramOfVulkan10) {
  const VkInstanceCreateInfo instance_info = {VK_TYPE(INSTANCE_CREATE_INFO)};
  VkInstance old_instance = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateInstance(&instance_info, nullptr, &old_instance), VK_SUCCESS);
  uint32_t one = 1;
  VkPhysicalDevice old_physical = VK_NULL_HANDLE;
  vkEnumeratePhysicalDevices(old_instance, &one, &old_physical);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {VK_TYPE(DEVICE_QUEUE_CREATE_INFO), nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo device_info = {VK_TYPE(DEVICE_CREATE_INFO), nullptr, 0, 1, &queues};
  VkDevice old_device = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateDevice(old_physical, &device_info, nullptr, &old_device), VK_SUCCESS);

  const Words spirv = spirv_of(VK_SHADER_STAGE_COMPUTE_BIT, "void main() {}");
  const VkShaderModuleCreateInfo code = {VK_TYPE(SHADER_MODULE_CREATE_INFO), nullptr, 0, 4 * spirv.size(),
                                         spirv.data()};
  const VkPipelineLayoutCreateInfo empty = {VK_TYPE(PIPELINE_LAYOUT_CREATE_INFO)};
  VkComputePipelineCreateInfo info = {
      VK_TYPE(COMPUTE_PIPELINE_CREATE_INFO),
      nullptr,
      0,
      {VK_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), &code, 0, VK_SHADER_STAGE_COMPUTE_BIT, VK_NULL_HANDLE, "main"}};
  vkCreatePipelineLayout(old_device, &empty, nullptr, &info.layout);
  VkPipeline pipeline = VK_NULL_HANDLE;
  EXPECT_EQ(vkCreateComputePipelines(old_device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), VK_SUCCESS);
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
  vkDestroyPipeline(old_device, pipeline, nullptr);
  vkDestroyPipelineLayout(old_device, info.layout, nullptr);
  vkDestroyDevice(old_device, nullptr);
  vkDestroyInstance(old_instance, nullptr);
}

TEST_F(Layer, LeavesStateThatNeedsAPrologOrAnEpilogToRadv) {
  const VkPipelineRenderingCreateInfo two_views = {VK_TYPE(PIPELINE_RENDERING_CREATE_INFO), nullptr, 3};
  const VkGraphicsPipelineLibraryCreateInfoEXT part = {VK_TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), nullptr,
                                                       VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT};
  const VkPipelineCompilerControlCreateInfoAMD unknown = {VK_TYPE(PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD)};
  const std::string vertex = point_shader("", "1");
  for (const VkDynamicState state : {VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT})
    bind_graphics(plain, vertex, kFlatFragment, {.dynamic = {state}});
  for (const void* chain : std::initializer_list<const void*>{&two_views, &unknown})
    bind_graphics(plain, vertex, kFlatFragment,
                  {.edit = [&](VkGraphicsPipelineCreateInfo& info) { info.pNext = chain; }});

  const VkPipelineVertexInputStateCreateInfo input = {VK_TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {VK_TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO)};
  const VkGraphicsPipelineCreateInfo info = {
      VK_TYPE(GRAPHICS_PIPELINE_CREATE_INFO), &part, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, 0, nullptr, &input, &assembly};
  VkPipeline library = VK_NULL_HANDLE;
  EXPECT_EQ(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &library), VK_SUCCESS);
  vkDestroyPipeline(device, library, nullptr);
  EXPECT_THAT(reasons(), ElementsAre(HasSubstr("is dynamic"), HasSubstr("is dynamic"), HasSubstr("several views"),
                                     HasSubstr("extension structure"), HasSubstr("is a library")));
}

class LayerWithoutRobustness : public Layer {
 protected:
  LayerWithoutRobustness() { has_robust_buffers = false; }
};

TEST_F(LayerWithoutRobustness, FetchesFromBindingsInAnyOrder) { draws_from_bindings_in_any_order(); }

TEST_F(LayerWithoutRobustness, StopsAtAnAttributeThatIsPartlyOutsideIfThePipelineAsks) {
  VkPipelineRobustnessCreateInfoEXT robustness = {
      .sType = VK_TYPE(PIPELINE_ROBUSTNESS_CREATE_INFO_EXT),
      .vertexInputs = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT};
  const auto ask = [&](VkGraphicsPipelineCreateInfo& info) {
    robustness.pNext = std::exchange(info.pNext, &robustness);
  };
  bind_graphics(plain, point_shader(kAttributes, "a + b"), kFlatFragment,
                {.bindings = {{0, 8, VK_VERTEX_INPUT_RATE_VERTEX}},
                 .attributes = {{0, 0, VK_FORMAT_R32_UINT, 0}, {1, 0, VK_FORMAT_R32_UINT, 4}},
                 .edit = ask});
  const TestBuffer source = buffer({1, 10, 2, 20, 3, 30, 4, 40});
  const VkDeviceSize offset = 0;
  const VkDeviceSize size = 20;
  vkCmdBindVertexBuffers2(commands, 0, 1, &source.handle, &offset, &size, nullptr);
  EXPECT_THAT(draw(), ElementsAre(11, 22, 3, 0));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

/// Mesa has written its disk cache by the time that the instance is destroyed, which kiln-cts does not wait for.
class WithDiskCache : public Layer {
 protected:
  WithDiskCache() {
    if (const char* folder = std::getenv("KILN_TEST_CACHE")) {
      setenv("MESA_SHADER_CACHE_DIR", folder, 1);
      setenv("MESA_SHADER_CACHE_DISABLE", "false", 1);
    }
  }
};

TEST_F(WithDiskCache, StoresTheRightValue) {
  bind_compute(plain, kOutput + "void main() { result[0] = 0x12345678; }");
  EXPECT_EQ(dispatch(plain)[0], 0x12345678U);
}

class LayerWithRobustness2 : public Layer {
 protected:
  LayerWithRobustness2() {
    extensions = {VK_EXT_ROBUSTNESS_2_EXTENSION_NAME};
    more_features = &features_;
  }

 private:
  VkPhysicalDeviceRobustness2FeaturesEXT features_ = {VK_TYPE(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT), nullptr,
                                                      VK_TRUE, VK_TRUE, VK_TRUE};
};

TEST_F(LayerWithRobustness2, ReadsZerosOnlyOutsideABuffer) {
  const Layout with = layout({{0, kStorage, 1, kAll}, {1, kStorage, 1, kAll}});
  write(with, 0, kStorage, {output.handle, 0, VK_WHOLE_SIZE});
  write(with, 1, kStorage, {buffer({5, 6, 7, 8}).handle, 0, 8});
  bind_compute(with, kOutput + R"(
      layout(binding = 1) readonly buffer In { uint source[]; };
      void main() { for (uint n = 0; n < 4; ++n) result[n] = 10 + source[gl_GlobalInvocationID.x - 1 + n]; })");
  EXPECT_THAT(dispatch(with), ElementsAre(10, 15, 16, 10));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(LayerWithRobustness2, AnswersQueriesOfNullDescriptorsWithZero) {
  constexpr VkDescriptorType kSampled = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
  const Layout with = layout({{0, kStorage, 1, kAll}, {1, kStorage, 1, kAll}, {2, kSampled, 1, kAll}});
  write(with, 0, kStorage, {output.handle, 0, VK_WHOLE_SIZE});
  write(with, 1, kStorage, {VK_NULL_HANDLE, 0, VK_WHOLE_SIZE});
  const VkDescriptorImageInfo none = {};
  const VkWriteDescriptorSet update = {VK_TYPE(WRITE_DESCRIPTOR_SET), nullptr, with.set, 2, 0, 1, kSampled, &none};
  vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
  bind_compute(with, "#extension GL_EXT_samplerless_texture_functions : require\n" + kOutput + R"(
      layout(binding = 1) readonly buffer In { uint source[]; };
      layout(binding = 2) uniform utexture2D t;
      void main() {
        result[0] = 1 + source.length() + source[0];
        result[1] = 2 + textureSize(t, 0).x + textureSize(t, 0).y;
        result[2] = 3 + textureQueryLevels(t);
        result[3] = 4 + texelFetch(t, ivec2(0), 0).x;
      })");
  EXPECT_THAT(dispatch(with), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(LayerWithRobustness2, FetchesZerosFromANullVertexBuffer) {
  bind_graphics(plain, point_shader(kAttributes, "a + b + 1"), kFlatFragment,
                {.bindings = {{0, 4, VK_VERTEX_INPUT_RATE_VERTEX}, {1, 4, VK_VERTEX_INPUT_RATE_VERTEX}},
                 .attributes = {{0, 0, VK_FORMAT_R32_UINT, 0}, {1, 1, VK_FORMAT_R16_UINT, 0}}});
  const VkBuffer sources[] = {buffer({10, 20, 30}).handle, VK_NULL_HANDLE};
  const VkDeviceSize offsets[] = {0, 0};
  vkCmdBindVertexBuffers(commands, 0, 2, sources, offsets);
  EXPECT_THAT(draw(), ElementsAre(11, 21, 31, 1));
  EXPECT_THAT(reasons(), ElementsAre(kKilns));
}

TEST_F(Layer, LeavesStorageImagesToRadvWhereViewsMayBeSliced) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  if (std::string_view(properties.deviceName).ends_with("VEGA10)")) GTEST_SKIP() << "Vega has no sliced views";
  TearDown();
  extensions = {"VK_EXT_image_sliced_view_of_3d"};
  ASSERT_NO_FATAL_FAILURE(SetUp());
  bind_compute(plain, kOutput + "void main() { result[0] = 4; }");
  EXPECT_EQ(dispatch(plain)[0], 4U);
  const Layout with = layout({{0, kStorage, 1, kAll}, {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, kAll}});
  bind_compute(with, kOutput + R"(
      layout(binding = 1, r32ui) uniform uimage3D volume;
      void main() { result[0] = imageSize(volume).z; })");
  EXPECT_THAT(reasons(), ElementsAre(kKilns, HasSubstr("sliced views")));
}

}  // namespace
}  // namespace kiln::vk
