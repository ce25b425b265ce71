"""Boehm's heap, against the program's own counts and what the next collection leaves."""

import json

import harness
from mono.monotest import Case, Program, counts, matching
from snapshot import note, shops

COUNTS = {"Kept": 3004, "Crowded": 4900, "Finalizable": 300, "Empty": 100, "Spare": 100,
          "Fresh": 5000, "Garbage": 4000, "Freed": 198, "Ghost": 1, "Half[]": 1}
HELD_BY_NUMBERS = {"ByStatic": "Traps.Program.number", "ByPadding": "Traps.Program.padding",
                   "ByWideObject": "number", "ByStructArray": "[1].number"}


def start(*requests, env=None):
    assembly = harness.compile_csharp(["tests/boehm/Traps.cs", "tests/mono/Driver.cs"],
                                      ["-unsafe", "-optimize", "-warn:0"])
    program = Program(harness.boehm_mono().program, assembly, env=env)
    for request in requests:
        program.state = program.request(request)
    return program


def ours(target, *options):
    found = counts(harness.query(target, "histogram", "Traps.*", *options))
    return {name.removeprefix("Traps."): count for name, count in found.items()}


def predicted_survivors(target):
    """Of the objects that the program watches, and some more."""
    objects = harness.query(target, "objects", "*", "--live")["objects"]
    return {int(each["address"], 16) for each in objects}


