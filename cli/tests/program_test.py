"""Runs the kiln program, whose path is in the environment variable KILN, as its users do."""
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PBR = ("shaders/pbr.vert", "shaders/pbr.frag")
STORE = """#version 450
layout(constant_id = 5) const float kValue = 1.0;
layout(binding = 0) buffer Data { float value; };
void main() { value = kValue; }
"""
TWO_ENTRY_POINTS = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "small"
OpEntryPoint GLCompute %other "large"
OpExecutionMode %main LocalSize 2 1 1
OpExecutionMode %other LocalSize 128 1 1
%void = OpTypeVoid
%type = OpTypeFunction %void
""" + "".join(f"%{name} = OpFunction %void None %type\n%{name}_entry = OpLabel\nOpReturn\nOpFunctionEnd\n"
              for name in ("main", "other"))


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(EXAMPLES, self.folder, dirs_exist_ok=True)
        self.write("store.comp", STORE)
        self.write("two.spvasm", TWO_ENTRY_POINTS)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def kiln(self, *words: str, status: int = 0, text: str = "") -> subprocess.CompletedProcess[bytes]:
        done = subprocess.run([os.environ["KILN"], *words], cwd=self.folder, capture_output=True, input=text.encode())
        self.assertEqual(done.returncode, status, f"{words}: {done.stderr.decode()}")
        return done


class Refusals(InFolder):
    def check(self, status: int, cases: dict[str, str]) -> None:
        for command, cause in cases.items():
            with self.subTest(command):
                self.assertIn(cause, self.kiln(*command.split(), status=status).stderr.decode())
                self.assertFalse((self.folder / "out").exists())

    def test_bad_usage(self) -> None:
        self.check(2, {
            "compil": "did you mean 'compile'",
            "compile store.comp": "-o is required",
            "compile store.comp -o out --wav 32": "did you mean '--wave'",
            "compile store.comp -o out --wave 48": "32 or 64",
            "compile store.comp -o out --spec 5": "--spec takes",
            "compile store.comp -o out --stage pixel": "unknown stage",
            "compile store.comp -o out --disable-pass nothing": "unknown pass",
            "compile store.comp -o ./store.comp": "is also an input",
            "compile store.comp -o out --stats ./out": "two outputs",
            "compile store.comp -S -MD": "name it with -o",
            "bake shaders -o out -j0": "--jobs",
            "bake shaders -o out --shard 0/2": "from 1 to N",
            "bake shaders -o out --shard 3/2": "from 1 to N",
            "bake shaders -o out --cache-size 1X": "a size such as",
            "bake shaders -o out --budget max_vgpr=1": "did you mean 'max_vgprs'",
            "bake shaders -o out --emit-ninja --watch": "nothing to --watch",
            "compile -o out": "FILE is required",
        })

    def test_bad_input(self) -> None:
        self.write("bad.comp", STORE.replace("= kValue", "= missing"))
        self.write("plain.glsl", STORE)
        self.write("text.spv", STORE)
        self.write("a.mesh", "")
        self.check(1, {
            "compile absent.comp -o out": "absent.comp: error: cannot read the file",
            "compile bad.comp -o out": "bad.comp:4: error: 'missing' : undeclared identifier\n    4 | void main()",
            "compile plain.glsl -o out": "give --stage",
            "compile text.spv -o out": "not a SPIR-V binary",
            "compile a.mesh -o out": "a mesh shader is not supported",
            "compile two.spvasm -o out": "--entry; the module has 'small' (comp), 'large' (comp)",
            "compile two.spvasm -o out --entry tiny": "no entry point 'tiny'",
            "compile store.comp shaders/pbr.vert -o out": "cannot share a pipeline",
            "compile store.comp -o out --state store.comp": "store.comp:1:1: error: invalid JSON",
            "bake shaders/include -o out": "holds no shader",
            "bake store.comp -o out": "cannot read the folder",
            "disasm store.comp -o out": "store.comp: error: ",
        })

    def test_a_geometry_shader_that_does_not_fit_is_named(self) -> None:
        layouts = {"vert": "", "tesc": "layout(vertices = 3) out;", "tese": "layout(isolines) in;",
                   "geom": "layout(triangles) in; layout(points, max_vertices = 1) out;"}
        for stage, layout in layouts.items():
            self.write(f"a.{stage}", f"#version 450\n{layout}\nvoid main() {{}}\n")
        self.check(1, {f"compile a.vert a.tesc a.tese a.geom -o out --target {target}": "a.geom: error: the geometry"
                       for target in ("gfx900", "gfx1030", "gfx1100")})

    def test_a_failure_keeps_the_old_output(self) -> None:
        self.write("out", "old")
        self.kiln("compile", "store.comp", "-DkValue=(", "-o", "out", "--stats", "stats", status=1)
        self.assertEqual(self.read("out"), b"old")
        self.assertIn("store.comp:2: error", json.loads(self.read("stats"))["error"])


class Compiles(InFolder):
    def test_outputs_agree(self) -> None:
        self.kiln("compile", *PBR, "-o", "pbr.elf", "--check")
        self.assertEqual(self.kiln("compile", *PBR[::-1], "-o", "-").stdout, self.read("pbr.elf"))
        self.assertEqual(self.kiln("compile", *PBR, "-S").stdout, self.kiln("disasm", "pbr.elf").stdout)
        self.assertIn("amdpal.pipelines", json.loads(self.kiln("inspect", "pbr.elf").stdout))

    def test_options_reach_the_code(self) -> None:
        variants = ("", "--state pbr.state.json", "-DALPHA_CUTOFF=0.5", "--spec 0=2", "--wave 32", "-O0",
                    "--force-spill", "--max-vgprs 24", "--disable-pass algebraic")
        listings = {self.kiln("compile", *PBR, "-S", "--check", *words.split()).stdout for words in variants}
        self.assertEqual(len(listings), len(variants))

    def test_specialization_takes_the_constants_type(self) -> None:
        for value in ("5=3", "5=3.0"):
            self.assertIn(b"0x40400000", self.kiln("compile", "store.comp", "-S", "--spec", value).stdout)
        self.assertIn(b"warning", self.kiln("compile", "store.comp", "-S", "--spec", "6=3").stderr)

    def test_stage_and_entry_point(self) -> None:
        expected = self.kiln("compile", "store.comp", "-S").stdout
        self.assertEqual(self.kiln("compile", "-", "--stage", "comp", "-S", text=STORE).stdout, expected)
        self.assertEqual(self.kiln("compile", "-", "-S", text=STORE + "#pragma shader_stage(compute)").stdout, expected)
        self.write("store.rgen", STORE)
        self.assertEqual(self.kiln("compile", "store.rgen", "--stage", "comp", "-S").stdout, expected)
        self.assertEqual(self.kiln("compile", "--shader", "comp=store.rgen", "-S").stdout, expected)
        self.assertIn(b"ray tracing", self.kiln("compile", "store.rgen", "-S", status=1).stderr)
        self.assertEqual(self.kiln("compile", "store.comp", "--target-env", "vulkan1.4", "-S").stdout, expected)
        self.kiln("compile", "two.spvasm", "--entry", "large", "-o", "out")
        pipeline = json.loads(self.kiln("inspect", "out").stdout)["amdpal.pipelines"][0]
        self.assertEqual(pipeline[".kiln.reflection"][".workgroup_size"], [128, 1, 1])

    def test_dependencies(self) -> None:
        rule = (b"out: shaders/pbr.vert shaders/include/scene.glsl shaders/pbr.frag shaders/include/brdf.glsl"
                b" pbr.state.json\n")
        for words, file in ((["-MD"], "out.d"), (["-MD", "-MF", "rule"], "rule")):
            self.kiln("compile", *PBR, "--state", "pbr.state.json", "-o", "out", *words)
            self.assertEqual(self.read(file), rule)

    def test_dumps_and_times(self) -> None:
        log = self.kiln("compile", "store.comp", "-o", "out", "--dump-ir", "all", "--time-passes").stderr
        self.assertIn(b"; store.comp after ", log)
        times = {name.decode(): float(time) for name, time in re.findall(rb"(?m)^(\S.*?) +([\d.]+) ms", log)}
        self.assertGreater(times["glslang"], 0)
        self.assertAlmostEqual(times["front end"], times["glslang"] + times["spirv-validator"], delta=0.002)
        self.assertAlmostEqual(times["total"], times["front end"] + times["all passes"], delta=0.002)

    def test_opt_reads_a_dump(self) -> None:
        dump = self.kiln("compile", "store.comp", "-o", "out", "--dump-ir", "if-to-select").stderr.decode()
        text = dump.split("; store.comp after if-to-select\n")[1]
        self.assertEqual(self.kiln("opt", "-", "--pass", "scalarize-phis", "if-to-select", text=text).stdout.split(),
                         self.kiln("opt", "-", text=text).stdout.split())
        self.assertIn(b"<stdin>:1: error: ", self.kiln("opt", "-", text="nonsense", status=1).stderr)

    def dump(self, name: str, *options: str) -> str:
        log = self.kiln("compile", "store.comp", "-o", "out", "--dump-ir", name, *options).stderr.decode()
        return log.split(f"; store.comp after {name}\n")[1]

    def test_opt_takes_a_shader_through_every_level_as_a_compile_does(self) -> None:
        for options in (["--target", "gfx900"], ["--target", "gfx1100", "--wave", "32"]):
            log = self.kiln("compile", "store.comp", "-o", "out", "--dump-ir", "all", *options).stderr.decode()
            dumps = [part.split("\n", 1) for part in log.split("; store.comp after ")[1:]]
            names = [name for name, _ in dumps]
            high = names.index("flatten-chains")
            with self.subTest(options=options, passes="all at once"):
                code = self.kiln("opt", "-", *options, "--pass", *names[high + 1:], text=dumps[high][1]).stdout
                self.assertEqual(code.decode().split(), dumps[-1][1].split())
            for start in ("lower", "schedule", "flatten"):
                (_, before), (name, after) = dumps[names.index(start):][:2]
                with self.subTest(options=options, passes=name):
                    result = self.kiln("opt", "-", *options, "--pass", name, text=before).stdout
                    self.assertEqual(result.decode().split(), after.split())

    def test_opt_refuses_a_pass_of_another_level(self) -> None:
        for start, name, cause in [("if-to-select", "waits", b"cannot run here"), ("lower", "unroll", b"High level"),
                                   ("lower", "select", b"give it High IR"), ("lower", "lower", b"another level"),
                                   ("select", "emit", b"takes flat code")]:
            self.assertIn(cause, self.kiln("opt", "-", "--pass", name, text=self.dump(start), status=1).stderr)

    def test_opt_lowers_only_what_a_reader_could_have_made(self) -> None:
        start = ('resource 0 0 storage_image 1 "i"\n%w = load_shared 0\n%half:16 = u2u %w\n%pair = vec %w, %w\n'
                 "%image:32x8 = descriptor 0 kind=image\n")
        for bad, good, cause in [
                ("store_shared 0, %half", "store_shared 0, %half align=1", b"align=1"),
                ("%r = reduce %w operation=udiv", "%r = reduce %w operation=iadd", b"associative"),
                ("%r = load_builtin builtin=frag_coord", "%r = load_builtin builtin=workgroup_id", b"this stage"),
                ("clip_distances 900", "clip_distances 8", b"distances"),
                ("store_buffer %w, 0, %w", "store_shared 0, %w", b"`descriptor`"),
                ("%r = atomic_shared 0, %w atomic=compare_exchange", "%r = atomic_shared 0, %w", b"comparand"),
                ("image_store image=%image coord=%w data=%w dim=2d",
                 "image_store image=%image coord=%pair data=%w dim=2d", b"each axis")]:
            with self.subTest(line=bad):
                self.assertIn(cause, self.kiln("opt", "-", "--pass", "select", text=start + bad, status=1).stderr)
                self.assertIn(b"s_endpgm", self.kiln("opt", "-", "--pass", "select", text=start + good).stdout)

    def test_bake_goes_on_after_a_failure_and_ignores_the_thread_count(self) -> None:
        self.write("shaders/broken.frag", "#version 450\nvoid main() { x; }")
        names = ["broken", "pbr", "post/blur", "post/histogram", "post/tonemap", "simulation/particles"]
        for out, threads in (("one", "-j1"), ("four", "-j4")):
            table = self.kiln("bake", "shaders", "-o", out, threads, "--stats", f"{out}/stats", status=1).stdout
            self.assertIn(b"5 compiled, 1 failed", table)
            rows = [json.loads(line) for line in self.read(f"{out}/stats").splitlines()]
            self.assertEqual([row["pipeline"] for row in rows], names)
            self.assertEqual(["error" in row for row in rows], [True] + 5 * [False])
            self.assertEqual([each["symbol"] for each in rows[1]["executables"]],
                             ["_amdgpu_gs_main", "_amdgpu_ps_main"])
            self.assertFalse((self.folder / out / "gfx1030/broken.elf").exists())
        for name in names[1:]:
            self.assertEqual(self.read(f"one/gfx1030/{name}.elf"), self.read(f"four/gfx1030/{name}.elf"))

    def test_bake_gives_files_that_are_alike_their_own_includes_stages_and_messages(self) -> None:
        included = STORE.replace("= kValue", '=\n#include "value.glsl"\n')
        empty, broken = "#version 450\nvoid main() {}", "#version 450\nvoid main() { x; }"
        good = {"a/one.comp": included, "a/two.comp": included, "b/one.comp": included, "v.vert": empty,
                "f.frag": empty, "s.comp": STORE, "b/s.comp": STORE}
        for name, text in (good | {"a/value.glsl": "2.5", "b/value.glsl": "7.5", "x.comp": broken,
                                   "y.comp": broken}).items():
            (self.folder / "alike" / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(f"alike/{name}", text)
        log = self.kiln("bake", "alike", "-o", "out", "-j2", "-MD", status=1).stderr
        self.assertIn(b"alike/x.comp:2: error", log)
        self.assertIn(b"alike/y.comp:2: error", log)
        self.assertIn(b"alike/a/two.comp alike/a/value.glsl", self.read("out/gfx1030/a/two.elf.d"))
        for name in good:
            self.assertEqual(self.read(f"out/gfx1030/{name[:-5]}.elf"),
                             self.kiln("compile", f"alike/{name}", "-o", "-").stdout, name)
