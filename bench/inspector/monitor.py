"""What `monitor` costs the process that it follows, with and without `--when crash`."""

import argparse
import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

WORK = {"a caught exception": "throws 20000", "a caught null reference": "nulls 5000",
        "a minor collection, with 8 idle threads": "collect 300", "a new thread": "starts 300"}


@contextlib.contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[str]"]:
    """Yields once it has written its first line."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout and process.stdout.readline()
            yield process
        finally:
            process.terminate()


def processor_seconds(*pids: int) -> float:
    """The ID of a process's clock is made as clock_getcpuclockid makes it."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def seconds_for(service: "subprocess.Popen[str]", line: str, *others: int) -> tuple[float, float]:
    """On the processors, for these processes together, and by the clock."""
    assert service.stdin and service.stdout
    used, began = processor_seconds(service.pid, *others), time.perf_counter()
    print(line, file=service.stdin, flush=True)
    service.stdout.readline()
    return processor_seconds(service.pid, *others) - used, time.perf_counter() - began


def time_crash_trap(pinspect: Path, program: Path, rounds: int) -> None:
    with running("mono-sgen", program) as service, tempfile.TemporaryDirectory() as into:
        seconds_for(service, "threads 8")
        for name, line in WORK.items():
            alone, followed = [], []
            for _ in range(rounds):
                alone.append(seconds_for(service, line))
                with running(pinspect, "--pid", service.pid, "monitor", "--when", "crash",
                             "--into", into) as monitor:
                    followed.append(seconds_for(service, line, monitor.pid))
            for index, clock in enumerate(("processor time", "elapsed time")):
                before, after = (min(each[index] for each in runs) * 1e6 / int(line.split()[1])
                                 for runs in (alone, followed))
                print(f"{name}, {clock}: {before:.1f} us alone, {after:.1f} us with --when crash, "
                      f"{after / before:.2f} times as much", flush=True)


def time_samples(pinspect: Path, program: Path, seconds: int) -> None:
    """The target does nothing for a sample, so all that it can lose is the monitor's own time."""
    with running("mono-sgen", program) as service:
        seconds_for(service, "orders 500000")
        with running(pinspect, "--pid", service.pid, "monitor", "--every", 1) as monitor:
            before = processor_seconds(monitor.pid)
            for _ in range(seconds):
                seconds_for(service, "malloc 100000")
                time.sleep(1)
            share = (processor_seconds(monitor.pid) - before) / seconds
    print(f"a line each second, for a growing process of 600 MB: {share:.3%} of one core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pinspect", type=Path)
    parser.add_argument("program", type=Path, help="tests/monitor/Service.cs, compiled")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=120)
    options = parser.parse_args()
    time_crash_trap(options.pinspect.absolute(), options.program, options.rounds)
    time_samples(options.pinspect.absolute(), options.program, options.seconds)


if __name__ == "__main__":
    main()
