"""What fills the heap, and the collector's mechanisms as the inspector shows them."""

import struct

import harness
from puppet import (BLOCK_SIZE, COMPRESSED, ELEMENTS, FINISH_MARKING, MAJOR, MINOR,
                    NO_CONCURRENT, NODE_SIZE, PINNED, START_MARKING, PuppetTest, by_address,
                    histogram, pick)


class Contents(PuppetTest):
    def test_counts_and_bytes_are_what_the_target_allocated(self):
        puppet = self.start()
        puppet.rooted("old", "chain", "Old", 30000)
        puppet.do("handle", PINNED, puppet.do("new", "Stayer"))
        puppet.tenure_all()
        puppet.rooted("survivors", "chain", "Survivor", 777)
        puppet.do("collect", MINOR)
        puppet.do("chain", "Garbage", 5000)
        for name in ("Text", "Byte[]", "Node[]", "Entry[]"):
            puppet.do_each((how, name, length) for how in ("new", "fixed")
                           for length in (0, 1, 7, 499, 998, 999, 7984, 7985, 100000))
        puppet.do_each((how, name) for how in ("new", "fixed") for name in ("Empty", "Sample") * 3)
        expected = puppet.tally()
        for target in puppet.each_form():
            self.assertEqual(histogram(target), expected)
            spaces = harness.query(target, "summary")["spaces"]
            self.assertCountEqual([space["name"] for space in spaces],
                                  ["nursery", "major", "large"])
            self.assertEqual(harness.query(target, "verify")["faults"], [])

    def test_objects_that_were_born_in_blocks(self):
        puppet = self.start(nursery_size=0)
        puppet.rooted("old", "chain", "Old", 1000000)
        expected = puppet.tally()
        self.assertEqual(puppet.query("summary")["counters"]["pretenured_bytes"],
                         puppet.do("stats")["pretenured_bytes"])
        for target in puppet.each_form():
            self.assertEqual(histogram(target), expected)
            self.assertEqual(harness.query(target, "verify")["faults"], [])

    def test_an_empty_heap(self):
        puppet = self.start()
        self.assertEqual(histogram(puppet.live), {})
        for command in ("summary", "nursery", "blocks", "pins", "cards", "roots", "retained"):
            harness.run(puppet.live, command)

    def test_objects_lists_each_instance_with_its_space(self):
        puppet = self.start()
        made = {puppet.do("new", "Byte[]", 3): (24, "nursery"),
                puppet.do("fixed", "Byte[]", 100): (120, "major"),
                puppet.do("new", "Byte[]", 10001): (10024, "large")}
        puppet.do("new", "Node")
        listed = by_address(puppet.query("objects", "Byte*")["objects"])
        self.assertEqual({at: pick(each, "size", "space") for at, each in listed.items()}, made)

    def test_object_decodes_every_type_of_field(self):
        puppet = self.start()
        sample, link = puppet.do("new", "Sample"), puppet.do("new", "Node")
        puppet.poke(sample + 8,
                    struct.pack("<b?HfqdQ", -5, True, 65535, 1.5, -2**40, -0.25, 0x1234))
        puppet.do("store", sample + 40, link)
        for target in puppet.each_form():
            shown = harness.query(target, "object", hex(sample + 47))
            self.assertEqual(pick(shown, "address", "class", "size", "space"),
                             (hex(sample), "Sample", 48, "nursery"))
            self.assertEqual([pick(each, "name", "type", "offset", "value")
                              for each in shown["fields"]],
                             [("small", "int8", 8, -5), ("flag", "bool", 9, True),
                              ("port", "uint16", 10, 65535), ("ratio", "float", 12, 1.5),
                              ("balance", "int64", 16, -2**40), ("mean", "double", 24, -0.25),
                              ("native", "pointer", 32, "0x1234"),
                              ("link", "reference", 40, hex(link))])

    def test_object_shows_strings_and_elements(self):
        puppet = self.start()
        words = "sm\u00f8r \"\x1b[2J".encode()
        text = puppet.do("new", "Text", len(words))
        puppet.poke(text + ELEMENTS, words)
        array, entries = puppet.do("new", "Node[]", 3), puppet.do("fixed", "Entry[]", 2)
        puppet.do("store", puppet.slot(array, 1), text)
        puppet.poke(entries + ELEMENTS + 16, struct.pack("<i", -9))
        puppet.do("store", entries + ELEMENTS + 24, array)
        self.assertEqual(puppet.query("object", hex(text))["string"], words.decode())
        self.assertNotIn("\x1b", harness.run(puppet.live, "object", hex(text)).stdout)
        self.assertEqual(puppet.query("object", hex(array))["elements"], [None, hex(text), None])
        self.assertEqual(puppet.query("object", hex(entries))["elements"],
                         [{"weight": 0, "key": None}, {"weight": -9, "key": hex(array)}])

    def test_snapshot_diff_check_and_report(self):
        puppet = self.start()
        puppet.rooted("App.cache", "chain", "Node", 100)
        baseline = puppet.directory / "baseline"
        harness.run(puppet.live, "snapshot", baseline)
        self.assertEqual(histogram(["--core", baseline], "--live"), puppet.tally())
        puppet.rooted("App.leak", "chain", "Leaked", 40)
        self.assertEqual([pick(row, "name", "count_delta", "bytes_delta")
                          for row in puppet.query("diff", baseline)["classes"]],
                         [("Leaked", 40, 40 * NODE_SIZE)])
        checks = puppet.query("check", "live(Node) <= 100", "count(Leak*) < 40", status=1)["checks"]
        self.assertEqual([pick(each, "value", "ok") for each in checks], [(100, True), (40, False)])
        harness.run(puppet.live, "report", puppet.directory / "page.html")
        self.assertIn("App.leak", (puppet.directory / "page.html").read_text(encoding="utf-8"))


