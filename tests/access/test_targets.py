"""pinspect on targets as people have them: contained, upgraded, crashed, cut short or wrong."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import harness
from harness.stripped import relabel
from access.common import (NOBODY, Case, in_namespaces, only_child, require_root, split,
                           subject_program, thread_ids, tool)
from access.residents import (LINK, LINKS, RESIDENTS, Resident, assembly, counts, on_tenure,
                              tenure_program)


def copied(path):
    return Path(shutil.copy(path, harness.scratch_dir()))


def copy_files(paths, root):
    """Leaves out shared memory, which any Mono that starts removes once its owner has died."""
    tool("cp", "--parents", *(path for path in paths
                              if os.path.isfile(path) and not path.startswith("/dev/shm/")), root)


def mono():
    return Path(harness.require("mono-sgen")).resolve()


def drop_list_of_files(core):
    """As the kernel does when it is huge. The note is left in place, with a type of no meaning."""
    with core.open("r+b") as file:
        file.seek(file.read(1 << 20).index(b"ELIFCORE\0"))
        file.write(b"NONE")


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
        # Debian's debug file is found by the name in this section.
        program = copied(mono())
        tool("objcopy", "--remove-section=.gnu_debuglink", program)
        # The older releases that have no table have no build ID either.
        relabel(program, harness.mono_runtimes()[0].version, "5.4.0.1")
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

    def test_long_windows_and_padding(self):
        core = self.keep(on_tenure()).kernel_core()[1]
        packed = core.with_name("packed")
        for command in ["zstd", "-1", "--long=31"], ["gzip", "-1"]:
            with core.open("rb") as source, packed.open("wb") as result:
                # Through a pipe, since zstd would fit the window to a file's size.
                subprocess.run(["sh", "-c", 'cat | "$@"', "sh", *command], stdin=source,
                               stdout=result, check=True)
            self.assert_reads("--core", packed)
            if command[0] == "zstd":
                self.assert_exits_3(["--memory", "64M", "--core", packed], "more memory",
                                    "expand it yourself")
            os.truncate(packed, packed.stat().st_size + 300_000)
            self.assert_reads("--core", packed)

    def test_no_list_of_mapped_files(self):
        for start in RESIDENTS.values():
            core = self.keep(start()).kernel_core()[1]
            questions = "histogram\nthreads\nroots\n"
            expected = harness.run("--core", core, stdin=questions).stdout
            drop_list_of_files(core)
            self.assertEqual(harness.run("--core", core, stdin=questions).stdout, expected)
        program = copied(tenure_program())
        core = self.keep(Resident(program)).kernel_core()
        drop_list_of_files(core[1])
        program.unlink()
        self.assert_exits_3(core, f"cannot open {program}", "--exe")
        self.assert_exits_3([*core, "--exe", subject_program()], "build ID", "--exe")
        self.assert_reads(core, "--exe", tenure_program())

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
        copy_files(paths, root)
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

    def test_gcore_from_outside_the_pid_namespace(self):
        for command in [tenure_program()], [mono(), assembly()]:
            outer = self.keep(Resident(*in_namespaces(*command)))
            pid, core = only_child(outer.pid), outer.directory / "core"
            harness.gdb(pid, f"gcore {core}", options=["--readnever"])
            self.assert_reads("--core", core)
            self.assertEqual(*(harness.query(target, "pins")["pins"]
                               for target in (["--core", core], ["--pid", pid])))
            self.assertRegex(harness.run("--core", core, "threads").stdout, "Program.Main|populate")

    def test_a_copy_of_mono(self):
        program = copied(mono())
        target = self.keep(Resident(program, assembly(), env={"MONO_PATH": "/usr/lib/mono/4.5",
                                                              "MONO_CFG_DIR": "/etc"}))
        self.assert_reads(target.live)

    def test_mono_under_chroot(self):
        jail = harness.scratch_dir()
        with RESIDENTS["mono"]() as free:
            paths = {path for _, _, path, _ in self.probe("process", free.pid)("mappings") if path}
        paths |= set(re.findall(r"/\S+", tool("ldd", mono())))
        copy_files(paths, jail)
        script = 'mkdir "$1/proc" && mount -t proc proc "$1/proc" && exec chroot "$@"'
        outer = self.keep(Resident(*in_namespaces("sh", "-c", script, "sh", jail, mono(),
                                                  assembly())))
        self.assert_reads("--pid", only_child(outer.pid))

    def run_with_hidden(self, folder, setup, *command):
        """Runs `command` where `folder` is empty but for what the shell commands `setup` put there."""
        script = f'mount -t tmpfs none {folder} && (cd {folder} && {setup}) && exec "$@"'
        return tool(*in_namespaces("sh", "-c", script, "sh", *command), input="workers\n")

    def test_without_the_c_librarys_converters(self):
        core = self.keep(RESIDENTS["mono"]()).kernel_core()
        converters = [*Path("/usr/lib").glob("*/gconv"), *Path("/usr").glob("lib*/gconv")][0]
        self.assertIn(LINK, self.run_with_hidden(converters, ":", harness.PINSPECT, *core,
                                                 "objects", LINK))

    def test_a_processor_quota_limits_the_threads(self):
        probe = harness.build_dir() / "tests/access/probe"
        most = min(2, self.probe()("workers"))
        version_1 = "mkdir cpu; echo 100000 >cpu/cpu.cfs_period_us; echo {} >cpu/cpu.cfs_quota_us"
        groups = Path("/proc/self/cgroup").read_text()
        for marker, setup, unlimited in (("0::", "echo {} 100000 >cpu.max", "max"),
                                         (":cpu[:,]", version_1, -1)):
            if re.search(marker, groups):
                found = [int(self.run_with_hidden("/sys/fs/cgroup", setup.format(quota), probe))
                         for quota in (20000, 100000, 150000, unlimited)]
                self.assertEqual([min(2, count) for count in found], [1, 1, most, most])

    def test_a_spill_needs_no_nameless_files_and_no_tmpdir(self):
        target = self.keep(on_tenure())
        log = target.directory / "calls"
        tool("strace", "-f", "-o", log, "-e", "trace=openat", harness.PINSPECT, *target.live,
             "--memory", "1", "verify", env={**os.environ, "TMPDIR": ""})
        self.assertIn('"/var/tmp/pinspect-', log.read_text())
        self.assertNotIn("O_TMPFILE", log.read_text())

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
