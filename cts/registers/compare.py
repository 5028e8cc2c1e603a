"""Compares every register field that Kiln and RADV program. docs/internals/registers.md says how."""
import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import samples
from differences import DIFFERENCES
from findings import compare, explain
from sides import ROOT, Job, Table, kiln_side, radv_side, run

FAMILIES = ("gfx900", "gfx1030", "gfx1100", "gfx1150", "gfx1201")
# The stub kernel driver knows no other chip of Kiln's.
SIBLINGS = ("gfx902", "gfx909", "gfx90c", "gfx1033", "gfx1035", "gfx1036", "gfx1102", "gfx1103")
EXAMPLES_SHOWN = 3


@dataclass
class Tally:
    pipelines: int = 0
    fields: int = 0
    explained: Counter[int] = field(default_factory=Counter)  # By place in DIFFERENCES.
    unexplained: dict[str, list[str]] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        self.pipelines += other.pipelines
        self.fields += other.fields
        self.explained += other.explained
        for subject, cases in other.unexplained.items():
            self.unexplained.setdefault(subject, []).extend(cases)


def check(build: Path, tables: Path, job: Job) -> Tally:
    table = Table(tables, job.chip)
    tally = Tally()
    with tempfile.TemporaryDirectory() as out:
        ours, theirs = kiln_side(build, job, table, Path(out)), radv_side(build, job, table)
        if not ours or ours.keys() != theirs.keys():
            sys.exit(f"{job.folder}: no pipeline, or only one side has {sorted(ours.keys() ^ theirs.keys())}")
        for name, kiln in ours.items():
            tally.pipelines += 1
            tally.fields += sum(len(table.masks[register]) for register in kiln.registers)
            for finding in compare(job, name, kiln, theirs[name]):
                if (place := explain(finding, DIFFERENCES)) is not None:
                    tally.explained[place] += 1
                    continue
                tally.unexplained.setdefault(f"{finding.register}.{finding.field}", []).append(
                    f"Kiln {finding.ours}, RADV {finding.theirs}: {job.folder.name}/{name} on {job.chip}, "
                    f"wave{job.wave}, {json.dumps(job.state)}")
    return tally


def write_samples(root: Path) -> None:
    """As SPIR-V. Most of their stages are the same, and each is compiled once."""
    modules: dict[tuple[str, str], bytes] = {}
    for group, pipelines in samples.GROUPS.items():
        (root / group).mkdir()
        for name, stages in pipelines.items():
            for stage, text in stages.items():
                spirv = root / group / f"{name}.{stage}.spv"
                if (stage, text) not in modules:
                    source = root / f"source.{stage}"
                    source.write_text(text)
                    run("glslangValidator", "-V", "--target-env", "vulkan1.3", source, "-o", spirv)
                    modules[stage, text] = spirv.read_bytes()
                spirv.write_bytes(modules[stage, text])


def jobs(args: argparse.Namespace, root: Path) -> Iterator[Job]:
    for chip in args.target or FAMILIES + SIBLINGS:
        if chip in FAMILIES and args.corpus:
            yield Job(args.corpus, chip, 64, {})
        for group, state in samples.RUNS:
            # Formats and topologies are the same throughout a family; the workarounds for blending need not be.
            if chip in FAMILIES or state in ({}, samples.targets(blend=True)):
                yield Job(root / group, chip, 64, state)
            if chip in FAMILIES[1:] and not state:
                yield Job(root / group, chip, 32, state)


def report(tally: Tally, is_whole: bool, verbose: bool) -> bool:
    for place, count in sorted(tally.explained.items()) if verbose else ():
        print(f"{count:7} {DIFFERENCES[place].subject}: {DIFFERENCES[place].reason}")
    for subject, cases in sorted(tally.unexplained.items()):
        print(f"unexplained: {subject}, {len(cases)} times")
        for case in cases if verbose else cases[:EXAMPLES_SHOWN]:
            print(f"    {case}")
    stale = [entry for place, entry in enumerate(DIFFERENCES) if is_whole and not tally.explained[place]]
    for entry in stale:
        print(f"listed, but does not occur: {entry.subject}: {entry.reason}")
    print(f"{tally.pipelines} pipelines, {tally.fields} fields: {tally.explained.total()} findings are explained by "
          f"{len(tally.explained)} entries, and {sum(map(len, tally.unexplained.values()))} are not")
    return not tally.unexplained and not stale


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare-registers", description=__doc__)
    parser.add_argument("tables", type=Path,
                        help="a folder with Mesa's gfx9.json, gfx103.json, gfx11.json and gfx12.json")
    parser.add_argument("corpus", type=Path, nargs="?", help="a folder of SPIR-V pipelines, besides the samples")
    parser.add_argument("--target", action="append", choices=FAMILIES + SIBLINGS, help="only this chip")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    parser.add_argument("-v", "--verbose", action="store_true", help="count each entry, and print every finding")
    args = parser.parse_args()

    run(ROOT / "bench/with-mesa", "lavapipe", "true")  # Unpacks Mesa, the first time.
    tally = Tally()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(args.jobs) as pool:
        write_samples(Path(folder))
        for part in pool.map(partial(check, args.build, args.tables), jobs(args, Path(folder))):
            tally.add(part)
    return 0 if report(tally, args.corpus is not None and not args.target, args.verbose) else 1


if __name__ == "__main__":
    sys.exit(main())
