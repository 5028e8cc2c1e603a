// A pipeline's layout, descriptor sets and push constants.
#include "cts/run/bindings.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

/// Every device has this many. A shader may declare more constants than its script gives values for.
constexpr size_t kGuaranteedPushBytes = 128;

bool is_dynamic(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

bool is_writable(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

VkDescriptorBindingFlags flags_of(const Device& device, const Binding& binding) {
  if (std::ranges::none_of(binding.elements, &Descriptor::is_stale)) return 0;
  if (binding.type != VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER && binding.type != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER)
    bad_input("only a uniform or storage buffer can be STALE");
  if (!device.capabilities().features.v12.descriptorBindingPartiallyBound)
    unsupported("the feature descriptorBindingPartiallyBound");
  return VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
}

/// A buffer that lives only while a descriptor of it is written.
class PassingBuffer {
 public:
  PassingBuffer(VkDevice device, VkDeviceSize size) : device_(device) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = size,
                                  .usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    check(vkCreateBuffer(device, &info, nullptr, &buffer_), "creating a buffer");
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer_, &needs);
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                          static_cast<uint32_t>(std::countr_zero(needs.memoryTypeBits))};
    check(vkAllocateMemory(device, &allocation, nullptr, &memory_), "allocating memory");
    check(vkBindBufferMemory(device, buffer_, memory_, 0), "binding memory");
  }
  PassingBuffer(const PassingBuffer&) = delete;
  PassingBuffer& operator=(const PassingBuffer&) = delete;
  ~PassingBuffer() {
    vkDestroyBuffer(device_, buffer_, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
  }

  [[nodiscard]] VkBuffer handle() const { return buffer_; }

 private:
  VkDevice device_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
};

}  // namespace

Bindings::Bindings(Device& device, Resources& resources, const Script& script, const Pipeline& pipeline)
    : device_(device), resources_(resources), script_(script), pipeline_(pipeline) {
  for (const auto& [stage, use] : pipeline.stages) stages_ |= stage;
  if (pipeline.push_constants) {
    push_constants_.resize(
        std::max((script.buffers[*pipeline.push_constants].size() + 3) / 4 * 4, kGuaranteedPushBytes));
    if (push_constants_.size() > device.capabilities().core.properties.limits.maxPushConstantsSize) {
      unsupported(fmt::format("a block of {} bytes of push constants", push_constants_.size()));
    }
  }
  const std::vector<VkDescriptorSetLayout> set_layouts = create_set_layouts();
  const VkPushConstantRange range{stages_, 0, static_cast<uint32_t>(push_constants_.size())};
  layout_ = device.create("creating a pipeline layout", vkCreatePipelineLayout, vkDestroyPipelineLayout,
                          {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0,
                           static_cast<uint32_t>(set_layouts.size()), set_layouts.data(), range.size != 0, &range});
  if (!set_layouts.empty()) allocate_sets(set_layouts);
  for (const auto& [slot, binding] : pipeline.bindings) {
    for (uint32_t i = 0; i < binding.elements.size(); ++i) write_descriptor(slot, i, binding.type, binding.elements[i]);
  }
}

std::vector<VkDescriptorSetLayout> Bindings::create_set_layouts() {
  struct Set {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorBindingFlags> flags;
  };
  std::vector<Set> sets;
  for (const auto& [slot, binding] : pipeline_.bindings) {
    if (slot.set >= device_.capabilities().core.properties.limits.maxBoundDescriptorSets) {
      unsupported(fmt::format("descriptor set {}", slot.set));
    }
    sets.resize(slot.set + 1);
    const auto count = static_cast<uint32_t>(binding.elements.size());
    sets.back().bindings.push_back({slot.binding, binding.type, count, stages_});
    sets.back().flags.push_back(flags_of(device_, binding));
  }
  std::vector<VkDescriptorSetLayout> layouts;
  for (const Set& set : sets) {
    const auto count = static_cast<uint32_t>(set.bindings.size());
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flags{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count, set.flags.data()};
    layouts.push_back(
        device_.create("creating a set layout", vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                       {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &flags, 0, count, set.bindings.data()}));
  }
  return layouts;
}

