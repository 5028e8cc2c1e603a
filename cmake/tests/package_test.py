"""The Debian package, find_package(Kiln) and kiln_add_shaders()."""
import os
import re
from collections.abc import Callable
from pathlib import Path

import installed

ENGINE_PERMUTATIONS = 211
GENERATORS = ("Ninja", "Unix Makefiles")
# Where the build was given a glslang from outside the system's packages, the folder of its libraries.
FOREIGN_LIBRARIES = os.environ.get("KILN_FOREIGN_LIBRARIES", "")


def contents(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.elf")}


def times(folder: Path) -> dict[str, int]:
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in folder.rglob("*")
            if path.suffix in (".elf", ".h")}


def rewritten(folder: Path, action: Callable[[], object]) -> set[str]:
    before = times(folder)
    action()
    return {name for name, time in times(folder).items() if before.get(name) != time}


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert old in text, f"{path} lacks {old}"
    path.write_text(text.replace(old, new))


class Package(installed.InScratch):
    def test_unpacked(self) -> None:
        self.shell("cpack", "--config", installed.BUILD / "CPackConfig.cmake",
                   "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none")  # Compressing would be most of the work.
        package, = self.folder.glob("kiln_*.deb")
        self.shell("dpkg-deb", "--extract", package, "root")
        self.assertEqual([path.name for path in (self.folder / "root").iterdir()], ["usr"])
        self.use(self.folder / "root/usr")
        for name in ("man/man1/kiln.1", "bash-completion/completions/kiln", "zsh/vendor-completions/_kiln",
                     "fish/vendor_completions.d/kiln.fish", "doc/kiln/copyright"):
            self.assertGreater((self.prefix / "share" / name).stat().st_size, 0)
        if not FOREIGN_LIBRARIES:
            for package_name in "glslang", "spirv-headers", "spirv-tools":
                notice, = (self.prefix / "share/doc/kiln/third-party").glob(f"{package_name}*")
                self.assertIn("Copyright", notice.read_text())
        self.assertEqual([path.name for path in (self.prefix / "share/vulkan").iterdir()], ["explicit_layer.d"],
                         "other programs would get the simulator or the layer without asking")
        self.assertFalse([*self.prefix.rglob("*stand_in*"), *self.prefix.rglob("*relaunch*")])
        self.check_dependencies(package)

        self.shell("kiln", "bake", "examples/engine/shaders.json", "-o", "baked")
        self.assertEqual(len(contents(self.folder / "baked")), ENGINE_PERMUTATIONS)
        self.build("examples/embedding")
        self.assertIn("s_endpgm", self.shell("examples/embedding/build/kiln-embed"))
        self.assertIn("1 passed, 0 failed", self.shell("kiln-cts", "cts/cases/commands/buffers.amber"))
        self.assertIn("1 passed, 0 failed", self.shell("kiln-cts", "cts/cases/producers/optimised.amber"))
        self.assertIn("PASSED", self.shell(*installed.ON_RADV, "kiln", "selftest", "--match", "producers/"))

    def check_dependencies(self, package: Path) -> None:
        """The package depends on the owners of the libraries that its files load, and on nothing else."""
        files = [path for path in self.prefix.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
        dynamic = self.shell("readelf", "--dynamic", *files)
        self.assertLessEqual(set(re.findall(r"PATH\).*\[(.+)\]", dynamic)), {FOREIGN_LIBRARIES})
        names = set(re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic))
        foreign = {name for name in names if FOREIGN_LIBRARIES and Path(FOREIGN_LIBRARIES, name).exists()}
        self.assertFalse([name for name in names - foreign if re.search("glslang|SPIRV", name)])
        needed = {f"*/{name}" for name in names if not re.search("glslang|SPIRV", name)}
        owners = set(re.findall(r"^([^:\s]+):", self.shell("dpkg-query", "--search", *needed), re.MULTILINE))
        depends = {entry.split()[0] for entry in self.shell("dpkg-deb", "--field", package, "Depends").split(",")}
        self.assertLessEqual(depends, owners)
        for library in needed - {f"*/{name}" for name in foreign}:
            self.assertTrue(depends & set(re.split(r"[:\s]", self.shell("dpkg-query", "--search", library))), library)


class Engine(installed.Installed):
    def test_an_include_rebuilds_its_dependants_alone(self) -> None:
        engine = self.folder / "examples/engine"
        by_manifest, by_cmake = self.folder / "baked", engine / "build/shaders"
        logs = {}
        builds = {by_manifest: lambda: self.shell("kiln", "bake", engine / "shaders.json", "-o", by_manifest),
                  by_cmake: lambda: self.build("examples/engine")}

        def rebuilt(folder: Path) -> set[str]:
            return rewritten(folder, lambda: logs.update({folder: builds[folder]()}))

        names = rebuilt(by_manifest)
        self.assertEqual(len(names), ENGINE_PERMUTATIONS)
        self.assertEqual(rebuilt(by_cmake), names)
        self.assertEqual(len(set(contents(by_manifest).values())), len(names), "two permutations are the same")
        self.assertIn("loading: _amdgpu_ps_main", self.shell(engine / "build/game", by_cmake / min(names)))

        # Each is included only under some defines; the second through another include too.
        for include, old, new, dependants in (("color.glsl", "2.2", "2.4", r"post/resolve"),
                                              ("noise.glsl", ">> 13", ">> 12", r"FOLIAGE|WIND-1|DITHER-1")):
            edit(engine / "shaders/include" / include, old, new)
            expected = {name for name in names if re.search(dependants, name)}
            for folder in builds:
                self.assertEqual(rebuilt(folder), expected, include)
                self.assertRegex(logs[folder], rf"\b{len(expected)} compiled")
            self.assertEqual("game" in logs[by_cmake], include == "color.glsl", "only that reaches the header")
            self.assertEqual(contents(by_cmake), contents(by_manifest))
        self.assertEqual(rebuilt(by_manifest), set())
        self.assertIn("no work to do", self.build("examples/engine"))


