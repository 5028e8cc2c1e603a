"""What -g adds, as LLVM's tools read it, and that it leaves the code alone."""
import re
import shutil
import subprocess

from program_test import PBR, InFolder

# Each line that matters has an instruction that no other has.
MAIN = """#version 450
#extension GL_EXT_control_flow_attributes : enable
#include "part.glsl"
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float values[]; };
shared float common_value;
void main() {
  float x = values[gl_LocalInvocationIndex];
  [[unroll]] for (int i = 0; i < 3; ++i)
    x = fract(x) * values[i];
  x = part(x) + ceil(x);
  while (x < 9.0)
    x = trunc(x * 3.0);
  common_value = x;
  barrier();
  values[gl_LocalInvocationIndex] = common_value;
}
"""
PART = "float part(float x) {\n  return sqrt(x);\n}\n"
LINES = {"v_fract_f32": "main.comp:10", "v_sqrt_f32": "part.glsl:2", "v_ceil_f32": "main.comp:11",
         "v_trunc_f32": "main.comp:13", "ds_write_b32": "main.comp:14", "s_endpgm": "none"}
WITH_LINES = """OpCapability Shader
{extension}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "{name}"
{source}
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%two = OpConstant %uint 2
%zero = OpConstant %uint 0
%pointer = OpTypePointer Workgroup %uint
%shared = OpVariable %pointer Workgroup
{declarations}
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%entry = OpLabel
{line}
%old = OpAtomicUMax %uint %shared %two %zero %two
OpReturn
OpFunctionEnd
"""


def with_lines(name="a.hlsl", extension="", source="", declarations="", line="OpLine %file 2 0"):
    return WITH_LINES.format(**locals())


