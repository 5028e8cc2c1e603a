// How commands reach their functions. Each file lists the commands that it implements, and icd.cpp looks through them.
#pragma once

#include <vulkan/vk_icd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "vulkan/driver/newer_vulkan.h"
#include "vulkan/shared/structures.h"

static_assert(sizeof(void*) == 8, "every handle must be a pointer to a struct of its own");

/// Makes the handle VkName point to a kiln::vk::Name, so that no cast is needed.
#define KILN_HANDLE(Name)                                    \
  struct Vk##Name##_T : kiln::vk::Name {                     \
    using Name::Name;                                        \
    ~Vk##Name##_T() { kiln::vk::forget_private_data(this); } \
  }

/// A row of a command table. `function` may return nothing in place of VK_SUCCESS, and may throw Failure.
#define KILN_COMMAND(name, ...) \
  kiln::vk::Command { #name, reinterpret_cast < PFN_vkVoidFunction>(kiln::vk::Thunk <PFN_##name, __VA_ARGS__>::call) }

namespace kiln::vk {

/// Another object may get the same handle, and must start with no private data.
void forget_private_data(const void* handle);

/// The start of every object for which the loader keeps a dispatch table.
struct Dispatchable {
  VK_LOADER_DATA loader_data{ICD_LOADER_MAGIC};
};

struct Failure : std::runtime_error {
  explicit Failure(VkResult code, const std::string& message = "") : std::runtime_error(message), result(code) {}
  VkResult result;
};

/// The outcome of `work`, which returns a VkResult or nothing.
VkResult result_of(auto work) {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return VK_SUCCESS;
    } else {
      return work();
    }
  } catch (const Failure& failure) {
    return failure.result;
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  }
}

template <class Signature, auto function>
struct Thunk;

template <class Result, class... Arguments, auto function>
struct Thunk<Result (*)(Arguments...), function> {
  static Result call(Arguments... arguments) noexcept {
    if constexpr (std::is_same_v<Result, VkResult>) {
      return result_of([&] { return function(arguments...); });
    } else {
      return function(arguments...);
    }
  }
};

struct Command {
  std::string_view name;
  PFN_vkVoidFunction function;
};

using CommandTable = std::vector<Command>;

CommandTable instance_commands();
CommandTable extension_commands();
CommandTable feature_commands();
CommandTable property_commands();
CommandTable format_commands();
CommandTable device_commands();
CommandTable private_data_commands();
CommandTable queue_commands();
CommandTable query_commands();
CommandTable memory_commands();
CommandTable image_commands();
CommandTable sampler_commands();
CommandTable layout_commands();
CommandTable descriptor_set_commands();
CommandTable descriptor_update_commands();
CommandTable pipeline_commands();
CommandTable shader_commands();
CommandTable pipeline_cache_commands();
CommandTable executable_commands();
CommandTable dynamic_state_commands();
CommandTable command_buffer_commands();
CommandTable binding_commands();
CommandTable render_pass_commands();
CommandTable rendering_commands();
CommandTable transfer_commands();
CommandTable work_commands();

/// vkCreate* and vkDestroy*, for an object that is constructed from its parent and its create info.
inline constexpr auto kCreate = []<class Object>(auto* parent, const auto* info, const VkAllocationCallbacks*,
                                                 Object** out) { *out = new Object(*parent, *info); };
inline constexpr auto kDestroy = [](VkDevice, auto* object, const VkAllocationCallbacks*) { delete object; };

/// For commands that ask for what always holds here: memory is coherent, and work runs in order.
inline constexpr auto kAlreadySo = [](auto...) {};

template <class T>
T* find_output(void* next, VkStructureType type) {
  return const_cast<T*>(find_in_chain<T>(next, type));
}

/// Vulkan's two-call enumeration of `available` items, of which `fill(item, index)` writes one.
template <class T>
VkResult enumerate(size_t available, uint32_t* count, T* items, auto fill) {
  *count = items ? std::min<size_t>(*count, available) : available;
  for (uint32_t i = 0; items && i < *count; ++i) fill(items[i], i);
  return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

template <size_t size>
void set_string(char (&to)[size], std::string_view text) {
  to[text.copy(to, size - 1)] = '\0';
}

template <class T>
std::vector<T> to_vector(const T* items, size_t count) {
  return {items, items + count};
}

}  // namespace kiln::vk
