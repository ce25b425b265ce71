"""Finding debug information, answering from it, and unwinding."""

import functools
import http.server
import os
import re
import shutil
import threading

import harness
from access.common import NOBODY, Case, eventually, require_root, split, states, tool

HERE = harness.SOURCE_DIR / "tests/access"
SOURCES = [HERE / "shapes.c", HERE / "shapes_host.c"]


def build(*flags, compiler="gcc"):
    program = harness.scratch_dir() / "shapes"
    tool(compiler, "-g", "-O2", *flags, "-o", program, *SOURCES, cwd=program.parent)
    return program


def build_with_library(folder, *flags):
    tool("gcc", "-g", "-O2", *flags, "-shared", "-fPIC", "-o", folder / "libshapes.so", SOURCES[0])
    tool("gcc", "-o", folder / "host", SOURCES[1], f"-L{folder}", "-lshapes",
         f"-Wl,-rpath,{folder}")
    return folder / "host"


def build_with_dwz(*flags, cflags=()):
    """A program, and the file that dwz moved most of its DWARF to."""
    program = build(*cflags)
    twin, shared = shutil.copy(program, program.with_name("twin")), program.with_name("shared")
    tool("dwz", *flags, "-m", shared, program, twin)
    return program, shared


def build_id(path):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))[1]


