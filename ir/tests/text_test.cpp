// The printer and the parser.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "ir/diagnostic.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/signature.h"
#include "ir/validator.h"

namespace kiln::ir {
namespace {

constexpr std::string_view kEverything = R"(shader frag high
entry_point "ma\22in"
workgroup_size 8 4 2
shared_bytes 64
early_fragment_tests
input 1 0x3 signed
output 0 0xf float
resource 0 1 combined_image_sampler 4 "albedo"
specialization 7 4 "count"
variable 0 32x2 5
constant_data 0x1 0x3f800000

%0 = load_input slot=1 component=1
%1:32x8 = descriptor 0 set=1 binding=2 kind=image non_uniform
%2:32x2 = vec %0, 0.5
%3:32x4 = image_sample image=%1 coord=%2 lod=0 dim=2d arrayed
loop @loop0 hint=never {
  %4 = phi 0, %8
  scope @body1 kind=loop_body {
    %5 = uge %4, 10
    if %5 {
      break @loop0
    }
    if false {
      continue @body1
    } else {
      %6 = atomic_shared 0, -1 atomic=add offset=4
    }
  }
  %7 = phi 1, 0xdeadbeef
  %8 = iadd %4, %7
}
%9:32x4 = phi undef:32x4
%10:16 = f2f %0 exact
%11:16 = fmul %10, -1.5:16
%12:bool = and true, false
%13 = ffma -inf, 1e-45, 0x7fc00001
store_output %13
)";

std::string error_of(std::string_view text) {
  try {
    parse(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Text, PrintsWhatItRead) {
  const Shader shader = parse(kEverything);
  EXPECT_EQ(validate(shader), std::nullopt);
  EXPECT_EQ(print(shader), kEverything);
  EXPECT_EQ(shader.entry_point, "ma\"in");
}

TEST(Text, InfersTypesAndTargetsAndRenumbers) {
  EXPECT_EQ(print(parse(R"(
    %half:16 = load_push 0  # A comment.
    %sum = fadd %half, 2
    %pair = vec %sum, undef
    loop { scope kind=loop_body { if undef { continue } else { break } } }
    %out = phi %pair)")
                      .body),
            "%0:16 = load_push 0\n%1:16 = fadd %0, 2.0:16\n%2:16x2 = vec %1, undef:16\nloop @loop0 {\n"
            "  scope @body1 kind=loop_body {\n    if undef:bool {\n      continue @body1\n    } else {\n"
            "      break @loop0\n    }\n  }\n}\n%3:16x2 = phi %2\n");
}

TEST(Text, ConstantsKeepTheirBits) {
  std::mt19937_64 random(1);
  for (int n = 0; n < 3000; ++n) {
    const Type type = std::array{k16, k32, k64}[n % 3];
    const uint64_t bits = (random() >> (n % 7 == 0 ? random() % 64 : 0)) & type.mask();
    for (Op op : {Op::FNeg, Op::Not, Op::ReadFirst}) {
      Function function;
      function.append(op, type, std::array{function.append(Op::Const, type, {}, bits)});
      ASSERT_EQ(parse(print(function)).body[Value{1}].imm, bits) << print(function);
    }
  }
}

TEST(Text, EveryOperationKeepsItsFields) {
  for (size_t n = 0; n < kSharedOpCount; ++n) {
    const auto op = static_cast<Op>(n);
    if (has(op, trait::kControl | trait::kFloating)) continue;
    Function function;
    uint64_t imm = 0;
    for (const Field& field : info(op).fields) {
      if (!field.name.empty()) imm |= field.enumerants.empty() ? field.mask() : field(field.enumerants.size() - 1);
    }
    const std::vector args(Signature(op).operand_count(), function.append(Op::Const, k32, {}, 1));
    function.append(op, Signature(op).result() == '-' ? kVoid : k32, args, imm);
    const Function read = parse(print(function)).body;
    const Inst& last = read[Value{read.size() - 1}];
    EXPECT_TRUE(last.op == op && last.imm == imm && last.arg_count == args.size()) << print(function);
  }
}

TEST(Text, ErrorsNameThePlaceAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"\n  %a = frob 1", "2:8: expected an operation, found `frob`"},
      {"%a = iadd %b, 1", "1:11: %b is never made"},
      {"%a = not 1\n%a = not 1", "2:1: %a is made twice"},
      {"%a:33 = not 1", "1:4: expected a type"},
      {"%a:8 = not 256", "1:12: this number does not fit"},
      {"%a = load_input slot=64", "1:22: expected a number up to 63"},
      {"%a = not 1 slot=1", "1:12: expected a flag or a field of not"},
      {"%a = barrier", "1:1: barrier has no result"},
      {"if true {", "1:1: this construct has no closing brace"},
      {"}", "1:1: this brace closes nothing"},
      {"loop { continue }", "1:8: no enclosing construct"},
      {"entry_point \"a", "1:13: this string does not end"},
      {"shader pixel", "1:8: expected one of vert"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of(text), testing::StartsWith(message));
}

TEST(Text, DamagedTextIsRefusedOrPrintsStably) {
  std::mt19937 random(1);
  for (int n = 0; n < 3000; ++n) {
    std::string text(kEverything);
    text.replace(random() % text.size(), random() % 8, kEverything.substr(random() % kEverything.size(), random() % 8));
    if (const std::string error = error_of(text); error != "no error") {
      ASSERT_TRUE(std::isdigit(error[0])) << error;
    } else if (const Shader shader = parse(text); !validate(shader)) {
      ASSERT_EQ(print(parse(print(shader))), print(shader));
    }
  }
}

}  // namespace
}  // namespace kiln::ir
