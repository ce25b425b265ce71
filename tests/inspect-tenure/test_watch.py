"""`watch` against the collector's own obj__pinned probe, as gdb sees it."""

import concurrent.futures
import json
import re

import harness
from puppet import COMPRESSED, MAJOR, MINOR, PINNED, PuppetTest, pick


def while_collecting(puppet, kind, observer):
    """Returns observer(). Nothing tells when it is attached, so collections go on until it ends."""
    with concurrent.futures.ThreadPoolExecutor() as pool:
        observation = pool.submit(observer)
        while not concurrent.futures.wait([observation], timeout=0.02).done:
            puppet.do("collect", kind)
        return observation.result()


def probed_pins(puppet):
    """What the probe reports in one whole collection."""
    script = puppet.directory / "probe.gdb"
    script.write_text("""
        tbreak -probe-stap tenure:collection__begin
        continue
        break -probe-stap tenure:obj__pinned
        commands
            silent
            printf "pinned %#lx %lu %s %d\\n", \
                $_probe_arg0, $_probe_arg1, $_probe_arg2, $_probe_arg3
            continue
        end
        tbreak -probe-stap tenure:collection__end
        continue
        """)
    output = harness.gdb(puppet.pid, f"source {script}")
    return [(address, int(size), name, int(generation)) for address, size, name, generation
            in re.findall(r"^pinned (\S+) (\d+) (\S+) (\d)$", output, re.MULTILINE)]


class Watch(PuppetTest):
    def check(self, kind, pin_count):
        puppet = self.start()
        for command in (("new", "Node"), ("fixed", "Owner"), ("new", "Byte[]", 30000)):
            puppet.do("handle", PINNED, puppet.do(*command))
            puppet.do("hold", "stack", "holder", puppet.do(*command) + 12)
            puppet.rooted(command[1], *command)
        probed = while_collecting(puppet, kind, lambda: probed_pins(puppet))
        self.assertEqual(len(probed), pin_count)

        done = while_collecting(
            puppet, kind, lambda: harness.run(puppet.live, "--json", "watch", "--count", 3))
        collections = [json.loads(line) for line in done.stdout.splitlines()]
        first = collections[0]["collection"]
        self.assertEqual([pick(each, "collection", "generation") for each in collections],
                         [(first + i, int(kind == MAJOR)) for i in range(3)])
        for each in collections:
            self.assertCountEqual([pick(pin, "address", "size", "class", "generation")
                                   for pin in each["pins"]], probed)

    def test_minor_collections(self):
        self.check(MINOR, 2)

    def test_major_collections(self):
        self.check(MAJOR, 6)


class CompressedWatch(Watch):
    flags = COMPRESSED


if __name__ == "__main__":
    harness.main()
