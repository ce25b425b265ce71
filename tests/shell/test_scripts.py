"""Scripts, help and the SOS aliases."""

import json
import re
import unittest

import harness
from snapshot.shops import ORDERS, Shop

SCRIPT = "histogram Shop.*\nobjects Shop.Order --limit 2\nwhy $2\ncheck 'count(Shop.Order) > 1'\n"


def documents(text):
    found = []
    while text := text.lstrip():
        document, end = json.JSONDecoder().raw_decode(text)
        found.append(document)
        text = text[end:]
    return found


def setUpModule():
    global shop, core
    shop = Shop("libtenure")
    core = shop.snapshot()


def run_file(content, *options, status=0):
    path = harness.scratch_dir() / "script"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return harness.run(core, "--script", path, *options, status=status)


class Scripts(unittest.TestCase):
    def test_as_people_save_them(self):
        clean = harness.run(core, stdin=SCRIPT).stdout
        self.assertIn("static Shop.Store.orders", clean)
        forms = {
            "clean": SCRIPT,
            "CRLF": SCRIPT.replace("\n", "\r\n"),
            "CR": SCRIPT.replace("\n", "\r"),
            "byte order mark": "\ufeff" + SCRIPT,
            "no final newline": SCRIPT.rstrip(),
            "blank lines": "\n" + SCRIPT.replace("\n", "\n\n \t\n"),
            "spaces": "  " + SCRIPT.replace("\n", " \t\n\t").replace(" --", "   --"),
            "no-break spaces": SCRIPT.replace(" --", "\xa0--"),
            "comments": "#!/usr/bin/pinspect\n" + SCRIPT.replace("\n", " # it's \"so\n  # too\n"),
            "double quotes": SCRIPT.replace("'", '"'),
            "no quotes": SCRIPT.replace("'", ""),
            "backslashes": SCRIPT.replace("'", "").replace(" > ", "\\ >\\ "),
            "capitals": SCRIPT.replace("why", "WHY").replace("check", "Check"),
            "quit": SCRIPT + "quit\nnonsense\n",
        }
        for name, form in forms.items():
            with self.subTest(name):
                done = run_file(form)
                self.assertEqual((done.stdout, done.stderr), (clean, ""))

    def test_goes_on_after_an_error_and_names_its_line(self):
        done = run_file("# one\r\npnis\r\n\r\npins --lost\r\nwhy 'x\r\n--live\r\nhistogram\r\n",
                        status=2)
        self.assertIn("Shop.Order", done.stdout)
        for line, cause in [(2, "did you mean pins"), (4, "--lost"), (5, "never closed"),
                            (6, "no command")]:
            self.assertRegex(done.stderr, f"script, line {line}: .*{cause}")

    def test_exits_with_the_worst_status(self):
        lines = {0: "pins", 1: "check count(*) < 1", 2: "pnis", 3: "diff missing.snap"}
        for statuses in [(), (0, 1, 0), (2, 1), (1, 3, 2, 0)]:
            script = "\n".join(lines[status] for status in statuses)
            harness.run(core, stdin=script, status=max(statuses, default=0))
        approximate = [*shop.live, "--no-pause"]
        harness.run(approximate, stdin="pins\nhelp\n", status=4)
        harness.run(approximate, stdin="pins\npnis\npins\n", status=2)

    def test_one_document_for_each_command(self):
        done = run_file("histogram Shop.Order\n\npnis\nhelp why\nhistogram --json --limit 1\nquit",
                        "--json", status=2)
        first, failed, helped, last = documents(done.stdout)
        self.assertEqual(first["count"], ORDERS)
        self.assertEqual(failed, {"schema": 1, "complete": False, "line": 3, "status": 2})
        self.assertEqual(helped["commands"][0]["name"], "why")
        self.assertEqual(len(last["classes"]), 1)

    def test_options_do_not_leak_into_the_next_line(self):
        done = run_file("histogram --limit 1 --live\nhistogram\n", "--json")
        self.assertEqual(documents(done.stdout)[1], harness.query(core, "histogram"))

    def test_a_pipe_is_answered_line_by_line(self):
        with Shop("libtenure") as growing, harness.Fixture(harness.PINSPECT, *growing.live) as pipe:
            pipe.send("histogram Shop.Order --json")
            pipe.read_until("}")
            growing.obey("orders 9")
            pipe.send("refresh --json\ndiff --json")
            pipe.read_until("}")
            growth = json.loads("".join(pipe.read_until("}")) + "}")["classes"]
        self.assertEqual({each["name"]: each["count_delta"] for each in growth}["Shop.Order"], 9)

    def test_what_is_not_a_script_is_refused(self):
        self.assertIn("save it as UTF-8", run_file(SCRIPT.encode("utf-16"), status=2).stderr)
        self.assertIn("longer than 65536", run_file("why " + "x" * 70000, status=2).stderr)
        self.assertIn("1024 words", run_file("check" + " x" * 2000, status=2).stderr)
        for path, cause in ("/", "Is a directory"), ("/no/such", "No such file"):
            self.assertIn(cause, harness.run(core, "--script", path, status=2).stderr)
        self.assertIn("--live belongs", harness.run(core, "--live", stdin=SCRIPT, status=2).stderr)

    def test_an_empty_script_is_remarked_on(self):
        self.assertIn("no command was given", run_file("# nothing\n").stderr)

    def test_a_missing_target_is_reported_once(self):
        done = harness.run("--core", "/no/such", stdin=SCRIPT, status=3)
        self.assertEqual(done.stderr.count("No such file"), 1)

    def test_the_scripts_own_text_cannot_steer_the_terminal(self):
        self.assertNotIn("\033", run_file("\033[2Jx\nwhy \033[2J\n", status=2).stderr)


