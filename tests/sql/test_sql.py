"""SQL against what the program holds, against a model of random heaps, and against misuse."""

import random
import unittest

import harness
from analysis.built import build
from analysis.test_random_heaps import Model
from shell.terminal import CTRL_C, Terminal
from snapshot.shops import save
from sql.ledger import start_ledger

INVOICES = "FROM objects WHERE class = 'Books.Invoice'"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def rows(target, query):
    return harness.query(target, "sql", query)["rows"]


class Ledger(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.program = start_ledger()
        cls.addClassCleanup(cls.program.close)
        cls.saved = save(cls.program.live)

    def rows(self, query):
        return rows(self.saved, query)

    def one(self, query):
        ((value,),) = self.rows(query)
        return value

    def test_values_have_the_types_that_sql_compares_by(self):
        paths = ["number", "amount", "isLate", "state", "due", "discount", "party.name",
                 "Lines[0].Price", "Lines.Count", "place", "place.y", "checksum", "Lines[1].Price"]
        columns = ", ".join(f"value(address, '{path}')" for path in paths)
        query = f"SELECT {columns} {INVOICES} AND value(address, 'number') IN (30, 701) ORDER BY 1"
        for target in self.program.live, self.saved, self.program.gcore():
            self.assertEqual(rows(target, query), [
                [30, 7.5, 1, "Open", "2020-01-31T00:00:00", None, None, 30.5, 1,
                 "{x = 1, y = 2}", 2, 2 ** 64 - 1, None],
                [701, 175.25, 0, "Paid", "2021-12-02T00:00:00", 701, "bob", 701.5, 1,
                 "{x = 1, y = 2}", 2, 2 ** 64 - 1, None]])
        self.assertEqual(self.one(f"SELECT count(*) {INVOICES} AND value(address, 'Lines[0].Price') > 900"), 100)

    def test_a_large_string_is_read_whole_from_a_process(self):
        self.assertEqual(rows(self.program.live, "SELECT length(value(address)), substr(value(address), -7)"
                              " FROM objects WHERE class = 'System.String' AND size > 40030"),
                         [[20007, "the end"]])

    def test_a_reference_is_an_address_that_joins(self):
        self.assertEqual(self.rows(
            "SELECT value(p.address, 'name'), count(*) FROM objects i, objects p WHERE"
            " i.class = 'Books.Invoice' AND p.address = value(i.address, 'party') GROUP BY 1"),
            [["ann", 333], ["bob", 333]])
        party = self.one(f"SELECT value(address, 'party') {INVOICES} AND value(address, 'number') = 1")
        self.assertEqual(harness.query(self.saved, "object", party)["class"], "Books.Party")
        for spelled in party, f"'{party}'":
            self.assertEqual(self.rows(f"SELECT class, preview(address) FROM objects WHERE address = {spelled}"),
                             [["Books.Party", '{name = "ann"}']])
            self.assertEqual(self.one(f"SELECT count(*) FROM refs WHERE target = {spelled} AND field = 'party'"), 333)
        self.assertEqual(self.rows(f"SELECT 1 FROM objects WHERE address IN ({party} + 8, 0, -1, NULL, 'x', 0.5)"), [])

    def test_is_a_follows_base_classes(self):
        self.assertEqual(self.rows("SELECT class, value(address, '_message') FROM objects"
                                   " WHERE is_a(address, 'System.InvalidOperationException')"),
                         [["Books.Overdrawn", "no funds"]])
        self.assertEqual(self.rows("SELECT is_a(8, 'System.Object'), value(8, 'x'), value(NULL)"), [[None] * 3])

    def test_a_condition_gives_the_same_rows_when_it_is_not_handed_down(self):
        middle = self.one(f"SELECT address {INVOICES} ORDER BY 1 LIMIT 1 OFFSET 500")
        # A unary plus hides a column from the table.
        conditions = ["{}class = 'Books.Line'", "{}class LIKE 'books.%'", "{}class GLOB '*[[]]'",
                      "{}class = 'books.line' COLLATE NOCASE", "{}class IN ('Books.Line', 'Books.Party')",
                      f"{{}}address > {middle}", f"{{}}address <= {middle} AND {{}}class LIKE '%Invoice'",
                      f"{{}}address = {middle} OR {{}}class = 'Books.Party'", f"{{}}dominator = {middle}",
                      f"{{}}address BETWEEN {middle} - 0.5 AND {middle} + 4096", "{}address > -1"]
        counts = ", ".join(f"(SELECT count(*) || ' ' || total(size) FROM objects WHERE {each.replace('{}', plus)})"
                           for each in conditions for plus in ("", "+"))
        (found,) = self.rows(f"SELECT {counts}")
        self.assertEqual(found[0::2], found[1::2])
        self.assertNotIn("0 0.0", found)

    def test_the_tables_agree_with_the_commands(self):
        def check(query, command, key, *keys):
            listed = harness.query(self.saved, command)[key]
            self.assertCountEqual(self.rows(query), [[each.get(key) for key in keys] for each in listed])

        check("SELECT name, count, bytes FROM classes", "histogram", "classes", "name", "count", "bytes")
        check("SELECT class, count(*), sum(size) FROM objects WHERE live GROUP BY 1",
              ["histogram", "--live"], "classes", "name", "count", "bytes")
        check("SELECT name, live, retained FROM classes WHERE live", "retained", "classes",
              "name", "count", "retained")
        check("SELECT address, retained FROM objects WHERE live", "retained", "objects", "address", "retained")
        check("SELECT address, class, size, space FROM pins", "pins", "pins", "address", "class", "size", "space")
        check("SELECT kind, name, address, tid, slot FROM roots", "roots", "roots",
              "kind", "name", "address", "tid", "slot")
        check("SELECT tid, name FROM threads", "threads", "threads", "tid", "name")

    def test_small_tables_from_a_process(self):
        live = self.program.live
        self.assertEqual(rows(live, "SELECT t.name FROM frames f JOIN threads t USING (tid)"
                              " WHERE f.name = 'Books.Ledger.Main' AND f.kind = 'managed'"), [["clerk"]])
        self.assertEqual(rows(live, "SELECT size, kind FROM pins WHERE class = 'System.SByte[]'"), [[136, "handle"]])
        self.assertEqual(rows(live, "SELECT count, live, base, assembly FROM classes WHERE name = 'Books.Party'"),
                         [[13, 3, "System.Object", "Ledger"]])
        # A column that only USING names must be worked out too.
        self.assertEqual(rows(live, "SELECT count(*) FROM (SELECT 0 AS live) JOIN objects USING (live)"
                              " WHERE class = 'Books.Party'"), [[10]])

    def test_text(self):
        text = harness.run(self.saved, "sql", "SELECT value(address, 'name') AS name, size > 9, NULL AS n"
                           " FROM objects WHERE class = 'Books.Party' AND live ORDER BY 1").stdout
        self.assertEqual(text.splitlines(), ["name            size > 9  n", "ann                    1  null",
                                             "bob                    1  null",
                                             "\u00e9ve\\u001b[2J\\t         1  null"])
        self.assertEqual(harness.run(self.saved, "sql", "SELECT 1 WHERE 0").stdout, "No rows.\n")
        wide = harness.run(self.saved, "sql", "SELECT " + ", ".join(map(str, range(20)))).stdout
        self.assertEqual(wide.split(), [*map(str, range(20))] * 2)
        self.assertEqual(self.rows("SELECT x'00ff', CAST(x'ff41' AS TEXT), 1e999, 0.1, -3; -- the end"),
                         [["00ff", "\ufffdA", "Infinity", 0.1, -3]])

    def test_the_limit_ends_an_endless_query(self):
        document = harness.query(self.saved, "sql", ENDLESS + "SELECT i FROM n", "--limit", 2)
        self.assertEqual((document["columns"], document["rows"], document["more"]), (["i"], [[1], [2]], True))
        self.assertIn("... and more", harness.run(self.saved, "sql", ENDLESS + "SELECT i FROM n").stdout)

    def test_it_only_reads(self):
        folder = harness.scratch_dir()
        for query in ("ATTACH 'new.db' AS other", "VACUUM INTO 'copy.db'", "CREATE TABLE t(x)",
                      "DELETE FROM objects", "DROP TABLE refs", "PRAGMA temp_store = FILE",
                      "SELECT load_extension('absent')", "SELECT 1; ATTACH 'new.db' AS other"):
            done = harness.run(self.saved, "sql", query, status=2, cwd=folder)
            self.assertRegex(done.stderr, "may only read|may not be modified", query)
        self.assertEqual(list(folder.iterdir()), [])

    def test_mistakes_are_named_before_the_target_is_opened(self):
        for query, cause in (("SELECT nmae FROM classes", "no such column: nmae"), ("SELEC", "syntax error"),
                             (" ; ", "is empty"), ("SELECT 1; SELECT 2", "more than one statement")):
            done = harness.run("--core", "absent", "sql", query, status=2)
            self.assertIn(cause, done.stderr)
            self.assertIn("refs(source, target, field, conservative)", done.stderr)
        self.assertIn("expected", harness.run(self.saved, "sql", f"SELECT value(address, 'a[') {INVOICES}",
                                              status=2).stderr)
        self.assertIn("has no value", harness.run(self.saved, "sql", "SELECT ?", status=2).stderr)

    def test_a_misspelt_class_or_field_is_pointed_out(self):
        self.assertIn("did you mean Books.Invoice", harness.run(
            self.saved, "sql", "SELECT * FROM objects WHERE class = 'Books.Invoce'").stderr)
        self.assertIn("Books.Invoice has no field nubmer", harness.run(
            self.saved, "sql", f"SELECT count(*) {INVOICES} AND value(address, 'nubmer') > 1").stderr)
        self.assertEqual(harness.run(self.saved, "sql", "SELECT count(value(address, 'number')) FROM objects").stderr, "")

    def test_a_failure_after_some_rows_is_a_partial_answer(self):
        document = harness.query(self.saved, "sql", ENDLESS + "SELECT i, abs(-9223372036854775805 - i) FROM n",
                                 status=4)
        self.assertEqual([row[0] for row in document["rows"]], [1, 2])
        self.assertIn("integer overflow", document["missing"][0])

    def test_a_sort_that_outgrows_memory_is_refused(self):
        done = harness.run(self.saved, "--memory", "20M", "sql",
                           ENDLESS + "SELECT i, zeroblob(1000) FROM n ORDER BY -i", status=3)
        self.assertIn("needs more memory", done.stderr)

    def test_in_the_shell(self):
        terminal = Terminal(self.saved)
        self.addCleanup(terminal.close)
        self.assertIn("$1", terminal.ask(f"sql SELECT address {INVOICES} AND value(address, 'number') > 998"))
        self.assertEqual(terminal.ask("sql SELECT value($1, 'num' || 'ber') AS n").split(), ["n", "999"])
        self.assertEqual(terminal.ask("sql \"SELECT 'a' || 'b' AS n\" | tr a-z A-Z").split(), ["N", "AB"])
        self.assertIn('"rows": [\n    [1]\n  ]', terminal.ask("sql SELECT 2 > 1 UNION SELECT 5 --json --limit 1"))
        self.assertEqual(terminal.ask("sql SELECT ';|#' AS n; | tail -1").split(), [";|#"])
        terminal.type("sql " + ENDLESS + "SELECT count(*) FROM n\r")
        terminal.read_until("running the query")
        terminal.type(CTRL_C)
        self.assertIn("pinspect: cancelled", terminal.read_prompt())
        self.assertEqual(terminal.ask(f"sql SELECT count(*) AS n {INVOICES}").split(), ["n", "1000"])


class RandomHeaps(unittest.TestCase):
    def test_objects_and_refs_are_those_of_the_model(self):
        rng = random.Random(harness.seed())
        for _ in range(3):
            model = Model(rng)
            with build(model.lines) as fixture:
                self.check(model, fixture.live, fixture.addresses)

    def check(self, model, target, addresses):
        live = set(model.live())
        freed = {node: live - set(model.live(without=node)) for node in live}
        expected = []
        for node, address in enumerate(addresses):
            above = [other for other in live - {node} if node in freed[other]]
            dominator = addresses[min(above, key=lambda other: len(freed[other]))] if above else None
            retained = sum(map(model.size, freed[node])) if node in live else None
            expected.append([address, model.classes[node], model.size(node), node in live, retained, dominator])
        self.assertCountEqual(rows(target, "SELECT address, class, size, live, retained, dominator FROM objects"),
                              expected)
        links = [[addresses[source], addresses[to], f"[{slot}]"] for (source, slot), to in model.links.items()]
        for tables in ("refs", "objects CROSS JOIN refs ON source = address",
                       "objects CROSS JOIN refs ON target = address"):
            self.assertCountEqual(rows(target, f"SELECT source, target, field FROM {tables}"), links)


if __name__ == "__main__":
    harness.main()
