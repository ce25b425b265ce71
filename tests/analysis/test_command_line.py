"""Usage errors, and text from the target staying text."""

import subprocess
import unittest
import xml.etree.ElementTree as ElementTree

import harness
from analysis.built import build

HOSTILE = 'E\x1b[2J\x07"\\N&amp;<b>\u202e\udcff\u00e9'
SHOWN = 'E\\u001b[2J\\u0007"\\N&amp;<b>\\u202E\ufffd\u00e9'


class CommandLine(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.fixture = build(["node Shop.Basket 30", f"node {HOSTILE} 1", "node Shop.Order 0",
                             "link 0 4 1", "link 1 0 2", f"root {HOSTILE} 0"])
        cls.addClassCleanup(cls.fixture.close)
        cls.live = cls.fixture.live

    def test_wrong_usage_exits_2_with_its_cause(self):
        for words, cause in (
                (["histgram"], "did you mean histogram?"),
                (["objects"], "usage: objects CLASS"),
                (["pins", "extra"], "did not expect 'extra'"),
                (["pins", "--live"], "does not take --live"),
                (["object", "0xZZ"], "is not an address"),
                (["object", "0x10"], "not in the managed heap"),
                (["referrers", "0x10", "--depth", "1001"], "from 1 to 1000"),
                (["histogram", "--limit", "-1"], "--limit takes a number"),
                (["--core", "x", "summary"], "name one target"),
                (["--no-such-option"], "unrecognized option")):
            with self.subTest(words):
                done = harness.run(self.live, "--json", words, status=2)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_an_address_may_be_pasted_in_any_form(self):
        address = self.fixture.addresses[0]
        for form in (address, address.upper(), f" {address}\r", f"{int(address, 16):016x}",
                     hex(int(address, 16) + 99)):
            self.assertEqual(harness.query(self.live, "object", form)["address"], address)

    def test_a_mistyped_class_gets_the_nearest(self):
        for typed in ("Shop.Ordre", "order", "shop.order"):
            done = harness.run(self.live, "objects", typed, status=2)
            self.assertIn("did you mean Shop.Order", done.stderr)

    def test_text_shows_the_top_rows_and_json_all(self):
        address = self.fixture.addresses[0]
        self.assertIn("... and 10 more", harness.run(self.live, "object", address).stdout)
        self.assertIn("[29]", harness.run(self.live, "object", address, "--limit", 0).stdout)
        self.assertEqual(len(harness.query(self.live, "object", address)["elements"]), 30)

    def test_names_stay_text_in_a_terminal_and_in_json(self):
        last = self.fixture.addresses[2]
        for words in (["histogram"], ["why", last], ["referrers", last], ["retained"], ["roots"]):
            text = harness.run(self.live, words).stdout
            self.assertIn(SHOWN, text)
            self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\u202e]")
        (path,) = harness.query(self.live, "why", last)["paths"]
        self.assertEqual((path["root"]["name"], path["steps"][1]["class"]), (SHOWN, SHOWN))

    def test_graphviz_draws_the_graph_with_names_as_they_are(self):
        dot = harness.run(self.live, "graph", self.fixture.addresses[1]).stdout
        drawn = subprocess.run([harness.require("dot"), "-Tsvg"], input=dot.encode(), check=True,
                               capture_output=True)
        self.assertEqual(drawn.stderr, b"")
        labels = [each.text for each in ElementTree.fromstring(drawn.stdout).iterfind(".//{*}text")]
        for label in ("Shop.Basket", "[4]", SHOWN, "[0]", "Shop.Order", f"static {SHOWN}"):
            self.assertIn(label, labels)

    def test_an_answer_that_cannot_be_written_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([harness.PINSPECT, *self.live, "histogram"], stdout=full,
                                  stderr=subprocess.PIPE, text=True)
        self.assertEqual(done.returncode, 3)
        self.assertIn("No space left", done.stderr)


if __name__ == "__main__":
    harness.main()
