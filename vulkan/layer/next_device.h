// A device as the next layer, or the driver, offers it.
#pragma once

#include <type_traits>

#include "vulkan/layer/newer_vulkan.h"

namespace kiln::layer {

/// A command of an extension that is not enabled is null.
struct NextDevice {
  VkDevice handle;
  PFN_vkGetDeviceProcAddr find;

#define KILN_NEXT_AS(Type, name) Type name = reinterpret_cast<Type>(find(handle, "vk" #name))
#define KILN_NEXT(name) KILN_NEXT_AS(PFN_vk##name, name)
  KILN_NEXT(DestroyDevice);
  KILN_NEXT(CreateShaderModule);
  KILN_NEXT(DestroyShaderModule);
  KILN_NEXT(CreateSampler);
  KILN_NEXT(DestroySampler);
  KILN_NEXT(CreateDescriptorSetLayout);
  KILN_NEXT(DestroyDescriptorSetLayout);
  KILN_NEXT(CreatePipelineLayout);
  KILN_NEXT(DestroyPipelineLayout);
  KILN_NEXT(CreateRenderPass);
  KILN_NEXT(CreateRenderPass2);
  KILN_NEXT(CreateRenderPass2KHR);
  KILN_NEXT(DestroyRenderPass);
  KILN_NEXT(CreateComputePipelines);
  KILN_NEXT(CreateGraphicsPipelines);
  KILN_NEXT(DestroyPipeline);
  KILN_NEXT(GetDescriptorEXT);
  KILN_NEXT(GetDescriptorSetLayoutBindingOffsetEXT);
  KILN_NEXT(GetPipelineExecutablePropertiesKHR);
  KILN_NEXT(GetPipelineExecutableStatisticsKHR);
  KILN_NEXT_AS(CreateBinaries, CreatePipelineBinariesKHR);
  KILN_NEXT_AS(DestroyBinary, DestroyPipelineBinaryKHR);
  KILN_NEXT_AS(GetBinaryData, GetPipelineBinaryDataKHR);
#undef KILN_NEXT
#undef KILN_NEXT_AS

  template <class Info>
  VkResult create_pipelines(VkPipelineCache cache, uint32_t count, const Info* infos,
                            const VkAllocationCallbacks* allocator, VkPipeline* pipelines) const {
    if constexpr (std::is_same_v<Info, VkComputePipelineCreateInfo>) {
      return CreateComputePipelines(handle, cache, count, infos, allocator, pipelines);
    } else {
      return CreateGraphicsPipelines(handle, cache, count, infos, allocator, pipelines);
    }
  }
};

/// Runs `work` when the scope ends.
template <class Work>
class Finally {
 public:
  explicit Finally(Work work) : work_(work) {}
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;
  ~Finally() { work_(); }

 private:
  Work work_;
};

}  // namespace kiln::layer
