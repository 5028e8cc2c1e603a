"""The flags of glslc and of glslangValidator, and output as C."""
import json
import struct
import subprocess

import program_test

WARNS = "#version 450\n#extension GL_NO_such_thing : enable\nvoid main() {}\n"
UNBOUND = """#version 450
uniform Tint { vec4 tint; };
uniform texture2D picture;
uniform sampler filtering;
in vec2 uv;
out vec4 color;
void main() { color = tint * texture(sampler2D(picture, filtering), uv); }
"""


class Flags(program_test.InFolder):
    def compile(self, command: str) -> bytes:
        return self.kiln("compile", "-o", "-", *command.split()).stdout

    def refusal(self, command: str, status: int) -> str:
        return self.kiln("compile", "-S", *command.split(), status=status).stderr.decode()

    def test_flags_that_change_nothing(self) -> None:
        self.assertEqual(self.compile("-c -x glsl -xglsl -Os -w -Werror -std=450core -fentry-point=main -mfmt=bin "
                                      "--target-env=vulkan1.3 --target-spv=spv1.6 -O store.comp"),
                         self.compile("store.comp"))

    def test_stages_apply_to_the_files_that_follow(self) -> None:
        for stage in ("vert", "frag"):
            (self.folder / f"shaders/{stage}.glsl").write_bytes(self.read(f"shaders/pbr.{stage}"))
        expected = self.compile("shaders/pbr.vert shaders/pbr.frag")
        self.assertEqual(self.compile("-fshader-stage=vertex shaders/vert.glsl -fshader-stage=frag shaders/frag.glsl"),
                         expected)
        self.assertEqual(self.compile("shaders/pbr.vert -fshader-stage=fragment shaders/frag.glsl"), expected)

    def test_versions(self) -> None:
        self.write("bare.comp", program_test.STORE.replace("#version 450", ""))
        self.refusal("bare.comp", 1)
        self.assertEqual(self.compile("bare.comp -std=450"), self.compile("store.comp"))
        self.assertIn(b"310", self.compile("-E -std=310es -DV=__VERSION__ " + self.source("#version 310 es\nV\n")))
        vote = self.source("#version 450\n#extension GL_KHR_shader_subgroup_basic : require\n"
                           "void main() { subgroupElect(); }\n")
        self.assertIn("1.3", self.refusal(f"{vote} --target-spv=spv1.0 --target-env=vulkan1.3", 1))
        self.assertIn("1.3", self.refusal(f"{vote} --target-env=vulkan", 1))
        self.compile(f"{vote} --target-spv=spv1.3 --target-env=vulkan")

    def source(self, text: str) -> str:
        self.write("source.comp", text)
        return "source.comp"

    def test_nan_clamp(self) -> None:
        self.source("#version 450\nlayout(binding = 0) buffer Data { float a, b; };\nvoid main() { b = min(a, b); }\n")
        for flags, exact in ([], False), (["-fnan-clamp"], True):
            done = self.kiln("compile", "source.comp", "-o", "out.elf", "--dump-ir", "spirv-in", *flags)
            minimum, = [line for line in (done.stdout + done.stderr).splitlines() if b"fmin" in line]
            self.assertEqual(minimum.endswith(b"exact"), exact)

    def test_warnings(self) -> None:
        self.source(WARNS)
        self.assertIn(b"warning", self.kiln("compile", "source.comp", "-S").stderr)
        self.assertEqual(self.kiln("compile", "source.comp", "-S", "-w", "-Werror").stderr, b"")
        self.assertIn("GL_NO_such_thing", self.refusal("source.comp -Werror", 1))
        # What an earlier bake accepted is judged again.
        self.write("all.json", '{"version": 1, "pipelines": [{"name": "a", "stages": ["source.comp"]}]}')
        self.kiln("bake", "all.json", "-o", "out")
        self.assertIn(b"under -Werror", self.kiln("bake", "all.json", "-o", "out", "-Werror", status=1).stderr)

    def test_assigned_bindings_and_locations(self) -> None:
        self.write("unbound.frag", UNBOUND)
        self.refusal("unbound.frag -fauto-bind-uniforms", 1)
        self.refusal("unbound.frag -fauto-map-locations", 1)
        bound = UNBOUND.replace("uniform Tint", "layout(binding = 7) uniform Tint")
        bound = bound.replace("uniform texture2D", "layout(binding = 20) uniform texture2D")
        bound = bound.replace("uniform sampler ", "layout(binding = 30) uniform sampler ")
        self.write("bound.frag", bound.replace("\nin ", "\nlayout(location = 0) in ")
                   .replace("\nout ", "\nlayout(location = 0) out "))
        self.assertEqual(self.compile("-fauto-bind-uniforms -fauto-map-locations -fcbuffer-binding-base 7 "
                                      "-ftexture-binding-base frag 20 -ftexture-binding-base vertex 1 "
                                      "-fsampler-binding-base 30 unbound.frag"), self.compile("bound.frag"))

    def test_hlsl_offsets(self) -> None:
        block = "#version 450\nlayout(binding = 0) buffer B {{ float a; {} vec3 b; }};\nvoid main() {{ a = b.x; }}\n"
        packed = self.compile("-S -fhlsl-offsets " + self.source(block.format("")))
        self.assertNotEqual(packed, self.compile("-S source.comp"))
        self.assertEqual(packed, self.compile("-S " + self.source(
            "#version 450\nlayout(binding = 0) buffer B { float a; float b; };\nvoid main() { a = b; }\n")))

    def test_preprocessing(self) -> None:
        self.write("value.glsl", "#define VALUE (BASE + 1)\n")
        self.source('#version 450\n#include "value.glsl"\nthis is no GLSL: VALUE\n')
        self.assertRegex(self.compile("-E -DBASE=41 source.comp"), rb"this is no GLSL ?: ?\(41 ?\+ ?1\)")
        self.assertEqual(self.compile("-M source.comp"), b"source.elf: source.comp value.glsl\n")
        self.kiln("compile", "-MM", "source.comp", "-MTother", "-MF", "rule.d")
        self.assertEqual(self.read("rule.d"), b"other: source.comp value.glsl\n")
        self.assertIn("only GLSL", self.kiln("compile", "-E", "two.spvasm", status=1).stderr.decode())

    def test_preprocessed_text_compiles(self) -> None:
        self.write("value.glsl", "const uint value = VALUE;\n")
        self.write("source.comp", '// A licence.\n#version 450\n#include "value.glsl"\n'
                   "layout(binding = 0) buffer B { uint x; };\nvoid main() { x = value; }\n")
        self.kiln("compile", "-E", "-DVALUE=12345u", "source.comp", "-o", "flat.comp")
        self.assertIn(b"0x3039", self.kiln("compile", "-S", "flat.comp").stdout)

    def test_refusals(self) -> None:
        for flag, cause in {"-fhlsl-iomap": "is for HLSL", "-x hlsl": "HLSL is not supported",
                            "-flimit=MaxLights": "default limits", "-finvert-y": "negative height",
                            "-std=100": "such as 450", "-std=": "needs a value", "--target-spv=1.3": "spv1.0 to",
                            "--target-env=opengl": "vulkan1.0 to", "-fubo-binding-base frag -1": "a binding base is",
                            "-fshader-stage=pixel": "unknown stage", "-mfmt=heder": "did you mean 'header'",
                            "-mfmt=c": "-S", "-E": "-S", "-fnan-clam": "did you mean '-fnan-clamp'"}.items():
            with self.subTest(flag):
                self.assertIn(cause, self.refusal(f"{flag} store.comp", 2))

    def test_glslang_validators_flags(self) -> None:
        self.write("store.glsl", program_test.STORE)
        self.write("loose.frag", UNBOUND)
        shifts = "-fauto-bind-uniforms -fauto-map-locations -fubo-binding-base frag 3 -ftexture-binding-base 8"
        for theirs, ours in {
                "-V -l -Od --quiet --client vulkan100 --spirv-val -e main store.comp": "store.comp",
                "-V -S comp store.glsl": "store.comp", "-V -gVS store.comp": "-g store.comp",
                "-g -g0 -e shade --source-entrypoint main store.comp": "store.comp",
                "-e large two.spvasm": "--entry large two.spvasm",
                "--amb --aml --sub frag 3 --shift-texture-binding 8 loose.frag": f"{shifts} loose.frag"}.items():
            with self.subTest(theirs):
                self.assertEqual(self.compile(theirs), self.compile(ours))
        self.kiln("compile", "--stdin", "-S", "comp", "-o", "out", text=program_test.STORE)
        self.kiln("compile", "-V", "store.comp", "--depfile", "rule", "-o", "out")
        self.assertEqual(self.read("rule"), b"out: store.comp\n")
        vote = self.source("#version 450\n#extension GL_KHR_shader_subgroup_basic : require\n"
                           "void main() { subgroupElect(); }\n")
        self.assertIn("1.3", self.refusal(f"{vote} --target-env spirv1.0 --target-env vulkan1.3", 1))
        self.compile(f"{vote} --target-env vulkan1.0 --target-env spirv1.4")
        self.compile(f"{vote} --target-env=spirv1.4")

    def test_flags_of_glslang_validator_that_clash_or_are_lacking(self) -> None:
        for flag, advice in {"-x": "-mfmt=num", "-D": "it is for HLSL", "-D -V": "it is for HLSL", "-q": "kiln inspect",
                             "--vn code": "-mfmt=header", "-H": "--dump-ir", "-G": "Vulkan GLSL",
                             "--client opengl100": "Vulkan GLSL", "--sep other": "always main",
                             "-S mesh": "unknown stage 'mesh'"}.items():
            with self.subTest(flag):
                self.assertIn(advice, self.refusal(f"{flag} store.comp", 2))
        self.write("comp", program_test.STORE)
        self.assertIn(b"s_endpgm", self.compile("--stage comp -S comp"))


