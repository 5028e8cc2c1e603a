"""The layer on RADV and the stand-in: that its code is what runs, and that each obstacle leaves RADV's in place."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("KILN_BUILD", ROOT / "build"))
LAYER = "VK_LAYER_KILN_compiler"
FAULTS = "VK_LAYER_KILN_test_faults"
RIGHT = 0x12345678  # The faults layer adds 1 to it.

STORE = """[compute shader]
#version 450
{preamble}
layout(binding = 0) buffer Out {{ uint result; }};
void main() {{ result = {value}u; }}
[test]
ssbo 0 4
compute 1 1 1
probe ssbo uint 0 0 == {value}
"""

REFUSED = """#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_maximal_reconvergence", "SPV_AMD_shader_fragment_mask"], 6023);"""

SUBGROUP_SIZE = """#!amber
SHADER compute shader GLSL TARGET_ENV spv1.3
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(binding = 0) buffer Out { uint result; };
void main() { result = gl_SubgroupSize; }
END
BUFFER data DATA_TYPE uint32 DATA 0 END
PIPELINE compute pipeline
  ATTACH shader
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT data IDX 0 EQ 64
"""

DRAW = """[vertex shader passthrough]
[fragment shader]
#version 450
layout(location = 0) out vec4 color;
void main() { color = vec4(0, 1, 0, 1); }
[test]
draw rect -1 -1 2 2
probe all rgba 0 1 0 1
"""

PATCHES = DRAW.replace("draw rect", "draw rect patch").replace("[test]", """[tessellation control shader]
#version 450
layout(vertices = 4) out;
void main() { gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner = float[](1, 1); }
[tessellation evaluation shader]
#version 450
layout(quads) in;
void main() { gl_Position = vec4(2 * gl_TessCoord.xy - 1, 0, 1); }
[test]""")


