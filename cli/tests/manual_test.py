"""The man page and the completions, each through the program that reads it."""
import re
import subprocess

import program_test

# What is typed, words that must be offered, and one that must not.
COMPLETIONS = [
    ("kiln co", {"compile", "completion"}, "bake"),
    ("kiln bake --target st", {"steamdeck"}, "store.comp"),
    ("kiln bake --wa", {"--wave", "--watch"}, "--target"),
    ("kiln compile --wave ", {"32", "64"}, "store.comp"),
    ("kiln compile --disable-pass al", {"algebraic"}, "all"),
    ("kiln compile -fauto-", {"-fauto-bind-uniforms", "-fauto-map-locations"}, "-fnan-clamp"),
    ("kiln compile -mfmt=", {"header", "num"}, "store.comp"),
    ("kiln compile -S s", {"store.comp", "shaders"}, "steamdeck"),
    ("kiln compile -I s", {"shaders"}, "store.comp"),
    ("kiln launch --ba", {"--baked"}, "--log"),
    ("kiln launch --capture s", {"shaders"}, "store.comp"),
    ("kiln launch -- grof", {"groff"}, "store.comp"),
    ("kiln completion ", {"bash", "zsh", "fish"}, "store.comp"),
]

# Types each line into an interactive zsh, which then prints what its completion system offers.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; PS1=; unsetopt auto_list
  zstyle "*" verbose no
  compadd() { local -a found; builtin compadd -O found "$@"; (($@[(I)-[OAD]])) || print -r -- "$found" >>offered
              builtin compadd "$@" }
  finish() { print >>offered -- ---; zle kill-whole-line }; zle -N finish; bindkey "^F" finish; print READY$?'
zpty -r shell output '*READY0*'
for line; zpty -w -n shell "$line"$'\t\C-f'
zpty -w shell 'print DONE$((1 + 1))'
zpty -r shell output '*DONE2*'
cat offered
"""


class Manual(program_test.InFolder):
    def run_program(self, *words: str) -> str:
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=True, timeout=300)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_man_page_has_all_that_help_has(self) -> None:
        self.write("kiln.1", self.kiln("man").stdout.decode())
        page = self.run_program("groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=300n", "kiln.1")
        commands = re.findall(r"^  (\w+)  ", self.kiln("--help").stdout.decode(), re.MULTILINE)
        self.assertIn("bake", commands)
        for command in commands:
            section, = re.findall(rf"^kiln {command}\n(.*?)^\S", page, re.MULTILINE | re.DOTALL)
            for names in re.findall(r"^  (-[^\s=]+)", self.kiln(command, "--help").stdout.decode(), re.MULTILINE):
                self.assertRegex(section, rf"(?m)^ +{names.replace(',', ', ')}[\s=]")
        self.assertIn("-std=VERSION", page)
        self.assertIn("kiln launch [OPTION...] -- PROGRAM", page)
        self.assertIn("steamdeck", page)

    def check(self, offers: list[str]) -> None:
        for (line, wanted, unwanted), offer in zip(COMPLETIONS, offers, strict=True):
            with self.subTest(line):
                words = {word.removeprefix("-mfmt=").rstrip("/") for word in offer.split()}
                self.assertLessEqual(wanted, words)
                self.assertNotIn(unwanted, words)

    def test_bash(self) -> None:
        self.write("script", self.kiln("completion", "bash").stdout.decode())
        call = 'source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _kiln; echo "${COMPREPLY[@]}"'
        self.check([self.run_program("bash", "-c", call, "bash", *line.replace("=", " =").split(" "))
                    for line, _, _ in COMPLETIONS])

    def test_fish(self) -> None:
        self.write("script", self.kiln("completion", "fish").stdout.decode())
        call = "source ./script; for line in $argv; complete -C $line | cut -f 1; echo ---; end"
        printed = self.run_program("fish", "--no-config", "-c", call, *(line for line, _, _ in COMPLETIONS))
        self.check(printed.split("---\n")[:-1])

    def test_zsh(self) -> None:
        self.write("_kiln", self.kiln("completion", "zsh").stdout.decode())
        printed = self.run_program("zsh", "-f", "-c", ZSH, "zsh", *(line for line, _, _ in COMPLETIONS))
        self.check(printed.split("---\n")[:-1])
