"""Runs the corpus and prints the score: culprits named, and false alarms raised.

Usage: score.py [--quick] [WORD...]
Runs the cases whose name or file has one of the words, on every Mono at hand. With $SHOW set,
prints each answer.
"""

import importlib
import os
import re
import resource
import shlex
import subprocess
import sys
import time
import unittest
from dataclasses import dataclass, field
from pathlib import Path

import harness
from hangs.common import QUICK_CORES, wait_until_asleep


@dataclass
class Outcome:
    is_named: bool = True
    alarms: list = field(default_factory=list)
    faults: list = field(default_factory=list)  # in the notes or in `next`

    def complaints(self):
        return ([] if self.is_named else ["the culprit was not named"]) + \
            [f"false alarm: {text}" for text in self.alarms] + self.faults


def cases(words=()):
    for path in sorted(Path(__file__).parent.glob("cases_*.py")):
        for case in importlib.import_module(f"corpus.{path.stem}").CASES:
            if not words or any(word in case.name or word in path.stem for word in words):
                yield case


def start(case, mono):
    version = tuple(map(int, mono.version.split(".")))
    if version < case.since:
        raise unittest.SkipTest("it does not run on this Mono")
    arguments, env = (each(mono) if callable(each) else each for each in (case.arguments, case.env))
    assembly = case.program(mono) if callable(case.program) else harness.compile_csharp(
        case.program, ["-unsafe", "-optimize", "-warn:0", *case.flags])
    # A limit must be in place before the runtime starts.
    names = {getattr(resource, name): name[7:].lower() for name in dir(resource)
             if name.startswith("RLIMIT_") and name != "RLIMIT_OFILE"}
    limits = [f"--{names[limit]}={value}" for limit, value in case.limits.items()]
    return harness.Fixture(*([harness.require("prlimit"), *limits] if limits else []),
                           mono.program, assembly, *arguments,
                           env={**(QUICK_CORES if case.crashes else {}), **env},
                           stderr=subprocess.DEVNULL)


def bring_to_state(case, fixture):
    """Returns the target to look at."""
    while case.ready and not re.search(case.ready, fixture.read_line()):
        pass
    if case.prepare:
        case.prepare(fixture)
    if case.crashes:
        fixture.allow_core()
        fixture.send()
        return fixture.kernel_core(None)
    if not case.busy and not case.moments:
        wait_until_asleep(fixture)
    return fixture.live


def has_words(entry, words):
    return all(word in entry["text"] for word in words)


def judge(case, target, outcome):
    answer = harness.query(target, "diagnose", *case.options, "--limit", "0", status=(0, 4))
    findings, notes = answer["findings"], answer["notes"]
    if os.environ.get("SHOW"):
        for entry in findings + notes:
            print(f"  {'note' if entry in notes else 'finding'} {entry['kind']}: {entry['text']}\n"
                  f"    next: {entry['next']}")
    if case.kind:
        outcome.is_named &= any(each["kind"] == case.kind and has_words(each, case.words)
                                for each in findings)
    outcome.alarms += [each["text"] for each in findings
                       if each["kind"] not in (case.kind, *case.also)]
    if case.note and not any(has_words(each, case.note) for each in notes):
        outcome.faults.append(f"no note has {case.note}")
    return {each["next"] for each in findings + notes}


def follow(target, steps, outcome):
    for step in steps:
        words = shlex.split(step)
        if words[0] in ("cpu", "monitor") or "--seconds" in words:  # these take their time
            continue
        done = harness.run(target, words, status=(0, 1, 2, 3, 4))
        if done.returncode not in (0, 4) or not done.stdout:
            outcome.faults.append(f"`{step}` shows nothing: {done.stderr or done.stdout}")


def has_worked_for(fixture, seconds):
    """Waits for that; false if it ends first."""
    while fixture.process.poll() is None:
        fields = Path(f"/proc/{fixture.pid}/stat").read_text().rpartition(")")[2].split()
        if int(fields[11]) + int(fields[12]) >= seconds * os.sysconf("SC_CLK_TCK"):
            return True
        time.sleep(0.02)
    return False


def judge_at_work(case, fixture, outcome):
    looks = 0
    for moment in case.moments:
        try:
            if has_worked_for(fixture, moment):
                judge(case, fixture.live, outcome)
                looks += 1
        except AssertionError as error:
            # Its last threads may still be ending.
            if fixture.process.poll() is None and "has exited" not in str(error):
                raise
    assert looks, "it ended before the first look"


def examine(case, mono):
    outcome = Outcome()
    with start(case, mono) as fixture:
        target = bring_to_state(case, fixture)
        if case.moments:
            judge_at_work(case, fixture, outcome)
            return outcome
        steps = judge(case, target, outcome)
        if case.snapshot and not case.options:
            saved = fixture.directory / "saved.snap"
            harness.run(target, "snapshot", saved, status=(0, 4))
            target = ["--core", saved]
            steps = judge(case, target, outcome)
        follow(target, steps, outcome)
    outcome.alarms = list(dict.fromkeys(outcome.alarms))
    return outcome


def main(arguments):
    is_quick = "--quick" in arguments
    chosen = [case for case in cases([word for word in arguments if word != "--quick"])
              if case.quick or not is_quick]
    sick = named = looked_at = alarms = failed = skipped = 0
    for mono in harness.mono_runtimes()[:1 if is_quick else None]:
        for case in chosen:
            began = time.monotonic()
            try:
                outcome = examine(case, mono)
            except unittest.SkipTest as reason:
                print(f"skip {case.name} ({mono.version}): {reason}", flush=True)
                skipped += 1
                continue
            except (AssertionError, subprocess.TimeoutExpired) as error:
                outcome = Outcome(is_named=not case.kind, faults=[str(error)])
            complaints = outcome.complaints()
            print(f"{'FAIL' if complaints else 'ok  '} {case.name} ({mono.version}, "
                  f"{time.monotonic() - began:.1f} s)", *complaints, sep="\n       ", flush=True)
            looked_at += 1
            sick += bool(case.kind)
            named += bool(case.kind) and outcome.is_named
            alarms += len(outcome.alarms)
            failed += bool(complaints)
    print(f"{named} of {sick} culprits named; {alarms} false alarms in {looked_at} runs, "
          f"{looked_at - sick} of them healthy")
    print(f"{looked_at - failed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed else 0 if looked_at else 77


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
