"""A workload made ready before any clock starts: its topic, its files, and what must result."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import Producer

from bench.history import Digest, History, digest
from bench.lab import Lab
from bench.workloads import Workload
from harness.database import Database
from harness.polling import DEADLINE_SECONDS
from harness.postgres import Postgres
from harness.process import HarnessError
from harness.topic import Topic

DISK_BYTES_PER_RECORD = 1000  # topic, CSV, table and WAL, for the usual row
PRODUCER_SETTINGS = {
    "partitioner": "murmur2_random",
    "compression.type": "lz4",
    "linger.ms": 50,
    "max.in.flight": 1,  # or a retry could reorder
    "delivery.report.only.error": True,
}


class Load(NamedTuple):
    workload: Workload
    records: int
    topic: Topic
    upserts: Path | None = None  # CSV that the server can read, in the records' order
    stored: Path | None = None
    expected: Digest | None = None
    bad_records: int = 0
    lines: Path | None = None  # the values, as JSON Lines


@contextmanager
def prepared(lab: Lab, workload: Workload, records: int) -> Iterator[Load]:
    directory = lab.postgres.directory
    if shutil.disk_usage(directory).free < records * DISK_BYTES_PER_RECORD:
        raise HarnessError(f"{directory} has too little room for {records:,} records")
    history = History(lab, workload, records)
    upserts, stored, lines = (directory / it for it in ("upserts.csv", "stored.csv", "lines"))

    def write_files_and_model(topic: Topic) -> Load:
        history.write_csv("stored", stored)
        if "copy" in workload.peers.split():
            history.write_csv("upsert", upserts)
        if "relay" in workload.peers:
            with history.sent() as changes, lines.open("wb") as file:
                file.writelines(value + b"\n" for _kind, _key, value in changes)
        model = history.expected(), history.count("bad")
        return Load(workload, records, topic, upserts, stored, *model, lines)

    with lab.topic() as topic:
        with ThreadPoolExecutor() as pool:
            load = pool.submit(write_files_and_model, topic)
            _produce(history, workload, topic)
        if (written := sum(topic.end_offsets().values())) != records:
            raise HarnessError(f"the topic of {workload.name} has {written} of {records} records")
        os.sync()  # or the kernel would write all this out during the first run
        yield load.result()
    upserts.unlink(missing_ok=True)
    lines.unlink(missing_ok=True)
    stored.unlink()


def _produce(history: History, workload: Workload, topic: Topic) -> None:
    """Leaner than Topic.produce, which counts at ten million records."""
    producer = Producer(PRODUCER_SETTINGS | {"bootstrap.servers": topic.bootstrap_servers})
    producer.list_topics(topic.name, DEADLINE_SECONDS)
    send, encode, name = producer.produce, workload.form.encode, topic.name
    with history.sent() as changes:
        for change in changes:
            key, value, headers = encode(*change)
            try:
                send(name, value, key, headers=headers or None)
            except BufferError:
                producer.flush(DEADLINE_SECONDS)
                send(name, value, key, headers=headers or None)
    producer.flush(DEADLINE_SECONDS)


@contextmanager
def new_target(server: Postgres, load: Load) -> Iterator[Database]:
    """A new database, whose table "target" is as the workload wants it at the start."""
    with server.new_database() as database:
        database.execute(load.workload.table.definition())
        if load.stored is not None and load.stored.stat().st_size > 0:
            database.execute("COPY target FROM %s (FORMAT csv)", str(load.stored))
            database.execute("VACUUM ANALYZE target")
        database.execute("CHECKPOINT")
        yield database


def check_target(database: Database, load: Load, peer: str) -> None:
    where = f"{peer} on {load.workload.name}"
    if (found := digest(database, load.workload.table.names)) != load.expected:
        raise HarnessError(f"{where} left {found}, but the model gives {load.expected}")
    if (parked := database.value("SELECT count(*) FROM lww.parked")) != load.bad_records:
        raise HarnessError(f"{where} parked {parked} records, but {load.bad_records} are bad")
