#include "cts/compare/declarations.h"

#include <algorithm>
#include <map>
#include <spirv/unified1/spirv.hpp>
#include <vector>

namespace kiln::cts {
namespace {

using Operands = std::span<const uint32_t>;

/// A scalar, or a composite if it has parts. What is null, undefined or not understood is 0 at any index.
struct Constant {
  uint64_t bits = 0;
  uint32_t width = 32;
  std::vector<Constant> parts;

  [[nodiscard]] int64_t as_signed() const { return static_cast<int64_t>(bits << (64 - width)) >> (64 - width); }
  [[nodiscard]] Constant part(size_t index) const { return index < parts.size() ? parts[index] : Constant(); }
  /// A scalar stands for each component, as the condition of OpSelect may.
  [[nodiscard]] Constant component(size_t index) const { return parts.empty() ? *this : part(index); }
};

/// Where SPIR-V leaves the result undefined, any value will do.
uint64_t compute(spv::Op operation, const Constant& first, const Constant& second) {
  const uint64_t a = first.bits, b = second.bits;
  const int64_t signed_a = first.as_signed(), signed_b = second.as_signed();
  const int64_t remainder = signed_b == 0 || signed_b == -1 ? 0 : signed_a % signed_b;
  switch (operation) {
    case spv::OpUConvert: return a;
    case spv::OpSConvert: return signed_a;
    case spv::OpSNegate: return -a;
    case spv::OpNot:
    case spv::OpLogicalNot: return ~a;
    case spv::OpIAdd: return a + b;
    case spv::OpISub: return a - b;
    case spv::OpIMul: return a * b;
    case spv::OpUDiv: return b == 0 ? 0 : a / b;
    case spv::OpUMod: return b == 0 ? 0 : a % b;
    case spv::OpSDiv: return signed_b == 0 || signed_b == -1 ? -a : signed_a / signed_b;
    case spv::OpSRem: return remainder;
    case spv::OpSMod: return remainder != 0 && (remainder < 0) != (signed_b < 0) ? remainder + signed_b : remainder;
    case spv::OpShiftLeftLogical: return a << b % 64;
    case spv::OpShiftRightLogical: return a >> b % 64;
    case spv::OpShiftRightArithmetic: return signed_a >> b % 64;
    case spv::OpBitwiseOr:
    case spv::OpLogicalOr: return a | b;
    case spv::OpBitwiseAnd:
    case spv::OpLogicalAnd: return a & b;
    case spv::OpBitwiseXor: return a ^ b;
    case spv::OpIEqual:
    case spv::OpLogicalEqual: return a == b;
    case spv::OpINotEqual:
    case spv::OpLogicalNotEqual: return a != b;
    case spv::OpULessThan: return a < b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpUGreaterThanEqual: return a >= b;
    case spv::OpSLessThan: return signed_a < signed_b;
    case spv::OpSGreaterThan: return signed_a > signed_b;
    case spv::OpSLessThanEqual: return signed_a <= signed_b;
    case spv::OpSGreaterThanEqual: return signed_a >= signed_b;
    default: return 0;  // The rest give floats, of which a shader can make no length.
  }
}

Constant with_part(Constant whole, Operands indices, const Constant& part) {
  if (indices.empty()) return part;
  whole.parts.resize(std::max<size_t>(whole.parts.size(), size_t{indices[0]} + 1));
  whole.parts[indices[0]] = with_part(whole.parts[indices[0]], indices.subspan(1), part);
  return whole;
}

class ConstantReader {
 public:
  void read(spv::Op opcode, Operands operands) {
    if (opcode == spv::OpTypeBool && !operands.empty()) shapes_[operands[0]] = {.width = 1};
    if (operands.size() < 2) return;
    const Operands rest = operands.subspan(2);
    switch (opcode) {
      case spv::OpTypeInt: shapes_[operands[0]] = {std::clamp(operands[1], 1U, 64U), 0, true}; break;
      case spv::OpTypeVector: shapes_[operands[0]] = {shapes_[operands[1]].width, word(rest, 0)}; break;
      case spv::OpConstantTrue:
      case spv::OpSpecConstantTrue: values_[operands[1]] = {1, 1}; break;
      case spv::OpConstant:
      case spv::OpSpecConstant:
        values_[operands[1]] = scalar(uint64_t{word(rest, 1)} << 32 | word(rest, 0), shapes_[operands[0]]);
        break;
      case spv::OpConstantComposite:
      case spv::OpSpecConstantComposite:
        for (const uint32_t part : rest) values_[operands[1]].parts.push_back(Constant(values_[part]));
        break;
      case spv::OpSpecConstantOp:
        if (rest.size() >= 2) values_[operands[1]] = evaluate(spv::Op(rest[0]), rest.subspan(1), shapes_[operands[0]]);
        break;
      default: break;
    }
    if (opcode == spv::OpUndef || (opcode >= spv::OpConstantTrue && opcode <= spv::OpSpecConstantOp))
      types_[operands[1]] = operands[0];
  }

