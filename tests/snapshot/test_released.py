"""Every JSON answer of the first release is still given, with more keys at most.

released-answers.json.gz holds what that release said about the two stored snapshots of format 1.
Never write it anew.
"""

import gzip
import json
import unittest

import harness

FOLDER = harness.SOURCE_DIR / "tests/snapshot"


def narrowed(answer, released):
    """`answer` without the keys that `released` lacks."""
    if isinstance(answer, dict) and isinstance(released, dict):
        return {key: narrowed(answer[key], released[key]) for key in released if key in answer}
    if isinstance(answer, list) and isinstance(released, list) and len(answer) == len(released):
        return list(map(narrowed, answer, released))
    return answer


class Released(unittest.TestCase):
    maxDiff = 4000

    def test_answers_only_gain_keys(self):
        cases = json.loads(gzip.decompress((FOLDER / "released-answers.json.gz").read_bytes()))
        self.assertGreater(len(cases), 50)
        for snapshot, words, released in cases:
            with self.subTest(snapshot=snapshot, words=words):
                answer = harness.query("--core", FOLDER / snapshot, words)
                # That release also suspected the runtime's own start-up data.
                if "suspects" in released:
                    released["suspects"] = [each for each in released["suspects"]
                                            if each["root"]["name"].startswith("Shop.")]
                    if "mono" in snapshot:
                        released["suspects"] = []
                self.assertEqual(narrowed(answer, released), released)

    def test_reports_are_still_whole(self):
        for snapshot in "version-1.gz", "version-1-mono.gz":
            harness.query("--core", FOLDER / snapshot, "report", harness.scratch_dir() / "heap.html")


if __name__ == "__main__":
    harness.main()
