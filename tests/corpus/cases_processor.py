"""Spins, storms of exceptions, busy threads, and crashes across P/Invoke."""

import unittest

import harness
from corpus.case import Case


def spins(way, *words, **more):
    return Case(f"processor: {way}", "tests/corpus/Spins.cs", [way], "spin" if words else None,
                words, **{"busy": True, **more})


def spins_before_6(mono):
    if int(mono.version[0]) >= 6:
        raise unittest.SkipTest("this HashSet notices a cycle, and throws")
    return harness.compile_csharp("tests/corpus/Spins.cs", ["-optimize"])


def throws(way, *words, **more):
    return Case(f"exceptions: {way}", "tests/corpus/Throws.cs", [way],
                "exceptions" if words else None, words, **{"busy": True, **more})


def crashes(way, *words, **more):
    return Case(f"interop: {way}", "tests/corpus/Interop.cs", [way], "crash", words, crashes=True,
                **more)


CASES = [
    spins("dictionary", "request0", "request1", "Spins.Router.routes", "Router.Forget", quick=True),
    spins("large", "Spins.Router.routes", "Router.Forget"),
    Case("processor: set", spins_before_6, ["set"], "spin", ["Spins.Router.seen", "Router.Unsee"],
         busy=True),
    spins("tree", "SortedDictionary", "Spins.Router.prices", "Router.Quote"),
    spins("list", "Spins.Router.recent", "Router.Touch"),
    spins("walk", "Spins.Router.recent", "Router.Sum"),
    spins("churn", note=["request0", "Router.Churn"], quick=True),
    spins("loop", note=["request0", "Program.Settle"]),
    spins("unused", busy=False),

    throws("lookup", "a second", "KeyNotFoundException", "Program.Stock", "worker", quick=True),
    throws("async", "TimeoutException", "Connect"),
    throws("paced", "ArgumentException", "Program.Validate", "caught in Throws.Program.Submit"),
    throws("sometimes"),
    throws("start-up", note=["worker", "Program.Compute"], quick=True),

    crashes("delegate", "garbage collected", "Program.qsort", "Program.Sort", "Sorter.Order",
            quick=True),
    crashes("thread", "garbage collected", "Sorter.Work"),
    crashes("result", "Program.strerror is declared to return string", "Program.Explain"),
    crashes("out", "Program.strtol", "out or ref string", "Program.Parse"),
    crashes("fail", 'saying "ledger 4"', "FormatException", since=(6,)),
    crashes("silent", "with Environment.FailFast.", since=(6,)),
    Case("interop: right", "tests/corpus/Interop.cs", ["right"]),
]