  /// An OpConstant for a constant that has been read, or nothing if that is no integer.
  std::vector<uint32_t> as_plain_integer(uint32_t type, uint32_t id) {
    const Shape shape = shapes_[type];
    if (!shape.is_integer) return {};
    const uint64_t bits = values_[id].bits;
    std::vector<uint32_t> words = {spv::OpConstant, type, id, static_cast<uint32_t>(bits)};
    if (shape.width > 32) words.push_back(static_cast<uint32_t>(bits >> 32));
    words[0] |= static_cast<uint32_t>(words.size()) << spv::WordCountShift;
    return words;
  }

 private:
  struct Shape {
    uint32_t width = 32;
    uint32_t components = 0;  // Of a vector.
    bool is_integer = false;  // A scalar one.
  };

  static uint32_t word(Operands operands, size_t index) { return index < operands.size() ? operands[index] : 0; }
  static Constant scalar(uint64_t bits, Shape shape) {
    return {bits & ~uint64_t{0} >> (64 - shape.width), shape.width};
  }

  Constant evaluate(spv::Op operation, Operands operands, Shape shape) {
    Constant first = values_[operands[0]];
    if (operation == spv::OpCompositeExtract) {
      for (const uint32_t index : operands.subspan(1)) first = first.part(index);
      return first;
    }
    const Constant second = values_[word(operands, 1)];
    const Operands literals = operands.subspan(std::min<size_t>(2, operands.size()));
    if (operation == spv::OpCompositeInsert) return with_part(second, literals, first);

    Constant result;
    if (operation == spv::OpVectorShuffle) {
      const size_t size = shapes_[types_[operands[0]]].components;
      for (const uint32_t index : literals)
        result.parts.push_back(index < size ? first.part(index) : second.part(index - size));
      return result;
    }
    const Constant third = values_[word(operands, 2)];
    if (operation == spv::OpSelect && first.parts.empty()) return first.bits != 0 ? second : third;
    for (uint32_t i = 0; i < std::max(shape.components, 1U); ++i) {
      const Constant a = first.component(i), b = second.component(i);
      const bool is_choice = operation == spv::OpSelect;
      result.parts.push_back(is_choice ? (a.bits != 0 ? b : third.component(i))
                                       : scalar(compute(operation, a, b), shape));
    }
    return shape.components != 0 ? result : result.parts[0];
  }

  std::map<uint32_t, Shape> shapes_;    // By type.
  std::map<uint32_t, uint32_t> types_;  // By constant.
  std::map<uint32_t, Constant> values_;
};

}  // namespace

Declarations read_declarations(std::span<const uint32_t> words) {
  constexpr size_t kHeaderWords = 5;
  Declarations declarations;
  std::vector<uint32_t>& frozen = declarations.frozen_words;
  ConstantReader reader;
  for (size_t at = 0, size = 0; at < words.size(); at += size) {
    const bool is_header = at < kHeaderWords;
    size = is_header ? 1 : std::clamp<size_t>(words[at] >> spv::WordCountShift, 1, words.size() - at);
    const auto opcode = is_header ? spv::OpNop : spv::Op(words[at] & spv::OpCodeMask);
    const Operands operands = words.subspan(at + 1, size - 1);
    reader.read(opcode, operands);
    if (opcode == spv::OpTypePointer && !operands.empty()) declarations.pointers.insert(operands[0]);

    std::vector<uint32_t> plain;
    if (opcode == spv::OpSpecConstantOp && operands.size() >= 2)
      plain = reader.as_plain_integer(operands[0], operands[1]);
    const Operands kept = plain.empty() ? words.subspan(at, size) : plain;
    frozen.insert(frozen.end(), kept.begin(), kept.end());
  }
  return declarations;
}

}  // namespace kiln::cts
