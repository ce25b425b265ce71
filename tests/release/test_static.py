"""pinspect-static, where there is nothing else: no library, no /etc, and perhaps no /proc."""

import json
import os
import shutil
import subprocess

import harness
from access.common import NOBODY, Case, in_namespaces, only_child, require_root, tool
from access.residents import LINK, LINKS, RESIDENTS, Resident, assembly, tenure_program

STATIC = harness.build_dir() / "pinspect-static"
WITH_PROC = 'mkdir "$0/proc" && mount --rbind /proc "$0/proc" && exec chroot "$0" "$@"'


class EmptyRoot(Case):
    def setUp(self):
        self.root = harness.scratch_dir()
        shutil.copy(STATIC, self.root / "pinspect")

    def inside(self, *arguments, has_proc=True, status=0, stdin=""):
        """Runs the program with a directory that holds little else as its root."""
        script = WITH_PROC if has_proc else 'exec chroot "$0" "$@"'
        user = ["--map-root-user"] if os.geteuid() else []
        done = subprocess.run([harness.require("unshare"), *user, "--mount", "sh", "-c", script,
                               self.root, "/pinspect", *map(str, arguments)], input=stdin,
                              capture_output=True, encoding="utf-8", timeout=60)
        if has_proc:
            (self.root / "proc").rmdir()
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def assert_counts(self, *target, **options):
        classes = json.loads(self.inside("--json", *target, "histogram", **options).stdout)["classes"]
        self.assertEqual([each["count"] for each in classes if each["name"] == LINK], [LINKS])

    def test_a_process_in_another_mount_namespace(self):
        require_root()
        script = 'mount -t tmpfs none "$1" && cp "$2" "$1" && shift 2 && exec "$@"'
        mono = harness.require("mono-sgen")
        for runtime, program in ([], tenure_program()), ([mono], assembly()):
            hidden = harness.scratch_dir()
            outer = self.keep(Resident(*in_namespaces("sh", "-c", script, "sh", hidden, program,
                                                      *runtime, hidden / program.name)))
            target = ["--pid", only_child(outer.pid)]
            self.assert_counts(*target)
            questions = f"threads\nwhy {LINK}\npins\nverify\n"
            # Each pause adds to the threads' processor time, by which they are ordered.
            inside, outside = (
                sorted(line for line in done.stdout.splitlines() if "processor time" not in line)
                for done in (self.inside(*target, stdin=questions),
                             harness.run(target, stdin=questions)))
            self.assertEqual(inside, outside)

    def test_cores_and_snapshots_need_no_proc(self):
        target = self.keep(RESIDENTS["libtenure"]())
        shutil.copy(tenure_program(), self.root / "program")
        tool("zstd", target.kernel_core()[1], "-o", self.root / "core.zst")
        tool("zstd", "-d", self.root / "core.zst")
        core = ["--core", "/core", "--exe", "/program"]
        self.assert_counts(*core, has_proc=False)
        self.inside(*core, "snapshot", "/saved", has_proc=False)
        self.assert_counts("--core", "/saved", has_proc=False)

    def test_a_process_does_need_proc(self):
        refusal = self.inside("--pid", os.getpid(), "summary", has_proc=False, status=3).stderr
        self.assertIn("/proc is not mounted", refusal)
        self.assertIn("mount -t proc", refusal)

    def test_debuginfod_is_refused_with_a_way_round(self):
        refusal = self.inside("--debuginfod", "--core", "/core", "summary", status=2).stderr
        self.assertRegex(refusal, r"(?s)static pinspect cannot load.*--debug-file")

    def test_another_user_is_named_from_the_password_file(self):
        require_root()
        self.root.chmod(0o755)
        refusal = harness.run("--pid", os.getpid(), "summary", executable=self.root / "pinspect",
                              user=NOBODY, group=NOBODY, status=3).stderr
        self.assertIn("another user (root, uid 0)", refusal)


if __name__ == "__main__":
    harness.main()
