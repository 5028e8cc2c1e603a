"""`kiln-cts --deqp` of the build folder KILN_BUILD, on a stand-in for deqp-vk."""
import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

PROGRAMS = Path(os.environ["KILN_BUILD"], "bin")
FAKE = Path(__file__).resolve().with_name("fake_deqp.py")
SPECIALIZED = """#!amber
SHADER compute s GLSL
#version 450
layout(constant_id = 3) const uint value = 1;
layout(binding = 5) buffer Data { uint data; };
void main() { data = value; }
END
BUFFER data DATA_TYPE uint32 DATA 0 END
PIPELINE compute p
  ATTACH s SPECIALIZE 3 AS uint32 305419896
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 5
END
RUN p 1 1 1
EXPECT data IDX 0 EQ 305419896
"""


class Deqp(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln's deqp ")))
        self.started = self.folder / "started.txt"
        self.environment = os.environ | {"STARTED": str(self.started), "KILN_CTS": str(PROGRAMS / "kiln-cts"),
                                         "SCRIPT": self.write("script.amber", SPECIALIZED)}

    def write(self, name, text, encoding="utf-8"):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode(encoding))
        return name

    def run_program(self, *words, status=0, **variables):
        done = subprocess.run(words, env=self.environment | variables, cwd=self.folder, text=True,
                              capture_output=True, start_new_session=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def cts(self, *words, **options):
        return self.run_program(PROGRAMS / "kiln-cts", "--deqp", FAKE, *words, **options)

    def names(self, *words):
        return [name.removeprefix("dEQP-VK.") for name in self.cts("--names", *words).split()]

    def test_selects_cases_groups_and_patterns_in_the_programs_order(self):
        self.assertEqual(self.names("dEQP-VK.halt", "*.good.*s", "good.first", "many.case_1"),
                         ["good.first", "good.warns", "halt.first", "halt.interrupts", "halt.last", "many.case_1"])
        self.assertIn("has no case that matches dEQP-VK.goo\n", self.cts("goo", status=1))

    def test_reads_lists_of_lists_as_windows_saves_them(self):
        self.write("lists/many.txt", "".join(f"dEQP-VK.many.case_{n}\r\n" for n in range(300)), "utf-16")
        self.write("all.txt", "# Two kinds.\r\nlists/many.txt\r\n\r\nGROUP: dEQP-VK.bad\r\nTEST: dEQP-VK.bad.last \r\n",
                   "utf-8-sig")
        self.assertEqual(self.names("--list", "all.txt"), ["bad.last"] + [f"many.case_{n}" for n in range(300)])
        self.assertIn("includes itself", self.cts("--list", self.write("loop.txt", "loop.txt"), status=1))

    def test_a_listed_case_that_the_program_lacks_fails(self):
        output = self.cts("--list", self.write("list.txt", "good.first\ngood.newer\n"), status=1)
        self.assertIn("FAIL dEQP-VK.good.newer\n    this deqp-vk has no such case", output)
        self.assertIn("1 passed, 1 failed", output)

    def test_a_fraction_depends_on_the_name_and_the_seed_alone(self):
        tenth = self.names("many", "--fraction", "10")
        self.assertTrue(20 < len(tenth) < 60, len(tenth))
        self.assertEqual(self.names("many.case_1*", "--fraction", "10"), [n for n in tenth if "case_1" in n])
        self.assertNotEqual(self.names("many", "--fraction", "10", "--seed", "1"), tenth)
        for shard in range(3):
            self.assertEqual(self.names("many", "--fraction", "10", "--shard", f"{shard + 1}/3"), tenth[shard::3])
        self.assertIn("I from 1 to N", self.cts("many", "--shard", "0/3", status=2))

    def test_failures_crashes_and_hangs_lose_no_other_case(self):
        output = self.cts("bad", "many", "--timeout", "2", "-j2", "--json", "out.json", "--junit", "out.xml",
                          "--write-failures", "failed.txt", status=1)
        self.assertIn("405 passed, 3 failed, 0 skipped", output)
        self.assertRegex(output, r"\nbad +5 +3 +0 ")
        lines = map(json.loads, (self.folder / "out.json").read_text().splitlines())
        messages = {line["case"]: line["message"] for line in lines}
        self.assertEqual(messages["dEQP-VK.bad.fails"],
                         "Fail (Got 1\nlog: in fails: 1 < 2\nkiln: the simulator's message\n")
        self.assertEqual(messages["dEQP-VK.bad.crashes"], "crashed: Killed\nlog: in crashes: 1 < 2\n")
        self.assertEqual(messages["dEQP-VK.bad.hangs"], "timed out after 2 s\nlog: in hangs: 1 < 2\n")
        self.assertEqual(self.names("--list", "failed.txt"), ["bad.fails", "bad.crashes", "bad.hangs"])
        failed = ElementTree.parse(self.folder / "out.xml").findall("testcase[failure]")
        self.assertEqual([(case.get("classname"), case.get("name")) for case in failed],
                         [("dEQP-VK.bad", name) for name in ("fails", "crashes", "hangs")])

    def test_a_warning_passes_and_what_is_not_supported_does_not(self):
        output = self.cts("good.warns", "good.unsupported")
        self.assertIn("QualityWarning (Slow)", output)
        self.assertIn("1  NotSupported (No such feature)", output)
        self.assertIn("1 passed, 0 failed, 1 skipped", output)
        self.cts("good.unsupported", "--fail-skips", status=1)

    def test_the_baseline_holds_both_ways_and_by_kind(self):
        def run(baseline, status):
            return self.cts("bad", "--skips", self.write("skips.txt", "# Slow.\n\\.h\\w+s$\n"),
                            "--baseline", self.write("fails.txt", baseline), status=status)
        known = "# The cause.\ndEQP-VK.bad.fails,Fail\n\ndEQP-VK.bad.crashes,Crash,0.5\ndEQP-VK.bad.hangs,Timeout\n"
        output = run(known + "dEQP-VK.bad.last,Pass\n", 0)
        self.assertIn("KNOWN dEQP-VK.bad.fails: Fail: The cause.\nKNOWN dEQP-VK.bad.crashes: Crash\n", output)
        self.assertIn("1  skipped by skips.txt:2", output)
        self.assertIn("listed as failing in another way", run(known.replace("Crash", "Fail"), 1))
        self.assertIn("UNEXPECTED dEQP-VK.bad.last", run(known + "dEQP-VK.bad.last,Fail\n", 1))
        self.assertIn("fails.txt:1: expected NAME,STATUS", run("dEQP-VK.bad.fails\n", 1))
        self.assertIn("x.txt:2: this is no regular", self.cts("bad", "--skips", self.write("x.txt", "\n("), status=1))

    def test_an_interrupted_run_resumes_and_a_changed_one_does_not(self):
        words = ("bad.fails", "halt", "-j1", "--resume", "run.jsonl")
        self.cts(*words, status=-2, INTERRUPT="run.jsonl")
        with open(self.folder / "run.jsonl", "a") as journal:
            journal.write('{"case":"dEQP-VK.halt.last","verd')
        self.started.unlink()
        for _ in range(2):
            output = self.cts(*words, status=1)
            self.assertIn("the simulator's message", output)
            self.assertIn("3 passed, 1 failed", output)
            self.assertEqual(self.started.read_text().split(), ["dEQP-VK.halt.interrupts", "dEQP-VK.halt.last"])
        self.assertIn("KILN_OPTIONS has changed", self.cts(*words, status=1, KILN_OPTIONS="-O0"))
        self.assertIn("not a file that --resume wrote", self.cts("halt", "--resume", "script.amber", status=1))
        self.assertEqual((self.folder / "script.amber").read_text(), SPECIALIZED)

    def test_a_failure_gives_the_command_that_runs_it_again(self):
        again = re.search("again: (.*)", self.cts("bad.fails", status=1, KILN_OPTIONS="-O0 --wave 32"))[1]
        self.assertTrue(again.startswith("KILN_OPTIONS='-O0 --wave 32' "), again)
        self.assertIn("no pipeline reached Kiln", self.run_program("sh", "-c", again, status=1))
        self.assertIn("in fails", (self.folder / "kept/dEQP-VK.bad.fails/log.qpa").read_text())

    def test_kept_shaders_compile_to_the_code_that_ran(self):
        (self.folder / "ran").mkdir()
        output = self.cts("good.script", "--keep-shaders", self.folder / "kept", KILN_DUMP_ELF="ran",
                          KILN_OPTIONS="--target gfx1100 --force-spill --wave=64")
        command = shlex.split(re.search("kiln (compile .*)", output)[1])
        listing = self.run_program(PROGRAMS / "kiln", *command)
        self.assertIn("0x12345678", listing)
        self.assertEqual(listing, self.run_program(PROGRAMS / "kiln", "disasm", *(self.folder / "ran").iterdir()))

    def test_a_pass_does_not_count_if_the_simulator_stopped(self):
        output = self.cts("lost", status=1)
        self.assertRegex(output, r"FAIL dEQP-VK.lost.unnoticed\n(    .*\n)*    kiln: device lost: a rule")
        self.assertIn("1 passed, 1 failed", output)

    def test_the_users_options_replace_the_defaults(self):
        self.cts("good.first", "--deqp-option=--deqp-log-images=enable", "--deqp-option=--deqp-archive-dir=.")

    def test_a_program_that_cannot_start_ends_the_run_and_leaves_no_result(self):
        output = self.cts("many", "--deqp-option=--deqp-vk-device-id=2", "--resume", "run.jsonl", status=1)
        self.assertEqual(output.count("Invalid --deqp-vk-device-id"), 1)
        self.assertNotIn("many", (self.folder / "run.jsonl").read_text())

    def test_outputs_are_checked_before_the_run(self):
        listed = self.write("list.txt", "good.first\nbad.fails\n")
        known = self.write("known.txt", "# None.\n")
        (self.folder / "link").symlink_to(listed)
        for words, cause in ((("--junit", "no/out.xml"), "cannot write no/out.xml"),
                             (("--json", "."), "cannot write ."),
                             (("--junit", "link"), "--junit would replace the file of --list"),
                             (("--baseline", known, "--write-failures", known), "the file of --known-failures"),
                             (("--resume", "run", "--json", "./run"), "--json would replace the file of --resume")):
            self.assertIn(cause, self.cts("--list", listed, *words, status=1))
        self.assertIn("the file of a case",
                      self.run_program(PROGRAMS / "kiln-cts", ".", "--json", "script.amber", status=1))
        self.assertFalse(self.started.exists())
        self.cts("--list", listed, "--write-failures", listed, "--keep-shaders", "kept", "--junit", "kept/out.xml",
                 status=1)
        self.assertEqual(self.names("--list", listed), ["bad.fails"])

    def test_says_how_much_of_the_code_under_the_layer_was_kilns(self):
        lines = '{"code": "kiln", "reason": "compiled"}\n' + 2 * '{"code": "radv", "reason": "multiview"}\n'
        self.assertIn("Kiln's code to 1 of 3 pipelines.\n       2  kept RADV's: multiview\n",
                      self.cts("good.script", LAYER_LINES=lines))
        self.assertNotIn("The layer", self.cts("good.first"))

    def test_the_command_that_runs_a_case_again_keeps_radv(self):
        launcher = [str(FAKE.parents[2] / "scripts/with-radv"), "--mesa", "25", "gfx1100"]
        output = self.run_program(*launcher, PROGRAMS / "kiln-cts", "--driver", "system", "--deqp", FAKE, "bad.fails",
                                  status=1)
        self.assertEqual(shlex.split(re.search("again: (.*)", output)[1])[:5], [*launcher, str(PROGRAMS / "kiln-cts")])

    def test_names_a_wrong_program(self):
        self.assertIn("takes the path of", self.run_program(PROGRAMS / "kiln-cts", "--deqp", ".", "x", status=1))
        self.assertIn("did not list its cases",
                      self.run_program(PROGRAMS / "kiln-cts", "--deqp", "/bin/false", "x", status=1))
