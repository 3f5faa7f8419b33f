"""Times a peer that has started, and meters what it uses."""

import time
from collections.abc import Callable
from typing import NamedTuple

from bench import meters
from harness.database import Database
from harness.process import HarnessError

SUSPECT_SECONDS = 2
STALL_SECONDS = 120
WAL_POSITION = "SELECT pg_current_wal_insert_lsn() - '0/0'"


class Started(NamedTuple):
    """A peer whose start-up is over."""

    pids: list[int]
    committed: Callable[[], int]  # how many records so far
    check: Callable[[], object] = lambda: None  # raises if it has failed
    go: Callable[[], object] = lambda: None  # if it waits for the clock; may do all the work


class Run(NamedTuple):
    rate: float  # records a second
    wal_bytes_per_record: float
    own_cpu_seconds: float
    machine_cpu_seconds: float
    seconds: float
    private_megabytes: float  # the peak of its largest process


def time_until(records: int, peer: Started, database: Database) -> Run:
    timed_records = records - peer.committed()
    wal = database.value(WAL_POSITION)
    own_cpu, machine_cpu = meters.cpu_meter(peer.pids), meters.machine_cpu_seconds()
    started = time.perf_counter()
    if timed_records <= 0:
        raise HarnessError("a peer finished before the clock could start; give more RECORDS")
    peer.go()
    megabytes = wait_until(records, peer)
    seconds = time.perf_counter() - started
    return Run(
        timed_records / seconds,
        float(database.value(WAL_POSITION) - wal) / timed_records,
        own_cpu(),
        meters.machine_cpu_seconds() - machine_cpu,
        seconds,
        megabytes,
    )


def wait_until(records: int, peer: Started) -> float:
    """Returns the most private memory that one of the peer's processes had meanwhile."""
    started = moved = time.monotonic()
    before, megabytes = 0, 0.0
    while True:
        megabytes = max(megabytes, *map(meters.private_megabytes, peer.pids))
        if (committed := peer.committed()) >= records:
            return megabytes
        now = time.monotonic()
        if committed > before:
            before, moved = committed, now
        elif now > moved + STALL_SECONDS:
            raise HarnessError(f"a peer stalled at {committed:,} of {records:,} records")
        elif now > moved + SUSPECT_SECONDS:
            peer.check()
        # Each look takes processor time from the peer, so look just often enough for 1%.
        time.sleep(min(max((now - started) / 100, 0.005), 0.1))
