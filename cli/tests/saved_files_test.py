"""Files as people save them give the same result as clean ones, and broken ones a message that says what to do."""
import array
import codecs
import json
import subprocess

from program_test import InFolder

SAVINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "no final newline": lambda text: text.rstrip().encode(),
    "Latin-1": lambda text: text.encode("latin-1"),
}
FRAGMENT = "#version 450\n{}\nlayout(location = 0) out vec4 color;\nvoid main() {{ color = {}; }}\n"
SOURCES = {
    "a.vert": "#version 450\nlayout(location = 0) out vec2 uv;  // Größe\nvoid main() { uv = vec2(gl_VertexIndex); }\n",
    "a.frag": FRAGMENT.format('#include "inc\\uv.glsl"', "uv.xyxy * SCALE"),
    "inc/uv.glsl": "/* © */\nlayout(location = 0) in vec2 uv;\n#define SCALE \\\n  3.0  // ½\n",
    "state.json": '{"version": 1,\n"color_targets": [{"format": "R8G8B8A8_UNORM"}]}\n',
    "m.json": '{"version": 1,\n"pipelines": [{"name": "a", "stages": ["a.vert", "a.frag"]}]}\n',
}


class SavedFiles(InFolder):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "inc").mkdir()
        for name, text in SOURCES.items():
            self.save(name, text.encode())
        for tool in "glslangValidator -V a.vert -o a.vert.spv", "spirv-dis a.vert.spv -o a.vert.spvasm":
            subprocess.run(tool.split(), cwd=self.folder, check=True, capture_output=True)

    def save(self, name: str, contents: bytes | str) -> str:
        (self.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def compiled(self, *words: str) -> bytes:
        return self.kiln("compile", *words, "-o", "-").stdout

    def test_encodings(self) -> None:
        self.kiln("compile", "store.comp", "-o", "out.elf", "--stats", "stats.jsonl")
        texts = SOURCES | {"a.vert.spvasm": self.read("a.vert.spvasm").decode() + "; naïve\n",
                           "stats.jsonl": self.read("stats.jsonl").decode()}

        def results(saving, out: str) -> list[bytes]:
            for name, text in texts.items():
                self.save(name, saving(text))
            self.kiln("bake", "m.json", "-o", out)
            return [self.read(f"{out}/gfx1030/a.elf"), self.kiln("report", "stats.jsonl", "stats.jsonl").stdout,
                    self.compiled("a.vert.spvasm", "a.frag", "--state", "state.json")]

        clean = results(str.encode, "clean")
        for name, saving in SAVINGS.items():
            with self.subTest(name):
                self.assertEqual(results(saving, name), clean)

    def test_a_define_reaches_an_include_with_backslashes(self) -> None:
        self.save("inc/uv.glsl", SOURCES["inc/uv.glsl"].replace("3.0", "FACTOR"))
        pipelines = [{"name": "a{FACTOR}", "stages": ["a.frag"], "matrix": {"defines": {"FACTOR": [3, 5]}}}]
        self.kiln("bake", self.save("m.json", json.dumps({"version": 1, "pipelines": pipelines})), "-o", "out")
        for factor in 3, 5:
            self.assertEqual(self.read(f"out/gfx1030/a{factor}.elf"), self.compiled("a.frag", f"-DFACTOR={factor}"))

    def test_names_and_byte_order(self) -> None:
        words = array.array("I", self.read("a.vert.spv"))
        words.byteswap()
        self.assertEqual(self.compiled(self.save("swapped.spv", words.tobytes())), self.compiled("a.vert.spv"))
        for stem in "A", "with space", "l'été", 'a "b"', "x:1: y", "日本":
            for extension in ".vert", ".vert.spv", ".vert.spvasm":
                with self.subTest(stem + extension):
                    renamed = self.save(stem + extension.upper(), self.read("a" + extension))
                    self.assertEqual(self.compiled(renamed), self.compiled("a" + extension))
            with self.subTest(stem + ".JSON"):
                manifest = {"version": 1, "pipelines": [{"name": "a", "stages": [stem + ".VERT"]}]}
                self.kiln("bake", self.save(stem + ".JSON", json.dumps(manifest, ensure_ascii=False)), "-o", stem)
                self.assertEqual(self.read(f"{stem}/gfx1030/a.elf"), self.compiled("a.vert"))

    def refusal(self, *words: str) -> str:
        message = self.kiln("compile", *words, "-o", "out", status=1).stderr.decode()
        self.assertTrue(message.startswith(words[-1] + ":"), message)
        self.assertFalse((self.folder / "out").exists())
        return message

    def test_advice(self) -> None:
        glsl, binary, assembly = SOURCES["a.vert"], self.read("a.vert.spv"), self.read("a.vert.spvasm")
        cases = [("b.vert", "\n", "empty; a shader needs"), ("b.spv", "", "empty; generate"),
                 ("b.spvasm", "", "empty; generate"), ("b.glsl", glsl, "give --stage"),
                 ("b.HLSL", glsl, "SPIR-V first"),
                 ("b.spv", assembly, "end its name with .spvasm"), ("b.vert", glsl.encode("utf-16-le"), "as UTF-8"),
                 ("b.vert", glsl.replace("vec2 uv", "vec2\xa0uv"), "2: error: only comments may hold"),
                 ("b.vert", glsl[:30], "2: error: the file ends too early"),
                 ("b.vert", glsl[:-3], "3: error: the file ends too early"),
                 ("b.vert", glsl + "/* a", "cut short"), ("b.vert", glsl + "#if 1", "cut short"),
                 ("b.frag", "void main() { gl_FragColor = vec4(1); }", "#version 450"),
                 ("b.frag", FRAGMENT.format("uniform vec4 tint;", "tint"), "put them in a block"),
                 ("b.frag", FRAGMENT.format("in vec4 tint;", "tint"), "layout(location = N)"),
                 ("b.frag", FRAGMENT.format("", "gl_FragData[0]"), "write to an output"),
                 ("b.frag", FRAGMENT.format("", "gl_ModelViewMatrix[0]"), "uniform block")]
        cases += [("b.spv", binary[:size], "cut short") for size in (3, 20, 201, 200, -8, -4)]
        cases += [("b.spvasm", assembly[:size], "cut short") for size in (-4, -len("OpFunctionEnd\n"))]
        for number, (name, contents, advice) in enumerate(cases):
            with self.subTest(f"{number}: {advice}"):
                self.assertIn(advice, self.refusal(self.save(name, contents)))
        self.assertIn("empty; it should hold JSON", self.refusal("a.vert", "--state", self.save("b.json", "")))

    def test_interfaces(self) -> None:
        for declaration, value, disagreement in (
                ("(location = 1) in vec2", "uv.xyxy", "1: this shader reads float .xy, but a.vert outputs nothing"),
                ("(location = 0) in vec4", "uv", "reads float .xyzw, but a.vert outputs float .xy"),
                ("(location = 0) flat in ivec2", "uv.xyxy", "reads integer"),
                ("(location = 0) in vec4", "uv.xyxy", None), ("(location = 0) in float", "vec4(uv)", None),
                ("(location = 1) in vec2", "vec4(1)", None)):
            with self.subTest(f"{declaration}: {value}"):
                fragment = self.save("b.frag", FRAGMENT.format(f"layout{declaration} uv;", value))
                lenient = self.compiled("a.vert", fragment, "--no-validate")
                if disagreement:
                    self.assertIn(disagreement, self.refusal("a.vert", fragment))
                else:
                    self.assertEqual(self.compiled("a.vert", fragment), lenient)
        self.save("b.geom", """#version 450
            layout(points) in; layout(points, max_vertices = 1) out; layout(location = 2) in vec4 place[];
            void main() { gl_Position = place[0]; EmitVertex(); }""")
        self.assertIn("disagree at location 2", self.refusal("a.vert", "b.geom"))
