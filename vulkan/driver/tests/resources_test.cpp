// Formats, views and samplers that test scripts cannot set up.
#include <bit>

#include "vulkan/driver/tests/fixture.h"

namespace kiln::vk {
namespace {

using testing::ElementsAre;

class Resources : public Driver {
 protected:
  Resources() {
    extensions = {VK_EXT_IMAGE_2D_VIEW_OF_3D_EXTENSION_NAME, VK_EXT_IMAGE_VIEW_MIN_LOD_EXTENSION_NAME};
    more_features = &slices_;
  }

  VkImageView view(const TestImage& of, VkFormat format, VkImageSubresourceRange part, const void* next = nullptr) {
    part.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT;
    return VK_MAKE(ImageView,
                   {VK_TYPE(IMAGE_VIEW_CREATE_INFO), next, 0, of.handle, VK_IMAGE_VIEW_TYPE_2D, format, {}, part});
  }

  /// The word that `expression` gives, in which `t` is the view.
  uint32_t read(VkImageView from, const std::string& type, const std::string& expression,
                VkSamplerCreateInfo filter = {}) {
    const TestBuffer result = buffer({0});
    const Layout both = layout({{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_ALL},
                                {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}});
    filter.sType = VK_TYPE(SAMPLER_CREATE_INFO);
    filter.maxLod = VK_LOD_CLAMP_NONE;
    write_image(both, 0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, {VK_MAKE(Sampler, filter), from, kGeneral});
    write(both, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {result.handle, 0, VK_WHOLE_SIZE});
    bind_compute(both, "layout(binding = 0) uniform " + type + " t; layout(binding = 1) buffer B { uint result; };" +
                           "void main() { result = " + expression + "; }");
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, both.handle, 0, 1, &both.set, 0, nullptr);
    vkCmdDispatch(commands, 1, 1, 1);
    EXPECT_EQ(finish(), VK_SUCCESS);
    return result.words[0];
  }

  void fill_level(const TestImage& to, uint32_t level, VkExtent2D size, const Words& words) {
    const VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
                                      .imageExtent = {size.width, size.height, 1}};
    vkCmdCopyBufferToImage(commands, buffer(words).handle, to.handle, kGeneral, 1, &region);
    barrier();
  }

 private:
  VkPhysicalDeviceImageViewMinLodFeaturesEXT min_lod_ = {VK_TYPE(PHYSICAL_DEVICE_IMAGE_VIEW_MIN_LOD_FEATURES_EXT),
                                                         nullptr, true};
  VkPhysicalDeviceImage2DViewOf3DFeaturesEXT slices_ = {VK_TYPE(PHYSICAL_DEVICE_IMAGE_2D_VIEW_OF_3D_FEATURES_EXT),
                                                        &min_lod_, true, true};
};

TEST_F(Resources, SamplesViewsAndBlitsALevelOfCompressedBlocks) {
  constexpr VkImageCreateFlags kFlags =
      VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT;
  const TestImage blocks = image(VK_FORMAT_BC1_RGB_UNORM_BLOCK, {12, 10}, {.levels = 2, .flags = kFlags, .usage = 0});
  // Level 1 has 6 by 5 texels, in blocks of red, green, blue and white.
  fill_level(blocks, 1, {6, 5}, {0xf800, 0, 0x07e0, 0, 0x001f, 0, 0xffff, 0});
  EXPECT_EQ(read(blocks.view, "sampler2D", "packUnorm4x8(texelFetch(t, ivec2(3, 4), 1))"), 0xffff0000);
  const VkImageView raw = view(blocks, VK_FORMAT_R32G32_UINT, {0, 1, 1, 0, 1});
  EXPECT_EQ(read(raw, "usampler2D", "texelFetch(t, ivec2(1, 0), 0).x + (textureSize(t, 0).y << 16)"), 0x207e0u);

  const TestImage plain = image(VK_FORMAT_R8G8B8A8_UNORM, {2, 1});
  const VkImageBlit blit = {{VK_IMAGE_ASPECT_COLOR_BIT, 1, 0, 1}, {{3, 4, 0}, {5, 5, 1}}, kFirstLayer, {{}, {2, 1, 1}}};
  vkCmdBlitImage(commands, blocks.handle, kGeneral, plain.handle, kGeneral, 1, &blit, VK_FILTER_NEAREST);
  EXPECT_THAT(download(plain), ElementsAre(0xffff0000, 0xffffffff));

  const TestImage words = image(VK_FORMAT_R32G32_UINT, {1, 1});
  const VkImageCopy copy = {blit.srcSubresource, {4, 0, 0}, kFirstLayer, {}, {2, 4, 1}};
  vkCmdCopyImage(commands, blocks.handle, kGeneral, words.handle, kGeneral, 1, &copy);
  barrier();
  EXPECT_EQ(read(words.view, "usampler2D", "texelFetch(t, ivec2(0), 0).x"), 0x07e0u);
}

