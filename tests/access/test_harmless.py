"""The promise: pinspect changes nothing in its target, even when it is killed."""

import hashlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import harness
from access.common import PAGE, Case, eventually, rounds, states, status
from access.residents import LINK, LINKS, RESIDENTS, every_command


def writable_ranges(pid):
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        bounds, permissions = line.split()[:2]
        if "w" in permissions:
            yield [int(each, 16) for each in bounds.split("-")]


def digest_of_memory(pid):
    """Of every writable page that exists and is not all zero, with its address."""
    digest = hashlib.sha256()
    with open(f"/proc/{pid}/mem", "rb", 0) as memory, open(f"/proc/{pid}/pagemap", "rb",
                                                           0) as pages:
        for start, end in writable_ranges(pid):
            entries = os.pread(pages.fileno(), (end - start) // PAGE * 8, start // PAGE * 8)
            for index, entry in enumerate(memoryview(entries).cast("Q")):
                address = start + index * PAGE
                data = os.pread(memory.fileno(), PAGE, address) if entry >> 62 else bytes(PAGE)
                if data != bytes(PAGE):
                    digest.update(b"%x" % address + data)
    return digest.hexdigest()


def footprint(pid):
    facts = status(pid)
    return {key: int(facts[key].split()[0]) for key in ("RssAnon", "RssFile", "VmPTE")}


class Promise:
    def start(self, **options):
        return self.keep(RESIDENTS[self.collector](**options))

    def test_no_command_changes_a_stopped_target(self):
        # Otherwise the kernel itself writes the processor's number into each thread that wakes.
        target = self.start(env={"GLIBC_TUNABLES": "glibc.pthread.rseq=0"})
        os.kill(target.pid, signal.SIGSTOP)
        eventually(lambda: states(target.pid) == {"T"}, "it stops")
        before = digest_of_memory(target.pid)
        for command in every_command(target.live, target.directory):
            harness.run(target.live, command, status=self.statuses(command))
            eventually(lambda: states(target.pid) == {"T"}, f"it is stopped after {command}")
            self.assertEqual(digest_of_memory(target.pid), before, command)
        os.kill(target.pid, signal.SIGCONT)
        self.assertEqual(target.rounds(), 0)
        self.assertNotEqual(digest_of_memory(target.pid), before, "running should show")

    def statuses(self, command):
        keeps_no_records = self.collector == "mono" and command[0] == "promotions"
        return (2, 3) if keeps_no_records else 0

    def test_looking_does_not_grow_the_target(self):
        target = self.start(env={"MONO_GC_PARAMS": "nursery-size=256m",
                                 "TENURE_OPTIONS": "nursery=256M,max-heap=4G"})
        before = footprint(target.pid)
        commands = every_command(target.live, target.directory)
        harness.run(target.live, status=(0, 2, 3),
                    stdin="".join(" ".join(each) + "\n" for each in commands))
        for command in "summary", "pins", "cards", "retained":
            harness.run(target.live, command)
        after = footprint(target.pid)
        self.assertEqual(after["RssAnon"], before["RssAnon"])
        # Reading a name or a table may map a page that was not in use, and its neighbours.
        self.assertLessEqual(after["VmPTE"] - before["VmPTE"], 16)
        self.assertLessEqual(after["RssFile"] - before["RssFile"], 512)

    def test_inspectors_killed_at_random_moments(self):
        target = self.start()
        target.ask("busy")
        chance = random.Random(harness.seed())
        evidence = harness.scratch_dir()
        monitor = ["monitor", "--every", "0.01", "--when", "crash", "--when", "count(*) < 0",
                   "--into", evidence]
        commands = (["watch"], ["watch"], monitor, monitor, ["histogram"], ["pins"], ["threads"],
                    ["retained"], ["sites", "--seconds", "60"], ["pauses"])
        caught_attached = 0
        for number in range(rounds(24, 1000)):
            command = commands[number % len(commands)]
            with subprocess.Popen([harness.PINSPECT, *target.live, *command],
                                  stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as inspector:
                # Most of an inspector's life passes before it attaches, so aim at what follows.
                aims = chance.random() < 0.9
                if aims and command[0] in ("sites", "pauses"):
                    # These two are no tracers, and say when their breakpoints are set.
                    self.assertIn(b"process %d" % target.pid, inspector.stderr.readline())
                    aims = False
                while aims and inspector.poll() is None and status(target.pid)["TracerPid"] == "0":
                    pass
                delays = [0, 0.02, 0.3] if command is monitor else [0, 0.001, 0.02]
                time.sleep(chance.choice(delays) * chance.random())
                caught_attached += status(target.pid)["TracerPid"] != "0"
                inspector.kill()
            self.assertFalse(states(target.pid) & {"t", "T"})
            done = target.rounds()
            eventually(lambda: target.rounds() > done, "it completes another collection")
        print(f"{caught_attached} inspectors were killed while attached", flush=True)
        self.assertGreater(caught_attached, 0)
        harness.run(target.live, "check", f"live({LINK}) == {LINKS}")
        for path in evidence.iterdir():  # each is whole, and none is of a crash
            self.assertRegex(path.name, r"-baseline\.zst$")
            harness.run("--core", path, "histogram")


class OnTenure(Promise, Case):
    collector = "libtenure"


class OnMono(Promise, Case):
    collector = "mono"


if __name__ == "__main__":
    harness.main()