class AddShaders(installed.Installed):
    def project(self, name: str, commands: str) -> Path:
        folder = self.folder / name
        for path, text in {
            "CMakeLists.txt": f"cmake_minimum_required(VERSION 3.21)\nproject(P C)\nfind_package(Kiln)\n{commands}\n",
            "my includes/value.glsl": "const float kValue = 1.5;\n",
            "fx/plain.comp.glsl": "#version 450\nvoid main() {}\n",
            "fx/store.comp": "#version 450\n#include <value.glsl>\nlayout(binding = 0) buffer B { float x; };\n"
                             "void main() { x = kValue * SCALE; }\n",
            "all.json": '{"version": 1, "pipelines": [{"name": "fx/plain", "stages": ["fx/plain.comp.glsl"]},\n'
                        '{"name": "fx/store", "stages": ["fx/store.comp"]}]}\n',
            "main.c": '#include "navi21/fx/store.h"\n#include <stdio.h>\n'
                      "int main(void) { return !fwrite(kiln_navi21_fx_store, sizeof kiln_navi21_fx_store, 1,"
                      ' fopen("embedded.elf", "wb")); }\n',
        }.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        return folder

    def test_one_build_is_enough_after_an_edit(self) -> None:
        for generator in GENERATORS:
            for inputs in ("SOURCES fx/store.comp fx/plain.comp.glsl", "MANIFEST all.json"):
                with self.subTest(generator=generator, inputs=inputs):
                    self.check_edit(f"{generator} {inputs.split()[0]}", generator, inputs)

    def check_edit(self, name: str, generator: str, inputs: str) -> None:
        folder = self.project(name, f"""
            kiln_add_shaders(fx {inputs} HEADERS TARGETS navi21 steamdeck OUTPUT_DIRECTORY out
                             DEFINES "SCALE=(1 + 2)" INCLUDE_DIRECTORIES "my includes" OPTIONS --wave 32)
            add_executable(main main.c)
            target_link_libraries(main PRIVATE fx)""")
        output = folder / "build/out"
        self.assertEqual(rewritten(output, lambda: self.build(name, generator)),
                         {f"{chip}/fx/{stem}.h" for chip in ("navi21", "steamdeck") for stem in ("plain", "store")})
        edit(folder / "my includes/value.glsl", "1.5", "2.5")
        self.assertEqual(rewritten(output, lambda: self.build(name)), {"navi21/fx/store.h", "steamdeck/fx/store.h"})
        self.assertNotRegex(self.build(name), "Baking|Compiling|Building")

        self.shell(folder / "build/main")
        self.shell("kiln", "compile", folder / "fx/store.comp", "-DSCALE=3", "-I", folder / "my includes", "--wave=32",
                   "-o", "direct.elf")
        self.assertEqual((self.folder / "embedded.elf").read_bytes(), (self.folder / "direct.elf").read_bytes())

        # A build that failed is not taken for done.
        edit(folder / "my includes/value.glsl", "2.5", "wrong")
        for _ in range(2):
            self.assertIn("value.glsl:1", self.shell("cmake", "--build", folder / "build", fails=True))

    def test_bad_calls(self) -> None:
        for arguments, cause in {"": "either a MANIFEST or SOURCES",
                                 "MANIFEST all.json SOURCES fx/store.comp": "either a MANIFEST or SOURCES",
                                 "SOURCE fx/store.comp": "unknown arguments: SOURCE",
                                 "SOURCES ../x.comp": "is outside BASE_DIRECTORY",
                                 "MANIFEST absent.json": "cannot list the outputs"}.items():
            folder = self.project("bad", f"kiln_add_shaders(fx {arguments})")
            self.assertIn(cause, " ".join(self.shell("cmake", "-S", folder, "-B", "bad/build", fails=True).split()))

    def test_kiln_as_a_subdirectory(self) -> None:
        """Only planned: building it would be building Kiln again."""
        folder = self.project("outer", "")
        edit(folder / "CMakeLists.txt", "find_package(Kiln)", f"""
            add_subdirectory("{Path(__file__).resolve().parents[2]}" kiln)
            kiln_add_shaders(files SOURCES fx/store.comp)
            kiln_add_shaders(all_of_them MANIFEST all.json)
            add_executable(main main.c)
            target_link_libraries(main PRIVATE Kiln::core)""")
        self.shell("cmake", "-S", folder, "-B", "build", "-G", "Ninja")
        commands = self.shell("ninja", "-C", "build", "-t", "commands")
        self.assertRegex(commands, r"(?s)-o kiln/bin/kiln .*kiln/bin/kiln compile")
        self.assertRegex(commands, r"(?s)-o kiln/bin/kiln .*kiln/bin/kiln bake")
        self.assertNotIn("kiln_sim", commands)
        self.assertNotRegex(commands, r"(-Wall|-O2).*main\.c\b", "Kiln's settings reach the outer project")
