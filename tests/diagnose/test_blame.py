"""Who is blamed for each of Leaky.cs's leaks, on every Mono."""

import json
import re
import shlex

import harness
from mono.monotest import Case, on_every_mono, on_one_mono, since
from snapshot import shops

COUNT = 3000
SESSION = "Leaky.Session"


@on_every_mono
class Blame(Case):
    def start(self):
        """Anew for each leak, since a stale word on a stack may keep a part of the one before."""
        self.program = harness.Fixture(self.mono.program,
                                       harness.compile_csharp("tests/diagnose/Leaky.cs", ["-warn:0"]))
        self.addCleanup(self.program.close)
        self.assertEqual(self.program.read_line(), "ok")

    def setUp(self):
        self.start()

    def leak(self, way):
        self.assertEqual(self.program.ask(way), "ok")

    def findings(self):
        return harness.query(self.program.live, "diagnose")["findings"]

    def check_why_agrees(self, finding):
        """For a class, `why` may take another item, or go on into the collection."""
        def route(path):
            return list(dict.fromkeys(
                (re.sub(r"\d+|_head|_tail", "", step["via"]), step["class"])
                for step in path["steps"] if not step["via"].endswith(("_next", "_prev"))))
        shown = route(finding)
        by_class = harness.query(self.program.live, shlex.split(finding["next"]))["paths"][0]
        self.assertEqual(route(by_class)[:len(shown)], shown)
        by_address = harness.query(self.program.live, "why", finding["steps"][-1]["address"])
        self.assertEqual(by_address["paths"][0]["steps"], finding["steps"])

    def only_leak(self, way, pattern, holder, own_class=None):
        self.leak(way)
        finding, = self.findings()
        self.assertEqual((finding["kind"], finding["pattern"], finding["own_class"]),
                         ("leak", pattern, own_class))
        if holder:
            self.assertEqual(finding["holder"], holder)
            self.assertIn(holder, finding["text"])
        if own_class:
            self.assertIn(own_class, finding["text"])
            self.assertEqual(finding["steps"][-1]["class"], own_class)
        if finding["next"].startswith("why "):
            self.check_why_agrees(finding)
        return finding

    def test_a_healthy_program_has_no_findings(self):
        self.assertEqual(harness.query(self.program.live, "retained")["suspects"], [])
        self.assertRegex(harness.run(self.program.live, "diagnose").stdout, "^No findings")

    def test_a_cache_and_not_the_event_that_reaches_it(self):
        holder = "static Leaky.Store.cache.Items"
        finding = self.only_leak("cache", "collection", holder)
        self.assertNotIn("Audit", json.dumps(finding))
        before = shops.save(self.program.live)
        self.leak("cache")
        root = harness.query(self.program.live, "diff", before[1])["roots"][0]
        self.assertEqual((root["name"], root["holder"], root["count_delta"]),
                         ("Leaky.Store.cache", holder, COUNT))
        self.assertEqual(root["steps"][-1]["class"], "System.Byte[]")
        self.assertRegex(harness.run(self.program.live, "diff", before[1]).stdout,
                         rf"1\. \+5\.\d MiB in {holder}\.")
        check, = harness.query(self.program.live, "check", "--baseline", before[1],
                               "live(System.Byte[]) < 9", status=1)["checks"]
        self.assertEqual(check["paths"][0]["root"]["name"], "Leaky.Store.cache")

    @on_one_mono
    def test_handles_and_not_the_largest_array(self):
        finding = self.only_leak("handles", "handles", None)
        self.assertRegex(finding["text"], "^3,000 strong handles")
        self.assertNotIn("logo", json.dumps(finding))

    @on_one_mono
    def test_two_statics_must_both_let_go(self):
        finding = self.only_leak("two", "collection", "static Leaky.Store.all")
        self.assertEqual([each["holder"] for each in finding["co_holders"]],
                         ["static Leaky.Store.byId"])
        self.assertIn("also held by static Leaky.Store.byId, so both must let go", finding["text"])
        self.assertNotIn("current", finding["text"])

    @on_one_mono
    def test_a_collection_is_one_leak_although_some_items_are_shared(self):
        finding = self.only_leak("partly", "collection", "static Leaky.Store.all")
        self.assertIn("3,000 objects of Leaky.Session", finding["text"])
        self.assertEqual(finding["co_holders"], [])

    @on_one_mono
    def test_two_fields_of_one_object_must_both_let_go(self):
        finding = self.only_leak("model", "collection", "static Leaky.Store.model.all")
        self.assertEqual([each["holder"] for each in finding["co_holders"]],
                         ["static Leaky.Store.model.byId"])

    @on_one_mono
    def test_a_field_is_not_also_held_by_itself(self):
        finding = self.only_leak("shelves", "collection", None)
        self.assertRegex(finding["holder"], r"^the field Leaky\.Shelf\.sessions ")
        self.assertEqual(finding["co_holders"], [])

    @on_one_mono
    def test_one_field_of_two_named_objects_must_both_let_go(self):
        finding = self.only_leak("pair", "collection", "static Leaky.Store.left.sessions")
        self.assertEqual([each["holder"] for each in finding["co_holders"]],
                         ["static Leaky.Store.right.sessions"])

    def test_one_huge_object(self):
        for way, pattern in ("string", None), ("array", None), ("builder", "collection"):
            with self.subTest(way):
                self.start()
                self.only_leak(way, pattern, "static Leaky.Store.huge")

    @on_one_mono
    def test_huge_objects_that_are_only_together_most_of_the_heap(self):
        self.leak("stream")
        self.assertEqual([(each["holder"], each["pattern"]) for each in self.findings()],
                         [("static Leaky.Store.logo", None),
                          ("static Leaky.Store.huge", "collection")])

    @on_one_mono
    def test_a_number_that_points_into_a_huge_object_is_no_cache(self):
        self.leak("number")
        finding, = self.findings()
        self.assertRegex(finding["text"], "^One System.Byte.*a stale pointer or a mere number")
        self.assertNotIn("cache", finding["text"])

    @on_one_mono
    def test_two_collections_of_one_object_are_two_leaks(self):
        self.leak("library")
        self.assertEqual([(each["holder"], each["co_holders"]) for each in self.findings()],
                         [("static Leaky.Store.library.scans", []),
                          ("static Leaky.Store.library.books", [])])

    def test_a_concurrent_dictionary(self):
        finding = self.only_leak("concurrent", "collection", "static Leaky.Store.concurrent", SESSION)
        self.assertEqual(harness.query(self.program.live, shlex.split(finding["next"]))["live"], COUNT)

    def test_an_event(self):
        self.only_leak("event", "event", "static Leaky.Store.feed.Changed", SESSION)

    def test_cancellation_registrations(self):
        self.only_leak("tokens", "cancellation", "static Leaky.Store.shutdown", SESSION)

    def test_timers(self):
        finding = self.only_leak("timers", "timers", None, SESSION)
        self.assertRegex(finding["text"], "^Timers that have not been disposed")

    @on_one_mono
    def test_a_chain_and_not_a_bookmark_in_it(self):
        self.only_leak("chain", "chain", "static Leaky.Store.log")
        before = shops.save(self.program.live)
        self.leak("chain")
        roots = harness.query(self.program.live, "diff", before[1])["roots"]
        self.assertEqual((roots[0]["name"], roots[0]["count_delta"]), ("Leaky.Store.log", 4 * COUNT))
        self.assertNotIn("bookmark", json.dumps(roots))

    @on_one_mono
    def test_a_local_that_points_into_a_leak_does_not_split_it(self):
        for way, field, payloads in [("cut chain", "log", 6000 * 1000),
                                     ("cut tree", "tree", 4095 * 1500),
                                     ("cut blocks", "tree.children", 6 << 20),
                                     ("cut stack", "huge", COUNT * 2000),
                                     ("cut shelves", "shelves", COUNT * 2000)]:
            with self.subTest(way):
                self.start()
                self.leak(way)
                finding, = self.findings()
                self.assertEqual((finding["kind"], finding["holder"]),
                                 ("leak", f"static Leaky.Store.{field}"))
                suspect, = harness.query(self.program.live, "retained")["suspects"]
                self.assertAlmostEqual(suspect["retained"] / payloads, 1.07, delta=0.07)

    @on_one_mono
    def test_a_chain_through_two_classes(self):
        before = shops.save(self.program.live)[1]
        self.only_leak("versions", "chain", "static Leaky.Store.huge")
        finding, = harness.query(self.program.live, "diagnose", "--baseline", before)["findings"]
        self.assertEqual((finding["pattern"], finding["growing"]), ("chain", True))

    @on_one_mono
    def test_a_cache_in_partitions_is_one_leak_and_its_few_handles_are_none(self):
        for way, count in ("partitions", COUNT), ("linked partitions", 2 * COUNT):
            with self.subTest(way):
                self.start()
                self.leak(way)
                finding, = self.findings()
                # Each session is in both, and nothing but their addresses puts one first.
                self.assertRegex(finding["holder"], r"Leaky\.Partition\.(entries|expiries)")
                self.assertIn("Leaky.Partition.entries", finding["text"])
                self.assertIn(f"{count:,} objects of Leaky.Session", finding["text"])

    @on_one_mono
    @since(6)  # older releases load the same bytes only once
    def test_the_statics_of_a_plugin_that_was_loaded_again_and_again(self):
        finding = self.only_leak("reloads", "collection", "static Leaky.Plugin.log")
        self.assertIn("3,600 System.Byte[]", finding["text"])
        self.assertIn("300 items", harness.run(self.program.live, shlex.split(finding["next"])).stdout)

    def test_why_shows_a_chain_of_weak_table_values(self):
        self.leak("weak")
        path = harness.query(self.program.live, "why", "Leaky.Link")["paths"][0]
        self.assertEqual((path["count"], path["chained"], path["steps"][-1]["via"]),
                         (200, 199, "(value in a weak table)"))

    @on_one_mono
    def test_the_locals_of_a_thread_and_not_a_buffer(self):
        finding = self.only_leak("locals", "thread", None)
        self.assertRegex(finding["text"], r"^The locals of thread export keep 24\.0 MiB")
        suspect, = harness.query(self.program.live, "retained")["suspects"]
        self.assertEqual(suspect["root"]["thread"], "export")

    def test_app_domains(self):
        self.leak("domains")
        finding, = self.findings()
        self.assertRegex(finding["text"], "^9 app domains .* plugin 8")

    @on_one_mono
    def test_native_memory_and_its_dead_owners(self):
        before = shops.save(self.program.live)
        self.leak("pictures")
        finding, = self.findings()
        self.assertEqual(finding["kind"], "native")
        # A stale stack slot may keep one or two alive.
        self.assertRegex(finding["text"], r"(9\d|100) dead objects of Leaky.Picture")
        memory = harness.query(self.program.live, "diff", before[1])["memory"]
        self.assertAlmostEqual(memory["native_delta"] / (100 << 20), 1, delta=0.1)
        self.assertLess(memory["managed_delta"], 5 << 20)
        self.assertEqual(memory["native_owners"]["name"], "Leaky.Picture")
        done = harness.run(self.program.live, "check", "--baseline", before[1], "native < 50M",
                           "managed < 50M", "resident < 50M", status=1)
        self.assertRegex(done.stdout, r"FAIL +native.*\n.*Leaky.Picture.*\n.*\nok +managed.*\nFAIL +resident")

    def test_pins(self):
        self.leak("pins")
        finding, = self.findings()
        self.assertEqual((finding["kind"], finding["next"]), ("pins", "pins"))
        self.assertIn("System.Byte[], are pinned by a pinned handle", finding["text"])

    def test_waste(self):
        self.leak("waste")
        empty, equal = (each["text"] for each in self.findings() if each["kind"] == "waste")
        self.assertRegex(empty, r"Basket\.lines take 11\.7 MiB.* room for 1,536,000 items and hold 6,000")
        self.assertRegex(equal, r"equal strings in .*Basket\.terms.* 5,999 of them")


if __name__ == "__main__":
    harness.main()
