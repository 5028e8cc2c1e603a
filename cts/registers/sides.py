"""The register values that Kiln and RADV give each pipeline of a folder of SPIR-V."""
import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from samples import FORMATS

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
TABLES = {"gfx90": "gfx9.json", "gfx103": "gfx103.json", "gfx11": "gfx11.json", "gfx12": "gfx12.json"}
MOVED_ON_RDNA4 = {("VGT_LS_HS_CONFIG", "HS_NUM_INPUT_CP"): ("VGT_PRIMITIVE_TYPE", "NUM_INPUT_CP"),
                  ("DB_EQAA", "PS_ITER_SAMPLES"): ("PA_SC_AA_CONFIG", "PS_ITER_SAMPLES")} | {
    (register, name): ("SPI_SHADER_GS_OUT_CONFIG_PS", name) for register, name in (
        ("SPI_VS_OUT_CONFIG", "VS_EXPORT_COUNT"), ("SPI_VS_OUT_CONFIG", "PRIM_EXPORT_COUNT"),
        ("SPI_VS_OUT_CONFIG", "NO_PC_EXPORT"), ("SPI_PS_IN_CONTROL", "NUM_INTERP"))}
WRITE = re.compile(r"[0-9a-f]{8} +(\w+) <- (?:.*\()?(0x[0-9a-f]+|\d+)\)?$")


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed: {(done.stdout + done.stderr)[-2000:]}")
    return done.stdout


