"""Debezium's JDBC sink as a peer, tuned for throughput."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from confluent_kafka import Consumer, TopicPartition

from bench.lab import Lab
from bench.load import Load
from bench.stopwatch import Started
from harness.database import Database
from harness.polling import DEADLINE_SECONDS, eventually
from harness.source_postgres import new_login

SETTINGS = {
    "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
    "collection.name.format": "public.target",  # or it would find lww.target
    "insert.mode": "upsert",
    "primary.key.mode": "record_key",
    "delete.enabled": "true",
    "batch.size": 10_000,
    "consumer.override.max.poll.records": 10_000,
    "consumer.override.max.partition.fetch.bytes": 8 * 2**20,
    "use.reduction.buffer": "true",
    "dialect.postgres.unnest.insert.enabled": "true",
}
WAITING = "SELECT count(*) FROM pg_locks WHERE relation = 'target'::regclass AND NOT granted"


@contextmanager
def jdbc_sink(tasks: int, lab: Lab, database: Database, load: Load) -> Iterator[Started]:
    """A lock holds back its first write, so that joining the consumer group is not timed."""
    user, password = new_login(database)
    port = database.value("SHOW port")
    config = SETTINGS | {
        "tasks.max": tasks,
        "topics": load.topic.name,
        "connection.url": f"jdbc:postgresql://127.0.0.1:{port}/{database.name}",
        "connection.username": user,
        "connection.password": password,
    }
    group = {"bootstrap.servers": load.topic.bootstrap_servers, "group.id": f"connect-{user}"}
    partitions = [TopicPartition(load.topic.name, it) for it in load.topic.end_offsets()]
    check = partial(lab.connect.check_running, user)
    with ExitStack() as stack:
        observer = stack.enter_context(closing(Consumer(group)))
        gate = stack.enter_context(database.session())
        gate.execute("BEGIN; LOCK target IN SHARE MODE")
        stack.enter_context(lab.connect.connector(user, config))
        stack.callback(gate.close)  # a task that waits could not be stopped

        def has_reached_gate() -> bool:
            check()
            return bool(database.value(WAITING))

        eventually(has_reached_gate)
        backends = database.rows("SELECT pid FROM pg_stat_activity WHERE usename = %s", user)

        def committed() -> int:
            return sum(max(it.offset, 0) for it in observer.committed(partitions, DEADLINE_SECONDS))

        pids = [lab.connect.pid, *(pid for (pid,) in backends)]
        yield Started(pids, committed, check, go=lambda: gate.execute("COMMIT"))
