// A stage's inputs and outputs. Each scalar has a port: its slot and component, or the built-in that it is.
#include <algorithm>

#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kMaxInterfaceNodes = 1024;

uint32_t components_of(const Port& port) { return (port.type == ir::k64 ? 3U : 1U) << port.component; }

void declare_port(ir::Interface& interface, const Port& port) {
  interface[port.slot].components |= components_of(port);
  interface[port.slot].kind = port.kind;
}

/// Gives out a variable's ports in the order of its scalars.
class PortMaker {
 public:
  PortMaker(Context& context, bool is_output) : context_(context), is_output_(is_output) {}

  void add_variable(const Type& type, Decorations decorations) {
    require(type.nodes <= kMaxInterfaceNodes, "the input or output is too large");
    context_.afford(type);
    if (decorations.index != 0) {
      require(decorations.index == 1 && decorations.location == 0, "a second blend source must have location 0");
      decorations.location = 1;
    }
    add_decorated(type, decorations, 0);
  }

 private:
  void add_decorated(const Type& type, const Decorations& decorations, uint16_t outer_qualities) {
    if (decorations.location != kAbsent) location_ = decorations.location;
    builtin_scalars_ = 0;
    add(type, decorations, outer_qualities | decorations.qualities);
  }

  void add(const Type& type, const Decorations& decorations, uint16_t qualities) {
    if (type.kind == TypeKind::Struct) {
      for (const Member& member : context_.types.members(type)) {
        add_decorated(context_.types[member.type], member.decorations, qualities);
      }
    } else if (type.kind == TypeKind::Array || type.kind == TypeKind::Matrix) {
      for (uint32_t n = 0; n < type.length; ++n) add(context_.types.element(type), decorations, qualities);
    } else {
      require(type.is_basic(), "an input or output cannot have this type");
      add_vector(type, decorations, qualities);
    }
  }

  void add_vector(const Type& type, const Decorations& decorations, uint16_t qualities) {
    const uint32_t width = type.scalar == ir::k64 ? 2 : 1;
    if (!type.is_float() || width == 2) qualities |= quality::kFlat;
    if (!is_output_ && context_.input.stage == Stage::Fragment && (qualities & quality::kSample) != 0) {
      context_.shader->runs_per_sample = true;
    }
    for (uint32_t n = 0; n < type.scalars; ++n) {
      Port port{.type = type.scalar,
                .kind = width == 2 ? ir::NumberKind::Unsigned : type.number_kind(),
                .qualities = qualities};
      if (decorations.builtin != kAbsent) {
        place_builtin(context_, port, static_cast<spv::BuiltIn>(decorations.builtin), builtin_scalars_++, is_output_);
      } else {
        // Only a vector of 64-bit numbers goes on into the next location.
        if (width == 2 && n == 2) ++location_;
        place_at_location(port, uint64_t{decorations.component} + (width == 2 ? n % 2 * 2 : n), width);
      }
      // A built-in output is declared only if it is written, since front ends declare them all.
      if (port.builtin == kAbsent && !(is_output_ && decorations.builtin != kAbsent))
        declare_port(is_output_ ? context_.shader->outputs : context_.shader->inputs, port);
      context_.ports.push_back(port);
    }
    if (decorations.builtin == kAbsent) ++location_;
  }

  void place_at_location(Port& port, uint64_t component, uint32_t width) const {
    require(context_.input.stage != Stage::Compute, "a compute shader's inputs must be built-ins");
    require(location_ != kAbsent, "an input or output has no Location");
    require(location_ < ir::slot::kLocationCount, "a location is beyond the limit of 32");
    require(component + width <= 4, "the components do not fit their location");
    require(port.type != ir::kBool, "an input or output cannot be a boolean");
    port.slot = location_;
    port.component = static_cast<uint32_t>(component);
  }

  Context& context_;
  bool is_output_;
  uint32_t location_ = kAbsent;
  uint32_t builtin_scalars_ = 0;
};

