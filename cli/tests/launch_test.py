"""kiln launch, with programs that need no Vulkan driver."""
import json
import os
import pty
import signal
import subprocess
import sys

import program_test

KILN = os.environ["KILN"]
NEVER_RAN = "none of Kiln's code ran"
# Counts the signals that it gets, until it is terminated.
COUNTER = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, waited := {signal.SIGINT, signal.SIGHUP, signal.SIGTERM})
print("ready", flush=True)
count = 0
while signal.sigwait(waited) != signal.SIGTERM:
    count += 1
    print("got", flush=True)
sys.exit(40 + count)
"""


class Launch(program_test.InFolder):
    def environment_of(self, *options: str, **inherited: str) -> dict[str, str]:
        done = subprocess.run([KILN, "launch", *options, "--", "env", "-0"], cwd=self.folder, check=True, text=True,
                              capture_output=True, env={"PATH": os.environ["PATH"], **inherited})
        return dict(entry.split("=", 1) for entry in done.stdout.split("\0")[:-1])

    def test_words_and_streams_reach_the_program_unchanged(self) -> None:
        words = ["-O", "--help", "[a,b]", "", "--", "bake", "two words", "-flimit"]
        done = self.kiln("launch", "--", "sh", "-c", 'cat; printf "%s|" "$@"', "sh", *words, text="input|")
        self.assertEqual(done.stdout.decode().split("|"), ["input", *words, ""])
        self.assertIn(NEVER_RAN, done.stderr.decode())

    def test_the_program_inherits_no_setting_of_kilns(self) -> None:
        script = "ulimit -a; trap -p; grep SigBlk /proc/self/status; ls /proc/self/fd"
        lowered = ["bash", "-c", 'ulimit -S -n 200 && exec "$@"', "bash"]
        alone, launched = (subprocess.run([*lowered, *launcher, "bash", "-c", script], capture_output=True).stdout
                           for launcher in ([], [KILN, "launch", "--"]))
        self.assertEqual(launched.decode(), alone.decode())

    def test_it_ends_as_the_program_does(self) -> None:
        self.kiln("launch", "--", "sh", "-c", "exit 93", status=93)
        for number in signal.SIGSEGV, signal.SIGKILL, signal.SIGINT:
            done = self.kiln("launch", "--", "sh", "-c", f"ulimit -c 0; kill -{number} $$", status=-number)
            self.assertIn(NEVER_RAN, done.stderr.decode())
        self.assertIn(b"absent: error: cannot be started", self.kiln("launch", "--", "absent", status=127).stderr)
        self.kiln("launch", "--", "./store.comp", status=126)

    def test_signals_are_handed_on(self) -> None:
        with subprocess.Popen([KILN, "launch", "--", sys.executable, "-c", COUNTER], stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as process:
            for number in signal.SIGINT, signal.SIGHUP, signal.SIGTERM:
                process.stdout.readline()
                process.send_signal(number)
            self.assertIn(NEVER_RAN, process.communicate(timeout=60)[1])
        self.assertEqual(process.returncode, 42)

    def test_control_c_arrives_once(self) -> None:
        process, terminal = pty.fork()
        if process == 0:
            os.execv(KILN, [KILN, "launch", "--", sys.executable, "-c", COUNTER])
        with open(terminal, "rb") as lines:
            lines.readline()
            os.write(terminal, b"\x03")
            self.assertIn(b"got", lines.readline())
            os.kill(process, signal.SIGTERM)
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), 41)

    def test_the_summary_has_the_commonest_reasons(self) -> None:
        lines = [{"code": "kiln", "reason": reason} for reason in ("compiled", "baked", "baked")]
        lines += [{"code": "radv", "reason": f"reason {count}"} for count in range(1, 8) for _ in range(count)]
        self.write("lines", "".join(json.dumps(line) + "\n" for line in lines) + '{"code": "ki')
        self.write("my log", json.dumps(lines[0]) + "\n")
        done = self.kiln("launch", "--log", "my log", "--", "sh", "-c", 'cat lines >> "$KILN_LAYER_LOG"')
        self.assertEqual(self.read("my log"), self.read("lines"))
        self.assertEqual([" ".join(line.split()) for line in done.stderr.decode().splitlines()],
                         ["kiln: 3 of 31 pipelines got Kiln's code (1 compiled, 2 baked)",
                          "kiln: 28 kept the driver's code:", *(f"{count} reason {count}" for count in (7, 6, 5, 4, 3)),
                          "3 for other reasons", "kiln: damaged lines in the log: 1"])

    def test_the_environment_adds_to_the_users(self) -> None:
        folder = self.folder.resolve()
        given = self.environment_of("--capture", "new/capture", "--baked", "shaders", "--pipelines", "3f,80-bf",
                                    VK_INSTANCE_LAYERS="other", XDG_DATA_DIRS="/mine", VK_LAYER_PATH="/layers",
                                    PRESSURE_VESSEL_FILESYSTEMS_RO="/games")
        self.assertEqual(given["VK_INSTANCE_LAYERS"], "other:VK_LAYER_KILN_compiler")
        data, mine = given["XDG_DATA_DIRS"].split(":")
        self.assertEqual((mine, given["VK_LAYER_PATH"]), ("/mine", f"{data}/vulkan/explicit_layer.d:/layers"))
        self.assertEqual([given[f"KILN_LAYER_{name}"] for name in ("CAPTURE", "BAKED", "PIPELINES")],
                         [f"{folder}/new/capture", f"{folder}/shaders", "3f,80-bf"])
        self.assertEqual(given["PRESSURE_VESSEL_FILESYSTEMS_RO"], f"{folder}/shaders:/games")
        self.assertEqual(given["PRESSURE_VESSEL_FILESYSTEMS_RW"], f"{folder}/new/capture:{given['KILN_LAYER_LOG']}")
        self.assertFalse(os.path.exists(os.path.dirname(given["KILN_LAYER_LOG"])))
        self.assertTrue(self.environment_of()["XDG_DATA_DIRS"].endswith(":/usr/local/share:/usr/share"))

    def test_mistakes_show_before_the_program_starts(self) -> None:
        for options, status, cause in (("--baked absent", 1, "no folder"),
                                       ("--capture store.comp", 1, "cannot capture here"),
                                       ("--log store.comp/log", 1, "store.comp/log"),
                                       ("--log /dev/null", 2, "regular file"),
                                       ("--log store.comp", 2, "also in the program's command"),
                                       ("--pipelines 3f,", 2, "takes hashes"),
                                       ("--pipelines xyz", 2, "takes hashes"),
                                       ("--capure x", 2, "--capture")):
            with self.subTest(options):
                done = self.kiln("launch", *options.split(), "--", "cp", "store.comp", "ran", status=status)
                self.assertIn(cause, done.stderr.decode())
                self.assertFalse((self.folder / "ran").exists())
        self.assertIn("put -- before", self.kiln("launch", "vkcube", status=2).stderr.decode())
        self.assertIn("program is required", self.kiln("launch", "--", status=2).stderr.decode())
