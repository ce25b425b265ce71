"""Which mod each command names in the server of this folder, on every Mono."""

import json
import re

import harness
from mods import server
from mono.monotest import Case, on_every_mono, on_one_mono
from snapshot import shops

COUNT = 1000
NOISE = 50_000  # each change is of 100,000 bytes or more


class Server(Case):
    @classmethod
    def setUpClass(cls):
        cls.server = harness.Fixture((cls.mono or harness.boehm_mono()).program, server.build())
        cls.addClassCleanup(cls.server.close)
        assert cls.server.read_line() == "ok"

    def order(self, orders):
        self.assertEqual(self.server.ask(orders), "ok")

    def diff(self, orders):
        self.before = shops.save(self.server.live)[1]
        self.order(orders)
        return harness.query(self.server.live, "diff", self.before)


class Assemblies(Server):
    def check_growth(self, *changes):
        """Each is an order, and the holder and the assembly that are to be charged with it."""
        answer = self.diff(", ".join(f"{order} {COUNT}" for order, _, _ in changes))
        holders = [row for row in answer["holders"] if abs(row["bytes_delta"]) > NOISE]
        self.assertEqual({row["name"]: row["assembly"] for row in holders},
                         {holder: assembly for _, holder, assembly in changes})
        for row in answer["assemblies"]:
            self.assertAlmostEqual(row["bytes_delta"], sum(
                each["bytes_delta"] for each in holders if each["assembly"] == row["name"]),
                delta=NOISE)
        self.assertEqual(*(sum(row["bytes_delta"] for row in answer[key])
                           for key in ("assemblies", "holders")))

    def test_growth_by_assembly(self):
        self.order("Shops world 1")
        self.check_growth(("Shops log", "Shops.Main.log", "Shops"),
                          ("Quests log", "Quests.Main.log", "Quests"),
                          ("Quests items", "Quests.Main.seen", "Quests"),
                          ("Shops store", "Library.Store.pages", "Shops"),
                          ("Shops subscribe", "Game.Server.Tick", "Shops"),
                          ("Quests quitting", "UnityEngine.Application.quitting", "Quests"),
                          ("Shops extend", "Game.World.extensions", "Shops"),
                          ("game items", "Game.World.items", "Assembly-CSharp"))
        self.assertRegex(harness.run(self.server.live, "diff", self.before).stdout,
                         r"(?s)Assembly\n[^\n]* Shops\n.*World.items \[Assembly-CSharp\]")
        self.check_growth(("Quests handlers", "Game.Server.Tick", "Quests"))

    def test_the_state_of_a_timer_or_a_registration_goes_with_its_callback(self):
        answer = self.diff(f"Shops timers {COUNT}, Quests tokens {COUNT}")
        self.assertEqual({row["name"]: round(row["bytes_delta"], -6) for row in answer["assemblies"]
                          if abs(row["bytes_delta"]) > NOISE},
                         {"Shops": 1_000_000, "Quests": 1_000_000})

    def test_what_a_mod_shares_with_the_game_or_attaches_to_it(self):
        answer = self.diff(f"game items {COUNT}, Shops share {COUNT}, Quests attach {COUNT}")
        self.assertEqual({row["name"]: round(row["bytes_delta"], -6) for row in answer["assemblies"]
                          if abs(row["bytes_delta"]) > NOISE},
                         {"Assembly-CSharp": 1_000_000, "Quests": 1_000_000})

    @on_one_mono
    def test_shares_add_up_in_a_process_a_core_and_a_snapshot(self):
        self.order("Quests log 20000, Shops handlers 1000, Shops extend 17000")
        answers = [harness.query(target, "retained") for target in
                   (self.server.live, self.server.gcore(), shops.save(self.server.live))]
        for answer in answers:
            rows = answer["assemblies"]
            self.assertEqual(rows[:-1], answers[0]["assemblies"][:-1])
            self.assertEqual(sum(row["retained"] for row in rows), answer["live_bytes"])
            self.assertEqual(sum(row["count"] for row in rows), answer["live"])
            self.assertEqual([rows[0]["name"], rows[-1]["name"]], ["Quests", None])
            self.assertGreater(rows[0]["retained"], 20_000_000)
            self.assertNotIn("UnityEngine.CoreModule", [row["name"] for row in rows])
            self.assertEqual(answer["suspects"][0]["assembly"], "Quests")
        finding = harness.query(self.server.live, "diagnose")["findings"][0]
        self.assertEqual(finding["assembly"], "Quests")
        self.assertIn("belongs to the assembly Quests", finding["text"])
        page = self.server.directory / "report.html"
        harness.run(self.server.live, "report", page)
        data = json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(), re.S)[1])
        self.assertEqual(data["assemblies"]["rows"][0]["bytes"], rows[0]["retained"])

    def test_unitys_assemblies_are_framework(self):
        domain, = harness.query(self.server.live, "assemblies")["domains"]
        self.assertEqual({row["name"] for row in domain["assemblies"] if not row["framework"]},
                         {"Loader", "Assembly-CSharp", "Shops", "Quests", "Library"})