class Redirection(unittest.TestCase):
    def setUp(self):
        self.home = harness.scratch_dir()

    def run_lines(self, *lines, status=0):
        return harness.run(core, stdin="\n".join(lines), status=status, cwd=self.home)

    def test_to_a_file(self):
        done = self.run_lines("histogram > one", "histogram >'t w o' # comment")
        self.assertEqual(done.stdout + done.stderr, "")
        for name in "one", "t w o":
            self.assertEqual((self.home / name).read_text(), self.run_lines("histogram").stdout)

    def test_to_a_command_in_order(self):
        done = self.run_lines("print Shop.Store.orders.id",
                              "objects Shop.Order --limit 0 | grep -c Shop.Order | tr 0 o",
                              "histogram |grep nothing", "print Shop.Store.orders.id")
        self.assertEqual(done.stdout.split(), [str(ORDERS), str(ORDERS).replace("0", "o"), str(ORDERS)])

    def test_a_command_that_stops_reading_is_no_failure(self):
        done = self.run_lines("objects * --json | true", "objects * --json | head -1", "help quit")
        self.assertEqual((done.stdout[:2], done.stderr), ("{\n", ""))
        self.assertIn("quit", done.stdout)

    def test_a_budget_still_compares(self):
        for budget in "count(*) > 1", "count(*) >1", "count(*) >= 1", "count(*)> 1", "'count(*) > 1'":
            plain = self.run_lines(f"check {budget}").stdout
            self.assertEqual(list(self.home.iterdir()), [])
            self.assertEqual(self.run_lines(f"check {budget} | cat").stdout, plain)
            self.run_lines(f"check {budget} > out")
            self.assertEqual((self.home / "out").read_text(), plain)
            (self.home / "out").unlink()
        self.run_lines("check count(*) < 1 > out", status=1)
        self.assertTrue((self.home / "out").exists())

    def test_a_failure_loses_nothing(self):
        (self.home / "kept").write_text("old")
        before = core[1].read_bytes()
        for line, status, cause in [
                ("pnis > kept", 2, "no command"), (f"pins > {core[1]}", 2, "is the core"),
                ("pins > no/such", 3, "no/such"), ("pins >> kept", 2, "no >>"),
                ("pins > kept more", 2, "one file name"), ("pins >", 2, "one file name"),
                ("pins |", 2, "a command must follow"), ("> kept", 2, "no command before"),
                ("pins | ./no-such-program", 2, "did not run")]:
            with self.subTest(line):
                self.assertIn(cause, self.run_lines(line, status=status).stderr)
        self.assertEqual([each.read_text() for each in self.home.iterdir()], ["old"])
        self.assertEqual(core[1].read_bytes(), before)