class DebugInfo(InFolder):
    def setUp(self):
        super().setUp()
        self.write("main.comp", MAIN)
        self.write("part.glsl", PART)

    def tool(self, *words):
        return subprocess.run(words, cwd=self.folder, check=True, capture_output=True).stdout.decode("latin-1")

    def text_section(self, name):
        self.tool("llvm-objcopy-22", "--dump-section", ".text=text.bin", name, "copy.o")
        return self.read("text.bin")

    def listing(self, *words):
        return self.kiln("compile", "-g", "-S", *words).stdout.decode("latin-1")

    def check_lines(self, pairs):
        for mnemonic, place in LINES.items():
            self.assertEqual({found for text, found in pairs if text.startswith(mnemonic)}, {place}, mnemonic)

    def listed_lines(self, *words):
        place, pairs = "none", []
        for line in self.listing(*words).splitlines():
            if line.startswith("\t"):
                pairs.append((line.strip(), place))
            elif found := re.match(r"; (?:\./)?(\S+:\d+)|; no source line", line):
                place = found[1] or "none"
        return pairs

    def test_assembly_quotes_each_instructions_line(self):
        for options in ([], ["-O0"], ["--force-spill"], ["--target-env", "vulkan1.0"]):
            with self.subTest(options):
                self.check_lines(self.listed_lines("main.comp", *options))
                self.assertIn("; part.glsl:2: return sqrt(x);\n", self.listing("main.comp", *options))
                self.assertIn("; main.comp:14: common_value = x;\n", self.listing("main.comp", *options))

    def test_line_table(self):
        self.kiln("compile", "-g", "main.comp", "-o", "main.elf")
        self.assertIn("No errors", self.tool("llvm-dwarfdump-22", "--verify", "main.elf"))
        code = re.findall(r"^\t(\w+).*// ([0-9A-F]+):", self.tool("llvm-objdump-22", "-d", "main.elf"), re.M)
        code = [(text, f"0x{address}") for text, address in code if text != "s_code_end"]
        places = self.tool("llvm-addr2line-22", "-e", "main.elf", *(address for _, address in code)).split()
        self.check_lines([(text, "none" if place.endswith(":0") else place) for (text, _), place in zip(code, places)])

    def test_every_stage_has_its_lines(self):
        self.kiln("compile", "-g", *PBR, "-o", "pbr.elf")
        self.assertIn("No errors", self.tool("llvm-dwarfdump-22", "--verify", "pbr.elf"))
        stages = self.tool("llvm-objdump-22", "-d", "-l", "pbr.elf").split("<_amdgpu_ps_main>:")
        self.assertEqual([("pbr.vert:" in text, "brdf.glsl:" in text) for text in stages],
                         [(True, False), (False, True)])

    def test_code_is_the_same(self):
        for words in (PBR, ["main.comp"], ["main.comp", "--force-spill"], ["shaders/post/blur.comp"]):
            with self.subTest(words):
                self.kiln("compile", *words, "-o", "plain.elf")
                self.kiln("compile", "-g", *words, "-o", "debug.elf")
                self.kiln("compile", "-g", "-S", *words, "-o", "debug.s")
                command = self.read("debug.s").split(b"\n")[0].decode().split()[2:]
                self.tool("llvm-mc-22", *command, "debug.s", "-o", "debug.o")
                self.assertEqual(self.text_section("debug.elf"), self.text_section("plain.elf"))
                self.assertEqual(self.text_section("debug.o"), self.text_section("plain.elf"))
                self.assertEqual(self.kiln("inspect", "debug.elf").stdout, self.kiln("inspect", "plain.elf").stdout)
                self.assertNotIn(b".debug_", self.read("plain.elf"))

    def test_output_does_not_depend_on_the_folder(self):
        self.kiln("compile", "-g", *PBR, "-o", "pbr.elf")
        first = self.read("pbr.elf")
        self.folder = shutil.copytree(self.folder / "shaders", self.folder / "elsewhere/shaders").parent
        self.kiln("compile", "-g", *PBR, "-o", "pbr.elf")
        self.assertEqual(self.read("pbr.elf"), first)

    def test_text_beyond_ascii(self):
        for padding in (0, 1, 2, 3, 300000):
            with self.subTest(padding):
                name = "x" * (padding % 4) + "é"
                self.write(name, f"//{'-' * padding}é\n{PART}// é")
                self.write("main.comp", MAIN.replace("part.glsl", name))
                self.assertIn(f"; {name}:3: return sqrt(x);\n", self.listing("main.comp").encode("latin-1").decode())

    def test_line_directives_renumber_the_text(self):
        self.write("main.comp", MAIN.replace("  common_value =", '#line 700 "other.glsl"\n  common_value ='))
        self.assertIn("; other.glsl:700: common_value = x;\n", self.listing("main.comp"))

    def test_lines_of_spirv(self):
        debug = {"extension": 'OpExtension "SPV_KHR_non_semantic_info"\n'
                              '%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
                 "source": '%text = OpString "one\ntw"\n%more = OpString "o\n"',
                 "declarations": "%source = OpExtInst %void %set DebugSource %file %text\n"
                                 "%rest = OpExtInst %void %set DebugSourceContinued %more",
                 "line": "%line = OpExtInst %void %set DebugLine %source %two %two %zero %zero"}
        for expected, parts in (
                ("; a.hlsl:2\n", {}),
                ("; a.hlsl:2: two\n", {"source": 'OpSource HLSL 600 %file "one\r\ntw"\nOpSourceContinued "o"'}),
                ("; a.hlsl:2: two\n", debug),
                ("; a.hlsl:2\n", {"source": 'OpSource GLSL 450 %file "// OpModuleProcessed a\n// b\n#line 1\none"'}),
                ("; a s_nop 0:2\n", {"name": "a\ns_nop 0"})):
            with self.subTest(parts):
                self.write("lines.spvasm", "; Version: 1.3\n" + with_lines(**parts))
                self.assertIn(expected, self.listing("lines.spvasm"))

    def test_senseless_lines_are_ignored(self):
        for line in ("OpLine %file 4000000000 0", "OpLine %file 0 0", "OpLine %file 2 0\nOpNoLine"):
            with self.subTest(line):
                self.write("lines.spvasm", with_lines(line=line))
                self.assertEqual({place for _, place in self.listed_lines("lines.spvasm")}, {"none"})
