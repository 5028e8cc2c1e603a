// Constants go into the function as they are read, and statements only at the end, after them. So no constant comes
// between a marker and its phis, and a loop's phi can name a value further down.
#include "ir/parser.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/builder.h"
#include "ir/scanner.h"
#include "ir/signature.h"
#include "ir/spelling.h"

namespace kiln::ir {
namespace {

bool parse_property(Token word, Scanner& in, Shader& shader) {
  for (const auto& [name, member] : spelling::kNumbers) {
    if (word != name) continue;
    shader.*member = in.number();
    return true;
  }
  for (const auto& [name, member] : spelling::kSwitches) {
    if (word != name) continue;
    shader.*member = true;
    return true;
  }
  for (const auto& [name, member] : spelling::kFloatModes) {
    if (word != name) continue;
    shader.body.float_mode.*member |= 16 << in.choice(spelling::kFloatSizes);
    return true;
  }
  for (const auto& [name, member] : spelling::kInterfaces) {
    if (word != name) continue;
    InterfaceSlot& declared = (shader.*member)[in.number(slot::kCount - 1)];
    declared.components = in.number(15);
    declared.kind = static_cast<NumberKind>(in.choice(spelling::kNumberKinds));
    return true;
  }
  return false;
}

/// Returns false if the word starts no declaration.
bool parse_declaration(Token word, Scanner& in, Shader& shader) {
  const auto number = [&] { return static_cast<uint32_t>(in.number()); };
  if (word == "shader") {
    shader.stage = static_cast<Stage>(in.choice(kStageNames));
    if (!in.at_statement_end()) shader.body.level = static_cast<Level>(in.choice(spelling::kLevels));
  } else if (word == "entry_point") {
    shader.entry_point = in.string();
  } else if (word == "workgroup_size") {
    shader.workgroup_size = {number(), number(), number()};
  } else if (word == "resource") {
    shader.resources.push_back({number(), number(), static_cast<DescriptorType>(in.choice(spelling::kDescriptorTypes)),
                                number(), in.string()});
  } else if (word == "specialization") {
    shader.specialization_constants.push_back({number(), number(), in.string()});
  } else if (word == "variable") {
    in.expect(std::to_string(shader.variables.size()));
    shader.variables.push_back({in.type(), in.at_statement_end() ? 1 : number()});
  } else if (word == "constant_data") {
    while (!in.at_statement_end()) shader.constant_data.push_back(in.literal(in.take(), k32, false));
  } else {
    return parse_property(word, in, shader);
  }
  return true;
}

std::optional<Op> find_op(std::string_view name, TargetOps target_ops) {
  if (name == "continue") return Op::Break;
  for (size_t n = 0; n < kSharedOpCount; ++n) {
    const auto op = static_cast<Op>(n);
    if (info(op).name == name && !has(op, trait::kFloating) && op != Op::Else && !closes_construct(op)) return op;
  }
  for (const TargetOp& row : target_ops) {
    if (row.info.name == name) return row.op;
  }
  return std::nullopt;
}

bool starts_operand(Token word) {
  return word == "_" || word == "undef" || word == "true" || word == "false" || word == "inf" || word == "nan" ||
         word.find_first_of("%-0123456789") == 0;
}

class Parser {
 public:
  Parser(std::string_view text, TargetOps target_ops) : in_(text) {
    shader_.body.target_ops = target_ops;
    constants_.reset(shader_.body, 0);
  }

  Shader run() {
    while (!in_.at_end()) {
      if (!in_.accept("\n")) parse_statement();
    }
    if (!open_.empty()) in_.fail(open_.back().keyword, "this construct has no closing brace");
    append_statements();
    return std::move(shader_);
  }

 private:
  struct Operand {
    Token text;         // Empty if it is absent.
    Type type = kVoid;  // Where it is known already.
    Value constant = kNone;
  };
  struct Statement {
    Inst inst;
    std::vector<Operand> operands;
    size_t link = 0;  // For a break, `else` or end marker: the statement that opened its construct.
  };
  struct Open {
    size_t statement;
    Token keyword;
    Token label;
    uint32_t edges = 0;
    bool has_else = false;
  };

  [[nodiscard]] Signature signature_of(Op op) const { return Signature(shader_.body.info(op)); }

