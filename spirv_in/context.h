// The state of a translation, which every handler of an instruction takes, and the ways to its operands and result.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/builder.h"
#include "ir/diagnostic.h"
#include "ir/shader.h"
#include "spirv_in/locals.h"
#include "spirv_in/module.h"
#include "spirv_in/pointer.h"
#include "spirv_in/tables.h"
#include "spirv_in/translator.h"
#include "spirv_in/types.h"

namespace kiln::spirv_in {

using ir::Op;

/// A SPIR-V value: a flat list of scalars, all visible here. It outlasts the growth of Context::scalars.
struct Operand {
  const Type* type = nullptr;
  const ScalarPool* scalars = nullptr;
  uint32_t first = 0;

  [[nodiscard]] uint32_t size() const { return type->scalars; }
  Value operator[](uint32_t n) const { return (*scalars)[first + n]; }
};

/// What the module's capabilities change.
struct Capabilities {
  bool demote = false;
  bool gather_levels = false;
  bool multiview = false;
  bool non_uniform = false;
  std::vector<spv::Capability> lacking;  // Those that are refused only where they are used.
};

/// Which invocations make up a quad, for derivatives.
enum class Quads : uint8_t { None, Pixels, InARow, InASquare };

struct LastLoad {
  uint32_t result = 0;
  uint32_t pointer = 0;
  uint32_t end = 0;  // The offset of the next instruction.
};

struct Context {
  void reset(const Input& new_input, ir::Builder& new_builder, ir::Shader& new_shader);

  /// The instruction at an offset, whose source line is that of what is built next.
  Instruction enter(uint32_t offset) {
    if (input.sources != nullptr) builder->function().current_line = source_lines[offset];
    return module.visit(offset);
  }

  [[gnu::always_inline]] const Type& type(uint32_t id) { return types.by_id(module, id); }
  /// The type of the instruction's result. From here on, float operations are exact if that is NoContraction.
  [[gnu::always_inline]] const Type& result_type(Instruction inst) {
    const Type& result = type(inst[1]);
    const bool is_exact =
        module[inst[2]].exact || (all_exact && !(result.is_float() && (fast_sizes & result.scalar.bits) != 0));
    builder->float_flags = is_exact ? ir::flag::kExact : 0;
    return result;
  }

  [[gnu::always_inline]] Operand operand(uint32_t id) {
    Id& entry = module[id];
    const bool ready = entry.kind == IdKind::Constant || (entry.kind == IdKind::Value && entry.visible_at == epoch);
    const uint32_t first = ready ? entry.index : bring_into_view(id);
    return {&types[entry.type], &scalars, first};
  }
  Operand operand(uint32_t id, const Type& expected) {
    const Operand value = operand(id);
    if (value.type != &expected) require_match(*value.type, expected);
    return value;
  }
  /// A scalar or a vector of numbers.
  Operand numbers(uint32_t id);
  /// One of at least so many components, converted to 32 bits whatever its type says.
  Operand words(uint32_t id, uint32_t count = 1);
  Value condition(uint32_t id);
  /// An integer scalar, as 32 bits.
  Value word(uint32_t id);
  uint64_t constant(uint32_t id);
  Pointer pointer(uint32_t id) {
    const Id& entry = module[id];
    if (entry.kind != IdKind::Pointer) return pointer_from_address(id);
    Pointer result = pointers[entry.index];
    if (result.offset.dynamic != kNone) result.offset.dynamic = in_view(result.offset.dynamic);
    if (result.selector != kNone) result.selector = in_view(result.selector);
    if (result.variable == kNone) return result;
    result.variable = in_view(result.variable);
    if (result.matrix_layout != kNone) result.matrix_layout = in_view(result.matrix_layout);
    return result;
  }
  /// The value itself, or its escape from a construct that has ended.
  Value in_view(Value value);
  void require_match(const Type& a, const Type& b);
  /// Refuses what `describe()` names unless the back end has the features.
  void require_features(uint32_t features, auto describe) const {
    if ((input.features & features) != features) unsupported(describe());
  }
  /// Pays for a value of the type, before it is made.
  void afford(const Type& type) {
    require(type.nodes <= kMaxValueNodes, "a value is unsized, or has more than the limit of 1048576 parts");
    module.spend(type.nodes);
  }

