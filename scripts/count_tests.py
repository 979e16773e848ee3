"""Adds up JUnit reports: count_tests.py FAILED_STEPS REPORT..."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "skipped" if case.find("skipped") is not None else "passed"


def main() -> int:
    reports = [ElementTree.parse(path) for path in sys.argv[2:] if Path(path).exists()]
    counts = Counter(outcome(case) for report in reports for case in report.iter("testcase"))
    # A step that did not build, or crashed, leaves no failure in any report.
    failed = max(counts["failed"], int(sys.argv[1]))
    print(f"{counts['passed']} passed, {failed} failed, {counts['skipped']} skipped")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
