// 64-bit integer arithmetic on pairs of words. Halves that are known, as after a widening, fold away in the builder.
#include <array>

#include "ir/diagnostic.h"
#include "opt/lower/arithmetic.h"

namespace kiln::opt {
namespace {

using namespace ir;

class Wide {
 public:
  explicit Wide(Builder& builder) : b_(builder) {}

  Value build(Op op, std::span<const Value> args) {
    if (op == Op::Select) {
      const WordPair taken = split(b_, args[1]);
      return join(b_, select(args[0], taken, split(b_, args[2])));
    }
    const WordPair x = split(b_, args[0]);
    if (op == Op::Shl || op == Op::UShr || op == Op::IShr) return join(b_, shift(op, x, args[1]));
    const WordPair y = args.size() > 1 ? split(b_, args[1]) : WordPair{};
    switch (op) {
      case Op::LowWord: return x.low;
      case Op::HighWord: return x.high;
      case Op::IEq: return equal(x, y);
      case Op::INe: return b_.alu(Op::Not, equal(x, y));
      case Op::ILt:
      case Op::ULt: return less(op, x, y);
      case Op::IGe:
      case Op::UGe: return b_.alu(Op::Not, less(op == Op::IGe ? Op::ILt : Op::ULt, x, y));
      default: return join(b_, compute(op, x, y));
    }
  }

 private:
  struct Division {
    WordPair quotient;
    WordPair remainder;
  };

  WordPair compute(Op op, WordPair x, WordPair y) {
    switch (op) {
      case Op::And:
      case Op::Or:
      case Op::Xor:
      case Op::Not: return each(op, x, y);
      case Op::IAdd: return add(x, y);
      case Op::ISub: return subtract(x, y);
      case Op::IMul: return multiply(x, y);
      case Op::UMulHigh: return high_product(x, y);
      case Op::IMulHigh: {
        const WordPair unsigned_high = high_product(x, y);
        const WordPair partly = subtract(unsigned_high, each(Op::And, sign_of(x), y));
        return subtract(partly, each(Op::And, sign_of(y), x));
      }
      case Op::IAbs: return negate_if(x, sign_of(x));
      case Op::IMin: return select(less(Op::ILt, x, y), x, y);
      case Op::IMax: return select(less(Op::ILt, x, y), y, x);
      case Op::UMin: return select(less(Op::ULt, x, y), x, y);
      case Op::UMax: return select(less(Op::ULt, x, y), y, x);
      case Op::UDiv: return divide(x, y).quotient;
      case Op::URem: return divide(x, y).remainder;
      case Op::IDiv:
      case Op::IRem: {
        const WordPair dividend = negate_if(x, sign_of(x));
        const Division magnitudes = divide(dividend, negate_if(y, sign_of(y)));
        return op == Op::IRem ? negate_if(magnitudes.remainder, sign_of(x))
                              : negate_if(magnitudes.quotient, sign_of(each(Op::Xor, x, y)));
      }
      default: unsupported(std::string(info(op).name) + " on 64 bits");
    }
  }

  WordPair each(Op op, WordPair x, WordPair y) { return {b_.alu(op, x.low, y.low), b_.alu(op, x.high, y.high)}; }
  WordPair select(Value condition, WordPair x, WordPair y) {
    return {b_.alu(Op::Select, condition, x.low, y.low), b_.alu(Op::Select, condition, x.high, y.high)};
  }
  WordPair from_word(Value word) { return {word, b_.word(0)}; }
  WordPair sign_of(WordPair x) {
    const Value sign = b_.alu(Op::IShr, x.high, b_.word(31));
    return {sign, sign};
  }
  WordPair negate_if(WordPair x, WordPair sign) { return subtract(each(Op::Xor, x, sign), sign); }

  Value equal(WordPair x, WordPair y) {
    const WordPair same = each(Op::IEq, x, y);
    return b_.alu(Op::And, same.low, same.high);
  }
  Value less(Op op, WordPair x, WordPair y) {
    const Value by_low = b_.alu(Op::ULt, x.low, y.low);
    const Value tied = b_.alu(Op::And, b_.alu(Op::IEq, x.high, y.high), by_low);
    return b_.alu(Op::Or, b_.alu(op, x.high, y.high), tied);
  }

  WordPair add(WordPair x, WordPair y) {
    const WordPair sum = each(Op::IAdd, x, y);
    return {sum.low, b_.alu(Op::IAdd, sum.high, widen(b_, b_.alu(Op::ULt, sum.low, y.low), Extension::Zero))};
  }
  WordPair subtract(WordPair x, WordPair y) {
    const WordPair difference = each(Op::ISub, x, y);
    return {difference.low,
            b_.alu(Op::ISub, difference.high, widen(b_, b_.alu(Op::ULt, x.low, y.low), Extension::Zero))};
  }

