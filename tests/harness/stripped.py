"""Monos with no debug information."""

import platform
import subprocess
from pathlib import Path

from .build import Mono, mono_runtimes
from .runner import require, scratch_dir, unavailable


def has_table(mono):
    """Whether pinspect reads this runtime when it is stripped."""
    return platform.machine() == "x86_64" and mono.version.startswith(("6.8.0.", "6.12.0."))


def mono_without_table():
    for mono in reversed(mono_runtimes()):
        if not has_table(mono):
            return mono
    return unavailable("$MONO_PREFIXES names no Mono older than 6.8")


def debug_file_of(path):
    """Debian's separate file, or else the file itself."""
    separate = Path(f"/usr/lib/debug{path.resolve()}")
    return separate if separate.exists() else path


def strip(path, copy):
    """Makes a copy with no symbols and no link to a debug file."""
    subprocess.run([require("objcopy"), "--strip-all", "-R", ".gnu_debuglink", path, copy],
                   check=True)
    return copy


def relabel(path, old, new):
    """Replaces a whole string in a file by one that is no longer."""
    contents, wanted = path.read_bytes(), old.encode() + b"\0"
    assert wanted in contents and len(new) <= len(old), (old, new)
    path.write_bytes(contents.replace(wanted, new.encode().ljust(len(wanted), b"\0")))


def stripped_mono(mono):
    """An installation like `mono`, in which the program and the library are stripped."""
    prefix = scratch_dir()
    prefix.chmod(0o755)
    for folder in "bin", "lib":
        (prefix / folder).mkdir()
    (prefix / "etc").symlink_to((mono.prefix.parent if mono.prefix.name == "usr" else mono.prefix)
                                / "etc")
    program = strip(mono.program, prefix / "bin/mono-sgen")
    (prefix / "bin/mono").symlink_to(program.name)
    library = strip(mono.prefix / "lib/libmonosgen-2.0.so.1", prefix / "lib/libmonosgen-2.0.so.1")
    (prefix / "lib/libmonosgen-2.0.so").symlink_to(library.name)
    for entry in [*(mono.prefix / "lib").iterdir(), *(mono.prefix / "bin").glob("mprof-*")]:
        link = prefix / entry.parent.name / entry.name
        if not entry.name.startswith("libmonosgen"):
            link.symlink_to(entry)
    return Mono(mono.version, program, prefix)
