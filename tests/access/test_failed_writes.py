"""An answer that cannot be written is exit 3, unless its reader has merely seen enough."""

import os
import signal
import subprocess

import harness
from access.common import Case
from access.residents import LINK, on_tenure

# What a shell does before it starts pinspect, and the cause that must be given.
OBSTACLES = {"exec >/dev/full": "No space left", "exec >&-": "Bad file descriptor",
             "ulimit -f 0; exec >answer": "File too large"}


class FailedWrites(Case):
    @classmethod
    def setUpClass(cls):
        cls.target = on_tenure()
        cls.addClassCleanup(cls.target.close)
        cls.target.ask("busy")

    def invocations(self):
        """Each has the arguments and the standard input."""
        live = self.target.live
        return [(["--help"], ""), (["--version"], ""), (["help"], ""), ([*live, "histogram"], ""),
                ([*live, "--json", "objects", LINK], ""), ([*live, "check", "count(*) < 0"], ""),
                ([*live, "watch"], ""), ([*live, "--json", "watch"], ""),
                (live, "histogram\nsummary\n"), ([*live, "--json"], "nonsense\n")]

    def test_every_failure_is_reported_once(self):
        for obstacle, cause in OBSTACLES.items():
            for arguments, script in self.invocations():
                with self.subTest(obstacle=obstacle, arguments=arguments):
                    done = subprocess.run(
                        ["sh", "-c", f'{obstacle}; exec "$@"', "sh", harness.PINSPECT, *arguments],
                        input=script, stderr=subprocess.PIPE, text=True, cwd=self.target.directory,
                        timeout=60)
                    self.assertEqual(done.returncode, 3, done.stderr)
                    self.assertEqual(done.stderr.count("cannot write the answer"), 1, done.stderr)
                    self.assertIn(cause, done.stderr)

    def test_a_closed_pipe_is_no_failure(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        for arguments, script in self.invocations():
            for ignores_signal in False, True:
                done = subprocess.run([harness.PINSPECT, *arguments], input=script, stdout=writing,
                                      stderr=subprocess.PIPE, text=True, timeout=60,
                                      restore_signals=not ignores_signal)
                self.assertIn(done.returncode, (0, 1, 2) if ignores_signal else (-signal.SIGPIPE,))
                self.assertNotIn("cannot write", done.stderr)


if __name__ == "__main__":
    harness.main()
