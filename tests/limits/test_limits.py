"""`descriptors`, and the budgets and findings that rest on it, on every Mono."""

import os
import resource

import harness
from harness import stripped
from mono.monotest import Case, on_every_mono, on_one_mono
from snapshot import shops

SOCKET, STREAM = "System.Net.Sockets.Socket", "System.IO.FileStream"


def start(mono, way, **options):
    """The fixture, and the numbers that it printed."""
    assembly = harness.compile_csharp("tests/limits/Limits.cs", ["-unsafe", "-optimize", "-warn:0"])
    program = harness.Fixture(mono.program, assembly, way, **options)
    lines = [line.split() for line in program.read_until("ready")]
    return program, {words[0]: int(words[1]) for words in lines if len(words) == 2}


def descriptors(target, **options):
    return harness.query(target, "descriptors", "--limit", "0", **options)


@on_every_mono
class Mixed(Case):
    @classmethod
    def setUpClass(cls):
        cls.program, cls.said = start(cls.mono, "Descriptors.Mixed")
        cls.addClassCleanup(cls.program.close)
        cls.targets = [cls.program.live, shops.save(cls.program.live)]

    def rows(self, answer, *keys):
        by_number = {row["fd"]: row for row in answer["descriptors"]}
        return {name: tuple(by_number[fd][key] for key in keys)
                for name, fd in self.said.items() if name != "port"}

    def test_the_table_is_the_kernels(self):
        for target in self.targets:
            answer = descriptors(target)
            self.assertEqual(sorted(row["fd"] for row in answer["descriptors"]),
                             sorted(map(int, os.listdir(f"/proc/{self.program.pid}/fd"))))
            self.assertEqual(answer["limit"],
                             resource.prlimit(self.program.pid, resource.RLIMIT_NOFILE)[0])
            self.assertEqual(sum(group["count"] for group in answer["groups"]), answer["count"])

    def test_each_has_its_object_state_and_holder(self):
        for target in self.targets:
            self.assertEqual(
                self.rows(descriptors(target), "kind", "state", "class", "reachable", "holder"), {
                    "listener": ("tcp", "LISTEN", SOCKET, True, "Limits.Descriptors.kept"),
                    "half": ("tcp", "CLOSE_WAIT", SOCKET, True, "Limits.Peer.socket"),
                    "fresh": ("tcp", "UNCONNECTED", SOCKET, True, "Limits.Descriptors.kept"),
                    "udp": ("udp", "UNCONNECTED", SOCKET, True, "Limits.Descriptors.kept"),
                    "odd": ("file", None, STREAM, True, "Limits.Journal.writers"),
                    "gone": ("file", "deleted", STREAM, True, "Limits.Link.stream"),
                    "dropped": ("file", None, STREAM, False, None),
                })

    @on_one_mono
    def test_names_stay_text(self):
        names = self.rows(descriptors(self.program.live), "name")
        self.assertEqual(names["listener"], (f"127.0.0.1:{self.said['port']}",))
        self.assertRegex(names["half"][0], rf"^127.0.0.1:{self.said['port']} -> 127.0.0.1:\d+$")
        text = harness.run(self.program.live, "descriptors").stdout
        self.assertIn(r"/odd\u001b[31m\n<é>", text)
        self.assertNotIn("\x1b", text)

    def test_a_core_gives_what_its_objects_have_open(self):
        core = self.program.gcore()
        answer = descriptors(core, status=4)
        self.assertIsNone(answer["limit"])
        self.assertIn("a core has no table of descriptors", answer["missing"][0])
        self.assertEqual(self.rows(answer, "class", "holder"),
                         self.rows(descriptors(self.program.live), "class", "holder"))
        self.assertRegex(self.rows(answer, "name")["gone"][0], "gone$")
        self.assertIn("a core has no table",
                      harness.run(core, "check", "descriptors < 100", status=2).stderr)


@on_every_mono
class Leaking(Case):
    @on_one_mono
    def test_check_and_the_report_name_the_holder_but_no_address(self):
        with start(self.mono, "Descriptors.HalfClosed")[0] as program:
            count = len(os.listdir(f"/proc/{program.pid}/fd"))
            harness.run(program.live, "check", f"descriptors <= {count}")
            harness.run(program.live, "check", "--baseline", shops.save(program.live)[1],
                        "descriptors == 0")
            failed = harness.run(program.live, "check", f"descriptors < {count}",
                                 "findings(descriptors) == 0", status=1).stdout
            page = harness.run(program.live, "report", "-").stdout
            for text in failed, page:
                self.assertIn("150 TCP sockets in CLOSE_WAIT, held by Limits.Descriptors.peers",
                              text)
                self.assertNotIn("127.0.0.1", text)
            self.assertIn("150 at 127.0.0.1:", harness.run(
                program.live, "check", "--strings", "descriptors < 9", status=1).stdout)

    def test_the_heaps_limit_is_quoted_from_a_core_and_without_symbols(self):
        monos = [self.mono] + [stripped.stripped_mono(self.mono)
                               for _ in range(stripped.has_table(self.mono))]
        for mono in monos:
            with start(mono, "Memory.Upload", env={
                    "MONO_GC_PARAMS": "max-heap-size=40m,nursery-size=2m"})[0] as program:
                finding, = harness.query(program.gcore(), "diagnose", status=(0, 4))["findings"]
                self.assertEqual(finding["kind"], "out-of-memory")
                self.assertRegex(finding["text"], r"^Limits.Memory.Send .*size\) is 40.0 MiB")


if __name__ == "__main__":
    harness.main()
