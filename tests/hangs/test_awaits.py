"""Chains of awaits, and the stacks that exceptions were thrown from."""

import re

import harness
from hangs.common import QUICK_CORES, assembly, names
from mono.monotest import Case, on_every_mono, since
from snapshot import shops

CHAINS = {
    ("Continued",): ("work", 1),
    ("Unwrapped",): ("work", 1),
    ("Delayed",): ("delay", 1),
    ("Started",): ("queued", 1),
    ("Joined",): ("tasks", 1),
    ("Custom",): ("delay", 1),
    ("Step",) * 2000 + ("Outermost",): ("completion", 1),
    ("Leaf", "Mid", "Top"): ("completion", 300 * 200),
    ("Near", "Far"): ("completion", 1),
    ("Ring",): ("completion", 1),
    ("Race",): ("tasks", 1),
}
ROSLYN_CHAINS = {
    ("Small", "Value"): ("completion", 1),
    ("Stream", "Filter", "Consume"): ("completion", 1),
    ("Posted",): ("ready", 1),
}


def printed_methods(trace):
    """As Mono 6 prints them, without generic arguments."""
    methods = re.findall(r"\|?  at ((?:\(wrapper \S+\) )?[^ (\[]+)", trace)
    methods = (re.sub(r"\+<(\w+)>c__async\d\.MoveNext", r".\1", each) for each in methods)
    return [re.sub("[:+]", ".", each) for each in methods if not each.startswith("System.Runtime.")]


@on_every_mono
class Awaits(Case):
    def start(self, program, *arguments):
        return self.adopt(harness.Fixture(self.mono.program, program, *arguments, env=QUICK_CORES))

    def check_chains(self, program, expected):
        program = self.start(program)
        program.read_until("ready")
        chains = harness.query(program.live, "tasks")["chains"]
        self.assertEqual({tuple(name.removeprefix("P.") for name in each["methods"]):
                          (each["state"], each["count"]) for each in chains}, expected)
        self.assertEqual([each["methods"] for each in chains if each["circular"]], [["P.Ring"]])
        saved = shops.save(program.live)
        self.assertEqual(harness.query(saved, "tasks")["chains"], chains)
        self.assertRegex(harness.run(saved, "tasks").stdout,
                         r"  async  P.Step at IL_\w+  x 2,000\n +n = 1\n  async  P.Outermost ")

    def test_chains(self):
        self.check_chains(assembly("Awaits"), CHAINS)

    @since(6)
    def test_chains_of_roslyn(self):
        program = harness.compile_with_roslyn("tests/hangs/Awaits.cs", "-langversion:latest",
                                              "-optimize", "-define:ROSLYN")
        self.check_chains(program, CHAINS | ROSLYN_CHAINS)

    def test_too_many_different_chains_are_a_partial_answer(self):
        program = self.start(assembly("Awaits"), "ladder")
        program.read_until("ready")
        done = harness.run(program.live, "tasks", status=4)
        self.assertIn("too many different chains", done.stderr)
        self.assertIn("P.Left", done.stdout)

    def test_traces_are_those_that_the_program_prints(self):
        program = self.start(assembly("Traces"))
        printed = dict(program.read_line().split("|", 1) for _ in range(5))
        program.read_until("ready")
        for target in program.live, shops.save(program.live):
            kept = {each["message"]: [re.sub(r"(?<=\w)<\w+>$", "", name)
                                      for name in names(each["frames"])]
                    for each in harness.query(target, "exceptions")["exceptions"]
                    if each["state"] != "dead"}
            self.assertIn("a" * 3999, kept)
            for message, trace in printed.items():
                self.assertEqual(kept[message], printed_methods(trace), message)

        self.assertEqual(program.ask(), "ready")
        for target in program.live, shops.save(program.live):
            answer = harness.query(target, "exceptions", status=4)
            self.assertIn("b" * 4000 + "...", [each["message"] for each in answer["exceptions"]])
            self.assertIn("4,000 characters", answer["missing"][0])


if __name__ == "__main__":
    harness.main()
