"""The text of every command on the stored snapshots, against transcripts that were read and judged.

expected/NAME.txt is about NAME.gz. To add a command, add its `$` line. With REWRITE=1 this rewrites
the transcripts; read the difference before you commit it.
"""

import os
import re
import shlex
import unittest

import harness

FOLDER = harness.SOURCE_DIR / "tests/snapshot"
TRANSCRIPTS = sorted((FOLDER / "expected").glob("*.txt"))


def commands(transcript):
    return re.findall(r"^\$ (.*)", transcript.read_text(), re.MULTILINE)


def replay(transcript):
    folder = harness.scratch_dir()
    (folder / "heap.gz").symlink_to(FOLDER / f"{transcript.stem}.gz")
    text = ""
    for command in commands(transcript):
        done = harness.run("--core", "heap.gz", shlex.split(command), cwd=folder, status=(0, 1, 2, 3, 4),
                           env={"LC_ALL": "C.UTF-8", "TZ": "UTC"})
        status = f"[exit {done.returncode}]\n" if done.returncode else ""
        text += f"$ {command}\n{done.stdout}{done.stderr}{status}\n"
    # The size of a page or a snapshot changes with every edit of its format.
    return re.sub(r"(heap\.html|again\.snap) \([^)]*\)", r"\1 (SIZE)", text)


class Expected(unittest.TestCase):
    maxDiff = None

    def test_text(self):
        for transcript in TRANSCRIPTS:
            with self.subTest(transcript.name):
                text = replay(transcript)
                if os.environ.get("REWRITE"):
                    transcript.write_text(text)
                self.assertEqual(text, transcript.read_text())

    def test_every_command_is_there_for_both_collectors(self):
        names = {command["name"] for command in harness.query("help")["commands"]} - {"help"}
        for name in "version-1.txt", "version-1-mono.txt":
            given = {command.split()[0] for command in commands(FOLDER / "expected" / name)}
            self.assertEqual(names - given, set(), name)


if __name__ == "__main__":
    harness.main()
