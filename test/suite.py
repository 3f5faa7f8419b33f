"""Runs pg_regress, the isolation specs and pytest, and adds up their results in one last line."""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness.installation import CHECKOUT, MAKE, staged_installation
from harness.jars import CACHE, jars
from harness.postgres import running_postgres
from harness.process import HarnessError, exit_with

# pg_regress prints "test name ... ok" up to PostgreSQL 15, and TAP from 16 on.
REGRESS_PASSED = re.compile(r"\.\.\. ok\b|^ok \d+ ")
REGRESS_FAILED = re.compile(r"\.\.\. FAILED\b|^not ok \d+ ")
REGRESS_DIFFS = [CHECKOUT / "regression.diffs", CHECKOUT / "output_iso/regression.diffs"]
SHOWN_DIFF_LINES = 200

INTEGRATION = Path(__file__).with_name("integration")


class PytestResults:
    """A plugin.  A test passes if its set-up, its body and its clean-up all do."""

    def __init__(self) -> None:
        self.verdicts: dict[str, str] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.verdicts[report.nodeid] = "failed"
        elif report.passed and report.when == "call":
            self.verdicts[report.nodeid] = "passed"


def with_exit_code(tally: Counter[str], exit_code: int) -> Counter[str]:
    """A runner that broke, or found nothing to run, counts as one failure."""
    if exit_code != 0 or tally.total() == 0:
        tally["failed"] = max(tally["failed"], 1)
    return tally


def run_regress() -> Counter[str]:
    """`make installcheck` as for any extension: nothing is preloaded and there is no broker."""
    tally: Counter[str] = Counter()
    for diffs in REGRESS_DIFFS:
        diffs.unlink(missing_ok=True)
    with staged_installation() as bindir, running_postgres(bindir, {"fsync": "off"}) as server:
        command = [*MAKE, "--silent", "installcheck"]
        environment = os.environ | server.client_environment
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as make:
            for line in make.stdout or ():
                print(line, end="")
                tally["passed"] += bool(REGRESS_PASSED.search(line))
                tally["failed"] += bool(REGRESS_FAILED.search(line))
    for diffs in filter(Path.exists, REGRESS_DIFFS):
        print(*diffs.read_text(errors="replace").splitlines()[:SHOWN_DIFF_LINES], sep="\n")
    return with_exit_code(tally, make.returncode)


def run_pytest(directory: Path, selection: str) -> Counter[str]:
    results = PytestResults()
    exit_code = pytest.main([str(directory), "--verbose", "-k", selection], plugins=[results])
    return with_exit_code(Counter(results.verdicts.values()), exit_code)


def run_pulsar(selection: str) -> Counter[str]:
    jars("pulsar")
    os.environ["PULSAR_PREFIX"] = str(CACHE / "libpulsar")
    sys.path.append(str(CACHE / "pulsar-client"))
    return run_pytest(INTEGRATION / "with_pulsar.py", selection)


def run_integration(selection: str) -> Counter[str]:
    plugins = ("debezium-postgres", "debezium-jdbc", "apicurio-converter")
    for name in ("kafka", "connect", "apicurio", "elasticmq", *plugins):
        jars(name)  # now, or pytest would hide the word that they are being fetched
    return run_pytest(INTEGRATION, selection)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="regress, or an expression for pytest's -k")
    parser.add_argument("--pulsar", action="store_true", help="only the tests that need Pulsar")
    arguments = parser.parse_args()
    only = arguments.only

    tally: Counter[str] = Counter()
    try:
        if arguments.pulsar:
            tally += run_pulsar(only)
        elif only in ("", "regress"):
            tally += run_regress()
        if only != "regress" and not arguments.pulsar:
            tally += run_integration(only)
    except HarnessError as error:
        print(error)
        tally["failed"] += 1
    print(f"{tally['passed']} passed, {tally['failed']} failed")
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    exit_with(main)
