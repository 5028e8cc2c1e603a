// Emits float arithmetic on SGPRs. A choice may ask for signs as it does of the vector unit, but the scalar unit has no
// modifiers, so a sign that no other opcode or constant can absorb takes an instruction of its own.
#include <algorithm>
#include <utility>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/select/emit.h"

namespace kiln::amd {
namespace {

using namespace ir;
using enum Opcode;

class ScalarFloatEmitter {
 public:
  ScalarFloatEmitter(const Emission& e, const Choice& choice)
      : e_(e), opcode_(choice.opcode), sources_(choice.sources), is_half_(enc::info(opcode_).sources[0].is_16_bit()) {}

  Operand compute() {
    if (opcode_ == s_add_f32 || opcode_ == s_add_f16) return sum();
    if (opcode_ == s_fmac_f32 || opcode_ == s_fmac_f16) return product_and_sum();
    if (opcode_ == s_mul_f32 || opcode_ == s_mul_f16) gather_sign_of_product();
    if (enc::info(opcode_).unit == enc::Unit::Valu) return transcendental();
    if (enc::info(opcode_).source_count == 1) return e_.code.compute(opcode_, {operand(0)});
    return e_.code.compute(opcode_, {operand(0), operand(1)});
  }

  /// The maximum with 0 comes first, and so turns NaN into 0 as the vector unit's clamp does.
  Operand saturation() { return e_.code.compute(is_half_ ? s_min_f16 : s_min_f32, {compute(), one()}); }

  /// For a tiny negative number the difference rounds to 1, where the vector unit gives the float below. A minimum
  /// would also lose a NaN, so the bits are decreased by one instead.
  [[nodiscard]] Operand fraction() const {
    const Operand x = operand(0);
    const Operand difference = e_.code.compute(s_sub_f32, {x, e_.code.compute(s_floor_f32, {x})});
    e_.code.emit(s_cmp_eq_u32, {}, {difference, one()}).marks |= mark::kSccUsed;
    return e_.code.compute(s_subb_u32, {difference, Operand::constant(0)});
  }

 private:
  [[nodiscard]] Operand one() const { return Operand::constant(is_half_ ? 0x3c00 : 0x3f800000); }

  [[nodiscard]] Operand plain_operand(size_t n) const {
    const Source& source = sources_[n];
    const Operand word = source.value == kNone ? Operand::constant(source.constant) : e_.values.word(source.value);
    return is_half_ && word.is_constant() ? Operand::constant(word.id & 0xffff) : word;
  }

  [[nodiscard]] Operand operand(size_t n) const {
    const Source& source = sources_[n];
    const Operand word = plain_operand(n);
    const uint32_t sign = is_half_ ? 0x8000 : 0x80000000;
    if (word.is_constant())
      return Operand::constant((word.id & ~(source.absolute ? sign : 0)) ^ (source.negated ? sign : 0));
    if (source.negated) return e_.code.compute(source.absolute ? s_or_b32 : s_xor_b32, {word, Operand::constant(sign)});
    return source.absolute ? e_.code.compute(s_and_b32, {word, Operand::constant(sign - 1)}) : word;
  }

  /// Two signs cancel, and one is free on a constant or beside an absolute value.
  void gather_sign_of_product() {
    const bool negated = std::exchange(sources_[0].negated, false) != std::exchange(sources_[1].negated, false);
    sources_[sources_[1].absolute || e_.function.is_constant(sources_[1].value) ? 1 : 0].negated = negated;
  }

  Operand sum() {
    if (sources_[0].negated) std::swap(sources_[0], sources_[1]);
    const Opcode difference = is_half_ ? s_sub_f16 : s_sub_f32;
    const Opcode opcode = std::exchange(sources_[1].negated, false) ? difference : opcode_;
    return e_.code.compute(opcode, {operand(0), operand(1)});
  }

  /// The forms with a constant keep all their sources. The other overwrites its addend, so it is given a copy, which
  /// costs nothing if nobody else wants the addend.
  Operand product_and_sum() {
    gather_sign_of_product();
    OperandList list{operand(0), operand(1), operand(2)};
    if (list[0].is_constant()) std::swap(list[0], list[1]);
    const auto constants = std::ranges::count_if(list.all(), &Operand::is_constant);
    Opcode opcode = opcode_;
    if (!is_half_ && constants == 1 && is_literal(list[list[2].is_constant() ? 2 : 1])) {
      opcode = list[2].is_constant() ? s_fmaak_f32 : s_fmamk_f32;
    } else {
      list[2] = e_.code.copy(list[2], Bank::Scalar);
      legalize(e_.code, opcode, list);
    }
    const Operand result = e_.code.new_temp(Bank::Scalar);
    e_.code.emit(opcode, {&result, 1}, list.all());
    return result;
  }

  static bool is_literal(Operand constant) { return enc::constant(constant.id, enc::OperandType::F32).is_literal(); }

  /// These run on the vector unit, and have its modifiers.
  [[nodiscard]] Operand transcendental() const {
    if (plain_operand(0).is_constant()) return e_.code.compute(opcode_, {operand(0)});
    const Operand result = e_.code.compute(opcode_, {plain_operand(0)});
    e_.code.last_in_block()->negated = sources_[0].negated ? 1 : 0;
    e_.code.last_in_block()->absolute = sources_[0].absolute ? 1 : 0;
    return result;
  }

  const Emission& e_;
  const Opcode opcode_;
  std::array<Source, 3> sources_;
  const bool is_half_;
};

}  // namespace

void emit_scalar_float(const Emission& e, Value value, const Choice& choice) {
  ScalarFloatEmitter emitter(e, choice);
  switch (e.function.op(value)) {
    case Op::FSat: return e.values.bind(value, emitter.saturation());
    case Op::FFract: return e.values.bind(value, emitter.fraction());
    default: return e.values.bind(value, emitter.compute());
  }
}

}  // namespace kiln::amd
