"""`watch`, against the collector's own report of what it pinned."""

import collections
import json
import re
import subprocess

import harness
from monotest import Case, on_every_mono


def short_name(name):
    """What both spellings of a class have in common: no namespace, outer class or arguments."""
    while re.search(r"(?<=\w)<[^<>]*>(?!\w)", name):
        name = re.sub(r"(?<=\w)<[^<>]*>(?!\w)", "", name)
    return re.sub(r"`\d+", "", name).rsplit(".", 1)[-1]


def read_pinning_reports(text):
    """For each collection and class, the least and the most objects that the table allows.

    It counts an object once under each kind of root that pins it.
    """
    reports = []
    for table in re.findall(r"(?s)Class +Stack +Static +Other\n(.*?)\nClass +#Remsets", text):
        bounds = collections.defaultdict(lambda: [0, 0])
        for name, *columns in map(str.split, table.splitlines()):
            bounds[short_name(name)][0] += max(map(int, columns))
            bounds[short_name(name)][1] += sum(map(int, columns))
        reports.append(bounds)
    return reports


@on_every_mono
class Watch(Case):
    def watch(self, program, count):
        """Returns once it is armed."""
        watcher = subprocess.Popen(
            [harness.PINSPECT, *program.live, "--json", "watch", "--count", str(count)],
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
        self.addCleanup(watcher.communicate)
        self.addCleanup(watcher.kill)
        greeting = watcher.stderr.readline()
        if "perf_event" in greeting:
            harness.unavailable(greeting)
        self.assertIn("watching", greeting)
        return watcher

    def finish(self, watcher):
        output, messages = watcher.communicate(timeout=120)
        self.assertEqual(watcher.returncode, 0, messages)
        return [json.loads(line) for line in output.splitlines()]

    def test_each_collection_agrees_with_print_pinning(self):
        log = harness.scratch_dir() / "pinning"
        with log.open("w") as file:
            program = self.start("Pins", env={"MONO_GC_DEBUG": "print-pinning"}, stderr=file)
        generations = [0, 1, 0, 0, 1]
        watcher = self.watch(program, len(generations))
        program.request("minor")
        program.request("major")
        made = program.request("pin")
        for request in "minor", "minor", "major":
            program.request(request)
        seen = self.finish(watcher)
        self.assertEqual([(each["collection"], each["generation"]) for each in seen],
                         list(enumerate(generations, 1)))
        self.assertLess(set(made.values()), {pin["address"] for pin in seen[-1]["pins"]})
        reports = read_pinning_reports(log.read_text())
        self.assertEqual(len(reports), len(seen))
        for collection, report in zip(seen, reports):
            found = collections.Counter(short_name(pin["class"]) for pin in collection["pins"])
            self.assertEqual(set(found), set(report))
            self.assertEqual({name: count for name, count in found.items()
                              if not report[name][0] <= count <= report[name][1]}, {}, report)

    def test_a_concurrent_collection_is_reported_once(self):
        program = self.start("Pins", env={"MONO_GC_PARAMS": "major=marksweep-conc"})
        program.request("grow")
        self.assertTrue(program.query("summary")["marking"])
        # One that is under way, then whole ones.
        watcher = self.watch(program, 6)
        for _ in range(4):
            program.request("grow")
            last = program.request("minor")
        seen = self.finish(watcher)
        numbers = [each["collection"] for each in seen]
        self.assertEqual(numbers, list(range(numbers[0], numbers[0] + 6)))
        self.assertIn(1, [each["generation"] for each in seen])
        self.assertLessEqual(numbers[-1], last["minor"] + last["major"])


if __name__ == "__main__":
    harness.main()
