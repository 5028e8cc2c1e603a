"""A forbidden include fails the build, and an allowed one does not."""
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CMAKE_FOLDER = Path(__file__).resolve().parents[1]


class LayersTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln layers ")))

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def cmake(self, *words):
        return subprocess.run(["cmake", *words], cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, timeout=120)

    def check(self, source, include):
        path = self.write(source, f"// A comment.\n#include {include}\n")
        done = self.cmake("-D", f"ROOT={self.root}", "-P", CMAKE_FOLDER / "CheckLayers.cmake")
        path.unlink()
        return done

    def test_refuses_each_way_of_crossing(self):
        self.write("isa/amd/backend.h")
        for source, include in [("ir/a.h", '"opt/passes.h"'), ("cli/bake/a.cpp", '"isa/object/elf.h"'),
                                ("api/a.cpp", '"isa/amd/backend.h"'), ("api/a.cpp", "<isa/amd/backend.h>"),
                                ("api/a.cpp", '"../isa/amd/backend.h"'), ("isa/a.cpp", '"amd/backend.h"'),
                                ("sim/a.cpp", '"ir/shader.h"'), ("frontend/a.cpp", '"ir/builder.h"')]:
            with self.subTest(source=source, include=include):
                done = self.check(source, include)
                self.assertNotEqual(done.returncode, 0)
                self.assertIn(f"{source}:2: error: ", done.stdout)

    def test_allows_the_near_misses(self):
        for source, include in [("opt/a.h", '"ir/shader.h"'), ("api/a.cpp", '"isa/amd/target.h"'),
                                ("frontend/a.cpp", '"ir/diagnostic.h"'), ("ir/a.cpp", "<fmt/core.h>"),
                                ("sim/a.cpp", '"isa/amd/encoding/chip.h"'), ("opt/tests/a.cpp", '"api/kiln.h"')]:
            with self.subTest(source=source, include=include):
                done = self.check(source, include)
                self.assertEqual(done.returncode, 0, done.stdout)

    def test_passes_over_what_is_not_a_source(self):
        self.write("examples/build (1)/CMakeCache.txt")
        self.write("ir/a.h").with_name(".#a.h").symlink_to("someone.123")
        done = self.check("examples/build (1)/cli/templates.cpp", '"cli/analyze/templates.h"')
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertNotEqual(self.check("examples/a.cpp", '"cli/analyze/templates.h"').returncode, 0)

    def test_checks_a_root_with_brackets_in_its_name(self):
        self.root /= "kiln [new]"
        self.assertIn("ir/a.h:2: error: ", self.check("ir/a.h", '"opt/passes.h"').stdout)

    def test_stops_the_build_of_a_library_when_a_new_file_crosses(self):
        shutil.copytree(CMAKE_FOLDER, self.root / "cmake")
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(Layers CXX)\n"
                   "include(cmake/Targets.cmake)\nkiln_library(kiln_ir SOURCES ir/a.cpp)\n")
        self.write("ir/a.cpp")
        self.write("ir/inner/a.h")
        done = self.cmake("-B", "build", "-G", "Ninja", "-DKILN_SIMULATOR=OFF")
        self.assertEqual(done.returncode, 0, done.stdout)
        build = ("--build", "build", "--target", "kiln_ir")
        self.assertEqual(self.cmake(*build).returncode, 0)
        self.assertIn("no work to do", self.cmake(*build).stdout)
        self.write("ir/inner/b.h", '#include "opt/passes.h"\n')
        done = self.cmake(*build)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("ir/inner/b.h:1: error: ir/ may not include opt/passes.h", done.stdout)
