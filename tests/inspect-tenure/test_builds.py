"""One pinspect reads libtenure however it was built, and says why when it cannot."""

import subprocess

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

    def test_unoptimised_static_dwarf_4(self):
        flags = ["-O0", "-gdwarf-4"]
        self.check(harness.compile_tenure(SOURCE, [*flags, "-no-pie"], library_flags=flags))

    def test_optimised_shared_dwarf_4(self):
        self.check(harness.compile_tenure(SOURCE, library_flags=["-O2", "-gdwarf-4"], shared=True))

    def test_unoptimised_shared_dwarf_5(self):
        self.check(harness.compile_tenure(SOURCE, library_flags=["-O0", "-gdwarf-5"], shared=True))

    def test_optimised_static_dwarf_5_with_every_member_moved(self):
        self.check(harness.compile_tenure(
            SOURCE, library_flags=["-O2", "-gdwarf-5", "-DTENURE_LAYOUT_PADDING=24"]))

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
                        harness.build_dir() / "target-runtime/.libs/libtenure.a", library], check=True)
        program = harness.compile_c(SOURCE, ["-O0"], [library])
        message = harness.run(self.start(program=program).live, "pins", status=3).stderr
        self.assertIn("build libtenure with -g", message)

    def test_a_later_layout_is_refused(self):
        with harness.Fixture(harness.compile_tenure("tests/inspect-tenure/unready.c")) as host:
            self.assertEqual(host.read_line(), "no heap")
            self.assertIn("tenure_init", harness.run(host.live, "summary", status=3).stderr)
            self.assertEqual(host.ask(), "later version")
            message = harness.run(host.live, "summary", status=3).stderr
            self.assertIn("layout version 1000", message)
            self.assertIn("a later one", message)


if __name__ == "__main__":
    harness.main()
