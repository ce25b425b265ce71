"""A snapshot or a core that an interrupted copy has left with zeros gives no whole answer."""

import struct
import subprocess
import unittest

import harness
from access import elf_core
from snapshot import note, shops
from snapshot.note import PAGE

ORDERS = 300
STOCK = [f"orders {ORDERS}", "archive 9000", "collect 2", "orders 100"]
ALL_ORDERS = f"(Shop.Order) == {ORDERS + 100}"


def pages_in_use(data):
    return [at for at in range(0, len(data), PAGE) if any(data[at:at + PAGE])]


def zeroed(data, start, end):
    end = min(end, len(data))
    return data[:start] + bytes(end - start) + data[end:]


class Damaged(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shop = shops.Shop("libtenure", stock=STOCK)
        cls.addClassCleanup(cls.shop.close)
        cls.sound = cls.shop.snapshot()
        cls.format_3 = cls.sound[1].read_bytes()
        older = note.Snapshot(cls.format_3)
        older.version = 2
        cls.format_2 = bytes(older)
        cls.path = harness.scratch_dir() / "damaged"

    def run_on(self, data, *command):
        self.path.write_bytes(data)
        return subprocess.run([harness.PINSPECT, "--core", self.path, *command],
                              capture_output=True, text=True, timeout=60)

    def test_the_checksums_are_as_documented(self):
        self.assertEqual(note.Snapshot(self.format_3).version, 3)
        copy = bytearray(self.format_3)
        note.reseal(copy)
        self.assertEqual(copy, self.format_3)
        for data in self.format_3, self.format_2, bytes(note.Snapshot(self.format_3)):
            self.assertEqual(self.run_on(data, "check", "live" + ALL_ORDERS).returncode, 0)

    def test_any_page_of_zeros_in_format_3(self):
        for page in pages_in_use(self.format_3):
            for end, command in ((page + PAGE, ["check", "count(*) >= 0"]),
                                 (page + PAGE, ["histogram"]),
                                 (len(self.format_3), ["check", "live(Shop.Order) < 100"])):
                done = self.run_on(zeroed(self.format_3, page, end), *command)
                self.assertIn(done.returncode, (3, 4), (page, command))
                self.assertRegex(done.stderr, "damaged|not a core")

    def test_any_page_of_zeros_in_format_2(self):
        """A page of plain data may be lost unseen, but no object."""
        right = self.run_on(self.format_2, "histogram", "--live").stdout
        for page in pages_in_use(self.format_2):
            for end in page + PAGE, len(self.format_2):
                data = zeroed(self.format_2, page, end)
                for command in ["histogram", "--live"], ["check", "count" + ALL_ORDERS]:
                    done = self.run_on(data, *command)
                    if done.returncode not in (3, 4):
                        self.assertEqual(done.returncode, 0, (page, end, command))
                        self.assertTrue(command[0] == "check" or done.stdout == right, (page, end))

    def test_one_bit_of_the_headers_or_notes(self):
        notes = note.Snapshot(self.format_3).segments[0]
        end = notes[2] + notes[5]
        for at in *range(0, notes[2] + 40, 5), *range(notes[2], end, 97), *range(end - 60, end, 3):
            data = bytearray(self.format_3)
            data[at] ^= 1
            self.assertEqual(self.run_on(data, "threads").returncode, 3, at)

    def test_an_older_version_does_not_switch_the_checks_off(self):
        for version in 1, 2:
            data = bytearray(self.format_3)
            struct.pack_into("<I", data, note.Snapshot(self.format_3).segments[0][2] + 24, version)
            done = self.run_on(data, "histogram")
            self.assertEqual(done.returncode, 3)
            self.assertIn("do not match their checksum", done.stderr)

    def test_a_value_in_a_damaged_part_is_not_shown(self):
        order = int(harness.query(self.sound, "print", "Shop.Store.orders")["value"]["address"], 16)
        segment, = (each for each in note.Snapshot(self.format_3).segments[1:]
                    if 0 <= order - each[3] < each[6])
        data = bytearray(self.format_3)
        data[segment[2] + order - segment[3] + 32] ^= 1
        done = self.run_on(data, "print", "Shop.Store.orders.price")
        self.assertIn(done.returncode, (3, 4))
        self.assertIn("checksums", done.stderr)

    def test_a_copy_of_a_damaged_snapshot_stays_partial(self):
        for data in self.format_2, self.format_3:
            nursery = int(harness.query(self.sound, "nursery")["start"], 16)
            start, = (each[2] + nursery - each[3] for each in note.Snapshot(data).segments[1:]
                      if 0 <= nursery - each[3] < each[6])
            self.path.write_bytes(zeroed(data, start, start + PAGE))
            copy = shops.save(["--core", self.path], status=4)
            harness.run(copy, "histogram", status=4)

    def test_zeros_among_the_objects_of_a_core(self):
        core = self.shop.gcore()
        data = core[1].read_bytes()
        pages = {int(each["address"], 16) // PAGE * PAGE
                 for each in harness.query(core, "objects", "Shop.Order")["objects"]}
        for page in pages:
            start, = (each.offset + page - each.address for each in elf_core.segments(data)
                      if each.type != elf_core.NOTE and 0 <= page - each.address < each.file_size)
            with core[1].open("r+b", buffering=0) as file:
                for contents, status in (bytes(PAGE), 4), (data[start:start + PAGE], 0):
                    file.seek(start)
                    file.write(contents)
                    harness.run(core, "check", "live(Shop.Order) < 1000", status=status)


if __name__ == "__main__":
    harness.main()
