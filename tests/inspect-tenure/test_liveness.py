"""Why objects are alive: roots, paths, referrers and retained sizes."""

import collections
import random

import harness
from puppet import (COMPRESSED, CONSERVATIVE, LEFT, MAJOR, MINOR, NODE_SIZE, PINNED, PRECISE, RIGHT,
                    STRONG, WEAK, PuppetTest, by_address, histogram, pick)


def retained(target):
    return {address: each["retained"]
            for address, each in by_address(harness.query(target, "retained")["objects"]).items()}


class Liveness(PuppetTest):
    def test_subscribers_kept_by_a_global(self):
        puppet = self.start()
        bus, array = puppet.rooted("App.bus", "new", "Bus"), puppet.do("new", "Subscriber[]", 50)
        puppet.do("store", bus + RIGHT, array)
        subscribers = puppet.do_each([("new", "Subscriber")] * 50)
        for i, subscriber in enumerate(subscribers):
            puppet.do("store", puppet.slot(array, i), subscriber)
            puppet.do("store", subscriber + LEFT, puppet.do("new", "Byte[]", 1000))
        total = sum(size for _, size in puppet.tally().values())
        for target in puppet.each_form():
            path, = harness.query(target, "why", hex(subscribers[7]))["paths"]
            self.assertEqual(pick(path["root"], "kind", "name"), ("static", "App.bus"))
            self.assertEqual([pick(step, "address", "class") for step in path["steps"]],
                             [(hex(bus), "Bus"), (hex(array), "Subscriber[]"),
                              (hex(subscribers[7]), "Subscriber")])
            self.assertEqual([step["via"] for step in path["steps"][1:]], ["right", "[7]"])
            shape, = harness.query(target, "why", "Byte[]")["paths"]
            self.assertEqual(shape["count"], 50)
            self.assertEqual(retained(target)[bus], total)

    def test_a_queue_kept_by_one_slot_of_a_sleeping_thread(self):
        puppet = self.start()
        head = puppet.do("chain", "Message", 100000)
        puppet.do("hold", "stack", "consumer", head)
        puppet.tenure_all()
        for path in puppet.query("why", "Message")["paths"]:
            self.assertEqual(path["root"]["kind"], "stack")
            self.assertRegex(path["root"]["name"], "consumer.*hold_on_stack")
        self.assertEqual(retained(puppet.live)[head], 100000 * NODE_SIZE)

    def test_referrers_mark_the_unreachable_and_survive_a_cycle(self):
        puppet = self.start()
        owner, target, dead = (puppet.do("new", name) for name in ("Owner", "Target", "Dead"))
        puppet.do("root", "owner", owner)
        puppet.do_each([("store", owner + LEFT, target), ("store", dead + RIGHT, target),
                        ("store", target + RIGHT, owner)])
        found = by_address(puppet.query("referrers", hex(target))["referrers"])
        self.assertEqual({at: pick(each, "class", "field", "offset", "reachable")
                          for at, each in found.items()},
                         {owner: ("Owner", "left", LEFT, True),
                          dead: ("Dead", "right", RIGHT, False)})
        back, = found[owner]["referrers"]
        self.assertEqual(pick(back, "address", "referrers"), (hex(target), []))
        self.assertIn(f"{dead:x}", harness.run(puppet.live, "graph", hex(target)).stdout)

    def test_live_counts_are_the_survivors_of_the_next_full_collection(self):
        chance = random.Random(harness.seed())
        puppet = self.start()
        names = [chance.choice(["A", "B", "C", "D"]) for _ in range(3000)]
        nodes = puppet.do_each((chance.choice(["new", "fixed"]), name) for name in names)
        puppet.do_each(("store", node + field, chance.choice(nodes))
                       for node in nodes for field in (LEFT, RIGHT) if chance.random() < 0.45)
        watchers = puppet.do_each(("handle", WEAK, node) for node in nodes)
        puppet.do_each(("handle", chance.choice([STRONG, PINNED]), node)
                       for node in chance.sample(nodes, 30))
        puppet.do("root", "global", chance.choice(nodes))
        puppet.do("range", PRECISE, "exact", chance.choice(nodes))
        puppet.do("range", CONSERVATIVE, "loose", chance.choice(nodes) + 9)
        puppet.do("hold", "stack", "one", chance.choice(nodes) + 31)
        puppet.do("hold", "register", "other", chance.choice(nodes))
        puppet.do("collect", MINOR)

        foretold = histogram(puppet.live, "--live")
        listed = puppet.query("objects", "--live", "A")["objects"]
        puppet.do("collect", MAJOR)
        alive = puppet.do_each(("target", watcher) for watcher in watchers)
        survivors = collections.Counter(name for name, address in zip(names, alive) if address)
        self.assertEqual(foretold, {name: (n, n * NODE_SIZE) for name, n in survivors.items()})
        self.assertEqual(len(listed), survivors["A"])
        self.assertEqual(histogram(puppet.live), foretold)

    def test_every_kind_of_root_by_name(self):
        puppet = self.start()
        objects = {name: puppet.do("new", name)
                   for name in ("Global", "Exact", "Loose", "Strong", "Pinned", "Weak", "Local")}
        puppet.do("root", "App.config", objects["Global"])
        puppet.do("range", PRECISE, "constants", objects["Exact"])
        puppet.do("range", CONSERVATIVE, "coroutine", objects["Loose"] + 1)
        puppet.do("hold", "stack", "sleeper", objects["Local"])
        handles = {puppet.do("handle", kind, objects[name]): (name.lower(), hex(objects[name]))
                   for kind, name in ((STRONG, "Strong"), (PINNED, "Pinned"), (WEAK, "Weak"))}
        puppet.do("free", puppet.do("handle", STRONG, objects["Weak"]))
        for target in puppet.each_form():
            roots = harness.query(target, "roots")["roots"]
            self.assertEqual({pick(root, "class", "kind", "pins") for root in roots
                              if root["kind"] != "register"},
                             {("Global", "static", False), ("Exact", "range", False),
                              ("Loose", "range", True), ("Strong", "handle", False),
                              ("Pinned", "handle", True), ("Local", "stack", True)})
            self.assertLessEqual({"App.config", "constants", "coroutine"},
                                 {root["name"] for root in roots})
            self.assertEqual({each["handle"]: pick(each, "kind", "address")
                              for each in harness.query(target, "handles")["handles"]}, handles)

    def test_thousands_of_leaked_strong_handles(self):
        puppet = self.start()
        sessions = puppet.do_each([("new", "Session")] * 5000)
        handles = puppet.do_each(("handle", STRONG, session) for session in sessions)
        puppet.do_each(("free", handle) for handle in handles[::5])
        puppet.do("collect", MAJOR)
        self.assertCountEqual([each["handle"] for each in puppet.query("handles")["handles"]],
                              set(handles) - set(handles[::5]))
        path, = puppet.query("why", "Session")["paths"]
        self.assertEqual((path["count"], path["root"]["kind"]), (4000, "handle"))

    def test_a_blocked_finalizer_and_its_backlog(self):
        puppet = self.start()
        files = puppet.do_each([("new", "File")] * 200) + [puppet.rooted("log", "new", "Log")]
        puppet.do_each(("finalizer", file) for file in files)
        puppet.do("collect", MAJOR)
        puppet.do("await_finalizer")
        for target in puppet.each_form():
            document = harness.query(target, "finalizers")
            self.assertEqual(collections.Counter(pick(each, "class", "state")
                                                 for each in document["finalizers"]),
                             {("File", "ready"): 199, ("Log", "registered"): 1})
            self.assertIn("stuck_finalizer",
                          [each["name"] for each in document["thread"]["frames"]])
            self.assertEqual(histogram(target, "--live")["File"][0], 200)
            self.assertEqual({path["root"]["kind"]
                              for path in harness.query(target, "why", "File")["paths"]},
                             {"finalizer"})


class CompressedLiveness(Liveness):
    flags = COMPRESSED


if __name__ == "__main__":
    harness.main()
