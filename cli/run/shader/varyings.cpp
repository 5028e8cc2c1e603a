#include "cli/run/shader/varyings.h"

#include <fmt/core.h>

namespace kiln::cli::run {
namespace {

constexpr uint32_t kMaxLocations = 32;

/// Gives each scalar or vector of the type the next location.
void add_channels(const Type& type, uint32_t component, uint32_t& location, std::vector<Channel>& channels) {
  if (type.kind == Type::Kind::Array) {
    for (uint32_t i = 0; i < type.length; ++i) add_channels(type.element(), component, location, channels);
  } else if (type.kind == Type::Kind::Struct) {
    for (const Member& member : type.members) add_channels(member.type, 0, location, channels);
  } else {
    for (uint32_t column = 0; column < type.columns; ++column) {
      if (location >= kMaxLocations) bad_input(fmt::format("location {} is beyond the last one", location));
      channels.push_back({location, component, {.scalar = type.scalar, .rows = type.rows}});
      location += type.scalar.bits * type.rows > 128 ? 2 : 1;
    }
  }
}

std::vector<Channel> channels_of(const SpirvModule& module, uint32_t id, uint32_t type_id) {
  const Type type = module.type(type_id);
  std::vector<Channel> channels;
  std::optional<uint32_t> location = module.decoration(id, spv::DecorationLocation);
  if (type.kind != Type::Kind::Struct) {
    const uint32_t component = module.decoration(id, spv::DecorationComponent).value_or(0);
    if (location) add_channels(type, component, *location, channels);
    return channels;
  }
  for (uint32_t i = 0; i < type.members.size(); ++i) {
    if (const auto own = module.decoration(type_id, spv::DecorationLocation, i)) location = own;
    const uint32_t component = module.decoration(type_id, spv::DecorationComponent, i).value_or(0);
    if (location) add_channels(type.members[i].type, component, *location, channels);
  }
  return channels;
}

/// `direction` tells an input from an output of the same name.
std::vector<std::string> names_of_varying(const std::string& direction, const std::string& name, const Channel& first) {
  const std::string component = first.component == 0 ? "" : fmt::format(":{}", first.component);
  const std::string by_location = fmt::format("{}:{}{}", direction, first.location, component);
  if (name.empty()) return {by_location};
  return {name, direction + "." + name, by_location};
}

}  // namespace

std::vector<Variable> read_inputs(const SpirvModule& module, Variable input, uint32_t id, uint32_t type_id) {
  const Type type = module.type(type_id);
  const std::vector<Member> whole = {{input.name(), 0, type}};
  const std::vector<Channel> channels = channels_of(module, id, type_id);
  auto next = channels.begin();
  std::vector<Variable> inputs;
  for (const Member& member : type.kind == Type::Kind::Struct ? type.members : whole) {
    std::vector<Channel> own;
    uint32_t location = 0;
    if (!channels.empty()) add_channels(member.type, 0, location, own);
    if (own.empty() || channels.end() - next < std::ssize(own)) break;
    input.kind = Variable::Kind::Input;
    input.names = names_of_varying("in", member.name, *next);
    input.type = member.type;
    input.channels.assign(next, next + std::ssize(own));
    next += std::ssize(own);
    inputs.push_back(input);
  }
  return inputs;
}

std::vector<Variable> read_outputs(const SpirvModule& module, Variable output, uint32_t id, uint32_t type_id) {
  if (module.decoration(id, spv::DecorationIndex) == 1U) return {};  // Only blending would use the second source.
  const std::string name = output.name();
  const std::vector<Channel> channels = channels_of(module, id, type_id);
  std::vector<Variable> outputs;
  for (size_t i = 0; i < channels.size(); ++i) {
    const std::string own = channels.size() == 1 || name.empty() ? name : fmt::format("{}[{}]", name, i);
    output.kind = Variable::Kind::Output;
    output.names = names_of_varying("out", own, channels[i]);
    output.type = channels[i].type;
    output.image.numeric = output.type.scalar.numeric;
    output.channels = {channels[i]};
    outputs.push_back(output);
  }
  return outputs;
}

}  // namespace kiln::cli::run
