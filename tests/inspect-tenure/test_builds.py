"""One pinspect reads libtenure however it was built, and says why when it cannot."""

import os
import subprocess
import tarfile
import unittest

import harness
from puppet import (LEFT, PINNED, RECORD_PROMOTIONS, RECORD_SITES, SOURCE, PuppetTest,
                    by_address, histogram, pick)


class Builds(PuppetTest):
    def check(self, program, *options):
        puppet = self.start(RECORD_PROMOTIONS | RECORD_SITES, program=program)
        target = [*options, puppet.live]
        puppet.do("report", "enter", "Main.run")
        puppet.rooted("Main.list", "chain", "Node", 1000)
        puppet.tenure_all()
        young, old = puppet.do("new", "Young"), puppet.do("fixed", "Owner")
        puppet.do("store", old + LEFT, young)
        puppet.do("handle", PINNED, old)
        large = puppet.do("new", "Byte[]", 20000)
        puppet.do("hold", "stack", "holder", large + 100)

        self.assertEqual(histogram(target), puppet.tally())
        self.assertEqual(histogram(target, "--live"), puppet.tally())
        pins = by_address(harness.query(target, "pins")["pins"])
        self.assertEqual(pins.keys(), {old, large})
        self.assertIn(("holder", "hold_on_stack"),
                      [pick(reason, "thread", "frame") for reason in pins[large]["reasons"]])
        self.assertEqual([(slot["field"], int(slot["target"], 16))
                          for card in harness.query(target, "cards")["cards"]
                          for holder in card["objects"] for slot in holder["young"]],
                         [("left", young)])
        self.assertEqual(harness.query(target, "why", hex(young))["paths"][0]["root"]["kind"],
                         "handle")
        self.assertEqual(harness.query(target, "verify")["faults"], [])
        self.assertIn("Main.run", harness.run(target, "sites").stdout)
        self.assertIn("Node", harness.run(target, "promotions").stdout)

    def test_optimised_and_shared(self):
        self.check(harness.compile_tenure(SOURCE, shared=True))

    def test_unoptimised_at_a_fixed_address_in_dwarf_4_with_every_member_moved(self):
        flags = ["-O0", "-gdwarf-4"]
        self.check(harness.compile_tenure(SOURCE, [*flags, "-no-pie"],
                                          library_flags=[*flags, "-DTENURE_LAYOUT_PADDING=24"]))

    if os.environ.get("STRESS"):

        def test_other_builds_of_the_library(self):
            for flags, shared in [(["-O2", "-gdwarf-4"], True), (["-O0", "-gdwarf-5"], True),
                                  (["-O2", "-gdwarf-5", "-DTENURE_LAYOUT_PADDING=24"], False)]:
                with self.subTest(flags):
                    self.check(harness.compile_tenure(SOURCE, library_flags=flags, shared=shared))

    def stripped(self, how):
        """A stripped copy of the program, and its debug file."""
        whole = harness.compile_tenure(SOURCE)
        program, debug_file = harness.scratch_dir() / "host", harness.scratch_dir() / "host.debug"
        subprocess.run([harness.require("objcopy"), "--only-keep-debug", whole, debug_file],
                       check=True)
        subprocess.run([harness.require("objcopy"), how, whole, program], check=True)
        return program, debug_file

    def test_without_debug_information_the_remedy_is_named_and_works(self):
        for how in ("--strip-debug", "--strip-all"):
            with self.subTest(how):
                program, debug_file = self.stripped(how)
                message = harness.run(self.start(program=program).live, "pins", status=3).stderr
                for expected in (str(program), "debug information", "-g", "--debug-file"):
                    self.assertIn(expected, message)
                self.check(program, "--debug-file", debug_file)

    def test_a_host_with_debug_information_and_a_library_without(self):
        library = harness.scratch_dir() / "libtenure.a"
        subprocess.run([harness.require("objcopy"), "--strip-debug",
                        harness.build_dir() / "target-runtime/.libs/libtenure.a", library],
                       check=True)
        program = harness.compile_c(SOURCE, ["-O0"], [library])
        message = harness.run(self.start(program=program).live, "pins", status=3).stderr
        self.assertIn("build libtenure with -g", message)

    def test_a_core_of_layout_version_1_still_opens(self):
        """layout-1.tar.xz holds puppet.c of release 1.0.0 and its core. Never make it anew."""
        folder = harness.scratch_dir()
        with tarfile.open(harness.SOURCE_DIR / "tests/inspect-tenure/layout-1.tar.xz") as archive:
            for name in ("puppet", "core"):
                (folder / name).write_bytes(archive.extractfile(name).read())
        core = ["--core", folder / "core", "--exe", folder / "puppet"]
        self.assertEqual(histogram(core, "--live"), {"Node": (100, 3200), "Owner": (1, 32),
                                                     "Young": (1, 32), "Byte[]": (1, 9016)})
        self.assertCountEqual([pin["class"] for pin in harness.query(core, "pins")["pins"]],
                              ["Owner", "Byte[]"])
        self.assertRegex(harness.run(core, "cards").stdout, "Owner +left .* Young")
        self.assertEqual(harness.query(core, "sites")["methods"][0]["name"], "Main.run")
        self.assertEqual(len(harness.query(core, "promotions")["promotions"]), 200)
        self.assertEqual(harness.query(core, "verify")["faults"], [])


class UnreadableState(unittest.TestCase):
    def test_each_problem_is_named(self):
        program = harness.compile_tenure("tests/inspect-tenure/vandal.c")
        for damage, command, status, message in [
                ("no-heap", "summary", 3, "tenure_init"),
                ("version", "summary", 3, "(?s)layout version 1000.*a later one"),
                ("block-size", "summary", 3, "block layout"),
                ("thread-loop", "pins", 4, "list of attached threads is broken"),
                ("stack-pointer", "pins", 4, "stack of thread .* was not scanned"),
                ("frame-count", "threads", 4, "reported frames"),
                ("block-count", "histogram", 4, "blocks has an impossible length"),
                ("block-table", "histogram", 4, "blocks cannot be read"),
                ("root-table", "roots", 4, "roots cannot be read"),
                ("root-size", "pins", 4, "too big to scan"),
                ("root-name", "roots", 4, "name at 0x1000"),
                ("card-table", "cards", 4, "card table cannot be read")]:
            with self.subTest(damage), harness.Fixture(program, damage) as host:
                host.read_line()
                self.assertRegex(harness.run(host.live, command, status=status).stderr, message)


if __name__ == "__main__":
    harness.main()
