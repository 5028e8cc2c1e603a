// The walk of lower_types, with phis, variables and memory. Arithmetic and subgroup operations have files of their own.
#include "opt/lower/lower.h"

#include <algorithm>
#include <bit>

#include "opt/lower/arithmetic.h"
#include "opt/lower/subgroups.h"

namespace kiln::opt {
namespace {

using namespace ir;

bool is_odd(Type type) { return type.bits > 1 && type.bits != 32; }

/// Each component in one word, or in two.
Type as_words(Type type) { return is_odd(type) ? k32.vector(type.components * (type.bits == 64 ? 2 : 1)) : type; }

bool is_load(Op op) {
  return op == Op::LoadBuffer || op == Op::LoadShared || op == Op::LoadGlobal || op == Op::LoadPush ||
         op == Op::LoadConstant;
}
bool is_store(Op op) { return op == Op::StoreBuffer || op == Op::StoreShared || op == Op::StoreGlobal; }

class TypeLowering : public Rebuilder {
 public:
  TypeLowering(Shader& shader, const Capabilities& target, Workspace& workspace, Simplifier simplifier)
      : Rebuilder(shader.body, workspace, simplifier), target_(target) {}

 private:
  /// A run of bytes that one access moves.
  struct Piece {
    uint32_t start;
    Type type;
  };

  Value visit(Value value) override {
    const Inst& inst = old[value];
    args_.clear();
    for (Value arg : old.args(value)) args_.push_back(map(arg));
    const Proposal proposal{inst.op, inst.type, args_, inst.imm, static_cast<uint8_t>(inst.flags & ~flag::kDivergent)};
    const auto has_odd_type = [&](Value arg) { return is_odd(b.type(arg)); };
    if (exchanges_values(inst.op)) return build_across_lanes(b, proposal, target_);
    if (!is_odd(inst.type) && std::none_of(args_.begin(), args_.end(), has_odd_type)) return copy(value);
    if (has(inst.op, trait::kAlu)) return build_arithmetic(b, proposal);
    if (is_load(inst.op) && is_odd(inst.type)) return load(value);
    if (is_store(inst.op) && has_odd_type(args_.back())) return store(value);
    if (inst.op == Op::LoadVar)
      return from_words(components_of(b.emit(inst.op, as_words(inst.type), {args_[0]}, inst.imm)), inst.type);
    if (inst.op == Op::StoreVar) args_[1] = b.vec(words_of(args_[1]));
    return b.emit(proposal);
  }

  /// A narrow scalar stays as it is, since its register holds it either way.
  [[nodiscard]] bool is_split(Value phi) const { return old.type(phi).bits == 64; }

  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override {
    for (Value phi : old.phis(join)) {
      if (!is_needed(join, phi)) continue;
      const Value source = map_arg(phi, edge);
      for (Value part : is_split(phi) ? words_of(source) : components_of(source)) values.push_back(part);
    }
  }

  void bind_join(Value join, Values values) override {
    for (Value phi : old.phis(join)) {
      const Type type = old.type(phi);
      const size_t count = !is_needed(join, phi) ? 0 : is_split(phi) ? as_words(type).components : type.components;
      const Values parts = values.first(count);
      if (live[phi]) set(phi, count == 0 ? map_arg(phi, 0) : is_split(phi) ? from_words(parts, type) : b.vec(parts));
      values = values.subspan(count);
    }
  }

  std::vector<Value> components_of(Value vector) {
    std::vector<Value> components;
    for (uint32_t n = 0; n < b.type(vector).components; ++n) components.push_back(b.extract(vector, n));
    return components;
  }

  std::vector<Value> words_of(Value vector) {
    std::vector<Value> words;
    for (Value component : components_of(vector)) {
      if (b.type(component) != k64) {
        words.push_back(widen(b, component, Extension::Any));
        continue;
      }
      const WordPair pair = split(b, component);
      words.insert(words.end(), {pair.low, pair.high});
    }
    return words;
  }

  Value from_words(Values words, Type type) {
    std::vector<Value> components;
    for (size_t n = 0; n < type.components; ++n) {
      components.push_back(type.bits == 64 ? join(b, {words[2 * n], words[2 * n + 1]})
                                           : narrow(b, words[n], type.scalar()));
    }
    return b.vec(components);
  }

