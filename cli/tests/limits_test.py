"""Each limit of docs/limits.md: the refusal names it, takes little memory and time, and leaves the old output."""
import json
import os
import resource
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

MEBIBYTE = 1 << 20
MEMORY_CAP = 512 * MEBIBYTE
CPU_CAP_SECONDS = 2
SANITIZED = bool(os.environ.get("KILN_SANITIZE"))


def set_caps():
    seconds = CPU_CAP_SECONDS * (50 if SANITIZED else 1)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if not SANITIZED:  # A sanitizer reserves terabytes of addresses.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def glsl(body, declarations=""):
    return ("#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer Data { uint d[]; };\n"
            f"#define i gl_LocalInvocationIndex\n{declarations}\nvoid main() {{ {body} }}\n")


def chain(first, step, count):
    """`first`, which declares number 0, and then `step` for each n with m = n - 1."""
    return "\n".join([first, *(step.format(n=n, m=n - 1) for n in range(1, count + 1))]) + "\n"


def doubling(leaf, times=40, declarations=""):
    functions = chain(f"void f0() {{ {leaf} }}", "void f{n}() {{ f{m}(); f{m}(); }}", times)
    return glsl(f"f{times}();", declarations + functions)


def assembly(body="", declarations=""):
    return f"""OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%function = OpTypeFunction %void
        %uint = OpTypeInt 32 0\n{declarations}
        %main = OpFunction %void None %function\n%entry = OpLabel\n{body}\nOpReturn\nOpFunctionEnd\n"""


