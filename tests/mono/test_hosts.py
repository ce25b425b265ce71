"""Runtimes and files as they come: embedded, stripped, on Boehm, rebuilt, in mid-collection."""

import shutil
import subprocess

import harness
from harness.stripped import mono_without_table, require_symbols
from monotest import Case, Program, assembly, counts, frame_names, matching, on_every_mono


def build_host(mono):
    library = mono.prefix / "lib"
    if not (library / "libmonosgen-2.0.so").exists():
        harness.unavailable("libmonosgen-2.0-dev is not installed")
    return harness.compile_c("tests/mono/host.c", ["-O2"],
                             [f"-L{library}", f"-Wl,-rpath,{library}", "-lmonosgen-2.0"])


@on_every_mono
class Embedded(Case):
    def test_the_gc_bridge_makes_what_is_alive_a_partial_answer(self):
        program = self.start("Census", env={"MONO_GC_DEBUG": "bridge=Bridged"})
        self.assertIn("GC bridge", program.query("histogram", "--live", status=4)["missing"][0])
        self.assertTrue(program.query("histogram")["complete"])

    def test_a_c_host_is_read_like_the_program(self):
        program = self.adopt(Program(build_host(self.mono), assembly("Census"),
                                     env={"MONO_PATH": str(self.mono.prefix / "lib/mono/4.5")}))
        expected = {name: tally["count"] for name, tally in program.request("allocate").items()}
        program.request("major")
        for target in program.live, program.gcore():
            live = counts(harness.query(target, "histogram", "--live"))
            self.assertEqual({name: live.get(name) for name in expected}, expected)
            roots = harness.query(target, "roots")["roots"]
            self.only(roots, name="the host's cache", cls="System.Int16[]", pins=True)
            self.assertEqual([root["class"] for root in matching(roots, name="toggle reference")],
                             ["System.UInt16[]"])
            main = self.only(harness.query(target, "threads")["threads"], tid=program.pid)
            self.assertIn("Census.Program.Main", frame_names(main, "managed"))
            self.assertIn("main", frame_names(main, "native"))


@on_every_mono
class Collecting(Case):
    def core_at(self, program, request, function):
        """A core written as `request` brings the collector to `function`."""
        require_symbols(self.mono)
        core = program.directory / "gcore.collecting"
        output = harness.gdb(program.pid, "handle all nostop noprint pass", f"break {function}",
                             f"shell echo {request} >/proc/{program.pid}/fd/0", "continue",
                             f"gcore {core}", "kill", options=["--readnever"])
        self.assertTrue(core.exists(), output)
        return ["--core", core]

    def test_a_core_from_the_middle_of_a_collection_is_answered_in_part(self):
        program = self.start("Census")
        expected = program.request("allocate")
        core = self.core_at(program, "minor", "sgen_build_nursery_fragments")
        self.assertTrue(harness.query(core, "summary", status=4)["collecting"])
        self.assertIn("a collection is in progress",
                      harness.run(core, "histogram", status=4).stderr)
        found = counts(harness.query(core, "histogram", status=4))
        self.assertEqual(found["Census.Run"], expected["Census.Run"]["count"])
        self.assertEqual(harness.query(core, "verify", status=4)["faults"], [])
        # The main thread is in the handler of the signal that suspended it.
        main = self.only(harness.query(core, "threads", status=4)["threads"], tid=program.pid)
        self.assertIn("Census.Program.Main", frame_names(main, "managed"))


