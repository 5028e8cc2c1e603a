"""Runs `kiln run`, whose program is in the environment variable KILN, in a scratch folder."""
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


class Running(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "examples", self.folder, dirs_exist_ok=True)

    def write(self, name: str, contents: str | bytes) -> None:
        (self.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def shader(self, name: str, text: str) -> None:
        self.write(name, "#version 450\n" + text + "\n")

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def kiln_run(self, words: str, status: int = 0, launcher: tuple[object, ...] = (),
                 folder: str = ".") -> subprocess.CompletedProcess[str]:
        command = [*map(str, launcher), os.environ["KILN"], "run", *shlex.split(words)]
        done = subprocess.run(command, cwd=self.folder / folder, capture_output=True, text=True, errors="replace")
        self.assertEqual(done.returncode, status, f"{words}: {done.stderr}")
        return done

    def printed(self, words: str) -> list[float]:
        """All the numbers that --print gives."""
        values = " ".join(line.split(" = ")[1] for line in self.kiln_run(words).stdout.splitlines())
        return [float(word) for word in re.sub(r"\w+\(|[,)]", " ", values).split()]

    def assert_near(self, actual: list[float], expected: list[float], tolerance: float = 1e-6) -> None:
        self.assertEqual(len(actual), len(expected), actual)
        self.assertLessEqual(max(abs(a - b) for a, b in zip(actual, expected)), tolerance, actual)

    def refuses(self, words: str, *causes: str, status: int = 1) -> None:
        with self.subTest(words):
            message = self.kiln_run(words, status).stderr
            for cause in causes:
                self.assertIn(cause, message)
