"""pinspect(1) and the bash completion, held against the program."""

import os
import re
import subprocess
import unittest

import harness
from snapshot.shops import Shop, every_command

MANUAL = harness.SOURCE_DIR / "man/pinspect.1"
SOURCE = MANUAL.read_text()
COMMANDS = {command["name"]: command for command in harness.query("help")["commands"]}
HELP = harness.run("--help").stdout
OPTIONS = set(re.findall(r"^ {2}(?:-., | {4})--([\w-]+)", HELP, re.MULTILINE))
OPTIONS_OF_SOME = {option for command in COMMANDS.values() for option in command["options"]
                   if option not in COMMANDS["quit"]["options"]}


def section(title):
    return re.search(rf"^\.Sh {title}\n(.*?)^\.Sh ", SOURCE, re.DOTALL | re.MULTILINE)[1]


def entries():
    """By command, its heading and the text under it."""
    parts = re.split(r"^\.It Ic (\w+)(.*)\n", section("COMMANDS"), flags=re.MULTILINE)
    return {name: rest for name, *rest in zip(parts[1::3], parts[2::3], parts[3::3])}


def keys_in(value):
    """Those that are ours: under `value`, `elements` and `counters` they are the target's."""
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if not isinstance(value, dict):
        return set()
    inner = [each for key, each in value.items() if key not in ("value", "elements", "counters")]
    return set(value) | keys_in(inner)


def sources(pattern):
    return "".join(path.read_text() for top in ("inspector", "support", "symbols")
                   for path in (harness.SOURCE_DIR / top).rglob(pattern))