  void parse_statement() {
    const Token first = in_.take();
    if (first == "}") return parse_closing(first);
    if (!parse_declaration(first, in_, shader_)) return parse_instruction(first);
    if (!in_.at_statement_end()) in_.fail_expecting(in_.peek(), "the end of the line");
  }

  void parse_closing(Token brace) {
    if (open_.empty()) in_.fail(brace, "this brace closes nothing");
    Open& open = open_.back();
    const Op op = statements_[open.statement].inst.op;
    if (op == Op::If && !std::exchange(open.has_else, true)) {
      statements_.push_back({{Op::Else}, {}, open.statement});
      if (in_.accept("else")) return in_.expect("{");
    }
    statements_.push_back({{op == Op::If     ? Op::EndIf
                            : op == Op::Loop ? Op::EndLoop
                                             : Op::EndScope},
                           {},
                           open.statement});
    open_.pop_back();
  }

  void parse_instruction(Token first) {
    Statement statement;
    Inst& inst = statement.inst;
    const bool named = first.starts_with('%');
    if (named) {
      if (in_.accept(":")) inst.type = in_.type();
      in_.expect("=");
    }
    const Token keyword = named ? in_.take() : first;
    const std::optional<Op> op = find_op(keyword, shader_.body.target_ops);
    if (!op) in_.fail_expecting(keyword, "an operation");
    inst.op = *op;
    const Signature signature = signature_of(*op);
    if (named && signature.result() == '-') in_.fail(first, std::string(keyword) + " has no result");

    const bool labelled = *op == Op::Loop || *op == Op::Scope || *op == Op::Break;
    const Token label = labelled && in_.peek().starts_with('@') ? in_.take() : Token{};
    parse_operands_and_fields(statement);
    if (inst.type == kVoid) inst.type = result_type(statement);
    make_constants(statement);

    if (*op == Op::Break) link_break(statement, keyword, label);
    if (opens_construct(*op)) {
      in_.expect("{");
      open_.push_back({statements_.size(), keyword, label});
    }
    if (open_.size() > kMaxNesting)
      in_.fail(keyword, "control flow is nested deeper than the limit of " + std::to_string(kMaxNesting));
    if (statements_.size() > kMaxInstructions) in_.fail(keyword, "there are too many instructions");
    if (named && !names_.emplace(first, statements_.size()).second)
      in_.fail(first, std::string(first) + " is made twice");
    statements_.push_back(std::move(statement));
  }

  void parse_operands_and_fields(Statement& statement) {
    const Signature signature = signature_of(statement.inst.op);
    std::vector<Operand>& operands = statement.operands;
    while (starts_operand(in_.peek())) operands.push_back(parse_operand());
    while (operands.size() < signature.operand_count() && signature.operand(operands.size()).optional) {
      operands.emplace_back();
    }
    if (signature.takes_image_args() && operands.empty()) operands.resize(signature.operand_count());
    while (!in_.at_statement_end()) {
      const Token name = in_.take();
      if (const auto bit = position_in(spelling::kFlags, name)) {
        statement.inst.flags |= 1 << *bit;
      } else if (const auto n = position_in(spelling::kImageArgs, name); n && signature.takes_image_args()) {
        in_.expect("=");
        operands[*n] = parse_operand();
      } else {
        parse_field(name, statement.inst);
      }
    }
  }

  Operand parse_operand() {
    const Token text = in_.take();
    if (!starts_operand(text)) in_.fail_expecting(text, "an operand");
    if (text == "_") return {};
    if (text == "true" || text == "false") return {text, kBool};
    if (!text.starts_with('%')) return {text, in_.accept(":") ? in_.type() : kVoid};
    const auto known = names_.find(text);
    return {text, known == names_.end() ? kVoid : statements_[known->second].inst.type};
  }

  void parse_field(Token name, Inst& inst) {
    const auto& [op_name, signature, fields] = shader_.body.info(inst.op);
    const auto field = std::find_if(fields.begin(), fields.end(), [&](const Field& f) { return f.name == name; });
    if (field == fields.end()) in_.fail_expecting(name, "a flag or a field of " + std::string(op_name));
    if (field->width == 1 && field->enumerants.empty() && in_.peek() != "=") return inst.set(*field, 1);
    in_.expect("=");
    inst.set(*field,
             field->enumerants.empty() ? in_.number(field->mask() >> field->shift) : in_.choice(field->enumerants));
  }

