"""Every chip that `kiln targets` lists, under each of its names, against LLVM."""
import json
import subprocess

import program_test

ELF_FLAGS = slice(48, 52)
VEGA = ["gfx900", "gfx902", "gfx909", "gfx90c"]
RDNA2 = [f"gfx103{n}" for n in range(7)]
RDNA3 = [f"gfx110{n}" for n in range(4)]
RDNA35 = [f"gfx115{n}" for n in range(4)]
RDNA4 = ["gfx1200", "gfx1201"]
# Vega's APUs replay memory accesses, and the smaller chips of RDNA3 and RDNA3.5 have fewer registers.
SAME_CODE = (VEGA[:1], VEGA[1:], RDNA2, RDNA3[:2], RDNA3[2:], ["gfx1151"], ["gfx1150", "gfx1152", "gfx1153"], RDNA4)


class Targets(program_test.InFolder):
    def listed(self) -> dict[str, list[str]]:
        heading, *rows = self.kiln("targets").stdout.decode().splitlines()
        others, products = heading.index("Other names"), heading.index("Products")
        return {row[:others].strip(): row[others:products].replace(",", " ").split() for row in rows}

    def compile(self, target: str, *words: str) -> bytes:
        return self.kiln("compile", "shaders/post/blur.comp", "--target", target, "-o", "-", *words).stdout

    def test_list(self) -> None:
        self.assertEqual(list(self.listed()), VEGA + RDNA2 + RDNA3 + RDNA35 + RDNA4)
        self.assertIn("steamdeck", self.listed()["gfx1033"])

    def test_each_chip(self) -> None:
        for chip, names in self.listed().items():
            with self.subTest(chip):
                elf, listing = self.compile(chip), self.compile(chip, "-S")
                options = listing.decode().splitlines()[0].split()[2:]
                self.assertIn(f"-mcpu={chip}", options)
                if chip in VEGA:  # Otherwise LLVM marks the code as safe to replay after a page fault.
                    options.append("-mattr=-xnack")
                assembled = subprocess.run(["llvm-mc-22", *options], input=listing, capture_output=True, check=True)
                self.assertEqual(elf[ELF_FLAGS], assembled.stdout[ELF_FLAGS])
                # The suites run on a few chips, whose code the others share except where they have an erratum.
                simulated = next(family[0] for family in SAME_CODE if chip in family)
                self.assertEqual(listing.replace(chip.encode(), simulated.encode()), self.compile(simulated, "-S"))
                (self.folder / "out.elf").write_bytes(elf)
                self.assertEqual(self.kiln("disasm", "out.elf").stdout, listing)
                metadata = json.loads(self.kiln("inspect", "out.elf").stdout)
                self.assertEqual(metadata["amdpal.pipelines"][0][".kiln.target"], chip)
                for name in names:
                    self.assertEqual(self.compile(name), elf)

    def test_work_that_targets_share_changes_no_byte(self) -> None:
        chips = [family[0] for family in SAME_CODE]
        self.kiln("bake", "shaders", "--target", ",".join(chips), "-o", "together")
        for chip in chips:
            self.kiln("bake", "shaders", "--target", chip, "-o", "alone")
        together, alone = ({path.relative_to(root): path.read_bytes() for path in root.rglob("*.elf")}
                           for root in (self.folder / "together", self.folder / "alone"))
        self.assertGreater(len(together), len(chips))
        self.assertEqual(together, alone)

    def test_other_generations_are_refused(self) -> None:
        for chip in ("gfx803", "gfx906", "gfx1010", "gfx1037", "gfx1250"):
            message = self.kiln("compile", "store.comp", "-S", "--target", chip, status=2).stderr.decode()
            self.assertIn(f"the target '{chip}' is not supported; choose from gfx900", message)
