"""A guest language's hash tables: paths, holders and expressions use the names of the elements."""

import unittest

import harness

HERE = harness.SOURCE_DIR / "tests/inspect-tenure"


def snapshot_of(target):
    path = harness.scratch_dir() / "heap.snap"
    harness.run(target, "snapshot", path)
    return ["--core", path]


class Tables:
    """tables.c after one line of "listeners sessions routes". A subclass sets `target`."""

    def text(self, *command, **options):
        return harness.run(self.target, *command, **options).stdout

    def test_each_list_has_its_own_path(self):
        self.assertRegex(self.text("why", "Listener"),
                         r"(?s)by 2 kinds.*20,000 objects.*\.bus +-> \w+ +Bus\n +\.listeners +-> "
                         r".*1 object.*\.spare ")
        steps = harness.query(self.target, "why", "Clash")["paths"][0]["steps"]
        self.assertEqual([(step["via"], step.get("key")) for step in steps[1:]],
                         [("[3].value", ".bus"), ("fields", None), ("[1].value", '["fields"]')])

    def test_holders_are_expressions_that_print_takes_back(self):
        findings = harness.query(self.target, "diagnose", status=(0, 1))["findings"]
        for name, kind in ("bus.listeners", "List"), ("sessions", "Map"), ("routes", "List"):
            self.assertIn(f"print vm.globals.{name}", [finding["next"] for finding in findings])
            self.assertRegex(self.text("print", f"vm.globals.{name}"), rf"^\w+ {kind}\n")
        self.assertIn("held by static vm.globals.bus.listeners.", self.text("retained"))

    def test_any_key_can_be_quoted(self):
        self.assertIn("odd", self.text("print", r'vm.globals.bus["fields"]["a \"b\"\n"]'))
        self.assertIn("Session", self.text("print", 'vm.globals.sessions["secret-7"]'))
        self.text("print", 'vm.globals.sessions["secret"]', status=2)

    def test_keys_are_withheld_as_a_dictionarys_are(self):
        self.assertIn("secret-", self.text("check", "--strings", "count(Session) < 1", status=1))
        self.assertNotIn("secret-", self.text("check", "count(Session) < 1", status=1))
        page = harness.scratch_dir() / "report.html"
        self.text("report", page)
        self.assertNotRegex(page.read_text(), r"secret-|globals\.bus")


def start(cls, *arguments, options="", line="listeners sessions routes"):
    host = harness.Fixture(harness.compile_tenure(HERE / "tables.c", ["-O1"]), *arguments,
                           env={"TENURE_OPTIONS": options})
    cls.addClassCleanup(host.close)
    host.read_line()
    host.ask(line)
    return host


class Process(Tables, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.target = start(cls).live

    def test_nobody_is_told_to_ask_why_there_are_tables(self):
        host = start(type(self), line="modules")
        text = harness.run(host.live, "diagnose", status=(0, 1)).stdout
        self.assertRegex(text, r"(?s)41 objects of Entries.*Next: print vm\.")
        self.assertNotIn("why Entries", text)


class SnapshotWithSymbols(Tables, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.host = start(cls, "symbols")
        cls.target = snapshot_of(cls.host.live)

    def test_growth_goes_to_a_field_but_not_to_each_new_key(self):
        self.host.ask("listeners sessions")
        self.assertRegex(harness.run(self.host.live, "diff", self.target[1]).stdout,
                         r"Holder\n.* vm\.globals\.sessions\n.* Bus\.listeners\n\n")


class CoreUnderVerify(Tables, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.host = start(cls, options="verify,nursery=2M,max-heap=256M")
        cls.target = cls.host.gcore()

    def test_closed_memory_is_no_fault_and_no_shortage(self):
        for target in self.target, self.host.live:
            self.assertEqual(harness.query(target, "verify")["faults"], [])
            self.assertRegex(harness.run(target, "histogram").stdout, r"20,001 .* Listener")
            self.assertIn("4 findings", harness.run(target, "diagnose", status=(0, 1)).stdout)


if __name__ == "__main__":
    harness.main()
