"""Whether optimisers hide pointers from the collector, tried on the shapes of shapes/generate.py.

$SHAPES asks for so many more of them, from $FIRST_SHAPE on. $GCC and $CLANG name other compilers.
"""

import functools
import os
import subprocess
import unittest

import harness
from building import INCLUDES, LIBRARY, flags_of, link, output_of, release_of
from shapes import generate

GCC, CLANG = os.environ.get("GCC", "gcc"), os.environ.get("CLANG", "clang")
LEVELS = {GCC: ["-Og", "-O1", "-Os", "-O2", "-O3", "-O3 -funroll-loops", "-O2 -flto"],
          CLANG: ["-O1", "-Os", "-Oz", "-O2", "-O3", "-O2 -flto"]}

# Each of these loses an array if the one pass is left on, under gcc 12 or clang 14 at -O2.
KNOWN = {
    "ivopts": [54, 57, 59],
    "tree-slsr": [107, 243, 556],
    "tree-ter": [113, 212, 273],
    "schedule-insns2": [430, 496, 532],
    "loop strength reduction": [739, 980],
    "loop idioms": [1631],
    "SelectionDAG": [253, 540, 595],
    "InstCombine": [69, 676, 684],
}
FIRST = int(os.environ.get("FIRST_SHAPE", 0))
SEEDS = sorted({*range(FIRST, FIRST + int(os.environ.get("SHAPES", 30))),
                *(seed for seeds in KNOWN.values() for seed in seeds)})
SHAPES_PER_FILE = 500


@functools.cache
def runner():
    path = harness.scratch_dir() / "run.o"
    output_of(harness.require("gcc"), "-D_GNU_SOURCE", "-DTENURE_ACCESSORS_ONLY", "-O2", *INCLUDES,
              "-c", harness.SOURCE_DIR / "tests/tenure/shapes/run.c", "-o", path)
    return path


@functools.cache
def source_of(seeds, accessors):
    path = harness.scratch_dir() / "shapes.c"
    path.write_text(generate.source(seeds, accessors))
    return path


def losers(compiler, *flags, seeds=SEEDS, accessors=False):
    """The seeds of the shapes that lose an array."""
    found = []
    for start in range(0, len(seeds), SHAPES_PER_FILE):
        batch = tuple(seeds[start:start + SHAPES_PER_FILE])
        program = link(compiler, "-w", *flags, source_of(batch, accessors), runner())
        found += [batch[int(line)] for line in output_of(program).split()]
    return found


class Shapes(unittest.TestCase):
    def check(self, compiler, *flags, levels=None, **options):
        for level in levels or LEVELS[compiler]:
            with self.subTest(compiler=compiler, level=level):
                self.assertEqual(losers(compiler, *level.split(), *flags, **options), [])

    def test_arrays_are_lost_without_protection(self):
        for compiler in GCC, CLANG:
            with self.subTest(compiler):
                known = sum(KNOWN.values(), [])
                self.assertTrue(losers(compiler, "-O2", "-DTENURE_ACCESSORS_ONLY", seeds=known))

    def test_gcc_with_its_flags_alone(self):
        self.check(GCC, "-DTENURE_NO_PRAGMA", *flags_of("tenure"))

    def test_gcc_with_the_header_alone(self):
        flags = flags_of("tenure") if release_of(GCC) < 12 else []
        self.check(GCC, *flags, levels=["-O2", "-O3 -flto"])

    def test_clang_with_the_fastest_flags_that_it_has(self):
        if release_of(CLANG) > 16:
            self.check(CLANG, *flags_of("tenure-clang"))
        else:
            lto_flags = flags_of("tenure-clang16", "--variable=lto_flags")
            self.check(CLANG, *flags_of("tenure-clang16"), levels=LEVELS[CLANG][:-1])
            self.check(CLANG, *flags_of("tenure-clang16"), *lto_flags, levels=["-O2 -flto"])

    def test_clang_with_the_flags_for_any_release(self):
        self.check(CLANG, *flags_of("tenure-clang"),
                   levels=["-Oz", "-O3", "-O2 -flto", "-O2 -flto -Wl,-plugin-opt=-disable-lsr"])

    def test_accessors_need_no_flags(self):
        for compiler in GCC, CLANG:
            self.check(compiler, "-DTENURE_ACCESSORS_ONLY", accessors=True,
                       levels=["-Os", "-O2", "-O3 -flto"])


class Refusals(unittest.TestCase):
    def build(self, compiler, *flags):
        return subprocess.run(
            [harness.require(compiler), "-Wall", "-Werror", *INCLUDES, *flags,
             harness.SOURCE_DIR / "tests/tenure/hosts/loops.c", LIBRARY, "-D_GNU_SOURCE", "-o",
             harness.scratch_dir() / "host"], capture_output=True, text=True)

    def test_an_optimised_build_without_protection_fails_with_the_remedy(self):
        cases = [(CLANG, ["-O1"], "--cflags tenure-clang`"),
                 (CLANG, ["-O2", *flags_of("tenure")], "--cflags tenure-clang`"),
                 (GCC, ["-O2", "-DTENURE_NO_PRAGMA", "-fno-ivopts"], "--cflags tenure`")]
        if release_of(CLANG) <= 16:
            cases += [(CLANG, ["-O2", lto, *flags_of("tenure-clang16")], "--variable=lto_flags")
                      for lto in ("-flto", "-flto=thin")]
        for compiler, flags, remedy in cases:
            with self.subTest(compiler=compiler, flags=flags):
                done = self.build(compiler, *flags)
                self.assertNotEqual(done.returncode, 0)
                self.assertIn(remedy, done.stderr)

    def test_an_unoptimised_build_needs_nothing(self):
        for compiler, *flags in [GCC, "-DTENURE_NO_PRAGMA"], [CLANG], [CLANG, *flags_of("tenure")]:
            done = self.build(compiler, *flags)
            self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_clang_is_told_when_it_loses_its_optimisation(self):
        done = self.build(CLANG, "-O2", *flags_of("tenure-clang"))
        self.assertEqual(done.returncode, 0)
        self.assertIn("turned optimisation off", done.stderr)


if __name__ == "__main__":
    harness.main()
