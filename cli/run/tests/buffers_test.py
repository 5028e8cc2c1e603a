"""Blocks, buffers and constants: their names, their layouts and their files."""
import json
import struct

from data import npy, read_npy
from running import Running

DOUBLE = """layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { vec3 points[]; };
layout(set = 1, binding = 2) buffer Out { vec3 doubled[]; } result;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < points.length()) result.doubled[i] = 2 * points[i];
}"""
MEMBERS = """struct Light { vec3 color; int kind; };
layout(constant_id = 3) const int kCount = 2;
layout(binding = 0, row_major) uniform Scene { mat2x3 m; Light lights[2]; float gain; } scene;
layout(push_constant) uniform Push { float gain; uint seed; } push;
layout(binding = 1) buffer Out { vec3 column; Light light; uint seed; float gains[kCount * 2]; } o;
void main() {
  o.column = scene.m[1];
  o.light = scene.lights[1];
  for (int i = 0; i < kCount * 2; ++i) o.gains[i] = i % 2 == 0 ? scene.gain : push.gain;
  o.seed = push.seed;
}"""
POINTS = [float(n) for n in range(15)]
DOUBLED = [2 * value for value in POINTS]


class Buffers(Running):
    def setUp(self) -> None:
        super().setUp()
        self.shader("double.comp", DOUBLE)
        self.shader("members.comp", MEMBERS)
        self.write("p.npy", npy(POINTS, (5, 3)))

    def test_an_array_sizes_the_dispatch_and_the_result(self) -> None:
        notes = self.kiln_run("double.comp --bind points=p.npy --bind doubled=out.npy").stderr
        self.assertEqual(read_npy(self.read("out.npy")), ("f4", (5, 3), DOUBLED))
        self.assertIn("--groups 2,1,1", notes)

    def test_every_form_of_a_buffer_gives_the_same(self) -> None:
        by_column = [POINTS[3 * row + column] for column in range(3) for row in range(5)]
        rows = [POINTS[at:at + 3] for at in range(0, 15, 3)]
        forms = {"big.npy": npy(POINTS, (5, 3), ">f8"), "fortran.npy": npy(by_column, (5, 3), fortran=True),
                 "whole numbers.NPY": npy(list(range(15)), kind="<i8"), "half.npy": npy(POINTS, kind="<f2"),
                 "padded.bin": b"".join(struct.pack("<4f", *row, 0) for row in rows),
                 "mark.json": "\ufeff" + json.dumps(rows, indent=1).replace("\n", "\r\n"),
                 "wide.json": json.dumps({"points": POINTS}).encode("utf-16")}
        for name, contents in forms.items():
            with self.subTest(name):
                self.write(name, contents)
                self.assertEqual(self.printed(f"double.comp --bind 'In={name}' --print 1:2"), DOUBLED)

    def test_a_shape_must_fit_the_elements(self) -> None:
        for shape in (2, 2, 3), (2, 6), (12, 1):
            self.write("fits.npy", npy(POINTS[:12], shape))
            self.assertEqual(self.printed("double.comp --bind points=fits.npy --print doubled"), DOUBLED[:12])
        for shape in (3, 4), (6, 2), (1, 3, 4):
            self.write("other.npy", npy(POINTS[:12], shape))
            self.refuses("double.comp --bind points=other.npy", f"the shape is {shape}", "vec3[] takes 3")
        self.refuses("members.comp --set m=[[1,2],[3,4],[5,6]]", "a column of a mat2x3, which has 3")

    def test_constructors_may_be_nested(self) -> None:
        for value, column in {"mat2x3(vec3(1), vec3(4, 5, 6))": [4, 5, 6], "vec3(1, 2, 3), vec3(7)": [7, 7, 7],
                              "mat2x3(5)": [0, 5, 0], "[[1, 2, 3], [4, 5, 6]]": [4, 5, 6]}.items():
            self.assertEqual(self.printed(f"members.comp --set 'm={value}' --print column"), column)
        self.refuses("members.comp --set 'm=mat2x3(vec3(1), vec3(2)'", "a ')' is missing")
        self.refuses("members.comp --set 'm=vec3(1) vec3(2)'", "expected a comma")

    def test_what_is_saved_can_be_bound_again(self) -> None:
        self.kiln_run("double.comp --bind 0:0=p.npy -o o.bin --save doubled=o.json --save Out=o.npy")
        for name in ("o.bin", "o.json", "o.npy"):
            self.assertEqual(self.printed(f"double.comp --bind points={name} --print result"), [2 * v for v in DOUBLED])

    def test_members_by_path_are_printed_by_type(self) -> None:
        done = self.kiln_run("members.comp --set m=1,2,3,4,5,6 --set 'scene.lights[1].color=vec3(0.5, 0, 1f)' "
                             "--set lights[1].kind=-3 --set Scene.gain=2 --push gain=0.25 --push seed=0xffffffff "
                             "--set kCount=1 --print o")
        self.assertEqual(done.stdout.splitlines(), [
            "o.column = vec3(4, 5, 6)", "o.light.color = vec3(0.5, 0, 1)", "o.light.kind = -3",
            "o.seed = 4294967295", "o.gains[0] = 2", "o.gains[1] = 0.25"])
        self.assertIn("scene: the rest of lights = 1", done.stderr)

    def test_a_block_from_json_and_its_defaults(self) -> None:
        self.write("scene.json", '{"lights": [{}, {"color": [7, 8, 9]}], "gain": "inf"}')
        self.kiln_run("members.comp --bind scene=scene.json --spec 3=1 -o out.json")
        self.assertEqual(json.loads(self.read("out.json")), {
            "column": [0, 1, 0], "light": {"color": [7, 8, 9], "kind": 1}, "gains": ["inf", 1], "seed": 1})

    def test_a_buffer_that_is_read_and_written_is_loaded(self) -> None:
        self.shader("sum.comp", "layout(binding = 0) buffer Sum { uint total; };\nvoid main() { atomicAdd(total, 2); }")
        self.write("five.json", "[5]")
        self.assertEqual(self.printed("sum.comp --bind total=five.json --groups 3,2 --print total"), [17])
        self.assertEqual(self.read("five.json"), b"[5]")
        self.refuses("sum.comp --bind total=new.npy", "--save total=new.npy")

    def test_arrays_of_buffers_and_buffer_references(self) -> None:
        self.shader("many.comp", """#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Floats { float values[]; };
layout(push_constant) uniform Push { Floats from; Floats to; };
layout(binding = 0) readonly buffer Part { float scale; } parts[3];
void main() { to.values[gl_WorkGroupID.x] = from.values[gl_WorkGroupID.x] * parts[gl_WorkGroupID.x].scale; }""")
        words = "many.comp --set from=2,3,4 --set parts.scale=10 --set parts[1].scale=-1 --print to"
        self.assertEqual(self.printed(words), [20, -3, 40])

    def test_an_address_that_nobody_gave_can_be_used(self) -> None:
        self.shader("walk.comp", """#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
struct List { uint64_t start; uint stride; };
layout(push_constant) uniform Push { List list; };
layout(binding = 0) buffer Out { uint sum; };
void main() { sum = Word(list.start + list.stride).value + list.stride; }""")
        self.assertEqual(self.printed("walk.comp --print sum"), [16])

    def test_compile_options_reach_the_compiler(self) -> None:
        self.shader("wave.comp", """#extension GL_KHR_shader_subgroup_basic : require
#include "extra.glsl"
layout(binding = 0) buffer Out { uint size; };
void main() { size = gl_SubgroupSize + ADDED + EXTRA; }""")
        self.write("run/extra.glsl", "#define EXTRA 100\n")
        for options, size in (("--wave 32 -O0", 32), ("--wave=64 --target gfx1100", 64), ("--target gfx900", 64)):
            self.assertEqual(self.printed(f"wave.comp -DADDED=1000 -I run {options} --print size"), [1100 + size])

    def test_spirv_without_names_goes_by_numbers(self) -> None:
        self.write("bare.spvasm", """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %block 1 Offset 4
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 5
%void = OpTypeVoid
%type = OpTypeFunction %void
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%one = OpConstant %int 1
%block = OpTypeStruct %int %int
%to_block = OpTypePointer Uniform %block
%to_int = OpTypePointer Uniform %int
%data = OpVariable %to_block Uniform
%main = OpFunction %void None %type
%entry = OpLabel
%first = OpAccessChain %to_int %data %zero
%second = OpAccessChain %to_int %data %one
OpCopyMemory %second %first
OpReturn
OpFunctionEnd
""")
        self.assertEqual(self.printed("bare.spvasm --set 0:5.m0=7 --print 0:5"), [7, 7])

    def test_a_wrong_name_lists_the_right_ones(self) -> None:
        self.refuses("double.comp --bind pionts=p.npy", "did you mean 'points'", "0:0", "vec3[]", "buffer Out, written")
        self.refuses("members.comp --set gain=1", "could be", "scene.gain", "push.gain")
        self.refuses("members.comp --set scene.lights[2].kind=1", "'scene' has no '.lights[2].kind'", "Light[2]")
        self.refuses("members.comp --push m=1", "takes a push constant")
        self.assertRegex(self.kiln_run("members.comp --list").stdout, r"kCount +constant_id:3 +const int")

    def test_a_wrong_value_or_size_is_refused(self) -> None:
        self.write("four.npy", npy([1, 2, 3, 4]))
        self.write("odd.bin", bytes(20))
        self.write("bad.json", '{\n"gian": 1}')
        self.refuses("double.comp --bind points=four.npy", "four.npy: error", "4 numbers", "3 for each element")
        self.refuses("double.comp --bind points=odd.bin", "20 bytes", "16 for each element")
        self.write("long.json", "[" + "0," * (1 << 22) + "0]")
        self.refuses("double.comp --bind points=long.json", "use a .npy file")
        self.refuses("double.comp --bind points=p.csv", "cannot be a .csv")
        self.refuses("double.comp --size doubled=4000000000 --groups 1", "limit for one resource")
        self.refuses("double.comp --bind points=p.npy --print doubled[5]", "beyond the end")
        self.refuses("members.comp --bind scene=bad.json", "bad.json:2", "'gain'")
        self.refuses("members.comp --push seed=-1", "-1 does not fit the type uint")
        self.refuses("members.comp --push gain=2,5", "2 numbers, and a float takes 1")
        self.refuses("members.comp --set kCount=1.5", "1.5 does not fit the type int")
        self.refuses("members.comp --groups 0", "--groups takes", status=2)
        self.refuses("members.comp --set gain", "an equals sign", status=2)

    def test_an_output_never_replaces_an_input(self) -> None:
        (self.folder / "link.npy").symlink_to("p.npy")
        self.refuses("double.comp --bind points=p.npy -o link.npy", "also an input")
        self.refuses("double.comp -o double.comp", "also an input")
        self.refuses("shaders/pbr.frag -o shaders/include/scene.glsl", "also an input")
        self.refuses("double.comp -o a.npy --save points=./a.npy", "two outputs")
        self.assertEqual(self.read("p.npy"), npy(POINTS, (5, 3)))

    def test_a_file_on_the_command_line_replaces_that_of_a_run_file(self) -> None:
        self.write("r.json", json.dumps({"stages": "double.comp", "bind": {"points": "absent.npy", "doubled": "o.npy"},
                                         "set": {"points[0]": 9}}))
        self.write("o.npy", "kept")
        self.kiln_run("r.json --load In=p.npy --save doubled=mine.npy")
        self.assertEqual(read_npy(self.read("mine.npy"))[2], DOUBLED)
        self.assertEqual(self.read("o.npy"), b"kept")
        self.write("push.json", json.dumps({"stages": "members.comp", "push": {"seed": 2}}))
        self.assertEqual(self.printed("push.json --set push.seed=5 --print o.seed"), [5])

    def test_a_run_file_holds_it_all_and_yields_to_the_command_line(self) -> None:
        self.write("run/my run.json", "\ufeff" + json.dumps({
            "version": 1, "stages": ["../double.comp"], "bind": {"points": "../p.npy"}, "groups": [1],
            "target": "gfx900", "options": ["-O0"], "set": {"points[0]": [5, 5, 5]}, "output": "o.npy"}))
        self.kiln_run("'run/my run.json'")
        self.assertEqual(read_npy(self.read("run/o.npy"))[2], [10] * 3 + DOUBLED[3:12] + [0] * 3)
        self.kiln_run("'run/my run.json' --groups 2 --set points[0]=0,1,2 --target gfx1100")
        self.assertEqual(read_npy(self.read("run/o.npy"))[2], DOUBLED)
        self.refuses("'run/my run.json' -o 'run/my run.json'", "also an input")
        self.write("bad.json", '{"stages": "double.comp",\n"groups": "many"}')
        self.refuses("bad.json", "bad.json:2", "'many'")
