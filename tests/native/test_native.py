"""`native`, against the program's own mallinfo2 and the blocks that it planted."""

import ctypes.util
import os
import random
import re
import struct
import unittest

import harness
from hangs.common import wait_until_asleep
from harness import stripped
from mono.monotest import Case, on_every_mono
from snapshot import shops

MIB = 1 << 20

# Class and field: holder, blocks, and the bytes asked for behind each.
PLANTED = {
    ("Studio.Picture", "pixels"): ("pictures", 30, 200000),
    ("Studio.Handle", "handle"): ("streams", 40, 3000),
    ("Studio.Raw", "bytes"): ("raws", 500, 2000),
    ("Studio.Numeric", "Address"): ("numbers", 60, 1504),
    ("Studio.Tree", "root"): ("trees", 70, 32 + 2 * 5000),
    ("System.IntPtr[]", "[]"): ("addresses", 3000, 104),
    ("Studio.Slice[]", "[].data"): ("slices", 80, 704),
    ("Studio.Aligned", "start"): ("aligned", 1, 40 * MIB),
    ("Studio.Gallery", "arena"): ("arena", 1, 90000),
}


def kinds(answer):
    return {kind["name"]: kind for kind in answer["kinds"]}


def start(mono, *ways, **options):
    program = harness.Fixture(
        mono.program, harness.compile_csharp("tests/native/Native.cs", ["-unsafe", "-warn:0"]),
        *ways, **options)
    assert program.read_line() == "ready"
    return program


def words_in_core(core, start, end):
    """The words of a range that are not zero, by their offset in the file."""
    table, count = struct.unpack("<32xQ16xH", os.pread(core, 58, 0))
    for kind, offset, address, size in struct.iter_unpack("<I4xQQ8xQ16x",
                                                          os.pread(core, 56 * count, table)):
        if kind == 1 and start <= address < end:
            words = memoryview(os.pread(core, size, offset)).cast("Q")
            yield from ((offset + 8 * at, word) for at, word in enumerate(words) if word)


class Planted:
    ways = "plant", "scatter", "load"

    @classmethod
    def setUpClass(cls):
        cls.program = start(cls.mono, *cls.ways)
        cls.addClassCleanup(cls.program.close)
        # The first answers compile the code that gives them.
        for _ in range(3):
            cls.totals = list(map(int, cls.program.ask("totals").split()))
        wait_until_asleep(cls.program)
        cls.answer = harness.query(cls.program.live, "native")
        cls.memory = harness.query(cls.program.live, "summary")["memory"]

    def test_totals_are_those_of_mallinfo2(self):
        malloc = self.answer["malloc"]
        self.assertEqual(self.answer["allocator"], "glibc")
        self.assertGreater(malloc["arenas"], 1)
        self.assertEqual([malloc["mapped"], malloc["mapped_count"]], self.totals[2:])
        self.assertEqual(malloc["used"] + malloc["free"], sum(self.totals[:2]))
        # Printing the totals takes a few small blocks.
        self.assertAlmostEqual(malloc["used"], self.totals[0], delta=2048)

    def test_the_kinds_add_up(self):
        found, malloc = kinds(self.answer), self.answer["malloc"]
        self.assertAlmostEqual(sum(kind["resident"] for kind in found.values()),
                               self.memory["native"] + self.memory["files"], delta=MIB)
        self.assertLess(found["other"]["resident"], 8 * MIB)
        in_use = "malloc used", "runtime pools", "assembly images"
        self.assertAlmostEqual(sum(found[name]["allocated"] for name in in_use),
                               malloc["used"] + malloc["mapped"], delta=64 << 10)
        self.assertEqual(sum(size["bytes"] for size in self.answer["sizes"]),
                         found["malloc used"]["allocated"])
        self.assertAlmostEqual(found["assembly images"]["allocated"], 40 * MIB, delta=MIB)
        self.assertGreater(found["runtime pools"]["allocated"], 100 << 10)
        with open(f"/proc/{self.program.pid}/maps") as maps:
            code = re.findall(r"^(\w+)-(\w+) rwxp", maps.read(), re.M)
        self.assertEqual(found["JIT code"]["allocated"],
                         sum(int(end, 16) - int(start, 16) for start, end in code))

    def test_each_field_is_charged_with_its_blocks(self):
        found = {(each["class"], each["field"]): each for each in self.answer["owners"]
                 if each["state"] == "live" and each["bytes"] > 16 << 10}
        self.assertCountEqual(found, PLANTED)
        for key, (holder, count, size) in PLANTED.items():
            self.assertEqual((found[key]["holder"], found[key]["count"]),
                             (f"Studio.Gallery.{holder}", count))
            self.assertAlmostEqual(found[key]["bytes"] / count, size, delta=size / 50 + 32, msg=key)
        self.assertLess(found["Studio.Aligned", "start"]["resident"], 5 * MIB)

    def test_closed_handles_own_nothing(self):
        size, = (each for each in self.answer["sizes"] if each["size"] == 7008)
        self.assertEqual((size["count"], size["unowned"]), (20, 20))

    def test_a_snapshot_and_a_core_say_the_same(self):
        saved = harness.query(shops.save(self.program.live), "native")
        for key in "malloc", "owners", "sizes", "imports", "unpaired_calls":
            self.assertEqual(saved[key], self.answer[key])
        core = harness.query(self.program.gcore(), "native")
        self.assertEqual(core["malloc"], self.answer["malloc"])
        self.assertEqual(*([(each["class"], each["holder"], each["count"], each["bytes"])
                            for each in answer["owners"]] for answer in (core, self.answer)))

    def test_a_class_that_frees_is_no_suspect(self):
        calls = {each["caller"]: each["callee"] for each in self.answer["unpaired_calls"]}
        self.assertEqual(calls["Studio.Libc.Take"], "Marshal.AllocHGlobal")
        self.assertEqual(calls["Studio.Aligned..ctor"], "Studio.Libc.memalign")
        self.assertNotIn("Scatter", str(calls))  # it frees too
        self.assertNotIn("Studio.Canvas.Paint", calls)  # its P/Invoke has not been used

    def test_text(self):
        text = harness.run(self.program.live, "native").stdout
        self.assertRegex(text, r" 30 .* Studio.Picture.pixels, held by Studio.Gallery.pictures\n")
        self.assertIn("\nStudio.Libc.memalign\n", text)


