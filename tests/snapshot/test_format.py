"""A stored snapshot of each version opens, later additions are skipped, and nonsense is caught."""

import re
import unittest

import harness
from snapshot import note, shops
from snapshot.note import Message

VERSION_1 = ["--core", harness.SOURCE_DIR / "tests/snapshot/version-1.gz"]
VERSION_2 = ["--core", note.FOLDER / "version-2.gz"]
VALUES_2 = ["--core", note.FOLDER / "version-2-values.gz"]
VALUE_UNSIGNED, VALUE_FLOAT, VALUE_REFERENCE, VALUE_STRUCT = 2, 3, 7, 8
CARDS, WAITS, NURSERY = 4, 10, 13
IN_RUNTIME, IN_CORE = 1, 2


def newest_order(target, status=0):
    orders = (harness.query(target, "object", each["address"], status=status) for each in
              harness.query(target, "objects", "Shop.Order", status=status)["objects"])
    fields = [{field["name"]: field["value"] for field in order["fields"]} for order in orders]
    return max(fields, key=lambda order: order.get("id", 0))


class Version1(unittest.TestCase):
    """shop.c with shops.SMALL_STOCK and a nursery of 64 KiB.

    Never write this file anew. A new format version gets a file of its own.
    """

    target = VERSION_1

    def query(self, *command):
        return harness.query(self.target, *command)

    def test_classes(self):
        self.assertEqual(
            {each["name"]: (each["count"], each["bytes"])
             for each in self.query("histogram")["classes"]},
            {"Shop.Order": (3, 144), "Shop.Line[]": (3, 144), "Shop.Scrap": (2, 48),
             "String": (2, 64), "System.SByte[]": (2, 10032)})

    def test_fields(self):
        order = newest_order(self.target)
        self.assertEqual((order["id"], order["price"], order["is_paid"]), (3, 2.5, True))
        self.assertIn("rush é", harness.run(self.target, "object", order["note"]).stdout)

    def test_values(self):
        order = self.query("print", "Shop.Store.orders", "--depth", "2")["value"]["fields"]
        self.assertEqual((order["id"], order["note"], order["next"]["fields"]["id"]), (3, "rush é", 2))
        self.assertEqual(self.query("print", "Store.orders.next.next.price")["value"], 2.5)
        self.assertIn("Shop.Store.orders", [each["expression"] for each in
                                            self.query("statics", "Shop.Store")["statics"]])
        self.assertEqual(harness.run(self.target, "assemblies").stdout,
                         "libtenure has no app domains or assemblies.\n")

    def test_process(self):
        self.assertNotIn("process", self.query("summary"))

    def test_holders(self):
        self.assertEqual({path["root"]["name"] for path in self.query("why", "Shop.Order")["paths"]},
                         {"Shop.Store.orders"})
        reasons = {(pin["class"], reason["kind"], reason.get("thread"))
                   for pin in self.query("pins")["pins"] for reason in pin["reasons"]}
        self.assertIn(("System.SByte[]", "handle", None), reasons)
        self.assertTrue({("String", "stack", "clerk"), ("String", "register", "clerk")} & reasons)

    def test_cards_threads_and_records(self):
        young = [(each["class"], slot["field"], slot["class"])
                 for card in self.query("cards")["cards"] for each in card["objects"]
                 for slot in each["young"]]
        self.assertEqual(young, [("Shop.Order", "note", "String")])
        clerk, = (each for each in self.query("threads")["threads"] if each["name"] == "clerk")
        self.assertIn("main", [frame["name"] for frame in clerk["frames"]])
        self.assertIn("Shop.Store.TakeOrder", harness.run(self.target, "sites").stdout)
        self.assertEqual(self.query("verify")["faults"], [])


class Version2(Version1):
    """The same program, and tests/mono/Values.cs on Mono 6.8. Never write these files anew."""

    target = VERSION_2

    def test_process(self):
        self.assertEqual(harness.query(VALUES_2, "summary")["process"],
                         {"pid": 16906, "command": "/usr/bin/mono Values.exe", "time": "2026-12-25T17:13:55Z"})

    def test_what_mono_knows_of_its_classes(self):
        def query(*command):
            return harness.query(VALUES_2, *command)

        self.assertEqual(query("print", "Shop.Api.visits")["value"], 42)
        self.assertEqual(query("print", "Shop.Scalars.type")["value"]["text"], "Shop.Cart")
        self.assertEqual([call["method"] for call in query("print", "Shop.Api.Sold")["value"]["calls"]],
                         ["Shop.Till.OnSale", "Shop.Program.Log"])
        self.assertEqual([each["name"] for each in query("assemblies")["domains"]],
                         ["Values.exe", "plugin"])
        self.assertIn("Shop.Basket", [each["name"] for each in query(
            "histogram", "System.Collections.Generic.List<*>", "--derived")["classes"]])
        query("check", "--strict", "count(Shop.Young) == 0")


