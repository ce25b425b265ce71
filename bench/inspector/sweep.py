"""Times every command through every interface, on one kind of heap at two sizes ten times apart.

Times are in full collections of the larger heap. A row gives each interface's time on that heap,
then the worst over the interfaces of: the stall, the growth in time from the smaller heap, which
is 10 if it is linear, and peak memory in heaps.
"""

import argparse
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Sample, Workload, absolute, median, run

JOIN = ("SELECT value(b.address, 'state'), count(*) FROM objects a"
        " JOIN objects b ON b.address = value(a.address, 'from')"
        " WHERE a.class = 'Server.Message' GROUP BY 1")
COMMANDS = [
    "diagnose", "summary", "histogram", "histogram --live", "objects Server.Session", "waste",
    "native", "assemblies", "blocks", "print Server.Program.sessions",
    """print 'Server.Program.sessions["user77"]'""", "statics Server.Program", "object {address}",
    f"sql {shlex.quote(JOIN)}", "retained", "retained Server.Message", "why Server.Message",
    "why {address}", "referrers {address}", "graph {address}", "roots", "handles", "finalizers",
    "snapshot out", "snapshot out.zst", "diff saved", "threads", "threads --objects",
    "locks", "tasks", "exceptions", "descriptors", "pins", "nursery", "cards", "verify",
    "check 'retained(Server.Session) < 100GB'", "report out.html", "export out.heapsnapshot",
]
# These take as long as they are told to, need libtenure's records, or read no heap.
UNTIMED = {"cpu", "sites", "pauses", "watch", "monitor", "promotions", "trace", "ps", "refresh",
           "help", "quit"}
INTERFACES = list(itertools.product(("process", "core", "snapshot", "shell"), ("text", "JSON")))
ANSWERED = (0, 4)

Times = dict[tuple[str, tuple[str, str]], Sample]


def check_coverage(pinspect: str) -> None:
    listed = re.findall(r"^  ([a-z]+) ", subprocess.check_output([pinspect, "--help"], text=True),
                        re.MULTILINE)
    missing = set(listed) - UNTIMED - {command.split()[0] for command in COMMANDS}
    if missing:
        sys.exit(f"the sweep lacks {', '.join(sorted(missing))}")


class Sweep:
    """One heap, with its core and its snapshot in the current directory."""

    def __init__(self, options: argparse.Namespace, workload: Workload) -> None:
        self.pinspect, self.runs = str(options.build / "pinspect"), options.runs
        self.workload = workload
        self.unit_ms = workload.collection_ms(3)
        live = [self.pinspect, "-p", workload.pid]
        spaces = json.loads(subprocess.check_output([*live, "--json", "summary"]))["spaces"]
        self.objects = sum(space["objects"] for space in spaces)
        self.size = sum(space["bytes"] for space in spaces)
        self.address = json.loads(subprocess.check_output(
            [*live, "--json", "--limit=1", "objects", "Server.Session"]))["objects"][0]["address"]
        subprocess.run([*live, "snapshot", "saved"], check=True, stdout=subprocess.DEVNULL)
        subprocess.run(["gdb", "-nx", "-batch-silent", "--readnever", "-iex", "set auto-load off",
                        "-p", workload.pid, "-ex", "gcore core"], check=True, capture_output=True)
        os.sync()

    def time(self, command: str, source: str, form: str) -> Sample:
        line = command.format(address=self.address) + (" --json" if form == "JSON" else "")
        target = {"core": ["-c", "core"], "snapshot": ["-c", "saved"]}.get(
            source, ["-p", self.workload.pid])
        Path("script").write_text(line + "\n")
        words = ["--script", "script"] if source == "shell" else shlex.split(line)
        sample = median(run([self.pinspect, *target, *words], self.workload, ANSWERED)
                        for _ in range(self.runs))
        for written in Path().glob("out*"):
            written.unlink()
        return sample


def measure(options: argparse.Namespace, sessions: int) -> tuple[Sweep, Times]:
    program = options.build / "bench" / "inspector" / "Server.exe"
    with Workload([options.mono, str(program), str(sessions)]) as workload:
        sweep = Sweep(options, workload)
        return sweep, {(command, interface): sweep.time(command, *interface)
                       for command in options.commands for interface in INTERFACES}


def print_table(commands: list[str], small: Times, large: Times, sweep: Sweep) -> None:
    def walls(times: Times, command: str) -> list[float]:
        return [times[command, interface].wall_ms or 0 for interface in INTERFACES]

    print(f"{sweep.objects:,} objects, {sweep.size / 1e6:.0f} MB;"
          f" the unit is {sweep.unit_ms:.0f} ms")
    titles = [source if form == "text" else form for source, form in INTERFACES]
    print(" " * 28 + "".join(f"{title:>9}" for title in [*titles, "stall", "growth", "memory"]))
    for command in sorted(commands, key=lambda command: -max(walls(large, command))):
        samples = [large[command, interface] for interface in INTERFACES]
        figures = [
            *(wall / sweep.unit_ms for wall in walls(large, command)),
            max(large[command, ("process", form)].stall_ms or 0
                for form in ("text", "JSON")) / sweep.unit_ms,
            max(after / before
                for before, after in zip(walls(small, command), walls(large, command))),
            max(sample.peak_bytes or 0 for sample in samples) / sweep.size]
        print(f"{command:28.27}" + "".join(f"{figure:9.2f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=absolute, help="the build directory")
    parser.add_argument("--sessions", type=int, default=200_000, help="in the larger heap")
    parser.add_argument("--runs", type=int, default=1, help="each time is the median of these")
    parser.add_argument("--mono", default="mono-sgen", help="the runtime, such as a mono-boehm")
    parser.add_argument("--only", nargs="+", metavar="COMMAND")
    options = parser.parse_args()
    check_coverage(str(options.build / "pinspect"))
    options.commands = [command for command in COMMANDS
                        if not options.only or command.split()[0] in options.only]
    with tempfile.TemporaryDirectory(dir=options.build) as scratch:
        os.chdir(scratch)
        _, small = measure(options, options.sessions // 10)
        sweep, large = measure(options, options.sessions)
    print_table(options.commands, small, large, sweep)


if __name__ == "__main__":
    main()
