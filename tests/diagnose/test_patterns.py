"""Naming classes: subclasses, the runtime's own spellings, and names that match nothing."""

import unittest

import harness
from snapshot import shops

NAMES = ["Zoo.Cat", "Zoo.Cat", "Zoo.Keeper.Badge", "Zoo.Cage<Zoo.Cat>", "Zoo.Cage<Zoo.Lion[]>",
         "Zoo.Cage<Zoo.Cat>[]",
         "Zoo.Cage.Door<System.Int32[,],System.Collections.Generic.List<Zoo.Keeper.Badge>>",
         "System.Collections.Generic.Dictionary<Zoo.Cat,Zoo.Keeper.Badge>"]
CAT, FOOD = 24, 1032


class Patterns(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.zoo = harness.Fixture(harness.mono_runtimes()[0].program,
                                  harness.compile_csharp("tests/diagnose/Zoo.cs"))
        cls.addClassCleanup(cls.zoo.close)
        cls.spellings = [line.split("\t") for line in cls.zoo.read_until("ready")]
        cls.snapshot = shops.save(cls.zoo.live)

    def test_each_class_as_the_runtime_prints_it(self):
        for name, spellings in zip(NAMES, self.spellings, strict=True):
            for spelling in spellings:
                self.assertEqual(list(shops.counts(self.snapshot, spelling)), [name], spelling)

    def test_an_arity_stands_for_any_arguments(self):
        for pattern, names in {"Zoo.Cage`1": NAMES[3:5], "Zoo.Cage`1[]": NAMES[5:6],
                               "Zoo.Cage`1+Door`1": NAMES[6:7],
                               "Zoo.Cage`1+*": NAMES[6:7], "*Cage`1": NAMES[3:5]}.items():
            self.assertCountEqual(shops.counts(self.snapshot, pattern), names, pattern)

    def test_derived_in_every_command(self):
        for target in self.zoo.live, self.snapshot:
            def ask(*words):
                return harness.query(target, words, "--derived")
            self.assertEqual(shops.counts(target, "Zoo.Animal", "--derived"),
                             {"Zoo.Cat": 2, "Zoo.Lion": 1})
            self.assertEqual(len(ask("objects", "Zoo.Cat")["objects"]), 3)
            self.assertEqual(ask("why", "Zoo.Animal")["live"], 3)
            self.assertEqual(ask("retained", "Zoo.Animal")["retained"], 3 * (CAT + FOOD))
            self.assertEqual(ask("check", "live(Zoo.Animal) == 3")["checks"][0]["value"], 3)
        self.assertEqual(shops.counts(self.snapshot, "Zoo.Cat"), {"Zoo.Cat": 2})

    def test_format_1_says_that_it_has_no_base_classes(self):
        done = harness.run("--core", harness.SOURCE_DIR / "tests/snapshot/version-1-mono.gz",
                           "histogram", "Shop.Document", "--derived", status=4)
        self.assertIn("no base classes", done.stderr)

    def test_strict_refuses_a_typo_but_not_a_class_without_objects(self):
        for target in self.zoo.live, self.snapshot:
            checks = harness.query(target, "check", "live(Zoo.Dodo) == 0", "live(Zoo.Dodo[]) == 0",
                                   "cards >= 0")["checks"]
            self.assertEqual([(each["ok"], each["matched"]) for each in checks],
                             [(True, True), (True, False), (True, True)])
            done = harness.run(target, "check", "--strict", "live(Zoo.Dodo) == 0",
                               "pinned(Zoo.Cage`1[]) == 0")
            self.assertEqual(done.stderr, "")
            done = harness.run(target, "check", "--strict", "pinned(Zoo.Dood) == 0", status=2)
            self.assertIn("did you mean Zoo.Dodo", done.stderr)
            self.assertEqual(done.stdout, "")

    def test_retained_by_an_expression_or_an_address(self):
        king = harness.query(self.snapshot, "retained", "Zoo.Keeper.king")
        self.assertEqual((king["class"], king["retained"], king["retained_objects"]),
                         ("Zoo.Lion", CAT + FOOD, 2))
        self.assertEqual([(each["class"], each["retained"]) for each in king["objects"]],
                         [("Zoo.Lion", CAT + FOOD), ("System.Byte[]", FOOD)])
        self.assertRegex(harness.run(self.snapshot, "retained", king["address"]).stdout,
                         r"Zoo.Lion would free 2 objects, 1.0 KiB")
        self.assertEqual(harness.query(self.snapshot, "why", "Zoo.Keeper.king")["address"],
                         king["address"])


if __name__ == "__main__":
    harness.main()