Value load_word(Context& context, const Port& port, uint32_t component, const Interpolant& at) {
  using namespace ir::field;
  ir::Builder& builder = *context.builder;
  const uint64_t place = kSlot(port.slot) | kComponent(component);
  if (context.input.stage == Stage::TessEval) return builder.emit(Op::LoadArrayedInput, ir::k32, {kNone, kNone}, place);
  if (context.input.stage != Stage::Fragment || (port.qualities & quality::kFlat) != 0) {
    return builder.emit(Op::LoadInput, ir::k32, {}, place);
  }
  ir::Proposal weights{at.op, ir::k32.vector(2), {at.args.data(), at.arg_count}, at.imm};
  if (at.op == Op::Nop) {
    weights.op = Op::Barycentric;
    if ((port.qualities & quality::kCentroid) != 0) weights.imm = kSampling(ir::Sampling::Centroid);
    if ((port.qualities & quality::kSample) != 0) weights.imm = kSampling(ir::Sampling::Sample);
  }
  weights.imm |= kLinear((port.qualities & quality::kNoPerspective) != 0);
  return builder.emit(Op::Interpolate, ir::k32, {builder.emit(weights)}, place);
}

Value load_port(Context& context, const Port& port, const Interpolant& at) {
  if (port.builtin != kAbsent) return load_builtin(context, static_cast<spv::BuiltIn>(port.builtin), port.component);
  const Value word = load_word(context, port, port.component, at);
  if (port.type != ir::k64) return context.in_size(word, port.kind, port.type);
  return context.builder->emit(Op::Pack64, ir::k64, {word, load_word(context, port, port.component + 1, at)});
}

void count_distance(uint32_t& count, uint32_t first_slot, const Port& port) {
  if (port.slot - first_slot < 2) count = std::max(count, (port.slot - first_slot) * 4 + port.component + 1);
}

void count_distances(ir::Shader& shader, const Port& port) {
  count_distance(shader.clip_distances, ir::slot::kClipDistance, port);
  count_distance(shader.cull_distances, ir::slot::kCullDistance, port);
}

uint64_t place_of(const Port& port, uint32_t word) {
  return ir::field::kSlot(port.slot) | ir::field::kComponent(port.component + word);
}

/// Calls `store(word, fields, flags)` for each word of a port's value.
void split_port(Context& context, const Port& port, Value value, const auto& store) {
  ir::Builder& builder = *context.builder;
  const uint8_t flags = (port.qualities & quality::kInvariant) != 0 ? ir::flag::kExact : 0;
  store(context.in_size(value, port.kind, ir::k32), place_of(port, 0), flags);
  if (port.type != ir::k64) return;
  store(context.resize(builder.alu(Op::UShr, value, builder.word(32)), ir::k32), place_of(port, 1), flags);
}

/// Calls `visit(pointer, port)` for each scalar or vector of an output that is kept in a local variable.
void for_each_part(Context& context, const Pointer& pointer, uint32_t first_port, const auto& visit) {
  const Type& type = context.types[pointer.type];
  if (type.is_basic()) return visit(pointer, first_port);
  for (uint32_t n = 0; n < type.length; ++n) {
    for_each_part(context, part_of(context, pointer, n), first_port, visit);
    first_port += context.types.part(type, n).scalars;
  }
}

void declare_written_outputs(Context& context) {
  std::array<uint8_t, ir::slot::kCount> stored{};
  const auto declare = [&](const Pointer& pointer, uint32_t first_port) {
    const uint32_t written = context.locals.written(pointer.base, pointer.offset.constant);
    for (uint32_t n = 0; n < context.types[pointer.type].scalars; ++n) {
      Port& port = context.ports[first_port + n];
      if ((written >> n & 1) == 0 || port.builtin != kAbsent) continue;
      require((stored[port.slot] & components_of(port)) == 0, "two outputs have the same location and component");
      stored[port.slot] |= components_of(port);
      port.written = true;
      declare_port(context.shader->outputs, port);
      count_distances(*context.shader, port);
    }
  };
  for (const Output& output : context.outputs) for_each_part(context, output.pointer, output.first_port, declare);
}

