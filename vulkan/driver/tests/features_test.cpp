// The shader features that test scripts cannot set up.
#include "vulkan/driver/tests/fixture.h"

namespace kiln::vk {
namespace {

using testing::ElementsAre;

class ShaderFeatures : public Driver {
 protected:
  uint64_t address(const TestBuffer& of) {
    const VkBufferDeviceAddressInfo info = {VK_TYPE(BUFFER_DEVICE_ADDRESS_INFO), nullptr, of.handle};
    return vkGetBufferDeviceAddress(device, &info);
  }
};

TEST_F(ShaderFeatures, FollowsBufferAddresses) {
  const TestBuffer nodes = buffer(Words(16)), sums = buffer(Words(5));
  // Node n holds 1 << n, and leads to the node before it.
  for (uint32_t n = 0; n < 4; ++n) {
    const uint64_t next = n == 0 ? 0 : address(nodes) + 16 * (n - 1);
    std::ranges::copy(Words{static_cast<uint32_t>(next), static_cast<uint32_t>(next >> 32), 1u << n},
                      &nodes.words[4 * n]);
  }
  const Layout pushed = layout({});
  bind_compute(pushed, R"(
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
    layout(local_size_x = 4) in;
    layout(buffer_reference) buffer Node;
    layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; uint value; };
    layout(buffer_reference, buffer_reference_align = 4) buffer Sums { uint total, each[]; };
    layout(push_constant) uniform Roots { Node first; Sums sums; };
    void main() {
      uint i = gl_LocalInvocationIndex, sum = 0;
      for (Node node = first + i; uint64_t(node) != 0; node = node.next) sum += node.value;
      sums.each[i] = sum + 100 * ((first + 3) - int(i)).value + 1000 * first.value;
      atomicAdd(sums.total, sum);
    })");
  const uint64_t roots[] = {address(nodes), address(sums)};
  vkCmdPushConstants(commands, pushed.handle, VK_SHADER_STAGE_ALL, 0, sizeof roots, roots);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_THAT(sums.contents(), ElementsAre(26, 1801, 1403, 1207, 1115));
}

TEST_F(ShaderFeatures, AddsUnsignedOffsetsToUniformAddresses) {
  constexpr uint32_t kDistance = 0xf0000000;
  // The words lie on both sides of what an instruction's own offset can reach.
  Words expected(2048);
  const TestBuffer records = buffer(expected);
  const Layout pushed = layout({});
  bind_compute(pushed, R"(
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
    layout(local_size_x = 2) in;
    layout(buffer_reference, buffer_reference_align = 4) buffer Record { uint words[1024]; };
    layout(push_constant) uniform Roots { uint64_t base; uint distance; };
    void main() {
      uint i = gl_LocalInvocationIndex;
      Record record = Record(base + uint64_t(distance + 4096 * i));
      record.words[510] = i + 1, record.words[511] = i + 2, record.words[512] = i + 3, record.words[513] = i + 4;
      atomicAdd(record.words[1], 7 + i);
      record.words[0] = record.words[511] * record.words[512];
    })");
  const uint64_t roots[] = {address(records) - kDistance, kDistance};
  vkCmdPushConstants(commands, pushed.handle, VK_SHADER_STAGE_ALL, 0, sizeof roots, roots);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  for (uint32_t i = 0; i < 2; ++i) {
    std::ranges::copy(Words{(i + 2) * (i + 3), 7 + i}, &expected[1024 * i]);
    std::ranges::copy(Words{i + 1, i + 2, i + 3, i + 4}, &expected[1024 * i + 510]);
  }
  EXPECT_EQ(records.contents(), expected);
}

TEST_F(ShaderFeatures, GivesTheAdvertisedSubgroupSize) {
  VkPhysicalDeviceSubgroupProperties subgroups = {VK_TYPE(PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)};
  VkPhysicalDeviceProperties2 properties = {VK_TYPE(PHYSICAL_DEVICE_PROPERTIES_2), &subgroups};
  vkGetPhysicalDeviceProperties2(physical, &properties);
  const TestBuffer size = buffer(Words(1));
  const Layout set = layout({{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}});
  write(set, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {size.handle, 0, VK_WHOLE_SIZE});
  bind_compute(set, R"(
    #extension GL_KHR_shader_subgroup_basic : require
    layout(binding = 0) buffer Out { uint size; };
    void main() { size = gl_SubgroupSize; })");
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, set.handle, 0, 1, &set.set, 0, nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_THAT(size.contents(), ElementsAre(subgroups.subgroupSize));
}

TEST_F(ShaderFeatures, GivesDrawParameters) {
  const TestImage target = image(VK_FORMAT_R32_UINT, kArea.extent);
  bind_graphics(layout({}),
                point_shader("", "gl_DrawID * 1000 + gl_BaseVertex * 100 + gl_BaseInstance * 10 + gl_InstanceIndex"),
                kFlatFragment);
  begin_rendering(target);
  vkCmdDrawIndirect(commands, buffer({1, 1, 0, 5, 2, 2, 2, 3}).handle, 0, 2, 16);
  vkCmdEndRendering(commands);
  EXPECT_THAT(download(target), ElementsAre(55, 0, 1234, 1234));
}

TEST_F(ShaderFeatures, DrawsEachViewAndReadsItsLayer) {
  const ImageOptions layered = {.type = VK_IMAGE_VIEW_TYPE_2D_ARRAY, .layers = 3};
  const TestImage first = image(VK_FORMAT_R32_UINT, kArea.extent, layered),
                  second = image(VK_FORMAT_R32_UINT, kArea.extent, layered);
  upload(second, Words(12, 9));
  const uint32_t masks[] = {0b101, 0b101};
  const VkRenderPassMultiviewCreateInfo multiview = {VK_TYPE(RENDER_PASS_MULTIVIEW_CREATE_INFO), nullptr, 2, masks};
  const VkRenderPass pass = two_subpasses(&multiview);
  const VkImageView views[] = {first.view, second.view};
  const VkFramebuffer framebuffer =
      VK_MAKE(Framebuffer, {VK_TYPE(FRAMEBUFFER_CREATE_INFO), nullptr, 0, pass, 2, views, 4, 1, 1});
  const Layout set = layout({{0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 1, VK_SHADER_STAGE_FRAGMENT_BIT}});
  write_image(set, 0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, {VK_NULL_HANDLE, first.view, kGeneral});

  const VkClearValue clears[] = {{.color = {.uint32 = {5}}}, {.color = {.uint32 = {6}}}};
  const VkRenderPassBeginInfo begin = {VK_TYPE(RENDER_PASS_BEGIN_INFO), nullptr, pass, framebuffer, kArea, 2, clears};
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  bind_graphics(set, point_shader("#extension GL_EXT_multiview : require\n", "40 + gl_ViewIndex"), kFlatFragment,
                {.pass = pass});
  vkCmdDraw(commands, 1, 1, 1, 0);
  vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
  bind_graphics(set, point_shader("", "0"), R"(
    layout(input_attachment_index = 0, binding = 0) uniform usubpassInput before;
    layout(location = 0) out uint color;
    void main() { color = subpassLoad(before).x + 100; })",
                {.pass = pass, .subpass = 1});
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, set.handle, 0, 1, &set.set, 0, nullptr);
  vkCmdDraw(commands, 2, 1, 0, 0);
  vkCmdEndRenderPass(commands);
  EXPECT_THAT(download(second), ElementsAre(105, 140, 6, 6, 9, 9, 9, 9, 105, 142, 6, 6));
}

