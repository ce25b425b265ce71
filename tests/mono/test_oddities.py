"""Sound heaps at the edges of Mono's rules are neither called damaged nor misread."""

import harness
import monotest
from snapshot import note


@monotest.on_every_mono
class Oddities(monotest.Case):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.share("Oddities")
        cls.truth = cls.program.request("report")

    def assert_counts_every_array(self):
        ranks = [rank for rank in (32, 33, 255) if rank <= self.truth["rank"]]
        self.assertEqual(len(ranks), 1 if self.is_at_least(5) else 3)
        counts = monotest.counts(self.program.query("histogram"))
        self.assertEqual({name: count for name, count in counts.items()
                          if name.startswith(("Empty", "Deep", "After"))},
                         {"Empty[]": 1, "Empty[,]": 1, "After": 1000,
                          **{f"Deep[{',' * (rank - 1)}]": 1 for rank in ranks}})
        harness.run(self.program.live, "verify")

    def test_arrays_young_and_old(self):
        self.assert_counts_every_array()
        self.program.request("major")
        self.assert_counts_every_array()
        array, = self.program.query("objects", "Empty[]")["objects"]
        self.assertEqual(self.program.query("object", array["address"])["length"], 5)

    def assert_padding_pins(self, target):
        array, = harness.query(target, "objects", "Padded[]")["objects"]
        pin = self.only(harness.query(target, "pins")["pins"], address=array["address"])
        self.assertEqual({(each["thread"], each["interior_offset"]) for each in pin["reasons"]},
                         {("holder", array["size"])})
        self.assertIn("HoldPadding", harness.run(target, "why", array["address"]).stdout)
        return array["address"]

    def test_a_pointer_into_the_padding_of_a_slot_pins(self):
        self.program.request("major")
        self.assertTrue(self.program.request("report")["alive"])
        address = self.assert_padding_pins(self.program.live)
        self.only(self.program.query("pins", "--last")["pins"], address=address)

        path = self.program.directory / "snapshot"
        harness.run(self.program.live, "snapshot", path)
        self.assert_padding_pins(["--core", path])
        older = note.Snapshot(path.read_bytes())
        older.version = 1
        older.message["block_format"][0]["pins_whole_slots"] = []
        path.write_bytes(bytes(older))
        self.assert_padding_pins(["--core", path])


if __name__ == "__main__":
    harness.main()
