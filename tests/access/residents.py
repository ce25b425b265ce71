"""One small program for each collector. Both hold LINKS objects of class Resident.Link.

They answer "busy" by starting to allocate, collect and start threads, "allocate" by starting one
thread that only allocates, "crash" by crashing, and any line with the number of rounds of busy work
so far, having checked that their heap is intact.
"exit" and "exec" end them, and the C one also takes "fork". The argument "tiny" leaves them only a
few links, for the fuzzers.
"""

import harness
from access.common import eventually, states

LINK = "Resident.Link"
LINKS = 1000


def tenure_program(**options):
    return harness.compile_tenure("tests/access/resident.c", **options)


def assembly(*flags):
    # A core may hold a file's first page. The resource pushes the names beyond it.
    padding = f"-resource:{harness.SOURCE_DIR / 'tests/access/subject.c'}"
    return harness.compile_csharp("tests/access/Resident.cs", [padding, *flags])


class Resident(harness.Fixture):
    def __init__(self, *command, env=None, **options):
        small = {"MONO_GC_PARAMS": "nursery-size=512k", "MONO_DEBUG": "no-gdb-backtrace"}
        super().__init__(*command, env={**small, **(env or {})}, **options)
        self.rounds()
        eventually(lambda: states(self.pid) == {"S"}, "all threads sleep")

    def rounds(self):
        return int(self.ask("check"))


def on_tenure(*arguments, **options):
    return Resident(tenure_program(), *arguments, **options)


def on_mono(*arguments, **options):
    return Resident(harness.require("mono-sgen"), assembly(), *arguments, **options)


def on_boehm(*arguments, **options):
    return Resident(harness.boehm_mono().program, assembly(), *arguments, **options)


# Those that every test machine has.
RESIDENTS = {"libtenure": on_tenure, "mono": on_mono}


def counts(*target, **options):
    classes = harness.query(*target, "histogram", **options)["classes"]
    return {each["name"]: each["count"] for each in classes}


def every_command(target, folder):
    """Each command that answers at once, with arguments that suit `target`."""
    address = harness.query(target, "objects", LINK,
                            status=(0, 4))["objects"][LINKS // 2]["address"]
    snapshot = folder / "snapshot"
    return [line.split() for line in (
        "summary", "histogram", "histogram --live", f"objects {LINK}", f"object {address}",
        "nursery",
        "blocks", "pins", "pins --last", "cards", "roots", "handles", "finalizers", "threads",
        f"why {address}", f"why {LINK}", f"referrers {address}", "retained", "verify",
        f"check live({LINK})>0", f"snapshot {snapshot}", f"diff {snapshot}", f"graph {address}",
        f"report {folder / 'report.html'}", "promotions")]