def move(path, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(destination)


class ShapesCase(Case):
    def start(self, *command, **options):
        process = self.keep(harness.Fixture(*command, **options))
        self.assertEqual(process.read_line(), "42")
        return process

    def module(self, target, *symbol_options, **options):
        probe = self.probe(*target, **options).must("modules", *symbol_options)
        self.assertIsNotNone(probe("module", "exported_counter"))
        return probe

    def live_module(self, program, *symbol_options, **options):
        return self.module(("process", self.start(program).pid), *symbol_options, **options)

    def assert_knows_shapes(self, probe):
        probe.must("dwarf")

        def values(type_name, variable, *paths):
            address = probe("variable", variable)["address"]
            return [probe("member", type_name, path, address)["value"] for path in paths]

        self.assertEqual(values("shape_t", "shape", "negative", "low", "middle", "high", "wide"),
                         [-2, 5, 1234, 200000, 0x10000000001])
        self.assertEqual(values("shape", "shape", "inner.flag", "inner.count", "other_half"),
                         [1, 99, 8])
        self.assertEqual(values("squeezed", "squeezed", "lead", "straddling"), [17, 0x2AAAAAAB])
        self.assertEqual(values("$nameless", "nameless", "right"), [2])
        self.assertEqual(values("shape_t->hidden", "hidden", "secret"), [2])
        self.assertEqual(probe("variable", "exported_counter")["value"], 42)
        self.assertEqual([probe("variable", name)["value"] for name in
                          ("turned_on", "turned_off", "turned_negative", "never_turned")],
                         [1, 0, -5, 7])
        self.assertNotEqual(probe("function", "twin"), 0)
        table, rest = (probe("member", "shape", name, 0) for name in ("table", "rest"))
        self.assertEqual((table["size"], table["stride"], rest["size"], rest["stride"]),
                         (20, 4, 0, 8))
        self.assertEqual(probe("size", "inner"), 16)
        self.assertEqual(probe("variable", "namesake", "shapes.c")["size"], 24)
        self.assertEqual([probe("enumerator", f"SHADE_{name}")
                          for name in ("NEGATIVE", "HIGH_BYTE", "LARGE", "UNKNOWN")],
                         [-3, 200, 70000, None])
        self.assertIsNone(probe("member", "shape", "inner.unknown", 0))
        self.assertIsNone(probe("variable", "per_thread"))
        self.assertNotEqual(probe("function", "shapes_touch"), 0)


class Variants(ShapesCase):
    def test_compilers_and_versions(self):
        for compiler, *flags in (
                *(("gcc", f"-gdwarf-{version}") for version in (3, 4, 5)),
                ("gcc", "-gdwarf-2", "-gstrict-dwarf"), ("gcc", "-O0", "-no-pie"),
                ("gcc", "-static"), ("gcc", "-gz=zlib"), ("gcc", "-gz=zlib-gnu"),
                ("gcc", "-gdwarf-4", "-fdebug-types-section"), ("gcc", "-gsplit-dwarf"),
                ("gcc", "-flto", "-rdynamic"), ("clang", "-gdwarf-4"), ("clang", "-gdwarf-5")):
            with self.subTest(compiler=compiler, flags=flags):
                self.assert_knows_shapes(self.live_module(build(*flags, compiler=compiler)))

    def test_namesakes_are_picked_by_unit(self):
        probe = self.live_module(build()).must("dwarf")
        self.assertEqual(probe("variable", "namesake", "shapes_host.c")["size"], 40)
        self.assertIsNone(probe("variable", "namesake", "host.c"))
        self.assertEqual([probe("size", f"namesake_t@{unit}")
                          for unit in ("shapes.c", "shapes_host.c")],
                         [24, 40])

    def test_a_library_whose_variable_the_program_copied(self):
        host = build_with_library(harness.scratch_dir())
        self.assertIn("R_X86_64_COPY", tool("readelf", "-rW", host))
        probe = self.live_module(host)
        self.assertEqual(probe("module", "exported_counter"), str(host.with_name("libshapes.so")))
        self.assert_knows_shapes(probe)

    def test_the_fixture_has_what_compilers_rename_and_shrink(self):
        self.assertIn("twin.lto_priv.0", tool("nm", build("-flto", "-rdynamic")))
        probe = self.live_module(build(compiler="clang")).must("dwarf")
        self.assertEqual(probe("variable", "turned_negative")["size"], 1)

    def test_a_library_that_is_also_mapped_as_data(self):
        host = build_with_library(harness.scratch_dir())
        process = self.start(host, *[host.with_name("libshapes.so")] * 3)
        self.assert_knows_shapes(self.module(("process", process.pid)))
        self.assert_knows_shapes(self.module(("core", process.kernel_core()[1])))

    def test_newlines_and_backslashes_in_a_path(self):
        for name in "new\nline", "back\\012slash":
            folder = harness.scratch_dir() / name
            folder.mkdir()
            host = build_with_library(folder)
            library = host.with_name("libshapes.so")
            split(library)
            process = self.start(host)
            self.assertEqual(self.module(("process", process.pid))("module", "exported_counter"),
                             str(library))
            for target in ("process", process.pid), ("core", process.gcore()[1]):
                self.assert_knows_shapes(self.module(target))


class DebugFiles(ShapesCase):
    def test_by_link(self):
        for flags in (), ("-Wl,--build-id=none",):
            program = build(*flags)
            debug = split(program)
            self.assert_knows_shapes(self.live_module(program))
            move(debug, debug.parent / ".debug" / debug.name)
            shutil.copy(split(build(*flags, "-O0")), debug)
            self.assert_knows_shapes(self.live_module(program))
            shutil.rmtree(debug.parent / ".debug")
            self.assertIn(f"{debug} (from another build)",
                          self.live_module(program)("dwarf")["cause"])

    def test_under_a_sysroot(self):
        program = build()
        debug, identity = split(program), build_id(program)
        core = self.start(program).kernel_core()[1]
        root = harness.scratch_dir()
        for place in f".build-id/{identity[:2]}/{identity[2:]}.debug", f".{debug}", \
                f"elsewhere/{debug.name}":
            debug = move(debug, root / "usr/lib/debug" / place)
            self.assert_knows_shapes(self.module(("core", core, "", root)))

    def test_under_chroot(self):
        require_root()
        program = build("-static")
        debug, jail = split(program), program.parent
        process = self.start(harness.require("chroot"), jail, "/shapes")
        self.assert_knows_shapes(self.module(("process", process.pid)))
        debug.unlink()
        cause = self.module(("process", process.pid))("dwarf")["cause"]
        self.assertIn(f"/proc/{process.pid}/root/usr/lib/debug/shapes.debug", cause)
        self.assertNotIn(str(jail), cause)

    def test_none_at_all(self):
        program = build()
        split(program).unlink()
        identity = build_id(program)
        self.assert_refused(self.live_module(program)("dwarf"),
                            rf"no debug information for {program} \(build ID {identity}\); "
                            rf"searched .*\.build-id/{identity[:2]}/.*/usr/lib/debug{program}\.debug", "--debug-file")

    def test_a_named_file(self):
        for flags in (), ("-Wl,--build-id=none",):
            program = build(*flags)
            debug, wrong = split(program, link=False), split(build(*flags, "-O0"))
            self.assert_knows_shapes(self.live_module(program, debug))
            self.assert_refused(self.live_module(program, wrong)("dwarf"), "another build",
                                "very build")
            self.assert_refused(self.live_module(program, program)("dwarf"), "no DWARF",
                                "very build")
        self.assert_refused(self.live_module(program, "/nonexistent")("dwarf"), "No such", "path")

    def test_dwz(self):
        for flags in (), ("-5",):
            program, shared = build_with_dwz(*flags)
            split(program)
            self.assert_knows_shapes(self.live_module(program))
            shutil.copy(build_with_dwz(*flags, cflags=["-O0"])[1], shared)
            self.assert_refused(self.live_module(program)("dwarf"),
                                f"needs the dwz file {shared}.*from another build", "package")

    def test_zstd_sections_are_read_or_named(self):
        program = build()
        debug = split(program)
        tool("objcopy", "--compress-debug-sections=zstd", debug)
        probe = self.live_module(program)
        answer = probe("dwarf")
        if answer is True:  # elfutils 0.189 and later
            self.assert_knows_shapes(probe)
            return
        self.assert_refused(answer, "compressed with zstd", "objcopy --decompress-debug-sections")
        tool("objcopy", "--decompress-debug-sections", debug)
        self.assert_knows_shapes(self.live_module(program, debug))

    def test_debuginfod_is_asked_only_on_request(self):
        if "libdebuginfod" not in tool("/sbin/ldconfig", "-p"):
            harness.unavailable("libdebuginfod is not installed")
        (program, shared), served, requests = build_with_dwz(), harness.scratch_dir(), []
        move(shared, served / "buildid" / build_id(shared) / "debuginfo")
        move(split(program), served / "buildid" / build_id(program) / "debuginfo")

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                requests.append(self.path)

        server = http.server.HTTPServer(("127.0.0.1", 0),
                                        functools.partial(Handler, directory=served))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1",
               "DEBUGINFOD_CACHE_PATH": str(harness.scratch_dir())}
        probe = self.live_module(program, env=env)
        self.assert_refused(probe("dwarf"), "no debug information", "--debug-file")
        probe.must("pause")("threads")
        self.assertEqual(requests, [])
        self.assert_knows_shapes(self.live_module(program, "", "debuginfod", env=env))