class OnRadv(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln layer ")))
        self.log = self.folder / "log.jsonl"
        self.capture = self.folder / "capture"
        self.baked = self.folder / "baked"
        self.store = self.script("store", STORE.format(preamble="", value=RIGHT))

    def script(self, name, text):
        path = self.folder / f"{name}.shader_test"
        path.write_text(text)
        return path

    def start(self, command, mesa="26", chip="gfx1030", layer=True, fault=None, **variables):
        environment = {"KILN_LAYER_LOG": self.log, "KILN_BUILD": BUILD, **variables}
        if fault:
            environment.setdefault("KILN_LAYER_BENEATH", "1")
            environment.update(KILN_TEST_FAULT=fault, VK_INSTANCE_LAYERS=FAULTS, VK_LAYER_PATH=BUILD / "tests/layers")
        launcher = [ROOT / "scripts/with-radv", "--mesa", mesa, *["--layer"] * layer, chip]
        return subprocess.run([*launcher, *command], env={**os.environ, **environment}, text=True, check=False,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def run_scripts(self, *scripts, status=0, before=(), **options):
        """Returns the lines that this run logs."""
        self.log.write_text("")
        done = self.start([*before, BUILD / "bin/kiln-cts", "--driver", "system", "-j1", "--fail-skips",
                           *(scripts or [self.store])], **options)
        self.output = done.stdout
        self.assertEqual(done.returncode, status, done.stdout)
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def assert_falls_back(self, reason, *scripts, **options):
        [entry] = self.run_scripts(*scripts, **options)
        self.assertEqual(entry["code"], "radv")
        self.assertIn(reason, entry["reason"])
        return entry

    def kiln(self, *arguments):
        done = subprocess.run([BUILD / "bin/kiln", *arguments], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def bake(self, *options):
        self.kiln("bake", self.capture, "-o", self.baked, "-j1", *options)

    def captured(self, name="kiln-capture.json"):
        return json.loads((self.capture / name).read_text())["pipelines"]


class Swap(OnRadv):
    def test_wrong_code_gives_wrong_values(self):
        for mesa in "25", "26":
            [entry] = self.run_scripts(mesa=mesa, fault="code", status=1)
            self.assertEqual(entry["code"], "kiln")
            self.assertIn(str(RIGHT + 1), self.output)

    def test_radvs_own_code_does_not_run(self):
        self.run_scripts(fault="spirv", layer=False, status=1)
        self.run_scripts(fault="spirv")

    def test_a_later_run_gets_none_of_our_code_from_mesas_disk_cache(self):
        program = [BUILD / "tests/layer_api_test", "--gtest_filter=WithDiskCache.*"]
        for mesa in "25", "26":
            cache = self.folder / f"cache-{mesa}"
            self.assertIn(str(RIGHT + 1), self.start(program, mesa, fault="code", KILN_TEST_CACHE=cache).stdout)
            self.assertTrue(any(path.is_file() for path in cache.glob("*/*/*")), "the cache has no entry")
            later = self.start(program, mesa, layer=False, KILN_TEST_CACHE=cache)
            self.assertEqual(later.returncode, 0, later.stdout)
            self.assertIn("PASSED  ] 1 test", later.stdout)

    def test_the_log_has_both_compilers_statistics(self):
        [entry] = self.run_scripts(self.script("draw", DRAW))
        self.assertEqual((entry["code"], entry["stages"]), ("kiln", ["vertex", "fragment"]))
        for compiler in "kiln", "radv":
            self.assertEqual([stage["stage"] for stage in entry[compiler]], ["vertex", "fragment"])
            self.assertTrue(all(stage["instructions"] > 0 and stage["vgprs"] > 0 for stage in entry[compiler]))
        self.assertEqual(self.run_scripts(KILN_LAYER_STATISTICS="0")[0]["radv"], [])

    def test_wave32_where_radv_is_asked_for_it_and_no_shader_can_tell(self):
        def sizes(script, flags, **options):
            [entry] = self.run_scripts(script, RADV_PERFTEST=flags, **options)
            self.assertEqual(entry["code"], "kiln")
            return [stage["wave_size"] for stage in entry["kiln"]]

        draw = self.script("draw", DRAW)
        for mesa, chip, size in ("26", "gfx1201", 32), ("25", "gfx1030", 32), ("26", "gfx900", 64):
            self.assertEqual(sizes(draw, "pswave32,gewave32", mesa=mesa, chip=chip), [size, size])
        self.assertEqual(sizes(draw, "cswave32,pswave32"), [64, 64])
        asks = self.folder / "asks.amber"
        asks.write_text(SUBGROUP_SIZE)
        self.assertEqual(sizes(asks, "cswave32"), [64])

    def test_vulkan_features_compiled_and_baked(self):
        for mesa, chip in ("26", "gfx900"), ("26", "gfx1030"), ("26", "gfx1100"), ("26", "gfx1201"), ("25", "gfx1030"):
            with self.subTest(mesa=mesa, chip=chip):
                program = [BUILD / "tests/layer_api_test", "--gtest_brief=1"]
                done = self.start(program, mesa, chip, KILN_LAYER_CAPTURE=self.capture)
                self.assertEqual(done.returncode, 0, done.stdout)
                self.bake()
                done = self.start(program, mesa, chip, KILN_LAYER_BAKED=self.baked)
                self.assertEqual(done.returncode, 0, done.stdout)


class Fallbacks(OnRadv):
    def test_an_unknown_version(self):
        self.assert_falls_back("version of RADV was not tested", fault="version")

    def test_an_unknown_chip(self):
        self.assert_falls_back("chip was not tested", fault="chip")

    def test_another_vendors_driver(self):
        other = BUILD / "kiln_icd.json"
        self.assert_falls_back("not RADV", before=["env", f"VK_ICD_FILENAMES={other}", f"VK_DRIVER_FILES={other}"])

    def test_another_layer_beneath(self):
        self.assert_falls_back("another layer lies between", fault="code", KILN_LAYER_BENEATH="")

    def test_a_record_of_another_layout(self):
        for fault in "shorter-record", "reordered-record":
            self.assert_falls_back("record is not as expected", fault=fault)

    def test_a_driver_that_takes_no_binary(self):
        self.assert_falls_back("could not make a pipeline binary", fault="import")

    def test_a_pipeline_that_kiln_refuses(self):
        script = self.script("refused", STORE.format(preamble=REFUSED, value=1))
        entry = self.assert_falls_back("Kiln refuses", script, KILN_LAYER_CAPTURE=self.capture)
        self.assertIn("SPV_AMD_shader_fragment_mask", entry["detail"])
        self.assertEqual([each["name"] for each in self.captured("kiln-refused.json")], [entry["hash"]])

    def test_tessellation_is_captured_but_not_swapped(self):
        script = self.script("patches", PATCHES)
        entry = self.assert_falls_back("tessellation", script, KILN_LAYER_CAPTURE=self.capture)
        self.assertEqual([stage["stage"] for stage in entry["radv"]], ["vertex", "tess_eval", "fragment"])
        [pipeline] = self.captured()
        self.assertEqual((len(pipeline["stages"]), pipeline["state"]["patch_control_points"]), (4, 4))
        self.bake()
        self.assert_falls_back("tessellation", script, KILN_LAYER_BAKED=self.baked)

    def test_an_invariant_position(self):
        shader = "[vertex shader]\n" \
                 "#version 450\nlayout(location = 0) in vec4 p;\n{}\nvoid main() {{ gl_Position = p; }}"
        plain, invariant = (DRAW.replace("[vertex shader passthrough]", shader.format(line))
                            for line in ("", "invariant gl_Position;"))
        self.assert_falls_back("invariant output", self.script("invariant", invariant))
        self.assertEqual(self.run_scripts(self.script("plain", plain))[0]["code"], "kiln")

    def test_a_forced_shading_rate(self):
        # RADV forces no rate on a shader that reads its coordinates, and the stand-in has none.
        draw = self.script("draw", DRAW.replace("vec4(0, 1, 0, 1)", "vec4(0, gl_FragCoord.w, 0, 1)"))
        self.assert_falls_back("shading rate", draw, RADV_FORCE_VRS="2x2")
        rate = self.folder / "rate"
        rate.write_text("2x1\n")
        self.assert_falls_back("shading rate", draw, RADV_FORCE_VRS_CONFIG_FILE=rate)
        rate.write_text("1x1\n")
        self.assertEqual(self.run_scripts(draw, RADV_FORCE_VRS_CONFIG_FILE=rate)[0]["code"], "kiln")

    def test_settings_of_radv_that_change_its_shaders(self):
        draw = self.script("draw", DRAW)
        self.assert_falls_back("NGG turned off", draw, RADV_DEBUG="nongg")

    def test_a_workaround_for_the_program(self):
        rules = self.folder / "drirc.d"
        rules.mkdir()
        template = """<driconf><device driver="radv"><!-- <option name="radv_clear_lds" value="true"/> -->
            <application name="a test" executable="{}"><option name="radv_split_fma" value="true"/></application>
            </device></driconf>"""
        (rules / "test.conf").write_text(template.format("kiln-cts"))
        self.assertEqual(self.assert_falls_back("workaround", DRIRC_CONFIGDIR=rules)["detail"], "radv_split_fma")
        (rules / "test.conf").write_text(template.format("another"))
        self.assertEqual(self.run_scripts(DRIRC_CONFIGDIR=rules)[0]["code"], "kiln")

    def test_each_releases_name_for_a_workaround(self):
        for mesa, option in ("25", "radv_lower_terminate_to_discard"), ("26", "vk_lower_terminate_to_discard"):
            self.assertEqual(self.assert_falls_back("workaround", mesa=mesa, **{option: "true"})["detail"], option)

    def test_hashes_select_pipelines(self):
        whole = self.run_scripts()[0]["hash"]
        before, after = (f"{int(whole, 16) + step:016x}" for step in (-1, 1))
        for selection in whole, f"{before},{whole[:3].upper()}", f"{before}-{after}", "0-f":
            self.assertEqual(self.run_scripts(KILN_LAYER_PIPELINES=selection)[0]["code"], "kiln", selection)
        for selection in f"0-{before},{after}-f", f"{whole},x":
            self.assert_falls_back("does not select", KILN_LAYER_PIPELINES=selection)
        self.assertIn("'x' is neither a hash nor a range", self.output)

    def test_outputs_that_cannot_be_written_cost_one_warning(self):
        self.run_scripts(KILN_LAYER_LOG=self.folder / "absent/log", KILN_LAYER_CAPTURE=self.store)
        self.assertEqual(self.output.count("kiln: warning:"), 1, self.output)


class Baked(OnRadv):
    def setUp(self):
        super().setUp()
        [entry] = self.run_scripts(KILN_LAYER_CAPTURE=self.capture)
        self.file = self.baked / "gfx1030" / f"{entry['hash']}.elf"

    def assert_rejected(self, detail):
        entry = self.assert_falls_back("damaged or stale", KILN_LAYER_BAKED=self.baked)
        self.assertIn(detail, entry["detail"])

    def test_runs_what_was_baked(self):
        self.assert_falls_back("no baked file", KILN_LAYER_BAKED=self.baked)
        for options in [], ["-O0", "-g"]:
            self.bake(*options)
            [entry] = self.run_scripts(KILN_LAYER_BAKED=self.baked, fault="spirv")
            self.assertEqual((entry["code"], entry["reason"]), ("kiln", "baked"))

    def test_a_damaged_file(self):
        self.bake()
        whole = self.file.read_bytes()
        self.file.write_bytes(whole.replace(RIGHT.to_bytes(4, "little"), bytes(4)))
        self.assert_rejected("damaged")
        self.file.write_bytes(whole[:len(whole) // 2])
        self.assert_rejected(str(self.file))

    def test_a_file_from_other_spirv(self):
        [shader] = (self.capture / "shaders").iterdir()
        shader.write_bytes(shader.read_bytes().replace(RIGHT.to_bytes(4, "little"), bytes(4)))
        self.bake()
        self.assert_rejected("other shaders or state")

    def test_a_file_from_other_state(self):
        manifest = self.capture / "kiln-capture.json"
        manifest.write_text(manifest.read_text().replace('"offset":0', '"offset":16'))
        self.bake()
        self.assert_rejected("other shaders or state")

    def test_a_file_for_another_chip(self):
        self.bake("--target", "gfx1100")
        shutil.move(self.baked / "gfx1100", self.file.parent)
        self.assert_rejected("another chip")

    def test_processes_and_runs_share_a_capture(self):
        scripts = [self.script(f"s{n}", STORE.format(preamble="", value=n)) for n in range(6)]
        command = [BUILD / "bin/kiln-cts", "--driver", "system", "-j3", self.store, *scripts]
        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(lambda _: self.start(command, KILN_LAYER_CAPTURE=self.capture), range(2)))
        self.assertEqual([run.returncode for run in runs], [0, 0])
        logged = {json.loads(line)["hash"] for line in self.log.read_text().splitlines()}
        self.assertEqual(len(logged), 7)
        self.assertCountEqual([each["name"] for each in self.captured()], logged)
        self.kiln("analyze", self.capture, "-o", self.folder / "overview.html")
        self.assertIn(self.file.stem, (self.folder / "overview.html").read_text())

    def test_a_capture_that_grows_beside_baked_files_still_bakes(self):
        self.bake()
        refused = self.script("refused", STORE.format(preamble=REFUSED, value=1))
        entries = self.run_scripts(refused, self.script("draw", DRAW), KILN_LAYER_BAKED=self.baked,
                                   KILN_LAYER_CAPTURE=self.capture)
        self.assertEqual([entry["code"] for entry in entries], ["radv", "radv"])
        self.assertEqual((len(self.captured()), len(self.captured("kiln-refused.json"))), (2, 1))
        self.bake()

    def test_a_manifest_that_the_user_rewrote_is_left_alone(self):
        manifest = self.capture / "kiln-capture.json"
        text = json.dumps(json.loads(manifest.read_text()), indent=2)
        manifest.write_text(text)
        self.run_scripts(self.script("draw", DRAW), KILN_LAYER_CAPTURE=self.capture)
        self.assertIn("nothing is added", self.output)
        self.assertEqual(manifest.read_text(), text)
