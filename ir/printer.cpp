#include "ir/printer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ir/builder.h"
#include "ir/evaluate.h"
#include "ir/signature.h"
#include "ir/spelling.h"

namespace kiln::ir {
namespace {

using std::to_string;

template <typename... Args>
std::string digits(Args... args) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), args...).ptr};
}

std::string hexadecimal(uint64_t bits) { return "0x" + digits(bits, 16); }

std::string type_text(Type type) {
  const std::string scalar = type.bits == 1 ? "bool" : to_string(type.bits);
  return type.components == 1 ? scalar : scalar + "x" + to_string(type.components);
}

std::string type_suffix(Type type) { return type == k32 ? "" : ":" + type_text(type); }

std::string float_text(Type type, uint64_t bits) {
  const double value = float_from_bits(type, bits);
  if (std::isnan(value) || type.bits < 16) return hexadecimal(bits);
  const std::string text = type.bits == 64 ? digits(value) : digits(static_cast<float>(value));
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

std::string integer_text(Type type, uint64_t bits) {
  constexpr uint64_t kLargestDecimal = 4096;
  if (bits <= kLargestDecimal) return to_string(bits);
  const uint64_t negated = -bits & type.mask();
  return negated <= kLargestDecimal ? "-" + to_string(negated) : hexadecimal(bits);
}

/// A guess, for operations that only move bits. Either spelling reads back the same.
bool looks_like_float(Type type, uint64_t bits) {
  const double magnitude = std::fabs(float_from_bits(type, bits));
  return type.bits >= 32 && magnitude >= 1e-4 && magnitude <= 1e6;
}

std::string constant_text(const Inst& constant, Op user, uint32_t n) {
  if (constant.type == kBool) return constant.imm != 0 ? "true" : "false";
  const bool moves_bits = user == Op::Select || !has(user, trait::kAlu);
  const bool is_float = reads_float(user, n) || (moves_bits && looks_like_float(constant.type, constant.imm));
  return (is_float ? float_text : integer_text)(constant.type, constant.imm) + type_suffix(constant.type);
}

std::string fields_text(const Function& function, const Inst& inst) {
  std::string text;
  for (const Field& field : function.info(inst.op).fields) {
    if (field.name.empty()) break;
    const auto value = inst.get<uint64_t>(field);
    const bool named = value < field.enumerants.size();
    if (value == 0 && (!named || has(inst.op, trait::kControl))) continue;
    text.append(" ").append(field.name);
    if (named) {
      text.append("=").append(field.enumerants[value]);
    } else if (field.width > 1) {
      text.append("=").append(to_string(value));
    }
  }
  for (size_t bit = 0; bit < spelling::kFlags.size(); ++bit) {
    if (inst.is(1 << bit)) text.append(" ").append(spelling::kFlags[bit]);
  }
  return text;
}

class Printer {
 public:
  explicit Printer(const Function& function) : function_(function) {
    numbers_.reset(function.size());
    uint32_t values = 0;
    uint32_t labels = 0;
    for (Value value : function.all()) {
      if (has_label(value)) {
        numbers_[value] = labels++;
      } else if (has_name(value)) {
        numbers_[value] = values++;
      }
    }
  }

  [[nodiscard]] std::string all_lines() const {
    std::string text;
    size_t depth = 0;
    for (Value value : function_.all()) {
      const Op op = function_.op(value);
      if (has(op, trait::kFloating) || is_empty_else(value)) continue;
      if ((closes_construct(op) || op == Op::Else) && depth > 0) --depth;
      text.append(2 * std::min<size_t>(depth, kMaxNesting), ' ').append(line(value)).append("\n");
      if (opens_construct(op) || op == Op::Else) ++depth;
    }
    return text;
  }

  [[nodiscard]] std::string line(Value value) const {
    const Inst& inst = function_[value];
    if (closes_construct(inst.op)) return "}";
    if (inst.op == Op::Else) return "} else {";
    if (inst.op == Op::Break) {
      const Value target = function_.target_of(value);
      return (is_loop_body(target) ? "continue " : "break ") + label(target) + fields_text(function_, inst);
    }
    std::string text;
    if (has_name(value)) {
      const bool implied = inst.type == kBool && Signature(function_.info(inst.op)).result() == 'b';
      text = "%" + to_string(numbers_[value]) + (implied ? "" : type_suffix(inst.type)) + " = ";
    }
    text += function_.info(inst.op).name;
    if (has_label(value)) text += " " + label(value);
    return text + operands(value) + fields_text(function_, inst) + (opens_construct(inst.op) ? " {" : "");
  }

 private:
  [[nodiscard]] bool exists(Value value) const { return index(value) < function_.size(); }
  [[nodiscard]] bool has_name(Value value) const {
    return exists(value) && function_.type(value) != kVoid && !has(function_.op(value), trait::kFloating);
  }
  [[nodiscard]] bool has_label(Value value) const {
    return exists(value) && (function_.op(value) == Op::Loop || function_.op(value) == Op::Scope);
  }
  [[nodiscard]] bool is_loop_body(Value value) const {
    return exists(value) && function_.op(value) == Op::Scope &&
           function_[value].get<ScopeKind>(field::kScopeKind) == ScopeKind::LoopBody;
  }
  [[nodiscard]] bool is_empty_else(Value value) const {
    if (function_.op(value) != Op::Else) return false;
    Value after = next(value);
    while (exists(after) && has(function_.op(after), trait::kFloating)) after = next(after);
    return exists(after) && function_.op(after) == Op::EndIf;
  }

  [[nodiscard]] std::string label(Value marker) const {
    if (!has_label(marker)) return "@?";
    const char* kind = function_.op(marker) == Op::Loop ? "@loop" : is_loop_body(marker) ? "@body" : "@scope";
    return kind + to_string(numbers_[marker]);
  }

  [[nodiscard]] std::string operand(Value user, uint32_t n) const {
    const Value value = function_.arg(user, n);
    if (value == kNone) return "_";
    if (has_name(value)) return "%" + to_string(numbers_[value]);
    if (!exists(value) || function_.type(value) == kVoid) return "%?";
    if (function_.op(value) == Op::Undef) return "undef" + type_suffix(function_.type(value));
    return constant_text(function_[value], function_.op(user), n);
  }

  [[nodiscard]] std::string operands(Value value) const {
    const Signature signature(function_.info(function_.op(value)));
    uint32_t count = function_[value].arg_count;
    while (count > 0 && function_.arg(value, count - 1) == kNone && signature.operand(count - 1).optional) --count;
    std::string text;
    for (uint32_t n = 0; n < count; ++n) {
      if (!signature.takes_image_args() || n >= spelling::kImageArgs.size()) {
        text.append(n == 0 ? " " : ", ").append(operand(value, n));
      } else if (function_.arg(value, n) != kNone) {
        text.append(" ").append(spelling::kImageArgs[n]).append("=").append(operand(value, n));
      }
    }
    return text;
  }

  const Function& function_;
  PerValue<uint32_t> numbers_;
};

/// Whatever could end the string or the line is written as a backslash and two hexadecimal digits.
std::string in_quotes(const std::string& name) {
  std::string text = "\"";
  for (const unsigned char letter : name) {
    if (letter >= ' ' && letter != '"' && letter != '\\') {
      text += static_cast<char>(letter);
    } else {
      text.append(letter < 16 ? "\\0" : "\\").append(digits(letter, 16));
    }
  }
  return text + "\"";
}

void add_line(std::string& text, std::initializer_list<std::string_view> words) {
  for (std::string_view word : words) text.append(word).append(" ");
  text.back() = '\n';
}

void add_properties(std::string& text, const Shader& shader) {
  add_line(text, {"shader", stage_name(shader.stage), spelling::kLevels[static_cast<size_t>(shader.body.level)]});
  if (!shader.entry_point.empty()) add_line(text, {"entry_point", in_quotes(shader.entry_point)});
  if (const auto [x, y, z] = shader.workgroup_size; x != 1 || y != 1 || z != 1) {
    add_line(text, {"workgroup_size", to_string(x), to_string(y), to_string(z)});
  }
  for (const auto& [name, member] : spelling::kNumbers) {
    if (shader.*member != 0) add_line(text, {name, to_string(shader.*member)});
  }
  for (const auto& [name, member] : spelling::kSwitches) {
    if (shader.*member) add_line(text, {name});
  }
  for (const auto& [name, member] : spelling::kFloatModes) {
    for (size_t n = 0; n < spelling::kFloatSizes.size(); ++n) {
      if ((shader.body.float_mode.*member & 16 << n) != 0) add_line(text, {name, spelling::kFloatSizes[n]});
    }
  }
}

void add_interface(std::string& text, const Shader& shader) {
  for (const auto& [name, member] : spelling::kInterfaces) {
    for (uint32_t n = 0; n < slot::kCount; ++n) {
      const auto [components, kind] = (shader.*member)[n];
      if (components == 0) continue;
      add_line(text, {name, to_string(n), hexadecimal(components), spelling::kNumberKinds[static_cast<size_t>(kind)]});
    }
  }
  for (const Resource& resource : shader.resources) {
    add_line(text, {"resource", to_string(resource.set), to_string(resource.binding),
                    spelling::kDescriptorTypes[static_cast<size_t>(resource.type)], to_string(resource.count),
                    in_quotes(resource.name)});
  }
  for (const SpecializationConstant& constant : shader.specialization_constants) {
    add_line(text, {"specialization", to_string(constant.id), to_string(constant.bytes), in_quotes(constant.name)});
  }
}

void add_storage(std::string& text, const Shader& shader) {
  for (size_t n = 0; n < shader.variables.size(); ++n) {
    const Variable& variable = shader.variables[n];
    add_line(text, {"variable", to_string(n), type_text(variable.element), to_string(variable.count)});
  }
  constexpr size_t kWordsPerLine = 8;
  for (size_t n = 0; n < shader.constant_data.size(); ++n) {
    text.append(n % kWordsPerLine == 0 ? "constant_data " : " ").append(hexadecimal(shader.constant_data[n]));
    if ((n + 1) % kWordsPerLine == 0 || n + 1 == shader.constant_data.size()) text += '\n';
  }
}

}  // namespace

std::string print(const Shader& shader) {
  std::string text;
  add_properties(text, shader);
  add_interface(text, shader);
  add_storage(text, shader);
  return text + "\n" + print(shader.body);
}

std::string print(const Function& function) { return Printer(function).all_lines(); }

std::string print(const Function& function, Value value) { return Printer(function).line(value); }

}  // namespace kiln::ir
