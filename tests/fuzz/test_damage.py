"""Randomly damaged cores and snapshots, through every command of a sanitized pinspect."""

import json
import mmap
import os
import random
import shlex
import subprocess
import unittest

import harness
from access import elf_core
from access.common import PAGE, rounds, tool
from access.residents import LINK, every_command
from fuzz import sanitized
from snapshot import note, shops

WORD = 8
TIME_LIMIT = 60
# These need a running process, or read no heap.
NOT_FOR_FILES = {"cpu", "help", "monitor", "pauses", "ps", "quit", "refresh", "watch"}


def further_commands(sound, class_name, static):
    """Those that the lists of residents.py and shops.py leave out."""
    address = harness.query("--core", sound, "objects", class_name)["objects"][0]["address"]
    tables = "classes", "roots", "pins", "threads", "frames"
    return [[line] for line in (
        "diagnose", f"diagnose --baseline {sound}", "check findings==0", "threads --objects --all",
        "locks", "tasks", "exceptions", "native", "assemblies", "descriptors", "waste", "sites",
        "trace 2", f"print {address}", f"print {static}", f"statics {static.rpartition('.')[0]}",
        f"retained {class_name}", f"diff {sound}", f"export {harness.scratch_dir() / 'export'}",
        "sql 'SELECT * FROM objects JOIN refs ON source = address LIMIT 50'",
        *(f"sql 'SELECT * FROM {table}'" for table in tables))]


def words_in_use(data):
    """For each page that is not all zero, the offsets of its words that are not."""
    pages = (start for start in range(0, len(data) - PAGE + 1, PAGE)
             if data[start:start + PAGE] != bytes(PAGE))
    return [[start + WORD * i for i,
             word in enumerate(memoryview(data[start:start + PAGE]).cast("Q"))
             if word] for start in pages]


def outside_notes(data, pages):
    notes = [each for each in elf_core.segments(data) if each.type == elf_core.NOTE]
    return [page for page in pages[1:]
            if all(page[-1] < note.offset or page[0] >= note.offset + note.file_size
                   for note in notes)]


def damage(data, pages, chance):
    """Changes some words. Pages are equally likely, which favours sparse tables over bulk."""
    def load(offset):
        return int.from_bytes(data[offset:offset + WORD], "little")

    victims = chance.choice([outside_notes(data, pages)] * 4 + [pages, pages[:4], pages[-4:]])
    for _ in range(chance.choice([1, 3, 10]) * max(1, len(victims) // 20)):
        page = chance.choice(victims)
        offset = chance.choice(page)
        old = load(offset)
        new = chance.choice([0, -1, 2**31 - 1, chance.getrandbits(64),
                             old ^ 1 << chance.randrange(64),
                             old + chance.randrange(-64, 64), load(chance.choice(page)),
                             load(chance.choice(chance.choice(pages)))])
        data[offset:offset + WORD] = (new % 2**64).to_bytes(WORD, "little")


class Damage(unittest.TestCase):
    def assert_survives(self, path, commands):
        """Returns whether the file was opened."""
        script = "".join(" ".join(command) + "\n" for command in commands)
        for style in [], ["--json"]:
            done = subprocess.run(
                [sanitized.program("pinspect"), *style, "--core", path], input=script.encode(),
                capture_output=True, timeout=TIME_LIMIT,
                env={**os.environ, **sanitized.ENVIRONMENT})
            complaint = done.stderr.decode()
            self.assertIn(done.returncode, range(5), f"{path}\n{script}{complaint[-6000:]}")
            self.assertNotIn("Sanitizer", complaint)
            self.assertTrue(done.returncode < 2 or complaint, "a failure gave no reason")
            rest = done.stdout.decode()
            self.assertNotIn("\x1b", rest)
            if not rest:
                return False
        decoder, position = json.JSONDecoder(), 0
        while rest[position:].strip():
            position = decoder.raw_decode(rest, rest.index("{", position))[1]
        return True

    def assert_survives_damage(self, sound, name):
        chance = random.Random(harness.seed())
        commands = every_command(["--core", sound], harness.scratch_dir())
        commands += further_commands(sound, LINK, "Resident.Program.dates")
        names = {command["name"] for command in harness.query("help")["commands"]}
        self.assertEqual(names - {words[0].split()[0] for words in commands}, NOT_FOR_FILES)
        self.assertTrue(self.assert_survives(sound, commands))
        with sound.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            pages = words_in_use(data)
        damaged = sanitized.evidence_dir() / name
        count, opened = rounds(3, 40), 0
        for _ in range(count):
            tool("cp", "--sparse=always", sound, damaged)
            with damaged.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
                damage(data, pages, chance)
                if name.endswith(".snapshot"):
                    note.reseal(data)
            if chance.random() < 0.15:
                os.truncate(damaged, chance.choice(chance.choice(pages)))
            opened += self.assert_survives(damaged, commands)
        damaged.unlink()
        print(f"{name}: {opened} of {count} damaged files could be opened", flush=True)

    def snapshot_of(self, collector):
        path = harness.scratch_dir() / "snapshot"
        harness.run("--core", sanitized.real_core(collector), "snapshot", path)
        return path

    def test_libtenure_core(self):
        self.assert_survives_damage(sanitized.real_core("libtenure"), "libtenure.core")

    def test_mono_core(self):
        self.assert_survives_damage(sanitized.real_core("mono"), "mono.core")

    def test_boehm_core(self):
        self.assert_survives_damage(sanitized.real_core("boehm"), "boehm.core")

    def test_libtenure_snapshot(self):
        self.assert_survives_damage(self.snapshot_of("libtenure"), "libtenure.snapshot")

    def test_mono_snapshot(self):
        self.assert_survives_damage(self.snapshot_of("mono"), "mono.snapshot")

    def test_well_formed_notes_that_make_no_sense(self):
        chance = random.Random(harness.seed())
        damaged = sanitized.evidence_dir() / "note.snapshot"
        for runtime in "libtenure", "mono":
            with shops.Shop(runtime, stock=shops.SMALL_STOCK) as shop:
                sound = shop.snapshot()
            commands = [[shlex.quote(word) for word in each] for each in shops.every_command(sound)]
            commands += further_commands(sound[1], "Shop.Order", "Shop.Store.orders")
            self.assertTrue(self.assert_survives(sound[1], commands))
            for _ in range(rounds(3, 60)):
                snapshot = note.Snapshot(sound[1].read_bytes())
                snapshot.damage(chance)
                damaged.write_bytes(bytes(snapshot))
                self.assert_survives(damaged, commands)
        damaged.unlink()


if __name__ == "__main__":
    harness.main()
