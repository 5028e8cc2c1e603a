#include "cli/run/shader/module.h"

#include "cts/compare/declarations.h"

namespace kiln::cli::run {

/// A type is a graph in SPIR-V, and becomes a tree here, since a member's decorations decide its matrices' layout.
class SpirvModule::TypeReader {
 public:
  explicit TypeReader(const SpirvModule& module) : module_(module) {}

  /// `type` brings the layout of matrices.
  Type read(uint32_t id, Type type, uint32_t depth) {
    if (++parts_ > kMaxParts || depth > kMaxDepth) unsupported("running a shader with so intricate a type");
    const Instruction definition = module_.definition(id);
    switch (definition.op) {
      case spv::OpTypeInt: type.scalar = scalar(definition[1], definition[2] ? Numeric::Sint : Numeric::Uint); break;
      case spv::OpTypeFloat: type.scalar = scalar(definition[1], Numeric::Sfloat); break;
      case spv::OpTypeVector:
      case spv::OpTypeMatrix:
        type = read(definition[1], type, depth + 1);
        (definition.op == spv::OpTypeVector ? type.rows : type.columns) = std::clamp(definition[2], 1U, 4U);
        break;
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray: return read_array(definition, type, depth);
      case spv::OpTypeStruct: return read_struct(definition, depth);
      case spv::OpTypePointer: return read_address(definition, depth);
      default: break;
    }
    return type;
  }

 private:
  static constexpr uint32_t kMaxParts = 1 << 18;
  static constexpr uint32_t kMaxDepth = 300;  // SPIR-V nests at most 255 structs.

  static Field scalar(uint32_t bits, Numeric numeric) { return {0, std::clamp(bits, 8U, 64U), numeric}; }

  Type read_array(const Instruction& definition, const Type& layout, uint32_t depth) {
    Type array{.kind = Type::Kind::Array};
    array.members.push_back({.type = read(definition[1], layout, depth + 1)});
    array.stride = std::max(module_.decoration(definition[0], spv::DecorationArrayStride).value_or(0), 1U);
    if (definition.op == spv::OpTypeRuntimeArray) return array;
    array.length = module_.constant(definition[2]);
    if (array.length == 0 || array.length > INT32_MAX)
      bad_input("an array's length is not positive; set the specialization constant that decides it");
    return array;
  }

  Type read_struct(const Instruction& definition, uint32_t depth) {
    const uint32_t id = definition[0];
    Type type{.kind = Type::Kind::Struct, .name = module_.name(id)};
    for (uint32_t i = 0; i < definition.from(1).size(); ++i) {
      const Type layout{.matrix_stride = module_.decoration(id, spv::DecorationMatrixStride, i).value_or(0),
                        .is_row_major = module_.decoration(id, spv::DecorationRowMajor, i).has_value()};
      const std::string name = module_.name(id, i);
      type.members.push_back({name.empty() ? "m" + std::to_string(i) : name,
                              module_.decoration(id, spv::DecorationOffset, i).value_or(0),
                              read(definition[1 + i], layout, depth + 1)});
    }
    return type;
  }

  /// Only a block's own members are followed, which also ends the walk through a linked list.
  Type read_address(const Instruction& definition, uint32_t depth) {
    Type address{.kind = Type::Kind::Address, .scalar = {0, 64}};
    if (depth == 1) address.members.push_back({.type = read(definition[2], {}, depth + 1)});
    return address;
  }

  const SpirvModule& module_;
  uint32_t parts_ = 0;
};

SpirvModule::SpirvModule(std::span<const uint32_t> words)
    : words_(cts::read_declarations(words).frozen_words), instructions_(list_instructions(words_)) {
  for (const Instruction& each : instructions_) {
    if (each.op == spv::OpFunction) break;
    if (each.op == spv::OpName) names_[{each[0], kWhole}] = each.text(1);
    if (each.op == spv::OpMemberName) names_[{each[0], each[1]}] = each.text(2);
    if (each.op == spv::OpDecorate) decorations_[{each[0], kWhole, each[1]}] = each[2];
    if (each.op == spv::OpMemberDecorate) decorations_[{each[0], each[1], each[2]}] = each[3];
    if (each.op >= spv::OpTypeVoid && each.op <= spv::OpTypeFunction) definitions_[each[0]] = each;
    if (each.op >= spv::OpConstantTrue && each.op <= spv::OpSpecConstantOp) definitions_[each[1]] = each;
  }
}

Instruction SpirvModule::definition(uint32_t id) const {
  return definitions_.contains(id) ? definitions_.at(id) : Instruction();
}

std::string SpirvModule::name(uint32_t id, uint32_t member) const {
  return names_.contains({id, member}) ? names_.at({id, member}) : "";
}

std::optional<uint32_t> SpirvModule::decoration(uint32_t id, spv::Decoration which, uint32_t member) const {
  const auto found = decorations_.find({id, member, which});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

Type SpirvModule::type(uint32_t id) const { return TypeReader(*this).read(id, {}, 0); }

}  // namespace kiln::cli::run
