"""The ordinary heap on Boehm beside SGen: the stall and the peak memory for each gigabyte."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import COMMANDS, MEGABYTE, Workload, absolute, median, print_row, run

GIGABYTE = 1e9


def find_prefix() -> Path | None:
    """The last, since only Mono 6.12 has a Boehm that pinspect reads."""
    prefixes = [Path(each) for each in os.environ.get("MONO_PREFIXES", "").split(":") if each]
    return next((each for each in reversed(prefixes) if (each / "bin/mono-boehm").exists()), None)


def heap_gigabytes(pinspect: str, workload: Workload) -> float:
    """What the collector has from the system, which is what an operator sees."""
    summary = json.loads(
        subprocess.check_output([pinspect, "-p", workload.pid, "--json", "summary"]))
    return float(sum(space["bytes"] for space in summary["spaces"]) / GIGABYTE)


def compare(options: argparse.Namespace, workloads: list[Workload]) -> None:
    """The two take turns, so that they share the machine's moods."""
    pinspect = str(options.build / "pinspect")
    sizes = [heap_gigabytes(pinspect, workload) for workload in workloads]
    print(f"{options.millions:g} million objects take {sizes[0]:.2f} GB on SGen and"
          f" {sizes[1]:.2f} GB on Boehm. For each gigabyte:")
    print_row("", ("stall, ms", "", "", "peak MB", "", ""))
    print_row("", ("SGen", "Boehm", "ratio") * 2)
    for name in options.commands:
        rounds = [[run([pinspect, "-p", workload.pid, *COMMANDS[name]], workload)
                   for workload in workloads] for _ in range(options.runs)]
        medians = [median(samples) for samples in zip(*rounds)]
        stalls = [(each.stall_ms or 0) / size for each, size in zip(medians, sizes)]
        peaks = [(each.peak_bytes or 0) / MEGABYTE / size for each, size in zip(medians, sizes)]
        print_row(name, (text for sgen, boehm in (stalls, peaks)
                         for text in (f"{sgen:.0f}", f"{boehm:.0f}", f"{boehm / sgen:.2f}")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=absolute, help="the build directory")
    parser.add_argument("--mono", type=absolute, default=find_prefix(), metavar="PREFIX",
                        help="where Mono 6.12 is installed; by default, found in $MONO_PREFIXES")
    parser.add_argument("--millions", type=float, default=15, help="of objects")
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of these")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, metavar="NAME",
                        default=["histogram", "why", "retained", "diagnose"])
    options = parser.parse_args()
    if not options.mono:
        print("Boehm is left out: $MONO_PREFIXES names no Mono that has it.", file=sys.stderr)
        return
    words = [str(options.build / "bench/inspector/Orders.exe"),
             str(round(options.millions * 1e6 / 3))]
    with tempfile.TemporaryDirectory(dir=options.build) as scratch, \
            Workload([str(options.mono / "bin/mono-sgen"), *words]) as sgen, \
            Workload([str(options.mono / "bin/mono-boehm"), *words]) as boehm:
        os.chdir(scratch)
        for workload in sgen, boehm:
            workload.ask("major")
        compare(options, [sgen, boehm])


if __name__ == "__main__":
    main()
