"""The interactive shell, through a real terminal."""

import json
import re
import shutil
import stat
import termios
import unittest

import harness
from shell.terminal import CTRL_C, CTRL_D, TAB, UP, Terminal, without_colour
from snapshot.shops import BUFFERS, ORDERS, Shop, counts


class ShellCase(unittest.TestCase):
    runtime = "libtenure"

    def setUp(self):
        self.shop = Shop(self.runtime)
        self.addCleanup(self.shop.close)

    def start(self, target=None, **options):
        terminal = Terminal(target or self.shop.live, **options)
        self.addCleanup(terminal.close)
        return terminal


class OneCopy(ShellCase):
    def orders(self, terminal):
        return json.loads(terminal.ask("histogram Shop.Order --json"))["count"]

    def test_the_target_runs_on_and_refresh_shows_what_it_did(self):
        terminal = self.start()
        self.assertIn(f"Process {self.shop.pid}", terminal.greeting)
        self.assertIn("take a second copy with `refresh`", terminal.ask("diff"))
        self.shop.obey("orders 77")
        self.assertEqual(self.orders(terminal), ORDERS)
        self.assertIn("Copied", terminal.ask("refresh"))
        self.assertEqual(self.orders(terminal), ORDERS + 77)
        self.assertRegex(terminal.ask("diff"), r"\+77 .* Shop\.Order\n")

    def test_every_answer_outlasts_the_target(self):
        terminal = self.start()
        self.shop.close()
        self.assertIn("still in use", terminal.ask("refresh"))
        terminal.ask("objects Shop.Order")
        for line in ("summary", "histogram --live", "object $1", "nursery", "blocks", "pins",
                     "pins --last", "cards", "roots", "handles", "finalizers", "threads", "why $1",
                     "referrers $1", "retained", "graph $1", "verify", "check 'live(*) > 0'",
                     "report heap.html --strings", "snapshot heap.snap", "diff heap.snap"):
            with self.subTest(line):
                answer = terminal.ask(line)
                self.assertTrue(answer.strip())
                self.assertNotIn("pinspect:", answer)
        self.assertEqual(counts(["--core", terminal.home / "heap.snap"])["Shop.Order"], ORDERS)

    def test_handles_stand_for_the_addresses_printed(self):
        terminal = self.start()
        address = re.search(r"(0x\w+) \$3 ", terminal.ask("objects Shop.Order"))[1]
        self.assertIn("static Shop.Store.orders", terminal.ask("why $3"))
        self.assertEqual(json.loads(terminal.ask("object $3 --json"))["address"], address)
        self.assertIn("no address has been printed as $999", terminal.ask("why $999"))
        terminal.ask("refresh")
        self.assertIn("no address has been printed as $3", terminal.ask("why $3"))


class OneCopyOfMono(OneCopy):
    runtime = "mono"


