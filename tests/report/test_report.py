"""The HTML report, as Chromium shows it. The figures expected are those of heaps.c."""

import json
import os
import re
import resource
import unittest

import harness
from hangs.common import line_of, start_readable
from report.browser import Browser
from snapshot.shops import ORDERS, Shop, save

ODD_CLASS = "</script><img src=x onerror=alert(1)><!-- @data@"
PAIR = 24
CLASS_NAMES = "#class-table tbody td:first-child"


def start(*arguments):
    fixture = harness.Fixture(harness.compile_tenure("tests/report/heaps.c"), *arguments)
    assert fixture.read_line(600) == "ready"
    return fixture


def write(target, *options, status=0):
    path = harness.scratch_dir() / "heap.html"
    answer = harness.query(target, "report", path, *options, status=status, timeout=600)
    assert (answer["file"], answer["bytes"]) == (str(path), path.stat().st_size)
    return path


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text())[1])


def setUpModule():
    global browser, heap, page
    browser = Browser()
    unittest.addModuleCleanup(browser.close)
    heap = start()
    page = write(heap.live)


class BrowserCase(unittest.TestCase):
    def tearDown(self):
        self.assertEqual(browser.problems, [])
        self.assertEqual(len(browser.requests), 1, "the page asked for something beyond itself")


