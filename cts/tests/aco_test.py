"""`kiln-cts --compiler aco` and `kiln-compare --aco` of the build folder KILN_BUILD, started in each documented way."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ["KILN_BUILD"], "bin")
CTS = (PROGRAMS / "kiln-cts", "--compiler", "aco", ROOT / "cts/cases/producers", "-j1")
WITH_RADV = (ROOT / "scripts/with-radv", "gfx1030")
WITH_STUB = (ROOT / "bench/with-mesa", "gfx1030-shim")
WITH_OLDER_STUB = (ROOT / "bench/with-mesa", "--mesa", "25", "gfx1030-shim")
# RADV fills and reads these images with shaders of its own, which execute thousands of instructions.
IMAGES = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform sampler3D volume;
layout(binding = 1, r32f) writeonly uniform image2D result;
void main() { ivec2 at = ivec2(gl_GlobalInvocationID.xx) >> ivec2(0, 5) & 31;
              imageStore(result, at, texelFetch(volume, ivec3(at & 15, 1), 1)); }
"""


class Aco(unittest.TestCase):
    def run_program(self, *words: str | Path, options: str = "", status: int = 0) -> str:
        done = subprocess.run(words, env=os.environ | {"KILN_OPTIONS": options}, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def test_scripts_run_on_the_simulator(self) -> None:
        for launcher in WITH_RADV, WITH_STUB, WITH_OLDER_STUB:
            with self.subTest(launcher):
                self.assertRegex(self.run_program(*launcher, *CTS), r"executed \d+ instructions.*\n3 passed, 0 failed")

    def test_the_size_of_waves_reaches_radv(self) -> None:
        case = ROOT / "cts/cases/control_flow/barriers.amber"
        outputs = [self.run_program(*WITH_RADV, *CTS, case, options=f"--target gfx1030 --wave {n}") for n in (32, 64)]
        narrow, wide = (int(re.search(r"executed (\d+)", output)[1]) for output in outputs)
        self.assertGreater(narrow, 1.1 * wide, "twice the waves execute more instructions")

    def test_refusals(self) -> None:
        self.assertIn("scripts/with-radv", self.run_program(*CTS, status=1))
        for options, cause in ("--target gfx900", "RADV's chip is gfx1030"), ("-O0", "the only options are"):
            self.assertIn(cause, self.run_program(*WITH_RADV, *CTS, options=options, status=1))

    @unittest.skipUnless((PROGRAMS / "kiln-compare").exists(), "kiln-compare is not built")
    def test_only_the_pipelines_own_instructions_are_compared(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        subprocess.run(["glslangValidator", "--stdin", "-S", "comp", "-V", "-o", f"{folder}/x.comp.spv"],
                       input=IMAGES.encode(), capture_output=True, check=True)
        for launcher in WITH_RADV, WITH_OLDER_STUB:
            output = self.run_program(*launcher, PROGRAMS / "kiln-compare", folder, "--aco")
            self.assertIn("1 agree", output)
            self.assertAlmostEqual(float(re.search(r"compute +1 +([\d.]+)", output)[1]), 1, delta=0.4)
