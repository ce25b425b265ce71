"""usage: record.py MONO|tenure SECONDS WORKLOADS FILE

Makes a recording for test_estimator.py: what the program counted, as a line of JSON, and then what
record_hits printed. WORKLOADS are those of Allocators.cs or allocators.c, after `pin` if wanted.
"""

import gzip
import json
import signal
import subprocess
import sys

import harness
from profiled import Allocators, assembly, let_work, tenure_host


def record(runtime, seconds, workloads, path):
    target = Allocators(tenure_host()) if runtime == "tenure" else Allocators(runtime, assembly())
    if workloads.startswith("pin "):
        target.request("pin")
    recorder = subprocess.Popen(
        [harness.build_dir() / "tests/profile/record_hits", str(target.pid)],
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    print(recorder.stderr.readline(), end="")
    target.request("run " + workloads.removeprefix("pin "))
    let_work(target, float(seconds))
    truth = +target.request("rest")
    recorder.send_signal(signal.SIGINT)
    with gzip.open(path, "wt") as file:
        file.write(json.dumps(truth) + "\n" + recorder.communicate()[0])
    target.close()


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    record(*sys.argv[1:])
