#include "isa/reflect.h"

#include <algorithm>
#include <array>
#include <bit>

namespace kiln::isa {
namespace {

void reflect_interface(const ir::Interface& interface, object::ApiStage stage,
                       std::vector<object::Variable>& variables) {
  constexpr std::array kTypes{object::ScalarType::Float, object::ScalarType::Int, object::ScalarType::Uint};
  for (uint32_t location = 0; location < ir::slot::kLocationCount; ++location) {
    const ir::InterfaceSlot& slot = interface[location];
    if (slot.components == 0) continue;
    const uint32_t first = std::countr_zero(slot.components);
    const uint32_t count = std::bit_width(slot.components) - first;
    variables.push_back({stage, location, first, kTypes[static_cast<size_t>(slot.kind)], count});
  }
}

}  // namespace

void reflect(const ir::Shader& shader, object::Reflection& reflection) {
  const auto stage = static_cast<object::ApiStage>(shader.stage);
  reflection.entry_points.push_back({.stage = stage, .name = shader.entry_point});
  if (shader.stage == Stage::Compute) reflection.workgroup_size = shader.workgroup_size;
  reflection.push_constant_bytes = std::max(reflection.push_constant_bytes, shader.push_constant_bytes);
  reflect_interface(shader.inputs, stage, reflection.inputs);
  reflect_interface(shader.outputs, stage, reflection.outputs);
  const auto add_once = [](auto& list, auto item) {
    if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(std::move(item));
  };
  for (const ir::Resource& resource : shader.resources) {
    const object::DescriptorKind kind = descriptor_kind(resource.type);
    add_once(reflection.bindings, object::Binding{resource.set, resource.binding, kind, resource.count, resource.name});
  }
  for (const ir::SpecializationConstant& constant : shader.specialization_constants) {
    constexpr std::array kTypes{object::ScalarType::Float, object::ScalarType::Int, object::ScalarType::Uint};
    const auto type = constant.is_boolean ? object::ScalarType::Bool : kTypes[static_cast<size_t>(constant.kind)];
    add_once(reflection.specialization_constants,
             object::SpecializationConstant{constant.id, type, constant.value, constant.name});
  }
}

}  // namespace kiln::isa
