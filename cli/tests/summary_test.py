"""kiln analyze as text and JSON, and the names that tables give to stages."""
import json
from typing import Any

from program_test import PBR, InFolder

SLOW = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float v[]; };
void main() {
  float x = float(gl_LocalInvocationIndex);
  x = atan(x, x + 3.0) + asin(x) + acos(x * 0.5) + tanh(x);  // \x1b[31m caf\xe9
  v[gl_LocalInvocationIndex] = x;
}
"""


class Summary(InFolder):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "slow.comp").write_bytes(SLOW.encode("latin-1"))

    def pipelines(self, *words: str, status: int = 0) -> Any:
        return json.loads(self.kiln("analyze", *words, "--format", "json", status=status).stdout)["pipelines"]

    def test_text_names_the_costliest_line_as_a_compiler_would(self) -> None:
        lines = self.kiln("analyze", "slow.comp", "--format", "text").stdout.decode().splitlines()
        self.assertRegex(lines[0], r"^slow \(gfx1030\) compute: \d+ instructions, \d+ cycles, \d+ VGPRs")
        self.assertRegex(lines[1], r"^slow.comp:6: note: \d\d% of cycles, \d+ instructions: x = atan.*//  \[31m café$")

    def test_json_agrees_with_the_statistics(self) -> None:
        words = [*PBR, "--max-vgprs", "24"]
        compiled = json.loads(self.kiln("compile", *words, "-o", "out.elf", "--stats", "-").stdout)["executables"]
        programs = self.pipelines(*words)[0]["executables"]
        self.assertEqual([each["stage"] for each in programs], ["vertex", "fragment"])
        for program, figures in zip(programs, compiled, strict=True):
            lines = program.pop("lines")
            self.assertEqual(program, {key: figures[key] for key in program})
            cycles = [line["cycles"] for line in lines]
            self.assertEqual(cycles, sorted(cycles, reverse=True))
            for line in lines:
                source = self.read(line["file"]).decode().splitlines()[line["line"] - 1]
                self.assertIn(line["text"].removesuffix("..."), source)
        self.assertGreater(sum(line["fills"] for line in lines), 0)

    def test_a_folder_gives_one_output_with_its_failures(self) -> None:
        self.write("shaders/broken.comp", "#version 450\nvoid main() { oops; }\n")
        before = set(self.folder.rglob("*"))
        pipelines = self.pipelines("shaders", "--target", "gfx900,gfx1100", status=1)
        self.assertEqual(set(self.folder.rglob("*")), before)
        self.assertEqual([(each["pipeline"], each["target"]) for each in pipelines if "error" in each],
                         [("broken", "gfx1100"), ("broken", "gfx900")])
        self.assertEqual(pipelines, self.pipelines("shaders", "--target", "gfx900,gfx1100", "-j1", status=1))
        self.kiln("analyze", "shaders", "--format", "text", "-o", "all.txt", status=1)
        self.assertIn(b"\npbr (gfx1030) fragment: ", self.read("all.txt"))

    def test_refusals(self) -> None:
        self.write("bad.comp", "#version 450\nvoid main() { oops; }\n")
        self.write("kept", "as it was")
        self.kiln("analyze", "bad.comp", "--format", "json", "-o", "kept", status=1)
        self.assertEqual(self.read("kept"), b"as it was")
        for words, status, cause in (("slow.comp", 2, "-o is required"), ("slow.comp --format xml", 2, "format"),
                                     ("all.jsonl --format text", 2, "only a page"),
                                     ("shaders --format text -o shaders/pbr.frag", 1, "also an input")):
            self.assertIn(cause, self.kiln("analyze", *words.split(), status=status).stderr.decode())

    def test_a_vertex_shader_is_called_vertex(self) -> None:
        table = self.kiln("bake", "shaders", "-o", "out", "--table", "--stats", "new").stdout.decode()
        self.assertRegex(table, r"(?m)^pbr +gfx1030 +vertex +\d")
        self.kiln("bake", "shaders", "-o", "out", "-O0", "--stats", "worse")
        self.assertIn("pbr (gfx1030) vertex: ", self.kiln("report", "new", "worse", "--top", "99").stdout.decode())
        self.assertIn(b'"pbr (gfx1030) _amdgpu_gs_main"',
                      self.kiln("report", "new", "worse", "--top", "99", "--format", "json").stdout)
        log = self.kiln("compile", *PBR, "-o", "out.elf", "--budget", "max_vgprs=1", status=1).stderr.decode()
        self.assertIn("the vertex shader (_amdgpu_gs_main) has", log)
