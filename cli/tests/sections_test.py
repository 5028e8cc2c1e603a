"""Files that hold a whole pipeline, in sections that start with #pragma stage."""
from project import Project

COMMON = "#version 450\nlayout(push_constant) uniform Push { vec4 tint; };\n"
VERTEX = "layout(location = 0) out vec2 uv;\nvoid main() { gl_Position = tint; uv = tint.zw; }\n"
FRAGMENT = "layout(location = 0) in vec2 uv;\nlayout(location = 0) out vec4 c;\nvoid main() { c = tint * uv.x; }\n"
STAGES = f"#pragma stage vertex\n{VERTEX}#pragma stage fragment\n{FRAGMENT}"


class Sections(Project):
    def compiled(self, *words: str) -> bytes:
        return self.kiln("compile", *words, "-o", "-").stdout

    def setUp(self) -> None:
        super().setUp()
        self.write("x.vert", COMMON + VERTEX)
        self.write("x.frag", COMMON + FRAGMENT)
        self.expected = self.compiled("x.vert", "x.frag")

    def test_each_form_is_the_same_pipeline(self) -> None:
        self.write("in/both.inc", STAGES)
        self.write("in/opens.inc", f"#pragma stage vertex\n{VERTEX}#pragma stage fragment\n")
        self.write("in/push.inc", COMMON.removeprefix("#version 450\n"))
        self.write("in/library.slang", STAGES)
        self.write("in/real.slang", "import types;\nfloat4 main() { return 0; }\n")
        forms = {
            "plain.slang": f'{COMMON}#pragma parameter GAIN "Gain (dB)" 1.0 0.0 2.0 0.1\n{STAGES}',
            "windows.glsl": "\ufeff" + (COMMON + STAGES).replace("\n", "\r\n"),
            "included.slang": f'{COMMON}#include "both.inc"\n',
            "continued.slang": f'{COMMON}#include "opens.inc"\n{FRAGMENT}',
            "twice.slang": f'#version 450\n#pragma stage vertex\n#include "push.inc"\n{VERTEX}'
                           f'#pragma stage fragment\n#include "push.inc"\n{FRAGMENT}',
            "optional.slang": '#version 450\n#pragma include_optional "push.inc"\n'
                              f'#pragma include_optional "absent.inc"\n{STAGES}',
            "versions.glsl": f" # pragma stage : frag\n{COMMON}{FRAGMENT}#pragma stage : vert\n{COMMON}{VERTEX}"}
        for name, text in forms.items():
            self.write(f"in/{name}", text)
        self.bake(source="in")
        self.assertEqual({path.stem: elf for path, elf in self.outputs().items()},
                         {name.split(".")[0]: self.expected for name in forms})
        self.assertEqual(self.compiled("in/plain.slang"), self.expected)
        self.assertEqual(self.compiled("in/plain.slang", "--stage", "frag"), self.compiled("x.frag"))
        self.write("in/absent.inc", "#error now it is there")
        self.assertEqual(self.bake(source="in", status=1).counts, {"failed": 1, "up to date": 6})

    def test_a_comment_starts_no_section_and_gives_no_version(self) -> None:
        comment = "/* Once:\n#version 310 es\n#pragma stage vertex\n*/\n"
        self.write("y.frag", COMMON + comment + FRAGMENT)
        self.assertEqual(self.compiled("x.vert", "y.frag"), self.expected)
        self.write("y.glsl", f'{comment}{COMMON}// a/*b\n#pragma name "/*"\n/**/\n{STAGES}')
        self.assertEqual(self.compiled("y.glsl"), self.expected)

    def test_permutations_keep_their_stages_apart(self) -> None:
        self.write("x.glsl", COMMON + STAGES)
        self.manifest({"name": "x", "stages": ["x.glsl"], "matrix": {"defines": {"UNUSED": [0, 1]}}})
        self.bake()
        self.assertEqual(list(self.outputs().values()), [self.expected] * 2)

    def test_mistakes_have_their_lines(self) -> None:
        for text, words, message in ((STAGES.replace("uv.x", "vu.x"), (), "x.slang:9: error: 'vu'"),
                                     (STAGES.replace("fragment", "pixel"), (), "x.slang:6: error: #pragma stage takes"),
                                     ('#include "x.slang"\n', (), "the stage is unknown"),
                                     (STAGES, ("--stage", "comp"), "starts a comp shader")):
            self.write("x.slang", COMMON + text)
            self.assertIn(message, self.kiln("compile", "x.slang", "-S", *words, status=1).stderr.decode())
