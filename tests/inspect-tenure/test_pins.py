"""What is pinned and by whom, and which cards are marked."""

import harness
from puppet import (CARD_SIZE, COMPRESSED, CONSERVATIVE, FINISH_MARKING, LEFT, MAJOR, MINOR,
                    NODE_SIZE, PINNED, RIGHT, START_MARKING, STRONG, WEAK, PuppetTest, by_address)

SPACES = {"nursery": ("new", 100), "major": ("fixed", 100), "large": ("new", 50000)}


def pins(target):
    """{address: (class, space, {(kind, thread, frame)})}"""
    return {address: (pin["class"], pin["space"],
                      {(reason["kind"], reason.get("thread"), reason.get("frame"))
                       for reason in pin["reasons"]})
            for address, pin in by_address(harness.query(target, "pins")["pins"]).items()}


def young_slots(target, table):
    """{card: {(object, class, field, offset, target, its class)}}"""
    document = harness.query(target, "cards")
    assert document["card_size"] == CARD_SIZE
    cards = by_address([card for card in document["cards"] if card["table"] == table])
    return {address: {(int(holder["address"], 16), holder["class"], slot["field"], slot["offset"],
                       int(slot["target"], 16), slot["class"])
                      for holder in card["objects"] for slot in holder["young"]}
            for address, card in cards.items()}


def card_of(slot):
    return slot - slot % CARD_SIZE


class Pins(PuppetTest):
    def pin_in_every_way(self, puppet):
        expected = {}
        for space, (command, length) in SPACES.items():
            handled, held, inner, ranged, strong, weak, loose = (
                puppet.do(command, "Byte[]", length) for _ in range(7))
            self.assertEqual(puppet.space(held), space)
            puppet.do("handle", PINNED, handled)
            puppet.do("handle", STRONG, strong)
            puppet.do("handle", WEAK, weak)
            puppet.do("hold", "stack", f"{space}-start", held)
            puppet.do("hold", "stack", f"{space}-inside", inner + length + 3)
            for address, reason in [(handled, ("handle", None, None)),
                                    (held, ("stack", f"{space}-start", "hold_on_stack")),
                                    (inner, ("stack", f"{space}-inside", "hold_on_stack"))]:
                expected[address] = ("Byte[]", space, reason)
        puppet.do("range", CONSERVATIVE, "scratch", ranged + 9000)
        expected[ranged] = ("Byte[]", "large", ("root", None, None))
        return expected

    def test_handles_stack_slots_and_interior_pointers_in_every_space(self):
        puppet = self.start()
        expected = self.pin_in_every_way(puppet)
        for target in puppet.each_form():
            found = pins(target)
            self.assertEqual(found.keys(), expected.keys())
            for address, (name, space, reason) in expected.items():
                self.assertEqual(found[address][:2], (name, space))
                self.assertIn(reason, found[address][2])

    def test_the_next_collection_pins_exactly_what_was_foretold(self):
        puppet = self.start()
        self.pin_in_every_way(puppet)
        puppet.do("hold", "register", "reader", puppet.do("new", "Node"))
        foretold = pins(puppet.live)
        self.assertEqual(puppet.query("pins", "--last")["pins"], [])
        puppet.do("collect", MINOR)
        self.assertEqual(by_address(puppet.query("pins", "--last")["pins"]).keys(),
                         {address for address, pin in foretold.items() if pin[1] == "nursery"})
        puppet.do("collect", MAJOR)
        self.assertEqual(by_address(puppet.query("pins", "--last")["pins"]).keys(), foretold.keys())

    def test_a_cemented_object_stays_pinned_and_needs_no_cards(self):
        puppet = self.start()
        hub, array = puppet.do("new", "Node"), puppet.rooted("array", "new", "Node[]", 5000)
        puppet.do("handle", PINNED, hub)
        puppet.do_each(("store", puppet.slot(array, index), hub) for index in range(0, 5000, 10))
        puppet.tenure_all()
        self.assertIn("cementing, for many references", harness.run("pins", puppet.live).stdout)
        for target in puppet.each_form():
            self.assertEqual(pins(target), {
                hub: ("Node", "nursery", {("handle", None, None), ("cemented", None, None)})})
            self.assertEqual(young_slots(target, "card"), {})
            self.assertEqual(harness.query(target, "verify")["faults"], [])

    def test_a_register_and_a_thread_outside_any_blocking_call(self):
        puppet = self.start()
        passed, held = puppet.do("new", "Passed"), puppet.do("new", "Held")
        puppet.do("hold", "register", "reader", passed)
        puppet.do("hold", "running", "runner", held + 5)
        found = pins(puppet.live)
        self.assertIn(("register", "reader"), {reason[:2] for reason in found[passed][2]})
        self.assertIn(("stack", "runner", "hold_while_running"), found[held][2])

    def test_a_thread_in_a_signal_handler_on_another_stack(self):
        puppet = self.start()
        held = puppet.do("new", "Held")
        puppet.do("hold", "handler", "victim", held)
        for target in puppet.each_form():
            self.assertIn(("stack", "victim", "hold_under_handler"), pins(target)[held][2])

    def test_pointers_to_no_object_pin_nothing(self):
        puppet = self.start()
        last_young, last_old = puppet.do("new", "Node"), puppet.do("fixed", "Node")
        large = puppet.do("new", "Byte[]", 10000)
        for address in (last_young + NODE_SIZE, last_old & ~16383, last_old + 4096, large + 10100):
            puppet.do("hold", "stack", "stray", address)
        self.assertEqual(pins(puppet.live), {})