class ReplacedFiles(ShapesCase):
    def test_a_deleted_program(self):
        program = build()
        process = self.start(program)
        program.unlink()
        probe = self.module(("process", process.pid))
        self.assertEqual(probe("about")["program"], str(program))
        self.assert_knows_shapes(probe)

    def test_an_upgraded_library_needs_privileges_and_is_never_mistaken(self):
        require_root()
        folder = harness.scratch_dir()
        folder.chmod(0o755)
        process = self.start(build_with_library(folder), user=NOBODY, group=NOBODY)
        probe = self.probe("become", NOBODY).must("process", process.pid).must("modules")
        probe("module", "exported_counter")
        self.assert_knows_shapes(probe)
        newer = build_with_library(harness.scratch_dir(), "-O0").with_name("libshapes.so")
        os.replace(newer, folder / "libshapes.so")
        self.assert_knows_shapes(self.module(("process", process.pid)))
        self.assert_refused(probe("modules"), "libshapes.so is not the file", "upgraded.*sudo")


class Unwinding(Case):
    def stacks(self, probe):
        probe.must("pause")
        stacks = {each["name"]: each["stack"] for each in probe("threads")}
        probe.must("resume")
        return stacks

    def test_through_libraries_and_signal_frames(self):
        subject = self.subject("idle", "handler")
        eventually(lambda: states(subject.pid) == {"S"}, "all threads sleep")
        stacks = self.stacks(self.probe("process", subject.pid).must("modules"))
        ours = {"main", "serve", "park", "idle", "parking_handler", "in_handler", "outermost"}
        self.assertEqual({name: [frame for frame in stack if frame in ours] for name,
                          stack in stacks.items()},
                         {"subject": ["serve", "main", "outermost"],
                          "idler": ["park", "idle", "outermost"],
                          "handler": ["park", "parking_handler", "in_handler", "outermost"]})
        self.assertEqual(stacks["subject"][0], "read")

    def test_from_any_instruction_and_the_vdso(self):
        subject = self.subject("clock")
        probe = self.probe("process", subject.pid).must("modules")
        seen = []

        def sample():
            stack = self.stacks(probe)["clock"]
            self.assertIn("read_clock", stack)
            self.assertEqual(stack[-1], "outermost")
            seen.append(stack[0])
            return len(seen) > 100 and "[vdso]" in seen

        eventually(sample, "a stop lands in the vdso")


if __name__ == "__main__":
    harness.main()
