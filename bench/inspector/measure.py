"""Measures pinspect beside a raw read, gcore and Mono's log profiler, in full collections."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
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


def run(command: list[str], workload: Workload | None) -> Sample:
    if workload:
        workload.ask("stall")
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        # Through time(1), because a child of ours would start with our own memory as its peak.
        done = subprocess.run(["time", "-f%M", "-o", peak.name, *command], text=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        wall_ms = 1000 * (time.perf_counter() - start)
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return Sample(wall_ms, workload.ask("stall") if workload else None, 1024 * int(peak.read()))


def median(measure: Callable[[], Sample], runs: int) -> Sample:
    columns = zip(*(measure() for _ in range(runs)))
    return Sample(*(None if None in column else statistics.median(column) for column in columns))


def report(name: str, sample: Sample, heap: Heap) -> None:
    def cell(value: float | None, scale: float, digits: int) -> str:
        return "" if value is None else f"{value / scale:.{digits}f}"

    beyond = sample.peak_bytes - heap.size if sample.peak_bytes else None
    cells = (cell(sample.wall_ms, heap.unit_ms, 2), cell(sample.stall_ms, heap.unit_ms, 3),
             cell(sample.wall_ms, heap.objects / 1e6, 1), cell(sample.peak_bytes, MEGABYTE, 0),
             cell(beyond if beyond and beyond > 0 else None, heap.objects, 1))
    print(f"  {name:32}" + "".join(f"{text:>11}" for text in cells), flush=True)


class Bench:
    def __init__(self, build: Path, scratch: Path, runs: int) -> None:
        self.pinspect = str(build / "pinspect")
        self.folder = build / "bench" / "inspector"
        self.scratch = scratch
        self.runs = runs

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
        return median(lambda: Sample(float(subprocess.check_output(command, input=listing,
                                                                   text=True))), self.runs)

    def gcore(self, workload: Workload, core: Path) -> Sample:
        sample = run(["gdb", "-nx", "-batch-silent", "--readnever", "-iex", "set auto-load off",
                      "-p", workload.pid, "-ex", f"gcore {core}"], workload)
        os.sync()
        return sample._replace(peak_bytes=None)

    def heap_shot(self, orders: int) -> Sample:
        """The profiler takes its shots in major collections, so the stall includes one."""
        log = self.scratch / "shot.mlpd"
        with Workload(["mono-sgen", f"--profile=log:heapshot,noalloc,nocalls,output={log}",
                       str(self.folder / "Orders.exe"), str(orders)]) as workload:
            stall_ms = workload.collection_ms(1)
        log.unlink(missing_ok=True)
        return Sample(stall_ms=stall_ms)

    def inspect(self, title: str, workload: Workload, unit_ms: float) -> Heap:
        spaces = self.query(workload, "summary")["spaces"]
        heap = Heap(sum(space["objects"] for space in spaces),
                    sum(space["bytes"] for space in spaces), unit_ms)
        print(f"\n{title}: {heap.objects:,} objects, {heap.size / MEGABYTE:.0f} MB;"
              f" the unit is {unit_ms:.0f} ms")
        print(f"  {'':32}" + "".join(f"{text:>11}" for text in
                                     ("wall", "stall", "ns/object", "peak MB", "+B/object")))
        snapshot, core = self.scratch / "snapshot", self.scratch / "core"
        report("raw read", self.raw_read(workload), heap)
        for words in (["summary"], ["pins"], ["cards"], ["histogram"], ["why", "Shop.Line"],
                      ["retained"], ["snapshot", str(snapshot)]):
            command = [self.pinspect, "-p", workload.pid, *words]
            report(" ".join(words).removesuffix(str(snapshot)),
                   median(lambda: run(command, workload), self.runs), heap)
        snapshot.unlink()
        report("gcore", self.gcore(workload, core), heap)
        for words in (["histogram"], ["why", "Shop.Line"], ["retained"]):
            command = [self.pinspect, "-c", str(core), *words]
            report(f"{' '.join(words)}, from the core",
                   median(lambda: run(command, None), self.runs), heap)
        core.unlink()
        return heap

    def at_size(self, orders: int, with_profiler: bool) -> None:
        with Workload(["mono-sgen", str(self.folder / "Orders.exe"), str(orders)]) as workload:
            unit_ms = workload.collection_ms(self.runs)
            heap = self.inspect("Mono", workload, unit_ms)
        if with_profiler:
            report("log profiler heap shot", self.heap_shot(orders), heap)
        with Workload([str(self.folder / "orders"), str(orders)]) as workload:
            own_ms = workload.collection_ms(self.runs)
            heap = self.inspect("libtenure", workload, unit_ms)
            report("its own full collection", Sample(stall_ms=own_ms), heap)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--millions", type=float, nargs="+", default=[1.5, 15],
                        help="heap sizes, in millions of objects; 150 needs 22 GB of memory")
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of these")
    parser.add_argument("--no-profiler", action="store_true", help="leave the log profiler out")
    options = parser.parse_args()
    print("Wall time and stall are in full collections of the same heap by Mono.\n"
          "+B/object is peak memory beyond the heap's own size.")
    with tempfile.TemporaryDirectory(dir=options.build) as scratch:
        bench = Bench(options.build.absolute(), Path(scratch).absolute(), options.runs)
        for millions in options.millions:
            bench.at_size(round(millions * 1e6 / 3), not options.no_profiler)


if __name__ == "__main__":
    main()
