"""Runs kiln-compare, whose path is in KILN_COMPARE, on shaders that must lead to each of its findings."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

COMPUTE = """#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Floats {{ float floats[]; }};
layout(binding = 1) buffer Words {{ uint words[]; }};
layout(push_constant) uniform Parameters {{ uint count; float scale; mat3 turn; }};
shared uint unwritten[64];
void main() {{ uint i = gl_GlobalInvocationID.x; {} }}
"""
VERTEX = """#version 450
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 place;
layout(binding = 0) uniform Camera { mat4 transform; };
void main() { gl_Position = transform * vec4(place = position, 1); }
"""
FRAGMENT = """#version 450
layout(location = 0) in vec3 place;
layout(location = 0) out vec4 colour;
layout(binding = 1) uniform samplerCube sky;
layout(binding = 2) uniform sampler2DArrayShadow shadow;
layout(binding = 3) uniform usamplerBuffer table;
void main() { colour = texture(sky, place) * texture(shadow, place.xyzz) + vec4(texelFetch(table, 1)); }
"""
ADDRESSES = """OpCapability Shader
OpCapability PhysicalStorageBufferAddresses
OpMemoryModel PhysicalStorageBuffer64 GLSL450
OpEntryPoint GLCompute %main "main" %root
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %row ArrayStride 4
OpDecorate %to_row ArrayStride 256
OpDecorate %rows ArrayStride 8
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %root DescriptorSet 0
OpDecorate %root Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%length = OpConstant %uint 64
%row = OpTypeArray %uint %length
%to_row = OpTypePointer PhysicalStorageBuffer %row
%to_word = OpTypePointer PhysicalStorageBuffer %uint
%rows = OpTypeArray %to_row %length
%block = OpTypeStruct {}
%to_block = OpTypePointer StorageBuffer %block
%to_member = OpTypePointer StorageBuffer %to_row
%root = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %function
%entry = OpLabel
%member = OpAccessChain %to_member %root %zero {}
%address = OpLoad %to_row %member
%word = OpAccessChain %to_word %address %zero
OpStore %word %length Aligned 4
OpReturn
OpFunctionEnd
"""
# The two wave sizes stand in for a right and a wrong compiler.
WAVES = ("--reference", "--wave 64", "--with", "--wave 32")


class Compare(unittest.TestCase):
    def compare(self, sources: dict[str, str], *options: str, status: int = 0) -> str:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        for stage, source in sources.items():
            tool = ["glslangValidator", "--stdin", "-S", stage] if source.startswith("#") else ["spirv-as", "-"]
            subprocess.run([*tool, "--target-env", "vulkan1.3", "-o", Path(folder, f"x.{stage}.spv")],
                           input=source.encode(), capture_output=True, check=True)
        done = subprocess.run([os.environ["KILN_COMPARE"], folder, "-v", *options], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def expect(self, body: str, pattern: str, *options: str, status: int = 0) -> None:
        with self.subTest(body):
            self.assertRegex(self.compare({"comp": COMPUTE.format(body)}, *options, status=status), pattern)

    def test_correct_code_agrees(self) -> None:
        self.assertRegex(self.compare({"vert": VERTEX, "frag": FRAGMENT}), r"^same: x \[\d+ \d+ \d+\]")
        self.expect("for (uint k = 0; k < count; ++k) floats[i] += scale;", "1 agree, 0 not comparable, 0 failed")
        self.expect("floats[i] = 1 + gl_SubgroupSize * 1e-6;", "^same: ", *WAVES)

    def test_each_configuration_has_its_measures(self) -> None:
        # Two workgroups of one wave64 or two wave32 each wait for three fetches in a row, on two seeds.
        self.expect("floats[i] = words[words[words[i] & 255] & 255] + 2;",
                    r"\] instructions \[[1-9]\d* [1-9]\d*\] ALU cycles .* \[12 24\] vector round trips", *WAVES)

    def test_applications_apart_must_exist(self) -> None:
        self.assertIn("no folder named 'game'", self.compare({}, "--aco", "--apart", "game", status=1))
        self.assertIn("requires --aco", self.compare({}, "--apart", "game", status=2))

    def test_matrices_are_near_the_identity(self) -> None:
        self.expect("if (abs(determinant(turn) - 1) < 0.5) words[i] = 9;", "^same: ")

    def test_a_difference_fails(self) -> None:
        self.expect("floats[i] = 1 + gl_SubgroupSize * 1e-5;", "^FAILED, differs", *WAVES, status=1)
        self.expect("words[i] = i == 77 ? gl_SubgroupSize : 9;", r"binding 1\[0\], byte 308: 32 in place of 64",
                    *WAVES, status=1)
        self.expect("if (gl_SubgroupSize == 64) words[i] = 9;", "^FAILED, differs", *WAVES, status=1)
        self.expect("words[i] = gl_SubgroupSize == 64 ? 9 : unwritten[i & 63];", "^FAILED.*undefined", *WAVES, status=1)
        self.expect("words[i] = 9;", "^FAILED, did not run", "--with", "--no-such-option", status=1)

    def test_rounding_excuses_only_the_values_that_it_moves(self) -> None:
        chaos = "floats[i] = fract((floats[i] * scale + 9 + gl_SubgroupSize * 3e-8) * 43758.5);"
        self.expect(chaos, r"^not comparable, unstable.* [1-9]\d* by rounding", *WAVES)
        self.expect(chaos + "words[0] = gl_SubgroupSize;", "^FAILED, differs.* 1 for no known", *WAVES, status=1)

    def test_what_proves_nothing_does_not_agree(self) -> None:
        self.expect("if (scale > 2) words[i] = 9;", "^not comparable, no output")
        self.expect("while (floats[i] < 2) words[i]++;", "^not comparable, no usable input.*budget", "--budget", "999")
        self.expect("words[i] = unwritten[i & 63] + gl_SubgroupSize;", "^not comparable, undefined output", *WAVES)

    def test_lengths_that_depend_on_specialization_constants(self) -> None:
        # There is an output only if the inputs reach the last element.
        for length in ("N + 1", "-N * -3 / 2 % 4", "(N << 2 >> 1 ^ 3) & ~8", "!(N < 4) ? 7 : 9", "uint(N)",
                       "gl_WorkGroupSize.x", "(gl_WorkGroupSize.yx * 2u).y - 1u", "int(int64_t(N) + 2l)"):
            source = f"""#version 450
                #extension GL_EXT_shader_explicit_arithmetic_types : require
                layout(constant_id = 0) const int N = 5;
                layout(local_size_x = 8, local_size_x_id = 1) in;
                layout(binding = 0) buffer Out {{ uint words[{length}]; }};
                layout(binding = 1) uniform In {{ uvec4 counts[{length}]; }} blocks[{length}];
                void main() {{ if (blocks[({length}) - 1].counts[({length}) - 1].w == 256) words[({length}) - 1] = 9; }}
                """
            with self.subTest(length):
                self.assertRegex(self.compare({"comp": source}), "^same: ")

    def test_addresses_of_arrays_and_arrays_of_addresses(self) -> None:
        for member, indices in ("%to_row", ""), ("%rows", "%one"):
            with self.subTest(member):
                self.assertRegex(self.compare({"comp": ADDRESSES.format(member, indices)}), "^same: ")

    def test_a_huge_block_is_left_out(self) -> None:
        source = "#version 450\nlayout(binding = 0) buffer B { uint a[400000000]; };\nvoid main() { a[0] = 9; }"
        self.assertRegex(self.compare({"comp": source}), "^not comparable.*more than 64 MiB")
