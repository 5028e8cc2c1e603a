"""Follows the pages of docs/guides, and README's examples, as a reader would.

Every `sh` block of a page runs, in one shell. A `text` block quotes whole lines of the last one's output, with `…` for
what varies. A block after a paragraph that ends in "as `NAME`:" is saved under that name.
"""
import re
import shlex

import installed

BLOCK = re.compile(r"(?:as `(?P<file>\S+)`:\n\n)?^```(?P<kind>\w+)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
MARK = "-- the next block --"


class Guides(installed.Installed):
    def follow(self, page: str, first_block: int = 0, launcher: tuple[object, ...] = ()) -> None:
        script, quoted = "", [[]]
        for block in list(BLOCK.finditer((self.prefix / "share/doc/kiln" / page).read_text()))[first_block:]:
            if block["file"]:
                script += f"printf %s {shlex.quote(block['text'])} > {block['file']}\n"
            elif block["kind"] == "sh":
                script += f"echo '{MARK}'\n{block['text']}"
                quoted.append([])
            elif block["kind"] == "text":
                quoted[-1] += block["text"].splitlines()
        self.assertGreater(len(quoted), 1, "the page has no commands")
        for output, lines in zip(self.shell(*launcher, "bash", "-eu", "-c", script).split(MARK), quoted, strict=True):
            for line in lines:
                self.assertRegex(output, "(?m)^" + re.escape(line).replace("…", ".*") + "$")

    def test_readme(self) -> None:
        self.follow("README.md", first_block=1)  # The first builds Kiln and runs these tests.

    def test_baking(self) -> None:
        self.follow("docs/guides/baking.md")

    def test_run(self) -> None:
        self.follow("docs/run.md")

    def test_profiling(self) -> None:
        self.follow("docs/guides/profiling.md")

    def test_embedding(self) -> None:
        self.follow("docs/guides/embedding.md")

    def test_conformance(self) -> None:
        self.follow("docs/guides/conformance.md")

    def test_tour(self) -> None:
        self.follow("docs/internals/tour.md")

    def test_your_gpu(self) -> None:
        self.follow("docs/guides/your-gpu.md", launcher=installed.ON_RADV)
