"""Leak or cache: `diagnose` and `check` with two looks, and `diff` with a series."""

import os
import time

import harness
from mono.monotest import Case, on_every_mono, on_one_mono
from snapshot import shops

CACHE_MIB = int(os.environ.get("CACHE_MIB", 12))
CACHE, LEAK = "Service.PageCache.pages", "Service.Ledger.receipts"


def start(mono, way):
    compiled = harness.compile_csharp("tests/corpus/Service.cs", ["-warn:0"])
    program = harness.Fixture(mono.program, compiled, way, CACHE_MIB)
    assert program.read_line() == "ready"
    return program


def leaks(entries):
    return [(each["holder"].removeprefix("static Service.Program."), each["growing"])
            for each in entries if each["kind"] == "leak"]


@on_every_mono
@on_one_mono
class Looks(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = start(cls.mono, "receipts")
        cls.addClassCleanup(cls.program.close)
        cls.began = time.time()
        cls.files = [shops.save(cls.program.live)[1]]
        for _ in range(6):
            assert cls.program.ask() == "ok"
            cls.files.append(shops.save(cls.program.live)[1])
        cls.ended = time.time()
        cls.last = ["--core", cls.files[-1]]

    def holders(self, target, files):
        return {each["name"]: each for each in harness.query(target, "diff", files)["holders"]}

    def test_a_series_tells_a_small_leak_from_a_cache_that_warms(self):
        # With the target among the baselines too, as a pattern of names gives it.
        for target, files in [(self.last, self.files[:-1]), (self.last, self.files)]:
            holders = self.holders(target, files)
            self.assertEqual([name for name, each in holders.items() if each["steady"]], [LEAK])
            cache, leak = holders[CACHE]["series"], holders[LEAK]["series"]
            self.assertEqual(len(leak), len(files) + 1)
            for size in cache[2:]:
                self.assertAlmostEqual(size, CACHE_MIB << 20, delta=CACHE_MIB << 16)
            self.assertAlmostEqual(leak[-1] / cache[-1], 0.01, delta=0.003)
            self.assertEqual((leak[-1], leak[-1] - leak[0]),
                             (holders[LEAK]["bytes"], holders[LEAK]["bytes_delta"]))
        text = harness.run(self.last, "diff", self.files[:-1]).stdout
        self.assertRegex(text, r"(?s)1\. [^\n]*ledger.receipts, which grows steadily.*"
                               r"2\. [^\n]*cache.pages, which has levelled off")

    def test_a_cache_that_only_churns_is_never_steady(self):
        for first in range(2, 5):
            holders = self.holders(self.last, self.files[first:-1])
            self.assertEqual([name for name, each in holders.items() if each["steady"]], [LEAK])

    def test_times_and_rates(self):
        answer = harness.query(self.last, "diff", self.files[:-1])
        times = answer["series_seconds"]
        self.assertEqual((times, times[0], times[-1]), (sorted(set(times)), 0, answer["seconds"]))
        self.assertLessEqual(answer["seconds"], self.ended - self.began)
        for holder in answer["holders"]:
            self.assertAlmostEqual(holder["bytes_per_second"],
                                   holder["bytes_delta"] / answer["seconds"], places=2)
        self.assertNotIn("steady", self.holders(self.last, self.files[0])[LEAK])
        self.assertEqual(harness.query(self.last, "diff", self.files[2::-1])["mismatch"], "order")
        harness.run(self.last, "diff", self.files[0], "absent.snap", status=3)

    def test_two_looks_report_what_grew(self):
        self.assertEqual(leaks(harness.query(self.last, "diagnose")["findings"]),
                         [("cache.pages", None)])
        for target in self.program.live, self.last:
            answer = harness.query(target, "diagnose", "--baseline", self.files[2])
            self.assertEqual(leaks(answer["findings"]), [("ledger.receipts", True)])
            self.assertEqual(leaks(answer["notes"]), [("cache.pages", False)])
        for baseline, status in (self.files[2], 1), (self.files[-1], 0):
            harness.run(self.program.live, "check", "--baseline", baseline, "findings(leak) == 0",
                        status=status)

    def test_no_findings_says_what_it_rests_on(self):
        for text in (harness.run(self.program.live, "diagnose", "--seconds", 1).stdout,
                     harness.run(self.program.live, stdin="diagnose --seconds 1\ndiff").stdout):
            self.assertRegex(text, r"(?s)^No findings.*two looks.*Examined for .*deadlocks.*leaks"
                                   r".*cache.pages.*did not grow.*hangs .*`threads`")

    def test_looks_that_cannot_be_compared_are_refused(self):
        with start(self.mono, "nothing") as other:
            for target, options, words in [
                    (other.live, ["--baseline", self.files[0]], "another run"),
                    (["--core", self.files[0]], ["--baseline", self.files[3]], "swap the two"),
                    (self.last, ["--seconds", 1], "needs a running process"),
                    (other.live, ["--seconds", 1, "--baseline", self.files[0]], "not both")]:
                self.assertIn(words, harness.run(target, "diagnose", options, status=2).stderr)


if __name__ == "__main__":
    harness.main()
