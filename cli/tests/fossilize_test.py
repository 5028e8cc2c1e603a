"""Bakes Fossilize captures.

Fossilize's own recorder wrote the two in captures/, from the shaders beside them: game.foz with compression and
checksums, and robust.foz without. Each pipeline is compared with what `kiln compile` makes of its state, spelled out.
"""
import json
import struct
import subprocess
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from project import Project

CAPTURES = Path(__file__).parent / "captures"
GAME = (CAPTURES / "game.foz").read_bytes()
HASHES = {"compute": "e788231f3034fc26", "wave64": "e788231f3034fc46", "immutable": "0fe74a4128058185",
          "ycbcr": "070c73d48e744fb3", "unused_ycbcr": "75cfa9fd19b74210", "render_pass": "98c7b9b787d1a1af",
          "dynamic_rendering": "fb763117e395ed33", "linked": "aea509916711dad9", "dynamic_input": "275fe9ed6f083898",
          "discarding": "9cd89510652a5721", "tessellation": "99c1b89d3a7dfd7b"}
REFUSED = {"ycbcr", "dynamic_input"}
COMPUTE_MODULE = "49df95150bb91bfd"
HEADER = struct.Struct("<40s4I")

CONSTANTS = ("--spec", "0=7", "--spec", "1=0.25", "--spec", "2=true")
MESH = {"layout": {"bindings": [{"binding": 0, "type": "uniform_buffer"},
                                {"set": 1, "binding": 0, "type": "combined_image_sampler"},
                                {"set": 1, "binding": 1, "type": "inline_uniform_block", "count": 16}]},
        "vertex_attributes": [{"location": 0, "format": "R16G16B16A16_SNORM"},
                              {"location": 1, "binding": 3, "format": "R8G8_UNORM", "offset": 12,
                               "per_instance": True}]}


def compute_state(*more_bindings: object, **sampler: object) -> dict[str, object]:
    return {"layout": {"push_constant_bytes": 32, "bindings": [
        {"binding": 0, "type": "storage_buffer_dynamic"}, {"binding": 1, "type": "combined_image_sampler", **sampler},
        {"binding": 3, "type": "storage_image", "count": 2}, *more_bindings]}}


