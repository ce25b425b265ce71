"""Where async methods wait, and their arguments and locals."""

import harness
from lines.common import FOLDER, Program, marked, with_mcs, with_roslyn
from mono.monotest import Case, on_every_mono, since
from snapshot import shops

LINES = marked("Pending.cs")


@on_every_mono
class Locals(Case):
    def check_chains(self, target):
        chains = {tuple(frame["line"] for frame in chain["frames"]): chain
                  for chain in harness.query(target, "tasks")["chains"]}
        outer = LINES["lambda"], LINES["handle"]
        first, retry = (LINES["first"], *outer), (LINES["retry"], *outer)
        self.assertEqual({lines: chain["count"] for lines, chain in chains.items()},
                         {first: 1, retry: 2, (LINES["many"],): 1, (LINES["block"],): 1})
        charge, step, _ = chains[retry]["frames"]
        self.assertEqual((charge["name"], charge["file"]),
                         ("Billing.Charge", str(FOLDER / "Pending.cs")))
        self.assertIn("<Charge>", harness.query(target, "object", charge["address"])["class"])
        values = charge["locals"]
        self.assertEqual(set(values),
                         {"this", "order", "cents", "tag", "note", "big", "total", "attempt"})
        self.assertEqual([values[name] for name in ("cents", "tag", "note", "attempt")],
                         [2000, "tag", "n1999", 2])
        self.assertEqual((values["this"]["class"], values["big"]["start"]), ("Billing", "x" * 80))
        order = values["order"]["address"]
        self.assertEqual(harness.query(target, "print", f"{order}.Id")["value"], 2)
        self.assertEqual([step["locals"][name] for name in ("id", "rate")], [2, 2.5])

    def check(self, assembly):
        program = self.adopt(Program(self.mono.program, assembly))
        for target in program.live, shops.save(program.live):
            self.check_chains(target)
            self.assertRegex(harness.run(target, "tasks").stdout,
                             rf"async  Billing.Block at Pending.cs:{LINES['block']}\n"
                             r" +order = 0x\w+ Order {Id = 9}\n +copy = 9\n")
            self.assertIn("{order = Order, copy = 9}",
                          harness.run(target, "objects", "*<Block>*").stdout)
            thread, = harness.query(target, "threads", "--objects", "<Block>")["threads"]
            self.assertEqual([frame["locals"]["copy"] for frame in thread["frames"]
                              if "locals" in frame], [9])
        return program

    def test_mcs(self):
        self.check_chains(self.check(with_mcs("Pending", "-optimize")).gcore())
        self.check(with_mcs("Pending"))

    @since(6)
    def test_roslyn(self):
        self.check(with_roslyn("Pending", "-debug:portable"))
        self.check(with_roslyn("Pending", "-debug:embedded", "-optimize"))


if __name__ == "__main__":
    harness.main()