  WordPair product(Value x, Value y) { return {b_.alu(Op::IMul, x, y), b_.alu(Op::UMulHigh, x, y)}; }
  WordPair multiply(WordPair x, WordPair y) {
    const WordPair low = product(x.low, y.low);
    const WordPair crossed = each(Op::IMul, x, {y.high, y.low});
    return {low.low, b_.alu(Op::IAdd, b_.alu(Op::IAdd, crossed.low, crossed.high), low.high)};
  }
  /// Long multiplication, in which no partial sum can overflow.
  WordPair high_product(WordPair x, WordPair y) {
    const WordPair lowest = from_word(b_.alu(Op::UMulHigh, x.low, y.low));
    const WordPair first = add(product(x.high, y.low), lowest);
    const WordPair second = add(product(x.low, y.high), from_word(first.low));
    const WordPair top = add(product(x.high, y.high), from_word(first.high));
    return add(top, from_word(second.high));
  }

  /// A word's shift takes its count modulo 32, and bit 5 of the count then moves whole words.
  WordPair shift(Op op, WordPair x, Value count) {
    const Value by_word = b_.alu(Op::INe, b_.alu(Op::And, count, b_.word(32)), b_.word(0));
    const Value rest = b_.alu(Op::Not, count);
    const Value one = b_.word(1);
    if (op == Op::Shl) {
      const WordPair moved = each(Op::Shl, x, {count, count});
      const Value crossing = b_.alu(Op::UShr, b_.alu(Op::UShr, x.low, one), rest);
      const WordPair near{moved.low, b_.alu(Op::Or, moved.high, crossing)};
      return select(by_word, {b_.word(0), moved.low}, near);
    }
    const Value high = b_.alu(op, x.high, count);
    const Value crossing = b_.alu(Op::Shl, b_.alu(Op::Shl, x.high, one), rest);
    const WordPair near{b_.alu(Op::Or, b_.alu(Op::UShr, x.low, count), crossing), high};
    return select(by_word, {high, op == Op::IShr ? sign_of(x).high : b_.word(0)}, near);
  }

  /// A bit a trip: the dividend leaves the quotient's register as the quotient enters it.
  Division divide_bitwise(WordPair x, WordPair y) {
    std::array state{x.low, x.high, b_.word(0), b_.word(0), b_.word(64)};
    const Construct loop = b_.begin_loop(state);
    WordPair remainder = shift(Op::Shl, {state[2], state[3]}, b_.word(1));
    remainder.low = b_.alu(Op::Or, remainder.low, b_.alu(Op::UShr, state[1], b_.word(31)));
    const Value too_small = less(Op::ULt, remainder, y);
    WordPair quotient = shift(Op::Shl, {state[0], state[1]}, b_.word(1));
    quotient.low = b_.alu(Op::Or, quotient.low, widen(b_, b_.alu(Op::Not, too_small), Extension::Zero));
    remainder = select(too_small, remainder, subtract(remainder, y));
    state = {quotient.low, quotient.high, remainder.low, remainder.high, b_.alu(Op::ISub, state[4], b_.word(1))};
    b_.begin_if(b_.alu(Op::IEq, state[4], b_.word(0)));
    b_.jump(loop, std::span(state).first(4));
    b_.begin_else();
    b_.end_if();
    const Builder::Values result = b_.end_loop(state);
    return result.empty() ? Division{x, x} : Division{{result[0], result[1]}, {result[2], result[3]}};
  }

  Division divide(WordPair x, WordPair y) {
    const Value zero = b_.word(0);
    b_.begin_if(b_.alu(Op::IEq, b_.alu(Op::Or, x.high, y.high), zero));
    b_.begin_else(std::array{b_.alu(Op::UDiv, x.low, y.low), zero, b_.alu(Op::URem, x.low, y.low), zero});
    const Division slow = divide_bitwise(x, y);
    const Builder::Values result =
        b_.end_if(std::array{slow.quotient.low, slow.quotient.high, slow.remainder.low, slow.remainder.high});
    return {{result[0], result[1]}, {result[2], result[3]}};
  }

  Builder& b_;
};

}  // namespace

Value build_wide_integer(Builder& b, Op op, std::span<const Value> args) { return Wide(b).build(op, args); }

}  // namespace kiln::opt
