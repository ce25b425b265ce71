"""Stacks on which managed and native frames alternate."""

import os
import re
import subprocess

import harness
from harness.stripped import function_name
from monotest import Case, frame_names, matching, on_every_mono

TRACED = "a name longer than the kernel's, ü"


def bare_method(name):
    """Of "(wrapper x) A.B<C>.D<E>", "D"."""
    return re.sub(r"<[\w.,]*>$", "", name).rsplit(".", 1)[-1]


@on_every_mono
class Threads(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.share("Stacks")
        cls.trace = cls.program.request("trace")
        cls.program.request("compile")
        cls.program.request("recurse")
        cls.threads = cls.program.query("threads")["threads"]

    def test_every_thread_of_the_process_is_listed(self):
        self.assertEqual(sorted(thread["tid"] for thread in self.threads),
                         sorted(map(int, os.listdir(f"/proc/{self.program.pid}/task"))))
        finalizer = self.only(self.threads, name="Finalizer", finalizer=True)
        self.assertIn("finalizer_thread", [function_name(self.mono, name)
                                           for name in frame_names(finalizer, "native")])

    def test_managed_frames_are_those_of_monos_own_stack_trace(self):
        names = frame_names(self.only(self.threads, name=TRACED), "managed")
        names = names[names.index("Stacks.Program.Compare"):]
        self.assertIn("Stacks.Program.Nested.Generic<System.Double>", names)
        self.assertEqual([bare_method(name) for name in names if "runtime_invoke" not in name],
                         self.trace)

    def test_native_frames_lie_between_the_managed_ones(self):
        frames = [{**frame, "name": function_name(self.mono, frame["name"])}
                  for frame in self.only(self.threads, name=TRACED)["frames"]]
        names = [frame["name"] for frame in frames]
        inner, outer = map(names.index, ["Stacks.Program.Reflected", "Stacks.Program.Reflect"])
        self.only(frames[inner:outer], name="mono_jit_runtime_invoke", kind="native")
        self.assertIn("start_wrapper", names)

    def test_the_main_thread_unwinds_through_aot_code_to_main(self):
        main = self.only(self.threads, tid=self.program.pid, name="main")
        self.assertIn("System.IO.StreamReader.ReadLine", frame_names(main, "managed"))
        self.assertIn("Stacks.Program.Main", frame_names(main, "managed"))
        self.assertIn("mono_jit_exec", frame_names(main, "native"))

    def test_a_method_being_compiled_is_a_jitting_frame(self):
        found = {thread["name"]: frame_names(thread, "jitting") for thread in self.threads}
        self.assertEqual({name: methods for name, methods in found.items() if methods},
                         {"during": ["Stacks.Program.UseRelaxed"], "after": ["Stacks.Strict.Run"],
                          "nested": ["Stacks.Derived.Virtual", "Stacks.Program.UseOuter"]})

    def test_a_deep_stack_is_whole(self):
        frames = self.only(self.threads, name="deep")["frames"]
        self.assertEqual(len(matching(frames, name="Stacks.Program.Recurse")), 20000)

    def test_a_core_has_the_same_stacks(self):
        def stacks(threads):
            return {thread["tid"]: [(frame["kind"], frame["name"]) for frame in thread["frames"]]
                    for thread in threads}

        core = harness.query(self.program.gcore(), "threads")["threads"]
        self.assertTrue(stacks(core) == stacks(self.threads))

    def test_the_core_of_a_crash_shows_the_method_and_what_it_held(self):
        program = self.start("Stacks", stderr=subprocess.DEVNULL)
        program.allow_core()
        program.send("crash")
        core = program.kernel_core(None)
        [crashed] = [thread for thread in harness.query(core, "threads")["threads"]
                     if thread.get("signal")]
        self.assertIn("Stacks.Program.Crash", frame_names(crashed, "managed"))
        [path] = harness.query(core, "why", "Stacks.Program.Nested")["paths"]
        self.assertEqual(path["root"]["frame"], "Stacks.Program.Crash")

    def test_a_running_thread_unwinds_from_any_instruction(self):
        program = self.start("Stacks")
        name = f"#{program.request('spin')}"
        for _ in range(int(os.environ.get("UNWIND_STOPS", 8))):
            spinner = self.only(program.query("threads")["threads"], name=name)
            names = frame_names(spinner, "managed")
            self.assertIn("Stacks.Program.Spin", names, spinner)
            self.assertIn("System.Threading.ThreadHelper.ThreadStart", names, spinner)


if __name__ == "__main__":
    harness.main()
