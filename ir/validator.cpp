// Two walks. The first checks the tree and notes where each value goes out of scope; the second can then trust the
// links, and checks each instruction. Nothing here uses the builder, whose work it judges.
#include "ir/validator.h"

#include <bit>
#include <vector>

#include "ir/printer.h"
#include "ir/signature.h"

namespace kiln::ir {
namespace {

struct Violation {
  Value value;
  std::string rule;
};

bool is_legal(Type type) {
  const bool known_size = type.bits == 1 || (type.bits >= 8 && type.bits <= 64 && std::has_single_bit(type.bits));
  return known_size && type.components >= 1 && type.components <= kMaxComponents;
}

bool fits(Type type, char letter) {
  switch (letter) {
    case '-': return type == kVoid;
    case 'b': return type == kBool;
    case 'w': return type == k32;
    case '*': return is_legal(type);
    default: return is_legal(type) && !type.is_vector();
  }
}

bool takes_booleans(Op op) {
  return op == Op::And || op == Op::Or || op == Op::Xor || op == Op::Not || op == Op::Select;
}

class Validator {
 public:
  explicit Validator(const Shader& shader) : shader_(shader), function_(shader.body) {}

  void run() {
    scope_end_.reset(function_.size());
    for (Value value : function_.all()) {
      current_ = value;
      check_tree();
      has_divergence_marks_ |= inst().is(flag::kDivergent);
    }
    if (!open_.empty()) throw Violation{open_.back().marker, "the construct must be closed"};
    for (Value value : function_.all()) {
      current_ = value;
      const bool is_known = !has(inst().op, trait::kLow) || find(function_.target_ops, inst().op) != nullptr;
      require(is_known, "the function's target lacks this operation");
      check_signature();
      check_fields();
      check_visibility();
      check_operation();
      check_level();
    }
  }

 private:
  struct Open {
    Value marker;
    Value arm_end;
    uint32_t breaks = 0;
  };

  [[nodiscard]] const Inst& inst() const { return function_[current_]; }
  [[nodiscard]] Value arg(uint32_t n) const { return function_.arg(current_, n); }
  void require(bool holds, const char* rule) const {
    if (!holds) throw Violation{current_, rule};
  }
  void require_of_operand(bool holds, uint32_t n, const char* rule) const {
    if (!holds) throw Violation{current_, "operand " + std::to_string(n) + " " + rule};
  }

  void check_tree() {
    const Op op = inst().op;
    if (op != Op::Phi) phi_edges_.reset();
    if (has(op, trait::kFloating)) return;
    require(!after_break_ || op == Op::Else || closes_construct(op), "nothing may follow a break in its arm or body");
    after_break_ = op == Op::Break;
    scope_end_[current_] = open_.empty() ? Value{function_.size()} : open_.back().arm_end;
    if (opens_construct(op)) {
      depths_.resize(function_.size());
      depths_[index(current_)] = open_.size();
      open_.push_back({current_, op == Op::If ? function_.else_of(current_) : function_.end_of(current_)});
      if (op == Op::Loop) phi_edges_ = 2;
    } else if (op == Op::Else || closes_construct(op)) {
      check_closing(op);
    } else if (op == Op::Break) {
      check_break();
    } else if (op == Op::Phi) {
      require(phi_edges_.has_value(), "a phi must directly follow `loop`, the end of a construct, or another phi");
      require(inst().arg_count == phi_edges_, "a phi must have one operand for each edge");
    } else if (op == Op::StoreOutput) {
      require(open_.empty(), "an output must be stored outside all constructs");
    }
  }

  void check_closing(Op op) {
    require(!open_.empty(), "this marker must close a construct");
    Open& open = open_.back();
    const Op opening = op == Op::EndLoop ? Op::Loop : op == Op::EndScope ? Op::Scope : Op::If;
    require(function_.op(open.marker) == opening, "this marker must be of its construct's kind");
    require(function_.begin_of(current_) == open.marker && open.arm_end == current_,
            "the markers of a construct must link to each other");
    if (opening == Op::If) {
      require((function_.else_of(open.marker) == current_) == (op == Op::Else), "an if must have exactly one else");
    }
    if (op == Op::Else) {
      open.arm_end = function_.end_of(open.marker);
      return;
    }
    phi_edges_ = op == Op::EndIf ? 2 : open.breaks + (op == Op::EndScope ? 1 : 0);
    open_.pop_back();
  }

