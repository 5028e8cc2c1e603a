"""Finds where the two sides of one pipeline differ, and which entry of the list explains that."""
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sides import Job, Side

# In the place of a field's name, for a register that only one side programs.
ONLY_KILN = "only_kiln"
ONLY_RADV = "only_radv"


@dataclass
class Finding:
    job: Job
    pipeline: str
    kiln: Side
    radv: Side
    register: str
    field: str
    ours: int  # The field's value; for a register of one side only, that side's whole value and 0 for the other.
    theirs: int

    @property
    def stage(self) -> str:
        """The hardware stage of one of the PGM_RSRC registers."""
        return "CS" if self.register.startswith("COMPUTE") else self.register[-2:]


@dataclass
class Difference:
    subject: str  # A regular expression for REGISTER.FIELD.
    reason: str
    holds: Callable[[Finding], bool]


def compare(job: Job, pipeline: str, kiln: Side, radv: Side) -> Iterator[Finding]:
    for register, value in kiln.registers.items():
        other = radv.registers.get(register, radv.preamble.get(register))
        if other is None:
            yield Finding(job, pipeline, kiln, radv, register, ONLY_KILN, value, 0)
        elif other != value:
            theirs = kiln.table.split(register, other)
            for name, ours in kiln.table.split(register, value).items():
                if ours != theirs[name]:
                    yield Finding(job, pipeline, kiln, radv, register, name, ours, theirs[name])
    for register, value in radv.registers.items():
        if register not in kiln.registers:
            yield Finding(job, pipeline, kiln, radv, register, ONLY_RADV, 0, value)


_CANDIDATES: dict[tuple[int, str], list[int]] = {}


def explain(finding: Finding, differences: list[Difference]) -> int | None:
    """The place of the first entry that covers the finding."""
    subject = f"{finding.register}.{finding.field}"
    key = (id(differences), subject)
    if key not in _CANDIDATES:
        _CANDIDATES[key] = [place for place, entry in enumerate(differences) if re.fullmatch(entry.subject, subject)]
    return next((place for place in _CANDIDATES[key] if differences[place].holds(finding)), None)
