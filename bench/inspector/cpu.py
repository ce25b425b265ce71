"""What `cpu` costs a process that does nothing but compute, as ratios of its time for a round.

Each pair measures the program alone and followed, in alternating order. A row gives the median of
the pairs' ratios, with their quartiles. The first row is the noise.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

from profiling import Program, Speed, started


def measure(program: Program, seconds: float) -> Speed:
    time.sleep(seconds / 5)  # pinspect's start and end leave the caches cold
    start = program.allocated_after("rounds"), time.monotonic(), program.processor_seconds()
    time.sleep(seconds)
    rounds = program.allocated_after("rounds") - start[0]
    return Speed(rounds / (time.monotonic() - start[1]),
                 rounds / (program.processor_seconds() - start[2]))


def followed(program: Program, command: list[str], seconds: float) -> Speed:
    if not command:
        return measure(program, seconds)
    # In one session, the two would share the scheduler's allowance for it.
    with subprocess.Popen([*command, "--seconds", "60", "--pid", str(program.process.pid)],
                          start_new_session=True, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as pinspect:
        try:
            assert pinspect.stderr
            greeting = pinspect.stderr.readline()
            if f"process {program.process.pid}" not in greeting:
                raise SystemExit(greeting)
            return measure(program, seconds)
        finally:
            pinspect.kill()


def print_row(name: str, program: Program, command: list[str], count: int, seconds: float) -> None:
    pairs = []
    for number in range(count):
        if number % 2:
            other, alone = followed(program, command, seconds), measure(program, seconds)
        else:
            alone, other = measure(program, seconds), followed(program, command, seconds)
        pairs.append((alone, other))
    cells = []
    for index in range(len(Speed._fields)):
        low, middle, high = statistics.quantiles(
            [alone[index] / other[index] for alone, other in pairs], method="inclusive")
        cells.append(f"{middle:.3f} ({low:.3f} to {high:.3f})")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--pairs", type=int, default=25)
    parser.add_argument("--seconds", type=float, default=0.2)
    options = parser.parse_args()
    build = options.build.absolute()
    cpu = [str(build / "pinspect"), "cpu"]
    rows: dict[str, list[str]] = {
        "nothing": [], "`cpu`": cpu, "`cpu --wall`": [*cpu, "--wall"],
        "`cpu`, by ptrace": [str(build / "bench/inspector/without-perf"), *cpu]}
    print("| Followed by | Time against alone | Its processor time against alone |\n|---|---|---|")
    with started(["mono-sgen", str(build / "bench/inspector/Workers.exe")], "tiny") as program, \
            program.working():
        for name, command in rows.items():
            print_row(name, program, command, options.pairs, options.seconds)


if __name__ == "__main__":
    main()
