"""Deadlocks, a starved pool, a blocked finalizer and crashes."""

from corpus.case import Case

OTHER_HANGS = ["deadlock", "stall", "starved-pool", "blocked-finalizer"]


def hang(name, kind, *words, **more):
    return Case(f"hang: {name}", "tests/hangs/Hangs.cs", kind=kind, words=words, also=OTHER_HANGS,
                ready=r"^\d+$", **more)


def crash(way, kind, *words, **more):
    return Case(f"crash: {way}", "tests/hangs/Crashes.cs", [way], kind, words, **more)


CASES = [
    hang("two locks", "deadlock", "Hangs.Program.session", "Hangs.Program.channel", quick=True),
    hang("an owner that has exited", "deadlock", "heir", "a thread that has exited"),
    hang("Wait on a context", "deadlock", "Hangs.Api.Flush", "Hangs.Pump"),
    hang("the pool", "starved-pool", "Hangs.Program.Serve"),
    hang("a finalizer", "blocked-finalizer", "Hangs.Report.Finalize"),
    crash("throw", "exception", "InvalidOperationException", "Crashes.Program.Post", quick=True),
    crash("fault", "crash", "Crashes.Program.Measure", crashes=True, since=(6,)),
    crash("deep", None),
]
