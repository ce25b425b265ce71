"""Leaks and caches, native memory, pins and waste."""

from corpus.case import Case

STORE = "static Leaky.Store."
HOST = "static Forever.Program.host."
LEDGER = "static Service.Program.ledger."


def leaky(way, kind, *words, **more):
    return Case(f"memory: {way}", "tests/diagnose/Leaky.cs", kind=kind, words=words, ready="ok",
                prepare=lambda fixture: fixture.ask(way), **more)


def forever(way, *words, **more):
    """The sick program, and its twin."""
    source = "tests/corpus/Forever.cs"
    return [Case(f"forever: {way}", source, [way], "leak", words, **more),
            Case(f"forever: {way}, tidy", source, [way, "tidy"], **more)]


def service(way, *words, **more):
    """Beside a full cache, which is a note."""
    return Case(f"two looks: {way}", "tests/corpus/Service.cs", [way, 6],
                "leak" if words else None, words, note=["Service.Program.cache", "did not grow"],
                prepare=lambda fixture: fixture.ask("run"), busy=True, options=["--seconds", "2"],
                **more)


CASES = [
    leaky("nothing", None),
    leaky("event", "leak", STORE + "feed.Changed", "Leaky.Session", quick=True),
    leaky("cache", "leak", STORE + "cache.Items"),
    leaky("concurrent", "leak", STORE + "concurrent", "Leaky.Session"),
    leaky("two", "leak", STORE + "all", STORE + "byId"),
    leaky("shelves", "leak", "Leaky.Shelf.sessions"),
    leaky("chain", "leak", STORE + "log"),
    leaky("timers", "leak", "Timers", "Leaky.Session"),
    leaky("tokens", "leak", STORE + "shutdown", "Leaky.Session"),
    leaky("handles", "leak", "GCHandle"),
    leaky("builder", "leak", STORE + "huge"),
    leaky("locals", "leak", "thread export"),
    leaky("domains", "leak", "app domains"),
    leaky("pictures", "native", "Leaky.Picture"),
    leaky("pins", "pins", "pinned"),
    leaky("waste", "waste", "Leaky.Basket", also=["leak"]),
    *forever("any", "static Forever.Program.stopping", "Continuations", "WhenAny", quick=True),
    *forever("all", "static Forever.Program.shutdown", "Continuations", "WhenAll"),
    *forever("continue", "static Forever.Program.shutdown", "ContinueWith", "Forever.Request"),
    *forever("await", HOST + "closed", "`await`", "Forever.Request"),
    *forever("race", HOST + "closed", "WhenAny", "Forever.Request"),
    *forever("register", HOST + "lifetime", "Forever.Request"),
    *forever("linked", HOST + "lifetime", "CreateLinkedTokenSource"),
    *forever("delay", HOST + "lifetime", "Task.Delay"),
    *forever("timeout", "Timers", "Task.Delay"),
    service("nothing"),
    service("outbox"),
    service("receipts", LEDGER + "receipts", "Service.Receipt", quick=True),
    service("lines", LEDGER + "lines"),
    service("event", LEDGER + "Closing", "Service.Receipt"),
    service("timings", LEDGER + "timings", "items"),
    service("journal", LEDGER + "journal"),
]
