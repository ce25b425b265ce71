"""The main jobs on one process of each collector, in few enough runs for an emulator."""

import json
import signal

import harness
from access.common import Case, eventually, states, status
from access.residents import LINK, LINKS, RESIDENTS, counts

PTRACE_GETREGSET = 0x4204


class Basics:
    @classmethod
    def setUpClass(cls):
        cls.target = RESIDENTS[cls.collector]()
        cls.addClassCleanup(cls.target.close)

    def test_counts_and_stacks(self):
        self.assertEqual(counts(self.target.live)[LINK], LINKS)
        threads = harness.query(self.target.live, "threads")["threads"]
        [main] = [each for each in threads if each["tid"] == self.target.pid]
        names = [frame["name"] for frame in main["frames"]]
        self.assertEqual([name for name in names if name in self.frames], self.frames)

    def test_a_kill_in_mid_pause_leaves_it_running(self):
        # Registers are read once every thread has stopped.
        shim = harness.compile_c("tests/arm64/die_tracing.c", ["-shared", "-fPIC"])
        harness.run(self.target.live, "histogram", status=-signal.SIGKILL,
                    env={"LD_PRELOAD": str(shim), "FATAL_REQUEST": f"{PTRACE_GETREGSET} 1"})
        eventually(lambda: states(self.target.pid) == {"S"}, "every thread runs again")
        self.assertEqual(status(self.target.pid)["TracerPid"], "0")
        self.assertEqual(self.target.rounds(), 0)

    def test_sites_and_pauses(self):
        with RESIDENTS[self.collector]() as target:
            target.ask("allocate")
            done = harness.run(target.live, "--json", "pauses", "--count", 3)
            pauses = [json.loads(line) for line in done.stdout.splitlines()]
            first = pauses[0]["collection"]
            self.assertEqual([each["collection"] for each in pauses], [first, first + 1, first + 2])
            for each in pauses:
                self.assertGreaterEqual(each["pause_ms"], each["suspend_ms"])
            top = harness.query(target.live, "sites", "--seconds", 3)["sites"][0]
            self.assertEqual(top["class"], self.allocated)
            self.assertRegex(str(top["stack"]), "[Aa]llocate'")
            target.rounds()


class OnTenure(Basics, Case):
    collector, allocated = "libtenure", "int64[]"
    frames = ["populate", "tenure_call_blocking", "main", "_start"]


class OnMono(Basics, Case):
    collector, allocated = "mono", "System.Int64[]"
    frames = ["System.IO.StreamReader.ReadLine", "Resident.Program.Main", "mono_jit_exec", "_start"]

    def test_the_version(self):
        self.assertRegex(harness.query(self.target.live, "summary")["runtime"]["version"], r"^6\.\d+\.")


if __name__ == "__main__":
    harness.main()