class Keys(ShellCase):
    def test_ways_to_leave(self):
        for keys in "quit\r", "exit\r", "Q\r", CTRL_D:
            with self.subTest(keys):
                terminal = self.start()
                terminal.ask("nonsense")
                terminal.type(keys)
                self.assertEqual(terminal.process.wait(60), 0)
                self.assertTrue(terminal.local_modes() & termios.ECHO)

    def test_interrupt_drops_the_line(self):
        terminal = self.start()
        for _ in range(3):
            terminal.type("histogr")
            terminal.read_until("histogr")
            terminal.interrupt()
            terminal.read_prompt()
        self.assertIn("would pin", terminal.ask("pins"))

    def test_interrupt_cancels_the_command_and_not_the_shell(self):
        self.shop.obey("orders 100000")
        terminal = self.start()
        # The terminal fills up, so the command cannot end before the interrupt.
        terminal.type("objects Shop.Order --limit 0\r")
        terminal.read_until("$1 ")
        terminal.type(CTRL_C)
        rest = terminal.read_prompt()
        self.assertIn("pinspect: cancelled", rest)
        self.assertLess(rest.count("\n"), 50000)
        self.assertIn("100,300 objects", terminal.ask("why Shop.Order"))

    def test_interrupt_ends_a_watch(self):
        terminal = self.start()
        terminal.type("watch\r")
        terminal.read_until("Ctrl-C ends it")
        self.shop.obey("collect 1")
        terminal.read_until("pinned")
        terminal.type(CTRL_C)
        self.assertIn("Pinned most often", terminal.read_prompt())
        self.assertIn("Shop.Order", terminal.ask("retained"))

    def test_history_is_private_and_outlasts_the_shell(self):
        state = harness.scratch_dir() / "new" / "state"
        first = self.start(env={"XDG_STATE_HOME": str(state)})
        answer = first.ask("histogram 'Shop.Order'")
        first.ask("   ")
        self.assertEqual(stat.S_IMODE((state / "pinspect/history").stat().st_mode), 0o600)
        second = self.start(env={"XDG_STATE_HOME": str(state)})
        self.assertEqual(second.ask(UP), answer)

    def test_history_has_a_default_place(self):
        terminal = self.start()
        terminal.ask("pins")
        self.assertIn("pins", (terminal.home / ".local/state/pinspect/history").read_text())

    def test_completion(self):
        terminal = self.start()
        (terminal.home / "my base.snap").touch()
        for typed, meant in [("hist\tShop.Or\t--liv\t", "histogram Shop.Order --live"),
                             ("objects scra\t", "objects Shop.Scrap"),
                             ("objects 'Shop.Sc\t--limit 1", "objects Shop.Scrap --limit 1"),
                             ("!dumph\t-sta\t-ty\tShop.Or\t", "histogram *Shop.Order*"),
                             ("help refe\t", "help referrers"),
                             ("check cou\tShop.Or\t < 5", "check 'count(Shop.Order) < 5'"),
                             ("print sto\to\t.pr\t", "print Shop.Store.orders.price"),
                             ("object Shop.Store.or\t", "object Shop.Store.orders"),
                             ("diff my\t", "diff 'my base.snap'")]:
            with self.subTest(typed):
                self.assertEqual(terminal.ask(typed), terminal.ask(meant))

    def test_completion_lists_what_it_cannot_choose_between(self):
        terminal = self.start()
        terminal.type("re" + TAB)
        self.assertEqual(terminal.read_prompt().split()[1:5],
                         ["referrers", "refresh", "report", "retained"])


class Words(ShellCase):
    def test_nearest_matches(self):
        terminal = self.start()
        self.assertIn("did you mean histogram?", terminal.ask("histgoram"))
        self.assertIn("did you mean gcroot?", terminal.ask("!gcrot $1"))
        self.assertIn("did you mean Shop.Order?", terminal.ask("why Shop.Odrer"))
        self.assertIn("did you mean Shop.Order?", terminal.ask("dumpheap -stat -type Odrer"))

    def test_colour(self):
        plain = self.start().ask("pins")
        self.assertNotIn("\033", plain)
        self.assertEqual(plain.count("handle "), BUFFERS)
        coloured = self.start(env={"NO_COLOR": None}).ask("pins")
        self.assertIn("\033[", coloured)
        self.assertEqual(without_colour(coloured), plain)
        self.assertNotIn("\033", self.start(env={"NO_COLOR": None, "TERM": "dumb"}).ask("pins"))

    def test_a_core_cannot_be_refreshed(self):
        terminal = self.start(self.shop.snapshot())
        self.assertIn("a core does not change", terminal.ask("refresh"))
        self.assertIn("Shop.Order", terminal.ask("histogram"))


class Pager(ShellCase):
    def test_only_long_answers_are_paged(self):
        terminal = self.start(env={"PAGER": "sed 's/^/paged /'"})
        self.assertNotIn("paged", terminal.ask("objects Shop.Order --limit 5"))
        lines = terminal.ask("objects Shop.Order --limit 0").splitlines()
        self.assertEqual([line[:6] for line in lines], ["paged "] * (ORDERS + 2))

    def test_leaving_the_pager_early(self):
        self.shop.obey("orders 100000")
        terminal = self.start(env={"PAGER": "head -n 3"})
        self.assertEqual(len(terminal.ask("objects Shop.Order --limit 0").splitlines()), 3)
        self.assertIn("no address has been printed", terminal.ask("object $50000"))

    def test_the_default_pager_waits_for_a_key(self):
        terminal = self.start(env={"PAGER": None})
        terminal.type("objects Shop.Order --limit 0\r")
        terminal.read_until("$20 ")
        terminal.read_until("--More--" if not shutil.which("less") else ":")
        terminal.type("q")
        self.assertNotIn(f"${ORDERS} ", terminal.read_prompt())

    def test_a_missing_pager_is_named(self):
        terminal = self.start(env={"PAGER": "no-such-pager"})
        self.assertIn("set $PAGER", terminal.ask("objects Shop.Order --limit 0"))


harness.main()
