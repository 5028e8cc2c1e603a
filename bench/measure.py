"""What the speed benchmarks share: running a program and counting what it used."""
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Usage:
    output: str
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int  # Never below this script's own.
    touched_bytes: int


def measure(*command: object, cwd: object = None, statuses: tuple[int, ...] = (0,)) -> Usage:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, cwd=str(cwd or "."))
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            sys.exit(f"{command[0]} ended with {process.returncode}: {(output.read() + errors.read())[-2000:]}")
        return Usage(output.read(), seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024,
                     used.ru_minflt * os.sysconf("SC_PAGE_SIZE"))
