"""Each expression runs twice on the simulator: as glslang folds it, and with operands that are unknown until then.

An unpatched glslang cannot pass the first run. With one, the test is that configuring was right to say so.
"""
import itertools
import os
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

FOLDS_RIGHT = os.environ["KILN_GLSLANG_FOLDS_RIGHT"] == "ON"

FOLDED = "(x)"
AT_RUN_TIME = "(zero == 0 ? (x) : (x) + (x) + (x))"

SCRIPT = """#!amber
SHADER compute shader GLSL
#version {version}
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Results {{ int zero; int results[]; }};
const float kNaN = 0.0 / 0.0;
const float kTenth = 0.1;
#define V(x) {operand}
void main() {{
{statements}
}}
END
BUFFER results DATA_TYPE int32 SIZE {size} FILL 0
PIPELINE compute pipeline
  ATTACH shader
  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT results IDX 4 EQ {expected}
"""

# V() marks the operands. The values follow from the language's rules and IEEE 754.
KNOWN = {
    "abs(V(int16_t(-5)))": 5,
    "abs(V(int8_t(-5)))": 5,
    "abs(V(-5000000000l)) / 1000l": 5000000,
    "sign(V(int8_t(-5)))": -1,
    "sign(V(int16_t(-256)))": -1,
    "sign(V(4294967296l))": 1,
    "sign(V(-5l)) >> 32": -1,
    "V(5000000000l) % V(4294967296l)": 705032704,
    "V(5000000000ul) % V(4294967296ul) >> 4": 44064544,
    "mat2[1][2](mat2[2](mat2(1, 2, 3, 4), mat2(V(5), 6, 7, 8)))[0][1][0][0]": 5,
    "mat2x3[1][2](mat2x3[2](mat2x3(1), mat2x3(V(7))))[0][1][1][1]": 7,
    "float(V(16777217))": 16777216,
    "V(16777217.0)": 16777216,
    "V(16777217) == V(16777216.0)": 1,
    "float(V(16777217.0lf))": 16777216,
    "uint64_t(float(V(0x4000004000000001l))) >> 39": 0x800001,
    "float16_t(V(2049.0))": 2048,
    "float16_t(V(2051))": 2052,
    "float16BitsToInt16(float16_t(V(0.3)))": 0x34cd,
    "float16BitsToInt16(float16_t(V(0.0000001)))": 2,
    "float16BitsToInt16(float16_t(V(65519.0)))": 0x7bff,
    "float16BitsToInt16(float16_t(V(65520.0)))": 0x7c00,
    "float16BitsToInt16(V(300.0hf) * V(301.0hf))": 0x7c00,
    "V(2048.0hf) + V(1.5hf)": 2050,
    "float(float16_t(V(0.1))) * 16384.0 == 1638.0": 1,
    "double(V(kTenth)) * 1e10lf": 1000000014,
    "double(V(0.1f)) * 1e10lf": 1000000014,
    "V(0.1) + V(0.2) == 0.3": 1,
    "floor(V(0.29) * V(100.0))": 29,
    "floatBitsToInt(V(1.0) / V(-0.0)) >> 23": -1,
    "V(kNaN) <= V(1.0)": 0,
    "V(kNaN) >= V(1.0)": 0,
    "lessThanEqual(vec2(V(kNaN)), vec2(1.0)).x": 0,
    "greaterThanEqual(vec2(V(kNaN)), vec2(1.0)).x": 0,
    "max(V(kNaN), 2.0)": 2,
    "min(V(kNaN), 2.0)": 2,
    "clamp(V(kNaN), 2.0, 3.0)": 2,
    "round(V(2.5))": 2,
    "round(V(0.49999999999999994lf))": 0,
    "uint64_t(roundEven(V(4503599627370497.0lf))) & 3ul": 1,
    "uint(V(4294967295.0)) >> 1": 0x7fffffff,
    "V(3e9)": 0x7fffffff,
}
KNOWN_IN_ES = {"floatBitsToInt(V(3.402823466e38))": 0x7f7fffff}

INTEGERS = [f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)]
FLOAT_TOLERANCES = {"f16": 0.02, "f32": 1e-4, "f64": 1e-6}

INTEGER_FORMS = ("A + B", "A - B", "A * B", "A / P", "P % Q", "A & B", "A | B", "A ^ B", "~A", "-A", "A << S", "A >> S",
                 "min(A, B)", "max(A, B)", "clamp(A, S, P)", "lessThan(A, B)", "lessThanEqual(A, B)",
                 "greaterThan(A, B)", "greaterThanEqual(A, B)", "equal(A, B)", "notEqual(A, B)", "A.x < B.x",
                 "A.y >= B.y", "A == B", "A.wzyx * B.x")
