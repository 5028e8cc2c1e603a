"""kiln selftest and kiln launch, on RADV and the stand-in."""
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import program_test

KILN = Path(os.environ["KILN"])
ROOT = program_test.EXAMPLES.parent
SCRIPT = """#!amber
SHADER compute shader GLSL
#version 450
layout(binding = 0) buffer Data {{ float value; }};
void main() {{ {} }}
END
BUFFER data DATA_TYPE float DATA 0.5 END
PIPELINE compute pipeline
  ATTACH shader
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT data IDX 0 EQ {}
"""
DOUBLE = "value *= 2.0;"
# Vulkan allows both, but Mesa's arc sine is coarser than Kiln's.
ONLY_MESA = ("float e = 0.0; for (float x = value; x < 0.99; x += 0.01) e = max(e, abs(sin(asin(x)) - x));"
             "value = e > 5e-5 ? 1.0 : 0.0;")
ENDLESS = "while (value > 0.0) value += 1.0;"


class SelfTest(program_test.InFolder):
    def case(self, name: str, code: str, expected: float = 1, padding: int = 0) -> None:
        (self.folder / "cases").mkdir(exist_ok=True)
        self.write(f"cases/{name}.amber", SCRIPT.format(code, expected) + "#" * padding)

    def start(self, *words: str | Path, radv: str = "gfx1030", **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen([ROOT / "scripts/with-radv", *radv.split(), KILN, *words], cwd=self.folder, text=True,
                                env=os.environ | {"KILN_BUILD": str(KILN.parents[1]), **variables},
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)

    def self_test(self, *words: str, status: int, **options: str) -> str:
        process = self.start("selftest", *words, **options)
        output, errors = process.communicate()
        self.assertEqual(process.returncode, status, output + errors)
        self.assertEqual(self.read("kiln-selftest.txt").decode(), output)
        return output

    def test_the_smallest_runs_first_on_each_mesa(self) -> None:
        self.case("a", DOUBLE, padding=100)
        self.case("b", DOUBLE)
        self.case("wrong", DOUBLE, expected=3, padding=50)
        self.case("unwanted", ENDLESS)
        for mesa, chip, name in ("26", "gfx1201", "GFX1201"), ("26", "gfx1100", "NAVI31"), ("25", "gfx1030", "NAVI21"):
            report = self.self_test("cases", "--skip", "unwanted", status=0, radv=f"--mesa {mesa} {chip}")
            self.assertRegex(report, rf"Device: .*{name}.*\nDriver: radv, Mesa {mesa}\.")
            self.assertEqual(re.findall(r"(?m)^cases/(\w+)", report), ["b", "wrong", "a"])
            self.assertRegex(report, r"b.amber: RADV alone... (?!0\.0 )[\d.]+ us; with the layer... (?!0\.0 )[\d.]+ us")
            self.assertIn("2 agree, 0 ran none of Kiln's code, 1 did not pass with RADV alone", report)
            self.assertIn("PASSED: Kiln's code ran in 2 pipelines", report)

    def test_it_stops_at_the_first_difference(self) -> None:
        self.case("first", DOUBLE)
        self.case("second", ONLY_MESA)
        self.case("third", DOUBLE, padding=500)
        # Even where the environment asks for the layer, the first run of each case is without it.
        report = self.self_test("cases", status=1, radv="--layer gfx1030")
        self.assertIn("expected 1, found 0", report)
        self.assertIn("FAILED: cases/second.amber passes with RADV alone, but not with the layer", report)
        self.assertNotIn("third", report)

    def test_it_fails_if_none_of_kilns_code_ran(self) -> None:
        self.case("a", DOUBLE)
        self.assertIn("FAILED: none of Kiln's code ran",
                      self.self_test("cases", status=1, VK_LOADER_LAYERS_DISABLE="VK_LAYER_KILN_compiler"))
        report = self.self_test("--match", "block_order.geom", status=1)
        self.assertRegex(report, r"kept RADV's code:\n +\d+  .*\nFAILED: none of Kiln's code ran")

    def test_the_report_names_a_case_that_never_ends(self) -> None:
        self.case("endless", ENDLESS)
        report = self.folder / "kiln-selftest.txt"
        with self.start("selftest", "cases") as process:
            while process.poll() is None and not (report.exists() and "RADV alone..." in report.read_text()):
                time.sleep(0.02)
            os.killpg(process.pid, signal.SIGKILL)
        self.assertTrue(report.read_text().endswith("\ncases/endless.amber: RADV alone..."))

    def test_no_file_is_lost_to_a_mistake(self) -> None:
        self.case("a", DOUBLE)
        self.write("kiln-selftest.txt", "the last report")
        self.assertIn("also a case", self.kiln("selftest", "cases", "-o", "cases/a.amber", status=1).stderr.decode())
        self.assertIn("no case is selected", self.kiln("selftest", "--match", "no such", status=1).stderr.decode())
        done = subprocess.run([KILN, "selftest", "cases"], cwd=self.folder, capture_output=True, text=True,
                              env=os.environ | {"VK_DRIVER_FILES": str(KILN.parents[1] / "kiln_icd.json")})
        self.assertEqual(done.returncode, 1)
        self.assertIn("no device has Mesa's RADV as its driver; found Kiln simulator", done.stderr)
        self.assertEqual(self.read("kiln-selftest.txt"), b"the last report")

    def test_launch_reaches_a_scripts_children_on_each_mesa(self) -> None:
        self.case("a", DOUBLE)
        script = 'cd cases && "$0" --driver radv a.amber && "$0" --driver radv a.amber'
        for mesa in "25", "26":
            process = self.start("launch", "--", "sh", "-c", script, KILN.with_name("kiln-cts"),
                                 radv=f"--mesa {mesa} gfx1030")
            self.assertIn("2 of 2 pipelines got Kiln's code (2 compiled, 0 baked)", process.communicate()[1])
            self.assertEqual(process.returncode, 0)
