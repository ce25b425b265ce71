"""Pins, cards and the write barrier."""

import harness
from monotest import Case, matching, on_every_mono, since


def reasons(pin):
    return {(each["kind"], each.get("thread"), each.get("frame")) for each in pin["reasons"]}


def is_ours(item):
    return item["class"].startswith("Pins.")


class PinsCase(Case):
    def start_aged(self, **options):
        """The fixture, with what it made at the start promoted and all its cards clean."""
        program = self.start("Pins", **options)
        program.request("major")
        program.request("minor")
        return program


@on_every_mono
class Pins(PinsCase):
    def check_pins(self, target, made):
        pins = harness.query(target, "pins")["pins"]
        self.assertEqual({pin["address"] for pin in pins if is_ours(pin)}, set(made.values()))
        for key, name, size, space in [("young", "Pins.Young[]", 136, "nursery"),
                                       ("old", "Pins.Old[]", 136, "major"),
                                       ("large", "Pins.Large[]", 100032, "large")]:
            pin = self.only(pins, address=made[key], cls=name, size=size, space=space,
                            generation=int(space != "nursery"))
            self.assertEqual([reason["kind"] for reason in pin["reasons"]], ["handle"])
        for key, method in [("slot", "HoldInSlot"), ("interior", "HoldInside"),
                            ("register", "HoldInRegister")]:
            self.assertIn(("stack", f"{key} holder", f"Pins.Program.{method}"),
                          reasons(self.only(pins, address=made[key])))

    def test_each_pin_has_its_handle_or_its_thread_and_frame(self):
        program = self.start_aged()
        made = program.request("pin")
        self.check_pins(program.live, made)
        self.check_pins(program.kernel_core(), made)

    def check_prediction(self, **env):
        program = self.start_aged(env=env)
        made = program.request("pin")
        predicted = [pin for pin in program.query("pins")["pins"] if is_ours(pin)]
        self.assertEqual(len(predicted), len(made))
        for collection, spaces in ("minor", {"nursery"}), ("major", {"nursery", "major", "large"}):
            program.request(collection)
            last = program.query("pins", "--last")["pins"]
            self.assertEqual({pin["address"] for pin in last if is_ours(pin)},
                             {pin["address"] for pin in predicted if pin["space"] in spaces})
        self.assertEqual(program.query("objects", "Pins.Unpinned")["objects"][0]["space"], "major")

    def test_the_collector_pins_what_was_predicted(self):
        self.check_prediction()

    @since(6)
    def test_the_prediction_holds_under_each_way_of_suspending_threads(self):
        self.check_prediction(MONO_THREADS_SUSPEND="preemptive")
        self.check_prediction(MONO_THREADS_SUSPEND="coop")

    def test_a_cemented_object_is_pinned_and_needs_no_cards(self):
        program = self.start_aged()
        # SGen cannot cement an object whose slot in its small table is taken, and keeps the cards.
        # Had we overlooked one that it did cement, verify would miss those cards.
        for _ in range(5):
            address = program.request("cement")["popular"]
            self.assertEqual(program.query("verify")["faults"], [])
            pins = matching(program.query("pins")["pins"], address=address, space="nursery")
            if pins:
                break
        self.assertEqual([reason["kind"] for reason in self.only(pins)["reasons"]], ["cemented"])

    def test_pinned_buffers_fragment_the_nursery(self):
        program = self.start_aged()
        made = program.request("fragment")
        program.request("minor")
        pins = matching(program.query("pins")["pins"], cls="Pins.Packet[]", space="nursery")
        self.assertEqual((len(pins), sum(pin["size"] for pin in pins)),
                         (made["count"], made["bytes"]))
        self.assertEqual({reason["kind"] for pin in pins for reason in pin["reasons"]}, {"handle"})
        starts = sorted(int(pin["address"], 16) for pin in pins)
        gaps = [after - before - 64 for before, after in zip(starts, starts[1:])]
        wasted = sum(gap for gap in gaps if gap < 512)
        self.assertGreater(wasted, 2_000_000)
        nursery = program.query("nursery")
        self.assertAlmostEqual(nursery["unusable"], wasted, delta=20_000)
        free = sum(fragment["size"] for fragment in nursery["fragments"])
        self.assertLess(free, int(nursery["end"], 16) - int(nursery["start"], 16) - wasted)
        self.assertIn("Pins.Packet[]", harness.run(program.live, "pins").stdout)


@on_every_mono
class Cards(PinsCase):
    def check_store(self, target, made):
        answer = harness.query(target, "cards")
        self.assertEqual(answer["card_size"], 512)
        found = {(card["table"], int(card["address"], 16), held["address"], held["class"],
                  slot["field"], slot["offset"], slot["target"], slot["class"])
                 for card in answer["cards"] for held in card["objects"] if is_ours(held)
                 for slot in held["young"]}

        def expect(holder, name, field, offset, young):
            card = (int(made[holder], 16) + offset) // 512 * 512
            return "card", card, made[holder], name, field, offset, made[young], "Pins.Child"

        self.assertEqual(found, {expect("parent", "Pins.Parent", "child", 24, "child"),
                                 expect("array", "Pins.Child[]", "[3000]", 24032, "element")})

    def test_an_old_to_young_store_shows_as_card_object_field_and_target(self):
        program = self.start_aged()
        made = program.request("store")
        self.check_store(program.live, made)
        self.assertEqual(program.query("verify")["faults"], [])
        self.check_store(program.gcore(), made)

    def test_a_store_without_a_barrier_is_named_by_class_and_field(self):
        program = self.start_aged()
        made = program.request("store without barrier")
        [fault] = program.query("verify", status=1)["faults"]
        self.assertEqual((fault["kind"], fault["address"], fault["class"]),
                         ("missing-barrier", made["parent"], "Pins.Careless"))
        self.assertRegex(fault["detail"], r"\bchild\b")

    def test_concurrent_marking_shows_its_mod_union_cards(self):
        program = self.start_aged(env={"MONO_GC_PARAMS": "major=marksweep-conc"})
        made = program.request("store pinned")
        program.request("grow")
        self.assertTrue(program.query("summary")["marking"])
        address = hex((int(made["array"], 16) + 32 + 8 * 2000) // 512 * 512)
        # The marker runs beside us, and has had its turn long before the last of these.
        for _ in range(50):
            cards = matching(program.query("cards")["cards"], table="mod-union", address=address)
            if cards:
                break
        held = self.only(self.only(cards)["objects"], address=made["array"])
        self.only(held["young"], field="[2000]", target=made["young"])
        self.assertEqual(program.query("verify")["faults"], [])


if __name__ == "__main__":
    harness.main()
