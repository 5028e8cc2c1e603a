// The metadata's keys, stated once for the writer and the reader: `fields(record, visit)` calls `visit(key, member)`.
#pragma once

#include <array>
#include <concepts>
#include <string_view>
#include <type_traits>

#include "isa/object/pipeline.h"

namespace kiln::object::schema {

using namespace std::string_view_literals;

inline constexpr std::string_view kPipelines = "amdpal.pipelines";
inline constexpr std::string_view kVersion = ".kiln.version";
inline constexpr std::string_view kSeal = ".kiln.seal";
inline constexpr std::string_view kRegisters = ".registers";
inline constexpr std::string_view kHardwareStages = ".hardware_stages";
inline constexpr std::string_view kConstantDataBytes = ".kiln.constant_data_size";

constexpr auto names(HardwareStage) { return std::array{".hs"sv, ".gs"sv, ".vs"sv, ".ps"sv, ".cs"sv}; }
constexpr auto names(ApiStage) {
  return std::array{".vertex"sv, ".hull"sv, ".domain"sv, ".geometry"sv, ".pixel"sv, ".compute"sv};
}
constexpr auto names(ScalarType) { return std::array{"bool"sv, "int"sv, "uint"sv, "float"sv}; }
constexpr auto names(UserData) {
  return std::array{"scratch_base"sv,
                    "ring_table"sv,
                    "descriptor_set"sv,
                    "descriptor_set_table"sv,
                    "push_constant_pointer"sv,
                    "push_constant"sv,
                    "vertex_buffer_table"sv,
                    "base_vertex"sv,
                    "base_instance"sv,
                    "draw_id"sv,
                    "group_count"sv,
                    "view_index"sv,
                    "constant"sv,
                    "group_count_pointer"sv,
                    "dynamic_buffer_table"sv};
}
constexpr auto names(DescriptorKind) {
  return std::array{"sampler"sv,
                    "combined_image_sampler"sv,
                    "sampled_image"sv,
                    "storage_image"sv,
                    "uniform_texel_buffer"sv,
                    "storage_texel_buffer"sv,
                    "uniform_buffer"sv,
                    "storage_buffer"sv,
                    "uniform_buffer_dynamic"sv,
                    "storage_buffer_dynamic"sv,
                    "input_attachment"sv,
                    "inline_uniform_block"sv};
}

template <class Enum>
inline constexpr auto kNames = names(Enum{});

/// `Record` is `Type`, const or not.
template <class Record, class Type>
concept Is = std::same_as<std::remove_const_t<Record>, Type>;

void fields(Is<UserSgpr> auto& record, auto&& visit) {
  visit(".sgpr"sv, record.sgpr);
  visit(".content"sv, record.content);
  visit(".index"sv, record.index);
}

void fields(Is<Statistics> auto& record, auto&& visit) {
  visit(".instructions"sv, record.instructions);
  visit(".cycles"sv, record.cycles);
  visit(".spilled_sgprs"sv, record.spilled_sgprs);
  visit(".spilled_vgprs"sv, record.spilled_vgprs);
  visit(".spills"sv, record.spills);
  visit(".fills"sv, record.fills);
  visit(".max_waves"sv, record.max_waves);
  visit(".wait_states"sv, record.wait_states);
}

void fields(Is<Executable> auto& record, auto&& visit) {
  visit(".wavefront_size"sv, record.wave_size);
  visit(".sgpr_count"sv, record.sgprs);
  visit(".vgpr_count"sv, record.vgprs);
  visit(".lds_size"sv, record.lds_bytes);
  visit(".scratch_memory_size"sv, record.scratch_bytes);
  visit(".kiln.user_sgprs"sv, record.user_sgprs);
  visit(".kiln.statistics"sv, record.statistics);
}

void binding_fields(auto& record, auto&& visit) {
  visit(".set"sv, record.set);
  visit(".binding"sv, record.binding);
  visit(".kind"sv, record.kind);
  visit(".count"sv, record.count);
}

void fields(Is<DescriptorSlot> auto& record, auto&& visit) {
  binding_fields(record, visit);
  visit(".offset"sv, record.offset);
  visit(".stride"sv, record.stride);
  visit(".sampler_offset"sv, record.sampler_offset);
}

void fields(Is<Binding> auto& record, auto&& visit) {
  binding_fields(record, visit);
  visit(".name"sv, record.name);
}

void fields(Is<EntryPoint> auto& record, auto&& visit) {
  visit(".stage"sv, record.stage);
  visit(".runs_as"sv, record.runs_as);
  visit(".name"sv, record.name);
}

void fields(Is<Variable> auto& record, auto&& visit) {
  visit(".stage"sv, record.stage);
  visit(".location"sv, record.location);
  visit(".component"sv, record.component);
  visit(".type"sv, record.type);
  visit(".components"sv, record.components);
  visit(".name"sv, record.name);
}

void fields(Is<SpecializationConstant> auto& record, auto&& visit) {
  visit(".id"sv, record.id);
  visit(".type"sv, record.type);
  visit(".value"sv, record.value);
  visit(".name"sv, record.name);
}

void fields(Is<Reflection> auto& record, auto&& visit) {
  visit(".entry_points"sv, record.entry_points);
  visit(".workgroup_size"sv, record.workgroup_size);
  visit(".bindings"sv, record.bindings);
  visit(".push_constant_size"sv, record.push_constant_bytes);
  visit(".inputs"sv, record.inputs);
  visit(".outputs"sv, record.outputs);
  visit(".specialization_constants"sv, record.specialization_constants);
}

void fields(Is<Pipeline> auto& record, auto&& visit) {
  visit(".kiln.target"sv, record.target);
  visit(".kiln.pointer_high"sv, record.pointer_high);
  visit(".kiln.descriptor_layout"sv, record.descriptor_layout);
  visit(".kiln.vertex_buffers"sv, record.vertex_buffers);
  visit(".kiln.color_exports"sv, record.color_exports);
  visit(".kiln.per_sample"sv, record.per_sample);
  visit(".kiln.reflection"sv, record.reflection);
}

}  // namespace kiln::object::schema
