"""Tagged values, weak slots, fibers and a guest language's classes, from every kind of target."""

import json
import tarfile
import unittest

import harness
from puppet import by_address, histogram, pick

HERE = harness.SOURCE_DIR / "tests/inspect-tenure"
LISP = harness.build_dir() / "target-runtime/examples/lisp/lisp"
LEAK = harness.SOURCE_DIR / "target-runtime/examples/lisp/leak.lisp"


def counts(target, *options):
    return {name: count for name, (count, _) in histogram(target, *options).items()}


def snapshot_of(target):
    path = harness.scratch_dir() / "heap.snap"
    harness.run(target, "snapshot", path)
    return ["--core", path]


class Guest:
    """What guest.c leaves in its heap. A subclass sets `target`, and `at` to what it printed."""

    def root_of(self, label):
        paths = harness.query(self.target, "why", hex(self.at[label]))["paths"]
        return pick(paths[0]["root"], "kind", "name") if paths else None

    def test_objects_are_counted_by_their_guest_class(self):
        alive = {"Point": 501, "Line": 500, "Secret": 8, "Cache": 1, "Class": 5, "Text": 5,
                 "Values": 1, "Table": 1}
        self.assertEqual(counts(self.target), {**alive, "Ghost": 6})
        self.assertEqual(counts(self.target, "--live"), alive)
        self.assertEqual(len(harness.query(self.target, "objects", "Line")["objects"]), 500)

    def test_the_hosts_class_is_their_base(self):
        harness.run(self.target, "check", "--strict", "--derived", "count(Instance) >= 1010",
                    "count(Unused) <= 0")
        harness.run(self.target, "check", "count(Line) < 500", status=1)

    def test_each_kind_of_root_is_named(self):
        self.assertEqual(
            [self.root_of(label) for label in ("of_static", "below_top", "above_top")],
            [("static", "world.first"), ("range", "operands"), None])

    def test_an_ephemerons_value_is_held_by_its_key(self):
        self.assertRegex(harness.run(self.target, "why", hex(self.at["of_live_key"])).stdout,
                         r"static values\n.*Values\n +\[5\] .* Point\n.*weak table.* Secret\n")
        self.assertEqual(self.root_of("of_immediate_key"), ("static", "table"))

    def test_fibers_are_named_in_pins_and_why(self):
        pins = by_address(harness.query(self.target, "pins")["pins"])
        for label, place in [("on_suspended_fiber", "fiber sleeper, in sleep_holding"),
                             ("on_running_fiber", "thread main (on fiber runner), in wait_holding"),
                             ("on_own_stack", "thread main, in main")]:
            self.assertEqual(pins[self.at[label]]["class"], "Secret")
            self.assertEqual(self.root_of(label), ("stack", place))
        self.assertIn("the stack of fiber sleeper, in sleep_holding",
                      harness.run(self.target, "pins").stdout)

    def test_values_are_shown_as_what_they_hold(self):
        values = hex(self.at["values"])
        self.assertEqual(harness.query(self.target, "object", values)["elements"][:6],
                         [1.5, -7, "nil", True, "static world", hex(self.at["key"])])
        self.assertRegex(harness.run(self.target, "object", values).stdout,
                         r"\[1\] +value +-7\n.*\[2\] +value +nil\n(.*\n){2}.*\[5\] +value .* Point\n")
        self.assertRegex(harness.run(self.target, "object", hex(self.at["cache"])).stdout,
                         r"recent +weak reference .* Ghost\n.*last +weak value .* Ghost\n"
                         r".*entry.key +ephemeron key .* Point\n")
        self.assertEqual(harness.run(self.target, "print", f"{values}[1]").stdout, "-7\n")

    def test_weak_slots_have_cards_and_nothing_is_at_fault(self):
        young = [slot["field"] for card in harness.query(self.target, "cards")["cards"]
                 for holder in card["objects"] for slot in holder["young"]]
        self.assertCountEqual(young, ["[5]", "[0].key", "[0].value", "[1].key", "[1].value",
                                      "[2].value"])
        self.assertEqual(harness.query(self.target, "verify")["faults"], [])


def start_guest(cls, *arguments):
    cls.guest = harness.Fixture(harness.compile_tenure(HERE / "guest.c", ["-O1"]), *arguments)
    cls.addClassCleanup(cls.guest.close)
    cls.at = cls.guest.read_json()
    return cls.guest.live


class Process(Guest, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.target = start_guest(cls)


class CompressedSnapshot(Guest, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.target = snapshot_of(start_guest(cls, "compressed"))


class StoredCore(Guest, unittest.TestCase):
    """Each archive holds guest.c, built when that layout was new, and its core. Never make it anew."""

    ARCHIVE = "layout-2.tar.xz"

    @classmethod
    def setUpClass(cls):
        folder = harness.scratch_dir()
        with tarfile.open(HERE / cls.ARCHIVE) as archive:
            for name in ("guest", "core"):
                (folder / name).write_bytes(archive.extractfile(name).read())
            cls.at = json.load(archive.extractfile("addresses.json"))
        cls.target = ["--core", folder / "core", "--exe", folder / "guest"]


class StoredCoreOfLayout3(StoredCore):
    ARCHIVE = "layout-3.tar.xz"


class StoredCoreOfLayout4(StoredCore):
    ARCHIVE = "layout-4.tar.xz"


class StoredCoreOfLayout5(StoredCore):
    ARCHIVE = "layout-5.tar.xz"


class Lisp(unittest.TestCase):
    def test_its_leaks_are_found_by_their_lisp_names(self):
        for options in "", "verify,nursery=128K":
            with harness.Fixture(LISP, LEAK, env={"TENURE_OPTIONS": options}) as lisp:
                self.assertEqual(lisp.read_until(f"process {lisp.pid} is waiting for Enter"),
                                 ["49990", "true"])
                self.check_leaks(snapshot_of(lisp.live) if options else lisp.live)

    def check_leaks(self, target):
        alive = counts(target, "--live")
        self.assertEqual(pick(alive, "Order", "Customer", "Session"), (5000, 5000, 300))
        self.assertLess(alive["Symbol"], 100)
        self.assertNotIn("Record", alive)
        self.assertRegex(harness.run(target, "why", "Order").stdout, r"5,000 objects.*\n +static history\n")
        self.assertEqual({path["root"]["name"].split(",")[0] for path in
                          harness.query(target, "why", "Session")["paths"]}, {"fiber greeter"})
        self.assertRegex(harness.run(target, "retained").stdout, r"(?s)1\. .*static history.*5,000 Order")


if __name__ == "__main__":
    harness.main()
