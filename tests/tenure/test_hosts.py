"""Small hosts, built and run in the ways that have broken conservative collectors."""

import re
import resource
import unittest

import harness
from building import LIBRARY, documented_flags, link, output_of

HOSTS = harness.SOURCE_DIR / "tests/tenure/hosts"
MIB = 1 << 20


def build(compiler, source, *flags, **options):
    return link(compiler, HOSTS / source, "-Wall", "-Werror", *flags, *documented_flags(compiler),
                **options)


class Compilers(unittest.TestCase):
    def test_loops_keep_their_arrays_when_built_as_documented(self):
        for compiler in "gcc", "clang":
            with self.subTest(compiler):
                self.assertEqual(output_of(build(compiler, "loops.c", "-O2")), "")

    def test_the_library_works_when_a_distribution_asks_for_lto(self):
        tree = harness.scratch_dir()
        output_of(harness.SOURCE_DIR / "configure", "CFLAGS=-O1 -flto", "--disable-static",
                  cwd=tree)
        output_of("make", "-j2", "target-runtime/libtenure.la", cwd=tree)
        built = tree / "target-runtime/.libs"
        program = build("gcc", "loops.c", "-O2",
                        libraries=(built / "libtenure.so", f"-Wl,-rpath,{built}"))
        self.assertEqual(output_of(program), "")

    def test_one_file_fixes_the_width_of_references_for_all(self):
        files = {bits: harness.scratch_dir() / "fixed.c" for bits in (32, 64)}
        for bits, path in files.items():
            path.write_text(f"#define TENURE_REFERENCE_BITS {bits}\n#include <tenure.h>\n")
        for library in LIBRARY, LIBRARY.with_suffix(".a"):
            for widths, printed in ((), "^8"), ((32,), "^4"), ((32, 64), "others as 64"):
                with self.subTest(library=library.name, widths=widths):
                    program = build("gcc", "width.c", "-O1", "-flto", *map(files.get, widths),
                                    libraries=[library])
                    self.assertRegex(output_of(program), printed)

    def test_locals_on_a_fake_stack_hold_their_objects_and_nothing_leaks(self):
        options = {"ASAN_OPTIONS": "detect_stack_use_after_return=1:detect_leaks=1"}
        for compiler in "gcc", "clang":
            with self.subTest(compiler):
                program = build(compiler, "locals.c", "-O1", "-fsanitize=address")
                self.assertEqual(output_of(program, env=options), "fibers: yes\n")

    def test_locals_on_a_safestack_hold_their_objects(self):
        program = build("clang", "locals.c", "-O1", "-fsanitize=safe-stack")
        self.assertIn("cannot be scanned under SafeStack", output_of(program))

    def test_exceptions_pass_through(self):
        self.assertEqual(output_of(build("clang++", "exceptions.cc", "-O1")), "")


class Loading(unittest.TestCase):
    def test_the_library_can_be_loaded_again_and_again(self):
        program = build("gcc", "reload.c", "-O1", libraries=["-ldl"])
        self.assertEqual(output_of(program, LIBRARY), "")


class Limits(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = build("gcc", "exhaust.c", "-O2")

    def exhaust(self, limit, size, *arguments):
        printed = output_of(self.program, *arguments,
                            preexec_fn=lambda: resource.setrlimit(limit, (size, size)))
        self.assertLess(int(re.search(r"(\d+) major", printed)[1]), 30)
        return printed

    def test_a_limit_on_data_is_named(self):
        self.assertIn("set by two thirds of RLIMIT_DATA (ulimit -d)",
                      self.exhaust(resource.RLIMIT_DATA, 100 * MIB, "list"))

    def test_a_limit_on_address_space_is_named(self):
        self.assertIn("ulimit -v", self.exhaust(resource.RLIMIT_AS, 250 * MIB, "list"))

    def test_collections_finish_after_the_host_has_taken_all_memory(self):
        for shape in "list", "wide":
            with self.subTest(shape):
                self.assertIn("the system gives no more",
                              self.exhaust(resource.RLIMIT_DATA, 220 * MIB, shape, "hog"))

    def test_a_collection_needs_no_memory_for_what_it_keeps_in_place(self):
        program = build("gcc", "starved.c", "-O2")
        for how in "pinned", "held":
            with self.subTest(how):
                self.assertEqual(output_of("prlimit", f"--data={200 * MIB}", program, how), "")

    def test_pinspect_says_when_not_all_pins_were_listed(self):
        program = build("gcc", "starved.c", "-O2")
        with harness.Fixture("prlimit", f"--data={200 * MIB}", program, "pinned", "wait") as host:
            host.read_line()
            self.assertIn("no memory to list all that it pinned",
                          harness.run(host.live, "pins", "--last", status=4).stderr)
            self.assertGreaterEqual(harness.query(host.live, "pins")["young"], 100000)
            self.assertEqual(harness.query(host.live, "verify")["faults"], [])

    def test_the_finalizer_thread_waits_for_memory(self):
        self.assertEqual(output_of(build("gcc", "late_finalizer.c", "-O2")), "")


if __name__ == "__main__":
    harness.main()
