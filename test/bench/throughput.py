"""How fast each peer empties a full topic into a table."""

import time
from statistics import median

from bench.load import Load, check_target, new_target, prepared
from bench.peers import IN_RELEASE, PEERS
from bench.report import print_progress, print_section, with_spread
from bench.session import Session
from bench.stopwatch import Run, time_until, wait_until
from bench.workloads import INSERTS, Workload

FEWEST_RECORDS = 2000
WARMING_RECORDS = 100_000
# lww_sink goes first, so that any WAL files still to be created count against it.
SCALE = INSERTS._replace(name="scale", share=10, peers="lww-1 copy")
HEADER = [
    "peer",
    "thousand records/s",
    "times COPY",
    "times 0.1",
    "WAL bytes/record",
    "seconds",
    "own CPU s",
    "machine CPU s",
    "private MB",
]


def measure(session: Session, workload: Workload, repeats: int | None = None) -> None:
    if not (peers := session.chosen(workload.peers)):
        return
    records = max(round(session.records * workload.share), FEWEST_RECORDS)
    began = time.monotonic()
    with prepared(session.lab, workload, records) as load:
        print_progress(f"{workload.name}: prepared in {time.monotonic() - began:.1f} s")
        if cold := [it for it in peers if PEERS[it].needs_warming]:
            _warm(session, load, cold[0])
        _warm_servers(session, load, peers)
        for number in range(repeats or session.repeats):
            # By turns, so that a machine that slows down slows them all.
            for peer in _in_turn(peers, number):
                run = _run(session, load, peer)
                session.runs[workload.name, peer].append(run)
                print_progress(f"{workload.name}: {peer}, {run.rate:,.0f} records/s")
    rows = (_summary(session, workload, it) for it in peers)
    print_section(f"{workload.name}: {records:,} records", HEADER, rows)


def measure_scale(session: Session) -> None:
    """Ten times the inserts, once."""
    if (INSERTS.name, "lww-1") not in session.runs:
        measure(session, INSERTS._replace(peers=SCALE.peers))
    measure(session, SCALE, repeats=1)


def _in_turn(peers: list[str], round_number: int) -> list[str]:
    """In every other round a peer and its like in release 0.1 change places."""
    pairs = [it for it in IN_RELEASE.items() if set(it) <= set(peers) and round_number % 2]
    swapped = dict(pairs) | {theirs: ours for ours, theirs in pairs}
    return [swapped.get(it, it) for it in peers]


def _warm_servers(session: Session, load: Load, peers: list[str]) -> None:
    """A server's first load creates WAL files and touches shared memory, so it is not timed."""
    pairs = (it for it in IN_RELEASE.items() if set(it) <= set(peers))
    for peer in next(pairs, ()):
        _run(session, load, peer)


def _warm(session: Session, load: Load, peer: str) -> None:
    lab = session.lab
    with (
        new_target(lab.postgres, load) as database,
        PEERS[peer].start(lab, database, load) as started,
    ):
        started.go()
        wait_until(min(load.records, WARMING_RECORDS), started)


def _run(session: Session, load: Load, peer: str) -> Run:
    with new_target(PEERS[peer].server(session.lab), load) as database:
        with PEERS[peer].start(session.lab, database, load) as started:
            run = time_until(load.records, started, database)
        if PEERS[peer].fills_table:
            check_target(database, load, peer)
    return run


def _summary(session: Session, workload: Workload, peer: str) -> list[str]:
    runs = session.runs[workload.name, peer]
    is_copy = peer == "copy"  # its memory cannot be sampled while it blocks the client
    return [
        PEERS[peer].label,
        with_spread([it.rate / 1000 for it in runs], ".1f"),
        "" if is_copy else with_spread(session.ratios(workload.name, peer, "copy"), ".2f"),
        with_spread(session.ratios(workload.name, peer, IN_RELEASE.get(peer, "")), ".2f"),
        f"{median(it.wal_bytes_per_record for it in runs):.0f}",
        f"{median(it.seconds for it in runs):.1f}",
        f"{median(it.own_cpu_seconds for it in runs):.1f}",
        f"{median(it.machine_cpu_seconds for it in runs):.1f}",
        "" if is_copy else f"{max(it.private_megabytes for it in runs):.0f}",
    ]
