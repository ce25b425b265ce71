"""pinspect on targets as people have them: contained, upgraded, crashed, cut short or wrong."""

import os
import shutil
import signal
from pathlib import Path

import harness
from access.common import (NOBODY, Case, in_namespaces, only_child, require_root, split,
                           subject_program, thread_ids, tool)
from access.residents import (LINK, LINKS, RESIDENTS, Resident, assembly, counts, on_tenure,
                              tenure_program)


def copied(path):
    return Path(shutil.copy(path, harness.scratch_dir()))


def mono():
    return Path(harness.require("mono-sgen")).resolve()


class TargetCase(Case):
    def assert_exits_3(self, arguments, cause, remedy):
        done = harness.run(arguments, "histogram", status=3)
        self.assertRegex(done.stderr, f"(?s){cause}.*{remedy}")
        self.assertEqual(done.stdout, "")

    def assert_reads(self, *target):
        self.assertEqual(counts(*target)[LINK], LINKS)


class Errors(TargetCase):
    def test_no_such_process(self):
        self.assert_exits_3(["--pid", 2**22 - 1], "no such process", "ps")

    def test_another_user(self):
        require_root()
        program = copied(harness.PINSPECT)
        program.parent.chmod(0o755)
        with harness.Fixture("sh", "-c", '"$@" 2>&1; echo $?', "sh", program, *self.subject().live,
                             "summary", user=NOBODY, group=NOBODY) as inspector:
            self.assertRegex(" ".join(inspector.read_until("3")), "another user.*sudo")

    def test_already_traced(self):
        target = self.keep(on_tenure())
        self.probe("process", target.pid).must("pause")
        self.assert_exits_3(target.live, "already traced by probe", "--no-pause")
        self.assertEqual(counts(target.live, "--no-pause", status=4)[LINK], LINKS)

    def test_not_a_core(self):
        self.assert_exits_3(["--core", __file__], "not a core file", "gcore")
        self.assert_exits_3(["--core", subject_program()], "not a core file but a program", "gcore")
        self.assert_exits_3(["--core", "/nonexistent"], "No such file", "--core")

    def test_no_known_collector(self):
        subject = self.subject()
        self.assert_exits_3(subject.live, "no known collector", "SGen or on libtenure")
        self.assert_exits_3(subject.kernel_core(), "no known collector", "SGen or on libtenure")

    def test_mono_on_boehm(self):
        target = self.keep(Resident(harness.require("mono-boehm"), assembly()))
        self.assert_exits_3(target.live, "Boehm", "(?i:sgen)")

    def test_mono_without_debug_information(self):
        # Debian's debug file is found by the program's directory, so a copy has none.
        program = copied(mono())
        target = self.keep(Resident(program, assembly(), env={"MONO_PATH": "/usr/lib/mono/4.5",
                                                              "MONO_CFG_DIR": "/etc"}))
        self.assert_exits_3(target.live, f"no debug information for {program} .build ID \\w{{40}}",
                            "mono-runtime-dbg")
        self.assert_reads(target.live, "--debug-file", f"/usr/lib/debug{mono()}")

    def test_libtenure_without_debug_information(self):
        program = copied(tenure_program())
        debug = split(program, link=False)
        target = self.keep(Resident(program))
        self.assert_exits_3(target.live, "no debug information", "-g")
        self.assert_reads(target.live, "--debug-file", debug)
        self.assert_exits_3([*target.live, "--debug-file", subject_program()], "does not match",
                            "very build")


class Cores(TargetCase):
    def test_compressed(self):
        for start in RESIDENTS.values():
            core = self.keep(start()).kernel_core()[1]
            tool("zstd", "-1", core)
            tool("gzip", "-1k", core)
            for suffix in ".zst", ".gz":
                self.assertEqual(counts("--core", f"{core}{suffix}"), counts("--core", core))

    def test_truncated(self):
        for start in RESIDENTS.values():
            core = self.keep(start()).kernel_core()[1]
            os.truncate(core, core.stat().st_size - 20000)
            self.assertEqual(counts("--core", core, status=4)[LINK], LINKS)
            for size in core.stat().st_size, core.stat().st_size // 2, 100000, 1000:
                os.truncate(core, size)
                for command in ["histogram"], ["check", "count(*) >= 0"]:
                    self.assertIn("truncated",
                                  harness.run("--core", core, command, status=(3, 4)).stderr)

    def test_crashed(self):
        for start in RESIDENTS.values():
            target = self.keep(start())
            target.allow_core()
            target.send("crash")
            core = target.kernel_core(None)
            self.assertEqual(target.process.returncode, -signal.SIGABRT)
            self.assert_reads(core)
            self.assertRegex(harness.run(core, "threads").stdout, r"Program.Crash|\babort\b")

    def test_exe(self):
        program = copied(tenure_program())
        core = self.keep(Resident(program)).kernel_core()
        other = tenure_program(flags=["-O0"])
        self.assert_exits_3([*core, "--exe", other], "build ID", "--exe")
        shutil.copy(other, program)
        self.assert_exits_3(core, "build ID", "--exe")
        program.unlink()
        self.assert_exits_3(core, f"cannot open {program}", "--sysroot")
        self.assert_reads(core, "--exe", tenure_program())

    def test_sysroot(self):
        program = copied(assembly())
        target = self.keep(Resident(mono(), program))
        paths = {path for _, _, path, _ in self.probe("process", target.pid)("mappings") if path}
        core, root = target.kernel_core(), harness.scratch_dir()
        tool("cp", "--parents", *filter(os.path.isfile, paths), root)
        program.unlink()
        self.assertIn(str(program), harness.run(core, "histogram", status=4).stderr)
        self.assert_reads(core, "--sysroot", root)

    def test_a_rebuilt_assembly_gives_no_wrong_names(self):
        program = copied(assembly())
        core = self.keep(Resident(mono(), program)).kernel_core()
        shutil.copy(assembly("-d:REBUILT"), program)
        self.assertIn(str(program), harness.run(core, "histogram", status=4).stderr)
        classes = counts(core, status=4)
        self.assertEqual({name: count for name, count in classes.items() if "Resident" in name},
                         {"Resident.exe!0x02000002": LINKS, "Resident.exe!0x02000003": 1})


class Surroundings(TargetCase):
    def test_own_namespaces(self):
        script = 'mount -t tmpfs none "$1" && cp "$2" "$1" && shift 2 && exec "$@"'
        for runtime, program in ([], tenure_program()), ([mono()], assembly()):
            hidden = harness.scratch_dir()
            outer = self.keep(Resident(*in_namespaces("sh", "-c", script, "sh", hidden, program,
                                                      *runtime, hidden / program.name)))
            pid = only_child(outer.pid)
            self.assert_reads("--pid", pid)
            threads = harness.query("--pid", pid, "threads")["threads"]
            self.assertEqual([each["tid"] for each in threads], thread_ids(pid))
            self.assertRegex(str(threads[0]["frames"]), "Program.Main|populate")
            harness.run("--pid", pid, "verify")

    def test_a_runtime_replaced_since_the_start(self):
        program = copied(tenure_program())
        target = self.keep(Resident(program))
        os.replace(copied(tenure_program(flags=["-O0"])), program)
        self.assert_reads(target.live)
        program.unlink()
        self.assert_reads(target.live)

    def test_an_assembly_replaced_since_the_start(self):
        program = copied(assembly())
        target = self.keep(Resident(mono(), program))
        os.replace(copied(assembly("-d:REBUILT")), program)
        self.assert_reads(target.live)
        program.unlink()
        self.assert_reads(target.live)


if __name__ == "__main__":
    harness.main()
