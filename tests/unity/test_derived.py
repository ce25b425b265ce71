"""The layout that is derived for a stripped Mono, against debug information, and its failures."""

import os
import re
import subprocess
import unittest
import zlib

import harness
from hangs.common import wait_until_asleep
from harness.stripped import relabel
from mono.monotest import Case, counts
from snapshot import shops
from unity import common


def derive(program, *arguments):
    wait_until_asleep(program)
    return subprocess.check_output([harness.build_dir() / "tests/unity/derive", str(program.pid),
                                    *arguments], text=True)


class Truth(Case):
    def test_it_is_what_the_debug_information_says(self):
        # Earlier releases keep much elsewhere, and the derivation knows none of them.
        monos = [harness.boehm_mono(), *(each for each in harness.mono_runtimes()
                                         if each.version.startswith(("5.", "6.8.")))]
        for mono in monos:
            with self.subTest(mono.version), common.start(mono.program, "-O=-aot") as program:
                self.assertEqual(derive(program), "")

    def test_a_member_that_has_moved_is_found_or_given_up_but_never_believed(self):
        program = self.adopt(common.start(harness.boehm_mono().program))
        outcomes = derive(program, "spoil").split("== ")[1:]
        self.assertGreater(len(outcomes), 100)
        self.assertEqual([each for each in outcomes if re.search(r" is 0x\w+, not ", each)], [])
        self.assertGreater(sum(each.count("\n") == 1 for each in outcomes), 90)

    if not os.environ.get("STRESS"):
        del test_a_member_that_has_moved_is_found_or_given_up_but_never_believed


class Failures(Case):
    def start_without(self, *texts):
        """A game whose runtime lacks these exported names or messages."""
        game = common.new_stock_game()
        for text in texts:
            relabel(game.runtime, text, "x" * len(text))
        program = self.adopt(common.start(game.program))
        wait_until_asleep(program)
        contents = game.runtime.read_bytes()
        checksum = f"{len(contents)} bytes, CRC-32 {zlib.crc32(contents):08x}"
        identity = rf"build ID \w+|no build ID, {checksum}"
        return program, rf"{re.escape(str(game.runtime))} \(Mono 6\.12\.0\.\d+; ({identity})\)"

    def test_a_refusal_has_what_a_report_needs(self):
        program, build = self.start_without("mono_domain_get_id")
        self.assertRegex(harness.run(program.live, "histogram", status=3).stderr,
                         rf"{build} has no debug .* MonoDomain.domain_id could not .*\n.*report")

    def test_what_is_not_established_costs_only_its_answers(self):
        # The shape of the data makes up for the first.
        program, build = self.start_without("mono_class_get_namespace",
                                            "mono_jit_info_get_code_size")
        self.assertEqual(counts(program.query("histogram"))["Frames.Link"], 1)
        sampled = harness.run(program.live, "cpu", "--wall", "--seconds", "1", status=4)
        self.assertIn("managed stacks cannot", sampled.stderr)
        for target in program.live, shops.save(program.live, status=4):
            done = harness.run(target, "threads", status=4)
            self.assertIn("player", done.stdout)
            self.assertNotIn("Frames.Program", done.stdout)
            self.assertRegex(done.stderr, rf"(?s)managed stacks.*MonoJitInfo.code_size.*{build}")
            self.assertRegex(harness.run(target, "diagnose", status=4).stdout,
                             r"Could not be examined for\n.*deadlocks.*worked out")

    def test_locks_that_cannot_be_read_are_not_said_to_be_free(self):
        program, _ = self.start_without("mono_monitor_exit")
        done = harness.run(program.live, "locks", status=4)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, "locks cannot be read.*LockWord")

    def test_a_core_needs_the_class_library(self):
        game = common.new_stock_game()
        library = game.managed / "mscorlib.dll"
        contents = library.read_bytes()
        library.unlink()
        library.write_bytes(contents)
        program = self.adopt(common.start(game.program))
        core = program.kernel_core()
        self.only(harness.query(core, "threads")["threads"], name="player")
        library.unlink()
        self.assertRegex(harness.run(core, "summary", status=3).stderr,
                         r"Managed/mscorlib.dll is missing.*\n.*--sysroot")


class Il2cpp(unittest.TestCase):
    def test_it_is_refused_by_name(self):
        source = harness.scratch_dir() / "il2cpp.c"
        source.write_text("int il2cpp_init(void) { return 0; }\n")
        library = harness.compile_c(source, ["-shared", "-fPIC"], name="GameAssembly.so")
        with harness.Fixture("cat", env={"LD_PRELOAD": str(library)}) as program:
            self.assertEqual(program.ask("started"), "started")
            self.assertRegex(harness.run(program.live, "summary", status=3).stderr,
                             r"GameAssembly.so .*IL2CPP.*\n.*Mono scripting backend")


if __name__ == "__main__":
    harness.main()
