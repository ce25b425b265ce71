"""The estimator of `sites --seconds`, on hits that record.py stored beside the true counts."""

import collections
import gzip
import json
import subprocess
import unittest

import harness
from profiled import errors

RECORDINGS = harness.SOURCE_DIR / "tests/profile/recordings"

# The most that a site's share may be out, in points, and the total, in percent. Beside each is the
# correction without which it fails.
LIMITS = {
    "6.8-twins": (1, 3),  # sites in a loop pool their bytes
    "6.8-fast-slow": (1, 3),  # threads' counts divide the survey
    "6.8-relay-slow": (3, 3),  # but not those of short-lived threads
    "6.8-mixed": (1, 3),  # large objects come off a thread's count
    "6.8-pattern-shuffled": (1.5, 3),  # inline hits find sites that never refill
    "6.8-large": (3, 10),  # a run's first interval; the cost of a hit
    "6.8-large-busy": (8, 9),  # the collector's count of large objects
    "6.8-gentle": (1, 3),
    "6.8-uneven": (3, 3),  # a slow run stands for its own rate, and not for what followed it
    "6.8-computing": (10, 3),  # runs that begin in one lull count as one
    "6.8-requests": (10, 3),  # runs that began at random moments of a waking
    "5.14-phases": (2, 3),
    "5.14-same-class": (12, 3),  # the time between hits, and its noise
    "5.14-degraded": (25, 60),  # the collector's count of degraded bytes
    "tenure-mixed": (3, 3),  # a run's first refill stands for itself
}
ROUGH = {"6.8-uneven", "6.8-computing", "6.8-requests", "5.14-same-class"}


class Estimator(unittest.TestCase):
    def test_each_recording_is_near_its_truth(self):
        for name, (most_points, most_percent) in LIMITS.items():
            with self.subTest(name), gzip.open(RECORDINGS / f"{name}.gz", "rt") as file:
                truth = json.loads(file.readline())
                verdict, *lines = subprocess.check_output(
                    harness.build_dir() / "tests/profile/replay_hits", input=file.read(),
                    text=True).splitlines()
                self.assertEqual(verdict, "rough" if name in ROUGH else "sure")
                sites = [{"bytes": int(size), "stack": [method]}
                         for size, method in (line.split(" ", 1) for line in lines)]
                points, ratio = errors({"sites": sites}, collections.Counter(truth))
                self.assertLessEqual(max(map(abs, points.values())), most_points, points)
                self.assertAlmostEqual(100 * ratio, 100, delta=most_percent)


if __name__ == "__main__":
    harness.main()
