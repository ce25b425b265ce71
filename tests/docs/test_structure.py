"""The rules of docs/architecture.md that can be read from the sources."""

import graphlib
import re
import unittest

import harness

TOP = harness.SOURCE_DIR.resolve()

# From the bottom up. A layer includes only itself and those before it.
LAYERS = ["support", "symbols"] + [f"inspector/{name}" for name in """
    access model snapshot decoder
    analysis analysis/dotnet/names analysis/walk analysis/roots analysis/spaces analysis/stacks
    analysis/values analysis/graph analysis/dotnet analysis/expressions analysis/blame
    analysis/native
    analysis/inspection analysis/capture analysis/threads analysis/leaks analysis/waste
    analysis/sql analysis/findings analysis/export analysis/profile analysis/monitor
    cli""".split()]

TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|'(?:\\.|[^'\\])*'|"((?:\\.|[^"\\])*)\"""")
LIBRARY_NAME = re.compile(r"\b(System|Mono|Microsoft)[._*]|\(wrapper|MoveNext|^(m_|s_|_)[A-Za-z]")
READ_BY_NAME = re.compile(
    r'\b(value_(field|named_slot|find_field|member|static|is_a)|type_is_a)\([^;{"()]*"')


def sources(*folders):
    return [path for folder in folders for path in sorted((TOP / folder).rglob("*.[ch]"))]


def folder_of(path):
    return str(path.parent.relative_to(TOP))


def includes(*folders):
    """Each pair of a file and a header of the project in another folder that it includes."""
    for path in sources(*folders):
        for name in re.findall(r'^#\s*include ["<](.*)[">]', path.read_text(), re.M):
            for base in (path.parent, TOP, TOP / "target-runtime/include"):
                if (base / name).is_file():
                    header = (base / name).resolve()
                    if header.parent != path.parent:
                        yield path, header
                    break


def layer_of(path):
    inside = [layer for layer in LAYERS if (folder_of(path) + "/").startswith(layer + "/")]
    return LAYERS.index(max(inside, key=len))


class Structure(unittest.TestCase):
    maxDiff = None

    def test_no_loop_among_folders(self):
        folders = graphlib.TopologicalSorter()
        for path, header in includes("inspector", "symbols", "support", "target-runtime"):
            folders.add(folder_of(path), folder_of(header))
        # A loop raises CycleError, which names its folders.
        self.assertIn("inspector/model", list(folders.static_order()))

    def test_includes_follow_the_order_of_the_layers(self):
        self.assertEqual([f"{path} includes {header}"
                          for path, header in includes("inspector", "symbols", "support")
                          if folder_of(header).startswith("target-runtime")
                          or layer_of(header) > layer_of(path)], [])

    def test_every_folder_of_analysis_has_a_place_in_the_order(self):
        folders = {folder_of(path) for path in TOP.glob("inspector/analysis/*/*.[ch]")}
        self.assertEqual(folders - set(LAYERS), set())

    def test_libtenure_includes_nothing_of_the_inspector(self):
        self.assertEqual([f"{path} includes {header}" for path, header in includes("target-runtime")
                          if not folder_of(header).startswith("target-runtime")], [])

    def test_only_dotnet_names_the_class_library(self):
        inside, outside = [], []
        for path in sources("inspector/analysis"):
            text = path.read_text()
            found = [string for string in TOKEN.findall(text) if LIBRARY_NAME.search(string)]
            found += [call[0] for call in READ_BY_NAME.finditer(text)]
            (inside if "analysis/dotnet" in folder_of(path) else outside).extend(
                f"{path}: {name}" for name in found)
        self.assertTrue(inside)
        self.assertEqual(outside, [])


if __name__ == "__main__":
    harness.main()
