#include "vulkan/layer/radv/probe_shaders.h"

#include <spirv/unified1/spirv.hpp11>

namespace kiln::layer {
namespace {

using enum spv::Op;
using spv::Decoration;
using spv::StorageClass;

enum Id : uint8_t {
  kMain = 1,
  kLabel,
  kVoid,
  kSignature,
  kUint,
  kFloat,
  kVector,
  kZero,
  kBlock,
  kInputType,
  kOutputType,
  kWordPointer,
  kInput,
  kOutput,
  kLoaded,
  kConverted,
  kResult,
  kBound
};

class SmallModule {
 public:
  void add(spv::Op op, auto... operands) {
    words_.push_back((1 + sizeof...(operands)) << 16 | static_cast<uint32_t>(op));
    (words_.push_back(static_cast<uint32_t>(operands)), ...);
  }

  void entry_point(spv::ExecutionModel model, auto... interface) {
    constexpr uint32_t kName = 'm' | 'a' << 8 | 'i' << 16 | 'n' << 24;
    add(OpCapability, spv::Capability::Shader);
    add(OpMemoryModel, spv::AddressingModel::Logical, spv::MemoryModel::GLSL450);
    add(OpEntryPoint, model, kMain, kName, 0, interface...);
    if (model == spv::ExecutionModel::Fragment) add(OpExecutionMode, kMain, spv::ExecutionMode::OriginUpperLeft);
  }

  void types() {
    add(OpTypeVoid, kVoid);
    add(OpTypeFunction, kSignature, kVoid);
    add(OpTypeInt, kUint, 32, 0);
    add(OpTypeFloat, kFloat, 32);
    add(OpTypeVector, kVector, kFloat, 4);
  }

  void variable(Id name, Id pointer_type, StorageClass storage, Id type) {
    add(OpTypePointer, pointer_type, storage, type);
    add(OpVariable, pointer_type, name, storage);
  }

  void begin_main() {
    add(OpFunction, kVoid, kMain, 0, kSignature);
    add(OpLabel, kLabel);
  }

  std::vector<uint32_t> finish() {
    add(OpReturn);
    add(OpFunctionEnd);
    return std::move(words_);
  }

 private:
  static constexpr uint32_t kVersion1_3 = 0x10300;
  std::vector<uint32_t> words_ = {spv::MagicNumber, kVersion1_3, 0, kBound, 0};
};

}  // namespace

std::vector<uint32_t> compute_probe(const std::array<uint32_t, 3>& workgroup_size) {
  const auto [width, height, depth] = workgroup_size;
  SmallModule module;
  module.entry_point(spv::ExecutionModel::GLCompute);
  module.add(OpExecutionMode, kMain, spv::ExecutionMode::LocalSize, width, height, depth);
  module.add(OpDecorate, kBlock, Decoration::Block);
  module.add(OpMemberDecorate, kBlock, 0, Decoration::Offset, 0);
  module.add(OpDecorate, kOutput, Decoration::DescriptorSet, 0);
  module.add(OpDecorate, kOutput, Decoration::Binding, 0);
  module.types();
  module.add(OpConstant, kUint, kZero, 0);
  module.add(OpTypeStruct, kBlock, kUint);
  module.add(OpTypePointer, kWordPointer, StorageClass::StorageBuffer, kUint);
  module.variable(kOutput, kOutputType, StorageClass::StorageBuffer, kBlock);
  module.begin_main();
  module.add(OpAccessChain, kWordPointer, kResult, kOutput, kZero);
  module.add(OpStore, kResult, kZero);
  return module.finish();
}

std::vector<uint32_t> vertex_probe() {
  SmallModule module;
  module.add(OpCapability, spv::Capability::GroupNonUniform);
  module.entry_point(spv::ExecutionModel::Vertex, kInput, kOutput);
  module.add(OpDecorate, kInput, Decoration::BuiltIn, spv::BuiltIn::SubgroupLocalInvocationId);
  module.add(OpDecorate, kOutput, Decoration::BuiltIn, spv::BuiltIn::Position);
  module.types();
  module.variable(kInput, kInputType, StorageClass::Input, kUint);
  module.variable(kOutput, kOutputType, StorageClass::Output, kVector);
  module.begin_main();
  module.add(OpLoad, kUint, kLoaded, kInput);
  module.add(OpConvertUToF, kFloat, kConverted, kLoaded);
  module.add(OpCompositeConstruct, kVector, kResult, kConverted, kConverted, kConverted, kConverted);
  module.add(OpStore, kOutput, kResult);
  return module.finish();
}

std::vector<uint32_t> fragment_probe() {
  SmallModule module;
  module.entry_point(spv::ExecutionModel::Fragment, kInput, kOutput);
  module.add(OpDecorate, kInput, Decoration::BuiltIn, spv::BuiltIn::FragCoord);
  module.add(OpDecorate, kOutput, Decoration::Location, 0);
  module.types();
  module.variable(kInput, kInputType, StorageClass::Input, kVector);
  module.variable(kOutput, kOutputType, StorageClass::Output, kVector);
  module.begin_main();
  module.add(OpLoad, kVector, kLoaded, kInput);
  module.add(OpStore, kOutput, kLoaded);
  return module.finish();
}

std::vector<uint32_t> empty_fragment_shader() {
  SmallModule module;
  module.entry_point(spv::ExecutionModel::Fragment);
  module.types();
  module.begin_main();
  return module.finish();
}

}  // namespace kiln::layer