@on_every_mono
class Native(Planted, Case):
    pass


class MainArenaInPieces(Planted, Case):
    """A mapping blocks the program's break, as compiled code does sooner or later on Mono 4.8."""
    mono = harness.mono_runtimes()[0]
    ways = "wall", *Planted.ways


class Special(unittest.TestCase):
    mono = harness.mono_runtimes()[0]

    def test_a_stripped_mono(self):
        if not stripped.has_table(self.mono):
            self.skipTest("this Mono needs its debug information")
        with start(stripped.stripped_mono(self.mono), "plant", "load") as program:
            runtime = harness.query(program.live, "summary")["runtime"]
            self.assertEqual(runtime["layout"], "built-in")
            answer = harness.query(program.live, "native")
        self.assertAlmostEqual(kinds(answer)["assembly images"]["allocated"], 40 * MIB, delta=MIB)
        self.assertIn(("Studio.Raw", 500),
                      [(each["class"], each["count"]) for each in answer["owners"]])

    def test_growth_is_charged_to_what_grew(self):
        with start(self.mono, "keep") as program:
            before = shops.save(program.live)[1]
            program.ask("lose")
            memory = harness.query(program.live, "diff", before)["memory"]
            self.assertNotIn("native_owners", memory)
            self.assertRegex(memory["text"], "no live object .* 250 blocks of 30")
            answer = harness.query(program.live, "diagnose", "--baseline", before)
            self.assertEqual([each["text"][:30] for each in answer["findings"]],
                             [memory["text"][:30]])
            self.assertRegex(str(answer["notes"]), "Studio.Picture.* did not grow")
            before = shops.save(program.live)[1]
            program.ask("keep")
            owners = harness.query(program.live, "diff", before)["memory"]["native_owners"]
        self.assertEqual((owners["name"], owners["holder"]),
                         ("Studio.Picture", "Studio.Gallery.pictures"))
        self.assertAlmostEqual(owners["bytes_delta"], 70 * MIB, delta=MIB)

    def test_an_overrun_makes_the_answer_partial(self):
        with start(self.mono) as program:
            program.ask("overrun")
            done = harness.run(program.live, "native", status=4)
        self.assertIn("part of malloc's heap could not be read", done.stderr)

    def test_damage_to_the_arenas_ends_in_an_answer(self):
        program = start(self.mono)
        self.addCleanup(program.close)
        with open(f"/proc/{program.pid}/maps") as maps:
            ranges = re.findall(r"^(\w+)-(\w+) rw.*(?:/libc\.so.*|\[heap\])$", maps.read(), re.M)
        target = program.gcore()
        chance = random.Random(harness.seed())
        with open(target[1], "r+b") as file:
            core = file.fileno()
            parts = [list(words_in_core(core, int(start, 16), int(end, 16)))
                     for start, end in ranges]
            self.assertEqual(len(list(filter(None, parts))), 2)
            for _ in range(300 if os.environ.get("STRESS") else 10):
                part = chance.choice(parts)
                places = chance.sample(part, max(3, len(part) // 5000))
                for offset, word in places:
                    word = chance.choice([word ^ 1 << chance.randrange(64), 0, 2**64 - 16,
                                          chance.choice(part)[1]])
                    os.pwrite(core, struct.pack("<Q", word), offset)
                harness.run(target, "native", status=(0, 3, 4))
                for offset, word in places:
                    os.pwrite(core, struct.pack("<Q", word), offset)

    def test_another_allocator_is_unknown(self):
        library = ctypes.util.find_library("jemalloc")
        if not library:
            harness.unavailable("libjemalloc2 is not installed")
        with start(self.mono, "keep", "keep", "keep", env={"LD_PRELOAD": library}) as program:
            answer = harness.query(program.live, "native", status=4)
            finding, = harness.query(program.live, "diagnose")["findings"]
        self.assertEqual((answer["allocator"], answer["owners"]), ("unknown", []))
        self.assertIn("the allocator, jemalloc, is unknown", finding["text"])

    def test_an_old_snapshot_says_that_it_cannot_tell(self):
        stored = harness.SOURCE_DIR / "tests/snapshot/version-2-values.gz"
        done = harness.run("--core", stored, "native", status=4)
        self.assertIn("older pinspect", done.stdout)

    def test_a_host_of_libtenure(self):
        for flags in [], ["-static"]:
            with self.subTest(flags), harness.Fixture(
                    harness.compile_tenure("tests/native/host.c", ["-O2", *flags])) as host:
                totals = host.read_json()
                answer = harness.query(host.live, "native")
                self.assertEqual({key: answer["malloc"][key] for key in totals}, totals)
                self.assertEqual([(each["class"], each["field"], each["count"], each["bytes"])
                                  for each in answer["owners"]],
                                 [("Buffer", "data", 100, 100 * 5008)])


if __name__ == "__main__":
    harness.main()
