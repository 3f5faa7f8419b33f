"""One random history, delivered in many orders by each route, and compared with the model.

A trial is the product of three tables, each of which can grow alone:

- `HISTORIES`: a kind of record, with the sink's mode and the model that judges it;
- `SHAPES`: a kind of table, or of sink;
- `ROUTES`: a way for records to reach a sink.
"""

import itertools
import json
import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from harness import model, orders, patches
from harness.database import Database
from harness.history import History, Stored
from harness.kafka import Kafka
from harness.model import Change
from harness.topic import Record, Topic
from harness.verdict import expect_equal

PARTITIONS = 3
MOST_BATCHES = 6

Batch = list[Record]


def upserts_and_deletes(chance: random.Random) -> History:
    """So few versions that many keys end in a tie: of upserts, or of an upsert and a delete."""
    keys, top = chance.randint(40, 80), chance.randint(2, 8)
    delete_share = chance.uniform(0.1, 0.4)
    changes = [
        Change(key, chance.randint(-1, top), deleted=True)
        if chance.random() < delete_share
        else Change(key, chance.randint(-1, top), chance.choice((None, "", *orders.STATUSES)))
        for key in range(keys)
        for _ in range(chance.randint(1, 10))
    ]
    allowed = model.greatest(changes)

    def create_sink(database: Database, topics: list[Topic], name: str) -> None:
        orders.create_sink(database, *topics, name=name)

    def read(database: Database, sink: str) -> Stored:
        rows, tombstones = orders.read_table(database, sink), orders.read_tombstones(database, sink)
        expect_equal("keys with both a row and a tombstone", rows.keys() & tombstones.keys(), set())
        return rows | tombstones

    def judge(stored: Stored) -> None:
        expected = {
            key: stored[key] if stored.get(key) in any_of else any_of
            for key, any_of in allowed.items()
        }
        expect_equal("rows and tombstones", stored, expected)

    records = [orders.as_record(it) for it in changes]
    return History("upserts and deletes", records, create_sink, read, judge)


HISTORIES: list[Callable[[random.Random], History]] = [
    upserts_and_deletes,
    partial(patches.patches, soft=False),
    partial(patches.patches, soft=True),
    partial(patches.markers_and_truncates, soft=False),
    partial(patches.markers_and_truncates, soft=True),
]


def add_trigger(database: Database, table: str) -> None:
    """The sink then writes by SQL statements, a record at a time."""
    database.execute(f"""
        CREATE OR REPLACE FUNCTION do_nothing() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER watch AFTER INSERT OR UPDATE OR DELETE ON {table}
        FOR EACH ROW EXECUTE FUNCTION do_nothing()""")


class Shape(NamedTuple):
    name: str
    prepare_table: Callable[[Database, str], None] | None


def add_workers(database: Database, sink: str) -> None:
    database.call("alter_sink", sink, workers=3)


SHAPES = [Shape("plain", None), Shape("triggered", add_trigger), Shape("shared", add_workers)]


def by_apply(database: Database, _topic: Topic | None, sinks: list[str], batch: Batch) -> None:
    query = "SELECT lww.apply(%s, value) FROM unnest(%s::text[]) value"
    for sink in sinks:
        database.execute(query, sink, [json.dumps(it.value) for it in batch])


def by_apply_batch(
    database: Database, _topic: Topic | None, sinks: list[str], batch: Batch
) -> None:
    for sink in sinks:
        outcomes = orders.apply_batch(database, sink, batch)
        expect_equal("outcomes", sum(outcomes.values()), len(batch))


def by_workers(database: Database, topic: Topic | None, sinks: list[str], batch: Batch) -> None:
    """A key's records are spread over the partitions, so the worker shuffles them again."""
    assert topic is not None
    topic.produce(it._replace(partition=n % PARTITIONS) for n, it in enumerate(batch))
    for sink in sinks:
        database.wait_for(sink)


class Route(NamedTuple):
    name: str
    deliver: Callable[[Database, Topic | None, list[str], Batch], None]
    needs_topic: bool = False


ROUTES = [
    Route("apply", by_apply),
    Route("apply_batch", by_apply_batch),
    Route("workers", by_workers, needs_topic=True),
]


def scramble(records: list[Record], chance: random.Random) -> list[Batch]:
    """Duplicate some, shuffle all, and cut them into batches."""
    arrivals = records + chance.choices(records, k=chance.randrange(len(records)))
    chance.shuffle(arrivals)
    cuts = sorted(chance.sample(range(1, len(arrivals)), chance.randrange(MOST_BATCHES)))
    return [arrivals[start:end] for start, end in itertools.pairwise([0, *cuts, len(arrivals)])]


def run_trial(database: Database, kafka: Kafka, routes: list[Route], seed: int) -> int:
    """Each of `routes` delivers its own order.  Returns how many tables were compared.

    The model lets any of the tied upserts win, but it must be the same one in every table.
    """
    chance = random.Random(seed)
    compared = 0
    for make_history in HISTORIES:
        history = make_history(chance)
        first = None
        for route in routes:
            batches = scramble(history.records, chance)
            for shape, stored in _deliver(database, kafka, route, history, batches).items():
                first = stored if first is None else first
                try:
                    history.judge(stored)
                    expect_equal("compared with the first order", stored, first)
                except AssertionError as error:
                    error.add_note(f"seed {seed}: {history.name}, by {route.name}, {shape} table")
                    raise
                compared += 1
    return compared


def _deliver(
    database: Database, kafka: Kafka, route: Route, history: History, batches: list[Batch]
) -> dict[str, Stored]:
    """What a new table of each shape ends with."""
    topic = kafka.create_topic(partitions=PARTITIONS) if route.needs_topic else None
    sinks = [shape.name for shape in SHAPES]
    with database.transaction():
        for shape in SHAPES:
            history.create_sink(database, [topic] if topic else [], shape.name)
            if shape.prepare_table is not None:
                shape.prepare_table(database, shape.name)
    for batch in batches:
        route.deliver(database, topic, sinks, batch)
    expect_equal("parked", database.rows("SELECT sink, reason FROM lww.parked"), [])

    stored = {sink: history.read(database, sink) for sink in sinks}
    for sink in sinks:
        database.call("drop_sink", sink)
        database.execute(f"DROP TABLE {sink}")
    if topic is not None:
        topic.delete()
    return stored
