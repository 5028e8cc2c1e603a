// Compiles through kiln.h, and takes nothing from the result but its ELF.
#include "vulkan/driver/pipelines/compiler.h"

#include <bit>
#include <cstdio>

#include "vulkan/driver/pipelines/cache.h"
#include "vulkan/shared/files.h"

namespace kiln::vk {
namespace {

void check(KilnResult result, const OwnedCompiler& compiler) {
  if (result == KILN_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (result != KILN_SUCCESS) throw Failure(VK_ERROR_UNKNOWN, kiln_compiler_message(compiler.get()));
}

void print_ir(void*, const char* pass, uint32_t, const char* text) {
  std::fprintf(stderr, "; after %s\n%s\n", pass, text);
}

void print_time(void*, const char* pass, uint64_t nanoseconds) {
  std::fprintf(stderr, "%10.1f us  %s\n", static_cast<double>(nanoseconds) / 1e3, pass);
}

KilnStageInfo stage_info(const ShaderSource& shader) {
  static_assert(sizeof(KilnSpecializationEntry) == sizeof(VkSpecializationMapEntry));
  return {.struct_size = sizeof(KilnStageInfo),
          .stage = static_cast<uint32_t>(std::countr_zero<uint32_t>(shader.stage)),
          .required_subgroup_size = shader.required_subgroup_size,
          .spirv = shader.spirv.data(),
          .spirv_word_count = shader.spirv.size(),
          .entry_point = shader.entry_point,
          .specialization_entries = reinterpret_cast<const KilnSpecializationEntry*>(shader.specialization.pMapEntries),
          .specialization_count = shader.specialization.mapEntryCount,
          .specialization_data = shader.specialization.pData,
          .specialization_data_size = shader.specialization.dataSize};
}

uint64_t robustness_bits(const Robustness& robustness) {
  return (robustness.buffers2 ? KILN_ROBUST_BUFFER_ACCESS_2 : 0) | (robustness.images ? KILN_ROBUST_IMAGE_ACCESS : 0) |
         (robustness.null_descriptors ? KILN_NULL_DESCRIPTORS : 0);
}

/// A KilnPipelineState and the arrays that it points to.
class State {
 public:
  explicit State(const PipelineSource& source) {
    for (const object::DescriptorSlot& slot : source.layout.slots)
      bindings_.push_back({sizeof(KilnDescriptorBinding), slot.set, slot.binding,
                           static_cast<uint32_t>(type_of(slot.kind)), slot.count, true, slot.offset, slot.stride,
                           slot.sampler_offset});
    state_ = {.struct_size = sizeof state_,
              .has_layout = true,
              .push_constant_bytes = source.layout.push_constant_bytes,
              .bindings = bindings_.data(),
              .binding_count = bindings_.size(),
              .has_pointer_high = true,
              .pointer_high = sim::kPointerHigh,
              .robust_buffer_access = source.robustness.buffers,
              .robustness = robustness_bits(source.robustness)};
    if (source.graphics) add_graphics(*source.graphics, source.robustness);
  }

  const KilnPipelineState* get() const { return &state_; }

 private:
  void add_graphics(const GraphicsState& graphics, const Robustness& robustness) {
    for (const auto& attribute : graphics.attributes)
      attributes_.push_back({sizeof(KilnVertexAttribute), attribute.location,
                             vertex_descriptor_of(attribute, robustness), attribute.format, attribute.offset,
                             graphics.is_per_instance(attribute.binding)});
    for (size_t i = 0; i < graphics.color_formats.size(); ++i)
      targets_.push_back({sizeof(KilnColorTarget), graphics.color_formats[i], graphics.blends[i].colorWriteMask,
                          graphics.blends[i].blendEnable != 0});
    state_.has_vertex_attributes = state_.has_color_targets = true;
    state_.vertex_attributes = attributes_.data();
    state_.vertex_attribute_count = attributes_.size();
    state_.color_targets = targets_.data();
    state_.color_target_count = targets_.size();
    state_.topology = primitive_kind(graphics.topology);
    state_.patch_control_points = graphics.patch_control_points;
    state_.samples = graphics.multisample.samples;
    state_.sample_shading = graphics.multisample.sample_shading;
    state_.alpha_to_coverage = graphics.multisample.alpha_to_coverage;
    state_.multiview = graphics.multiview;
    state_.dual_source_blend = graphics.has_dual_source_blend();
  }

  std::vector<KilnDescriptorBinding> bindings_;
  std::vector<KilnVertexAttribute> attributes_;
  std::vector<KilnColorTarget> targets_;
  KilnPipelineState state_;
};

void capture(Capture& manifest, const PipelineSource& source, const KilnPipelineInfo& info) try {
  manifest.add(hex(cache_key(source, "")[0]), info);
} catch (const std::runtime_error& error) {
  throw Failure(VK_ERROR_UNKNOWN, std::string("KILN_CAPTURE: ") + error.what());
}

}  // namespace

std::shared_ptr<const KilnPipelineState> compiler_state(const PipelineSource& source) {
  const auto state = std::make_shared<const State>(source);
  return {state, state->get()};
}

Compiler::Compiler(const std::string& text) {
  OwnedCompiler compiler = pool_.borrow();
  KilnOptions* options = nullptr;
  check(kiln_options_parse(compiler.get(), text.c_str(), &options), compiler);
  options_.reset(options);
  if (const char* folder = std::getenv("KILN_CAPTURE"))
    capture_ = std::make_unique<Capture>(std::filesystem::path(folder) / kCaptureManifest);
  options->on_dump = print_ir;
  options->on_timing = print_time;
  pool_.give_back(std::move(compiler));
}

std::vector<uint8_t> Compiler::compile(const PipelineSource& source) {
  std::vector<KilnStageInfo> stages;
  for (const ShaderSource& shader : source.shaders) stages.push_back(stage_info(shader));
  const State state(source);
  const KilnPipelineInfo info = {sizeof info, stages.data(), stages.size(), state.get(), options_.get()};
  // First, so that a pipeline on which the compiler crashes is kept too.
  if (capture_) capture(*capture_, source, info);

  OwnedCompiler compiler = pool_.borrow();
  KilnPipeline* pipeline = nullptr;
  check(kiln_compile(compiler.get(), &info, &pipeline), compiler);
  const OwnedPipeline owner(pipeline);
  pool_.give_back(std::move(compiler));
  size_t size = 0;
  const auto* elf = static_cast<const uint8_t*>(kiln_pipeline_elf(pipeline, &size));
  return to_vector(elf, size);
}

std::string Compiler::disassemble(std::span<const uint8_t> elf) {
  const OwnedCompiler compiler = pool_.borrow();
  KilnPipeline* pipeline = nullptr;
  check(kiln_pipeline_load(compiler.get(), elf.data(), elf.size(), &pipeline), compiler);
  const OwnedPipeline owner(pipeline);
  const char* text = nullptr;
  check(kiln_pipeline_disassemble(compiler.get(), pipeline, &text), compiler);
  return text;
}

std::string compiler_name() { return std::string("Kiln ") + kiln_version(); }

}  // namespace kiln::vk
