"""The ways to fill the empty table "target".  A peer is one function and a line in PEERS."""

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench.load import Load
from bench.workloads import INSERTS
from harness.database import Database
from harness.polling import eventually
from harness.process import HarnessError

POLL_SECONDS = 0.01
SLOWEST_RATE = 2000  # records a second; sets the deadline


class Run(NamedTuple):
    records_per_second: float
    peak_private_bytes: int | None = None


class Peer(NamedTuple):
    name: str
    fill_target: Callable[[Database, Load], Run]
    can_take: Callable[[Load], bool] = lambda _load: True


def private_bytes(pid: int) -> int:
    """Resident memory that is neither shared nor backed by a file."""
    [kilobytes] = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) * 1024


def copy_from_file(database: Database, load: Load) -> Run:
    started = time.perf_counter()
    database.execute("COPY target FROM %s (FORMAT csv)", str(load.final_rows))
    return Run(load.records / (time.perf_counter() - started))


def start_sink(database: Database, load: Load) -> list[int]:
    """Returns the workers' process ids as soon as the sink is running."""
    database.create_kafka_server("kafka", load.topic.bootstrap_servers)
    database.call(
        "create_sink",
        "bench",
        target="target",
        server="kafka",
        topics=[load.topic.name],
        **load.sink_arguments,
    )
    running = "SELECT unnest(pids) FROM lww.status WHERE state = 'running'"
    return [pid for (pid,) in eventually(lambda: database.rows(running), interval=0.002)]


def lww_sink(database: Database, load: Load) -> Run:
    pids = start_sink(database, load)
    started = time.perf_counter()
    timed_records = load.records - database.records_read("bench")
    if timed_records == 0:
        raise HarnessError("the sink finished before the clock could start; give more RECORDS")
    memory_samples = []

    def has_read_all() -> bool:
        memory_samples.append(max(map(private_bytes, pids)))
        return database.records_read("bench") == load.records

    eventually(has_read_all, timeout=30 + load.records / SLOWEST_RATE, interval=POLL_SECONDS)
    return Run(timed_records / (time.perf_counter() - started), max(memory_samples))


BASELINE = Peer("COPY", copy_from_file, can_take=lambda load: load.name == INSERTS.name)
SINK = Peer("lww_sink", lww_sink)
PEERS = [BASELINE, SINK]
