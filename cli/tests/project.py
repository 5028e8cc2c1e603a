"""A small project with a manifest, for the tests of kiln bake."""
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from program_test import EXAMPLES, InFolder

SHADER = """#version 450
#include "value.glsl"
#ifndef A
#define A 1
#endif
layout(constant_id = 0) const float kScale = 1.0;
layout(binding = 0) buffer Data { float values[]; };
void main() { values[gl_GlobalInvocationID.x] += kScale * VALUE + float(A) * values[0]; }
"""


@dataclass
class Baked:
    text: str
    log: str

    @property
    def counts(self) -> dict[str, int]:
        """Those of the closing summary that are not zero."""
        pairs = re.findall(r"(\d+) ([a-z ]+)[,;]", self.text.splitlines()[-1])
        return {kind: int(count) for count, kind in pairs if count != "0"}


class Project(InFolder):
    ROOT = EXAMPLES.parent

    def setUp(self) -> None:
        super().setUp()
        self.write("a.comp", SHADER)
        self.write("first/value.glsl", "#define VALUE 2.0")

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        super().write(name, text)

    @staticmethod
    def pipeline(name: str, **keys: object) -> dict[str, object]:
        return {"name": name, "stages": ["a.comp"], **keys}

    def manifest(self, *pipelines: object, **keys: object) -> None:
        self.write("m.json", json.dumps({"version": 1, "include_paths": ["first"], **keys, "pipelines": pipelines}))

    def start(self, *words: str, out: str = "out", source: str = "m.json", **options: object) -> subprocess.Popen[str]:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen([os.environ["KILN"], "bake", source, "-o", out, *words], cwd=self.folder, text=True,
                                **options)

    def bake(self, *words: str, status: int | None = 0, **options: object) -> Baked:
        process = self.start(*words, **options)
        baked = Baked(*process.communicate())
        self.assertIn(process.returncode, (0, 1) if status is None else (status,), baked.log)
        return baked

    def outputs(self, out: str = "out") -> dict[Path, bytes]:
        return {file.relative_to(self.folder / out): file.read_bytes() for file in (self.folder / out).rglob("*.elf")}
