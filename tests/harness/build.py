"""Compiling fixtures. Products are cached in the build tree, by command and by content."""

import functools
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from .runner import require, scratch_dir, unavailable

SOURCE_DIR = Path(__file__).absolute().parents[2]
_RUNTIME_DIR = SOURCE_DIR / "target-runtime"


def build_dir():
    return Path(os.environ.get("BUILD_DIR") or SOURCE_DIR).absolute()


def _paths(sources):
    listed = sources if isinstance(sources, (list, tuple)) else [sources]
    return [SOURCE_DIR / source for source in listed]


def _cached(name, command, inputs):
    """Runs `command` in an empty directory, where it must make `name`, unless that was done."""
    command = [str(word) for word in command]
    digest = hashlib.sha256(repr(command).encode())
    for path in inputs:
        digest.update(path.read_bytes())
    home = build_dir() / "tests" / "fixture-cache" / digest.hexdigest()[:16]
    if not home.exists():
        home.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=home.parent))
        try:
            done = subprocess.run(command, cwd=draft, capture_output=True, text=True)
            if done.returncode:
                raise AssertionError(f"{shlex.join(command)}\n{done.stdout}{done.stderr}")
            draft.chmod(0o755)
            draft.rename(home)
        except OSError:
            if not home.exists():  # otherwise a test running beside us made it first
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return home / name


def compile_c(sources, flags=("-O2",), libraries=(), name=None):
    """Builds a program from one source or a list, named from the top of the tree."""
    sources = _paths(sources)
    name = name or sources[0].stem
    folders = {source.parent for source in sources} | {_RUNTIME_DIR / "include"}
    headers = sorted(header for folder in folders for header in folder.glob("*.h"))
    command = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", "-D_GNU_SOURCE", "-g",
               "-pthread", f"-I{SOURCE_DIR}", f"-I{_RUNTIME_DIR}/include", *flags, "-o", name,
               *sources, *libraries]
    return _cached(name, command, sources + headers)


def compile_tenure(sources, flags=("-O2",), libraries=(), library_flags=None, shared=False):
    """As compile_c, linked with libtenure: make's own, or one built with `library_flags`."""
    if library_flags is None:
        built = build_dir() / "target-runtime" / ".libs"
        library = built / ("libtenure.so" if shared else "libtenure.a")
    else:
        linking = ["-shared", "-fPIC"] if shared else ["-r", "-nostdlib"]
        library = compile_c(sorted(_RUNTIME_DIR.glob("src/**/*.c")), [*library_flags, *linking],
                            name="libtenure.so" if shared else "libtenure.o")
    # The digest makes the command, and so the cache's key, follow the library's contents.
    stamp = f"-DLIBRARY_DIGEST={hashlib.sha256(library.read_bytes()).hexdigest()}"
    protection = shlex.split(os.environ.get("TENURE_CPPFLAGS", ""))
    return compile_c(sources, [*protection, *flags, stamp],
                     [library, f"-Wl,-rpath,{library.parent}", *libraries])


def compile_csharp(sources, flags=(), name=None):
    """Builds an assembly that runs on every Mono in mono_runtimes()."""
    sources = _paths(sources)
    name = name or sources[0].stem + ".exe"
    return _cached(name, [require("mcs"), *flags, f"-out:{name}", *sources], sources)


def compile_with_roslyn(source, *flags):
    """Builds an assembly in a folder of its own, with the compiler that Mono 6.12 comes with."""
    for mono in mono_runtimes():
        compiler = mono.prefix / "lib/mono/4.5/csc.exe"
        if mono.version.startswith("6.12") and compiler.exists():
            program = scratch_dir() / f"{Path(source).stem}.exe"
            subprocess.run([mono.program, compiler.resolve(), *flags, f"-out:{program}",
                            SOURCE_DIR / source], check=True, stdout=subprocess.DEVNULL)
            return program
    return unavailable("no Mono in $MONO_PREFIXES has csc")


class Mono(NamedTuple):
    version: str  # "6.8.0.105"
    program: Path
    prefix: Path


@functools.cache
def mono_runtimes():
    """The system's Mono, then one for each prefix in $MONO_PREFIXES."""
    prefixes = filter(None, os.environ.get("MONO_PREFIXES", "").split(":"))
    programs = [Path(require("mono-sgen")), *(Path(each, "bin", "mono-sgen") for each in prefixes)]
    return [Mono(subprocess.check_output([program, "--version"], text=True).split()[4], program,
                 program.parents[1]) for program in programs]


def boehm_mono():
    """Mono 6.12 on Boehm. Earlier releases have a much older collector."""
    for mono in mono_runtimes():
        program = mono.program.with_name("mono-boehm")
        if mono.version.startswith("6.12") and program.exists() and platform.machine() == "x86_64":
            return mono._replace(program=program)
    return unavailable("$MONO_PREFIXES names no Mono 6.12 with mono-boehm")
