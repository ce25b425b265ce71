"""`pauses`, and the times in `summary` and `watch`, against each collector's own figures."""

import datetime
import json
import os
import re
import select
import signal
import time

import harness
from mono.monotest import on_every_mono
from profiled import Allocators, Case, OnMono, OnTenure, assembly, let_work

STALL_MS = 300
LOGGING = {"MONO_LOG_LEVEL": "debug", "MONO_LOG_MASK": "gc", "MONO_THREADS_SUSPEND": "preemptive"}


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def seconds_of(timestamp):
    return datetime.datetime.strptime(timestamp, "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()


def unseen(watcher):
    counts = re.findall(r"([\d,]+) collections? (?:before this one )?passed", watcher.messages)
    return sum(int(count.replace(",", "")) for count in counts)


def logged_pauses(target):
    """Each pause's `stw`, which the last line about it has."""
    return [float(found) for line in target.log for found in re.findall(r"stw ([\d.]+)ms", line)]


def has_breakpoints(watcher):
    with open(f"/proc/{watcher.process.pid}/maps") as maps:
        return "[perf_event]" in maps.read()


class Timing:
    def while_stopped(self, watcher, target, *requests):
        watcher.process.send_signal(signal.SIGSTOP)
        for request in requests:
            target.request(request)
        watcher.process.send_signal(signal.SIGCONT)

    def assert_numbered(self, seen, last):
        """Each pause accounts for all the collections since the one before."""
        for pause in seen:
            last += pause["missed"] + pause["collections"]
            self.assertEqual(pause["collection"], last)

    def assert_timed_since(self, start, events):
        times = [start - 0.001, *(seconds_of(event["time"]) for event in events), time.time()]
        self.assertEqual(times, sorted(times))

    def assert_mostly_suspension(self, pause):
        self.assertGreater(pause["suspend_ms"], STALL_MS / 3)
        self.assertLessEqual(pause["suspend_ms"], pause["pause_ms"])


class BesideIdleThreads(Timing, Case):
    def test_a_collection_by_one_of_them_is_not_lost_in_silence(self):
        target = self.keep(Allocators("mono-sgen", assembly(), env=LOGGING))
        target.request("crowd 400")
        before, target.log = target.request("collections")["all"], []
        watcher = self.follow(target, "--json", "pauses")
        for request in "minors 6", "wake major", "minors 2":
            target.request(request)
        seen = json_lines(watcher.interrupt(status=(0, 4)))
        self.assert_numbered(seen, before)
        self.assertEqual(len(seen) + unseen(watcher), 9)
        # Only a watcher that gets no processor in the whole of that pause misses it.
        self.assertEqual(watcher.process.returncode, 4 if unseen(watcher) else 0)
        logged = logged_pauses(target)
        for pause in seen:
            number = pause["collection"] - before
            self.assertEqual(pause["generation"], int(number == 7))
            self.assertAlmostEqual(pause["pause_ms"], logged[number - 1], delta=0.011)
            self.assertLessEqual(pause["suspend_ms"], pause["pause_ms"])


@on_every_mono
class ByTheClock(Timing, OnMono):
    """With so many threads, no breakpoint is set."""

    def follow_crowd(self):
        target = self.start(env=LOGGING)
        target.request("crowd 600")
        before, target.log = target.request("collections")["all"], []
        watcher = self.follow(target, "--json", "pauses")
        self.assertFalse(has_breakpoints(watcher))
        return target, watcher, before

    def test_each_agrees_with_the_log(self):
        start = time.time()
        target, watcher, before = self.follow_crowd()
        for request in "minors 6", "wake major", f"stall {STALL_MS}", "minor":
            target.request(request)
        seen = json_lines(watcher.interrupt(status=(0, 4)))
        self.assert_numbered(seen, before)
        self.assert_timed_since(start, seen)
        self.assertEqual(len(seen) + unseen(watcher), 9)
        # Only a watcher that gets no processor for much of a pause misses it.
        self.assertEqual(watcher.process.returncode, 4 if unseen(watcher) else 0)
        self.assertGreater(len(seen), 0)
        logged = logged_pauses(target)
        for pause in seen:
            number = pause["collection"] - before
            self.assertEqual(pause["generation"], int(number == 7))
            self.assertAlmostEqual(pause["pause_ms"], logged[number - 1], delta=0.011)
            if number == 8:
                self.assert_mostly_suspension(pause)

    def test_those_seen_and_those_missed_are_all(self):
        target, watcher, before = self.follow_crowd()
        self.while_stopped(watcher, target, "minors 5")
        target.request("minors 3")
        seen = json_lines(watcher.interrupt(status=4))
        self.assert_numbered(seen, before)
        self.assertEqual(len(seen) + unseen(watcher), 8)


class WhileThreadsStart(Case):
    def test_the_breakpoints_are_set_all_the_same(self):
        # On one processor, threads start and swap their events between two of pinspect's calls.
        pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        target = self.keep(Allocators(*pinned, "mono-sgen", assembly()))
        target.request("run spawning")
        for _ in range(6):
            watcher = self.follow(target, "--json", "pauses", wrapper=pinned)
            self.assertIn("timing the pauses", watcher.greeting)
            target.request("minors 3")
            seen = json_lines(watcher.interrupt(status=(0, 4)))
            self.assertGreaterEqual(len(seen) + unseen(watcher), 3)


class PausesTooShortForTheClock(Timing, Case):
    def test_cooperative_threads_are_not_woken(self):
        target = self.keep(Allocators("mono-sgen", assembly(), env={"MONO_THREADS_SUSPEND": "coop"}))
        target.request("crowd 600")
        watcher = self.follow(target, "--json", "pauses")
        target.request("minors 50")
        self.assertEqual(len(json_lines(watcher.interrupt())), 50)

    def test_breakpoints_take_over_once_the_threads_have_ended(self):
        target = self.keep(Allocators("mono-sgen", assembly()))
        target.request("crowd 600")
        before = target.request("collections")["all"]
        watcher = self.follow(target, "--json", "pauses")
        self.assertFalse(has_breakpoints(watcher))
        self.while_stopped(watcher, target, "disband", "minors 2000")
        deadline = time.monotonic() + 120
        while not has_breakpoints(watcher):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        while not select.select([watcher.process.stdout], [], [], 0.05)[0]:
            self.assertLess(time.monotonic(), deadline)
            target.request("minor")
        self.while_stopped(watcher, target, "minors 50")
        total = target.request("collections")["all"] - before
        seen = json_lines(watcher.interrupt(status=4))
        self.assert_numbered(seen, before)
        self.assertGreater(len(seen), 50)
        self.assertEqual(len(seen) + unseen(watcher), total)


@on_every_mono
class Pauses(Timing, OnMono):
    def test_each_agrees_with_the_log(self):
        target, start = self.start(env=LOGGING), time.time()
        watcher = self.follow(target, "--json", "pauses")
        # The first two are made by threads that start now.
        for request in "minor", "major", f"stall {STALL_MS}":
            target.request(request)
        summary = harness.query(target.live, "summary")
        text = harness.run(target.live, "summary").stdout
        target.request("run pattern")
        let_work(target, 0.3)
        target.request("rest")
        seen = json_lines(watcher.interrupt())

        logged = logged_pauses(target)
        self.assertEqual(len(seen), len(logged), target.log[:10])
        for pause, milliseconds in zip(seen, logged):
            self.assertAlmostEqual(pause["pause_ms"], milliseconds, delta=0.011)
        self.assertEqual([(each["collection"], each["generation"]) for each in seen[:3]],
                         [(1, 0), (2, 1), (3, 0)])
        numbers = [each["collection"] for each in seen]
        self.assertEqual(numbers, sorted(numbers))
        self.assert_timed_since(start, seen)
        self.assert_mostly_suspension(seen[2])
        self.assertEqual(seen[2]["heap_bytes"], sum(space["bytes"] for space in summary["spaces"]))

        counters = summary["counters"]
        self.assertGreater(counters["stop_world_ns"], STALL_MS / 3 * 1e6)
        self.assertEqual(counters["total_pause_ns"], sum(counters[f"{part}_ns"] for part in (
            "minor_pause", "major_pause", "stop_world", "restart_world")))
        self.assertLessEqual(counters["total_pause_ns"] / 1e6, sum(logged[:3]) + 0.1)
        for label in "in minor collections", "stopping threads", "restarting threads", "paused":
            self.assertRegex(text, rf"\ntotal time {label} +[\d.]+ m?s\n")

    def test_those_seen_and_those_missed_are_all(self):
        target = self.start()
        before = target.request("collections")["all"]
        watcher = self.follow(target, "--json", "pauses")
        target.request("majors 100")
        self.while_stopped(watcher, target, "minors 1500")
        target.request("minors 50")
        seen = json_lines(watcher.interrupt(status=4))
        self.assertEqual(len(seen) + unseen(watcher), 1650)
        self.assertEqual(target.request("collections")["all"] - before, 1650)
        self.assert_numbered(seen, before)

    def test_a_stop_that_collects_nothing_has_no_generation_even_if_read_late(self):
        target = self.start()
        before = target.request("collections")["all"]
        watcher = self.follow(target, "--json", "pauses")
        self.while_stopped(watcher, target, "unload", "minors 2")
        after = target.request("collections")["all"]
        seen = json_lines(watcher.interrupt())
        self.assertEqual([(each["generation"], each["collections"]) for each in seen[-4:]],
                         [(None, 0), (1, 1), (0, 1), (0, 1)])  # a major one ends the unloading
        self.assertEqual(seen[-1]["collection"], after)
        self.assert_numbered(seen, before)

    def test_concurrent_collections_are_not_taken_for_missed_ones(self):
        target = self.start(env={"MONO_GC_PARAMS": "major=marksweep-conc"})
        before = target.request("collections")["all"]
        watcher = self.follow(target, "--json", "pauses")
        target.request("run large slow")
        while target.request("collections")["all"] < before + 60:
            let_work(target, 0.02)
        target.request("rest")
        target.request("major")
        after = target.request("collections")["all"]
        seen = json_lines(watcher.interrupt())
        self.assertEqual(seen[-1]["collection"], after)
        self.assert_numbered(seen, before)


class TenurePauses(Timing, OnTenure):
    def test_those_seen_and_those_missed_are_all(self):
        target = self.start()
        watcher = self.follow(target, "--json", "pauses")
        self.while_stopped(watcher, target, "minors 8000")
        target.request("minors 50")
        seen = json_lines(watcher.interrupt(status=4))
        self.assertEqual(len(seen) + unseen(watcher), 8050)
        self.assert_numbered(seen, 0)

    def test_those_missed_at_the_end_are_counted(self):
        target = self.start()
        watcher = self.follow(target, "--json", "pauses")
        self.while_stopped(watcher, target, "minors 8000")
        seen = json_lines(watcher.interrupt(status=4))
        self.assertLess(len(seen), 8000)
        self.assertEqual(len(seen) + unseen(watcher), 8000)

    def test_watch_counts_what_it_skips_for_a_slow_reader(self):
        target = self.start()
        watcher = self.follow(target, "--json", "watch")
        target.request("minors 2500")
        seen = json_lines(watcher.interrupt(status=4))
        self.assertEqual(len(seen) + unseen(watcher), 2500)

    def test_each_agrees_with_the_statistics(self):
        target, start = self.start(), time.time()
        watcher = self.follow(target, "--json", "pauses", "--count", 3)
        truth = []
        for request in "minor", "major", f"stall {STALL_MS}":
            target.request(request)
            truth.append(target.request("stats"))
        seen = json_lines(watcher.finish())
        self.assertEqual([each["generation"] for each in seen], [0, 1, 0])
        for pause, stats in zip(seen, truth):
            self.assertEqual((pause["collection"], pause["heap_bytes"]),
                             (stats["collections"], stats["committed_bytes"]))
            self.assertAlmostEqual(pause["pause_ms"], stats["last_pause_ns"] / 1e6, delta=0.001)
        self.assert_mostly_suspension(seen[2])
        self.assert_timed_since(start, seen)

    def test_text_ends_with_a_histogram_and_percentiles(self):
        target = self.start()
        watcher = self.follow(target, "pauses", "--count", 4)
        pauses_ns = []
        for request in "minor", "major", "minor", "stall 120":
            target.request(request)
            pauses_ns.append(target.request("stats")["last_pause_ns"])
        rows, histogram, summary = watcher.finish().split("\n\n")
        self.assertRegex(rows, r"^Began +Collection +Generation +Pause +Stopping +Heap\n"
                               r"\d\d:\d\d:\d\d\.\d{3} +1 +minor +[\d.]+ m?s +[\d.]+ m?s +[\d.]+ MiB\n"
                               r".* 2 +major ")
        buckets = re.findall(r"([\d.]+) (m?s) +(\d+) +[\d.]+ m?s +[#.]+", histogram)
        bounds = [0] + [float(bound) * (1e6 if unit == "ms" else 1e9) for bound, unit, _ in buckets]
        self.assertEqual([int(count) for *_, count in buckets],
                         [sum(low <= each < high for each in pauses_ns)
                          for low, high in zip(bounds, bounds[1:])])
        lengths = [re.search(r"(?:minor|major) +([\d.]+ m?s)", row)[1]
                   for row in rows.splitlines()[1:]]
        _, median, _, longest = (length for _, length in sorted(zip(pauses_ns, lengths)))
        self.assertIn(f"4 pauses (1 major): median {median}, 90% within {longest}, "
                      f"99% within {longest}, longest {longest}.\n", summary)
        self.assertRegex(summary, r"Paused for [\d.]+ m?s of [\d.]+ m?s \([\d.]+%\); "
                                  r"[\d.]+% of that went to stopping threads")

    def test_it_ends_with_its_seconds_or_its_target(self):
        target = self.start()
        self.assertRegex(harness.run(target.live, "pauses", "--seconds", 1).stdout,
                         r"^No pause ended in [\d.]+ s\.\n$")
        watcher = self.follow(target, "--json", "pauses")
        target.request("minor")
        target.process.kill()
        self.assertEqual(len(json_lines(watcher.finish(status=4))), 1)
        self.assertIn("exited", watcher.messages)

    def test_watch_gives_the_time(self):
        target, start = self.start(), time.time()
        watcher = self.follow(target, "--json", "watch", "--count", 2)
        target.request("minor")
        target.request("major")
        self.assert_timed_since(start, json_lines(watcher.finish()))


if __name__ == "__main__":
    harness.main()