class Table:
    """AMD's names for the registers of a chip and for their fields, from Mesa's JSON files."""

    def __init__(self, folder: Path, chip: str) -> None:
        file = next(file for prefix, file in TABLES.items() if chip.startswith(prefix))
        contents = json.loads((folder / file).read_text())
        self.names: dict[int, str] = {}
        self.masks: dict[str, dict[str, int]] = {}
        for register in contents["register_mappings"]:
            self.names[register["map"]["at"]] = register["name"]
            fields = contents["register_types"].get(register.get("type_ref"), {"fields": []})["fields"]
            masks = {part["name"]: (2 << part["bits"][1]) - (1 << part["bits"][0]) for part in fields}
            rest = 0xffffffff
            for mask in masks.values():
                rest &= ~mask
            self.masks[register["name"]] = masks | ({"OTHER_BITS" if masks else "VALUE": rest} if rest else {})

    def split(self, register: str, value: int) -> dict[str, int]:
        return {name: (value & mask) // (mask & -mask) for name, mask in self.masks[register].items()}


def stored_registers(elves: list[Path], table: Table) -> list[dict[str, int]]:
    """Those of each file, as LLVM reads them. They are named by their addresses, so that a wrong one shows."""
    maps = re.findall(r"\.registers:\n((?: +\d+: +\d+\n)+)", run("llvm-readelf-22", "--notes", *elves))
    return [{table.names[4 * int(number)]: int(value) for number, value in re.findall(r"(\d+): +(\d+)", rows)}
            for rows in maps]


def by_bare_name(registers: dict[str, int]) -> dict[str, int]:
    """`kiln inspect` leaves out the underscore before a number, and marks one register that has moved."""
    return {name.removesuffix("_UCONFIG").replace("_", ""): value for name, value in registers.items()}


@dataclass
class Side:
    table: Table
    registers: dict[str, int]
    stages: dict[str, dict[str, Any]]  # The compiler's own statistics, by hardware stage: "HS", "GS", "VS", "PS", "CS".
    preamble: dict[str, int] = field(default_factory=dict)  # What RADV sets once for a queue.
    disassemble: tuple[object, ...] = ()  # The command for Kiln's listing.
    per_sample: bool = False

    def get(self, register: str, name: str) -> int:
        """By the names before RDNA4."""
        if "SPI_SHADER_GS_OUT_CONFIG_PS" in self.table.masks:
            register, name = MOVED_ON_RDNA4.get((register, name), (register, name))
        return self.table.split(register, self.registers.get(register, self.preamble.get(register, 0)))[name]

    @cached_property
    def code(self) -> dict[str, str]:
        """Kiln's listing of each hardware stage."""
        parts = re.split(r"^_amdgpu_(\w\w)_main:", run(*self.disassemble), flags=re.M)
        return dict(zip(map(str.upper, parts[1::2]), parts[2::2]))


@dataclass
class Job:
    folder: Path
    chip: str
    wave: int
    state: dict[str, Any]


def kiln_side(build: Path, job: Job, table: Table, out: Path) -> dict[str, Side]:
    kiln = build / "bin/kiln"
    run(kiln, "bake", job.folder, "--prefer-spirv", "--no-validate", "--target", job.chip, "--wave", job.wave,
        "--state", json.dumps({"version": 1} | job.state), "-j1", "-o", out)
    sides = {}
    elves = sorted((out / job.chip).rglob("*.elf"))
    for elf, registers in zip(elves, stored_registers(elves, table), strict=True):
        metadata = json.loads(run(kiln, "inspect", elf))["amdpal.pipelines"][0]
        if by_bare_name(metadata[".registers"]) != by_bare_name(registers):
            sys.exit(f"{elf}: kiln inspect has other names than AMD's: {registers.keys() ^ metadata['.registers']}")
        stages = {name[1:].upper(): stage for name, stage in metadata[".hardware_stages"].items()}
        name = str(elf.relative_to(out / job.chip).with_suffix(""))
        sides[name] = Side(table, registers, stages, disassemble=(kiln, "disasm", elf),
                           per_sample=metadata[".kiln.per_sample"])
    return sides


def record(build: Path, job: Job) -> list[dict[str, Any]]:
    """The rows of kiln-pipeline-commands, each with the registers that RADV printed before it."""
    numbered = [target | {"format": FORMATS[target["format"]]} for target in job.state.get("color_targets", [])]
    state = job.state | ({"color_targets": numbered} if numbered else {})
    command = [str(ROOT / "bench/with-mesa"), job.chip, str(build / "bin/kiln-pipeline-commands"), str(job.folder),
               json.dumps(state)]
    waves = "cswave32,pswave32,gewave32" if job.wave == 32 else ""
    environment = os.environ | {"RADV_DEBUG": "dumpibs", "RADV_PERFTEST": waves, "AMD_COLOR": "0"}
    rows = []
    written: dict[str, dict[str, int]] = {"preamble": {}, "registers": {}}
    part = "preamble"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        for line in process.stdout or ():
            if " <- " in line:
                if found := WRITE.match(line):
                    written[part][found[1]] = int(found[2], 0)
            elif line.startswith("-") and " begin " in line:
                part = "registers" if "Main IB" in line else "preamble"
            elif line.startswith('{"pipeline"'):
                rows.append(json.loads(line) | written)
                written = {"preamble": {}, "registers": {}}
    failures = [f"{row['pipeline']}: {row.get('error', 'no register was printed')}"
                for row in rows if "error" in row or not row["registers"]]
    if process.returncode or failures:
        sys.exit(f"RADV failed on {job.folder} for {job.chip}: {', '.join(failures)}")
    return rows


@cache
def digest(*paths: Path) -> str:
    files = [file for path in paths for file in (sorted(path.rglob("*.spv")) if path.is_dir() else [path])]
    return hashlib.sha256(b"".join(file.name.encode() + file.read_bytes() for file in files)).hexdigest()


def hardware_stage(executable: str, registers: dict[str, int]) -> str:
    """From RADV's name for it, such as "vertex + geometry"."""
    for word, stage in (("compute", "CS"), ("fragment", "PS"), ("control", "HS"), ("copy", "VS"), ("geometry", "GS")):
        if word in executable:
            return stage
    return "VS" if "SPI_SHADER_PGM_RSRC1_VS" in registers else "GS"


def kept_rows(build: Path, job: Job) -> Path:
    """RADV takes most of the time, and its answers do not change with Kiln. So they are kept."""
    radv = next(CACHE.glob("kiln-peers/mesa-trixie-backports/usr/lib/*/libvulkan_radeon.so"))
    recorder = digest(build / "bin/kiln-pipeline-commands", ROOT / "bench/with-mesa", Path(__file__), radv)
    key = json.dumps([recorder, digest(job.folder), job.chip, job.wave, job.state])
    return CACHE / "kiln-registers" / f"{hashlib.sha256(key.encode()).hexdigest()}.json.gz"


def radv_side(build: Path, job: Job, table: Table) -> dict[str, Side]:
    kept = kept_rows(build, job)
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{os.getpid()}")
        partial.write_bytes(gzip.compress(json.dumps(record(build, job)).encode(), 1))
        partial.replace(kept)
    sides = {}
    for row in json.loads(gzip.decompress(kept.read_bytes())):
        stages = {hardware_stage(stage["name"], row["registers"]): stage for stage in row["executables"]}
        # RADV prints the words of other packets in the same way as registers.
        registers = {name: value for name, value in row["registers"].items() if name in table.masks}
        sides[row["pipeline"]] = Side(table, registers, stages, row["preamble"])
    return sides
