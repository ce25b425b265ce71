"""usage: tally.py BUILD-DIRECTORY STATUS-OF-MAKE

Prints the logs of the test programs that failed, then the number of test cases in all of them.
Under $CI a skip is a failure.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path

UNITTEST_TOTALS = re.compile(r"^(\d+) passed, (\d+) failed, (\d+) skipped$", re.MULTILINE)
CMOCKA_CASE = re.compile(r"^\[ RUN +\] ", re.MULTILINE)
CMOCKA_PASS = re.compile(r"^\[ +OK \] ", re.MULTILINE)
CMOCKA_SKIP = re.compile(r"^\[ +SKIPPED \] (\d+) test", re.MULTILINE)
VERDICT = re.compile(r"^:global-test-result: (\w+)", re.MULTILINE)
SHOWN_LINES = 200


def count_cases(log: str, verdict: str) -> Counter[str]:
    """The cases of one program. If it crashed or reports none, it is a case itself."""
    if totals := UNITTEST_TOTALS.findall(log):
        passed, failed, skipped = map(int, totals[-1])
    else:
        passed = len(CMOCKA_PASS.findall(log))
        skipped = sum(map(int, CMOCKA_SKIP.findall(log)))
        failed = len(CMOCKA_CASE.findall(log)) - passed - skipped
    outcome = {"PASS": "passed", "SKIP": "skipped"}.get(verdict, "failed")
    cases = Counter(passed=passed, failed=failed, skipped=skipped)
    if outcome != "passed" or not any(cases.values()):
        cases[outcome] = max(cases[outcome], 1)
    if os.environ.get("CI"):
        cases["failed"] += cases.pop("skipped")
    return cases


def main(build: Path, make_status: int) -> int:
    total: Counter[str] = Counter()
    for result in sorted(build.glob("tests/**/*.trs")):
        log_path = result.with_suffix(".log")
        log = log_path.read_text(errors="replace")
        verdict = VERDICT.search(result.read_text())
        cases = count_cases(log, verdict[1] if verdict else "")
        if cases["failed"]:
            print(f"==== {log_path}", *log.splitlines()[-SHOWN_LINES:], sep="\n")
        total += cases
    if not total["failed"] and (make_status or not total):
        print("make check failed outside the tests, or ran none")
        total["failed"] = 1
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2])))
