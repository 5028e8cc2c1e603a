"""Runs kiln report on statistics whose sums are worked out by hand, and on those that kiln bake writes."""
import json
import os
import subprocess
from typing import Any

from program_test import EXAMPLES, InFolder

KEYS = ("instructions cycles spills fills sgprs vgprs spilled_sgprs spilled_vgprs scratch_bytes lds_bytes code_bytes "
        "max_waves wait_states").split()


def line(name: str, *shaders: dict[str, int]) -> str:
    executables = [{"symbol": f"s{i}"} | dict.fromkeys(KEYS, 0) | shader for i, shader in enumerate(shaders)]
    outcome = {"executables": executables} if shaders else {"error": "no"}
    return json.dumps({"version": 1, "pipeline": name, "target": "t"} | outcome) + "\n"


def run_line(name: str, cycles: int, work: str = "4x4 pixels") -> str:
    figures = {f"executed_{key}": 0 for key in "instructions spills fills memory_bytes lds_bytes".split()}
    return json.dumps(json.loads(line(name, figures | {"executed_cycles": cycles})) | {"work": work}) + "\n"


BEFORE = (line("a|b", {"instructions": 100, "max_waves": 16}, {"instructions": 10}) +
          line("c", {"instructions": 40, "max_waves": 4}) + line("same", {"instructions": 50}))
AFTER = (line("a|b", {"instructions": 120, "max_waves": 8}, {"instructions": 15, "spills": 3}) +
         line("c", {"instructions": 25, "max_waves": 5}) + line("same", {"instructions": 50}))
BLUR = """#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, r32f) uniform writeonly image2D target;
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  float sum = 0.0;
  for (int i = 0; i < TAPS; i++) sum += texelFetch(source, at + ivec2(i, 0), 0).r * exp2(-float(i));
  imageStore(target, at, vec4(sum));
}
"""