void Bindings::allocate_sets(std::span<const VkDescriptorSetLayout> layouts) {
  std::vector<VkDescriptorPoolSize> sizes;
  for (const auto& [slot, binding] : pipeline_.bindings) {
    sizes.push_back({binding.type, static_cast<uint32_t>(binding.elements.size())});
  }
  const auto count = static_cast<uint32_t>(layouts.size());
  VkDescriptorPool pool = device_.create("creating a descriptor pool", vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                         {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, count,
                                          static_cast<uint32_t>(sizes.size()), sizes.data()});
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, count,
                                         layouts.data()};
  sets_.resize(count);
  check(vkAllocateDescriptorSets(device_.handle(), &info, sets_.data()), "allocating descriptor sets");
}

VkDescriptorBufferInfo Bindings::buffer_range(const Descriptor& descriptor) const {
  const Buffer& source = script_.buffers[*descriptor.buffer];
  const VkDeviceSize start = descriptor.offset + descriptor.dynamic_offset;
  const bool is_whole = descriptor.range == VK_WHOLE_SIZE;
  if (start + (is_whole ? 1 : descriptor.range) > source.size()) {
    bad_input(fmt::format("a binding reaches past the {} bytes of '{}'", source.size(), source.name));
  }
  return {resources_.buffer(*descriptor.buffer), descriptor.offset,
          is_whole ? source.size() - start : descriptor.range};
}

void Bindings::write_descriptor(Slot slot, uint32_t index, VkDescriptorType type, const Descriptor& descriptor) {
  VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
  VkDescriptorBufferInfo buffer{};
  VkBufferView texels = VK_NULL_HANDLE;
  if (descriptor.sampler) {
    image.sampler =
        device_.create("creating a sampler", vkCreateSampler, vkDestroySampler, script_.samplers[*descriptor.sampler]);
  }
  if (is_image(type)) {
    image.imageView = resources_.shader_view(*descriptor.buffer, descriptor.base_mip_level);
  } else if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
    texels = resources_.texel_view(*descriptor.buffer);
  } else if (descriptor.buffer) {
    buffer = buffer_range(descriptor);
  }
  std::optional<PassingBuffer> passing;
  if (descriptor.is_stale) buffer.buffer = passing.emplace(device_.handle(), buffer.offset + buffer.range).handle();
  if (is_dynamic(type)) dynamic_offsets_.push_back(descriptor.dynamic_offset);
  const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   nullptr,
                                   sets_[slot.set],
                                   slot.binding,
                                   index,
                                   1,
                                   type,
                                   &image,
                                   &buffer,
                                   &texels};
  vkUpdateDescriptorSets(device_.handle(), 1, &write, 0, nullptr);
}

void Bindings::prepare() {
  if (pipeline_.push_constants) {
    std::ranges::copy(
        resources_.read(*pipeline_.push_constants).first(script_.buffers[*pipeline_.push_constants].size()),
        push_constants_.begin());
  }
  for (const auto& [slot, binding] : pipeline_.bindings) {
    for (const Descriptor& element : binding.elements) {
      if (is_image(binding.type)) {
        resources_.use_as_image(*element.buffer, is_writable(binding.type), element.base_mip_level);
      } else if (element.buffer) {
        resources_.use_as_buffer(*element.buffer, is_writable(binding.type));
      }
    }
  }
}

void Bindings::bind(VkCommandBuffer commands) const {
  if (!push_constants_.empty()) {
    vkCmdPushConstants(commands, layout_, stages_, 0, push_constants_.size(), push_constants_.data());
  }
  if (sets_.empty()) return;
  vkCmdBindDescriptorSets(commands,
                          pipeline_.is_compute ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS,
                          layout_, 0, sets_.size(), sets_.data(), dynamic_offsets_.size(), dynamic_offsets_.data());
}

}  // namespace kiln::cts
