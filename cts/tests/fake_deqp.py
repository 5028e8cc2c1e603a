#!/usr/bin/env python3
"""Stands in for deqp-vk: it has that program's options, output and log, and cases that end as their names say."""
import fnmatch
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

CASES = [f"dEQP-VK.{name}" for name in (
    "good.first", "good.second", "good.warns", "good.unsupported", "good.script",
    "bad.before", "bad.fails", "bad.after_failure", "bad.crashes", "bad.between", "bad.hangs", "bad.ends_run",
    "bad.last", "halt.first", "halt.interrupts", "halt.last", "lost.unnoticed", "lost.after",
    *(f"many.case_{n}" for n in range(400)))]
OPTIONS = dict(word.split("=", 1) for word in sys.argv[1:])


def run(name, log, has_failed):
    """Gives the case's line of result."""
    what = name.rsplit(".", 1)[1]
    log.write(f"\n#beginTestCaseResult {name}\n<Text>in {what}: 1 &lt; 2</Text>\n")
    log.flush()
    if what == "fails":
        print("kiln: the simulator's message", file=sys.stderr, flush=True)
        return "Fail (Got 1\nover two lines)"
    if what == "unnoticed":
        print("kiln: device lost: a rule was broken", file=sys.stderr, flush=True)
    if what == "script" and "LAYER_LINES" in os.environ:
        Path(os.environ["KILN_LAYER_LOG"]).write_text(os.environ["LAYER_LINES"])
    if what == "crashes":
        os.kill(os.getpid(), signal.SIGKILL)
    if what == "hangs":
        time.sleep(1000)
    if what == "interrupts" and "INTERRUPT" in os.environ:
        while "halt.first" not in Path(os.environ["INTERRUPT"]).read_text():
            time.sleep(0.01)
        os.killpg(os.getpgid(os.getppid()), signal.SIGINT)
        time.sleep(1000)
    if what == "script":
        subprocess.run([os.environ["KILN_CTS"], os.environ["SCRIPT"]], check=True, stdout=subprocess.DEVNULL)
    results = {"warns": "QualityWarning (Slow)", "unsupported": "NotSupported (No such feature)"}
    return "Fail (The device is lost)" if has_failed else results.get(what, "Pass (Pass)")


def main():
    if len(OPTIONS) < len(sys.argv[1:]):
        sys.exit("Command line option specified multiple times")
    if OPTIONS.get("--deqp-runmode") == "stdout-caselist":
        patterns = OPTIONS["--deqp-case"].split(",")
        print("Writing test log\nGROUP: dEQP-VK.good")
        for name in CASES:
            if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns):
                print("TEST:", name)
        return
    if OPTIONS.get("--deqp-vk-device-id", "1") != "1":
        sys.exit("FATAL ERROR: Invalid --deqp-vk-device-id")
    wanted = Path(OPTIONS["--deqp-caselist-file"]).read_text().split()
    has_failed = False
    with open(OPTIONS["--deqp-log-filename"], "w") as log, open(os.environ["STARTED"], "a", buffering=1) as started:
        for name in (name for name in CASES if name in wanted):
            started.write(name + "\n")
            print(f"\nTest case '{name}'..", flush=True)
            result = run(name, log, has_failed)
            has_failed = result.startswith("Fail")
            log.write("\n#endTestCaseResult\n")
            log.flush()
            print(" ", result, flush=True)
            if name.endswith("ends_run"):
                return


main()
