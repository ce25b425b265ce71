"""What a user installs works. With $STRESS it is built from the tarball, whose source then goes."""

import functools
import os
import re
import shutil
import subprocess
import unittest

import harness

# Those of the make that runs us would reach the makes that we run.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "TESTS")}

# Linked beside the manual's example, to keep it from ending before it is inspected.
WAIT_AT_EXIT = """#include <stdio.h>
__attribute__((destructor)) static void wait_for_input(void) { fflush(stdout); getchar(); }
"""


def shell(command, directory, **env):
    done = subprocess.run(command, shell=True, cwd=directory, env={**ENVIRONMENT, **env}, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}"
    return done.stdout


@functools.cache
def tarball():
    # Under a name of its own, so that a tarball already in the build tree is left alone.
    name, directory = f"pinspect-test-{os.getpid()}", harness.scratch_dir()
    shell(f"make dist-gzip distdir={name} && mv {name}.tar.gz {directory}", harness.build_dir())
    return directory / f"{name}.tar.gz"


def install_from_the_tarball(root):
    source = harness.scratch_dir()
    shell(f"tar xf {tarball()} --strip-components=1", source)
    # Unoptimised, since only the packaging is under test.
    shell(f"./configure --prefix={root}/usr CFLAGS= && make -j2 install", source)
    shutil.rmtree(source)
    return root / "usr", ""


def install_this_build(root):
    shell(f"make install DESTDIR={root}", harness.build_dir())
    (program,) = root.glob("**/bin/pinspect")
    return program.parents[1], str(root)


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        install = install_from_the_tarball if os.environ.get("STRESS") else install_this_build
        cls.prefix, cls.sysroot = install(harness.scratch_dir())
        page = (harness.SOURCE_DIR / "docs/embedding-libtenure.md").read_text()
        cls.example = re.search(r"```c\n(.*?)```", page, re.DOTALL)[1]

    def pinspect(self, *arguments):
        return harness.query(*arguments, executable=self.prefix / "bin/pinspect", cwd="/")

    def test_installs_what_the_manual_names(self):
        for path in ("bin/pinspect", "include/tenure.h", "lib/libtenure.so", "lib/libtenure.a",
                     "lib/pkgconfig/tenure.pc", "share/man/man1/pinspect.1",
                     "share/man/man3/tenure.3", "share/bash-completion/completions/pinspect"):
            self.assertTrue((self.prefix / path).exists(), path)
        self.assertEqual(os.listdir(self.prefix / "bin"), ["pinspect"])

    def test_a_program_builds_with_pkg_config_and_is_inspected(self):
        for linking, libraries in ("", "--libs"), ("-static", "--libs --static"):
            with self.subTest(linking):
                directory = harness.scratch_dir()
                (directory / "cells.c").write_text(self.example)
                (directory / "wait.c").write_text(WAIT_AT_EXIT)
                shell(f"cc -O2 -Wall -Werror {linking} cells.c wait.c -o cells "
                      f"$(pkg-config --cflags {libraries} tenure)", directory,
                      PKG_CONFIG_PATH=str(self.prefix / "lib/pkgconfig"),
                      PKG_CONFIG_SYSROOT_DIR=self.sysroot)
                with harness.Fixture(directory / "cells",
                                     env={"LD_LIBRARY_PATH": str(self.prefix / "lib")}) as cells:
                    self.assertEqual(cells.read_line(), "10000 cells")
                    paths = self.pinspect(cells.live, "why", "Cell")["paths"]
                self.assertEqual(
                    sum(path["count"] for path in paths if path["root"]["name"] == "list"), 10000)

    def test_inspects_mono(self):
        program = harness.compile_csharp("tests/snapshot/Shop.cs")
        with harness.Fixture(harness.mono_runtimes()[0].program, program) as shop:
            self.assertEqual((shop.read_line(), shop.ask("buffers 7")), ("ok", "ok"))
            pins = self.pinspect(shop.live, "pins")["pins"]
        self.assertEqual(sum(pin["class"] == "System.SByte[]" for pin in pins), 7)

    if (harness.SOURCE_DIR / ".git").exists():

        def test_the_tarball_has_every_file_of_a_clone_but_the_hidden_ones(self):
            tracked = shell("git ls-files", harness.SOURCE_DIR).splitlines()
            listing = shell(f"tar tf {tarball()}", harness.SOURCE_DIR).splitlines()
            packed = {path.partition("/")[2] for path in listing}
            self.assertEqual([path for path in tracked
                              if path not in packed and not re.search(r"(^|/)\.", path)], [])


if __name__ == "__main__":
    harness.main()
