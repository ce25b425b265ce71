"""Stacks and findings as a person reads them."""

import re
import unittest

import harness
from hangs.common import line_of, start_readable, wait_until_asleep
from shell.terminal import Terminal, without_colour
from snapshot.shops import save

PROGRAM = "Microsoft.Bank.Program"


class Readable(unittest.TestCase):
    def test_stacks_have_the_programs_frames_as_its_source_spells_them(self):
        for mono in harness.mono_runtimes():
            with self.subTest(mono.version), start_readable(mono) as program:
                for target in program.live, save(program.live):
                    self.check_stacks(target)

    def check_stacks(self, target):
        text = harness.run(target, "threads", "quotes").stdout
        self.assertEqual(re.findall(rf"managed  {PROGRAM}\.(.*) at Readable.cs:(\d+)", text),
                         [("Rates", line_of("rates")), ("Quote", line_of("quote")),
                          ("Main (lambda)", line_of("lambda"))])
        self.assertNotRegex(text, "native|wrapper|MoveNext")
        (thread,) = harness.query(target, "threads", "quotes")["threads"]
        shown = len(re.findall(r"^  managed", text, re.MULTILINE))
        folded = sum(map(int, re.findall(r"(\d+) frames of the runtime", text)))
        self.assertEqual(shown + folded, len(thread["frames"]))
        everything = harness.run(target, "threads", "quotes", "--all").stdout
        self.assertEqual(len(re.findall(r"^  (managed|native)", everything, re.MULTILINE)),
                         len(thread["frames"]))
        self.assertRegex(harness.run(target, "threads", "idle", "--limit", "0").stdout,
                         r"^30 threads with one stack: (idle \(tid \d+\),? ){8}and 22 more\n")

    def test_the_finding_about_pins_reaches_the_handles_field(self):
        places = {(): "the field Microsoft.Bank.Connection.pin, of objects held by static "
                      f"{PROGRAM}.connections",
                  ("list",): f"static {PROGRAM}.handles"}
        for mono in harness.mono_runtimes():
            for arguments, place in places.items():
                with self.subTest(mono.version), start_readable(mono, *arguments) as program:
                    findings = harness.query(program.live, "diagnose")["findings"]
                    (pins,) = [each for each in findings if each["kind"] == "pins"]
                    self.assertIn(f"2,100 of the GCHandles are in {place}.", pins["text"])

    def test_a_stalls_peer_is_withheld_from_logs_and_reports(self):
        assembly = harness.compile_csharp("tests/corpus/Stalls.cs", ["-unsafe", "-sdk:4.5"])
        with harness.Fixture(harness.require("mono"), assembly, "ReadUnderLock") as program:
            self.assertEqual(program.read_line(), "ready")
            wait_until_asleep(program)
            snapshot = save(program.live)
        check = snapshot, "check", "findings(stall) == 0"
        self.assertIn("127.0.0.1", harness.run(check, "--strings", status=1).stdout)
        self.assertNotIn("127.0.0.1", harness.run(check, status=1).stdout)
        self.assertNotIn("127.0.0.1", harness.run(snapshot, "report", "-").stdout)

    def test_a_terminal_gets_wrapped_prose_and_the_culprit_in_colour(self):
        with start_readable(harness.mono_runtimes()[0]) as program:
            snapshot = save(program.live)
        terminal = Terminal(snapshot, {"NO_COLOR": None}, columns=60)
        self.addCleanup(terminal.close)
        shown = terminal.ask("diagnose")
        piped = harness.run(snapshot, "diagnose").stdout
        self.assertIn(f"\033[1;33m     static {PROGRAM}.connections", shown)
        self.assertRegex(shown, "\033\\[2m0x")
        lines = without_colour(shown).splitlines()
        prose = [line for line in lines if not re.search("->|static |Next:", line)]
        self.assertLessEqual(max(map(len, prose)), 60)
        self.assertGreater(max(map(len, piped.splitlines())), 100)
        words = [word for word in " ".join(lines).split() if not word.startswith("$")]
        self.assertEqual(words, piped.split())


if __name__ == "__main__":
    harness.main()
