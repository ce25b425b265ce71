"""Chromium's own DevTools loads what `export` writes, and works out our retained sizes from it."""

import json
import random
import stat
import unittest

import harness
from analysis.built import build
from analysis.test_random_heaps import Model
from report.browser import Browser
from snapshot.shops import Shop, save
from sql.ledger import start_ledger

WORKER = "devtools://devtools/bundled/entrypoints/heap_snapshot_worker/heap_snapshot_worker.js"
LOAD = (harness.SOURCE_DIR / "tests/export/load.js").read_text()


class Export(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.browser.visit(WORKER)
        with start_ledger() as program:
            cls.ledger = save(program.live)

    def export(self, target, *options):
        path = harness.scratch_dir() / "heap.heapsnapshot"
        document = harness.query(target, "export", path, *options)
        self.assertEqual((document["file"], document["file_bytes"]), (str(path), path.stat().st_size))
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)
        json.loads(path.read_text())
        return path

    def load(self, path):
        found = self.browser.evaluate(f"({LOAD})({json.dumps(path.read_text())})")
        self.assertEqual(found["problems"], [])
        self.assertLess(max(node["distance"] for node in found["nodes"]), 100_000)
        found["objects"] = [node for node in found["nodes"] if node["type"] != "synthetic"]
        return found

    def check_retained(self, target):
        found, ours = self.load(self.export(target)), harness.query(target, "retained")
        self.assertEqual(sorted((node["name"], node["retained"]) for node in found["objects"]),
                         sorted((each["class"], each["retained"]) for each in ours["objects"]))
        self.assertEqual(found["nodes"][0]["retained"], ours["live_bytes"])
        self.assertCountEqual([tuple(row.values()) for row in found["classes"]],
                              [(row["name"], row["count"], row["retained"]) for row in ours["classes"]])
        return found

    def test_a_mono_heap(self):
        found = self.check_retained(self.ledger)
        edges = {(node["name"], *edge) for node in found["nodes"] for edge in node["edges"]}
        self.assertLessEqual({
            ("(static roots)", "Books.Ledger.failure", "Books.Overdrawn"),
            ("Books.Invoice", "party", "Books.Party"),
            ("Books.Invoice[]", "999", "Books.Invoice"),
            ("System.Collections.Generic.Dictionary.Entry<System.String,Books.Party>[]", "[1].value",
             "Books.Party")}, edges)

    def test_weak_tables_and_handles(self):
        with Shop("mono") as shop:
            self.check_retained(shop.snapshot())

    def test_random_heaps_against_the_model(self):
        rng = random.Random(harness.seed())
        for _ in range(3):
            model = Model(rng)
            live = set(model.live())
            with build(model.lines) as fixture:
                found = self.load(self.export(fixture.live))
            self.assertCountEqual(
                [(node["name"], node["size"], node["retained"]) for node in found["objects"]],
                [(model.classes[node], model.size(node),
                  sum(map(model.size, live - set(model.live(without=node))))) for node in live])

    def test_contents_go_in_only_when_asked_for(self):
        self.assertNotRegex(self.export(self.ledger).read_text(), r'no funds|zzzz|"bob"')
        found = self.load(self.export(self.ledger, "--strings"))
        strings = {node["name"] for node in found["objects"] if node["type"] == "string"}
        self.assertLessEqual({"no funds", "\u00e9ve\033[2J\t", "z" * 1024}, strings)
        self.assertEqual([row["count"] for row in found["classes"] if row["name"] == "Books.Party"], [3])
        self.assertEqual(found["nodes"][0]["retained"], harness.query(self.ledger, "retained")["live_bytes"])

    def test_text_and_a_wrong_file_name(self):
        folder = harness.scratch_dir()
        self.assertRegex(harness.run(self.ledger, "export", "a.heapsnapshot", cwd=folder).stdout,
                         r"^Exported the live heap, [\d,]+ objects, .* to a.heapsnapshot .*\nLoad it in")
        self.assertIn("the ending .heapsnapshot", harness.run(self.ledger, "export", folder / "a").stdout)
        harness.run(self.ledger, "export", folder / "absent" / "a", status=3)
        harness.run(self.ledger, "export", self.ledger[1], status=2)


if __name__ == "__main__":
    harness.main()
