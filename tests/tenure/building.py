"""Builds hosts as a user would: with a chosen compiler, and flags from pkg-config."""

import functools
import os
import shlex
import subprocess

import harness

BUILT = harness.build_dir() / "target-runtime"
LIBRARY = BUILT / ".libs/libtenure.so"
INCLUDES = [f"-I{harness.SOURCE_DIR}", f"-I{harness.SOURCE_DIR}/target-runtime/include"]


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    if done.returncode:
        raise AssertionError(f"{command} ended with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


@functools.cache
def release_of(compiler):
    return int(output_of(harness.require(compiler), "-dumpversion").split(".")[0])


@functools.cache
def flags_of(package, query="--cflags-only-other"):
    return shlex.split(output_of("pkg-config", query, package,
                                 env={**os.environ, "PKG_CONFIG_PATH": str(BUILT)}))


def documented_flags(compiler):
    if "clang" not in compiler:
        return flags_of("tenure")
    return flags_of("tenure-clang16" if release_of(compiler) <= 16 else "tenure-clang")


def link(compiler, *arguments, libraries=(LIBRARY,)):
    program = harness.scratch_dir() / "host"
    output_of(harness.require(compiler), "-D_GNU_SOURCE", "-pthread", *INCLUDES, *arguments, "-o",
              program, *libraries, f"-Wl,-rpath,{LIBRARY.parent}")
    return program