class Limits(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def convert(self, tool, source, *options):
        subprocess.run([tool, *options, source, "-o", "made.spv"], cwd=self.folder, check=True, capture_output=True)
        return "made.spv"

    def refuses(self, cause, *words, status=1, command="compile"):
        output = self.folder / ("out" if command == "compile" else "baked/gfx1030/a.elf")
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text("old")
        before = sorted(self.folder.rglob("*"))
        destination = output.relative_to(self.folder).parts[0]
        done = subprocess.run([os.environ["KILN"], command, *words, "-o", destination], cwd=self.folder,
                              capture_output=True, text=True, preexec_fn=set_caps)
        self.assertEqual(done.returncode, status, done.stderr[:500])
        self.assertRegex(done.stderr, cause)
        self.assertEqual(output.read_text(), "old")
        self.assertEqual(sorted(self.folder.rglob("*")), before)

    def refuses_either_way(self, cause, *words):
        for options in [], ["--no-validate"]:
            with self.subTest(cause=cause, words=[*words, *options]):
                self.refuses(cause, *words, *options)

    def refuses_glsl_and_its_spirv(self, cause, text):
        source = self.write("a.comp", text)
        self.refuses_either_way(cause, source)
        self.refuses_either_way(cause, self.convert("glslangValidator", source, "-V"))

    def refuses_assembly_and_its_spirv(self, cause, text):
        source = self.write("a.spvasm", text)
        self.refuses_either_way(cause, source)
        self.refuses_either_way(cause, self.convert("spirv-as", source))

    def test_file_size(self):
        for name in "huge.comp", "huge.spv":
            with open(self.folder / name, "wb") as file:
                file.truncate(256 * MEBIBYTE + 4)
            self.refuses_either_way("limit of 256 MiB", name)

    def test_id_bound(self):
        module = self.folder / self.convert("spirv-as", self.write("a.spvasm", assembly()))
        data = module.read_bytes()
        for bound in 1 << 22, (1 << 32) - 1:
            module.write_bytes(data[:12] + struct.pack("<I", bound) + data[16:])
            self.refuses_either_way("id bound .*4194303", module.name)

    def test_call_tree_that_doubles(self):
        for leaf in "", "d[0]++;", "if (d[i] > 1) d[d[0]] = 2;", "uint a[100]; a[d[0]] = i; d[1] = a[i];":
            self.refuses_glsl_and_its_spirv("inlined.*limit|limit.*inlined", doubling(leaf))

    def test_instructions(self):
        source = doubling("m = m * m;", 16, "layout(binding = 1) buffer Matrix { mat4 m; };")
        self.refuses_glsl_and_its_spirv("limit of 2097152 instructions", source)

    def test_work_on_composites(self):
        self.refuses_assembly_and_its_spirv("limit of 33554432 units", assembly(
            chain("%v0 = OpUndef %array", "%v{n} = OpCompositeInsert %array %many %v{m} {n}", 100),
            "%many = OpConstant %uint 500000\n%array = OpTypeArray %uint %many"))

    def test_input_that_keeps_glslang_busy(self):
        macros = glsl("M40", chain("#define M0 ;", "#define M{n} M{m} M{m}", 40))
        structures = glsl("S40 s;", chain("struct S0 { uint a; };", "struct S{n} {{ S{m} a, b; }};", 40))
        with mock.patch.dict(os.environ, KILN_FRONT_END_SECONDS="1"):
            self.refuses("a.comp: error: .* limit of 1 s", self.write("a.comp", structures))
            self.refuses("a.comp: error: .* limit of 1 s", self.write("a.comp", macros))
            self.refuses("a.comp: error: .* limit of 1 s", "a.comp", "-E")
        with mock.patch.dict(os.environ, KILN_FRONT_END_SECONDS="soon"):
            self.refuses("KILN_FRONT_END_SECONDS: error: 'soon' is not a whole number", "a.comp")

    def test_long_private_array(self):
        body = "a[d[0]] = 1; d[1] = a[d[2]];"
        self.refuses_glsl_and_its_spirv("limit of 4194304 elements", glsl("uint a[1000000000]; " + body))
        self.refuses_glsl_and_its_spirv("limit of 122880 bytes", glsl(body, "uint a[4000000];"))

    def test_large_value(self):
        self.refuses_assembly_and_its_spirv("limit of 1048576 parts", assembly(
            "%all = OpUndef %array", "%many = OpConstant %uint 1000000000\n%array = OpTypeArray %uint %many"))

    def test_includes(self):
        self.write("a.glsl", '#include "b.glsl"')
        self.write("b.glsl", '#include "a.glsl"')
        self.refuses_either_way("includes nest over 64 deep", self.write("a.comp", glsl("", '#include "a.glsl"')))
        self.write("0.glsl", "")
        for n in range(1, 41):
            self.write(f"{n}.glsl", f'#include "{n - 1}.glsl"\n' * 2)
        self.refuses_either_way("more than 20000 inclusions", self.write("a.comp", glsl("", '#include "40.glsl"')))

    def test_recursion(self):
        source = glsl("f();", "void f(); void g() { f(); } void f() { if (d[0] > 0) g(); }")
        self.refuses_either_way("(?i)recurs", self.write("a.comp", source))
        self.refuses_assembly_and_its_spirv("(?i)recurs|cycles", assembly(
            "%a = OpFunctionCall %void %f",
            "%f = OpFunction %void None %function %l = OpLabel %b = OpFunctionCall %void %f OpReturn OpFunctionEnd"))

    def test_nesting(self):
        deep = self.write("a.comp", glsl("if (d[i] > 0) " * 1030 + "d[i] = 1;"))
        self.refuses("limit of 1023", deep)  # Without validation, a shader meets only the limit below.
        self.refuses("limit of 1023", self.convert("glslangValidator", deep, "-V"))
        self.refuses_glsl_and_its_spirv("limit of 4096", glsl("f1400();", chain(
            "void f0() { d[0] = 1; }", "void f{n}() {{ while (d[1] > 0) f{m}(); }}", 1400)))
        self.refuses_assembly_and_its_spirv("255", assembly(
            declarations=chain("%s0 = OpTypeStruct %uint", "%s{n} = OpTypeStruct %s{m}", 300)))

    def test_permutations(self):
        matrix = {"defines": {f"A{n}": [0, 1] for n in range(40)}}
        pipeline = {"name": "a", "stages": [self.write("a.comp", glsl(""))], "matrix": matrix}
        manifest = self.write("a.json", json.dumps({"version": 1, "pipelines": [pipeline]}))
        self.refuses("limit of 1048576 permutations", manifest, command="bake")

    def test_json_nesting(self):
        self.refuses("limit of 32", self.write("a.json", "[" * 1000000), command="bake")
        self.refuses("limit of 32", self.write("a.comp", glsl("")), "--state", "a.json")

    def test_shared_memory(self):
        self.refuses_glsl_and_its_spirv("limit of 65536 bytes", glsl("s[i] = 1;", "shared uint s[16385];"))

    def test_register_limits(self):
        source = self.write("a.comp", glsl("d[d[i]] = d[i + 64] * d[0];"))
        self.refuses_either_way("limit on VGPRs", source, "--max-vgprs", "1")
        self.refuses_either_way("limit on SGPRs", source, "--max-sgprs", "2")
        self.refuses("has only 256", source, "--max-vgprs", "257", status=2)
