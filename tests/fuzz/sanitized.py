"""The programs that make builds under ASan and UBSan, and real cores to feed them."""

import functools

import harness
from access.residents import RESIDENTS, on_boehm

PROGRAMS = {**RESIDENTS, "boehm": on_boehm}
MEMORY_LIMIT_MB = 1500
SANITIZER_STATUS = 99
ENVIRONMENT = {
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:hard_rss_limit_mb={MEMORY_LIMIT_MB}:"
                    f"max_allocation_size_mb={MEMORY_LIMIT_MB}:quarantine_size_mb=64",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
}
# Reuses freed memory soon, and records little of each allocation's stack. Run a failing input
# again without it to see where the memory came from.
QUICK_ENVIRONMENT = {
    "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":quarantine_size_mb=4:malloc_context_size=2:"
                    "allocator_release_to_os_interval_ms=-1",
}


def program(name):
    path = harness.build_dir() / "tests/fuzz/sanitized-build" / name
    if not path.exists():
        harness.unavailable("clang with libFuzzer is not installed")
    return path


def evidence_dir():
    """Where inputs that caused a failure are kept."""
    path = harness.build_dir() / "tests/fuzz/sanitized-build/failures"
    path.mkdir(exist_ok=True)
    return path


@functools.cache
def real_core(collector):
    return PROGRAMS[collector]().kernel_core()[1]


@functools.cache
def tiny_core(collector):
    """One of everything and little more, because each input walks all of it."""
    return PROGRAMS[collector]("tiny", env={"MONO_GC_PARAMS": "nursery-size=64k"}).kernel_core()[1]
