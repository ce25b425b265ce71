"""print, statics, assemblies and waste, against what the program says of the same values."""

import json
import re

import harness
from monotest import Case, matching, on_every_mono
from snapshot import note, shops

LIST = "System.Collections.Generic.List"
CART = 'Shop.Api.carts["ann"]'


def plain(value):
    """A VALUE in the form in which Values.cs writes one."""
    if not isinstance(value, dict):
        return value
    if "text" in value:
        return value["text"]
    items = ([[plain(each["key"]), plain(each["value"])] for each in value["entries"]]
             if "entries" in value else [plain(each) for each in value["items"]])
    assert value["count"] == len(items), value
    return items


def ask(target, *lines, status=0):
    """One document for each line."""
    text = harness.run(target, "--json", stdin="\n".join(lines), status=status).stdout
    return json.loads("[" + re.sub(r"\n}\n(?=.)", "},", text) + "]",
                      object_pairs_hook=harness.unique_keys)


def values(target, *expressions):
    return [each["value"] for each in ask(target, *(f"print {each}" for each in expressions))]


@on_every_mono
class Values(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.share("Values")
        cls.said = {key: cls.program.request(key) for key in ("scalars", "collections", "assemblies")}
        cls.saved = shops.save(cls.program.live)
        cls.handlers = cls.program.query("print", "Handlers.all", "--depth", "2")["value"]

    def assert_as_the_program_says(self, target):
        scalars, collections = ask(target, "statics Shop.Scalars", "print Collections.all --depth 3")
        self.assertEqual({each["name"]: plain(each["value"]) for each in scalars["statics"]},
                         self.said["scalars"])
        found, said = dict(plain(collections["value"])), dict(self.said["collections"])
        # These enumerate from their last bucket, and promise no order.
        for name in "Hashtable", "SyncHashtable", "ConcurrentBag":
            self.assertCountEqual(found.pop(name), said.pop(name))
        self.assertEqual(found, said)

    def text(self, *lines, status=0):
        done = harness.run(self.saved, stdin="\n".join(lines), status=status)
        return re.sub(r"0x[0-9a-f]+( \$\d+)?", "@", done.stdout + done.stderr)

    def test_from_a_snapshot(self):
        self.assert_as_the_program_says(self.saved)

    def test_from_a_core(self):
        self.assert_as_the_program_says(self.program.gcore())

    def test_from_the_process(self):
        found = self.program.query("print", "Shop.Collections.all", "--depth", "3")["value"]
        self.assertEqual(dict(plain(found))["LargeDictionary"],
                         self.said["collections"]["LargeDictionary"])
        # These need the roots, which the first stop leaves out.
        self.assertEqual(self.program.query("print", "Others.weak.Target.Owner")["value"], "ann")
        self.assertEqual(self.program.query("print", "Shop.Api.mine")["value"], "of main")
        self.assertEqual(self.program.query("print", "Shop.Api.depth")["value"], 7)

    def test_expressions(self):
        expected = {
            f"{CART}.Lines[0].Price": "12.50",
            "Api.carts[ann].Self.Self.Lines[0].Shipped": "2024-03-01T00:00:00",
            f"{CART}.Lines[0].Shipped.Value": "2024-03-01T00:00:00",
            f"{CART}.Lines[1].Shipped": None,
            f"{CART}.Lines[1].<Price>k__BackingField": "3",
            "' Shop.Api.carts [ \"bob\" ] . Owner [1] '": "o",
            f"{CART}.Owner.Length": 3,
            "Shop.Api.carts.Count": 2,
            "Shop.Api.Total": -5000000000,
            "Shop.Api.home.label": "home",
            "Shop.Api.rate": 0.25,
            "Shop.Cache<System.Int32>.hits": 1,
            "Cache`1<Shop.Cart>.hits": 2,
            "Shop.Plugin.loads@1": 1,
            "Shop.Plugin.loads@2": 2,
            "Api.Limit": 5, "Api.Motto": "süß", "Api.Nothing": None, "Api.Blank": "",
            "Api.Granted": "Write",
            "Others.grid[1,2]": 6,
            "Others.packet.data[2]": 33, "Others.packet.data.Length": 4,
            "Others.orders[0].id": 0, "Others.orders.items[0].id": 1,
            "Others.named[0].id": 1, "Others.named[n0].id": 0,
            "Collections.all[Range][1]": 4.5,
            "Others.mixed[1]": "number",
            'Others.mixed["1"]': "text",
            f"Others.byId[{self.said['scalars']['id']}]": 9,
            r'Others.odd["a]b \"c\"\n"]': 1,
            'Others.odd["x > y | z"]': 2,
            'Others.odd[""]': 3,
            "Others.anonymous.Age": 3,
            "Others.weak.Target.Owner": "ann",
            "Others.typed.Target.Owner": "ann",
            "Others.dead.Target": None,
            "Collections.all[Basket]._size": 77,
            "Collections.all[LargeDictionary][1499]": "v1499",
            **{f"Collections.all[{name}][50]": self.said["collections"][name][50] for name in
               ("Queue", "Stack", "LinkedList", "HashSet", "SortedSet", "ConcurrentQueue")},
        }
        self.assertEqual(dict(zip(expected, values(self.saved, *expected))), expected)

    def test_mistakes_are_explained(self):
        for expression, complaint in {
                "Shop.Api.cart": "Shop.Api.cart names no static field",
                'Api.carts["gone"]': "Api.carts has no key gone among its 2",
                "Api.carts[ann].Line": "is a Shop.Cart, which has no field Line\n.*did you mean Lines",
                "Api.carts[ann].Lines[2]": r"Lines has no \[2\]: its length is 2",
                "Api.carts[ann].Lines[-1]": r"has no \[-1\]",
                "Api.nobody.Owner": "Api.nobody is null",
                "Others.packet.data[4]": "its length is 4",
                "Others.orders[2]": "has no key 2",
                "Others.fewOrders[0]": "has not stored its keys",
                "Api.visits[0]": "no collection",
                "Others.grid[4]": "a number for each dimension",
                "Plugin.loads": "has 2 copies, one for each app domain",
                "Api.carts[ann": r"expected '\]' at the end",
        }.items():
            with self.subTest(expression):
                self.assertRegex(self.text(f"print {expression}", status=2), complaint)

    def test_objects_delegates_and_depth(self):
        cart, deep, sold, parse, weak, raw, view = values(
            self.saved, CART, f"{CART} --depth 9", "Api.Sold", "Others.parse", "Others.weak",
            "Collections.all[List] --raw", "Others.view")
        stub = {"class": "Shop.Cart", "address": self.program.request("ann")}
        lines = {"class": f"{LIST}<Shop.Line>", "count": 2,
                 "address": cart["fields"]["Lines"]["address"]}
        self.assertEqual(cart, {**stub, "fields": {"Owner": "ann", "Lines": lines, "Self": stub}})
        self.assertEqual(deep["fields"]["Self"], stub)
        self.assertEqual(deep["fields"]["Lines"]["items"][1]["fields"], {"Price": "3", "Shipped": None})
        self.assertEqual([(call["method"], call["target"] and call["target"]["class"])
                          for call in sold["calls"] + parse["calls"]],
                         [("Shop.Till.OnSale", "Shop.Till"), ("Shop.Program.Log", None),
                          ("System.Int32.Parse", None)])
        self.assertEqual(weak["target"], stub)
        self.assertEqual(raw["fields"]["_size"], len(self.said["collections"]["List"]))
        # A view of a set shares nodes that are not its items.
        self.assertIn("fields", view)

    def test_a_delegate_names_the_override(self):
        said = self.program.request("handlers")
        self.assertIn("Shop.Mailer.OnChange", said)
        for found in self.handlers, *values(self.saved, "Handlers.all --depth 2"):
            names = [each["calls"][0]["method"] for each in found["items"]]
            self.assertEqual([re.sub("<.*?>", "", name) for name in names], said)
            self.assertIn("Shop.Mailer.OnAny<System.Int32>", names)
        self.assertIn("for its handler Shop.Mailer.OnChange", self.text("why Handlers.lone.Target"))

    def test_hidden_fields_have_names_of_their_own(self):
        fields = {"legs": 3, "base.legs": 2, "base@2.legs": 1, "Name": "emu", "base.Name": None}
        self.assertEqual(values(self.saved, "Others.emu")[0]["fields"], fields)
        self.assertEqual(values(self.saved, *(f"Others.emu.{name}" for name in fields),
                                "Others.emu.base.base.legs"), [*fields.values(), 1])

    def test_statics_have_no_values_before_their_constructor(self):
        for target in self.program.live, self.saved:
            late = harness.query(target, "statics", "Shop.Late")
            self.assertEqual((late["statics"], late["uninitialized"]), ([], ["Shop.Late"]))
            self.assertIn("has no value yet", harness.run(target, "print", "Late.retries", status=2).stderr)
            self.assertEqual(values(target, "Late.Most"), [9])
        self.only(ask(self.saved, "statics Shop.Failed")[0]["statics"], name="first", value=1, initialized=False)
        self.assertIn("still running, or threw", self.text("print Failed.second", status=4))

    def test_fixed_buffers_keys_and_open_types(self):
        packet, opened = values(self.saved, "Others.packet", "Others.open")
        self.assertEqual({name: plain(each) for name, each in packet["fields"].items()},
                         {"data": [11, 22, 33, 44], "tag": ["\0", "\0", "c"], "mac": [0, 200]})
        self.assertEqual(opened["text"], "System.Collections.Generic.Dictionary<TKey,TValue>")
        self.assertIn("{data = [4] {11, 22, 33, 44}, ", self.text("statics Others"))
        self.assertIn("  items[0] = @ Order {id = 1}\n", self.text("print Others.orders"))

    def test_text(self):
        self.assertEqual(
            self.text(f"print {CART}", "print Api.carts --limit 1", "print Api.Sold",
                      "print Others.bytes", "print Others.grid --limit 4", "print Scalars.text",
                      "print Api.home", "print Scalars.uri"),
            r"""@ Shop.Cart
  Owner = "ann"
  Lines = @ List<Line> [2] {Line, Line}
  Self = @ Cart {Owner = "ann", Lines = List<Line>[2], Self = Cart}
@ System.Collections.Generic.Dictionary<System.String,Shop.Cart>, 2 entries
  ["ann"] = @ Cart {Owner = "ann", Lines = List<Line>[2], Self = Cart}
  ... and 1 more (--limit 0 shows all)
@ System.EventHandler
  Method = Shop.Till.OnSale
  Target = @ Till {}
  Method = Shop.Program.Log
  Target = null
@ System.Byte[], 26 items
  00000000  47 45 54 20 2f 69 6e 64 65 78 2e 68 74 6d 6c 20  GET /index.html 
  00000010  48 54 54 50 2f 31 2e 31 0d 0a                    HTTP/1.1..
@ System.Int16[,], 6 items
  [0,0] = 1
  [0,1] = 2
  [0,2] = 3
  [1,0] = 4
  ... and 2 more (--limit 0 shows all)
"Zoë \"the\" \u001b[31m\\😀"
Shop.Spot
  x = 3
  label = "home"
@ System.Uri "http://shop.example/a?b=1"
""")

    def test_broken_collections_are_partial(self):
        loop, liar, knot, whole = ask(self.saved, "print Broken.loop", "print Broken.liar",
                                      "print Broken.knot", "print Api.visits", status=4)
        for answer, items in (loop, [1, 2, 3]), (liar, [1, 2, 3, 4]), (knot, [1, 2]):
            self.assertEqual(answer["value"]["items"], items)
            self.assertIn("in the middle of a change", answer["missing"][-1])
        self.assertTrue(whole["complete"])

    def test_an_expression_stands_for_an_address(self):
        address = self.program.request("ann")
        for command in "object", "why", "referrers", "graph":
            self.assertEqual(*ask(self.saved, f"{command} {CART}", f"{command} {address}"))
        self.assertIn("is a System.Int32, not an object", self.text("object Api.visits", status=2))

    def test_paths_show_keys_and_handlers(self):
        keys = {"plain": '["k3"]', "concurrent": "[3]", "table": '["k3"]', "tree": '["k3"]',
                "sorted": '["k3"]'}
        *answers, till = ask(self.saved, *(f"why Holders.{name}{key}" for name, key in keys.items()),
                             "why Shop.Till")
        self.assertEqual([each["paths"][0]["steps"][-1]["key"] for each in answers], [*keys.values()])
        self.assertRegex(answers[0]["paths"][0]["steps"][-1]["via"], r"^\[3\]\.value$")
        self.assertEqual(till["paths"][0]["steps"][-1]["handler"], "Shop.Till.OnSale")
        text = self.text('why Holders.tree["k3"]', "why Shop.Till")
        self.assertRegex(text, r'-> @ +\S+SortedDictionary<\S+>\n +\["k3"\] +-> @ +Shop.Prize\n')
        self.assertRegex(text, r"\.m_target +-> @ +Shop.Till, for its handler Shop.Till.OnSale\n")

    def test_objects_have_previews(self):
        for target in self.program.live, self.saved:
            lines = harness.query(target, "objects", "Shop.Line")["objects"]
            self.assertCountEqual([each["preview"] for each in lines],
                                  ["{Price = 12.50, Shipped = 2024-03-01T00:00:00}",
                                   "{Price = 3, Shipped = null}"])
        self.assertRegex(self.text("objects Shop.Cart"),
                         r'Shop.Cart +\{Owner = "bob", Lines = List<Line>\[0\], Self = null\}\n')

    def test_young_objects_have_previews_too(self):
        self.program.request("young")
        found = self.program.query("objects", "Shop.Young")["objects"]
        self.assertEqual([(each["space"], each["preview"]) for each in found],
                         [("nursery", '{name = "yyy"}')])

    def test_classes_of_one_name_show_their_assemblies(self):
        twin, = harness.query(self.saved, "histogram", "Shop.Twin")["classes"]
        self.assertEqual((twin["count"], [(each["name"], each["count"]) for each in twin["assemblies"]]),
                         (3, [("Values", 2), ("Emitted", 1)]))
        self.assertIn("Shop.Twin (2 in Values, 1 in Emitted)\n", self.text("histogram Shop.Twin"))
        # One class in two app domains is still one class.
        self.assertNotIn("assemblies", harness.query(self.saved, "histogram", "*.String")["classes"][0])

    def test_statics(self):
        api, plugin = (each["statics"] for each in ask(self.saved, "statics Api", "statics *.Plugin"))
        self.assertCountEqual([each["name"] for each in api],
                              "Sold carts visits Total home rate nobody mine depth since".split())
        self.only(api, cls="Shop.Api", name="visits", type="System.Int32", value=42)
        self.only(api, name="mine", thread="main", value="of main")
        self.only(api, name="depth", thread="main", value=7)
        self.only(api, name="since", thread="main", value="2020-01-02T00:00:00")
        self.assertEqual([(each["expression"], each["domain"], each["value"])
                          for each in matching(plugin, name="loads")],
                         [("Shop.Plugin.loads@1", "Values.exe", 1), ("Shop.Plugin.loads@2", "plugin", 2)])
        self.assertRegex(self.text("statics Api"), r"\nShop.Api.home +\{x = 3, label = \"home\"\}\n")

    def test_assemblies(self):
        answer, live = ask(self.saved, "assemblies", "histogram --live")
        main, plugin = answer["domains"]
        self.assertEqual((main["name"], plugin["name"]), ("Values.exe", "plugin"))
        self.assertCountEqual([each["name"] for each in main["assemblies"]], self.said["assemblies"])
        self.only(main["assemblies"], name="Emitted", dynamic=True, path=None, framework=False)
        self.assertTrue(self.only(main["assemblies"], name="Values", dynamic=False,
                                  framework=False)["path"].endswith("/Values.exe"))
        self.only(main["assemblies"], name="System.Core", framework=True)
        self.assertEqual(main["bytes"] + plugin["bytes"], live["bytes"])
        self.assertEqual(plugin["bytes"] >> 20, 3)
        self.assertRegex(self.text("assemblies"), r"App domain plugin has \d+ assemblies .* 3\.\d MiB")

    def test_waste(self):
        waste, country, page = ask(self.saved, "waste", "object Wasteful.sessions[0].Country",
                                   "object Wasteful.pages[0]")
        duplicates, sparse = waste["duplicates"], waste["sparse"]
        self.only(duplicates, text="switzerland", count=50, wasted=49 * country["size"],
                  holder="Shop.Session.Country")
        self.assertEqual(self.only(duplicates, length=20001, count=2, wasted=page["size"],
                                   holder="Shop.Wasteful.pages"), duplicates[0])
        self.only(duplicates, cls="System.Byte[]", count=50, holder="Shop.Session.Icon")
        self.assertEqual(matching(duplicates, holder="Shop.Session.Clicks"), [])
        self.assertEqual(self.only(sparse, cls=f"{LIST}<System.Int64>", holder="Shop.Session.Clicks",
                                   count=50, capacity=50 * 256, wasted=50 * 255 * 8), sparse[0])
        index = self.only(sparse, holder="Shop.Wasteful.index")
        self.assertEqual(index["wasted"], (index["capacity"] - 1) * 20)
        self.assertEqual(matching(sparse, holder="Shop.Session.Full"), [])
        self.assertEqual(waste["sparse_bytes"], sum(each["wasted"] for each in sparse))
        self.assertRegex(self.text("waste"), r'50 +@ +Shop.Session.Country +"switzerland"\n')

    def test_format_1_says_what_it_lacks(self):
        snapshot = note.Snapshot(self.saved[1].read_bytes())
        snapshot.version = 1
        for name in "statics", "domains", "native_names", "loaded_classes", "provenance":
            snapshot.message[name] = []
        for each in snapshot.message["types"]:
            each["bases"] = each["assembly"] = each["domain"] = []
        old = ["--core", harness.scratch_dir() / "old"]
        old[1].write_bytes(bytes(snapshot))
        self.assertEqual(values(old, f"{CART}.Lines[0].Price"), ["12.50"])
        for command, status in ("print Api.visits", 2), ("statics Api", 4), ("assemblies", 3):
            self.assertIn("format 1", harness.run(old, command.split(), status=status).stderr)


@on_every_mono
class LargeValues(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.share("Large", "fill")

    def test_limit_cuts_text_in_json(self):
        answer = self.program.query("print", "Texts.log", "--limit", 2)
        self.assertEqual((answer["value"]["text"], answer["truncated"], answer["stops"]),
                         ("0123456789" * 20, True, 1))
        statics = self.program.query("statics", "Texts", "--limit", 3)["statics"]
        self.only(statics, name="page", value="x" * 300, truncated=True)
        numbers = self.only(statics, name="numbers")
        self.assertEqual(numbers["value"]["items"], [0, 1, 2])
        self.assertNotIn("truncated", numbers)

    def test_without_a_limit_all_is_given(self):
        statics = self.program.query("statics", "Texts")["statics"]
        self.assertEqual({each["name"]: plain(each["value"]) for each in statics},
                         {"log": "0123456789" * 150000, "page": "x" * 4000000,
                          "numbers": list(range(150000))})
        self.assertFalse(any("truncated" in each for each in statics))
        answer = self.program.query("print", "Texts.numbers")
        self.assertEqual((plain(answer["value"]), answer["stops"]), (list(range(150000)), 1))

    def test_a_key_is_found_by_its_hash_code(self):
        """To go through so many entries, the heap would be copied in a second stop."""
        for number in 0, 99999, 149999:
            name = f'"süß{number}"'
            keys = {"byInt": -number, "byLong": number * 10000000000, "byName": name,
                    "byGuid": f"{number:08x}-1234-5678-9abc-def102030405", "concurrent": name,
                    "untyped": name}
            for table, key in keys.items():
                answer = self.program.query("print", f"Tables.{table}[{key}]")
                self.assertEqual((answer["value"], answer["stops"]), (number, 1), table)

    def test_other_keys_are_sought_among_all(self):
        answer = self.program.query("print", 'Tables.anyCase["süß149999"]')
        self.assertEqual((answer["value"], answer["stops"]), (149999, 2))
        done = harness.run(self.program.live, "print", "Tables.byInt[-7]", status=2)
        self.assertIn("has no key -7", done.stderr)


if __name__ == "__main__":
    harness.main()
