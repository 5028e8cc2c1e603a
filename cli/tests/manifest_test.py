"""Runs kiln bake on manifests: what they mean, what is refused, and that the published schema agrees."""
import copy
import json
import re

import jsonschema
from project import Project

DOCS = Project.ROOT / "docs"
SCHEMA = json.loads((DOCS / "manifest.schema.json").read_text())
SETTINGS = {
    "targets": ["gfx1030"], "include_paths": ["first"], "defines": {"X": 1}, "specializations": {"1": 2},
    "options": {"wave": 32, "max_vgprs": 64, "max_sgprs": 64, "optimize": True, "disable_passes": ["algebraic"],
                "search": True, "target_env": "vulkan1.2"},
    "budget": dict.fromkeys(SCHEMA["$defs"]["budget"]["properties"], 8),
    "state": {
        "$schema": "", "version": 1, "topology": "lines", "patch_control_points": 3, "samples": 4, "pointer_high": 1,
        "layout": {"push_constant_bytes": 4, "bindings": [{
            "set": 0, "binding": 0, "type": "sampler", "count": 1, "immutable_sampler": [0, 0, 0, 0],
            "placement": {"offset": 0, "stride": 16, "sampler_offset": 0}}]},
        "vertex_attributes": [{"location": 0, "binding": 0, "format": "R32_SFLOAT", "offset": 0, "per_instance": True}],
        "color_targets": [{"format": "R8_UNORM", "write_mask": "r", "blend": True}],
        **dict.fromkeys(["lower_left_domain_origin", "sample_shading", "alpha_to_coverage", "dual_source_blend",
                         "multiview", "robust_buffer_access", "robust_buffer_access2", "robust_image_access",
                         "null_descriptors", "fmask_descriptors", "truncating_samplers",
                         "compressed_storage_images", "dynamic_buffer_table", "sealed"], False),
        "group_counts": "all"}}
BRIEF = {key: value if isinstance(value, list) else {} for key, value in SETTINGS.items()}
EVERY_KEY = {"$schema": "", "version": 1, **BRIEF, "matrix": {}, "pipelines": [{
    "name": "p", "stages": [{"file": "a.comp", "stage": "comp", "entry": "main"}], **SETTINGS,
    "matrix": {"defines": {"A": [0, 1]}, "specializations": {"0": [1, 2]}, "exclude": []}}]}


def walk(value, path=()):
    yield path, value
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from walk(value[key], (*path, key))


def changed(path, change):
    """EVERY_KEY, with `change` applied to the parent of this path and its last key."""
    parent = manifest = copy.deepcopy(EVERY_KEY)
    for key in path[:-1]:
        parent = parent[key]
    change(parent, path[-1])
    return manifest


