"""Runs each workload on libtenure and on other collectors, and prints medians and ratios."""

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ALSO_ON_MONO = ("binary-trees", "gcbench", "two-threads", "cache", "splay", "fifo", "buffers",
                "rewire", "tree-walk")
WORKLOADS = (*ALSO_ON_MONO, "weak-table", "weak-map", "finalizers", "hash-trie", "closures",
             "strings", "tables", "objects", "compiler", "sleeping-fibers", "fiber-turns",
             "idle-threads")
LIMITS = {"idle-threads": {"TENURE_OPTIONS": "max-heap=4M", "GC_MAXIMUM_HEAP_SIZE": "4M"}}


class Contender(NamedTuple):
    name: str
    command: list[str]
    environment: dict[str, str] = {}


class Result(NamedTuple):
    checksum: int
    seconds: float
    pause_ms: float
    peak_mb: float


class Comparison(NamedTuple):
    ours: Result  # both are medians
    boehm: Result
    longest_pause_ms: float  # ours, in any run


def contenders(folder: Path, workload: str, everyone: bool) -> list[Contender]:
    """libtenure and Boehm with their defaults come first: the summary is about those two."""
    boehm = [str(folder / "on-boehm")]
    mono = ["mono-sgen", str(folder / "Workloads.exe")]
    pair = [Contender("libtenure", [str(folder / "on-tenure")]), Contender("Boehm", boehm)]
    others = [
        Contender("libtenure, compressed", [str(folder / "on-tenure-compressed")]),
        Contender("Boehm, 80 MB at start", boehm, {"GC_INITIAL_HEAP_SIZE": "80M"}),
    ]
    if workload in ALSO_ON_MONO:
        others += [Contender("Mono", mono),
                   Contender("Mono, 32 MB nursery", mono, {"MONO_GC_PARAMS": "nursery-size=32m"})]
    return pair + others if everyone else pair


def run(contender: Contender, workload: str) -> Result:
    environment = os.environ | contender.environment | LIMITS.get(workload, {})
    with subprocess.Popen([*contender.command, workload], stdout=subprocess.PIPE, text=True,
                          env=environment) as process:
        assert process.stdout
        words = process.stdout.read().split()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{contender.name} failed on {workload}")
    # Mono leaves its peak to us, since it is far above that of this process.
    peak_mb = float(words[3]) if len(words) > 3 else usage.ru_maxrss * 1024 / 1e6
    return Result(int(words[0]), float(words[1]), float(words[2]), peak_mb)


def median(results: list[Result]) -> Result:
    return Result(*(statistics.median_low(column) for column in zip(*results)))


def compare(field: list[Contender], workload: str, runs: int) -> Comparison:
    # Interleaved, so that a slow spell of the machine falls on all alike. Each runs twice, since
    # some hypervisors are slow to hand over memory that the previous program did not use.
    pairs = [[(run(contender, workload), run(contender, workload)) for contender in field]
             for _ in range(runs)]
    rounds = [[second for _, second in results] for results in pairs]
    if len({result.checksum for results in rounds for result in results}) != 1:
        sys.exit(f"the programs did not all do the same work in {workload}")
    medians = [median(list(results)) for results in zip(*rounds)]
    print(f"\n{workload:<24}{'seconds':>9}{'ratio':>8}{'pause ms':>10}{'ratio':>8}{'peak MB':>9}")
    for contender, result in zip(field, medians):
        print(f"{contender.name:<24}{result.seconds:>9.2f}"
              f"{result.seconds / medians[0].seconds:>8.2f}{result.pause_ms:>10.1f}"
              f"{result.pause_ms / medians[0].pause_ms:>8.2f}{result.peak_mb:>9.0f}", flush=True)
    ratios = [boehm.seconds / ours.seconds for ours, boehm, *_ in rounds]
    longest_pause_ms = max(result.pause_ms for ours, *_ in pairs for result in ours)
    print(f"single rounds: {min(ratios):.2f} to {max(ratios):.2f} times Boehm's speed, "
          f"pauses up to {longest_pause_ms:.1f} ms", flush=True)
    return Comparison(medians[0], medians[1], longest_pause_ms)


def summarize(results: dict[str, Comparison]) -> None:
    speed = {name: boehm.seconds / ours.seconds for name, (ours, boehm, _) in results.items()}
    memory = {name: ours.peak_mb / boehm.peak_mb for name, (ours, boehm, _) in results.items()}
    pause = {name: result.ours.pause_ms for name, result in results.items()}
    worst_pause = {name: result.longest_pause_ms for name, result in results.items()}
    print(f"\n{'libtenure':<24}{'geometric mean':>15}{'worst':>8}")
    for title, figures, worst_of in (("speed against Boehm", speed, min),
                                     ("memory against Boehm", memory, max),
                                     ("longest pause, ms", pause, max),
                                     ("the same in any run", worst_pause, max)):
        worst, name = worst_of((figure, name) for name, figure in figures.items())
        print(f"{title:<24}{statistics.geometric_mean(figures.values()):>15.2f}{worst:>8.2f}"
              f"  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where make built the programs")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workload", choices=WORKLOADS, action="append")
    parser.add_argument("--all", action="store_true",
                        help="also run Mono, compressed references and larger initial heaps")
    arguments = parser.parse_args()
    print(f"Medians of {arguments.runs} runs. Ratios are to libtenure; pause is the longest.")
    folder = arguments.folder.absolute()
    summarize({workload: compare(contenders(folder, workload, arguments.all), workload,
                                 arguments.runs)
               for workload in arguments.workload or WORKLOADS})


if __name__ == "__main__":
    main()