class Edited(unittest.TestCase):
    def setUp(self):
        self.snapshot = note.Snapshot(note.version_1())
        self.message = self.snapshot.message

    def target(self, data=None):
        path = harness.scratch_dir() / "edited"
        path.write_bytes(bytes(self.snapshot) if data is None else data)
        return ["--core", path]

    def assert_refused(self, cause):
        self.assertIn(cause, harness.run(self.target(), "summary", status=3).stderr)

    def test_the_documented_fields_are_the_schema_s(self):
        source = "".join(path.read_text()
                         for path in harness.SOURCE_DIR.glob("inspector/snapshot/schema*.c"))
        declared = set()
        for owner, rows in re.findall(r"#define OWNER (\w+)(.*?)#undef", source, re.DOTALL):
            for number, name, space in re.findall(r"\((\d+), (\w+)(?:\[SPACE(\w+)\])?", rows):
                declared.add(("snapshot" if owner in ("heap", "saved_heap") else owner,
                              name + space.lower(), int(number)))
        documented = {(message, name, number) for message, fields in note.MESSAGES.items()
                      for name, (number, _) in fields.items()}
        self.assertEqual(declared | {("snapshot", "names", 1), ("snapshot", "values", 2)}, documented)

    def test_unknown_fields_are_skipped_at_every_level(self):
        for message in self.message.walk():
            message.fields = {900: [7], **dict(reversed(message.fields.items())), 901: [b"\xff" * 200]}
        target = self.target()
        for command in shops.every_command(VERSION_1):
            self.assertEqual(harness.query(target, command), harness.query(VERSION_1, command))

    def test_absent_fields_read_as_nothing(self):
        for name in "runtime_version", "collector", "records", "counters", "residency":
            self.message[name] = []
        self.assertEqual(harness.query(self.target(), "summary")["runtime"],
                         {"name": "libtenure", "version": "", "collector": "", "layout": "dwarf"})

    def test_a_heap_without_a_nursery_or_cards(self):
        young = harness.query(VERSION_1, "nursery")["objects"]
        everything = sum(shops.counts(VERSION_1).values())
        self.message["nursery"] = self.message["cards"] = self.message["card_format"] = []
        self.assert_refused("card size")
        self.message["lacks"] = [IN_RUNTIME * (part in (CARDS, NURSERY)) for part in range(14)]
        target = self.target()
        for command, why in (("nursery", "nursery"), ("pins", "nursery"), ("cards", "card table")):
            self.assertEqual(harness.run(target, command).stdout,
                             f"Nothing to show: this runtime has no {why}.\n")
            self.assertIn(why, harness.query(target, command)["unavailable"])
        self.assertEqual(harness.query(target, "blocks", status=4)["block_count"],
                         harness.query(VERSION_1, "blocks")["block_count"])
        # Old objects still refer to the young ones that were cut out.
        self.assertEqual(sum(shops.counts(target, status=4).values()), everything - young)

    def test_parts_past_the_end_of_the_list_are_lacking(self):
        self.message["lacks"] = [0] * WAITS
        self.message["lacks"][CARDS] = IN_CORE
        self.message["nursery"] = self.message["cards"] = self.message["card_format"] = []
        self.assertIn("a snapshot from an older pinspect does not show hangs or crashes",
                      harness.run(self.target(), "diagnose", status=4).stderr)
        self.assertIn("a core has no card table",
                      harness.run(self.target(), "cards", status=4).stderr)

    def test_saving_again_keeps_what_is_lacking(self):
        path = harness.scratch_dir() / "again"
        harness.run(["--core", note.FOLDER / "version-1-mono.gz"], "snapshot", path)
        for command in "diagnose", "locks":
            self.assertIn("format 1", harness.run(["--core", path], command, status=4).stderr)

    def test_a_newer_version(self):
        self.snapshot.version = 5
        self.assert_refused("format version 5, and the newest that this pinspect reads is 4")

    def test_truncation(self):
        whole = self.snapshot.data
        for size in 0, 40, 100, self.snapshot.note_end // 2, self.snapshot.note_end - 1:
            done = harness.run(self.target(whole[:size]), "histogram", status=3)
            self.assertRegex(done.stderr, "truncated|not a core")
        for size in range(self.snapshot.note_end + 3, len(whole), len(whole) // 7):
            done = harness.run(self.target(whole[:size]), "retained", status=4)
            self.assertIn(f"truncated: it has {size} of {len(whole)} bytes", done.stderr)

    def test_values_out_of_range(self):
        for kind, field, value in (("handle", "kind", 4), ("root", "kind", 7), ("frame", "name", 999),
                                   ("frame", "name", b"text"), ("frame", "stack", 1),
                                   ("root", "is_conservative", 2), ("field", "offset", 1 << 32),
                                   ("field", "type", 999), ("member", "bit_size", 256)):
            with self.subTest(kind=kind, field=field, value=value):
                self.setUp()
                next(each for each in self.message.walk() if each.kind == kind)[field] = value
                self.assert_refused(f"the snapshot is damaged: {kind}.{field} is out of range")

    def test_a_struct_that_contains_itself(self):
        itself = len(self.message["values"]) + 1
        self.snapshot.add("values", Message("value_type", kind=VALUE_STRUCT, size=8,
                                            fields=Message("field", type=itself)))
        self.assert_refused("field.type is out of range")

    def test_a_root_of_no_listed_thread(self):
        self.message["roots"][0]["thread"] = len(self.message["threads"])
        self.assert_refused("list of roots")

    def test_threads_out_of_order(self):
        self.message["threads"].append(Message("heap_thread", tid=1))
        self.assert_refused("list of threads")

    def test_cards_out_of_order(self):
        last = self.message["cards"][-1]["address"][0]
        self.message["cards"].append(Message("card", address=last - 512))
        self.assert_refused("list of cards")

    def test_statics_that_outgrow_their_bytes(self):
        wide = self.snapshot.add("values", Message("value_type", kind=VALUE_STRUCT, size=16))
        self.message["statics"] = Message("class_statics", type=wide, words=[1])
        self.assert_refused("list of statics")

    def test_a_block_size_that_is_no_power_of_two(self):
        self.message["block_format"][0]["size"] = 5000
        self.assert_refused("block layout")

    def test_a_name_that_is_too_long(self):
        self.snapshot.add("names", b"x" * 32769)
        self.assert_refused("a name is over 32768 bytes")

    def test_a_segment_that_claims_more_than_it_stores(self):
        self.snapshot.segments[-1][6] = 1 << 36
        self.assert_refused("lacks its bytes")

    def test_a_name_cannot_steer_the_terminal(self):
        self.snapshot.type_named("Shop.Scrap")["name"] = self.snapshot.add("names", b"\x1b[2J\xff\n")
        self.assertEqual(shops.counts(self.target())["\\u001b[2J\ufffd\\n"], 2)

    def give_orders_a_field(self, offset=32, levels=0, width=1, **leaf):
        place = self.snapshot.add("values", Message("value_type", **leaf))
        for _ in range(levels):
            fields = [Message("field", type=place)] * width
            place = self.snapshot.add(
                "values", Message("value_type", kind=VALUE_STRUCT, size=leaf["size"], fields=fields))
        self.snapshot.type_named("Shop.Order")["fields"] = Message("field", offset=offset, type=place)

    def test_structs_as_deep_as_the_limit(self):
        self.give_orders_a_field(levels=64, kind=VALUE_FLOAT, size=8)
        self.assertIn("2.5", str(newest_order(self.target())))

    def test_fields_that_cannot_be_shown_are_left_out(self):
        for field in (dict(offset=44, kind=VALUE_UNSIGNED, size=8), dict(kind=VALUE_FLOAT, size=3),
                      dict(kind=VALUE_REFERENCE, size=4), dict(levels=65, kind=VALUE_FLOAT, size=8),
                      dict(levels=60, width=2, kind=VALUE_FLOAT, size=8)):
            with self.subTest(**field):
                self.setUp()
                self.give_orders_a_field(**field)
                target = self.target()
                self.assertIn("some fields", harness.run(target, "histogram", status=4).stderr)
                self.assertEqual(shops.counts(target, status=4), shops.counts(VERSION_1))
                self.assertNotIn("2.5", str(newest_order(target, status=4)))


if __name__ == "__main__":
    harness.main()