  // A handler takes its operands, pushes the scalars of its result, and calls `define`.
  [[nodiscard]] uint32_t top() const { return scalars.size(); }
  void push(Value value) { scalars.push(value); }
  void push(Operand value) {
    for (uint32_t n = 0; n < value.size(); ++n) push(value[n]);
  }
  /// Gives the id the scalars from `first` on, which the caller has made sure are those of the type.
  [[gnu::always_inline]] void define(uint32_t id, const Type& type, uint32_t first) {
    Id& entry = module.define(id, defines_constants ? IdKind::Constant : IdKind::Value, first);
    entry.type = type.self;
    entry.visible_at = epoch;
  }
  /// Gives the instruction all that was pushed from `first` on, which must fit its scalar, vector or matrix type.
  void define_checked(Instruction inst, uint32_t first);
  /// The same, for a caller that has looked the type up.
  [[gnu::always_inline]] void define_checked(Instruction inst, const Type& result, uint32_t first) {
    require(result.kind <= TypeKind::Matrix && top() - first == result.scalars &&
                builder->type(scalars[first]) == result.scalar,
            "the result type does not fit the operands");
    module.spend(result.scalars);
    if (!builder->function().float_mode.is_plain()) flush_if_asked(inst, result, first);
    define(inst[2], result, first);
  }
  void define_scalar(Instruction inst, Value value) {
    push(value);
    define_checked(inst, top() - 1);
  }
  /// Defines a scalar or a vector as the first words of an IR value, each converted to the size of the result.
  void define_from_words(Instruction inst, Value words);
  void define(uint32_t id, const Type& type, const Pointer& pointer);
  /// Makes an id stand for the value or the pointer that another one does.
  void define_copy(uint32_t id, const Type& type, uint32_t original);

  /// An IR vector of some of the operand's scalars.
  Value vector(Operand value, uint32_t count, uint32_t first = 0) {
    return builder->vec(scalars.run(value.first + first, count));
  }
  Value resize(Value integer, ir::Type type, bool is_signed = false);
  /// The same for a number of any kind.
  Value in_size(Value number, ir::NumberKind kind, ir::Type type);

  static constexpr uint32_t kMaxValueNodes = 1U << 20;

  Input input;
  ir::Builder* builder = nullptr;
  ir::Shader* shader = nullptr;
  Module module;
  Types types;
  Locals locals;
  Tables tables;
  Capabilities capabilities;
  ScalarPool scalars;
  std::vector<Pointer> pointers;
  std::vector<Binding> bindings;
  bool loads_from_addresses = false;
  std::vector<Port> ports;
  std::vector<Output> outputs;
  std::vector<EmittedPort> emitted_ports;
  std::vector<ir::SourceLine> source_lines;  // By word offset; only if the input asks for them.
  LastLoad last_load;
  Quads quads = Quads::None;
  uint32_t vertex_counters = 0;  // A geometry shader's leaf with the number of vertices in all, and in the strip.
  bool defines_constants = false;
  bool has_shared_blocks = false;  // Then all shared memory has an explicit layout.
  bool has_invariant_output = false;
  bool all_exact = false;  // An execution mode asks that special values or denormals be preserved.
  uint8_t fast_sizes = 0;  // The sum of the sizes of float that FPFastMathDefault exempts from that.
  uint32_t epoch = 0;      // Counts the ends of constructs, which are what hides values.

 private:
  void flush_if_asked(Instruction inst, const Type& result, uint32_t first);
  uint32_t bring_into_view(uint32_t id);
  Pointer pointer_from_address(uint32_t id);
};

using Handler = void (*)(Context&, Instruction);

/// A row of the table from opcodes to what translates them. It serves the opcodes from `first` to `last`.
struct Handling {
  spv::Op first;
  Handler handler;
  spv::Op last = first;
};

}  // namespace kiln::spirv_in