def entries(archive: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each entry's name and inflated payload."""
    at = 16
    while at < len(archive):
        name, size, compression, _, _ = HEADER.unpack_from(archive, at)
        at += HEADER.size + size
        yield name, zlib.decompress(archive[at - size:at]) if compression == 2 else archive[at - size:at]


def entry(name: bytes, payload: bytes) -> bytes:
    return HEADER.pack(name, len(payload), 1, 0, len(payload)) + payload


def edited(pipeline: str, change: Callable[[dict], object]) -> bytes:
    """The game's capture, with a change to one pipeline's create info."""
    archive = GAME[:16]
    for name, payload in entries(GAME):
        if name.endswith(HASHES[pipeline].encode()):
            document = json.loads(payload)
            change(document.get("graphicsPipelines", document.get("computePipelines"))[HASHES[pipeline]])
            payload = json.dumps(document).encode()
        archive += entry(name, payload)
    return archive


def with_sets(*sets: dict) -> bytes:
    """The game's capture, in which the compute pipeline has these set layouts."""
    def object_entry(tag: int, number: int, value: dict) -> bytes:
        return entry(b"%024x%016x" % (tag, number), json.dumps({"objects": {f"{number:016x}": value}}).encode())
    layout = {"pushConstantRanges": [{"offset": 0, "size": 32}], "setLayouts": [f"{n + 1}" for n in range(len(sets))]}
    return (edited("compute", lambda info: info.update(layout="1")) + object_entry(3, 1, layout) +
            b"".join(object_entry(2, n + 1, each) for n, each in enumerate(sets)))


def set_of(*types: int) -> dict:
    return {"flags": 0, "bindings": [{"binding": n, "descriptorType": each, "descriptorCount": 2}
                                     for n, each in enumerate(types)]}


class Captures(Project):
    def bake_capture(self, archive: bytes, *words: str, status: int | None = 1):
        (self.folder / "my game.foz").write_bytes(archive)
        return self.bake("--stats", "stats", *words, source="my game.foz", status=status)

    def errors(self) -> dict[str, str]:
        names = {value: name for name, value in HASHES.items()}
        rows = [json.loads(line) for line in self.read("stats").splitlines()]
        return {names[row["pipeline"]]: row["error"] for row in rows if "error" in row}

    def described(self, path: str) -> tuple[bytes, object]:
        """The code and the metadata, but for constants, whose defaults a shader's text may change."""
        metadata = json.loads(self.kiln("inspect", path).stdout)

        def prune(value: object) -> object:
            if isinstance(value, dict):
                return {key: prune(each) for key, each in value.items() if "specialization" not in key}
            return [prune(each) for each in value] if isinstance(value, list) else value
        return self.kiln("disasm", path).stdout, prune(metadata)

    def check(self, pipelines: str, shaders: str, state: object, *words: str, target: str = "gfx1030") -> None:
        """A shader may be followed by the value of its constant 0, as in x.vert=2.0."""
        modules = []
        for shader in shaders.split():
            name, _, value = shader.partition("=")
            text = (CAPTURES / name).read_text() if name != "empty.frag" else "#version 450\nvoid main() {}"
            self.write(name, text.replace("= 1.0;", f"= {value or 1.0};"))
            modules.append(f"{name}.spv")
            subprocess.run(["glslangValidator", "-V", "--quiet", name, "-o", modules[-1]], cwd=self.folder, check=True)
        self.kiln("compile", *modules, "--state", json.dumps(state), "--target", target, "-o", "expected.elf", *words)
        for pipeline in pipelines.split():
            with self.subTest(pipeline):
                self.assertEqual(self.described(f"out/{target}/{HASHES[pipeline]}.elf"), self.described("expected.elf"))

    def test_each_pipeline_has_its_exact_state(self) -> None:
        baked = self.bake_capture(GAME)
        self.assertEqual(baked.counts, {"compiled": 7, "identical": 2, "failed": 2})
        self.assertIn("has 1 pipeline library that no pipeline links", baked.log)
        self.check("compute", "blend.comp", compute_state(), *CONSTANTS, "--wave", "32")
        unused_set = {"set": 1, "binding": 0, "type": "storage_buffer_dynamic"}
        self.check("unused_ycbcr", "blend.comp", compute_state(unused_set), *CONSTANTS, "--wave", "32")
        self.check("wave64", "blend.comp", compute_state(), *CONSTANTS, "--wave", "64")
        self.check("render_pass dynamic_rendering linked", "mesh.vert=2.0 mesh.frag=3.0", MESH | {
            "topology": "lines", "samples": 4, "sample_shading": True, "alpha_to_coverage": True,
            "color_targets": [{"format": "R16G16B16A16_SFLOAT", "blend": True}, None,
                              {"format": "R32G32B32A32_SFLOAT", "write_mask": "rg"}]})
        self.check("discarding", "mesh.vert=2.0 empty.frag", MESH | {"topology": "lines", "color_targets": []})
        self.check("tessellation", "mesh.vert patch.tesc patch.tese dual.frag", MESH | {
            "patch_control_points": 5, "lower_left_domain_origin": True, "multiview": True, "dual_source_blend": True,
            "color_targets": [{"format": "R8G8B8A8_UNORM", "blend": True}]})

    def test_an_immutable_sampler_is_compiled_in(self) -> None:
        """Mirror, edge and white border; 8x anisotropy; levels 1 and up, with a bias of -0.5; nearest minification."""
        self.bake_capture(GAME, "--include", HASHES["immutable"], "--target", "gfx1030,gfx1100", status=0)
        for target in "gfx1030", "gfx1100":
            state = compute_state(immutable_sampler=[0x00610791, 0x09f00100, 0x08b03f80, 0x80000000])
            self.check("immutable", "blend.comp", state, *CONSTANTS, "--wave", "32", target=target)
        self.bake_capture(edited("immutable", lambda info: info["stage"].pop("pNext")), "--target", "gfx900")
        state = compute_state(immutable_sampler=[0x80610791, 0x09f00100, 0x48b03f80, 0x80000000])
        self.check("immutable", "blend.comp", state, *CONSTANTS, target="gfx900")

    def test_a_refused_set_keeps_the_room_of_its_dynamic_buffers(self) -> None:
        mutable, dynamic = 1000351000, 8
        used = {"storage_buffer_dynamic": 9, "combined_image_sampler": 1, "sampler": 0, "storage_image": 3}
        self.bake_capture(with_sets(set_of(*used.values()), set_of(mutable, dynamic), set_of(dynamic)),
                          "--include", HASHES["compute"], status=0)
        self.check("compute", "blend.comp", {"layout": {"push_constant_bytes": 32, "bindings": [
            *({"binding": n, "type": each, "count": 2} for n, each in enumerate(used)),
            {"set": 1, "binding": 1, "type": "uniform_buffer_dynamic", "count": 2},
            {"set": 2, "binding": 0, "type": "uniform_buffer_dynamic", "count": 2}]}}, *CONSTANTS, "--wave", "32")

    def test_the_name_of_a_game_need_not_be_utf8(self) -> None:
        device = b'{"applicationInfo": {"applicationName": "Caf\xe9.exe"}, "physicalDeviceFeatures": {}}'
        baked = self.bake_capture(GAME + entry(b"%040x" % 1, device), "--include", HASHES["compute"], status=0)
        self.assertEqual(baked.counts, {"compiled": 1})

    def test_robustness_is_that_of_the_device_that_made_the_pipeline(self) -> None:
        robust = (CAPTURES / "robust.foz").read_bytes()
        self.assertEqual(self.bake_capture(robust, status=0).counts, {"compiled": 1})
        # Vega's scalar loads show it in the code.
        plain = MESH | {"topology": "lines", "color_targets": []}
        features = dict.fromkeys(["robust_buffer_access", "robust_buffer_access2", "robust_image_access",
                                  "null_descriptors"], True)
        plain_device = next(name for name, _ in entries(GAME) if int(name[:24], 16) == 0)[24:].decode()
        link = {"link": {"application": plain_device, "tag": 6, "hash": HASHES["discarding"]}}
        request = {"sType": 1000068000, "storageBuffers": 0, "uniformBuffers": 3, "vertexInputs": 0, "images": 0}
        no_device = GAME[:16] + b"".join(entry(*each) for each in entries(GAME) if int(each[0][:24], 16) != 0)
        listings = []
        for archive, state in ((GAME + robust[16:], plain | features),
                               (GAME + robust[16:] + entry(b"%024x%016x" % (8, 1), json.dumps(link).encode()), plain),
                               (edited("discarding", lambda info: info.update(pNext=[request])),
                                plain | {"robust_buffer_access": True, "robust_buffer_access2": True}),
                               (no_device, plain | features)):
            self.bake_capture(archive, "--target", "gfx900", "--include", HASHES["discarding"], status=0)
            self.check("discarding", "mesh.vert=2.0 empty.frag", state, target="gfx900")
            listings.append(self.described("expected.elf"))
        self.assertNotEqual(listings[0], listings[1])

    def test_state_that_kiln_lacks_fails_its_pipeline_alone_and_by_name(self) -> None:
        self.bake_capture(GAME)
        self.assertIn("a YCbCr sampler in set 0 is not supported", self.errors()["ycbcr"])
        self.assertIn("VK_DYNAMIC_STATE_VERTEX_INPUT_EXT is not supported", self.errors()["dynamic_input"])
        divisor = {"sType": 1000190001, "vertexBindingDivisors": [{"binding": 3, "divisor": 2}]}
        for cause, change in {
                "alpha to one": lambda info: info["multisampleState"].update(alphaToOneEnable=1),
                "only some samples": lambda info: info["multisampleState"].update(minSampleShading=0.5),
                "samples is 16": lambda info: info["multisampleState"].update(rasterizationSamples=16),
                "attribute divisor": lambda info: info["vertexInputState"].update(pNext=[divisor]),
                "a mesh shader": lambda info: info["stages"][0].update(stage=0x80),
                "a descriptor heap": lambda info: info.update(pNext=[{"sType": 1000470005, "flags": 1 << 36}]),
                "VK_STRUCTURE_TYPE_ATTACHMENT_SAMPLE_COUNT": lambda info: info.update(pNext=[{"sType": 1000044008}]),
                "the dynamic state 1999": lambda info: info["dynamicState"].update(dynamicState=[1999]),
                "lacks the shader module 0000000000000001": lambda info: info["stages"][0].update(module="1"),
                "is damaged: 'subpass' is not a whole number": lambda info: info.update(subpass=-1)}.items():
            with self.subTest(cause):
                self.bake_capture(edited("render_pass", change))
                self.assertEqual(set(self.errors()), REFUSED | {"render_pass"})
                self.assertIn(cause, self.errors()["render_pass"])
        self.bake_capture(edited("linked", lambda info: info["pNext"][0].update(libraries=[HASHES["linked"]])))
        self.assertIn("without end", self.errors()["linked"])

    def test_a_killed_game_leaves_the_pipelines_before_the_cut(self) -> None:
        last = GAME.rindex(HASHES["tessellation"].encode()) - 24
        for archive in GAME[:last + 20], GAME[:-1], GAME[:last] + bytes(4096):
            baked = self.bake_capture(archive, "--list", status=0)
            self.assertIn(f"its last {len(archive) - last} bytes are left out", baked.log)
            self.assertEqual({line[12:-4] for line in baked.text.splitlines()},
                             set(HASHES.values()) - {HASHES["tessellation"]})

    def test_damage_costs_the_pipelines_that_need_the_entry(self) -> None:
        at = GAME.index(COMPUTE_MODULE.encode()) + 16
        for cause, offset, damage in (("its checksum is wrong", at + 100, b"\0\1\2"),
                                      ("larger than the limit of 256 MiB", at + 12, b"\xff" * 4),
                                      ("does not inflate", at + 12, b"\1\0")):
            self.bake_capture(GAME[:offset] + damage + GAME[offset + len(damage):], "--force")
            self.assertEqual(set(self.errors()), REFUSED | {"compute", "wave64", "immutable", "unused_ycbcr"})
            self.assertIn(cause, self.errors()["compute"])

    def test_what_is_no_capture(self) -> None:
        for archive, cause in ((b"", "is empty"), (GAME[:9], "cut short"), (b"PK\3\4" + GAME, "no Fossilize archive"),
                               (GAME[:15] + b"\7" + GAME[16:], "version 7"), (GAME[:16], "no whole pipeline")):
            self.assertRegex(self.bake_capture(archive).log, f"^my game.foz: error: .*{cause}")
        for words in ("--state", "{}"), ("--spec", "0=1"):
            self.assertIn("own state", self.bake_capture(GAME, *words, status=2).log)
        self.assertIn("also an input", self.bake_capture(GAME, "-MF", "./my game.foz", status=2).log)

    def test_the_cache_and_the_analysis_take_a_capture(self) -> None:
        self.bake_capture(GAME, "--cache", "cache")
        again = self.bake("--cache", "cache", source="my game.foz", out="again", status=1)
        self.assertEqual((again.counts, self.outputs("again")), ({"cached": 9, "failed": 2}, self.outputs()))
        self.kiln("analyze", "my game.foz", "--include", HASHES["linked"], "-o", "game.html")
        self.assertTrue((self.folder / f"game.pages/gfx1030/{HASHES['linked']}.html").exists())

    def test_a_capture_that_grows_or_changes_is_baked_only_there(self) -> None:
        good = [word for name in REFUSED for word in ("--exclude", HASHES[name])]
        self.bake_capture(GAME[:-1], *good, status=0)
        self.assertEqual(self.bake_capture(GAME, *good, status=0).counts, {"compiled": 1, "up to date": 8})
        self.bake_capture(edited("compute", lambda info: None), *good, status=0)
        changed = edited("compute", lambda info: info["stage"]["specializationInfo"]["mapEntries"].pop())
        self.assertEqual(self.bake_capture(changed, *good, status=0).counts, {"compiled": 1, "up to date": 8})
