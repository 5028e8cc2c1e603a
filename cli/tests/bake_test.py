"""Bakes again and again: what is redone, the cache, budgets, and bakes that are killed or run at once."""
import json
import os
import pty
import random
import resource
import shutil
import signal
import subprocess

from project import SHADER, Project


def matrix(count: int) -> dict[str, object]:
    return {"defines": {"A": list(range(count))}, "specializations": {"0": [3, 5]}}


class Incremental(Project):
    def setUp(self) -> None:
        super().setUp()
        self.write("s.json", '{"version": 1}')
        self.describe()
        self.assertEqual(self.bake().counts, {"compiled": 5})

    def describe(self, **keys: object) -> None:
        self.manifest(self.pipeline("p", matrix=matrix(2), state="s.json", include_paths=["early"]),
                      {"name": "store", "stages": ["store.comp"], **keys})

    def check(self, redone: int, *words: str) -> None:
        self.assertEqual(5 - self.bake(*words).counts.get("up to date", 0), redone)
        self.bake(*words, "--force", out="fresh")
        self.assertEqual(self.outputs(), self.outputs("fresh"))
        self.assertEqual(self.bake(*words).counts, {"up to date": 5})

    def test_only_what_changed_is_redone(self) -> None:
        before = os.stat(self.folder / "first/value.glsl")
        self.write("first/value.glsl", "#define VALUE 3.0")
        os.utime(self.folder / "first/value.glsl", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.check(4)
        for name, text, redone in (("a.comp", SHADER, 0), ("a.comp", SHADER.replace("+=", "-="), 4),
                                   ("early/value.glsl", "#define VALUE 4.0", 4), ("value.glsl", "#define VALUE 5.0", 4),
                                   ("first/value.glsl", "hidden", 0),
                                   ("s.json", '{"version": 1, "robust_buffer_access": true}', 4),
                                   ("out/gfx1030/store.elf", "altered", 1), ("out/.kiln-journal", "damaged", 5)):
            with self.subTest(name):
                self.write(name, text)
                self.check(redone)
        for name, redone in (("value.glsl", 4), ("out/gfx1030/store.elf", 1)):
            (self.folder / name).unlink()
            self.check(redone)
        self.describe(specializations={"5": 2})
        self.check(1)
        for words in ("--wave 32", "-O0", "-g", "-DB", "-Ielse", "--no-validate", "--spec 7=1"):
            self.check(5, *words.split())

    def test_another_kiln_redoes_everything(self) -> None:
        other = shutil.copy(os.environ["KILN"], self.folder / "kiln")
        self.assertEqual(self.bake(executable=other).counts, {"up to date": 5})
        with open(other, "ab") as file:
            file.write(b"\0")
        self.assertEqual(self.bake(executable=other).counts, {"compiled": 5})

    def test_reports_are_the_same_wherever_an_output_comes_from(self) -> None:
        self.write("a.comp", SHADER.replace("#ifndef", "#extension GL_NO_such : warn\n#ifndef"))
        words = ["--stats", "stats", "--cache", "cache", "-MF", "rules", "--spec", "9=1"]
        reports = []
        for origin in ("compiled", "up to date", "cached"):
            baked = self.bake(*words)
            self.assertEqual(baked.counts, {origin: 5})
            reports.append((baked.log, self.read("stats"), self.read("rules")))
            log = self.bake(*words, "--budget", "max_instructions=5", status=1).log
            self.assertRegex(log, r"p.A-1.spec0-5: error: over budget on gfx1030: _amdgpu_cs_main has \d+ instructions")
            if origin == "up to date":
                shutil.rmtree(self.folder / "out")
                self.bake(*words, "--budget", "min_waves=99", status=1)
                self.assertEqual(self.outputs(), {})
        self.assertEqual(reports, 3 * reports[:1])
        self.assertEqual(reports[0][0].count("a.comp:3: warning"), 1)
        self.assertIn("in the pipeline p.A-0.spec0-3 and 3 more", reports[0][0])

    def test_searching_is_part_of_the_key(self) -> None:
        def counts(search: bool, *words: str) -> dict[str, int]:
            self.manifest(self.pipeline("p", options={"search": search}))
            return self.bake("--cache", "cache", *words).counts

        self.assertEqual(counts(False), {"compiled": 1})
        self.assertEqual(counts(True), {"compiled": 1})
        self.assertEqual(counts(False, "--search"), {"up to date": 1})
        self.assertEqual(counts(False), {"cached": 1})
        # A flag that is turned off must not find what was built with it.
        self.assertEqual(counts(True, "--search=false"), {"compiled": 1})
        self.assertEqual(counts(False, "--search=0"), {"up to date": 1})

    def test_a_budget_is_met_at_its_limit_and_can_be_lifted(self) -> None:
        figures = json.loads(self.bake("--stats", "-").text.splitlines()[-1])["executables"][0]
        for key, figure, step in (("max_vgprs", "vgprs", -1), ("min_waves", "max_waves", 1)):
            for status in (0, 1):
                self.describe(budget={key: figures[figure] + status * step})
                self.bake(status=status)
        self.manifest(self.pipeline("p", budget={"max_vgprs": None}), budget={"max_vgprs": 0})
        self.bake()

    def test_prune_removes_only_what_a_bake_wrote(self) -> None:
        self.manifest({"name": "store", "stages": ["store.comp"]})
        foreign = ["gfx1030/mine.elf", "gfx1030/p.A-0.spec0-3.elf", "gfx1030/.kiln-mine.tmp"]
        for name in foreign:
            self.write(f"out/{name}", "mine")
        self.bake("--force")
        self.assertEqual(len(self.outputs()), 6)
        self.bake("--prune", "--shard", "2/2")
        self.assertEqual({*map(str, self.outputs())}, {"gfx1030/store.elf", *foreign[:2]})
        self.assertEqual([self.read(f"out/{name}") for name in foreign], 3 * [b"mine"])
        self.assertIn("also an input", self.bake("--stats", "store.comp", status=1).log)

    def test_the_journal_stays_small(self) -> None:
        size = len(self.read("out/.kiln-journal"))
        for _ in range(5):
            self.bake("--force")
        self.assertLess(len(self.read("out/.kiln-journal")), 3.5 * size)
        self.check(0)

    def test_watch(self) -> None:
        process = self.enterContext(self.start("--watch", stderr=subprocess.STDOUT))
        self.addCleanup(process.kill)
        signal.signal(signal.SIGALRM, lambda *_: process.kill())
        signal.alarm(300)
        self.addCleanup(signal.alarm, 0)
        manifest = self.read("m.json").decode()
        for name, text, expected in (("first/value.glsl", '#include "new.glsl"', "5 up to date"),
                                     ("first/new.glsl", "#define VALUE 8.0", "4 failed"),
                                     ("m.json", "{", "4 compiled"), ("m.json", manifest, "invalid JSON"),
                                     ("unrelated", "", "5 up to date")):
            said = ""
            while "Watching" not in (line := process.stdout.readline() or "Watching"):
                said += line
            self.assertIn(expected, said)
            self.write("saved", text)
            os.replace(self.folder / "saved", self.folder / name)

    def test_a_terminal_gets_a_bar(self) -> None:
        self.assertRegex(self.bake("--force").text, r"^\[1/5\] compiled gfx1030/[^\r\x1b]*$")
        ours, theirs = pty.openpty()
        self.bake("--force", stdout=theirs, env=os.environ | {"TERM": "xterm"})
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            self.assertRegex(terminal.read(4096), rb"\r\x1b\[K\[=+ *\] \d/5")


class Sharing(Project):
    def test_identical_permutations_compile_once(self) -> None:
        self.manifest(self.pipeline("p", matrix={"defines": {"A": [1, 2, None], "UNUSED": [0, 1]}}))
        self.assertEqual(self.bake("-j4").counts, {"compiled": 2, "identical": 4})
        self.assertEqual(len(set(self.outputs().values())), 2)

    def test_a_constant_that_no_shader_has_makes_no_difference(self) -> None:
        self.manifest(self.pipeline("p", matrix={"specializations": {"0": [1, 2], "7": [1, 2, 3]}}))
        baked = self.bake()
        self.assertEqual(baked.counts, {"compiled": 2, "identical": 4})
        self.assertEqual(baked.log, "kiln: warning: no shader of p.spec0-1.spec7-1 has a specialization constant 7\n")

    def test_a_macro_counts_however_it_is_reached(self) -> None:
        for value in ("#define VALUE float(HIDDEN)", "#define VALUE float(HID\\\nDEN)", "#define VALUE float(OUTER)",
                      "#define JOIN(a, b) a##b\n#define VALUE float(JOIN(HID, DEN))",
                      '#include /* unseen */ "deep.glsl"'):
            with self.subTest(value):
                self.write("first/value.glsl", value)
                self.write("first/deep.glsl", "#define VALUE float(HIDDEN)")
                self.manifest(self.pipeline("p", matrix={"defines": {"HIDDEN": [2, 3, 4]}},
                                            defines={"OUTER": "HIDDEN" if "OUTER" in value else 0}))
                self.bake()
                self.assertEqual(len(set(self.outputs().values())), 3)

    def test_every_stages_errors_are_given(self) -> None:
        for stage in ("vert", "frag"):
            self.write(f"x.{stage}", "#version 450\nvoid main() { x; }")
        self.manifest({"name": "x", "stages": ["x.vert", "x.frag"]}, self.pipeline("p"))
        baked = self.bake(status=1)
        self.assertRegex(baked.log, r"(?s)x.vert:2: error.*x.frag:2: error.*in the pipeline x")
        self.assertEqual(baked.counts, {"compiled": 1, "failed": 1})


class Farm(Project):
    def setUp(self) -> None:
        super().setUp()
        self.manifest(self.pipeline("p", matrix=matrix(20)))
        self.bake("-j1", out="whole")
        self.whole = self.outputs("whole")
        self.assertEqual(len(set(self.whole.values())), 40)

    def entries(self) -> list[os.PathLike[str]]:
        return sorted((self.folder / "cache").rglob("*.kiln"))

    def test_threads_shards_and_checkouts_give_the_same_bytes(self) -> None:
        self.bake("-j8", "--cache", "cache")
        self.assertEqual(self.outputs(), self.whole)
        for shard in [self.start("--shard", f"{i}/3", "-q", out="shards") for i in (1, 2, 3)]:
            self.assertEqual(shard.communicate(), ("", ""))
        self.assertEqual(self.outputs("shards"), self.whole)
        self.assertEqual(self.bake(out="shards").counts, {"up to date": 40})
        self.assertEqual(self.bake("--shard", "3/3", out="third").counts, {"compiled": 13})
        for name in ("a.comp", "m.json", "first/value.glsl"):
            self.write(f"else where/{name}", self.read(name).decode())
        source = str(self.folder / "else where/m.json")
        for out, words, origin in (("moved", [], "compiled"), ("hits", ["--cache", "cache"], "cached")):
            self.assertEqual(self.bake(*words, source=source, out=out).counts, {origin: 40})
            self.assertEqual(self.outputs(out), self.whole)
        self.write("else where/first/value.glsl", "#define VALUE 6.0")
        self.assertEqual(self.bake("--cache", "cache", source=source, out="hits").counts, {"compiled": 40})

    def test_a_damaged_entry_is_a_miss(self) -> None:
        self.bake("--cache", "cache")
        choose = random.Random(1)
        contents = [entry.read_bytes() for entry in self.entries()]
        for index, (entry, data) in enumerate(zip(self.entries(), contents)):
            at = choose.randrange(len(data))
            entry.write_bytes([b"", data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1:],
                               contents[index - 1]][index % 4])
        for out, origin in (("after", "compiled"), ("mended", "cached")):
            self.assertEqual(self.bake("--cache", "cache", out=out).counts, {origin: 40})
            self.assertEqual(self.outputs(out), self.whole)
        self.assertIn("warning: cannot write to the cache", self.bake("--cache", "a.comp", out="none").log)

    def test_many_bakes_share_a_small_cache(self) -> None:
        self.write("cache/kiln-1/0/mine.txt", "mine")
        outs = ["one", "two", "both", "both"]
        for bake in [self.start("--cache", "cache", "--cache-size", "100K", "-j2", "-q", out=out) for out in outs]:
            self.assertEqual((*bake.communicate(), bake.returncode), ("", "", 0))
        for out in outs:
            self.assertEqual(self.outputs(out), self.whole)
        self.assertTrue(0 < sum(entry.stat().st_size for entry in self.entries()) <= 100 * 1024)
        self.assertTrue(len(self.entries()) <= 25)
        self.assertEqual(self.read("cache/kiln-1/0/mine.txt"), b"mine")

    def test_a_killed_bake_leaves_each_output_old_or_new(self) -> None:
        self.bake()
        self.write("first/value.glsl", "#define VALUE 7.0")
        self.bake(out="new")
        versions = {"2.0": self.whole, "7.0": self.outputs("new")}
        choose = random.Random(2)
        for value in 4 * ["7.0", "2.0"]:
            self.write("first/value.glsl", f"#define VALUE {value}")
            words = ["-j4", "--cache", "cache", "--cache-size", "200K"]
            with self.start(*words) as process:
                for _ in range(choose.randrange(1, 30)):
                    process.stdout.readline()
                process.kill()
            self.assertEqual(self.outputs().keys(), self.whole.keys())
            for name, data in self.outputs().items():
                self.assertIn(data, [version[name] for version in versions.values()])
            self.write(f"out/gfx1030/.kiln-{process.pid}-999.tmp", "")
            (self.folder / "out/gfx1030/p.A-0.spec0-3.elf").unlink()
            self.bake(*words)
            self.assertEqual(self.outputs(), versions[value])
            self.assertEqual(list((self.folder / "out").rglob("*.tmp")), [])

    def test_a_full_disk_leaves_the_old_outputs(self) -> None:
        self.bake()
        self.write("first/value.glsl", "#define VALUE 7.0")
        log = self.bake("--cache", "cache", status=1,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))).log
        self.assertIn("cannot write the file", log)
        self.assertEqual(self.outputs(), self.whole)
        self.assertEqual(list(self.folder.rglob("*.tmp")), [])
        self.assertEqual(self.bake().counts, {"compiled": 40})
