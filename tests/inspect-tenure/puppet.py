"""Drives puppet.c, which builds whatever heap a test asks for."""

import json
import unittest

import harness

SOURCE = "tests/inspect-tenure/puppet.c"

# From tenure.h.
COMPRESSED, NO_CONCURRENT, NO_EVACUATION = 1, 2, 4
RECORD_PROMOTIONS, RECORD_SITES, RECORD_TRACE = 32, 64, 128
STRONG, WEAK, PINNED = range(3)
PRECISE, CONSERVATIVE = range(2)
MINOR, MAJOR, START_MARKING, FINISH_MARKING = range(4)

# From puppet.c.
LEFT, RIGHT, NODE_SIZE = 8, 16, 32
ELEMENTS = 16

CARD_SIZE, BLOCK_SIZE = 512, 16384


class Puppet(harness.Fixture):
    """The nursery is big enough that collections happen only when a test asks for one."""

    def __init__(self, flags=0, nursery_size=8 << 20, program=None, **options):
        super().__init__(program or harness.compile_tenure(SOURCE), flags, nursery_size, **options)
        self.reference_size = 4 if flags & COMPRESSED else 8
        self.do("stats")

    def do(self, *words):
        return json.loads(self.ask(" ".join(map(str, words))))

    def do_each(self, commands):
        """As do() for each tuple of words, without waiting for every answer in turn."""
        lines = [" ".join(map(str, words)) for words in commands]
        answers = []
        for start in range(0, len(lines), 500):
            batch = lines[start:start + 500]
            self.send("\n".join(batch))
            answers += [self.read_json() for _ in batch]
        return answers

    def slot(self, array, index):
        return array + ELEMENTS + index * self.reference_size

    def space(self, address):
        return [None, "nursery", "major", "large"][self.do("space", address)]

    def poke(self, address, data):
        self.do("poke", address, *data)

    def tenure_all(self):
        """Collects until whatever is reachable and not pinned is old."""
        self.do("collect", MINOR)
        self.do("collect", MINOR)

    def rooted(self, name, *command):
        return self.do("root", name, self.do(*command))

    def tally(self):
        """What it has allocated, as histogram() gives it."""
        return {name: tuple(sums) for name, sums in self.do("tally").items()}

    def each_form(self):
        """Yields the process, then its gcore core, then the kernel core that ends it."""
        yield self.live
        yield self.gcore()
        yield self.kernel_core()

    def query(self, *arguments, **options):
        return harness.query(self.live, *arguments, **options)


def histogram(target, *options):
    """{class: (count, bytes)}"""
    return {each["name"]: (each["count"], each["bytes"])
            for each in harness.query(target, "histogram", *options)["classes"]}


def by_address(items):
    indexed = {int(each["address"], 16): each for each in items}
    assert len(indexed) == len(items), "an address is listed twice"
    return indexed


def pick(item, *keys):
    return tuple(item[key] for key in keys)


class PuppetTest(unittest.TestCase):
    """A subclass that sets `flags` repeats the tests in that mode."""

    flags = 0
    maxDiff = 4000

    def start(self, flags=0, **options):
        puppet = Puppet(self.flags | flags, **options)
        self.addCleanup(puppet.close)
        return puppet
