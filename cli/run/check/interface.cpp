// The shadows of a stage's inputs and outputs. An unset varying is a fault only if the next stage puts it to use, so
// its shadow goes along with it where there is room. All other outputs are checked as they leave the shader.
#include <fmt/core.h>

#include <algorithm>

#include "cli/run/check/context.h"

namespace kiln::cli::run::check {
namespace {

/// Gives the mirror of a varying, or of a member of one, the decorations that make it the varying's shadow.
void place_mirror(Context& context, Id original, Id mirror, uint32_t member, uint32_t distance) {
  using enum spv::Decoration;
  for (spv::Decoration kind : {Location, Component, Patch, Block}) {
    const std::optional<uint32_t> value = context.module.decoration(original, kind, member);
    if (!value) continue;
    Words operands{mirror, member, word(kind)};
    if (kind == Location || kind == Component) operands.push_back(*value + (kind == Location ? distance : 0));
    if (member == Module::kWhole) operands.erase(operands.begin() + 1);
    context.writer.annotate(member == Module::kWhole ? spv::Op::OpDecorate : spv::Op::OpMemberDecorate, operands);
  }
}

Id carry_shadow(Context& context, Id variable, uint32_t distance, Id initialiser = 0) {
  const Type& type = context.types.pointee_of(variable);
  const Id mirror =
      context.writer.variable(context.source.storage_of(variable), context.shadows.mirror_type(type), initialiser);
  place_mirror(context, variable, mirror, Module::kWhole, distance);
  if (context.source.stage == Stage::Fragment)
    context.writer.annotate(spv::Op::OpDecorate, {mirror, word(spv::Decoration::Flat)});
  if (const Type& block = type.without_arrays(); block.is_struct() && context.placed_blocks.insert(block.id).second) {
    const Id block_mirror = context.shadows.mirror_type(block);
    place_mirror(context, block.id, block_mirror, Module::kWhole, distance);
    for (uint32_t n = 0; n < block.length; ++n) place_mirror(context, block.id, block_mirror, n, distance);
  }
  return context.pointers[variable].mirror = mirror;
}

Origin origin_of_varying(Context& context, Id variable) {
  const Type& type = interface_type(context.source, variable);
  return unset_origin(context, context.module[variable], type, Origin::Kind::Variable);
}

/// Colours, the depth and the position that is drawn must be set whole, if the shader names them at all.
std::vector<bool> scalars_that_must_be_set(Context& context, Id variable, const Use& use, const Links& links) {
  const auto is_vital = [&](std::optional<uint32_t> builtin) {
    if (context.source.stage == Stage::Fragment) return !builtin || builtin == word(spv::BuiltIn::FragDepth);
    return links.feeds_rasterizer && builtin == word(spv::BuiltIn::Position);
  };
  const Type& type = context.types.pointee_of(variable);
  std::vector<bool> flags(type.scalars, is_vital(context.module.decoration(variable, spv::Decoration::BuiltIn)));
  if (!type.is_struct() && !type.is_array()) return flags;
  for (uint32_t n = 0; n < type.length; ++n) {
    const bool vital = type.is_struct() ? is_vital(context.module.decoration(type.id, spv::Decoration::BuiltIn, n))
                                        : flags[type.offset_of(n)];
    std::fill_n(flags.begin() + type.offset_of(n), type.part(n).scalars, vital && use.uses_part(n));
  }
  return flags;
}

/// By scalar. The place is that of the last store, and each member of a block has its own name.
std::vector<Sink> sinks_of_output(Context& context, Id variable, const Use& use) {
  const Source& source = context.source;
  const Type& type = context.types.pointee_of(variable);
  // A part that is never stored to is missed where its neighbours are.
  const Instruction* otherwise =
      use.last_stores.empty() ? &source.module[source.entry_function()] : use.last_stores.rbegin()->second;
  const bool is_colour =
      source.stage == Stage::Fragment && !source.module.decoration(variable, spv::Decoration::BuiltIn);
  std::vector<Sink> sinks;
  for (uint32_t n = 0; n < type.scalars; ++n) {
    std::string name = source.name_of(variable);
    if (type.is_struct()) name = member_path(source.module, name, type, type.part_at(n));
    const std::string what = is_colour ? "the colour" : fmt::format("the output `{}`", name);
    const Instruction* store = use.last_store_to(type.is_scalar() ? Module::kWhole : type.part_at(n));
    sinks.push_back({context.place(store != nullptr ? *store : *otherwise), what, is_colour});
  }
  return sinks;
}

std::vector<bool> scalars_that_are_kept(Context& context, Id variable) {
  const Type& type = context.types.pointee_of(variable);
  std::vector<bool> flags(type.scalars, true);
  const std::optional<uint32_t> location = context.module.decoration(variable, spv::Decoration::Location);
  if (context.source.stage != Stage::Fragment || !location) return flags;
  const uint32_t first_channel = context.module.decoration(variable, spv::Decoration::Component).value_or(0);
  const uint32_t width = type.without_arrays().scalars;
  for (uint32_t n = 0; n < type.scalars; ++n) {
    const auto target = context.job.colour_channels.find(*location + n / width);
    if (target != context.job.colour_channels.end()) flags[n] = first_channel + n % width < target->second;
  }
  return flags;
}

void add_final_output(Context& context, Id variable, const Use& use, const Links& links, Id unset) {
  const Type& type = context.types.pointee_of(variable);
  const Id mirror = context.writer.variable(spv::StorageClass::Private, context.shadows.mirror_type(type), unset);
  context.pointers[variable].mirror = mirror;
  context.pointers[variable].mirror_storage = spv::StorageClass::Private;
  // The next stage ignores it.
  if (const Locations own = locations_of(context.source, variable);
      links.out && own != 0 && (own & links.out->read) == 0)
    return;

  FinalOutput& output =
      context.final_outputs[variable] = {.type = &type,
                                         .mirror = mirror,
                                         .sinks = sinks_of_output(context, variable, use),
                                         .is_kept = scalars_that_are_kept(context, variable),
                                         .must_be_set = scalars_that_must_be_set(context, variable, use, links)};
  Writer& writer = context.writer;
  for (const Sink& sink : output.sinks) {
    const Id first = context.number(context.catalog.add(sink));
    output.current_sinks.push_back(writer.variable(spv::StorageClass::Private, writer.uint_type(), first));
  }
}

Shadow load_output_shadow(Context& context, const FinalOutput& output) {
  const Id mirror = context.writer.emit(spv::Op::OpLoad, context.shadows.mirror_type(*output.type), {output.mirror});
  return context.shadows.from_mirror(*output.type, mirror);
}

/// A control shader's outputs take no initialiser: each invocation clears its own vertex, and all clear the patch.
void clear_control_outputs(Context& context, const std::vector<std::pair<Id, Origin>>& outputs) {
  if (outputs.empty()) return;
  Writer& writer = context.writer;
  const Id invocation = context.load_builtin(spv::BuiltIn::InvocationId, 1)[0];
  for (const auto& [variable, origin] : outputs) {
    const bool per_vertex = is_per_vertex(context.source, variable);
    const auto store = [&](Id pointer, Id type, Id value) {
      const Id part_pointer = writer.pointer_type(spv::StorageClass::Output, type);
      if (per_vertex) pointer = writer.emit(spv::Op::OpAccessChain, part_pointer, {pointer, invocation});
      writer.emit(spv::Op::OpStore, 0, {pointer, value});
    };
    const Type& type = interface_type(context.source, variable);
    const Id unset = context.shadows.to_constant_mirror(type, context.shadows.from_origin(origin, type.scalars));
    store(context.pointers[variable].mirror, context.shadows.mirror_type(type), unset);
    store(variable, type.id, writer.zero(type.id));
  }
  const Id workgroup = context.number(word(spv::Scope::Workgroup));
  const Id invocation_scope = context.number(word(spv::Scope::Invocation));
  writer.emit(spv::Op::OpControlBarrier, 0, {workgroup, invocation_scope, context.number(0)});
}

}  // namespace

void declare_inputs(Context& context, const Links& links) {
  if (!links.in) return;
  for (Id variable : context.source.interface()) {
    if (context.source.storage_of(variable) != spv::StorageClass::Input) continue;
    const Type& type = context.types.pointee_of(variable);
    const Locations own = locations_of(context.source, variable);
    if (own == 0 || !context.source.uses.contains(variable) || !type.is_followed()) continue;
    if ((own & ~links.in->carried) == 0) {
      carry_shadow(context, variable, links.distance);
    } else if ((own & links.in->declared) == 0) {
      context.pointers[variable].mirror =
          make_mirror(context, spv::StorageClass::Private, type, origin_of_varying(context, variable));
      context.pointers[variable].mirror_storage = spv::StorageClass::Private;
    }
  }
}

std::function<void()> declare_outputs(Context& context, const Links& links) {
  const Source& source = context.source;
  std::vector<std::pair<Id, Origin>> control_outputs;
  for (Id variable : source.interface()) {
    if (source.storage_of(variable) != spv::StorageClass::Output) continue;
    const Type& type = context.types.pointee_of(variable);
    const Locations own = locations_of(source, variable);
    const bool is_carried = links.out && own != 0 && (own & ~links.out->carried) == 0;
    const auto use = source.uses.find(variable);
    if (source.stage == Stage::TessControl) {
      if (!is_carried || !type.is_followed()) continue;
      carry_shadow(context, variable, links.distance);
      control_outputs.emplace_back(variable, origin_of_varying(context, variable));
      continue;
    }
    if (!is_carried && use == source.uses.end()) continue;
    const Shadow shadow = context.shadows.from_origin(origin_of_varying(context, variable), type.scalars);
    const Id unset = context.shadows.to_constant_mirror(type, shadow);
    if (is_carried) {
      carry_shadow(context, variable, links.distance, unset);
    } else {
      add_final_output(context, variable, use->second, links, unset);
    }
    context.unset_outputs.emplace_back(context.pointers[variable].mirror, unset);
    // A built-in stays as it is, since to write one has effects of its own.
    if (own == 0 || context.module[variable].operands.size() > 1) continue;
    context.writer.initialise(variable, context.writer.zero(type.id));
    context.unset_outputs.emplace_back(variable, context.writer.zero(type.id));
  }
  return [&context, control_outputs] { clear_control_outputs(context, control_outputs); };
}

void store_to_final_output(Context& context, const Instruction& inst, const FinalOutput& output,
                           const std::function<void()>& store) {
  Writer& writer = context.writer;
  const Shadow before = load_output_shadow(context, output);
  store();
  const Shadow after = load_output_shadow(context, output);
  for (size_t n = 0; n < after.size(); ++n) {
    Sink here = output.sinks[n];
    here.place = context.place(inst);
    const Id has_changed = writer.test(spv::Op::OpINotEqual, {before[n], after[n]});
    const Id earlier = writer.integer(spv::Op::OpLoad, {output.current_sinks[n]});
    const Id sink = writer.select(has_changed, context.number(context.catalog.add(here)), earlier);
    writer.emit(spv::Op::OpStore, 0, {output.current_sinks[n], sink});
  }
}

void check_final_outputs(Context& context) {
  Writer& writer = context.writer;
  for (const auto& [variable, output] : context.final_outputs) {
    Shadow shadow = load_output_shadow(context, output);
    for (size_t n = 0; n < shadow.size(); ++n) {
      if (!output.is_kept[n]) continue;
      if (!output.must_be_set[n] && context.finds_faults()) {
        const Id was_read = writer.test(spv::Op::OpUGreaterThan, {shadow[n], context.number(kLastOrigin)});
        shadow[n] = context.shadows.select(was_read, shadow[n], kClean);
      }
      context.runtime.call("reach", {shadow[n], writer.integer(spv::Op::OpLoad, {output.current_sinks[n]})});
    }
  }
}

void rewrite_emit(Context& context, const Instruction& inst) {
  // A numbered stream emits only some of the outputs.
  if (inst.op == spv::Op::OpEmitVertex) check_final_outputs(context);
  context.writer.emit(inst);
  for (const auto& [pointer, value] : context.unset_outputs) context.writer.emit(spv::Op::OpStore, 0, {pointer, value});
}

}  // namespace kiln::cli::run::check