class Manifests(Project):
    def names(self, status: int = 0) -> list[str]:
        return [line[len("out/gfx1030/"):-4] for line in self.bake("--list", status=status).text.splitlines()]

    def test_the_documented_example(self) -> None:
        self.write("m.json", re.search(r"```json\n(.*?)```", (DOCS / "manifest.md").read_text(), re.S)[1])
        jsonschema.validate(json.loads(self.read("m.json")), SCHEMA)
        kept = [("1", 2, 1), ("1", 2, 4), ("off", 0, 1), ("off", 1, 1), ("off", 1, 4), ("off", 2, 1), ("off", 2, 4)]
        self.assertEqual(self.names(), ["blur"] + ["mesh/pbr.SKINNED-%s.QUALITY-%d.spec0-%d" % each for each in kept])

    def test_names(self) -> None:
        self.manifest(self.pipeline("q{A}/x_{0}", matrix={"defines": {"A": ["vec2(1.0)"], "B": [True, 1.0]},
                                                          "specializations": {"0": [-3]}}))
        self.assertEqual(self.names(), ["qvec2_1.0_/x_-3.B-1", "qvec2_1.0_/x_-3.B-1.0"])
        self.manifest(self.pipeline("long", matrix={"defines": {f"A_LONG_FEATURE_{i}": [1] for i in range(30)}}))
        self.assertEqual(self.bake().counts, {"compiled": 1})

    def test_a_matrix_at_the_top_level(self) -> None:
        self.manifest(self.pipeline("all"), self.pipeline("none", matrix=None), self.pipeline("one", defines={"A": 3}),
                      self.pipeline("own", matrix={"defines": {"B": [5], "A": [2, 4]}, "exclude": [{"A": 4}]}),
                      matrix={"defines": {"A": [1, 2]}, "specializations": {"0": [7, 8]},
                              "exclude": [{"A": 2, "0": 8}]})
        self.assertEqual(self.names(), ["all.A-1.spec0-7", "all.A-1.spec0-8", "all.A-2.spec0-7", "none",
                                        "one.A-3.spec0-7", "one.A-3.spec0-8", "own.A-2.B-5.spec0-7"])
        self.bake()
        self.assertEqual(self.read("out/gfx1030/one.A-3.spec0-8.elf"),
                         self.kiln("compile", "a.comp", "-Ifirst", "-DA=3", "--spec", "0=8", "-o", "-").stdout)

    def test_names_by_hash(self) -> None:
        def fnv(text: str) -> str:
            value = 0xcbf29ce484222325
            for byte in text.encode():
                value = (value ^ byte) * 0x100000001b3 % 2 ** 64
            return f"{value:016x}"
        self.manifest(self.pipeline("q{B}/{hash}", matrix={"defines": {"B": [True], "A": [None, "x y"]},
                                                           "specializations": {"0": [0.5]}}))
        self.assertEqual(self.names(), sorted(f"q1/{fnv(text)}" for text in ("0=0.5\nB=1\n", "0=0.5\nA=x y\nB=1\n")))

    def test_each_layer_overrules_the_one_before(self) -> None:
        self.write("second/value.glsl", "#define VALUE 9.0")
        self.manifest(self.pipeline("top"),
                      self.pipeline("own", defines={"A": 3}, specializations={"0": 0.25}, include_paths=["second"],
                                    options={"wave": 64}),
                      self.pipeline("none", defines={"A": None}), self.pipeline("m{A}", matrix={"defines": {"A": [4]}}),
                      defines={"A": 2}, specializations={"0": 5}, options={"wave": 32}, include_paths=["first"])
        top = "-Ifirst --spec 0=5 --wave 32"
        for words, expected in (("", {"top": f"-DA=2 {top}", "none": top, "m4": f"-DA=4 {top}",
                                      "own": "-DA=3 -Isecond --spec 0=0.25 --wave 64"}),
                                ("-DA=7 " + top, {"own": f"-DA=7 {top}", "m4": f"-DA=4 {top}"})):
            self.bake(*words.split())
            for name, options in expected.items():
                self.assertEqual(self.read(f"out/gfx1030/{name}.elf"),
                                 self.kiln("compile", "a.comp", "-o", "-", *options.split()).stdout, name)

    def test_refusals(self) -> None:
        two = {"defines": {"A": [0, 1]}}
        cases = [("relative path", {"name": name}) for name in ("../x", "/x", "a//b", "a/..", "a/", ".kiln-journal")]
        cases += [
            ("relative path", {"name": "{A}/x", "matrix": {"defines": {"A": [".."]}}}),
            ("backslash", {"name": "a\\b"}), ("control character", {"name": "a\0"}),
            ("named like an output", {"name": "first.elf/x"}), ("both named 'first'", {"name": "first"}),
            ("only by case", {"name": "First"}), ("both named", {"matrix": {"defines": {"A": ["a b", "a_b"]}}}),
            ("did you mean 'A'", {"name": "{a}", "matrix": two}), ("no matrix", {"name": "{A}"}),
            ("comes twice", {"matrix": {"defines": {"A": [1, True]}}}),
            ("no value", {"matrix": {"defines": {"A": []}}}),
            ("does not give A this value", {"matrix": two | {"exclude": [{"A": 2}]}}),
            ("unknown matrix key", {"matrix": two | {"exclude": [{"B": 1}]}}),
            ("is excluded", {"matrix": two | {"exclude": [{"A": [0, 1]}]}}),
            ("macro's name", {"defines": {"A B": 1}}), ("constant_id", {"specializations": {"x": 1}}),
            ("gfx9", {"targets": ["gfx9"]}), ("32 or 64", {"options": {"wave": 48}}),
            ("state.samples", {"state": {"samples": 3}}),
            ("limit of 1048576 permutations", {"matrix": {"defines": {f"A{i}": [0, 1] for i in range(20)}}}),
            ("limit of 1048576 permutations", {"matrix": {"defines": {f"A{i}": [0, 1] for i in range(64)}}})]
        for cause, keys in cases:
            with self.subTest(keys):
                self.manifest(self.pipeline("first"), self.pipeline("second") | keys)
                self.assertRegex(self.bake(status=1).log, r"m\.json:\d+:\d+: error: pipelines\[1\].*" + cause)
                self.assertFalse((self.folder / "out").exists())

    def test_every_mistake_has_its_place(self) -> None:
        self.write("m.json", '{"version": 1, "pipelines": [\n{"name": "é", /* x */ "stagse": []},\n'
                             '{"name": "b", "stages": ["a.comp", 7], "budget": {"max_vgprs": 1,"max_vgpr": 1}}]}')
        log = self.bake(status=1).log
        for message in ("m.json:2:23: error: pipelines[0].stagse: unknown key 'stagse'; did you mean 'stages'?",
                        "m.json:3:36: error: pipelines[1].stages[1]: expected", "m.json:3:66: error: "):
            self.assertIn(message, log)

    def test_many_permutations_are_allowed(self) -> None:
        self.manifest(self.pipeline("p", matrix={"defines": {f"A{i}": [0, 1] for i in range(15)}}))
        self.assertEqual(len(set(self.names())), 2 ** 15)

    def test_the_schema_has_the_readers_keys(self) -> None:
        objects = [SCHEMA, *(each for each in SCHEMA["$defs"].values() if "properties" in each)]
        for each in objects:
            self.assertIn(set(each["properties"]), [set(v) for _, v in walk(EVERY_KEY) if isinstance(v, dict)])
        # The reader's own tables, against the schema's.
        for source, pattern, name in (("budget.h", r'\{"(m\w+)", "', "budget"),
                                      ("manifest.cpp", r'\{"(\w+)", "-', "options")):
            keys = re.findall(pattern, (Project.ROOT / "cli/input" / source).read_text())
            self.assertEqual(set(keys), set(SCHEMA["$defs"][name]["properties"]))
        readers = "".join(file.read_text() for file in sorted((Project.ROOT / "cli/input").glob("*.cpp")))
        settings = set(re.findall(r'\{"(\w+)", &Layers::', readers))
        lists = [set(re.findall(r'"([$\w]+)"', keys)) | (settings if layered else set())
                 for layered, keys in re.findall(r"allow_keys\((\w+, )?\{(.*?)\}", readers, re.S)]
        self.assertEqual(len(lists) + 2, len(objects))
        for keys in lists:
            self.assertIn(keys, [set(each["properties"]) for each in objects])

    def test_the_schema_and_the_reader_judge_alike(self) -> None:
        validator = jsonschema.Draft202012Validator(SCHEMA)
        variants = [((), EVERY_KEY)]
        for path, value in list(walk(EVERY_KEY))[1:]:
            for other in (None, [], True):
                variants.append(((*path, other), changed(path, lambda parent, key: parent.__setitem__(key, other))))
            variants.append(((*path, "removed"), changed(path, lambda parent, key: parent.pop(key))))
            if isinstance(value, dict):
                variants.append(((*path, "?"), changed(path, lambda parent, key: parent[key].update({"?": 1}))))
        for change, manifest in variants:
            with self.subTest(change):
                self.write("m.json", json.dumps(manifest))
                accepted = not self.bake("--list", status=None).log
                # A schema cannot say that true and 1 are the same value.
                repeats = change[-3:] in (("A", 0, True), ("0", 1, True))
                self.assertEqual(accepted, validator.is_valid(manifest) and not repeats)
