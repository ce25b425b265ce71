"""Runs the `console` examples of the manual, and holds their output against what it shows."""

import os
import re
import subprocess
import unittest

import harness

PAGES = [harness.SOURCE_DIR / "README.md", *sorted((harness.SOURCE_DIR / "docs").glob("*.md"))]


def examples(page):
    """Each command, or comment, with the lines shown after it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for example in re.split(r"^(?=[$#] )", block, flags=re.M)[1:]:
            first, *shown = example.splitlines()
            yield first, shown


def shape(line):
    """What does not change from run to run."""
    line = re.sub(r"^ *\|[P#+.]+\|$", "(strip)", line)
    line = re.sub(r"0x[0-9a-f]+|(?<!exit )\b\d[\d,.]*( ([KMG]i)?B| m?s|%)?", "N", line)
    return " ".join(line.replace("N objects", "N object").split())


class Manual(unittest.TestCase):
    def check_page(self, page):
        program = harness.compile_csharp("docs/examples/Shop.cs")
        with harness.Fixture(harness.require("mono"), program) as shop:
            self.assertEqual(shop.read_line(), f"PID={shop.pid}")
            env = {**os.environ, "PID": str(shop.pid),
                   "PATH": f"{harness.PINSPECT.parent}:{os.environ['PATH']}"}
            for command, shown in examples(page):
                if command == "# Press Enter in the shop.":
                    shop.ask()
                    continue
                done = subprocess.run(["sh", "-c", command[2:]], cwd=shop.directory, env=env,
                                      capture_output=True, text=True, timeout=60)
                self.assertEqual((done.returncode, done.stderr), (0, ""), command)
                self.assertTrue(shown, f"{command} shows no output")
                printed = iter(map(shape, done.stdout.splitlines()))
                for line in shown:
                    self.assertTrue(line == "[...]" or shape(line) in printed,
                                    f"{command} did not print\n{line}\nbut\n{done.stdout}")

    def test_examples_print_what_the_pages_show(self):
        pages = [page for page in PAGES if any(examples(page))]
        self.assertGreaterEqual(len(pages), 4)
        for page in pages:
            with self.subTest(page.name):
                self.check_page(page)

    def test_links_lead_somewhere_and_the_readme_lists_every_page(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page.name}: {link}")
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())


if __name__ == "__main__":
    harness.main()