  void check_break() {
    const Value target = function_.target_of(current_);
    const size_t depth = index(target) < depths_.size() ? depths_[index(target)] : open_.size();
    require(depth < open_.size() && open_[depth].marker == target && function_.op(target) != Op::If,
            "a break must leave an enclosing scope or loop");
    require(inst().get(field::kEdge) == open_[depth].breaks++, "the breaks of a construct must be numbered in order");
  }

  void check_signature() const {
    const Signature signature(function_.info(inst().op));
    require(fits(inst().type, signature.result()), "the result's type must fit the signature");
    require(signature.repeats() ? inst().arg_count >= signature.operand_count()
                                : inst().arg_count == signature.operand_count(),
            "the number of operands must fit the signature");
    const bool refuses_booleans = has(inst().op, trait::kAlu) && !takes_booleans(inst().op);
    require(!refuses_booleans || signature.result() != 'T' || inst().type != kBool, "the result must not be a boolean");
    Type shared = kVoid;
    for (uint32_t n = 0; n < inst().arg_count; ++n) {
      const auto [letter, optional] = signature.operand(n);
      if (arg(n) == kNone && optional) continue;
      require_of_operand(index(arg(n)) < function_.size() && function_.type(arg(n)) != kVoid, n, "must be a value");
      const Type type = function_.type(arg(n));
      if (letter == 'S' && shared == kVoid) shared = type;
      require_of_operand(
          fits(type, letter) && (letter != 'T' || type == inst().type) && (letter != 'S' || type == shared), n,
          "must have the type that the signature asks for");
      require_of_operand(!refuses_booleans || type != kBool, n, "must not be a boolean");
      require_of_operand(!reads_float(inst().op, n) || type.bits >= 16, n, "must have the size of a float");
    }
  }

  void check_fields() const {
    if (inst().op == Op::Const) return require(inst().imm <= inst().type.mask(), "a constant must fit its type");
    uint64_t known = has(inst().op, trait::kControl) ? field::kEnd.mask() | field::kElse.mask() : 0;
    for (const Field& field : function_.info(inst().op).fields) {
      if (field.name.empty()) break;
      known |= field.mask();
      require(field.enumerants.empty() || inst().get(field) < field.enumerants.size(),
              "a field must hold an enumerant");
    }
    require((inst().imm & ~known) == 0, "the immediate must hold only the operation's fields");
  }

  [[nodiscard]] bool visible(Value value, Value at) const {
    return has(function_.op(value), trait::kFloating) || (value < at && at <= scope_end_[value]);
  }

  /// A phi's operand is used where its edge starts. The edge's marker or break checks it.
  void check_edge(Value join, uint32_t edge) const {
    for (Value phi : function_.phis(join)) {
      const Value value = function_.arg(phi, edge);
      if (index(value) < function_.size() && visible(value, current_)) continue;
      throw Violation{phi, "operand " + std::to_string(edge) + " must be visible where its edge starts"};
    }
  }

  void check_visibility() const {
    switch (inst().op) {
      case Op::Phi: return;
      case Op::Escape:
        return require(arg(0) < current_ || visible(arg(0), current_), "its operand must come before it");
      case Op::Else: return check_edge(function_.end_of(function_.begin_of(current_)), 0);
      case Op::EndIf: return check_edge(current_, 1);
      case Op::Loop: return check_edge(current_, 0);
      case Op::EndLoop: return check_edge(function_.begin_of(current_), 1);
      case Op::EndScope:
        if (function_.phis(current_).size() != 0) check_edge(current_, function_[next(current_)].arg_count - 1);
        return;
      case Op::Break: return check_edge(function_.end_of(function_.target_of(current_)), inst().get(field::kEdge));
      default:
        for (uint32_t n = 0; n < inst().arg_count; ++n) {
          require_of_operand(visible(arg(n), current_), n, "must be made earlier, in this or an enclosing arm or body");
        }
    }
  }

