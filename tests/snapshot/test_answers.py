"""A snapshot answers as its source did, with the program and its assemblies gone."""

import copy
import json
import subprocess
import time
import unittest

import harness
from snapshot import shops

# These say how the answer was got, not what the heap holds.
INCIDENTAL_KEYS = {"pause_ms", "stops"}
RESIDENCY_DRIFT = 4 << 20  # two huge pages


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def answers(target, commands):
    result = {}
    for command in commands:
        document = harness.query(target, command)
        result[" ".join(command)] = {key: value for key, value in document.items()
                                     if key not in INCIDENTAL_KEYS}
    return result


def take_residency(summary):
    """Removes and returns the figures that the kernel may change even in a stopped process."""
    return [*summary.pop("memory").values(), *(space.pop("resident") for space in summary["spaces"])]


class Answers:
    """The cases for each runtime."""

    runtime = None
    arguments = ()
    maxDiff = 4000

    @classmethod
    def setUpClass(cls):
        with shops.Shop(cls.runtime, *cls.arguments) as shop:
            cls.started = now()
            cls.process = {"pid": shop.pid, "command": " ".join(shop.process.args)}
            with shop.stopped():
                cls.commands = shops.every_command(shop.live)
                cls.of_process = answers(shop.live, cls.commands)
                cls.snapshot = shop.snapshot()
            core = shop.kernel_core()
            cls.of_core = answers(core, cls.commands)
            cls.snapshot_of_core = shops.save(core)
        cls.of_snapshot = answers(cls.snapshot, cls.commands)

    def assert_same(self, found, expected):
        for command, answer in expected.items():
            with self.subTest(command):
                self.assertEqual(found[command], answer)

    def test_as_the_process(self):
        found, expected = copy.deepcopy((self.of_snapshot, self.of_process))
        for saved, live in zip(take_residency(found["summary"]), take_residency(expected["summary"])):
            self.assertAlmostEqual(saved, live, delta=RESIDENCY_DRIFT)
        for each in found, expected:  # being traced takes a thread a little time
            each["threads"]["threads"].sort(key=lambda thread: thread["tid"])
        for saved, live in zip(found["threads"]["threads"], expected["threads"]["threads"]):
            self.assertAlmostEqual(saved.pop("cpu_seconds"), live.pop("cpu_seconds"), delta=0.1)
        times = [each["summary"]["process"].pop("time") for each in (expected, found)]
        self.assertTrue(self.started <= times[0] <= times[1] <= now(), times)
        self.assertEqual(found["summary"]["process"], self.process)
        self.assert_same(found, expected)

    def test_as_the_core(self):
        self.assert_same(answers(self.snapshot_of_core, self.commands), self.of_core)

    def test_as_another_snapshot(self):
        self.assert_same(answers(shops.save(self.snapshot), self.commands), self.of_snapshot)

    def test_as_the_program_says(self):
        live = shops.counts(self.snapshot, "--live")
        self.assertEqual((live["Shop.Order"], live["Shop.Line[]"]), (shops.ORDERS, shops.ORDERS))
        self.assertNotIn("Shop.Scrap", live)
        self.assertEqual(shops.counts(self.snapshot)["Shop.Scrap"], 10)
        self.assertIn("Shop.Store.orders", json.dumps(harness.query(self.snapshot, "roots")))
        young = [slot["field"] for card in harness.query(self.snapshot, "cards")["cards"]
                 for each in card["objects"] if each["class"] == "Shop.Order"
                 for slot in each["young"]]
        self.assertEqual(young, ["note"])

    def test_opens_no_file_of_the_target(self):
        trace = harness.scratch_dir() / "trace"
        subprocess.run([harness.require("strace"), "-f", "-e", "trace=%file", "-o", trace,
                        harness.PINSPECT, *self.snapshot], check=True, capture_output=True,
                       input="\n".join(["threads", "roots", "why Shop.Order"]), text=True)
        calls = trace.read_text().replace(str(harness.PINSPECT), "")
        self.assertIn(str(self.snapshot[1]), calls)
        self.assertNotRegex(calls, r"/mono|\.dll|\.exe|/shop|/debug")


class Libtenure(Answers, unittest.TestCase):
    runtime = "libtenure"


class CompressedReferences(Answers, unittest.TestCase):
    runtime = "libtenure"
    arguments = ("compressed",)


class Mono(Answers, unittest.TestCase):
    runtime = "mono"


if __name__ == "__main__":
    harness.main()
