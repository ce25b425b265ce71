"""What `cpu` costs a process that does nothing but compute, as ratios of its time for a round.

Each pair measures the program alone and followed, in alternating order. A row gives the median of
the pairs' ratios, with their quartiles. The first row is the noise.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

from profiling import Program, started


def seconds_per_round(program: Program, seconds: float) -> float:
    time.sleep(seconds / 5)  # pinspect's start and end leave the caches cold
    rounds, began = program.allocated_after("rounds"), time.monotonic()
    time.sleep(seconds)
    rounds = program.allocated_after("rounds") - rounds
    return (time.monotonic() - began) / rounds


def followed(program: Program, command: list[str], seconds: float) -> float:
    if not command:
        return seconds_per_round(program, seconds)
    with subprocess.Popen([*command, "--seconds", "3600", "--pid", str(program.process.pid)],
                          text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as pinspect:
        try:
            assert pinspect.stderr
            greeting = pinspect.stderr.readline()
            if f"process {program.process.pid}" not in greeting:
                raise SystemExit(greeting)
            return seconds_per_round(program, seconds)
        finally:
            pinspect.kill()


def ratio(program: Program, command: list[str], seconds: float, is_alone_first: bool) -> float:
    if is_alone_first:
        alone = seconds_per_round(program, seconds)
        return followed(program, command, seconds) / alone
    return followed(program, command, seconds) / seconds_per_round(program, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--pairs", type=int, default=25)
    parser.add_argument("--seconds", type=float, default=0.2)
    options = parser.parse_args()
    build = options.build.absolute()
    cpu = [str(build / "pinspect"), "cpu"]
    print("| Followed by | Time against alone |\n|---|---|")
    with started(["mono-sgen", str(build / "bench/inspector/Workers.exe")], "tiny") as program, \
            program.working():
        for name, command in (("nothing", []), ("`cpu`", cpu), ("`cpu --wall`", [*cpu, "--wall"]),
                              ("`cpu`, by ptrace",
                               [str(build / "bench/inspector/without-perf"), *cpu])):
            low, middle, high = statistics.quantiles(
                [ratio(program, command, options.seconds, pair % 2 == 0)
                 for pair in range(options.pairs)], method="inclusive")
            print(f"| {name} | {middle:.3f} ({low:.3f} to {high:.3f}) |", flush=True)


if __name__ == "__main__":
    main()
