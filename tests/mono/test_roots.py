"""Why objects are alive: roots by name, handles, finalizers and retained sizes."""

import collections

import harness
from monotest import Case, counts, frame_names, matching, on_every_mono

LEAKS = ["subscribe", "enqueue", "leak handles", "fill statics", "hold weakly"]
# After a collection, a stale word on a stack could point at one of the new objects.
NO_COLLECTIONS = {"MONO_GC_PARAMS": "nursery-size=16m"}


@on_every_mono
class Leaks(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.share("Leaks", env=NO_COLLECTIONS)
        cls.made = {request: cls.program.request(request) for request in LEAKS}
        cls.core = cls.program.gcore()
        cls.targets = [cls.program.live, cls.core]

    def test_subscribers_are_kept_by_an_event_in_a_static_field(self):
        made = self.made["subscribe"]
        for target in self.targets:
            [path] = harness.query(target, "why", "Leaks.Subscriber")["paths"]
            self.assertEqual((path["count"], path["root"]["kind"], path["root"]["name"]),
                             (made["count"], "static", "Leaks.Program.bus"))
            self.assertEqual([step["class"] for step in path["steps"]],
                             ["Leaks.Bus", "System.Action", "System.Delegate[]", "System.Action",
                              "Leaks.Subscriber"])
            self.assertEqual([path["steps"][i]["via"] for i in (1, 2, 4)],
                             ["Changed", "delegates", "m_target"])
        classes = self.program.query("retained")["classes"]
        self.assertEqual(self.only(classes, name="Leaks.Subscriber")["retained"], made["bytes"])
        self.assertGreater(self.only(classes, name="Leaks.Bus")["retained"], made["bytes"])

    def test_a_consumed_queue_is_kept_by_one_slot_of_a_sleeping_thread(self):
        made = self.made["enqueue"]
        for target in self.targets:
            [path] = harness.query(target, "why", "Leaks.Message")["paths"]
            root = path["root"]
            self.assertEqual((path["count"], root["kind"], root["thread"], root["frame"]),
                             (made["count"], "stack", "consumer", "Leaks.Program.Consume"))
        pin = self.only(self.program.query("pins")["pins"], cls="Leaks.Message")
        self.assertEqual(pin["reasons"][0]["frame"], "Leaks.Program.Consume")
        largest = self.program.query("retained")["objects"][0]
        self.assertEqual((largest["class"], largest["retained"]), ("Leaks.Message", made["bytes"]))
        self.assertRegex(harness.run(self.program.live, "retained").stdout,
                         r"(?s)Leaks\.Message keeps 2\.5 MiB.*consumer.*Leaks\.Program\.Consume")

    def test_a_blocked_finalizer_shows_with_its_backlog(self):
        program = self.start("Leaks")
        made = program.request("block finalizer")
        for target in program.live, program.gcore():
            answer = harness.query(target, "finalizers")
            ours = collections.Counter((each["class"], each["state"])
                                       for each in answer["finalizers"]
                                       if each["class"].startswith("Leaks."))
            self.assertEqual(ours, {("Leaks.Connection", "ready"): made["waiting"],
                                    ("Leaks.Registered", "registered"): made["registered"]})
            self.assertIn("Leaks.Blocker.Finalize", frame_names(answer["thread"], "managed"))
        [path] = program.query("why", "Leaks.Connection")["paths"]
        self.assertEqual((path["count"], path["root"]["kind"]), (made["waiting"], "finalizer"))

    def test_leaked_handles_are_listed_by_the_values_that_the_program_got(self):
        for target in self.targets:
            leaked = matching(harness.query(target, "handles")["handles"], cls="Leaks.Leaked")
            self.assertEqual({handle["kind"] for handle in leaked}, {"strong"})
            self.assertEqual(sorted(handle["handle"] for handle in leaked),
                             sorted(self.made["leak handles"]))
        [path] = self.program.query("why", "Leaks.Leaked")["paths"]
        self.assertEqual((path["count"], path["root"]["kind"]), (5000, "handle"))

    def test_weak_handles_and_weak_tables_keep_only_what_they_should(self):
        weak = matching(self.program.query("handles")["handles"], cls="Leaks.OnlyWeak")
        self.assertEqual(sorted(handle["kind"] for handle in weak), ["weak", "weak-tracking"])
        names = [f"Leaks.{name}"
                 for name in ("OnlyWeak", "Key", "LiveValue", "ChainedValue", "DeadValue")]
        present = counts(self.program.query("histogram"))
        live = counts(self.program.query("histogram", "--live"))
        self.assertEqual([present[name] for name in names], [2, 2, 1, 1, 1])
        self.assertEqual([live.get(name, 0) for name in names], [0, 1, 1, 1, 0])

    def test_every_kind_of_static_is_named(self):
        for target in self.targets:
            roots = harness.query(target, "roots")["roots"]
            for held, kind, name, thread in [
                    ("InStruct", "static", "Leaks.Program.state.inner.tag", None),
                    ("InGeneric", "static", "Leaks.Cache<System.Int32>.entry", None),
                    ("PerThread", "thread-static", "Leaks.Program.perThread", "owner"),
                    ("PerThreadInStruct", "thread-static",
                     "Leaks.Program.perThreadState.inner.tag", "owner"),
                    ("PerContext", "thread-static", "Leaks.Program.perContext", None)]:
                self.only(roots, cls=f"Leaks.{held}", kind=kind, name=name, thread=thread)
            for root in matching(roots, kind="static") + matching(roots, kind="thread-static"):
                self.assertRegex(root["name"], r"^\S+\.[^\s+]+$")
            labels = {root["name"].lower() for root in matching(roots, kind="range")}
            self.assertIn("thread pinning reference", labels)
            self.assertFalse([label for label in labels if "gc handle" in label])


@on_every_mono
class Survival(Case):
    def test_no_class_has_a_live_object_that_the_collector_frees_or_the_reverse(self):
        program = self.start("Leaks", env=NO_COLLECTIONS)
        for request in LEAKS:
            program.request(request)

        def ours(*options):
            found = counts(program.query("histogram", *options))
            return {name: count for name, count in found.items() if name.startswith("Leaks.")}

        present, predicted = ours(), ours("--live")
        program.request("major")
        self.assertNotEqual(present, predicted)
        self.assertEqual(ours(), predicted)

    def test_each_app_domain_has_its_own_statics_and_code(self):
        program = self.start("Leaks")
        for request, sizes in ("add domains", [1, 20, 300]), ("unload", [1, 300]):
            count = program.request(request)
            self.assertEqual(counts(program.query("histogram", "--live"))["Leaks.PerDomain"], count)
            roots = matching(program.query("roots")["roots"], name="Leaks.Tenant.items")
            self.assertEqual(sorted((root["size"] - 32) // 8 for root in roots), sizes)
        tenant = self.only(program.query("threads")["threads"], name="tenant")
        self.assertIn("Leaks.Tenant.Wait", frame_names(tenant, "managed"))
        self.assertEqual(program.query("verify")["faults"], [])


if __name__ == "__main__":
    harness.main()
