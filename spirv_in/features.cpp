// The capabilities, extensions, stages and execution modes that are accepted. All others are refused by name.
#include <algorithm>
#include <string_view>

#include "spirv_in/float_controls.h"
#include "spirv_in/handlers.h"
#include "spirv_in/names.h"

namespace kiln::spirv_in {
namespace {

constexpr auto kCapabilities = [] {
  using enum spv::Capability;
  return std::array{
      Shader, Matrix, ClipDistance, CullDistance, SampleRateShading, DerivativeControl, InterpolationFunction,
      DrawParameters, DeviceGroup, MultiView, MultiViewport, ShaderLayer, ShaderViewportIndex,
      ShaderViewportIndexLayerEXT, StencilExportEXT, DemoteToHelperInvocation, UniformDecoration,
      WorkgroupMemoryExplicitLayoutKHR, VulkanMemoryModel, VulkanMemoryModelDeviceScope, VariablePointersStorageBuffer,
      VariablePointers, AtomicFloat32MinMaxEXT, ExpectAssumeKHR, newer::ReplicatedCompositesEXT,
      ComputeDerivativeGroupQuadsNV, ComputeDerivativeGroupLinearNV,
      // Float controls.
      DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTE, RoundingModeRTZ,
      newer::FloatControls2,
      // Clocks, and atomic sums of floats.
      ShaderClockKHR, AtomicFloat32AddEXT,
      // Stages.
      Geometry, GeometryPointSize, Tessellation, TessellationPointSize,
      // Images.
      Sampled1D, Image1D, SampledBuffer, ImageBuffer, SampledCubeArray, ImageCubeArray, ImageMSArray, InputAttachment,
      ImageQuery, ImageGatherExtended, MinLod, StorageImageMultisample, StorageImageExtendedFormats,
      StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat, ImageGatherBiasLodAMD, ImageReadWriteLodAMD,
      // Arrays of resources.
      RuntimeDescriptorArray, ShaderNonUniform, UniformBufferArrayDynamicIndexing, SampledImageArrayDynamicIndexing,
      StorageBufferArrayDynamicIndexing, StorageImageArrayDynamicIndexing, InputAttachmentArrayDynamicIndexing,
      UniformTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayDynamicIndexing,
      UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing, StorageBufferArrayNonUniformIndexing,
      StorageImageArrayNonUniformIndexing, InputAttachmentArrayNonUniformIndexing,
      UniformTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing,
      // Subgroups.
      GroupNonUniform, GroupNonUniformVote, GroupNonUniformBallot, SubgroupVoteKHR, SubgroupBallotKHR,
      newer::QuadControlKHR,
      // Integer dot products.
      DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked};
}();

struct OptionalCapability {
  spv::Capability capability;
  uint32_t features;
};

constexpr auto kOptionalCapabilities = [] {
  using enum spv::Capability;
  using namespace feature;
  return std::to_array<OptionalCapability>({
      {Int8, kNarrowIntegers},
      {Int16, kNarrowIntegers},
      {StorageBuffer8BitAccess, kNarrowIntegers},
      {UniformAndStorageBuffer8BitAccess, kNarrowIntegers},
      {StoragePushConstant8, kNarrowIntegers},
      {WorkgroupMemoryExplicitLayout8BitAccessKHR, kNarrowIntegers},
      {Float16, kFloat16},
      {Float16ImageAMD, kFloat16},
      {StorageBuffer16BitAccess, kNarrowIntegers | kFloat16},
      {UniformAndStorageBuffer16BitAccess, kNarrowIntegers | kFloat16},
      {StoragePushConstant16, kNarrowIntegers | kFloat16},
      {StorageInputOutput16, kNarrowIntegers | kFloat16},
      {WorkgroupMemoryExplicitLayout16BitAccessKHR, kNarrowIntegers | kFloat16},
      {Int64, kInt64},
      {Int64Atomics, kInt64},
      {Float64, kFloat64},
      {AtomicFloat64MinMaxEXT, kFloat64},
      {AtomicFloat64AddEXT, kFloat64},
      {PhysicalStorageBufferAddresses, kInt64 | kGlobalMemory},
      {GroupNonUniformShuffle, kShuffles},
      {GroupNonUniformShuffleRelative, kShuffles},
      {GroupNonUniformQuad, kShuffles},
      {GroupNonUniformRotateKHR, kShuffles},
      {Groups, kReductions},
      {GroupNonUniformArithmetic, kReductions},
      {GroupNonUniformClustered, kReductions},
  });
}();

/// A capability that Kiln lacks, but that brings nothing except instructions. Only one that can run is refused, so it
/// may stand in another entry point or under a specialization constant.
struct InstructionCapability {
  spv::Capability capability;
  spv::Op first;
  spv::Op last = spv::Op::OpNop;  // If there is more than one.
};

constexpr auto kRefusedWhereUsed = [] {
  using enum spv::Capability;
  return std::to_array<InstructionCapability>({
      {AtomicFloat16AddEXT, spv::Op::OpAtomicFAddEXT},
      {SparseResidency, spv::Op::OpImageSparseSampleImplicitLod, spv::Op::OpImageSparseTexelsResident},
      {SparseResidency, spv::Op::OpImageSparseRead},
  });
}();

/// An extension that only brings capabilities is listed even where they are refused, so that the message names them.
constexpr std::string_view kExtensions[] = {
    "SPV_AMD_gcn_shader",
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_half_float_fetch",
    "SPV_AMD_gpu_shader_int16",
    "SPV_AMD_shader_ballot",
    "SPV_AMD_shader_early_and_late_fragment_tests",
    "SPV_AMD_shader_image_load_store_lod",
    "SPV_AMD_shader_trinary_minmax",
    "SPV_AMD_texture_gather_bias_lod",
    "SPV_EXT_demote_to_helper_invocation",
    "SPV_EXT_descriptor_indexing",
    "SPV_EXT_physical_storage_buffer",
    "SPV_EXT_replicated_composites",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_EXT_shader_stencil_export",
    "SPV_EXT_shader_viewport_index_layer",
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_compute_shader_derivatives",
    "SPV_KHR_device_group",
    "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls",
    "SPV_KHR_float_controls2",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_maximal_reconvergence",
    "SPV_KHR_multiview",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_quad_control",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_shader_ballot",
    "SPV_KHR_shader_clock",
    "SPV_KHR_shader_draw_parameters",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_subgroup_uniform_control_flow",
    "SPV_KHR_subgroup_vote",
    "SPV_KHR_terminate_invocation",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model",
    "SPV_KHR_workgroup_memory_explicit_layout",
    "SPV_NV_compute_shader_derivatives",
};

/// Modes that ask for what is done anyway, or that only permit something.
constexpr auto kHarmlessModes = [] {
  using enum spv::ExecutionMode;
  return std::array{OriginUpperLeft,
                    DepthReplacing,
                    DepthGreater,
                    DepthLess,
                    DepthUnchanged,
                    StencilRefReplacingEXT,
                    SubgroupUniformControlFlowKHR,
                    newer::QuadDerivativesKHR,
                    EarlyAndLateFragmentTestsAMD,
                    StencilRefUnchangedFrontAMD,
                    StencilRefGreaterFrontAMD,
                    StencilRefLessFrontAMD,
                    StencilRefUnchangedBackAMD,
                    StencilRefGreaterBackAMD,
                    StencilRefLessBackAMD};
}();

struct PrimitiveMode {
  spv::ExecutionMode mode;
  uint32_t bit;
};

constexpr auto kPrimitiveModes = [] {
  using enum spv::ExecutionMode;
  using namespace ir::mode;
  return std::to_array<PrimitiveMode>({
      {InputPoints, kInputPoints},
      {InputLines, kInputLines},
      {InputLinesAdjacency, kInputLinesAdjacency},
      {Triangles, kTriangles},
      {InputTrianglesAdjacency, kInputTrianglesAdjacency},
      {Quads, kQuads},
      {Isolines, kIsolines},
      {OutputPoints, kOutputPoints},
      {OutputLineStrip, kOutputLines},
      {OutputTriangleStrip, kOutputTriangles},
      {SpacingEqual, kEqualSpacing},
      {SpacingFractionalEven, kFractionalEven},
      {SpacingFractionalOdd, kFractionalOdd},
      {VertexOrderCw, kClockwise},
      {VertexOrderCcw, kCounterClockwise},
      {PointMode, kPointMode},
  });
}();

bool is_listed(const auto& list, const auto& item) { return std::ranges::find(list, item) != std::end(list); }

}  // namespace

void accept_capability(Context& context, spv::Capability capability) {
  using enum spv::Capability;
  const auto* optional = std::ranges::find(kOptionalCapabilities, capability, &OptionalCapability::capability);
  if (optional != kOptionalCapabilities.end()) {
    context.require_features(optional->features, [&] { return "the capability " + name_of(capability); });
  } else if (std::ranges::count(kRefusedWhereUsed, capability, &InstructionCapability::capability) != 0) {
    context.capabilities.lacking.push_back(capability);
  } else if (!is_listed(kCapabilities, capability)) {
    unsupported("the capability " + name_of(capability));
  }
  context.capabilities.demote |= capability == DemoteToHelperInvocation;
  context.capabilities.gather_levels |= capability == ImageGatherBiasLodAMD;
  context.capabilities.multiview |= capability == MultiView;
  context.capabilities.non_uniform |=
      capability == ShaderNonUniform || capability == VariablePointers ||
      (capability >= UniformBufferArrayNonUniformIndexing && capability <= StorageTexelBufferArrayNonUniformIndexing);
}

void refuse_instruction(Context& context, Instruction inst) {
  for (const auto& [capability, first, last] : kRefusedWhereUsed) {
    if (inst.op() >= first && inst.op() <= std::max(first, last) && is_listed(context.capabilities.lacking, capability))
      unsupported("the capability " + name_of(capability));
  }
  unsupported("the instruction " + name_of(inst.op()));
}

void accept_extension(const std::string& name) {
  if (!is_listed(kExtensions, std::string_view(name))) unsupported("the extension " + name);
}

void accept_execution_mode(Context& context, Instruction inst) {
  const auto mode = inst.get<spv::ExecutionMode>(2);
  if (mode == spv::ExecutionMode::LocalSize || mode == spv::ExecutionMode::LocalSizeId) {
    for (uint32_t n = 0; n < 3; ++n) {
      const uint32_t word = inst[3 + n];
      context.shader->workgroup_size[n] =
          mode == spv::ExecutionMode::LocalSize ? word : static_cast<uint32_t>(context.constant(word));
    }
  } else if (mode == spv::ExecutionMode::EarlyFragmentTests) {
    context.shader->early_fragment_tests = true;
  } else if (mode == newer::MaximallyReconvergesKHR || mode == newer::RequireFullQuadsKHR) {
    // Lanes always join where the source's constructs end. Only helper lanes would otherwise leave early.
    context.shader->keeps_helpers = context.input.stage == Stage::Fragment;
  } else if (mode == spv::ExecutionMode::DerivativeGroupQuadsNV ||
             mode == spv::ExecutionMode::DerivativeGroupLinearNV) {
    require(context.input.stage == Stage::Compute, "only a compute shader has derivative groups");
    context.quads = mode == spv::ExecutionMode::DerivativeGroupQuadsNV ? Quads::InASquare : Quads::InARow;
  } else if (mode == spv::ExecutionMode::OutputVertices) {
    context.shader->output_vertices = inst[3];
  } else if (mode == spv::ExecutionMode::Invocations) {
    context.shader->invocations = inst[3];
  } else if (const auto* row = std::ranges::find(kPrimitiveModes, mode, &PrimitiveMode::mode);
             row != kPrimitiveModes.end()) {
    context.shader->modes |= row->bit;
  } else if (mode == newer::FPFastMathDefault || mode == spv::ExecutionMode::SignedZeroInfNanPreserve) {
    read_fast_math_mode(context, inst);
  } else if (!is_listed(kHarmlessModes, mode)) {
    unsupported("the execution mode " + name_of(mode));
  }
}

std::optional<Stage> stage_of(spv::ExecutionModel model) {
  switch (model) {
    case spv::ExecutionModel::Vertex: return Stage::Vertex;
    case spv::ExecutionModel::TessellationControl: return Stage::TessControl;
    case spv::ExecutionModel::TessellationEvaluation: return Stage::TessEval;
    case spv::ExecutionModel::Geometry: return Stage::Geometry;
    case spv::ExecutionModel::Fragment: return Stage::Fragment;
    case spv::ExecutionModel::GLCompute: return Stage::Compute;
    default: return std::nullopt;
  }
}

}  // namespace kiln::spirv_in
