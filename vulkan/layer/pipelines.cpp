// Creates each pipeline with Kiln's code if that can be done, and leaves the rest to the driver.
#include <algorithm>
#include <chrono>

#include "vulkan/layer/device.h"
#include "vulkan/layer/radv/binaries.h"
#include "vulkan/layer/radv/fit.h"
#include "vulkan/layer/radv/statistics.h"
#include "vulkan/shared/files.h"
#include "vulkan/shared/structures.h"

namespace kiln::layer {
namespace {

using Clock = std::chrono::steady_clock;

/// A log or a capture that cannot be written costs the program nothing but one warning.
void write_output(Device& device, auto&& write) noexcept {
  try {
    write();
  } catch (const std::exception& error) {
    if (!device.has_warned.test_and_set()) warn(error.what());
  }
}

void capture(Device& device, vk::Capture& manifest, const Recipe& recipe) {
  if (!device.settings.capture_folder.empty())
    write_output(device, [&] { manifest.add(vk::hex(recipe.hash()), *CompilerInput(recipe).info()); });
}

vk::OwnedPipeline compile(Device& device, KilnCompiler* compiler, const Recipe& recipe) {
  KilnPipeline* pipeline = nullptr;
  const KilnResult result = kiln_compile(compiler, CompilerInput(recipe).info(), &pipeline);
  vk::OwnedPipeline owner(pipeline);
  capture(device, result == KILN_SUCCESS ? device.captured : device.refused, recipe);
  if (result == KILN_SUCCESS) return owner;
  const std::string message = kiln_compiler_message(compiler);
  for (const ForeignBinding& each : recipe.foreign) {
    const std::string place = "set " + std::to_string(each.set) + ", binding " + std::to_string(each.binding);
    if (message.find(place + " is not in") != std::string::npos) throw Fallback(each.reason, place);
  }
  throw Fallback("Kiln refuses the pipeline", message);
}

vk::OwnedPipeline load_baked(Device& device, KilnCompiler* compiler, const Recipe& recipe, uint64_t hash) {
  const std::string path = device.settings.baked_folder + "/" + recipe.target + "/" + vk::hex(hash) + ".elf";
  const std::optional<std::string> file = vk::read_file(path);
  if (!file) {
    // Only a compile tells which manifest of the capture a new pipeline belongs in.
    if (!device.settings.capture_folder.empty()) compile(device, compiler, recipe);
    throw Fallback("the pipeline has no baked file", path);
  }
  capture(device, device.captured, recipe);
  KilnPipeline* pipeline = nullptr;
  const KilnResult result = kiln_pipeline_load(compiler, file->data(), file->size(), &pipeline);
  vk::OwnedPipeline owner(pipeline);
  if (result != KILN_SUCCESS || kiln_pipeline_check(compiler, pipeline, CompilerInput(recipe).info()) != KILN_SUCCESS)
    throw Fallback("the baked file is damaged or stale", path + ": " + kiln_compiler_message(compiler));
  return owner;
}

/// RADV writes none for a pipeline that it makes from binaries.
void give_feedback(const void* chain, std::chrono::nanoseconds time) {
  const auto* feedback =
      vk::find_in_chain<VkPipelineCreationFeedbackCreateInfo>(chain, KILN_TYPE(PIPELINE_CREATION_FEEDBACK_CREATE_INFO));
  if (feedback == nullptr) return;
  *feedback->pPipelineCreationFeedback = {VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT, static_cast<uint64_t>(time.count())};
  std::fill_n(feedback->pPipelineStageCreationFeedbacks, feedback->pipelineStageCreationFeedbackCount,
              VkPipelineCreationFeedback{});
}

/// The layer's work on one create info.
template <class Info>
class Attempt {
 public:
  Attempt(Device& device, const Info& info) : device_(device), info_(info) {}

