// Runs a script's commands in order, waiting for each.
#include "cts/run/execute.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cts/run/bindings.h"
#include "cts/run/checks.h"
#include "cts/run/pipelines.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr size_t kMismatchesShown = 5;

VkIndexType index_type(const Buffer& indices) {
  switch (indices.layout.fields[0].bits) {
    case 8: return VK_INDEX_TYPE_UINT8_EXT;
    case 16: return VK_INDEX_TYPE_UINT16;
    default: return VK_INDEX_TYPE_UINT32;
  }
}

class Executor {
 public:
  Executor(Device& device, const Script& script, std::span<const Words> modules, const ExecuteOptions& options)
      : device_(device), script_(script), modules_(modules), options_(options), resources_(device, script) {}

  /// Returns a description of the expectations that failed.
  std::string run_script() {
    try {
      run_all(script_.commands);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Unsupported && mismatches_ == 0) throw;
      report_ += fmt::format("line {}: {}\n", line_, error.what());
    }
    if (mismatches_ > kMismatchesShown) report_ += fmt::format("{} expectations failed in all\n", mismatches_);
    return report_;
  }

  [[nodiscard]] uint64_t gpu_nanoseconds() const { return gpu_nanoseconds_; }

 private:
  /// What a script's pipeline has on the device, made when it is first needed.
  struct Objects {
    std::optional<Bindings> bindings;
    std::optional<Targets> targets;
    std::map<std::pair<VkPrimitiveTopology, bool>, VkPipeline> variants;  // The flag: the draw has its own positions.
    VkPipeline compute = VK_NULL_HANDLE;
  };

  void run_all(const std::vector<Command>& commands) {
    for (const Command& command : commands) {
      line_ = command.line;
      std::visit([this](const auto& action) { run(action); }, command.action);
    }
  }

  void submit_work(const std::function<void(VkCommandBuffer)>& record) {
    if (!options_.timed) return device_.submit(record);
    gpu_nanoseconds_ += device_.submit_timed(record);
  }

  Bindings& prepared_bindings(PipelineId id) {
    std::optional<Bindings>& bindings = objects_[id].bindings;
    if (!bindings) bindings.emplace(device_, resources_, script_, script_.pipelines[id]);
    bindings->prepare();
    return *bindings;
  }

  Targets& prepared_targets(PipelineId id) {
    std::optional<Targets>& targets = objects_[id].targets;
    if (!targets) targets.emplace(resources_, script_, script_.pipelines[id]);
    targets->prepare();
    return *targets;
  }

  void run(const Dispatch& dispatch) {
    const Bindings& bindings = prepared_bindings(dispatch.pipeline);
    VkPipeline& pipeline = objects_[dispatch.pipeline].compute;
    if (!pipeline)
      pipeline = create_compute_pipeline(device_, {script_.pipelines[dispatch.pipeline], modules_, bindings.layout()});
    submit_work([&](VkCommandBuffer commands) {
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      bindings.bind(commands);
      vkCmdDispatch(commands, dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
    });
  }

  std::vector<VkBuffer> prepared_vertex_buffers(const Draw& draw) {
    if (draw.positions) return {resources_.buffer(*draw.positions)};
    const Pipeline& source = script_.pipelines[draw.pipeline];
    if (draw.indexed) resources_.use_as_buffer(*source.indices, false);
    std::vector<VkBuffer> buffers;
    for (const auto& [location, input] : source.vertex_inputs) {
      resources_.use_as_buffer(input.buffer, false);
      buffers.push_back(resources_.buffer(input.buffer));
    }
    return buffers;
  }

  void run(const Draw& draw) {
    const Pipeline& source = script_.pipelines[draw.pipeline];
    const std::vector<VkBuffer> vertex_buffers = prepared_vertex_buffers(draw);
    const std::vector<VkDeviceSize> offsets(vertex_buffers.size());
    const Bindings& bindings = prepared_bindings(draw.pipeline);
    const Targets& targets = prepared_targets(draw.pipeline);
    VkPipeline& pipeline = objects_[draw.pipeline].variants[{draw.topology, draw.positions.has_value()}];
    if (!pipeline) pipeline = create_graphics_pipeline(device_, {source, modules_, bindings.layout()}, targets, draw);
    submit_work([&](VkCommandBuffer commands) {
      targets.begin(commands);
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
      bindings.bind(commands);
      if (!offsets.empty()) vkCmdBindVertexBuffers(commands, 0, offsets.size(), vertex_buffers.data(), offsets.data());
      if (draw.indexed) {
        vkCmdBindIndexBuffer(commands, resources_.buffer(*source.indices), 0,
                             index_type(script_.buffers[*source.indices]));
        vkCmdDrawIndexed(commands, draw.count, draw.instances, 0, static_cast<int32_t>(draw.first_vertex),
                         draw.first_instance);
      } else {
        vkCmdDraw(commands, draw.count, draw.instances, draw.first_vertex, draw.first_instance);
      }
      vkCmdEndRendering(commands);
    });
  }

  void run(const Clear& clear) {
    const Targets& targets = prepared_targets(clear.pipeline);
    device_.submit([&](VkCommandBuffer commands) {
      targets.begin(commands, &clear);
      vkCmdEndRendering(commands);
    });
  }

  void run(const Copy& copy) {
    const std::span<const uint8_t> bytes = resources_.read(copy.from);
    if (bytes.size() != resources_.read(copy.to).size()) bad_input("the two buffers differ in size");
    if (copy.from != copy.to) resources_.write(copy.to, 0, bytes);
  }

  void run(const Write& write) { resources_.write(write.buffer, write.offset, write.bytes); }

  void run(const WriteAddress& write) {
    const VkDeviceAddress address = resources_.address(write.target) + write.target_offset;
    resources_.write(write.buffer, write.offset, std::bit_cast<std::array<uint8_t, sizeof address>>(address));
  }

  void run(const Repeat& repeat) {
    for (uint32_t i = 0; i < repeat.count; ++i) run_all(repeat.body);
  }

  void run(const ExpectValues& expect) { note(check_values(expect, contents(expect.buffer)), {}); }
  void run(const ExpectPixels& expect) { note(check_pixels(expect, contents(expect.buffer)), {expect.buffer}); }
  void run(const ExpectBuffers& expect) {
    note(check_buffers(expect, contents(expect.actual), contents(expect.expected)), {expect.actual, expect.expected});
  }

  Contents contents(BufferId id) { return {script_.buffers[id], resources_.read(id)}; }

  void note(const Mismatch& mismatch, std::initializer_list<BufferId> images) {
    if (!mismatch || ++mismatches_ > kMismatchesShown) return;
    report_ += fmt::format("line {}: {}\n", line_, *mismatch);
    if (options_.picture_prefix.empty()) return;
    for (BufferId id : images) {
      const std::optional<Picture> picture = to_picture(contents(id));
      if (!picture) continue;
      std::string name = script_.buffers[id].name;
      std::ranges::replace(name, '/', '_');
      const std::string path = fmt::format("{}.line-{}.{}.png", options_.picture_prefix, line_, name);
      write_png(path, *picture);
      report_ += fmt::format("wrote {}\n", path);
    }
  }

  Device& device_;
  const Script& script_;
  std::span<const Words> modules_;
  const ExecuteOptions& options_;
  Resources resources_;
  std::map<PipelineId, Objects> objects_;
  uint32_t line_ = 0;
  size_t mismatches_ = 0;
  std::string report_;
  uint64_t gpu_nanoseconds_ = 0;
};

