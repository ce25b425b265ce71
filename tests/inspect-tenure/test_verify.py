"""Each kind of damage is found and named, and none hides another."""

import struct

import harness
from puppet import BLOCK_SIZE, COMPRESSED, LEFT, RIGHT, PuppetTest


def faults(target):
    """{(kind, address, class): detail}"""
    return {(fault["kind"], int(fault["address"], 16), fault["class"]): fault["detail"]
            for fault in harness.query(target, "verify", status=1)["faults"]}


def spoil_header(puppet):
    victim = puppet.do("fixed", "Text", 200)
    puppet.poke(victim, struct.pack("<Q", 0xDEADBEE8))
    return ("bad-header", victim, None), "0xdeadbee8"


def leave_dangling(puppet):
    holder, other = puppet.do("fixed", "Holder"), puppet.do("fixed", "Holder")
    puppet.do("smuggle", holder + LEFT, other + 8)
    return ("dangling-reference", holder, "Holder"), "left"


def break_free_list(puppet):
    first, second = puppet.do_each([("fixed", "Byte[]", 500)] * 2)
    next_free = second + (second - first)
    puppet.poke(next_free, struct.pack("<Q", next_free))
    return ("broken-free-list", first & -BLOCK_SIZE, None), "loop"


def skip_barrier(puppet):
    owner = puppet.do("fixed", "Owner")
    puppet.do("smuggle", owner + RIGHT, puppet.do("new", "Young"))
    return ("missing-barrier", owner, "Owner"), "right"


class Verify(PuppetTest):
    def check(self, target, expected):
        found = faults(target)
        self.assertEqual(found.keys(), expected.keys())
        for fault, detail in expected.items():
            self.assertIn(detail, found[fault])

    def test_each_fault_alone(self):
        for damage in (spoil_header, leave_dangling, break_free_list, skip_barrier):
            with self.subTest(damage.__name__):
                puppet = self.start()
                self.check(puppet.live, dict([damage(puppet)]))

    def test_all_faults_at_once(self):
        puppet = self.start()
        expected = dict(damage(puppet) for damage in
                        (spoil_header, leave_dangling, break_free_list, skip_barrier))
        for target in puppet.each_form():
            self.check(target, expected)

    def test_the_same_store_with_its_barrier_is_no_fault(self):
        puppet = self.start()
        puppet.do("store", puppet.do("fixed", "Owner") + RIGHT, puppet.do("new", "Young"))
        self.assertEqual(puppet.query("verify")["faults"], [])

    def test_a_bad_header_in_the_nursery_makes_counts_partial(self):
        puppet = self.start()
        victim = puppet.do_each([("new", "Node")] * 3)[1]
        puppet.poke(victim, struct.pack("<Q", 0xDEADBEE8))
        self.assertIn(("bad-header", victim, None), faults(puppet.live))
        puppet.query("histogram", status=4)


class CompressedVerify(Verify):
    flags = COMPRESSED


if __name__ == "__main__":
    harness.main()
