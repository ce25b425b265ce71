"""Classes as people type them, in every command, and names that cannot be seen."""

import shlex
import unittest

import harness
from mono.monotest import Case, on_every_mono, on_one_mono, since
from snapshot import shops

BOXES = 9 + 10 + 11 + 12 + 13 + 16
COUNTS = {
    "Ticket": 1, "Shop.Ticket": 2, "Cart": 3, "global::Acme.Shop.Cart": 3, "Line": 4,
    "Cart.Line": 4, "Shop.Cart+Line": 4, "Acme.Shop.Cart/Line": 4, "Shop.Order": 5,
    "Legacy.Order": 6, "Entry": 7, "Locale": 8, "Box<string>": 9, "Box< String >": 9,
    "Box<string?>": 9, "Box<int>": 10, "Box`1[Int32]": 10, "Box<int?>": 11,
    "Box<Nullable<int>>": 11, "Box<Price?>": 12, "Box<Cart>": 13, "Box<Cart?>": 13,
    "Box<int>.Lid<Cart>": 14, "Box<>.Lid<>": 14, "Lid": 14, "Dictionary<string, Cart>": 15,
    "Dictionary<string,\u00a0Cart>": 15, "Dictionary<*, Cart>": 15, "Dictionary<TKey, Cart>": 15,
    "Dictionary<string, Cart>.Entry[]": 15, "Box<List<string>[]>": 16, "Box<List<>[]>": 16,
    "short[,]": 17, "short [ , ]": 17, "short[][,]": 18, "short[,][]": 19,
    "System.Int16[,][]": 18, "Cart[][,]": 20, "decimal?[]": 21, "Box<>": BOXES, "Box`1": BOXES,
    "Box<T>": BOXES, "Box<*>": BOXES, "Box": BOXES, "Acme.Shop.Box": BOXES, "Legacy.*": 6,
    "Acme.Shop.Cart, Names, Version=0.0.0.0, Culture=neutral": 3,
    "NeverUsed": 0, "NeverUsed[]": 0, "Unused<Cart>": 0, "Box<Price>": 0,
    "UTF7Encoding": 0, "System.Text.UTF7Encoding": 0, "System.Security.Cryptography.SHA*": 0,
}
GUILTY, INNOCENT = r"\u200B\u206A\u202E", r"\u200B\u206B\u202E"


def commands(name):
    return [["why", name], ["objects", name], ["objects", name, "--live"], ["histogram", name],
            ["retained", name], ["statics", name], ["gcroot", name],
            ["check", f"live({name}) >= 0"], ["check", f"pinned({name}) >= 0"],
            ["sql", f"SELECT count(*) FROM objects WHERE is_a(address, '{name}')"]]


