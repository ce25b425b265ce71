"""SQL compares the program's values as C# does, and finds the same rows however it is planned."""

import json
import operator
import random

import harness
from mono.monotest import Case, Program, on_every_mono, on_one_mono
from snapshot.shops import save

JOBS = "FROM objects WHERE class = 'Job' AND live"
FIELDS = "when sent took limit id ratio price account level rights key version text".split()
OPERATORS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, ">=": operator.ge}


def value(path):
    return f"value(address, '{path}')"


def literal(shown):
    return f"'{shown}'" if isinstance(shown, str) else str(shown)


@on_every_mono
class Comparisons(Case):
    @classmethod
    def setUpClass(cls):
        cls.rng = random.Random(harness.seed())
        assembly = harness.compile_csharp(["tests/sql/Jobs.cs", "tests/mono/Driver.cs"],
                                          ["-unsafe"])
        cls.program = Program(cls.mono.program, assembly, str(cls.rng.randrange(1 << 30)))
        cls.addClassCleanup(cls.program.close)
        cls.saved = save(cls.program.live)
        cls.ranks = {name: cls.program.request(name) for name in FIELDS}
        cls.program.request("orders")
        cls.many = save(cls.program.live)

    def rows(self, query, target=None):
        return harness.query(target or self.saved, "sql", query)["rows"]

    def column(self, expression):
        return [row[0] for row in self.rows(f"SELECT {expression} {JOBS} ORDER BY {value('n')}")]

    def counts(self, conditions, source=JOBS):
        return self.rows("SELECT " + ", ".join(
            f"(SELECT count(*) {source} AND {each})" for each in conditions))[0]

    def test_joins_find_what_the_program_finds_equal(self):
        def of(table, name):
            return f"value({table}.address, '{name}')"

        def jobs(table):
            return f"{table}.class = 'Job' AND {table}.live"

        forms = [
            lambda name: f"SELECT count(*) FROM objects a JOIN objects b ON {of('a', name)} = "
                         f"{of('b', name)} WHERE {jobs('a')} AND {jobs('b')}",
            lambda name: f"SELECT sum((SELECT count(*) FROM objects b WHERE is_a(b.address, 'Job') "
                         f"AND b.live AND ({of('b', name)} == {of('a', name)}))) "
                         f"FROM objects a WHERE {jobs('a')}",
            lambda name: f"SELECT count(*) FROM objects a LEFT JOIN refs r ON {of('a', name)} = "
                         f"value(r.target, '{name}') AND r.source = {array} WHERE {jobs('a')}",
            lambda name: f"SELECT count(*) FROM (SELECT {value(name)} AS v {JOBS}) a "
                         f"JOIN (SELECT {value(name)} v {JOBS}) b USING (v)",
            lambda name: f"WITH j AS (SELECT {value(name)} AS v {JOBS}) "
                         f"SELECT count(*) FROM j a, j b WHERE a.v = b.v",
        ]
        array = harness.query(self.saved, "print", "Jobs.all")["value"]["address"]
        for name, ranks in self.ranks.items():
            found = self.rows("SELECT " + ", ".join(f"({form(name)})" for form in forms))[0]
            self.assertEqual(found, [sum(map(ranks.count, ranks))] * len(forms), name)

    @on_one_mono
    def test_a_join_finds_equal_dates_that_are_spelled_differently(self):
        orders = "FROM objects WHERE class = 'Order'"
        query = (f"SELECT count(*) FROM (SELECT {value('utc')} AS day {orders}) a "
                 f"JOIN (SELECT {value('local')} AS day {orders}) b ON a.day = b.day")
        self.assertEqual(self.rows(query, self.many), [[50000]])

    @on_one_mono
    def test_joins_do_not_try_every_pair(self):
        """That would take hours, and the harness gives up after a minute."""
        orders = "FROM objects o WHERE o.class = 'Order'"
        same = "value(p.address, 'id') = value(o.address, 'parent')"
        for query in [
                f"SELECT count(*) FROM objects o JOIN objects p ON {same} "
                "WHERE o.class = 'Order' AND p.class = 'Order'",
                "SELECT count(*) FROM objects o, objects p WHERE o.class = 'Order' AND "
                "p.class LIKE 'Ord%' AND value(o.address, 'id') >= 10 AND "
                "upper(value(o.address, 'name')) = upper(value(p.address, 'name'))",
                "SELECT count(p.address) FROM objects o LEFT JOIN objects p ON p.class = 'Order' "
                "AND number(o.address, 'id') = number(p.address, 'id') + 10 "
                "WHERE o.class = 'Order'",
                f"SELECT count(*) {orders} AND EXISTS (SELECT 1 FROM objects p "
                f"WHERE p.class = 'Order' AND {same})",
                f"SELECT count(*) FROM (SELECT value(address, 'parent') AS parent {orders}) a "
                f"JOIN (SELECT value(address, 'id') AS id {orders}) b ON a.parent = b.id"]:
            self.assertEqual(self.rows(query, self.many), [[49990]], query)

    def test_order_and_equality_are_those_of_the_program(self):
        ranks = ", ".join(f"dense_rank() OVER (ORDER BY {value(name)}) - 1" for name in FIELDS)
        for target in self.program.live, self.saved:
            found = self.rows(f"SELECT {ranks} {JOBS} ORDER BY {value('n')}", target)
            self.assertEqual(dict(zip(FIELDS, map(list, zip(*found)))), self.ranks)

    @on_one_mono
    def test_sorting_grouping_and_extremes(self):
        for name, ranks in self.ranks.items():
            named = f"(SELECT {value(name)} AS v, {value('n')} AS n {JOBS})"
            with self.subTest(name):
                (found,) = self.rows(
                    f"SELECT (SELECT n FROM {named} ORDER BY v DESC, n),"
                    f" (SELECT count(DISTINCT {value(name)}) {JOBS}),"
                    f" (SELECT count(*) FROM (SELECT 1 FROM {named} GROUP BY v)),"
                    f" (SELECT count(*) FROM {named} WHERE v = (SELECT max(v) FROM {named})),"
                    f" (SELECT n FROM (SELECT min({value(name)}), {value('n')} AS n {JOBS}))")
                top = max(ranks)
                self.assertEqual([*found[:4], ranks[found[4]]],
                                 [ranks.index(top), top + 1, top + 1, ranks.count(top), 0])

    def test_a_value_that_was_shown_can_be_typed(self):
        for name, ranks in self.ranks.items():
            shown, picked = self.column(value(name)), self.rng.sample(range(len(ranks)), 4)
            first = picked[0]
            expected = {f"{value(name)} {sign} {literal(shown[first])}":
                        sum(test(rank, ranks[first]) for rank in ranks)
                        for sign, test in OPERATORS.items()}
            expected[f"{literal(shown[first])} < {value(name)}"] = sum(
                rank > ranks[first] for rank in ranks)
            expected[f"{value(name)} IN ({', '.join(literal(shown[i]) for i in picked)})"] = sum(
                rank in [ranks[i] for i in picked] for rank in ranks)
            self.assertEqual(dict(zip(expected, self.counts(expected))), expected)

    @on_one_mono
    def test_other_spellings(self):
        self.assertEqual(set(self.column(value("ratio"))) - {i / 10 for i in range(30)}, set())
        ids = self.column(value("id"))
        self.assertIn(max(ids) - 0xF000000000000000, range(4))
        same = [(f"{value('id')} = {max(ids):#x}", f"{value('id')} = {max(ids)}"),
                (f"{value('id')} > 1.1e19", f"{value('n')} % 4 = 3"),
                (f"{value('level')} >= 'Warning'", f"{value('level')} >= 1"),
                (f"{value('rights')} = 'Write, Read'", f"{value('rights')} = 3"),
                (f"{value('rights')} & 4", f"{value('rights')} BETWEEN 4 AND 7"),
                (f"{value('limit')} > '36:00'", f"{value('limit')} > 36 * 3600"),
                (f"{value('sent')} < '2024-02-29 15:00'", f"{value('sent')} < 1709218800"),
                (f"{value('when')} < '2024-03'", f"substr({value('when')}, 1, 7) < '2024-03'"),
                (f"{value('level')} = 'ERROR' COLLATE NOCASE", f"{value('level')} = 'Error'")]
        found = self.counts(each for pair in same for each in pair)
        self.assertEqual(found[0::2], found[1::2])
        self.assertGreater(min(found[:6]), 0)

    def test_a_span_is_added_up_in_seconds(self):
        seconds = self.program.request("seconds")
        self.assertEqual(self.column("number(address, 'took')"), seconds)
        (found,) = self.rows(f"SELECT sum({value('took')}), max(t) - min(t), sum(t > 60)"
                             f" FROM (SELECT address, {value('took')} AS t {JOBS})")
        for one, other in zip(found, [sum(seconds), max(seconds) - min(seconds),
                                      sum(each > 60 for each in seconds)]):
            self.assertAlmostEqual(one, other, places=5)

    @on_one_mono
    def test_columns_keep_their_names(self):
        query = f"SELECT {value('took')} /* ' */, 'value(1)', '0x10' {JOBS} LIMIT 1"
        answer = harness.query(self.saved, "sql", query)
        self.assertEqual((answer["columns"][1:], answer["rows"][0][1:]),
                         (["'value(1)'", "'0x10'"], ["value(1)", "0x10"]))
        self.assertTrue(answer["columns"][0].startswith(value("took")))

    def test_what_cannot_be_compared_is_said(self):
        amounts = f"SELECT {value('amount')} FROM objects WHERE class = 'Balance' ORDER BY 1"
        done = harness.run(self.saved, "--json", "sql", amounts, status=4)
        self.assertEqual(json.loads(done.stdout, parse_float=str)["rows"][0], ["0." + "3" * 28])
        self.assertIn(f"cannot tell the decimal 0.{'9' * 28} from 1", done.stderr)
        self.assertIn("write a TimeSpan as", harness.run(
            self.saved, "sql", f"SELECT 1 {JOBS} AND {value('took')} > '1 day'", status=4).stderr)

    def condition(self, columns, depth=0):
        """`columns` has some real values of each column."""
        rng = self.rng
        if depth < 2 and rng.random() < 0.5:
            left, right = (self.condition(columns, depth + 1) for _ in range(2))
            return f"({left} {rng.choice(['AND', 'OR', 'AND NOT'])} {right})"
        column = rng.choice(list(columns))

        def operand():
            real = rng.choice(columns[column])
            if real is None or rng.random() < 0.1:
                return rng.choice(["NULL", "0", "-1", "0.5", "''", "'x'", "x'00'", "1e30"])
            if not isinstance(real, str):
                return rng.choice([f"{real}", f"'{real}'", f"{real}.0", f"{real} + 0.5"])
            if not real.startswith("0x"):
                return "'" + rng.choice([real, real, real.lower()]).replace("'", "''") + "'"
            return rng.choice([real, f"'{real}'", f"'{real}'", f"'{int(real, 16)}'", f"{real} + 8",
                               f"{int(real, 16)}.0", f"(SELECT '{real}')", f"'' || '{real}'"])

        sign = rng.choice(["=", "=", "=", "<", "<=", ">", ">=", "<>", "IS"])
        return rng.choice([f"{column} {sign} {operand()}", f"{operand()} {sign} {column}",
                           f"{column} {sign} {operand()} COLLATE NOCASE",
                           f"{column} IN ({operand()}, {operand()}, {operand()})",
                           f"{column} BETWEEN {operand()} AND {operand()}",
                           f"{column} LIKE substr({operand()}, 1, 9) || '%'",
                           f"{column} GLOB substr({operand()}, 1, 9) || '*'"])

    @on_one_mono
    def test_any_condition_gives_the_same_rows_when_it_is_not_handed_down(self):
        for table in "objects", "refs", "classes", "roots", "pins", "threads", "frames":
            sample = harness.query(self.saved, "sql", f"SELECT * FROM {table}")
            columns = dict(zip(sample["columns"], zip(*sample["rows"])))
            conditions = [self.condition(columns) for _ in range(60)]
            # No table sees into a CASE.
            (found,) = self.rows("SELECT " + ", ".join(
                f"(SELECT count(*) || ' ' || total(rowid % 1000003) FROM {table} WHERE {where})"
                for each in conditions for where in (each, f"CASE WHEN {each} THEN 1 END")))
            self.assertEqual(dict(zip(conditions, found[0::2])), dict(zip(conditions, found[1::2])))
            self.assertGreater(len(set(found)), 1, table)

    @on_one_mono
    def test_a_quoted_address_is_an_address_anywhere(self):
        job = self.column("address")[0]
        self.assertEqual(self.counts(
            [f"(address = '{job}' OR size < 0)", f"NOT address <> '{job}'", f"'{job}' IN (address)",
             f"address BETWEEN '{job}' AND '{job}'", f"address IN (SELECT '{job}')",
             f"printf('0x%x', address) = '{job}'", f"address = address('0x' || '{job[2:]}')"]),
            [1] * 7)


if __name__ == "__main__":
    harness.main()
