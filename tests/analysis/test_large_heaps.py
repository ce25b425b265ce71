"""Long lists and long arrays, and answers that do not depend on how they were worked out."""

import collections
import random
import resource
import subprocess
import unittest

import harness
from analysis.built import build

COUNT = 10_000_000


def small_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))


def answer(*arguments, **options):
    document = harness.query(*arguments, **options)
    return {key: value for key, value in document.items() if key not in ("pause_ms", "stops")}


class TenMillion(unittest.TestCase):
    def test_a_list_is_one_suspect_and_one_folded_path(self):
        with build([f"list {COUNT}"]) as fixture:
            retained = harness.query(fixture.live, "retained", "--limit", 2, preexec_fn=small_stack)
            self.assertEqual([each["retained"] for each in retained["objects"]],
                             [16 * (COUNT + 1), 16 * COUNT])
            (suspect,) = retained["suspects"]
            self.assertEqual((suspect["root"]["name"], len(suspect["steps"])), ("list", 1))
            (path,) = harness.query(fixture.live, "why", "Link")["paths"]
            self.assertEqual(path["count"], COUNT)
            text = harness.run(fixture.live, "why", "Tail", preexec_fn=small_stack).stdout
            self.assertRegex(text, r"\.next +-> +\.\.\. 9,999,999 more: Link\n +\.next +-> \S+ +Tail")
            self.assertLess(len(text.splitlines()), 10)

    def test_an_array_is_one_suspect_and_one_path(self):
        with build([f"array {COUNT}"]) as fixture:
            (suspect,) = harness.query(fixture.live, "retained", "--limit", 1)["suspects"]
            self.assertEqual((suspect["class"], suspect["retained"]), ("Item[]", 16 + 24 * COUNT))
            (path,) = harness.query(fixture.live, "why", "Item")["paths"]
            self.assertEqual((path["count"], path["bytes"]), (COUNT, 16 * COUNT))


class Scattered(unittest.TestCase):
    def test_a_search_on_every_core_finds_the_paths_that_a_plain_one_does(self):
        rng, count = random.Random(harness.seed()), 100_000
        links = [rng.choices(range(count), k=rng.choice((0, 0, 1, 3, 5, 20))) for _ in range(count)]
        links[0] = list(range(1, 30_000))
        # More edges than are followed at once, in the middle of a level.
        links[15_000] = rng.choices(range(count // 2), k=70_000)
        rng.shuffle(links[0])
        paths, order = {0: [0]}, [0]
        for node in order:
            for target in links[node]:
                if target not in paths:
                    paths[target] = paths[node] + [target]
                    order.append(target)
        classes = [f"Level{len(paths.get(node, ()))}" for node in range(count)]
        lines = [f"node {name} {len(targets)}" for name, targets in zip(classes, links)]
        lines += [f"link {node} {slot} {target}" for node, targets in enumerate(links)
                  for slot, target in enumerate(targets)]
        with build([*lines, "root start 0"]) as fixture:
            groups = harness.query(fixture.live, "--threads", 3, "why", "Level*")["paths"]
            self.assertEqual({len(group["steps"]): group["count"] for group in groups},
                             collections.Counter(map(len, paths.values())))
            for node in rng.sample(order, 20):
                path = harness.query(fixture.live, "--threads", 3, "why", fixture.addresses[node])
                self.assertEqual([step["address"] for step in path["paths"][0]["steps"]],
                                 [fixture.addresses[step] for step in paths[node]])


class SameAnswers(unittest.TestCase):
    COMMANDS = (["histogram"], ["histogram", "--live"], ["objects", "Item"], ["blocks"], ["why", "*"],
                ["retained"], ["verify"])

    @classmethod
    def setUpClass(cls):
        cls.fixture = build(["array 30000", "collect", "list 20000", "collect", "array 20000"])
        cls.addClassCleanup(cls.fixture.close)
        cls.expected = [answer(cls.fixture.live, command) for command in cls.COMMANDS]

    def answers(self, *options, **keywords):
        return [answer(self.fixture.live, options, command, **keywords) for command in self.COMMANDS]

    def test_at_any_thread_count(self):
        for threads in (1, 7):
            self.assertTrue(self.answers("--threads", threads) == self.expected, threads)

    def test_with_the_copy_in_a_file(self):
        folder = harness.scratch_dir()
        self.assertTrue(self.answers("--memory", "1M", env={"TMPDIR": str(folder)}) == self.expected)
        self.assertEqual(list(folder.iterdir()), [])
        refused = harness.run(self.fixture.live, "--memory", "1M", "retained", status=3,
                              env={"TMPDIR": str(folder / "absent")})
        self.assertIn("set TMPDIR", refused.stderr)

    def test_a_control_groups_limit_sends_the_copy_to_a_file(self):
        # The limit is a stand-in, in a mount namespace of our own; no group is changed.
        script = ('mount -t tmpfs none /sys/fs/cgroup || exit 77; echo $0 >/sys/fs/cgroup/memory.max;'
                  'TMPDIR=/absent exec "$@"')
        for limit, status in (("max", 0), ("16777216", 3)):
            done = subprocess.run([harness.require("unshare"), "--mount", "sh", "-c", script, limit,
                                   harness.PINSPECT, *self.fixture.live, "retained"],
                                  capture_output=True, text=True)
            if done.returncode == 77 or done.stderr.startswith("unshare:"):
                harness.unavailable("mount namespaces are not allowed here")
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertEqual("fits neither in memory nor in /absent" in done.stderr, status == 3)

    def test_without_a_pause(self):
        def switches():
            with open(f"/proc/{self.fixture.pid}/status") as status:
                return [line for line in status if "ctxt_switches" in line]

        before = switches()
        document = harness.query(self.fixture.live, "--no-pause", "histogram", status=4)
        self.assertEqual(switches(), before)
        self.assertEqual((document["approximate"], document["pause_ms"]), (True, 0))
        self.assertEqual(document["classes"], self.expected[0]["classes"])


if __name__ == "__main__":
    harness.main()
