"""What following a process costs it: `sites`, `pauses` and `cpu`, beside Mono's log profiler.

The programs do nothing but allocate, or for `cpu` compute. Each round measures a program alone and
followed, in alternating order. A row gives the median of the rounds' slowdowns, with their
quartiles; a program's first row is the noise.
"""

import argparse
import contextlib
import functools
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
    by_clock: float  # work in a second
    by_processor: float  # work in a second of the program's own processor time


class Program:
    """One of the tests' programs, with one thread that works while it is measured."""

    def __init__(self, process: subprocess.Popen[str], counter: str) -> None:
        self.process, self.counter = process, counter
        self.read_line()

    def read_line(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline()

    def work_after(self, request: str) -> int:
        print(request, file=self.process.stdin, flush=True)
        return int(sum(json.loads(self.read_line()).values()))

    def processor_seconds(self) -> float:
        return sum(int((task / "schedstat").read_text().split()[0])
                   for task in Path(f"/proc/{self.process.pid}/task").iterdir()) / 1e9

    def measure(self, seconds: float) -> Speed:
        time.sleep(seconds / 4)  # pinspect's start and end leave the caches cold
        start = self.work_after(self.counter), time.monotonic(), self.processor_seconds()
        time.sleep(seconds)
        work = self.work_after(self.counter) - start[0]
        return Speed(work / (time.monotonic() - start[1]),
                     work / (self.processor_seconds() - start[2]))


class Follower(NamedTuple):
    command: list[str]  # empty for none
    is_stopped: bool = False


class Case(NamedTuple):
    title: str
    command: list[str]
    requests: list[str]
    followers: dict[str, Follower]
    counter: str = "counts"
    stretch: int = 1  # its rounds are this many times longer, and as many times fewer


@contextlib.contextmanager
def started(case: Case) -> Iterator[Program]:
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            case.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            cwd=folder) as process:
        try:
            program = Program(process, case.counter)
            for request in case.requests:
                program.work_after(request)
            yield program
        finally:
            process.kill()


def followed(program: Program, follower: Follower, seconds: float) -> Speed:
    if not follower.command:
        return program.measure(seconds)
    # In one session, the two would share the scheduler's allowance for it.
    with subprocess.Popen(
            [*follower.command, "--seconds", "3600", "--pid", str(program.process.pid)], text=True,
            start_new_session=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as pinspect:
        try:
            assert pinspect.stderr
            greeting = pinspect.stderr.readline()
            if f"process {program.process.pid}" not in greeting:
                raise SystemExit(greeting)
            if follower.is_stopped:
                pinspect.send_signal(signal.SIGSTOP)
            return program.measure(seconds)
        finally:
            pinspect.kill()


def print_row(name: str, rounds: int, alone: Callable[[], Speed],
              other: Callable[[], Speed]) -> None:
    pairs = [(other(), alone())[::-1] if number % 2 else (alone(), other())
             for number in range(max(rounds, 2))]
    cells = []
    for index in range(len(Speed._fields)):
        low, middle, high = statistics.quantiles(
            [100 * (fast[index] / slow[index] - 1) for fast, slow in pairs], method="inclusive")
        cells.append(f"{middle:+.1f}% ({low:+.1f} to {high:+.1f})")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def measure_case(case: Case, rounds: int, seconds: float) -> None:
    seconds *= case.stretch
    with started(case) as program:
        for label, follower in {"nothing": Follower([]), **case.followers}.items():
            print_row(f"{case.title} | {label}", rounds // case.stretch,
                      functools.partial(program.measure, seconds),
                      functools.partial(followed, program, follower, seconds))


def measure_fresh(case: Case, seconds: float) -> Speed:
    with started(case) as program:
        return program.measure(seconds)


def list_cases(build: Path) -> dict[str, Case]:
    pinspect, folder = str(build / "pinspect"), build / "bench" / "inspector"
    mono = ["mono-sgen", str(folder / "Allocators.exe")]
    both = {"`sites`": Follower([pinspect, "sites"]), "`pauses`": Follower([pinspect, "pauses"])}
    probes = {**both, "`sites`, stopped": Follower([pinspect, "sites"], is_stopped=True)}
    timers = {"`cpu`": Follower([pinspect, "cpu"]),
              "`cpu --wall`": Follower([pinspect, "cpu", "--wall"]),
              "`cpu`, by ptrace": Follower([str(folder / "without-perf"), pinspect, "cpu"])}
    return {
        "small": Case("Mono, small objects", mono, ["run fast"], probes),
        "mixed": Case("Mono, all kinds", mono, ["run pattern"], probes),
        "libtenure": Case("libtenure", [str(folder / "allocators")], ["run fast"], probes),
        "idle": Case("Mono, beside 1,200 idle threads", mono, ["crowd 1200", "run pattern"], both,
                     stretch=6),
        "cpu": Case("Mono, computing", ["mono-sgen", str(folder / "Workers.exe")], ["run tiny"],
                    timers, counter="rounds"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=61)
    parser.add_argument("--seconds", type=float, default=0.15)
    parser.add_argument("--only", nargs="+", choices=list_cases(Path()))
    options = parser.parse_args()
    cases = list_cases(options.build.absolute())

    print("| Program | Followed by | Slowdown by the clock | In its processor time |")
    print("|---|---|---|---|")
    for name in options.only or cases:
        measure_case(cases[name], options.rounds, options.seconds)
    if not options.only:
        plain = cases["small"]
        logged = plain._replace(command=[
            plain.command[0], "--profile=log:alloc,nocalls,output=log", plain.command[1]])
        print_row(f"{plain.title} | `--profile=log:alloc`", 3,
                  lambda: measure_fresh(plain, options.seconds),
                  lambda: measure_fresh(logged, options.seconds))


if __name__ == "__main__":
    main()
