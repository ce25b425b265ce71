"""What following a process costs it: `sites --seconds` and `pauses`, beside Mono's log profiler.

The programs do nothing but allocate. Each round measures a program alone and then followed, and a
row gives the median of the rounds' slowdowns, with their quartiles.
"""

import argparse
import contextlib
import json
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple


class Speed(NamedTuple):
    by_clock: float  # bytes a second
    by_processor: float  # bytes for each second of the program's own processor time


class Program:
    """One of the tests' programs, with one thread that allocates while it is measured."""

    def __init__(self, process: subprocess.Popen[str], workload: str) -> None:
        self.process, self.workload = process, workload
        self.read_line()

    def read_line(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline()

    def allocated_after(self, request: str) -> int:
        print(request, file=self.process.stdin, flush=True)
        return sum(json.loads(self.read_line()).values())

    def processor_seconds(self) -> float:
        return sum(int((task / "schedstat").read_text().split()[0])
                   for task in Path(f"/proc/{self.process.pid}/task").iterdir()) / 1e9

    def measure(self, seconds: float) -> Speed:
        time.sleep(seconds / 4)  # pinspect's start and end leave the caches cold
        start = self.allocated_after("counts"), time.monotonic(), self.processor_seconds()
        time.sleep(seconds)
        allocated = self.allocated_after("counts") - start[0]
        return Speed(allocated / (time.monotonic() - start[1]),
                     allocated / (self.processor_seconds() - start[2]))

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        self.allocated_after(f"run {self.workload}")
        yield
        self.allocated_after("rest")


@contextlib.contextmanager
def started(command: list[str], workload: str) -> Iterator[Program]:
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folder) as process:
        try:
            yield Program(process, workload)
        finally:
            process.kill()


def followed(program: Program, command: list[str], is_stopped: bool, seconds: float) -> Speed:
    with subprocess.Popen([*command, "--pid", str(program.process.pid)], text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as pinspect:
        try:
            assert pinspect.stderr
            greeting = pinspect.stderr.readline()
            if f"process {program.process.pid}" not in greeting:
                raise SystemExit(greeting)
            if is_stopped:
                pinspect.send_signal(signal.SIGSTOP)
            return program.measure(seconds)
        finally:
            pinspect.kill()


def print_row(name: str, rounds: int, measure_pair: Callable[[], tuple[Speed, Speed]]) -> None:
    pairs = [measure_pair() for _ in range(rounds)]
    cells = []
    for index in range(len(Speed._fields)):
        low, middle, high = statistics.quantiles(
            [100 * (alone[index] / other[index] - 1) for alone, other in pairs], method="inclusive")
        cells.append(f"{middle:+.1f}% ({low:+.1f} to {high:+.1f})")
    rate = statistics.median(alone.by_processor for alone, _ in pairs) / 1e6
    print(f"| {name} | {rate:,.0f} MB/s | {' | '.join(cells)} |", flush=True)


def measure_following(name: str, program: Program, pinspect: str, rounds: int,
                      seconds: float) -> None:
    sites, pauses = [pinspect, "sites", "--seconds", "3600"], [pinspect, "pauses"]
    with program.working():
        for label, command, is_stopped in (("`sites --seconds`", sites, False),
                                           ("the same, stopped", sites, True),
                                           ("`pauses`", pauses, False)):
            print_row(f"{name} | {label}", rounds,
                      lambda command=command, is_stopped=is_stopped: (
                          program.measure(seconds), followed(program, command, is_stopped, seconds)))


def measure_fresh(command: list[str], workload: str, seconds: float) -> Speed:
    with started(command, workload) as program, program.working():
        return program.measure(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=61)
    parser.add_argument("--seconds", type=float, default=0.15)
    options = parser.parse_args()
    build = options.build.absolute()
    mono = ["mono-sgen", str(build / "bench/inspector/Allocators.exe")]
    logged = [mono[0], "--profile=log:alloc,nocalls,output=log", mono[1]]

    print("| Program | Followed by | Alone | Slowdown by the clock | In its processor time |")
    print("|---|---|---|---|---|")
    for name, command, workload in (("Mono, small objects", mono, "fast"),
                                    ("Mono, all kinds", mono, "pattern"),
                                    ("libtenure", [str(build / "bench/inspector/allocators")], "fast")):
        with started(command, workload) as program:
            measure_following(name, program, str(build / "pinspect"), options.rounds, options.seconds)
    print_row("Mono, small objects | `--profile=log:alloc`", 3,
              lambda: (measure_fresh(mono, "fast", options.seconds),
                       measure_fresh(logged, "fast", options.seconds)))


if __name__ == "__main__":
    main()
