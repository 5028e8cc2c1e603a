// A device on the driver that VK_ICD_FILENAMES names, by default Kiln's, with a command buffer that is recording.
// The tests are plain Vulkan, so their expected values can be checked on another driver.
#pragma once

#include <gmock/gmock.h>
#include <vulkan/vulkan.h>

#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#define VK_TYPE(name) VK_STRUCTURE_TYPE_##name
#define VK_MAKE(Type, ...) make(vkCreate##Type, vkDestroy##Type, __VA_ARGS__)
#define VK_LOAD(name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))

namespace kiln::vk {

using Words = std::vector<uint32_t>;

struct TestBuffer {
  VkBuffer handle;
  std::span<uint32_t> words;
  Words contents() const { return {words.begin(), words.end()}; }
};

/// In the general layout.
struct TestImage {
  VkImage handle;
  VkImageView view;
  VkExtent3D extent;
  uint32_t layers;
};

struct ImageOptions {
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D;
  uint32_t layers = 1;
  uint32_t levels = 1;
  uint32_t depth = 1;  // More makes a 3D image.
  VkImageCreateFlags flags = 0;
  VkImageUsageFlags usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
};

struct Layout {
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout handle;
  VkDescriptorSet set;
};

struct GraphicsOptions {
  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  std::vector<VkDynamicState> dynamic;
  VkRenderPass pass = VK_NULL_HANDLE;
  uint32_t subpass = 0;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  std::function<void(VkGraphicsPipelineCreateInfo&)> edit;
};

inline constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
inline constexpr VkImageSubresourceLayers kFirstLayer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
/// Pipelines draw to one R32_UINT attachment of this size.
inline constexpr VkRect2D kArea = {{0, 0}, {4, 1}};

inline const std::string kFlatFragment =
    "layout(location = 0) flat in uint value; layout(location = 0) out uint color; void main() { color = value; }";

/// Draws vertex n as a point on pixel n.
inline std::string point_shader(const std::string& declarations, const std::string& value) {
  return declarations + "layout(location = 0) flat out uint value; void main() { gl_PointSize = 1; value = " + value +
         "; gl_Position = vec4(gl_VertexIndex * 0.5 - 0.75, 0, 0, 1); }";
}

Words spirv_of(VkShaderStageFlagBits stage, const std::string& glsl);

class Driver : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  template <class Info, class Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), auto destroy,
              const std::type_identity_t<Info>& info) {
    Handle handle = VK_NULL_HANDLE;
    EXPECT_EQ(create(device, &info, nullptr, &handle), VK_SUCCESS);
    defer([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }

  TestBuffer buffer(const Words& words);
  TestImage image(VkFormat format, VkExtent2D size, const ImageOptions& options = {});
  /// Clears two attachments of words. Each subpass writes one, and the second reads the first.
  VkRenderPass two_subpasses(const void* extension = nullptr);
  /// With 16 bytes of push constants.
  Layout layout(const std::vector<VkDescriptorSetLayoutBinding>& bindings);
  void write(const Layout& layout, uint32_t binding, VkDescriptorType type, const VkDescriptorBufferInfo& info);
  void write_image(const Layout& layout, uint32_t binding, VkDescriptorType type, const VkDescriptorImageInfo& info);
  VkResult try_compute(const Layout& layout, const std::string& glsl, VkPipeline& out,
                       VkPipelineCache cache = VK_NULL_HANDLE, VkPipelineCreateFlags flags = 0);
  void bind_compute(const Layout& layout, const std::string& glsl);
  void bind_graphics(const Layout& layout, const std::string& vertex, const std::string& fragment,
                     const GraphicsOptions& options = {});
  void begin_rendering(const TestImage& target);

  void barrier();
  void upload(const TestImage& to, const Words& texels);
  /// Submits what was recorded, and starts recording again.
  VkResult finish();
  /// Finishes, and gives the image's 32-bit texels.
  Words download(const TestImage& from);

  VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits stage, const std::string& glsl);

  /// Until the test ends.
  void defer(std::function<void()> work) {
    const std::scoped_lock lock(cleanup_mutex_);
    cleanup_.push_back(std::move(work));
  }

  // For SetUp().
  std::vector<const char*> extensions;
  void* more_features = nullptr;
  bool has_robust_buffers = true;
  uint32_t version = VK_API_VERSION_1_3;

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  VkQueue compute_queue = VK_NULL_HANDLE;  // Of the second family, if there is one.
  VkCommandBuffer commands = VK_NULL_HANDLE;

 private:
  void open_device();
  void begin_commands();
  VkDeviceMemory allocate(VkDeviceSize bytes);

  std::mutex cleanup_mutex_;
  std::vector<std::function<void()>> cleanup_;
};

}  // namespace kiln::vk
