"""`check` and `diff`, against what the shops were told to allocate."""

import os
import unittest

import harness
from snapshot import shops

VERSION_1 = ["--core", harness.SOURCE_DIR / "tests/snapshot/version-1.gz"]
MORE_ORDERS = 50
MORE_BUFFERS = 4


def values(target, *expressions, **options):
    return [each["value"] for each in harness.query(target, "check", expressions, **options)["checks"]]


def deltas(document, key):
    return {each["name"]: (each["count_delta"], each["bytes_delta"]) for each in document[key]}


class Measures:
    """The cases for each runtime. The shop is saved, then grows, and is saved again."""

    runtime = None
    order_size = lines_size = buffer_size = None

    @classmethod
    def setUpClass(cls):
        cls.shop = shops.Shop(cls.runtime)
        cls.addClassCleanup(cls.shop.close)
        cls.before = cls.shop.snapshot()
        cls.baselines = cls.before[1], cls.shop.gcore()[1]
        cls.shop.obey(f"orders {MORE_ORDERS}", f"buffers {MORE_BUFFERS}", "scraps 5")
        cls.after = cls.shop.snapshot()

    def test_every_measure(self):
        orders = shops.ORDERS + MORE_ORDERS
        cards = [card for card in harness.query(self.after, "cards")["cards"]
                 if card["table"] == "card"]
        expected = {
            "count(Shop.Order)": orders,
            "count(Shop.Scrap)": 15,
            "count(Shop.O*r)": orders,
            "bytes(Shop.Order)": orders * self.order_size,
            "live(Shop.Order)": orders,
            "live(Shop.Scrap)": 0,
            "retained(Shop.Line[])": orders * self.lines_size,
            "pinned(System.SByte[])": shops.BUFFERS + MORE_BUFFERS,
            "cards(Shop.Order)": 1,
            "cards": len(cards),
        }
        for target in self.shop.live, self.after:
            found = values(target, *(f"{measure} >= 0" for measure in expected))
            self.assertEqual(dict(zip(expected, found)), expected)

    def test_retained_counts_what_a_class_holds_once(self):
        note = 0 if self.runtime == "libtenure" else 16
        self.assertEqual(values(self.before, "retained(Shop.Order) > 0"),
                         [shops.ORDERS * (self.order_size + self.lines_size) + 24 + note])

    def test_a_failure_says_what_holds_the_objects(self):
        done = harness.run(self.after, "check", "live(Shop.Order) < 10", "count(Shop.Scrap) < 99",
                           status=1)
        self.assertRegex(done.stdout, r"FAIL +live\(Shop.Order\) < 10: the value is 350\n")
        self.assertRegex(done.stdout, r"ok +count\(Shop.Scrap\) < 99: the value is 15\n")
        self.assertIn("Shop.Store.orders", done.stdout)
        done = harness.run(self.after, "check", "pinned(System.SByte[]) == 0", status=1)
        self.assertRegex(done.stdout, "7 objects.*pinned by.*handle")
        done = harness.run(self.after, "check", "count(Shop.Scrap) == 0", status=1)
        self.assertRegex(done.stdout, "15 objects.*unreachable")

    def test_growth_against_a_baseline(self):
        for baseline in self.baselines:
            document = harness.query(self.shop.live, "check", "--baseline", baseline,
                                     "count(Shop.Order) <= 50", "bytes(Shop.Order) < 1K",
                                     "pinned(System.SByte[]) == 4", status=1)
            self.assertEqual([(each["value"], each["ok"]) for each in document["checks"]],
                             [(MORE_ORDERS, True), (MORE_ORDERS * self.order_size, False),
                              (MORE_BUFFERS, True)])
        self.assertEqual(values(self.before, "--baseline", self.after[1], "live(Shop.Order) = -50"),
                         [-MORE_ORDERS])

    def test_diff_by_class_and_by_root(self):
        for baseline in self.baselines:
            for target in self.shop.live, self.after:
                document = harness.query(target, "diff", baseline)
                classes, roots = deltas(document, "classes"), deltas(document, "roots")
                self.assertEqual(classes["Shop.Order"], (MORE_ORDERS, MORE_ORDERS * self.order_size))
                self.assertEqual(classes["Shop.Scrap"], (5, 5 * 24))
                self.assertEqual(roots["pinned handle"],
                                 (MORE_BUFFERS, MORE_BUFFERS * self.buffer_size))
                self.assertEqual(roots["Shop.Store.orders"],
                                 (2 * MORE_ORDERS, MORE_ORDERS * (self.order_size + self.lines_size)))

    def test_diff_of_live_objects_and_backwards(self):
        classes = deltas(harness.query(self.before, "diff", "--live", self.after[1]), "classes")
        self.assertEqual(classes["Shop.Line[]"], (-MORE_ORDERS, -MORE_ORDERS * self.lines_size))
        self.assertNotIn("Shop.Scrap", classes)
        self.assertRegex(harness.run(self.after, "diff", self.before[1]).stdout,
                         r"\+50 .* Shop\.Order\n")

    def test_diff_with_itself_is_empty(self):
        document = harness.query(self.before, "diff", self.baselines[1])
        self.assertEqual((document["classes"], document["roots"]), ([], []))