class Heap(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = start("old", *["collect"] * 8, "leftovers", "free list", "numbers", "new")
        cls.addClassCleanup(cls.program.close)
        cls.snapshot = shops.save(cls.program.live)
        cls.targets = [cls.program.live, cls.program.gcore(), cls.snapshot]

    def test_every_count_is_the_programs(self):
        self.assertTrue(self.program.state["unmapped"], "no free block was made inaccessible")
        for target in self.targets:
            found = ours(target)
            self.assertEqual({name: found.get(name) for name in COUNTS}, COUNTS)
            self.assertNotIn("Dropped", found)
            self.assertNotIn("upper_bound", harness.query(target, "histogram"))

    def test_the_fixture_has_dead_objects_in_blocks_that_were_not_swept(self):
        blocks = matching(self.program.query("blocks")["blocks"], slot_size=80, swept=False)
        self.assertGreater(len([each for each in blocks if each["used"] == each["slots"] - 1]), 50)

    def test_a_size_is_the_objects_and_not_its_slots(self):
        classes = self.program.query("histogram", "Traps.*")["classes"]
        self.assertEqual([self.only(classes, name=f"Traps.{name}")["bytes"]
                          for name in ("Empty", "Crowded")], [16 * 100, 64 * 4900])

    def test_records_and_free_slots_are_no_faults(self):
        for target in self.targets:
            self.assertEqual(harness.query(target, "verify")["faults"], [])

    def test_a_path_through_a_number_is_marked(self):
        for target in self.targets:
            for name, word in HELD_BY_NUMBERS.items():
                [path] = harness.query(target, "why", f"Traps.{name}")["paths"]
                marked = [step["via"] for step in path["steps"] if step.get("conservative")]
                self.assertEqual((path.get("conservative"), marked), (True, [word]), name)
        text = harness.run(self.program.live, "why", "Traps.ByStructArray").stdout
        self.assertRegex(text, r"(?s)Array \[conservative\].*Pair\[\] \[1\]\.number is no ref")
        rows = harness.query(self.snapshot, "sql", "SELECT field FROM refs JOIN objects ON address"
                             " = source WHERE conservative AND class LIKE 'Traps.%' ORDER BY 1")
        self.assertEqual(rows["rows"], [["[0].number"], ["[1].number"], ["number"]])

    def test_a_declared_reference_is_not_marked_though_it_is_scanned_blindly(self):
        paths = self.program.query("why", "Traps.Kept")["paths"]
        statics = {"Traps.Program.perThread", "Traps.Program.perContext"}
        self.assertLessEqual({"last", "[2].next", *statics},
                             {path["steps"][-1]["via"] for path in paths})
        self.assertNotIn("conservative", json.dumps(paths))

    def test_a_reference_is_blamed_before_a_number(self):
        [path] = self.program.query("why", "Traps.Both")["paths"]
        self.assertEqual((path["root"]["name"], path.get("conservative")),
                         ("Traps.Program.kept", None))

    def test_a_stack_keeps_objects_from_inside_and_through_records(self):
        for name in "ByLocal", "ByRecord":
            [path] = self.program.query("why", f"Traps.{name}")["paths"]
            self.assertEqual((path["root"]["thread"], path["root"]["method"]),
                             ("holder", "Traps.Program.Hold"))

    def test_roots_handles_and_finalizers(self):
        for target in self.targets:
            roots = harness.query(target, "roots")["roots"]
            self.only(roots, name="Traps.Program.perThread", kind="thread-static", thread="spare")
            self.only(roots, name="Traps.Program.kept", kind="static")
            handles = harness.query(target, "handles")["handles"]
            self.assertEqual(len(matching(handles, cls="Traps.Fresh", kind="weak")), 5000)
            finalizers = harness.query(target, "finalizers")["finalizers"]
            self.assertEqual(len(matching(finalizers, cls="Traps.Finalizable", state="registered")),
                             300)

    def test_what_boehm_lacks_takes_a_line(self):
        for command, why in ("nursery", "no nursery"), ("pins", "pins none"), ("cards", "no card"):
            for target in self.program.live, self.snapshot:
                self.assertRegex(harness.run(target, command).stdout, rf"\ANothing.*{why}.*\n\Z")
                self.assertIn(why, harness.query(target, command)["unavailable"])
        for command in ["watch"], ["sites", "--seconds", "1"]:
            refusal = harness.run(self.program.live, command, status=3).stderr
            self.assertIn("this collector", refusal)
        self.assertNotIn("sites", harness.run(self.program.live, "promotions", status=3).stderr)
        harness.run(self.program.live, "check", "pinned(*) == 0", "cards == 0")

    def test_every_other_command_is_whole_in_the_shell(self):
        folder = harness.scratch_dir()
        address = self.program.query("objects", "Traps.Wide")["objects"][0]["address"]
        script = "\n".join([
            "summary", "blocks", "threads", "locks", "tasks", "exceptions", "diagnose", "retained",
            "waste", "assemblies", "native", "statics Traps.Program", "print Traps.Program.pairs",
            f"object {address}", f"referrers {address}", f"graph {address}",
            f"diff {self.snapshot[1]}",
            "check 'live(Traps.Fresh) == 5000' 'live(Traps.Garbage) == 0'",
            f"report {folder / 'heap.html'}", f"export {folder / 'heap.heapsnapshot'}", ""])
        for target, style in zip(self.targets, (["--json"], [], [])):
            self.assertEqual(harness.run(target, style, stdin=script).stderr, "")

    def test_a_baseline_of_another_run_with_the_same_process_id_is_told(self):
        other = note.Snapshot(self.snapshot[1].read_bytes())
        other.message["landmark"] = [other.message["landmark"][0] + 4096]
        path = harness.scratch_dir() / "other"
        path.write_bytes(bytes(other))
        self.assertIn("different runs", harness.run(self.snapshot, "diff", path).stdout)


class NextCollection(Case):
    def assert_survivors(self, predicted, program):
        program.request("collect")
        watched, survivors = (set(program.request(each)) for each in ("watched", "survivors"))
        self.assertEqual(predicted & watched, survivors)
        self.assertGreater(len(watched - survivors), 3900)

    def test_the_survivors_are_those_predicted_address_for_address(self):
        program = self.adopt(start("old", "collect", "numbers", "new"))
        live = ours(program.live, "--live")
        self.assertEqual({name for name in live if "By" in name},
                         {*HELD_BY_NUMBERS, "ByLocal", "ByRecord"})
        self.assert_survivors(predicted_survivors(program.live), program)

    def test_while_incremental_marking_is_under_way(self):
        program = self.adopt(start("old", "numbers", "new", "collect", env={
            "MONO_THREADS_SUSPEND": "preemptive", "GC_MARKERS": "1"}))
        before = ours(program.live, "--live")
        self.assertEqual(program.request("mark"), 2, "the collection did not stay unfinished")
        for target in program.live, program.gcore(), shops.save(program.live):
            self.assertTrue(harness.query(target, "summary")["marking"])
            live, present = ours(target, "--live"), ours(target)
            self.assertEqual(live, {**before, "Link": 300000})
            self.assertTrue(all(present[name] >= count for name, count in live.items()))
            self.assertTrue(harness.query(target, "histogram")["upper_bound"])
            self.assertEqual(harness.query(target, "verify")["faults"], [])
        self.assertIn("upper bounds", harness.run(program.live, "histogram").stderr)
        self.assertEqual(program.query("histogram")["stops"], 1)


if __name__ == "__main__":
    harness.main()
