"""What the tests of a game share."""

import functools
import os
from pathlib import Path

import harness
from mono import monotest
from unity import players


def new_stock_game():
    return players.install(harness.boehm_mono().prefix, harness.scratch_dir())


@functools.cache
def game():
    """The one that `make check-unity` has installed, or else one around a stripped Mono 6.12."""
    folder = os.environ.get("UNITY_GAME")
    return players.installed(Path(folder)) if folder else new_stock_game()


def assembly():
    return harness.compile_csharp(["tests/unity/Frames.cs", "tests/mono/Driver.cs"],
                                  ["-unsafe", "-optimize", "-warn:0"])


def start(*command, **options):
    return monotest.Program(*command, assembly(), **options)
