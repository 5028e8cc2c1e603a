// A stage's inputs and outputs. Each scalar has a port: its slot and component, or the built-in that it is.
#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kMaxInterfaceNodes = 1024;

uint32_t components_of(const Port& port) { return (port.type == ir::k64 ? 3U : 1U) << port.component; }

void declare_port(ir::Interface& interface, const Port& port) {
  interface[port.slot].components |= components_of(port);
  interface[port.slot].kind = port.kind;
}

Value in_size(Context& context, Value value, ir::NumberKind kind, ir::Type type) {
  if (kind == ir::NumberKind::Float) return Number{context.builder, value}.as_float(type).value;
  return context.resize(value, type, kind == ir::NumberKind::Signed);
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
  if (port.type != ir::k64) return in_size(context, word, port.kind, port.type);
  return context.builder->emit(Op::Pack64, ir::k64, {word, load_word(context, port, port.component + 1, at)});
}

void count_distance(uint32_t& count, uint32_t first_slot, const Port& port) {
  if (port.slot - first_slot < 2) count = std::max(count, (port.slot - first_slot) * 4 + port.component + 1);
}

void count_distances(ir::Shader& shader, const Port& port) {
  count_distance(shader.clip_distances, ir::slot::kClipDistance, port);
  count_distance(shader.cull_distances, ir::slot::kCullDistance, port);
}

class OutputWriter {
 public:
  explicit OutputWriter(Context& context) : context_(context) {}

  void write(const Output& output) {
    port_ = output.first_port;
    write_parts(output.pointer);
  }

 private:
  void write_parts(const Pointer& pointer) {
    const Type& type = context_.types[pointer.type];
    if (!type.is_basic()) {
      for (uint32_t n = 0; n < type.length; ++n) write_parts(part_of(context_, pointer, n));
      return;
    }
    const uint32_t written = context_.locals.written(pointer.base, pointer.offset.constant);
    const Components value = written == 0 ? Components{} : context_.locals.load(pointer.base, pointer.offset);
    for (uint32_t n = 0; n < type.scalars; ++n, ++port_) {
      if ((written >> n & 1) != 0) write_port(context_.ports[port_], value[n]);
    }
  }

  void write_port(const Port& port, Value value) {
    require((stored_[port.slot] & components_of(port)) == 0, "two outputs have the same location and component");
    stored_[port.slot] |= components_of(port);
    declare_port(context_.shader->outputs, port);
    count_distances(*context_.shader, port);
    ir::Builder& builder = *context_.builder;
    write_word(port, port.component, in_size(context_, value, port.kind, ir::k32));
    if (port.type != ir::k64) return;
    write_word(port, port.component + 1, context_.resize(builder.alu(Op::UShr, value, builder.word(32)), ir::k32));
  }

  void write_word(const Port& port, uint32_t component, Value word) const {
    context_.builder->emit(Op::StoreOutput, ir::kVoid, {word},
                           ir::field::kSlot(port.slot) | ir::field::kComponent(component),
                           (port.qualities & quality::kInvariant) != 0 ? ir::flag::kExact : 0);
  }

  Context& context_;
  uint32_t port_ = 0;
  std::array<uint8_t, ir::slot::kCount> stored_{};
};

}  // namespace

Pointer declare_input(Context& context, const Type& type, const Decorations& decorations) {
  const auto first = static_cast<uint32_t>(context.ports.size());
  PortMaker(context, false).add_variable(type, decorations);
  for (const Port& port : std::span(context.ports).subspan(first)) count_distances(*context.shader, port);
  return {.space = Space::Input, .type = type.self, .offset = {first}};
}

Pointer declare_output(Context& context, const Type& type, const Decorations& decorations) {
  const auto first = static_cast<uint32_t>(context.ports.size());
  PortMaker(context, true).add_variable(type, decorations);
  for (const Port& port : std::span(context.ports).subspan(first)) {
    // No rule may touch what an invariant output depends on, and that is only known once all is built.
    if ((port.qualities & quality::kInvariant) != 0) context.builder->drop_simplifier();
  }
  context.outputs.push_back({make_local(context, type), first});
  return context.outputs.back().pointer;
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

void store_outputs(Context& context) {
  OutputWriter writer(context);
  for (const Output& output : context.outputs) writer.write(output);
}

}  // namespace kiln::spirv_in