class Page(BrowserCase):
    def setUp(self):
        browser.open(page)

    def finding(self, topic):
        return browser.text(f'.finding[data-topic="{topic}"]')

    def test_findings_come_first(self):
        self.assertEqual(browser.each("section:not([hidden])", "node.id"),
                         ["findings", "retained", "nursery", "blocks", "classes"])
        self.assertEqual(browser.each("#partial", "node.hidden"), [True])
        self.assertRegex(self.finding("Leak suspect"),
                         r"(?s)1\.1 MiB kept alive by Order\[\].*static Shop\.orders"
                         r".*703\.1 KiB kept alive by Link.*static Queue\.head")
        self.assertRegex(self.finding("Pins"), r"a pinned handle\s+Net.Buffer\s+25\s+25\s+25.0 KiB")
        self.assertRegex(self.finding("Finalizers"), r"(?s)300 dead objects.* keep [\d.]+ KiB alive.*Net\.Socket\s+300")
        self.assertRegex(self.finding("Memory"), r"MiB resident, .* is managed and .* is native")

    def test_names_stay_text(self):
        self.assertIn(ODD_CLASS, browser.each(CLASS_NAMES))
        self.assertEqual(browser.each("img"), [])
        self.assertEqual(browser.each("script", "node.id"), ["data", ""])

    def test_the_policy_stops_what_the_page_did_not_bring(self):
        browser.evaluate('document.body.append(Object.assign(new Image(), {src: "beside.png"}))')
        self.assertIs(browser.evaluate("""try { document.body.innerHTML = "<p>"; false }
                                          catch { true }"""), True)
        browser.screenshot()
        self.assertRegex(str(browser.problems), "beside.png.*Content Security Policy")
        browser.open(page)

    def test_strings_only_on_request(self):
        self.assertNotIn(b"swordfish", page.read_bytes())
        browser.open(write(heap.live, "--strings"))
        self.assertRegex(browser.text("#strings tbody"), r'<b>swordfish</b>"\s+40\s')

    def test_sorting(self):
        self.assertEqual(browser.each(CLASS_NAMES)[0], "Queue.Link")
        browser.click("#class-table th:last-child button")
        self.assertEqual(browser.each(CLASS_NAMES)[:3],
                         ["Shop.Order[]", "Shop.Order", "Queue.Link"])
        browser.click("#class-table th:first-child button")
        names = browser.each(CLASS_NAMES)
        self.assertEqual(names, sorted(names, key=str.lower))
        browser.press("Enter")
        self.assertEqual(browser.each(CLASS_NAMES), names[::-1])

    def test_filtering(self):
        browser.click("#filter")
        browser.type(" shop.*r")
        self.assertEqual(browser.each(CLASS_NAMES), ["Shop.Order", "Shop.Order[]"])
        browser.type("[")
        self.assertEqual(browser.text("#class-table tbody").split("\t")[:3],
                         ["Shop.Order[]", "1", "156.3 KiB"])
        browser.type("(")
        self.assertEqual(browser.text("#class-count"), "0 classes, 0 B")

    def test_the_treemap_is_to_scale_with_crowds_and_chains_folded(self):
        tiles = dict(browser.each("button.tile",
                                  "[node.ariaLabel, node.offsetWidth * node.offsetHeight]"))
        orders, links = tiles["Order[], 1.1\xa0MiB"], tiles["Link × 30,000, 703.1\xa0KiB"]
        self.assertAlmostEqual(orders / links, 20000 * (8 + 2 * PAIR) / (30000 * PAIR), delta=0.03)

    def test_zooming_with_the_mouse(self):
        browser.click("button.tile")
        self.assertIn("held by static Shop.orders", browser.text("#treemap-readout"))
        browser.click("button.tile")
        self.assertEqual(browser.each("#trail li"), ["Live heap", "Order[]", "Order × 20,000"])
        self.assertIn("Line × 20,000", browser.text("button.tile"))
        browser.click("#trail button")
        self.assertEqual(browser.each("#trail li"), ["Live heap"])

    def test_zooming_with_the_keyboard(self):
        browser.click("#trail button")
        browser.press("Tab")
        self.assertIn("held by static Shop.orders", browser.text("#treemap-readout"))
        for key, depth in ("Enter", 2), ("Tab", 2), ("Enter", 3), ("Escape", 2), ("Escape", 1):
            browser.press(key)
            self.assertEqual(len(browser.each("#trail li")), depth)

    def test_the_nursery_map_shows_the_pins(self):
        nursery = data_of(page)["nursery"]
        expected = [0] * len(nursery["cells"])
        for pin in harness.query(heap.live, "pins")["pins"]:
            if pin["space"] == "nursery":
                offset = int(pin["address"], 16) - int(nursery["start"], 16)
                expected[offset // nursery["cell_size"]] += 1
        self.assertEqual(browser.each("#nursery-map i", "node.style.background == 'var(--alarm)'"),
                         [count > 0 for count in expected])
        first = next(index for index, count in enumerate(expected) if count)
        browser.click(f"#nursery-map i:nth-child({first + 1})")
        self.assertRegex(browser.text("#nursery-readout"),
                         rf"{expected[first]} pinned object.*Net\.Buffer, pinned by a pinned handle")
        browser.press("End")
        last = int(nursery["start"], 16) + nursery["size"] - nursery["cell_size"]
        self.assertEqual(browser.text("#nursery-readout"), f"{last:#x}: 0% used")

    def test_the_heat_map_shows_the_marked_card(self):
        (card,) = harness.query(heap.live, "cards")["cards"]
        browser.click("#block-modes button:nth-child(2)")
        hot = browser.each("#block-map i", "node.style.background.includes('100%')")
        self.assertEqual(hot.count(True), 1)
        browser.click(f"#block-map i:nth-child({hot.index(True) + 1})")
        block = int(card["address"], 16) & -16384
        self.assertRegex(browser.text("#block-readout"),
                         f"{block:#x}: 1 block of 24-byte.* 1 marked card")

    def test_light_and_dark(self):
        for scheme, is_bright in ("light", True), ("dark", False):
            browser.open(page, scheme=scheme)
            (colours,) = browser.each("body", "[getComputedStyle(node).backgroundColor, "
                                              "getComputedStyle(node).color]")
            paper, ink = (int(re.search(r"\d+", colour)[0]) for colour in colours)
            self.assertGreater(paper - ink if is_bright else ink - paper, 150)

    def test_a_narrow_screen(self):
        browser.open(page, width=360)
        self.assertEqual(browser.each("html", "node.scrollWidth - node.clientWidth"), [0])
        edges = browser.each("td, th, nav a:not([hidden])", "node.getBoundingClientRect().right")
        self.assertGreater(len(edges), 40)
        self.assertLessEqual(max(edges), 360)

    def test_back_undoes_a_zoom(self):
        browser.click("button.tile")
        browser.click("button.tile")
        for trail in ["Live heap", "Order[]"], ["Live heap"]:
            browser.go_back()
            self.assertEqual(browser.each("#trail li"), trail)

    def test_the_list_reaches_the_smallest_box(self):
        browser.evaluate('const more = document.querySelector("#more-tiles");'
                         'if (!more.hidden) more.click()')
        smallest = browser.each("#treemap-list .name")[-1]
        browser.evaluate('document.querySelector("#treemap-list li:last-child button").focus()')
        browser.press("Enter")
        self.assertEqual(browser.each("#trail li"), ["Live heap", smallest])

    def test_escape_works_after_back_and_adds_no_history(self):
        browser.click("button.tile")
        browser.click("button.tile")
        entries = browser.evaluate("history.length")
        browser.go_back()
        browser.press("Escape")
        self.assertEqual(browser.each("#trail li"), ["Live heap"])
        self.assertEqual(browser.evaluate("history.length"), entries)

    def test_a_reload_keeps_the_zoom(self):
        browser.click("button.tile")
        browser.visit(page.as_uri())
        self.assertEqual(browser.each("#trail li"), ["Live heap", "Order[]"])

    def test_a_class_opens_its_paths_and_its_box(self):
        browser.click("#filter")
        browser.type("Line \u00d7 20,000")
        browser.click(CLASS_NAMES + " button")
        self.assertRegex(browser.text("tr.details"),
                         r"(?s)20,000 objects.*static Shop\.orders.*Shop\.Order\[\].*Shop\.Line")
        browser.click("button.reveal")
        self.assertEqual(browser.each("#trail li")[-1], "Line \u00d7 20,000")

    def test_a_partial_answer_says_so_at_the_top(self):
        browser.open(write(heap.live, "--no-pause", status=4))
        self.assertRegex(browser.text("header"), "(?s)This report is partial.*approximate")

    def test_mono_live_and_from_a_snapshot(self):
        with Shop("mono") as shop:
            pages = [write(shop.live), write(shop.snapshot())]
        for path in pages:
            self.assertNotIn(b"rush", path.read_bytes())
            browser.open(path)
            self.assertIn("static Shop.Store.archive", self.finding("Leak suspect"))
            self.assertRegex(browser.text("#class-table"), f"Shop.Order\t{ORDERS}\t")


class Findings(BrowserCase):
    @classmethod
    def setUpClass(cls):
        with harness.Fixture(harness.mono_runtimes()[0].program,
                             harness.compile_csharp("tests/report/Carts.cs"), "--token=s3cret") as carts:
            assert carts.read_line() == "ready"
            cls.pid, snapshot = carts.pid, save(carts.live)
        cls.findings = harness.query(snapshot, "diagnose")["findings"]
        cls.page = write(snapshot)

    def setUp(self):
        browser.open(self.page)

    def test_they_are_those_of_diagnose(self):
        self.assertEqual(browser.each("#verdicts .finding", "node.dataset.kind"),
                         [each["kind"] for each in self.findings])
        self.assertIn("blocked-finalizer", [each["kind"] for each in self.findings])
        self.assertIn("The collection in static Shop.Program.carts keeps", browser.text("#verdicts h3"))
        self.assertRegex(browser.text('[data-kind="blocked-finalizer"]'),
                         r"(?s)is blocked.*Shop\.Receipt\.Finalize.* keep 1\.\d MiB alive"
                         r".*counts them as live")
        self.assertRegex(browser.text("#figures"), r"1\.\d MiB of it only waits for finalizers")

    def test_the_filter_takes_the_spellings_of_c_sharp(self):
        for typed, name in {"byte[]": "System.Byte[]", "int[]": "System.Int32[]",
                            "List<Cart>": "System.Collections.Generic.List<Shop.Cart>",
                            "List<>": "System.Collections.Generic.List<Shop.Cart>",
                            "List`1": "System.Collections.Generic.List<Shop.Cart>",
                            "Order+Item": "Shop.Order.Item[]",
                            "KeyValuePair<long, string>>, List<": "Dictionary<"}.items():
            browser.open(self.page)
            browser.click("#filter")
            browser.type(typed)
            self.assertIn(name, browser.text(CLASS_NAMES), typed)
            self.assertNotIn("Shop.Receipt", browser.text(CLASS_NAMES), typed)

    def test_the_page_says_which_program_and_when_but_no_arguments(self):
        self.assertEqual(browser.text("#title"), f"Carts.exe, process {self.pid}")
        self.assertRegex(browser.text("#subtitle"), r"heap as of \d{4}-\d\d-\d\d \d\d:\d\d UTC")
        self.assertNotIn(b"s3cret", self.page.read_bytes())

    def test_short_names_stay_distinct_and_find_their_class(self):
        for short in "Order.Item[]", "Cart.Item[]":
            self.assertEqual(browser.evaluate(f'shortName("Shop.{short}")'), short)
        button, *_ = browser.each("#verdicts button.abridged", "[node.innerText, node.title]")
        self.assertLess(len(button[0]), len(button[1]) / 2)
        browser.click("#filter")
        browser.type(button[0])
        self.assertIn(button[1], browser.each(CLASS_NAMES))

    def test_pin_rows_say_that_they_overlap(self):
        self.assertIn("rows overlap", browser.text('#facts [data-topic="Pins"]'))


class Evidence(BrowserCase):
    def test_cards_have_stacks_with_lines(self):
        with start_readable(harness.mono_runtimes()[0]) as program:
            path = write(program.live)
        browser.open(path)
        self.assertRegex(browser.text('[data-kind="deadlock"]'),
                         rf"(?s)Program\.Deposit\(\) at Readable\.cs:{line_of('deposit')}\b"
                         rf".*Program\.Withdraw\(\) at Readable\.cs:{line_of('withdraw')}\b")
        self.assertRegex(browser.text('[data-kind="exception"]'),
                         r"(?s)message is withheld.*was thrown\s+"
                         rf"Microsoft\.Bank\.Program\.Audit at Readable\.cs:{line_of('audit')}\b")
        self.assertNotIn(b"account 4711", path.read_bytes())
        self.assertRegex(browser.text('[data-kind="pins"]'),
                         r"(?s)Connection\.pin.*Program\.connections.*Pinned by")

    def test_long_lists_keep_the_focus_and_the_map_in_view(self):
        with start(300, 4, 1000) as wide:
            browser.open(write(wide.live))
        browser.click("#more-classes")
        self.assertEqual(browser.evaluate('document.activeElement.closest("tr").sectionRowIndex'), 30)
        browser.evaluate("treemap.reveal(readTiles(report.treemap).find("
                         "(tile) => tile.children.length > 100))")
        browser.click("#more-tiles")
        self.assertEqual(browser.each("#treemap-list li:nth-child(9) button",
                                      "node === document.activeElement"), [True])
        browser.click("#treemap-list li:last-child button")
        (top,) = browser.each("#treemap", "node.getBoundingClientRect().top")
        self.assertTrue(0 <= top < 600, top)


class Budget(BrowserCase):
    def test_a_huge_heap_makes_a_small_page_that_says_what_it_left_out(self):
        sizes = [(3000, 4000, 1000000), (60000, 4, 100000)]
        if os.environ.get("FULL_SIZE"):
            sizes = [(100000, 4000, 100000), (1000000, 1, 10000000)]
        for classes, name_length, links in sizes:
            with self.subTest(classes=classes), start(classes, name_length, links) as huge:
                path = write(huge.live, "--strings")
                self.assertLess(path.stat().st_size, 5_000_000)
                data = data_of(path)
                self.assertEqual(len(data["classes"]["rows"]) + data["classes"]["left_out"],
                                 len(harness.query(huge.live, "histogram")["classes"]))
                browser.open(path)
                self.assertIn(f"{data['classes']['left_out']:,} lesser",
                              browser.text("#class-note"))
                self.assertIn("smaller things", browser.text("#treemap-note"))
                self.assertIn(f"Link × {links:,}", browser.text("button.tile"))


class File(unittest.TestCase):
    def test_is_written_whole_or_not_at_all(self):
        path = harness.scratch_dir() / "heap.html"
        harness.run(heap.live, "report", path)
        earlier = path.read_text()
        limit = resource.RLIMIT_FSIZE, (9999, 9999)
        done = harness.run(heap.live, "report", path, status=3,
                           preexec_fn=lambda: resource.setrlimit(*limit))
        self.assertIn("too large", done.stderr)
        self.assertEqual([each.read_text() for each in path.parent.iterdir()], [earlier])

    def test_never_replaces_the_core(self):
        path = harness.scratch_dir() / "heap.snap"
        harness.run(heap.live, "snapshot", path)
        self.assertIn("being read", harness.run("--core", path, "report", path, status=2).stderr)
        self.assertEqual(path.read_bytes()[:4], b"\x7fELF")


harness.main()