class OutputAsC(program_test.InFolder):
    def output_of(self, program: str) -> bytes:
        """What the program prints, which must be the same in C and in C++."""
        self.write("main.c", "#include <stdio.h>\n" + program)
        outputs = set()
        for compiler in (["cc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]):
            subprocess.run([*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "main.c"], cwd=self.folder,
                           check=True)
            outputs.add(subprocess.run(["./a.out"], cwd=self.folder, capture_output=True, check=True).stdout)
        output, = outputs
        return output

    def test_compile(self) -> None:
        elf = self.kiln("compile", "store.comp", "-o", "-").stdout
        odd = '3d/"a*/b" ??/ \\ é\n1'
        self.kiln("compile", "store.comp", "-o", "odd.h", "--name", odd)
        for form in ("c", "num"):
            self.kiln("compile", "store.comp", "-o", f"{form}.inc", f"-mfmt={form}")
        array = "kiln_gfx1030_3d_x22ax2a_bx22_x3fx3f_x20x5c_xc3xa9x0a1"
        printed = self.output_of(f"""
            #include "odd.h"
            #include "odd.h"
            static const unsigned words[] =
            #include "c.inc"
            , numbers[] = {{
            #include "num.inc"
            }};
            int main(void) {{
              fputs({array}_name, stdout);
              fwrite({array}, sizeof {array}, 1, stdout);
              fwrite(words, sizeof words, 1, stdout);
              fwrite(numbers, sizeof numbers, 1, stdout);
            }}""")
        words = struct.pack(f"={len(elf) // 4}I", *struct.unpack(f"<{len(elf) // 4}I", elf))
        self.assertEqual(printed, b"gfx1030/" + odd.encode() + elf + 2 * words)

    def manifest(self, *names: str) -> str:
        pipelines = [{"name": name, "stages": ["store.comp"]} for name in names]
        self.write("all.json", json.dumps({"version": 1, "targets": ["gfx1030", "steamdeck"], "pipelines": pipelines}))
        return "all.json"

    def test_bake(self) -> None:
        """The two pipelines have the same code, and each must still get its own name."""
        self.kiln("bake", self.manifest("fx/a-1", "fx/a--1"), "-o", "out")
        self.kiln("bake", "all.json", "-o", "out", "-mfmt=header")
        arrays = {f"{chip}/fx/a{end}": f"kiln_{chip}_fx_a{symbol}" for chip in ("gfx1030", "steamdeck")
                  for end, symbol in (("-1", "_1"), ("--1", "_x2d1"))}
        printed = self.output_of("".join(f'#include "out/{name}.h"\n' for name in arrays) + "int main(void) {" +
                                 "".join(f"fwrite({a}, sizeof {a}, 1, stdout);" for a in arrays.values()) + "}")
        self.assertEqual(printed, b"".join(self.read(f"out/{name}.elf") for name in arrays))

    def test_names_that_clash_in_c(self) -> None:
        for other in ("a_b", "a/b/name"):
            message = self.kiln("bake", self.manifest("a/b", other), "-o", "out", "-mfmt=header", status=1).stderr
            self.assertIn(f"'a/b' and '{other}'".encode(), message)
            self.assertFalse((self.folder / "out").exists())
