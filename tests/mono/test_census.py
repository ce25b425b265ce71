"""Counts, sizes and names of classes, against the fixture's own and against Mono's profiler."""

import json
import re
import subprocess

import harness
from harness.stripped import require_symbols
from monotest import Case, counts, on_every_mono, since, tallies

UNNAMED = "unresolved class (nil)"


class CensusCase(Case):
    def assert_census(self, target, expected, *options):
        found = tallies(harness.query(target, "histogram", *options))
        self.assertEqual({name: found.get(name) for name in expected}, expected)

    def fill(self, program):
        """Leaves one batch in the old generation and one in the young."""
        program.request("allocate")
        program.request("major")
        return program.request("allocate")


@on_every_mono
class Census(CensusCase):
    def test_a_process_and_its_cores_hold_what_was_allocated(self):
        program = self.start("Census")
        expected = self.fill(program)
        summary = program.query("summary")
        self.assertEqual(summary["runtime"]["name"], "mono")
        self.assertEqual(summary["runtime"]["version"], self.mono.version)
        self.assertFalse(summary["collecting"])
        self.assert_census(program.live, expected)
        whole = tallies(program.query("histogram"))
        for core in program.gcore(), program.kernel_core():
            self.assertEqual(tallies(harness.query(core, "histogram")), whole)
            self.assert_census(core, expected, "--live")

    def test_live_objects_are_those_that_survive_the_next_full_collection(self):
        program = self.start("Census")
        self.fill(program)
        program.request("minor")
        allocated = program.request("allocate")
        program.request("drop")
        reachable = program.request("drop")
        self.assert_census(program.live, allocated)
        self.assert_census(program.live, reachable, "--live")
        program.request("major")
        self.assert_census(program.live, reachable)

    def read_heap_shots(self, log):
        report = subprocess.run(
            [self.mono.prefix / "bin" / "mprof-report", "--reports=heapshot", "--verbose", log],
            check=True, capture_output=True, encoding="utf-8").stdout
        shots = re.split(r"Heap shot \d+ at", report)[1:]
        row = re.compile(r"^\t +\d+ +(\d+) +\d+ (.+?)(?: \(bytes: .*\))?$", re.MULTILINE)
        return [{name: int(count) for count, name in row.findall(shot)} for shot in shots]

    def test_counts_and_names_are_the_log_profilers(self):
        profile = "--profile=log:heapshot,noalloc,nocalls,output=shot.mlpd"
        program = self.start("Census", mono_options=[profile],
                             env={"LD_LIBRARY_PATH": str(self.mono.prefix / "lib")},
                             stderr=subprocess.DEVNULL)
        expected = program.request("allocate")
        program.ask("shot")
        found = counts(program.query("histogram"))
        number = program.query("summary")["counters"]["major_collections"]
        program.send()
        program.process.wait(60)
        shot = self.read_heap_shots(program.directory / "shot.mlpd")[number - 1]
        self.assertLess(set(expected), set(shot))
        # The profiler has no name for a class that was loaded before it started.
        unnamed = shot.pop(UNNAMED, 0)
        self.assertEqual({name: found.pop(name, 0) for name in shot}, shot)
        self.assertEqual(sum(found.values()), unnamed, found)


@on_every_mono
class Modes(CensusCase):
    def check(self, described, **env):
        program = self.start("Census", env=env)
        self.fill(program)
        program.request("minor")
        expected = program.request("allocate")
        self.assert_census(program.live, expected)
        self.assertIn(described, program.query("summary")["runtime"]["collector"])
        program.request("major")
        expected = program.request("drop")
        program.request("major")
        self.assert_census(program.live, expected)
        self.assertEqual(program.query("verify")["faults"], [])

    def test_serial(self):
        self.check("serial mark-sweep", MONO_GC_PARAMS="major=marksweep")

    def test_concurrent(self):
        self.check("concurrent mark-sweep", MONO_GC_PARAMS="major=marksweep-conc")

    def test_split_nursery(self):
        self.check("split nursery", MONO_GC_PARAMS="minor=split")

    def test_dead_objects_in_unswept_blocks_are_not_counted(self):
        self.check("mark-sweep", MONO_GC_PARAMS="no-concurrent-sweep")

    def test_canaries(self):
        self.check("with canaries", MONO_GC_DEBUG="nursery-canaries")

    @since(5)
    def test_parallel_with_a_dynamic_nursery(self):
        self.check("concurrent parallel mark-sweep, simple parallel nursery",
                   MONO_GC_PARAMS="major=marksweep-conc-par,minor=simple-par,dynamic-nursery")


@on_every_mono
class LargeObjects(Case):
    def test_those_known_from_an_earlier_stop_are_brought_up_to_date(self):
        program = self.start("Large")
        shell = self.adopt(harness.Fixture(harness.PINSPECT, *program.live))
        for request in ("add", "add", "halve", "add", "halve", "halve", "add"):
            expected = program.request(request)
            if request == "halve":
                program.request("major")
            shell.ask("refresh")
            shell.send("histogram Cell[] --json")
            histogram = json.loads("".join(shell.read_until("}")) + "}")
            self.assertEqual(tallies(histogram), {"Cell[]": expected})


@on_every_mono
class Sweeper(Case):
    def test_a_block_that_is_freed_but_still_listed_is_no_damage(self):
        """A stop lands there once in a thousand, so gdb leaves the list as the sweeper would."""
        require_symbols(self.mono)
        program = self.start("Large", env={"MONO_GC_PARAMS": "major=marksweep"})
        before = {block["address"] for block in program.query("blocks")["blocks"]}
        entry = "((unsigned long *) allocated_blocks.entries[0])"
        output = harness.gdb(program.pid, f"print/x $freed = {entry}[0] & ~3",
                             f"print/x {entry}[1] & ~3", f"set var {entry}[0] |= 2",
                             "set var *(unsigned long *) $freed = 0x7f000000c000",
                             f"set var {entry}[1] = {entry}[2] | 2")
        gone = set(re.findall(r"^\$\d = (0x\w+)", output, re.M))
        self.assertEqual(len(gone), 2, output)
        self.assertEqual({block["address"] for block in program.query("blocks")["blocks"]},
                         before - gone)


if __name__ == "__main__":
    harness.main()
