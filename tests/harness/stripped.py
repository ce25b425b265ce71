"""Monos with no debug information."""

import platform
import re
import subprocess
import unittest
from pathlib import Path

from .build import Mono, mono_runtimes
from .runner import require, scratch_dir, unavailable

GDB_FOLDER = "debug-for-gdb"


def has_table(mono):
    """Whether pinspect reads this runtime when it is stripped."""
    return platform.machine() == "x86_64" and mono.version.startswith(("6.8.0.", "6.12.0."))


def mono_without_table():
    for mono in reversed(mono_runtimes()):
        if not has_table(mono):
            return mono
    return unavailable("$MONO_PREFIXES names no Mono older than 6.8")


def debug_file_of(path):
    """Debian's separate file, in the tree that has `path`, or else the file itself."""
    root, _, rest = str(path.resolve()).rpartition("/usr/")
    separate = Path(f"{root}/usr/lib/debug/usr/{rest}")
    return separate if separate.exists() else path


def _strip(path, copy, prefix):
    """Makes a copy with no symbols. Its debug link leads to the original's only for the tests' gdb,
    but lets --debug-file match a runtime that has no build ID."""
    objcopy = require("objcopy")
    subprocess.run([objcopy, "--strip-all", "-R", ".gnu_debuglink", path, copy], check=True)
    link = Path(f"{prefix}/{GDB_FOLDER}{copy}.for-gdb")
    link.parent.mkdir(parents=True)
    link.symlink_to(debug_file_of(path))
    subprocess.run([objcopy, f"--add-gnu-debuglink={link}", copy], check=True)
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
    program = _strip(mono.program, prefix / "bin/mono-sgen", prefix)
    (prefix / "bin/mono").symlink_to(program.name)
    library = _strip(mono.prefix / "lib/libmonosgen-2.0.so.1",
                     prefix / "lib/libmonosgen-2.0.so.1", prefix)
    (prefix / "lib/libmonosgen-2.0.so").symlink_to(library.name)
    report = mono.prefix / "bin/mprof-report"
    (prefix / "bin" / report.name).symlink_to(report if report.exists() else require(report.name))
    for entry in (mono.prefix / "lib").iterdir():
        if not entry.name.startswith("libmonosgen"):
            (prefix / "lib" / entry.name).symlink_to(entry)
    return Mono(mono.version, program, prefix)


def require_symbols(mono):
    """The file that has the runtime's symbols. Only Debian 13's packages come with none."""
    link = Path(f"{mono.prefix}/{GDB_FOLDER}{mono.program}.for-gdb")
    if not link.exists():
        return debug_file_of(mono.program)
    if b".debug_info" not in subprocess.check_output([require("objdump"), "-h", link]):
        raise unittest.SkipTest(f"there is no debug file for Mono {mono.version}")
    return link


def function_name(mono, frame_name):
    """The function that a frame like mono-sgen+0x35f6b is in. Other names stay as they are."""
    offset = re.fullmatch(r"mono-sgen\+(0x\w+)", frame_name)
    if not offset:
        return frame_name
    lines = subprocess.check_output(
        [require("addr2line"), "-fie", require_symbols(mono), offset[1]], text=True).splitlines()
    return lines[-2]  # each inlined call adds a name and a place before these
