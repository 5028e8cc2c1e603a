"""Kiln as its users have it: installed from the build folder KILN_BUILD, and far from the checkout."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["KILN_BUILD"])
# Put before a command, it gives that a simulated GPU with RADV as its driver.
ON_RADV = ("env", f"KILN_BUILD={BUILD}", Path(__file__).resolve().parents[2] / "scripts/with-radv", "gfx1030")


class InScratch(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("KILN_")}

    def shell(self, *words: str | Path, fails: bool = False) -> str:
        done = subprocess.run(words, cwd=self.folder, env=self.environment, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode != 0, fails, f"{words}:\n{done.stdout}")
        return done.stdout

    def use(self, prefix: Path) -> None:
        """Puts the prefix's programs on the path, and its examples and cases into the scratch folder."""
        self.prefix = prefix
        self.environment["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
        self.environment["PKG_CONFIG_PATH"] = str(next(prefix.rglob("pkgconfig")))
        shutil.copytree(prefix / "share/kiln", self.folder, dirs_exist_ok=True)

    def build(self, project: str, generator: str = "Ninja") -> str:
        if not (self.folder / project / "build").exists():
            self.shell("cmake", "-S", project, "-B", f"{project}/build", "-G", generator)
        return self.shell("cmake", "--build", f"{project}/build")


class Installed(InScratch):
    def setUp(self) -> None:
        super().setUp()
        self.shell("cmake", "--install", BUILD, "--prefix", self.folder / "before the move")
        self.use((self.folder / "before the move").rename(self.folder / "prefix"))
