"""The files and lines of frames, held to those that `mono --debug` prints."""

import platform
import re
import shutil
import subprocess
import unittest

import harness
from harness import stripped
from lines.common import FOLDER, Program, marked, with_mcs, with_roslyn
from mono.monotest import Case, on_every_mono, on_one_mono, since
from snapshot import shops

SOURCE = str(FOLDER / "Lines.cs")
WINDOWS_PDB = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + bytes(480)


def lines_of(frames):
    return [frame["line"] for frame in frames if frame["file"] == SOURCE]


def own_frames(thread):
    return [frame for frame in thread["frames"] if re.match(r"Lines\.|Shelf<", frame["name"])]


@on_every_mono
class Lines(Case):
    @classmethod
    def setUpClass(cls):
        cls.assembly = with_mcs("Lines", "-optimize")
        cls.truth = cls.lines_under_debug(cls.assembly)
        cls.program = Program(cls.mono.program, cls.assembly)
        cls.addClassCleanup(cls.program.close)

    @classmethod
    def lines_under_debug(cls, assembly):
        with Program(cls.mono.program, "--debug", assembly) as program:
            traces = {trace.partition("|")[0]: re.findall(r"Lines\.cs:(\d+)", trace)
                      for trace in program.printed}
        # Mono moves a throw to the method's end, and then gives it the method's last line.
        return {name: [marked("Lines.cs")["throw"], *map(int, lines[1:])]
                for name, lines in traces.items()}

    def run_copy(self, assembly=None, *options, env=None):
        assembly = assembly or with_mcs("Lines", "-optimize")
        return self.adopt(Program(self.mono.program, *options, assembly, env=env)), assembly

    def check(self, target, truth=None):
        truth = truth or self.truth
        self.assertGreaterEqual(min(map(len, truth.values())), 3)
        thrown = harness.query(target, "exceptions")["exceptions"]
        self.assertEqual({each["message"]: lines_of(each["frames"]) for each in thrown
                          if each["message"] in truth}, truth)
        # A thread is at another line of Leaf, and of the method that calls the case.
        threads = harness.query(target, "threads")["threads"]
        self.assertEqual({each["name"]: lines_of(each["frames"])[1:-1] for each in threads
                          if each["name"] in truth},
                         {name: lines[1:-1] for name, lines in truth.items()})

    def skipped(self, target):
        """Checks that the frames have IL offsets alone, and returns the reasons."""
        answer = harness.query(target, "threads", "left")
        frames = own_frames(answer["threads"][0])
        self.assertEqual({(each["file"], each["line"]) for each in frames}, {(None, None)})
        known = own_frames(harness.query(self.program.live, "threads", "left")["threads"][0])
        self.assertEqual(len([each["il_offset"] + 0 for each in frames]), len(known))
        return [each["reason"] for each in answer.get("skipped_symbols", [])]

    def test_process(self):
        self.check(self.program.live)

    def test_il_offsets_are_those_of_mono_s_own_traces(self):
        thrown = harness.query(self.program.live, "exceptions")["exceptions"]
        for trace in self.program.printed:
            frames = self.only(thrown, message=trace.partition("|")[0])["frames"]
            self.assertEqual([frame["il_offset"] for frame in frames],
                             [int(each, 16) for each in re.findall(r"\[0x(\w+)\]", trace)])

    @on_one_mono
    def test_text(self):
        text = harness.run(self.program.live, "threads", "Lines.Branch").stdout
        for name in "left", "right":
            self.assertRegex(text, rf"Thread {name} (.+\n)+  managed  Lines.Branch\(bool\) at "
                                   rf"Lines.cs:{self.truth[name][1]}\n")
        _, last, other, *_ = self.truth["recurse"]
        self.assertIn(f"Lines.Recurse(int) at Lines.cs:{last}, at Lines.cs:{other}  x 6\n",
                      harness.run(self.program.live, "threads", "recurse").stdout)
        self.assertIn(f"    at Lines.Branch, Lines.cs:{self.truth['left'][1]}\n",
                      harness.run(self.program.live, "exceptions").stdout)

    def test_pins_and_roots(self):
        line = self.truth["save"][1]
        reasons = [reason for pin in harness.query(self.program.live, "pins")["pins"]
                   if pin["class"] == "Order" for reason in pin["reasons"]]
        for roots in reasons, harness.query(self.program.live, "roots")["roots"]:
            self.assertEqual({(root["file"], root["line"]) for root in roots
                              if root.get("method") == "Lines.Save"}, {(SOURCE, line)})
        self.assertIn(f"thread save, in Lines.Save at Lines.cs:{line}",
                      harness.run(self.program.live, "roots", "--limit", "0").stdout)

    @on_one_mono
    def test_core_in_a_sysroot_and_its_snapshot(self):
        program, assembly = self.run_copy()
        core, root = program.gcore(), harness.scratch_dir()
        self.check(core)
        moved = root / assembly.parent.relative_to("/")
        with open(f"/proc/{program.pid}/maps") as maps:
            for library in set(re.findall(r" /(\S+\.dll)$", maps.read(), re.MULTILINE)):
                (root / library).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(f"/{library}", root / library)
        moved.parent.mkdir(parents=True, exist_ok=True)
        assembly.parent.rename(moved)
        self.check([*core, "--sysroot", root])
        saved = shops.save([*core, "--sysroot", root])
        shutil.rmtree(moved)
        self.check(saved)

    @on_one_mono
    def test_another_mount_namespace(self):
        unshare = [harness.require("unshare"), "--map-root-user", "--mount"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            harness.unavailable("no mount namespace can be made here")
        script = 'mount --bind "$1" "$2" && exec "$3" "$2/Lines.exe"'
        self.check(self.adopt(Program(*unshare, "sh", "-c", script, "sh", self.assembly.parent,
                                      harness.scratch_dir(), self.mono.program)).live)

    def test_ahead_of_time(self):
        assembly = with_mcs("Lines", "-optimize")
        subprocess.run([self.mono.program, "--aot", assembly], check=True, capture_output=True)
        program, _ = self.run_copy(assembly)
        with open(f"/proc/{program.pid}/maps") as maps:
            self.assertIn("Lines.exe.so", maps.read())
        self.check(program.live)

    def test_long_sequence_points(self):
        self.check(self.run_copy(env={"MONO_DEBUG": "gen-seq-points"})[0].live)

    @on_one_mono
    def test_symbols_that_cannot_be_used(self):
        program, assembly = self.run_copy()
        symbols, pdb = assembly.with_suffix(".exe.mdb"), assembly.with_suffix(".pdb")
        right = symbols.read_bytes()
        symbols.unlink()
        self.assertEqual(self.skipped(program.live), [])
        self.assertRegex(harness.run(program.live, "threads").stdout,
                         r"Branch\(bool\) at IL_00\w\w\n")
        pdb.write_bytes(WINDOWS_PDB)
        self.assertEqual(self.skipped(program.live), ["windows"])
        symbols.write_bytes(right)
        self.assertEqual(harness.run(program.live, "threads").stderr, "")
        pdb.unlink()
        symbols.write_bytes(right[:len(right) // 2])
        self.assertEqual(self.skipped(program.live), ["damaged"])
        symbols.write_bytes(with_mcs("Lines").with_suffix(".exe.mdb").read_bytes())
        for target in program.live, shops.save(program.live):
            self.assertEqual(self.skipped(target), ["other-build"])
            self.assertIn(f"{symbols}: it is from another build",
                          harness.run(target, "threads").stderr)
            self.assertEqual(harness.run(target, "histogram").stderr, "")

    @since(6)
    def test_portable_pdbs(self):
        assembly = with_roslyn("Lines", "-debug:portable")
        truth = self.lines_under_debug(assembly)
        program, _ = self.run_copy(assembly)
        self.check(program.live, truth)
        self.check(self.run_copy(with_roslyn("Lines", "-debug:embedded"))[0].live, truth)
        optimised = with_roslyn("Lines", "-debug:portable", "-optimize")
        self.check(self.run_copy(optimised)[0].live, self.lines_under_debug(optimised))
        shutil.copy(optimised.with_suffix(".pdb"), assembly.parent)
        self.assertEqual(self.skipped(program.live), ["other-build"])

    @since(6)
    def test_stripped(self):
        if not stripped.has_table(self.mono):
            self.skipTest("a stripped Mono cannot be read on this processor")
        mono = stripped.stripped_mono(self.mono)
        self.check(self.adopt(Program(mono.program, self.assembly)).live)

    def frame(self, target, thread, method):
        threads = harness.query(target, "threads", "--objects", thread)["threads"]
        return self.only(self.only(threads, name=thread)["frames"], name=method)

    def test_objects_and_arguments(self):
        for target in self.program.live, shops.save(self.program.live):
            frame = self.frame(target, "save", "Lines.Save")
            order = self.only(frame["objects"], cls="Order")["address"]
            self.assertEqual(harness.query(target, "print", f"{order}.Id")["value"], 7)
            if platform.machine() != "x86_64":
                self.assertEqual(frame["arguments"], {})
                continue
            self.assertEqual(frame["arguments"].pop("this")["class"], "Lines")
            self.assertEqual(frame["arguments"], {"order": {"class": "Order", "address": order},
                                                  "cents": -42, "rate": 1.5, "note": "why",
                                                  "isRush": True})
            for alias in ["dso"], ["clrstack", "-a"]:
                self.assertRegex(harness.run(target, alias, "save").stdout,
                                 r"Lines.Save\(.*\n.*\n +order = 0x\w+ Order {Id = 7}\n"
                                 r" +cents = -42\n")

    def test_no_argument_is_guessed(self):
        frame = self.frame(self.program.live, "reuse", "Lines.Reuse")
        self.assertEqual(frame["arguments"], {})
        self.assertIn("Order", [each["class"] for each in frame["objects"]])
        frame = self.frame(self.program.live, "struct", "Lines.AfterStruct")
        self.assertEqual(frame["arguments"], {})


@on_every_mono
class Deaths(Case):
    LINES = marked("Dies.cs")

    def start(self, way):
        return self.adopt(Program(self.mono.program, with_mcs("Dies"), way))

    def test_null_reference_in_an_async_method(self):
        program = self.start("null")
        self.assertEqual(program.ask(), "dying")
        thrown = self.only(harness.query(program.live, "exceptions")["exceptions"], unhandled=True)
        self.assertEqual([(each["name"], each["line"]) for each in thrown["frames"]
                          if each["name"].startswith("Dies.")],
                         [("Dies.Charge", self.LINES["null"]),
                          ("Dies.OnMessage", self.LINES["message"])])
        self.assertIn(f"Dies.Charge at Dies.cs:{self.LINES['null']}",
                      harness.run(program.live, "diagnose", status=(0, 1)).stdout)

    @since(6)  # 5.14 may hang as it reports a crash
    def test_fault_in_native_code(self):
        program = self.start("fault")
        program.allow_core()
        program.send()
        self.assertIn(f"Dies.Main at Dies.cs:{self.LINES['fault']}",
                      harness.run(program.kernel_core(None), "diagnose", status=(0, 1)).stdout)


@on_every_mono
class Sites(Case):
    def test_each_line_that_allocates_is_a_site(self):
        with harness.Fixture(self.mono.program, with_mcs("Allocates")) as program:
            self.assertEqual(program.read_line(), "ready")
            answer = harness.query(program.live, "sites", "--seconds", "1", status=(0, 4))
        self.assertEqual({site["line"] for site in answer["sites"]
                          if site["method"] == "Allocates.Fill"},
                         {*marked("Allocates.cs").values()})


class NativeLines(unittest.TestCase):
    def test_a_host_of_libtenure(self):
        wanted = {name: (str(FOLDER / "host.c"), line) for name, line in marked("host.c").items()}
        # With these, `read` is inlined from a header of the C library.
        for flags in ["-O0"], ["-O2", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", "-gdwarf-4"]:
            with Program(harness.compile_tenure(FOLDER / "host.c", flags)) as host:
                for target in host.live, host.gcore(), shops.save(host.live):
                    frames = harness.query(target, "threads", "--objects")["threads"][0]["frames"]
                    self.assertEqual({each["name"]: (each["file"], each["line"]) for each in frames
                                      if each["name"] in wanted}, wanted)
                    self.assertIn(("hold", "Held"),
                                  [(frame["name"], each["class"])
                                   for frame in frames for each in frame["objects"]])


if __name__ == "__main__":
    harness.main()
