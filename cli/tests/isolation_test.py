"""A shader that crashes, stalls or bloats a compiler fails alone, and the rest of the bake is written."""
import json
import os
import select
import signal
import struct
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from limits_test import assembly, chain, glsl
from project import Project

GOOD = 200
MACROS = glsl("d[0] = M40 1;", chain("#define M0 1 +", "#define M{n} M{m} M{m}", 40))
STRUCTURES = glsl("S40 s;", chain("struct S0 { uint a; };", "struct S{n} {{ S{m} a, b; }};", 40))
ARRAYS = glsl("", chain(
    "struct S0 { vec4 a; }; const S0 s0 = S0(vec4(1));",
    "struct S{n} {{ S{m} a[2]; }}; const S{n} s{n} = S{n}(S{m}[](s{m}, s{m}));", 30))
DEEP = glsl("uint x = d[0]; d[1] = M21 x;", chain("#define M0 x +", "#define M{n} M{m} M{m}", 21))
MANY_ATOMICS = assembly("%all = OpFunctionCall %void %f16", chain(
    """%two = OpConstant %uint 2\n%none = OpConstant %uint 0
    %pointer = OpTypePointer Workgroup %uint\n%sum = OpVariable %pointer Workgroup
    %f0 = OpFunction %void None %function\n%l0 = OpLabel
    %x = OpAtomicIAdd %uint %sum %two %none %two\n%y = OpAtomicIAdd %uint %sum %two %none %x
    %z = OpAtomicIAdd %uint %sum %two %none %y\nOpReturn\nOpFunctionEnd""",
    """%f{n} = OpFunction %void None %function\n%l{n} = OpLabel
    %a{n} = OpFunctionCall %void %f{m}\n%b{n} = OpFunctionCall %void %f{m}\nOpReturn\nOpFunctionEnd""", 16))


def children(process: int) -> list[int]:
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(file.read_text().rpartition(")")[2].split()[1]) == process:
                found.append(int(file.parent.name))
        except OSError:
            continue
    return found


def cpu_seconds(process: int) -> float:
    times = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, times)) / os.sysconf("SC_CLK_TCK")


