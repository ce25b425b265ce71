"""Has a fixture do something between pinspect's pause and the reads that follow it."""

import harness


def interlude(fixture, line, reads=0):
    """Options for harness.run(): sends `line` after that many reads, and awaits the reply."""
    library = harness.compile_c("tests/access/interlude.c", ["-O1", "-shared", "-fPIC"])
    pipes = fixture.process.stdin.fileno(), fixture.process.stdout.fileno()
    return {"pass_fds": pipes,
            "env": {"LD_PRELOAD": str(library), "INTERLUDE": f"{reads} {pipes[0]} {pipes[1]} {line}"}}