  /// Null if the pipeline must keep RADV's code.
  VkPipeline create(const VkAllocationCallbacks* allocator) {
    const Clock::time_point start = Clock::now();
    VkPipeline pipeline = VK_NULL_HANDLE;
    try {
      pipeline = create_from(read(), allocator);
      entry_.has_kilns_code = true;
    } catch (const Fallback& fallback) {
      entry_.reason = fallback.what();
      entry_.detail = fallback.detail;
    } catch (const std::exception& error) {
      entry_.reason = "the layer failed";
      entry_.detail = error.what();
    }
    entry_.time = Clock::now() - start;
    return pipeline;
  }

  /// `driver_time` is the pipeline's share of what the driver took for those that it made.
  void finish(VkPipeline pipeline, std::chrono::nanoseconds driver_time) noexcept {
    if (!entry_.has_kilns_code) entry_.time += driver_time;
    if (!device_.settings.log_file.empty()) write_output(device_, [&] { log(pipeline); });
    if (entry_.has_kilns_code) give_feedback(info_.pNext, entry_.time);
  }

 private:
  Recipe read() {
    const Verdict& verdict = device_.verdict;
    Recipe recipe;
    for (const VkPipelineShaderStageCreateInfo& stage : stages_of(info_)) entry_.stages |= stage.stage;
    try {
      read_shaders(device_.objects, stages_of(info_), recipe);
      if (verdict.obstacle) throw Fallback(*verdict.obstacle);
      read_state({device_.objects, *verdict.driver, verdict.has_robust_buffers, verdict.robustness, device_.settings},
                 info_, recipe);
    } catch (const Fallback&) {
      entry_.hash = recipe.hash();
      throw;
    }
    entry_.hash = recipe.hash();
    is_whole_ = true;
    if (recipe.obstacle == nullptr &&
        std::ranges::count(recipe.bindings, KILN_DESCRIPTOR_STORAGE_IMAGE, &KilnDescriptorBinding::type) != 0) {
      recipe.obstacle = verdict.storage_image_obstacle;
    }
    fall_back_if(!device_.settings.selects(entry_.hash), "KILN_LAYER_PIPELINES does not select the pipeline");
    return recipe;
  }

  VkPipeline create_from(const Recipe& recipe, const VkAllocationCallbacks* allocator) {
    const bool is_baked = !device_.settings.baked_folder.empty();
    // A compile tells which manifest of a capture the pipeline belongs in.
    fall_back_if(recipe.obstacle != nullptr && (is_baked || device_.settings.capture_folder.empty()), recipe.obstacle);
    vk::OwnedCompiler compiler = device_.compilers.borrow();
    const vk::OwnedPipeline code =
        is_baked ? load_baked(device_, compiler.get(), recipe, entry_.hash) : compile(device_, compiler.get(), recipe);
    device_.compilers.give_back(std::move(compiler));
    fall_back_if(recipe.obstacle != nullptr, recipe.obstacle);
    const KilnPipelineProperties& properties = *kiln_pipeline_properties(code.get());
    entry_.kiln = kiln_statistics(properties);
    if (recipe.shaders.size() > 1 && !recipe.has_fragment_stage) entry_.kiln.pop_back();
    entry_.reason = is_baked ? "baked" : "compiled";

    const Binaries binaries(device_.next, fit_records(*device_.probes, recipe, properties));
    const BinaryInfo import = binaries.info(info_.pNext);
    // Without a cache, and from binaries, the code reaches neither the program's cache nor Mesa's on disk.
    VkPipeline pipeline = create_alone(&import, allocator);
    fall_back_if(pipeline == VK_NULL_HANDLE, "RADV could not make the pipeline from Kiln's code");
    return pipeline;
  }

  VkPipeline create_alone(const void* chain, const VkAllocationCallbacks* allocator) const {
    Info info = info_;
    info.pNext = chain;
    VkPipeline pipeline = VK_NULL_HANDLE;
    const VkResult result = device_.next.create_pipelines(VK_NULL_HANDLE, 1, &info, allocator, &pipeline);
    return result == VK_SUCCESS ? pipeline : VK_NULL_HANDLE;
  }

