"""Runs pg_regress, the isolation specs and pytest, and adds up their results in one last line."""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.installation import build_for, has_postgres, staged_installation
from harness.jars import CACHE, jars
from harness.postgres import running_postgres
from harness.process import HarnessError, exit_with

# pg_regress prints "test name ... ok" up to PostgreSQL 15, and TAP from 16 on.
REGRESS_PASSED = re.compile(r"\.\.\. ok\b|^ok \d+ ")
REGRESS_FAILED = re.compile(r"\.\.\. FAILED\b|^not ok \d+ ")
REGRESS_DIFFS = ("regression.diffs", "output_iso/regression.diffs")
SHOWN_DIFF_LINES = 200
INTEGRATION = Path(__file__).with_name("integration")
NEWEST_POSTGRES = "18"

SERVERS = ("kafka", "connect", "apicurio", "elasticmq")
PLUGINS = ("debezium-postgres", "debezium-jdbc", "apicurio-converter")

# The tests mostly wait, so two processes, each with its own servers, save nearly half.
IN_PARALLEL = ("--numprocesses=2", "--dist=loadfile")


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


def run_regress(major: str | None = None) -> Counter[str]:
    """`make installcheck` as for any extension: nothing is preloaded and there is no broker."""
    tally: Counter[str] = Counter()
    build = build_for(major)
    all_diffs = [build.directory / it for it in REGRESS_DIFFS]
    for diffs in all_diffs:
        diffs.unlink(missing_ok=True)
    with staged_installation(major) as bindir, running_postgres(bindir, {"fsync": "off"}) as server:
        command = build.make("--silent", "installcheck")
        environment = os.environ | server.client_environment
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as make:
            for line in make.stdout or ():
                print(line, end="")
                tally["passed"] += bool(REGRESS_PASSED.search(line))
                tally["failed"] += bool(REGRESS_FAILED.search(line))
    for diffs in filter(Path.exists, all_diffs):
        print(*diffs.read_text(errors="replace").splitlines()[:SHOWN_DIFF_LINES], sep="\n")
    return with_exit_code(tally, make.returncode)


def run_pytest(tests: Path, *options: str) -> Counter[str]:
    results = PytestResults()
    exit_code = pytest.main([str(tests), "--verbose", "-ra", *options], plugins=[results])
    return with_exit_code(Counter(results.verdicts.values()), exit_code)


def run_pulsar(selection: str) -> Counter[str]:
    jars("pulsar")
    os.environ["PULSAR_PREFIX"] = str(CACHE / "libpulsar")
    sys.path.append(str(CACHE / "pulsar-client"))
    return run_pytest(INTEGRATION / "with_pulsar.py", "-k", selection)


def fetch_jars() -> None:
    """Before pytest starts, which would hide the word that they are being fetched."""
    for name in (*SERVERS, *PLUGINS):
        jars(name)


def run_everything() -> Counter[str]:
    with ThreadPoolExecutor() as pool:
        fetching = pool.submit(fetch_jars)
        tally = run_regress()
        if not has_postgres(NEWEST_POSTGRES):
            print(f"PostgreSQL {NEWEST_POSTGRES} is left out, since it needs micromamba.")
        elif not os.environ.get("TEST_POSTGRES"):
            tally += run_regress(NEWEST_POSTGRES)
        fetching.result()
    return tally + run_pytest(INTEGRATION, *IN_PARALLEL, "--durations=10")


def run_chosen(only: str) -> Counter[str]:
    if only == "regress":
        return run_regress()
    fetch_jars()
    return run_pytest(INTEGRATION, "-k", only)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="regress, or an expression for pytest's -k")
    parser.add_argument("--pulsar", action="store_true", help="only the tests that need Pulsar")
    arguments = parser.parse_args()

    tally: Counter[str] = Counter()
    try:
        if arguments.pulsar:
            tally += run_pulsar(arguments.only)
        else:
            tally += run_chosen(arguments.only) if arguments.only else run_everything()
    except HarnessError as error:
        print(error)
        tally["failed"] += 1
    print(f"{tally['passed']} passed, {tally['failed']} failed")
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    exit_with(main)
