"""What was learnt before the pause must not be believed if the target has changed since."""

import json
import shlex

import harness
from mono.monotest import Case, counts, on_every_mono


@on_every_mono
class Prefetch(Case):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.share("Prefetch")

    def answer_despite(self, request, *command):
        """gdb holds pinspect back just before its pause, while the program obeys `request`."""
        path = harness.scratch_dir() / "answer.json"
        arguments = shlex.join([*map(str, self.program.live), "--json", *command])
        gdb = self.adopt(harness.Fixture(
            harness.require("gdb"), "-nx", "-batch", "--readnever", "-ex", "tbreak target_pause",
            "-ex", f"run {arguments} >{path}", "-ex", r"echo \nheld\n", "-ex", "shell head -n 1",
            "-ex", "continue", "-ex", r"echo \nended\n", harness.PINSPECT))
        gdb.read_until("held")
        reply = self.program.request(request)
        gdb.send("")
        gdb.read_until("ended")
        answer = json.loads(path.read_text())
        self.assertTrue(answer["complete"], answer.get("missing"))
        return reply, answer

    def test_large_objects_that_were_replaced(self):
        self.assertEqual(counts(self.program.query("histogram"))["Before[]"], 50)
        reply, histogram = self.answer_despite("swap", "histogram")
        self.assertGreater(reply["reused"], 0)
        self.assertEqual(counts(histogram)["After[]"], 49)

    def test_many_stacks_that_have_grown(self):
        _, answer = self.answer_despite("step", "pins")
        methods = [{reason.get("method") for reason in pin["reasons"]}
                   for pin in answer["pins"] if pin["class"] == "SecondHeld"]
        self.assertEqual(sum("Prefetch.HoldSecond" in each for each in methods), 450)


if __name__ == "__main__":
    harness.main()
