#include "cli/fossilize/robustness.h"

#include <vulkan/vulkan_core.h>

#include <algorithm>

#include "ir/diagnostic.h"

namespace kiln::cli::fossilize {
namespace {

enum : uint32_t { kRobustBuffers = 1, kRobustBuffers2 = 2, kRobustImages = 4, kNullDescriptors = 8 };
constexpr uint32_t kEveryFeature = kRobustBuffers | kRobustBuffers2 | kRobustImages | kNullDescriptors;

uint32_t read_features(const Node& info) {
  const auto bit_of = [](const std::optional<Node>& structure, const char* key, uint32_t bit) {
    const std::optional<Node> feature = structure ? structure->find(key) : std::nullopt;
    return feature && feature->flag() ? bit : 0;
  };
  const auto second = info.extension(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
  const auto images = info.extension(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES);
  return bit_of(info, "robustBufferAccess", kRobustBuffers) | bit_of(second, "robustBufferAccess2", kRobustBuffers2) |
         bit_of(second, "robustImageAccess2", kRobustImages) | bit_of(images, "robustImageAccess", kRobustImages) |
         bit_of(second, "nullDescriptor", kNullDescriptors);
}

uint32_t read_device(const Archive& archive, const Entry& entry) {
  // Fossilize copies the program's name byte for byte, also from a Windows code page, but JSON must be UTF-8.
  std::string text = archive.payload(entry);
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte >= 0x80; }, '?');
  return read_features(Node::parse(text, entry)["physicalDeviceFeatures"]);
}

}  // namespace

DeviceFeatures::DeviceFeatures(const Archive& archive) {
  std::map<Hash, uint32_t> devices;
  for (const auto& [hash, entry] : archive.entries(Tag::Application))
    of_all_ |= devices[hash] = read_device(archive, entry);
  if (devices.empty()) of_all_ = kEveryFeature;
  if (std::ranges::any_of(devices, [&](const auto& device) { return device.second != of_all_; }))
    read_links(archive, devices);
}

void DeviceFeatures::read_links(const Archive& archive, const std::map<Hash, uint32_t>& devices) {
  try {
    for (const auto& [hash, entry] : archive.entries(Tag::ApplicationLink)) {
      const Node link = Node::parse(archive.payload(entry), entry)["link"];
      const uint32_t tag = link["tag"].number();
      if (tag != static_cast<uint32_t>(Tag::GraphicsPipeline) && tag != static_cast<uint32_t>(Tag::ComputePipeline))
        continue;
      const auto device = devices.find(link["application"].hash());
      of_pipeline_[link["hash"].hash()] |= device != devices.end() ? device->second : kEveryFeature;
    }
  } catch (const Error&) {
    of_pipeline_.clear();  // The damaged link may be any pipeline's. Code with every feature is right for all.
  }
}

void DeviceFeatures::apply(const Entry& pipeline, PipelineState& state) const {
  const auto linked = of_pipeline_.find(pipeline.hash);
  const uint32_t features = linked != of_pipeline_.end() ? linked->second : of_all_;
  state.robust_buffer_access = (features & kRobustBuffers) != 0;
  state.robust_buffer_access2 = (features & kRobustBuffers2) != 0;
  state.robust_image_access = (features & kRobustImages) != 0;
  state.null_descriptors = (features & kNullDescriptors) != 0;
}

void add_requested_robustness(const Node& info, PipelineState& state) {
  const std::optional<Node> request = info.extension(VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT);
  if (!request) return;
  for (const char* key : {"storageBuffers", "uniformBuffers", "vertexInputs"}) {
    const uint32_t behavior = (*request)[key].number();
    state.robust_buffer_access |= behavior >= VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT;
    state.robust_buffer_access2 |= behavior >= VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2_EXT;
  }
  state.robust_image_access |=
      (*request)["images"].number() >= VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_EXT;
}

}  // namespace kiln::cli::fossilize
