"""Profiles, executed statistics, budgets, threads and endless loops."""
import json
import os
import pty
import re
import subprocess
from typing import Any

from browser import Browser
from running import Running

# Of each group's 64 lanes, the first 16 go round the loop once more than the group's number.
LOOP = """layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float v[]; };
void main() {
  float x = v[gl_GlobalInvocationID.x];
  if (gl_LocalInvocationIndex < 16) {
    for (uint i = 0; i <= gl_WorkGroupID.x; ++i)
      x = sin(x) * cos(x + 3.0) + exp(x * 0.1);
  }
  if (gl_NumWorkGroups.x == 99) x = sqrt(atan(x));
  v[gl_GlobalInvocationID.x] = x;
}"""
RUN_LOOP = "loop.comp --groups 5 --size v=320 --wave 64"
# Each pixel goes round as often as its column's number.
COLUMNS = """layout(location = 0) out vec4 color;
void main() {
  float x = 0.5;
  for (int i = 0; i < int(gl_FragCoord.x); ++i) x = sin(x + 0.1);  // </script><img src=x onerror=alert(1)>
  color = vec4(1, x, 0, 1);
}"""


class Profiling(Running):
    def setUp(self) -> None:
        super().setUp()
        self.shader("loop.comp", LOOP)

    def profile(self, words: str) -> Any:
        self.kiln_run(f"{words} --profile profile.json")
        return json.loads(self.read("profile.json"))["pipelines"][0]["executables"]


class Figures(Profiling):
    def test_lines_have_their_runs_lanes_and_bytes(self) -> None:
        program, = self.profile(RUN_LOOP)
        lines = {line["line"]: line for line in program["lines"]}
        self.assertEqual((program["executed_waves"], program["lines"][0]["line"]), (5, 8))
        self.assertEqual(lines[8]["runs"], 1 + 2 + 3 + 4 + 5)
        self.assertEqual(4 * lines[8]["executed_active_lanes"], lines[8]["executed_lanes"])
        self.assertEqual([lines[number]["executed_memory_bytes"] for number in (8, 11)], [0, 4 * 320])
        self.assertLess(lines[10]["executed_instructions"], 5 * lines[10]["instructions"] / 2)
        self.assertRegex(self.kiln_run(RUN_LOOP + " --profile -").stdout,
                         r"(?m)^loop.comp:8: note: \d+% of cycles, 3.0 runs a wave, 25% of lanes: x = sin")

    def test_spills_are_those_of_the_allocator_and_not_all_of_scratch(self) -> None:
        program, = self.profile("run/pbr.json --size 16x16 --max-vgprs 24")
        self.assertGreaterEqual(program["executed_fills"], program["executed_waves"])
        self.assertEqual(program["executed_fills"] > 0, program["fills"] > 0)
        self.shader("array.comp", "layout(binding = 0) buffer B { uint v[]; }; void main() { uint a[300];"
                    "for (uint i = 0; i < 300; ++i) a[i] = v[i % 4] + i; v[0] = a[v[1] % 300]; }")
        program, = self.profile("array.comp --groups 1")
        self.assertGreater(program["scratch_bytes"], 0)
        self.assertEqual((program["executed_spills"], program["executed_fills"]), (0, 0))

    def test_every_family_and_stage(self) -> None:
        for target in "gfx900", "gfx1030", "gfx1100":
            programs = self.profile(f"shaders/pbr.vert shaders/pbr.frag --size 16x16 --target {target}")
            self.assertEqual([(each["stage"], each["executed_cycles"] > 0) for each in programs],
                             [("vertex", True), ("fragment", True)])

    def test_statistics_and_budgets(self) -> None:
        cycles = self.profile(RUN_LOOP)[0]["executed_cycles"]
        line = json.loads(self.kiln_run(RUN_LOOP + " --stats -").stdout)
        self.assertEqual((line["work"], line["executables"][0]["executed_cycles"]), ("5x1x1 workgroups", cycles))
        self.write("run.json", json.dumps({"stages": "loop.comp", "budget": {"max_executed_cycles": cycles - 1}}))
        words = RUN_LOOP.replace("loop.comp", "run.json")
        self.kiln_run(f"{words} --budget max_executed_cycles={cycles}")
        self.refuses(f"{words} --profile over.txt", "over budget", f"has {cycles} executed cycles")
        self.assertIn(b"loop.comp:8", self.read("over.txt"))
        self.refuses(RUN_LOOP + " --budget max_vgprs=1", "over budget", "VGPRs")

    def test_refusals(self) -> None:
        self.refuses("loop.comp --profile loop.comp", "also an input")
        self.refuses("loop.comp --profile same --stats same", "two outputs")
        self.refuses("loop.comp --profile - --stats -", "standard output", status=2)
        self.refuses("loop.comp --stats s --system-driver", "need the simulator", status=2)
        self.refuses("loop.comp --budget max_executed_cycle=1", "did you mean 'max_executed_cycles'", status=2)


