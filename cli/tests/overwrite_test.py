"""No output takes the place of an input or of another output, and --prune removes only what is Kiln's to remove."""
import os
from pathlib import Path

from program_test import STORE
from project import SHADER, Project

VALUE = "#define VALUE 2.0\n"


class Overwrites(Project):
    def setUp(self) -> None:
        super().setUp()
        self.write("value.glsl", '#include "v.h"')
        self.write("v.h", VALUE)
        self.write("s.json", '{"version": 1}')
        self.manifest(self.pipeline("p", state="s.json"))

    def files(self) -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in self.folder.rglob("[!.]*") if file.is_file()}

    def refuses(self, command: str, cause: str = "is also an input", status: int = 1, text: str = "") -> None:
        with self.subTest(command):
            before = self.files()
            self.assertIn(cause, self.kiln(*command.split(), status=status, text=text).stderr.decode())
            after = self.files()
            self.assertEqual({file: after.get(file) for file in before}, before)

    def link(self, name: str, target: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).symlink_to(target)

    def test_every_output_spares_an_include(self) -> None:
        for words in ("-mfmt=header -o", "-S -o", "-E -o", "-M -o", "-M -MF", "-o out -MF", "-o out --stats"):
            self.refuses(f"compile a.comp {words} v.h")
        for command in ("analyze a.comp -o", "analyze m.json -o", "bake m.json -o out --stats",
                        "bake m.json -o out -MF", "bake m.json -o out --emit-ninja"):
            self.refuses(command + " v.h")
        self.refuses("compile - --stage comp -I. -o v.h", text=SHADER)
        self.refuses("compile - --stage comp -I. -E -o v.h", text=SHADER)
        self.link("x.d", "v.h")
        self.refuses("compile a.comp -o x -MD")
        self.link("linked/.kiln-journal", "../v.h")
        self.refuses("bake m.json -o linked")

    def test_every_kind_of_input(self) -> None:
        for name in "a.comp", "s.json":
            self.refuses(f"bake m.json -o out --stats {name}")
        self.refuses("compile --shader comp=a.comp -o a.comp")
        self.kiln("compile", "a.comp", "-o", "a.elf", "--stats", "a.jsonl")
        for command in ("bake m.json -o out --stats m.json", "compile a.comp --state s.json -o s.json",
                        "disasm a.elf -o a.elf", "inspect a.elf -o a.elf", "opt v.h -o v.h",
                        "report a.jsonl a.jsonl -o a.jsonl", "analyze a.jsonl -o a.jsonl"):
            self.refuses(command, status=2)

    def test_every_spelling(self) -> None:
        self.link("soft", "v.h")
        self.link("deep/er/up", "../..")
        os.link(self.folder / "v.h", self.folder / "hard")
        for path in ("./v.h", "first//../v.h", self.folder / "v.h", "soft", "hard", "deep/er/up/v.h", "new/../v.h",
                     "new/../soft", "new/../deep/er/up/first/../v.h", f"/dev/..{self.folder}/v.h"):
            self.refuses(f"compile a.comp -o {path}")
        self.refuses("compile a.comp -o new/../a.comp", status=2)

    def test_an_include_that_the_translation_does_not_reach(self) -> None:
        for text in ('a mistake;\n#include "v.h"', '#if 0\n#include "v.h"\n#endif', 'no;\n# /* */ inc\\\nlude <v.h>'):
            self.write("value.glsl", text)
            self.refuses("compile a.comp -I. -o out --stats v.h")
        self.write("value.glsl", VALUE + '// #include "v.h"\n/*\n#include "v.h" */')
        self.kiln("compile", "a.comp", "-o", "v.h")

    def test_the_c_side_of_a_shared_file_may_include_the_output(self) -> None:
        self.write("value.glsl", VALUE + '#ifdef __cplusplus\n#include "baked.h"\n#endif')
        for _ in range(2):
            self.kiln("compile", "a.comp", "-o", "baked.h")

    def test_an_include_of_another_pipeline(self) -> None:
        self.write("out/gfx1030/store.h", VALUE)
        self.write("value.glsl", '#include "out/gfx1030/store.h"')
        self.manifest(self.pipeline("p"), {"name": "store", "stages": ["store.comp"]})
        for words in "-j1", "-j2 --force", "--shard 2/2", "--emit-ninja":
            self.refuses(f"bake m.json -o out -mfmt=header {words}", "store.h: error: this output is also an input")
        self.assertTrue((self.folder / "out/gfx1030/p.h").exists())

    def test_two_outputs(self) -> None:
        self.link("ahead", "later")
        self.link("here", ".")
        for words in "-o later --stats ahead", "-o x -MF here/x", "-o x --stats new/../x":
            self.refuses(f"compile a.comp {words}", "two outputs", status=2)
        self.refuses("compile a.comp -o x -MD --stats x.d", "two outputs")
        for words in "--stats out/gfx1030/p.elf", "-MD --stats out/gfx1030/p.elf.d", "-MF out/.kiln-journal":
            self.refuses(f"bake m.json -o out {words}", "two outputs")
        self.link("out/gfx900", "gfx1030")
        self.refuses("bake m.json -o out --target gfx900,gfx1030", "two outputs")
        self.kiln("compile", "a.comp", "-o", "/dev/null", "--stats", "/dev/null")

    def test_prune_removes_rules(self) -> None:
        names = ["altered", "gone", "kept"]
        self.manifest(*map(self.pipeline, names))
        self.bake()
        self.bake("-MD")
        self.write("out/gfx1030/altered.elf.d", "mine")
        self.manifest(self.pipeline("kept"))
        self.assertIn("removed gfx1030/gone.elf.d\n", self.bake("--prune", "-MD").text)
        self.bake("--prune")
        self.assertEqual(sorted(os.listdir(self.folder / "out/gfx1030")), ["altered.elf.d", "kept.elf", "kept.elf.d"])

    def test_prune_spares_what_is_in_use(self) -> None:
        self.manifest(self.pipeline("table"))
        self.bake("-mfmt=num")
        self.write("user.comp", STORE + 'const uint kWords[] = {\n#include "out/gfx1030/table.inc"\n};')
        self.manifest({"name": "user", "stages": ["user.comp"]})
        self.assertNotIn("removed", self.bake("--prune").text)
        self.link("out/navi21", "gfx1030")
        self.assertNotIn("removed", self.bake("--prune", "--target", "navi21").text)
