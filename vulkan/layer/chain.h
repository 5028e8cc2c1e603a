// A layer's side of its contract with the Vulkan loader.
#pragma once

#include <vulkan/vk_layer.h>

#include <memory>
#include <mutex>
#include <unordered_map>

namespace kiln::layer {

/// Takes this layer's link from the chain of a create info, and leaves the next one's in its place.
template <class LoaderInfo>
auto take_link(const void* chain, VkStructureType type) {
  auto* info = static_cast<LoaderInfo*>(const_cast<void*>(chain));
  while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
    info = static_cast<LoaderInfo*>(const_cast<void*>(info->pNext));
  const auto link = *info->u.pLayerInfo;
  info->u.pLayerInfo = link.pNext;
  return link;
}

/// State for each instance or device. The loader's table, to which a handle starts with a pointer, is the same for an
/// instance and its physical devices.
template <class State>
class ByHandle {
 public:
  void add(const void* handle, std::unique_ptr<State> state) {
    const std::scoped_lock lock(mutex_);
    states_[key(handle)] = std::move(state);
  }

  State& operator[](const void* handle) {
    const std::scoped_lock lock(mutex_);
    return *states_.at(key(handle));
  }

  std::unique_ptr<State> take(const void* handle) {
    const std::scoped_lock lock(mutex_);
    return std::move(states_.extract(key(handle)).mapped());
  }

 private:
  static const void* key(const void* handle) { return *static_cast<const void* const*>(handle); }

  std::mutex mutex_;
  std::unordered_map<const void*, std::unique_ptr<State>> states_;
};

}  // namespace kiln::layer
