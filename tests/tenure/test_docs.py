"""tenure(3) against the header, and the embedding page's program against the library."""

import re
import subprocess
import unittest

import harness

MANUAL = harness.SOURCE_DIR / "man/tenure.3"
HEADER = (harness.SOURCE_DIR / "target-runtime/include/tenure.h").read_text()


def declared(prefix):
    return set(re.findall(rf"^{prefix} [^(;]*\b(tenure_\w+)[(;]", HEADER, re.MULTILINE))


class Docs(unittest.TestCase):
    def test_the_manual_covers_the_interface(self):
        internal = re.compile(r".*_(sized|slow|publish|is_marked|remember|dirty_strip|state)$")
        functions = {name for name in declared("TENURE_(?:API|INLINE)") if not internal.match(name)}
        documented = set(re.findall(r"^\.Fn (tenure_\w+)", MANUAL.read_text(), re.MULTILINE))
        self.assertEqual(documented, functions)

    def test_the_header_gives_the_version_of_the_release(self):
        version = re.search(r"AC_INIT\(.*\[(.*)\]\)",
                            (harness.SOURCE_DIR / "configure.ac").read_text())[1]
        self.assertIn(f'#define TENURE_VERSION "{version}"', HEADER)

    def test_the_manual_is_well_formed(self):
        lint = subprocess.run([harness.require("mandoc"), "-Tlint", "-Wwarning", MANUAL],
                              capture_output=True, text=True)
        self.assertEqual((lint.returncode, lint.stdout), (0, ""))

    def test_the_library_exports_only_its_interface(self):
        library = harness.build_dir() / "target-runtime/.libs/libtenure.so"
        symbols = subprocess.check_output([harness.require("nm"), "-Dj", "--defined-only", library],
                                          text=True)
        for_readers = {"tenure_heap", "tenure_pin_queue_ready"}
        self.assertEqual(set(symbols.split()), declared("TENURE_API") | for_readers)

    def test_the_example_prints_what_the_page_says(self):
        page = (harness.SOURCE_DIR / "docs/embedding-libtenure.md").read_text()
        source = harness.scratch_dir() / "cells.c"
        source.write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
        program = harness.compile_tenure(source, ("-O2", "-Wall", "-Wextra", "-Werror"))
        printed = subprocess.check_output([program], text=True).strip()
        self.assertIn(f"It prints `{printed}`", page)


if __name__ == "__main__":
    harness.main()