/// Returns the shaders' SPIR-V, and completes the script's requirements.
std::vector<Words> compile_shaders(const Instance& instance, Script& script, std::vector<Words> modules) {
  // A script that is skipped for what it declares need not compile.
  std::ignore = instance.recipe(script.requirements);
  add_state_requirements(script, script.requirements);
  while (modules.size() < script.shaders.size()) modules.push_back(compile_shader(script.shaders[modules.size()]));
  for (const Words& module : modules) add_module_requirements(module, script.requirements);
  return modules;
}

void add_simulation_report(const Device& device, Outcome& outcome) {
  const std::optional<VkSimulationReportKILN> report = device.simulation_report();
  if (!report) return;
  outcome.work = {report->executedInstructions, report->executedSpills, report->executedFills,
                  outcome.work.gpu_nanoseconds};
  if (*report->pError) outcome.message += fmt::format("{}\n", report->pError);
  if (*report->pWarning) outcome.message += fmt::format("warning: {}\n", report->pWarning);
}

}  // namespace

Outcome execute(Instance& instance, const std::function<Script()>& load, const ExecuteOptions& options) {
  Outcome outcome;
  Device* device = nullptr;
  try {
    Script script = load();
    const std::vector<Words> modules = compile_shaders(instance, script, options.modules);
    device = &instance.device(instance.recipe(script.requirements));
    device->set_simulation_options(
        {options.undefined_output_is_warning, VK_TRUE, VK_FALSE, options.seed, options.instruction_budget});
    Executor executor(*device, script, modules, options);
    outcome.message = executor.run_script();
    outcome.work.gpu_nanoseconds = executor.gpu_nanoseconds();
    if (!outcome.message.empty()) outcome.verdict = Verdict::Fail;
  } catch (const Error& error) {
    outcome = {error.kind() == ErrorKind::Unsupported ? Verdict::Skip : Verdict::Fail,
               std::string(error.what()) + "\n"};
  }
  if (device) {
    add_simulation_report(*device, outcome);
    device->release_objects();
  }
  for (const std::string& message : instance.take_validation_messages()) {
    outcome.verdict = Verdict::Fail;
    outcome.message += message + "\n";
  }
  return outcome;
}

}  // namespace kiln::cts