bool belongs_to_patch(const Decorations& decorations) {
  const auto builtin = static_cast<spv::BuiltIn>(decorations.builtin);
  return builtin == spv::BuiltIn::TessLevelOuter || builtin == spv::BuiltIn::TessLevelInner ||
         (decorations.qualities & quality::kPatch) != 0;
}

/// Front ends mark a patch block on its members.
bool is_per_patch(Context& context, const Type& type, const Decorations& decorations) {
  const Type& block = context.types.innermost_element(type);
  const bool has_members = block.kind == TypeKind::Struct && block.length != 0;
  return belongs_to_patch(decorations) ||
         (has_members && belongs_to_patch(context.types.members(block)[0].decorations));
}

/// Whether the input is a system value, or a block of them. Tessellation levels may stand among those.
bool holds_system_values(Context& context, const Type& type, const Decorations& decorations) {
  if (type.kind != TypeKind::Struct) return is_system_value(decorations.builtin);
  const auto is_system = [](const Member& member) { return is_system_value(member.decorations.builtin); };
  const auto fits = [&](const Member& member) {
    return is_system(member) || (context.input.stage == Stage::TessEval && belongs_to_patch(member.decorations));
  };
  const std::span<const Member> members = context.types.members(type);
  context.module.spend(members.size());
  return std::ranges::any_of(members, is_system) && std::ranges::all_of(members, fits);
}

/// Makes the ports of a variable that belongs to a patch, or to each of several vertices.
Pointer declare_arrayed(Context& context, const Type& type, const Decorations& decorations, bool is_output) {
  const auto first = static_cast<uint32_t>(context.ports.size());
  const bool per_patch = is_per_patch(context, type, decorations);
  require(!per_patch || is_output || context.input.stage == Stage::TessEval, "this stage has no patch inputs");
  require(per_patch || type.kind == TypeKind::Array, "a per-vertex input or output must be an array");
  PortMaker(context, is_output).add_variable(per_patch ? type : context.types.element(type), decorations);
  for (const Port& port : std::span(context.ports).subspan(first)) {
    require(port.builtin == kAbsent, "this built-in cannot be a member of a per-vertex or patch block");
  }
  return {
      .space = per_patch ? Space::Arrayed : Space::Vertices, .type = type.self, .base = is_output, .offset = {first}};
}

uint64_t reach_of(const Pointer& pointer, const Port& port) {
  require(port.slot * 4 + port.component + pointer.reach < ir::slot::kCount * 4,
          "the array's locations are not in order");
  return ir::field::kReach(pointer.reach) | ir::field::kWholeSlots(pointer.reach != 0 && pointer.granule % 4 == 0);
}

}  // namespace

Pointer declare_input(Context& context, const Type& type, const Decorations& decorations) {
  const Stage stage = context.input.stage;
  if (has_trait(stage, stage_trait::kArrayedInputs) && !holds_system_values(context, type, decorations)) {
    return declare_arrayed(context, type, decorations, false);
  }
  const auto first = static_cast<uint32_t>(context.ports.size());
  PortMaker(context, false).add_variable(type, decorations);
  for (const Port& port : std::span(context.ports).subspan(first)) count_distances(*context.shader, port);
  return {.space = Space::Input, .type = type.self, .offset = {first}};
}

Pointer declare_output(Context& context, const Type& type, const Decorations& decorations) {
  const auto first = static_cast<uint32_t>(context.ports.size());
  Pointer pointer;
  if (context.input.stage == Stage::TessControl) {
    pointer = declare_arrayed(context, type, decorations, true);
  } else {
    PortMaker(context, true).add_variable(type, decorations);
    pointer = context.outputs.emplace_back(Output{make_local(context, type), first}).pointer;
  }
  for (const Port& port : std::span(context.ports).subspan(first)) {
    if ((port.qualities & quality::kInvariant) == 0) continue;
    context.has_invariant_output = true;
    // No rule may touch what an invariant output depends on, and that is only known once all is built.
    context.builder->drop_simplifier();
  }
  return pointer;
}

