// An instruction with an SDWA form reads a byte or a half of a source by itself, which saves extracting it first.
#include <algorithm>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/select/choose.h"

namespace kiln::amd {

using namespace ir;

/// A value as a part of another, if it is one.
Source as_part(const LowView& low, Value value) {
  const Op op = low.op(value);
  if (low.bits(value) != 32 || !has(op, trait::kAlu)) return {value};
  const auto number_at = [&](uint32_t n) {
    return low.is_constant(low.arg(value, n)) ? low.constant(low.arg(value, n)) : 0;
  };
  uint32_t first = 0;
  uint32_t width = 0;
  switch (op) {
    case Op::And: width = number_at(1) == 0xff ? 8 : number_at(1) == 0xffff ? 16 : 0; break;
    case Op::UToU:
    case Op::IToI: width = is_renaming(low.function, value) ? 0 : low.bits(low.arg(value, 0)); break;
    case Op::UShr:
    case Op::IShr:
      first = number_at(1);
      width = 32 - first;
      break;
    case Op::UBitField:
    case Op::IBitField:
      first = number_at(1);
      width = low.is_constant(low.arg(value, 1)) ? number_at(2) : 0;
      break;
    default: break;
  }
  if ((width != 8 && width != 16) || first % width != 0 || first >= 32) return {value};
  Value word = low.arg(value, 0);
  if (first == 0 && low.absorbs(word, Op::UShr) && low.is_constant(low.arg(word, 1)) &&
      low.constant(low.arg(word, 1)) < 32 && low.constant(low.arg(word, 1)) % width == 0) {
    first = low.constant(low.arg(word, 1));
    word = low.arg(word, 0);
  }
  Source source{word};
  source.part.bytes = width / 8;
  source.part.first_byte = first / 8;
  source.part.is_signed = op == Op::IToI || op == Op::IShr || op == Op::IBitField;
  return source;
}

void take_parts(const LowView& low, Choice& choice) {
  const enc::OpcodeInfo& info = enc::info(choice.opcode);
  if (info.destination_count > 1 || info.unit != enc::Unit::Valu) return;
  const std::span sources = std::span(choice.sources).first(choice.count);
  for (size_t n = 0; n < sources.size(); ++n) {
    const Value value = sources[n].value;
    if (info.sources[n].is_float() || !low.used_once(value) || low.is_scalar(value) ||
        low.plan.placement[value].hoisted)
      continue;
    const Source part = as_part(low, value);
    if (part.part.bytes == 0 || !enc::has_form(*low.plan.chip, choice.opcode, enc::Form::Sdwa)) continue;
    const auto fits = [&](const Source& other) {
      const bool is_constant = other.value == kNone || low.is_constant(other.value);
      const uint32_t number = other.value == kNone ? other.constant : low.constant(other.value);
      return !other.high &&
             (!is_constant ||
              (!other.negated && enc::inline_constant(number, info.sources[&other - sources.data()].type)));
    };
    if (std::ranges::all_of(sources, fits)) sources[n] = part;
  }
}

}  // namespace kiln::amd
