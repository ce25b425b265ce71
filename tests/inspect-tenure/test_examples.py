"""The two example hosts, by themselves and under pinspect."""

import glob
import json
import os
import re
import subprocess
import unittest

import harness
from access.common import eventually
from puppet import histogram, pick

EXAMPLES = harness.SOURCE_DIR / "target-runtime" / "examples"
DOCSTORE = harness.build_dir() / "target-runtime/examples/docstore/docstore"
LISP = harness.build_dir() / "target-runtime/examples/lisp/lisp"
SAMPLE = EXAMPLES / "lisp" / "sample.lisp"
CHECKED_HEAP = {"TENURE_OPTIONS": "verify,nursery=1M"}


def run(*command, stdin="", env=None):
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8",
                          errors="replace", timeout=120, env={**os.environ, **(env or {})})


def saved(contents):
    path = harness.scratch_dir() / "input"
    path.write_bytes(contents)
    return path


class Docstore(unittest.TestCase):
    def iso_records(self):
        records = []
        for path in glob.glob("/usr/share/iso-codes/json/iso_*.json"):
            with open(path, encoding="utf-8") as file:
                json.load(file, object_hook=records.append)
        return records or harness.unavailable("iso-codes is not installed")

    def test_it_finds_what_python_finds_and_pinspect_counts_the_same_records(self):
        records = self.iso_records()
        with harness.Fixture(DOCSTORE, "-j", 4, env=CHECKED_HEAP) as store:
            self.assertIn(f" {len(records)} records ", store.read_line())
            wanted = [record for record in records if "Norway" in record.values()]
            store.send("  Norway\r\n")
            self.assertCountEqual(map(json.loads, store.read_until(f"{len(wanted)} found")), wanted)

            self.assertEqual(histogram(store.live, "--live")["Record"][0], len(records))
            pins = harness.query(store.live, "pins")["pins"]
            self.assertEqual([pin["class"] for pin in pins
                              if "handle" in (reason["kind"] for reason in pin["reasons"])],
                             ["IoBuffer"] * 4)
            self.assertEqual(harness.query(store.live, "verify")["faults"], [])
            store.process.stdin.close()
            self.assertEqual(store.process.wait(60), 0)

    def test_the_demo_shows_pins_cards_and_classes(self):
        self.iso_records()
        done = run("sh", EXAMPLES / "docstore" / "demo.sh", harness.PINSPECT, DOCSTORE)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        greeting, pins, cards, classes = done.stdout.split("$ pinspect")
        self.assertIn("IoBuffer", pins)
        self.assertIn("Revision", cards)
        self.assertIn("Term", classes)
        self.assertFalse(os.path.exists(f"/proc/{greeting.split()[2]}"))

    def test_a_file_saved_on_windows(self):
        path = saved(b'\xef\xbb\xbf[\r\n {"a": "x", "b": [1e30, true, null]}\r\n]\r\n\r\n')
        done = run(DOCSTORE, path, stdin="x\n")
        self.assertEqual(done.stdout.splitlines()[1:], ['{"a": "x"}', "1 found"])

    def test_each_bad_file_is_named_with_its_fault(self):
        faults = {saved(b'{\n"a": }'): ":2:6: not JSON", saved(b""): "not JSON",
                  saved("{}".encode("utf-16")): "UTF-8", saved(b"[" * 100000): "depth",
                  harness.scratch_dir(): "Is a directory",
                  harness.scratch_dir() / "absent": "No such file"}
        done = run(DOCSTORE, saved(b"{}"), *faults)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        for path, fault in faults.items():
            self.assertRegex(done.stderr, f"{re.escape(str(path))}.*{fault}")


class Lisp(unittest.TestCase):
    def test_the_sample_computes_the_same_however_it_was_saved(self):
        windows = saved(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
        for path, env in ((SAMPLE, CHECKED_HEAP), (windows, None)):
            done = run(LISP, path, env=env)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertEqual([line for line in done.stdout.splitlines() if " " not in line],
                             ["65535", "lisp", "42"])

    def test_errors_name_their_line(self):
        for program, message in [(b"\n(print x)", ":2: nothing is defined as x"),
                                 (b"(car 1)", ":1: Pair expected, but found 1"),
                                 (b"(define (f a) a)\n\n(f)", ":3: wrong number of arguments"),
                                 (b"(define (f) (f)) (f)", "nested too deeply"),
                                 (b"(" * 100000, "nested too deeply"),
                                 (b"(print 1", "ends inside an expression"),
                                 (b"(* 4294967296 4294967296)", "does not fit"),
                                 (b"(yield 1)", "only a coroutine can yield"),
                                 (b"(define (f x) x) (define c (spawn f)) (resume c 1) (resume c 1)",
                                  "a coroutine has ended"),
                                 (b"(define (f x) (f x)) (resume (spawn f) 1)", "nested too deeply"),
                                 (b"(define-record P x) (get (P 1) 'y)", "has no field y"),
                                 (b'(open "/absent")', "No such file or directory: /absent"),
                                 ("(print 1)".encode("utf-16"), "save it as UTF-8")]:
            done = run(LISP, saved(program))
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)

    def test_abandoned_coroutines_are_collected(self):
        program = b"""(define (count n) (while 1 (yield n)))
                      (define sum 0)
                      (define i 0)
                      (while (< i 3000)
                        (define sum (+ sum (resume (spawn count) i)))
                        (define i (+ i 1)))
                      (print sum)
                      (wait)"""
        with harness.Fixture(LISP, saved(program)) as lisp:
            self.assertEqual(lisp.read_until(f"process {lisp.pid} is waiting for Enter"),
                             [str(sum(range(3000)))])
            # Each counts as 64 KiB, and a collection is due after a nursery's worth: 512 of them.
            eventually(lambda: harness.query(lisp.live, "summary")["counters"]["finalizers_run"]
                       >= 3000 - 2 * 512, "the stacks are freed")

    def test_pinspect_shows_what_the_sample_did(self):
        with harness.Fixture(LISP, SAMPLE) as lisp:
            waiting = f"process {lisp.pid} is waiting for Enter"
            traced = lisp.read_until(waiting)[-1].split()[-1]
            frames = harness.query(lisp.live, "threads")["threads"][0]["frames"]
            self.assertEqual([pick(frame, "kind", "name") for frame in frames[:3]],
                             [("jitting", "scaled"), ("managed", "report"),
                              ("managed", "top level")])
            self.assertEqual([pick(each, "class", "state") for each in
                              harness.query(lisp.live, "finalizers")["finalizers"]],
                             [("Port", "registered")])
            tenured = [row["count"] for row in harness.query(lisp.live, "promotions")["classes"]
                       if row["name"] == "Pair" and row["tenured"]]
            self.assertGreater(sum(tenured), 65000)

            lisp.send()
            self.assertEqual(lisp.read_until(waiting), ["42"])
            document = harness.query(lisp.live, "sites")
            sites = {pick(site, "class", "method", "jitting"): site["count"]
                     for site in document["sites"]}
            self.assertEqual(sites["Pair", "tree", False], 65535 + 7)
            self.assertEqual(sites["Code", "report", True], 5)
            self.assertIn(("tree", 2**17 - 1 + 15, 1),
                          [pick(method, "name", "calls", "compilations")
                           for method in document["methods"]])
            events = harness.query(lisp.live, "trace", traced)["events"]
            self.assertEqual([pick(event, "kind", "class") for event in events[-2:]],
                             [("died", "Pair"), ("dead-referrer", "Pair")])


if __name__ == "__main__":
    harness.main()
