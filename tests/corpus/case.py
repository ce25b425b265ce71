"""A program of the corpus, and what `diagnose` must say of it.

Each file cases_*.py in this folder has a list CASES of these. score.py runs them.
"""

from dataclasses import dataclass, field
from typing import Callable, Sequence


@dataclass
class Case:
    name: str
    # A C# file from the top of the tree, or a function from a harness.Mono to the path of an
    # assembly. Mono runs it with `arguments`, in an empty folder. Those and `env` may be such
    # functions too.
    program: str | Callable
    arguments: Sequence | Callable = ()

    # A sick program has a finding of this kind, whose text has all these words. Without a kind the
    # program is healthy, and any finding is a false alarm.
    kind: str | None = None
    words: Sequence[str] = ()
    also: Sequence[str] = ()  # the other kinds that are true of it; any more are false alarms
    note: Sequence[str] = ()  # words that one of its notes has

    flags: Sequence[str] = ()  # for mcs, beside -unsafe
    env: dict | Callable = field(default_factory=dict)
    limits: dict = field(default_factory=dict)  # {resource.RLIMIT_NOFILE: 256}
    ready: str | None = "ready"  # a regular expression for the line that it prints in that state
    prepare: Callable | None = None  # is given the harness.Fixture after that line
    busy: bool = False  # otherwise it is looked at once all its threads sleep
    crashes: bool = False  # it does so after a line on its input, and its core is looked at
    # Of a program that works and then ends: look when it has used each of these processor seconds.
    moments: Sequence[float] = ()
    options: Sequence[str] = ()  # for diagnose
    snapshot: bool = True  # a snapshot of it must give the same answer, unless it has `options`
    since: tuple = ()  # the first Mono that can run it: (5, 14)
    quick: bool = False  # it is in `make check` too, where all together have a minute
