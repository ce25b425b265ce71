"""A game's heap, threads and locks, against what the program and its next collection say."""

import harness
from hangs.common import answers, wait_until_asleep
from mono.monotest import Case, counts, frame_names, matching
from snapshot import shops
from unity import common


def predicted_survivors(target, addresses):
    live = {each["address"]
            for each in harness.query(target, "objects", "Frames.Watched", "--live")["objects"]}
    return sorted(name for name, address in addresses.items() if address in live)


class Game(Case):
    def test_a_process_a_core_and_a_snapshot(self):
        program = self.adopt(common.start(common.game().program))
        made, addresses = program.request("fill"), program.request("addresses")
        wait_until_asleep(program)
        predictions = []
        for target in program.live, program.gcore(), shops.save(program.live):
            found = answers(target, "histogram Frames.*", "handles", "threads", "locks", "verify",
                            "roots", "objects Frames.Watched --live")
            self.assertEqual(counts(found["histogram Frames.*"])["Frames.Link"], made["links"] + 1)
            self.assertEqual(found["verify"]["faults"], [])
            self.assertEqual(len(matching(found["handles"]["handles"], cls="System.Int32[]",
                                          kind="strong")), made["handles"])
            threads = found["threads"]["threads"]
            player = self.only(threads, name="player")
            self.assertIn("Frames.Program.Play", frame_names(player, "managed"))
            engine = [each for each in threads if "await_jobs" in frame_names(each, "native")]
            self.assertEqual(len(engine), 2)
            lock = self.only(found["locks"]["locks"], field="Frames.Program.gate")
            self.assertEqual((lock["owner"], lock["waiters"]), ("player", ["waiter"]))
            self.only(found["roots"]["roots"], name="Frames.Program.perThread", thread="player")
            live = {each["address"] for each in found["objects Frames.Watched --live"]["objects"]}
            predictions.append(sorted(name for name in addresses if addresses[name] in live))
        survivors = sorted(program.request("survivors"))
        self.assertEqual(predictions, [survivors] * 3)
        self.assertIn("number in Pair[,]", survivors)
        self.assertNotIn("freed handle", survivors)

    def test_ps_lists_it(self):
        program = self.adopt(common.start(common.game().program))
        row = self.only(harness.query("ps")["processes"], pid=program.pid, runtime="mono")
        self.assertEqual(row["version"], common.game().as_mono().version)
        self.assertIn("Game.x86_64", row["command"])


class Incremental(Case):
    """Only Unity's runtime can start in this mode."""

    def test_each_frame_of_a_collection(self):
        program = self.adopt(common.start(common.game().program, env={"PLAYER_INCREMENTAL": "1"}))
        made, addresses = program.request("fill"), program.request("addresses")
        survivors = sorted(program.request("survivors"))
        program.request("begin marking")
        marking = 0
        for _ in range(4):
            summary = program.query("summary")
            self.assertIn("incremental", summary["runtime"]["collector"])
            marking += summary["marking"]
            self.assertEqual(counts(program.query("histogram", "--live"))["Frames.Link"],
                             made["links"] + 1)
            self.assertEqual(predicted_survivors(program.live, addresses), survivors)
            program.request("frame")
        self.assertTrue(marking, "no stop fell within the marking")


if __name__ == "__main__":
    del Incremental
    harness.main()
