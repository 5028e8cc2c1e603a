"""That the comparison of registers can fail, on made-up sides. It needs neither Mesa nor Kiln."""
import contextlib
import io
import json
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from compare import Tally, report
from differences import DIFFERENCES
from findings import compare, explain
from sides import Job, Side, Table

FIELDS = {"DB_SHADER_CONTROL": {"EXEC_ON_HIER_FAIL": [9, 9], "DEPTH_BEFORE_SHADER": [12, 12],
                                "DUAL_QUAD_DISABLE": [15, 15]},
          "COMPUTE_PGM_RSRC1": {"VGPRS": [0, 5]}, "VGT_REUSE_OFF": {"REUSE_OFF": [0, 0]}, "VGT_GS_MODE": {}}


class Strictness(unittest.TestCase):
    def setUp(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "gfx9.json").write_text(json.dumps({
            "register_mappings": [{"name": name, "type_ref": name, "map": {"at": 4 * n}}
                                  for n, name in enumerate(FIELDS)],
            "register_types": {name: {"fields": [{"name": field, "bits": bits} for field, bits in fields.items()]}
                               for name, fields in FIELDS.items()}}))
        self.table = Table(folder, "gfx900")

    def unexplained(self, ours: dict[str, int], theirs: dict[str, int]) -> list[str]:
        kiln = Side(self.table, ours, {"CS": {".wavefront_size": 64, ".vgpr_count": 9}})
        radv = Side(self.table, theirs, {"CS": {"wave": 64, "VGPRs": 16}})
        return [f"{found.register}.{found.field}" for found in compare(Job(Path(), "gfx900", 64, {}), "a", kiln, radv)
                if explain(found, DIFFERENCES) is None]

    def test_a_field_that_is_not_listed(self) -> None:
        self.assertEqual(self.unexplained({"DB_SHADER_CONTROL": 1 << 31}, {"DB_SHADER_CONTROL": 1 << 15}),
                         ["DB_SHADER_CONTROL.DUAL_QUAD_DISABLE", "DB_SHADER_CONTROL.OTHER_BITS"])

    def test_a_listed_field_only_under_its_condition(self) -> None:
        self.assertEqual(self.unexplained({"DB_SHADER_CONTROL": 0x1000}, {"DB_SHADER_CONTROL": 0x1200}), [])
        self.assertEqual(self.unexplained({"DB_SHADER_CONTROL": 0}, {"DB_SHADER_CONTROL": 0x200}),
                         ["DB_SHADER_CONTROL.EXEC_ON_HIER_FAIL"])

    def test_a_count_only_if_it_is_the_compilers_own(self) -> None:
        self.assertEqual(self.unexplained({"COMPUTE_PGM_RSRC1": 2}, {"COMPUTE_PGM_RSRC1": 3}), [])
        self.assertEqual(self.unexplained({"COMPUTE_PGM_RSRC1": 1}, {"COMPUTE_PGM_RSRC1": 3}),
                         ["COMPUTE_PGM_RSRC1.VGPRS"])

    def test_a_register_of_one_side(self) -> None:
        self.assertEqual(self.unexplained({"VGT_GS_MODE": 0}, {"VGT_REUSE_OFF": 0}), ["VGT_GS_MODE.only_kiln"])
        self.assertEqual(self.unexplained({}, {"VGT_GS_MODE": 0, "VGT_REUSE_OFF": 1}),
                         ["VGT_GS_MODE.only_radv", "VGT_REUSE_OFF.only_radv"])

    def test_the_verdict(self) -> None:
        every = Counter(range(len(DIFFERENCES)))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            self.assertTrue(report(Tally(explained=every), is_whole=True, verbose=False))
            self.assertFalse(report(Tally(explained=every, unexplained={"A.B": ["a"]}), is_whole=True, verbose=False))
            self.assertFalse(report(Tally(explained=every - Counter([0])), is_whole=True, verbose=False))
        self.assertIn(f"does not occur: {DIFFERENCES[0].subject}", printed.getvalue())
