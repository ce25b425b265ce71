"""The fields and elements of single objects."""

import harness
from monotest import Case, on_every_mono


@on_every_mono
class Fields(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.share("Fields")
        cls.made = cls.program.request("addresses")

    def show(self, key):
        return self.program.query("object", self.made[key])

    def test_inherited_fields_structs_and_enums(self):
        made = self.made
        inside = hex(int(made["cat"], 16) + 61)
        for target in self.program.live, self.program.gcore():
            cat = harness.query(target, "object", inside)
            self.assertEqual((cat["address"], cat["class"]), (made["cat"], "Fields.Cat"))
            fields = {field["name"]: (field["type"], field["value"]) for field in cat["fields"]}
            self.assertEqual(fields, {
                "name": ("System.String", made["name"]),
                "legs": ("System.Int32", 4),
                "litter": ("System.Int64", -5000000000),
                "mood": ("Fields.Mood", "Angry"),
                "day": ("System.DayOfWeek", "Friday"),
                "label": ("Fields.Label", {"at": {"x": -3, "y": 7}, "text": made["text"]}),
                "pair": ("System.Collections.Generic.KeyValuePair<System.Byte,System.Double>",
                         {"key": 200, "value": 0.25}),
                "hungry": ("System.Boolean", True),
                "initial": ("System.Char", "é"),
                "weight": ("System.Single", 4.5),
                "hairs": ("System.UInt64", 1 << 40),
                "lives": ("System.SByte", -9),
                "friend": ("Fields.Cat", None),
                "meals": ("System.Int32[]", made["meals"]),
                "walk": ("Fields.Point[]", made["walk"]),
                "moods": ("Fields.Mood[]", made["moods"]),
                "grid": ("System.Int16[,]", made["grid"]),
                "boxed": ("System.Object", made["boxed"]),
            })

    def test_a_string_is_whole_in_json_and_harmless_in_text(self):
        self.assertEqual(self.show("name")["string"], 'Zoë "the" \x1b[31m😀')
        text = harness.run(self.program.live, "object", self.made["cat"]).stdout
        self.assertIn("Zoë", text)
        self.assertNotIn("\x1b", text)

    def test_array_elements(self):
        self.assertEqual(self.show("meals")["elements"], [10, -20, 30])
        self.assertEqual(self.show("walk")["elements"], [{"x": 1, "y": 2}, {"x": 3, "y": 4}])
        self.assertEqual(self.show("moods")["elements"], ["Sleepy", "Calm"])
        grid = self.show("grid")
        self.assertEqual((grid["dimensions"], grid["elements"]), ([2, 3], [1, 2, 3, 4, 5, 6]))

    def test_a_boxed_enum(self):
        self.assertEqual([field["value"] for field in self.show("boxed")["fields"]], ["Sleepy"])


if __name__ == "__main__":
    harness.main()
