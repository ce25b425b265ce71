"""Runs each libFuzzer target: briefly, or for minutes under `make stress`."""

import gzip
import os
import random
import re
import struct
import subprocess
import unittest

import harness
from access import elf_core
from access.common import PAGE, rounds, subject_program, tool
from fuzz import sanitized
from lines.common import with_mcs, with_roslyn
from snapshot import note, shops


def sample_notes():
    files = struct.pack("<8Q", 2, PAGE, PAGE, 2 * PAGE, 0, 2 * PAGE, 3 * PAGE, 1) + b"/0\0/0\0"
    return b"".join(elf_core.note("CORE", *each) for each in (
        (elf_core.NT_PRSTATUS, bytes(336)), (2, bytes(512)), (3, bytes(136)),
        (6, struct.pack("<4Q", 9, PAGE, 33, 4 * PAGE)), (elf_core.NT_FILE, files)))


def sample_core():
    start = subject_program().read_bytes()[:1024]
    return elf_core.build([(PAGE, start), (4 * PAGE, start)], sample_notes())


# How many inputs each question of analyse.h gets under `make stress`: over a million in all. A
# question that reads more of the heap is slower, by up to a hundred times, and gets fewer.
HEAP_INPUTS = {
    "libtenure": {"everything": 50_000, "census": 200_000, "fields": 150_000, "pins": 150_000,
                  "roots": 150_000, "cards": 30_000, "spaces": 100_000, "native": 20_000},
    "mono": {"everything": 3_000, "census": 40_000, "fields": 5_000, "pins": 7_000,
             "roots": 7_000, "cards": 10_000, "spaces": 100_000, "native": 3_000},
    "boehm": {"everything": 3_000, "census": 40_000, "fields": 5_000, "roots": 7_000,
              "spaces": 40_000},
}


class Fuzzers(unittest.TestCase):
    def run_fuzzer(self, name, samples, flags, env=None, label=""):
        corpus = harness.scratch_dir()
        for number, sample in enumerate(samples):
            (corpus / str(number)).write_bytes(sample)
        done = subprocess.run(
            [sanitized.program(name), f"-seed={harness.seed()}", *flags, "-timeout=20",
             f"-rss_limit_mb={sanitized.MEMORY_LIMIT_MB}",
             f"-artifact_prefix={sanitized.evidence_dir()}/{name}-{label}", corpus],
            cwd=corpus, env={**os.environ, **sanitized.ENVIRONMENT, **(env or {})},
            capture_output=True, text=True, errors="replace")
        report = re.sub(r"(?m)^(#\d+\t|\tNEW_FUNC).*\n", "", done.stderr)
        self.assertEqual(done.returncode, 0, f"{env}\n{report[:8000]}")
        print(name, label.strip("-"), re.search(r"Done \d+ runs.*", report)[0], flush=True)

    def fuzz(self, name, samples, runs, env=None):
        self.run_fuzzer(name, samples,
                        [f"-runs={rounds(runs, -1)}", f"-max_total_time={rounds(1, 15)}"], env)

    def test_core(self):
        plain = harness.scratch_dir() / "core"
        plain.write_bytes(sample_core())
        tool("zstd", plain)
        self.fuzz("fuzz_core", [sample_core(), gzip.compress(sample_core()),
                                plain.with_suffix(".zst").read_bytes()], 3000)

    def test_notes(self):
        self.fuzz("fuzz_notes",
                  [sample_notes(), sample_core(), subject_program().read_bytes()[:1024]],
                  50000)

    def test_symbols(self):
        samples = [with_mcs("Dies").with_suffix(".exe.mdb"),
                   with_roslyn("Dies", "-debug:portable").with_suffix(".pdb")]
        self.fuzz("fuzz_symbols", [path.read_bytes() for path in samples], 50000)

    def test_expression(self):
        self.fuzz("fuzz_expression", [b"count(Shop.*) <= 1000", b"bytes(A<B,C>[]) < 64M",
                                      b"retained(*)>=1.5G", b"cards == 0"], 50000)

    def fuzz_heap(self, collector):
        chance = random.Random(harness.seed())
        samples = [chance.randbytes(8 * count) for count in (1, 4, 16, 64, 64)]
        for question, inputs in HEAP_INPUTS[collector].items():
            env = {**sanitized.QUICK_ENVIRONMENT, "FUZZ_QUESTION": question,
                   "FUZZ_CORE": str(sanitized.tiny_core(collector))}
            with self.subTest(question):
                self.run_fuzzer("fuzz_heap", samples,
                                [f"-runs={rounds(inputs // 100, inputs)}", "-entropic=0",
                                 f"-max_total_time={rounds(1, 0)}"], env,
                                f"{collector}-{question}-")

    def test_libtenure_heap(self):
        self.fuzz_heap("libtenure")

    def test_mono_heap(self):
        self.fuzz_heap("mono")

    def test_boehm_heap(self):
        self.fuzz_heap("boehm")

    def test_collections_and_expressions(self):
        chance = random.Random(harness.seed())
        path = harness.scratch_dir() / "snapshot"
        path.write_bytes(gzip.decompress((note.FOLDER / "version-2-values.gz").read_bytes()))
        env = {**sanitized.QUICK_ENVIRONMENT, "FUZZ_CORE": str(path)}
        damage = [bytes([count]) + chance.randbytes(8 * count) for count in (1, 4, 16, 31, 31)]
        self.fuzz("fuzz_values", damage, 150, env)
        self.fuzz("fuzz_values",
                  [b"\0" + each for each in (
                      b'Shop.Api.carts["ann"].Lines[0].Shipped.Value', b"Others.grid[1,2]",
                      rb'Others.odd["a]b \"c\"\u000a"]', b"Cache`1<Shop.Cart>.hits", b"$1.x",
                      b"Plugin.loads@2", b"Collections.all[Queue].Count", b"0x7f00 .Target")],
                  5000, env)

    def fuzz_snapshot(self, data, runs):
        path = harness.scratch_dir() / "snapshot"
        path.write_bytes(data)
        self.fuzz("fuzz_snapshot", [note.Snapshot(data).contents()], runs, {"FUZZ_CORE": str(path)})

    def test_libtenure_snapshot(self):
        self.fuzz_snapshot(note.version_1(), 3000)

    def test_mono_snapshot(self):
        self.fuzz_snapshot(shops.save(["--core", sanitized.tiny_core("mono")])[1].read_bytes(), 300)

    def test_boehm_snapshot(self):
        self.fuzz_snapshot(gzip.decompress((note.FOLDER / "version-4.gz").read_bytes()), 300)


if __name__ == "__main__":
    harness.main()