class Libtenure(Measures, unittest.TestCase):
    runtime = "libtenure"
    order_size, lines_size, buffer_size = 48, 48, 1016


class Mono(Measures, unittest.TestCase):
    runtime = "mono"
    order_size, lines_size, buffer_size = 80, 64, 1032


class Expressions(unittest.TestCase):
    """On a heap with 3 orders, and 10,032 bytes of System.SByte[]."""

    def passes(self, expression):
        done = harness.run(VERSION_1, "check", expression, status=(0, 1))
        return done.returncode == 0

    def test_comparisons(self):
        for symbol, outcomes in {"<": (0, 0, 1), "<=": (0, 1, 1), "==": (0, 1, 0), "!=": (1, 0, 1),
                                 ">=": (1, 1, 0), ">": (1, 0, 0)}.items():
            self.assertEqual(tuple(self.passes(f"count(Shop.Order) {symbol} {limit}")
                                   for limit in (2, 3, 4)), outcomes, symbol)

    def test_suffixes_are_powers_of_1024(self):
        for limit in "9.796875K", "0.0095672607421875M", "0.00000934302806854248046875G":
            self.assertTrue(self.passes(f"bytes(System.SByte[]) == {limit}"), limit)
        for limit in "10K", "10k", "10 KiB", "1M", "1MB", "8G":
            self.assertTrue(self.passes(f"bytes(System.SByte[]) < {limit}"), limit)
        self.assertFalse(self.passes("bytes(System.SByte[]) < 9K"))

    def test_spacing_does_not_matter(self):
        for expression in "count(Shop.Order)==3", "  count ( Shop.Order )\t== 3 \r\n":
            self.assertTrue(self.passes(expression), expression)

    def test_a_syntax_error_points_at_its_column(self):
        for before, after in (("", "size(*) < 1"), ("count ", "< 1"), ("count(A < 1", ""),
                              ("count(", ") < 1"), ("count(*) ", "1"), ("count(*) < ", ""),
                              ("count(*) < ", "many"), ("count(*) < 1", "X"), ("count(é) < ", "1.5"),
                              ("count(*) < ", "9999999999G"), ("count(A) < 1 ", "&& count(B) < 1")):
            with self.subTest(before + after):
                # No such core: the expression is read before the target is.
                done = harness.run("--core", "/nonexistent", "check", "cards < 9", before + after,
                                   status=2)
                column = len(before if after else before.rstrip())
                self.assertIn(f"column {column + 1}:", done.stderr)
                self.assertEqual(done.stderr.splitlines()[1], " " * (2 + column) + "^")
                self.assertEqual(done.stdout, "")

    def test_too_long(self):
        done = harness.run(VERSION_1, "check", f"count({'x' * 9000}) < 1", status=2)
        self.assertIn("8192", done.stderr)

    def test_a_mistyped_class_is_mentioned(self):
        done = harness.run(VERSION_1, "check", "count(Shop.Ordre) < 1", status=4)
        self.assertIn("did you mean Shop.Order", done.stderr)

    def test_exit_codes(self):
        harness.run(VERSION_1, "check", status=2)
        harness.run(VERSION_1, "check", "cards < 0", "cards >= 0", status=1)
        harness.run("--core", "/nonexistent", "check", "cards >= 0", status=3)
        for command in ["check", "cards >= 0", "--baseline"], ["diff"]:
            done = harness.run(VERSION_1, command, "/nonexistent", status=3)
            self.assertIn("baseline", done.stderr)

    def test_a_partial_answer_never_passes(self):
        cut = shops.save(VERSION_1)
        os.truncate(cut[1], cut[1].stat().st_size - 1)
        with shops.Shop("libtenure") as shop:
            for target in cut, [*VERSION_1, "--baseline", cut[1]], [*shop.live, "--no-pause"]:
                check, = harness.query(target, "check", "count(*) < 1G", status=4)["checks"]
                self.assertFalse(check["ok"])
                self.assertNotRegex(harness.run(target, "check", "count(*) < 1G", status=4).stdout,
                                    r"\bok\b")
        self.assertIn("in the baseline", harness.run(VERSION_1, "diff", cut[1], status=4).stderr)


if __name__ == "__main__":
    harness.main()