class Destroyed(Server):
    HELD = {  # by holder: the count, the assembly and the pattern
        ("Shops.Main.killed", "Shops"): (310, "collection"),
        ("Quests.Main.scores", "Quests"): (320, "collection"),
        ("Game.Server.Tick", "Shops"): (330, "event"),
        ("Game.Server.Tick", "Quests"): (340, "event"),
        ("Game.World.saved", "Shops"): (350, "event"),
        ("Shops.Main.visits", "Shops"): (360, "collection"),
        ("Quests.Main.last", "Quests"): (370, "chain"),
        ("Game.World.enemies", "Assembly-CSharp"): (380, "collection"),
        ("Game.Spawner.spawned", "Assembly-CSharp"): (390, "collection"),
        ("Quests.Main.killed", "Quests"): (400, "collection"),
        ("Game.Enemy.target", "Assembly-CSharp"): (410, None)}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        assert cls.server.ask(
            "Shops killed 310, Quests scores 320, Shops markers 330, Quests closures 340, "
            "Shops listeners 350, Shops visits 360, Quests chain 370, game enemies 380, "
            "game spawners 39, Quests twice 400, game stale 410, "
            "Shops living 500, Shops watched 500, game garbage 500, loader locals 500") == "ok"
        cls.first = shops.save(cls.server.live)
        cls.targets = [harness.query(target, "retained")
                       for target in (cls.server.live, cls.server.gcore(), cls.first)]

    def test_each_holder_and_nothing_else(self):
        for answer in self.targets:
            self.assertEqual({(row["name"], row["assembly"]): (row["count"], row["pattern"])
                              for row in answer["destroyed"]["holders"]}, self.HELD)
            counts = sorted(count for count, _ in self.HELD.values())
            self.assertEqual(answer["destroyed"]["count"], sum(counts))
            self.assertEqual(sorted(row["destroyed"] for row in answer["suspects"]
                                    if row["pattern"] == "destroyed"), counts)

    def test_a_count_is_a_finding_but_a_stale_field_is_a_note(self):
        answer = harness.query(self.first, "diagnose")
        self.assertEqual(sorted(row["destroyed"] for row in answer["findings"]),
                         list(range(310, 401, 10)))
        self.assertEqual([row["destroyed"] for row in answer["notes"]], [410])
        twice, = [row for row in answer["findings"] if row["destroyed"] == 400]
        self.assertIn("Quests.Main.marked", twice["co_holders"][0]["holder"])

    def test_growth(self):
        self.order("Quests closures 60, game stale 300")
        answer = harness.query(self.server.live, "diff", self.first[1])["destroyed"]
        self.assertEqual([(row["name"], row["assembly"], row["count_delta"])
                          for row in answer["holders"] if row["count_delta"]],
                         [("Game.Enemy.target", "Assembly-CSharp", 300),
                          ("Game.Server.Tick", "Quests", 60)])
        answer = harness.query(self.server.live, "diagnose", "--baseline", self.first[1])
        self.assertEqual([(row["destroyed"], row["assembly"], row["growing"])
                          for row in answer["findings"] if row["pattern"] == "destroyed"],
                         [(400, "Quests", True)])


@on_one_mono
class Engine(Server):
    def test_its_size_is_a_note_and_its_growth_is_no_mods(self):
        self.order("game assets 70, game textures 70, Shops log 6000")
        memory = harness.query(self.server.live, "summary")["memory"]
        self.assertEqual(memory["engine"], "Unity")
        engine = harness.query(self.server.live, "native")["engine"]["resident"]
        self.assertTrue(140 << 20 <= engine <= memory["native"], engine)
        answer = harness.query(self.server.live, "diagnose")
        self.assertNotIn("native", [row["kind"] for row in answer["findings"]])
        self.assertIn("Unity engine's", answer["notes"][-1]["text"])

        self.assertIn("Unity engine's", self.diff("game assets 40")["memory"]["text"])
        finding, = harness.query(self.server.live, "diagnose", "--baseline",
                                 self.before)["findings"]
        self.assertRegex(finding["text"], r"Unity engine's.* grew by 4\d\.\d MiB")
        self.assertNotIn("Shops", finding["text"])
        self.order("Shops log 200")
        leak, _ = harness.query(self.server.live, "diagnose", "--baseline", self.before)["findings"]
        self.assertIn("not the main growth", leak["text"])


# The classes themselves stay, and run on Boehm.
for cases in Assemblies, Destroyed, Engine:
    on_every_mono(cases)

if __name__ == "__main__":
    harness.main()