  /// The widest accesses that the alignment allows.
  [[nodiscard]] std::vector<Piece> pieces_of(Value access, uint32_t bytes) const {
    const uint32_t alignment = 1U << old[access].get(field::kAlign);
    std::vector<Piece> pieces;
    for (uint32_t start = 0; start < bytes; start += pieces.back().type.bytes()) {
      const uint32_t unit = std::min({alignment, std::bit_floor(bytes - start), 4U});
      pieces.push_back({start, unit == 4 ? k32.vector(std::min((bytes - start) / 4, 4U)) : unit == 2 ? k16 : k8});
    }
    return pieces;
  }

  Value access(Value original, Piece piece, Type result) {
    Inst inst = old[original];
    inst.set(field::kOffset, inst.get(field::kOffset) + piece.start);
    inst.set(field::kAlign, std::countr_zero(piece.start | 1U << inst.get(field::kAlign)));
    return b.emit({inst.op, result, args_, inst.imm, static_cast<uint8_t>(inst.flags & ~flag::kDivergent)});
  }

  /// Push constants and constant data come only in whole words, and a uniform buffer is best read so too.
  Value load_within_word(Value original, Piece piece) {
    const Inst& inst = old[original];
    std::vector<Value> args = args_;
    const Value at = b.alu(Op::IAdd, args.back(), b.word(inst.get(field::kOffset) + piece.start));
    args.back() = b.alu(Op::And, at, b.word(~3U));
    const Value word =
        b.emit({inst.op, k32, args, field::kAlign(2), static_cast<uint8_t>(inst.flags & flag::kReadOnly)});
    return narrow(b, b.alu(Op::UShr, word, b.alu(Op::Shl, at, b.word(3))), piece.type);
  }

  Value load(Value original) {
    const Inst& inst = old[original];
    const bool unchanging = inst.is_pure() && inst.op != Op::LoadGlobal;
    // A buffer's size is rounded up to words.
    const uint32_t bytes =
        unchanging && inst.get(field::kAlign) >= 2 ? (inst.type.bytes() + 3) / 4 * 4 : inst.type.bytes();
    std::vector<Value> units;
    for (const Piece& piece : pieces_of(original, bytes)) {
      const bool by_word =
          piece.type.bits < 32 && unchanging && (inst.op != Op::LoadBuffer || b.function().is_constant(args_.back()));
      for (Value unit :
           components_of(by_word ? load_within_word(original, piece) : access(original, piece, piece.type)))
        units.push_back(unit);
    }
    if (inst.type.bits == 64) return from_words(units, inst.type);
    std::vector<Value> components;
    for (Value unit : units) {
      for (uint32_t at = 0; at < b.type(unit).bits && components.size() < inst.type.components; at += inst.type.bits) {
        const bool whole = b.type(unit) == inst.type.scalar();
        components.push_back(
            whole ? unit : narrow(b, b.alu(Op::UShr, widen(b, unit, Extension::Zero), b.word(at)), inst.type.scalar()));
      }
    }
    return b.vec(components);
  }

  Value store(Value original) {
    const Value data = args_.back();
    const Type type = b.type(data);
    const std::vector<Value> parts = type.bits == 64 ? words_of(data) : components_of(data);
    auto part = parts.begin();
    for (const Piece& piece : pieces_of(original, type.bytes())) {
      std::vector<Value> units;
      for (uint32_t n = 0; n < piece.type.components; ++n) {
        Value unit = *part++;
        for (uint32_t at = type.bits; at < piece.type.bits; at += type.bits) {
          const Value below = widen(b, unit, Extension::Zero);
          unit = b.alu(Op::Or, below, b.alu(Op::Shl, widen(b, *part++, Extension::Zero), b.word(at)));
        }
        units.push_back(narrow(b, unit, piece.type.scalar()));
      }
      args_.back() = b.vec(units);
      access(original, piece, kVoid);
    }
    return kNone;
  }

  const Capabilities& target_;
  std::vector<Value> args_;
};

bool has_work(const Function& function) {
  if (!function.may_have_sizes(8 + 16 + 64) && !function.may_have_traits(trait::kCrossLane)) return false;
  for (Value value : function.all()) {
    if (is_odd(function.type(value)) || exchanges_values(function.op(value))) return true;
  }
  return false;
}

}  // namespace

void lower_types(Shader& shader, const Capabilities& target, Workspace& workspace, Simplifier simplifier) {
  if (!has_work(shader.body)) return;
  TypeLowering(shader, target, workspace, simplifier).run();
  for (Variable& variable : shader.variables) variable.element = as_words(variable.element);
}

}  // namespace kiln::opt
