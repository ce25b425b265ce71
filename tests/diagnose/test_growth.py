"""Whom `diff` charges for each change in Growing.cs, on every Mono."""

import time

import harness
from mono.monotest import Case, on_every_mono, on_one_mono
from snapshot import shops

COUNT = 1000
NOISE = 50_000  # each change is of 500,000 bytes or more
STORED = harness.SOURCE_DIR / "tests/snapshot"


@on_every_mono
class Growth(Case):
    @classmethod
    def start(cls):
        program = harness.Fixture(
            cls.mono.program, harness.compile_csharp("tests/diagnose/Growing.cs", ["-warn:0"]))
        cls.addClassCleanup(program.close)
        assert program.read_line() == "ok"
        return program

    @classmethod
    def setUpClass(cls):
        cls.program = cls.start()

    def change(self, *ways):
        for way in ways:
            self.assertEqual(self.program.ask(way), "ok")

    def changes(self, *ways):
        """The holders that those changes make larger or smaller."""
        self.before = shops.save(self.program.live)[1]
        self.change(*ways)
        self.answer = harness.query(self.program.live, "diff", self.before, "--live")
        for key in "holders", "roots":
            self.assertEqual(sum(row["bytes_delta"] for row in self.answer[key]),
                             sum(row["bytes_delta"] for row in self.answer["classes"]))
        return {row["name"]: row for row in self.answer["holders"]
                if abs(row["bytes_delta"]) > NOISE}

    def only_holder(self, way, name, pattern, objects=None):
        (found, row), = self.changes(way).items()
        self.assertRegex(found, f"^{name}$")
        self.assertEqual(row["pattern"], pattern)
        if objects is not None:
            self.assertEqual(row["count_delta"], objects)

    def text(self):
        return harness.run(self.program.live, "diff", self.before).stdout

    def test_each_leak_under_one_root(self):
        self.change("fill", "audit", "subscribe")
        holders = self.changes("fill", "audit", "subscribe")
        self.assertEqual(
            [(name, row["count_delta"], row["pattern"], row["steps"][-1]["class"])
             for name, row in holders.items()],
            [("Growing.Cache.items", 2 * COUNT, "collection", "Growing.Item"),
             ("Growing.Bus.Published", 3 * COUNT, "event", "Growing.View"),
             ("Growing.Audit.Entries", COUNT, "collection", "System.String")])
        self.assertRegex(self.text(), r"(?s)^Live heap.*\n1\. .*Cache\.items.*2\. .*Bus\.Published"
                                      r".*3\. .*Audit\.Entries.*By class")

    @on_one_mono
    def test_a_leak_while_a_cache_shrinks(self):
        self.change("fill", "audit")
        holders = self.changes("evict", "audit")
        self.assertEqual([(name, row["count_delta"]) for name, row in holders.items()],
                         [("Growing.Audit.Entries", COUNT), ("Growing.Cache.items", -2 * COUNT)])
        self.assertRegex(self.text(), r"\n1\. .*Audit\.Entries")

    @on_one_mono
    def test_a_leak_of_the_class_that_a_cache_loses(self):
        self.change("fill", "retire")
        holders = self.changes("evict", "retire")
        self.assertEqual([(name, row["count_delta"]) for name, row in holders.items()],
                         [("Growing.Program.retired", 2 * COUNT),
                          ("Growing.Cache.items", -2 * COUNT)])

    @on_one_mono
    def test_no_growth_when_another_root_reaches_a_service(self):
        self.program = self.start()
        self.change("service")
        for _ in "to a stack", "and back":
            self.assertEqual(self.changes("flip"), {})
            self.assertLess(max(abs(row["bytes_delta"]) for row in self.answer["roots"]), NOISE)
            self.assertNotRegex(self.text(), r"\n1\. ")

    @on_one_mono
    def test_check_shows_what_grew_and_not_what_went_to_another_root(self):
        self.program = self.start()
        self.change("service")
        self.changes("flip", "chain")
        check, = harness.query(self.program.live, "check", "--baseline", self.before,
                               "live(Growing.Link) < 9", status=1)["checks"]
        self.assertEqual(check["paths"][0]["root"]["name"], "Growing.Program.services")

    @on_one_mono
    def test_why_keeps_apart_lists_that_lie_in_a_list_of_their_class(self):
        paths = harness.query(self.program.live, "why", "Growing.Letter")["paths"]
        self.assertCountEqual([(path["count"], path["steps"][2]["class"]) for path in paths],
                              [(1, "Growing.Mailbox"), (1, "Growing.Outbox")])

    @on_one_mono
    def test_more_owners_or_more_in_each_owner(self):
        self.program = self.start()
        self.change("parties")
        self.only_holder("history", "Growing.Party.history", "collection", 3 * COUNT)
        self.only_holder("history", "Growing.Party.history", "collection", COUNT)
        # Twice as many parties, whose histories are on average as long as before.
        self.assertEqual(list(self.changes("parties", "history")), ["Growing.Program.parties"])

    @on_one_mono
    def test_a_field_of_many_owners_is_not_called_one_object(self):
        self.program = self.start()
        self.change("parties")
        self.changes("portraits")
        finding, = harness.query(self.program.live, "diagnose", "--baseline",
                                 self.before)["findings"]
        self.assertRegex(finding["text"], r"^The objects held by the field Growing.Party.portrait ")

    @on_one_mono
    def test_mapped_files_are_no_growth_since_a_core(self):
        memory = harness.query(self.program.live, "summary")["memory"]
        growth = harness.query(self.program.live, "diff", self.program.gcore()[1])["memory"]
        self.assertFalse(growth["comparable"])
        self.assertAlmostEqual(growth["resident_delta"],
                               growth["managed_delta"] + growth["native_delta"],
                               delta=memory["files"] / 2)

    def test_one_more_subscriber(self):
        self.change("window", "window")
        self.only_holder("window", "Growing.Bus.Published", "event", 3)

    @on_one_mono
    def test_one_owner_grows_while_another_appears(self):
        self.change("channel")
        self.only_holder("channel", "Growing.Channel.queue", "collection")

    @on_one_mono
    def test_the_path_is_to_the_owner_that_grew_and_not_the_largest(self):
        row = self.changes("filling")["Growing.Channel.queue"]
        self.assertEqual(row["holder"], "static Growing.Program.filling.queue")

    def test_other_shapes(self):
        for way, name, pattern, objects in [
                ("chain", "Growing.Journal.newest", "chain", 2 * COUNT),
                ("nested", "Growing.Program.nested", "collection", COUNT),
                ("rows", "Growing.Program.rows", "collection", COUNT),
                ("text", "Growing.Program.text", None, 0),
                ("handles", "strong handle", "handles", None),
                ("async", r"Growing.Program.<Collect>.*batch.*", "collection", COUNT),
                ("scratch", "Growing.Program.scratch", "collection", COUNT),
                ("local", "thread .*, in Growing.Program.Main", "collection", None)]:
            with self.subTest(way):
                self.change(way)
                self.only_holder(way, name, pattern, objects)

    @on_one_mono
    def test_the_time_between_looks_and_looks_that_do_not_match(self):
        began = time.time()
        before = shops.save(self.program.live)
        time.sleep(1)
        self.change("local")
        after = shops.save(self.program.live)
        answer = harness.query(after, "diff", before[1])
        self.assertTrue(1 <= answer["seconds"] <= time.time() - began + 1)
        self.assertIsNone(answer["mismatch"])
        for target, baseline, mismatch, words in [
                (before, after[1], "order", "The baseline is the later look"),
                (self.start().live, before[1], "run", "different runs"),
                (after, STORED / "version-2-values.gz", "program", "different programs"),
                (after, STORED / "version-1.gz", "program", "different programs")]:
            self.assertEqual(harness.query(target, "diff", baseline)["mismatch"], mismatch)
            self.assertIn(words, harness.run(target, "diff", baseline).stdout.splitlines()[0])


if __name__ == "__main__":
    harness.main()