TEST_F(Resources, ViewsASliceOfAVolume) {
  const TestImage volume = image(
      VK_FORMAT_R32_UINT, {2, 1},
      {.type = VK_IMAGE_VIEW_TYPE_3D, .depth = 3, .flags = VK_IMAGE_CREATE_2D_VIEW_COMPATIBLE_BIT_EXT, .usage = 0});
  upload(volume, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(read(view(volume, VK_FORMAT_R32_UINT, {0, 0, 1, 2, 1}), "usampler2D", "texelFetch(t, ivec2(1, 0), 0).x"),
            6u);
}

TEST_F(Resources, AViewLimitsTheLevelOfDetail) {
  const TestImage levels = image(VK_FORMAT_R32_UINT, {4, 1}, {.levels = 3});
  fill_level(levels, 1, {2, 1}, {7, 7});
  fill_level(levels, 2, {1, 1}, {9});
  const VkImageViewMinLodCreateInfoEXT least = {VK_TYPE(IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT), nullptr, 2};
  EXPECT_EQ(
      read(view(levels, VK_FORMAT_R32_UINT, {0, 1, 2, 0, 1}, &least), "usampler2D", "textureLod(t, vec2(0), 0).x"), 9u);
}

TEST_F(Resources, ASamplerTakesTheGreatestOrFiltersAnisotropically) {
  const TestImage levels = image(VK_FORMAT_R8G8B8A8_UNORM, {4, 1}, {.levels = 3});
  fill_level(levels, 0, {4, 1}, {10, 30, 20, 20});
  fill_level(levels, 2, {1, 1}, {99});
  const VkSamplerReductionModeCreateInfo greatest = {VK_TYPE(SAMPLER_REDUCTION_MODE_CREATE_INFO), nullptr,
                                                     VK_SAMPLER_REDUCTION_MODE_MAX};
  EXPECT_EQ(read(levels.view, "sampler2D", "packUnorm4x8(textureLod(t, vec2(0.25, 0.5), 0))",
                 {.pNext = &greatest, .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR}),
            30u);
  const std::string stretched = "packUnorm4x8(textureGrad(t, vec2(0.5), vec2(1, 0), vec2(0, 1)))";
  EXPECT_EQ(read(levels.view, "sampler2D", stretched), 99u);
  EXPECT_EQ(read(levels.view, "sampler2D", stretched, {.anisotropyEnable = true, .maxAnisotropy = 4}), 20u);
}

TEST_F(Resources, PackedFormatsHaveTheirChannelsInOrder) {
  const std::pair<VkFormat, uint32_t> cases[] = {{VK_FORMAT_R4G4_UNORM_PACK8, 0xff004433},
                                                 {VK_FORMAT_A4R4G4B4_UNORM_PACK16, 0x11443322},
                                                 {VK_FORMAT_A4B4G4R4_UNORM_PACK16, 0x11223344}};
  for (const auto& [format, expected] : cases) {
    const TestImage packed = image(format, {1, 1}, {.usage = 0});
    upload(packed, {0x1234});
    EXPECT_EQ(read(packed.view, "sampler2D", "packUnorm4x8(texelFetch(t, ivec2(0), 0))"), expected) << format;
  }
}

TEST_F(Resources, FloatImagesTakeAtomics) {
  VkFormatProperties properties;
  vkGetPhysicalDeviceFormatProperties(physical, VK_FORMAT_R32_SFLOAT, &properties);
  ASSERT_TRUE(properties.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT);
  const TestImage floats = image(VK_FORMAT_R32_SFLOAT, {2, 1}, {.usage = VK_IMAGE_USAGE_STORAGE_BIT});
  upload(floats, {std::bit_cast<uint32_t>(2.0f), 0});
  const Layout one = layout({{0, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_ALL}});
  write_image(one, 0, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, {VK_NULL_HANDLE, floats.view, kGeneral});
  bind_compute(one, R"(layout(binding = 0, r32f) uniform image2D t;
    void main() { imageStore(t, ivec2(1, 0), vec4(imageAtomicExchange(t, ivec2(0), 1.0))); })");
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, one.handle, 0, 1, &one.set, 0, nullptr);
  vkCmdDispatch(commands, 1, 1, 1);
  EXPECT_THAT(download(floats), ElementsAre(0x3f800000, 0x40000000));
}

}  // namespace
}  // namespace kiln::vk
