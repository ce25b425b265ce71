"""Measures pinspect beside a raw read, gcore and Mono's log profiler, in full collections."""

import argparse
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

MEGABYTE = 1e6


class Sample(NamedTuple):
    wall_ms: float | None = None
    stall_ms: float | None = None
    peak_bytes: float | None = None


class Heap(NamedTuple):
    objects: int
    size: int
    unit_ms: float  # one full collection of it by Mono


class Shape(NamedTuple):
    """A heap of Shapes.cs, and the commands that it is hard on."""

    title: str
    size: int  # it is also measured at a tenth of this
    commands: tuple[str, ...]


SHAPES = {
    "instances": Shape("instances of one class", 10_000_000, ("histogram", "objects Item")),
    "shared": Shape("objects that two arrays hold", 5_000_000, ("retained",)),
    "dense": Shape("objects that refer to others at random", 3_000_000, ("retained",)),
    "list": Shape("links of one list", 5_000_000, ("retained",)),
    "tree": Shape("nodes of a tree with parent pointers", 5_000_000, ("retained",)),
    "dictionary": Shape("entries of a dictionary", 5_000_000, ("retained",)),
    "frames": Shape("frames with a local in each", 50_000, ("pins", "why Item", "retained")),
    "large": Shape("large byte arrays", 200_000, ("histogram",)),
    "classes": Shape("classes", 100_000, ("histogram",)),
    "handles": Shape("GC handles", 2_000_000, ("retained",)),
    "threads": Shape("threads", 2_000, ("pins",)),
}
PARTS = ["mono", "libtenure", "others", *SHAPES]

# What is measured on the ordinary heap, by name.
COMMANDS = {
    "summary": ["summary"],
    "pins": ["pins"],
    "cards": ["cards"],
    "histogram": ["histogram"],
    "why": ["why", "Shop.Line"],
    "retained": ["retained"],
    "diagnose": ["diagnose"],
    "sql": ["sql", "SELECT count(*) FROM objects"
                   " WHERE class = 'Shop.Line' AND value(address, 'quantity') % 1000 = 7"],
    "snapshot": ["snapshot", "snapshot"],
    "export": ["export", "heap.heapsnapshot"],
}
FROM_A_CORE = ["histogram", "why", "retained"]


class Workload:
    """A process that holds the heap and reports its own collections and stalls."""

    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, bufsize=1)
        self.pid = str(self.process.pid)
        assert self.process.stdout
        if self.process.stdout.readline() != "ready\n":
            sys.exit(f"{command[0]} did not start")

    def __enter__(self) -> "Workload":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, request: str) -> float:
        assert self.process.stdin and self.process.stdout
        print(request, file=self.process.stdin)
        return float(self.process.stdout.readline())

    def collection_ms(self, runs: int) -> float:
        # A rest between them, so that none of them waits for the sweep of the one before.
        samples = []
        for _ in range(runs):
            samples.append(self.ask("major"))
            time.sleep(samples[-1] / 1000)
        return statistics.median(samples)


