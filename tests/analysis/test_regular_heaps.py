"""The graph of a heap that is nearly regular, against what the program says that it holds."""

import unittest

import harness

REFERENCES = """
    SELECT coalesce(value(source, 'id'), class), field, value(target, 'id')
    FROM objects JOIN refs ON source = address WHERE class IN ('Row', 'Row[]', 'Pair[]')"""


class NearlyRegular(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        assembly = harness.compile_csharp("tests/analysis/Regular.cs")
        program = harness.Fixture("mono-sgen", assembly, harness.seed() % 2**31)
        cls.addClassCleanup(program.close)
        cls.truth = set(program.read_until("ready"))
        # A process is counted in the pause, and a core by the graph itself.
        cls.targets = {"process": program.live, "core": program.gcore()}

    def test_every_reference_is_found_with_its_field(self):
        for name, target in self.targets.items():
            with self.subTest(name):
                found = [" ".join(map(str, row))
                         for row in harness.query(target, "sql", REFERENCES)["rows"]]
                self.assertEqual(sorted(self.truth ^ set(found))[:5], [])
                self.assertEqual(len(found), len(self.truth))

    def test_paths_are_merged_by_field(self):
        seldom = sum(" seldom " in line for line in self.truth)
        leaves = {line.split()[2] for line in self.truth if " leaf " in line or ".left " in line}
        for name, target in self.targets.items():
            with self.subTest(name):
                answer = harness.query(target, "why", "Leaf")
                self.assertEqual(answer["live"], len(leaves) + seldom)
                self.assertEqual(sum(path["count"] for path in answer["paths"]
                                     if path["steps"][-1].get("via") == "seldom"), seldom)

    def test_a_key_without_references_keeps_its_value(self):
        for name, target in self.targets.items():
            with self.subTest(name):
                (path,) = harness.query(target, "why", "Note")["paths"]
                self.assertEqual([step["class"] for step in path["steps"][-2:]], ["Leaf", "Note"])


if __name__ == "__main__":
    harness.main()