void load_input(Context& context, const Pointer& pointer, const Interpolant& at) {
  ir::Builder& builder = *context.builder;
  const uint32_t count = context.types[pointer.type].scalars;
  context.module.spend(uint64_t{pointer.reach} * count);
  for (uint32_t n = 0; n < count; ++n) {
    const Port* ports = &context.ports[pointer.offset.constant + n];
    Value value = load_port(context, ports[0], at);
    // A dynamic index selects among all the ports that it can reach.
    for (uint32_t k = pointer.granule; k != 0 && k <= pointer.reach; k += pointer.granule) {
      if (ports[k].type != ports[0].type) continue;
      const Value here = builder.alu(Op::IEq, pointer.offset.dynamic, builder.word(k));
      value = builder.alu(Op::Select, here, load_port(context, ports[k], at), value);
    }
    context.push(value);
  }
}

void load_arrayed(Context& context, const Pointer& pointer) {
  ir::Builder& builder = *context.builder;
  for (const Port& port :
       std::span(context.ports).subspan(pointer.offset.constant, context.types[pointer.type].scalars)) {
    const auto load_word = [&](uint32_t word) {
      return builder.emit(pointer.base != 0 ? Op::LoadArrayedOutput : Op::LoadArrayedInput, ir::k32,
                          {pointer.selector, pointer.offset.dynamic}, place_of(port, word) | reach_of(pointer, port));
    };
    context.push(port.type == ir::k64 ? builder.emit(Op::Pack64, ir::k64, {load_word(0), load_word(1)})
                                      : context.in_size(load_word(0), port.kind, port.type));
  }
}

void store_arrayed(Context& context, const Pointer& pointer, uint32_t first_scalar) {
  require(pointer.base != 0, "an input cannot be written");
  for (const Port& port :
       std::span(context.ports).subspan(pointer.offset.constant, context.types[pointer.type].scalars)) {
    split_port(context, port, context.scalars[first_scalar++], [&](Value word, uint64_t place, uint8_t flags) {
      context.builder->emit(Op::StoreArrayedOutput, ir::kVoid, {pointer.selector, pointer.offset.dynamic, word},
                            place | reach_of(pointer, port), flags);
    });
  }
}

uint32_t stride_in_components(Context& context, const Pointer& pointer) {
  const uint32_t scalars = context.types.element(context.types[pointer.type]).scalars;
  if (scalars == 0) return 0;
  const Port& first = context.ports[pointer.offset.constant];
  const Port& second = context.ports[pointer.offset.constant + scalars];
  require(second.slot >= first.slot, "the array's locations are not in order");
  return (second.slot - first.slot) * 4 + second.component - first.component;
}

void for_each_output_word(Context& context, const std::function<void(uint32_t, Value, uint64_t, uint8_t)>& store) {
  // An instruction further down may yet write what a geometry shader emits in a loop.
  const bool takes_all = context.input.stage == Stage::Geometry;
  const auto visit = [&](const Pointer& pointer, uint32_t first_port) {
    if (!takes_all && context.locals.written(pointer.base, pointer.offset.constant) == 0) return;
    const Components value = context.locals.load(pointer.base, pointer.offset);
    for (uint32_t n = 0; n < context.types[pointer.type].scalars; ++n) {
      const Port& port = context.ports[first_port + n];
      if (!takes_all && !port.written) continue;
      split_port(context, port, value[n],
                 [&](Value word, uint64_t place, uint8_t flags) { store(first_port + n, word, place, flags); });
    }
  };
  for (const Output& output : context.outputs) for_each_part(context, output.pointer, output.first_port, visit);
}

void store_outputs(Context& context) {
  declare_written_outputs(context);
  for (const EmittedPort& emitted : context.emitted_ports) {
    if (!context.ports[emitted.port].written) context.builder->function()[emitted.store] = {};
  }
  if (context.input.stage == Stage::Geometry) return;
  for_each_output_word(context, [&](uint32_t, Value word, uint64_t place, uint8_t flags) {
    context.builder->emit(Op::StoreOutput, ir::kVoid, {word}, place, flags);
  });
}

}  // namespace kiln::spirv_in