class Report(InFolder):
    def report(self, options: str = "", before: str = BEFORE, after: str = AFTER, status: int = 0) -> str:
        self.write("before", before)
        done = self.kiln("report", "before", "-", *options.split(), text=after, status=status)
        return (done.stdout + done.stderr).decode()

    def data(self, options: str = "", before: str = BEFORE, after: str = AFTER) -> Any:
        return json.loads(self.report("--format json " + options, before, after))

    def test_sums_counts_and_ranks(self) -> None:
        metrics = self.data()["metrics"]
        self.assertEqual(list(metrics), KEYS)
        self.assertEqual(metrics["instructions"], {
            "total": {"before": 200, "after": 210, "percent": 5},
            "affected": {"before": 150, "after": 160, "percent": 6.6667}, "helped": 1, "hurt": 2,
            "best": [{"shader": "c (t) s0", "before": 40, "after": 25, "percent": -37.5}],
            "worst": [{"shader": "a|b (t) s1", "before": 10, "after": 15, "percent": 50},
                      {"shader": "a|b (t) s0", "before": 100, "after": 120, "percent": 20}]})
        self.assertEqual([each["shader"] for each in metrics["max_waves"]["best"]], ["c (t) s0"])
        self.assertEqual(metrics["spills"]["total"], {"before": 0, "after": 3, "percent": None})
        self.assertEqual(len(self.data("--top 1")["metrics"]["instructions"]["worst"]), 1)

    def test_pipelines_that_one_file_lacks_count_in_no_total(self) -> None:
        big = {"instructions": 1000}
        data = self.data("", BEFORE + line("fails", big) + line("gone", big) + line("mended") + line("split", big),
                         AFTER + line("fails") + line("mended", big) + line("new", big) + line("split", big, big))
        self.assertEqual((data["lost"], data["gained"], data["restaged"]),
                         (["fails (t)", "gone (t)"], ["mended (t)", "new (t)"], ["split (t)"]))
        self.assertEqual((data["shaders"], data["metrics"]), (4, self.data()["metrics"]))

    def test_text_and_markdown(self) -> None:
        self.assertIn("total instructions in shared shaders: 200 -> 210 (+5.00%)\n"
                      "instructions in affected shaders: 150 -> 160 (+6.67%)\nhelped: 1\nHURT: 2\n"
                      "  best:  c (t) s0: 40 -> 25 (-37.50%)\n", self.report())
        markdown = self.report("--format markdown")
        self.assertIn("| instructions | 200 -> 210 (+5.00%) | 150 -> 160 (+6.67%) | 1 | 2 |\n", markdown)
        self.assertIn("| spills | worst | a\\|b (t) s1 | 0 -> 3 (from zero) |\n", markdown)

    def test_thresholds(self) -> None:
        self.report("--threshold instructions=5")
        self.assertIn("instructions went from 200 to 210", self.report("--threshold instructions=4.9%", status=1))
        self.assertIn("max waves went from 20 to 13", self.report("--threshold max_waves=34", status=1))
        self.assertIn("spills went from 0 to 3", self.report("--threshold 1000", status=1))
        self.report("--threshold max_waves=35 --threshold 0", after=BEFORE.replace(": 16", ": 9"))
        self.report("--threshold 0", before=AFTER, after=AFTER + line("new", {"spills": 9}))
        self.assertIn("gone (t) is lost", self.report("--threshold 0", AFTER + line("gone", {}), status=1))

    def test_one_shader_cannot_hide_in_the_totals(self) -> None:
        before = line("post/blur", {"cycles": 100, "vgprs": 10}) + line("big", {"cycles": 9000, "max_waves": 8})
        after = line("post/blur", {"cycles": 150, "vgprs": 8}) + line("big", {"cycles": 8000, "max_waves": 8})
        for options, status in {"--threshold 0": 0, "@49": 1, "@50": 0, "@cycles=49%": 1, "@vgprs=0": 0,
                                "@cycles=50 @0": 0, "@post/blur:50 @cycles=0": 0, "@post/*:cycles=49 @post/*:99": 1,
                                "@big:0": 0, "@post/*:0 @*blur:50": 0, "--threshold 99 @2": 1}.items():
            with self.subTest(options):
                said = self.report(options.replace("@", "--shader-threshold "), before, after, status)
                self.assertEqual("regression: post/blur (t) s0: cycles went from 100 to 150" in said, status == 1)
        self.assertIn("a|b (t) s0: max waves went from 16 to 8", self.report("--shader-threshold 49", status=1))
        self.assertIn("c (t) is lost", self.report("--shader-threshold 0", after=line("a|b"), status=1))
        self.assertIn("matches 'blur'", self.report("--shader-threshold blur:1", before, after, status=1))
        self.report("--shader-threshold blur:cycle=1", status=2)

    def test_more_trips_of_a_loop_are_no_gain(self) -> None:
        self.write("blur.comp", BLUR)
        for taps in 10, 100, 400:
            self.kiln("compile", "blur.comp", f"-DTAPS={taps}", "-o", "out", "--stats", str(taps))
        for option in "--threshold", "--shader-threshold":
            for fewer in "10", "100":  # The first is unrolled, and the second has the same instructions.
                log = self.kiln("report", fewer, "400", option, "2", status=1).stderr.decode()
                self.assertRegex(log, "regression: .*cycles went from")
            self.kiln("report", "400", "100", option, "cycles=0")

    def test_loops_of_other_shapes(self) -> None:
        loops = ("for (uint16_t i = 0us; i < uint16_t(N); i++) {", "for (int64_t i = 0; i < N; i++) {",
                 "for (int i = 0, j = 2 * N; i < j; i++, j--) {", "for (int i = 0; i < N && i < x[0]; i++) {",
                 "for (int i = 0; i < min(x[0], N); i++) {",
                 "bool done = false; for (int i = 0; !done; done = ++i >= N) {")
        for loop in loops:
            self.write("loop.comp", "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                       "layout(binding = 0) buffer B { int x[]; };\n"
                       f"void main() {{ {loop} x[int(i) + 1] += x[int(i)]; }} }}")
            for trips in 10, 400:
                self.kiln("compile", "loop.comp", f"-DN={trips}", "-o", "out", "--stats", str(trips))
            with self.subTest(loop):
                self.kiln("report", "10", "400", "--threshold", "cycles=1000", status=1)

    def test_a_change_of_stages_hides_nothing(self) -> None:
        before = line("p", {"cycles": 100, "vgprs": 8, "max_waves": 4})
        after = line("p", {"cycles": 60, "vgprs": 8, "max_waves": 4}, {"cycles": 50, "vgprs": 8, "max_waves": 9})
        for option in "--threshold", "--shader-threshold":
            self.report(f"{option} 10", before, after)
            self.assertIn("p (t), whose stages changed: cycles went from 100 to 110",
                          self.report(f"{option} 9", before, after, status=1))

    def test_executed_figures(self) -> None:
        before, after = BEFORE + run_line("r", 10 ** 10), BEFORE + run_line("r", 11 * 10 ** 9)
        self.report("--threshold executed_cycles=10", before, after)
        self.assertIn("executed cycles went from 10000000000 to 11000000000",
                      self.report("--threshold executed_cycles=9", before, after, status=1))
        self.assertIn("ran on 4x4 pixels for the earlier file, and ran on 8x8 pixels",
                      self.report("", before, run_line("r", 1, "8x8 pixels")))
        self.assertNotIn("total executed", self.report("", BEFORE + line("r", {}), after))

    def test_a_gate_on_executed_figures_needs_them(self) -> None:
        self.assertIn("no pipeline has executed_cycles", self.report("--threshold executed_cycles=1", status=1))
        self.assertIn("r (t) has lost its executed figures",
                      self.report("--threshold 1", run_line("r", 5), line("r", {}), status=1))

    def test_cycles_that_were_counted_in_another_way(self) -> None:
        self.kiln("compile", "store.comp", "-o", "out", "--stats", "stats")
        new = self.read("stats").decode()
        old = json.dumps({key: value for key, value in json.loads(new).items() if key != "cycle_model"})
        self.assertIn("kiln: warning: before counts each loop's cycles once", self.report("", old, new))
        self.assertIn("kiln: warning: <stdin> counts each loop's cycles once", self.report("", new, old))
        self.assertEqual(self.data("", new, new)["warnings"], [])

    def test_refusals(self) -> None:
        for after, cause in {"": "has no statistics", AFTER + "{": "<stdin>:4: error: invalid JSON",
                             AFTER + AFTER: "<stdin>:4: error: a|b (t) comes twice",
                             AFTER.replace('"version": 1', '"version": 2'): "reads version 1, not 2",
                             AFTER.replace("cycles", "laps"): "the key 'cycles' is missing",
                             AFTER.replace("120", "-1"): "not a whole number"}.items():
            self.assertIn(cause, self.report(after=after, status=1))
        for options in ("--threshold -1", "--threshold nan", "--threshold cycle=1", "--format html", "third"):
            self.report(options, status=2)

    def test_pass_worth_reads_what_bake_writes(self) -> None:
        table = subprocess.run([EXAMPLES.parent / "bench/pass-worth", "shaders/post", "--kiln", os.environ["KILN"]],
                               cwd=self.folder, capture_output=True, text=True, check=True).stdout
        self.assertRegex(table, r"\| `algebraic` \| \+\d")
        self.assertNotIn("`select`", table)
