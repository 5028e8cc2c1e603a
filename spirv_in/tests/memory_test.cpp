#include <numeric>

#include "spirv_in/tests/harness.h"

namespace kiln::spirv_in::test {
namespace {

/// Each word holds its own index, so what is read tells where it was.
Words counting() {
  Words words(128);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

TEST(Memory, Layouts) {
  struct Layout {
    const char* qualifiers;
    Words expected;
  };
  const Layout layouts[] = {
      {"layout(binding = 1, std140) uniform", {6, 12, 22, 24, 25, 26, 48, 20}},
      {"layout(binding = 1, std140, row_major) uniform", {6, 12, 28, 21, 25, 29, 52, 20}},
      {"layout(binding = 1, std430) buffer", {6, 8, 14, 16, 17, 18, 30, 12}},
      {"layout(push_constant, row_major) uniform", {6, 8, 14, 11, 13, 15, 26, 10}},
      {"layout(binding = 1, scalar) buffer", {3, 5, 9, 10, 11, 12, 21, 7}},
  };
  for (const Layout& layout : layouts) {
    const Words module = compute(R"(
      uint one = d[8] + 1; mat2x3 whole = b.m; vec3 column = b.m[one];
      uint r[8] = {b.v[one + 1], b.a[one], floatBitsToUint(b.m[0][2 * one]), floatBitsToUint(whole[1].x),
                   floatBitsToUint(column.y), floatBitsToUint(b.m[one].z), b.s[one].y[one].x, floatBitsToUint(whole[0].x)};
      d[i] = r[i];)",
                                 std::string("struct S { uint x; uvec2 y[2]; };") + layout.qualifiers +
                                     " B { uint first; uvec3 v; uint a[3]; mat2x3 m; S s[2]; } b;");
    Words results = run(module, Words(9), counting());
    results.pop_back();
    EXPECT_EQ(results, layout.expected) << layout.qualifiers;
  }
}

TEST(Memory, StoresRowMajorMatrices) {
  const Words module = glsl(R"(layout(binding = 0, row_major) buffer B { mat2 m[2]; };
    void main() { m[0] = mat2(1, 2, 3, 4); m[1][1] = vec2(5, 6); })");
  EXPECT_EQ(run(module), Words({bits(1), bits(3), bits(2), bits(4), 0, bits(5), 0, bits(6)}));
}

TEST(Memory, AddressesAndFlagsAreTrue) {
  const ir::Shader shader = translate(compute("d[i] = r.a[i].y.y + u.x + c.x + r.a.length();", R"(
    struct S { uvec2 x; uvec2 y; uvec2 z; };
    layout(binding = 1) readonly buffer R { uvec4 head; S a[]; } r;
    layout(binding = 2) uniform U { uint x; } u; layout(binding = 3) coherent readonly buffer C { uint x; } c;)"));
  const std::vector<ir::Value> loads = find(shader, ir::Op::LoadBuffer);
  ASSERT_EQ(loads.size(), 3);
  EXPECT_EQ(shader.body[loads[0]].imm, ir::field::kOffset(28) | ir::field::kAlign(2));
  EXPECT_TRUE(shader.body[loads[0]].is(ir::flag::kReadOnly));
  EXPECT_TRUE(shader.body[loads[1]].is(ir::flag::kReadOnly));
  EXPECT_FALSE(shader.body[loads[2]].is(ir::flag::kReadOnly));
  EXPECT_EQ(shader.body[loads[2]].get(ir::field::kCoherent), 1);
  EXPECT_EQ(run(shader, {0, 0}, counting()), Words({7 + 20, 13 + 20}));
}

TEST(Memory, ALoadIsReadOnlyUnlessAStoreToItsMemoryMayComeFirst) {
  const auto is_read_only = [](const std::string& in, const std::string& out, const std::string& body) {
    const std::string blocks = "layout(binding = 1) " + in + " buffer R { uint x; } r;\n" +  //
                               "layout(binding = 2) " + out + " buffer W { uint x; } w;";
    const ir::Shader shader = translate(glsl(blocks + "void main() { uint i = gl_WorkGroupID.x;" + body + "}"));
    return shader.body[find(shader, ir::Op::LoadBuffer).at(0)].is(ir::flag::kReadOnly);
  };
  const std::string after_store = "w.x = 1u; w.x = r.x;";
  EXPECT_TRUE(is_read_only("", "", "w.x = r.x;"));
  EXPECT_FALSE(is_read_only("", "", "if (i > r.x) atomicMax(r.x, i);"));
  EXPECT_FALSE(is_read_only("restrict", "", "if (r.x == 0u) r.x = 1u;"));
  EXPECT_FALSE(is_read_only("readonly", "", after_store));
  EXPECT_TRUE(is_read_only("restrict", "", after_store));
  EXPECT_TRUE(is_read_only("", "restrict", after_store));
  EXPECT_FALSE(is_read_only("restrict", "", "r.x = 1u; w.x = r.x;"));
  EXPECT_TRUE(is_read_only("", "", "if (i == 0u) w.x = 1u; else w.x = r.x;"));
  EXPECT_FALSE(is_read_only("", "", "if (i == 0u) w.x = 1u; w.x = r.x;"));
  EXPECT_FALSE(is_read_only("", "", "while (i++ < 9u) w.x = r.x;"));
  EXPECT_FALSE(is_read_only("", "", "while (i++ < 9u) w.x = 1u; w.x = r.x;"));
  EXPECT_FALSE(is_read_only("", "", "memoryBarrierBuffer(); w.x = r.x;"));
}

TEST(Memory, PrivateArraysOfStructures) {
  const Words module = compute(R"(
    for (uint n = 0; n < 3; ++n) for (uint k = 0; k < 200; ++k) table[n].row[k] = uvec2(n, k);
    table[1].flag = true; table[0].flag = false; table[i % 2].row[7][i / 4] = 50; table[2].m = mat2(1, 2, 3, 4);
    S copy = table[1]; table[2].m[i % 2].y = 9;
    d[i] = copy.row[7].x + copy.row[7].y + (table[i % 2].flag ? 100 : 0) + 1000 * uint(table[2].m[1].y);)",
                               "struct S { bool flag; uvec2 row[200]; mat2 m; }; S table[3];");
  EXPECT_EQ(run(module), Words({4008, 9157, 4008, 9157, 4008, 9151, 4008, 9151}));
}

TEST(Memory, SharedVariablesDoNotOverlap) {
  const ir::Shader shader = translate(compute(R"(
    flags[i] = i % 2 == 0; points[i].v = uvec3(i, 10 * i, 100 * i); points[i].b = bvec2(true, i == 6); atomicAdd(count, 2);
    barrier();
    uint k = 7 - i; d[i] = points[k].v.z + uint(flags[k]) + 10 * uint(points[k].b.y) + 1000 * count;)",
                                              "struct P { uvec3 v; bvec2 b; }; shared bool flags[8]; shared P "
                                              "points[8]; shared uint count = {}; shared uint unused[99];"));
  EXPECT_EQ(run(shader), Words({16700, 16611, 16500, 16401, 16300, 16201, 16100, 16001}));
  EXPECT_EQ(shader.shared_bytes, 32 + 8 * 24 + 4);
}

TEST(Memory, Atomics) {
  const Words module = compute(R"(atomicAdd(d[0], i); atomicMax(d[1], i); atomicXor(d[2], 1 << i); atomicAnd(d[3], ~i);
    if (i == 0) { d[5] = atomicCompSwap(d[4], 4, 9); atomicCompSwap(d[6], 4, 9); atomicExchange(d[7], 3); })");
  EXPECT_EQ(run(module, {0, 0, 1, 15, 4, 0, 6, 0}), Words({28, 7, 254, 8, 9, 4, 6, 3}));
}

TEST(Memory, SemanticsBecomeBarriers) {
  const ir::Shader shader = translate(compute(R"(
    atomicStore(d[0], 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    d[i] = atomicLoad(d[1], gl_ScopeDevice, gl_StorageSemanticsShared, gl_SemanticsAcquire);)"));
  const std::vector<ir::Value> barriers = find(shader, ir::Op::Barrier);
  ASSERT_EQ(barriers.size(), 2);
  EXPECT_LT(barriers[0], find(shader, ir::Op::StoreBuffer).at(0));
  EXPECT_EQ(shader.body[barriers[0]].imm, ir::field::kOrdersMemory(1));
  EXPECT_GT(barriers[1], find(shader, ir::Op::LoadBuffer).at(0));
  EXPECT_EQ(shader.body[barriers[1]].imm, ir::field::kOrdersMemory(1) | ir::field::kOrdersShared(1));
}

TEST(Memory, FollowsAddresses) {
  const Words module =
      compute(R"(
    Node node = Node(uint64_t(8)); for (uint n = 0; n < i % 3; ++n) node = node.next;
    d[i] = node.values[i / 4] + uint(node.bytes.y);)",
              "layout(buffer_reference) buffer Node; layout(buffer_reference, buffer_reference_align = 8) buffer Node {"
              " Node next; u8vec4 bytes; uint values[]; };");
  EXPECT_EQ(run(module, Words(kLanes), {0, 0, 56, 0, 0x100, 10, 20, 0, 0, 0, 0x300, 50, 60, 0, 32, 0, 0x200, 30, 40}),
            Words({11, 32, 53, 11, 42, 63, 21, 42}));
}

TEST(Memory, CopiesBetweenLayoutsWithGroupedDecorations) {
  const Words module = assemble(
      {.body = R"(
    %a = OpVariable %to_plain Function  %b = OpVariable %to_plain Function
    %laid = OpCompositeConstruct %Laid %c4 %x  %plain = OpCopyLogical %Plain %laid
    OpStore %a %plain  OpCopyMemory %b %a  %p = OpAccessChain %to_local %b %c1  %q = OpCopyObject %to_local %p
    %r = OpLoad %uint %q  %fr = OpConvertUToF %float %r  %twice = OpFAdd %float %fr %fr
    %result = OpConvertFToU %uint %twice  OpReturnValue %result)",
       .declarations = "%Laid = OpTypeStruct %uint %uint  %Plain = OpTypeStruct %uint %uint  %to_plain = OpTypePointer "
                       "Function %Plain",
       .annotations = "OpDecorate %exact NoContraction  %exact = OpDecorationGroup  OpGroupDecorate %exact %twice "
                      "OpMemberDecorate %Laid 0 Offset 0  OpMemberDecorate %Laid 1 Offset 16"});
  const ir::Shader shader = translate(module);
  EXPECT_EQ(run(shader), Words({0, 2, 4, 6, 8, 10, 12, 14}));
  EXPECT_TRUE(shader.body[find(shader, ir::Op::FAdd).at(0)].is(ir::flag::kExact));
}

}  // namespace
}  // namespace kiln::spirv_in::test