@on_every_mono
class Assemblies(Case):
    def setUp(self):
        # Not executable, so that a core has no page of it and only its GUID can tell.
        self.path = shutil.copyfile(assembly("Leaks"), harness.scratch_dir() / "Leaks.exe")
        self.program = self.adopt(Program(self.mono.program, self.path))
        self.count = self.program.request("subscribe")["count"]

    def rebuilt(self):
        """The same layout under other names, which is what would mislead."""
        source = self.path.with_suffix(".cs")
        text = (harness.SOURCE_DIR / "tests/mono/Leaks.cs").read_text()
        source.write_text(text.replace("Leaks", "Wrong"))
        return harness.compile_csharp([source, "tests/mono/Driver.cs"],
                                      ["-unsafe", "-optimize", "-warn:0"])

    def check_placeholders(self, target, cause):
        for command in "histogram", "roots", "threads":
            done = harness.run(target, "--json", command, status=4)
            self.assertIn(f"{self.path} {cause}", done.stderr)
            self.assertNotRegex(done.stdout, r"Wrong|Leaks\.[A-Z]")
            self.assertIn("Leaks.exe!0x0", done.stdout)
            self.assertIn("System.", done.stdout)
        found = counts(harness.query(target, "histogram", status=4))
        [name] = [name for name, count in found.items()
                  if count == self.count and name.startswith("Leaks.exe!")]
        address = harness.query(target, "objects", name, status=4)["objects"][0]["address"]
        [field] = harness.query(target, "object", address, status=4)["fields"]
        self.assertEqual((field["name"], field["type"]), ("field#0", "System.Byte[]"))

    def test_a_core_names_an_assembly_that_is_rebuilt_or_missing(self):
        core = self.program.kernel_core()
        shutil.copy(self.rebuilt(), self.path)
        self.check_placeholders(core, "was rebuilt")
        self.path.unlink()
        self.check_placeholders(core, "is missing")

    def test_a_process_keeps_its_names_when_the_assembly_is_replaced(self):
        self.path.unlink()
        shutil.copy(self.rebuilt(), self.path)
        self.assertEqual(counts(self.program.query("histogram"))["Leaks.Subscriber"], self.count)


class Damage(Case):
    def test_circular_and_absurd_structures_give_a_partial_answer(self):
        self.mono = harness.mono_runtimes()[0]
        require_symbols(self.mono)
        program = self.start("Fields")
        cat = program.request("addresses")["cat"]
        thread = "((SgenThreadInfo *)thread_list.head)"
        output = harness.gdb(
            program.pid,
            f"set var $class = ((MonoObject *){cat})->vtable->klass",
            "set var $class->nested_in = $class", "set var $class->parent = $class",
            "set var mutator_allocator.region_head->next_in_order = mutator_allocator.region_head",
            "set var gc_handles[2].entries_array.next_slot = 200000000",
            "set var mono_root_domain->class_vtable_array->len = 200000000",
            f"set var {thread}->client_info.info.stack_start_limit = 0",
            f"set var {thread}->client_info.info.jit_data = 0", "echo done")
        self.assertTrue(output.count("done") and "No symbol" not in output, output)
        message = harness.run(program.live, "roots", status=4).stderr
        for what in "nursery fragments", "GC handles", "static fields":
            self.assertIn(what, message)
        shown = harness.run(program.live, "object", cat, status=4)
        self.assertIn("nested too deeply", shown.stderr)
        self.assertRegex(shown.stdout, r"(?s)class@0x.*hungry")


class Refusals(Case):
    def setUp(self):
        self.mono = harness.mono_runtimes()[0]

    def refusal(self, *command, **options):
        program = self.adopt(Program(*command, assembly("Fields"), **options))
        return harness.run(program.live, "histogram", status=3).stderr

    def stripped(self, path, name):
        """A copy that leads to no debug file."""
        copy = harness.scratch_dir() / name
        subprocess.run([harness.require("objcopy"), "--strip-all", "-R", ".gnu_debuglink",
                        "-R", ".note.gnu.build-id", path, copy], check=True)
        return copy

    def test_boehm_is_refused_with_the_way_to_sgen(self):
        self.assertRegex(self.refusal(harness.require("mono-boehm")), r"(?s)Boehm.*mono-sgen")

    def test_a_program_without_debug_information_names_its_package(self):
        self.mono = mono_without_table()
        copy = self.stripped(self.mono.program, "mono-sgen")
        message = self.refusal(copy, env={"MONO_PATH": str(self.mono.prefix / "lib/mono/4.5")})
        self.assertIn(str(copy), message)
        self.assertIn("install mono-runtime-dbg", message)

    def test_a_library_without_debug_information_names_its_own_package(self):
        self.mono = mono_without_table()
        host = build_host(self.mono)
        copy = self.stripped(self.mono.prefix / "lib/libmonosgen-2.0.so", "libmonosgen-2.0.so.1")
        self.assertIn("install libmonosgen-2.0-1-dbg",
                      self.refusal(host, env={"LD_PRELOAD": str(copy), "MONO_PATH": str(
                          self.mono.prefix / "lib/mono/4.5")}))


if __name__ == "__main__":
    harness.main()