class Threads(Profiling):
    def test_pictures_and_pages_are_the_same(self) -> None:
        for words in ("run/water.frag --size 96x54", "run/blur.comp --size source=48x48"):
            results = set()
            for threads in 1, 2, 9:
                self.kiln_run(f"{words} -j{threads} -o out.exr --profile out.html")
                results.add((self.read("out.exr"), self.read("out.html")))
            self.assertEqual(len(results), 1, words)

    def test_an_endless_loop_is_named_by_its_line(self) -> None:
        loops = {"for (uint a = 0; a != 2 * n + 1; a += 2) {\n  x = sin(x);\n  for (uint b = 0; b <= n % 8; ++b)\n"
                 "    x = cos(x);\n}": 0,
                 "for (uint a = 0; a <= n % 8; ++a) {\n  x = sin(x);\n  while (x < 5.0) {\n    x = cos(x);\n  }\n}": 2,
                 "while (true) {\n  x = sin(x);\n  if (x > 0.99) break;\n  x = cos(x);\n}": 0}
        for loop, line in loops.items():
            self.shader("e.frag", "layout(location = 0) out float x;"
                        f"void main() {{ x = 1; uint n = uint(gl_FragCoord.x);\n{loop}\n}}")
            self.shader("e.comp", "layout(local_size_x = 256) in; layout(binding = 0) buffer B { float v[]; };"
                        f"void main() {{ uint n = gl_GlobalInvocationID.x; float x = v[n];\n{loop}\nv[n] = x; }}")
            for name, words in ("e.frag", "--size 32x32"), ("e.comp", "--groups 8"):
                self.refuses(f"{name} {words} --instruction-limit 20000",
                             f"{name}:{3 + line}: error: this loop has not")

    def test_a_terminal_gets_a_progress_bar(self) -> None:
        """The run would take hours, and is ended once the bar has shown."""
        reader, terminal = pty.openpty()
        command = [os.environ["KILN"], "run", "loop.comp", "--groups", "65535,65535", "--size", "v=64", "-j1"]
        with subprocess.Popen(command, cwd=self.folder, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
            os.close(terminal)
            shown = b""
            try:
                while not re.search(rb"\r\x1b\[K\[ +\] 0%", shown):
                    shown += os.read(reader, 4096)  # It fails if the run ends.
            finally:
                process.kill()
                os.close(reader)


class Page(Profiling):
    def test_picture_heat_and_lines(self) -> None:
        self.shader("<b>.frag", COLUMNS)
        program, = self.profile("<b>.frag --size 64x32")
        self.kiln_run("<b>.frag --size 64x32 --profile page.html")
        self.kiln_run(RUN_LOOP + " --profile groups.html")
        with Browser() as browser:
            browser.open((self.folder / "page.html").as_uri())
            self.assertEqual(browser.texts("h1"), ["<b>"])
            self.assertEqual(browser.texts("#cycles-total"), [f"{program['executed_cycles']:,}"])
            self.assertIn("</script><img", browser.texts("#source .current .text")[0])
            self.assertEqual(browser.texts("#costliest button")[0], "<b>.frag:5")
            while browser.texts("#picture-size") != ["64\u00d732"]:
                self.assertEqual(browser.problems, [])
            self.assertEqual(browser.each("#picture", "[...node.getContext('2d').getImageData(0, 0, 1, 1).data]"),
                             [[255, 128, 0, 255]])
            costs = []
            for column in 8, 24, 40:
                browser.click("#heat", across=(column + 0.5) / 64)
                place, cycles = browser.texts("#heat-cell")[0].split(": ")
                self.assertEqual(place, f"({column}, 16)")
                costs.append(int(re.sub(r"\D", "", cycles)))
            self.assertEqual(costs, sorted(set(costs)))

            browser.open((self.folder / "groups.html").as_uri())
            self.assertEqual(browser.each("#picture-section", "node.hidden"), [True])
            self.assertEqual(browser.texts("#source .current :is(.runs, .lanes)"), ["3", "25%"])
            browser.type("#find", "v_sqrt_f32")
            self.assertIn("v_sqrt_f32", browser.texts("#code .current.idle")[0])
            browser.click("#heat", across=0.9)
            self.assertRegex(browser.texts("#heat-cell")[0], r"^\(4, 0\): \d+ cycles")
            self.assertEqual(browser.problems, [])
