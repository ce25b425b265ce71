"""Running pinspect."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from .build import build_dir

PINSPECT = Path(os.environ.get("PINSPECT") or build_dir() / "pinspect").absolute()


def _words(arguments):
    for argument in arguments:
        if isinstance(argument, (list, tuple)):
            yield from _words(argument)
        else:
            yield str(argument)


def run(*arguments, status=0, timeout=60, stdin="", env=None, **options):
    """Runs pinspect and returns the CompletedProcess, with its output as text.

    Lists among the arguments are spliced in: run(fixture.live, "pins"). `status` is the exit code
    expected, or a tuple of them. `env` is added to ours; the rest goes to subprocess.run.
    """
    command = [str(PINSPECT), *_words(arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8",
                          timeout=timeout, env={**os.environ, **(env or {})}, **options)
    if done.returncode not in (status if isinstance(status, tuple) else (status,)):
        raise AssertionError(f"{shlex.join(command)} exited with {done.returncode}, not {status}\n"
                             f"{done.stderr[-4000:]}{done.stdout[:4000]}")
    return done


def unique_keys(pairs):
    """For json.loads, which would silently keep only the last of two equal keys."""
    members = dict(pairs)
    assert len(members) == len(pairs), f"a key comes twice in {[key for key, _ in pairs]}"
    return members


def query(*arguments, **options):
    """As run(), with --json; returns the document."""
    done = run("--json", *arguments, **options)
    document = json.loads(done.stdout, object_pairs_hook=unique_keys)
    assert document["schema"] == 1, document["schema"]
    assert done.returncode != 0 or document["complete"], "a partial answer exited with 0"
    assert done.returncode != 4 or not document["complete"], "a whole answer exited with 4"
    return document
