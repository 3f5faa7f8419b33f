"""Brings a history's records to new tables: the shapes of table, and the routes to a sink."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from harness import orders
from harness.database import Database
from harness.history import History
from harness.kafka import Kafka
from harness.topic import Record, Topic
from harness.verdict import expect_equal
from harness.witness import Way

PARTITIONS = 3

# A producer with these settings keeps the order, and sends all that it has for a partition at
# once, so that a worker gets it as one batch.
IN_ONE_PIECE = {
    "max.in.flight": 1,
    "linger.ms": 5000,
    "batch.size": 10**7,
    "message.max.bytes": 10**7,
}


def create_plain(database: Database, table: str, columns: str) -> None:
    """Without autovacuum, the table's statistics are exact."""
    database.execute(f"CREATE TABLE {table} ({columns}) WITH (autovacuum_enabled = off)")


def create_triggered(database: Database, table: str, columns: str) -> None:
    create_plain(database, table, columns)
    add_trigger(database, table)


def add_trigger(database: Database, table: str) -> None:
    """The sink then writes by SQL statements, a record at a time."""
    database.execute(f"""
        CREATE OR REPLACE FUNCTION do_nothing() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER watch AFTER INSERT OR UPDATE OR DELETE ON {table}
        FOR EACH ROW EXECUTE FUNCTION do_nothing()""")


def create_partitioned(database: Database, table: str, columns: str) -> None:
    """One partition numbers its columns otherwise than the table, and one is a level down."""
    database.execute(f"""
        CREATE TABLE {table} ({columns}) PARTITION BY HASH (id);
        CREATE TABLE {table}_0 (dropped int, LIKE {table});
        ALTER TABLE {table}_0 DROP dropped;
        ALTER TABLE {table} ATTACH PARTITION {table}_0 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE {table}_1 PARTITION OF {table} FOR VALUES WITH (MODULUS 2, REMAINDER 1)
            PARTITION BY RANGE (id);
        CREATE TABLE {table}_1_all PARTITION OF {table}_1 DEFAULT""")


class Shape(NamedTuple):
    name: str  # also that of the table and of its sink
    create_table: Callable[[Database, str, str], None]
    ways: frozenset[Way]  # in which such a table must be seen to be written
    workers: int = 1


PLAIN = Shape("plain", create_plain, frozenset(Way) - {Way.BY_PARTITION, Way.BY_STATEMENTS})
SHAPES = [
    PLAIN,
    Shape("triggered", create_triggered, frozenset({Way.BY_STATEMENTS, Way.BISECTION})),
    Shape(
        "partitioned",
        create_partitioned,
        frozenset({Way.BY_PARTITION, Way.BISECTION, Way.SCREENING}),
    ),
    Shape("shared", create_plain, frozenset({Way.DIRECT}), workers=3),
]


class Batch(NamedTuple):
    records: list[Record]
    is_spread: bool = False  # over a topic's partitions, so that a worker shuffles and cuts it


def by_apply(database: Database, _topic: Topic | None, sinks: list[str], batch: Batch) -> None:
    query = "SELECT lww.apply(%s, value) FROM unnest(%s::text[]) value"
    for sink in sinks:
        database.execute(query, sink, [json.dumps(it.value) for it in batch.records])


def by_apply_batch(
    database: Database, _topic: Topic | None, sinks: list[str], batch: Batch
) -> None:
    for sink in sinks:
        outcomes = orders.apply_batch(database, sink, batch.records)
        counted, sent = sum(outcomes.values()), len(batch.records)
        mode = database.value("SELECT mode FROM lww.sinks WHERE name = %s", sink)
        # A buffered delta counts again when it lands.
        expect_equal("outcomes", min(counted, sent) if mode == "sequence" else counted, sent)


def by_workers(database: Database, topic: Topic | None, sinks: list[str], batch: Batch) -> None:
    assert topic is not None
    with topic.producer(IN_ONE_PIECE) as send:
        for number, record in enumerate(batch.records):
            send(record._replace(partition=number % PARTITIONS if batch.is_spread else 0))
    for sink in sinks:
        database.wait_for(sink)


class Route(NamedTuple):
    name: str
    deliver: Callable[[Database, Topic | None, list[str], Batch], None]
    ways: frozenset[Way]  # in which its records can be written
    parks: bool = True  # or else it raises at a bad record
    needs_topic: bool = False


ROUTES = [
    Route("apply", by_apply, frozenset({Way.DIRECT, Way.BY_STATEMENTS}), parks=False),
    Route("apply_batch", by_apply_batch, frozenset(Way)),
    Route("workers", by_workers, frozenset(Way), needs_topic=True),
]


@contextmanager
def new_sinks(
    database: Database, kafka: Kafka, history: History, shapes: list[Shape], route: Route
) -> Iterator[Callable[[Batch], None]]:
    """Makes a table and a sink of each shape.  Yields a function that gives a batch to them all."""
    topic = kafka.create_topic(partitions=PARTITIONS) if route.needs_topic else None
    reading = {"server": "kafka", "topics": [topic.name]} if topic else {}
    sinks = [shape.name for shape in shapes]
    with database.transaction():
        for name, create_table, _ways, workers in shapes:
            create_table(database, name, history.columns)
            settings = {"target": name, "workers": workers, **reading, **history.settings}
            database.call("create_sink", name, **settings)

    yield lambda batch: route.deliver(database, topic, sinks, batch)

    with database.transaction():
        for sink in sinks:
            database.call("drop_sink", sink, force=True)
            database.execute(f"DROP TABLE {sink}")
    if topic is not None:
        topic.delete()
