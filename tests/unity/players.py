"""usage: players.py PLAYER FOLDER

Installs a game without its engine in FOLDER: our own Game.x86_64 and UnityPlayer.so, around the
runtime and the class library of PLAYER. That is the folder of a Linux game or server, or the prefix
of a Mono with Boehm, whose library is then stripped. FOLDER/bin/mcs compiles for the game.
"""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import harness
from harness.build import Mono

RUNTIME = "libmonobdwgc-2.0.so"
REFERENCES = "mscorlib", "System", "System.Core", "System.Xml"


class Game(NamedTuple):
    program: Path
    runtime: Path
    managed: Path
    compiler: Path

    def as_mono(self):
        version = subprocess.check_output([self.program], text=True).split()[0]
        return Mono(version, self.program, self.program.parent)


def _is_assembly(path):
    """A checkout may have only Git LFS's pointer to it."""
    return path.exists() and path.read_bytes()[:2] == b"MZ"


def _link_all(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        if not (folder / file.name).exists():
            (folder / file.name).symlink_to(file.resolve())


def _write_compiler(path, managed):
    references = [f"-r:{managed / name}.dll" for name in REFERENCES]
    command = [harness.require("mcs"), "-nostdlib", "-noconfig", f"-lib:{managed}", *references]
    path.parent.mkdir()
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o755)


def install(player, folder):
    player, folder = Path(player), Path(folder).absolute()
    data = folder / "Game_Data"
    native, managed = data / "MonoBleedingEdge/x86_64", data / "Managed"
    native.mkdir(parents=True)
    theirs = next(player.glob(f"*_Data/MonoBleedingEdge/x86_64/{RUNTIME}"), None)
    if theirs:
        _link_all(native, theirs.parent.iterdir())
        classes, settings = theirs.parents[2] / "Managed", theirs.parents[1] / "etc"
    else:
        subprocess.run([harness.require("objcopy"), "--strip-all",
                        player / "lib/libmonoboehm-2.0.so.1", native / RUNTIME], check=True)
        classes, settings = player / "lib/mono/4.5", player / "etc"
    if not _is_assembly(classes / "mscorlib.dll"):
        stock = harness.boehm_mono().prefix  # whose classes nearly suit Unity's later runtimes
        classes, settings = stock / "lib/mono/4.5", stock / "etc"
    _link_all(managed, classes.glob("*.dll"))
    _link_all(data / "lib", classes.parents[1].glob("libmono-native.so"))
    (data / "MonoBleedingEdge/etc").symlink_to(settings)

    library = harness.compile_c("tests/unity/player.c", ["-O2", "-shared", "-fPIC"], ["-ldl"],
                                name="UnityPlayer.so")
    shutil.copy(library, folder)
    shutil.copy(harness.compile_c(
        "tests/unity/game.c", libraries=[f"-L{library.parent}", "-l:UnityPlayer.so",
                                         "-Wl,-rpath,$ORIGIN"], name="Game.x86_64"), folder)
    _write_compiler(folder / "bin/mcs", managed)
    return installed(folder)


def installed(folder):
    data = folder / "Game_Data"
    return Game(folder / "Game.x86_64", (data / "MonoBleedingEdge/x86_64" / RUNTIME).resolve(),
                data / "Managed", folder / "bin/mcs")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    install(*sys.argv[1:])