  /// The first type that is known among the operands with that letter.
  [[nodiscard]] Type known_type(const Statement& statement, char letter) const {
    const Signature signature = signature_of(statement.inst.op);
    for (uint32_t n = 0; n < statement.operands.size(); ++n) {
      const Type type = statement.operands[n].type;
      if (type != kVoid && signature.operand(n).letter == letter) return type;
    }
    return k32;
  }

  [[nodiscard]] Type result_type(const Statement& statement) const {
    switch (statement.inst.op) {
      case Op::Phi:
      case Op::Escape: return known_type(statement, '*');
      case Op::Extract: return known_type(statement, '*').scalar();
      case Op::Vec: return known_type(statement, 'S').vector(std::clamp<size_t>(statement.operands.size(), 1, 255));
      default: break;
    }
    const char result = signature_of(statement.inst.op).result();
    return result == '-' ? kVoid : result == 'b' ? kBool : result == 'T' ? known_type(statement, 'T') : k32;
  }

  void make_constants(Statement& statement) {
    const Inst& inst = statement.inst;
    const Type shared_type = known_type(statement, 'S');
    for (uint32_t n = 0; n < statement.operands.size(); ++n) {
      auto& [text, type, constant] = statement.operands[n];
      if (text.empty() || text.starts_with('%')) continue;
      if (type == kVoid) {
        const char letter = inst.op == Op::Phi ? 'T' : signature_of(inst.op).operand(n).letter;
        type = letter == 'T' ? inst.type : letter == 'S' ? shared_type : letter == 'b' ? kBool : k32;
      }
      Proposal proposal{text == "undef" ? Op::Undef : Op::Const, type, {}, text == "true" ? 1U : 0U};
      if (text != "undef" && text != "true" && text != "false") {
        if (type.is_vector()) in_.fail(text, "a constant is a scalar: make a vector with vec");
        proposal.imm = in_.literal(text, type, reads_float(inst.op, n));
      }
      constant = constants_.intern(proposal);
    }
  }

  /// Without a label, `continue` leaves the innermost loop body, and `break` the innermost other scope or loop.
  void link_break(Statement& jump, Token keyword, Token label) {
    const bool continues = keyword == "continue";
    for (auto open = open_.rbegin(); open != open_.rend(); ++open) {
      const Inst& marker = statements_[open->statement].inst;
      const bool is_body = marker.get<ScopeKind>(field::kScopeKind) == ScopeKind::LoopBody;
      if (marker.op == Op::If || (label.empty() ? is_body != continues : label != open->label)) continue;
      if (continues && !is_body) in_.fail(label, "continue must name a scope of kind loop_body");
      jump.link = open->statement;
      return jump.inst.set(field::kEdge, open->edges++);
    }
    in_.fail(keyword, "no enclosing construct is the target of this " + std::string(keyword));
  }

  void append_statements() {
    Function& function = shader_.body;
    const auto value_of = [base = function.size()](size_t statement) { return static_cast<Value>(base + statement); };
    std::vector<Value> args;
    for (const auto& [inst, operands, link] : statements_) {
      args.clear();
      for (const Operand& operand : operands) {
        args.push_back(operand.text.starts_with('%') ? value_of(statement_named(operand.text)) : operand.constant);
      }
      const Value value = function.append(inst.op, inst.type, args, inst.imm, inst.flags);
      if (inst.op == Op::Break) {
        function[value].set(field::kTarget, value_of(link));
      } else if (inst.op == Op::Else || closes_construct(inst.op)) {
        function[value].set(field::kBegin, value_of(link));
        function[value_of(link)].set(inst.op == Op::Else ? field::kElse : field::kEnd, value);
      }
    }
  }

  [[nodiscard]] size_t statement_named(Token name) const {
    const auto found = names_.find(name);
    if (found == names_.end()) in_.fail(name, std::string(name) + " is never made");
    return found->second;
  }

  Scanner in_;
  Shader shader_;
  ValueTable constants_;
  std::vector<Statement> statements_;
  std::unordered_map<Token, size_t> names_;
  std::vector<Open> open_;
};

}  // namespace

Shader parse(std::string_view text, TargetOps target_ops) { return Parser(text, target_ops).run(); }

}  // namespace kiln::ir