TEST_F(ShaderFeatures, SamplesCubeArraysWithGradients) {
  // Each face of two cubes holds its layer's number, plus 100 at level 1.
  const TestImage cubes =
      image(VK_FORMAT_R32_UINT, {2, 2}, {.type = VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, .layers = 12, .levels = 2});
  for (uint32_t n = 0; n < 24; ++n) {
    const VkClearColorValue color = {.uint32 = {n / 12 * 100 + n % 12}};
    const VkImageSubresourceRange face = {VK_IMAGE_ASPECT_COLOR_BIT, n / 12, 1, n % 12, 1};
    vkCmdClearColorImage(commands, cubes.handle, kGeneral, &color, 1, &face);
  }
  barrier();
  const TestBuffer results = buffer(Words(20));
  const Layout set = layout({{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                             {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT}});
  const VkSampler sampler = VK_MAKE(Sampler, {.sType = VK_TYPE(SAMPLER_CREATE_INFO), .maxLod = 1});
  write(set, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {results.handle, 0, VK_WHOLE_SIZE});
  write_image(set, 1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, {sampler, cubes.view, kGeneral});
  bind_compute(set, R"(
    layout(local_size_x = 6) in;
    layout(binding = 0) buffer Out { uint rows[3][6], size, cube_count; };
    layout(binding = 1) uniform usamplerCubeArray cubes;
    void main() {
      uint face = gl_LocalInvocationIndex;
      vec3 direction = vec3(0.5), across = vec3(0);
      direction[face / 2] = face % 2 == 0 ? 4 : -4;
      across[(face / 2 + 1) % 3] = 4;  // One texel of level 0.
      rows[0][face] = textureGrad(cubes, vec4(direction, -3), across, vec3(0)).x;
      rows[1][face] = textureGrad(cubes, vec4(direction, 0.7), vec3(0), 2 * across).x;
      rows[2][face] = textureGrad(cubes, vec4(direction, 5), 3 * direction, across).x;
      size = textureSize(cubes, 1).x;
      cube_count = textureSize(cubes, 1).z;
    })");
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, set.handle, 0, 1, &set.set, 0, nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_EQ(finish(), VK_SUCCESS);
  EXPECT_EQ(results.contents(), Words({0, 1, 2, 3, 4, 5, 106, 107, 108, 109, 110, 111, 6, 7, 8, 9, 10, 11, 1, 2}));
}

}  // namespace
}  // namespace kiln::vk