@on_every_mono
class Names(Case):
    @classmethod
    def setUpClass(cls):
        cls.process = harness.Fixture(cls.mono.program,
                                      harness.compile_csharp("tests/diagnose/Names.cs"))
        cls.addClassCleanup(cls.process.close)
        cls.process.read_until("ready")
        cls.live = cls.process.live
        cls.snapshot = shops.save(cls.live)

    def test_each_spelling(self):
        for target in self.live, self.process.gcore(), self.snapshot:
            checks = harness.query(target, "check", [f"live({name}) >= 0" for name in COUNTS])
            values = [each["value"] for each in checks["checks"]]
            self.assertEqual(dict(zip(COUNTS, values)), COUNTS)

    @since(5)
    def test_a_tuple(self):
        self.assertEqual(shops.counts(self.snapshot, "Box<(int, Cart c)>"), {})

    @on_one_mono
    def test_every_command_agrees(self):
        for target in self.live, self.snapshot:
            for name in "Ticket", "Entry", "Box<int>", "NeverUsed":
                why, objects, live, histogram, retained, _, _, _, _, sql = (
                    harness.query(target, words) for words in commands(name))
                self.assertEqual([why["live"], objects["count"], live["count"], histogram["count"],
                                  retained["count"], sql["rows"][0][0]], [COUNTS[name]] * 6, name)
                self.assertEqual(objects.get("stops", 1), 1)

    @on_one_mono
    def test_every_command_refuses_what_is_unknown_or_ambiguous(self):
        for target in self.live, self.snapshot:
            for name, cause in [("Catr", "did you mean Acme.Shop.Cart"),
                                ("Order", "Acme.Legacy.Order, Acme.Shop.Order")]:
                for words in commands(name):
                    done = harness.run(target, words, status=2)
                    self.assertIn(cause, done.stderr, words)
                    self.assertEqual(done.stdout, "")

    @on_one_mono
    def test_each_part_of_a_name_must_be_known(self):
        for name in ["List<Catr>", "Lsit<Cart>", "Box<Order>", "Catr[]", "Cart<int>", "cart",
                     "Dictionary<string>", "Dictionary<*, Catr>", "Cart, Line", "Box<int", "Shp.*",
                     "hop.Cart", "Slot", "Box<" * 100 + ">" * 100]:
            harness.run(self.snapshot, "check", f"live({name}) == 0", status=2)

    @on_one_mono
    def test_only_a_budget_needs_its_pattern_to_match(self):
        self.assertIn("no class matches", harness.run(self.snapshot, "histogram", "Shp.*").stderr)

    def test_strict_refuses_what_was_never_loaded(self):
        for name in "System.Text.UTF7Encoding", "Box<Price>":
            done = harness.run(self.live, "check", "--strict", f"live({name}) == 0", status=2)
            self.assertIn("no loaded class", done.stderr)

    def test_statics(self):
        for target in self.live, self.snapshot:
            self.assertEqual(harness.run(target, "print", "Box<int?>.made").stdout, "11\n")
            self.assertEqual(len(harness.query(target, "statics", "Box<>")["statics"]), 6)
            done = harness.run(target, "print", "Box.made", status=2)
            self.assertIn("may be a field", done.stderr)

    @on_one_mono
    def test_invisible_names_are_told_apart_and_can_be_pasted(self):
        for target in self.live, self.snapshot:
            self.assertEqual(shops.counts(target, r"\u200b*"), {GUILTY: 3000, INNOCENT: 1})
            finding, = harness.query(target, "diagnose")["findings"]
            self.assertIn(INNOCENT + r".\u200C\u202E", finding["text"])
            self.assertEqual(harness.query(target, shlex.split(finding["next"]))["live"], 3000)
            self.assertIn("Alive: 3,000", harness.run(target, stdin=finding["next"]).stdout)
            self.assertEqual(harness.query(target, "why", "\u200b\u206a\u202e")["live"], 3000)
            path = INNOCENT.lower() + ".\u200c\u202e[1]." + r"\u200B\uE000.Length"
            self.assertEqual(harness.run(target, "print", path).stdout, "2048\n")

    @on_one_mono
    def test_no_invisible_character_is_written(self):
        item = harness.query(self.snapshot, "objects", GUILTY)["objects"][0]["address"]
        for words in ["graph", item], ["object", item], ["retained"], ["report", "-"]:
            text = harness.run(self.snapshot, words).stdout
            self.assertIn("u206A", text)
            self.assertNotRegex(text, "[\u200b\u200c\u202e\u206a\u206b\ue000]")


class Guests(unittest.TestCase):
    def test_a_class_of_an_interpreted_language_is_known_without_objects(self):
        with harness.Fixture(harness.compile_tenure("tests/inspect-tenure/guest.c")) as guest:
            guest.read_line()
            for target in guest.live, shops.save(guest.live):
                for name in "Piont", "string":
                    harness.run(target, "check", f"live({name}) == 0", status=2)
                # None is pinned, so this look meets no Line.
                harness.run(target, "check", "pinned(Line) == 0", "pinned(Unused) == 0")
                self.assertEqual(harness.query(target, "objects", "Line")["count"], 500)


class OlderSnapshots(unittest.TestCase):
    def test_a_class_that_they_may_not_list_is_neither_refused_nor_passed(self):
        for file in "version-1-mono.gz", "version-2-values.gz":
            target = ["--core", harness.SOURCE_DIR / "tests/snapshot" / file]
            self.assertEqual(shops.counts(target, "string"), shops.counts(target, "System.String"))
            for name in "System.Text.UTF7Encoding", "Catr":
                done = harness.run(target, "check", f"live({name}) == 0", status=4)
                self.assertIn("no class matches", done.stderr)
        harness.run(target, "check", "live(Shop.Catr) == 0", status=2)


harness.main()