class Isolation(Project):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ))

    def fill(self, count: int) -> None:
        for number in range(count):
            self.write(f"in/good{number}.comp", glsl(f"d[i] = {number};"))

    def errors(self, good: int, out: str = "out") -> dict[str, str]:
        """By pipeline, after a check that the good ones have their files and statistics."""
        rows = [json.loads(line) for line in self.read("stats").splitlines()]
        self.assertEqual(sum("executables" in row for row in rows), good)
        self.assertEqual(len(self.outputs(out)), good)
        return {row["pipeline"]: row["error"] for row in rows if "error" in row}

    def error_among_others(self, text: str) -> str:
        self.fill(3)
        self.write("in/bad.comp", text)
        self.bake("-j1", "--stats", "stats", source="in", status=1)
        return self.errors(3)["bad"]

    def launch(self, *words: str) -> subprocess.Popen[str]:
        process = self.enterContext(self.start("-j1", "-q", "--stats", "stats", *words, source="in"))
        self.addCleanup(process.kill)
        return process

    def compiler_of(self, process: subprocess.Popen[str], is_ready: Callable[[int], object]) -> int:
        """The process that does the work, which is the child of a child."""
        while process.poll() is None:
            for keeper in children(process.pid):
                for compiler in filter(is_ready, children(keeper)):
                    return compiler
            time.sleep(0.02)
        self.fail("the bake has ended")

    def stalled_bake(self) -> tuple[subprocess.Popen[str], int]:
        os.environ["KILN_FRONT_END_SECONDS"] = "0"
        self.fill(3)
        self.write("in/bad.comp", glsl("M40", chain("#define M0", "#define M{n} M{m} M{m}", 40)))
        process = self.launch()
        return process, self.compiler_of(process, lambda compiler: cpu_seconds(compiler) > 0.2)

    def test_time(self) -> None:
        os.environ.update(KILN_FRONT_END_SECONDS="1", KILN_FRONT_END_MIB="0")
        self.fill(GOOD)
        self.write("in/macros.comp", MACROS)
        self.write("in/structures.comp", STRUCTURES)
        for threads in "-j1", "-j3":
            log = self.bake(threads, "--stats", "stats", source="in", out=threads[1:], status=1).log
            errors = self.errors(GOOD, threads[1:])
            self.assertEqual(list(errors), ["macros", "structures"])
            for name, error in errors.items():
                self.assertRegex(error, f"^in/{name}.comp: error: .* glslang more than the limit of 1 s")
                self.assertIn(error, log)
        self.assertEqual(self.outputs("j1"), self.outputs("j3"))

    def test_memory(self) -> None:
        os.environ["KILN_FRONT_END_MIB"] = "100"
        for text in MACROS, ARRAYS:
            self.assertRegex(self.error_among_others(text), "^in/bad.comp: error: .* limit of 100 MiB")

    def test_stack(self) -> None:
        os.environ.update(KILN_FRONT_END_SECONDS="0", KILN_FRONT_END_MIB="0")
        self.assertRegex(self.error_among_others(DEEP), "^in/bad.comp: error: glslang (ran out of stack|crashed)")

    def test_the_assembler_and_the_validator_have_limits_too(self) -> None:
        os.environ["KILN_FRONT_END_MIB"] = "1"
        body = chain("%v0 = OpUndef %uint", "%v{n} = OpIAdd %uint %v{m} %v{m}", 200_000)
        self.write("big.spvasm", assembly(body))
        subprocess.run(["spirv-as", "big.spvasm", "-o", "big.spv"], cwd=self.folder, check=True)
        for name in "big.spvasm", "big.spv":
            log = self.kiln("compile", name, "-o", "out", "--stats", "stats", status=1).stderr.decode()
            self.assertRegex(log, f"^{name}: error: .* SPIRV-Tools more than the limit of 1 MiB")
            self.assertIn(b"limit of 1 MiB", self.read("stats"))

    def test_permutations_and_pages(self) -> None:
        os.environ["KILN_FRONT_END_MIB"] = "100"
        self.write("bad.comp", MACROS)
        self.manifest(self.pipeline("good"),
                      {"name": "bad", "stages": ["bad.comp"], "matrix": {"defines": {"UNUSED": list(range(500))}}})
        self.assertEqual(self.bake(status=1).counts, {"compiled": 1, "failed": 500})
        self.kiln("analyze", "m.json", "-o", "all.html", status=1)
        self.assertIn(b"limit of 100 MiB", self.read("all.html"))
        self.assertTrue((self.folder / "all.pages/gfx1030/good.html").exists())

    def test_includes_count_towards_the_limits(self) -> None:
        self.write("first/value.glsl", "// A table.\n" * 50_000)
        size = len(self.read("first/value.glsl")) + len(ARRAYS) + 100
        self.write("bad.comp", ARRAYS.replace("#define i", '#include "first/value.glsl"\n' * 3 + "#define i"))
        log = self.kiln("compile", "bad.comp", "-o", "out", status=1).stderr.decode()
        self.assertIn(f"limit of {1024 + size // 2000} MiB", log)

    def test_a_large_table_in_an_include(self) -> None:
        count = 57_344
        self.write("table.glsl", f"const float kTable[{count}] = {{{', '.join(f'{n}.5' for n in range(count))}}};")
        self.write("table.comp", glsl("d[i] = floatBitsToUint(kTable[d[i]]);", '#include "table.glsl"'))
        elf = self.kiln("compile", "table.comp", "-o", "-").stdout
        self.assertIn(struct.pack(f"<{count}f", *(n + 0.5 for n in range(count))), elf)

    def test_a_large_table_that_is_read_in_many_places(self) -> None:
        words = [n * 2654435761 % 2**32 for n in range(8192)]
        table = f"const uint kTable[] = {{{', '.join(f'{word}u' for word in words)}}};"
        self.write("table.comp", glsl("d[i] = kTable[d[i] & 8191];" * 8, table))
        elf = self.kiln("compile", "table.comp", "-o", "-").stdout
        self.assertEqual(elf.count(struct.pack("<8192I", *words)), 1)
        self.assertLess(len(elf), 40_000)

    def test_a_crash_of_the_front_end(self) -> None:
        process, compiler = self.stalled_bake()
        os.kill(compiler, signal.SIGSEGV)
        self.assertIn("in/bad.comp: error: glslang crashed", process.communicate()[1])
        self.assertEqual((process.returncode, list(self.errors(3))), (1, ["bad"]))

    def test_a_mistake_that_has_crashed_glslang(self) -> None:
        self.assertRegex(self.error_among_others(glsl("atomicMax(d[0] + 1u, 3u);")), r"^in/bad.comp(:\d+)?: error: ")

    def test_a_crash_of_the_back_end(self) -> None:
        self.fill(3)
        self.write("in/bad.comp", glsl("d[d[i]] += d[i + 1];" * 500))
        # The largest goes first, and cannot end while its dumps, which overfill the pipe, go unread.
        process = self.launch("--dump-ir", "all")
        os.kill(self.compiler_of(process, lambda _: select.select([process.stderr], [], [], 0)[0]), signal.SIGSEGV)
        process.communicate()
        self.assertEqual(process.returncode, 70)
        self.assertEqual(self.errors(3), {"bad": "in/bad.comp: internal error: Kiln crashed"})

    def test_a_crash_among_pipelines_that_compile_together(self) -> None:
        # As SPIR-V, so that all the time of the subprocess is the back end's.
        sources = {f"good{number}": assembly(declarations=f"%c = OpConstant %uint {number}") for number in range(3)}
        for name, text in (sources | {"bad": MANY_ATOMICS}).items():
            self.write(f"in/{name}.comp.spv", "")
            subprocess.run(["spirv-as", "-", "-o", f"in/{name}.comp.spv"], cwd=self.folder, input=text.encode(),
                           check=True)
        process = self.launch("--no-validate")
        crashed: list[int] = []
        for _ in "in its batch", "alone":
            crashed.append(self.compiler_of(process, lambda each: each not in crashed and cpu_seconds(each) > 0.05))
            os.kill(crashed[-1], signal.SIGSEGV)
        process.communicate()
        self.assertEqual(process.returncode, 70)
        self.assertEqual(self.errors(3), {"bad": "in/bad.comp.spv: internal error: Kiln crashed"})

    def test_a_refusal_among_pipelines_that_compile_together(self) -> None:
        error = self.error_among_others(glsl("float big[5000000]; big[d[0]] = 1.0; d[1] = uint(big[d[2]]);"))
        self.assertRegex(error, "^in/bad.comp: error: .*a private array is longer than the limit")
        for number in range(3):
            alone = self.kiln("compile", f"in/good{number}.comp", "-o", "-").stdout
            self.assertEqual(self.read(f"out/gfx1030/good{number}.elf"), alone)

    def test_a_killed_bake_leaves_no_process(self) -> None:
        process, _ = self.stalled_bake()
        process.kill()
        process.communicate(timeout=300)  # Any of its processes would hold the pipes open.