  /// What a signature cannot say.
  void check_operation() {
    const Type type = inst().type;
    switch (inst().op) {
      case Op::Phi:
      case Op::Escape:
        for (uint32_t n = 0; n < inst().arg_count; ++n) {
          require_of_operand(function_.type(arg(n)) == type, n, "must have the result's type");
        }
        break;
      case Op::Vec:
        require(inst().arg_count == type.components && function_.type(arg(0)) == type.scalar(),
                "a vector must have an operand for each component");
        break;
      case Op::Extract:
        require(function_.type(arg(0)).scalar() == type &&
                    inst().get(field::kComponent) < function_.type(arg(0)).components,
                "the operand must have such a component");
        break;
      case Op::LoadVar: check_variable(type); break;
      case Op::StoreVar: check_variable(function_.type(arg(1))); break;
      case Op::LoadBuiltin: check_builtin(); break;
      case Op::LoadInput:
      case Op::Interpolate:
      case Op::LoadArrayedInput:
      case Op::LoadArrayedOutput:
      case Op::StoreArrayedOutput:
      case Op::StoreOutput: check_varying(); break;
      default: break;
    }
  }

  void check_variable(Type accessed) const {
    const uint32_t variable = inst().get(field::kVariable);
    require(variable < shader_.variables.size(), "the variable must be declared");
    require(shader_.variables[variable].element == accessed, "a variable must be accessed with its element's type");
  }

  void check_builtin() const {
    const auto builtin = inst().get<Builtin>(field::kBuiltin);
    const bool is_boolean = builtin == Builtin::FrontFacing || builtin == Builtin::HelperAtLaunch;
    require(inst().type == (is_boolean ? kBool : k32) && inst().get(field::kComponent) < 4,
            "the built-in must have such a type and component");
  }

  void check_varying() {
    const uint32_t slot = inst().get(field::kSlot);
    const uint32_t component = inst().get(field::kComponent);
    require(slot < slot::kCount && component < 4, "the slot and the component must exist");
    require(slot + (component + inst().get(field::kReach)) / 4 < slot::kCount, "an index must stay within the slots");
    if (inst().op != Op::StoreOutput) return;
    require((stored_outputs_[slot] >> component & 1) == 0, "a component of an output must be stored only once");
    stored_outputs_[slot] |= 1 << component;
  }

  void check_level() const {
    const Op op = inst().op;
    if (function_.level == Level::High) return require(!has(op, trait::kLow), "the High level lacks this operation");
    require(!has(op, trait::kHigh), "the Low level lacks this operation");
    require(op != Op::Phi || !inst().type.is_vector(), "the Low level has only scalar phis");
    if (!has_divergence_marks_ || inst().is(flag::kDivergent) || has(op, trait::kUniform)) return;
    if (inst().type == kVoid && op != Op::If) return;
    require(!has(op, trait::kDivergent), "this operation must be marked divergent");
    for (uint32_t n = 0; n < inst().arg_count; ++n) {
      require_of_operand(!function_[arg(n)].is(flag::kDivergent), n, "is divergent, so this must be too");
    }
  }

  const Shader& shader_;
  const Function& function_;
  Value current_ = kNone;

  std::vector<Open> open_;
  std::vector<uint32_t> depths_;       // Of each opening marker in open_.
  std::optional<uint32_t> phi_edges_;  // Set where a phi may stand.
  bool after_break_ = false;
  PerValue<Value> scope_end_;  // The marker that ends the arm or body of each value.
  bool has_divergence_marks_ = false;
  std::array<uint8_t, slot::kCount> stored_outputs_{};
};

}  // namespace

std::optional<std::string> validate(const Shader& shader) {
  try {
    Validator(shader).run();
    return std::nullopt;
  } catch (const Violation& violation) {
    return "`" + print(shader.body, violation.value) + "`: " + violation.rule;
  }
}

}  // namespace kiln::ir