SIGNED_FORMS = ("abs(A)", "sign(A)", "abs(B)", "sign(B)")
FLOAT_FORMS = ("A + B", "A - B", "A * B", "A / B", "-A", "abs(A)", "sign(A)", "floor(A)", "ceil(A)", "trunc(A)",
               "round(A)", "roundEven(A)", "fract(A)", "mod(A, B)", "min(A, B)", "max(A, B.x)", "clamp(A, -P, P)",
               "mix(A, B, P)", "mix(A, B, lessThan(A, B))", "step(A, B)", "smoothstep(-P, P, A)", "sqrt(P)",
               "inversesqrt(P)", "length(A)", "distance(A, B)", "dot(A, B)", "normalize(A)", "cross(A.xyz, B.xyz).xyzx",
               "faceforward(A, B, P)", "reflect(A, P)", "refract(normalize(A), normalize(P), P.x)",
               "outerProduct(A, B)[2]", "outerProduct(A, B) * P", "P * outerProduct(A, B)",
               "(outerProduct(A, B.xy) * outerProduct(P.xy, A.xyz))[2]",
               "matrixCompMult(outerProduct(A, B), outerProduct(P, P))[1]")
NARROW_FLOAT_FORMS = ("radians(A)", "degrees(A)", "sin(A)", "cos(A)", "tan(P)", "asin(P)", "acos(P)", "atan(A)",
                      "atan(A, B)", "exp(A)", "exp2(A)", "log(P)", "log2(P)", "pow(P, B)")


def filled(form: str, vectors: dict[str, str], wrapper: str) -> str:
    """The form with each of its capital letters that stands alone replaced by a vector."""
    padded = f" {form} "
    return "".join(f"{wrapper}({vectors[letter]})" if letter in vectors and not before.isalpha() else letter
                   for before, letter in zip(padded, padded[1:]))


def integer_comparisons() -> Iterator[str]:
    for kind in INTEGERS:
        top = 1 << int(kind[1:]) - 1
        middle = 1 << int(kind[1:]) // 2
        lanes = {"A": (-5, middle, top - 1, -top + 1), "B": (3, -middle, top - 1, -1), "S": (0, 1, 3, 7),
                 "P": (7, middle + 9, top - 1, 100), "Q": (2, middle, middle * 2, 101)}
        vectors = {name: f"{kind}vec4({', '.join(f'{n}l' for n in values)})" for name, values in lanes.items()}
        for form in INTEGER_FORMS + (SIGNED_FORMS if kind[0] == "i" else ()):
            yield f"({filled(form, vectors, '')}) == ({filled(form, vectors, 'V')})"


def float_comparisons() -> Iterator[str]:
    for kind, tolerance in FLOAT_TOLERANCES.items():
        lanes = {"A": "-2.5, 0.5, 1.5, -0.25", "B": "0.75, -2, 1.25, 3", "P": "0.5, 0.25, 0.875, 0.125"}
        vectors = {name: f"{kind}vec4({values})" for name, values in lanes.items()}
        for form in FLOAT_FORMS + (NARROW_FLOAT_FORMS if kind != "f64" else ()):
            folded, computed = (f"vec4({filled(form, vectors, wrapper)})" for wrapper in ("", "V"))
            yield f"distance({folded}, {computed}) <= {tolerance} * length({folded})"


def conversion_comparisons() -> Iterator[str]:
    for source, result in itertools.permutations([*INTEGERS, *FLOAT_TOLERANCES], 2):
        if source in INTEGERS:
            lanes = "-3, 2051, 16777219, 0x123456789abcdefl"
        else:
            lanes = "0.75, 1.5, 100.875, 127.25" if result in INTEGERS else "0.3lf, -2051.0, 1e-7, 1e6"
        vector = f"{source}vec4({lanes})"
        yield f"{result}vec4({vector}) == {result}vec4(V({vector}))"


class Folding(unittest.TestCase):
    def failures(self, values: dict[str, int], operand: str, version: str = "450") -> str:
        """What kiln-cts says of the expressions that do not have their values; nothing if all do."""
        statements = "\n".join(f"results[{n}] = int({expression});" for n, expression in enumerate(values))
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder) / "folding.amber"
            script.write_text(SCRIPT.format(version=version, operand=operand, statements=statements,
                                            size=len(values) + 1, expected=" ".join(map(str, values.values()))))
            run = subprocess.run([os.environ["KILN_CTS"], script, "--fail-skips", "-j1"], text=True,
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if run.returncode == 0:
            return ""
        self.assertIn("values in 'results' are wrong", run.stdout, "the script must run, whatever its results")
        if len(values) == 1 or not FOLDS_RIGHT:
            return f"{next(iter(values))}\n{run.stdout}"
        rows = list(values.items())
        halves = rows[:len(rows) // 2], rows[len(rows) // 2:]
        return "".join(self.failures(dict(half), operand, version) for half in halves) or run.stdout

    def test_known_values_at_run_time(self) -> None:
        self.assertEqual(self.failures(KNOWN, AT_RUN_TIME), "")

    def test_known_values_when_folded(self) -> None:
        failures = self.failures(KNOWN, FOLDED) + self.failures(KNOWN_IN_ES, FOLDED, "320 es")
        self.assertEqual(failures == "", FOLDS_RIGHT, failures or "configuring said that this glslang folds wrongly")

    def test_every_operation_folds_to_its_result_at_run_time(self) -> None:
        comparisons = itertools.chain(integer_comparisons(), float_comparisons(), conversion_comparisons())
        failures = self.failures(dict.fromkeys(comparisons, 1), AT_RUN_TIME)
        self.assertEqual(failures == "", FOLDS_RIGHT, failures or "configuring said that this glslang folds wrongly")
