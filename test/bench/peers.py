"""The ways to fill the table "target".  A peer is a context manager and an entry in PEERS.

It starts whatever it needs, yields when start-up is over, and stops it all afterwards.
"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from bench import relays
from bench.jdbc import jdbc_sink
from bench.lab import Lab
from bench.load import Load
from bench.stopwatch import Started
from harness.database import Database
from harness.polling import eventually
from harness.postgres import Postgres
from harness.process import Command, Daemon, HarnessError, scratch_directory


class Peer(NamedTuple):
    label: str
    start: Callable[[Lab, Database, Load], AbstractContextManager[Started]]
    compares_versions: bool = True
    needs_warming: bool = False  # as a JVM does
    fills_table: bool = True
    server: Callable[[Lab], Postgres] = attrgetter("postgres")


@contextmanager
def copy_from_file(_lab: Lab, database: Database, load: Load) -> Iterator[Started]:
    copied: list[int] = []

    def copy() -> None:
        statement = "COPY target FROM %s (FORMAT csv)"
        copied.append(database.execute(statement, str(load.upserts)).rowcount)

    yield Started([database.value("SELECT pg_backend_pid()")], lambda: sum(copied), go=copy)


@contextmanager
def lww_sink(workers: int, _lab: Lab, database: Database, load: Load) -> Iterator[Started]:
    arguments = {
        "target": "target",
        "server": "kafka",
        "topics": [load.topic.name],
        "workers": workers,
    }
    database.create_kafka_server("kafka", load.topic.bootstrap_servers)
    database.call("create_sink", "bench", **arguments, **load.workload.form.sink_arguments)

    def running_workers() -> list[int]:
        [(state, error, pids)] = database.rows("SELECT state, last_error, pids FROM lww.status")
        if state == "failed":
            raise HarnessError(f"the sink failed on {load.workload.name}: {error}")
        return list(pids) if state == "running" else []

    pids = eventually(running_workers, lambda it: len(it) == workers, interval=0.002)
    yield Started(pids, lambda: database.records_read("bench"), running_workers)


@contextmanager
def outside_program(command: Command) -> Iterator[Daemon]:
    with scratch_directory("peer") as directory:
        program = Daemon(command, directory / "peer.log", orphan_signal=signal.SIGKILL)
        try:
            yield program
        finally:
            program.stop(signal.SIGKILL)


@contextmanager
def hand_written(lab: Lab, database: Database, load: Load) -> Iterator[Started]:
    script = Path(__file__).with_name("consumer.py")
    topic = load.topic
    arguments = [topic.bootstrap_servers, topic.name, lab.conninfo(database.name)]
    with outside_program([sys.executable, script, *arguments]) as program:

        def ask(query: str) -> int:
            program.check_running()
            return int(database.value(query))

        ready = """SELECT coalesce(max(pid), 0) FROM pg_stat_activity
                   WHERE application_name = 'consuming' AND datname = current_database()"""
        backend = eventually(lambda: ask(ready), interval=0.002)
        yield Started([program.pid, backend], lambda: ask("SELECT sum(next_offset) FROM offsets"))


def _jdbc(label: str, tasks: int) -> Peer:
    return Peer(label, partial(jdbc_sink, tasks), compares_versions=False, needs_warming=True)


def _release(label: str, workers: int) -> Peer:
    return Peer(label, partial(lww_sink, workers), server=attrgetter("postgres_with_0_1"))


PEERS = {
    "copy": Peer("COPY", copy_from_file, compares_versions=False),
    "consumer": Peer("hand-written consumer", hand_written),
    "jdbc-1": _jdbc("JDBC sink, 1 task", 1),
    "jdbc-2": _jdbc("JDBC sink, 2 tasks", 2),
    "lww-1": Peer("lww_sink, 1 worker", partial(lww_sink, 1)),
    "lww-2": Peer("lww_sink, 2 workers", partial(lww_sink, 2)),
    "v0.1-1": _release("release 0.1, 1 worker", 1),
    "v0.1-2": _release("release 0.1, 2 workers", 2),
    "relay-file": Peer("lww_relay, file", relays.relay_from_file),
    "relay-rabbitmq": Peer("lww_relay, RabbitMQ", relays.relay_from_rabbitmq),
    "acknowledger": Peer(
        "RabbitMQ, only acknowledging", relays.only_acknowledging, fills_table=False
    ),
}
# For each peer of this checkout, the same of release 0.1.
IN_RELEASE = {"lww-1": "v0.1-1", "lww-2": "v0.1-2"}
