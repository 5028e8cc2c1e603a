// A compiled pipeline: all that its ELF file holds, and all that a driver needs to run it. See docs/elf-format.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/object/trace.h"

namespace kiln::object {

/// An NGG vertex shader runs as Gs, a legacy one as Vs.
enum class HardwareStage : uint8_t { Hs, Gs, Vs, Ps, Cs };

/// Ordered as kiln::Stage.
enum class ApiStage : uint8_t { Vertex, Hull, Domain, Geometry, Pixel, Compute };

constexpr std::string_view symbol_name(HardwareStage stage) {
  constexpr std::array<std::string_view, 5> kNames = {"_amdgpu_hs_main", "_amdgpu_gs_main", "_amdgpu_vs_main",
                                                      "_amdgpu_ps_main", "_amdgpu_cs_main"};
  return kNames[static_cast<size_t>(stage)];
}

/// What a driver puts into one user SGPR. Pointers are the low 32 bits of an address unless they come in two halves.
enum class UserData : uint8_t {
  ScratchBase,          // Half `index` of the scratch ring's address, with bit 63 set.
  RingTable,            // Half `index` of the address of 16-byte entries, the first of which starts with ScratchBase.
  DescriptorSet,        // Points to set `index`.
  DescriptorSetTable,   // Points to an array of pointers, by set number.
  PushConstantPointer,  // Points to the push constants, which the dynamic buffers' descriptors follow.
  PushConstant,         // Dword `index` of the push constants.
  VertexBufferTable,    // Points to the buffer descriptors of Pipeline::vertex_buffers.
  BaseVertex,
  BaseInstance,
  DrawId,
  GroupCount,  // Along axis `index`.
  ViewIndex,
  Constant,            // `index` itself.
  GroupCountPointer,   // Half `index` of the address of the three group counts.
  DynamicBufferTable,  // Points to the dynamic buffers' descriptors, which then do not follow the push constants.
};

struct UserSgpr {
  uint32_t sgpr = 0;  // As the wave numbers it: in Gs and Hs it is 0, 1, or 8 and above.
  UserData content = UserData::Constant;
  uint32_t index = 0;
  bool operator==(const UserSgpr&) const = default;
};

struct Statistics {
  uint32_t instructions = 0;
  uint32_t cycles = 0;
  uint32_t spilled_sgprs = 0;
  uint32_t spilled_vgprs = 0;
  uint32_t spills = 0;
  uint32_t fills = 0;
  uint32_t max_waves = 0;
  uint32_t wait_states = 0;
  bool operator==(const Statistics&) const = default;
};

/// The program of one hardware stage.
struct Executable {
  HardwareStage stage = HardwareStage::Cs;
  std::vector<uint32_t> code;           // Without padding.
  std::vector<uint32_t> constant_data;  // Lies constant_data_offset() bytes after the entry.
  uint32_t wave_size = 64;
  uint32_t sgprs = 0;
  uint32_t vgprs = 0;
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes = 0;  // Of one lane.
  Statistics statistics;
  std::vector<UserSgpr> user_sgprs;
  Trace trace;  // The file holds only its lines, and they are not read back.
  bool operator==(const Executable&) const = default;
};

struct RegisterValue {
  uint32_t address = 0;  // In bytes.
  uint32_t value = 0;
  bool operator==(const RegisterValue&) const = default;
};

/// But for the last, numbered as VkDescriptorType.
enum class DescriptorKind : uint8_t {
  Sampler,
  CombinedImageSampler,
  SampledImage,
  StorageImage,
  UniformTexelBuffer,
  StorageTexelBuffer,
  UniformBuffer,
  StorageBuffer,
  UniformBufferDynamic,
  StorageBufferDynamic,
  InputAttachment,
  InlineUniformBlock,  // Its count is in bytes, and its stride 1.
};

/// Where the code looks for a binding, in bytes from its set's start or, if dynamic, from the push constant pointer.
struct DescriptorSlot {
  uint32_t set = 0;
  uint32_t binding = 0;
  DescriptorKind kind = DescriptorKind::UniformBuffer;
  uint32_t count = 1;
  uint32_t offset = 0;
  uint32_t stride = 0;
  uint32_t sampler_offset = 0;  // Of a combined image sampler's sampler, from the element's start.
  bool operator==(const DescriptorSlot&) const = default;
};

struct EntryPoint {
  ApiStage stage = ApiStage::Compute;
  HardwareStage runs_as = HardwareStage::Cs;
  std::string name;
  bool operator==(const EntryPoint&) const = default;
};

struct Binding {
  uint32_t set = 0;
  uint32_t binding = 0;
  DescriptorKind kind = DescriptorKind::UniformBuffer;
  uint32_t count = 1;  // 0 for a run-time array.
  std::string name;
  bool operator==(const Binding&) const = default;
};

enum class ScalarType : uint8_t { Bool, Int, Uint, Float };

/// An input or output of a stage.
struct Variable {
  ApiStage stage = ApiStage::Vertex;
  uint32_t location = 0;
  uint32_t component = 0;
  ScalarType type = ScalarType::Float;
  uint32_t components = 4;
  std::string name;
  bool operator==(const Variable&) const = default;
};

struct SpecializationConstant {
  uint32_t id = 0;
  ScalarType type = ScalarType::Uint;
  uint64_t value = 0;  // The bits that were compiled in.
  std::string name;
  bool operator==(const SpecializationConstant&) const = default;
};

struct Reflection {
  std::vector<EntryPoint> entry_points;
  std::array<uint32_t, 3> workgroup_size = {};  // Zeros in a graphics pipeline.
  std::vector<Binding> bindings;
  uint32_t push_constant_bytes = 0;
  std::vector<Variable> inputs;
  std::vector<Variable> outputs;
  std::vector<SpecializationConstant> specialization_constants;
  bool operator==(const Reflection&) const = default;
};

struct Pipeline {
  std::string target = "gfx1030";
  uint32_t elf_flags = 0x36;
  std::vector<Executable> executables;   // In the order of .text; at most one for each hardware stage.
  std::vector<RegisterValue> registers;  // Each once. Program addresses, user data and *_TMPRING_SIZE are the driver's.
  std::vector<DescriptorSlot> descriptor_layout;
  uint32_t pointer_high = 0xffff8000;
  std::vector<uint32_t> vertex_buffers;  // The vertex binding of each descriptor in the vertex buffer table.
  std::vector<uint32_t> color_exports;   // The location of each colour export; a second blend source repeats 0.
  bool per_sample = false;               // The pixel shader must run once for each sample.
  uint64_t seal = 0;  // A digest of the compiler's inputs and of all the rest; 0 if none was asked for.
  Reflection reflection;
  std::vector<SourceFile> sources;  // Those that the executables' traces refer to.
  bool operator==(const Pipeline&) const = default;

  const Executable* find(HardwareStage stage) const {
    for (const Executable& executable : executables)
      if (executable.stage == stage) return &executable;
    return nullptr;
  }

  std::optional<uint32_t> register_value(uint32_t address) const {
    for (const RegisterValue& entry : registers)
      if (entry.address == address) return entry.value;
    return std::nullopt;
  }
};

}  // namespace kiln::object