def run(command: list[str], workload: Workload | None, statuses: tuple[int, ...] = (0,)) -> Sample:
    if workload:
        workload.ask("stall")
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        # Through time(1), because a child of ours would start with our own memory as its peak.
        done = subprocess.run(["time", "-qf%M", "-o", peak.name, *command], text=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        wall_ms = 1000 * (time.perf_counter() - start)
        if done.returncode not in statuses:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return Sample(wall_ms, workload.ask("stall") if workload else None, 1024 * int(peak.read()))


def median(samples: Iterable[Sample]) -> Sample:
    return Sample(*(None if None in column else statistics.median(column)
                    for column in zip(*samples)))


def cell(value: float | None, scale: float, digits: int) -> str:
    return "" if value is None else f"{value / scale:.{digits}f}"


def print_row(name: str, cells: Iterable[str]) -> None:
    print(f"  {name:32}" + "".join(f"{text:>11}" for text in cells), flush=True)


def report(name: str, sample: Sample, heap: Heap) -> None:
    beyond = sample.peak_bytes - heap.size if sample.peak_bytes else None
    print_row(name, (cell(sample.wall_ms, heap.unit_ms, 2), cell(sample.stall_ms, heap.unit_ms, 3),
                     cell(sample.wall_ms, heap.objects / 1e6, 1),
                     cell(sample.peak_bytes, MEGABYTE, 0),
                     cell(beyond if beyond and beyond > 0 else None, heap.objects, 1)))


def report_plainly(name: str, sample: Sample) -> None:
    print_row(name, (cell(sample.wall_ms, 1, 0), cell(sample.stall_ms, 1, 1),
                     cell(sample.peak_bytes, MEGABYTE, 0)))


class Bench:
    """Runs in a scratch directory."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.pinspect = str(options.build / "pinspect")
        self.other_build = options.beside
        self.folder = options.build / "bench" / "inspector"
        self.runs = options.runs
        self.parts = options.only
        self.commands = options.commands

    def query(self, workload: Workload, command: str) -> dict:
        return json.loads(subprocess.check_output([self.pinspect, "-p", workload.pid, "--json",
                                                   command]))

    def raw_read(self, workload: Workload) -> Sample:
        blocks, nursery = self.query(workload, "blocks"), self.query(workload, "nursery")
        ranges = [[int(nursery["start"], 16), nursery["used"]]]
        for start in (int(block["address"], 16) for block in blocks["blocks"]):
            if sum(ranges[-1]) == start:
                ranges[-1][1] += blocks["block_size"]
            else:
                ranges.append([start, blocks["block_size"]])
        ranges += [[int(large["address"], 16), large["size"]] for large in blocks["large"]]
        listing = "".join(f"{start} {size}\n" for start, size in ranges)
        command = [str(self.folder / "raw-read"), workload.pid]
        return median(Sample(float(subprocess.check_output(command, input=listing, text=True)))
                      for _ in range(self.runs))

    def gcore(self, workload: Workload, core: Path) -> Sample:
        sample = run(["gdb", "-nx", "-batch-silent", "--readnever", "-iex", "set auto-load off",
                      "-p", workload.pid, "-ex", f"gcore {core}"], workload)
        os.sync()
        return sample._replace(peak_bytes=None)

    def heap_shot(self, orders: int) -> Sample:
        """The profiler takes its shots in major collections, so the stall includes one."""
        log = Path("shot.mlpd")
        with Workload(["mono-sgen", f"--profile=log:heapshot,noalloc,nocalls,output={log}",
                       str(self.folder / "Orders.exe"), str(orders)]) as workload:
            stall_ms = workload.collection_ms(1)
        log.unlink(missing_ok=True)
        return Sample(stall_ms=stall_ms)

    def compare(self, name: str, words: list[str], workload: Workload | None,
                show: Callable[[str, Sample], None]) -> None:
        """With another build, the two take turns, so that they share the machine's moods."""
        programs = {name: self.pinspect}
        if self.other_build and self.can_answer(self.other_build, words):
            programs["  the other build"] = str(self.other_build)
        samples = [[run([program, *words], workload) for program in programs.values()]
                   for _ in range(self.runs)]
        for label, own in zip(programs, zip(*samples)):
            show(label, median(own))

    @staticmethod
    def can_answer(program: Path, words: list[str]) -> bool:
        """An older build may lack the command, or not know this libtenure."""
        return all(subprocess.run([program, *trial], capture_output=True).returncode == 0
                   for trial in (["help", words[2]], [*words[:2], "cards"]))

    def inspect(self, title: str, workload: Workload, unit_ms: float) -> Heap:
        spaces = self.query(workload, "summary")["spaces"]
        heap = Heap(sum(space["objects"] for space in spaces),
                    sum(space["bytes"] for space in spaces), unit_ms)
        print(f"\n{title}: {heap.objects:,} objects, {heap.size / MEGABYTE:.0f} MB;"
              f" the unit is {unit_ms:.0f} ms")
        print_row("", ("wall", "stall", "ns/object", "peak MB", "+B/object"))
        show = functools.partial(report, heap=heap)
        for name in self.commands:
            self.compare(name, ["-p", workload.pid, *COMMANDS[name]], workload, show)
        if "others" in self.parts:
            show("raw read", self.raw_read(workload))
            show("gcore", self.gcore(workload, Path("core")))
            for name in FROM_A_CORE:
                self.compare(f"{name}, from the core", ["-c", "core", *COMMANDS[name]], None, show)
        for left in Path().iterdir():
            left.unlink()
        return heap

    def ordinary_heap(self, orders: int, with_profiler: bool) -> None:
        with Workload(["mono-sgen", str(self.folder / "Orders.exe"), str(orders)]) as workload:
            unit_ms = workload.collection_ms(self.runs)
            heap = self.inspect("Mono", workload, unit_ms) if "mono" in self.parts else None
        if heap and with_profiler and "others" in self.parts:
            report("log profiler heap shot", self.heap_shot(orders), heap)
        if "libtenure" in self.parts:
            with Workload([str(self.folder / "orders"), str(orders)]) as workload:
                own_ms = workload.collection_ms(self.runs)
                heap = self.inspect("libtenure", workload, unit_ms)
                report("its own full collection", Sample(stall_ms=own_ms), heap)

    def extreme_heap(self, name: str, size: int) -> None:
        print(f"\nMono: {size:,} {SHAPES[name].title}")
        print_row("", ("wall ms", "stall ms", "peak MB"))
        with Workload(["mono-sgen", str(self.folder / "Shapes.exe"), name, str(size)]) as workload:
            for command in SHAPES[name].commands:
                self.compare(command, ["-p", workload.pid, *command.split()], workload,
                             report_plainly)


def absolute(path: str) -> Path:
    return Path(path).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=absolute, help="the build directory")
    parser.add_argument("--millions", type=float, nargs="+", default=[1.5, 15],
                        help="heap sizes, in millions of objects; 150 needs 22 GB of memory")
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of these")
    parser.add_argument("--no-profiler", action="store_true", help="leave the log profiler out")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART",
                        help="mono and libtenure are the ordinary heap; others adds cores and other"
                             f" tools to those; the extreme heaps are {', '.join(SHAPES)}")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS),
                        metavar="NAME", help=f"on the ordinary heap: {', '.join(COMMANDS)}")
    parser.add_argument("--beside", type=absolute, metavar="PINSPECT",
                        help="another build, to measure in turns with this one")
    options = parser.parse_args()
    print("On the ordinary heap, wall time and stall are in full collections of it by Mono, and\n"
          "+B/object is peak memory beyond the heap's own size.")
    with tempfile.TemporaryDirectory(dir=options.build) as scratch:
        os.chdir(scratch)
        bench = Bench(options)
        if {"mono", "libtenure"} & set(options.only):
            for millions in options.millions:
                bench.ordinary_heap(round(millions * 1e6 / 3), not options.no_profiler)
        for name in (name for name in SHAPES if name in options.only):
            for size in (SHAPES[name].size // 10, SHAPES[name].size):
                bench.extreme_heap(name, size)


if __name__ == "__main__":
    main()
