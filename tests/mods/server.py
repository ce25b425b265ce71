"""Builds a game server with a loader and two mods, on a stand-in for Unity's class library."""

import functools
import shutil

import harness


@functools.cache
def build():
    """Returns the loader's path."""
    built = []

    def add(source, name, *flags, knows=()):
        kind = [] if name.endswith(".exe") else ["-target:library"]
        built.append(harness.compile_csharp(
            f"tests/mods/{source}.cs",
            ["-warn:0", *kind, *flags, *(f"-r:{each}" for each in knows)], name))
        return built[-1]

    engine = add("Engine", "UnityEngine.CoreModule.dll")
    game = add("Game", "Assembly-CSharp.dll", knows=[engine])
    loader = add("Loader", "Loader.exe", knows=[engine, game])
    known = [engine, game, loader, add("Library", "Library.dll")]
    add("Mod", "Shops.dll", "-define:SHOPS", knows=known)
    add("Mod", "Quests.dll", knows=known)
    folder = harness.scratch_dir()
    for path in built:
        shutil.copy(path, folder / path.name.replace("Quests.dll", "Quests.mod"))
    return folder / "Loader.exe"
