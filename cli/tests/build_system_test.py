"""Hands Kiln's rules and Ninja files to the real make and ninja, with names that need escaping."""
import json
import os
import shlex
import subprocess
import time

from project import SHADER, Project

ODD = "a b$c#d:é"


class BuildSystems(Project):
    def run_tool(self, *words: str, status: int = 0) -> str:
        environment = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, env=environment)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def edit(self, name: str, text: str) -> None:
        time.sleep(0.02)  # File times advance in ticks.
        self.write(name, text)
        time.sleep(0.02)

    def test_make_reads_the_rules(self) -> None:
        odd = ODD + "'\"(x)"
        self.write(f"{odd}/value.glsl", "#define VALUE 3.0")
        self.manifest(self.pipeline(odd, include_paths=[odd]))
        self.write("Makefile", "include rules\n%.elf:\n\tfalse\n")
        question = ("make", "-q", f"out/gfx1030/{odd}.elf")
        for name, text in ((f"{odd}/value.glsl", "#define VALUE 4.0"), ("a.comp", SHADER),
                           ("m.json", self.read("m.json").decode())):
            self.bake("-MF", "rules", "-MP")
            self.run_tool(*question)
            self.edit(name, text)
            self.run_tool(*question, status=1)
        self.bake("-MF", "rules", "-MP")
        (self.folder / odd / "value.glsl").unlink()
        self.run_tool(*question, status=1)

    def test_ninja_reads_a_rule(self) -> None:
        self.write(f"{ODD}/value.glsl", "#define VALUE 3.0")
        self.manifest(self.pipeline("p", include_paths=[ODD], matrix={"defines": {"A": [1, 2]}}))
        self.write("build.ninja", f"rule bake\n  command = {shlex.quote(os.environ['KILN'])} bake m.json -o out -MF d "
                                  "-MT $out && touch $out\n  depfile = d\nbuild stamp: bake\n")
        for value in (4, 5):
            self.assertIn("2 compiled", self.run_tool("ninja"))
            self.assertIn("no work to do", self.run_tool("ninja"))
            self.edit(f"{ODD}/value.glsl", f"#define VALUE {value}.0")

    def test_an_emitted_ninja_file_builds_what_a_bake_does(self) -> None:
        odd = ODD + "'\"|&;%=*"
        self.write(f"{odd}/value.glsl", "#define VALUE 3.0")
        self.write(f"{odd}/x.glsl", SHADER)
        self.write("s.json", '{"version": 1}')
        pipelines = [
            {"name": odd, "stages": [{"file": f"{odd}/x.glsl", "stage": "comp"}], "defines": {"A": "(1 + 2)"},
             "state": {"robust_buffer_access": True}, "options": {"optimize": False, "wave": 32}},
            self.pipeline("p", state="s.json", matrix={"specializations": {"0": [0.1, -2]}}, options={"search": True}),
            {"name": "entry", "stages": [{"file": "two.spvasm", "entry": "large"}], "targets": ["gfx1030", "gfx1033"]}]
        self.manifest(*pipelines)
        words = ["--max-vgprs", "32", "--force-spill"]
        rows = self.bake(*words, "--stats", "-", out="baked").text.splitlines()
        self.assertEqual(json.loads(rows[0])["pipeline"], odd)
        self.bake(*words, "--emit-ninja", "--cache", "cache")
        self.assertEqual(self.outputs(), {})
        ninja = ("ninja", "-C", "out", "-j2")
        self.assertEqual(self.run_tool(*ninja).count("Compiling"), 5)
        self.assertEqual(self.outputs(), self.outputs("baked"))
        self.assertIn("no work to do", self.run_tool(*ninja))
        for name, text, count in ((f"{odd}/value.glsl", "#define VALUE 4.0", 1),
                                  ("s.json", '{"version": 1, "samples": 2}', 2)):
            self.edit(name, text)
            self.assertEqual(self.run_tool(*ninja).count("Compiling"), count)
        self.manifest(*pipelines, self.pipeline("new", budget={"max_vgprs": 0}))
        log = self.run_tool(*ninja, status=1)
        self.assertEqual(log.count("Compiling"), 1)
        self.assertIn("new: error: over budget", log)

    def test_only_its_own_ninja_file_is_replaced(self) -> None:
        for _ in range(2):
            self.kiln("bake", "--emit-ninja", "shaders/post", "-o", "out")
        self.assertIn(b"post/blur.comp", self.read("out/build.ninja"))
        self.write("out/build.ninja", "mine")
        self.assertIn("did not write", self.bake("--emit-ninja", source="shaders/post", status=1).log)
        self.assertEqual(self.read("out/build.ninja"), b"mine")

    def test_a_compile_is_hermetic(self) -> None:
        expected = self.kiln("compile", "a.comp", "-Ifirst", "-o", "-").stdout
        before = set(self.folder.rglob("*"))
        subprocess.run([os.environ["KILN"], "compile", "a.comp", "-Ifirst", "-o", "x.elf"], cwd=self.folder, check=True,
                       env={"KILN_OPTIONS": "-O0", "HOME": str(self.folder), "TMPDIR": str(self.folder)})
        self.assertEqual(set(self.folder.rglob("*")) - before, {self.folder / "x.elf"})
        self.assertEqual(self.read("x.elf"), expected)

    def test_the_cache_tells_standard_inputs_apart(self) -> None:
        words = ("compile", "-", "--stage", "comp", "-Ifirst", "-o", "-", "--cache", "cache")
        self.assertNotEqual(*(self.kiln(*words, text=text).stdout for text in (SHADER, SHADER.replace("+=", "="))))