  void log(VkPipeline pipeline) {
    const NextDevice& next = device_.next;
    if (is_whole_ && !entry_.has_kilns_code) entry_.radv = radv_statistics(next, pipeline);
    // Baked files are there to spare this compile.
    if (entry_.has_kilns_code && device_.settings.compares && device_.settings.baked_folder.empty()) {
      const CreateFlags2 flags = {.next = info_.pNext, .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR};
      VkPipeline radvs = create_alone(&flags, nullptr);
      const Finally destroy([&] { next.DestroyPipeline(next.handle, radvs, nullptr); });
      if (radvs != VK_NULL_HANDLE) entry_.radv = radv_statistics(next, radvs);
    }
    append_to_log(device_.settings.log_file, device_.verdict.names, entry_);
  }

  Device& device_;
  const Info& info_;
  LogEntry entry_;
  bool is_whole_ = false;  // The create info holds nothing that the layer does not know.
};

/// After a failure that ends the call early, the program expects no later pipeline.
template <class Info>
void undo_after_early_return(const NextDevice& next, std::span<const Info> infos,
                             const VkAllocationCallbacks* allocator, std::span<VkPipeline> pipelines) {
  bool has_ended = false;
  for (size_t n = 0; n < infos.size(); ++n) {
    if (has_ended) next.DestroyPipeline(next.handle, std::exchange(pipelines[n], VK_NULL_HANDLE), allocator);
    const bool returns_early =
        (flags_of(infos[n].pNext, infos[n].flags) & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0;
    has_ended |= returns_early && pipelines[n] == VK_NULL_HANDLE;
  }
}

template <class Info>
VkResult create_batch(Device& device, VkPipelineCache cache, std::span<const Info> infos,
                      const VkAllocationCallbacks* allocator, std::span<VkPipeline> pipelines) {
  std::vector<Attempt<Info>> attempts;
  std::vector<Info> rest;
  std::vector<VkPipeline> drivers(infos.size());
  attempts.reserve(infos.size());
  rest.reserve(infos.size());
  for (size_t n = 0; n < infos.size(); ++n) {
    pipelines[n] = attempts.emplace_back(device, infos[n]).create(allocator);
    if (pipelines[n] == VK_NULL_HANDLE) rest.push_back(infos[n]);
  }

  // Only RADV gets a shorter list, and it ignores the indices of base pipelines.
  const Clock::time_point start = Clock::now();
  const VkResult result =
      rest.empty() ? VK_SUCCESS
                   : device.next.create_pipelines(cache, rest.size(), rest.data(), allocator, drivers.data());
  const auto share = (Clock::now() - start) / std::max<int64_t>(std::ssize(rest), 1);
  auto from_driver = drivers.begin();
  for (VkPipeline& pipeline : pipelines) {
    if (pipeline == VK_NULL_HANDLE) pipeline = *from_driver++;
  }
  if (result != VK_SUCCESS) undo_after_early_return(device.next, infos, allocator, pipelines);
  for (size_t n = 0; n < infos.size(); ++n) {
    if (pipelines[n] != VK_NULL_HANDLE) attempts[n].finish(pipelines[n], share);
  }
  return result;
}

}  // namespace

template <class Info>
VkResult create_pipelines(Device& device, VkPipelineCache cache, std::span<const Info> infos,
                          const VkAllocationCallbacks* allocator, std::span<VkPipeline> pipelines) noexcept {
  std::ranges::fill(pipelines, VK_NULL_HANDLE);
  try {
    return create_batch(device, cache, infos, allocator, pipelines);
  } catch (const std::bad_alloc&) {
    for (VkPipeline pipeline : pipelines) device.next.DestroyPipeline(device.next.handle, pipeline, allocator);
    return device.next.create_pipelines(cache, infos.size(), infos.data(), allocator, pipelines.data());
  }
}

template VkResult create_pipelines(Device&, VkPipelineCache, std::span<const VkComputePipelineCreateInfo>,
                                   const VkAllocationCallbacks*, std::span<VkPipeline>) noexcept;
template VkResult create_pipelines(Device&, VkPipelineCache, std::span<const VkGraphicsPipelineCreateInfo>,
                                   const VkAllocationCallbacks*, std::span<VkPipeline>) noexcept;

}  // namespace kiln::layer
