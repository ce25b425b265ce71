"""Leaks, native memory, pins and waste."""

from corpus.case import Case


def leaky(way, kind, *words, **more):
    return Case(f"memory: {way}", "tests/diagnose/Leaky.cs", kind=kind, words=words, ready="ok",
                prepare=lambda fixture: fixture.ask(way), **more)


CASES = [
    leaky("event", "leak", "Leaky.Store.feed.Changed", "Leaky.Session", quick=True),
    leaky("clear", None, quick=True),
]
