#include "cli/run/check/links.h"

#include <algorithm>
#include <bit>

namespace kiln::cli::run::check {
namespace {

constexpr uint32_t kLocationLimit = 32;
/// What a geometry shader may emit in all, less room for built-ins, is this many locations times vertices.
constexpr uint32_t kEmittedLocationLimit = 256;
constexpr uint32_t kBuiltinLocations = 4;

/// Adds the locations of a type that starts at `next`, and advances that.
void add_locations(const Module& module, const Type& type, uint32_t& next, Locations& locations) {
  if (type.is_scalar() || type.is_vector()) {
    const uint32_t count = type.component->bits == 64 && type.scalars > 2 ? 2 : 1;
    for (uint32_t n = 0; n < count && next < kLocationLimit; ++n) locations |= Locations{1} << next++;
    return;
  }
  for (uint32_t n = 0; n < std::min(type.length, kMostScalars); ++n) {
    if (type.is_struct()) next = module.decoration(type.id, spv::Decoration::Location, n).value_or(next);
    add_locations(module, type.part(n), next, locations);
  }
}

std::vector<Id> listed_variables(const Source& source, spv::StorageClass storage) {
  std::vector<Id> variables = source.interface();
  std::erase_if(variables, [&](Id variable) { return source.storage_of(variable) != storage; });
  return variables;
}

/// How many locations a stage may write for each vertex.
uint32_t room_for_outputs(const Source& source) {
  const Instruction* vertices = source.find_mode(spv::ExecutionMode::OutputVertices);
  if (source.stage != Stage::Geometry || vertices == nullptr) return kLocationLimit;
  const uint32_t each = kEmittedLocationLimit / std::max((*vertices)[2], 1U);
  return std::clamp(each, kBuiltinLocations, kLocationLimit + kBuiltinLocations) - kBuiltinLocations;
}

}  // namespace

bool is_per_vertex(const Source& source, Id variable) {
  const Type& type = source.types.pointee_of(variable);
  const bool is_input = source.storage_of(variable) == spv::StorageClass::Input;
  const bool stage_has_arrays =
      is_input ? has_trait(source.stage, stage_trait::kArrayedInputs) : source.stage == Stage::TessControl;
  return stage_has_arrays && type.is_array() && !source.module.decoration(variable, spv::Decoration::Patch) &&
         !source.module.decoration(type.without_arrays().id, spv::Decoration::Patch, 0);
}

const Type& interface_type(const Source& source, Id variable) {
  const Type& type = source.types.pointee_of(variable);
  return is_per_vertex(source, variable) ? type.part(0) : type;
}

Locations locations_of(const Source& source, Id variable) {
  uint32_t next = source.module.decoration(variable, spv::Decoration::Location).value_or(kLocationLimit);
  Locations locations = 0;
  add_locations(source.module, interface_type(source, variable), next, locations);
  return locations;
}

std::vector<Links> plan_links(const Pipeline& pipeline) {
  const std::deque<Source>& sources = pipeline.sources;
  std::vector<Link> links(sources.size() - 1);
  Locations taken = 0;
  for (size_t n = 0; n < links.size(); ++n) {
    for (Id output : listed_variables(sources[n], spv::StorageClass::Output))
      links[n].declared |= locations_of(sources[n], output);
    for (Id input : listed_variables(sources[n + 1], spv::StorageClass::Input)) {
      taken |= locations_of(sources[n + 1], input);
      if (sources[n + 1].uses.contains(input)) links[n].read |= locations_of(sources[n + 1], input);
    }
    taken |= links[n].declared;
  }

  const auto distance = static_cast<uint32_t>(std::bit_width(taken));
  std::vector<Links> plan(sources.size(), {.distance = distance});
  for (size_t n = 0; n < links.size(); ++n) {
    for (Id output : listed_variables(sources[n], spv::StorageClass::Output)) {
      const Locations locations = locations_of(sources[n], output);
      const bool fits = static_cast<uint32_t>(std::bit_width(locations)) + distance <= room_for_outputs(sources[n]);
      // The invocations of a control shader read each other's outputs, whether or not the next stage does.
      const bool may_be_read = (locations & links[n].read) != 0 || sources[n].stage == Stage::TessControl;
      if (fits && may_be_read) links[n].carried |= locations;
    }
    plan[n].out = plan[n + 1].in = links[n];
  }
  for (size_t n = 0; n < sources.size(); ++n)
    plan[n].feeds_rasterizer = n + 1 == sources.size() || sources[n + 1].stage == Stage::Fragment;
  return plan;
}

}  // namespace kiln::cli::run::check
