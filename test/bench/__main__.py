"""Runs the chosen sections, and prints the figures of each as it ends."""

import argparse
import os
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import partial

from bench import chart, disorder, idle, latency, throughput
from bench.lab import Lab
from bench.peers import IN_RELEASE, PEERS
from bench.report import print_progress
from bench.session import Session
from bench.targets import print_targets
from bench.workloads import WORKLOADS
from harness.installation import CHECKOUT
from harness.process import exit_with
from harness.release import is_in_history

FULL_RECORDS = 1_000_000
FULL_REPEATS = 3
FEWEST_RECORDS = 20_000
CHART = CHECKOUT / "docs" / "benchmark.svg"

SECTIONS: dict[str, Callable[[Session], None]] = {
    **{it.name: partial(throughput.measure, workload=it) for it in WORKLOADS},
    "disorder": disorder.measure,
    "latency": latency.measure,
    "scale": throughput.measure_scale,
    "idle": idle.measure,  # last, as the broker is long busy deleting its partitions
}


def names_among(known: Collection[str], text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if not names or not set(names) <= set(known):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of: {', '.join(known)}")
    return [it for it in known if it in names]


def parse_arguments() -> argparse.Namespace:
    usage = "%(prog)s [RECORDS=n] [REPEATS=n] [ONLY=section,...] [PEERS=peer,...]"
    parser = argparse.ArgumentParser(prog="make bench", usage=usage)
    parser.add_argument("--records", type=int, default=FULL_RECORDS)
    parser.add_argument("--repeats", type=int, default=FULL_REPEATS)
    parser.add_argument("--only", type=partial(names_among, SECTIONS), default=list(SECTIONS))
    parser.add_argument("--peers", type=partial(names_among, PEERS), default=list(PEERS))
    arguments = parser.parse_args()
    if arguments.records < FEWEST_RECORDS or arguments.repeats < 1:
        parser.error(f"RECORDS must be at least {FEWEST_RECORDS}, and REPEATS at least 1")
    if set(arguments.peers) & set(IN_RELEASE.values()) and not is_in_history("0.1"):
        print_progress("Release 0.1 is left out, since this checkout's history lacks it.")
        arguments.peers = [it for it in arguments.peers if it not in IN_RELEASE.values()]
    return arguments


def has_full_size_chart(session: Session) -> bool:
    return session.records == FULL_RECORDS and all(
        len(session.runs.get((workload.name, peer), [])) >= FULL_REPEATS
        for workload, _title in chart.PANELS
        for peer in chart.shown_peers(workload)
    )


def main() -> int:
    arguments = parse_arguments()
    with ExitStack() as stack:
        session = Session(Lab(stack), arguments.records, arguments.repeats, arguments.peers)
        with session.lab.postgres.connect() as database:
            print(f"PostgreSQL {database.value('SHOW server_version')}, {os.cpu_count()} cores.")
        print(f"Figures are the median (least to greatest) of {session.repeats}.")
        try:
            for name in arguments.only:
                began = time.monotonic()
                SECTIONS[name](session)
                print_progress(f"{name}: took {time.monotonic() - began:.0f} s")
        finally:  # a late failure must not cost what has been measured
            print_targets(session)
            if has_full_size_chart(session):
                chart.draw(session.runs, CHART)
                print_progress(f"Drew {CHART}")
    print("Every table matched the model, but for any wrong rows shown under disorder.")
    return 0


if __name__ == "__main__":
    exit_with(main)
