"""Runs the lit, GoogleTest and pytest suites of a finished build, and counts their tests."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("LANEWISE_BUILD", ROOT / "build"))


def outcome(test: ElementTree.Element) -> str:
    marks = {child.tag for child in test}
    if marks & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in marks else "passed"


def run_suite(command: list[object]) -> Counter[str]:
    """Runs a command that writes JUnit reports into the folder that `{}` stands for."""
    with tempfile.TemporaryDirectory() as folder:
        words = [str(word).replace("{}", folder) for word in command]
        status = subprocess.call(
            words, cwd=ROOT, env=os.environ | {"GTEST_OUTPUT": f"xml:{folder}/"}
        )
        reports = [ElementTree.parse(path) for path in Path(folder).glob("*.xml")]
    counts = Counter(outcome(test) for report in reports for test in report.iter("testcase"))
    # A suite that crashes, or finds nothing, reports no failure of its own.
    if (status or not counts) and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--long", action="store_true", help="also run the tests marked `long`")
    args = parser.parse_args()

    lit = ["/usr/lib/llvm-22/bin/lit", "-sv", "--no-progress-bar", f"-j{args.jobs}"]
    ctest = ["ctest", "--output-on-failure", f"-j{args.jobs}"]
    pytest = [sys.executable, "-m", "pytest", "-q", f"-n{args.jobs}", *["--long"] * args.long]
    counts = run_suite([*lit, "--xunit-xml-output={}/lit.xml", BUILD / "test"])
    counts += run_suite([*ctest, "--test-dir", BUILD / "test" / "unit"])
    counts += run_suite([*pytest, "--junitxml={}/pytest.xml"])
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