class Mechanisms(PuppetTest):
    def blocks(self, puppet):
        return by_address(puppet.query("blocks")["blocks"])

    def tenure_an_array_of_nodes(self, puppet, count):
        array = puppet.rooted("nodes", "new", "Node[]", count)
        nodes = puppet.do_each([("new", "Node")] * count)
        puppet.do_each(("store", puppet.slot(array, i), node) for i, node in enumerate(nodes))
        puppet.tenure_all()
        return array

    def drop_all_but_each_tenth(self, puppet, array, count):
        puppet.do_each(("store", puppet.slot(array, i), 0) for i in range(count) if i % 10)

    def test_blocks_and_large_objects(self):
        puppet = self.start()
        nodes = puppet.do_each([("fixed", "Node")] * 7)
        text, large = puppet.do("fixed", "Text", 16), puppet.do("new", "Byte[]", 70000)
        document = puppet.query("blocks")
        self.assertEqual({at: pick(block, "slot_size", "used", "pinned", "has_references", "swept")
                          for at, block in by_address(document["blocks"]).items()},
                         {nodes[0] & -BLOCK_SIZE: (NODE_SIZE, 7, True, True, True),
                          text & -BLOCK_SIZE: (32, 1, True, False, True)})
        self.assertEqual([pick(each, "address", "size") for each in document["large"]],
                         [(hex(large), ELEMENTS + 70000)])

    def test_the_dead_in_unswept_blocks_are_not_counted(self):
        puppet = self.start(NO_CONCURRENT)
        array = self.tenure_an_array_of_nodes(puppet, 5000)
        self.drop_all_but_each_tenth(puppet, array, 5000)
        self.assertEqual(histogram(puppet.live)["Node"][0], 5000)
        puppet.do("collect", MAJOR)
        blocks = self.blocks(puppet).values()
        self.assertEqual({block["swept"] for block in blocks}, {False})
        self.assertEqual(sum(block["used"] for block in blocks), 500)
        self.assertEqual(histogram(puppet.live)["Node"][0], 500)
        self.assertEqual(puppet.query("verify")["faults"], [])

    def test_evacuation_empties_sparse_blocks_but_not_one_with_a_pin(self):
        puppet = self.start()
        array = self.tenure_an_array_of_nodes(puppet, 5000)
        self.drop_all_but_each_tenth(puppet, array, 5000)
        stayer = puppet.do("load", puppet.slot(array, 2500))
        puppet.do("handle", PINNED, stayer)
        puppet.do("collect", MAJOR)
        sparse = self.blocks(puppet)
        puppet.do("collect", MAJOR)
        dense = self.blocks(puppet)
        self.assertLess(len(dense), len(sparse) / 3)
        self.assertTrue(dense.pop(stayer & -BLOCK_SIZE)["has_pinned"])
        self.assertEqual({block["to_space"] for block in dense.values()}, {True})
        self.assertEqual(sum(block["used"] for block in dense.values()),
                         puppet.do("stats")["objects_evacuated"])
        self.assertEqual(by_address(puppet.query("objects", "Node")["objects"]).keys(),
                         set(puppet.do_each(("load", puppet.slot(array, i))
                                            for i in range(0, 5000, 10))))

    def test_concurrent_marking_is_shown_and_leaves_the_answer_whole(self):
        puppet = self.start()
        puppet.rooted("list", "chain", "Node", 20000)
        puppet.tenure_all()
        puppet.do("collect", START_MARKING)
        self.assertEqual(pick(puppet.query("summary"), "marking", "collecting"), (True, False))
        self.assertEqual(histogram(puppet.live), puppet.tally())
        puppet.do("collect", FINISH_MARKING)
        self.assertFalse(puppet.query("summary")["marking"])

    def test_summary_has_the_counters_that_the_target_reads(self):
        puppet = self.start()
        array = self.tenure_an_array_of_nodes(puppet, 5000)
        self.drop_all_but_each_tenth(puppet, array, 5000)
        puppet.do("handle", PINNED, puppet.do("new", "Text", 1))
        puppet.do_each(("collect", kind) for kind in (START_MARKING, FINISH_MARKING, MAJOR, MINOR))
        stats = puppet.do("stats")
        committed = stats.pop("committed")
        for target in puppet.each_form():
            summary = harness.query(target, "summary")
            self.assertEqual(summary["runtime"]["name"], "libtenure")
            self.assertEqual(summary["counters"], stats)
            self.assertEqual(sum(space["bytes"] for space in summary["spaces"]), committed)

    def test_nursery_fragments_lie_between_the_pinned_objects(self):
        puppet = self.start()
        pinned = []
        for _ in range(3):
            puppet.do("new", "Byte[]", 4000)
            pinned.append(puppet.do("new", "Node"))
            puppet.do("handle", PINNED, pinned[-1])
        puppet.do("collect", MINOR)
        nursery = puppet.query("nursery")
        start, end = int(nursery["start"], 16), int(nursery["end"], 16)
        self.assertEqual(end - start, 8 << 20)
        starts = [start] + [address + NODE_SIZE for address in pinned]
        self.assertEqual([pick(fragment, "start", "size") for fragment in nursery["fragments"]],
                         [(hex(low), high - low) for low, high in zip(starts, pinned + [end])])

    def test_9000_pinned_buffers_fragment_the_nursery(self):
        puppet = self.start()
        made = puppet.do_each([("new", "Buffer"), ("new", "Byte[]", 400)] * 9000)
        self.assertEqual(puppet.do("stats")["minor_collections"], 0)
        buffers = made[::2]
        puppet.do_each(("handle", PINNED, buffer) for buffer in buffers)
        puppet.do("collect", MINOR)
        self.assertEqual(by_address(puppet.query("pins")["pins"]).keys(), set(buffers))
        gaps = [high - low - NODE_SIZE for low, high in zip(buffers, buffers[1:])]
        nursery = puppet.query("nursery")
        self.assertEqual(pick(nursery, "pinned", "unusable", "degraded"),
                         (9000, sum(gap for gap in gaps if gap < 512), False))
        self.assertEqual(histogram(puppet.live), {"Buffer": (9000, 9000 * NODE_SIZE)})

    def test_a_nursery_full_of_pins_is_degraded(self):
        puppet = self.start(nursery_size=64 << 10)
        while puppet.space(buffer := puppet.do("new", "Byte[]", 400)) == "nursery":
            puppet.do("handle", PINNED, buffer)
        self.assertTrue(puppet.query("nursery")["degraded"])
        self.assertEqual(histogram(puppet.live), puppet.tally())


class CompressedContents(Contents):
    flags = COMPRESSED


class CompressedMechanisms(Mechanisms):
    flags = COMPRESSED


if __name__ == "__main__":
    harness.main()
