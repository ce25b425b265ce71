"""The Mono program that the tests of sql and export share."""

import harness
from mono.monotest import Program


def start_ledger():
    assembly = harness.compile_csharp(["tests/sql/Ledger.cs", "tests/mono/Driver.cs"], ["-unsafe"])
    return Program(harness.mono_runtimes()[0].program, assembly)