class Cards(PuppetTest):
    def test_one_store_is_one_card_object_field_and_target(self):
        puppet = self.start()
        puppet.rooted("owner", "new", "Owner")
        puppet.tenure_all()
        owner = puppet.do("root", "owner")
        self.assertEqual(puppet.space(owner), "major")
        self.assertEqual(young_slots(puppet.live, "card"), {})
        young = puppet.do("new", "Young")
        puppet.do("store", owner + RIGHT, young)
        for target in puppet.each_form():
            self.assertEqual(young_slots(target, "card"), {
                card_of(owner + RIGHT): {(owner, "Owner", "right", RIGHT, young, "Young")}})

    def test_elements_of_large_arrays(self):
        puppet = self.start()
        array, entries = puppet.do("new", "Node[]", 300000), puppet.do("new", "Entry[]", 1000)
        young = puppet.do("new", "Young")
        slots = [(array, "Node[]", f"[{index}]", puppet.slot(array, index))
                 for index in (0, 123456, 299999)]
        slots.append((entries, "Entry[]", "[700].key", entries + 16 + 700 * 16 + 8))
        puppet.do_each(("store", slot, young) for *_, slot in slots)
        self.assertEqual(young_slots(puppet.live, "card"), {
            card_of(slot): {(holder, name, field, slot - holder, young, "Young")}
            for holder, name, field, slot in slots})

    def test_mod_union_cards_while_marking(self):
        puppet = self.start()
        small = puppet.rooted("small", "fixed", "Owner")
        large = puppet.rooted("large", "new", "Node[]", 5000)
        old = puppet.do("fixed", "Node")  # no root, since a store of what is marked dirties no card
        puppet.do("collect", START_MARKING)
        puppet.do("await_marker")
        slots = (small + LEFT, puppet.slot(large, 4000))
        puppet.do_each(("store", slot, old) for slot in slots)
        puppet.do("collect", MINOR)
        for target in (puppet.live, puppet.gcore()):
            self.assertEqual(young_slots(target, "mod-union").keys(), set(map(card_of, slots)))
            self.assertEqual(harness.query(target, "verify")["faults"], [])
        puppet.do("collect", FINISH_MARKING)
        self.assertEqual(young_slots(puppet.live, "mod-union"), {})


class CompressedPins(Pins):
    flags = COMPRESSED


class CompressedCards(Cards):
    flags = COMPRESSED


if __name__ == "__main__":
    harness.main()