class Manual(unittest.TestCase):
    def test_passes_lint(self):
        for page in MANUAL, MANUAL.with_name("tenure.3"):
            done = subprocess.run([harness.require("mandoc"), "-Tlint", page], capture_output=True)
            # Which other pages are installed is a fact about the machine.
            self.assertEqual([line for line in done.stdout.splitlines()
                              if b"referenced manual not found" not in line], [])
            self.assertLessEqual(done.returncode, 1)

    def test_has_each_command_with_its_arguments_and_options(self):
        self.assertEqual(sorted(entries()), sorted(COMMANDS))
        for name, (heading, _) in entries().items():
            with self.subTest(name):
                self.assertRegex(HELP, rf"\n  {name} ")
                self.assertEqual(set(re.findall(r"Fl -(\w+)", heading)),
                                 set(COMMANDS[name]["options"]) & OPTIONS_OF_SOME)
                self.assertEqual(re.findall(r"(?:AR|\|) (\w+)", heading.upper()),
                                 re.findall(r"[A-Z]+", COMMANDS[name]["usage"]))

    def test_has_each_option(self):
        headings = "".join(re.findall(r"^\.It .*\n", section("OPTIONS"), re.MULTILINE))
        self.assertEqual(set(re.findall(r"Fl -([\w-]+)", headings)), OPTIONS - OPTIONS_OF_SOME)

    def test_has_each_alias(self):
        rows = re.findall(r"^\.It Li (.*) Ta Li \"?(\w+)", section("COMMANDS"), re.MULTILINE)
        listed = {(alias, command) for aliases, command in rows
                  for alias in re.findall(r'(?:^"?|, |&)([\w?]+)', aliases)}
        self.assertEqual(listed - {("dumpheap", "histogram"), ("dumpheap", "waste")},
                         {(alias, name) for name, each in COMMANDS.items()
                          for alias in each["aliases"]})

    def test_has_each_environment_variable(self):
        for variable in re.findall(r'getenv\("(\w+)"\)', sources("*.c")):
            self.assertRegex(section("ENVIRONMENT"), rf"\.It Ev .*\b{variable}\b")

    def test_has_each_key_that_the_code_can_write(self):
        written = set(re.findall(r'emit_\w+\([\w&>-]*json, "(\w+)"', sources("*.c")))
        written |= set(re.findall(r'\{"(\w+)", (?:NULL|"[^"]*"), UNIT_', sources("*.c")))
        self.assertGreater(len(written), 100)
        self.assertEqual(written - set(re.findall(r"\w+", SOURCE)), set())

    def test_has_each_key_under_its_command(self):
        common, *parts = re.split(r"^\.It ([A-Z]+)$", section("JSON"), flags=re.MULTILINE)
        groups = dict(zip(parts[::2], parts[1::2]))
        for runtime in "libtenure", "mono":
            with Shop(runtime) as shop:
                core = shop.snapshot()
            for words in [*every_command(core), ["diff", core[1]], ["help"]]:
                with self.subTest(runtime=runtime, words=words):
                    text = entries()[words[0]][1]
                    for name in ("SUSPECT", "PATH", "THREAD", *groups):
                        text = text.replace(name, groups[name])
                    self.assertLessEqual(keys_in(harness.query(core, words, "--limit", "9")),
                                         set(re.findall(r"\w+", common + text)))

    def test_states_the_limits_of_the_code(self):
        rows = dict(re.findall(r"^\.It (.*) Ta ([\d,]+)", section("LIMITS"), re.MULTILINE))
        code = sources("*.[ch]")
        for row, constant in {
                "objects in the graph": "OBJECTS", "major blocks": "BLOCKS", "classes": "TYPES",
                "size of a block": "BLOCK_SIZE", "marked cards": "DIRTY_CARDS",
                "threads": "THREADS",
                "words of stacks and ranges that are roots": "SCANNED_ROOTS",
                "entries of any other table in the target": "LIST_LENGTH",
                "fields of a class": "FIELDS", "length of a name": "NAME_LENGTH",
                "nesting of generics, classes and structs": "NAME_NESTING",
                "frames of a thread or an exception": "FRAMES", "mapped ELF files": "MODULES",
                "segments of a core": "CORE_SEGMENTS",
                "a compressed core, expanded": "EXPANDED_GIB",
                "damaged objects listed": "DAMAGE_KEPT", "length of a budget": "EXPRESSION_LENGTH",
                "collections that watch holds for its reader": "BACKLOG",
                "length of a script's line": "LINE_LENGTH", "words of a line": "LINE_WORDS",
                "Fl -depth": "DEPTH", "Fl -threads": "WORKERS"}.items():
            with self.subTest(row):
                base, shift = re.search(rf"\bMAX_{constant} = (\d+)(?: << (\d+))?", code).groups()
                self.assertEqual(rows[row], f"{int(base) << int(shift or 0):,}")

    def test_the_examples_run(self):
        blocks = re.findall(r"\.Bd .*?\n(.*?)\.Ed", section("EXAMPLES"), re.DOTALL)
        with Shop("mono") as shop:
            script = "".join(blocks).replace("\\e", "\\").replace("1234", str(shop.pid))
            done = subprocess.run(["sh", "-ec", f'pinspect() {{ "$0" "$@"; }}\n{script}',
                                   harness.PINSPECT],
                                  cwd=shop.directory, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertRegex(done.stdout, r"\$1 Shop.Order is kept alive by")


class Help(unittest.TestCase):
    def test_a_command_gives_its_own(self):
        for name in *COMMANDS, "gcroot":
            for words in [name, "--help"], ["--pid", "1", name, "x", "-h"]:
                self.assertEqual(harness.run(words).stdout, harness.run("help", name).stdout)

    def test_commands_are_grouped_as_in_the_readme(self):
        readme = (harness.SOURCE_DIR / "README.md").read_text()
        rows = dict(re.findall(r"^\| (.*\?) \| (.*) \|$", readme, re.MULTILINE))
        for text in HELP, harness.run("help").stdout:
            groups = dict(re.findall(r"^(\w.*\?)\n((?:  .*\n)+)", text, re.MULTILINE))
            self.assertEqual(list(groups), list(rows))
            for question, lines in groups.items():
                self.assertLessEqual(set(re.findall(r"^  (\w+)", lines, re.MULTILINE)),
                                     set(re.findall(r"`(\w+)", rows[question])))

    def test_no_summary_is_wrapped(self):
        for command in COMMANDS.values():
            self.assertIn(f" {command['summary']}\n", HELP)


class Completion(unittest.TestCase):
    def complete(self, *words, cwd=None):
        script = """source "$0"; COMP_WORDS=(pinspect "$@"); COMP_CWORD=$#; _pinspect
                    for reply in "${COMPREPLY[@]}"; do echo "$reply"; done"""
        return set(subprocess.check_output(
            [harness.require("bash"), "-c", script,
             harness.SOURCE_DIR / "completions/pinspect", *words],
            text=True, cwd=cwd,
            env={**os.environ, "PATH": f"{harness.PINSPECT.parent}:{os.environ['PATH']}"}).splitlines())

    def test_commands(self):
        self.assertEqual(self.complete("--pid", "1", ""), set(COMMANDS) - {"refresh", "quit"})
        self.assertEqual(self.complete("help", ""), set(COMMANDS))
        self.assertEqual(self.complete("--core", "=", "why", "--json", "obj"),
                         {"object", "objects"})

    def test_options(self):
        general = OPTIONS - OPTIONS_OF_SOME
        self.assertEqual(self.complete("-"), {f"--{option}" for option in general})
        for name, command in COMMANDS.items():
            with self.subTest(name):
                taken = general - {"script"} | set(command["options"])
                self.assertEqual(self.complete("-p", "1", name, "--"),
                                 {f"--{option}" for option in taken})

    def test_a_value_is_never_taken_for_the_command(self):
        for option in re.findall(r" (--[\w-]+)=", HELP):
            self.assertEqual(self.complete(option, "x", "summ"), {"summary"}, option)

    def test_values(self):
        directory = harness.scratch_dir()
        (directory / "my core").touch()
        (directory / "my root").mkdir()
        for words in ["--core", "my"], ["--core", "="], ["--core", "=", "m"], ["diff", ""]:
            self.assertEqual(self.complete(*words, cwd=directory), {"my core", "my root"})
        self.assertEqual(self.complete("--sysroot", "", cwd=directory), {"my root"})
        with Shop("libtenure") as shop:
            offered = self.complete("--pid", "")
        self.assertIn(str(shop.pid), offered)
        self.assertFalse(offered & {"1", str(os.getpid())})
        self.assertEqual(self.complete("--limit", ""), set())


harness.main()
