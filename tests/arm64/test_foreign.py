"""Each build reads the other processor's cores and snapshots as that processor's own build does.

`test_foreign.py export` leaves this processor's under $EXCHANGE, with its build's answers and the
files that the cores need. As a test, it reads the other processor's from there.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import harness
from access.common import tool
from access.residents import LINK, LINKS, RESIDENTS

EXCHANGE = Path(os.environ["EXCHANGE"])
OWN = os.uname().machine
[OTHER] = {"x86_64", "aarch64"} - {OWN}
QUESTIONS = ["summary", "histogram --live", "threads", "pins", "roots", "cards", f"why {LINK}",
             "verify"]


def answers(*target):
    done = harness.run("--json", *target, stdin="\n".join(QUESTIONS), timeout=300)
    documents, rest = [], done.stdout.strip()
    while rest:
        document, length = json.JSONDecoder().raw_decode(rest)
        documents.append(document)
        rest = rest[length:].lstrip()
    return dict(zip(QUESTIONS, documents, strict=True))


def needed_files(pid):
    """What the process has mapped, and the debug files of those."""
    mapped = set(re.findall(r" (/(?!dev/).*)", Path(f"/proc/{pid}/maps").read_text()))
    mapped = {Path(name) for name in mapped if Path(name).is_file()}
    notes = subprocess.run([harness.require("readelf"), "-n", "-wN", *mapped], text=True,
                           capture_output=True).stdout
    debug = {Path(f"/usr/lib/debug/.build-id/{start}/{rest}.debug")
             for start, rest in re.findall(r"Build ID: (\w\w)(\w+)", notes)}
    debug.update(Path(f"/usr/lib/debug{path}") for path in mapped)
    debug.update(Path("/usr/lib/debug/.dwz").glob("*/*mono*"))
    return mapped | {path for path in debug if path.exists()}


def export():
    shutil.rmtree(EXCHANGE / OWN, ignore_errors=True)
    for collector, start in RESIDENTS.items():
        folder = EXCHANGE / OWN / collector
        (folder / "root").mkdir(parents=True)
        with start(env={"MALLOC_ARENA_MAX": "1"}) as program:
            tool("cp", "--parents", "-L", *needed_files(program.pid), folder / "root")
            harness.run(program.live, "snapshot", program.directory / "snapshot")
            files = {"core": program.kernel_core()[1], "snapshot": program.directory / "snapshot"}
            for kind, path in files.items():
                tool("cp", "--sparse=always", "--preserve=timestamps", path, folder / kind)
                (folder / f"{kind}.json").write_text(json.dumps(answers("--core", path)))


class Foreign(unittest.TestCase):
    maxDiff = 2000

    def check(self, collector, kind, frame):
        folder = EXCHANGE / OTHER / collector
        sysroot = ["--sysroot", folder / "root"] if kind == "core" else []
        found = answers("--core", folder / kind, *sysroot)
        classes = found["histogram --live"]["classes"]
        self.assertEqual([each["count"] for each in classes if each["name"] == LINK], [LINKS])
        self.assertIn(frame, [each["name"] for thread in found["threads"]["threads"]
                              for each in thread["frames"]])
        for question, expected in json.loads((folder / f"{kind}.json").read_text()).items():
            self.assertEqual(found[question], expected, question)

    def test_a_core_of_mono(self):
        self.check("mono", "core", "System.IO.StreamReader.ReadLine")

    def test_a_snapshot_of_mono(self):
        self.check("mono", "snapshot", "System.IO.StreamReader.ReadLine")

    def test_a_core_of_libtenure(self):
        self.check("libtenure", "core", "main")

    def test_a_snapshot_of_libtenure(self):
        self.check("libtenure", "snapshot", "main")


if __name__ == "__main__":
    export() if sys.argv[1:] == ["export"] else harness.main()
