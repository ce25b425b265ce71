"""Promotions, allocation sites, reported frames and traces, against what the program did."""

import harness
from puppet import (COMPRESSED, MAJOR, MINOR, NODE_SIZE, PINNED, RECORD_PROMOTIONS,
                    RECORD_SITES, RECORD_TRACE, RIGHT, PuppetTest, pick)


class Records(PuppetTest):
    def test_they_are_off_by_default(self):
        puppet = self.start()
        for command in (["promotions"], ["sites"], ["trace", 1]):
            self.assertFalse(puppet.query(command)["enabled"])

    def test_promotions_by_class_and_age(self):
        puppet = self.start(RECORD_PROMOTIONS)
        puppet.rooted("early", "chain", "Early", 300)
        for name in "abcd":  # more than fit in what is left of a PLAB
            puppet.rooted(name, "new", "Byte[]", 7984)
        puppet.do("chain", "Garbage", 100)
        puppet.do("collect", MINOR)
        puppet.rooted("late", "chain", "Late", 20)
        puppet.do("collect", MINOR)
        for target in puppet.each_form():
            document = harness.query(target, "promotions")
            self.assertCountEqual(
                [pick(row, "name", "age", "tenured", "count", "bytes")
                 for row in document["classes"]],
                [("Early", 1, False, 300, 300 * NODE_SIZE),
                 ("Early", 2, True, 300, 300 * NODE_SIZE),
                 ("Byte[]", 1, False, 4, 32000), ("Byte[]", 2, True, 4, 32000),
                 ("Late", 1, False, 20, 20 * NODE_SIZE)])
            copies = document["promotions"]
            self.assertEqual((len(copies), document["dropped"]), (628, 0))
            self.assertEqual({copy["route"] for copy in copies}, {"plab", "new-plab", "outside"})
            self.assertEqual({copy["class"] for copy in copies if copy["route"] == "outside"},
                             {"Byte[]"})
            for copy in copies:
                self.assertEqual(copy["plab_size"] >= copy["size"], copy["route"] == "new-plab")

    def test_a_full_ring_keeps_the_latest_promotions_and_exact_sums(self):
        puppet = self.start(RECORD_PROMOTIONS,
                            env={"TENURE_OPTIONS": "record-capacity=16,tenuring-age=1"})
        for name, count in (("First", 100), ("Second", 7), ("Third", 3)):
            puppet.rooted(name, "chain", name, count)
            puppet.do("collect", MINOR)
        document = puppet.query("promotions")
        self.assertEqual([pick(copy, "collection", "class") for copy in document["promotions"]],
                         [(1, "First")] * 6 + [(2, "Second")] * 7 + [(3, "Third")] * 3)
        self.assertEqual(document["dropped"], 94)
        self.assertEqual([row["count"] for row in document["classes"]], [100, 7, 3])

    def test_records_that_found_no_room_make_the_answer_partial(self):
        puppet = self.start(RECORD_PROMOTIONS | RECORD_SITES | RECORD_TRACE,
                            env={"TENURE_OPTIONS": "record-capacity=2"})
        number = puppet.do("trace")
        puppet.do("handle", PINNED, puppet.do("new", "Traced"))
        for name in "First", "Second", "Third":
            puppet.rooted(name, "chain", name, 5)
        puppet.do_each([("collect", MINOR)] * 100)
        for command in ["promotions"], ["sites"], ["trace", number]:
            self.assertIn("had no room for", harness.run(puppet.live, command, status=4).stderr)
            self.assertFalse(puppet.query(command, status=4)["complete"])

    def test_sites_and_jitting_frames(self):
        puppet = self.start(RECORD_SITES)
        puppet.do_each([
            ("new", "Node"),
            ("report", "enter", "main"), ("chain", "Node", 2),
            ("report", "begin", "parse"), ("chain", "Node", 3), ("report", "end", "parse"),
            ("report", "enter", "parse"), ("chain", "Node", 4),
            ("report", "enter", "thrower"), ("report", "exit", "parse"),  # pops both
            ("new", "Byte[]", 9000),
            ("report", "enter", "parse"), ("report", "begin", "emit")])
        for target in puppet.each_form():
            document = harness.query(target, "sites")
            self.assertEqual([pick(site, "class", "method", "jitting", "count", "bytes")
                              for site in document["sites"]],
                             [("Byte[]", "main", False, 1, 9016), ("Node", "parse", False, 4, 128),
                              ("Node", "parse", True, 3, 96), ("Node", "main", False, 2, 64),
                              ("Node", "(no method)", False, 1, 32)])
            self.assertEqual(harness.query(target, "sites", "Node")["sites"], document["sites"][1:])
            methods = {method["name"]: method for method in document["methods"]}
            self.assertEqual(pick(methods["parse"], "calls", "compilations"), (2, 1))
            self.assertGreater(methods["parse"]["compile_ns"], 0)
            self.assertEqual(methods["emit"]["calls"], 0)

            main, = (each for each in harness.query(target, "threads")["threads"]
                     if each["tid"] == puppet.pid)
            frames = [pick(frame, "kind", "name") for frame in main["frames"]]
            self.assertEqual(frames[:3],
                             [("jitting", "emit"), ("managed", "parse"), ("managed", "main")])
            self.assertEqual([name for kind, name in frames[3:]
                              if kind == "native" and name in ("tenure_call_blocking", "main")],
                             ["tenure_call_blocking", "main"])

    def test_trace_from_birth_to_death(self):
        puppet = self.start(RECORD_TRACE)
        number = puppet.do("trace")
        born = puppet.do("new", "Traced")
        holder = puppet.rooted("holder", "fixed", "Holder")
        puppet.do("store", holder + RIGHT, born)
        pin = puppet.do("handle", PINNED, born)
        puppet.do("collect", MINOR)
        puppet.do("free", pin)
        expected = [("allocated", 0, hex(born), "Traced"), ("pinned", 1, hex(born), "Traced")]
        collection, address = 1, born
        while puppet.space(address) == "nursery":
            puppet.do("collect", MINOR)
            collection, address = collection + 1, puppet.do("load", holder + RIGHT)
            kind = "moved" if puppet.space(address) == "nursery" else "promoted"
            expected.append((kind, collection, hex(address), "Traced"))
        puppet.do("root", "holder", 0)
        puppet.do("collect", MAJOR)
        expected += [("died", collection + 1, hex(address), "Traced"),
                     ("dead-referrer", collection + 1, hex(holder), "Holder")]
        for target in puppet.each_form():
            events = harness.query(target, "trace", number)["events"]
            self.assertEqual([pick(event, "kind", "collection", "address", "class")
                              for event in events], expected)
            self.assertEqual(events[-1]["offset"], RIGHT)
            self.assertEqual(harness.query(target, "trace", number + 1)["events"], [])


class CompressedRecords(Records):
    flags = COMPRESSED


if __name__ == "__main__":
    harness.main()
