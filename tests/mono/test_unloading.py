"""Mono frees the classes of an app domain when it unloads it, even while they are being named."""

import re

import harness
from access.common import rounds
from access.interlude import interlude
from monotest import Case, on_every_mono

GUESTS = {f"Plugin.Guest{number}" for number in range(8)}


@on_every_mono
class Unloading(Case):
    def test_a_domain_that_goes_just_after_the_pause(self):
        program = self.start("Unloading")
        program.request("load")
        first = program.query("roots", status=4, **interlude(program, "unload"))
        self.assertEqual(len(first["missing"]), 1, first["missing"])
        self.assertIn("unloaded", first["missing"][0])
        # From then on, names are read before the program runs again.
        for command in "roots", "handles", "histogram":
            program.request("load")
            answer = harness.run(program.live, "--json", command, **interlude(program, "unload"))
            self.assertEqual(set(re.findall(r"Plugin\.Guest\d", answer.stdout)), GUESTS)

    def test_domains_that_come_and_go_are_no_damage(self):
        program = self.start("Unloading")
        program.request("churn")
        for _ in range(rounds(1, 25)):
            for command in "roots", "handles", "threads", "summary":
                # `summary` counts after the pause, and says so if a collection overtakes it.
                done = harness.run(program.live, command,
                                   status=(0, 4) if command == "summary" else 0)
                self.assertNotRegex(done.stdout, "\ufffd|@0x")
                for line in done.stderr.splitlines():
                    self.assertIn("the collector freed them after the pause", line)


if __name__ == "__main__":
    harness.main()