class Aliases(unittest.TestCase):
    def test_each_answers_as_its_command_does(self):
        order = harness.query(core, "objects", "Shop.Order")["objects"][0]["address"]
        pairs = [("dumpheap -stat", "histogram"),
                 ("!DumpHeap -Type Order -live -STAT", "histogram *Order* --live"),
                 ("dumpheap --limit 2 -type Order", "objects *Order* --limit 2"),
                 ("dumpheap", "objects *"),
                 ("dumpheap -min 85000", "objects * --min 85000"),
                 ("dumpheap -stat -min 1K -live", "histogram --min 1024 --live"),
                 ("dumpheap -strings -stat", "waste"),
                 ("p Shop.Store.orders", "print Shop.Store.orders"),
                 (f"!dcd {order}", f"print {order}"),
                 ("DumpClass Shop.Store --limit 9", "statics Shop.Store --limit 9"),
                 ("dumpdomain", "assemblies"),
                 ("!syncblk -all", "locks"),
                 ("dumpasync -stacks", "tasks"),
                 ("!pe -nested", "exceptions"),
                 (f"objsize {order}", f"retained {order}"),
                 (f"dumpobj {int(order, 16):016x}", f"object {order}"),
                 (f"!do {order}", f"object {order}"),
                 (f"GCRoot -all {order}", f"why {order}"),
                 ("gchandles -stat", "handles"),
                 ("FinalizeQueue -allReady", "finalizers"),
                 ("!verifyheap", "verify"),
                 ("clrstack -all -f", "threads"),
                 ("eeheap -gc", "summary"),
                 ("!Threads", "threads")]
        scripted = documents(run_file("\n".join(alias for alias, _ in pairs), "--json").stdout)
        for (alias, command), in_script in zip(pairs, scripted, strict=True):
            with self.subTest(alias):
                expected = harness.query(core, command.split())
                self.assertEqual(in_script, expected)
                self.assertEqual(harness.query(alias.split(), "-c", core[1]), expected)

    def test_min_leaves_out_smaller_objects(self):
        everything = harness.query(core, "objects", "*")["objects"]
        for least in 48, 49, 85000:
            sizes = [each["size"] for each in everything if each["size"] >= least]
            for command in "objects", "histogram":
                answer = harness.query(core, command, "*", "--min", least)
                self.assertEqual((answer["count"], answer["bytes"]), (len(sizes), sum(sizes)))

    def test_wrong_flags(self):
        self.assertIn("no -type", harness.run(core, "dumpheap", "-strings", "-min", 9, status=2).stderr)
        self.assertIn("does not take -mt", harness.run(core, "dumpheap", "-mt", status=2).stderr)
        self.assertIn("-type needs", harness.run(core, "dumpheap", "-type", status=2).stderr)


class Help(unittest.TestCase):
    def test_every_command_has_an_example_that_parses(self):
        order = harness.query(core, "objects", "Shop.Order")["objects"][0]["address"]
        for command in harness.query("help")["commands"]:
            with self.subTest(command["name"]):
                text = harness.run("help", command["name"]).stdout
                self.assertIn(f"Example\n  {command['example']}\n", text)
                self.assertEqual(run_file(command["name"] + " --help").stdout, text)
                if command["name"] not in ("watch", "pauses", "cpu", "sites", "refresh", "trace",
                                           "monitor"):
                    line = re.sub(r"0x\w+", order, command["example"])
                    harness.run(core, stdin=f"snapshot before.snap\n{line}", status=(0, 1),
                                cwd=harness.scratch_dir())

    def test_shell_commands_are_refused_outside_it(self):
        self.assertIn("for the shell", harness.run(shop.live, "refresh", status=2).stderr)


harness.main()
