"""libtenure's USDT probes and its breakpoint hook, as gdb sees them."""

import subprocess
import tempfile
import unittest

import harness

PROBES = {
    "collection__begin": "%lu %d",
    "collection__end": "%lu %d",
    "obj__pinned": "%lu %lu %s %d",
    "nursery__swept": "%lu %lu",
    "major__swept": "%lu %lu %s",
}

HOOK = r"""
break tenure_pin_queue_ready
commands
silent
printf "hook %lu %u", tenure_heap.collection, tenure_heap.generation
set $i = 0
while $i < tenure_heap.pin_queue.count
printf " %lu", tenure_heap.pin_queue.items[$i++]
end
printf "\n"
continue
end
"""


def probe_breakpoint(name, layout):
    arguments = ", ".join(f"$_probe_arg{i}" for i in range(layout.count("%")))
    return (f"break -probe-stap tenure:{name}\ncommands\nsilent\n"
            f'printf "fired %lu {name} {layout}\\n", tenure_heap.collection, {arguments}\n'
            "continue\nend\n")


def trace(program):
    """Returns the words of each line, by its first word."""
    expected = harness.scratch_dir() / "expected"
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(f"set disable-randomization off\nstart > {expected}\n")
        script.writelines(probe_breakpoint(*probe) for probe in PROBES.items())
        script.write(HOOK + "continue\n")
        script.flush()
        output = subprocess.run([harness.require("gdb"), "-batch", "-nx", "-x", script.name, program],
                                capture_output=True, text=True, timeout=120)
    assert "exited normally" in output.stdout, output.stdout + output.stderr
    lines = [line.split() for line in (output.stdout + expected.read_text()).splitlines()]
    return {kind: [line[1:] for line in lines if line[:1] == [kind]]
            for kind in ("expect", "fired", "hook")}


class Probes(unittest.TestCase):
    def check(self, shared):
        seen = trace(harness.compile_tenure("tests/tenure/probed.c", shared=shared))
        # Creating the heap frees the whole nursery, before any collection.
        fired = [line for line in seen["fired"] if line[0] != "0"]
        self.assertEqual({line[1] for line in seen["expect"]}, set(PROBES))
        self.assertCountEqual(fired, seen["expect"])
        self.assertEqual(fired[0][1], "collection__begin")

        pinned = {number: [line[2] for line in fired if line[:2] == [number, "obj__pinned"]]
                  for number in "12"}
        self.assertEqual(seen["hook"], [["1", "0", *pinned["1"]], ["2", "1", *pinned["2"]]])

    def test_static_library(self):
        self.check(shared=False)

    def test_shared_library(self):
        self.check(shared=True)

    def test_every_probe_has_a_semaphore(self):
        library = harness.build_dir() / "target-runtime/.libs/libtenure.so"
        notes = subprocess.check_output([harness.require("readelf"), "-n", library], text=True)
        self.assertGreaterEqual(notes.count("Semaphore: 0x"), len(PROBES))
        self.assertNotIn("Semaphore: 0x0000000000000000", notes)


if __name__ == "__main__":
    harness.main()
