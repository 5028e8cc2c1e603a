// The interpreter, and the arithmetic under it.
#include "ir/interpreter.h"

#include <gtest/gtest.h>

#include "ir/diagnostic.h"
#include "ir/parser.h"
#include "ir/validator.h"

namespace kiln::ir {
namespace {

using Results = std::vector<uint64_t>;
constexpr uint64_t kNoOutput = 999;

/// What each of four lanes computes as %r, given its number as %id and a 16-byte buffer as %buffer.
Results run(const std::string& text) {
  const Shader shader = parse("%id = load_builtin builtin=local_invocation_id\n%buffer:32x4 = descriptor 0\n" + text +
                              "\nstore_output %r");
  EXPECT_EQ(validate(shader), std::nullopt);
  Environment environment;
  environment.launch(shader, 4);
  environment.step_budget = 1000;
  environment.buffers[{}] = {1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0};
  environment.push_constants = {0, 0, 0, 0, 7, 1, 0, 0};
  interpret(shader, environment);
  Results results;
  for (Lane& lane : environment.lanes) results.push_back(lane.outputs.empty() ? kNoOutput : lane.outputs[{0, 0}]);
  return results;
}

TEST(Evaluate, GivesKnownValuesAtTheEdges) {
  const std::pair<const char*, uint64_t> cases[] = {
      {"idiv 0x80000000, -1", 0x80000000},
      {"irem -7, 2", 0xffffffff},
      {"udiv 1, 0", 0xffffffff},
      {"imul_high -2, 3", 0xffffffff},
      {"umul_high -2, 3", 2},
      {"shl 1, 33", 2},
      {"ishr 0x80:8, 1", 0xc0},
      {"rotr 1, 1", 0x80000000},
      {"ubfe 0xabcd, 4, 8", 0xbc},
      {"ibfe 0xabcd, 4, 8", 0xffffffbc},
      {"ubfe -1, 0, 32", 0},
      {"bit_select 0xf0, 0x12, 0x34", 0x14},
      {"bit_reverse 6", 0x60000000},
      {"ifind_msb -1", 0xffffffff},
      {"find_lsb 8", 3},
      {"fmin nan, 1", 0x3f800000},
      {"fmax -0.0, 0", 0},
      {"fsat nan", 0},
      {"fne nan, nan", 1},
      {"fround_even 2.5", 0x40000000},
      {"ffract -1e-30", 0x3f7fffff},
      {"f2i -1e20", 0x80000000},
      {"f2u -1.5", 0},
      {"u2f -1", 0x4f800000},
      {"pack_half 65520", 0x7c00},
      {"pack_half 6e-8", 1},
      {"unpack_half 0xffffc000", 0xc0000000},
      {"fcos_turns 0.5", 0xbf800000},
      {"fexponent 8", 4},
      {"fldexp 1, -1", 0x3f000000},
  };
  for (const auto& [text, bits] : cases) EXPECT_EQ(run(std::string("%r = ") + text)[0], bits) << text;
}

TEST(Interpreter, LanesLeaveALoopApartAndPhisSwap) {
  EXPECT_EQ(run(R"(
    loop {
      %i = phi 0, %next
      %a = phi 10, %b
      %b = phi 20, %a
      %done = ieq %i, %id
      if %done { break }
      %next = iadd %i, 1
    }
    %last = phi %a
    %trips = escape %i
    %r = iadd %last, %trips)"),
            (Results{10, 21, 12, 23}));
}

TEST(Interpreter, ReadsAndWritesEachKindOfMemory) {
  EXPECT_EQ(run("%at = shl %id, 2\n%r = load_buffer %buffer, %at offset=4"), (Results{2, 3, 4, 0}));
  EXPECT_EQ(run("%r = atomic_buffer %buffer, 4, 10"), (Results{2, 12, 22, 32}));
  EXPECT_EQ(run("%r = atomic_buffer %buffer, 0, 9, %id atomic=compare_exchange"), (Results{1, 1, 9, 9}));
  EXPECT_EQ(run("%r = load_push 4")[0], 0x107);
  EXPECT_EQ(run("constant_data 5 6\n%r = load_constant 4")[0], 6);
  EXPECT_EQ(run("variable 0 32 4\nstore_var 2, 5\nstore_var %id, 6\n%r = load_var 2"), (Results{5, 5, 6, 5}));
  EXPECT_EQ(run("shared_bytes 16\n%at = shl %id, 2\nstore_shared %at, %id\nbarrier workgroup\n"
                "%other = xor %at, 4\n%r = load_shared %other"),
            (Results{1, 0, 3, 2}));
}

TEST(Interpreter, LanesSeeEachOther) {
  EXPECT_EQ(run("%c = ine %id, 0\nif %c { %first = read_first %id }\n%r = phi %first, 7"), (Results{7, 1, 1, 1}));
  EXPECT_EQ(run("%c = ine %id, 1\n%b:32x2 = ballot %c\n%r = extract %b")[0], 0b1101);
  EXPECT_EQ(run("%square = imul %id, %id\n%f = u2f %square\n%d = ddx %f fine\n%r = f2u %d"), (Results{1, 1, 5, 5}));
  EXPECT_EQ(run("%square = imul %id, %id\n%f = u2f %square\n%d = ddy %f\n%r = f2u %d"), (Results{4, 4, 4, 4}));
}

TEST(Interpreter, DemotedLanesGoOnWithoutEffects) {
  const std::string rest = " %c\n%old = atomic_buffer %buffer, 0, 1\n%any = vote_any %c\n%r = select %any, %old, 0";
  EXPECT_EQ(run("%c = ieq %id, 1\ndemote" + rest), (Results{1, kNoOutput, 2, 3}));
  EXPECT_EQ(run("%c = ieq %id, 1\nterminate" + rest), (Results{0, kNoOutput, 0, 0}));
}

TEST(Interpreter, ImagesDependOnTheirOperands) {
  const Results texels = run("%x = and %id, 1\n%t:32x4 = image_load image=%buffer coord=%x\n%r = extract %t");
  EXPECT_EQ(texels[0], texels[2]);
  EXPECT_NE(texels[0], texels[1]);
}

TEST(Interpreter, StopsWhatWouldHang) {
  EXPECT_THROW(run("loop { }\n%r = not 0"), Error);
  EXPECT_THROW(run("%r = ieq %id, 0\nif %r { barrier workgroup }"), Error);
}

TEST(Interpreter, SharesAllocationsAndStopsOutsideThem) {
  const auto result_of = [](const std::string& load) {
    Environment environment{.global_memory = Bytes(32), .allocations = {{{0, 0}, {16, 8}}, {{0, 1}, {20, 4}}}};
    interpret(parse("%first:32x4 = descriptor 0\n%second:32x4 = descriptor 0 binding=1\n"
                    "%absent:32x4 = descriptor 1\nstore_buffer %first, 4, 77\n%r = " +
                    load + "\nstore_output %r"),
              environment);
    return environment.lanes[0].outputs[{0, 0}];
  };
  EXPECT_EQ(result_of("load_buffer %second, 0"), 77);
  EXPECT_EQ(result_of("load_global 20:64"), 77);
  EXPECT_THROW(result_of("load_buffer %absent, 0"), Error);
  EXPECT_THROW(result_of("load_global 24:64"), Error);
}

}  // namespace
}  // namespace kiln::ir
