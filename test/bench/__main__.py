"""Runs every peer on every workload, checks the tables, and prints the ratios."""

import argparse
import os
from collections import defaultdict
from statistics import median

from bench.load import Load, prepare, wrong_rows_in_target
from bench.peers import BASELINE, PEERS, SINK, Peer, Run
from bench.workloads import COLUMNS, INSERTS, WORKLOADS
from harness.installation import staged_installation
from harness.kafka import running_kafka
from harness.postgres import PRELOADED, Postgres, running_postgres
from harness.process import HarnessError, exit_with
from harness.report import print_table

SETTINGS = dict(PRELOADED) | {"shared_buffers": "2GB", "max_wal_size": "16GB"}

Results = dict[tuple[str, str], list[Run]]  # by workload and peer, one run for each round


def measure(server: Postgres, load: Load, peer: Peer) -> Run:
    with server.new_database() as database:
        database.execute(f"CREATE TABLE target {COLUMNS}")
        database.execute("CHECKPOINT")
        run = peer.fill_target(database, load)
        if any(wrong := wrong_rows_in_target(database, load)):
            raise HarnessError(f"{peer.name} left a wrong table after {load.name}: {wrong}")
    return run


def measure_all(server: Postgres, loads: list[Load], rounds: int) -> Results:
    """Peers take turns, so that a machine that slows down slows them all."""
    results: Results = defaultdict(list)
    pairs = [(load, peer) for load in loads for peer in PEERS if peer.can_take(load)]
    for number in range(1, rounds + 1):
        for load, peer in pairs:
            run = measure(server, load, peer)
            results[load.name, peer.name].append(run)
            print(f"Round {number}: {load.name}, {peer.name}: {run.records_per_second:,.0f}/s")
    return results


def with_spread(values: list[float], style: str) -> str:
    return f"{median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def ratio(runs: list[Run], others: list[Run]) -> str:
    rounds = zip(runs, others, strict=True)
    return with_spread(
        [run.records_per_second / it.records_per_second for run, it in rounds], ".2f"
    )


def summarize(runs: list[Run], results: Results) -> list[str]:
    rates = [run.records_per_second for run in runs]
    peak = max(run.peak_private_bytes or 0 for run in runs)
    return [
        with_spread([rate / 1000 for rate in rates], ".0f"),
        ratio(runs, results[INSERTS.name, BASELINE.name]),
        ratio(runs, results[INSERTS.name, SINK.name]),
        f"{peak / 2**20:.0f} MB" if peak else "",
    ]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench", usage="%(prog)s [RECORDS=n] [REPEATS=n]")
    parser.add_argument("--records", type=int, default=1_000_000, help="in each workload")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.records < 1000 or arguments.repeats < 1:
        parser.error("RECORDS must be at least 1000, and REPEATS at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    with (
        staged_installation() as bindir,
        running_postgres(bindir, SETTINGS) as server,
        running_kafka() as kafka,
    ):
        with server.connect() as database:
            print(f"PostgreSQL {database.value('SHOW server_version')}, {os.cpu_count()} cores")
        print(f"Writing {arguments.records:,} records for each workload.")
        loads = [prepare(it, arguments.records, kafka, server.directory) for it in WORKLOADS]
        os.sync()  # or the kernel would write the topics out during the first round
        results = measure_all(server, loads, arguments.repeats)

    ratios = [f"times {BASELINE.name}", "times plain JSON"]
    print_table(
        ["workload", "peer", "thousand records/s", *ratios, "private memory"],
        ([*names, *summarize(runs, results)] for names, runs in results.items()),
    )
    print(f"Median (least to greatest) of {arguments.repeats}. Every table matched the model.")
    return 0


if __name__ == "__main__":
    exit_with(main)
